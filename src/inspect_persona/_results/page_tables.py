"""Tables as the page shows them. The export keeps every table and column, for programs to read."""

import math
from dataclasses import replace

from inspect_persona._results import Aside, Cell, Grid
from inspect_persona._results.formats import CODE, DASH, listed, width_of

# In characters. A longer word may be broken, and a column of phrases needs half as much room.
LONG_WORD = 26
LEFT_OUT = " Left out, for lack of any value: "
_PADDING = 1.7
# Widths are rounded up to this, since the page has a style rule for each.
_STEP = 4


def without_blanks(table: Grid) -> Grid | None:
    """The table less the groups that have no result and the columns that have no value.

    Its note names what is left out. A table with no result at all is None.
    """
    texts = table.text_columns
    groups = {
        heading: rows
        for heading, rows in table.groups.items()
        if texts == len(table.headers) or any(_is_result(c) for row in rows for c in row[texts:])
    }
    if not groups:
        return None
    rows = [row for own in groups.values() for row in own]
    kept = [n for n in range(len(table.headers)) if any(_has_value(row[n]) for row in rows)]
    gone = [header for n, header in enumerate(table.headers) if n >= texts and n not in kept]
    gone += [heading for heading in table.groups if heading not in groups]
    left_out = f"{LEFT_OUT}{listed(f'“{each}”' for each in gone)}."
    return replace(
        table,
        note=table.note + left_out * bool(gone),
        headers=[table.headers[n] for n in kept],
        groups={heading: [[row[n] for n in kept] for row in groups[heading]] for heading in groups},
        text_columns=sum(n < texts for n in kept),
    )


def _has_value(cell: Cell) -> bool:
    return cell.text not in ("", DASH)


def _is_result(cell: Cell) -> bool:
    return _has_value(cell) and not isinstance(cell, Aside)


def width_needed(table: Grid) -> int:
    """In characters. With less room than this, the page sets each row as a block of its own."""
    rows = [row for own in table.groups.values() for row in own]
    total = 0.0
    for number, header in enumerate(table.headers):
        cells = [row[number] for row in rows]
        if number < table.text_columns:
            widths = [_wrapped_width(f"{cell.text} {cell.detail}") for cell in cells]
        else:
            widths = [width_of(cell.text) for cell in cells]
            widths += [0.85 * len(line) for cell in cells for line in cell.detail.splitlines()]
        # A header is bold.
        total += max(1.1 * _wrapped_width(header), *widths) + _PADDING
    return _STEP * math.ceil(total / _STEP)


def _wrapped_width(text: str) -> float:
    longest = max(map(width_of, CODE.sub(r"\g<0> ", text).split()), default=0)
    return min(LONG_WORD, max(longest, len(text) / 4))
