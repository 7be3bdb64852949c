"""Looking a record's fields up by the names in `layouts.yaml`."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jmespath

from inspect_persona._inputs import packaged_yaml
from inspect_persona._inputs.files import Unreadable, as_label, column_name, to_cell

Record = dict[str, Any]

_LAYOUTS = packaged_yaml("conversations/layouts.yaml")
_TRUE = ("true", "yes", "1")


class Field:
    """One thing that a record may hold, and the places where layouts keep it."""

    def __init__(self, name: str) -> None:
        paths = _LAYOUTS["fields"][name]
        heads = [re.split(r"\W", path)[0] for path in paths]
        self.keys = frozenset(heads)
        # An expression is slow, so it runs only on a record that has its first key.
        self._paths = [
            (head, None if head == path else jmespath.compile(path))
            for head, path in zip(heads, paths, strict=True)
        ]

    def is_in(self, record: Record) -> bool:
        return not self.keys.isdisjoint(record)

    def found(self, record: Record) -> list[tuple[str, Any]]:
        """Each value that is not empty, with the key that it stands under."""
        if self.keys.isdisjoint(record):
            return []
        found = []
        for key, path in self._paths:
            if key in record:
                value = _search(path, record) if path else record[key]
                if not _is_empty(value):
                    found.append((key, value))
        return found

    def first(self, record: Record) -> tuple[str, Any]:
        return next(iter(self.found(record)), ("", None))

    def text(self, record: Record) -> str:
        return next(filter(None, (as_text(value) for _, value in self.found(record))), "")

    def is_true(self, record: Record) -> bool:
        return any(as_text(value).lower() in _TRUE for _, value in self.found(record))

    def is_blank(self, record: Record) -> bool:
        """Whether the record has a place for it, which is empty."""
        return any(key in record and _is_empty(record[key]) for key, p in self._paths if not p)


FIELDS = {name: Field(name) for name in _LAYOUTS["fields"]}
ROLES: dict[str, Any] = {name: role for role, names in _LAYOUTS["roles"].items() for name in names}
APART: Sequence[str] = _LAYOUTS["apart"]
KINDS = {kind: re.compile(each, re.VERBOSE) for kind, each in _LAYOUTS["kinds"].items()}
MARKUP = re.compile("|".join(_LAYOUTS["markup"]), re.DOTALL)
TEMPLATES = {re.compile(mark): plain for mark, plain in _LAYOUTS["templates"].items()}
KEYS = frozenset(key for field in FIELDS.values() for key in field.keys)

_SPELLINGS = {key.replace("_", ""): key for key in KEYS}
_ALWAYS_NESTED = FIELDS["history"].keys | FIELDS["metadata"].keys
_MAY_BE_NESTED = _ALWAYS_NESTED.union(*(FIELDS[n].keys for n in ("prompt", "reply", "content")))
_STARTS_NESTED = re.compile(r"""\s*(\[\s*[\[{"'\]]|\{\s*["'])""")
_CHAT_KEY = re.compile(r"""["'](role|messages|contents|choices|candidates|type)["']\s*:""")


def normal(value: dict[Any, Any]) -> Record:
    """A record under the layouts' keys. JSON that a cell holds as text is decoded."""
    record = {}
    for typed, each in value.items():
        key = _key(typed)
        if key in _MAY_BE_NESTED and isinstance(each, str) and _STARTS_NESTED.match(each):
            each = _decoded(each, is_sure=key in _ALWAYS_NESTED)
        record[key] = list(each) if isinstance(each, tuple) else each
    return record


@lru_cache(maxsize=4096)
def _key(typed: object) -> str:
    name = column_name(str(typed))
    return _SPELLINGS.get(name.replace("_", ""), name)


def _decoded(text: str, is_sure: bool) -> object:
    """A bot may reply in JSON, which stays text unless it has the shape of a chat."""
    if not (is_sure or _CHAT_KEY.search(text)):
        return text
    # pandas writes a list into a cell as Python prints it.
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError):
            value = parse(text.strip())
            return value if is_sure or _is_chat(value) else text
    return text


def _is_chat(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_chat, value))
    if not isinstance(value, dict):
        return False
    names = (as_text(value.get(key)) for key in ("role", "type"))
    is_message = any(role_named(n) or any(k.fullmatch(n) for k in KINDS.values()) for n in names)
    lists = (value.get(key) for key in ("messages", "contents", "choices", "candidates"))
    return is_message or any(isinstance(v, list) and v and isinstance(v[0], dict) for v in lists)


@lru_cache(maxsize=1024)
def role_named(name: str) -> Any:
    """The role that a name such as `Human` or `AIMessage` stands for, or None."""
    return ROLES.get(re.sub("_?message(_?chunk)?$", "", column_name(as_label(name))))


def as_text(value: object) -> str:
    """A plain value as a column holds it. A nested one is empty."""
    if isinstance(value, str):
        # A log that was cut by length can end in half a character, which no request can carry.
        text = value.encode(errors="replace").decode()
        return text.replace("\N{NO-BREAK SPACE}", " ").replace("\0", "").strip()
    cell = value if isinstance(value, Unreadable) else to_cell(_unless_nested(value))
    return cell.text if isinstance(cell, Unreadable) else str(cell)


def columns_of(record: Record, used: set[str]) -> dict[str, str]:
    """The record's other values. `{"user": {"plan": ...}}` has the column `user_plan`."""
    return dict(_columns(record, used))


def _columns(record: Record, used: set[str]) -> Iterator[tuple[str, str]]:
    others = [each for each in record.items() if each[0] not in used]
    for key, value in others:
        if isinstance(value, dict):
            prefix = "" if key in FIELDS["metadata"].keys else f"{key}_"
            plain = (each for each in value.items() if not isinstance(each[1], dict | list))
            yield from ((column_name(f"{prefix}{name}"), as_text(v)) for name, v in plain)
    for key, value in others:
        if not isinstance(value, dict | list):
            yield key, as_text(value)
        elif isinstance(value, list) and value and all(isinstance(v, str) for v in value):
            yield key, ", ".join(map(as_text, value))


def _unless_nested(value: object) -> object:
    return None if isinstance(value, dict | list) else value


def _is_empty(value: object) -> bool:
    # NaN, which pandas writes for an empty cell, is not equal to itself.
    return value is None or value != value or (not value and isinstance(value, str | list | dict))


def _search(path: Any, record: Record) -> object:
    try:
        return path.search(record)
    except jmespath.exceptions.JMESPathTypeError:
        return None
