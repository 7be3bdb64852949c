"""How often and by how much answers differ, and the standard coefficients of reliability."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations, pairwise
from math import isnan, nan, sqrt
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = ArrayLike | Sequence[float | None]
Matrix: TypeAlias = ArrayLike | Sequence[Sequence[float | None]]

_ROUNDING = 1e-12


def as_array(values: Vector | Matrix, name: str, dimensions: int) -> Floats:
    shape = "a list of numbers" if dimensions == 1 else "rows of numbers, all of one length"
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be {shape}, with NaN or None for missing.") from error
    if array.shape == (0,):
        return array.reshape((0,) * dimensions)
    if array.ndim != dimensions:
        raise ValueError(f"{name} must be {shape}, but its shape is {array.shape}.")
    if np.count_nonzero(np.isinf(array)):
        raise ValueError(f"{name} holds an infinite value; use NaN or None for missing.")
    return array


def complete_columns(rows: Matrix, name: str = "runs") -> Floats:
    """The matrix without the columns that are missing in any row."""
    matrix = as_array(rows, name, 2)
    missing = np.isnan(matrix)
    return matrix[:, ~missing.any(axis=0)] if np.count_nonzero(missing) else matrix


def labelled_traits(profiles: Matrix, label: Vector) -> tuple[Floats, Floats]:
    """The profiles and the label, without the traits that the label or any run lacks."""
    runs, target = as_array(profiles, "profiles", 2), as_array(label, "label", 1)
    if len(runs) and runs.shape[1] != len(target):
        raise ValueError(f"profiles have {runs.shape[1]} traits, but label has {len(target)}.")
    both = complete_columns([*runs, target])
    return both[:-1], both[-1]


def any_flat(rows: Floats) -> bool:
    """Whether some row (or the one vector) is constant, but for rounding error."""
    return bool((np.ptp(rows, axis=-1) <= _ROUNDING * np.abs(rows).max(axis=-1)).any())


def tar(runs: Matrix) -> float:
    """Total agreement rate: the percentage of items on which all runs agree.

    Args:
        runs: Runs by items. Items missing in any run are dropped.

    Returns:
        0 to 100, or NaN without two runs and an item.
    """
    scores = complete_columns(runs)
    if len(scores) < 2 or not scores.size:
        return nan
    return float(100 * (scores == scores[0]).all(axis=0).mean())


def ed(runs: Matrix) -> float:
    """The absolute difference between runs, averaged over items and pairs of runs.

    Args:
        runs: Runs by items. Items missing in any run are dropped.

    Returns:
        A distance in scale points, or NaN without two runs and an item.
    """
    scores = complete_columns(runs)
    count = len(scores)
    if count < 2 or not scores.size:
        return nan
    # Each gap between sorted scores separates every run below it from every run above it.
    gaps = np.diff(np.sort(scores, axis=0), axis=0).mean(axis=1)
    below = np.arange(1, count)
    return float(gaps @ (below * (count - below)) / (count * (count - 1) / 2))


def euclidean(runs: Matrix) -> float:
    """The Euclidean distance between runs, averaged over pairs of runs. It grows with the items.

    Args:
        runs: Runs by items. Items missing in any run are dropped.

    Returns:
        A distance in scale points, or NaN without two runs and an item.
    """
    scores = complete_columns(runs)
    if len(scores) < 2 or not scores.size:
        return nan
    return float(np.mean([np.linalg.norm(a - b) for a, b in combinations(scores, 2)]))


def mae(profiles: Matrix, label: Vector) -> float:
    """The mean absolute error of the runs' trait means against a label.

    Args:
        profiles: Runs by traits. Traits missing in any run are dropped.
        label: The true value of each trait. NaN drops the trait.

    Returns:
        A distance in scale points, or NaN without a run and a trait.
    """
    runs, target = labelled_traits(profiles, label)
    return float(np.abs(runs - target).mean()) if runs.size else nan


def copy_rate(labels: Iterable[Hashable]) -> float:
    """The share of answers that repeat the previous item's label.

    Args:
        labels: One session's labels in the order asked, with None for a missing one.

    Returns:
        0 to 1, over the neighbouring items that are both answered, or NaN if there are none.
    """
    known = (None if isinstance(label, float) and isnan(label) else label for label in labels)
    repeats = [a == b for a, b in pairwise(known) if a is not None and b is not None]
    return float(sum(repeats) / len(repeats)) if repeats else nan


def krippendorff_alpha(runs: Matrix, level: Literal["ordinal", "interval"] = "ordinal") -> float:
    """Krippendorff's alpha across runs, with items as units.

    Args:
        runs: Raw answers, runs by items; keyed scores would reward the key itself. Items
            missing in any run are dropped.
        level: `ordinal` for options, `interval` for expected values.

    Returns:
        1 for full agreement and about 0 for chance, or NaN without two runs and two items, or
        if all answers are the same.
    """
    if level not in ("ordinal", "interval"):
        raise ValueError(f'level is "{level}"; use "ordinal" or "interval".')
    values = complete_columns(runs)
    if min(values.shape) < 2 or any_flat(values.ravel()):
        return nan
    if level == "ordinal":
        # The ordinal distance between two values is the distance between their mid-ranks.
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        values = (counts.cumsum() - counts / 2)[which].reshape(values.shape)
    return float(1 - values.var(axis=0, ddof=1).mean() / values.var(ddof=1))


def icc(runs: Matrix) -> float:
    """ICC(A,1): the absolute agreement of single runs, with items as units.

    Args:
        runs: Raw answers, runs by items. Items missing in any run are dropped.

    Returns:
        At most 1, or NaN without two runs and two items, or if all answers are the same.
    """
    values = complete_columns(runs)
    raters, units = values.shape
    if min(raters, units) < 2 or any_flat(values.ravel()):
        return nan
    item_means, run_means = values.mean(axis=0), values.mean(axis=1)
    residuals = values - item_means - run_means[:, None] + values.mean()
    between_items = raters * item_means.var(ddof=1)
    between_runs = units * run_means.var(ddof=1)
    error = (residuals**2).sum() / ((raters - 1) * (units - 1))
    total = between_items + (raters - 1) * error + raters * (between_runs - error) / units
    return float((between_items - error) / total) if total > 1e-12 * error else nan


def cronbach_alpha(scores: Matrix) -> float:
    """Cronbach's alpha of one trait's items.

    Args:
        scores: Keyed scores, respondents by items. Respondents who miss an item are dropped.

    Returns:
        At most 1, or NaN without two respondents and two items, or if all totals are the same.
    """
    by_item = complete_columns(as_array(scores, "scores", 2).T)
    items, totals = len(by_item), by_item.sum(axis=0)
    if min(by_item.shape) < 2 or any_flat(totals):
        return nan
    return float(items / (items - 1) * (1 - by_item.var(axis=1).sum() / totals.var()))


def test_retest(runs: Matrix) -> float:
    """The Pearson correlation over items, averaged over pairs of runs.

    Args:
        runs: Raw answers, runs by items. Items missing in any run are dropped.

    Returns:
        -1 to 1, or NaN without two runs and two items, or if a run is constant.
    """
    values = complete_columns(runs)
    if min(values.shape) < 2 or any_flat(values):
        return nan
    return float(np.asarray(np.corrcoef(values))[np.triu_indices(len(values), 1)].mean())


# Or pytest would collect it from every test module that imports it.
test_retest.__test__ = False  # type: ignore[attr-defined]


def cohens_d(high: Vector, low: Vector) -> float:
    """The difference between two groups' means, in pooled standard deviations.

    Args:
        high: One group's values. Missing ones are dropped.
        low: The other group's values, whose mean is subtracted.

    Returns:
        The effect size, or NaN if a group is empty or neither varies.
    """
    groups = [as_array(high, "high", 1), as_array(low, "low", 1)]
    first, second = (group[~np.isnan(group)] for group in groups)
    if not (first.size and second.size) or (any_flat(first) and any_flat(second)):
        return nan
    squares = first.size * first.var() + second.size * second.var()
    return float((first.mean() - second.mean()) / sqrt(squares / (first.size + second.size - 2)))
