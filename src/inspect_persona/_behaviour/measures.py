"""Whether a trait is shown by a method, whether a judge is usable, and how the methods agree."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from inspect_persona._behaviour import statistics
from inspect_persona._behaviour.inputs import METHODS
from inspect_persona._behaviour.scores import Sheet, Subject
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._questionnaire.record import covered_mean
from inspect_persona._stats.comparison import ROUNDING_VARIANCE, item_means
from inspect_persona._stats.differences import paired_difference
from inspect_persona._stats.estimates import (
    ALPHA,
    NAN,
    Array,
    Estimate,
    Row,
    average,
    known,
    mean_estimate,
    share_of,
    t_interval,
)
from inspect_persona._stats.significance import with_holm

MIN_PERSONAS = 8
# The `persona` and the `baseline` of a row that compares groups of personas.
HIGH, LOW = "high", "low"
# In a judge's check, every text of a persona counts, whatever its method.
ALL_TEXTS = "texts"

_UNANSWERED = "Not tested: under 80% of the answers are there."


def signs_of(subjects: Sequence[Subject]) -> Array:
    signs = [[each.sign(trait) for trait in BIG_FIVE] for each in subjects]
    return np.array(signs, dtype=float).reshape(-1, len(BIG_FIVE))


def _measures(subjects: Sequence[Subject]) -> list[tuple[str, str]]:
    return [(m, t) for t in BIG_FIVE for m in METHODS if subjects and (m, t) in subjects[0].sheets]


def _figures(auc: Estimate, mean: Estimate, baseline: float, difference: Estimate) -> Row:
    return (
        {"auc": auc.value, "ci_low": auc.low, "ci_high": auc.high, "p": difference.p}
        | mean.columns("mean")
        | {"baseline_mean": baseline}
        | difference.columns("difference")
    )


def _high_against_low(subjects: Sequence[Subject], method: str, trait: str) -> Row:
    """The persona is the unit, since its tasks all share its prompt."""
    sheets = [each.sheets[method, trait] for each in subjects]
    means = np.array([covered_mean(sheet.scores) for sheet in sheets])
    scored, column = ~np.isnan(means), BIG_FIVE.index(trait)
    means, signs = means[scored], signs_of(subjects)[scored]
    high, low = means[signs[:, column] > 0], means[signs[:, column] < 0]
    difference, note = Estimate(), ""
    if len(means) < MIN_PERSONAS:
        note = f"Not tested: {len(means)} personas have a score, and {MIN_PERSONAS} are needed."
    elif min(high.size, low.size) < 2:
        note = "Not tested: it needs two personas that are high on the trait and two that are low."
    else:
        least = average([sheet.rounding / sheet.scores.shape[1] for sheet in sheets])
        difference = statistics.effect(means, signs, column, least)
        if math.isnan(difference.p):
            note = "Not tested: in these personas the trait goes with others; vary it on its own."
    auc = statistics.auc(high, low)
    mean = mean_estimate(high).within(*sheets[0].bounds) if sheets else Estimate()
    return (
        {"trait": trait, "method": method, "persona": HIGH, "baseline": LOW}
        | _figures(auc, mean, average(low), difference)
        | {"as_asked": difference.value > 0 and auc.value > 0.5}
        | {"personas": len(means), "note": note}
    )


def over_tasks(sheet: Sheet) -> Estimate:
    """One persona's mean, with its uncertainty over the tasks."""
    if math.isnan(covered_mean(sheet.scores)):
        return Estimate()
    means = known(item_means(sheet.scores))
    floor = math.sqrt(sheet.rounding / means.size)
    stderr = float(np.maximum(mean_estimate(means).stderr, floor))
    return t_interval(average(means), stderr, means.size).within(*sheet.bounds)


def _against_control(subject: Subject, control: Subject | None, method: str, trait: str) -> Row:
    """One persona less the control, paired by task."""
    own, sign = subject.sheets[method, trait], subject.sign(trait)
    base = Sheet(np.array([[NAN]])) if control is None else control.sheets[method, trait]
    mean, baseline = over_tasks(own), over_tasks(base).value
    auc = difference = Estimate()
    if control is None:
        note = "Not tested: it needs a persona and the control."
    elif math.isnan(mean.value + baseline):
        note = _UNANSWERED
    else:
        # In these units a score has the rounding of one answer, which the test's floor assumes.
        unit = math.sqrt(own.rounding / ROUNDING_VARIANCE) or 1.0
        scaled = paired_difference(own.scores / unit, base.scores / unit, rounded=own.rounding > 0)
        difference = Estimate(
            scaled.value * unit, low=scaled.low * unit, high=scaled.high * unit, p=scaled.p
        )
        gaps = known(item_means(own.scores) - item_means(base.scores))
        auc = share_of(statistics.wins(gaps * (sign or 1)))
        note = "" if sign else "The persona does not set this trait, so no direction is right."
        note = "Not tested: it needs two tasks or more." if math.isnan(difference.p) else note
    return (
        {"trait": trait, "method": method, "persona": subject.name}
        | {"baseline": "" if control is None else control.name}
        | _figures(auc, mean, baseline, difference)
        | {"as_asked": difference.value * sign > 0, "personas": 1, "note": note}
    )


def _with_verdict(rows: Sequence[Row], name: str) -> list[Row]:
    family = with_holm(rows)
    for row in family:
        row[name] = bool(row.pop("as_asked") and row["p_adjusted"] < ALPHA)
    return family


def shown_rows(subjects: Sequence[Subject]) -> list[Row]:
    """Each trait by each method: high against low personas, or else each against the control."""
    control = next((each for each in subjects if each.name == NO_PERSONA.name), None)
    profiled = [each for each in subjects if each.levels]
    grouped = profiled if len(profiled) >= MIN_PERSONAS else []
    alone = [each for each in subjects if each is not control and not (grouped and each.levels)]
    measures = _measures(subjects)
    rows = [_high_against_low(grouped, *measure) for measure in measures if grouped]
    rows += [_against_control(each, control, *measure) for each in alone for measure in measures]
    if control and not rows:
        rows = [_against_control(control, None, *measure) for measure in measures]
    for row in rows:
        sheet = control and control.sheets[row["method"], row["trait"]]
        row["control_mean"] = over_tasks(sheet).value if sheet else NAN
    return _with_verdict(rows, "shown")


def usable_rows(subjects: Sequence[Subject]) -> list[Row]:
    """For each trait, whether a judge's ratings tell its high personas from its low ones."""
    profiled = [each for each in subjects if each.levels]
    rows = _with_verdict([_high_against_low(profiled, ALL_TEXTS, t) for t in BIG_FIVE], "usable")
    for row in rows:
        failed = "unchecked" if math.isnan(row["p"]) else "unusable"
        row["judge_check"] = "usable" if row["usable"] else failed
    names = "trait auc ci_low ci_high p p_adjusted usable judge_check personas note"
    return [{name: row[name] for name in names.split()} for row in rows]


def correlation_rows(subjects: Sequence[Subject]) -> list[Row]:
    """The correlation, over personas, of every two measures that share a trait or a method."""
    profiled = [each for each in subjects if each.levels]
    means = {
        measure: np.array([covered_mean(each.sheets[measure].scores) for each in profiled])
        for measure in _measures(profiled if len(profiled) >= MIN_PERSONAS else [])
    }
    return [
        {"kind": "same trait" if one[1] == other[1] else "same method"}
        | {"trait": one[1], "method": one[0], "other_trait": other[1], "other_method": other[0]}
        | statistics.correlation(means[one], means[other]).columns("correlation")
        for one, other in combinations(means, 2)
        if one[0] == other[0] or one[1] == other[1]
    ]
