"""The debate's outcomes: the thesis's tables, and the differences between teams."""

from inspect_persona._debate.compare import COMPARED
from inspect_persona._debate.guessing import guessing_levels
from inspect_persona._render.charts import Chart, Point, levels, paged
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    PERCENT,
    POINTS,
    TENTHS,
    WHOLE,
    Format,
    adjusted_p,
    count,
    having,
    is_missing,
    verdict,
)
from inspect_persona._render.parts import Cell, Table, crosstab, table
from inspect_persona._stats.estimates import Row
from inspect_persona._stats.power import POWER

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
