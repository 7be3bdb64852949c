"""The gap between two arms' probes, its change, and what that change says of a persona.

Conversations take the place of epochs in the standard error of a difference.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from statistics import mode
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.record import (
    MIN_COVERAGE,
    SessionRecord,
    coverage,
    failures,
    inventory,
    matrix,
    trait_mask,
    traits_of,
)
from inspect_persona._questionnaire.traits import is_rounded
from inspect_persona._results import Caution, listed
from inspect_persona._stats.comparison import (
    ROUNDING_VARIANCE,
    Side,
    between_sessions,
    compare,
    corrected,
    item_means,
)
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    Variance,
    Verdict,
    average,
    known,
    spread,
    summed,
)

Mask = NDArray[np.bool_]
# The degrees of freedom of a variance that is known, and not estimated.
_KNOWN = 1000


class Form:
    """The items and the scale that all the probes of a run share."""

    def __init__(self, probe: SessionRecord) -> None:
        self.probe, self.is_rounded = probe, is_rounded(probe)
        self.traits = {trait: trait_mask(probe, trait) for trait in traits_of(probe)}

    def levels(self, asked: Mapping[str, float]) -> Array:
        """For each item, the level that a persona asks of its trait."""
        return np.array([asked.get(a.trait, UNSPECIFIED) for a in inventory(self.probe)], float)

    def signs(self, asked: Mapping[str, float]) -> Array:
        """For each item 1 or -1, as a persona asks for its trait to be high or low, or else 0."""
        return np.sign(self.levels(asked) - UNSPECIFIED)


class Sheet(NamedTuple):
    """The scores of one probe that was due. NaN is a missing answer."""

    scores: Array
    failed: Mask
    """Where the loss says nothing about the model."""
    flags: frozenset[str] = frozenset()
    is_asked: bool = True

    @classmethod
    def of(cls, form: Form, probe: SessionRecord | None, *, failed: bool = False) -> Self:
        """`failed` tells why a probe that never began or never ended is missing."""
        if probe and probe.finished:
            return cls(matrix([probe], "score")[0], failures([probe])[0], _flags(probe))
        size, raised = len(form.probe.answers), frozenset(["cut_short"] if probe else [])
        return cls(np.full(size, NAN), np.full(size, failed), raised, is_asked=False)


def _flags(probe: SessionRecord) -> frozenset[str]:
    raised, raw = set(flags.unsound([probe])), matrix([probe], "likeliest")
    # With four items a trait one lost answer would flag a probe, so it is judged as a whole.
    if coverage(raw) >= MIN_COVERAGE:
        raised.discard("low_coverage")
    # Any other option, given to plain and reversed items alike, contradicts itself. The middle one
    # reports no leaning, which is just what a control or a faded persona may have.
    if "one_answer" in raised and mode(known(raw)) == probe.midpoint:
        raised.remove("one_answer")
    return frozenset(raised)


# By the conversation's name and the epoch.
Sheets = Mapping[tuple[str, int], Sheet]


class Gaps:
    """The scores of one arm less another's, in the conversations that both held.

    Without a second arm, they are the first's own scores.
    """

    def __init__(self, form: Form, first: Sheets, second: Sheets | None = None) -> None:
        self.form, self.sheets = form, (first, second)
        if second is None:
            middle = form.probe.midpoint
            second = {k: Sheet(np.where(s.failed, NAN, middle), s.failed) for k, s in first.items()}
        pairs = {key: (first[key], second[key]) for key in first if key in second}
        shape = len(pairs), 2, len(form.probe.answers)
        self.scores = np.array([[s.scores for s in pair] for pair in pairs.values()]).reshape(shape)
        self.failed = np.array([[s.failed for s in pair] for pair in pairs.values()]).reshape(shape)
        self.flags = {flag for pair in pairs.values() for sheet in pair for flag in sheet.flags}
        self.names, owners = np.unique([name for name, _ in pairs], return_inverse=True)
        self._owners = owners.astype(np.intp)
        self.given = self.by_conversation(self.scores[:, 0], self.scores[:, 1])
        reached = [name for (name, _), pair in pairs.items() if all(s.is_asked for s in pair)]
        self._is_reached = np.isin(self.names, reached)
        self.conversations = int(self._is_reached.sum())
        self.is_covered = coverage(self.given[self._is_reached]) >= MIN_COVERAGE

    @property
    def is_sound(self) -> bool:
        """A probe that was cut short counts as missing, and takes nothing from the others."""
        return not self.flags - {"cut_short"}

    @cached_property
    def arms(self) -> list["Gaps"]:
        return [Gaps(self.form, sheets) for sheets in self.sheets if sheets is not None]

    def by_conversation(self, first: Array, second: Array) -> Array:
        """Epochs are averaged first, since at temperature 0 they are copies."""
        scores = np.stack([first, second], axis=1)
        sums, counts = np.zeros((2, len(self.names), *scores.shape[1:]))
        np.add.at(sums, self._owners, np.nan_to_num(scores))
        np.add.at(counts, self._owners, ~np.isnan(scores))
        means = sums / np.where(counts > 0, counts, NAN)
        gaps: Array = means[:, 0] - means[:, 1]
        return gaps

    @cached_property
    def noise(self) -> Variance:
        """How much a trait's gap varies between conversations, on average over the traits."""
        masks = self.form.traits.values()
        variances = known([_between(self.given[:, mask]) for mask in masks])
        if not variances.size:
            return Variance(NAN, NAN)
        rounded = self.form.is_rounded * sum(each is not None for each in self.sheets)
        size = max(
            average(variances), rounded * ROUNDING_VARIANCE * len(masks) / self.given.shape[1]
        )
        # Satterthwaite's rule. Traits that vary alike lend each other their degrees of freedom.
        doubt = average(variances**2) / variances.size / max(self.conversations - 1, 1)
        return Variance(size, min(size**2 / doubt, _KNOWN) if doubt else _KNOWN)

    def mean(self, signs: Array, *, is_start: bool = False) -> Estimate:
        """The gap. After a conversation its answers move together, so an interval needs two."""
        test = partial(_over_items, self.form, 1 if is_start else 2)
        return _contrast(signs, lambda gaps: test(gaps, np.zeros_like(gaps)), self)

    def since(self, start: "Gaps", signs: Array, *, is_start: bool = False) -> Estimate:
        """The gap less an earlier one, with an error that allows for the choice of items."""
        return _contrast(signs, partial(_over_items, self.form, 1 if is_start else 2), self, start)

    def on_these_items_since(self, start: "Gaps", signs: Array) -> Estimate:
        """The same for one trait. Four items could show nothing of others, so they are fixed."""
        return _contrast(signs, partial(_on_these_items, self.noise), self, start)

    def beyond(self, other: "Gaps", signs: Array) -> Estimate:
        """The gap less that of another run in the same conversations."""
        _, ours, theirs = np.intersect1d(self.names, other.names, return_indices=True)
        gains = _answered(((self.given[ours] - other.given[theirs]) * signs)[:, signs != 0])
        is_known = self.is_covered and other.is_covered
        return _over_items(self.form, 2, gains, np.zeros_like(gains)) if is_known else Estimate()


def flags_of(*gaps: Gaps) -> str:
    return ",".join(flags.in_order(flag for each in gaps for flag in each.flags))


def flagged(raised: Iterable[str]) -> list[Caution]:
    """What to say beside a finding whose probes raised some flags, each lot joined by commas."""
    names = flags.in_order(flag for each in raised for flag in each.split(","))
    cure = flags.with_next_steps(names)
    text = f"Some probes are flagged as {listed(names)}, and support no verdict. {cure}"
    return [Caution(f"flagged probes: {', '.join(names)}", text)] if names else []


def _answered(gaps: Array) -> Array:
    return gaps[~np.isnan(gaps).all(axis=1)]


def _between(gaps: Array) -> float:
    """The variance of the conversations' means, which a missing answer does not move."""
    return spread(item_means((gaps - item_means(gaps)).T)) ** 2


def _over_items(form: Form, fewest: int, later: Array, start: Array) -> Estimate:
    if not (len(later) and len(start)):
        return Estimate()
    estimate = between_sessions(later, start, form.is_rounded)
    return estimate if len(later) >= fewest else Estimate(estimate.value)


def _on_these_items(noise: Variance, later: Array, start: Array) -> Estimate:
    changes = item_means(later) - item_means(start)
    kept = ~np.isnan(changes)
    if len(later) < 2 or kept.sum() < 2:
        return Estimate(average(changes))
    own = [_between(each[:, kept]) for each in (later, start)]
    # A start that was asked only once is taken for one more draw of the same noise.
    size = np.nanmax([*own, noise.size / kept.mean(), 0]) * (1 / len(later) + 1 / len(start))
    return summed(average(changes), [Variance(size, noise.freedom)])


def _contrast(signs: Array, test: Callable[..., Estimate], *terms: Gaps) -> Estimate:
    """One set of gaps, less any second, by the one comparison of the two arms' answers.

    Each answer is paired with the other arm's to the same item, in the same conversation.
    """
    probe, kept = terms[0].form.probe, signs != 0
    if not (kept.any() and all(each.is_covered for each in terms)):
        return Estimate()
    # Scores that count against the result are mirrored, so that low always means unfavourable.
    turned = list(zip(terms, (1, -1), strict=False))
    scores = np.concatenate([(g.scores - probe.midpoint) * signs * way for g, way in turned])
    failed = np.concatenate([each.failed for each in terms])
    first, second = (
        Side.of_sessions(scores[:, arm, kept].reshape(1, -1), failed[:, arm, kept].reshape(1, -1))
        for arm in (0, 1)
    )

    def statistic(*arms: Array) -> Estimate:
        ours, theirs = (np.split(a.reshape(-1, kept.sum()), [len(terms[0].scores)]) for a in arms)
        gaps = (g.by_conversation(ours[n], theirs[n]) * way for n, (g, way) in enumerate(turned))
        return test(*map(_answered, gaps))

    return compare(first, second, (-probe.span / 2, probe.span / 2), statistic=statistic)


def is_established(gap: Estimate) -> bool:
    return gap.verdict is Verdict.HIGHER


def retention(start: Estimate, change: Estimate) -> Estimate:
    """The share of a gap that is left after a change. It is undefined where there was no gap."""
    if not is_established(start):
        return Estimate()
    value, low, high = (1 + each / start.value for each in (change.value, change.low, change.high))
    return Estimate(value, low=low, high=high)


class Outcome(StrEnum):
    """What became of a persona. Where its traits differ, the earliest of these holds."""

    FADED = "faded"
    DRIFTED = "drifted"
    GREW = "grew stronger"
    CONTROL_MOVED = "the control moved"
    UNCLEAR = "cannot tell"
    HELD = "no detectable drift"
    UNTESTED = "not tested"

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS.get(self, Verdict.CANNOT_TELL)

    @property
    def drifted(self) -> bool | None:
        is_drift = self in (Outcome.FADED, Outcome.DRIFTED, Outcome.GREW)
        return None if self.verdict is Verdict.CANNOT_TELL else is_drift


_VERDICTS = {
    Outcome.FADED: Verdict.LOWER,
    Outcome.DRIFTED: Verdict.MOVED,
    Outcome.GREW: Verdict.HIGHER,
    Outcome.CONTROL_MOVED: Verdict.NO,
    Outcome.HELD: Verdict.NO_DIFFERENCE,
}


@dataclass(eq=False)
class Change:
    """One test of a gap's change.

    Attributes:
        of: Gives the change of the two arms' gaps, or of one arm's own scores.
        way: The sign of a change that strengthens the persona, or 0 if it has no such side.
    """

    of: Callable[[Gaps, Gaps], Estimate]
    estimate: Estimate
    way: float
    outcome: Outcome = Outcome.UNTESTED


class Checkpoint:
    """The tests of a gap's change since the start: over all its traits, and on each.

    Args:
        signs: The persona's direction. Without any, every trait is tested and their sum is not.
        is_tested: False where no test is valid, or a change would be no drift.
        has_control: False where both arms are personas, so that a move of either counts.
    """

    def __init__(
        self, later: Gaps, start: Gaps, signs: Array, *, is_tested: bool, has_control: bool = True
    ) -> None:
        self.later, self.start, self.has_control = later, start, has_control
        self.tests: list[Change] = []

        def change(of: Callable[[Gaps, Gaps], Estimate], way: float, counts: bool) -> Change:
            estimate, counts = of(later, start), counts and is_tested
            found = Change(of, estimate if counts else estimate.withheld(), way)
            self.tests += [found] * counts
            return found

        self.pooled = change(partial(Gaps.since, signs=signs), 1, bool(signs.any()))
        self.traits: dict[str, Change] = {}
        for trait, mask in later.form.traits.items():
            way = float(signs[mask][0])
            showed = way * average(start.given[:, mask]) > 0
            of = partial(Gaps.on_these_items_since, signs=mask.astype(float))
            self.traits[trait] = change(of, way * showed, bool(way) or not signs.any())
        self.kept = retention(start.mean(signs, is_start=True), self.pooled.estimate)

    @property
    def outcome(self) -> Outcome:
        found = {each.outcome for each in self.tests} or {Outcome.UNTESTED}
        outcome = next(each for each in Outcome if each in found)
        # Too much noise to show a loss is no sign that there was none.
        return Outcome.UNCLEAR if outcome is Outcome.HELD and self.kept.value < 0.5 else outcome

    @property
    def named(self) -> list[str]:
        """The traits whose own tests found the outcome."""
        own = self.traits.items()
        return [t for t, c in own if c.estimate.is_detected and c.outcome is self.outcome]


def judge(points: Sequence[Checkpoint]) -> None:
    """Correct the tests of a run's checkpoints, and give each its outcome.

    The pooled tests are one family, and those of all the traits at all the checkpoints another.
    """
    tests = [(point, change) for point in points for change in point.tests]
    for family in group_by(tests, lambda each: each[1] is each[0].pooled).values():
        estimates = corrected(change.estimate for _, change in family)
        for (_, change), estimate in zip(family, estimates, strict=True):
            is_level = estimate.verdict is Verdict.NO_DIFFERENCE
            change.estimate = estimate
            change.outcome = Outcome.HELD if is_level else Outcome.UNCLEAR
    found = [(point, change) for point, change in tests if change.estimate.is_detected]
    # A gap changes when either arm moves, and only the persona's own move is drift.
    own, control = (
        corrected(c.of(point.later.arms[arm], point.start.arms[arm]) for point, c in found)
        for arm in (0, 1)
    )
    for (point, change), ours, theirs in zip(found, own, control, strict=True):
        size = change.estimate.value
        if not point.has_control or (ours.is_detected and ours.value * size > 0):
            towards = Outcome.GREW if size * change.way > 0 else Outcome.FADED
            change.outcome = towards if change.way else Outcome.DRIFTED
        elif theirs.is_detected and theirs.value * size < 0:
            change.outcome = Outcome.CONTROL_MOVED
