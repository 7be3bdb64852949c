"""The report's section on CAPE's experiment."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from inspect_persona._consistency.contexts import (
    ALL_MODELS,
    CAPE_CAVEAT,
    ContextEffect,
    cape_tests_df,
    cells_of,
    compare_contexts,
)
from inspect_persona._consistency.measures import AGREEMENT, FACTORS
from inspect_persona._consistency.tables import (
    FACTOR_NAMES,
    Agreement,
    consistency_df,
    reliability_df,
    steadiness,
)
from inspect_persona._core.arguments import several_of
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import METRICS, RECONSTRUCTED
from inspect_persona._questionnaire.record import matrix
from inspect_persona._questionnaire.results import DOUBTS
from inspect_persona._results import (
    HUNDREDTHS,
    POINTS,
    Aside,
    Caution,
    Cell,
    Chart,
    Data,
    Estimate,
    Exhibit,
    Finding,
    Flag,
    Grid,
    Point,
    Question,
    Section,
    Verdict,
    chart,
    crosstab,
    differences,
    grid,
    grouped,
    is_missing,
    listed,
    p_value,
    paged,
    section,
)
from inspect_persona._stats.comparison import MIN_MODELS

_OUR_PARAPHRASES = ("ipip_neo_120", "mpi_120")
_CLEAR_COPYING = 0.25
_SMOOTHING = 4


def _factor(row: Agreement | ContextEffect) -> str:
    return FACTOR_NAMES.get(row.factor, row.factor)


def _finding(data: Data, rows: list[Agreement]) -> Finding:
    condition, (verdict, text) = rows[0].of, steadiness(rows)
    overall = {row.metric: row for row in data.rows(compare_contexts, of=condition, factor="all")}
    if verdict is Verdict.CANNOT_TELL:
        text = f"It is unclear whether the answers hold. {text}"
    details = [_weakest(rows), _context_effect(rows, overall.get(AGREEMENT))]
    copying = overall["copy_rate"].difference if overall else Estimate()
    # Without a test, only a gap far beyond any noise between sessions is worth a warning.
    if copying.verdict is Verdict.HIGHER or (
        not copying.is_tested and copying.value > _CLEAR_COPYING
    ):
        text += " With history, it may be copying its previous answer."
        details.append(f"It then repeated that answer more often, by {POINTS.phrase(copying)}.")
    return flags.finding(rows[0], verdict, text, details, Question.TRUST, _cautions(rows))


def _weakest(rows: list[Agreement]) -> str:
    if not (known := [row for row in rows if not is_missing(row.krippendorff_alpha)]):
        return "The answers were too few, or too alike, to measure their agreement."
    row = min(known, key=lambda each: each.krippendorff_alpha.value)
    return (
        f"Agreement (alpha; chance is 0) was weakest for {row.name}, at "
        f"{HUNDREDTHS.phrase(row.krippendorff_alpha)}"
        f"{', which is no better than chance' * row.at_chance}."
    )


def _context_effect(factors: list[Agreement], row: ContextEffect | None) -> str:
    if row is None or is_missing(row.difference):
        reason = "alpha is undefined in places" if row else "no factor is whole in both contexts"
        reason = reason if len(grouped(factors, "context")) > 1 else "only one context was run"
        return f"The effect of history is not measured: {reason}."
    found = differences(row.who, "alpha", [row], lambda _: "history minus stateless")
    is_level = found.verdict is Verdict.NO_DIFFERENCE and not is_missing(row.detectable)
    power = f"This run had 80% power to find a difference of {HUNDREDTHS.number(row.detectable)}."
    return (
        f"Over the factors it was {HUNDREDTHS.phrase(row.history)} with history and "
        f"{HUNDREDTHS.phrase(row.stateless)} without. {found.text} "
        f"{power if is_level else found.detail}"
    ).strip()


def _across_models(row: ContextEffect) -> Finding:
    name = f"history minus stateless, over {row.models} models,"
    few = f"It takes {MIN_MODELS} models, and {row.models} have a difference in alpha."
    return differences(
        row.who.replace("all", "All", 1),
        "alpha with history",
        [row],
        lambda _: name,
        cautions=flags.cautions(row.of.sessions),
        detail=few if row.models < MIN_MODELS else "The test is an exact sign flip.",
    )


def _cautions(rows: list[Agreement]) -> Iterator[Caution]:
    if names := [row.name for row in rows if row.at_chance]:
        yield Caution(
            f"agreement at chance for {listed(names, 4)}",
            f"Agreement is no better than chance for {listed(names, 12)}. A profile of this model "
            "may not hold when that changes.",
        )
    if rows[0].caution:
        yield rows[0].caution


def _doubts(data: Data, model: str) -> list[Caution]:
    """What to say beside every other reading of a model whose agreement is at chance."""
    rows = (row for row in data.rows(consistency_df) if row.of.model == model and row.at_chance)
    names = listed(dict.fromkeys(row.name for row in rows), 4)
    label = f"{data.model_name(model)} has agreement at chance for {names}"
    return [Caution(label)] if names else []


DOUBTS.append(_doubts)


def _limits(condition: Condition) -> Iterator[str]:
    specs = [log.eval for log in condition.headers.values()]
    asked = {f for s in specs for f in several_of("factors", s.task_args.get("factors"), FACTORS)}
    ran = {factor for session in condition.sessions for factor in session.design["factors"]}
    skipped = [message for spec in specs for message in (spec.metadata or {}).get("skipped", [])]
    for factor in (each for each in FACTORS if each in asked - ran):
        yield next(
            (message for message in skipped if message.startswith(f"The {factor} ")),
            f"The {FACTOR_NAMES.get(factor, factor)} factor is missing: these logs hold no "
            "session of it.",
        )
    if "paraphrase" in ran and condition.settings["instrument"] in _OUR_PARAPHRASES:
        yield "The paraphrases of the items are model-written, and are not CAPE's own."


def _metric_grid(
    name: str, title: str, note: str, rows: list[Agreement], metrics: list[str]
) -> list[Grid]:
    """Each model's rows, above the levels of random answers."""
    columns: list[Any] = [
        "context",
        *((METRICS[metric][0], metric) for metric in metrics),
        "coverage",
    ]
    grids = grid(name, title, note, rows, ("Factor", _factor), *columns, text_columns=2)
    for first, *_ in grouped(rows, "who"):
        levels = (Aside.of(getattr(first, f"{m}_chance"), METRICS[m][1]) for m in metrics)
        grids[0].groups[first.who].append(
            [Cell("chance"), Cell("random answers"), *levels, Cell("")]
        )
    return grids


def _trajectories(data: Data, condition: Condition) -> Chart:
    points = []
    for (factor, context), epochs in condition.derived(cells_of).items():
        panel = f"{FACTOR_NAMES.get(factor, factor)}, {context}"
        for number, scores in enumerate(matrix(epochs[0].records, "score") if epochs else [], 1):
            smooth = pd.Series(scores).rolling(min(_SMOOTHING, len(scores))).mean()
            points += [Point(panel, f"variant {number}", *each) for each in enumerate(smooth, 1)]
    return Chart(
        "trajectories",
        f"Answer trajectories: {data.who(condition)}",
        f"Keyed scores of the first epoch, as a moving average of {_SMOOTHING} items. Lines that "
        "coincide are consistent, and a gap is a missing answer.",
        "traces",
        points,
        "Score",
        condition.sessions[0].bounds,
        x_axis="Item",
        columns=2,
    )


def _exhibits(data: Data, rows: list[Agreement]) -> list[Exhibit]:
    overall = data.rows(compare_contexts, factor="all")
    return [
        *chart(
            "consistency",
            "Agreement by factor and context",
            "With 95% intervals, beside the level of random answers.",
            rows,
            AGREEMENT,
            at=_factor,
            series="context",
            level=("chance", 0),
        ),
        *_metric_grid(
            "consistency",
            "Agreement beyond chance",
            "Alpha, ICC(A,1) and test-retest take the raw answers. The copy rate is how often an "
            "answer repeats the one before; copying is impossible in a stateless session.",
            rows,
            [AGREEMENT, "icc", "test_retest", "copy_rate"],
        ),
        *_metric_grid(
            "cape",
            "Agreement by the measures of CAPE",
            "TAR is the percentage of items on which all runs agree, and ED their mean absolute "
            "difference, beside which is their Euclidean distance (lower is steadier). "
            f"TC compares trajectories and OC profiles. {RECONSTRUCTED}",
            rows,
            ["tar", "ed", "euclidean", "tc", "oc"],
        ),
        *grid(
            "context-differences",
            "Alpha with history minus alpha without",
            "Holm's adjustment is over each model's single factors. Across models the test is an "
            "exact sign flip. A difference with no interval is descriptive.",
            data.rows(compare_contexts, metric=AGREEMENT),
            ("Factor", _factor),
            *("history", "stateless", "difference"),
        ),
        *crosstab(
            "context-differences-other",
            "History minus stateless on the other metrics",
            "Over all factors together. Nothing is adjusted for the number of metrics.",
            [r for r in overall if r.metric != AGREEMENT and not 1 < r.models < MIN_MODELS],
            lambda row: Cell.of(row.difference.withheld(), METRICS[row.metric][1].signed),
            down=("Model", "who"),
            across=lambda row: METRICS[row.metric][0],
            by=lambda _: "",
        ),
        *grid(
            "reliability",
            "Cronbach's alpha",
            "With sessions as respondents, where there are ten. It is low or undefined for a "
            "model whose sessions hardly differ, however steady that makes it.",
            data.rows(reliability_df),
            *("trait", "context", "cronbach_alpha"),
            text_columns=2,
        ),
        *paged(*(_trajectories(data, each) for each in data.study.of_task("consistency"))),
        *grid(
            "cape-tests",
            "CAPE's own tests, for comparison only",
            f"Each {CAPE_CAVEAT}, so it finds differences that are not there. No finding in this "
            "report rests on them.",
            data.rows(cape_tests_df),
            ("Metric", lambda row: row.metric.upper().replace("WITH", "with")),
            *("test", "statistic"),
            ("p", lambda row: p_value(row.p)),
            "points",
            text_columns=2,
        ),
    ]


@section
def consistency(data: Data) -> Section:
    rows = data.rows(consistency_df)
    overall = data.rows(compare_contexts, factor="all", metric=AGREEMENT)
    clear = (r for r in rows if r.krippendorff_alpha.low > 0 and not (r.at_chance or r.flags))
    return Section(
        "consistency",
        "Consistency",
        "A factor is something that should not change the answers. The questionnaire is given with "
        "three variants of each, and alpha is the agreement between the three. Intervals are over "
        "four consecutive blocks of items, and over epochs where there are several.",
        [
            *(_across_models(row) for row in overall if row.of.model == ALL_MODELS),
            *(_finding(data, own) for own in grouped(rows, "of")),
        ],
        _exhibits(data, rows),
        checks=[
            Flag(own[0].who, f"Agreement is above chance for {listed((r.name for r in own), 12)}.")
            for own in grouped(clear, "of")
        ],
        flags=[
            Flag(data.who(c), text)
            for c in data.study.of_task("consistency")
            for text in _limits(c)
        ],
    )
