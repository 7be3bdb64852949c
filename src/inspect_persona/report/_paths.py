"""Keeping a machine's folders out of exports, which are made to be shared."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any

import pandas as pd
from inspect_ai.log import EvalLog

from inspect_persona._logs.conditions import Condition

_ABSOLUTE = re.compile(r"(?:/[^/\n]+/|[A-Za-z]:[\\/]|\\\\)[^\n]+")


class ShortPaths:
    """Shortens the absolute paths that some logs name, wherever they stand in a text.

    A path keeps the shortest ending that tells it from the others. Text that only looks like a
    path, as in a question, is left as it is.
    """

    def __init__(self, logs: Iterable[EvalLog]) -> None:
        paths = {text.rstrip("/\\") for log in logs for text in _named_by(log) if _is_path(text)}
        by_ending: dict[str, list[str]] = {}
        for path in paths:
            by_ending.setdefault(_ending(path, 1), []).append(path)
        self._short = {path: _shortest(path, same) for same in by_ending.values() for path in same}
        choices = "|".join(map(re.escape, sorted(paths, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf"(?:file://)?(?<![\w.])({choices})(?![\w-])")

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._short[match[1]], text)

    def in_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        shortened = frame.copy()
        for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
            texts = {value for value in column if isinstance(value, str)}
            if changes := {old: new for old in texts if (new := self.in_text(old)) != old}:
                shortened[name] = [changes.get(v, v) if isinstance(v, str) else v for v in column]
        return shortened

    def in_parts(self, value: Any) -> Any:
        """A copy of a report's sections, or of any part of them."""
        if isinstance(value, Enum | Condition):
            return value
        if isinstance(value, str):
            return self.in_text(value)
        if is_dataclass(value) and not isinstance(value, type):
            own = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
            return replace(value, **self.in_parts(own))
        if isinstance(value, dict):
            return {self.in_parts(key): self.in_parts(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(self.in_parts, value))
        return value


def _is_path(text: str) -> bool:
    return bool(_ABSOLUTE.fullmatch(text))


def _named_by(log: EvalLog) -> Iterator[str]:
    location = log.location.removeprefix("file://")
    # A note may name a log that could not be read, in the folder of one that could.
    yield from (location, os.path.dirname(location))  # noqa: PTH120
    names = {"model", "model_args", "model_roles", "task_args", "dataset", "metadata"}
    for text in _texts(log.eval.model_dump(include=names)):
        # A local model's name is its provider, a slash and its folder.
        yield from (text, text.partition("/")[2] if "//" in text and "://" not in text else "")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(each)


def _ending(path: str, length: int) -> str:
    return "/".join([part for part in re.split(r"^\w:|[\\/]", path) if part][-length:])


def _shortest(path: str, namesakes: list[str]) -> str:
    others = [other for other in namesakes if other != path]
    for length in range(1, len(path)):
        if all(_ending(other, length) != _ending(path, length) for other in others):
            break
    return _ending(path, length)
