"""A chart as a figure, and as the bytes of a file."""

import io
import warnings
from dataclasses import replace
from typing import Any, Literal

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import blended_transform_factory

from inspect_persona._results.charts import LINE_HEIGHT, PHONE, Chart, Size, positions
from inspect_persona._results.drawing.panels import PANELS, Panel
from inspect_persona._results.drawing.style import series_style, settings, spelled_out
from inspect_persona._results.formats import label, width_of

# Without dates, the same logs give the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}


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
    (rows, columns), titles, size = chart.grid, chart.panels, chart.size
    contents = [chart.of_panel(title) for title in titles]
    has_rows = chart.kind in ("dots", "heatmap")
    shares_rows = all(positions(points) == positions(contents[0]) for points in contents)
    margin = min(size.row_characters, max(map(width_of, positions(chart.points))))
    margin = margin if has_rows else 6
    characters = (size.characters - margin * (1 if shares_rows else columns)) // columns - 2
    # On a phone the panels are one long column, so each has its own height and its own axis.
    on_phone = size == PHONE
    headings = [
        label(title, size.characters - 2 if on_phone else characters, 4) for title in titles
    ]
    heights = [chart.height_of(titles)] * rows
    if on_phone:
        heights = [chart.height_of([title]) for title in titles]
    figure = Figure(layout=ConstrainedLayoutEngine(h_pad=0.09 if on_phone else None))
    grid = figure.add_gridspec(rows, columns, height_ratios=[each - 0.5 for each in heights])
    legend = _series_legend(chart)
    for number, (title, points) in enumerate(zip(titles, contents, strict=True)):
        axes = figure.add_subplot(grid[number], polar=chart.kind == "radar")
        guides = [guide for guide in chart.guides if guide.panel == title]
        is_first = number % columns == 0
        shows_rows = is_first or not shares_rows
        PANELS[chart.kind](Panel(axes, chart, points, guides, characters, shows_rows, legend))
        heading = axes.set_title(headings[number], pad=22 if chart.kind == "radar" else 5)
        if on_phone:
            # Centred on the figure, since the row labels leave the axes only half of it.
            place = blended_transform_factory(figure.transFigure, heading.get_transform())
            heading.set_transform(place)
        if on_phone or number + columns >= len(titles):
            along = chart.axis if chart.kind == "dots" else chart.x_axis
            axes.set_xlabel(label(along, characters))
        if is_first and chart.kind not in ("dots", "radar"):
            axes.set_ylabel(chart.axis)
    if chart.kind in ("dots", "lines") and not chart.limits:
        _share_values(figure, "xlim" if chart.kind == "dots" else "ylim")
    more = LINE_HEIGHT * sum(each.count("\n") + 3 for each in headings) if on_phone else 0.35
    figure.set_size_inches(size.inches, sum(heights) + more + _add_legend(figure, legend, size))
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


def _add_legend(figure: Figure, legend: dict[str, Any], size: Size) -> float:
    """Put the legend under the panels, or on a phone above them, and give its height."""
    shown = {name: handle for name, handle in legend.items() if name}
    if not shown:
        return 0
    texts = [label(name, min(44, size.characters - 11), 3) for name in shown]
    longest = max(width_of(line) for text in texts for line in text.splitlines() or [""])
    columns = max(1, min(len(texts), size.characters // (longest + 8)))
    side: Any = "outside upper center" if size == PHONE else "outside lower center"
    figure.legend(shown.values(), texts, loc=side, ncols=columns)
    lines = max(text.count("\n") + 1 for text in texts)
    return 0.1 + 0.17 * lines * -(-len(texts) // columns)
