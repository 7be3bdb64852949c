"""Logs to a self-contained page, or to CSV, LaTeX and figures."""

from inspect_persona.report._export import export
from inspect_persona.report._page import write_report

__all__ = ["export", "write_report"]
