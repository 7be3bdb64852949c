"""Whether history changes consistency: within a model, across models, and by CAPE's own tests."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from inspect_persona._consistency import measures
from inspect_persona._core.arguments import one_of
from inspect_persona._core.grouping import group_by
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import Runs
from inspect_persona._questionnaire.flags import NOT_TESTED
from inspect_persona._questionnaire.record import CONTEXTS, SessionRecord
from inspect_persona._results import (
    HUNDREDTHS,
    PAIRED,
    Estimate,
    Row,
    Verdict,
    column,
    correct,
    is_missing,
    table,
)
from inspect_persona._stats.comparison import MIN_MODELS, bounded, over_models
from inspect_persona._stats.estimates import NAN, Array, Missing, average, spread
from inspect_persona._stats.power import detectable

METRICS = ("krippendorff_alpha", "icc", "tar", "ed", "tc", "oc", "copy_rate", "euclidean")
ALL_MODELS = "all models"
CAPE_CAVEAT = "treats model-by-factor cells as independent, which they are not"

# A correlation takes two points from each cell, one a context. On fewer, its p means nothing.
_MIN_POINTS = 10
_CAPE_METRICS = ("tar", "ed", "tc", "oc")


class ContextEffect(Row):
    """One row for each model and factor, and for `all` its factors together."""

    metric: str = column("The measure of agreement that is compared.")
    factor: str = column("What was varied, or all for the mean over the factors.")
    history: Estimate = column("The metric with history.", default=Estimate())
    stateless: Estimate = column("The metric without history.", default=Estimate())
    difference: Estimate = column(
        "The metric with history less the metric without, or the reverse against history.",
        HUNDREDTHS.signed,
        parts=PAIRED,
    )
    detectable: float = column(
        "The smallest true difference that this run would find four times in five.", default=NAN
    )
    flags: str
    models: int = column("How many models the row pools.")
    note: str


class CapeTest(Row):
    """One row for each test that CAPE itself makes."""

    metric: str = column("The measure of agreement, or the two that are correlated.")
    test: str = column("The test's name.")
    statistic: float = column("The test's statistic, with history less stateless.")
    p: float = column("The test's p, which is too small. A correlation on under ten has none.")
    cells: int = column("How many combinations of a model and a factor there are.")
    points: int = column("How many values are behind the row.")
    caveat: str = column("Why the row supports no conclusion.")


@table(
    variants=[{"metric": metric} for metric in METRICS],
    if_empty=lambda _: "Nothing is compared: that takes a consistency run with both contexts.",
)
def compare_contexts(
    study: Study, metric: str = "krippendorff_alpha", *, baseline: str = "stateless"
) -> Iterator[ContextEffect]:
    """History less stateless, for each model and factor, and for `all` its factors together.

    A model's intervals allow for four consecutive blocks of items, and for the noise between
    epochs. Without two epochs that can differ, a difference has no interval, and `note` says what
    to run. `p_adjusted` is Holm's over a model's single factors. Where several models ran under
    the same settings, a row `all models` holds the exact sign-flip test over them.

    Args:
        logs: A log, a path, a folder, or a list of them.
        metric: `krippendorff_alpha`, `icc`, `tar`, `ed`, `euclidean`, `tc`, `oc` or `copy_rate`.
        baseline: The context to subtract, `stateless` or `history`.
    """
    metric, baseline = one_of("metric", metric, METRICS), one_of("baseline", baseline, CONTEXTS)
    for group in _alike(study):
        rows = [row for each in group for row in _within_model(each, metric, baseline)]
        yield from rows
        overall = [row for row in rows if row.factor == "all" and not is_missing(row.difference)]
        if len(overall) > 1:
            yield from correct([_across_models(group, overall, baseline)], "difference")


def cells_of(condition: Condition) -> measures.Cells:
    return measures.cells(condition.sessions)


def _alike(study: Study) -> list[list[Condition]]:
    """Conditions that differ in their model alone."""
    conditions = study.of_task("consistency")
    groups = group_by(conditions, lambda each: (each.name, each.key, tuple(_paired_cells(each))))
    if len({frozenset(each.model for each in group) for group in groups.values()}) > 1:
        study.note(
            "Contexts are tested across models only where settings and factors are the same."
        )
    return list(groups.values())


def _pooled(group: list[Condition]) -> Condition:
    first, entries = group[0], [entry for each in group for entry in each.entries]
    kept = first.name, first.settings, first.label
    return Condition(first.task, first.kind, ALL_MODELS, *kept, entries=entries)


def _paired_cells(condition: Condition) -> dict[str, list[list[Runs]]]:
    """For each factor that has both, the epochs with history and the stateless ones."""
    cells = condition.derived(cells_of)
    both = {f: [cells.get((f, c), []) for c in ("history", "stateless")] for f, _ in cells}
    return {
        factor: contexts
        for factor, contexts in both.items()
        if all(map(measures.is_whole, contexts))
    }


def _is_withheld(gain: Estimate, metric: str, baseline: str, sessions: list[SessionRecord]) -> bool:
    # A model that copies itself is flagged for doing so, and that must not hide the copying.
    copies = Verdict.HIGHER if baseline == "stateless" else Verdict.LOWER
    is_copying = metric == "copy_rate" and gain.verdict is copies
    return gain.is_tested and not is_copying and bool(flags.unsound(sessions))


def _within_model(condition: Condition, metric: str, baseline: str) -> list[ContextEffect]:
    if not (factors := _paired_cells(condition)):
        return []
    averaged = measures.overall(factors, condition.sessions[0].readout)
    together = [[runs for factor in averaged for runs in factors[factor][n]] for n in (0, 1)]
    dropped = flags.DROPPED_TEMPERATURE * condition.temperature_dropped
    rows = []
    for factor, (history, stateless) in (factors | {"all": together}).items():
        sides = (history, stateless) if baseline == "stateless" else (stateless, history)
        gain, sessions = measures.difference(*sides, metric), measures.sessions_of(*sides)
        is_withheld = _is_withheld(gain, metric, baseline, sessions)
        row = ContextEffect(
            of=condition,
            metric=metric,
            factor=factor,
            history=measures.estimate(history, metric),
            stateless=measures.estimate(stateless, metric),
            difference=gain.withheld() if is_withheld else gain,
            detectable=detectable(gain),
            flags=flags.joined(sessions),
            models=1,
            note=f"{measures.why_untested(history)}{NOT_TESTED * is_withheld} {dropped}".strip(),
        )
        rows.append(row)
    return [*correct(rows[:-1], "difference"), *correct(rows[-1:], "difference")]


def _across_models(
    group: list[Condition], rows: list[ContextEffect], baseline: str
) -> ContextEffect:
    gains, pooled = [row.difference for row in rows], _pooled(group)
    mean = over_models([each.value for each in gains])
    gaps = [each.missing for each in gains if each.missing]
    if any(min(each.answered) < 1 for each in gaps):
        low, high = (over_models([each.bounds[end].value for each in gains]) for end in (0, 1))
        ours, theirs = (average([each.answered[side] for each in gaps]) for side in (0, 1))
        mean = bounded(mean, Missing(low, high, (ours, theirs), any(g.sides_differ for g in gaps)))
    is_withheld = _is_withheld(mean, rows[0].metric, baseline, pooled.sessions)
    return ContextEffect(
        of=pooled,
        metric=rows[0].metric,
        factor="all",
        difference=mean.withheld() if is_withheld else mean,
        flags=flags.joined(pooled.sessions),
        models=len(rows),
        note="too few models to test" if len(rows) < MIN_MODELS else NOT_TESTED * is_withheld,
    )


@table()
def cape_tests_df(study: Study) -> Iterator[CapeTest]:
    """CAPE's paired t, Wilcoxon, ANOVA and Cohen's d, and the correlations among its metrics.

    They treat model-by-factor cells as independent, and so find differences that are not there.
    They are here for comparison with the paper; draw conclusions from `compare_contexts`.
    """
    for group in _alike(study):
        cells = [pair for condition in group for pair in _paired_cells(condition).values()]
        values = {
            metric: np.array([[measures.estimate(e, metric).value for e in pair] for pair in cells])
            for metric in _CAPE_METRICS
        }
        pooled = _pooled(group)
        for metric, test, statistic, p, points in _cape_tests(values) if cells else ():
            yield CapeTest(
                of=pooled,
                metric=metric,
                test=test,
                statistic=float(statistic),
                p=float(p),
                cells=len(cells),
                points=points,
                caveat=CAPE_CAVEAT,
            )


def _cape_tests(values: dict[str, Array]) -> Iterator[tuple[str, str, float, float, int]]:
    from scipy import stats

    for metric, cells in values.items():
        history, stateless = cells[~np.isnan(cells).any(axis=1)].T
        gain = history - stateless
        testable = spread(gain) > 1e-9
        tests = {"paired t": stats.ttest_rel, "Wilcoxon": stats.wilcoxon, "ANOVA": stats.f_oneway}
        for name, test in tests.items():
            statistic, p = test(history, stateless) if testable else (NAN, NAN)  # type: ignore[operator]
            yield metric, name, statistic, p, len(gain)
        yield metric, "Cohen's d", gain.mean() / spread(gain) if testable else NAN, NAN, len(gain)
    for first, second in combinations(values, 2):
        pairs = np.array([values[first].ravel(), values[second].ravel()])
        x, y = pairs[:, ~np.isnan(pairs).any(axis=0)]
        defined = len(x) > 2 and min(spread(x), spread(y)) > 1e-9
        r, p = stats.pearsonr(x, y) if defined else (NAN, NAN)
        yield f"{first} with {second}", "Pearson r", r, p if len(x) >= _MIN_POINTS else NAN, len(x)
