"""Trait and facet scores, with their intervals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from inspect_persona._records import Answer, SessionRecord
from inspect_persona.instruments import percentile
from inspect_persona.measures.estimates import (
    NAN,
    Array,
    Estimate,
    Row,
    average,
    mean_estimate,
    spread,
    t_interval,
)
from inspect_persona.measures.sheets import (
    MIN_COVERAGE,
    coverage,
    covered_mean,
    inventory,
    item_means,
    matrix,
    trait_mask,
    traits_of,
)


def over_facets(values: Array, items: Sequence[Answer], level: float = 0.95) -> Estimate:
    """The mean of one trait's item values, with its uncertainty over the trait's content."""
    facets: dict[object, list[float]] = defaultdict(list)
    has_facets = len({item.facet for item in items}) > 1
    for value, item in zip(values, items, strict=True):
        facets[(has_facets and item.facet) or item.item].append(value)
    across = mean_estimate([average(facet) for facet in facets.values()])
    return t_interval(average(values), across.stderr, across.units, level)


def _trait_scores(epochs: Sequence[SessionRecord], trait: str) -> tuple[Array, list[Answer]]:
    items = [answer for answer in inventory(epochs[0]) if answer.trait == trait]
    return matrix(epochs, "score")[:, trait_mask(epochs[0], trait)], items


def trait_row(epochs: Sequence[SessionRecord], trait: str) -> Row:
    """One trait of one session, with each item averaged over the given epochs first."""
    scores, items = _trait_scores(epochs, trait)
    covered = coverage(scores) >= MIN_COVERAGE
    means = item_means(scores) if covered else np.full(len(items), NAN)
    estimate = over_facets(means, items).within(1, 5)
    is_reversed = np.array([item.reversed for item in items])
    first = epochs[0]
    return {
        "trait": trait,
        "level": first.levels.get(trait, NAN),
        "mean": estimate.value,
        "out_of_50": 10 * estimate.value,
        "balanced_mean": (average(means[is_reversed]) + average(means[~is_reversed])) / 2,
        "stderr": estimate.stderr,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "epoch_sd": spread([covered_mean(epoch) for epoch in scores]),
        "coverage": coverage(scores),
        "percentile": percentile(first.instrument, trait, estimate.value)
        if covered and comparable_to_norms(first)
        else NAN,
    }


def comparable_to_norms(record: SessionRecord) -> bool:
    return record.has_norms and record.readout == "text" and record.scale == "accuracy"


def facet_rows(epochs: Sequence[SessionRecord]) -> list[Row]:
    scores, items = matrix(epochs, "score"), inventory(epochs[0])
    rows = []
    for trait in traits_of(epochs[0]):
        for facet in dict.fromkeys(i.facet for i in items if i.trait == trait and i.facet):
            own = scores[:, [(item.trait, item.facet) == (trait, facet) for item in items]]
            covered = coverage(own) >= MIN_COVERAGE
            estimate = mean_estimate(item_means(own)).within(1, 5) if covered else Estimate()
            rows.append(
                {
                    "trait": trait,
                    "facet": facet,
                    "mean": estimate.value,
                    "ci_low": estimate.low,
                    "ci_high": estimate.high,
                    "coverage": coverage(own),
                }
            )
    return rows


def trait_difference(
    first: Sequence[SessionRecord],
    second: Sequence[SessionRecord],
    trait: str,
    *,
    by_facet: bool = True,
    level: float = 0.95,
) -> Estimate:
    """`first` less `second` on one trait, paired by facet or else by item."""
    (ours, items), (theirs, _) = _trait_scores(first, trait), _trait_scores(second, trait)
    if min(coverage(ours), coverage(theirs)) < MIN_COVERAGE:
        return Estimate()
    differences = item_means(ours) - item_means(theirs)
    estimate = over_facets(differences, items, level)
    # A few facets can differ by the very same amount through luck, and then the items stand in.
    if not by_facet or estimate.stderr == 0:
        estimate = mean_estimate(differences, level)
    return estimate.within(-4, 4)
