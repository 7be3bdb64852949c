"""The tables of one study, each computed once, with names fit to show."""

from collections import Counter
from dataclasses import fields, replace
from typing import Any

from inspect_ai.log import EvalLog

from inspect_persona._core.errors import InputError
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Logs, read_study
from inspect_persona._logs.secrets import Secrets
from inspect_persona._results.tables import R, Shown, Table, getter, who

OWN_TASKS = "inspect_persona/"


class Data:
    """What the sections of a report draw on."""

    def __init__(self, logs: Logs) -> None:
        source = read_study(logs)
        self.logs: dict[str, EvalLog] = {
            location: log for each in source.conditions for location, log in each.headers.items()
        }
        self.secrets = Secrets(self.logs.values())
        if not source.conditions:
            reasons = self.secrets.hidden_in(" ".join(map(str, source.notes[:2])))
            raise InputError(
                "There is nothing to report; give logs of inspect-persona's tasks that hold "
                f"answers. {' '.join(reasons.split())}".strip()
            )
        models = {condition.model for condition in source.conditions}
        endings = Counter(model.rpartition("/")[2] for model in models)
        self._short_names = {m: end for m in models if endings[end := m.rpartition("/")[2]] == 1}
        shown: list[Condition] = [self._shown(each) for each in source.conditions]
        # The likeliest baselines come first, and the order does not depend on the logs' names.
        shown.sort(key=lambda c: (c.model, c.name != "none", c.name != "same", c.label))
        self.study = replace(source, conditions=shown, notes=list(source.notes))
        self._rows: dict[str, list[Any]] = {}

    def _shown(self, condition: Condition) -> Shown:
        label = self.secrets.hidden_in(_shortened(condition))
        # Users' tasks share sections with ours, and may name their teams alike.
        label += "" if condition.task.startswith(OWN_TASKS) else f" in {condition.task}"
        kept = {each.name: getattr(condition, each.name) for each in fields(Condition) if each.init}
        return replace(Shown(**kept), label=label, short_model=self.model_name(condition.model))

    def rows(self, table: Table[R, ...], **wanted: object) -> list[R]:
        """A table's rows in all its variants, with the wanted values in their fields."""
        if table.name not in self._rows:
            variants = (table.rows(self.study, **arguments) for arguments in table.variants)
            self._rows[table.name] = [row for rows in variants for row in rows]
        tests = [(getter(name), value) for name, value in wanted.items()]
        return [row for row in self._rows[table.name] if all(get(row) == v for get, v in tests)]

    def model_name(self, model: str) -> str:
        return self._short_names.get(model, model)

    who = staticmethod(who)


def _shortened(condition: Condition) -> str:
    """The label, with a team of one repeated persona as "3 × E+C+A+O+N-"."""
    first, *others = condition.name.split(",")
    if set(others) != {first}:
        return condition.label
    return condition.label.replace(condition.name, f"{len(others) + 1} × {first}", 1)
