"""What a figure shows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from inspect_persona._results.formats import label
from inspect_persona._results.tables import R, columns_of, getter
from inspect_persona._stats.estimates import Estimate

Kind = Literal["dots", "lines", "traces", "heatmap", "radar"]

# In inches, to fit a printed page with its caption.
_MAX_HEIGHT = 8.2
LINE_HEIGHT = 0.135
# The room for a line of a row's label.
ROW_CHARACTERS = 44
# Okabe and Ito's colours, without the yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")


class Point(NamedTuple):
    panel: str
    series: str
    """In a heatmap, the column."""
    at: str | float
    """The row of dots or of a heatmap, a radar's spoke, or a line's x."""
    value: float
    low: float = math.nan
    high: float = math.nan


class Guide(NamedTuple):
    """Something to read the points against: a level, or with `high` a range."""

    panel: str
    label: str
    low: float
    high: float | None = None
    at: str | None = None
    """The one row that it belongs to, if not the whole panel."""
    shade: Literal["bar", "band"] = "bar"


@dataclass(frozen=True)
class Chart:
    """A figure of one or more panels.

    Attributes:
        name: The stem of its files. It never holds a user's text.
        axis: What the values are.
        limits: The ends of the value axis; by default they follow the data.
        x_axis: What a line runs along.
        columns: The most panels side by side.
        has_bands: Whether the intervals of a line are joined into a shaded band.
    """

    name: str
    title: str
    note: str
    kind: Kind
    points: Sequence[Point]
    axis: str = ""
    limits: tuple[float, float] | None = None
    guides: Sequence[Guide] = ()
    x_axis: str = ""
    columns: int = 3
    has_bands: bool = False

    @property
    def panels(self) -> list[str]:
        return list(dict.fromkeys(point.panel for point in self.points))

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(point.series for point in self.points))

    def of_panel(self, panel: str) -> list[Point]:
        return [point for point in self.points if point.panel == panel]

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns of panels, as evenly filled as may be."""
        rows = math.ceil(len(self.panels) / self.columns)
        return rows, math.ceil(len(self.panels) / rows)

    def height_of(self, panels: list[str]) -> float:
        """The height that the tallest of some panels needs."""
        if self.kind not in ("dots", "heatmap"):
            return {"lines": 2.5, "traces": 1.3, "radar": 3.1}[self.kind]
        contents = [self.of_panel(panel) for panel in panels]
        rows = max(len(positions(points)) for points in contents)
        labels = {label(at, ROW_CHARACTERS) for points in contents for at in positions(points)}
        text = LINE_HEIGHT * max(each.count("\n") + 1 for each in labels)
        if self.kind == "heatmap":
            return 1.1 + rows * max(0.3, text)
        series = max(len({point.series for point in points}) for points in contents)
        row = 0.27 if rows <= 12 else 0.2 if rows <= 36 else 0.14
        return 0.6 + rows * max(row, 1.18 * text if text > LINE_HEIGHT else 0, 0.12 * series + 0.02)


def positions(points: Sequence[Point]) -> list[str | float]:
    return list(dict.fromkeys(point.at for point in points))


def levels(points: Sequence[Point], name: str, value: float) -> list[Guide]:
    """One level to read against, in every panel that the points have."""
    return [Guide(panel, name, value) for panel in dict.fromkeys(point.panel for point in points)]


def paged(*charts: Chart) -> list[Chart]:
    """Charts of one name as figures that each fit a page, less those with no value to show."""
    pages = []
    for chart in charts:
        if all(math.isnan(point.value) for point in chart.points):
            continue
        panels = chart.panels
        size = chart.columns * max(1, int(_MAX_HEIGHT / chart.height_of(panels)))
        for start in range(0, len(panels), size):
            shown = set(panels[start : start + size])
            pages.append(replace(chart, points=[p for p in chart.points if p.panel in shown]))
    return [
        replace(page, name=f"{page.name}-{number}") if number > 1 else page
        for number, page in enumerate(pages, 1)
    ]


def chart(
    name: str,
    title: str,
    note: str,
    rows: Sequence[R],
    value: str,
    *,
    at: str | Callable[[R], str | float],
    panel: str | Callable[[R], str] = "who",
    series: str | Callable[[R], str] = lambda _: "",
    level: tuple[str, float] | None = None,
    kind: Kind = "dots",
    **options: Any,
) -> list[Chart]:
    """The pages of a chart of one field of some rows, in that field's format.

    Args:
        value: The field, which holds an `Estimate` or a number.
        at: With `panel` and `series`, what places a row, as in `Point`.
        level: The name and the height of a line to read every panel against.
        options: Other attributes of `Chart`.
    """
    if not rows:
        return []
    declared, points = columns_of(type(rows[0]))[value], []
    for row in rows:
        shown = getattr(row, value)
        estimate = shown if isinstance(shown, Estimate) else Estimate(shown)
        place = str(getter(panel)(row)), str(getter(series)(row)), getter(at)(row)
        points.append(Point(*place, *declared.format.scaled(estimate)))
    guides = [*(levels(points, *level) if level else []), *options.pop("guides", [])]
    axis = options.pop("axis", declared.heading)
    return paged(Chart(name, title, note, kind, points, axis, guides=guides, **options))
