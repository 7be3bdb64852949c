"""Users' YAML, as plain mappings, lists and texts, and as checked blocks of keys."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from inspect_persona._core.arguments import validated
from inspect_persona._core.errors import InputError

from .sources import TOO_DEEP, read_text

logger = logging.getLogger(__name__)

FILE_VERSION = 1
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_Version = Annotated[int, Field(ge=1)]
_MAX_DEPTH = 50
_NOT_TEXT = "must be text that is not blank; put quotes around it."
_PROBLEMS = {
    "missing": "is missing; add it.",
    "string_type": _NOT_TEXT,
    "string_too_short": _NOT_TEXT,
    "list_type": "must be a list, with a line that starts with - for each entry.",
}

# Some editors add .txt to whatever name is typed.
_YAML_SUFFIX = re.compile(r"\.(ya?ml|json)(\.txt)?$", re.IGNORECASE)
_FREE_TEXT = ("name", "prompt", "text", "instruction", "cue", "reminder")
_COMMENT = re.compile(r"[ \t]+(#[^\n\0]*)")

# What pasting and editors leave behind, which the parser's own message does not name.
_SLIPS = {
    "```": "remove the ``` lines around it",
    "\N{NO-BREAK SPACE}": "replace its no-break spaces with plain ones",
    "\t": "use spaces, not tabs",
}


class _Loader(yaml.SafeLoader):
    """Keeps scalars as typed, since `00000` is a profile and `no` may be a name."""

    _depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise InputError(TOO_DEEP)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value).strip().lower() for key, _ in node.value]
        if len(set(keys)) < len(keys):
            line = node.start_mark.line + 1
            raise InputError(f"the block at line {line} gives a key twice; keep one.")
        for key, (_, value) in zip(keys, node.value, strict=True):
            if key in _FREE_TEXT and isinstance(value, yaml.ScalarNode) and not value.style:
                _check_uncut(key, value)
        return super().construct_mapping(node, deep)


def _check_uncut(key: str, node: yaml.ScalarNode) -> None:
    """Text without quotes ends at a #, which may not have been meant to start a comment."""
    end = node.end_mark
    comment = _COMMENT.match(end.buffer or "", end.pointer)
    if not comment:
        return
    like_a_word = bool(re.match(r"#[^\s#]", comment[1]))
    mid_sentence = key != "name" and not node.value.endswith(tuple(".!?。"))
    problem = (
        f'line {end.line + 1}: YAML takes "{comment[1].strip()}" for a comment, and cuts the {key} '
        "there; put quotes around the text, with any comment after them."
    )
    if like_a_word and mid_sentence:
        raise InputError(problem)
    if like_a_word or mid_sentence:
        logger.warning(f"In a YAML file, {problem}")


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


@contextmanager
def errors_located(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def is_yaml(path: Path) -> bool:
    return bool(_YAML_SUFFIX.search(path.name))


def file_title(path: Path) -> str:
    """The name of a file without its suffix, or without both in `team.yaml.txt`."""
    return (is_yaml(path) and _YAML_SUFFIX.sub("", path.name)) or path.stem


def read_yaml(path: Path) -> Any:
    text = read_text(path)
    with errors_located(path):
        try:
            return yaml.load(text, _Loader)
        except yaml.YAMLError as error:
            cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
            cures = (cure for slip, cure in _SLIPS.items() if slip in text)
            cure = next(cures, "put quotes around a lone - and around text that holds a colon")
            raise InputError(f"not valid YAML ({cause}); {cure}.") from None


def check_depth(data: object) -> None:
    """Refuse JSON that is nested as deeply as YAML may not be."""
    level = [data]
    for _ in range(_MAX_DEPTH):
        nested = (each for each in level if isinstance(each, dict | list))
        # An alias in YAML makes one value stand in many places, or even inside itself.
        distinct = {id(each): each for each in nested}.values()
        level = [
            v for each in distinct for v in (each.values() if isinstance(each, dict) else each)
        ]
        if not level:
            return
    raise InputError(TOO_DEEP)


def text_field(fields: Mapping[str, Any], key: str) -> str | None:
    value = fields.get(key)
    if value is not None and not (isinstance(value, str) and value.strip()):
        raise InputError(f"{key} {_NOT_TEXT}")
    return value


def known_fields(
    data: object, valid: Collection[str], spellings: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The mapping with its keys in lower case, less its empty values and its format version."""
    if not isinstance(data, Mapping):
        raise InputError(f"expected lines of the form key: value, with {', '.join(valid)}.")
    fields: dict[str, Any] = {}
    for typed, value in data.items():
        key = str(typed).strip().lower()
        key = (spellings or {}).get(key.replace("_", " "), key)
        if value is not None and key in fields:
            raise InputError(f"{key} is given twice; keep one.")
        if value is not None:
            fields[key] = value
    version = validated("version", fields.pop("version", FILE_VERSION), _Version)
    if version > FILE_VERSION:
        raise InputError(
            f"the format version is {version}, and this release reads up to version "
            f"{FILE_VERSION}; upgrade inspect-persona."
        )
    for key in fields.keys() - set(valid):
        raise InputError(f'unknown key "{key}"; use {", ".join(valid)}.')
    return fields


class Block(BaseModel):
    """A block of a user's YAML. Its keys are read as `known_fields` reads them."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: object) -> dict[str, Any]:
        return known_fields(data, cls.model_fields)

    @classmethod
    def read(cls, data: object) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(first_problem(error)) from None


def first_problem(error: ValidationError) -> str:
    """What is wrong, after the keys that lead to it. A list's entries count from 1."""
    first = error.errors()[0]
    where = " > ".join(str(key + 1) if isinstance(key, int) else key for key in first["loc"])
    if first["type"] == "value_error":
        # Our own checks name their key, so only the way to its block is added.
        cause = str(first["ctx"]["error"])
        return cause if cause.startswith(where) else f"{where}: {cause}"
    otherwise = f"is faulty ({first['msg']}); mend it."
    return f"{where} {_PROBLEMS.get(first['type'], otherwise)}"
