"""Whether a persona changes a task's own scores."""

from operator import itemgetter

from inspect_persona._any_task.tables import persona_conditions
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    NO_DIFFERENCE,
    WHOLE,
    WITH_INTERVALS,
    Format,
    count,
    interval,
    is_detected,
    is_tested,
    listed,
    notes_of,
    p_phrase,
    p_value,
    verdict,
)
from inspect_persona._render.parts import Answer, Cell, Finding, Question, Section, grouped, table
from inspect_persona._results.charts import Chart, Point, levels, paged
from inspect_persona._stats.estimates import Row

_SCORE = Format(3)


def any_task(data: Data) -> Section | None:
    if not persona_conditions(data.study):
        return None
    rows = [
        row
        | {"where": f"{data.model_name(row['model'])} on {row['task']}"}
        | {"pair": f"{_name(row, 'persona')} minus {_name(row, 'baseline')}"}
        for row in data.rows("compare_scores")
    ]
    if not rows:
        return None
    return Section(
        "any-task",
        "Personas on other tasks",
        "Each task's own scores, paired by sample. A sample counts once, with its epochs averaged.",
        findings=[_finding(own) for own in grouped(rows, "where")],
        exhibits=[
            *paged(_chart(rows)),
            *table(
                "score-differences",
                "Differences in the tasks' scores",
                f"{WITH_INTERVALS} The p values are adjusted by Holm's method, and the intervals "
                "are not.",
                rows,
                {
                    "Personas": itemgetter("pair"),
                    "Score": itemgetter("score"),
                    "Persona": _SCORE.plain("persona_score"),
                    "Baseline": _SCORE.plain("baseline_score"),
                    "Difference": _SCORE.signed.estimate("difference"),
                    "Adjusted p": lambda row: Cell(p_value(row["p_adjusted"]), verdict(row)),
                    "Samples": WHOLE.aside("samples"),
                },
                heading="where",
                text_columns=2,
            ),
        ],
        question=Question.SHOWS,
        answers=[_answer(own) for own in grouped(rows, "where")],
        unit="task",
    )


def _answer(rows: list[Row]) -> Answer:
    changes = [
        f"{row['score']} was {verdict(row)} for {_name(row, 'persona')} than for "
        f"{_name(row, 'baseline')}"
        for row in rows
        if is_detected(row)
    ]
    if changes:
        text, outcome = f"The task's score {listed(changes, 3)}.", "changed with the persona"
    elif any(map(is_tested, rows)):
        text = f"The personas made {NO_DIFFERENCE} to the task's scores."
        outcome = f"showed {NO_DIFFERENCE}"
    else:
        text = "This run cannot tell whether the personas change the task's scores."
        outcome = "could not be tested"
    return Answer(rows[0]["where"], text, [outcome], " ".join(notes_of(rows)))


def _name(row: Row, side: str) -> str:
    # The report adds a user's task to each label, and here the heading already names it.
    return str(row[side]).removesuffix(f" in {row['task']}")


def _finding(rows: list[Row]) -> Finding:
    caution = " ".join(notes_of(rows))
    if not (tested := [row for row in rows if is_tested(row)]):
        return Finding(rows[0]["where"], "No difference could be tested.", caution)
    clearest = min(tested, key=itemgetter("p"))
    text = (
        f"{sum(map(is_detected, tested))} of {count(len(tested), 'comparison')} showed a "
        f"detectable difference. The clearest, {clearest['pair']} on {clearest['score']}, was "
        f"{_SCORE.signed.phrase(clearest, 'difference')} over "
        f"{count(clearest['samples'], 'sample')}, with adjusted {p_phrase(clearest['p_adjusted'])}."
    )
    return Finding(rows[0]["where"], text, caution)


def _chart(rows: list[Row]) -> Chart:
    points = [
        Point(f"{row['where']}: {row['score']}", "", row["pair"], *interval(row, "difference"))
        for row in rows
    ]
    return Chart(
        "score-differences",
        "The effect of a persona on each task",
        f"Paired differences. {WITH_INTERVALS}",
        "dots",
        points,
        "Difference in the score",
        guides=levels(points, "No effect", 0),
    )


SECTIONS = (any_task,)
