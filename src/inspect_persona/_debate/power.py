"""The power of McNemar's exact test, by which two teams' accuracies are compared."""

import math
from bisect import bisect_right
from functools import cache

import numpy as np
from scipy import special

from inspect_persona._stats.estimates import ALPHA, NAN
from inspect_persona._stats.power import POWER

# Counts further than this many standard deviations from their mean add nothing to a sum.
_REACH = 6
# With these quantiles, studies of 12 to 200 questions come closest to the promised power.
_QUANTILES = (0.1, 0.3, 0.5, 0.7)


def team_power(questions: int, gain: float, differing: float, tests: int) -> float:
    """The chance of finding a true gain in accuracy.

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
