"""The power of McNemar's exact test, by which two teams' accuracies are compared."""

import math

import numpy as np
from scipy import special

from inspect_persona._stats.estimates import ALPHA, NAN
from inspect_persona._stats.power import POWER

# Counts further than this many standard deviations from their mean add nothing to a sum.
_REACH = 6
_QUANTILES = (np.arange(5) + 0.5) / 5


def team_power(questions: int, gain: float, differing: float, tests: int) -> float:
    """The chance of finding a true gain in accuracy.

    Args:
        differing: The share of questions that just one of the teams gets right, the gain included.
        tests: How many comparisons are adjusted together.
    """
    from scipy.stats import binom

    differing = min(max(differing, gain), 1)
    mean, reach = questions * differing, _REACH * (math.sqrt(questions * differing) + 1)
    counts = np.arange(max(int(mean - reach), 0), min(int(mean + reach), questions) + 1)
    # The most of those questions that the better team may lose, and still pass the test.
    losses = binom.ppf(ALPHA / tests / 2, counts, 0.5)
    losses -= binom.cdf(losses, counts, 0.5) > ALPHA / tests / 2
    passes = binom.cdf(losses, counts, (1 - gain / differing) / 2)
    return float(binom.pmf(counts, questions, differing) @ passes)


def detectable_gain(questions: int, disagreement: float, tests: int) -> float:
    """The smallest gain that such a study finds four times in five, or NaN if it finds none.

    The gain comes on top of the `disagreement` that was seen. A small study measures that only
    roughly, so the power is averaged over the values that it could have.
    """
    from scipy.optimize import brentq

    seen = questions * disagreement
    possible = special.betaincinv(seen + 0.5, questions - seen + 0.5, _QUANTILES)

    def shortfall(gain: float) -> float:
        powers = [team_power(questions, gain, each + gain, tests) for each in possible]
        return float(np.mean(powers)) - POWER

    return float(brentq(shortfall, 1e-6, 1, xtol=1e-5)) if shortfall(1) > 0 else NAN
