"""The debate by round and by subject."""

from inspect_persona._debate.guessing import guessing, guessing_levels
from inspect_persona._debate.result_exhibits import marked, team_rows
from inspect_persona._render.charts import Chart, Guide, Point, paged
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    PERCENT,
    WITH_INTERVALS,
    Format,
    is_missing,
    spaced,
)
from inspect_persona._render.parts import Table, crosstab, grouped
from inspect_persona._stats.estimates import Row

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
