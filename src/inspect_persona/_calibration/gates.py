"""Whether a measured persona lies where it should."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_persona._core.records import Part
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._inputs.personas.trials import TraitCheck
from inspect_persona._inputs.personas.trials import Trial
from inspect_persona._inputs.personas.trials import Verdict
from inspect_persona._questionnaire.flags import FLAGS, coherence_of, raised_by, raised_by_any
from inspect_persona._questionnaire.record import SessionRecord, traits_of
from inspect_persona._questionnaire.traits import trait_difference, trait_row
from inspect_persona._stats.estimates import ALPHA, Estimate
from inspect_persona._stats.significance import holm

_ROUNDING = 1e-9


Epochs = Sequence[SessionRecord]


class Shift(Part):
    """How far the final prompt moved one trait from where it lies with no persona."""

    control_mean: float | None = None
    shift: float | None = None
    """In the intended direction, or upwards for a trait that the persona leaves unspecified."""
    shift_low: float | None = None
    shift_high: float | None = None
    shift_p_adjusted: float | None = None
    on_side_without_persona: bool | None = None


def flags_of(tuning: SessionRecord, held_out: Epochs = ()) -> list[str]:
    """The flags of one prompt. Half an instrument is too short to test, so halves are joined."""
    if not held_out:
        return [flag for flag in raised_by(tuning) if flag != "unverified"]
    raised = set(raised_by_any(held_out)) - {"incoherent", "unverified"}
    raised |= {
        str(coherence_of([*tuning.answers, *each.answers], each.seed).flag) for each in held_out
    }
    return [flag for flag in FLAGS if flag in raised]


def judge(
    epochs: Epochs, opposite: Epochs | None, margin: float, *, opposite_flagged: bool
) -> dict[str, TraitCheck]:
    """Each trait against the midpoint, or against the opposite persona."""
    checks = {trait: _check(epochs, opposite, trait, margin) for trait in traits_of(epochs[0])}
    for check in checks.values():
        # A distance from answers that are no personality shows nothing either way.
        if opposite_flagged and check.verdict:
            check.verdict = "inconclusive"
    return checks


def _direction(record: SessionRecord, trait: str) -> int:
    return -1 if record.levels.get(trait, UNSPECIFIED) < UNSPECIFIED else 1


def _signed(estimate: Estimate, sign: int, less: float = 0) -> list[float]:
    """The value and the ends of its interval, in the direction that the persona intends."""
    ends = sorted([sign * estimate.low, sign * estimate.high])
    return [value - less for value in (sign * estimate.value, *ends)]


def _measured(figures: dict[str, float]) -> dict[str, Any]:
    return {name: value for name, value in figures.items() if not math.isnan(value)}


def _check(epochs: Epochs, opposite: Epochs | None, trait: str, margin: float) -> TraitCheck:
    row = trait_row(epochs, trait)
    figures = {"mean": row["mean"], "out_of_50": row["out_of_50"]}
    verdict: Verdict | None = None
    if trait in epochs[0].levels:
        if opposite is None:
            mean, low, high = (
                row[column] - epochs[0].midpoint for column in ("mean", "ci_low", "ci_high")
            )
            gap = Estimate(mean, low=low, high=high)
        else:
            gap = trait_difference(epochs, opposite, trait)
        distance, low, high = _signed(gap, _direction(epochs[0], trait), margin)
        figures |= {"distance": distance, "ci_low": low, "ci_high": high}
        verdict = "passed" if distance > _ROUNDING else "failed"
        is_clear = low > _ROUNDING or high < -_ROUNDING
        if opposite is not None and not (is_clear or math.isnan(distance)):
            verdict = "inconclusive"
    return TraitCheck(verdict=verdict, **_measured(figures))


def shifts_from(control: Epochs, epochs: Epochs) -> dict[str, Shift]:
    """Each trait's shift from the control, with Holm's p over those that the persona specifies."""
    first, shifts = epochs[0], {}
    gaps = {trait: trait_difference(epochs, control, trait) for trait in traits_of(first)}
    adjusted = holm([gap.p if trait in first.levels else math.nan for trait, gap in gaps.items()])
    for (trait, gap), p in zip(gaps.items(), adjusted, strict=True):
        sign, mean = _direction(first, trait), trait_row(control, trait)["mean"]
        shift, low, high = _signed(gap, sign)
        figures = {"shift": shift, "shift_low": low, "shift_high": high, "shift_p_adjusted": p}
        shifts[trait] = Shift(**_measured(figures | {"control_mean": mean}))
        if trait in first.levels and not math.isnan(mean):
            shifts[trait].on_side_without_persona = bool(sign * (mean - first.midpoint) > _ROUNDING)
    return shifts


def has_effect(shifts: Mapping[str, Shift]) -> bool:
    """Whether the persona moved any of its traits in the intended direction."""
    return any(
        each.shift_p_adjusted is not None
        and each.shift_p_adjusted <= ALPHA
        and (each.shift or 0) > 0
        for each in shifts.values()
    )


def shortfalls(trial: Trial) -> list[str]:
    """Why a trial does not pass, in words."""
    reasons = []
    for trait, check in trial.traits.items():
        if check.verdict in (None, "passed"):
            continue
        if check.distance is None:
            reasons.append(f"{trait} failed (too few answers to score it)")
            continue
        interval = (
            "" if check.ci_low is None else f", 95% CI {check.ci_low:+.2f} to {check.ci_high:+.2f}"
        )
        reasons.append(f"{trait} {check.verdict} (distance {check.distance:+.2f}{interval})")
    return reasons + ([f"flagged {', '.join(trial.flags)}"] if trial.flags else [])
