"""Trait and facet scores, and their differences, with intervals."""

import math
import re
from collections import defaultdict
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
    inventory,
    matrix,
    scale_columns,
    trait_mask,
    traits_of,
)
from inspect_persona._stats.comparison import ROUNDING_VARIANCE, epoch_noise, item_means
from inspect_persona._stats.differences import paired_difference
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    Row,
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

# Batches and servers move an expected value by less than this from one call to the next.
_JITTER = 0.01


def are_identical(epochs: Sequence[SessionRecord]) -> bool:
    """Whether the epochs of one session all gave the same answers."""
    answers = matrix(epochs, "raw")
    return bool(np.allclose(answers, answers[0], rtol=0, atol=_JITTER, equal_nan=True))


def is_sampled(record: SessionRecord) -> bool:
    """Whether a repeat of the session is a fresh draw, by its settings."""
    is_warm = record.temperature != 0 or record.temperature_sent is False
    return is_warm and record.readout != "probabilities"


def distinct(epochs: Sequence[SessionRecord]) -> Sequence[SessionRecord]:
    """The epochs that count. Identical ones that sampled nothing measure no noise, and are one."""
    if len(epochs) > 1 and not is_sampled(epochs[0]) and are_identical(epochs):
        return epochs[:1]
    return epochs


def why_untested(*sides: Sequence[SessionRecord]) -> str:
    """Why no test is valid and what to run instead, or nothing. A side is one session's epochs."""
    for epochs in sides:
        if epochs and epochs[0].context != "stateless" and len(distinct(epochs)) < 2:
            return advice(epochs[0])
    return ""


def advice(record: SessionRecord) -> str:
    cure = "run with --epochs 3 --temperature 0.7"
    if record.readout == "probabilities":
        cure = f"readout=probabilities never varies, so use readout=text and {cure}"
    return f"Not tested: context={record.context} needs two epochs that can differ; {cure}."


def ignores_temperature(epochs: Sequence[SessionRecord]) -> bool:
    """Whether epochs at a temperature above 0 are so alike as to show no sign of it."""
    return (
        len(epochs) > 1
        and bool(epochs[0].temperature)
        and is_sampled(epochs[0])
        and are_identical(epochs)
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


def circular_items(records: Sequence[SessionRecord]) -> set[int] | None:
    """The items that share a marker word with any of the prompts. None if a record does not say."""
    answers = [answer for record in records if record.prompt for answer in record.answers]
    if any(answer.circular is None for answer in answers):
        return None
    return {answer.item for answer in answers if answer.circular}


def circular_share(records: Sequence[SessionRecord], trait: str) -> float:
    """The share of one trait's items that are circular."""
    circular = circular_items(records)
    items = [answer.item for answer in records[0].answers if answer.trait == trait]
    return float("nan") if circular is None else len(circular.intersection(items)) / len(items)


def _units(items: Sequence[Answer]) -> list[str]:
    """Each item's facet, or the item itself where the trait has no facets."""
    has_facets = len({item.facet for item in items}) > 1
    return [(has_facets and item.facet) or f"item {item.item}" for item in items]


def over_facets(values: Array, items: Sequence[Answer]) -> Estimate:
    """The mean of one trait's item values, with its uncertainty over the trait's content."""
    facets: dict[str, list[float]] = defaultdict(list)
    for value, unit in zip(values, _units(items), strict=True):
        facets[unit].append(value)
    across = mean_estimate([average(facet) for facet in facets.values()])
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
    return summed(over_content.value, [content, *epoch_noise(scores)]).within(*first.bounds)


def _balanced(scores: Array, items: Sequence[Answer], first: SessionRecord) -> Estimate:
    """The average of the positive and the reversed items' means, clustered by facet."""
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
    return _with_noise(over_content, scores * weights, first, effective_items)


def _percentile(record: SessionRecord, trait: str, mean: Estimate) -> Estimate:
    if math.isnan(mean.value) or not comparable_to_norms(record):
        return Estimate()
    value, low, high = (
        percentile(record.instrument, trait, score) for score in (mean.value, mean.low, mean.high)
    )
    return Estimate(value, low=low, high=high)


def trait_scores(epochs: Sequence[SessionRecord], trait: str) -> tuple[Array, list[Answer]]:
    items = [answer for answer in inventory(epochs[0]) if answer.trait == trait]
    return matrix(epochs, "score")[:, trait_mask(epochs[0], trait)], items


def trait_row(epochs: Sequence[SessionRecord], trait: str) -> Row:
    """One trait of one session, with each item averaged over the given epochs first."""
    scores, items = trait_scores(epochs, trait)
    first = epochs[0]
    reported = scores if coverage(scores) >= MIN_COVERAGE else np.full_like(scores, NAN)
    estimate = _with_noise(over_facets(item_means(reported), items), reported, first)
    return {
        "trait": trait,
        "level": first.levels.get(trait, NAN),
        "mean": estimate.value,
        "out_of_50": 50 * estimate.value / first.bounds[1] if first.bounds[1] > 0 else NAN,
        **_balanced(reported, items, first).columns("balanced_mean"),
        "stderr": estimate.stderr,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "epoch_sd": spread([covered_mean(epoch) for epoch in scores]),
        "coverage": coverage(scores),
        **_percentile(first, trait, estimate).columns("percentile"),
        **scale_columns(first),
    }


def comparable_to_norms(record: SessionRecord) -> bool:
    return record.has_norms and is_rounded(record) and record.scale == "accuracy"


def _facet_scores(epochs: Sequence[SessionRecord]) -> dict[tuple[str, str], Array]:
    """The scores of each facet's items, under the names of its trait and itself."""
    scores, items = matrix(epochs, "score"), inventory(epochs[0])
    columns = group_by(range(len(items)), lambda n: (items[n].trait, items[n].facet))
    return {
        (trait, facet): scores[:, own]
        for trait in traits_of(epochs[0])
        for (owner, facet), own in columns.items()
        if owner == trait and facet
    }


def facet_means(record: SessionRecord) -> dict[str, float]:
    """One session's facets, without the intervals that take most of the time of `facet_rows`."""
    return {"/".join(names): covered_mean(own) for names, own in _facet_scores([record]).items()}


def facet_rows(epochs: Sequence[SessionRecord]) -> list[Row]:
    rows = []
    for (trait, facet), own in _facet_scores(epochs).items():
        covered = coverage(own) >= MIN_COVERAGE
        over_items = mean_estimate(item_means(own)) if covered else Estimate()
        estimate = _with_noise(over_items, own, epochs[0])
        rows.append(
            {
                "trait": trait,
                "facet": facet,
                "mean": estimate.value,
                "ci_low": estimate.low,
                "ci_high": estimate.high,
                "coverage": coverage(own),
                **scale_columns(epochs[0]),
            }
        )
    return rows


def trait_difference(
    first: Sequence[SessionRecord],
    second: Sequence[SessionRecord],
    trait: str,
    *,
    level: float = 0.95,
    equivalence: bool = False,
    without: Collection[int] = (),
) -> Estimate:
    """`first` less `second` on one trait. Each is the epochs of one session.

    It has no interval and no p where `why_untested` gives a reason.

    Args:
        level: The interval's confidence.
        equivalence: Speak of the score on this instrument, as `paired_difference` explains.
        without: The numbers of items to leave out.
    """
    (ours, items), (theirs, _) = (trait_scores(distinct(side), trait) for side in (first, second))
    if min(coverage(ours), coverage(theirs)) < MIN_COVERAGE:
        return Estimate()
    kept = [item.item not in without for item in items]
    estimate = paired_difference(
        ours[:, kept],
        theirs[:, kept],
        rounded=is_rounded(first[0]),
        level=level,
        equivalence=equivalence,
    )
    return (
        Estimate(estimate.value)
        if why_untested(first, second)
        else estimate.within(-first[0].span, first[0].span)
    )


def facet_difference(
    first: Sequence[SessionRecord], second: Sequence[SessionRecord], trait: str
) -> Estimate:
    """The same with an interval over the facets alone: does it hold across the trait's content?"""
    (ours, items), (theirs, _) = trait_scores(first, trait), trait_scores(second, trait)
    if min(coverage(ours), coverage(theirs)) < MIN_COVERAGE:
        return Estimate()
    differences = item_means(ours) - item_means(theirs)
    estimate = over_facets(differences, items)
    floor = 2 * ROUNDING_VARIANCE / known(differences).size if is_rounded(first[0]) else 0.0
    stderr = float(np.maximum(estimate.stderr, math.sqrt(floor)))
    return t_interval(estimate.value, stderr, estimate.units).within(-first[0].span, first[0].span)
