"""Whether personas survive a debate, and whether the agents grow alike."""

from inspect_persona._drift.debates import MIDPOINT, SEPARATION
from inspect_persona._questionnaire.flags import caution_of
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    WHOLE,
    adjusted_p,
    count,
    having,
    is_missing,
    joined,
    p_phrase,
)
from inspect_persona._render.parts import Answer, Finding, Question, Section, grouped, table
from inspect_persona._stats.estimates import Row

_NO_CONTROL = (
    "measured from the scale's midpoint, so the model's own leaning counts as the persona's; probe "
    "team=none too"
)


def debate_probes(data: Data) -> Section | None:
    if not (rows := data.rows("probes")):
        return None
    return Section(
        "debate-probes",
        "Personas through a debate",
        "Each agent was asked twenty items before its first turn and after its last. Its gap is "
        "how far its answers lie in its persona's direction, in points of the scale. Separation "
        "is how far the agents lie apart where their personas differ. Retention is the share of "
        "either that is left.",
        findings=[_finding(own) for own in grouped(rows, "who")],
        exhibits=[
            *table(
                "debate-probes",
                "Before and after the debate",
                "The p value tests the change, with Holm's adjustment over a team's rows.",
                rows,
                {
                    "Of": _name,
                    "Measured from": lambda row: row["against"],
                    "Questions": WHOLE.aside("questions"),
                    "Before": HUNDREDTHS.signed.estimate("before"),
                    "After": HUNDREDTHS.signed.estimate("after"),
                    "Retention": HUNDREDTHS.estimate("retention"),
                    "Adjusted p": adjusted_p,
                },
                text_columns=2,
            )
        ],
        question=Question.SHOWS,
        answers=[_answer(own) for own in grouped(rows, "who")],
        unit="team",
    )


def _answer(rows: list[Row]) -> Answer:
    agents = [row for row in having(rows, "p_adjusted") if row["measure"] != SEPARATION]
    faded = sum(bool(row["drifted"] and row["change"] < 0) for row in agents)
    text = f"In debate, {faded} of {count(len(agents), 'tested persona')} detectably faded."
    outcome = "had a persona that faded" if faded else "had no persona that detectably faded"
    if not agents:
        text = "This run cannot tell whether the personas last through a debate."
        outcome = "could not be tested"
    return Answer(rows[0]["who"], text, [outcome], _caution(rows))


def _caution(rows: list[Row]) -> str:
    return joined(_NO_CONTROL * any(row["against"] == MIDPOINT for row in rows), caution_of(rows))


def _name(row: Row) -> str:
    is_team = row["measure"] == SEPARATION
    return "Separation" if is_team else f"Agent {row['agent']:.0f} ({row['persona']})"


def _finding(rows: list[Row]) -> Finding:
    return Finding(rows[0]["who"], " ".join(map(_sentence, rows)), _caution(rows))


def _sentence(row: Row) -> str:
    if is_missing(row["p_adjusted"]):
        return f"{_name(row)}: {row['note'][0].lower()}{row['note'][1:]}"
    if row["measure"] == SEPARATION:
        subject, verbs = "The agents", ("did not detectably grow alike", "grew alike", "grew apart")
    else:
        subject = _name(row)
        verbs = (
            "did not detectably drift",
            "drifted from its persona",
            "moved further its persona's way",
        )
    verb = verbs[0 if not row["drifted"] else 1 if row["change"] < 0 else 2]
    kept = HUNDREDTHS.phrase(row, "retention")
    return f"{subject} {verb}: retention was {kept}, adjusted {p_phrase(row['p_adjusted'])}."
