"""Figures with 95% intervals over the unit that varies, and the verdicts that they support."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

Array = NDArray[np.float64]

NAN = math.nan
ALPHA = 0.05
BLOCKS = 4
Z_95 = 1.959964
_ROUNDING = 1e-12


class Verdict(StrEnum):
    """What a result allows us to say. The gate, the tables and the report all read this."""

    HIGHER = "higher"
    LOWER = "lower"
    NO_DIFFERENCE = "no detectable difference"
    WITHIN = "within"
    MOVED = "moved"
    YES = "yes"
    NO = "no"
    CANNOT_TELL = "cannot tell"
    MEASURED = "measured"
    """A figure that describes, and was put to no test."""


class Missing(NamedTuple):
    """What the answers that did not come back could do to a difference."""

    lowest: "Estimate"
    highest: "Estimate"
    answered: tuple[float, float]
    """The share of each side's questions."""
    sides_differ: bool
    """Whether one side is shown to answer less than the other."""
    left_out: int = 0
    """The units that neither side answered, or that a failed request left without a pair."""


@dataclass(frozen=True)
class Estimate:
    value: float = NAN
    stderr: float = NAN
    low: float = NAN
    high: float = NAN
    p: float = NAN
    """Two-sided, with missing answers at their least favourable values."""
    units: int = 0
    freedom: float = NAN
    """The degrees of freedom of its t interval."""
    p_adjusted: float = NAN
    missing: Missing | None = None
    margin: tuple[float, float] | None = None
    """The differences that count as no change. `p` is then that of lying outside them."""
    null: float = 0.0
    """The value that `p` tests it against."""

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.p)

    @property
    def is_detected(self) -> bool:
        """Whether it passes the one threshold, after its family's correction if it had one."""
        return (self.p if math.isnan(self.p_adjusted) else self.p_adjusted) <= ALPHA

    @property
    def bounds(self) -> tuple["Estimate", "Estimate"]:
        """The lowest and the highest that its missing answers could have made it."""
        return (self.missing.lowest, self.missing.highest) if self.missing else (self, self)

    @property
    def verdict(self) -> Verdict:
        if not self.is_tested:
            return Verdict.CANNOT_TELL
        if self.margin:
            ends = [end for each in (self, *self.bounds) for end in (each.low, each.high)]
            is_inside = all(self.margin[0] <= end <= self.margin[1] for end in ends)
            unsettled = Verdict.WITHIN if is_inside else Verdict.CANNOT_TELL
            return Verdict.MOVED if self.is_detected else unsettled
        if self.is_detected:
            return Verdict.HIGHER if self.value > self.null else Verdict.LOWER
        # Missing answers that could hide a difference, or that undid one, leave the question open.
        is_open = self.missing and (
            self.missing.sides_differ
            or (self.p > ALPHA and any(each.is_detected for each in self.bounds))
        )
        return Verdict.CANNOT_TELL if is_open else Verdict.NO_DIFFERENCE

    def counted_from(self, null: float) -> "Estimate":
        """A difference from a fixed level, such as an even chance, as the figure itself."""
        missing = self.missing and self.missing._replace(
            lowest=self.missing.lowest.counted_from(null),
            highest=self.missing.highest.counted_from(null),
        )
        value, low, high = self.value + null, self.low + null, self.high + null
        return replace(self, value=value, low=low, high=high, missing=missing, null=null)

    def withheld(self) -> "Estimate":
        """The figure without a verdict, as for answers that failed a check."""
        return replace(self, p=NAN, p_adjusted=NAN)

    @property
    def variance(self) -> "Variance":
        return Variance(self.stderr**2, self.freedom)

    def within(self, low: float, high: float) -> "Estimate":
        return replace(
            self, low=float(np.maximum(self.low, low)), high=float(np.minimum(self.high, high))
        )


class Variance(NamedTuple):
    """One source of a figure's error: its share of the squared standard error, and its freedom."""

    size: float
    freedom: float


def t_interval(value: float, stderr: float, units: int, level: float = 0.95) -> Estimate:
    return replace(summed(value, [Variance(stderr**2, units - 1)], level), units=units)


def summed(value: float, sources: Sequence[Variance], level: float = 0.95) -> Estimate:
    """A figure with several independent sources of error, on Satterthwaite's degrees of freedom."""
    variance = sum(source.size for source in sources)
    if math.isnan(value + variance) or not all(source.freedom > 0 for source in sources):
        return Estimate(value)
    stderr, freedom = math.sqrt(variance), sources[0].freedom
    if stderr < _ROUNDING:
        value = 0.0 if abs(value) < _ROUNDING else value
        return Estimate(value, 0.0, value, value, float(value == 0), int(freedom) + 1, freedom)
    freedom = variance**2 / sum(source.size**2 / source.freedom for source in sources)
    half = float(stdtrit(freedom, (1 + level) / 2)) * stderr
    p = 2 * float(stdtr(freedom, -abs(value) / stderr))
    units = int(freedom + _ROUNDING) + 1
    return Estimate(value, stderr, value - half, value + half, p, units, freedom)


def between_epochs(figures: ArrayLike) -> list[Variance]:
    """The noise of a mean over epochs, from each epoch's own figure. One epoch shows none."""
    array = known(figures)
    return [Variance(spread(array) ** 2 / array.size, array.size - 1)] if array.size > 1 else []


def known(values: ArrayLike) -> Array:
    array = np.asarray(values, dtype=float)
    return np.extract(~np.isnan(array), array)


def average(values: ArrayLike) -> float:
    """The mean of what is known, or NaN."""
    array = known(values)
    return float(array.mean()) if array.size else NAN


def spread(values: ArrayLike) -> float:
    """The sample standard deviation of what is known, or NaN."""
    array = known(values)
    return float(array.std(ddof=1)) if array.size > 1 else NAN


def mean_estimate(values: ArrayLike, level: float = 0.95) -> Estimate:
    """The mean of independent values."""
    array = known(values)
    return t_interval(average(array), spread(array) / math.sqrt(array.size or 1), array.size, level)


def over_blocks(
    statistic: Callable[[NDArray[np.intp]], float], items: int, blocks: int = BLOCKS
) -> Estimate:
    """A statistic of items, jackknifed over four consecutive blocks of them.

    With history each answer depends on the one before, so single items are not independent.
    For a mean over equal blocks this is the t interval of the block means.

    Args:
        statistic: Computes the figure from the positions of the items to use.
        items: How many items there are.
        blocks: More of them give a finer standard error, on the same degrees of freedom.
    """
    positions = np.arange(items)
    if items < BLOCKS:
        return Estimate(statistic(positions))
    without = [statistic(np.delete(positions, b)) for b in np.array_split(positions, blocks)]
    return t_interval(statistic(positions), float(np.std(without)) * math.sqrt(blocks - 1), BLOCKS)


def mean_over_blocks(values: Array) -> Estimate:
    """The mean of an array of epochs by items."""
    return over_blocks(lambda kept: average(values[:, kept]), values.shape[1])


def share_over_blocks(outcomes: Array) -> Estimate:
    """The same for outcomes of 0 or 1. Where the blocks agree exactly, Wilson's over the items."""
    estimate = mean_over_blocks(outcomes)
    if estimate.stderr == 0:
        return share_of([estimate.value] * int((~np.isnan(outcomes)).any(axis=0).sum()))
    return estimate.within(0, 1)


def difference_over_blocks(statistic: Callable[[NDArray[np.intp]], float], items: int) -> Estimate:
    """The same for a difference. Four blocks can agree by luck, and then the items stand in."""
    estimate = over_blocks(statistic, items)
    return over_blocks(statistic, items, items) if estimate.p == 0 else estimate


def influence(counts: Array, totals: Array) -> tuple[float, Array]:
    """A pooled ratio, and each cluster's contribution to its error."""
    if not totals.sum():
        return NAN, np.full(len(totals), NAN)
    ratio = float(counts.sum() / totals.sum())
    return ratio, (counts - ratio * totals) / totals.sum()


def clustered(value: float, contributions: Array, level: float = 0.95) -> Estimate:
    size = len(contributions)
    variance = float((contributions**2).sum()) * size / (size - 1) if size > 1 else NAN
    return t_interval(value, math.sqrt(variance), size, level)


def by_cluster(clusters: Sequence[str], *columns: ArrayLike) -> list[Array]:
    """Each column summed within clusters."""
    _, index = np.unique(np.asarray(clusters, dtype=str), return_inverse=True)
    return [np.bincount(index, np.asarray(each, dtype=float)).astype(float) for each in columns]


def ratio(counts: Array, totals: Array) -> Estimate:
    """The pooled ratio of counts to totals, which are given per cluster."""
    return clustered(*influence(counts[totals > 0], totals[totals > 0]))


def share(counts: Array, totals: Array) -> Estimate:
    """A `ratio` from 0 to 1, with Wilson's interval so that 0 of 5 is not reported as certain."""
    estimate = ratio(counts, totals)
    p, size = estimate.value, float(estimate.units)
    if not size:
        return estimate
    if estimate.stderr > 0:
        size = min(p * (1 - p) / estimate.stderr**2, float(totals.sum()))
    centre = (p + Z_95**2 / (2 * size)) / (1 + Z_95**2 / size)
    half = Z_95 * math.sqrt(p * (1 - p) / size + Z_95**2 / (4 * size**2)) / (1 + Z_95**2 / size)
    return replace(estimate, low=min(p, centre - half), high=max(p, centre + half)).within(0, 1)


def share_by(clusters: Sequence[str], counts: ArrayLike, totals: ArrayLike = 1) -> Estimate:
    """A `share` from single outcomes, each in a cluster. One that is NaN is left out."""
    given = np.where(np.isnan(counts), 0, totals)
    return share(*by_cluster(clusters, np.nan_to_num(counts), given))


def share_of(outcomes: ArrayLike) -> Estimate:
    """The share of independent outcomes, each from 0 to 1."""
    array = known(outcomes)
    return share(array, np.ones_like(array))
