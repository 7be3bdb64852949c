"""Rows laid out for reading, which the page and LaTeX each set in their own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspect_persona._results.formats import DASH, Format, is_missing, p_phrase
from inspect_persona._results.tables import R, columns_of, getter
from inspect_persona._stats.estimates import Estimate, Verdict

# More value columns than this do not fit a printed page.
_MAX_COLUMNS = 6


class Listing(NamedTuple):
    """Text to show verbatim, such as a prompt or a command."""

    title: str
    text: str
    note: str = ""


class Cell(NamedTuple):
    text: str
    detail: str = ""
    """Smaller lines below it, such as an interval."""

    @classmethod
    def of(cls, value: Estimate | float | None, style: Format) -> "Cell":
        """A number above whatever it has of an interval, an adjusted p and a verdict."""
        if not isinstance(value, Estimate):
            return cls(style.number(value))
        lines = [] if is_missing(value) else [style.range(value.low, value.high)]
        if not is_missing(value.p_adjusted):
            # The full words would set the width of the column.
            said = "not detected" if value.verdict is Verdict.NO_DIFFERENCE else value.verdict
            lines += [p_phrase(value.p_adjusted), said]
        return cls(style.number(value.value), "\n".join(lines))


class Aside(Cell):
    """A number that is no result itself, such as a count or a chance level."""


@dataclass
class Grid:
    """A table for reading.

    Attributes:
        name: The stem of its file. It never holds a user's text.
        groups: The rows, under headings. An empty heading is not shown.
        text_columns: How many columns, from the left, hold words and not numbers.
    """

    name: str
    title: str
    note: str
    headers: list[str]
    groups: dict[str, list[list[Cell]]]
    text_columns: int = 1

    @property
    def length(self) -> int:
        return sum(map(len, self.groups.values()))


def _cell(row: R, source: str | Callable[[R], Cell | str]) -> Cell:
    value = getter(source)(row)
    if isinstance(value, Cell):
        return value
    if isinstance(value, str) or not isinstance(source, str):
        return Cell(str(value) or DASH)
    if isinstance(value, bool):
        return Cell("yes" if value else "no")
    declared = columns_of(type(row))[source]
    return (Aside if declared.is_aside else Cell).of(value, declared.format)


def grid(
    name: str,
    title: str,
    note: str,
    rows: Sequence[R],
    *columns: str | tuple[str, str | Callable[[R], Cell | str]],
    by: str | Callable[[R], str] | None = "who",
    text_columns: int = 1,
) -> list[Grid]:
    """The grid of some rows, or nothing if there are none.

    Args:
        columns: Each is a field's name, or a heading with a field's name or a function of a row.
        by: What gives the heading above each group of rows.
    """
    if not rows:
        return []
    declared = columns_of(type(rows[0]))
    shown = [(declared[each].heading, each) if isinstance(each, str) else each for each in columns]
    groups: dict[str, list[list[Cell]]] = {}
    for row in rows:
        cells = [_cell(row, source) for _, source in shown]
        groups.setdefault(getter(by)(row) if by else "", []).append(cells)
    return [Grid(name, title, note, [heading for heading, _ in shown], groups, text_columns)]


def crosstab(
    name: str,
    title: str,
    note: str,
    rows: Sequence[R],
    value: str | Callable[[R], Cell | str],
    *,
    down: tuple[str, str | Callable[[R], str]],
    across: str | Callable[[R], str],
    by: str | Callable[[R], str] = "who",
) -> list[Grid]:
    """A grid with a cell for each row given, split in several where it would be too wide."""
    lines: dict[tuple[str, str], dict[str, Cell]] = {}
    for row in rows:
        line = lines.setdefault((getter(by)(row), str(getter(down[1])(row))), {})
        line[str(getter(across)(row))] = _cell(row, value)
    headers, grids = list(dict.fromkeys(str(getter(across)(row)) for row in rows)), []
    for part, start in enumerate(range(0, len(headers), _MAX_COLUMNS), 1):
        shown = headers[start : start + _MAX_COLUMNS]
        groups: dict[str, list[list[Cell]]] = {}
        for (group, text), cells in lines.items():
            if not cells.keys().isdisjoint(shown):
                values = [cells.get(header, Cell("")) for header in shown]
                groups.setdefault(group, []).append([Cell(text), *values])
        own = (name, title) if part == 1 else (f"{name}-{part}", f"{title} (continued)")
        grids.append(Grid(*own, note, [down[0], *shown], groups))
    return grids
