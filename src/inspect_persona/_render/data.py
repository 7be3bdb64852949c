"""The analysis tables of one study, each computed once, with names fit to show."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd
from inspect_ai.log import EvalLog

from inspect_persona._core.errors import InputError
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.empty import EmptyComparisonWarning
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._logs.secrets import Secrets
from inspect_persona._stats.estimates import Row

OWN_TASKS = "inspect_persona/"


class Data:
    """What the sections draw on."""

    def __init__(self, logs: Logs, tables: Mapping[str, Callable[[Study], pd.DataFrame]]) -> None:
        source, self.tables = read_study(logs), tables
        self.logs: dict[str, EvalLog] = {
            location: log for each in source.conditions for location, log in each.headers.items()
        }
        self.secrets = Secrets(self.logs.values())
        if not source.conditions:
            reasons = self.secrets.hidden_in(" ".join(source.notes[:2]))
            raise InputError(
                "There is nothing to report; give logs of inspect-persona's tasks that hold "
                f"answers. {' '.join(reasons.split())}".strip()
            )
        self.study = Study(list(map(self._relabelled, source.conditions)), list(source.notes))
        models = {condition.model for condition in source.conditions}
        endings = Counter(model.rpartition("/")[2] for model in models)
        self._short_names = {m: end for m in models if endings[end := m.rpartition("/")[2]] == 1}
        self._frames: dict[str, pd.DataFrame] = {}

    def _relabelled(self, condition: Condition) -> Condition:
        label = self.secrets.hidden_in(_shortened(condition))
        # Users' tasks share sections with ours, and may name their teams alike.
        label += "" if condition.task.startswith(OWN_TASKS) else f" in {condition.task}"
        return replace(condition, label=label)

    def frame(self, name: str) -> pd.DataFrame:
        if name not in self._frames:
            with warnings.catch_warnings(action="ignore", category=EmptyComparisonWarning):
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

    def model_name(self, model: str) -> str:
        return self._short_names.get(model, model)

    def who(self, model: str, label: str) -> str:
        if label.startswith(("none (", "all (")):
            return f"{self.model_name(model)} {label.partition(' ')[2]}"
        return self.model_name(model) + ("" if label in ("none", "all") else f", {label}")


def _shortened(condition: Condition) -> str:
    """The label, with a team of one repeated persona as "3 × E+C+A+O+N-"."""
    first, *others = condition.name.split(",")
    if set(others) != {first}:
        return condition.label
    return condition.label.replace(condition.name, f"{len(others) + 1} × {first}", 1)
