"""CSV, TSV and workbooks: grids of cells, in which the header has to be found."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from inspect_persona._core.errors import InputError

from .rows import Cell, Layout, Row, Unreadable, column_name, to_cell
from .sources import MAX_TABLE_BYTES, MEGABYTE, open_text, opened, shown

Line = tuple[int, Sequence[Cell]]
HEADER_WITHIN = 50

_DELIMITERS = ",;\t|"
_ANY_DELIMITER = re.compile(f"[{_DELIMITERS}]")
_LAST_ANSWER = re.compile(rf"[{_DELIMITERS}](?=[ \"(]*\w\W*\Z)")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FENCE = re.compile(rf"```\w*[{_DELIMITERS}]*")


class MissingColumnsError(InputError):
    """No row of the table names all the columns that are needed."""


def grid_rows(source: str, lines: Iterable[Line], layout: Layout) -> Iterator[Row]:
    """The rows under the header. A title above it and blank rows are passed over."""
    filled = (line for line in lines if any(line[1]))
    top = list(islice(filled, HEADER_WITHIN))
    if not top:
        return
    start = header_index(top, layout)
    if start is not None:
        columns = _names(top[start][1])
        _check_header(source, top[: start + 1], layout)
        for number, cells in chain(top[start + 1 :], filled):
            yield _row(f"{source}, row {number}", columns, cells)
    elif is_headerless(top, layout):
        for number, cells in dropwhile(lambda line: _width(line[1]) == 1, chain(top, filled)):
            yield _headerless_row(f"{source}, row {number}", cells, layout)
    else:
        number, cells = min(top, key=lambda line: len(layout.missing(_names(line[1]))))
        raise missing_columns(f"{source}, row {number}", _names(cells), layout)


def header_index(lines: Sequence[Line], layout: Layout) -> int | None:
    return next((i for i, line in enumerate(lines) if not layout.missing(_names(line[1]))), None)


def is_headerless(lines: Sequence[Line], layout: Layout) -> bool:
    """Whether the first row of several cells already has the width, and ends in an answer."""
    cells = next((cells for _, cells in lines if _width(cells) > 1), ())
    width = len(layout.headerless)
    return _width(cells) == width > 0 and len(str(cells[width - 1])) == 1


def missing_columns(place: str, columns: Iterable[str], layout: Layout) -> InputError:
    present = [name for name in columns if name]
    return MissingColumnsError(
        f"{place}: no column {' or '.join(layout.missing(present))} among "
        f"{', '.join(map(shown, present[:12])) or 'these cells'}; give {layout.expected}."
    )


def _names(cells: Sequence[Cell]) -> list[str]:
    # A column headed "#" has a name, though not one made of letters.
    return [(column_name(cell) or cell) if isinstance(cell, str) else "" for cell in cells]


def _width(cells: Sequence[Cell]) -> int:
    return max((index for index, cell in enumerate(cells, start=1) if cell), default=0)


def _check_header(source: str, lines: Sequence[Line], layout: Layout) -> None:
    *above, (header_number, header) = lines
    names = [name for name in _names(header) if name]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(
            f"{source}, row {header_number}: two columns are named {twice}; rename one."
        )
    for number, cells in above:
        # Sorting a sheet can move its header down among the data.
        beneath = [name for name, cell in zip(_names(header), cells, strict=False) if cell]
        if len(beneath) > 2 and not layout.missing(beneath):
            raise InputError(
                f"{source}, row {number}: this looks like data, but the header is in row "
                f"{header_number}; move the header above it, or delete the row."
            )


def _row(place: str, columns: Sequence[str], cells: Sequence[Cell]) -> Row:
    width = _width(columns)
    if any(cells[width:]):
        raise InputError(
            f"{place}: {_width(cells)} cells under a header of {width}; put quotes around text "
            "that holds the delimiter, or name the extra column."
        )
    # Before the first name, an unnamed column is an index or a margin, and does no harm.
    named = dropwhile(lambda pair: not pair[0], zip(columns, cells, strict=False))
    if stray := next((cell for name, cell in named if cell and not name), None):
        raise InputError(f"{place}: {shown(str(stray))} is in a column with no name; name it.")
    padded = chain(cells, [""] * (width - len(cells)))
    return Row(place, {name: cell for name, cell in zip(columns, padded, strict=False) if name})


def _headerless_row(place: str, cells: Sequence[Cell], layout: Layout) -> Row:
    columns = layout.headerless
    if len(cells) < len(columns) or any(cells[len(columns) :]):
        raise InputError(
            f"{place}: a file without a header has {len(columns)} cells a row "
            f"({', '.join(columns)}), not {_width(cells)}; "
            "put quotes around text that holds the delimiter."
        )
    return Row(place, dict(zip(columns, cells, strict=False)), headerless=True)


def delimited_rows(path: Path, layout: Layout) -> Iterator[Row]:
    with open_text(path) as file:
        top = list(islice(file, HEADER_WITHIN))
        header, landmark = _landmark(top, layout)
        delimiter = csv.Sniffer().sniff(landmark, _DELIMITERS).delimiter
        lines = _delimited_lines(path, chain(top, file), delimiter)
        is_fenced = any(_FENCE.fullmatch(line.strip()) for line in top[: header + 1])
        yield from grid_rows(str(path), _within_fence(path, lines) if is_fenced else lines, layout)


def _delimited_lines(path: Path, text: Iterable[str], delimiter: str) -> Iterator[Line]:
    """Split a text into rows, numbered as a spreadsheet would show them."""
    # Strict, because an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            yield number, [to_cell(cell) for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: a cell is wrongly quoted or too long ({error}); "
            'close its quotes at its end and double any " inside it, or shorten it.'
        ) from None


def _landmark(top: Sequence[str], layout: Layout) -> tuple[int, str]:
    """The header's line, and where to look for the delimiter. Prose misleads the sniffer."""
    lines = [line[:2000] for line in top] or [""]
    missing = [len(layout.missing(map(column_name, _ANY_DELIMITER.split(x)))) for x in lines]
    header = missing.index(min(missing))
    if min(missing) and layout.headerless:
        for line in reversed(top):
            if last := _LAST_ANSWER.search(line.rstrip()[-200:]):
                return header, last[0]
    # Under a header of one column a comma is part of the text, unless that may be only a title.
    otherwise = "\t" if missing.count(0) == 1 else ","
    return header, "".join(_ANY_DELIMITER.findall(lines[header])[:1]) or otherwise


def _within_fence(path: Path, lines: Iterable[Line]) -> Iterator[Line]:
    """The rows of a table that was pasted from a chat, without the words around its code fence."""
    fences = 0
    for number, cells in lines:
        if _width(cells) == 1 and _FENCE.fullmatch(str(cells[0])):
            fences += 1
        elif fences == 1:
            yield number, cells
        if fences > 2:
            raise InputError(f"{path}, row {number}: a second code fence; keep only the table.")


def workbook_rows(path: Path, layout: Layout) -> Iterator[Row]:
    """The rows of the one visible sheet that holds the table."""
    with opened(path) as file:
        data = file.read()
    try:
        values, formulas = _open(path, data)
        name = _sheet_name(path, values, formulas, layout)
        lines = _lines(values[name], formulas[name])
        yield from grid_rows(f'{path}, sheet "{name}"', lines, layout)
    except InputError:
        raise
    except (zipfile.BadZipFile, ParseError, KeyError, OSError, ValueError) as error:
        raise InputError(
            f"{path}: not a readable workbook ({error}); save it as .xlsx, without a password."
        ) from None


def _open(path: Path, data: bytes) -> tuple[Any, Any]:
    """The workbook's values, and its formulas, which show where a value was never computed."""
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
            limit = MAX_TABLE_BYTES // MEGABYTE
            raise InputError(f"{path}: unpacked, this is over the limit of {limit} MB; use CSV.")
    # The warnings are about styles and extensions, which are not read.
    with warnings.catch_warnings(action="ignore"):
        return (
            load_workbook(io.BytesIO(data), read_only=True, data_only=True),
            load_workbook(io.BytesIO(data), read_only=True),
        )


def _sheet_name(path: Path, values: Any, formulas: Any, layout: Layout) -> str:
    tops = {
        sheet.title: list(islice(_lines(sheet, formulas[sheet.title]), HEADER_WITHIN))
        for sheet in values.worksheets
        if sheet.sheet_state == "visible"
    }
    tables: list[str] = [
        name
        for name, top in tops.items()
        if header_index(top, layout) is not None or is_headerless(top, layout)
    ]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(tables)} all hold {layout.rows_are}; "
            "join them, or hide all but one."
        )
    # With no table, the fullest sheet gives the most useful error.
    return tables[0] if tables else max(tops, key=lambda name: len(tops[name]))


def _lines(values: Any, formulas: Any) -> Iterator[Line]:
    # Some programs record too small a size, and rows beyond it would be lost.
    values.reset_dimensions()
    formulas.reset_dimensions()
    merged = _merged_ranges(values)
    spanning: dict[int, tuple[int, Cell]] = {}
    for number, (row, sources) in enumerate(zip(values.rows, formulas.rows, strict=True), start=1):
        cells = [_cell(cell, source) for cell, source in zip(row, sources, strict=True)]
        for column, last_row in merged.get(number, []):
            spanning[column] = last_row, cells[column] if column < len(cells) else ""
        if any(cells):
            # A merged cell is stored in its first row, and stands for every row that it spans.
            for column, (last_row, cell) in spanning.items():
                if number <= last_row:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = cell
            yield number, cells


def _merged_ranges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """The first column (from 0) and the last row of each merged cell, by its first row."""
    from openpyxl.utils import range_boundaries

    # A sheet that is opened for streaming does not list them, so they are read from its XML.
    with sheet._get_source() as source:
        references = _MERGED.findall(source.read())
    merged: dict[int, list[tuple[int, int]]] = {}
    for reference in references:
        column, first_row, _, last_row = range_boundaries(reference.decode())
        merged.setdefault(first_row, []).append((column - 1, last_row))
    return merged


def _cell(cell: Any, source: Any) -> Cell:
    if cell.data_type == "e":
        return Unreadable(f"is the error {cell.value}; format the cell as text and type it again.")
    if cell.value is None and source.data_type == "f" and cell.data_type != "str":
        return Unreadable("is a formula with no saved value; open the workbook and save it again.")
    if isinstance(cell.value, str):
        # Excel stores a carriage return as this escape.
        return to_cell(cell.value.replace("_x000D_", "\r"))
    if isinstance(cell.value, int | float) and re.fullmatch(r"[0.#]+%", cell.number_format or ""):
        return f"{cell.value * 100:.12g}%"
    return to_cell(cell.value)
