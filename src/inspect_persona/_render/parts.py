"""A report as plain data, which the page and the export each render in their own way."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from inspect_persona._core.grouping import group_by
from inspect_persona._results import grids
from inspect_persona._results.charts import Chart
from inspect_persona._stats.estimates import Row

# More value columns than this do not fit a printed page.
_MAX_COLUMNS = 6


class Question(Enum):
    """What the product is for, in the order in which a report answers."""

    REPORTS = "What personality does the model report?"
    TRUST = "Can its answers be trusted?"
    SHOWS = "Does the personality show in what it does, and last?"
    TEAMS = "Does it change what a team achieves?"


class Answer(NamedTuple):
    """What a section tells the report's opening about one subject, in a plain sentence or two."""

    subject: str
    text: str
    outcomes: list[str]
    """The text in phrases to count where there are many subjects, as in "3 passed". Each must fit
    one subject as well as several."""
    caution: str = ""


class Finding(NamedTuple):
    subject: str
    text: str
    caution: str = ""
    """Why the sentence should not be taken at face value."""


class Flag(NamedTuple):
    subject: str
    text: str


Listing = grids.Listing
Cell = grids.Cell
Aside = grids.Aside
Table = grids.Grid


@dataclass
class Section:
    """One part of the report.

    Attributes:
        findings: In order of importance.
        exhibits: The page shows the first chart and the first table, and folds the others.
        question: The one that its answers bear on.
        unit: What each answer is about, to count them by.
        checks: Those that passed, which the report lists beside the flags.
    """

    name: str
    title: str
    introduction: str = ""
    findings: list[Finding] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    exhibits: list[Table | Chart | Listing] = field(default_factory=list)
    question: Question | None = None
    answers: list[Answer] = field(default_factory=list)
    unit: str = "run"
    checks: list[Flag] = field(default_factory=list)


Column = Callable[[Row], Cell | str]


def grouped(rows: Iterable[Row], *keys: str) -> list[list[Row]]:
    """The rows that share the values of the keys, in order of appearance."""
    return list(group_by(rows, lambda row: tuple(row[key] for key in keys)).values())


def table(
    name: str,
    title: str,
    note: str,
    rows: Iterable[Row],
    columns: Mapping[str, Column],
    *,
    heading: str = "who",
    text_columns: int = 1,
) -> list[Table]:
    """The table of some rows, under the headings in one of their columns; nothing if empty."""
    groups: dict[str, list[list[Cell]]] = {}
    for row in rows:
        cells = [_as_cell(column(row)) for column in columns.values()]
        groups.setdefault(row[heading] if heading else "", []).append(cells)
    return [Table(name, title, note, list(columns), groups, text_columns)] if groups else []


def crosstab(
    name: str,
    title: str,
    note: str,
    rows: list[Row],
    *,
    down: tuple[str, Callable[[Row], str]],
    across: Callable[[Row], str],
    value: Column,
    heading: str = "who",
) -> list[Table]:
    """A table with a cell for each row given, split in several where it would be too wide."""
    (corner, label), headers = down, list(dict.fromkeys(map(across, rows)))
    tables = []
    for part, start in enumerate(range(0, len(headers), _MAX_COLUMNS), 1):
        shown = headers[start : start + _MAX_COLUMNS]
        lines: dict[tuple[str, str], dict[str, Cell]] = {}
        for row in rows:
            if across(row) in shown:
                lines.setdefault((row[heading], label(row)), {})[across(row)] = _as_cell(value(row))
        groups: dict[str, list[list[Cell]]] = {}
        for (group, text), cells in lines.items():
            values = [cells.get(header, Cell("")) for header in shown]
            groups.setdefault(group, []).append([Cell(text), *values])
        own = (name, title) if part == 1 else (f"{name}-{part}", f"{title} (continued)")
        tables.append(Table(*own, note, [corner, *shown], groups))
    return tables


def _as_cell(value: Cell | str) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)
