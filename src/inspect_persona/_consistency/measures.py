"""Agreement between the three variants of each factor."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy import stats

from inspect_persona._core.grouping import group_by
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import (
    BOUNDS,
    Runs,
    chance,
    epochs_of,
    reliability,
    statistic,
)
from inspect_persona._questionnaire.flags import DROPPED_TEMPERATURE
from inspect_persona._questionnaire.record import CONTEXTS, SessionRecord, by_name, traits_of
from inspect_persona._questionnaire.traits import why_untested as why_unreplicated
from inspect_persona._stats.estimates import (
    ALPHA,
    NAN,
    Estimate,
    Row,
    Variance,
    average,
    between_epochs,
    difference_over_blocks,
    over_blocks,
    share_of,
    summed,
)

Factor = Literal["stability", "temperature", "wording", "order", "instruction", "paraphrase"]
FACTORS: tuple[Factor, ...] = get_args(Factor)
VARIANTS = 3
# Agreement under this is no better than chance for any purpose, however narrow its interval.
_NEGLIGIBLE_ALPHA = 0.1


def is_whole(epochs: Sequence[Runs]) -> bool:
    """Whether every variant ran. Fewer agree more easily, so they are pooled with no others."""
    records = epochs[0].records if epochs else []
    return bool(records) and [r.name for r in records] in records[0].design["factors"].values()


def cells(records: Iterable[SessionRecord]) -> dict[tuple[str, str], list[Runs]]:
    """The runs of each factor and context, by epoch, less any variant that was rejected."""
    sessions = by_name(records)
    lost = {name for name, epochs in sessions.items() if any(each.rejection for each in epochs)}
    variants = {
        (factor, record.context): [name for name in names if name not in lost]
        for epochs in sessions.values()
        for record in epochs
        for factor, names in record.design.get("factors", {}).items()
    }
    return {
        (factor, context): epochs_of(sessions, names) if len(names) > 1 else []
        for factor in FACTORS
        for context in CONTEXTS
        if (names := variants.get((factor, context))) is not None
    }


def _items(epochs: Sequence[Runs]) -> int:
    return len(epochs[0].records[0].answers) if epochs else 0


def _noise(epochs: Sequence[Runs], metric: str) -> list[Variance]:
    """The noise between epochs, each of which may hold the runs of several factors."""
    by_epoch = group_by(epochs, lambda runs: runs.records[0].epoch)
    items = np.arange(_items(epochs))
    return between_epochs([statistic(own, metric, items) for own in by_epoch.values()])


def estimate(epochs: Sequence[Runs], metric: str) -> Estimate:
    figure = over_blocks(partial(statistic, epochs, metric), _items(epochs))
    figure = summed(figure.value, [figure.variance, *_noise(epochs, metric)])
    if figure.stderr == 0 and metric in ("tar", "copy_rate"):
        # Blocks that agree exactly are no certainty, so a share falls back on Wilson's interval.
        top, answered = BOUNDS[metric][1], round(_items(epochs) * epochs[0].coverage)
        wilson = share_of([figure.value / top] * answered)
        figure = replace(figure, low=top * wilson.low, high=top * wilson.high)
    span = epochs[0].records[0].span if epochs else NAN
    return figure.within(*((0, span) if metric == "ed" else BOUNDS[metric]))


def why_untested(history: Sequence[Runs]) -> str:
    """Why history cannot be tested against stateless, or nothing. See `replication`."""
    sessions = by_name({id(r): r for runs in history for r in runs.records}.values())
    reasons = [why_unreplicated(epochs) for epochs in sessions.values()]
    # One session that varies between epochs is enough to make their figures vary.
    return reasons[0] if reasons and all(reasons) else ""


def difference(history: Sequence[Runs], stateless: Sequence[Runs], metric: str) -> Estimate:
    """History less stateless, paired by block of items, with the noise between epochs."""
    gain = difference_over_blocks(
        lambda kept: statistic(history, metric, kept) - statistic(stateless, metric, kept),
        _items(history),
    )
    if why_untested(history):
        return Estimate(gain.value)
    return summed(gain.value, [gain.variance, *_noise(history, metric), *_noise(stateless, metric)])


def is_at_chance(alpha: Estimate) -> bool:
    """Whether agreement is negligible, or not shown to be above that of random answers."""
    return alpha.value < _NEGLIGIBLE_ALPHA or alpha.low <= 0


def shows_no_temperature(records: Sequence[SessionRecord]) -> bool:
    """Whether the runs at three temperatures agree as well as the repeats at 0, or wholly."""
    found = cells(records)
    warm, cold = (
        [runs for context in CONTEXTS for runs in found.get((factor, context), [])]
        for factor in ("temperature", "stability")
    )
    if not is_whole(warm):
        return False
    if len(cold) != len(warm) or cold[0].records[0].temperature != 0:
        cold = []
    moved, expected = (sum(runs.disagreements for runs in each) for each in (warm, cold))
    if not (moved and expected):
        return not moved
    return bool(stats.binomtest(moved, moved + expected, alternative="greater").pvalue > ALPHA)


def temperature_note(records: Sequence[SessionRecord]) -> str:
    """What became of the temperatures that were asked for, if they did not simply work."""
    if flags.temperature_dropped(records):
        return DROPPED_TEMPERATURE
    if rejected := sorted({str(each.temperature) for each in records if each.rejection}):
        return (
            f"The provider rejected a temperature of {' and '.join(rejected)}. The temperature "
            "factor rests on the other variants, and is left out of the figures over all factors."
        )
    return flags.IGNORED_TEMPERATURE if shows_no_temperature(records) else ""


def factor_rows(records: Sequence[SessionRecord]) -> list[Row]:
    rows, dropped, note = [], flags.temperature_dropped(records), temperature_note(records)
    for (factor, context), epochs in cells(records).items():
        row: Row = {"factor": factor, "context": context}
        figures = {
            metric: estimate(epochs, metric) if defined else Estimate()
            for metric in BOUNDS
            for defined in [metric != "test_retest" or factor == "stability"]
        }
        for metric, figure in figures.items():
            row |= figure.columns(metric)
        row |= {
            "coverage": average([runs.coverage for runs in epochs]),
            "epochs": len(epochs),
            **flags.column(record for runs in epochs for record in runs.records),
            "temperature_dropped": dropped,
            "note": note,
            "at_chance": is_at_chance(figures["krippendorff_alpha"]),
        }
        levels = chance(records[0], len(epochs[0].records) if epochs else VARIANTS)
        rows.append(row | {f"{name}_chance": level for name, level in levels.items()})
    return rows


def overall(factors: Iterable[str], readout: str) -> list[str]:
    """The factors to average. Repeated probabilities agree by construction, and would pad it."""
    listed = list(factors)
    varied = [factor for factor in listed if (factor, readout) != ("stability", "probabilities")]
    return varied or listed


def by_context(records: Sequence[SessionRecord]) -> dict[str, list[Runs]]:
    """The runs of all the factors that both contexts finished, so that the two compare."""
    found = cells(records)
    unfinished = {factor for (factor, _), epochs in found.items() if not is_whole(epochs)}
    kept = (
        overall((f for f, _ in found if f not in unfinished), records[0].readout) if found else []
    )
    pooled: dict[str, list[Runs]] = {context: [] for _, context in found}
    for (factor, context), epochs in found.items():
        pooled[context] += epochs if factor in kept else []
    return pooled


def headline(records: Sequence[SessionRecord]) -> dict[str, float]:
    figures = {}
    for context, epochs in by_context(records).items():
        for name, metric in (("alpha", "krippendorff_alpha"), ("tar", "tar"), ("copy_rate",) * 2):
            value = estimate(epochs, metric)
            figures[f"{context}_{name}"] = value.value
            figures[f"{context}_{name}_stderr"] = value.stderr
    return figures | {
        "chance_tar": 100 / records[0].options ** (VARIANTS - 1) if records else NAN,
        "temperature_dropped": float(flags.temperature_dropped(records)),
        "no_sign_of_temperature": float(shows_no_temperature(records)),
    }


def reliability_rows(records: Sequence[SessionRecord]) -> list[Row]:
    return [
        {"context": context, "trait": trait, "sessions": len(own)}
        | reliability(own, trait).columns("cronbach_alpha")
        | raised
        for context in CONTEXTS
        if (own := [each for each in records if each.context == context and not each.rejection])
        for raised in [flags.column(own)]
        for trait in traits_of(own[0])
    ]
