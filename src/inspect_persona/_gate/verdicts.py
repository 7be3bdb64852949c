"""From pairs of runs to the gate's lines, and from those to its one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Protocol

from inspect_persona._logs.conditions import Condition
from inspect_persona._stats.comparison import Scale, Side, compare, corrected
from inspect_persona._stats.estimates import Estimate, Verdict, average

# How far the share answered may fall. It may rise freely.
ANSWERED_MARGIN = 0.05


class Measure(Protocol):
    """What a feature supplies to have its runs checked. A module of functions will do."""

    @property
    def KINDS(self) -> tuple[str, ...]:
        """The tasks whose logs it reads."""

    def takes(self, run: Condition) -> bool: ...

    def asking(self, run: Condition) -> dict[str, object]:
        """What must be the same in both runs, by the names that an error calls it."""

    def measured(self, run: Condition) -> list[str]:
        """Its traits."""

    def flagged(self, run: Condition) -> list[str]:
        """The flags for which its scores support no verdict."""

    def answered(self, run: Condition) -> Side:
        """1 for each answer, 0 where the model gave none, and missing where a request failed."""

    def unanswered(self, run: Condition, trait: str | None) -> str:
        """The answers that one trait or the whole run lacks, in words, or nothing."""

    def shift(self, new: Condition, old: Condition, trait: str, margin: Scale) -> Estimate: ...

    def advice(self, new: Condition, old: Condition, estimate: Estimate) -> tuple[int | None, str]:
        """For a shift that is unsettled, how many repeats would settle it, and that in words."""


@dataclass(frozen=True)
class Line:
    """One thing that the gate tested: a trait, or the share answered.

    Attributes:
        estimate: The new run less the baseline, with a 90% interval.
        note: For people, why it is not `within`.
        needed: The repeats that would settle it.
    """

    new: Condition
    baseline: Condition
    name: str
    estimate: Estimate
    verdict: Verdict
    note: str = ""
    needed: int | None = None


Pair = tuple[Condition, Condition]


def trait_lines(
    measure: Measure, margins: Sequence[tuple[Pair, str, Scale]], *, is_whole: bool = True
) -> list[Line]:
    """A line for each pair of runs and trait, with all of them as one family of tests.

    Args:
        margins: The shifts that count as no change, of which one end may be infinite.
        is_whole: Whether every run finished. If not, there is no verdict.
    """
    faults = {
        pair: _flagged(measure, pair) or "A run is incomplete." * (not is_whole)
        for pair in {pair for pair, *_ in margins}
    }
    shifts = ((measure.shift(*pair, trait, ends), faults[pair]) for pair, trait, ends in margins)
    estimates = corrected(shift.withheld() if fault else shift for shift, fault in shifts)
    lines = []
    for (pair, trait, _), estimate in zip(margins, estimates, strict=True):
        line = Line(*pair, trait, estimate, estimate.verdict, faults[pair])
        if line.verdict is Verdict.CANNOT_TELL and not faults[pair]:
            line = _explained(measure, line)
        lines.append(line)
    return lines


def _flagged(measure: Measure, pair: Pair) -> str:
    return " ".join(
        f"The {side} run is flagged: {', '.join(raised)}."
        for side, run in zip(("new", "baseline"), pair, strict=True)
        if (raised := measure.flagged(run))
    )


def _unanswered(measure: Measure, pair: Pair, trait: str | None) -> str:
    return " ".join(
        f"The {side} run lacks {gaps}."
        for side, run in zip(("new", "baseline"), pair, strict=True)
        if (gaps := measure.unanswered(run, trait))
    )


def _explained(measure: Measure, line: Line) -> Line:
    """No number of repeats helps where the missing answers alone reach across the margin."""
    estimate, pair = line.estimate, (line.new, line.baseline)
    lowest, highest = (each.value for each in estimate.bounds)
    if any(lowest < end < highest for end in estimate.margin or ()):
        reach = f"Missing answers could put it anywhere from {lowest:+.2f} to {highest:+.2f}."
        return replace(line, note=f"{reach} {_unanswered(measure, pair, line.name)}")
    needed, note = measure.advice(*pair, estimate)
    return replace(line, note=note, needed=needed)


def answered_line(measure: Measure, pair: Pair) -> Line:
    """Whether the new run answers less. It rests on no score, so flags do not withhold it."""
    new, old = map(measure.answered, pair)
    estimate = compare(new, old, (0, 1), margin=(-ANSWERED_MARGIN, inf))
    verdict = estimate.verdict
    # The traits' own bounds allow for a smaller fall, so its noise need not hold up a build.
    if estimate.value >= -ANSWERED_MARGIN:
        verdict = Verdict.WITHIN
    ours, theirs = average(new.values), average(old.values)
    gaps = _unanswered(measure, pair, None)
    note = f"It answered {ours:.1%}, against {theirs:.1%}. {gaps}" if gaps else ""
    return Line(*pair, "answered", estimate, verdict, note)


def overall(lines: Sequence[Line]) -> Verdict:
    """One line that moved fails the check, and only all of them together pass it."""
    verdicts = {line.verdict for line in lines}
    if Verdict.MOVED in verdicts:
        return Verdict.MOVED
    return Verdict.WITHIN if verdicts == {Verdict.WITHIN} else Verdict.CANNOT_TELL
