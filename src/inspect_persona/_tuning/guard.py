"""Someone's own task, whose scores a tuned prompt must keep, run within a number of calls."""

from collections.abc import Sequence
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from inspect_ai import Task, task_with
from inspect_ai.dataset import MemoryDataset
from inspect_ai.hooks import BeforeModelGenerate, Hooks, hooks
from inspect_ai.log import EvalLog
from inspect_ai.solver import Solver
from inspect_ai.util import LimitExceededError, store

from inspect_persona._any_task.results import as_numbers
from inspect_persona._core.compat import load_tasks
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint, shuffled
from inspect_persona._core.task import PersonaTask
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.opening import from_file
from inspect_persona._logs.runner import Runner
from inspect_persona._stats.comparison import Side
from inspect_persona._stats.estimates import NAN
from inspect_persona._tuning.task import BASELINE, FINALIST, GuardRecord


@dataclass(frozen=True)
class Meter:
    """Counts calls before they are sent. Its file has a byte for each, so a kill loses none."""

    file: Path
    most: int

    @property
    def calls(self) -> int:
        return self.file.stat().st_size if self.file.exists() else 0

    def count(self) -> None:
        if (calls := self.calls) >= self.most:
            if marked := store().get(GuardRecord.KEY):
                store().set(GuardRecord.KEY, marked | {"was_cut": True})
            said = f"The guard has used its {self.most:,} calls."
            raise LimitExceededError("custom", value=calls, limit=self.most, message=said)
        with self.file.open("ab") as tally:
            tally.write(b".")


_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


# Inspect's limits hold for one sample's solvers, and a task's scorers may call models too.
class _Budget(Hooks):
    def enabled(self) -> bool:
        return _meter.get() is not None

    async def on_before_model_generate(self, data: BeforeModelGenerate) -> None:
        if meter := _meter.get():
            meter.count()


@cache
def _register_budget() -> None:
    """Only once a guard runs, since Inspect announces a registered hook in every evaluation."""
    hooks("guard_budget", "Keeps a guard's calls within the budget of tuning.")(_Budget)


@dataclass(frozen=True)
class Guard:
    """A task, cut down to a seeded draw of its samples, each of which runs once."""

    task: Task

    @classmethod
    def of(cls, source: Task | str | Path, samples: int, seed: int) -> Self:
        tasks = [source] if isinstance(source, Task) else load_tasks(str(source), {})
        if len(tasks) != 1:
            raise InputError(f"guard names {len(tasks)} tasks; name one, as in tasks.py@my_task.")
        if isinstance(tasks[0], PersonaTask) or not tasks[0].scorer:
            raise InputError(f"The guard {tasks[0].name} must be a task of yours, with a scorer.")
        numbered = [
            each.model_copy(update={"id": number if each.id is None else each.id})
            for number, each in enumerate(tasks[0].dataset, 1)
        ]
        # A task may shuffle its samples anew each time that it is made.
        numbered.sort(key=lambda each: str(each.id))
        drawn = MemoryDataset(shuffled(numbered, seed)[:samples], name=tasks[0].dataset.name)
        return cls(task_with(copy(tasks[0]), name=tasks[0].name, dataset=drawn, epochs=1))

    @property
    def samples(self) -> int:
        return len(self.task.dataset)

    @property
    def checksum(self) -> str:
        asked = (
            (s.id, s.input if isinstance(s.input, str) else [m.text for m in s.input], s.target)
            for s in self.task.dataset
        )
        return fingerprint(self.task.name, self.task.version, *asked)

    def run(
        self, runner: Runner, marked: Solver, folder: str, most: int
    ) -> tuple[EvalLog, int, bool]:
        """Run or resume one side. It gives the log, all its calls, and whether those ran out."""
        own = self.task.setup
        setup = own if isinstance(own, list) else [own] if own else []
        task = task_with(copy(self.task), name=self.task.name, setup=[*setup, marked])
        (place := runner.logs_folder / folder).mkdir(parents=True, exist_ok=True)
        _register_budget()
        token = _meter.set(meter := Meter(place / ".calls", most))
        try:
            logs = runner.eval_set(task, folder, fail_on_error=0.1, continue_on_fail=True)
        finally:
            _meter.reset(token)
        if not logs or logs[0].status == "cancelled":
            raise KeyboardInterrupt
        samples = from_file(logs[0].location)[1]
        was_cut = any(each.store.get(GuardRecord.KEY, {}).get("was_cut") for each in samples)
        return logs[0], meter.calls, was_cut


def guard_scores(conditions: Sequence[Condition], search: str) -> dict[str, tuple[Side, Side]]:
    """Each of a guard's scores under a search's finalist, and under its original."""
    entries = [
        (
            each.record.part,
            each,
            {} if each.has_error or each.record.was_cut else as_numbers(each.scores),
        )
        for condition in conditions
        for each in condition.entries
        if isinstance(each.record, GuardRecord) and each.record.search == search
    ]

    def side(part: str, name: str) -> Side:
        own = [(entry, scores) for whose, entry, scores in entries if whose == part]
        values = [scores.get(name, NAN) for _, scores in own]
        return Side.of([e.sample[0] for e, _ in own], values, [e.failed for e, _ in own])

    names = dict.fromkeys(name for _, _, scores in entries for name in scores)
    has_both = {part for part, _, _ in entries} == {FINALIST, BASELINE}
    return {name: (side(FINALIST, name), side(BASELINE, name)) for name in names if has_both}
