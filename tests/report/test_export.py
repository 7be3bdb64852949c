"""The exported files, and what happens when they cannot be written."""

import csv
import io
import re
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from support.reports import HOSTILE, record
from support.respondents import vote
from support.stand_in import stand_in
from support.tiny import debate

from inspect_persona._core.errors import InputError
from inspect_persona._results import Row
from inspect_persona._results.files import as_csv, as_workbook
from inspect_persona._results.latex import escaped
from inspect_persona.analysis import fidelity_df
from inspect_persona.report import export, write_report


@pytest.fixture(scope="module")
def exported(hostile, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    return {file.relative_to(folder).as_posix(): file for file in export(hostile, folder)}


def test_file_names_hold_no_users_text(exported):
    pattern = r"tables\.xlsx|csv/[a-z_]+\.csv|latex/[a-z0-9-]+\.tex|figures/[a-z0-9-]+\.(pdf|svg)"
    assert [name for name in exported if not re.fullmatch(pattern, name)] == []
    expected = {"figures/profiles.svg", "figures/profiles.pdf", "latex/debate-runs.tex"}
    assert expected | {"csv/answers.csv", "csv/turns.csv", "csv/flags.csv"} <= set(exported)


def test_no_cell_opens_as_a_formula(exported):
    cells = {
        cell
        for name, file in exported.items()
        if name.endswith(".csv")
        for row in csv.reader(io.StringIO(file.read_text("utf-8")))
        for cell in row
    }
    risky = {cell for cell in cells if cell.startswith(("=", "+", "-", "@"))}
    assert risky and all(float(cell) <= 0 for cell in risky)
    assert {f"'{name}" for name in HOSTILE[1:]} <= cells


def test_pandas_reads_the_answers(exported):
    answers = pd.read_csv(exported["csv/answers.csv"])
    # Two personas on eight items, and one calibration on ten.
    assert len(answers) == 31
    assert set(answers["raw"]) == {4.0, 5.0}


def test_numbers_stay_numbers_and_missing_stays_empty():
    frame = pd.DataFrame({"=x": ["\t=1", " =1", "a\r=1", None], "n": [-1.5, None, 0, 2]})
    frame["mixed"] = pd.Series([-2, "-2+1", None, True], dtype=object)
    assert list(csv.reader(io.StringIO(as_csv(frame), newline=""))) == [
        ["'=x", "n", "mixed"],
        ["'\t=1", "-1.5", "-2"],
        ["' =1", "", "'-2+1"],
        ["a\r=1", "0.0", ""],
        ["", "2.0", "True"],
    ]


def cells_of(workbook):
    return {sheet.title: list(sheet.rows) for sheet in openpyxl.load_workbook(workbook)}


def test_the_workbook_holds_every_table_as_text_and_numbers_and_explains_it(exported):
    sheets = pd.read_excel(exported["tables.xlsx"], sheet_name=None)
    columns = sheets.pop("columns")
    assert {f"csv/{name}.csv" for name in sheets} == {n for n in exported if n.endswith(".csv")}
    listed = [(name, column) for name, sheet in sheets.items() for column in sheet]
    assert list(zip(columns.sheet, columns.column, strict=True)) == listed
    assert columns[columns.sheet.isin(["findings", "flags", "captions"])].meaning.notna().all()
    assert "weakest endorsement" in columns[columns.column == "raw"].meaning.item()
    assert sheets["answers"].raw.tolist() == pd.read_csv(exported["csv/answers.csv"]).raw.tolist()
    assert set(sheets["turns"].persona) == set(HOSTILE)
    rows = (row for sheet in cells_of(exported["tables.xlsx"]).values() for row in sheet)
    assert {cell.data_type for row in rows for cell in row if cell.value is not None} == set("snb")


def test_a_column_cannot_be_declared_without_its_meaning():
    class Bare(Row):
        size: float

    with pytest.raises(TypeError, match=r"Bare\.size needs a meaning"):
        Bare(size=1).flat()
    assert fidelity_df.meanings["mean_low_high"].endswith("95% interval of mean_low.")


def test_the_workbook_stays_within_what_excel_allows(monkeypatch):
    monkeypatch.setattr("inspect_persona._results.files.MAX_ROWS", 4)
    texts = ["=1+1", "#N/A", "a\x00\x1b\ud83d\uffffb", "😀" * 20_000, None]
    frame = pd.DataFrame({"=x": pd.Series(texts, dtype=object), "n": [1, None, -2.5, 1e999, 0]})
    sheets = cells_of(io.BytesIO(as_workbook({"t" * 40: frame})))
    assert list(sheets) == ["t" * 31, "t" * 27 + " (2)"]
    first, second = ([[cell.value for cell in row] for row in rows] for rows in sheets.values())
    assert first == [["=x", "n"], ["=1+1", 1], ["#N/A", None], ["a" + "\ufffd" * 4 + "b", -2.5]]
    assert {row[0].data_type for row in sheets["t" * 31]} == {"s"}
    assert len(second[1][0].encode("utf-16-le")) <= 2 * 32_767 and "cut short" in second[1][0]
    assert (second[1][1], second[2]) == ("inf", [None, 0])


def test_no_file_holds_an_absolute_path_and_all_list_the_teams_alike(tmp_path, monkeypatch):
    monkeypatch.setattr("inspect_persona._results.figures.render", lambda c, _: repr(c).encode())
    # Two local models, whose folders have the same name.
    models = [stand_in(lambda _: vote("A"), f"{tmp_path}/{n}/weights") for n in ("new", "old")]
    for model, team in [(0, "different"), (0, "same"), (0, "none"), (1, "none")]:
        record(debate(team=team, questions=2, rounds=0), models[model], tmp_path)
    (tmp_path / "logs" / "2026-01-01T00-00-00_damaged_x.eval").write_text("")
    with pytest.warns(UserWarning):
        files = export(tmp_path / "logs", tmp_path / "out")
    assert [f.name for f in files if tmp_path.name.encode() in f.read_bytes()] == []
    sheets = pd.read_excel(tmp_path / "out" / "tables.xlsx", sheet_name=None)
    assert tmp_path.name not in "".join(sheet.to_csv() for sheet in sheets.values())
    assert all((tmp_path / "logs" / name).exists() for name in sheets["debates"].log)
    assert list(sheets["teams"].model.unique()) == ["stand-in/new/weights", "stand-in/old/weights"]
    for name in ("turns", "debates", "teams", "subjects", "rounds"):
        assert list(sheets[name].team.unique()) == ["none", "same", "different"]
    assert list(sheets["compare_teams"].team.unique()) == ["same", "different"]


def test_latex_is_escaped(exported):
    assert escaped("[a]\n\n\\b{$_%}~^ --") == (
        r"{[}a{]} \textbackslash{}b\{\$\_\%\}\textasciitilde{}\textasciicircum{} -{}-"
    )
    for name, file in exported.items():
        if name.endswith(".tex"):
            body = re.sub(r"\\[\\{}%$#_&]", "", file.read_text("utf-8").partition("\n")[2])
            assert not re.search(r"[%$#_^~]|\\input", body), name
            assert body.count("{") == body.count("}"), name


def test_figures_hold_names_as_text(exported):
    svg = ElementTree.parse(exported["figures/profiles.svg"])
    assert HOSTILE[1] in [node.text for node in svg.iter()]
    assert not [node for node in svg.iter() if node.tag.endswith(("script", "img"))]
    assert exported["figures/profiles.pdf"].read_bytes().startswith(b"%PDF")


@pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")
@pytest.mark.parametrize("write", [write_report, export])
def test_logs_without_records_are_refused(tmp_path, write):
    log = record(Task([Sample("Hello")], name="other"), stand_in(lambda call: "Hi"), tmp_path)
    with pytest.raises(InputError, match=r"nothing to report.*holds no records"):
        write(log, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_interrupted_report_leaves_the_old_one(hostile, tmp_path):
    def interrupt(step):
        if step.startswith("Writing"):
            raise KeyboardInterrupt

    page = tmp_path / "report.html"
    page.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_report(hostile, page, progress=interrupt)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(page.name, "old")]


def test_a_log_or_a_folder_is_never_overwritten(hostile, tmp_path):
    for path in (tmp_path, tmp_path / "run.eval"):
        with pytest.raises(InputError, match="cannot be the report"):
            write_report(hostile, path)
