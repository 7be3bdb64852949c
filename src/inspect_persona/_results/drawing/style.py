"""Colours, markers and fonts."""

import functools
from typing import Any

from matplotlib import font_manager

# Okabe and Ito's colours, without the yellow. Their number shares no factor with the markers'.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">")
_DASHES = ("-", "--", ":", "-.")
_WIDE_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Hiragino Sans"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "WenQuanYi Zen Hei"),
)
INK = "#444444"


def series_style(number: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[number % len(_COLOURS)],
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
