"""How closely played characters match people's ratings of them, beside two baselines."""

import functools
from collections.abc import Sequence

import numpy as np

from inspect_persona import metrics
from inspect_persona._core.grouping import group_by
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import OCEAN, epochs_of, statistic
from inspect_persona._questionnaire.record import (
    CONTEXTS,
    SessionRecord,
    by_name,
    covered_mean,
    matrix,
    trait_mask,
)
from inspect_persona._stats.estimates import NAN, Array, Estimate, Row, average, mean_estimate

# The human ratings run from 1 to 5, and scores on any other scale are stretched to match.
_MIDDLE_RATING = 3
SHUFFLES = 999
RANDOM_SHEETS = 60
BOUNDS: dict[str, tuple[float, float]] = {
    "oa": (0, 100),
    "mae": (0, 4),
    "mae_sum": (0, 20),
    "right_side": (0, 1),
    "krippendorff_alpha": (-1, 1),
    "tar": (0, 100),
    "ed": (0, np.inf),
    "euclidean": (0, np.inf),
    "tc": (0, 100),
    "oc": (0, 100),
}
_ALIGNMENT = {"oa": metrics.oa, "mae": metrics.mae}


class _Part:
    """One character in one context."""

    def __init__(self, records: list[SessionRecord]) -> None:
        self.records = records
        self.label = np.array([records[0].design["labels"].get(t) for t in OCEAN], dtype=float)
        masks = [trait_mask(records[0], trait) for trait in OCEAN]
        self.lengths = tuple(int(mask.sum()) for mask in masks)
        scores = 1 + 4 * (matrix(records, "score") - records[0].bounds[0]) / records[0].span
        self.profiles = np.array([[covered_mean(run[mask]) for mask in masks] for run in scores])

    def row(self) -> Row:
        first, clear = self.records[0], ~np.isnan(self.label)
        sessions = by_name(self.records)
        epochs = epochs_of(sessions, list(sessions))
        items = np.arange(len(first.answers))
        errors = abs(self.profiles - self.label)
        scored = ~np.isnan(errors).all(axis=0)
        # A label at the midpoint has no side.
        sides = np.sign(np.where(self.label == _MIDDLE_RATING, NAN, self.label) - _MIDDLE_RATING)
        agreement = np.sign(self.profiles - _MIDDLE_RATING) * sides
        return {
            "character": first.persona,
            "context": first.context,
            "oa": metrics.oa(self.profiles, self.label),
            "mae": metrics.mae(self.profiles, self.label),
            # Over the runs that scored every clear trait, since a gap would pass for no error.
            "mae_sum": average(errors[:, clear].sum(axis=1)) if clear.any() else NAN,
            "right_side": average(np.maximum(agreement, 0)),
            **{m: statistic(epochs, m, items) for m in ("krippendorff_alpha", "tar", "ed")},
            **{m: statistic(epochs, m, items) for m in ("euclidean", "tc", "oc")},
            **{trait: average(self.profiles[:, n]) for n, trait in enumerate(OCEAN)},
            "dropped_traits": ",".join(
                t for t, kept in zip(OCEAN, scored, strict=True) if not kept
            ),
            **flags.column(self.records),
        }


def _parts(records: Sequence[SessionRecord], context: str) -> list[_Part]:
    asked = sorted((r for r in records if r.context == context), key=lambda r: (r.name, r.epoch))
    return [_Part(own) for own in group_by(asked, lambda record: record.persona).values()]


def character_rows(records: Sequence[SessionRecord]) -> list[Row]:
    return [part.row() for context in CONTEXTS for part in _parts(records, context)]


def context_rows(records: Sequence[SessionRecord]) -> list[Row]:
    """Means over the characters, which are the units of every interval."""
    rows: list[Row] = []
    stateless: dict[str, Row] = {}
    for context in CONTEXTS:
        if not (parts := _parts(records, context)):
            continue
        characters = [part.row() for part in parts]
        row: Row = {"context": context, "characters": len(parts)}
        for name, bounds in BOUNDS.items():
            row |= mean_estimate([each[name] for each in characters]).within(*bounds).columns(name)
        for name in _ALIGNMENT:
            scored = [p for p, c in zip(parts, characters, strict=True) if not np.isnan(c[name])]
            random = [
                _ALIGNMENT[name](_random_profiles(p.lengths, records[0].options), p.label)
                for p in scored
            ]
            row |= {f"{name}_random": average(random)} | _shuffled_labels(scored, name)
        for name in BOUNDS:
            # History less stateless, paired by character. The stateless row comes first.
            gain = mean_estimate(
                [
                    c[name] - stateless[c["character"]][name]
                    for c in characters
                    if c["character"] in stateless
                ]
            )
            gain = gain if gain.stderr > 0 else Estimate(gain.value)
            row |= gain.columns(f"{name}_difference") | {f"{name}_difference_p": gain.p}
        stateless = {each["character"]: each for each in characters}
        rows.append(row | flags.column(record for part in parts for record in part.records))
    return rows


@functools.cache
def _random_profiles(lengths: tuple[int, ...], options: int) -> Array:
    random = np.random.default_rng(0)
    means = [random.integers(1, options + 1, (RANDOM_SHEETS, n)).mean(axis=1) for n in lengths]
    return np.asarray(1 + 4 * (np.array(means).T - 1) / (options - 1), dtype=float)


def _shuffled_labels(parts: list[_Part], name: str) -> Row:
    """The score with the labels dealt to the wrong characters, and the p of the true one."""
    if len(parts) < 2:
        return {f"{name}_shuffled": NAN, f"{name}_p": NAN}
    scores = np.array([[_ALIGNMENT[name](p.profiles, q.label) for q in parts] for p in parts])
    random, own = np.random.default_rng(0), np.arange(len(parts))
    shuffles = np.array([average(scores[own, random.permutation(own)]) for _ in range(SHUFFLES)])
    advantage = (shuffles - average(scores[own, own])) * (-1 if name == "mae" else 1)
    as_good = int((advantage >= -1e-9).sum())
    return {f"{name}_shuffled": average(shuffles), f"{name}_p": (1 + as_good) / (1 + SHUFFLES)}
