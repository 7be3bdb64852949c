"""The report as files for a paper or for further analysis."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from inspect_persona import _features
from inspect_persona._core.errors import InputError
from inspect_persona._logs.reading import Logs
from inspect_persona._logs.secrets import without_url_credentials
from inspect_persona._results import Grid, Section
from inspect_persona._results.charts import Chart
from inspect_persona._results.files import as_csv, as_utf8, as_workbook, write_all
from inspect_persona._results.latex import as_latex
from inspect_persona.report._contents import contents
from inspect_persona.report._paths import ShortPaths

_STATEMENTS = {
    "section": "The part of the report that the finding is in.",
    "subject": "What the sentence is about.",
    "verdict": "What the finding allows one to say.",
    "text": "The sentence, as the report gives it.",
    "caution": "Why the finding should not be taken at face value.",
    "figure": "The name of the figure's files.",
    "title": "The figure's title.",
    "note": "How to read the figure.",
}


def export(
    logs: Logs, folder: str | Path, *, progress: Callable[[str], None] | None = None
) -> list[Path]:
    """Write the analysis tables to `csv/` and `tables.xlsx`, and the report's to `latex/` and
    `figures/`.

    A table with no rows gets no file. In a CSV file, text that a spreadsheet would take for a
    formula starts with an apostrophe, and a missing value is an empty cell. The workbook's first
    sheet explains each column. No file holds an absolute path, and all list teams in one order.

    Args:
        logs: A log, a path, a folder, a list of them, or a study.
        folder: Where to write. Files of the same names are replaced, and others are left alone.
        progress: Called with a few words at each step.

    Returns:
        The files written.
    """
    # matplotlib takes a second to load, which a page must not pay.
    from inspect_persona._results.figures import render

    root, tell = Path(folder).expanduser(), progress or (lambda _: None)
    if root.is_file():
        raise InputError(f"{root} is a file; give a folder to export to.")
    data, parts = contents(logs, tell)
    shorten = ShortPaths(data.logs.values())
    parts = shorten.in_parts(parts)
    tables = {name: each.frame(data.rows(each)) for name, each in _features.tables().items()}
    frames = {
        name: shorten.in_frame(_without_credentials(frame))
        for name, frame in tables.items()
        if not frame.empty
    } | {name: frame for name, frame in _statements(parts).items() if not frame.empty}
    files = {root / "csv" / f"{name}.csv": as_utf8(as_csv(frame)) for name, frame in frames.items()}
    tell("Writing the workbook")
    files[root / "tables.xlsx"] = as_workbook({"columns": _explanations(frames)} | frames)
    for exhibit in (exhibit for part in parts for exhibit in part.exhibits):
        if isinstance(exhibit, Grid):
            files[root / "latex" / f"{exhibit.name}.tex"] = as_utf8(as_latex(exhibit))
        elif isinstance(exhibit, Chart):
            tell(f"Drawing {exhibit.name}")
            files[root / "figures" / f"{exhibit.name}.pdf"] = render(exhibit, "pdf")
            files[root / "figures" / f"{exhibit.name}.svg"] = render(exhibit, "svg")
    write_all(files)
    return list(files)


def _explanations(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One row for each column of each table."""
    meanings = {name: table.meanings for name, table in _features.tables().items()}
    rows = [
        (name, column, meanings.get(name, _STATEMENTS).get(column, "A column of your file."))
        for name, frame in frames.items()
        for column in frame.columns
    ]
    return pd.DataFrame(rows, columns=["sheet", "column", "meaning"])


def _without_credentials(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(log=frame["log"].map(without_url_credentials))


def _statements(parts: list[Section]) -> dict[str, pd.DataFrame]:
    """The page's words, so that the numbers do not travel without their warnings."""
    findings = [
        {"section": part.name, "subject": each.subject, "verdict": each.verdict.value}
        | {"text": f"{each.text} {each.detail}".strip(), "caution": each.caution}
        for part in parts
        for each in part.findings
    ]
    captions = [
        {"figure": exhibit.name, "title": exhibit.title, "note": exhibit.note}
        for part in parts
        for exhibit in part.exhibits
        if isinstance(exhibit, Chart)
    ]
    flags = [flag._asdict() for part in parts if part.name == "flags" for flag in part.flags]
    statements = {"findings": findings, "flags": flags, "captions": captions}
    return {name: pd.DataFrame(rows) for name, rows in statements.items()}
