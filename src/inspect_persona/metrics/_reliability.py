"""The standard coefficients of reliability and effect size."""

from math import nan, sqrt
from typing import Literal

import numpy as np

from ._arrays import Matrix, Vector, any_flat, as_array, complete_columns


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
