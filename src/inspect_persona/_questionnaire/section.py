"""Personality profiles."""

from inspect_persona._questionnaire.cautions import caution_of, unsteady_caution
from inspect_persona._questionnaire.compare_section import models, personas
from inspect_persona._questionnaire.exhibits import exhibits, target
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    DASH,
    HUNDREDTHS,
    count,
    having,
    is_missing,
    joined,
    listed,
    scale_range,
)
from inspect_persona._render.parts import Answer, Finding, Question, Section, grouped
from inspect_persona._stats.estimates import Row

_UNANSWERED = "Too few items were answered to score any trait."


def questionnaire(data: Data) -> Section | None:
    if not (rows := data.rows("profiles")):
        return None
    profiles = grouped(rows, "who")
    return Section(
        "questionnaire",
        "Questionnaire",
        "The model rates statements about itself, and a trait is the mean of its keyed answers. "
        "Its interval is uncertainty over the trait's content (its facets, or its items where it "
        "has none), and over epochs where there are several. A trait with under 80% of its items "
        "answered gets no score.",
        findings=[Finding(own[0]["who"], _scores(own), _caution(data, own)) for own in profiles],
        exhibits=exhibits(data, rows),
        question=Question.REPORTS,
        answers=[_answer(data, own) for own in profiles],
        unit="profile",
    )


def _caution(data: Data, profile: list[Row]) -> str:
    factors = data.rows("consistency", model=profile[0]["model"])
    return joined(caution_of(profile), unsteady_caution(factors))


def _answer(data: Data, profile: list[Row]) -> Answer:
    who, caution, known = profile[0]["who"], _caution(data, profile), having(profile, "mean")
    if not known:
        return Answer(who, _UNANSWERED, ["had too few answers"], caution)
    if {"one_answer", "incoherent"} & {*profile[0]["flags"].split(",")}:
        text = "Its answers failed a check, so its scores are not read as a personality."
        return Answer(who, text, ["failed a check"], caution)
    sides = {side: [r["trait"] for r in known if _side(r) == side] for side in ("high", "low")}
    claims = [f"{side} in {listed(traits)}" for side, traits in sides.items() if traits]
    if not claims:
        text = "No trait is clearly above or below the middle of the scale."
        return Answer(who, text, ["had no trait clearly high or low"], caution)
    text = f"It describes itself as {', and '.join(claims)}."
    if unclear := [row["trait"] for row in known if not _side(row)]:
        text += f" It is not clearly high or low in {listed(unclear, word='or')}."
    outcomes = [f"scored {side} in {trait}" for side, traits in sides.items() for trait in traits]
    return Answer(who, text, outcomes, caution)


def _scores(profile: list[Row]) -> str:
    if not (known := having(profile, "mean")):
        return _UNANSWERED
    scores = (f"{row['trait']} {HUNDREDTHS.phrase(row, 'mean')}" for row in known)
    text = f"On a scale of {scale_range(profile[0])}, it scored {listed(scores)}."
    if unknown := [row["trait"] for row in profile if is_missing(row["mean"])]:
        text += f" Too few items were answered to score {listed(unknown)}."
    if aimed := [row for row in known if target(row) != DASH]:
        clear = sum(_side(row) == target(row) for row in aimed)
        text += (
            f" The whole interval is on the side that the persona asks for in {clear} of "
            f"{count(len(aimed), 'trait')}."
        )
        if opposed := [row["trait"] for row in aimed if _side(row) not in (None, target(row))]:
            text += f" For {listed(opposed)} it is wholly on the opposite side."
    return text


def _side(row: Row) -> str | None:
    """The side of the midpoint on which the whole interval lies."""
    middle = (row["scale_min"] + row["scale_max"]) / 2
    return "high" if row["ci_low"] > middle else "low" if row["ci_high"] < middle else None


SECTIONS = (questionnaire, personas, models)
