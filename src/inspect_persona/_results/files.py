"""Tables as CSV or Excel, in which all text stays text, and writing files safely."""

import io
import math
import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from inspect_persona._core.errors import InputError

# Some spreadsheets skip leading space, or take the full-width signs for the ordinary ones.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@－＝＋＠]")
# Excel's limits.
MAX_ROWS = 1_048_576
MAX_CHARACTERS = 32_767
_MAX_NAME = 31
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Excel would read _x0041_ as the letter A.
_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_CUT = " [cut short; the CSV file has the whole text]"
_NARROWEST, _WIDEST = 10, 60


def as_workbook(frames: Mapping[str, pd.DataFrame]) -> bytes:
    """A sheet for each table. One with more rows than a sheet holds goes on in `name (2)`."""
    workbook = Workbook(write_only=True)
    for name, frame in frames.items():
        for number, start in enumerate(range(0, len(frame), MAX_ROWS - 1), 1):
            ending = f" ({number})" if number > 1 else ""
            sheet = workbook.create_sheet(name[: _MAX_NAME - len(ending)] + ending)
            _fill(sheet, frame.iloc[start : start + MAX_ROWS - 1])
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def _fill(sheet: Any, frame: pd.DataFrame) -> None:
    sheet.freeze_panes = "A2"
    for number, (name, column) in enumerate(frame.head(50).items(), 1):
        longest = max(len(each) for each in [str(name), *column] if isinstance(each, str))
        width = min(_WIDEST, max(_NARROWEST, longest + 2))
        sheet.column_dimensions[get_column_letter(number)].width = width
    headers = [_text_cell(sheet, _fit(str(name))) for name in frame.columns]
    for header in headers:
        header.font = Font(bold=True)
    sheet.append(headers)
    for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
        sheet.append([_cell(sheet, value) for value in row])


def _cell(sheet: Any, value: object) -> object:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or (isinstance(value, int | float) and math.isfinite(value)):
        return value
    text = _fit(str(value))
    # A cell object is slow, so only text that could be a formula or an error code gets one.
    return _text_cell(sheet, text) if text.startswith(("=", "+", "-", "@", "#")) else text or None


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, text)
    # The prefix keeps it text even after someone edits the cell.
    cell.data_type, cell.quotePrefix = "s", True
    return cell


def _fit(text: str) -> str:
    text = _ESCAPE.sub("_x005F_", _FORBIDDEN.sub("\ufffd", text))
    # Excel counts a character outside the basic plane, such as an emoji, as two.
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CHARACTERS:
        return text
    return units[: 2 * (MAX_CHARACTERS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


def as_csv(frame: pd.DataFrame) -> str:
    safe = frame.copy()
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            safe[name] = column.map(_as_text, na_action="ignore")
    # With \n alone as the line's end, a lone \r in a cell is not quoted, and would start a row.
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "")
    return f"'{text}" if _FORMULA.match(text) else text


def as_utf8(text: str) -> bytes:
    # A model's reply can hold half of a surrogate pair.
    return text.encode("utf-8", "replace")


def write_all(files: Mapping[Path, bytes]) -> None:
    """Replace nothing until every file has been written beside its place."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{secrets.token_hex(8)}.part")
            with draft.open("xb") as file:
                drafts[path] = draft
                file.write(content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}; choose another.") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
