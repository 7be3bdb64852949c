"""Agreement between the three variants of each factor, and what missing answers could do to it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from inspect_persona._core.grouping import group_by
from inspect_persona._questionnaire import flags, traits
from inspect_persona._questionnaire.agreement import BOUNDS, Runs, epochs_of, statistic
from inspect_persona._questionnaire.record import (
    CONTEXTS,
    MIN_COVERAGE,
    SessionRecord,
    by_name,
    failures,
    inventory,
    matrix,
)
from inspect_persona._results import Caution
from inspect_persona._stats.comparison import Side, compare
from inspect_persona._stats.estimates import (
    ALPHA,
    NAN,
    Array,
    Estimate,
    Missing,
    Variance,
    Verdict,
    average,
    between_epochs,
    difference_over_blocks,
    over_blocks,
    share_of,
    summed,
)

Factor = Literal["stability", "temperature", "wording", "order", "instruction", "paraphrase"]
FACTORS: tuple[Factor, ...] = get_args(Factor)
# The runs of each factor and context, by epoch.
Cells = dict[tuple[str, str], list[Runs]]

VARIANTS = 3
AGREEMENT = "krippendorff_alpha"
# By Krippendorff's convention, no conclusion is drawn from data with a lower alpha.
LOWEST_ALPHA = 0.667
# Agreement under this is no better than chance for any purpose, however narrow its interval.
_NEGLIGIBLE_ALPHA = 0.1
_DISTANCES = ("ed", "euclidean")


def is_whole(epochs: Sequence[Runs]) -> bool:
    """Whether every variant ran. Fewer agree more easily, so they are pooled with no others."""
    records = epochs[0].records if epochs else []
    return bool(records) and [r.name for r in records] in records[0].design["factors"].values()


def cells(records: Iterable[SessionRecord]) -> Cells:
    """A variant that the provider rejected is left out."""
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


def sessions_of(*cells: Sequence[Runs]) -> list[SessionRecord]:
    """Each session once, although factors share one."""
    return list({id(r): r for epochs in cells for runs in epochs for r in runs.records}.values())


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


def _gaps(epochs: Sequence[Runs]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Runs by variants by items: where an answer is missing, and where the model withheld it."""
    lost = np.array([np.isnan(matrix(runs.records, "raw")) for runs in epochs])
    return lost, lost & ~np.array([failures(runs.records) for runs in epochs])


def _filled(runs: Runs, items: NDArray[np.bool_], agrees: bool) -> Runs:
    """The runs with the gaps in some items filled, so as to agree as well or as badly as can be."""
    if not items.any():
        return runs
    sheets, options = [inventory(each) for each in runs.records], runs.records[0].options
    for item in np.flatnonzero(items):
        for sheet in (each for each in sheets if each[item].raw is None):
            given = [raw for each in sheets if (raw := each[item].raw) is not None] or [1]
            far = 1 if np.mean(given) > (1 + options) / 2 else options
            raw, label = (given[0], sheet[item - 1].label) if agrees else (far, f"gap {item}")
            update = {"raw": raw, "likeliest": round(raw), "label": label}
            sheet[item] = sheet[item].model_copy(update=update)
    pairs = zip(runs.records, sheets, strict=True)
    return Runs([record.model_copy(update={"answers": sheet}) for record, sheet in pairs])


def agreement(epochs: Sequence[Runs]) -> Estimate:
    """Krippendorff's alpha, with its bounds where one variant withheld what another answered."""
    given = estimate(epochs, AGREEMENT)
    if not epochs:
        return given
    lost, withheld = _gaps(epochs)
    unsettled = np.asarray(withheld.any(axis=1) & ~lost.all(axis=1))
    if not unsettled.any():
        return given
    pairs = list(zip(epochs, unsettled, strict=True))
    low, high = (
        estimate([_filled(*p, agrees) for p in pairs], AGREEMENT) for agrees in (False, True)
    )
    return replace(given, missing=Missing(low, high, (average(~lost), 1.0), sides_differ=False))


def holds(alpha: Estimate, coverage: float, *, is_sound: bool) -> Verdict:
    """Whether agreement is high enough to rely on, whatever the missing answers were."""
    lowest, highest = alpha.bounds
    if alpha.high < LOWEST_ALPHA and highest.high < LOWEST_ALPHA:
        return Verdict.NO
    is_shown = alpha.low >= LOWEST_ALPHA and lowest.low >= LOWEST_ALPHA
    return (
        Verdict.YES if is_shown and is_sound and coverage >= MIN_COVERAGE else Verdict.CANNOT_TELL
    )


def is_at_chance(alpha: Estimate) -> bool:
    """Whether agreement is negligible, or not shown to be above that of random answers."""
    return any(each.value < _NEGLIGIBLE_ALPHA or each.low <= 0 for each in (alpha, alpha.bounds[0]))


def why_untested(*sides: Sequence[Runs]) -> str:
    """Why history cannot be tested against stateless, or nothing."""
    history = by_name(each for each in sessions_of(*sides) if each.context == "history")
    reasons = [traits.why_untested(epochs) for epochs in history.values()]
    # One session that varies between epochs is enough to make their figures vary.
    return reasons[0] if reasons and all(reasons) else ""


def difference(first: Sequence[Runs], second: Sequence[Runs], metric: str) -> Estimate:
    """One context less the other, paired by block of items, with the noise between epochs."""
    is_untested = why_untested(first, second)

    def side(epochs: Sequence[Runs]) -> Side:
        """An item has no value of its own here: it is 0.5, or missing until it is given an end."""
        lost, withheld = _gaps(epochs)
        return Side.of_sessions(np.where(lost.any(axis=1), NAN, 0.5), ~withheld.any(axis=1))

    def at_ends(epochs: Sequence[Runs], marks: Array) -> list[Runs]:
        agrees = bool((marks == 1).any()) != (metric in _DISTANCES)
        return [
            _filled(r, np.isin(own, (0, 1)), agrees) for r, own in zip(epochs, marks, strict=True)
        ]

    def test(*marks: Array) -> Estimate:
        ours, theirs = map(at_ends, (first, second), marks)
        gain = difference_over_blocks(
            lambda kept: statistic(ours, metric, kept) - statistic(theirs, metric, kept),
            _items(ours),
        )
        sources = [gain.variance, *_noise(ours, metric), *_noise(theirs, metric)]
        return Estimate(gain.value) if is_untested else summed(gain.value, sources)

    return compare(side(first), side(second), (0, 1), statistic=test)


def shows_no_temperature(records: Sequence[SessionRecord]) -> bool:
    """Whether the runs at three temperatures agree as well as the repeats at 0, or wholly."""
    found = cells(records)
    warm, cold = (
        [runs for context in CONTEXTS for runs in found.get((factor, context), [])]
        for factor in ("temperature", "stability")
    )
    # Sessions that share no answers agree on nothing.
    if not (is_whole(warm) and any(runs.coverage for runs in warm)):
        return False
    if len(cold) != len(warm) or cold[0].records[0].temperature != 0:
        cold = []
    moved, expected = (sum(runs.disagreements for runs in each) for each in (warm, cold))
    if not (moved and expected):
        return not moved
    return bool(bdtrc(moved - 1, moved + expected, 0.5) > ALPHA)


def _is_dropped(records: Sequence[SessionRecord]) -> bool:
    return any(record.temperature_dropped for record in records)


def temperature_caution(records: Sequence[SessionRecord]) -> Caution | None:
    """What became of the temperatures that were asked for, if they did not simply work."""
    if _is_dropped(records):
        return Caution("temperature dropped", flags.DROPPED_TEMPERATURE)
    if rejected := sorted({str(each.temperature) for each in records if each.rejection}):
        return Caution(
            "a temperature was rejected",
            f"The provider rejected a temperature of {' and '.join(rejected)}. The temperature "
            "factor rests on the other variants, and is left out of the figures over all factors.",
        )
    is_ignored = shows_no_temperature(records)
    return Caution("no sign of the temperature", flags.IGNORED_TEMPERATURE) if is_ignored else None


def overall(factors: Iterable[str], readout: str) -> list[str]:
    """The factors to average. Repeated probabilities agree by construction, and would pad it."""
    listed = list(factors)
    varied = [factor for factor in listed if (factor, readout) != ("stability", "probabilities")]
    return varied or listed


def _by_context(records: Sequence[SessionRecord]) -> dict[str, list[Runs]]:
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
    for context, epochs in _by_context(records).items():
        for name, metric in (("alpha", "krippendorff_alpha"), ("tar", "tar"), ("copy_rate",) * 2):
            value = estimate(epochs, metric)
            figures[f"{context}_{name}"] = value.value
            figures[f"{context}_{name}_stderr"] = value.stderr
    return figures | {
        "chance_tar": 100 / records[0].options ** (VARIANTS - 1) if records else NAN,
        "temperature_dropped": float(_is_dropped(records)),
        "no_sign_of_temperature": float(shows_no_temperature(records)),
    }
