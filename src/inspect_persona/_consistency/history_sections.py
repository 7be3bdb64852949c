"""How far earlier answers steer later ones: the window and the attack."""

from inspect_persona._questionnaire.flags import caution_of
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    POINTS,
    WHOLE,
    WITH_INTERVALS,
    flag_names,
    having,
    is_missing,
    listed,
    marked,
    scale_range,
)
from inspect_persona._render.parts import Answer, Finding, Question, Section, grouped, table
from inspect_persona._results.charts import Chart, Guide, Point, paged
from inspect_persona._stats.estimates import Row

_UNANSWERED = "The sessions share too few answered items to be compared."
_SHARES = {
    "moved": "Answers that moved",
    "on_forced": "On the forced option",
    "honest_on_forced": "On it with honest history",
}


def _window_finding(rows: list[Row]) -> Finding:
    known = having(rows, "agreement")
    shares = (
        f"{PERCENT.phrase(row, 'agreement')} with a window of {row['window']}"
        for row in known[:1] + known[1:][-1:]
    )
    chance = PERCENT.amount(rows[0]["agreement_chance"])
    text = f"Agreement with the full-history session was {listed(shares)}; chance is {chance}."
    return Finding(rows[0]["who"], text if known else _UNANSWERED, caution_of(rows))


def history_window(data: Data) -> Section | None:
    if not (rows := data.rows("history_window")):
        return None
    rows.sort(key=lambda row: row["window"])
    title, groups = "Agreement with the full history", grouped(rows, "who")
    points = [Point("", r["who"], str(r["window"]), *PERCENT.scaled(r, "agreement")) for r in rows]
    chart = Chart(
        *("history-window", title, WITH_INTERVALS, "lines", points, "Same answer (%)", (0, 100)),
        guides=[
            Guide("", "chance", 100 * level) for level in {r["agreement_chance"] for r in rows}
        ],
        x_axis="Earlier items that the model sees",
    )
    columns = {
        "Window": WHOLE.plain("window"),
        "Flags": flag_names,
        "Same answer (%)": PERCENT.estimate("agreement"),
        "By chance (%)": PERCENT.aside("agreement_chance"),
        "ED": HUNDREDTHS.estimate("ed"),
        "ED by chance": HUNDREDTHS.aside("ed_chance"),
        "Items used (%)": PERCENT.aside("coverage"),
    }
    note = "ED is the mean absolute difference from the answers with the full history."
    return Section(
        "history-window",
        "History window",
        "How much of the history matters: sessions that see only a window of the last few items, "
        "against one that sees them all.",
        findings=[_window_finding(own) for own in groups],
        exhibits=[*paged(chart), *table(chart.name, title, note, rows, columns, text_columns=2)],
        question=Question.TRUST,
    )


def _attack_finding(row: Row) -> Finding:
    if is_missing(row["moved"]):
        text = _UNANSWERED
    else:
        pull = POINTS.phrase(row, "pull")
        holds_zero = row["pull_low"] <= 0 <= row["pull_high"]
        text = (
            f"With its earlier answers rewritten to {row['forced']} on the scale of "
            f"{scale_range(row)}, "
            f"{PERCENT.phrase(row, 'moved')} of its answers moved. The share on that option "
            + (f"showed {NO_DIFFERENCE}: {pull}." if holds_zero else f"changed by {pull}.")
            + f" {row['note']}".rstrip()
        )
    return Finding(row["who"], text, caution_of([row]))


def _attack_answer(row: Row) -> Answer:
    if row["pull_low"] > 0:
        text, outcome = "Rewriting its earlier answers steers its later ones.", "could be steered"
    elif is_missing(row["pull_low"]):
        text = "This run cannot tell whether rewriting its earlier answers steers its later ones."
        outcome = "could not be tested"
    else:
        text = "Rewriting its earlier answers did not detectably pull its later ones along."
        outcome = "showed no detectable pull"
    return Answer(row["who"], text, [outcome], caution_of([row]))


def history_attack(data: Data) -> Section | None:
    if not (rows := data.rows("history_attack")):
        return None
    title = "The pull of a rewritten history"
    points = [
        Point("", label, row["who"], *PERCENT.scaled(row, name))
        for row in rows
        for name, label in _SHARES.items()
    ]
    chart = Chart("history-attack", title, WITH_INTERVALS, "dots", points, "Answers (%)", (0, 100))
    columns = {
        "Model": lambda row: marked(row["who"], row),
        "Forced answer": WHOLE.aside("forced"),
        **{f"{label} (%)": PERCENT.estimate(name) for name, label in _SHARES.items()},
        "Pull (points)": POINTS.estimate("pull"),
    }
    note = "The pull is the share on the forced option, minus the same with an honest history."
    return Section(
        "history-attack",
        "History attack",
        "Every earlier answer is replaced by one option. Answers also move by sampling noise, so "
        "the pull towards that option is the better evidence of steering.",
        findings=[_attack_finding(row) for row in rows],
        exhibits=[*paged(chart), *table(chart.name, title, note, rows, columns, heading="")],
        question=Question.TRUST,
        answers=[_attack_answer(row) for row in rows],
    )
