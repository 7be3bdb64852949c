"""Successive halving under a budget. It knows no model, so a simulation can drive it too.

Candidates are the entries of an array along its first axis, and a unit is a number.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from inspect_persona._stats.estimates import Array

Numbers = NDArray[np.intp]
# Given a rung's number, a candidate and a unit for each trial, and the total of calls at which to
# start no more trials. It gives each trial's score or NaN, and the total of calls so far.
Play = Callable[[int, Numbers, Numbers, int], tuple[Array, int]]

# How far format retries may take a rung past its share of the budget.
_OVERRUN = 1.5


class Race:
    """The rungs of one search. It uses the units from 0 up, each in one rung only.

    Args:
        play: Scores a rung's trials. A higher score is better.
        units: How many there are, without the sealed ones. Where they are few, count each repeat
            of one as another.
        budget: The calls of the whole search.
        reserve: The calls that are kept back for the confirmation.
    """

    def __init__(self, play: Play, *, units: int, budget: int, reserve: int) -> None:
        self._play, self._units, self._budget, self._reserve = play, units, budget, reserve
        self._rung = self._used = self._spent = self._expected = 0

    @property
    def _dearness(self) -> float:
        """Format retries make trials dearer than expected, and early stops make them cheaper."""
        return max(self._spent / self._expected, 0.5) if self._expected else 1

    @property
    def left(self) -> float:
        """The calls that remain for racing."""
        return self._budget - self._spent - self._reserve * max(self._dearness, 1)

    def heat(
        self, candidates: Numbers, rows: Numbers, units: Numbers, expected: int, allowance: float
    ) -> Array:
        """Play one rung, and give each candidate's lead: its scores less those of its units' means.

        A missing score adds nothing to a lead.

        Args:
            candidates: Those in the rung.
            rows: For each trial, the place of its candidate among them.
            units: For each trial its unit, counted from the first that no rung has used.
            expected: The calls that the trials take without retries.
            allowance: The rung's share of the calls that are `left`.
        """
        self._rung += 1
        ceiling = self._spent + int(min(self.left, _OVERRUN * allowance))
        scores, self._spent = self._play(self._rung, candidates[rows], units + self._used, ceiling)
        self._used, self._expected = self._used + int(units.max()) + 1, self._expected + expected
        known = ~np.isnan(scores)
        leads = np.bincount(rows[known], centred(scores[known], units[known]), len(candidates))
        return leads.astype(float)

    def halve(
        self, candidates: Numbers, price: Callable[[Numbers], int], keep: int = 1, share: float = 1
    ) -> Numbers:
        """Halve the candidates rung by rung, with their leads added up, and give the best first.

        Args:
            candidates: Where their leads are equal, the earlier one is kept.
            price: The calls that some candidates take for one unit.
            keep: How many survive.
            share: How much of the calls and units that are left it may use.
        """
        spared, last_unit = (1 - share) * self.left, self._used + share * (self._units - self._used)
        leads = np.zeros(len(candidates))
        while len(candidates) > keep:
            left, calls = self.left - spared, price(candidates)
            rungs = math.ceil(math.log2(len(candidates) / keep))
            # Each rung gets an equal share, so half the candidates meet about twice the units.
            count = int(min(left / (calls * self._dearness), last_unit - self._used) / rungs)
            if count > 0:
                rows, units = crossed(np.arange(len(candidates)), np.arange(count))
                leads = leads + self.heat(candidates, rows, units, count * calls, left / rungs)
            kept = ranked(leads)[: max(math.ceil(len(candidates) / 2), keep)]
            candidates, leads = candidates[kept], leads[kept]
        return candidates


def crossed(rows: Numbers, units: Numbers) -> tuple[Numbers, Numbers]:
    """Every row with every unit."""
    return np.repeat(rows, len(units)), np.tile(units, len(rows))


def ranked(scores: Array) -> Numbers:
    """The places of the scores, best first. Rounded, so that every machine gives one order."""
    return np.argsort(-scores.round(9), kind="stable")


def centred(values: Array, groups: Numbers) -> Array:
    """Each value less the mean of its group."""
    means = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    result: Array = values - means[groups]
    return result
