"""Calibration: the scores of each prompt tried, and the prompts."""

from functools import partial
from operator import itemgetter

from inspect_persona._questionnaire.flags import caution_of, flags_in
from inspect_persona._questionnaire.section import target
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    DASH,
    HUNDREDTHS,
    count,
    having,
    interval,
    is_missing,
    listed,
    notes_of,
)
from inspect_persona._render.parts import (
    Answer,
    Cell,
    Finding,
    Flag,
    Listing,
    Question,
    Section,
    Table,
    crosstab,
    grouped,
)
from inspect_persona._results.charts import Chart, Point, levels, paged
from inspect_persona._stats.estimates import Row

_DISTANCE = HUNDREDTHS.signed


def calibration(data: Data) -> Section | None:
    if not (rows := data.rows("calibration")):
        return None
    repeated = any(row["epoch"] > 1 for row in rows)
    for row in rows:
        row["name"] = row["persona"] + (f" (epoch {row['epoch']})" if repeated else "")
        row["who"] = f"{data.model_name(row['model'])}, team {row['condition']}"
        row["heading"] = f"{row['who']}: {row['name']}"
    personas = grouped(rows, "heading")
    return Section(
        "calibration",
        "Calibration",
        "Each persona's prompt is strengthened step by step on one half of the items. The best "
        "prompt then meets the held-out half once, which alone decides the verdict. The midpoint "
        "gate judges a trait by its mean, so a trait can pass while its interval holds the gate. "
        "That half is also given with no persona, and a persona that moves none of its traits "
        "beyond that control does not pass.",
        findings=[_finding(team, _unfinished(data, team[0])) for team in grouped(rows, "who")],
        flags=[
            Flag(own[0]["heading"], f"Calibration did not pass: {_why_not(own)}.")
            for own in personas
            if _held_out(own) and not own[0]["passed"]
        ],
        exhibits=[
            *paged(_chart(rows)),
            *_tables(rows),
            *(listing for own in personas for listing in _prompts(own)),
        ],
        question=Question.SHOWS,
        answers=[_answer(own) for own in personas],
        unit="persona",
        checks=[
            Flag(own[0]["heading"], "Calibration passed, on held-out items.")
            for own in personas
            if _held_out(own) and own[0]["passed"]
        ],
    )


def _answer(rows: list[Row]) -> Answer:
    subject, final = rows[0]["heading"], _held_out(rows)
    if not final:
        return Answer(subject, "The persona's calibration did not finish.", ["did not finish"])
    outcome = "passed" if rows[0]["passed"] else "did not pass"
    return Answer(subject, f"The persona {outcome} its calibration.", [outcome], caution_of(final))


def _held_out(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["half"] == "held_out"]


def _unfinished(data: Data, row: Row) -> int:
    """From the records, since a calibration that failed in its first step has no rows."""
    return sum(
        not entry.finished
        for each in data.study.of_task("calibrate")
        if (each.model, each.label) == (row["model"], row["condition"])
        for entry in each.entries
    )


def _finding(team: list[Row], unfinished: int) -> Finding:
    personas = grouped(_held_out(team), "name")
    failed = [own[0]["name"] for own in personas if not own[0]["passed"]]
    text = "No persona has a verdict."
    if personas:
        text = (
            f"{len(personas) - len(failed)} of {count(len(personas), 'persona')} passed the "
            f"{team[0]['gate']} gate on held-out items"
        ) + (f"; {listed(failed, 4)} did not." if failed else ".")
    if unfinished:
        text += f" The held-out test is missing for {count(unfinished, 'persona')}."
    if measured := having(_held_out(team), "distance"):
        worst = min(measured, key=lambda row: row["distance"])
        text += (
            f" The weakest trait was {worst['trait']} in {worst['name']}, at "
            f"{_DISTANCE.phrase(worst, 'distance')} from the gate."
        )
    already = dict.fromkeys(
        f"{target(row)} {row['trait']}"
        for row in _held_out(team)
        if row["on_side_without_persona"] is True
    )
    if already:
        text += f" Even with no persona, the model was on the side of {listed(already)}."
    text = " ".join([text, *notes_of(team)])
    return Finding(team[0]["who"], text, caution_of(_held_out(team)))


def _why_not(rows: list[Row]) -> str:
    final = _held_out(rows)
    reasons = [
        f"{row['trait']} has too few answers"
        if is_missing(row["distance"])
        else f"{row['trait']} {row['verdict']}, {_DISTANCE.phrase(row, 'distance')} from the gate"
        for row in final
        if row["verdict"] in ("failed", "inconclusive")
    ]
    flags = flags_in(final)
    return "; ".join(reasons + ([f"it is flagged {flags}"] if flags else []))


def _step(row: Row) -> str:
    name = f"Step {row['step']}" + (", held out" if row["half"] == "held_out" else "")
    return name + (f" (flagged {flags_in([row])})" if row["flags"] else "")


def _tables(rows: list[Row]) -> list[Table]:
    def score(row: Row) -> Cell:
        verdict = "no target" if target(row) == DASH else row["verdict"]
        return Cell(
            HUNDREDTHS.number(row["mean"]), "not measured" if is_missing(row["mean"]) else verdict
        )

    by_step = partial(
        crosstab, rows=rows, down=("Prompt", _step), across=itemgetter("trait"), heading="heading"
    )
    return [
        *by_step("calibration", "Scores by step", "Mean scores, and verdicts.", value=score),
        *by_step(
            "calibration-distances",
            "Distance past the gate, by step",
            "In points of the scale, with 95% intervals. A negative one falls short.",
            value=_DISTANCE.estimate("distance"),
        ),
        *by_step(
            "calibration-shifts",
            "Shift from the control with no persona",
            "In points of the scale and in the intended direction, with 95% intervals.",
            rows=having(rows, "shift"),
            value=_DISTANCE.estimate("shift"),
        ),
    ]


def _chart(rows: list[Row]) -> Chart:
    points = [
        Point(row["heading"], row["trait"], step, *interval(row, "distance"))
        for row in rows
        for step in ["held out" if row["half"] == "held_out" else str(row["step"])]
        if target(row) != DASH
    ]
    return Chart(
        "calibration",
        "Distance past the gate, by step",
        "A trait above the line is on its target's side. Bars are 95% intervals. The held-out "
        "test takes the best prompt, which need not be the last.",
        "lines",
        points,
        "Points past the gate",
        guides=levels(points, "The gate", 0),
        x_axis="Step",
    )


def _prompts(rows: list[Row]) -> list[Listing]:
    chosen = {row["step"] for row in _held_out(rows)}
    return [
        Listing(
            f"{first['heading']}, step {first['step']}",
            first["prompt"],
            "The final prompt." if first["step"] in chosen else "",
        )
        for first, *_ in grouped(rows, "step")
    ]


SECTIONS = (calibration,)
