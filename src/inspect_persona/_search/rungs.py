"""Running a search's rungs as Inspect logs, and resuming it from them."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic

import inspect_ai
from inspect_ai.log import EvalLog, read_eval_log
from inspect_ai.model import GenerateConfig, Model

from inspect_persona._core.console import say
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._logs.opening import logs_under
from inspect_persona._logs.reading import AnalysisWarning, Study, read_study
from inspect_persona._logs.runner import Runner, cause_of
from inspect_persona._model.settings import DELIVERY
from inspect_persona._search.ledger import Ledger, T, failing, is_failing

# The options of Inspect's `eval` that a search takes. It decides which samples run, and how often.
EVAL_OPTIONS = {*inspect.signature(inspect_ai.eval).parameters, *GenerateConfig.model_fields} - {
    *("tasks", "solver", "cache", "epochs", "limit", "sample_id", "sample_shuffle"),
    *("log_samples", "fail_on_error", "retry_on_error", "kwargs"),
}
# A unit has one trial at a time, so neighbouring samples hold this many different ones.
_UNITS_AT_ONCE = 64


class Rungs(Generic[T]):
    """The logs of one search. Its choices follow from its seed and its logs, so it can resume.

    Args:
        kind: The class of its records.
        design: Whatever, beside the models and their settings, makes it another search.
        model: The task's model.
        log_dir: A local folder for the logs and the cache.
        options: Those of `EVAL_OPTIONS`.
        budget: The most calls to make.
        dearest: The most that one trial can take.
        same_model: Whether a model may have moved to another server since the search began.

    Attributes:
        name: The search's checksum.
        trials: Those that have been run, by their ids.
        budget: It may be lowered between rungs, by the calls that are made outside them.
    """

    def __init__(
        self,
        kind: type[T],
        design: object,
        model: str | Model,
        log_dir: str | Path,
        options: Mapping[str, Any],
        *,
        budget: int,
        dearest: int,
        same_model: bool = False,
    ) -> None:
        self._kind, self.budget, self._dearest = kind, budget, dearest
        self.runner = Runner(log_dir, [model], options, same_model=same_model)
        self.folder = self.runner.folder
        self.name = fingerprint(design, _identity(model, options))
        self.trials: dict[str, T] = {}
        self._numbers: dict[str, int] = {}
        self._resume()

    @property
    def logs(self) -> list[str]:
        return list(self._numbers)

    def spent(self, up_to: float = float("inf")) -> int:
        """The calls that were paid for, up to and in one rung."""
        return sum(each.calls_paid for each in self.trials.values() if each.rung <= up_to)

    def run(
        self,
        planned: Sequence[T],
        task_of: Callable[[list[T], Ledger], inspect_ai.Task],
        ceiling: int | None = None,
        work: str = "",
    ) -> list[T]:
        """Run what is left of one rung, and give its trials in their order.

        Args:
            planned: A record for each trial, as yet without a result.
            task_of: The task that runs some of them, in samples with their ids. Each fills in a
                copy of its record within the ledger's `turn`, and saves it however it ends.
            ceiling: The total of calls at which no more trials start. By default the whole budget
                is used, as it is for the confirmation.
            work: What the line of progress says of it, in place of its candidates and trials.
        """
        number = planned[0].rung
        title = "Confirmation" if planned[0].part else f"Rung {number}"
        limits = self.budget - self._dearest if ceiling is None else ceiling, self._dearest
        places = {unit: n for n, unit in enumerate(dict.fromkeys(each.unit for each in planned))}
        ordered = sorted(planned, key=lambda each: places[each.unit] // _UNITS_AT_ONCE)
        # Once a later rung has begun, a failed trial stays missing, or the survivors could change.
        is_open = max(self._numbers.values(), default=0) <= number
        is_due = is_open and bool(self._unfinished(planned))
        state = f"{self.spent():,} of {self.budget:,} calls used" if is_due else "done before"
        candidates = len({each.part or each.candidate for each in planned})
        who, what = self._kind.NOUNS
        who = who.removesuffix("s") if candidates == 1 else who
        work = work or f"{candidates:,} {who}, {len(planned):,} {what}"
        say(f"{title}: {work} ({state})")
        # Among thousands of candidates a few are unlucky, so those trials get a second chance.
        for is_last in (False, True) if is_due else ():
            task = task_of(self._unfinished(ordered), Ledger(self.spent(), *limits))
            log, trials = self._evaluate(task, number), self._as_run(planned)
            is_down = is_failing([not each.finished for each in trials])
            if not (names := failing(trials)) and not is_down:
                break
            if is_last or is_down:
                who = "" if is_down else f" for {' and '.join(names[:3])}"
                raise InputError(
                    f"{title} failed{who}: {cause_of(log)}\nRun the same again to resume."
                )
        return self._as_run(planned)

    def finish(self, others: Sequence[str] = ()) -> Study:
        """End the search, and give what its logs hold, together with some others."""
        self.runner.mark_finished()
        return _read_quietly([*self.logs, *others])

    def _resume(self) -> None:
        """Take up the logs that this search has left in its folder."""
        folder = self.runner.logs_folder
        for location in logs_under(str(folder)) if folder.is_dir() else []:
            try:
                metadata = read_eval_log(location, header_only=True).eval.metadata or {}
            except Exception:  # A kill can leave half an archive, whose calls the cache still has.
                continue
            if metadata.get("search") == self.name:
                self._numbers[location] = metadata["rung"]
        self._load(self.logs)

    def _as_run(self, planned: Sequence[T]) -> list[T]:
        return [self.trials.get(each.id, each) for each in planned]

    def _unfinished(self, planned: Sequence[T]) -> list[T]:
        return [each for each in planned if not self.trials.get(each.id, each).finished]

    def _evaluate(self, task: inspect_ai.Task, number: int) -> EvalLog:
        task.metadata = (task.metadata or {}) | {"search": self.name, "rung": number}
        logs = self.runner.eval(task, f"rung-{number}")
        if not logs or (log := logs[0]).status == "cancelled":
            raise KeyboardInterrupt
        self._numbers[log.location] = number
        self._load([log.location])
        return log

    def _load(self, logs: list[str]) -> None:
        for condition in _read_quietly(logs).conditions:
            self.trials |= {each.id: each for each in condition.records(self._kind.KEY)}


def _identity(model: object, options: Mapping[str, Any]) -> object:
    """What decides a model's answers. As with Inspect's own resuming, its address does not."""

    def described(each: object) -> object:
        if not isinstance(each, Model):
            return each
        return _identity(str(each), vars(each.config) | {"model_args": each.model_args})

    names = (GenerateConfig.model_fields.keys() - DELIVERY) & options.keys()
    arguments = options.get("model_args") or {}
    if isinstance(arguments, Mapping):
        arguments = sorted((name, value) for name, value in arguments.items() if name != "api_key")
    return (
        described(model),
        [(name, options[name]) for name in sorted(names) if options[name] is not None],
        arguments,
        sorted(
            (role, described(each)) for role, each in (options.get("model_roles") or {}).items()
        ),
    )


def _read_quietly(logs: list[str]) -> Study:
    """A rung that is still under way has gaps, which are no news."""
    with warnings.catch_warnings(action="ignore", category=AnalysisWarning):
        return read_study(logs)
