"""Figures: described as plain data, and drawn only when a file or a page needs them."""

from inspect_persona._render.charts._render import render
from inspect_persona._render.charts._spec import Chart, Guide, Point, levels, paged
from inspect_persona._render.charts._style import width_of

__all__ = ["Chart", "Guide", "Point", "levels", "paged", "render", "width_of"]
