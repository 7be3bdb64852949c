"""Opening a log for its header and the few fields of its samples that the tables need.

Nearly all of a sample is its transcript. Inspect's reader passes that through Python even when it
is told to leave it out, which costs many times more than the tables themselves.
"""

from contextlib import suppress
from typing import Any, NamedTuple

from inspect_ai.log import EvalLog, read_eval_log
from pydantic import ConfigDict, Field, ValidationError

from inspect_persona._core.compat import stored_samples
from inspect_persona._core.records import Part

_BULK = {"events", "events_data", "messages", "attachments", "timelines", "output", "scores"}


class Sample(Part):
    """The fields of Inspect's `EvalSample` that hold and place a record."""

    model_config = ConfigDict(from_attributes=True)

    id: int | str
    epoch: int
    metadata: dict[str, Any] = Field(default_factory=dict)
    store: dict[str, Any] = Field(default_factory=dict)
    completed_at: str | None = None
    invalidation: Any = None


class OpenLog(NamedTuple):
    """A log without its samples, and the samples in Inspect's order."""

    header: EvalLog
    samples: list[Sample]


def from_memory(log: EvalLog) -> OpenLog:
    samples = [Sample.model_validate(each) for each in log.samples or []]
    return OpenLog(log.model_copy(update={"samples": None}), samples)


def from_file(location: str) -> OpenLog:
    """Open a local or remote log. One whose layout is unknown here is left to Inspect's reader."""
    if location.endswith(".eval"):
        header = read_eval_log(location, header_only=True)
        with suppress(ValidationError):
            if samples := [Sample.model_validate_json(each) for each in stored_samples(location)]:
                return OpenLog(header, sorted(samples, key=_place))
    return from_memory(read_eval_log(location, exclude_fields=_BULK))


def _place(sample: Sample) -> tuple[int, str]:
    return sample.epoch, sample.id if isinstance(sample.id, str) else f"{sample.id:020}"
