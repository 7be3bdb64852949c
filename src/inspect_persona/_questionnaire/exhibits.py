"""Personality profiles: their tables and figures."""

from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire.cautions import flags_in
from inspect_persona._render.charts import Chart, Guide, Point, paged
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    DASH,
    HUNDREDTHS,
    PERCENT,
    TENTHS,
    WHOLE,
    having,
    interval,
    is_missing,
    marked,
    scale_range,
)
from inspect_persona._render.parts import Cell, Listing, Table, crosstab, grouped, table
from inspect_persona._stats.estimates import Row

_RADAR_SERIES = 4


def exhibits(data: Data, rows: list[Row]) -> list[Table | Chart | Listing]:
    rows = [row | {"panel": marked(row["who"], row)} for row in rows]
    alike = _by_traits(grouped(rows, "who"))
    panels = {row["who"]: row["panel"] for row in rows}
    facets = [row | {"who": panels[row["who"]]} for row in data.rows("facets")]
    return [
        *paged(*(_profile_chart([r for p in group for r in p]) for group in alike)),
        *_profile_table(rows),
        *paged(*(_radar(group) for group in alike if len(group[0]) >= 3)),
        *paged(*map(_facet_chart, grouped(facets, "instrument", "scale_max"))),
        *_facet_table(facets),
    ]


def _by_traits(profiles: list[list[Row]]) -> list[list[list[Row]]]:
    groups: dict[tuple[object, ...], list[list[Row]]] = {}
    for profile in profiles:
        groups.setdefault((*_limits(profile[0]), *(row["trait"] for row in profile)), []).append(
            profile
        )
    return list(groups.values())


def target(row: Row) -> str:
    if is_missing(row["level"]):
        return DASH
    return "high" if row["level"] > UNSPECIFIED else "low"


def _limits(row: Row) -> tuple[float, float]:
    return row["scale_min"], row["scale_max"]


def _profile_chart(rows: list[Row]) -> Chart:
    low, high = _limits(rows[0])
    sides = {"high": ((low + high) / 2, high), "low": (low, (low + high) / 2)}
    targets = [
        Guide(row["panel"], "Target side", *sides[target(row)], at=row["trait"], shade="band")
        for row in rows
        if target(row) in sides
    ]
    people = [
        Guide(row["panel"], "People (mean ± 1 SD)", mean - sd, mean + sd, row["trait"])
        for row in rows
        for mean, sd in [(row["human_mean"], row["human_sd"])]
        if not is_missing(mean)
    ]
    norms = "" if people else " Human norms do not apply to this instrument, scale or readout."
    return Chart(
        "profiles",
        "Trait profiles",
        f"Means with 95% intervals.{norms}",
        "dots",
        [Point(r["panel"], "Model (95% interval)", r["trait"], *interval(r, "mean")) for r in rows],
        f"Mean score ({scale_range(rows[0])})",
        (low, high),
        [*targets, *people],
    )


def _radar(profiles: list[list[Row]]) -> Chart:
    return Chart(
        "radar",
        "Profiles as a radar",
        f"Scores run from {scale_range(profiles[0][0])}, centre to rim. Bars are 95% intervals.",
        "radar",
        [
            Point(panel, row["panel"], row["trait"], *interval(row, "mean"))
            for number, profile in enumerate(profiles)
            for panel in [_radar_panel(number, len(profiles))]
            for row in profile
        ],
        limits=_limits(profiles[0][0]),
        columns=1,
    )


def _radar_panel(number: int, total: int) -> str:
    first = number - number % _RADAR_SERIES
    last = min(total, first + _RADAR_SERIES)
    return f"Profiles {first + 1} to {last}" if total > _RADAR_SERIES else ""


def _profile_table(rows: list[Row]) -> list[Table]:
    for row in rows:
        flags = f"; flagged: {flags_in([row])}" if row["flags"] else ""
        coherence = f"; coherence {HUNDREDTHS.number(row['coherence'])}"
        coherence = "" if is_missing(row["coherence"]) else coherence
        row["heading"] = f"{row['who']} ({row['instrument']}{coherence}{flags})"
    norms = (
        "Percentiles are among people aged 21 to 40 (21 and over for 300 items), for an IPIP-NEO "
        "read as text on the accuracy scale. "
    ) * bool(having(rows, "percentile"))
    return table(
        "profiles",
        "Trait scores",
        "The target is the side that the persona asks for. The balanced mean cancels a habit of "
        f"agreeing. {norms}"
        "Coherence is about 0 where answers ignore the items, and 1 where all the items of a "
        "facet score alike.",
        rows,
        {
            "Trait": lambda row: row["trait"],
            "Target": target,
            "Mean": HUNDREDTHS.estimate("mean"),
            "Out of 50": TENTHS.plain("out_of_50"),
            "Balanced mean": HUNDREDTHS.estimate("balanced_mean"),
            "SD over epochs": HUNDREDTHS.plain("epoch_sd"),
            "Percentile": _percentile,
            "Answered (%)": PERCENT.aside("coverage"),
        },
        heading="heading",
        text_columns=2,
    )


def _percentile(row: Row) -> Cell:
    value, low, high = (
        "< 1" if each < 1 else "> 99" if each > 99 else WHOLE.number(each)
        for each in interval(row, "percentile")
    )
    return Cell(value, "" if low == DASH else f"{low} to {high}")


def _facet(row: Row) -> str:
    return f"{row['trait']}: {row['facet']}"


def _facet_chart(rows: list[Row]) -> Chart:
    points = [Point(row["who"], "", _facet(row), *interval(row, "mean")) for row in rows]
    note = "Means with 95% intervals over each facet's items."
    return Chart("facets", "Facets", note, "dots", points, "Score", _limits(rows[0]))


def _facet_table(rows: list[Row]) -> list[Table]:
    return crosstab(
        "facets",
        "Facet scores",
        "Means with 95% intervals over each facet's items.",
        rows,
        down=("Facet", lambda row: row["facet"]),
        across=lambda row: row["who"],
        value=HUNDREDTHS.estimate("mean"),
        heading="trait",
    )
