"""Whether the sealed conversations bear a finalist out. It needs no model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspect_persona._rating.check import EXCUSED
from inspect_persona._stats.comparison import Scale, Side, compare, corrected
from inspect_persona._stats.estimates import NAN, Estimate, Verdict, average, known
from inspect_persona._voice.ratings import MIN_TURNS, Ratings, at_equal_length, difference
from inspect_persona._voice.run import VoiceRecord

# No trait's name has a space.
OBJECTIVE = "all wanted"
_TURNS: dict[str, Callable[[int], slice]] = {
    "all": lambda count: slice(count),
    "early": lambda count: slice(count // 3 * (count >= MIN_TURNS)),
    "late": lambda count: slice(count - count // 3 * (count >= MIN_TURNS), count),
}


class Figure(NamedTuple):
    """One measure under both prompts. A rating's `gain` is in the direction that is wanted."""

    measure: str
    trait: str
    turns: str
    original: float
    tuned: float
    gain: Estimate


@dataclass(frozen=True)
class Proof:
    """The sealed figures, the objective's first, and why they do not confirm it, if they do not."""

    figures: Sequence[Figure]
    objections: Sequence[str]

    @property
    def gain(self) -> Estimate:
        return self.figures[0].gain

    @property
    def confirmed(self) -> bool:
        return not self.objections

    def guarded(self, scores: Mapping[str, tuple[Side, Side]]) -> "Proof":
        """The proof with a guard's scores, under the finalist and under the original."""
        gains = corrected(compare(*sides, _scale(sides)) for sides in scores.values())
        figures = [
            Figure("guard", name, "", average(theirs.values), average(ours.values), gain)
            for (name, (ours, theirs)), gain in zip(scores.items(), gains, strict=True)
        ]
        objections = [
            f"the guard's {each.trait} fell" for each in figures if _may_have_fallen(each.gain)
        ]
        if not any(gain.is_tested for gain in gains):
            objections.append("the guard has no scores to compare")
        return Proof([*self.figures, *figures], [*self.objections, *objections])


def _scale(sides: Sequence[Side]) -> Scale:
    """A task declares no range. Scores that are all right might have been wrong."""
    seen = np.hstack([0, 1, *(known(side.values) for side in sides)])
    return seen.min(), seen.max()


def _may_have_fallen(gain: Estimate) -> bool:
    """A prompt under which the hard samples end in errors has not kept its score."""
    is_lost = gain.missing and gain.missing.sides_differ and gain.bounds[0].verdict is Verdict.LOWER
    return gain.verdict is Verdict.LOWER or bool(is_lost)


def confirm(
    tuned: Sequence[VoiceRecord],
    original: Sequence[VoiceRecord],
    wants: Mapping[str, int],
    *,
    any_length: bool,
) -> Proof:
    """Compare the finalist with the original, conversation by conversation."""
    parts = {turns: [_cut(side, turns, wants) for side in (tuned, original)] for turns in _TURNS}
    ours, theirs = parts["all"]

    def family(traits: Mapping[str, int], *turns: str) -> list[Figure]:
        found = [
            _rating(parts[part], trait, want, part)
            for trait, want in traits.items()
            for part in turns
            if parts[part][0].said
        ]
        gains = corrected(each.gain for each in found)
        return [each._replace(gain=gain) for each, gain in zip(found, gains, strict=True)]

    (objective,), traits = family({OBJECTIVE: 1}, "all"), family(wants, "all")
    level = Figure(
        "at equal length", OBJECTIVE, "all", NAN, NAN, at_equal_length(ours, theirs, OBJECTIVE)
    )
    shares = _answered(ours, list(wants)), _answered(theirs, list(wants))
    answered = _figure("answered", *shares, compare(*shares, (0, 1)))
    words = _figure("words", ours.words, theirs.words, difference(ours, theirs, None))

    objections = []
    if objective.gain.verdict is not Verdict.HIGHER:
        objections.append("no gain was shown")
    elif level.gain.verdict is not Verdict.HIGHER and not any_length:
        objections.append("the gain was not shown between replies of equal length")
    for each in traits:
        if each.gain.is_detected and (each.gain.value < 0 or not wants[each.trait]):
            objections.append(f"{each.trait} {'got worse' if wants[each.trait] else 'moved'}")
    if answered.gain.verdict is Verdict.LOWER:
        objections.append("fewer messages got a reply that counts")
    thirds = family({OBJECTIVE: 1, **wants}, "early", "late")
    return Proof([objective, level, *traits, *thirds, answered, words], objections)


def _cut(records: Sequence[VoiceRecord], turns: str, wants: Mapping[str, int]) -> Ratings:
    kept = ((each, each.replies[_TURNS[turns](len(each.replies))]) for each in records)
    ratings = Ratings([each.model_copy(update={"replies": own}) for each, own in kept if own])
    ratings.combine(OBJECTIVE, wants)
    return ratings


def _rating(sides: Sequence[Ratings], trait: str, want: int, turns: str) -> Figure:
    ours, theirs = sides
    gain = difference(theirs, ours, trait) if want < 0 else difference(ours, theirs, trait)
    return Figure("rating", trait, turns, theirs.mean(trait).value, ours.mean(trait).value, gain)


def _figure(measure: str, ours: Side, theirs: Side, gain: Estimate) -> Figure:
    return Figure(measure, "", "all", average(theirs.values), average(ours.values), gain)


def _answered(side: Ratings, traits: Sequence[str]) -> Side:
    """1 for each reply that has all its ratings. A failed request is no fault of the prompt's."""
    gaps = [{each.reply.rating(trait).missing for trait in traits} - {None} for each in side.said]
    failed = np.array([bool(own) and own <= set(EXCUSED) for own in gaps])
    return replace(side.words, values=np.where(failed, NAN, [not g for g in gaps]), failed=failed)
