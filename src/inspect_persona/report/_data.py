"""The analysis tables of one study, each computed once, with names fit to show."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import pandas as pd
from inspect_ai.log import EvalLog

from inspect_persona import analysis
from inspect_persona._errors import InputError
from inspect_persona._secrets import Secrets
from inspect_persona.analysis._compare_contexts import METRICS
from inspect_persona.analysis._conditions import Condition
from inspect_persona.analysis._logs import Logs, Study
from inspect_persona.measures.estimates import Row
from inspect_persona.measures.flags import FLAGS
from inspect_persona.report._parts import grouped
from inspect_persona.report._wording import count

OWN_TASKS = "inspect_persona/"
# The measures of the thesis, on which teams are compared.
COMPARED = {
    "accuracy": "accuracy",
    "output_tokens": "output tokens per question",
    "total_tokens": "total tokens per question",
    "correct_change_rate": "the rate of changing from wrong to right",
    "incorrect_change_rate": "the rate of changing from right to wrong",
}


def _for_each(
    compare: Callable[[Study, str], pd.DataFrame], names: Iterable[str]
) -> Callable[[Study], pd.DataFrame]:
    return lambda study: pd.concat([compare(study, name) for name in names], ignore_index=True)


TABLES: dict[str, Callable[[Study], pd.DataFrame]] = {
    **{n.removesuffix("_df"): getattr(analysis, n) for n in analysis.__all__ if n.endswith("_df")},
    "compare_personas": analysis.compare_personas,
    "compare_contexts": _for_each(analysis.compare_contexts, METRICS),
    "compare_teams": _for_each(analysis.compare_teams, COMPARED),
}


class Data:
    """What the sections draw on."""

    def __init__(self, logs: Logs) -> None:
        source = analysis.read_study(logs)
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
            self._frames[name] = TABLES[name](self.study)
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

    def model_name(self, model: str) -> str:
        return self._short_names.get(model, model)

    def who(self, model: str, label: str) -> str:
        if label.startswith(("none (", "all (")):
            return f"{self.model_name(model)} {label.partition(' ')[2]}"
        return self.model_name(model) + ("" if label in ("none", "all") else f", {label}")

    @cached_property
    def sessions(self) -> list[list[Row]]:
        """For each condition, one row for each of its sessions."""
        traits = grouped(self.rows("traits"), "model", "task", "condition", "session", "epoch")
        return grouped((rows[0] for rows in traits), "model", "task", "condition")

    def caution(self, row: Row) -> str:
        """What to say beside a finding that rests on all the sessions of a row's condition."""
        for sessions in self.sessions:
            if all(sessions[0][key] == row[key] for key in ("model", "task", "condition")):
                flagged = [session for session in sessions if session["flags"]]
                share = f"{len(flagged)} of {count(len(sessions), 'session')}"
                return f"{share} flagged: {flags_in(flagged)}" if flagged else ""
        return ""


def _shortened(condition: Condition) -> str:
    """The label, with a team of one repeated persona as "3 × E+C+A+O+N-"."""
    first, *others = condition.name.split(",")
    if set(others) != {first}:
        return condition.label
    return condition.label.replace(condition.name, f"{len(others) + 1} × {first}", 1)


def flags_in(rows: Iterable[Row]) -> str:
    raised = {flag for row in rows for flag in row["flags"].split(",")}
    return ", ".join(flag for flag in FLAGS if flag in raised)


def caution_of(rows: Iterable[Row]) -> str:
    """What to say beside a finding from rows that carry their own flags."""
    return f"from flagged sessions: {flags}" if (flags := flags_in(rows)) else ""
