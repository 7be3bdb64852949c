"""Whether a measured persona lies where it should."""

import math
from typing import Any

from inspect_persona._core.records import Part
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._inputs.personas.trials import TraitCheck, Trial, Verdict
from inspect_persona._questionnaire import traits
from inspect_persona._questionnaire.flags import coherence_of, in_order, unsound
from inspect_persona._questionnaire.record import SessionRecord, traits_of
from inspect_persona._questionnaire.traits import Epochs
from inspect_persona._stats.comparison import corrected
from inspect_persona._stats.estimates import Estimate

_ROUNDING = 1e-9


class Shift(Part):
    """How far the final prompt moved one trait from where it lies with no persona."""

    control_mean: float | None = None
    shift: float | None = None
    """In the intended direction, or upwards for a trait that the persona leaves unspecified."""
    shift_low: float | None = None
    shift_high: float | None = None
    shift_p_adjusted: float | None = None
    on_side_without_persona: bool | None = None


def half_flags(epochs: Epochs) -> list[str]:
    """The flags of half an instrument, which is too short for the tests of coherence."""
    return [flag for flag in unsound(epochs) if flag != "incoherent"]


def flags_of(tuning: SessionRecord, held_out: Epochs = ()) -> list[str]:
    """The flags of one prompt. Once it has answered both halves, they are tested together."""
    if not held_out:
        return unsound([tuning])
    joined = (coherence_of([*tuning.answers, *each.answers], each.seed) for each in held_out)
    return in_order([*half_flags(held_out), *(each.flag for each in joined)])


def judge(
    epochs: Epochs, opposite: Epochs | None, margin: float, *, flagged: bool
) -> dict[str, TraitCheck]:
    """Each trait against the midpoint, or against the opposite persona."""
    checks = {trait: _check(epochs, opposite, trait, margin) for trait in traits_of(epochs[0])}
    for check in checks.values():
        # A distance between answers that are no personality shows nothing either way.
        if flagged and check.verdict:
            check.verdict = "inconclusive"
    return checks


def _direction(record: SessionRecord, trait: str) -> int:
    return -1 if record.levels.get(trait, UNSPECIFIED) < UNSPECIFIED else 1


def _signed(estimate: Estimate, sign: int, less: float = 0) -> list[float]:
    """The value and the ends of its interval, in the direction that the persona intends."""
    ends = sorted([sign * estimate.low, sign * estimate.high])
    return [value - less for value in (sign * estimate.value, *ends)]


def _measured(**figures: float) -> dict[str, Any]:
    return {name: value for name, value in figures.items() if not math.isnan(value)}


def _check(epochs: Epochs, opposite: Epochs | None, trait: str, margin: float) -> TraitCheck:
    first, mean = epochs[0], traits.trait_mean(epochs, trait).value
    figures = _measured(mean=mean, out_of_50=traits.out_of_50(first, mean))
    if trait not in first.levels:
        return TraitCheck(**figures)
    if opposite is None:
        gap = traits.from_midpoint(epochs, trait)
    else:
        gap = traits.trait_difference(epochs, opposite, trait)
    cases = [_signed(each, _direction(first, trait), margin) for each in (gap, *gap.bounds)]
    # The midpoint gate judges the mean, and the contrast gate the whole interval. Either must hold
    # whatever the missing answers were.
    decisive = [end for mean, *ends in cases for end in ([mean] if opposite is None else ends)]
    verdict: Verdict = "inconclusive"
    if all(each > _ROUNDING for each in decisive):
        verdict = "passed"
    elif all(each <= _ROUNDING for each in decisive):
        verdict = "failed"
    distance, low, high = cases[0]
    figures |= _measured(distance=distance, ci_low=low, ci_high=high)
    return TraitCheck(verdict=verdict, **figures)


def against_control(control: Epochs, epochs: Epochs) -> tuple[dict[str, Shift], bool]:
    """Each trait's shift from the control, and whether any is shown to go the intended way."""
    first, shifts, has_effect = epochs[0], {}, False
    names, is_sound = traits_of(first), not half_flags([*control, *epochs])
    gaps = (traits.trait_difference(epochs, control, trait) for trait in names)
    tested = corrected(
        gap if is_sound and trait in first.levels else gap.withheld()
        for trait, gap in zip(names, gaps, strict=True)
    )
    for trait, gap in zip(names, tested, strict=True):
        sign, mean = _direction(first, trait), traits.trait_mean(control, trait).value
        shift, low, high = _signed(gap, sign)
        figures = _measured(shift=shift, shift_low=low, shift_high=high, control_mean=mean)
        shifts[trait] = Shift(**figures, **_measured(shift_p_adjusted=gap.p_adjusted))
        if trait in first.levels and not math.isnan(mean):
            shifts[trait].on_side_without_persona = bool(sign * (mean - first.midpoint) > _ROUNDING)
        has_effect |= gap.is_detected and shift > 0
    return shifts, has_effect


def shortfalls(trial: Trial) -> list[str]:
    """Why a trial does not pass, in words."""
    reasons = [
        f"{trait} {check.verdict} ({_distance(check)})"
        for trait, check in trial.traits.items()
        if check.verdict not in (None, "passed")
    ]
    return reasons + ([f"flagged {', '.join(trial.flags)}"] if trial.flags else [])


def _distance(check: TraitCheck) -> str:
    if check.distance is None:
        return "too few answers to score it"
    ends = "" if check.ci_low is None else f", 95% CI {check.ci_low:+.2f} to {check.ci_high:+.2f}"
    return f"distance {check.distance:+.2f}{ends}"
