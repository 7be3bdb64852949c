"""What a table should hold, the rows that it does hold, and their cells."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from inspect_persona._core.errors import InputError

# Pasted text brings along characters that take no room.
_INVISIBLE = "\u200b\u2060\ufeff"
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Unreadable:
    """A cell whose text is lost. It is an error only in a column that is used."""

    problem: str
    text: str = ""
    """What a column may show that is only carried along, such as a date."""


Cell = str | tuple[str, ...] | Unreadable


@dataclass(frozen=True)
class Layout:
    """The columns that mark a table's header, and how many rows may follow it.

    Attributes:
        required: For each column that must be there, the names that it may have.
        expected: The columns in words, for error messages.
        rows_are: What the rows are, in the plural.
        max_rows: The limit on their number.
        headerless: The columns of a file that has no header, if that is allowed.
    """

    required: tuple[tuple[str, ...], ...]
    expected: str
    rows_are: str
    max_rows: int = 1_000_000
    headerless: tuple[str, ...] = ()

    def missing(self, columns: Iterable[str]) -> list[str]:
        present = set(columns)
        return [names[0] for names in self.required if present.isdisjoint(names)]


@dataclass(frozen=True)
class Row:
    """One row of a table, with trimmed cells under normalised column names."""

    place: str
    cells: Mapping[str, Cell]
    headerless: bool = False

    def column(self, *names: str) -> str:
        """The first of the names that the table has, or else the first."""
        return next((name for name in names if name in self.cells), names[0])

    def value(self, *names: str) -> str | tuple[str, ...]:
        """A cell that may hold a list. An absent one is empty."""
        column = self.column(*names)
        cell = self.cells.get(column, "")
        if isinstance(cell, Unreadable):
            raise self.error(f"{column} {cell.problem}")
        return cell

    def text(self, *names: str) -> str:
        value = self.value(*names)
        if isinstance(value, tuple):
            raise self.error(f"{self.column(*names)} is a list; give one value.")
        return value

    def filled(self, *names: str) -> str:
        if text := self.text(*names):
            return text
        raise self.error(f"{self.column(*names)} is empty; fill it in, or delete the row.")

    def label(self, *names: str) -> str:
        """A cell that names a category."""
        return as_label(self.text(*names))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}: {problem}")


def column_name(heading: str) -> str:
    """`Paraphrase 1` and `paraphrase-1` are both `paraphrase_1`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def as_label(text: str) -> str:
    """The name of a category, without the differences that come from typing."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).rstrip(".")


def number_in(value: object) -> float | None:
    """A level, a rating or points as they are typed. In those a comma is a decimal mark."""
    text = unicodedata.normalize("NFKC", str(value)) if isinstance(value, str | int | float) else ""
    text = "".join(text.split()).replace("−", "-").replace(",", ".")
    return float(text) if re.fullmatch(r"[-+]?(\d*\.?\d+|\d+\.)([eE][-+]?\d\d?)?", text) else None


def to_cell(value: object) -> Cell:
    if isinstance(value, str):
        if _NOT_TEXT.search(value):
            return Unreadable("holds a NUL or half a character; remove it.")
        # An accent can be stored in two ways that look the same.
        text = unicodedata.normalize("NFC", value.replace("\r\n", "\n").replace("\r", "\n"))
        return text.strip().strip(_INVISIBLE).strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        # Fifteen digits are what a spreadsheet keeps: 0.1 + 0.2 is 0.3, and 1.0 is 1.
        return f"{value:.15g}"
    if isinstance(value, int | Decimal):
        return str(value)
    if isinstance(value, list):
        entries = [None if isinstance(each, list | dict) else to_cell(each) for each in value]
        texts = tuple(entry for entry in entries if isinstance(entry, str))
        if len(texts) == len(entries):
            return texts or ""
        return Unreadable("has an entry that is not plain text; give a list of texts.")
    problem = f"is stored as a {type(value).__name__} ({value!s:.40}); store it as text."
    return Unreadable(problem, value.isoformat() if isinstance(value, date) else "")
