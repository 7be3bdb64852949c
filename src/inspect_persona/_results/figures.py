"""A chart as a figure for a paper, in SVG or PDF. Only an export loads this, and matplotlib."""

import functools
import io
import math
import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from inspect_persona._results.charts import COLOURS, ROW_CHARACTERS, Chart, Guide, Point, positions
from inspect_persona._results.formats import label, width_of

# Their number shares no factor with the colours'.
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">")
_DASHES = ("-", "--", ":", "-.")
_WIDE_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Hiragino Sans"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "WenQuanYi Zen Hei"),
)
INK = "#444444"
_SHADES: dict[str, dict[str, Any]] = {
    "band": {"height": 0.86, "facecolor": "#fdf0d0", "edgecolor": "#e2c27a", "linewidth": 0.5},
    "bar": {"height": 0.46, "facecolor": "#c4c4c4", "edgecolor": "none"},
}
_LEVELS = ("--", ":", "-.")
# Without dates, the same logs give the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}
# A figure's width in inches, and in characters of its 8-point text.
_INCHES, _CHARACTERS = 7.2, 100


def render(chart: Chart, file_format: Literal["svg", "pdf"]) -> bytes:
    with matplotlib.style.context(["default", settings()]), warnings.catch_warnings():
        # An SVG keeps its text as text, for the reader's own fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw(_with_drawable_text(chart) if file_format == "pdf" else chart)
        file = io.BytesIO()
        figure.savefig(file, format=file_format, metadata=_METADATA[file_format])
    return file.getvalue()


def _with_drawable_text(chart: Chart) -> Chart:
    def spell(item: Any) -> Any:
        return item._make(spelled_out(each) if isinstance(each, str) else each for each in item)

    return replace(chart, points=[*map(spell, chart.points)], guides=[*map(spell, chart.guides)])


def draw(chart: Chart) -> Figure:
    (rows, columns), titles = chart.grid, chart.panels
    contents = [chart.of_panel(title) for title in titles]
    has_rows = chart.kind in ("dots", "heatmap")
    shares_rows = all(positions(points) == positions(contents[0]) for points in contents)
    margin = min(ROW_CHARACTERS, max(map(width_of, positions(chart.points))))
    margin = margin if has_rows else 6
    characters = (_CHARACTERS - margin * (1 if shares_rows else columns)) // columns - 2
    figure = Figure(layout="constrained")
    legend = _series_legend(chart)
    for number, (title, points) in enumerate(zip(titles, contents, strict=True)):
        axes = figure.add_subplot(rows, columns, number + 1, polar=chart.kind == "radar")
        guides = [guide for guide in chart.guides if guide.panel == title]
        is_first = number % columns == 0
        shows_rows = is_first or not shares_rows
        PANELS[chart.kind](Panel(axes, chart, points, guides, characters, shows_rows, legend))
        axes.set_title(label(title, characters, 4), pad=22 if chart.kind == "radar" else 5)
        if number + columns >= len(titles):
            along = chart.axis if chart.kind == "dots" else chart.x_axis
            axes.set_xlabel(label(along, characters))
        if is_first and chart.kind not in ("dots", "radar"):
            axes.set_ylabel(chart.axis)
    if chart.kind in ("dots", "lines") and not chart.limits:
        _share_values(figure, "xlim" if chart.kind == "dots" else "ylim")
    height = rows * chart.height_of(titles) + 0.35 + _add_legend(figure, legend)
    figure.set_size_inches(_INCHES, height)
    return figure


def _share_values(figure: Figure, limits: str) -> None:
    ends = [end for axes in figure.axes for end in getattr(axes, f"get_{limits}")()]
    for axes in figure.axes:
        axes.set(**{limits: (min(ends), max(ends))})


def _series_legend(chart: Chart) -> dict[str, Any]:
    if chart.kind == "heatmap":
        return {}
    unjoined: dict[str, Any] = {"linestyle": "none"} if chart.kind == "dots" else {}
    return {
        name: Line2D([], [], **series_style(number) | unjoined)
        for number, name in enumerate(chart.series)
    }


def _add_legend(figure: Figure, legend: dict[str, Any]) -> float:
    """Put the legend under the panels, and give its height."""
    shown = {name: handle for name, handle in legend.items() if name}
    if not shown:
        return 0
    texts = [label(name, ROW_CHARACTERS, 3) for name in shown]
    longest = max(width_of(line) for text in texts for line in text.splitlines() or [""])
    columns = max(1, min(len(texts), _CHARACTERS // (longest + 8)))
    figure.legend(shown.values(), texts, loc="outside lower center", ncols=columns)
    lines = max(text.count("\n") + 1 for text in texts)
    return 0.1 + 0.17 * lines * -(-len(texts) // columns)


def series_style(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


@functools.cache
def _families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed)]


@functools.cache
def _drawable() -> frozenset[int]:
    fonts = (font_manager.get_font(font_manager.findfont(family)) for family in _families())
    return frozenset(code for font in fonts for code in font.get_charmap())


def settings() -> dict[str, Any]:
    return {
        # A name such as $x^$ is text, not mathematics.
        "text.parse_math": False,
        "font.family": [*_families(), "sans-serif"],
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.edgecolor": "#888888",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "grid.color": "#e3e3e3",
        "grid.linewidth": 0.6,
        "axes.axisbelow": True,
        "lines.markersize": 4.5,
        "lines.linewidth": 1.3,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "inspect-persona",
        "pdf.fonttype": 42,
    }


def spelled_out(text: str) -> str:
    """Text in which whatever no installed font can draw is a code point, not an empty box."""
    return "".join(c if ord(c) in _drawable() or c.isspace() else f"<{ord(c):X}>" for c in text)


@dataclass
class Panel:
    """One axes and what goes on it.

    Attributes:
        characters: About how many fit across it.
        legend: The figure's legend, to which guides add themselves.
    """

    axes: Axes
    chart: Chart
    points: list[Point]
    guides: list[Guide]
    characters: int
    shows_rows: bool
    legend: dict[str, Any]

    def by_series(self) -> list[tuple[dict[str, Any], list[Point]]]:
        own = [[p for p in self.points if p.series == name] for name in self.chart.series]
        return [(series_style(number), points) for number, points in enumerate(own) if points]

    def level_style(self, guide: Guide) -> dict[str, Any]:
        levels = list(dict.fromkeys(g.label for g in self.chart.guides if g.high is None))
        dashes = _LEVELS[levels.index(guide.label) % len(_LEVELS)]
        return {"color": INK, "linewidth": 0.9, "linestyle": dashes, "zorder": 1.5}

    def label_rows(self, rows: list[str | float]) -> None:
        shown = rows if self.shows_rows else []
        self.axes.set_yticks(range(len(shown)), [label(row, ROW_CHARACTERS) for row in shown])
        self.axes.tick_params(axis="y", length=0)
        self.axes.set_ylim(len(rows) - 0.5, -0.5)


def _padded(limits: tuple[float, float]) -> tuple[float, float]:
    margin = (limits[1] - limits[0]) * 0.04
    return limits[0] - margin, limits[1] + margin


def dots(panel: Panel) -> None:
    axes, rows, series = panel.axes, positions(panel.points), panel.by_series()
    _guides_behind_dots(panel, rows)
    for number, (style, points) in enumerate(series):
        shift = (number - (len(series) - 1) / 2) * min(0.3, 0.8 / len(series))
        y = [rows.index(point.at) + shift for point in points]
        axes.hlines(y, [p.low for p in points], [p.high for p in points], style["color"], zorder=2)
        axes.plot([p.value for p in points], y, style["marker"], color=style["color"])
    for y_of_row, row in enumerate(rows):
        if all(math.isnan(point.value) for point in panel.points if point.at == row):
            place = {"transform": axes.get_yaxis_transform(), "ha": "center", "va": "center"}
            axes.text(0.5, y_of_row, "not reported", place, color=INK, style="italic")
    panel.label_rows(rows)
    axes.xaxis.set_major_locator(
        MaxNLocator(6 if panel.characters > 26 else 4, steps=[1, 2, 5, 10])
    )
    axes.grid(axis="x")
    if len(rows) > 5:
        # Stripes lead the eye from a label across all the panels.
        for y_of_row in range(1, len(rows), 2):
            axes.axhspan(y_of_row - 0.5, y_of_row + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    if limits := panel.chart.limits:
        axes.set_xlim(*_padded(limits))
        axes.set_xticks(np.linspace(*limits, 5 if panel.characters > 18 else 3))


def _guides_behind_dots(panel: Panel, rows: list[str | float]) -> None:
    for guide in panel.guides:
        drawn: Any
        if guide.at is None:
            drawn = panel.axes.axvline(guide.low, **panel.level_style(guide))
        elif guide.high is None:
            ends = [rows.index(guide.at) + side for side in (-0.45, 0.45)]
            (drawn,) = panel.axes.plot([guide.low] * 2, ends, **panel.level_style(guide))
        else:
            style = _SHADES[guide.shade]
            y, width = rows.index(guide.at), guide.high - guide.low
            (drawn,) = panel.axes.barh(y, width, left=guide.low, zorder=1, **style)
        panel.legend[guide.label] = drawn


def lines(panel: Panel) -> None:
    axes, series, places = panel.axes, panel.by_series(), positions(panel.points)
    is_ordinal = isinstance(places[0], str)
    for number, (style, points) in enumerate(series):
        # Side by side, so that one interval does not hide another.
        shift = (number - (len(series) - 1) / 2) * min(0.07, 0.5 / len(series))
        x = [places.index(p.at) + shift if is_ordinal else float(p.at) for p in points]
        lows, highs = [p.low for p in points], [p.high for p in points]
        axes.vlines(x, lows, highs, style["color"], linewidth=0.8, alpha=0.6)
        if panel.chart.has_bands:
            axes.fill_between(x, lows, highs, color=style["color"], alpha=0.15, linewidth=0)
        axes.plot(x, [point.value for point in points], **style)
    for guide in panel.guides:
        panel.legend[guide.label] = axes.axhline(guide.low, **panel.level_style(guide))
    if is_ordinal:
        step = math.ceil(len(places) / 12)
        axes.set_xticks(range(0, len(places), step), [str(place) for place in places[::step]])
        axes.set_xlim(-0.5, len(places) - 0.5)
    else:
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.grid(axis="y")
    if panel.chart.limits:
        axes.set_ylim(*_padded(panel.chart.limits))


def traces(panel: Panel) -> None:
    for number, (style, points) in enumerate(panel.by_series()):
        step = max(3, len(points) // 6)
        x, y = [point.at for point in points], [point.value for point in points]
        markers = (number * step // 3, step) if len(points) > 12 else None
        panel.axes.plot(x, y, linewidth=0.9, markersize=3, markevery=markers, **style)
    if limits := panel.chart.limits:
        panel.axes.set(ylim=_padded(limits), yticks=np.linspace(*limits, 3))
    panel.axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def heatmap(panel: Panel) -> None:
    axes, rows = panel.axes, positions(panel.points)
    columns = list(dict.fromkeys(point.series for point in panel.points))
    values = np.full((len(rows), len(columns)), np.nan)
    low, high = panel.chart.limits or (0, 1)
    for point in panel.points:
        y, x = rows.index(point.at), columns.index(point.series)
        values[y, x] = point.value
        is_dark = abs(point.value) > 0.6 * high
        digits = 1 if low < 0 else 0
        text = "–" if math.isnan(point.value) else f"{point.value:z.{digits}f}".replace("-", "−")
        axes.text(x, y, text, ha="center", va="center", color="white" if is_dark else "black")
    edges = [np.arange(size + 1) - 0.5 for size in (len(columns), len(rows))]
    colours = "PuOr" if low < 0 else "Blues"
    axes.pcolormesh(*edges, values, cmap=colours, vmin=low, vmax=high, edgecolors="white")
    width = max(4, panel.characters // len(columns))
    axes.set_xticks(range(len(columns)), [label(column, width) for column in columns])
    axes.tick_params(axis="x", length=0)
    axes.spines[:].set_visible(False)
    panel.label_rows(rows)


def radar(panel: Panel) -> None:
    axes, spokes = panel.axes, positions(panel.points)
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    low, high = panel.chart.limits or (1, 5)
    axes.set(theta_offset=np.pi / 2, theta_direction=-1, ylim=(low, high + (high - low) / 40))
    axes.set_yticks(np.linspace(low, high, 5)[1:])
    for style, points in panel.by_series():
        axes.vlines(angles[:-1], [p.low for p in points], [p.high for p in points], style["color"])
        axes.plot(angles, [point.value for point in [*points, points[0]]], **style)
    if levels := {guide.at: guide.low for guide in panel.guides}:
        ring = [levels.get(str(spoke), math.nan) for spoke in [*spokes, spokes[0]]]
        first = panel.guides[0]
        (panel.legend[first.label],) = axes.plot(angles, ring, **panel.level_style(first))
    axes.tick_params(axis="y", labelcolor=INK)
    axes.set_xticks(angles[:-1], [label(spoke, 20) for spoke in spokes])
    axes.tick_params(axis="x", pad=-2)
    for text, angle in zip(axes.get_xticklabels(), np.sin(angles[:-1]), strict=True):
        text.set_horizontalalignment(
            "left" if angle > 0.1 else "right" if angle < -0.1 else "center"
        )
        if abs(angle) <= 0.1:
            text.set_y(-0.06)


PANELS = {"dots": dots, "lines": lines, "traces": traces, "heatmap": heatmap, "radar": radar}
