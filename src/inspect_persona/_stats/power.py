"""The smallest true difference that a sample would have found."""

import math

import numpy as np
from scipy import special

from inspect_persona._stats.estimates import ALPHA, NAN, Estimate

POWER = 0.8


def _quantiles(units: int, tests: int) -> float:
    """How many standard errors a true difference must span to be found four times in five."""
    return float(np.sum(special.stdtrit(units - 1, [1 - ALPHA / tests / 2, POWER])))


def detectable(estimate: Estimate, tests: int = 1) -> float:
    """The smallest true difference that such a sample finds four times in five, among `tests`.

    It holds for a difference that shifts every unit alike, and so adds nothing to their spread.
    """
    return _quantiles(estimate.units, tests) * estimate.stderr if estimate.stderr > 0 else NAN


def _questions_needed(tests: int) -> int:
    """How many questions must differ to beat as many coin flips."""
    return math.floor(2 - math.log2(ALPHA / tests))


def detectable_mean(estimate: Estimate, tests: int) -> float:
    """The same for a mean over questions. NaN where they are too few for any size to show."""
    if math.isnan(estimate.p) or estimate.units < _questions_needed(tests):
        return NAN
    return detectable(estimate, tests)


def detectable_share(estimate: Estimate, tests: int) -> float:
    """The same for a share of questions, where a true gain adds to the teams' disagreement.

    A gain g is won on whole questions, so it adds g(1 - g) to the variance v of their differences.
    The size therefore solves g² = q² (v + g(1 - g)) / (n - 3), for quantiles q and n questions.
    Dividing by n - 3 allows for v being an estimate, as the variance of Student's t does.
    """
    questions, needed = estimate.units, _questions_needed(tests)
    if math.isnan(estimate.p) or questions < needed:
        return NAN
    # Enough questions must differ as well. This is the share at which they do four times in five.
    size = float(special.betaincinv(needed, questions - needed + 1, POWER))
    # If the teams are equal, the difference that was seen is part of their disagreement.
    if variance := (questions - 1) * estimate.stderr**2 + estimate.value**2:
        weight = _quantiles(questions, tests) ** 2 / (questions - 3)
        root = math.sqrt(weight**2 + 4 * (1 + weight) * weight * variance)
        size = max(size, (weight + root) / (2 * (1 + weight)))
    return size if size <= 1 else NAN
