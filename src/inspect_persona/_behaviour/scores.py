"""From records to each persona's scores on each task, with NaN for what is missing."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from inspect_persona._behaviour.run import BehaviourRecord, Text, TextsRecord
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.record import SessionRecord, covered_mean, traits_of
from inspect_persona._questionnaire.traits import is_rounded, trait_scores
from inspect_persona._rating.form import OBSERVER_FORM
from inspect_persona._stats.comparison import ROUNDING_VARIANCE
from inspect_persona._stats.estimates import NAN, Array

R = TypeVar("R", bound=TextsRecord)

_ITEMS_A_TRAIT = len(OBSERVER_FORM.items) // len(BIG_FIVE)
_ORDERS = 2
# The form and the dilemmas are not tested for coherence: the personas' contrast checks them.
_COHERENCE = ("incoherent", "unverified")


class Sheet(NamedTuple):
    """One persona's scores on one trait by one method.

    Attributes:
        scores: Epochs by items, dilemmas or texts.
        rounding: The variance that rounded answers add to each score.
        bounds: The lowest and the highest score.
    """

    scores: Array
    rounding: float = 0.0
    bounds: tuple[float, float] = (-np.inf, np.inf)


class Subject(NamedTuple):
    """One persona, with its sheets by method and trait."""

    name: str
    levels: dict[str, int]
    sheets: dict[tuple[str, str], Sheet]

    def sign(self, trait: str) -> int:
        return int(np.sign(self.levels.get(trait, UNSPECIFIED) - UNSPECIFIED))


def rating(text: Text, trait: str) -> float:
    """A judge's rating of a text: the mean over its parts, which are of one length."""
    parts = [
        covered_mean(np.array([a.score for a in part.answers if a.trait == trait], dtype=float))
        for part in text.ratings
    ]
    return covered_mean(np.array(parts)) if parts else NAN


def why_unrated(text: Text, trait: str) -> str | None:
    answers = (answer for part in text.ratings for answer in part.answers if answer.trait == trait)
    reason = text.missing or next((answer.missing for answer in answers if answer.missing), None)
    return (reason or "not_asked") if np.isnan(rating(text, trait)) else None


def raised(sessions: Sequence[SessionRecord], method: str) -> str:
    """The flags of any of one method's sessions, joined by commas."""
    found = flags.raised_by_any(sessions)
    return ",".join(f for f in found if method == "questionnaire" or f not in _COHERENCE)


def _sheet(scores: Array, session: SessionRecord, answers: int) -> Sheet:
    return Sheet(scores, ROUNDING_VARIANCE / answers * is_rounded(session), session.bounds)


def rating_sheet(epochs: Sequence[Sequence[Text]], trait: str) -> Sheet:
    scores = np.array([[rating(text, trait) for text in texts] for texts in epochs], dtype=float)
    first = next((part for texts in epochs for text in texts for part in text.ratings), None)
    return Sheet(scores) if first is None else _sheet(scores, first, _ITEMS_A_TRAIT)


def by_persona(records: Sequence[R]) -> dict[str, list[R]]:
    return group_by(records, lambda record: record.persona)


def subject(epochs: Sequence[BehaviourRecord]) -> Subject:
    """One persona of `behaviour`, from its epochs."""
    first, sheets = epochs[0], {}
    for method, session in first.sessions.items():
        for trait in (trait for trait in traits_of(session) if trait in BIG_FIVE):
            scores, _ = trait_scores([each.sessions[method] for each in epochs], trait)
            sheets[method, trait] = _sheet(scores, session, _ORDERS if method == "choices" else 1)
    for method in dict.fromkeys(text.method for text in first.texts):
        texts = [[text for text in each.texts if text.method == method] for each in epochs]
        sheets |= {(method, trait): rating_sheet(texts, trait) for trait in BIG_FIVE}
    return Subject(first.persona, first.levels, sheets)
