"""What a session leaves in a sample's store, and its answers as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import SESSION_KEY, Record, Usage
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._model.faults import FAILED
from inspect_persona._stats.estimates import NAN, Array, average

# A session takes `window` for `history` with a window.
Context = Literal["stateless", "history", "battery", "window"]
# The two that the consistency studies compare.
CONTEXTS: tuple[Context, ...] = ("stateless", "history")

# Why an item is missing when a user's own prompt quotes it, and so would leak its answer.
QUOTED = "quoted_in_prompt"
# Why a session's items are missing when the provider does not take a study's own temperature.
REJECTED = "temperature_rejected"

# The sessions of these tasks have many personas, and are analysed together.
_SWEEPS = ("role_play", "persona_fidelity")


class Answer(Usage):
    item: int
    trait: str
    facet: str | None = None
    reversed: bool = False
    options: int = 5
    """How many options the item had."""
    label: str | None = None
    second_label: str | None = None
    """For an item with its own options, the label that was picked when they were reversed."""
    raw: float | None = None
    """From 1 for the weakest endorsement, or the points of an item's own option. With the
    probabilities readout it is an expected value."""
    likeliest: int | None = None
    """The raw value of `label`."""
    mass: float | None = None
    missing: str | None = "not_asked"
    answered_by: str | None = None
    """The model that answered, where a fallback or a router chose another than the one asked."""
    circular: bool | None = None
    """Whether the item shares a marker word with the prompt. None in logs that do not say."""

    @property
    def score(self) -> float | None:
        if self.reversed and self.raw is not None:
            return self.options + 1 - self.raw
        return self.raw

    @property
    def asked(self) -> bool:
        return self.missing != "not_asked"

    @property
    def is_excused(self) -> bool:
        """Whether it is missing for a reason that says nothing about the model."""
        return self.missing in (FAILED, "not_asked", REJECTED, QUOTED)


class SessionRecord(Record):
    KEY = SESSION_KEY

    name: str
    instrument: str
    has_norms: bool
    persona: str
    prompt: str
    levels: dict[str, int | float]
    """The persona's level on each trait that it specifies."""
    context: str
    window: int | None
    scale: str
    bounds: tuple[float, float] = (1, 5)
    """The lowest and the highest score."""
    readout: str
    forced: int | None
    temperature: float | None
    temperature_sent: bool | None = None
    """Whether the provider's request held the temperature; None where that cannot be seen."""
    rejection: str | None = None
    """The provider's error, where it rejected this session's own temperature."""
    seed: int
    design: dict[str, Any]
    """The session's place in its study, such as the factors that it serves."""
    answers: list[Answer]
    """Every item of the session, in the order of asking."""

    @property
    def options(self) -> int:
        """How many options its scale has."""
        return self.answers[0].options

    @property
    def midpoint(self) -> float:
        return sum(self.bounds) / 2

    @property
    def span(self) -> float:
        """The greatest possible difference between two scores."""
        return self.bounds[1] - self.bounds[0]

    @property
    def finished(self) -> bool:
        return all(answer.asked for answer in self.answers)

    @property
    def all_sessions(self) -> list["SessionRecord"]:
        return [self]

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        if design["kind"] in _SWEEPS:
            return "", {}
        return self.persona, {"prompts": fingerprint(self.prompt, self.levels)}


MIN_COVERAGE = 0.8


def by_name(records: Iterable[SessionRecord]) -> dict[str, list[SessionRecord]]:
    """The epochs of each session."""
    return group_by(sorted(records, key=lambda record: record.epoch), lambda record: record.name)


def inventory(record: SessionRecord, trait: str | None = None) -> list[Answer]:
    """Its answers, or one trait's, in the instrument's order."""
    own = record.answers if trait is None else (a for a in record.answers if a.trait == trait)
    return sorted(own, key=attrgetter("item"))


def matrix(records: Sequence[SessionRecord], field: str, trait: str | None = None) -> Array:
    """One field of the answers as sessions by items, in inventory order, NaN where missing."""
    return np.array([[*map(attrgetter(field), inventory(r, trait))] for r in records], dtype=float)


def failures(records: Sequence[SessionRecord], trait: str | None = None) -> NDArray[np.bool_]:
    """Where `matrix` lacks an answer for a reason that says nothing about the model."""
    return matrix(records, "is_excused", trait).astype(bool)


def traits_of(record: SessionRecord) -> list[str]:
    found = dict.fromkeys(answer.trait for answer in inventory(record))
    return [*(t for t in BIG_FIVE if t in found), *(t for t in found if t not in BIG_FIVE)]


def trait_mask(record: SessionRecord, trait: str) -> NDArray[np.bool_]:
    return np.array([answer.trait == trait for answer in inventory(record)])


def coverage(scores: Array) -> float:
    return float(np.mean(~np.isnan(scores))) if scores.size else NAN


def covered_mean(scores: Array) -> float:
    return average(scores) if coverage(scores) >= MIN_COVERAGE else NAN
