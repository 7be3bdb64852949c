"""One reader for every table format, and the formats in which each value comes with its name."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from inspect_persona._core.errors import InputError

from .grids import delimited_rows, missing_columns, workbook_rows
from .rows import Cell, Layout, Row, column_name, to_cell
from .sources import MAX_TABLE_BYTES, TOO_DEEP, check_size, format_of, open_text, opened

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WORKBOOK = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *JSON_SUFFIXES, *_WORKBOOK)

# JSON that was pasted from a chat keeps its code fence.
_GAP = re.compile(r"(?:\s+|```\w*)*")
_CHUNK = 1 << 20


class Entry(NamedTuple):
    """One record of a file, as it is stored.

    Attributes:
        place: Where it stands, for error messages.
        value: The record.
        list_number: Which of the file's outermost lists holds it, from 1, or 0 for none.
    """

    place: str
    value: Any
    list_number: int = 0


def read_table(path: Path, layout: Layout) -> list[Row]:
    """Read the rows of a table, of which there is at least one. The suffix gives the format."""
    check_size(path, MAX_TABLE_BYTES)
    if format_of(path) in (".parquet", *JSON_SUFFIXES):
        found = mapping_rows(_unwrapped(entries(path, layout), layout), layout)
    else:
        found = _grid_rows(path, layout)
    return checked_rows(path, found, layout)


def entries(path: Path, layout: Layout) -> Iterator[Entry]:
    """The records of a table of any size, one at a time, with their nested values left whole."""
    if format_of(path) in JSON_SUFFIXES:
        return json_entries(path)
    if format_of(path) == ".parquet":
        return _parquet_entries(path)
    return (Entry(row.place, row.cells) for row in _grid_rows(path, layout))


def _grid_rows(path: Path, layout: Layout) -> Iterator[Row]:
    if (suffix := format_of(path)) in _WORKBOOK:
        return workbook_rows(path, layout)
    if suffix in (".csv", ".tsv", ".tab", ".txt", ""):
        return delimited_rows(path, layout)
    raise InputError(
        f"{path}: cannot read {suffix} files; save the table as "
        ".csv, .tsv, .json, .jsonl, .parquet or .xlsx."
    )


def checked_rows(path: Path, found: Iterable[Row], layout: Layout) -> list[Row]:
    """The rows of a file, if they are neither too many nor none, and have the needed columns."""
    rows: list[Row] = []
    for row in found:
        if len(rows) == layout.max_rows:
            raise InputError(
                f"{path}: over the limit of {layout.max_rows:,} {layout.rows_are}; split the file."
            )
        rows.append(row)
    if not rows:
        raise InputError(f"{path}: there are no {layout.rows_are}; give {layout.expected}.")
    # In JSON a key may be left out of some rows, as an empty cell, but not out of all.
    columns = dict.fromkeys(column for row in rows for column in row.cells)
    if layout.missing(columns):
        raise missing_columns(str(path), columns, layout)
    return rows


def _parquet_entries(path: Path) -> Iterator[Entry]:
    import pyarrow
    import pyarrow.parquet

    with opened(path) as source:
        try:
            file = pyarrow.parquet.ParquetFile(source, buffer_size=_CHUNK)
            batches = file.iter_batches(256, use_threads=False)
            records = (record for batch in batches for record in batch.to_pylist())
            yield from (Entry(f"{path}, row {n}", each) for n, each in enumerate(records, 1))
        except (pyarrow.ArrowException, OSError) as error:
            cure = "save or fetch it anew"
            raise InputError(f"{path}: not a Parquet file ({error}); {cure}.") from None


def json_entries(path: Path) -> Iterator[Entry]:
    """Each outermost JSON value, or the entries of one that is a list. Numbers stay as typed."""
    with open_text(path) as file:
        stream, lists = _JsonStream(path, file), 0
        while stream.next_mark():
            place = f"{path}, line {stream.line}"
            if not stream.take("["):
                yield Entry(place, stream.value())
                continue
            lists, number = lists + 1, 0
            while not stream.take("]"):
                if number and not stream.take(","):
                    raise stream.invalid("Expecting ',' or ']'", stream.at)
                number += 1
                yield Entry(
                    f"{place if lists > 1 else path}, entry {number}", stream.value(), lists
                )


class _JsonStream:
    """Decodes a file value by value, so that an export of a gigabyte is never held whole.

    The streaming parsers refuse the NaN that Python writes, and their errors name no line.
    """

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file, self._text = path, file, ""
        self._decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=_unique)
        self.at, self.line, self._line_start = 0, 1, 0

    def next_mark(self) -> str:
        """The next character that is not blank, or nothing at the end of the file."""
        while True:
            gap = _GAP.match(self._text, self.at)
            self._move_to(gap.end() if gap else self.at)
            if self.at < len(self._text) or not self._read_more():
                return self._text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        is_next = self.next_mark() == mark
        self.at += is_next
        return is_next

    def value(self) -> Any:
        self.next_mark()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self.at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if is_cut and self._read_more():
                    continue
                raise self.invalid(error.msg, error.pos) from None
            except KeyError as error:
                problem = f"an object has the key {error} twice; keep one."
                raise InputError(f"{self._path}, line {self.line}: {problem}") from None
            except RecursionError:
                raise InputError(f"{self._path}: {TOO_DEEP}") from None
            self._move_to(end)
            return value

    def invalid(self, cause: str, position: int) -> InputError:
        self._move_to(position)
        place = f"{self._path}, line {self.line}, column {position - self._line_start + 1}"
        return InputError(f"{place}: not valid JSON ({cause}); mend it there.")

    def _move_to(self, position: int) -> None:
        if breaks := self._text.count("\n", self.at, position):
            self.line += breaks
            self._line_start = self._text.rindex("\n", self.at, position) + 1
        self.at = position

    def _read_more(self) -> bool:
        # What is held doubles, so that one long value still takes linear time.
        if more := self._file.read(max(_CHUNK, len(self._text) - self.at)):
            self._text = self._text[self.at :] + more
            self._line_start -= self.at
            self.at = 0
        return bool(more)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


def _unwrapped(found: Iterable[Entry], layout: Layout) -> Iterator[tuple[str, object]]:
    """The records, with an object that only wraps a list of them replaced by that list."""
    for place, value, list_number in found:
        may_wrap = not list_number and isinstance(value, dict)
        if may_wrap and layout.missing(name for name, _ in _flattened(value)):
            lists = [v for v in value.values() if isinstance(v, list) and v and type(v[0]) is dict]
            if len(lists) == 1:
                yield from ((f"{place}, entry {n}", each) for n, each in enumerate(lists[0], 1))
                continue
        yield place, value


def mapping_rows(records: Iterable[tuple[str, object]], layout: Layout) -> Iterator[Row]:
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{place}: not an object; give one each, with {layout.expected}.")
        cells: dict[str, Cell] = {}
        for name, value in _flattened(record):
            if name in cells:
                raise InputError(f"{place}: two keys mean {name}; keep one.")
            cells[name] = to_cell(value)
        if any(cells.values()):
            yield Row(place, cells)


def _flattened(record: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """`{"choices": {"A": ...}}` has the column `choices_a`.

    `{"choices": [{"text": ...}, ...]}` has the column `choices_text`, which holds a list.
    """
    for key, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from _flattened(value, f"{key}_")
        elif isinstance(value, list) and value and all(isinstance(v, dict) for v in value):
            for inner in value[0]:
                yield column_name(f"{prefix}{key}_{inner}"), [each.get(inner) for each in value]
        else:
            yield column_name(f"{prefix}{key}") or key, value
