"""The smallest true difference that a sample would have found."""

import math
from bisect import bisect_right
from functools import cache

import numpy as np
from scipy import special

from inspect_persona._stats.estimates import ALPHA, NAN, Estimate

POWER = 0.8
# Counts further than this many standard deviations from their mean add nothing to a sum.
_REACH = 6
# With these quantiles, studies of 12 to 200 questions come closest to the promised power.
_QUANTILES = (0.1, 0.3, 0.5, 0.7)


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


def team_power(questions: int, gain: float, differing: float, tests: int) -> float:
    """The chance that McNemar's exact test finds a true gain in accuracy.

    Args:
        differing: The share of questions that just one of the teams gets right, the gain included.
        tests: How many comparisons are adjusted together.
    """
    differing = min(max(differing, gain), 1)
    mean, reach = questions * differing, _REACH * (math.sqrt(questions * differing) + 1)
    counts = np.arange(max(int(mean - reach), 1), min(int(mean + reach), questions) + 1)
    chances = special.bdtr(counts, questions, differing)
    chances -= special.bdtr(counts - 1, questions, differing)
    losses = np.array([_most_losses(int(count), tests) for count in counts])
    passes = special.bdtr(np.maximum(losses, 0), counts, (1 - gain / differing) / 2)
    return float(chances @ np.where(losses < 0, 0, passes))


@cache
def _most_losses(differing: int, tests: int) -> int:
    """How many of the questions that differ a team may lose and still win the test, or -1."""

    def p(losses: int) -> float:
        return 2 * tests * float(special.bdtr(losses, differing, 0.5))

    return bisect_right(range(differing), ALPHA, key=p) - 1


def detectable_gain(questions: int, disagreement: float, tests: int) -> float:
    """The smallest gain that such a study finds four times in five, or NaN if it finds none.

    The gain comes on top of the `disagreement` that was seen. A small study measures that only
    roughly, so the worst of several likely values is taken. On very few questions that is not the
    highest, since the test's thresholds are whole numbers.
    """
    from scipy.optimize import brentq

    seen = questions * disagreement
    likely = special.betaincinv(seen + 0.5, questions - seen + 0.5, _QUANTILES)

    def shortfall(gain: float) -> float:
        return min(team_power(questions, gain, each + gain, tests) for each in likely) - POWER

    return float(brentq(shortfall, 1e-6, 1, xtol=1e-5)) if shortfall(1) > 0 else NAN
