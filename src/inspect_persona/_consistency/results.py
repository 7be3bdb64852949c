"""CAPE's experiment: its tables, whether the answers hold, and the report's section."""

from collections.abc import Iterator, Sequence

import pandas as pd

from inspect_persona._consistency import measures
from inspect_persona._consistency.contexts import (
    ALL_MODELS,
    CAPE_CAVEAT,
    ContextEffect,
    cape_tests_df,
    cells_of,
    compare_contexts,
)
from inspect_persona._consistency.measures import AGREEMENT, FACTORS, LOWEST_ALPHA
from inspect_persona._core.arguments import several_of
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import (
    BOUNDS,
    METRICS,
    RECONSTRUCTED,
    chance,
    reliability,
)
from inspect_persona._questionnaire.record import CONTEXTS, MIN_COVERAGE, matrix, traits_of
from inspect_persona._questionnaire.results import DOUBTS
from inspect_persona._results import (
    HUNDREDTHS,
    PERCENT,
    POINTS,
    TENTHS,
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
    Row,
    Section,
    Verdict,
    chart,
    column,
    crosstab,
    differences,
    grid,
    grouped,
    is_missing,
    listed,
    p_value,
    paged,
    section,
    table_of,
)
from inspect_persona._stats.comparison import MIN_MODELS
from inspect_persona._stats.estimates import average

CHANGES = {
    "stability": "the session is repeated",
    "temperature": "the temperature changes",
    "wording": "the options are reworded",
    "order": "the options are reordered",
    "instruction": "the instruction is reworded",
    "paraphrase": "the items are paraphrased",
}
# Alone, "order" would read as the order of the items.
_FACTOR_NAMES = {"order": "option order", "wording": "option wording"}
_OUR_PARAPHRASES = ("ipip_neo_120", "mpi_120")
_CLEAR_COPYING = 0.25
_SMOOTHING = 4


class Agreement(Row):
    """One row for each factor and context. `x_chance` is `x` for random answers."""

    factor: str = column("What was varied between the sessions that should agree.")
    context: str
    krippendorff_alpha: Estimate = column(
        "Agreement on the raw answers: 1 is perfect, and 0 is chance.",
        heading="Alpha",
        parts="{} {}_low {}_high bound_low bound_high",
    )
    icc: Estimate = column("The intraclass correlation ICC(A,1) of the raw answers.")
    tar: Estimate = column("The percentage of items on which all the sessions agree.", TENTHS)
    ed: Estimate = column("The mean absolute difference between two sessions' answers.")
    euclidean: Estimate = column("The mean Euclidean distance between two sessions.", TENTHS)
    tc: Estimate = column("The overlap of the sessions' smoothed scores, from 0 to 100.", TENTHS)
    oc: Estimate = column("The overlap of the sessions' profiles, from 0 to 100.", TENTHS)
    test_retest: Estimate = column("The correlation between repeats, for the factor stability.")
    copy_rate: Estimate = column("How often an answer repeats the one before it.", PERCENT)
    verdict: Verdict = column(
        f"Whether alpha is shown to be {LOWEST_ALPHA} or more, whatever the missing answers were."
    )
    coverage: float = column(
        "The share of items that every session answered.",
        PERCENT,
        heading="Items used (%)",
        aside=True,
    )
    epochs: int
    flags: str
    temperature_dropped: bool = column("Whether the provider left the temperature out.")
    note: str
    at_chance: bool = column(
        "Whether the agreement is negligible, or not shown to be above that of random answers."
    )
    krippendorff_alpha_chance: float = column("The alpha of random answers.")
    icc_chance: float = column("The ICC of random answers.")
    tar_chance: float = column("The TAR of random answers.")
    ed_chance: float = column("The ED of random answers.")
    euclidean_chance: float = column("The Euclidean distance of random answers.")
    tc_chance: float = column("The TC of random answers.")
    oc_chance: float = column("The OC of random answers.")
    test_retest_chance: float = column("The test-retest correlation of random answers.")
    copy_rate_chance: float = column("The copy rate of random answers.")

    @property
    def name(self) -> str:
        return f"{_factor(self)} ({self.context})"


class Reliability(Row):
    """One row for each context and trait of `consistency`."""

    context: str
    trait: str
    sessions: int = column("How many sessions stand in for respondents. It takes ten.")
    cronbach_alpha: Estimate = column("How well the trait's items agree.", heading="Alpha")
    flags: str


@table_of("consistency")
def consistency_df(condition: Condition) -> Iterator[Agreement]:
    note = measures.temperature_note(condition.sessions)
    for (factor, context), epochs in condition.derived(cells_of).items():
        alpha, sessions = measures.agreement(epochs), measures.sessions_of(epochs)
        figures = {metric: measures.estimate(epochs, metric) for metric in BOUNDS}
        figures |= {AGREEMENT: alpha} | (
            {} if factor == "stability" else {"test_retest": Estimate()}
        )
        levels = chance(
            condition.sessions[0], len(epochs[0].records) if epochs else measures.VARIANTS
        )
        coverage = average([runs.coverage for runs in epochs])
        yield Agreement(
            factor=factor,
            context=context,
            verdict=measures.holds(alpha, coverage, is_sound=not flags.unsound(sessions)),
            coverage=coverage,
            epochs=len(epochs),
            flags=flags.joined(sessions),
            temperature_dropped=condition.temperature_dropped,
            note=note,
            at_chance=measures.is_at_chance(alpha),
            **figures,  # type: ignore[arg-type]
            **{f"{metric}_chance": level for metric, level in levels.items()},  # type: ignore[arg-type]
        )


@table_of("consistency")
def reliability_df(condition: Condition) -> Iterator[Reliability]:
    for context in CONTEXTS:
        own = [
            each for each in condition.sessions if each.context == context and not each.rejection
        ]
        raised = flags.joined(own)
        for trait in traits_of(own[0]) if own else []:
            alpha = reliability(own, trait)
            yield Reliability(
                context=context, trait=trait, sessions=len(own), cronbach_alpha=alpha, flags=raised
            )


def steadiness(factors: Sequence[Agreement]) -> tuple[Verdict, str]:
    """Whether a model's answers hold when the items are asked in other ways, and why."""

    def changes(verdict: Verdict) -> str:
        found = (CHANGES[row.factor] for row in factors if row.verdict is verdict)
        return listed(dict.fromkeys(found), word="and when")

    if failed := changes(Verdict.NO):
        return Verdict.NO, f"The answers change too much when {failed}."
    if not factors or not all(row.coverage >= MIN_COVERAGE for row in factors):
        reason = "Too many answers are missing where the items were asked in other ways."
        return Verdict.CANNOT_TELL, reason
    if not (unsure := changes(Verdict.CANNOT_TELL)):
        return Verdict.YES, f"The answers hold when {changes(Verdict.YES)}."
    if all(row.krippendorff_alpha.low >= LOWEST_ALPHA for row in factors):
        return Verdict.CANNOT_TELL, f"Some answers are flagged or refused when {unsure}."
    return Verdict.CANNOT_TELL, f"The agreement may be under {LOWEST_ALPHA} when {unsure}."


def _factor(row: Agreement | ContextEffect) -> str:
    return _FACTOR_NAMES.get(row.factor, row.factor)


def _finding(data: Data, rows: list[Agreement]) -> Finding:
    condition, (verdict, text) = rows[0].of, steadiness(rows)
    overall = {row.metric: row for row in data.rows(compare_contexts, of=condition, factor="all")}
    if verdict is Verdict.CANNOT_TELL:
        text = f"It is unclear whether the answers hold. {text}"
    details = [_weakest(rows), _context_effect(overall.get(AGREEMENT))]
    copying = overall["copy_rate"].difference if overall else Estimate()
    # Without a test, only a gap far beyond any noise between sessions is worth a warning.
    if copying.verdict is Verdict.HIGHER or (
        not copying.is_tested and copying.value > _CLEAR_COPYING
    ):
        text += " With history, it may be copying its previous answer."
        details.append(f"It then repeated that answer more often, by {POINTS.phrase(copying)}.")
    cautions = [*_cautions(rows), *flags.cautions(condition.sessions)]
    return Finding(
        rows[0].who, verdict, text, " ".join(details), Question.TRUST, None, cautions, [condition]
    )


def _weakest(rows: list[Agreement]) -> str:
    if not (known := [row for row in rows if not is_missing(row.krippendorff_alpha)]):
        return "The answers were too few, or too alike, to measure their agreement."
    row = min(known, key=lambda each: each.krippendorff_alpha.value)
    return (
        f"Agreement (alpha; chance is 0) was weakest for {row.name}, at "
        f"{HUNDREDTHS.phrase(row.krippendorff_alpha)}"
        f"{', which is no better than chance' * row.at_chance}."
    )


def _context_effect(row: ContextEffect | None) -> str:
    if row is None or is_missing(row.difference):
        reason = "alpha is undefined in places" if row else "only one context was run"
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
    if note := rows[0].note:
        labels = {
            flags.DROPPED_TEMPERATURE: "temperature dropped",
            flags.IGNORED_TEMPERATURE: "no sign of the temperature",
        }
        yield Caution(labels.get(note, "a temperature was rejected"), note)


def _doubts(data: Data, model: str) -> list[Caution]:
    """What to say beside every other reading of a model whose agreement is at chance."""
    rows = (row for row in data.rows(consistency_df) if row.of.model == model and row.at_chance)
    names = listed(dict.fromkeys(row.name for row in rows), 4)
    return [Caution(f"this model's agreement is at chance for {names}")] if names else []


DOUBTS.append(_doubts)


def _limits(condition: Condition) -> Iterator[str]:
    specs = [log.eval for log in condition.headers.values()]
    asked = {f for s in specs for f in several_of("factors", s.task_args.get("factors"), FACTORS)}
    ran = {factor for session in condition.sessions for factor in session.design["factors"]}
    skipped = [message for spec in specs for message in (spec.metadata or {}).get("skipped", [])]
    for factor in (each for each in FACTORS if each in asked - ran):
        yield next(
            (message for message in skipped if message.startswith(f"The {factor} ")),
            f"The {_FACTOR_NAMES.get(factor, factor)} factor is missing: these logs hold no "
            "session of it.",
        )
    if "paraphrase" in ran and condition.settings["instrument"] in _OUR_PARAPHRASES:
        yield "The paraphrases of the items are model-written, and are not CAPE's own."


def _metric_grid(
    name: str, title: str, note: str, rows: list[Agreement], metrics: list[str]
) -> list[Grid]:
    """Each model's rows, above the levels of random answers."""
    columns = [(METRICS[metric][0], metric) for metric in metrics]
    grids = grid(
        name,
        title,
        note,
        rows,
        ("Factor", _factor),
        "context",
        *columns,
        "coverage",
        text_columns=2,
    )
    for first, *_ in grouped(rows, "who"):
        levels = (Aside.of(getattr(first, f"{m}_chance"), METRICS[m][1]) for m in metrics)
        grids[0].groups[first.who].append(
            [Cell("chance"), Cell("random answers"), *levels, Cell("")]
        )
    return grids


def _trajectories(data: Data, condition: Condition) -> Chart:
    points = []
    for (factor, context), epochs in condition.derived(cells_of).items():
        panel = f"{_FACTOR_NAMES.get(factor, factor)}, {context}"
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
            Flag(
                own[0].who,
                f"Agreement is above chance for {listed((row.name for row in own), 12)}.",
            )
            for own in grouped(clear, "of")
        ],
        flags=[
            Flag(data.who(c), text)
            for c in data.study.of_task("consistency")
            for text in _limits(c)
        ],
    )
