"""From pairs of runs to the gate's lines, and from those to its one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Protocol, TypeVar

from inspect_persona._logs.conditions import Condition
from inspect_persona._results import Excerpt
from inspect_persona._stats.comparison import Scale, Side, compare, corrected
from inspect_persona._stats.estimates import Estimate, Verdict, average

# How far the share answered may fall. It may rise freely.
ANSWERED_MARGIN = 0.05


Run = TypeVar("Run", bound=Condition)


class Measure(Protocol[Run]):
    """What a feature supplies to have its runs checked. A module of functions will do."""

    @property
    def KINDS(self) -> tuple[str, ...]:
        """The tasks whose logs it reads."""

    @property
    def REPEATS(self) -> str:
        """What more of would settle a shift."""

    def parts(self, run: Condition) -> list[Run]:
        """The personas or groups in a condition, each of which meets its own baseline."""

    def asking(self, run: Run) -> dict[str, object]:
        """What must be the same in both runs, by the names that an error calls it."""

    def measured(self, run: Run) -> dict[str, int]:
        """Its traits, with 1 for one that may rise freely and -1 for one that may fall."""

    def flagged(self, run: Run) -> list[str]:
        """The flags for which its scores support no verdict."""

    def doubt(self, new: Run, old: Run, trait: str, shift: Estimate) -> tuple[bool, str]:
        """Whether one trait's shift supports no verdict, and what to say beside it."""

    def answered(self, run: Run) -> Side:
        """1 for each answer, 0 where the model gave none, and missing where a request failed."""

    def unanswered(self, run: Run, trait: str | None) -> str:
        """The answers that one trait or the whole run lacks, in words, or nothing."""

    def shift(self, new: Run, old: Run, trait: str, margin: Scale) -> Estimate: ...

    def advice(self, new: Run, old: Run, estimate: Estimate) -> tuple[int | None, str]:
        """For a shift that is unsettled, how many repeats would settle it, and that in words."""

    def falls(
        self, new: Run, old: Run, shifts: Sequence[tuple[str, float]]
    ) -> list[tuple[Excerpt, Excerpt]]:
        """The replies that moved furthest with these traits' shifts, before and after."""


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
    measure: Measure[Any], margins: Sequence[tuple[Pair, str, Scale]], *, is_whole: bool = True
) -> list[Line]:
    """A line for each pair of runs and trait, with all of them as one family of tests.

    Args:
        margins: The shifts that count as no change, of which one end may be infinite.
        is_whole: Whether every run finished. If not, there is no verdict.
    """
    shifts, notes = [], []
    for pair, trait, ends in margins:
        fault = _flagged(measure, pair) or "A run is incomplete." * (not is_whole)
        shift = measure.shift(*pair, trait, ends)
        is_withheld, note = (True, fault) if fault else measure.doubt(*pair, trait, shift)
        shifts.append(shift.withheld() if is_withheld else shift)
        notes.append((is_withheld, note))
    lines = []
    for (pair, trait, _), estimate, (is_withheld, note) in zip(
        margins, corrected(shifts), notes, strict=True
    ):
        line = Line(*pair, trait, estimate, estimate.verdict)
        if line.verdict is Verdict.CANNOT_TELL and not is_withheld:
            line = _explained(measure, line)
        lines.append(replace(line, note=f"{line.note} {note}".strip()))
    return lines


def _flagged(measure: Measure[Any], pair: Pair) -> str:
    return " ".join(
        f"The {side} run is flagged: {', '.join(raised)}."
        for side, run in zip(("new", "baseline"), pair, strict=True)
        if (raised := measure.flagged(run))
    )


def _unanswered(measure: Measure[Any], pair: Pair, trait: str | None) -> str:
    return " ".join(
        f"The {side} run lacks {gaps}."
        for side, run in zip(("new", "baseline"), pair, strict=True)
        if (gaps := measure.unanswered(run, trait))
    )


def _explained(measure: Measure[Any], line: Line) -> Line:
    """No number of repeats helps where the missing answers alone reach across the margin."""
    estimate, pair = line.estimate, (line.new, line.baseline)
    lowest, highest = (each.value for each in estimate.bounds)
    if any(lowest < end < highest for end in estimate.margin or ()):
        reach = f"Missing answers could put it anywhere from {lowest:+.2f} to {highest:+.2f}."
        return replace(line, note=f"{reach} {_unanswered(measure, pair, line.name)}")
    needed, note = measure.advice(*pair, estimate)
    return replace(line, note=note, needed=needed)


def answered_line(measure: Measure[Any], pair: Pair) -> Line:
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
