"""Rows to DataFrames."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from inspect_persona._records import SessionRecord
from inspect_persona.analysis._logs import Logs, Study, read_study
from inspect_persona.measures.estimates import Row


def frame(study: Study, rows: Iterable[Row], columns: str = "") -> pd.DataFrame:
    """A table with the study's notes in `attrs["notes"]`. An empty one keeps its `columns`."""
    listed = list(rows)
    names = ["log", "model", "task", "condition", *columns.split()]
    table = pd.DataFrame(listed) if listed else pd.DataFrame(columns=names)
    table.attrs["notes"] = list(study.notes)
    return table


def task_frame(
    logs: Logs, task: str, rows: Callable[[Sequence[SessionRecord]], list[Row]], columns: str = ""
) -> pd.DataFrame:
    """The rows that a function makes from the sessions of each condition of one task."""
    study = read_study(logs)
    conditions = study.of_task(task)
    return frame(
        study, (c.columns() | row for c in conditions for row in rows(c.sessions)), columns
    )
