"""A study's estimate, its resumable run, and its report."""

import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from inspect_ai import Task
from inspect_ai.log import EvalLog

from inspect_persona._core.console import say
from inspect_persona._core.cost import Cost
from inspect_persona._core.records import DESIGN_KEY
from inspect_persona._estimate import cost_range, describe_costs
from inspect_persona._logs.runner import Runner, cause_of, local_folder

_RESUME = "Run the same command again to resume."


class StudyRun:
    """Runs tasks in one log folder. Run again, it repeats only what is unfinished."""

    def __init__(self, options: SimpleNamespace) -> None:
        self._options = options
        self.folder = local_folder(options.log_dir)
        self._logs: list[EvalLog] = []

    @cached_property
    def _runner(self) -> Runner:
        """It looks for the models' servers, and so needs their keys, which an estimate does not."""
        given = self._options
        return Runner(self.folder, given.model, given.for_eval, same_model=given.same_model)

    @property
    def questionnaire(self) -> dict[str, Any]:
        """The options that every questionnaire task takes."""
        names = ("instrument", "scale", "readout", "seed")
        return {name: getattr(self._options, name) for name in names}

    def print_estimate(self, *parts: Task | tuple[Cost, Cost]) -> None:
        """Add up tasks, or their least and most costs, for every model. Stop if that is all."""
        options = self._options
        ranges = [cost_range(part) if isinstance(part, Task) else part for part in parts]
        costs = describe_costs(
            ranges,
            times=len(options.model),
            models=options.model,
            reasoning_tokens=options.for_eval.get("reasoning_tokens"),
            reasoning_effort=options.for_eval.get("reasoning_effort"),
            prices=(options.input_price, options.output_price),
        )
        print(costs, flush=True)
        if options.estimate:
            sys.exit()

    def run(
        self, stage: str, tasks: Sequence[Task], models: Sequence[str], **defaults: Any
    ) -> list[str]:
        """Run tasks in a subfolder, and give the logs that have results. Exit if none has.

        The `defaults` are options of Inspect, and the user's own options override them.
        """
        logs: list[EvalLog] = []
        for task in tasks:
            changes = defaults | self._runner.options | {"model": list(models)}
            if (task.metadata or {})[DESIGN_KEY]["settings"].get("readout") == "probabilities":
                # Only the first token is read, so a cap meant for debates would buy waste.
                changes["max_tokens"] = None
            logs += (latest := self._runner.eval_set(task, stage, **changes))
            # A few failed samples spare the other tasks. None finished means a lasting fault.
            if not any(map(_has_results, latest)):
                break
        measured = [log.location for log in logs if _has_results(log)]
        if not (measured and latest) or any(log.status == "cancelled" for log in latest):
            _stop([log for log in logs if not _has_results(log)])
        self._logs += logs
        return measured

    def write_report(self) -> None:
        report_on(self._logs, self.folder)
        self._runner.mark_finished()


def report_on(logs: Sequence[EvalLog], folder: Path, cure: str = _RESUME) -> None:
    """Write the report even where some samples failed, and only then exit with their cause."""
    from inspect_persona.report import write_report

    locations = [log.location for log in logs]
    print(f"Report: {write_report(locations, folder / 'report.html', progress=say)}")
    if failed := [log for log in logs if log.status != "success"]:
        _stop(failed, cure)


def _has_results(log: EvalLog) -> bool:
    return bool(log.status != "cancelled" and log.results and log.results.completed_samples)


def _stop(failed: Sequence[EvalLog], cure: str = _RESUME) -> NoReturn:
    causes = (f"{log.eval.task} failed on {log.eval.model}: {cause_of(log)}" for log in failed)
    cause = next(causes, "the study was interrupted.")
    sys.exit(f"Error: {cause}\n{cure}")
