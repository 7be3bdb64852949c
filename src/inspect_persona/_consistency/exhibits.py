"""CAPE's experiment: its tables and figures."""

import pandas as pd

from inspect_persona._consistency.compare import ALL_MODELS, CAPE_CAVEAT
from inspect_persona._consistency.measures import cells
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire.agreement import ALPHA, METRICS, RECONSTRUCTED
from inspect_persona._questionnaire.flags import factor_in_words
from inspect_persona._questionnaire.record import matrix
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    PERCENT,
    WHOLE,
    adjusted_p,
    marked,
    p_value,
    verdict,
    words,
)
from inspect_persona._render.parts import Column, Listing, Table, crosstab, grouped, table
from inspect_persona._results.charts import Chart, Guide, Point, paged
from inspect_persona._stats.estimates import NAN, Row

_SMOOTHING = 4


def exhibits(data: Data, rows: list[Row]) -> list[Table | Chart | Listing]:
    conditions = data.study.of_task("consistency")
    return [
        *paged(_chart("consistency", "Agreement by factor and context", rows, ALPHA)),
        *_metric_table(
            "consistency",
            "Agreement beyond chance",
            "Alpha, ICC(A,1) and test-retest take the raw answers. The copy rate is how often an "
            "answer repeats the one before; copying is impossible in a stateless session.",
            rows,
            [ALPHA, "icc", "test_retest", "copy_rate"],
        ),
        *_metric_table(
            "cape",
            "Agreement by the measures of CAPE",
            "TAR is the percentage of items on which all runs agree, and ED their mean absolute "
            "difference, beside which is their Euclidean distance (lower is steadier). "
            f"TC compares trajectories and OC profiles. {RECONSTRUCTED}",
            rows,
            ["tar", "ed", "euclidean", "tc", "oc"],
        ),
        *paged(_chart("copy-rate", "How often an answer repeats the last", rows, "copy_rate")),
        *_context_tables(data),
        *table(
            "reliability",
            "Cronbach's alpha",
            "With sessions as respondents, where there are ten. It is low or undefined for a "
            "model whose sessions hardly differ, however steady that makes it.",
            data.rows("reliability"),
            {
                "Trait": words("trait"),
                "Context": words("context"),
                "Alpha": HUNDREDTHS.estimate("cronbach_alpha"),
            },
            text_columns=2,
        ),
        *paged(*(_trajectories(data, condition) for condition in conditions)),
        *_cape_tests(data),
    ]


def _factor(row: Row) -> str:
    return factor_in_words(row["factor"])


def _chart(name: str, title: str, rows: list[Row], metric: str) -> Chart:
    axis, style = METRICS[metric]
    return Chart(
        name,
        title,
        "With 95% intervals, beside the level of random answers.",
        "dots",
        [Point(r["who"], r["context"], _factor(r), *style.scaled(r, metric)) for r in rows],
        axis,
        guides=[
            Guide(first["who"], "chance", first[f"{metric}_chance"] * style.factor)
            for first, *_ in grouped(rows, "who")
        ],
    )


def _metric_table(
    name: str, title: str, note: str, rows: list[Row], metrics: list[str]
) -> list[Table]:
    def column(metric: str) -> Column:
        style = METRICS[metric][1]
        value, chance = style.estimate(metric), style.aside(f"{metric}_chance")
        return lambda row: chance(row) if row["factor"] == "chance" else value(row)

    chance = {"factor": "chance", "context": "random answers", "coverage": NAN, "flags": ""}
    return table(
        name,
        title,
        note,
        [row for own in grouped(rows, "who") for row in [*own, own[0] | chance]],
        {
            "Factor": _factor,
            "Context": lambda row: marked(row["context"], row),
            **{METRICS[metric][0]: column(metric) for metric in metrics},
            "Items used (%)": PERCENT.aside("coverage"),
        },
        text_columns=2,
    )


def _context_tables(data: Data) -> list[Table]:
    def result(row: Row) -> str:
        return (row["model"] == ALL_MODELS and row["note"]) or verdict(row)

    by_factor = table(
        "context-differences",
        "Alpha with history minus alpha without",
        "Holm's adjustment is over each model's single factors. Across models the test is an "
        "exact sign flip. A difference with no interval is descriptive.",
        data.rows("compare_contexts", metric=ALPHA),
        {
            "Factor": _factor,
            "With history": result,
            "History": HUNDREDTHS.plain("history"),
            "Stateless": HUNDREDTHS.plain("stateless"),
            "Difference": HUNDREDTHS.signed.estimate("difference"),
            "Adjusted p": adjusted_p,
        },
        text_columns=2,
    )
    others = [row for row in data.rows("compare_contexts", factor="all") if row["metric"] != ALPHA]
    return by_factor + crosstab(
        "context-differences-other",
        "History minus stateless on the other metrics",
        "Over all factors together, with 95% intervals that are not adjusted.",
        [row | {"heading": ""} for row in others if not _too_few_models(row)],
        down=("Model", lambda row: row["who"]),
        across=lambda row: METRICS[row["metric"]][0],
        value=lambda row: METRICS[row["metric"]][1].signed.estimate("difference")(row),
        heading="heading",
    )


def _too_few_models(row: Row) -> bool:
    return bool(row["model"] == ALL_MODELS and row["note"])


def _trajectories(data: Data, condition: Condition) -> Chart:
    points, found = [], cells(condition.sessions)
    for (factor, context), epochs in found.items():
        for number, scores in enumerate(matrix(epochs[0].records, "score") if epochs else [], 1):
            smooth = pd.Series(scores).rolling(min(_SMOOTHING, len(scores))).mean()
            points += [
                Point(f"{factor_in_words(factor)}, {context}", f"variant {number}", item, value)
                for item, value in enumerate(smooth, 1)
            ]
    return Chart(
        "trajectories",
        f"Answer trajectories: {data.who(condition.model, condition.label)}",
        f"Keyed scores of the first epoch, as a moving average of {_SMOOTHING} items. Lines that "
        "coincide are consistent, and a gap is a missing answer.",
        "traces",
        points,
        "Score",
        condition.sessions[0].bounds,
        x_axis="Item",
        columns=2,
    )


def _cape_tests(data: Data) -> list[Table]:
    return table(
        "cape-tests",
        "CAPE's own tests, for comparison only",
        f"Each {CAPE_CAVEAT}, so it finds differences that are not there. No finding in this "
        "report rests on them.",
        data.rows("cape_tests"),
        {
            "Metric": lambda row: row["metric"].upper().replace("WITH", "with"),
            "Test": lambda row: row["test"],
            "Statistic": HUNDREDTHS.plain("statistic"),
            "p": lambda row: p_value(row["p"]),
            "Points": WHOLE.aside("points"),
        },
        text_columns=2,
    )
