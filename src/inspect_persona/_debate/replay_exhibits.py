"""What other rules would have scored and cost, and accuracy against tokens."""

from inspect_persona._debate.guessing import guessing_levels
from inspect_persona._debate.replays import VOTE_OF
from inspect_persona._debate.result_exhibits import team_rows
from inspect_persona._render.charts import Chart, Point, paged
from inspect_persona._render.data import Data
from inspect_persona._render.formats import PERCENT, POINTS, TENTHS, WHOLE, having
from inspect_persona._render.parts import Cell, Table, grouped, table
from inspect_persona._stats.estimates import Row

_STOPS = {
    "never": "every round",
    "unanimous": "stop when unanimous",
    "stable": "stop when no answer changes",
}


def replays(data: Data) -> list[Table | Chart]:
    rows: list[Row] = [
        row | {"panel": f"{row['who']}, team {row['condition']}"}
        for row in team_rows(data, "replays")
    ]
    priced = having(rows, "total_tokens")
    chart = Chart(
        "debate-tokens",
        "Accuracy against tokens",
        "Each line joins a team's rules from the next table, with 95% intervals. The line to beat "
        "is the vote of independent answers, which ends at the most that any team gave.",
        "lines",
        [point for own in grouped(priced, "who") for point in _lines(own)],
        "Accuracy (%)",
        guides=guessing_levels(data, priced),
        x_axis="Total tokens per question",
        columns=2,
    )
    return [*paged(chart), *_table(rows), *_early_stop(team_rows(data, "early_stop"))]


def _lines(rows: list[Row]) -> list[Point]:
    """For one model: the longest line of plain votes, then a line for each team that debated."""
    votes = [
        row for row in rows if row["stop"].startswith(VOTE_OF) and row["decision"] == "majority"
    ]
    longest: list[Row] = max(grouped(votes, "condition"), key=len, default=[])
    lines = {f"Independent answers of {longest[0]['condition']}": longest} if longest else {}
    for own in grouped(rows, "condition"):
        is_only_a_vote = any(row["as_run"] and row in longest for row in own)
        kept = [
            row
            for row in own
            if row["as_run"] or (row["decision"] == "majority" and row not in votes)
        ]
        lines |= {} if is_only_a_vote else {own[0]["condition"]: kept}
    return [
        Point(row["who"], series, row["total_tokens"], *PERCENT.scaled(row, "accuracy"))
        for series, own in lines.items()
        for row in sorted(own, key=lambda row: row["total_tokens"])
    ]


def _rule(row: Row) -> Cell:
    decision = "" if row["decision"] == "majority" else f", by {row['decision']}"
    stop: str = row["stop"]
    return Cell(_STOPS.get(stop, stop) + decision, "as run" if row["as_run"] else "")


def _table(rows: list[Row]) -> list[Table]:
    return table(
        "debate-replays",
        "What other rules would have scored and cost",
        "Replayed from the recorded turns, with 95% intervals. The change and the share are "
        "against the debates as they ran. The best of several rules is partly luck, so confirm it "
        "on other questions.",
        [row for own in grouped(rows, "panel") if len(own) > 1 for row in own],
        {
            "Rule": _rule,
            "Accuracy (%)": PERCENT.estimate("accuracy"),
            "Change (points)": POINTS.estimate("accuracy_change"),
            "Calls": TENTHS.estimate("calls"),
            "Total tokens": WHOLE.estimate("total_tokens"),
            "Share of tokens (%)": PERCENT.estimate("token_share"),
        },
        heading="panel",
    )


def _early_stop(rows: list[Row]) -> list[Table]:
    return table(
        "debate-early-stop",
        "What stopping at unanimity would have saved",
        "Had each debate ended with the first round in which every agent gave the same answer, "
        "as it does with stop=unanimous.",
        rows,
        {
            "Team": lambda row: row["condition"],
            "Calls saved (%)": PERCENT.estimate("calls_saved"),
            "Tokens saved (%)": PERCENT.estimate("total_tokens_saved"),
            "Change in accuracy (points)": POINTS.estimate("accuracy_change"),
        },
    )
