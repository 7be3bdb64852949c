"""How faithfully scores follow the traits that personas ask for."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import stats

from inspect_persona import metrics
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import reliability
from inspect_persona._questionnaire.record import (
    SessionRecord,
    by_name,
    covered_mean,
    matrix,
    trait_mask,
    traits_of,
)
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    Row,
    average,
    by_cluster,
    known,
    mean_estimate,
    ratio,
    t_interval,
)


def _scores(records: Sequence[SessionRecord], trait: str) -> Array:
    if not records:
        return np.empty(0)
    own = matrix(records, "score")[:, trait_mask(records[0], trait)]
    return np.array([covered_mean(session) for session in own])


def _levels(records: Sequence[SessionRecord], trait: str) -> Array:
    return np.array([record.levels.get(trait, UNSPECIFIED) for record in records], dtype=float)


def _profiles(records: Sequence[SessionRecord]) -> list[SessionRecord]:
    return [record for record in records if len(record.levels) == len(BIG_FIVE)]


def _effect(profiles: Sequence[SessionRecord], asked: str, measured: str) -> Estimate:
    """Cohen's d on one trait between the personas that are high and low on another."""
    scores, levels = _scores(profiles, measured), _levels(profiles, asked)
    d = metrics.cohens_d(known(scores[levels > UNSPECIFIED]), known(scores[levels < UNSPECIFIED]))
    # Repeats of one profile are near copies, so only distinct profiles count as evidence.
    scored = by_name(r for r, score in zip(profiles, scores, strict=True) if not np.isnan(score))
    high = sum(epochs[0].levels[asked] > UNSPECIFIED for epochs in scored.values())
    low = len(scored) - high
    if not (high and low):
        return Estimate()
    return t_interval(d, math.sqrt(1 / high + 1 / low + d**2 / (2 * len(scored))), len(scored) - 1)


def _shift(profiles: Sequence[SessionRecord], asked: str, measured: str) -> Estimate:
    """The same in points of the scale, over pairs of profiles that differ only in `asked`.

    Unpaired, a leak drowns in the spread that the measured trait's own levels cause.
    """
    pairs: dict[tuple[int, ...], dict[bool, float]] = defaultdict(dict)
    for epochs in by_name(profiles).values():
        levels = epochs[0].levels
        others = tuple(levels[trait] for trait in BIG_FIVE if trait != asked)
        pairs[others][levels[asked] > UNSPECIFIED] = average(_scores(epochs, measured))
    return mean_estimate([pair.get(True, NAN) - pair.get(False, NAN) for pair in pairs.values()])


def _pole_mean(profiles: Sequence[SessionRecord], trait: str, *, high: bool) -> Estimate:
    own = [record for record in profiles if (record.levels[trait] > UNSPECIFIED) == high]
    scores = _scores(own, trait)
    sums = by_cluster([record.name for record in own], np.nan_to_num(scores), ~np.isnan(scores))
    return ratio(*sums).within(*own[0].bounds) if own else Estimate()


def _rank_correlation(records: Sequence[SessionRecord], trait: str) -> Estimate:
    sweep = [record for record in records if set(record.levels) <= {trait}]
    scores = _scores(sweep, trait)
    levels, scores = _levels(sweep, trait)[~np.isnan(scores)], known(scores)
    distinct = len(set(levels))
    if distinct < 4 or np.ptp(scores) == 0:
        return Estimate()
    rho = float(stats.spearmanr(levels, scores).statistic)
    # Fisher's z with Bonett and Wright's variance. The cap keeps a perfect order from looking sure.
    cap = 1 - 6 / (distinct**3 - distinct)
    centre = math.atanh(max(-cap, min(cap, rho)))
    half = 1.96 * math.sqrt((1 + rho**2 / 2) / (distinct - 3))
    return Estimate(
        rho, low=min(rho, math.tanh(centre - half)), high=max(rho, math.tanh(centre + half))
    )


def _big_five(records: Sequence[SessionRecord]) -> list[str]:
    return [trait for trait in traits_of(records[0]) if trait in BIG_FIVE] if records else []


def fidelity_rows(records: Sequence[SessionRecord]) -> list[Row]:
    profiles, raised, rows = _profiles(records), flags.column(records), []
    for trait in _big_five(records):
        leaks = [abs(_shift(profiles, trait, t).value) for t in _big_five(records) if t != trait]
        rows.append(
            {"trait": trait}
            | _pole_mean(profiles, trait, high=True).columns("mean_high")
            | _pole_mean(profiles, trait, high=False).columns("mean_low")
            | _effect(profiles, trait, trait).columns("cohens_d")
            | _rank_correlation(records, trait).columns("rank_correlation")
            | reliability(profiles or records, trait).columns("cronbach_alpha")
            | {"largest_leak": max(known(leaks), default=NAN)}
            | raised
        )
    return rows


def leakage_rows(records: Sequence[SessionRecord]) -> list[Row]:
    profiles = _profiles(records)
    raised = flags.column(profiles)
    return [
        {"asked": asked, "measured": measured}
        | _effect(profiles, asked, measured).columns("cohens_d")
        | _shift(profiles, asked, measured)
        .within(-profiles[0].span, profiles[0].span)
        .columns("shift")
        | raised
        for asked in BIG_FIVE
        for measured in _big_five(profiles)
    ]
