"""Lists that were written into one cell, as people type them or as programs print them."""

import ast
import json
import re
from typing import Any

from .rows import Row
from .sources import shown

_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# Strings come first, so that nothing inside one is taken for NumPy's notation.
_NUMPY = re.compile(rf"({_STRING}|-?\d[\d.e+-]*)(\s+(?=['\"\d-]))?|array\(|,\s*dtype=[^)]*\)")


def listed(row: Row, column: str, separators: str) -> tuple[str, ...]:
    """The texts in a cell: a list, or what the first of the separators that it has sets apart."""
    value = row.value(column)
    if isinstance(value, tuple) or not value:
        return tuple(value)
    if is_list(value):
        return parse_list(row, column)[0]
    separator = next((each for each in separators if each in value), "|")
    return tuple(part.strip() for part in value.split(separator))


def is_list(text: str) -> bool:
    return (text[:1], text[-1:]) == ("[", "]") or bool(re.match(r"""\{\s*['"].*\}\Z""", text, re.S))


def parse_list(row: Row, column: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The texts in a cell, and their labels if it gives any."""
    text = row.text(column)
    values, labels = _literal(text), []
    if isinstance(values, list) and values and all(isinstance(v, dict) for v in values):
        values = {key: [entry.get(key) for entry in values] for key in ("text", "label")}
    if isinstance(values, dict) and "text" in values:
        values, labels = values["text"], values.get("label", [])
    elif isinstance(values, dict):
        values, labels = list(values.values()), list(values)
    lists = isinstance(values, list) and isinstance(labels, list)
    if not lists or not all(isinstance(v, str | int | float) for v in values):
        raise row.error(f'{column} is {shown(text)}; write a list of texts, as ["one", "two"].')
    return tuple(str(value).strip() for value in values), tuple(map(str, labels))


def _literal(text: str) -> Any:
    try:
        try:
            return json.loads(text, parse_float=str, parse_int=str)
        except json.JSONDecodeError:
            # NumPy leaves out the commas, and Python would join the strings into one.
            return ast.literal_eval(_NUMPY.sub(lambda m: (m[1] or "") + "," * bool(m[2]), text))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
