"""Replaced by `_results.Data`."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from inspect_persona._logs import empty
from inspect_persona._logs.conditions import Condition
from inspect_persona._results import data as new
from inspect_persona._results.tables import TABLES
from inspect_persona._stats.estimates import Row

OWN_TASKS = new.OWN_TASKS


class Data:
    def __init__(self, data: new.Data, tables: Mapping[str, Callable[[Any], pd.DataFrame]]) -> None:
        self.new, self.tables, self.logs, self.secrets = data, tables, data.logs, data.secrets
        self.study, self.model_name = data.study, data.model_name
        self._frames: dict[str, pd.DataFrame] = {}

    def frame(self, name: str) -> pd.DataFrame:
        if name not in self._frames and name in TABLES:
            self._frames[name] = TABLES[name].frame(self.new.rows(TABLES[name]))
        if name not in self._frames:
            with warnings.catch_warnings(action="ignore", category=empty.EmptyComparisonWarning):
                self._frames[name] = self.tables[name](self.study)
        return self._frames[name]

    def rows(self, name: str, **wanted: object) -> list[Row]:
        """A table's rows with the wanted values. Each gains `who`, its model and condition."""
        frame = self.frame(name)
        for column, value in wanted.items():
            frame = frame if frame.empty else frame[frame[column] == value]
        return [
            {str(column): value for column, value in row.items()}
            | {"who": self.who(row["model"], row["condition"])}
            for row in frame.to_dict("records")
        ]

    def rows_of(self, name: str, condition: Condition) -> list[Row]:
        own = {"model": condition.model, "task": condition.task, "condition": condition.label}
        return self.rows(name, **own)

    def who(self, model: str, label: str) -> str:
        if label.startswith(("none (", "all (")):
            return f"{self.model_name(model)} {label.partition(' ')[2]}"
        return self.model_name(model) + ("" if label in ("none", "all") else f", {label}")
