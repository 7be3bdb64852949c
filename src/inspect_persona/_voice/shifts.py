"""What the gate needs to know of rated replies. This module is its `Measure`."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from inspect_persona._logs.conditions import Condition
from inspect_persona._results import Excerpt, Verdict
from inspect_persona._stats.comparison import MARGIN_LEVEL, ROUNDING_VARIANCE, Scale, Side, compare
from inspect_persona._stats.estimates import ALPHA, Array, Estimate, average, known, t_interval
from inspect_persona._stats.power import POWER
from inspect_persona._voice import results
from inspect_persona._voice.ratings import SCALE, Ratings, aligned, fallen
from inspect_persona._voice.results import Voice, shared_check

KINDS = results.KINDS
REPEATS = "conversations"

_SPAN = SCALE[1] - SCALE[0]
_MOST_CONVERSATIONS = 20_000
_REPLIES = 3


def parts(run: Condition) -> list[Voice]:
    return results.voices_of(run)


def asking(run: Voice) -> dict[str, object]:
    return run.judging | {"users' messages": run.settings["users_checksum"]}


def measured(run: Voice) -> dict[str, int]:
    return run.wants


def flagged(run: Voice) -> list[str]:
    return []


def doubt(new: Voice, old: Voice, trait: str, shift: Estimate) -> tuple[bool, str]:
    # Both runs have one judge, so a run that skipped its check takes the other's.
    check = shared_check(new.checks, old.checks, trait=trait)
    if check.judge_check == "unusable":
        return True, f"The judge is unusable on this trait. {check.note}"
    # A judge can order texts rightly on so narrow a range that no bot could cross the margin.
    least = min(1.0, *(2 * abs(end) for end in shift.margin or (0,)))
    if shift.verdict is Verdict.WITHIN and check.judge_check == "usable" and check.spread < least:
        return True, (
            f"The judge puts known high and low texts only {check.spread:.2f} apart, so a pass "
            "would mean nothing; use a stronger judge, or a narrower margin."
        )
    return False, "The judge is unchecked on this trait." * (check.judge_check == "unchecked")


def answered(run: Voice) -> Side:
    return run.ratings.answered


def unanswered(run: Voice, trait: str | None) -> str:
    return run.lost(trait)


def shift(new: Voice, old: Voice, trait: str, margin: Scale) -> Estimate:
    return shift_between(new.ratings, old.ratings, trait, margin)


def shift_between(new: Ratings, old: Ratings, trait: str, margin: Scale) -> Estimate:
    """The paired difference, with an interval that allows for a rare and large regression."""

    def statistic(first: Array, second: Array) -> Estimate:
        gaps = known(np.subtract(*aligned(new, old, first, second)))
        if gaps.size < 2:
            return Estimate(average(gaps), units=gaps.size)
        mean, variance = float(gaps.mean()), float(gaps.var(ddof=1))
        # Ratings that all moved by the same whole number did so through rounding.
        floor = 2 * ROUNDING_VARIANCE * (known(first) % 1 == 0).all()
        stderr = math.sqrt(max(variance, floor) / gaps.size)
        plain = t_interval(mean, stderr, gaps.size, MARGIN_LEVEL)
        low, high = (_with_one_at(end, gaps.size, mean, variance) for end in (-_SPAN, _SPAN))
        return replace(
            plain,
            low=min(plain.low, low.low) if math.isfinite(margin[0]) else plain.low,
            high=max(plain.high, high.high) if math.isfinite(margin[1]) else plain.high,
        ).within(-_SPAN, _SPAN)

    sides = new.replies(trait), old.replies(trait)
    return compare(*sides, SCALE, margin=margin, statistic=statistic)


def _with_one_at(worst: float, size: int, mean: float, variance: float) -> Estimate:
    """The mean of some differences and of one more, which is the worst that the scale allows."""
    squares = (size - 1) * variance + (worst - mean) ** 2 * size / (size + 1)
    stderr = math.sqrt(squares / size / (size + 1))
    return t_interval(mean + (worst - mean) / (size + 1), stderr, size + 1, MARGIN_LEVEL)


def advice(new: Voice, old: Voice, estimate: Estimate) -> tuple[int | None, str]:
    """How many more conversations would settle a trait four times in five, and that in words."""
    if estimate.margin is None:
        return None, "Too few conversations were rated on both sides; play 40 or more."
    (lowest, highest), size = estimate.margin, estimate.units
    variance = estimate.stderr**2 * size

    def is_settled(size: int, mean: float) -> bool:
        luck, test = stdtrit(size - 1, [POWER, 1 - ALPHA]) * math.sqrt(variance / size)
        low, high = (_with_one_at(end, size, mean, variance) for end in (-_SPAN, _SPAN))
        is_past = max(lowest - mean, mean - highest) > luck + test
        return bool(is_past or (low.low - luck >= lowest and high.high + luck <= highest))

    while (size := math.ceil(size * 1.1)) < _MOST_CONVERSATIONS:
        if all(is_settled(size, each.value) for each in estimate.bounds):
            more = size - estimate.units
            return more, f"About {more:,} more conversations would settle it."
    return (
        None,
        "The shift is so near the margin that more conversations would hardly settle it.",
    )


def falls(
    new: Voice, old: Voice, shifts: Sequence[tuple[str, float]]
) -> list[tuple[Excerpt, Excerpt]]:
    wants = {trait: -1 if value > 0 else 1 for trait, value in shifts}
    found = fallen(new.ratings, old.ratings, wants, _REPLIES)
    return [
        (old.excerpt(before, trait), new.excerpt(after, trait)) for trait, after, before in found
    ]
