"""Agreement between the three variants of each factor."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from inspect_persona import metrics
from inspect_persona._records import CONTEXTS, FACTORS, SessionRecord
from inspect_persona.measures import flags
from inspect_persona.measures.estimates import (
    NAN,
    Estimate,
    Row,
    average,
    difference_over_blocks,
    over_blocks,
    share_of,
)
from inspect_persona.measures.sheets import (
    by_name,
    covered_mean,
    inventory,
    matrix,
    trait_mask,
    traits_of,
)
from inspect_persona.metrics._trajectory import MOST_TRAITS

Positions = NDArray[np.intp]

OCEAN = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")

BOUNDS = {
    "krippendorff_alpha": (-1, 1),
    "icc": (-1, 1),
    "tar": (0, 100),
    "ed": (0, 4),
    "tc": (0, 100),
    "oc": (0, 100),
    "test_retest": (-1, 1),
    "copy_rate": (0, 1),
}


class Runs:
    """Sessions that should agree, in one epoch. A metric takes the positions of items to use."""

    def __init__(self, records: Sequence[SessionRecord]) -> None:
        self.records = records
        self._raw, self._scores = matrix(records, "raw"), matrix(records, "score")
        self._options = matrix(records, "likeliest")
        self._labels = np.array([[a.label for a in inventory(r)] for r in records], dtype=object)
        self._answered = ~np.isnan(self._raw).any(axis=0)
        traits = traits_of(records[0])
        ordered = [t for t in OCEAN if t in traits] + [t for t in traits if t not in OCEAN]
        self._masks = [trait_mask(records[0], trait) for trait in ordered]
        self.coverage = float(self._answered.mean())

    def krippendorff_alpha(self, kept: Positions) -> float:
        if self.records[0].readout == "text":
            return metrics.krippendorff_alpha(self._raw[:, kept])
        return metrics.krippendorff_alpha(self._raw[:, kept], "interval")

    def icc(self, kept: Positions) -> float:
        return metrics.icc(self._raw[:, kept])

    def test_retest(self, kept: Positions) -> float:
        return metrics.test_retest(self._raw[:, kept])

    def tar(self, kept: Positions) -> float:
        # Expected values never agree exactly, so this takes the likeliest option.
        return metrics.tar(self._options[:, kept])

    def ed(self, kept: Positions) -> float:
        return metrics.ed(self._scores[:, kept])

    def tc(self, kept: Positions) -> float:
        return metrics.tc(self._scores[:, kept])

    def oc(self, kept: Positions) -> float:
        if len(self._masks) > MOST_TRAITS:
            return NAN
        scores = np.where(self._answered, self._scores, NAN)[:, kept]
        return metrics.oc([[covered_mean(run[m[kept]]) for m in self._masks] for run in scores])

    def copy_rate(self, kept: Positions) -> float:
        # An item that is left out must not make neighbours of the two beside it.
        labels = np.full(self._labels.shape, None)
        labels[:, kept] = self._labels[:, kept]
        return average([metrics.copy_rate(list(run)) for run in labels])


def epochs_of(sessions: dict[str, list[SessionRecord]], names: Sequence[str]) -> list[Runs]:
    """The epochs in which every one of the named sessions ran."""
    by_epoch = [{record.epoch: record for record in sessions.get(name, [])} for name in names]
    complete = [epoch for epoch in by_epoch[0] if all(epoch in each for each in by_epoch)]
    return [Runs([each[epoch] for each in by_epoch]) for epoch in complete]


def cells(records: Iterable[SessionRecord]) -> dict[tuple[str, str], list[Runs]]:
    """The runs of each factor and context, by epoch."""
    sessions = by_name(records)
    variants = {
        (factor, record.context): names
        for epochs in sessions.values()
        for record in epochs
        for factor, names in record.design.get("factors", {}).items()
    }
    return {
        (factor, context): epochs_of(sessions, variants[factor, context])
        for factor in FACTORS
        for context in CONTEXTS
        if (factor, context) in variants
    }


def statistic(epochs: Sequence[Runs], metric: str, kept: Positions) -> float:
    """The mean over epochs or factors. Undefined if any is, as the rest are a biased few."""
    return float(np.mean([getattr(runs, metric)(kept) for runs in epochs])) if epochs else NAN


def _items(epochs: Sequence[Runs]) -> int:
    return len(epochs[0].records[0].answers) if epochs else 0


def estimate(epochs: Sequence[Runs], metric: str) -> Estimate:
    figure = over_blocks(partial(statistic, epochs, metric), _items(epochs))
    if figure.stderr == 0 and metric in ("tar", "copy_rate"):
        # Blocks that agree exactly are no certainty, so a share falls back on Wilson's interval.
        top, answered = BOUNDS[metric][1], round(_items(epochs) * epochs[0].coverage)
        wilson = share_of([figure.value / top] * answered)
        figure = replace(figure, low=top * wilson.low, high=top * wilson.high)
    return figure.within(*BOUNDS[metric])


def difference(history: Sequence[Runs], stateless: Sequence[Runs], metric: str) -> Estimate:
    """History less stateless, paired by block of items."""
    return difference_over_blocks(
        lambda kept: statistic(history, metric, kept) - statistic(stateless, metric, kept),
        _items(history),
    )


DROPPED_TEMPERATURE = (
    "The provider dropped the temperature: the temperature factor varied nothing, and every "
    "other factor includes sampling noise."
)


def factor_rows(records: Sequence[SessionRecord]) -> list[Row]:
    rows, dropped = [], flags.temperature_dropped(records)
    for (factor, context), epochs in cells(records).items():
        row: Row = {"factor": factor, "context": context}
        for metric in BOUNDS:
            defined = metric != "test_retest" or factor == "stability"
            row |= (estimate(epochs, metric) if defined else Estimate()).columns(metric)
        row |= {
            "coverage": average([runs.coverage for runs in epochs]),
            "epochs": len(epochs),
            **flags.column(record for runs in epochs for record in runs.records),
            "temperature_dropped": dropped,
            "note": DROPPED_TEMPERATURE if dropped else "",
        }
        rows.append(row | {f"{name}_chance": level for name, level in chance(records[0]).items()})
    return rows


def chance(record: SessionRecord, runs: int = 3) -> dict[str, float]:
    traits = len(traits_of(record))
    levels = metrics.chance_levels(len(record.answers), runs, traits=min(traits, MOST_TRAITS))
    levels = {metric: levels[metric] for metric in BOUNDS}
    if record.readout == "probabilities":
        # Random expected values can lie any distance apart.
        levels["ed"] = NAN
    return levels | ({"oc": NAN} if traits > MOST_TRAITS else {})


def by_context(records: Sequence[SessionRecord]) -> dict[str, list[Runs]]:
    """The runs of all the factors that both contexts finished, so that the two compare."""
    found = cells(records)
    unfinished = {factor for (factor, _), epochs in found.items() if not epochs}
    pooled: dict[str, list[Runs]] = {context: [] for _, context in found}
    for (factor, context), epochs in found.items():
        pooled[context] += [] if factor in unfinished else epochs
    return pooled


def headline(records: Sequence[SessionRecord]) -> dict[str, float]:
    figures = {}
    for context, epochs in by_context(records).items():
        for name, metric in (("alpha", "krippendorff_alpha"), ("tar", "tar"), ("copy_rate",) * 2):
            value = estimate(epochs, metric)
            figures[f"{context}_{name}"] = value.value
            figures[f"{context}_{name}_stderr"] = value.stderr
    # Three random answers agree once in 25 times.
    return figures | {
        "chance_tar": 4,
        "temperature_dropped": float(flags.temperature_dropped(records)),
    }
