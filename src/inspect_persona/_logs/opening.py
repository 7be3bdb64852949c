"""Finding logs, opening them for the few fields that the tables need, and taking out their records.

Nearly all of a sample is its transcript. Inspect's reader passes that through Python even when it
is told to leave it out, which costs many times more than the tables themselves.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from inspect_ai.log import (
    EvalError,
    EvalLog,
    EvalLogInfo,
    EvalSample,
    list_eval_logs,
    read_eval_log,
)
from inspect_ai.solver import TaskState
from pydantic import ConfigDict, Field, ValidationError

from inspect_persona._core.compat import stored_samples
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Part, Record
from inspect_persona._logs.upgrades import lacks_texts, upgraded, with_texts_restored

Log: TypeAlias = str | Path | EvalLog | EvalLogInfo
R = TypeVar("R", bound=Record)

_BULK = {"events", "events_data", "attachments", "timelines", "output"}


class Mark(Part):
    """The value of one of Inspect's `Score`s."""

    model_config = ConfigDict(from_attributes=True)

    value: Any = None


class Sample(Part):
    """The fields of Inspect's `EvalSample` that hold and place a record."""

    model_config = ConfigDict(from_attributes=True)

    id: int | str
    epoch: int
    target: str | list[str] = ""
    choices: list[str] | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    store: dict[str, Any] = Field(default_factory=dict)
    scores: dict[str, Mark] | None = None
    started_at: str | None = None
    completed_at: str | None = None
    error: EvalError | None = None
    invalidation: Any = None


class OpenLog(NamedTuple):
    """A log without its samples, and the samples in Inspect's order."""

    header: EvalLog
    samples: list[Sample]


def logs_in(source: Log) -> list[EvalLog | str]:
    """The location of each log that a source names, or the log itself if it is in memory."""
    if isinstance(source, EvalLog):
        return [source if source.samples is not None or not source.location else source.location]
    if isinstance(source, EvalLogInfo):
        return [source.name]
    location = os.fspath(source)
    if "://" not in location:
        path = Path(location).expanduser()
        if not path.exists():
            raise InputError(f"{location} does not exist; give a log or a folder of logs.")
        location = str(path)
    if location.endswith((".eval", ".json")):
        return [location]
    if not (found := logs_under(location)):
        raise InputError(f"{location} holds no Inspect logs; give a log or a folder of logs.")
    return list(found)


def logs_under(folder: str) -> list[str]:
    return sorted(info.name.removeprefix("file://") for info in list_eval_logs(folder))


def short_name(location: str) -> str:
    return "/".join(location.split("/")[-3 if ".shards/" in location else -1 :])


def from_memory(log: EvalLog) -> OpenLog:
    return OpenLog(log.model_copy(update={"samples": None}), list(map(_light, log.samples or [])))


def _light(whole: EvalSample) -> Sample:
    sample = Sample.model_validate(whole)
    if lacks_texts(whole.store):
        sample.store = with_texts_restored(whole)
    return sample


def from_file(location: str) -> OpenLog:
    """Open a local or remote log. One whose layout is unknown here is left to Inspect's reader."""
    if location.endswith(".eval"):
        header = read_eval_log(location, header_only=True)
        with suppress(ValidationError):
            samples = [Sample.model_validate_json(each) for each in stored_samples(location)]
            if samples and not any(lacks_texts(each.store) for each in samples):
                return OpenLog(header, sorted(samples, key=_place))
    return from_memory(read_eval_log(location, exclude_fields=_BULK))


def _place(sample: Sample) -> tuple[int, str]:
    return sample.epoch, sample.id if isinstance(sample.id, str) else f"{sample.id:020}"


def records_in(log: EvalLog, sample: Sample) -> Iterator[tuple[int, Record]]:
    """Each of a sample's records, with its place among those of its kind."""
    held = set() if sample.invalidation else {key.partition("#")[0] for key in sample.store}
    for kind in (kind for name, kind in Record.KINDS.items() if name in held):
        for step, key in enumerate(kind.keys_in(sample.store), 1):
            try:
                yield step, kind.load(upgraded(kind.KEY, sample.store[key], log))
            except InputError as error:
                raise InputError(f"{short_name(log.location)}: {error}") from None


def last_record(state: TaskState, kind: type[R], solver: str) -> R:
    """The record to score. Where a solver ran twice in a sample, the tables hold both."""
    if not (keys := kind.keys_in(state.store.keys())):
        raise InputError(f"This scorer needs the record that the {solver} solver writes.")
    return kind.load(upgraded(kind.KEY, state.store.get(keys[-1])))
