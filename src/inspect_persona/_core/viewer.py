"""Fitting scores and metrics into Inspect's viewer."""

import math
from collections.abc import Mapping

from inspect_ai.viewer import TaskSamplesColumn, TaskSamplesView, ViewerConfig

# The header shows a log's first five metrics on one line, and prints long names over the title.
_HEADER_METRICS = 5
_UNCERTAINTY = {"stderr": "_stderr", "ci_low": "_low", "ci_high": "_high"}
_SHORT_TRAITS = {"conscientiousness": "conscient.", "agreeableness": "agreeable"}


def scores_view(*shown: str, labels: Mapping[str, str] = _SHORT_TRAITS) -> ViewerConfig:
    """Make room for many scores in the viewer's list of samples.

    Args:
        shown: Those of Inspect's own columns to keep, beside a sample's status and id.
        labels: Headings for the scores whose names are wider than a column.
    """
    shown = ("sampleStatus", "sampleId", *shown)
    names = dict.fromkeys((*shown, "input", "target", "answer", "tokens", "duration"))
    columns = [TaskSamplesColumn(id=name, visible=name in shown) for name in names]
    view = TaskSamplesView(
        name="Scores", columns=columns, multiline=False, score_labels=dict(labels)
    )
    return ViewerConfig(task_samples_view=view)


def rounded(values: Mapping[str, float]) -> dict[str, float]:
    """A sample's scores, of which the viewer prints every digit. No metric or table reads them."""
    return {name: round(value, 3) for name, value in values.items()}


def with_header(figures: Mapping[str, float], short: Mapping[str, float]) -> dict[str, float]:
    """A log's metrics, after five with short names. Each of the figures keeps its own name."""
    return dict(list(short.items())[:_HEADER_METRICS]) | dict(figures)


def first_figure(figures: Mapping[str, float], short_name: str | None = None) -> dict[str, float]:
    """The first of the figures and whatever is known of its uncertainty, for a header."""
    if (name := next(iter(figures), None)) is None:
        return {}
    around = {label: figures.get(name + end, math.nan) for label, end in _UNCERTAINTY.items()}
    known = {label: value for label, value in around.items() if not math.isnan(value)}
    return {short_name or name: figures[name], **known}


def initial(trait: str) -> str:
    """The letter that stands for one of the Big Five in a persona's code."""
    return trait[0].upper()
