"""TC, OC and OA: how far the runs' Gaussian-process bands overlap."""

from functools import cache, lru_cache
from itertools import permutations
from math import nan

import numpy as np
from numpy.typing import NDArray

from ._agreement import (
    Floats,
    Matrix,
    Vector,
    complete_columns,
    labelled_traits,
)

FEWEST_ITEMS = 8
FEWEST_TRAITS = 3
MOST_TRAITS = 6
"""The series has n x n! points: 4,320 for six traits and 35,280 for seven."""

_SIGNAL, _NOISE, _LENGTH_SCALE = 2 / 3, 1 / 3, 2.0
_FLAT = 1e-10
_REACH = 64
"""A point's weight on one this far away is under 1e-15."""


def tc(runs: Matrix) -> float:
    """Trajectory consistency: the overlap of the runs' smoothed, standardised series.

    It sees shape alone: runs that are two points apart throughout score 100.

    Args:
        runs: Keyed scores, runs by items in inventory order. Items missing in any run are
            dropped.

    Returns:
        0 to 100, or NaN without two runs and eight items, or if a run's series is flat.
    """
    return _overlap(complete_columns(runs))


def oc(profiles: Matrix) -> float:
    """OCEAN consistency: TC of the series that joins every permutation of a run's trait means.

    Args:
        profiles: Runs by traits, in the order O, C, E, A, N. Traits missing in any run are
            dropped.

    Returns:
        0 to 100, or NaN without two runs and three to six traits, or if a profile is flat.
    """
    means = complete_columns(profiles, "profiles")
    traits = means.shape[1]
    if not FEWEST_TRAITS <= traits <= MOST_TRAITS:
        return nan
    return _overlap(means.take(_all_orders(traits), axis=1))


def oa(profiles: Matrix, label: Vector) -> float:
    """OCEAN alignment: the OC between a run and a label, averaged over the runs.

    Args:
        profiles: Runs by traits, in the order O, C, E, A, N. Traits missing in any run are
            dropped.
        label: The true value of each trait. NaN drops the trait.

    Returns:
        0 to 100, or NaN without a run and three to six traits, or if a profile is flat.
    """
    runs, target = labelled_traits(profiles, label)
    return float(np.mean([oc([run, target]) for run in runs])) if len(runs) else nan


def _overlap(series: Floats) -> float:
    count, items = series.shape
    if count < 2 or items < FEWEST_ITEMS:
        return nan
    # Sums of four will do for moving averages, since they are standardised next.
    pairs = series[:, 1:] + series[:, :-1]
    sums = pairs[:, 2:] + pairs[:, :-2]
    length = sums.shape[1]
    sums -= sums.sum(axis=1, keepdims=True) / length
    spread = np.sqrt(np.vecdot(sums, sums) / length)
    if spread.min() < _FLAT:
        return nan
    centres, width = _bands(sums / spread[:, None])
    centres.sort(axis=0)
    # All bands at a point are equally wide, so the gaps between their centres tell everything.
    intersection = np.maximum(width - (centres[-1] - centres[0]), 0)
    union = width + np.minimum(centres[1:] - centres[:-1], width).sum(axis=0)
    return float(100 * (intersection / union).sum() / length)


def _bands(series: Floats) -> tuple[Floats, Floats]:
    """Each row's posterior mean, and the full width of the 95% band at each point."""
    length = series.shape[1]
    if length <= 2 * _REACH + 1:
        smoother, width = _smoother(length)
        return series @ smoother, width
    # Away from the ends every row of H is the same filter, so a long series needs no long H.
    smoother, width = _smoother(2 * _REACH + 1)
    centres, widths = np.empty_like(series), np.full(length, width[_REACH])
    centres[:, :_REACH] = series[:, : len(smoother)] @ smoother[:, :_REACH]
    centres[:, -_REACH:] = series[:, -len(smoother) :] @ smoother[:, -_REACH:]
    for centre, row in zip(centres, series, strict=True):
        centre[_REACH:-_REACH] = np.correlate(row, smoother[_REACH])
    widths[:_REACH], widths[-_REACH:] = width[:_REACH], width[-_REACH:]
    return centres, widths


@lru_cache(maxsize=32)
def _smoother(length: int) -> tuple[Floats, Floats]:
    """H = K (K + I/3)^-1 for an RBF kernel K, and the bands' widths. Only the length matters."""
    places = np.arange(length) / _LENGTH_SCALE
    kernel: Floats = _SIGNAL * np.exp(-((places[:, None] - places) ** 2) / 2)
    smoother = np.linalg.solve(kernel + _NOISE * np.eye(length), kernel).astype(np.float64)
    return smoother, 2 * 1.96 * np.sqrt(_NOISE * (1 + smoother.diagonal()))


@cache
def _all_orders(traits: int) -> NDArray[np.intp]:
    return np.array(list(permutations(range(traits))), dtype=np.intp).ravel()
