"""Tests of differences between teams, and between contexts across models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from inspect_persona.measures.debates import Measure, terms
from inspect_persona.measures.estimates import (
    NAN,
    Array,
    Estimate,
    Row,
    by_cluster,
    clustered,
    influence,
    share_of,
)

ALPHA = 0.05
# Two of the 2**5 sign patterns are always as extreme as the data, and 2/32 is over 0.05.
MIN_MODELS = 6
_MAX_EXACT_MODELS = 20


def team_difference(
    ours: Sequence[Mapping[str, Any]], theirs: Sequence[Mapping[str, Any]], measure: Measure
) -> Estimate:
    """The difference between two aligned lists of outcomes, clustered by question."""
    if not ours:
        return Estimate()
    questions = [row["question"] for row in ours]
    sums = np.array(by_cluster(questions, *terms(ours, measure), *terms(theirs, measure)))
    counts, totals, their_counts, their_totals = sums[:, sums[1] + sums[3] > 0]
    own, own_errors = influence(counts, totals)
    other, other_errors = influence(their_counts, their_totals)
    estimate = clustered(own - other, own_errors - other_errors)
    # However alike they are, k questions that differ are no more evidence than k coin flips.
    differing = int(((counts != their_counts) | (totals != their_totals)).sum())
    if not np.isnan(estimate.value) and not differing:
        # Questions that all agree only bound the share on which the teams would not.
        bound = share_of([0] * estimate.units).high if measure.is_share else 0.0
        return replace(estimate, p=1.0, low=estimate.low - bound, high=estimate.high + bound)
    estimate = replace(estimate, p=float(np.maximum(estimate.p, 2.0 ** (1 - differing))))
    if estimate.p > ALPHA:
        estimate = replace(estimate, low=min(estimate.low, 0.0), high=max(estimate.high, 0.0))
    return estimate.within(-1, 1) if measure.is_share else estimate


def detectable(estimate: Estimate, tests: int = 1) -> float:
    """The smallest true difference that such a sample finds four times in five, among `tests`."""
    if not estimate.stderr > 0:
        return NAN
    quantiles = stats.t.ppf([1 - ALPHA / tests / 2, 0.8], estimate.units - 1)
    return float(np.sum(quantiles)) * estimate.stderr


def _questions_needed(tests: int) -> int:
    """How many questions must differ to beat as many coin flips."""
    return math.floor(2 - math.log2(ALPHA / tests))


def detectable_mean(estimate: Estimate, tests: int) -> float:
    """The same for a mean over questions. NaN where they are too few for any size to show."""
    if math.isnan(estimate.p) or estimate.units < _questions_needed(tests):
        return NAN
    return detectable(estimate, tests)


def detectable_share(estimate: Estimate, tests: int) -> float:
    """The same for a share of questions, of which enough must differ."""
    if math.isnan(estimate.p):
        return NAN
    # The Poisson mean at which that many differ four times in five.
    floor = float(stats.gamma.ppf(0.8, _questions_needed(tests))) / max(estimate.units, 1)
    size = float(np.fmax(detectable(estimate, tests), floor))
    return size if size <= 1 else NAN


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment. A NaN is no test, and stays NaN."""
    tests = sorted((p, position) for position, p in enumerate(p_values) if not np.isnan(p))
    adjusted, highest = [NAN] * len(p_values), 0.0
    for rank, (p, position) in enumerate(tests):
        highest = max(highest, min(1.0, (len(tests) - rank) * p))
        adjusted[position] = highest
    return adjusted


def with_holm(family: Sequence[Row]) -> list[Row]:
    """The rows of one family of tests, each with a `p_adjusted` for its `p`."""
    adjusted = holm([row["p"] for row in family])
    return [row | {"p_adjusted": p} for row, p in zip(family, adjusted, strict=True)]


def sign_flip_p(differences: Array) -> float:
    """The exact two-sided p of the mean, over every pattern of signs; sampled past 20 models."""
    if len(differences) < MIN_MODELS:
        return NAN
    if len(differences) <= _MAX_EXACT_MODELS:
        sums = np.zeros(1)
        for difference in differences:
            sums = np.concatenate([sums + difference, sums - difference])
    else:
        signs = np.random.default_rng(0).choice([-1, 1], (99_999, len(differences)))
        sums = np.append(signs @ differences, differences.sum())
    return float(np.mean(np.abs(sums) >= abs(differences.sum()) - 1e-9))
