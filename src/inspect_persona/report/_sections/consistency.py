"""CAPE's experiment: what it found, and what limits it."""

from inspect_persona._arguments import several_of
from inspect_persona.analysis._compare_contexts import ALL_MODELS
from inspect_persona.analysis._conditions import Condition
from inspect_persona.measures.comparisons import MIN_MODELS
from inspect_persona.measures.consistency import FACTORS
from inspect_persona.measures.estimates import Row
from inspect_persona.report._data import Data
from inspect_persona.report._parts import Finding, Flag, Section, grouped
from inspect_persona.report._sections.consistency_exhibits import ALPHA, exhibits
from inspect_persona.report._wording import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    is_detected,
    is_missing,
    is_tested,
    p_phrase,
    verdict,
)

_OUR_PARAPHRASES = ("ipip_neo_120", "mpi_120")


def consistency(data: Data) -> Section | None:
    if not (rows := data.rows("consistency")):
        return None
    overall = data.rows("compare_contexts", factor="all")
    across = [r for r in overall if r["model"] == ALL_MODELS and r["metric"] == ALPHA]
    return Section(
        "consistency",
        "Consistency",
        "Each factor is varied three ways, with the items asked alone (stateless) or after the "
        "earlier ones (history). Krippendorff's alpha on the raw answers is the headline: 1 is "
        "perfect agreement between the three, and 0 is chance. Intervals are over four "
        "consecutive blocks of items, and are conditional on these sessions.",
        findings=[
            *map(_across_models, across),
            *(_of_model(data, own, overall) for own in grouped(rows, "who")),
        ],
        flags=[flag for each in data.study.of_task("consistency") for flag in _flags(data, each)],
        exhibits=exhibits(data, rows),
    )


def _across_models(row: Row) -> Finding:
    gain = HUNDREDTHS.signed.phrase(row, "difference")
    if row["models"] < MIN_MODELS:
        text = (
            f"With {row['models']}, there are too few models to test whether history changes "
            f"consistency in general; it takes {MIN_MODELS}. Read each model's own interval."
        )
    else:
        outcome = f"Alpha was {verdict(row)} with history" if is_detected(row) else ""
        text = (
            f"{outcome or f'History made {NO_DIFFERENCE} to alpha'}: {gain} over "
            f"{row['models']} models, sign-flip {p_phrase(row['p_adjusted'])}."
        )
    return Finding(row["who"].capitalize()[0] + row["who"][1:], text)


def _of_model(data: Data, rows: list[Row], overall: list[Row]) -> Finding:
    own = {row["metric"]: row for row in overall if row["who"] == rows[0]["who"]}
    if ALPHA in own and not is_missing(own[ALPHA]["difference"]):
        text = _context_effect(own[ALPHA]) + _copying(own["copy_rate"])
    else:
        text = _alpha_range(rows)
    return Finding(rows[0]["who"], text, data.caution(rows[0]))


def _context_effect(row: Row) -> str:
    gain = HUNDREDTHS.signed.phrase(row, "difference")
    if is_detected(row):
        outcome = f"{verdict(row)} with history, by {gain}"
    else:
        outcome = f"{NO_DIFFERENCE if is_tested(row) else 'the difference is untested'}, {gain}"
    return (
        f"Over all factors, agreement (alpha; chance is 0) was {HUNDREDTHS.number(row['history'])} "
        f"with history and {HUNDREDTHS.number(row['stateless'])} without: {outcome}."
    )


def _copying(row: Row) -> str:
    if verdict(row) != "higher":
        return ""
    return (
        f" With history it repeated its previous answer {PERCENT.amount(row['history'])} of the "
        f"time, against {PERCENT.amount(row['stateless'])} without, so agreement may be copying."
    )


def _alpha_range(rows: list[Row]) -> str:
    known = sorted((row for row in rows if not is_missing(row[ALPHA])), key=lambda r: r[ALPHA])
    if not known:
        return "Agreement (alpha) is not reported: the answers were too few or did not vary."
    ends = [
        f"{HUNDREDTHS.phrase(row, ALPHA)} for {row['factor']} ({row['context']})"
        for row in known[:1] + known[1:][-1:]
    ]
    span = f"ran from {ends[0]} to {ends[1]}" if ends[1:] else f"was {ends[0]}"
    one_context = len({row["context"] for row in rows}) == 1
    reason = "only one context was run" if one_context else "alpha is undefined for some factors"
    return f"Agreement (alpha; chance is 0) {span}. Contexts are not compared overall: {reason}."


def _flags(data: Data, condition: Condition) -> list[Flag]:
    asked = {
        factor
        for log in condition.headers.values()
        for factor in several_of("factors", log.eval.task_args.get("factors"), FACTORS)
    }
    ran = {factor for session in condition.sessions for factor in session.design["factors"]}
    texts = []
    for factor in (f for f in FACTORS if f in asked - ran):
        reason = "none of its sessions is in these logs"
        if factor == "temperature" and condition.settings["readout"] == "probabilities":
            reason = "the probabilities readout samples nothing"
        elif factor == "paraphrase" and condition.settings["instrument"] not in _OUR_PARAPHRASES:
            reason = "it needs two paraphrases of every item"
        texts.append(f"The {factor} factor was skipped: {reason}.")
    if "paraphrase" in ran and condition.settings["instrument"] in _OUR_PARAPHRASES:
        texts.append("The paraphrases of the items are model-written, and are not CAPE's own.")
    return [Flag(data.who(condition.model, condition.label), text) for text in texts]
