"""What a judge made of open debates, and how far it can be believed."""

from inspect_persona._render.charts import Chart, Guide, Point, paged
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    NO_DIFFERENCE,
    PERCENT,
    adjusted_p,
    count,
    is_detected,
    is_missing,
    is_tested,
    p_phrase,
)
from inspect_persona._render.parts import (
    Answer,
    Aside,
    Cell,
    Column,
    Finding,
    Flag,
    Question,
    Section,
    grouped,
    table,
)
from inspect_persona._stats.estimates import Row

_UNEQUAL_CALLS = 1.25


def judging(data: Data) -> Section | None:
    rows = [
        row | {"judge": f"Judged by {data.model_name(row['model'])}"}
        for row in data.rows("win_rates")
    ]
    if not rows:
        return None
    chart = Chart(
        "judged-win-rates",
        "Win rates against the baseline",
        "With 95% intervals over questions. A tie counts as half a win.",
        "dots",
        [
            Point(row["judge"], "", row["condition"], *PERCENT.scaled(row, "win_rate"))
            for row in rows
        ],
        "Win rate (%)",
        (0, 100),
        [Guide(own[0]["judge"], "Even", 50) for own in grouped(rows, "judge")],
    )
    columns: dict[str, Column] = {
        "Teams": lambda row: Cell(row["condition"], f"on {data.model_name(row['debater'])}"),
        "Win rate (%)": PERCENT.estimate("win_rate"),
        "Won, tied, lost": lambda row: Aside(f"{row['wins']}, {row['ties']}, {row['losses']}"),
        "Adjusted p": adjusted_p,
        "Flipped (%)": PERCENT.estimate("flip_rate"),
        "Longer won (%)": PERCENT.estimate("longer_won"),
    }
    note = f"{chart.note} Longer won is a share of the verdicts that did not flip."
    return Section(
        "judging",
        "Judged debates",
        "A judge compares two teams' answers to each open question, unnamed and in both orders. A "
        "verdict that flips with the order is a tie. The verdicts are a model's, and no person's.",
        findings=[Finding(row["judge"], _finding(row), "; ".join(_doubts(row))) for row in rows],
        flags=[Flag(row["who"], text) for row in rows for text in _doubts(row).values()],
        exhibits=[
            *paged(chart),
            *table(chart.name, chart.title, note, rows, columns, heading="judge"),
        ],
        question=Question.TEAMS,
        answers=list(map(_answer, rows)),
        unit="comparison",
    )


def _answer(row: Row) -> Answer:
    teams = [f"“{row['team']}”", f"“{row['baseline']}”"]
    if is_detected(row):
        winner, loser = teams if row["win_rate"] > 0.5 else teams[::-1]
        text = f"On open questions, the judge preferred team {winner} to {loser}."
        outcome = "had a winner"
    elif is_tested(row):
        text = f"On open questions, the judge did not detectably prefer {' or '.join(teams)}."
        outcome = f"found {NO_DIFFERENCE}"
    else:
        text = f"There are too few verdicts to compare the teams {' and '.join(teams)}."
        outcome = "could not be tested"
    return Answer(row["judge"], text, [outcome], "; ".join(_doubts(row)))


def _finding(row: Row) -> str:
    teams = f"“{row['team']}” against “{row['baseline']}”"
    if is_missing(row["win_rate"]):
        return f"There is no verdict on {teams}."
    rate = f"{PERCENT.phrase(row, 'win_rate')} over {count(row['questions'], 'question')}"
    text = f"The win rate of {teams} was {rate}"
    if not is_tested(row):
        return f"{text}, which is too few to test."
    if not is_detected(row):
        return f"{text}: {NO_DIFFERENCE}."
    winner = row["team"] if row["win_rate"] > 0.5 else row["baseline"]
    return f"{text}: the judge preferred “{winner}” (adjusted {p_phrase(row['p_adjusted'])})."


def _doubts(row: Row) -> dict[str, str]:
    """A few words for beside the finding, and a sentence for the flags."""
    doubts, calls = {}, sorted([row["team_calls"], row["baseline_calls"]])
    # A judge that tosses a coin flips half of its verdicts.
    if row["flip_rate"] >= 0.5:
        doubts["verdicts flip with the order"] = (
            f"{PERCENT.phrase(row, 'flip_rate')} of the verdicts flipped with the order, so the "
            "judge cannot tell these answers apart. That is no evidence that they are as good."
        )
    if row["longer_won_low"] > 0.5:
        doubts["the longer answer won"] = (
            f"The longer answer won {PERCENT.phrase(row, 'longer_won')} of the verdicts that did "
            "not flip, so length may explain the result."
        )
    if row["unjudged"]:
        doubts["some pairs unjudged"] = (
            f"{count(row['unjudged'], 'pair')} lacked an answer or a readable verdict, and count "
            "for neither team."
        )
    if calls[1] > _UNEQUAL_CALLS * calls[0]:
        doubts["unequal calls"] = (
            f"The team made {row['team_calls']:.0f} calls a question and its baseline "
            f"{row['baseline_calls']:.0f}. The fair baseline is one agent that revises itself for "
            "as many calls."
        )
    return doubts


SECTIONS = (judging,)
