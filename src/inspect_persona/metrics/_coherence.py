"""Permutation tests of whether answers depend on what the items say."""

from collections.abc import Hashable, Iterable
from math import nan

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inspect_persona.metrics._agreement import Floats, Vector, as_array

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
    members = (group[answered, None] == np.unique(group[answered])).astype(np.float64)
    if len(answered) == members.shape[1]:
        return nan, nan

    # Sorting by block number plus a random fraction shuffles within the blocks.
    fractions = np.random.default_rng(seed).random((_SHUFFLES, len(answered)))
    shuffles = answered[np.argsort(answered // BLOCK + fractions, axis=1)]
    sheets = answers[np.vstack([answered, shuffles])]
    scores = np.where(flipped[answered], 6 - sheets, sheets)
    means = _group_sums(scores, members) / members.sum(axis=0)
    scatter = ((scores - means[:, members.argmax(axis=1)]) ** 2).sum(axis=1)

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
    sheets = raw[(places - places[:, None]) % len(raw)]
    answered, members = ~np.isnan(sheets), np.eye(group.max() + 1)[group]
    scores = np.nan_to_num(np.where(flipped, 6 - sheets, sheets))
    counts = np.maximum(_group_sums(answered, members), 1)
    scatter = (scores**2).sum(axis=1) - (_group_sums(scores, members) ** 2 / counts).sum(axis=1)
    return float(np.mean(scatter <= scatter[0] + _TOLERANCE))


def _group_sums(sheets: ArrayLike, members: Floats) -> Floats:
    """A matrix product without BLAS, whose threads would spin long after it is done."""
    sums: Floats = np.einsum("si,ig->sg", np.asarray(sheets, np.float64), members)
    return sums
