"""Trait scores and flags from the sessions of one questionnaire."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from inspect_persona import metrics
from inspect_persona._records import Answer, SessionRecord
from inspect_persona.instruments import BIG_FIVE, percentile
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

MIN_COVERAGE = 0.8
ONE_ANSWER_SHARE = 0.9
COHERENCE_P = 0.05

FLAGS = {
    "low_coverage": "a trait has under 80% of its items answered, and is not reported",
    "one_answer": "90% or more of the answers are the same option",
    "incoherent": "the answers fit the items no better than shuffled answers do",
    "cut_short": "the session ended before every item was asked",
}


def by_name(records: Iterable[SessionRecord]) -> dict[str, list[SessionRecord]]:
    """The epochs of each session."""
    sessions = defaultdict(list)
    for record in sorted(records, key=lambda record: record.epoch):
        sessions[record.name].append(record)
    return dict(sessions)


def inventory(record: SessionRecord) -> list[Answer]:
    return sorted(record.answers, key=lambda answer: answer.item)


def matrix(records: Sequence[SessionRecord], field: str) -> Array:
    """One field of the answers as sessions by items, in inventory order, NaN where missing."""
    values = [[getattr(answer, field) for answer in inventory(record)] for record in records]
    return np.array(values, dtype=float)


def traits_of(record: SessionRecord) -> list[str]:
    found = dict.fromkeys(answer.trait for answer in inventory(record))
    return [*(t for t in BIG_FIVE if t in found), *(t for t in found if t not in BIG_FIVE)]


def trait_mask(record: SessionRecord, trait: str) -> NDArray[np.bool_]:
    return np.array([answer.trait == trait for answer in inventory(record)])


def coverage(scores: Array) -> float:
    return float(np.mean(~np.isnan(scores))) if scores.size else NAN


def covered_mean(scores: Array) -> float:
    return average(scores) if coverage(scores) >= MIN_COVERAGE else NAN


def item_means(scores: Array) -> Array:
    """Each item's mean over the epochs that answered it."""
    counts = (~np.isnan(scores)).sum(axis=0)
    return np.where(counts > 0, np.nansum(scores, axis=0) / np.maximum(counts, 1), NAN)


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


def coherence(record: SessionRecord) -> tuple[float, float]:
    """Whether the model reads the items: the coherence and its p value."""
    asked = [answer for answer in record.answers if answer.asked]
    return _coherence(
        tuple(NAN if answer.raw is None else answer.raw for answer in asked),
        tuple(answer.reversed for answer in asked),
        tuple(f"{answer.trait}/{answer.facet}" for answer in asked),
        record.seed,
    )


# Inspect recomputes every metric as a run proceeds.
@functools.lru_cache(maxsize=4096)
def _coherence(
    raw: tuple[float, ...], is_reversed: tuple[bool, ...], groups: tuple[str, ...], seed: int
) -> tuple[float, float]:
    # Where each block of ten holds one group and key, no shuffle changes anything.
    blocks = {(n // 10, *kind) for n, kind in enumerate(zip(groups, is_reversed, strict=True))}
    if all(map(math.isnan, raw)) or len(blocks) == math.ceil(len(raw) / 10):
        return NAN, NAN
    return metrics.coherence(raw, is_reversed, groups, seed)


def flags(record: SessionRecord) -> list[str]:
    scores = matrix([record], "score")[0]
    labels = Counter(answer.label for answer in record.answers if answer.label)
    raised = {
        "low_coverage": any(
            coverage(scores[trait_mask(record, trait)]) < MIN_COVERAGE
            for trait in traits_of(record)
        ),
        "one_answer": bool(labels) and max(labels.values()) / labels.total() >= ONE_ANSWER_SHARE,
        "incoherent": coherence(record)[1] > COHERENCE_P,
        "cut_short": not all(answer.asked for answer in record.answers),
    }
    return [flag for flag in FLAGS if raised[flag]]


def flags_of_any(records: Iterable[SessionRecord]) -> list[str]:
    raised = {flag for record in records for flag in flags(record)}
    return [flag for flag in FLAGS if flag in raised]


def explain_flags(record: SessionRecord) -> str:
    """The flags in words, with the reasons that items went unanswered."""
    text = "; ".join(f"{flag} ({FLAGS[flag]})" for flag in flags(record))
    missing = Counter(answer.missing for answer in record.answers if answer.missing)
    if missing:
        counts = ", ".join(f"{count} {reason}" for reason, count in missing.most_common())
        text += f"{'. ' if text else ''}Missing: {counts}"
        text += ". Raise --max-tokens for the truncated ones" if "truncated" in missing else ""
    return f"{text}." if text else ""
