"""Permutation tests of whether answers depend on what the items say."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from math import nan

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._agreement import Floats, Vector, as_array

BLOCK = 10
_SHUFFLES = 999
_TOLERANCE = 1e-9


def coherence(
    raw: Vector, reversed: ArrayLike, groups: Iterable[Hashable], seed: int = 0
) -> tuple[float, float]:
    """Compare the scatter of scores within facets with that of shuffled answers.

    Answers are shuffled 999 times within blocks of ten asked items, so that mere drift does not
    pass. A missing answer keeps its place in its block and takes no part.

    Args:
        raw: One session's raw answers, 1 to 5, in the order asked.
        reversed: Whether each item is reverse-keyed.
        groups: Each item's facet, or its trait where there are no facets.
        seed: Seeds the shuffles.

    Returns:
        The coherence (1 for no scatter, about 0 for chance) and its p value. Both are NaN if no
        group has two answers.
    """
    answers = as_array(raw, "raw", 1)
    flipped = np.asarray(reversed)
    numbers: dict[Hashable, int] = {}
    group = np.array([numbers.setdefault(name, len(numbers)) for name in groups], dtype=np.intp)
    if not answers.shape == flipped.shape == group.shape:
        raise ValueError("raw, reversed and groups must have one entry for each item.")
    if not np.isin(flipped, (False, True)).all():
        raise ValueError("reversed must hold True or False for each item.")
    answered = np.flatnonzero(~np.isnan(answers))
    if len(answered) == len(set(group[answered])):
        return nan, nan
    sheets = answers[_orders(tuple(answered), seed)]
    scatter = _scatter(sheets, flipped[answered].astype(bool), group[answered])

    observed, shuffled = scatter[0], scatter[1:]
    p = (1 + np.count_nonzero(shuffled <= observed + _TOLERANCE)) / (1 + _SHUFFLES)
    expected = shuffled.mean()
    return (float(1 - observed / expected) if expected > _TOLERANCE else 0.0), float(p)


def cycle_p(raw: Floats, flipped: NDArray[np.bool_], group: NDArray[np.intp]) -> float:
    """The share of the answers' circular shifts that fit the groups as well as they do unshifted.

    A cycle such as ABCDE can line up with a facet's items, and then no shuffle fits as well. But
    the same cycle a few places on does.
    """
    places = np.arange(len(raw))
    scatter = _scatter(raw[(places - places[:, None]) % len(raw)], flipped, group)
    return float(np.mean(scatter <= scatter[0] + _TOLERANCE))


# The sessions of a run share their seed, and drawing the shuffles is most of a test's work.
@lru_cache(maxsize=8)
def _orders(answered: tuple[int, ...], seed: int) -> NDArray[np.intp]:
    """The answered places as they are, and then in each shuffle."""
    places = np.array(answered)
    # Sorting by block number plus a random fraction shuffles within the blocks.
    fractions = np.random.default_rng(seed).random((_SHUFFLES, len(places)))
    return np.vstack([places, places[np.argsort(places // BLOCK + fractions, axis=1)]])


def _scatter(sheets: Floats, flipped: NDArray[np.bool_], group: NDArray[np.intp]) -> Floats:
    """For each sheet of raw answers, the sum of its scores' squares around their groups' means."""
    order = np.argsort(group)
    starts = np.unique(group[order], return_index=True)[1]
    # Items are rows, so that each group's sum adds whole rows.
    scores = (sheets.T[order] - 3) * np.where(flipped[order], -1, 1)[:, None]
    missing = np.isnan(scores)
    scores[missing] = 0
    counts = np.maximum(np.add.reduceat(~missing, starts, dtype=np.intp), 1)
    between = (np.add.reduceat(scores, starts) ** 2 / counts).sum(axis=0)
    scatter: Floats = np.maximum((scores**2).sum(axis=0) - between, 0)
    return scatter
