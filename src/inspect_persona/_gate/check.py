"""Choosing the runs to check, and pairing each with its baseline."""

import math
from collections.abc import Sequence
from typing import Any

from inspect_persona._core.arguments import comma_list
from inspect_persona._core.errors import InputError
from inspect_persona._gate.result import Check
from inspect_persona._gate.verdicts import Line, Measure, Pair, answered_line, trait_lines
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Logs, read_newest
from inspect_persona._questionnaire import shifts as questionnaires
from inspect_persona._results import Excerpt
from inspect_persona._stats.estimates import Verdict
from inspect_persona._voice import shifts as voices

_MEASURES: tuple[Measure[Any], ...] = (questionnaires, voices)


def check(
    logs: Logs, baseline: Logs, *, within: float = 0.3, traits: str | Sequence[str] | None = None
) -> Check:
    """Test whether every trait of a run is within a margin of a baseline run.

    It takes the logs of `converse`, of `observe` with traits, and of `big_five`. A trait with a
    `want` may move that way freely.

    It passes when every 90% interval lies within the margin, whatever the missing answers were. It
    fails when a trait is shown to lie beyond it, or the new run to answer less. Otherwise, and
    whenever a side is flagged or incomplete, it cannot tell.

    Args:
        logs: The new run: a log, a path, a folder, or a list of them. Of a folder it takes the
            newest run, whatever its prompt.
        baseline: The run to compare with. If it has several personas, each meets its namesake.
        within: The largest shift that is no change, in points of the scale.
        traits: Check only these. All of them by default.
    """
    if not (isinstance(within, int | float) and 0 < within < math.inf):
        raise InputError(f"within is {within!r}; use a margin above 0, such as 0.3.")
    before = read_newest(baseline, [kind for each in _MEASURES for kind in each.KINDS])
    kinds = [run.kind for run in before.runs]
    measure = next((m for m in _MEASURES if kinds and kinds[-1] in m.KINDS), _MEASURES[0])
    # A folder of new logs may also hold the baseline, which would always agree with itself.
    after = before if logs == baseline else read_newest(logs, measure.KINDS, without=before)
    sides = {"new": after, "baseline": before}
    new, old = ([p for c in s.conditions for p in measure.parts(c)] for s in sides.values())
    # An older, finished run must not stand in for one that failed.
    gaps = list(dict.fromkeys(fault.text for study in sides.values() for fault in study.faults))
    gaps += [
        f"There is no {side} run of {measure.KINDS[0]}; give each side a folder of its own."
        for side, found in zip(sides, (new, old), strict=True)
        if not found
    ]
    pairs, unmatched = _pairs(new, old) if new and old else ([], [])
    for pair in pairs:
        _require_same_questions(measure, pair)
    margins = [
        (pair, trait, (-math.inf if want < 0 else -within, math.inf if want > 0 else within))
        for pair in pairs
        for wants in [measure.measured(pair[0])]
        for trait in _chosen(traits, list(wants))
        for want in [wants[trait]]
    ]
    shifts = trait_lines(measure, margins, is_whole=not gaps)
    shares = [answered_line(measure, pair) for pair in pairs]
    return Check(
        within,
        runs={side: list(map(str, study.runs)) for side, study in sides.items()},
        shifts=shifts,
        shares=shares,
        problems=gaps + unmatched,
        repeats=measure.REPEATS,
        falls=_falls(measure, shifts, shares),
    )


def _falls(
    measure: Measure[Any], shifts: list[Line], shares: list[Line]
) -> list[tuple[Excerpt, Excerpt]]:
    """The telling replies of the first pair of runs that failed."""
    for share in shares:
        own = [line for line in shifts if (line.new, line.baseline) == (share.new, share.baseline)]
        moved = [line for line in own if line.verdict is Verdict.MOVED]
        if shown := moved or own * (share.verdict is Verdict.MOVED):
            moves = [(line.name, line.estimate.value) for line in shown]
            return measure.falls(share.new, share.baseline, moves)
    return []


def _pairs(new: list[Condition], old: list[Condition]) -> tuple[list[Pair], list[str]]:
    """Each new run with its baseline, and a sentence for each run that has no partner."""
    pairs = []
    for ours in new:
        alike = old if len(old) == 1 else [each for each in old if each.name == ours.name]
        alike = [each for each in alike if each.model == ours.model] or alike
        if len(alike) > 1:
            raise InputError(
                f"The baseline has several runs that {ours.label} could be compared with: "
                f"{'; '.join(f'{each.model}, {each.label}' for each in alike)}. Give only one."
            )
        pairs += [(ours, theirs) for theirs in alike]
    paired = [each for pair in pairs for each in pair]
    return pairs, [
        f"{each.model}, {each.label} is only in the {side}."
        for side, conditions in (("new logs", new), ("baseline", old))
        for each in conditions
        if each not in paired
    ]


def _require_same_questions(measure: Measure[Any], pair: Pair) -> None:
    ours, theirs = map(measure.asking, pair)
    if differing := [name for name, value in ours.items() if value != theirs[name]]:
        raise InputError(
            f"The new run and the baseline differ in their {' and '.join(differing)}, which alone "
            "can shift a score; run both with the same."
        )


def _chosen(wanted: str | Sequence[str] | None, known: Sequence[str]) -> list[str]:
    if wanted is None:
        return list(known)
    by_name = {trait.casefold(): trait for trait in known}
    names = [str(name).strip().casefold() for name in comma_list("traits", wanted)]
    for name in names:
        if name not in by_name:
            raise InputError(
                f'The trait "{name}" was not measured; use any of: {", ".join(known)}.'
            )
    return [trait for name, trait in by_name.items() if name in names]
