"""Trait and facet scores, and their differences, with intervals."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.instruments import percentile
from inspect_persona._questionnaire.record import (
    MIN_COVERAGE,
    Answer,
    SessionRecord,
    coverage,
    covered_mean,
    failures,
    inventory,
    matrix,
    trait_mask,
    traits_of,
)
from inspect_persona._stats.comparison import (
    ROUNDING_VARIANCE,
    Scale,
    Side,
    compare,
    epoch_noise,
    item_means,
)
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    Variance,
    average,
    by_cluster,
    clustered,
    influence,
    known,
    mean_estimate,
    spread,
    summed,
    t_interval,
)

Epochs = Sequence[SessionRecord]

# Batches and servers move an expected value by less than this from one call to the next.
_JITTER = 0.01


def are_identical(epochs: Epochs) -> bool:
    """Whether the epochs of one session all gave the same answers."""
    answers = matrix(epochs, "raw")
    return bool(np.allclose(answers, answers[0], rtol=0, atol=_JITTER, equal_nan=True))


def is_sampled(record: SessionRecord) -> bool:
    """Whether a repeat of the session is a fresh draw, by its settings."""
    is_warm = record.temperature != 0 or record.temperature_sent is False
    return is_warm and is_rounded(record)


def distinct(epochs: Epochs) -> Epochs:
    """The epochs that count. Identical ones that sampled nothing measure no noise, and are one."""
    if len(epochs) > 1 and not is_sampled(epochs[0]) and are_identical(epochs):
        return epochs[:1]
    return epochs


def why_untested(*sides: Epochs) -> str:
    """Why no test is valid and what to run instead, or nothing. A side is one session's epochs.

    The answers of one conversation move together. So with `history` or `battery`, one session a
    side cannot tell a real difference from the luck of that conversation.
    """
    for epochs in sides:
        if epochs and epochs[0].context != "stateless" and len(distinct(epochs)) < 2:
            cure = "run with --epochs 3 --temperature 0.7"
            if epochs[0].readout == "probabilities":
                cure = f"readout=probabilities never varies, so use readout=text and {cure}"
            needs = f"context={epochs[0].context} needs two epochs that can differ"
            return f"Not tested: {needs}; {cure}."
    return ""


def ignores_temperature(epochs: Epochs) -> bool:
    """Whether epochs at a temperature above 0 are so alike as to show no sign of it."""
    return (
        len(epochs) > 1
        and bool(epochs[0].temperature)
        and is_sampled(epochs[0])
        and are_identical(epochs)
        and coverage(matrix(epochs, "raw")) > 0
    )


# Words of four letters or more that describe no trait: grammar, and the frame of our own prompts.
_FRAME = frozenset(
    """about after also always answer around been being character could does down each else even
    ever every extremely fairly feel from give have high into just keep less like made make many
    more most much myself never often only other others over people person personality quite rarely
    same should slightly some someone stay such take than that their them then there these they
    thing things this those time times until very well were what when where which while will with
    without would your yourself""".split()  # noqa: SIM905
)
# Chinese, Japanese and Thai have no spaces, so there a pair of characters stands for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]{{4,}})")


def marker_words(text: str) -> frozenset[str]:
    """The words of a text that could carry a trait."""
    return frozenset("".join(found) for found in _WORD.findall(text.casefold())) - _FRAME


def circular_items(records: Epochs) -> set[int] | None:
    """The items that share a marker word with any of the prompts. None if a record does not say."""
    answers = [answer for record in records if record.prompt for answer in record.answers]
    if any(answer.circular is None for answer in answers):
        return None
    return {answer.item for answer in answers if answer.circular}


def circular_share(records: Epochs, trait: str) -> float:
    """The share of one trait's items that are circular."""
    circular = circular_items(records)
    items = [answer.item for answer in records[0].answers if answer.trait == trait]
    return NAN if circular is None else len(circular.intersection(items)) / len(items)


def _units(items: Sequence[Answer]) -> list[str]:
    """Each item's facet, or the item itself where the trait has no facets."""
    has_facets = len({item.facet for item in items}) > 1
    return [(has_facets and item.facet) or f"item {item.item}" for item in items]


def over_facets(values: Array, items: Sequence[Answer]) -> Estimate:
    """The mean of one trait's item values, with its uncertainty over the trait's content."""
    facets = group_by(range(len(items)), _units(items).__getitem__)
    across = mean_estimate([average(values[own]) for own in facets.values()])
    return t_interval(average(values), across.stderr, across.units)


def is_rounded(record: SessionRecord) -> bool:
    """Whether its answers are whole numbers, and not expected values."""
    return record.readout != "probabilities"


def _with_noise(
    over_content: Estimate, scores: Array, first: SessionRecord, items: float | None = None
) -> Estimate:
    """A mean's estimate, with the noise between its epochs and a floor for rounded answers."""
    items = items or known(item_means(scores)).size
    if math.isnan(over_content.stderr):
        return over_content
    floor = ROUNDING_VARIANCE / items if is_rounded(first) else 0.0
    content = Variance(max(over_content.stderr**2, floor), over_content.freedom)
    return summed(over_content.value, [content, *epoch_noise(scores)])


def trait_scores(epochs: Epochs, trait: str) -> tuple[Array, list[Answer]]:
    return matrix(epochs, "score", trait), inventory(epochs[0], trait)


def trait_side(epochs: Epochs, trait: str, without: Collection[int] = ()) -> Side:
    """One trait's answers, as a side of a comparison. `without` has the items to leave out."""
    scores, items = trait_scores(epochs, trait)
    kept = [each.item not in without for each in items]
    return Side.of_sessions(scores[:, kept], failures(epochs, trait)[:, kept])


def _mean(scores: Array, items: Sequence[Answer], first: SessionRecord) -> Estimate:
    return _with_noise(over_facets(item_means(scores), items), scores, first)


def trait_mean(epochs: Epochs, trait: str) -> Estimate:
    """One trait of one session, with each item averaged over the given epochs first."""
    scores, items = trait_scores(epochs, trait)
    if coverage(scores) < MIN_COVERAGE:
        return Estimate()
    return _mean(scores, items, epochs[0]).within(*epochs[0].bounds)


def from_midpoint(epochs: Epochs, trait: str) -> Estimate:
    """How far a trait lies above the middle of the scale, whatever its missing answers were."""
    first, side = epochs[0], trait_side(epochs, trait)
    if coverage(side.values) < MIN_COVERAGE:
        return Estimate()
    items = inventory(first, trait)

    def gap(scores: Array, middle: Array) -> Estimate:
        return _mean(scores - middle, items, first).within(-first.span / 2, first.span / 2)

    midpoint = Side.of_sessions(np.full_like(side.values, first.midpoint))
    return compare(side, midpoint, first.bounds, statistic=gap)


def session_means(record: SessionRecord) -> dict[str, float]:
    """Each trait's mean in one session, which is NaN where too few items were answered."""
    scores = matrix([record], "score")[0]
    return {trait: covered_mean(scores[trait_mask(record, trait)]) for trait in traits_of(record)}


def epoch_sd(epochs: Epochs, trait: str) -> float:
    return spread([covered_mean(epoch) for epoch in matrix(epochs, "score", trait)])


def out_of_50(record: SessionRecord, mean: float) -> float:
    return 50 * mean / record.bounds[1] if record.bounds[1] > 0 else NAN


def balanced_mean(epochs: Epochs, trait: str) -> Estimate:
    """The average of the positive and the reversed items' means, clustered by facet."""
    scores, items = trait_scores(epochs, trait)
    if coverage(scores) < MIN_COVERAGE:
        return Estimate()
    values, is_reversed = item_means(scores), np.array([item.reversed for item in items])
    keys = [~np.isnan(values) & (is_reversed == key) for key in (False, True)]
    (positive, ours), (negative, theirs) = (
        influence(*by_cluster(_units(items), np.where(kept, values, 0), kept)) for kept in keys
    )
    balanced, counts = (positive + negative) / 2, [int(kept.sum()) for kept in keys]
    # A lone item of either key shows no spread.
    if min(counts) < 2:
        return Estimate(balanced)
    weights = np.where(is_reversed, 1 / counts[1], 1 / counts[0]) * sum(counts) / 2
    effective_items = 4 / (1 / counts[0] + 1 / counts[1])
    over_content = clustered(balanced, (ours + theirs) / 2)
    estimate = _with_noise(over_content, scores * weights, epochs[0], effective_items)
    return estimate.within(*epochs[0].bounds)


def among_people(record: SessionRecord, trait: str, mean: Estimate) -> Estimate:
    """A mean's percentile, where norms apply."""
    if math.isnan(mean.value) or not comparable_to_norms(record):
        return Estimate()
    value, low, high = (
        percentile(record.instrument, trait, score) for score in (mean.value, mean.low, mean.high)
    )
    return Estimate(value, low=low, high=high)


def comparable_to_norms(record: SessionRecord) -> bool:
    return record.has_norms and is_rounded(record) and record.scale == "accuracy"


def facet_scores(epochs: Epochs) -> dict[tuple[str, str], Array]:
    """The scores of each facet's items, under the names of its trait and itself."""
    scores, items = matrix(epochs, "score"), inventory(epochs[0])
    columns = group_by(range(len(items)), lambda n: (items[n].trait, items[n].facet))
    return {
        (trait, facet): scores[:, own]
        for trait in traits_of(epochs[0])
        for (owner, facet), own in columns.items()
        if owner == trait and facet
    }


def facet_mean(scores: Array, first: SessionRecord) -> Estimate:
    """The mean of one of `facet_scores`, with its uncertainty over the facet's items."""
    if coverage(scores) < MIN_COVERAGE:
        return Estimate()
    return _with_noise(mean_estimate(item_means(scores)), scores, first).within(*first.bounds)


def trait_difference(
    first: Epochs,
    second: Epochs,
    trait: str,
    *,
    margin: Scale | None = None,
    without: Collection[int] = (),
) -> Estimate:
    """`first` less `second` on one trait. Each is the epochs of one session.

    It has no interval and no p where `why_untested` gives a reason. It does not look at flags.

    Args:
        margin: The differences that count as no change, as in `compare`.
        without: The numbers of items to leave out.
    """
    if min(coverage(matrix(side, "score", trait)) for side in (first, second)) < MIN_COVERAGE:
        return Estimate()
    ours, theirs = (trait_side(distinct(side), trait, without) for side in (first, second))
    estimate = compare(ours, theirs, first[0].bounds, rounded=is_rounded(first[0]), margin=margin)
    return Estimate(estimate.value) if why_untested(first, second) else estimate


def facet_difference(first: Epochs, second: Epochs, trait: str) -> Estimate:
    """The same with an interval over the facets alone: does it hold across the trait's content?"""
    (ours, items), (theirs, _) = trait_scores(first, trait), trait_scores(second, trait)
    if min(coverage(ours), coverage(theirs)) < MIN_COVERAGE:
        return Estimate()
    differences = item_means(ours) - item_means(theirs)
    estimate = over_facets(differences, items)
    floor = 2 * ROUNDING_VARIANCE / known(differences).size if is_rounded(first[0]) else 0.0
    stderr = float(np.maximum(estimate.stderr, math.sqrt(floor)))
    return t_interval(estimate.value, stderr, estimate.units).within(-first[0].span, first[0].span)
