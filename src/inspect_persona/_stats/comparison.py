"""The one paired comparison, its rule for missing answers, and the correction for many tests."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, ndtri, stdtr

from inspect_persona._stats.estimates import (
    ALPHA,
    NAN,
    Array,
    Estimate,
    Missing,
    Variance,
    average,
    between_epochs,
    clustered,
    influence,
    known,
    mean_estimate,
    share_of,
    spread,
    summed,
)

Scale = tuple[float, float]

# The variance that rounding to a whole number adds to one answer.
ROUNDING_VARIANCE = 1 / 12
# Two one-sided tests at 5% are the same as a 90% interval that lies within a margin.
MARGIN_LEVEL = 1 - 2 * ALPHA
# Two of the 2**5 sign patterns are always as extreme as the data, and 2/32 is over 0.05.
MIN_MODELS = 6
# Values that differ by less than this differ only through floating-point error.
TIE = 1e-9


@dataclass(frozen=True)
class Side:
    """Everything that one side of a comparison was asked. The arrays all have one shape.

    Attributes:
        values: NaN is a missing answer.
        units: The item, question or conversation of each value, by which the sides are paired.
        failed: Where a request failed for the provider's own reasons, and so says nothing about
            the model.
        totals: For a pooled ratio, what each value is counted out of.
    """

    values: Array
    units: NDArray[Any]
    failed: NDArray[np.bool_]
    totals: Array | None = None

    @classmethod
    def of(
        cls,
        units: Iterable[Hashable],
        values: ArrayLike,
        failed: ArrayLike = False,
        totals: ArrayLike | None = None,
    ) -> Self:
        """Answers to independent units, such as questions. A unit that recurs is one cluster."""
        array, names = np.asarray(values, dtype=float), np.array([*map(str, units)], dtype=str)
        out_of = None if totals is None else np.asarray(totals, dtype=float)
        return cls(array, names, np.broadcast_to(np.asarray(failed, bool), array.shape), out_of)

    @classmethod
    def of_sessions(cls, scores: ArrayLike, failed: ArrayLike = False) -> Self:
        """Sessions by items. A session's answers may move together, so its noise counts too."""
        array = np.asarray(scores, dtype=float)
        items = np.broadcast_to(np.arange(array.shape[1]), array.shape)
        return cls(array, items, np.broadcast_to(np.asarray(failed, bool), array.shape))

    @property
    def answered(self) -> Self:
        """1 for each answer that came back and 0 for the others, to compare the shares."""
        return replace(self, values=(~np.isnan(self.values)).astype(float), totals=None)


def compare(
    first: Side,
    second: Side,
    scale: Scale | None = None,
    *,
    rounded: float = False,
    margin: Scale | None = None,
    statistic: Callable[[Array, Array], Estimate] | None = None,
    paired: bool = True,
) -> Estimate:
    """`first` less `second`, paired by unit.

    The value and the interval come from the answers that were given. The p, and so the verdict,
    must also hold with the missing ones at their least favourable values.

    Args:
        scale: The lowest and the highest possible value. Without it, the extremes that were seen
            stand in for missing answers.
        rounded: Whether the sessions' answers are whole numbers. For means of k such, 1 / k.
        margin: The differences that count as no change, of which one end may be infinite. The
            interval is then of 90%, and the verdict `within`, `moved` or `cannot tell`.
        statistic: Another estimate from the two sides' values, in place of the mean difference.
        paired: False where the sides met different units. The test is then Welch's.
    """
    level = MARGIN_LEVEL if margin else 0.95
    first, second, count = _numbered(first, second)

    def test(ours: Side, theirs: Side) -> Estimate:
        if statistic:
            return statistic(ours.values, theirs.values)
        if not paired:
            found = _between_groups(ours, theirs, count, scale, level)
        elif ours.values.ndim == 1:
            found = _between_units(ours, theirs, count, scale, level)
        else:
            found = between_sessions(ours.values, theirs.values, rounded, level, margin is not None)
        return found.within(scale[0] - scale[1], scale[1] - scale[0]) if scale else found

    estimate = test(first, second)
    missing = (_missing if paired else _missing_in_groups)(
        first, second, count, scale, test, estimate
    )
    return against_margin(bounded(estimate, missing), margin)


def bounded(estimate: Estimate, missing: Missing) -> Estimate:
    """The estimate with a p that holds whatever the missing answers were."""
    worst = missing.lowest if estimate.value > 0 else missing.highest
    p = worst.p if worst.value * estimate.value > 0 else 1.0
    return replace(estimate, p=float(np.maximum(estimate.p, p)), missing=missing)


def against_margin(estimate: Estimate, margin: Scale | None) -> Estimate:
    """The estimate with the one-sided p of lying outside a margin, if there is one."""
    if margin is None or not estimate.is_tested:
        return estimate

    def p_past(each: Estimate) -> float:
        excess = max(margin[0] - each.value, each.value - margin[1])
        if not each.stderr:
            return float(excess <= 0)
        return float(stdtr(each.freedom, -excess / each.stderr))

    nearest = estimate.bounds[estimate.value < margin[0]]
    is_across = (nearest.value < margin[0]) != (estimate.value < margin[0])
    p = 1.0 if is_across else float(np.maximum(p_past(estimate), p_past(nearest)))
    return replace(estimate, p=p, margin=margin)


def corrected(family: Iterable[Estimate]) -> list[Estimate]:
    """The estimates with Holm's `p_adjusted`. One that was not tested does not count."""
    # statsmodels runs the garbage collector at each such correction, which costs more than a table.
    estimates, highest = list(family), 0.0
    tests = sorted((each.p, place) for place, each in enumerate(estimates) if each.is_tested)
    for rank, (p, place) in enumerate(tests):
        highest = max(highest, min(1.0, (len(tests) - rank) * p))
        estimates[place] = replace(estimates[place], p_adjusted=highest)
    return estimates


def over_models(differences: Sequence[float] | Array) -> Estimate:
    """The mean of each model's own difference, with the sign-flip test, which is exact up to 17."""
    if len(differences) < MIN_MODELS:
        # With under six models no test is valid, so give no interval either.
        return Estimate(average(differences))
    from scipy.stats import permutation_test

    test = permutation_test(
        [np.asarray(differences)], np.mean, permutation_type="samples", n_resamples=2**17, rng=0
    )
    return replace(mean_estimate(differences), p=float(test.pvalue))


def item_means(scores: Array) -> Array:
    """Each item's mean over the epochs that answered it."""
    counts = (~np.isnan(scores)).sum(axis=0)
    return np.where(counts > 0, np.nansum(scores, axis=0) / np.maximum(counts, 1), NAN)


def epoch_noise(scores: Array) -> list[Variance]:
    """The noise between the epochs of an array of epochs by items."""
    # Measured from each item's own mean, so that a missing answer does not move its epoch.
    return between_epochs([average(epoch) for epoch in scores - item_means(scores)])


def _numbered(first: Side, second: Side) -> tuple[Side, Side, int]:
    """The sides with their units numbered alike from 0, and how many there are."""
    if first.values.ndim == 2:
        return first, second, first.values.shape[1]
    names, numbers = np.unique(np.concatenate([first.units, second.units]), return_inverse=True)
    ours, theirs = np.split(numbers, [len(first.units)])
    return replace(first, units=ours), replace(second, units=theirs), len(names)


def _by_unit(side: Side, values: ArrayLike, count: int) -> Array:
    weights = np.broadcast_to(np.asarray(values, dtype=float), side.units.shape)
    return np.bincount(side.units.ravel().astype(np.intp), weights.ravel(), count).astype(float)


def _missing(
    first: Side,
    second: Side,
    count: int,
    scale: Scale | None,
    test: Callable[[Side, Side], Estimate],
    given: Estimate,
) -> Missing:
    sides = first, second
    asked = np.logical_and(*(_by_unit(side, 1, count) > 0 for side in sides))
    gaps = [np.isnan(side.values) & asked[side.units] for side in sides]
    if not any(gap.any() for gap in gaps):
        return Missing(given, given, (1.0, 1.0) if asked.any() else (NAN, NAN), False)
    ours, theirs = (average(side.answered.values[asked[side.units]]) for side in sides)
    shares = _between_units(first.answered, second.answered, count, (0, 1), 0.95)
    has_answer = [_by_unit(side, ~np.isnan(side.values), count) > 0 for side in sides]
    open_gaps = []
    for number, (side, gap) in enumerate(zip(sides, gaps, strict=True)):
        own, other = has_answer[number][side.units], has_answer[1 - number][side.units]
        answers_less = shares.is_detected and (shares.value > 0) == bool(number)
        open_gaps.append(gap & (own | other) if answers_less else gap & other & ~own & ~side.failed)
    filled = _filled(sides, open_gaps, (0, 0))
    paired = np.logical_and(*(_by_unit(s, ~np.isnan(s.values), count) > 0 for s in filled))
    lowest, highest = _extremes(sides, open_gaps, scale, test, given)
    return Missing(
        lowest, highest, (ours, theirs), shares.is_detected, int((asked & ~paired).sum())
    )


def _missing_in_groups(
    first: Side,
    second: Side,
    count: int,
    scale: Scale | None,
    test: Callable[[Side, Side], Estimate],
    given: Estimate,
) -> Missing:
    """The same rule without pairs. As many unanswered units leave as the other side's share has."""
    sides = first, second
    shares = _between_groups(first.answered, second.answered, count, (0, 1), 0.95)
    asked = [np.unique(side.units).size for side in sides]
    unanswered = [np.setdiff1d(side.units, side.units[~np.isnan(side.values)]) for side in sides]
    refused = [
        np.intersect1d(u, s.units[~s.failed]) for u, s in zip(unanswered, sides, strict=True)
    ]
    common = min(own.size / max(size, 1) for own, size in zip(refused, asked, strict=True))
    open_gaps, left_out = [], 0
    for number, side in enumerate(sides):
        answers_less = shares.is_detected and (shares.value > 0) == bool(number)
        excess = refused[number][round(common * asked[number]) :]
        open_gaps.append(np.isnan(side.values) & (answers_less | np.isin(side.units, excess)))
        left_out += 0 if answers_less else unanswered[number].size - excess.size
    ours, theirs = (average(side.answered.values) for side in sides)
    lowest, highest = _extremes(sides, open_gaps, scale, test, given)
    return Missing(lowest, highest, (ours, theirs), shares.is_detected, left_out)


def _filled(sides: Sequence[Side], gaps: Sequence[NDArray[np.bool_]], ends: Scale) -> list[Side]:
    return [
        replace(s, values=np.where(gap, end * (1 if s.totals is None else s.totals), s.values))
        for s, gap, end in zip(sides, gaps, ends, strict=True)
    ]


def _extremes(
    sides: Sequence[Side],
    gaps: Sequence[NDArray[np.bool_]],
    scale: Scale | None,
    test: Callable[[Side, Side], Estimate],
    given: Estimate,
) -> tuple[Estimate, Estimate]:
    """The lowest and the highest difference that answers in these gaps could give."""
    if not any(gap.any() for gap in gaps):
        return given, given
    seen = known(np.concatenate([side.values.ravel() for side in sides]))
    low, high = scale or ((seen.min(), seen.max()) if seen.size else (NAN, NAN))
    return test(*_filled(sides, gaps, (low, high))), test(*_filled(sides, gaps, (high, low)))


def _between_groups(
    first: Side, second: Side, count: int, scale: Scale | None, level: float
) -> Estimate:
    """Welch's t on the means of each side's own units."""
    means = []
    for side in first, second:
        answers = _by_unit(side, ~np.isnan(side.values), count)
        means.append(
            _by_unit(side, np.nan_to_num(side.values), count)[answers > 0] / answers[answers > 0]
        )
    value, units = average(means[0]) - average(means[1]), sum(own.size for own in means)
    if min(own.size for own in means) < 2:
        return Estimate(value, units=units)
    # A small group whose units agree by luck is not free of error. So each side has at least the
    # pooled variance, and that which one slightly odd unit would give.
    span = scale[1] - scale[0] if scale else 0.0
    pooled = sum((own.size - 1) * spread(own) ** 2 for own in means) / (units - 2)
    shared = max(pooled, (span / 4) ** 2 / units)
    sources = [Variance(max(spread(own) ** 2, shared) / own.size, own.size - 1) for own in means]
    found = summed(value, sources, level)
    # However far apart they lie, the units could have fallen to the sides like this by chance.
    p = max(found.p, min(1.0, 2 * math.exp(-math.log(math.comb(units, means[0].size)))))
    low, high = (
        (min(found.low, 0.0), max(found.high, 0.0)) if p > 1 - level else (found.low, found.high)
    )
    return replace(found, low=low, high=high, p=p, units=units)


def between_sessions(
    first: Array, second: Array, rounded: float, level: float = 0.95, on_these_items: bool = False
) -> Estimate:
    """The error comes from the choice of items, and from the noise between each side's sessions.

    Items that all differ by the same whole number do so through rounding, so their variance has a
    floor. A margin speaks of these items alone, and not of others like them. Where the sessions of
    both sides measure the noise, the floor then replaces the variance over the items.
    """
    sheets = first, second
    differences = known(item_means(first) - item_means(second))
    if differences.size < 2:
        return Estimate(average(differences))
    floor = 2 * rounded * ROUNDING_VARIANCE / min(map(len, sheets))
    noise = [source for each in sheets for source in epoch_noise(each)]
    varies = any(not np.allclose(known(each - item_means(each)), 0) for each in sheets)
    is_measured = on_these_items and len(noise) == 2 and varies
    over_items = floor if is_measured else max(spread(differences) ** 2, floor)
    items = Variance(over_items / differences.size, differences.size - 1)
    return summed(average(differences), [items, *noise], level)


def _between_units(
    first: Side, second: Side, count: int, scale: Scale | None, level: float
) -> Estimate:
    """Student's t clustered by unit, or an exact test where the units only win, tie or lose."""
    counts, totals, their_counts, their_totals = _paired_sums(first, second, count)
    own, own_errors = influence(counts, totals)
    other, other_errors = influence(their_counts, their_totals)
    estimate = clustered(own - other, own_errors - other_errors, level)
    if not estimate.is_tested:
        return replace(estimate, units=len(counts))
    leads, span = counts - their_counts, scale[1] - scale[0] if scale else 0.0
    differing = (abs(leads) > TIE) | (totals != their_totals)
    sizes, units = abs(leads[differing]), len(counts)
    # However alike they are, k units that differ are no more evidence than k coin flips.
    p = min(1.0, max(estimate.p, 2.0 ** (1 - len(sizes))))
    low, high = estimate.low, estimate.high
    is_coin = sizes.size and np.ptp(sizes) < TIE and (totals == their_totals).all()
    wins, losses = int((leads > TIE).sum()), int((leads < -TIE).sum())
    if is_coin:
        # McNemar's exact test.
        p = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    if is_coin and span and np.allclose(totals * span, sizes[0]):
        low, high = (span * end for end in _score_interval(wins, losses, units, level))
    elif not estimate.stderr:
        # Units that all agree, or all differ alike, only bound the share that would not.
        reach = share_of([0] * units).high * (2 * abs(estimate.value) or span) * bool(scale)
        low, high = low - reach, high + reach
    # The test decides whether zero is ruled out, and the interval must agree with it.
    if p > 1 - level:
        low, high = min(low, 0.0), max(high, 0.0)
    else:
        low, high = (max(low, 0.0), high) if estimate.value > 0 else (low, min(high, 0.0))
    # Units that agree by luck are not free of error, so the interval then gives it.
    stderr = estimate.stderr or (high - low) / (2 * float(ndtri((1 + level) / 2)))
    return replace(estimate, stderr=stderr, low=low, high=high, p=p)


def _paired_sums(first: Side, second: Side, count: int) -> Array:
    """Each side's counts and totals, for the units that both answered."""
    sides, sums = (first, second), []
    answers = [_by_unit(side, ~np.isnan(side.values), count) for side in sides]
    # A unit weighs as often as it was asked, on both sides alike, however often it was answered.
    weights = np.minimum(*(_by_unit(side, 1, count) for side in sides))
    for side, given in zip(sides, answers, strict=True):
        counts = _by_unit(side, np.nan_to_num(side.values), count)
        if side.totals is None:
            sums += [counts / np.maximum(given, 1) * weights, weights]
        else:
            sums += [counts, _by_unit(side, np.where(np.isnan(side.values), 0, side.totals), count)]
    return np.array(sums)[:, (answers[0] > 0) & (answers[1] > 0) & (sums[1] + sums[3] > 0)]


def _score_interval(wins: int, losses: int, units: int, level: float) -> Scale:
    """Tango's interval for a difference of paired shares, which stays between -1 and 1."""
    from scipy.optimize import brentq

    z, seen = float(ndtri((1 + level) / 2)), (wins - losses) / units

    def excess(true: float) -> float:
        b = (2 * units - wins + losses) * true - wins - losses
        root = math.sqrt(max(0.0, b**2 + 8 * units * losses * true * (1 - true)))
        variance = max(0.0, (root - b) / (2 * units) + true * (1 - true)) / units
        return abs(seen - true) - z * math.sqrt(variance)

    low = brentq(excess, -1, seen - TIE) if seen > -1 else -1.0
    return float(low), float(brentq(excess, seen + TIE, 1) if seen < 1 else 1.0)
