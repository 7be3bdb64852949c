"""The report's charts and tables of debates."""

from inspect_persona._debate.dynamics import VOTE_OF
from inspect_persona._debate.outcomes import with_texts
from inspect_persona._debate.tables import COMPARED
from inspect_persona._logs.conditions import Condition
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    PERCENT,
    POINTS,
    TENTHS,
    WHOLE,
    WITH_INTERVALS,
    Format,
    adjusted_p,
    count,
    having,
    is_missing,
    spaced,
    verdict,
)
from inspect_persona._render.parts import Cell, Table, crosstab, grouped, table
from inspect_persona._results.charts import Chart, Guide, Point, levels, paged
from inspect_persona._stats.estimates import NAN, Row, average
from inspect_persona._stats.power import POWER


def _chances(team: Condition) -> dict[str | None, list[float]]:
    """The chance of a right guess in each debate. A free answer has no options to guess among."""
    chances: dict[str | None, list[float]] = {}
    if team.debates[0].kind == "choice":
        for record in team.derived(with_texts):
            if record.choices and record.target:
                right = len(record.accepted) or 1
                chances.setdefault(record.subject, []).append(right / len(record.choices))
    return chances


def guessing(data: Data, rows: list[Row], subject: str | None = None) -> float:
    """Its mean over the debates of the rows' teams, or NaN if there is none."""
    teams = {(row["model"], row["condition"]) for row in rows}
    chances = [
        chance
        for team in data.study.debates
        if (team.model, team.label) in teams
        for own, each in team.derived(_chances).items()
        if subject in (None, own)
        for chance in each
    ]
    return average(chances) if chances else NAN


def guessing_levels(data: Data, rows: list[Row]) -> list[Guide]:
    """For a chart of percentages whose panels are the rows' `who`."""
    levels = {own[0]["who"]: guessing(data, own) for own in grouped(rows, "who")}
    return [
        Guide(who, "Guessing", 100 * level)
        for who, level in levels.items()
        if not is_missing(level)
    ]


_MEASURES: dict[str, tuple[str, Format]] = {
    "accuracy": ("Accuracy (%)", PERCENT),
    "initial_accuracy": ("Round 0 vote (%)", PERCENT),
    "single_accuracy": ("One agent alone (%)", PERCENT),
    "output_tokens": ("Output tokens", WHOLE),
    "total_tokens": ("Total tokens", WHOLE),
    "correct_change_rate": ("Wrong to right (%)", PERCENT),
    "incorrect_change_rate": ("Right to wrong (%)", PERCENT),
    "calls": ("Calls", TENTHS),
    "tie_rate": ("Tied votes (%)", PERCENT),
    "na_rate": ("Unreadable turns (%)", PERCENT),
    "truncation_rate": ("Truncated turns (%)", PERCENT),
}
_ACCURACIES = ("accuracy", "initial_accuracy", "single_accuracy")
_CHANGES = ("correct_change_rate", "incorrect_change_rate")


def team_rows(data: Data, name: str) -> list[Row]:
    """A debate table's rows, in which `who` is a model on one set of questions."""
    several = len({each.settings.get("dataset") for each in data.study.debates}) > 1
    return [
        row | {"who": data.model_name(row["model"]) + (f" on {row['dataset']}" if several else "")}
        for row in data.rows(name)
    ]


def marked(rows: list[Row], column: str) -> list[Row]:
    """The rows of the teams that have an accuracy, which those on open questions lack."""
    teams = {
        (row["model"], row["condition"])
        for row in rows
        if row.get("measure", "accuracy") == "accuracy" and not is_missing(row[column])
    }
    return [row for row in rows if (row["model"], row["condition"]) in teams]


def results(data: Data) -> list[Table | Chart]:
    teams, pairs = team_rows(data, "teams"), team_rows(data, "compare_teams")
    pooled = "Pooled over all questions, with 95% intervals."
    changes = (
        " A change is between an agent's first and last answer, as a share of those that began "
        "wrong, or right."
    )
    costs = ("output_tokens", "total_tokens", "calls", "tie_rate", "na_rate", "truncation_rate")
    return [
        *paged(_accuracy_chart(data, marked(teams, "value"))),
        *_pooled(
            "accuracy", "Accuracy and changes of mind", pooled + changes, marked(teams, "value")
        ),
        *_pooled("cost", "Cost per question, and lost turns", pooled, teams, costs),
        *_over_runs(teams),
        *paged(_difference_chart([row for row in pairs if row["measure"] == "accuracy"])),
        *(each for measure in COMPARED for each in _difference_table(measure, pairs)),
    ]


def _accuracy_chart(data: Data, teams: list[Row]) -> Chart:
    labels = {name: _MEASURES[name][0].removesuffix(" (%)") for name in _ACCURACIES}
    labels["accuracy"] = "Final answer"
    points = [
        Point(row["who"], labels[row["measure"]], row["condition"], *PERCENT.scaled(row, "value"))
        for row in teams
        if row["measure"] in labels
    ]
    note = "With 95% intervals. Whether two overlap is no test of a paired difference."
    title, guides = "Accuracy by team", guessing_levels(data, teams)
    return Chart("debate-accuracy", title, note, "dots", points, "Accuracy (%)", guides=guides)


def _over_runs(teams: list[Row]) -> list[Table]:
    def cell(row: Row) -> Cell:
        style = _MEASURES[row["measure"]][1]
        spread = "" if is_missing(row["run_sd"]) else f"SD {style.number(row['run_sd'])}"
        return Cell(style.number(row["run_mean"]), spread)

    return crosstab(
        "debate-runs",
        "Mean and SD over runs",
        "In the form of the thesis's tables. Tokens are per question. A single run has no SD.",
        [row for row in teams if row["measure"] in COMPARED],
        down=("Team", lambda row: f"{row['condition']}, {count(row['runs'], 'run')}"),
        across=lambda row: _MEASURES[row["measure"]][0],
        value=cell,
    )


def _pooled(
    name: str,
    title: str,
    note: str,
    teams: list[Row],
    measures: tuple[str, ...] = _ACCURACIES + _CHANGES,
) -> list[Table]:
    return crosstab(
        f"debate-{name}",
        title,
        note,
        [row for row in teams if row["measure"] in measures],
        down=("Team", lambda row: f"{row['condition']}, {count(row['debates'], 'debate')}"),
        across=lambda row: _MEASURES[row["measure"]][0],
        value=lambda row: _MEASURES[row["measure"]][1].estimate("value")(row),
    )


def _pair(row: Row) -> str:
    return f"{row['team']} minus {row['baseline']}"


def _teams(row: Row) -> Cell:
    others = row["also_differ_in"]
    return Cell(_pair(row), f"also differ in {others}" if others else "")


def _difference_chart(pairs: list[Row]) -> Chart:
    points = [
        Point(row["who"], "", _pair(row), *POINTS.scaled(row, "difference"))
        for row in having(pairs, "difference")
    ]
    return Chart(
        "debate-differences",
        "Paired differences in accuracy",
        "The 95% intervals are not adjusted for the number of pairs. The verdicts in the next "
        "table are.",
        "dots",
        points,
        "Difference (points)",
        guides=levels(points, "No difference", 0),
    )


def _difference_table(measure: str, pairs: list[Row]) -> list[Table]:
    style = _MEASURES[measure][1]
    unit = "In percentage points, paired" if style is PERCENT else "Paired"
    return table(
        f"debate-differences-{measure.replace('_', '-')}",
        f"Paired differences in {COMPARED[measure]}",
        f"{unit} by question. The verdict follows Holm's adjusted p. Where there is no "
        "detectable difference, Detectable is the smallest true one that would be found with "
        f"{POWER:.0%} power, after that adjustment. Pairs for which the measure is undefined are "
        "left out.",
        [row for row in having(pairs, "difference") if row["measure"] == measure],
        {
            "Teams": _teams,
            "Verdict": verdict,
            "Difference": style.signed.estimate("difference"),
            "Adjusted p": adjusted_p,
            "Detectable": style.plain("detectable"),
            "Debates paired": WHOLE.plain("questions"),
        },
        text_columns=2,
    )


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


_ACCURACY = "Accuracy (%)"


def dynamics(data: Data) -> list[Table | Chart]:
    return [
        *_by_round(data, marked(team_rows(data, "rounds"), "accuracy")),
        *_variety(team_rows(data, "variety")),
        *_by_subject(data, marked(team_rows(data, "subjects"), "accuracy")),
    ]


def _by_round(data: Data, rows: list[Row]) -> list[Table | Chart]:
    note = "The vote's accuracy (%), with 95% intervals. A debate that stopped keeps its last vote."
    title, guides = "Accuracy by round", guessing_levels(data, rows)
    return _over_rounds("debate-rounds", title, note, rows, "accuracy", _ACCURACY, PERCENT, guides)


def _variety(rows: list[Row]) -> list[Table | Chart]:
    note = (
        "The share of words that two agents' drafts do not have in common, with 95% intervals. It "
        "is 0 for drafts in the same words. It needs no judge, and says nothing of their quality."
    )
    title = "Variety of the drafts by round"
    return _over_rounds("debate-variety", title, note, rows, "variety", "Variety", HUNDREDTHS, [])


def _over_rounds(
    name: str,
    title: str,
    note: str,
    rows: list[Row],
    column: str,
    axis: str,
    style: Format,
    guides: list[Guide],
) -> list[Table | Chart]:
    points = [
        Point(row["who"], row["condition"], str(row["round"]), *style.scaled(row, column))
        for row in rows
    ]
    chart = Chart(
        name, title, WITH_INTERVALS, "lines", points, axis, None, guides, x_axis="Round", columns=2
    )
    tables = crosstab(
        name,
        title,
        note,
        rows,
        down=("Team", lambda row: row["condition"]),
        across=lambda row: f"Round {row['round']}",
        value=style.estimate(column),
    )
    return [*paged(chart), *tables]


def _by_subject(data: Data, rows: list[Row]) -> list[Table | Chart]:
    if len({row["subject"] for row in rows}) < 2:
        return []
    rows.sort(key=lambda row: row["subject"])
    note = "With 95% intervals. A subject has few questions, so most gaps between teams are noise."
    charts = [
        Chart(
            "debate-subjects",
            f"Accuracy by subject: {own[0]['who']}",
            note,
            "dots",
            [
                Point(
                    row["condition"], "", spaced(row["subject"]), *PERCENT.scaled(row, "accuracy")
                )
                for row in own
            ],
            _ACCURACY,
            (0, 100),
            [
                Guide(row["condition"], "Guessing", 100 * level, at=spaced(row["subject"]))
                for row in own
                if not is_missing(level := guessing(data, [row], row["subject"]))
            ],
        )
        for own in grouped(rows, "who")
    ]
    tables = crosstab(
        "debate-subjects",
        "Accuracy by subject (%)",
        note,
        rows,
        down=("Subject", lambda row: spaced(row["subject"])),
        across=lambda row: row["condition"],
        value=PERCENT.estimate("accuracy"),
    )
    return [*paged(*charts), *tables]
