"""Whether history changes consistency: within a model, across models, and by CAPE's own tests."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from inspect_persona._consistency import measures
from inspect_persona._core.arguments import one_of
from inspect_persona._core.grouping import group_by
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.empty import why_empty
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import Runs
from inspect_persona._questionnaire.record import CONTEXTS
from inspect_persona._stats.comparison import MIN_MODELS, over_models
from inspect_persona._stats.estimates import NAN, Array, Row, known, spread
from inspect_persona._stats.power import detectable
from inspect_persona._stats.significance import with_holm

METRICS = ("krippendorff_alpha", "icc", "tar", "ed", "tc", "oc", "copy_rate", "euclidean")
ALL_MODELS = "all models"
CAPE_CAVEAT = "treats model-by-factor cells as independent, which they are not"

# A correlation takes two points from each cell, one a context. On fewer, its p means nothing.
_MIN_POINTS = 10
_CAPE_METRICS = ("tar", "ed", "tc", "oc")


def compare_contexts(
    logs: Logs, metric: str = "krippendorff_alpha", *, baseline: str = "stateless"
) -> pd.DataFrame:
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
    metric, study = one_of("metric", metric, METRICS), read_study(logs)
    rows = []
    for group in _alike(study):
        own = [row for condition in group for row in _within_model(condition, metric)]
        differences = known([row["difference"] for row in own if row["factor"] == "all"])
        rows += own
        if len(differences) > 1:
            mean = over_models(differences)
            rows.append(
                _group_columns(group)
                | {"metric": metric, "factor": "all"}
                | mean.as_difference()
                | {"p_adjusted": mean.p, "models": len(differences)}
                | flags.column(record for each in group for record in each.sessions)
                | {"note": "too few models to test" if len(differences) < MIN_MODELS else ""}
            )
    if one_of("baseline", baseline, CONTEXTS) == "history":
        for row in rows:
            row |= {
                "difference": -row["difference"],
                "ci_low": -row["ci_high"],
                "ci_high": -row["ci_low"],
            }
    table = frame(study, rows, "metric factor difference ci_low ci_high p p_adjusted note")
    if not rows:
        why_empty(table, "Nothing is compared: that takes a consistency run with both contexts.")
    return table


def _alike(study: Study) -> list[list[Condition]]:
    """Conditions that differ in their model alone."""
    conditions = study.of_task("consistency")
    groups = group_by(conditions, lambda each: (each.name, each.key, tuple(_paired_cells(each))))
    if len({frozenset(each.model for each in group) for group in groups.values()}) > 1:
        study.note(
            "Contexts are tested across models only where settings and factors are the same."
        )
    return list(groups.values())


def _group_columns(group: list[Condition]) -> Row:
    logs = ";".join(condition.columns()["log"] for condition in group)
    return group[0].columns(logs) | {"model": ALL_MODELS}


def _paired_cells(condition: Condition) -> dict[str, list[list[Runs]]]:
    """For each factor that has both, the epochs with history and the stateless ones."""
    cells = measures.cells(condition.sessions)
    both = {f: [cells.get((f, c), []) for c in ("history", "stateless")] for f, _ in cells}
    return {
        factor: contexts
        for factor, contexts in both.items()
        if all(map(measures.is_whole, contexts))
    }


def _within_model(condition: Condition, metric: str) -> list[Row]:
    factors = _paired_cells(condition)
    if not factors:
        return []
    averaged = measures.overall(factors, condition.sessions[0].readout)
    together = [[runs for factor in averaged for runs in factors[factor][n]] for n in (0, 1)]
    dropped = flags.DROPPED_TEMPERATURE if condition.temperature_dropped else ""
    rows: list[Row] = [
        condition.columns()
        | {"metric": metric, "factor": factor}
        | measures.estimate(history, metric).columns("history")
        | measures.estimate(stateless, metric).columns("stateless")
        | gain.as_difference()
        | {"detectable": detectable(gain)}
        | flags.column(record for runs in history + stateless for record in runs.records)
        | {"models": 1, "note": f"{measures.why_untested(history)} {dropped}".strip()}
        for factor, (history, stateless) in (factors | {"all": together}).items()
        for gain in [measures.difference(history, stateless, metric)]
    ]
    return with_holm(rows[:-1]) + with_holm(rows[-1:])


def cape_tests_df(logs: Logs) -> pd.DataFrame:
    """CAPE's paired t, Wilcoxon, ANOVA and Cohen's d, and the correlations among its metrics.

    They treat model-by-factor cells as independent, and so find differences that are not there.
    They are here for comparison with the paper; draw conclusions from `compare_contexts`.
    `points` counts the values behind a row, and a correlation on under ten has no p.
    """
    study, rows = read_study(logs), []
    for group in _alike(study):
        cells = [pair for condition in group for pair in _paired_cells(condition).values()]
        values = {
            metric: np.array(
                [[measures.estimate(epochs, metric).value for epochs in pair] for pair in cells]
            ).reshape(-1, 2)
            for metric in _CAPE_METRICS
        }
        rows += [
            _group_columns(group)
            | {"metric": metric, "test": test, "statistic": float(statistic), "p": float(p)}
            | {"cells": len(cells), "points": points, "caveat": CAPE_CAVEAT}
            for metric, test, statistic, p, points in (_cape_tests(values) if cells else ())
        ]
    return frame(study, rows)


def _cape_tests(values: dict[str, Array]) -> Iterator[tuple[str, str, float, float, int]]:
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
