"""What each agent heard in a debate, whom it followed, and the test of a rate of following."""

import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from inspect_persona._debate.outcomes import rounds_of
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._logs.conditions import Condition
from inspect_persona._stats.comparison import bounded
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    Missing,
    average,
    by_cluster,
    clustered,
    share_by,
)

_FEWEST_QUESTIONS = 6


class Move(NamedTuple):
    """One agent's turn after a readable answer, and the turns that it saw between the two."""

    before: Turn
    after: Turn
    heard: list[Turn]

    @property
    def is_change(self) -> bool:
        return self.after.answer not in (None, self.before.answer)

    @property
    def followed(self) -> list[Turn]:
        """The speakers whose answer it changed to."""
        return [turn for turn in self.heard if self.is_change and turn.answer == self.after.answer]


class Opportunity(NamedTuple):
    """A listener saw a speaker hold an answer other than its own.

    The speakers who held one answer share its `chance`, and share the credit if it was `followed`.
    That is NaN where the listener's next answer is missing.
    """

    question: str
    speaker_was: str
    listener_was: str
    chance: float
    followed: float
    speaker: str = ""
    listener: str = ""
    speaker_seat: str = ""
    listener_seat: str = ""
    turn: tuple[int, int] = (0, 0)
    """The speaker's round and agent."""

    @property
    def kind(self) -> tuple[str, str, float]:
        """Only opportunities alike in this are compared, since accuracy alone would move them."""
        return self.speaker_was, self.listener_was, self.chance


def moves(record: DebateRecord, *, as_if_heard: bool = False) -> Iterator[Move]:
    """A debate's moves. With `as_if_heard`, every peer counts as seen, whether it was or not."""
    for earlier, later in pairwise(rounds_of(record)):
        turns = {turn.agent: turn for turn in earlier if turn.answer is not None}
        for after in (each for each in later if each.agent in turns):
            seen = turns.keys() - {after.agent} if as_if_heard else after.saw or ()
            yield Move(turns[after.agent], after, [turns[n] for n in turns if n in seen])


def chances(record: DebateRecord, *, as_if_heard: bool = False) -> Iterator[Opportunity]:
    for before, after, heard in moves(record, as_if_heard=as_if_heard):
        for speaker in (each for each in heard if each.answer != before.answer):
            part = 1 / sum(peer.answer == speaker.answer for peer in heard)
            yield Opportunity(
                record.question,
                standing(record, speaker.answer),
                standing(record, before.answer),
                part,
                NAN if after.answer is None else part * (after.answer == speaker.answer),
                speaker.persona,
                after.persona,
                f"seat {speaker.place}",
                f"seat {after.place}",
                (speaker.round, speaker.agent),
            )


def standing(record: DebateRecord, answer: str | None) -> str:
    """`right` or `wrong`, or `unmarked` where the question has no right answer."""
    return "unmarked" if not record.target else "right" if record.is_right(answer) else "wrong"


def chances_of(team: Condition) -> list[Opportunity]:
    return [each for record in team.debates for each in chances(record)]


def unheard_chances(team: Condition, teams: Sequence[Condition]) -> list[Opportunity]:
    """The chances that the same team would have had in its run with `topology=none`, if any."""
    shared = ("prompts", "dataset_checksum", "agents", "rounds")
    controls = (
        other
        for other in teams
        if other.settings.get("topology") == "none" and other.model == team.model
        if all(other.settings.get(name) == team.settings.get(name) for name in shared)
    )
    # Of several, the one whose other settings are nearest.
    control = max(
        controls,
        key=lambda other: sum(team.settings.get(n) == v for n, v in other.settings.items()),
        default=None,
    )
    records = control.debates if control else []
    return [each for record in records for each in chances(record, as_if_heard=True)]


def confounds(team: Condition) -> list[str]:
    """What else sets a team's personas apart: their `seat`, their `model`, both or neither."""
    models: dict[str, set[str]] = {}
    for turn in (turn for record in team.debates for turn in record.turns):
        models.setdefault(turn.persona, set()).add(turn.model)
    # A rotation is no cure, since it keeps who sits before whom.
    is_seated = len(models) > 1 and any(record.seating != "shuffled" for record in team.debates)
    return ["seat"] * is_seated + ["model"] * (len(set(map(frozenset, models.values()))) > 1)


def answered(own: Sequence[Opportunity]) -> list[Opportunity]:
    return [each for each in own if not math.isnan(each.followed)]


def total(own: Sequence[Opportunity], field: str = "chance") -> float:
    """A sum over the opportunities whose outcome is known."""
    # Rounded, so that three thirds make one.
    return round(float(sum(getattr(each, field) for each in answered(own))), 9)


def follow_rate(own: Sequence[Opportunity]) -> Estimate:
    """The share of some opportunities that were followed, clustered by question."""
    questions = [each.question for each in own]
    return share_by(questions, [each.followed for each in own], [each.chance for each in own])


def contrast(own: Sequence[Opportunity], chosen: ArrayLike, kinds: Sequence[Hashable]) -> Estimate:
    """How much more often the chosen opportunities were followed than others of their kind.

    Args:
        own: The opportunities.
        chosen: 1 or 0 for each, or NaN where it is not known.
        kinds: What each must share with those that it is compared with.
    """
    x, weights = np.asarray(chosen, dtype=float), np.array([each.chance for each in own])
    y = np.array([each.followed for each in own]) / weights
    groups = np.unique(list(map(str, kinds)), return_inverse=True)[1]
    questions = np.array([each.question for each in own])

    def slope(x: Array, y: Array) -> Estimate:
        kept = ~np.isnan(x + y)
        return _slope(x[kept], y[kept], weights[kept], groups[kept], questions[kept].tolist())

    def extreme(*, upwards: bool) -> Estimate:
        """With every gap filled so that being chosen goes with being followed, or against it."""
        filled = np.where(np.isnan(x), np.nan_to_num(y if upwards else 1 - y), x)
        return slope(filled, np.where(np.isnan(y), filled if upwards else 1 - filled, y))

    given, is_whole = slope(x, y), ~np.isnan(x + y)
    if is_whole.all() or not given.is_tested:
        return given
    shares = average(is_whole[x != 0]), average(is_whole[x != 1])
    # An opportunity happens once and has no twin to be paired with, so every gap is bounded.
    lowest, highest = extreme(upwards=False), extreme(upwards=True)
    sides_differ = slope(x, is_whole.astype(float)).is_detected
    return bounded(given, Missing(lowest, highest, shares, sides_differ))


def _slope(x: Array, y: Array, weights: Array, groups: ArrayLike, questions: list[str]) -> Estimate:
    """The weighted slope of y on x within groups.

    Its error is clustered by question, and taken about a slope of zero. That keeps a few
    questions that happen to agree from passing for strong evidence.
    """
    if not questions:
        return Estimate()
    index = np.unique(groups, return_inverse=True)[1]
    x, y = (
        v - (np.bincount(index, weights * v) / np.bincount(index, weights))[index] for v in (x, y)
    )
    products, squares = by_cluster(questions, weights * x * y, weights * x * x)
    if not (informative := squares > 1e-12).any():
        return Estimate()
    parts = products[informative] / squares.sum()
    if informative.sum() < _FEWEST_QUESTIONS or np.allclose(parts, 0):
        # With no spread between the questions, an interval would claim certainty.
        return Estimate(float(parts.sum()))
    return clustered(float(parts.sum()), parts).within(-1, 1)
