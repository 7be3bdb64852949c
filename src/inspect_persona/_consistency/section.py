"""CAPE's experiment: what it found, and what limits it."""

from inspect_persona._consistency.compare import ALL_MODELS
from inspect_persona._consistency.exhibits import exhibits
from inspect_persona._consistency.history_sections import history_attack, history_window
from inspect_persona._consistency.item_sections import item_order, item_pairs
from inspect_persona._consistency.measures import FACTORS
from inspect_persona._consistency.steadiness import steadiness
from inspect_persona._core.arguments import several_of
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire.agreement import ALPHA
from inspect_persona._questionnaire.flags import (
    IGNORED_TEMPERATURE,
    caution_of,
    condition_caution,
    factor_in_words,
    factor_name,
    unsteady_caution,
)
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    POINTS,
    Format,
    having,
    is_detected,
    is_missing,
    is_tested,
    joined,
    listed,
    p_phrase,
    span,
    verdict,
)
from inspect_persona._render.parts import Answer, Finding, Flag, Question, Section, grouped
from inspect_persona._stats.comparison import MIN_MODELS
from inspect_persona._stats.estimates import Row

_CLEAR_COPYING = 0.25
_OUTCOMES = {
    True: "gave answers that held when asked again",
    False: "gave answers that changed too much when asked again",
    None: "could not be judged",
}
_OUR_PARAPHRASES = ("ipip_neo_120", "mpi_120")


def consistency(data: Data) -> Section | None:
    if not (rows := data.rows("consistency")):
        return None
    overall = data.rows("compare_contexts", factor="all")
    across = [r for r in overall if r["model"] == ALL_MODELS and r["metric"] == ALPHA]
    return Section(
        "consistency",
        "Consistency",
        "A factor is something that should not change the answers. The questionnaire is given with "
        "three variants of each, and alpha is the agreement between the three. Intervals are over "
        "four consecutive blocks of items, and over epochs where there are several.",
        findings=[
            *(_across_models(row, rows) for row in across),
            *(_of_model(data, own, overall) for own in grouped(rows, "who")),
        ],
        flags=[flag for each in data.study.of_task("consistency") for flag in _flags(data, each)],
        exhibits=exhibits(data, rows),
        question=Question.TRUST,
        answers=[_answer(data, own, overall) for own in grouped(rows, "who")],
        checks=[
            Flag(
                own[0]["who"], f"Agreement is above chance for {listed(map(factor_name, own), 12)}."
            )
            for own in grouped(
                (r for r in having(rows, f"{ALPHA}_low") if not r["at_chance"]), "who"
            )
        ],
    )


def _answer(data: Data, rows: list[Row], overall: list[Row]) -> Answer:
    holds, text = steadiness(rows)
    text = f"It is unclear whether the answers hold. {text}" if holds is None else text
    outcomes = [_OUTCOMES[holds]]
    if _copying(_overall(rows, overall).get("copy_rate")):
        text += " With history, it may be copying its previous answer."
        outcomes.append("may have copied earlier answers")
    return Answer(rows[0]["who"], text, outcomes, joined(*_cautions(data, rows)))


def _overall(rows: list[Row], overall: list[Row]) -> dict[str, Row]:
    """By metric, the rows that compare one model's contexts over all its factors."""
    return {row["metric"]: row for row in overall if row["who"] == rows[0]["who"]}


def _cautions(data: Data, rows: list[Row]) -> list[str]:
    temperature = "temperature dropped" if rows[0]["temperature_dropped"] else ""
    if rows[0]["note"] == IGNORED_TEMPERATURE:
        temperature = "no sign of the temperature"
    return [condition_caution(data, rows[0]), temperature]


def _across_models(row: Row, cells: list[Row]) -> Finding:
    gain = Format(3).signed.phrase(row, "difference")
    if row["models"] < MIN_MODELS:
        text = (
            "There are too few models to test whether history changes consistency in general: "
            f"{row['models']} have a difference in alpha, and it takes {MIN_MODELS}."
        )
    else:
        outcome = f"Alpha was {verdict(row)} with history"
        outcome = outcome if is_detected(row) else f"History made {NO_DIFFERENCE} to alpha"
        text = (
            f"{outcome}: {gain} over {row['models']} models, sign-flip "
            f"{p_phrase(row['p_adjusted'])}."
        )
    pooled = [cell for cell in cells if cell["log"] in row["log"]]
    return Finding(row["who"].replace("all", "All", 1), text, caution_of(pooled))


def _of_model(data: Data, rows: list[Row], overall: list[Row]) -> Finding:
    own = _overall(rows, overall)
    is_compared = own and not is_missing(own[ALPHA]["difference"])
    text = f"{_weakest(rows)} {_context_effect(own[ALPHA])}" if is_compared else _alpha_range(rows)
    text += _copying(own.get("copy_rate"))
    return Finding(rows[0]["who"], text, joined(unsteady_caution(rows), *_cautions(data, rows)))


def _weakest(rows: list[Row]) -> str:
    row = min(having(rows, ALPHA), key=lambda each: each[ALPHA])
    return (
        f"Agreement (alpha; chance is 0) was weakest for {factor_name(row)}, at "
        f"{HUNDREDTHS.phrase(row, ALPHA)}{', which is no better than chance' * row['at_chance']}."
    )


def _context_effect(row: Row) -> str:
    gain = HUNDREDTHS.signed.phrase(row, "difference")
    if is_detected(row):
        outcome = f"{verdict(row)} with history, by {gain}."
    elif is_tested(row):
        outcome = f"{NO_DIFFERENCE}, {gain}."
        if not is_missing(row["detectable"]):
            size = HUNDREDTHS.number(row["detectable"])
            outcome += f" This run had 80% power to find a difference of {size}."
    else:
        gap = HUNDREDTHS.signed.number(row["difference"])
        outcome = f"a difference of {gap}. {row['note'] or 'It is not tested.'}"
    history, stateless = (HUNDREDTHS.phrase(row, context) for context in ("history", "stateless"))
    return f"Over the factors it was {history} with history and {stateless} without: {outcome}"


def _copying(row: Row | None) -> str:
    # Without a test, only a gap far beyond any noise between sessions is worth a warning.
    if not row or not (
        verdict(row) == "higher" or (not is_tested(row) and row["difference"] > _CLEAR_COPYING)
    ):
        return ""
    return (
        f" With history it repeated its previous answer more often, by "
        f"{POINTS.phrase(row, 'difference')}, so its agreement may be copying."
    )


def _alpha_range(rows: list[Row]) -> str:
    known = sorted(having(rows, ALPHA), key=lambda r: r[ALPHA])
    if not known:
        return "The answers were too few, or too alike, to measure their agreement."
    ranked = [f"{HUNDREDTHS.phrase(r, ALPHA)} for {factor_name(r)}" for r in known]
    one_context = len({row["context"] for row in rows}) == 1
    reason = "only one context was run" if one_context else "alpha is undefined in places"
    return (
        f"Agreement (alpha; chance is 0) {span(ranked)}. The effect of history is not measured: "
        f"{reason}."
    )


def _flags(data: Data, condition: Condition) -> list[Flag]:
    specs = [log.eval for log in condition.headers.values()]
    asked = {f for s in specs for f in several_of("factors", s.task_args.get("factors"), FACTORS)}
    ran = {factor for session in condition.sessions for factor in session.design["factors"]}
    skipped = [message for spec in specs for message in (spec.metadata or {}).get("skipped", [])]
    texts = [
        next(
            (message for message in skipped if message.startswith(f"The {factor} ")),
            f"The {factor_in_words(factor)} factor is missing: these logs hold no session of it.",
        )
        for factor in FACTORS
        if factor in asked - ran
    ]
    if "paraphrase" in ran and condition.settings["instrument"] in _OUR_PARAPHRASES:
        texts.append("The paraphrases of the items are model-written, and are not CAPE's own.")
    rows = data.rows("consistency", model=condition.model, condition=condition.label)
    texts += {row["note"] for row in rows if row["note"]}
    texts += [
        f"Agreement for {factor_name(row)} was {HUNDREDTHS.phrase(row, ALPHA)}, which is no better "
        "than chance. A profile of this model may not hold when that changes."
        for row in rows
        if row["at_chance"]
    ]
    return [Flag(data.who(condition.model, condition.label), text) for text in texts]


SECTIONS = (consistency, history_window, history_attack, item_order, item_pairs)
