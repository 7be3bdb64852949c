"""A study's estimate, its resumable run, and its report."""

import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from inspect_ai import Task, eval_set
from inspect_ai.log import EvalLog, read_eval_log_sample_summaries
from inspect_ai.model import CachePolicy

from inspect_persona._core.compat import parse_cli_args
from inspect_persona._core.console import say
from inspect_persona._core.cost import Cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import DESIGN_KEY
from inspect_persona._estimate import cost_range, describe_costs
from inspect_persona._model.reply_cache import replies_cached_in


class StudyRun:
    """Runs tasks in one log folder. Run again, it repeats only what is unfinished."""

    def __init__(self, options: SimpleNamespace) -> None:
        self._options = options
        self.folder: Path = options.log_dir.expanduser().resolve()
        if options.log_dir.parts[:1] and options.log_dir.parts[0].endswith(":"):
            raise InputError("--log-dir must be a local folder, since it holds the study's cache.")
        self._logs: list[EvalLog] = []

    @property
    def questionnaire(self) -> dict[str, Any]:
        """The options that every questionnaire task takes."""
        names = ("instrument", "scale", "readout", "seed")
        return {name: getattr(self._options, name) for name in names}

    def print_estimate(self, *parts: Task | tuple[Cost, Cost]) -> None:
        """Add up tasks, or their least and most costs, for every model. Stop if that is all."""
        options = self._options
        ranges = [cost_range(part) if isinstance(part, Task) else part for part in parts]
        prices = options.input_price, options.output_price
        print(describe_costs(ranges, times=len(options.model), prices=prices), flush=True)
        if options.estimate:
            sys.exit()

    def run(
        self, stage: str, tasks: Sequence[Task], models: Sequence[str], **defaults: Any
    ) -> list[EvalLog]:
        """Run tasks in a subfolder. Exit with the cause if any of them has no results.

        The `defaults` are options of Inspect, and the user's own options override them.
        """
        logs: list[EvalLog] = []
        for task in tasks:
            with replies_cached_in(self.folder / ".cache"):
                latest = self._eval_set(task, self.folder / stage, models, defaults)
            logs += latest
            # A few failed samples spare the other tasks. None finished means a lasting fault.
            if not any(map(_has_results, latest)):
                break
        if not logs or not all(map(_has_results, logs)):
            _stop([log for log in logs if not _has_results(log)])
        self._logs += logs
        return logs

    def _eval_set(
        self, task: Task, folder: Path, models: Sequence[str], defaults: dict[str, Any]
    ) -> list[EvalLog]:
        options = self._options
        names = ("max_tokens", "max_connections", "max_retries", "attempt_timeout")
        config = defaults | {n: value for n in names if (value := getattr(options, n)) is not None}
        if _reads_probabilities(task):
            # Only the first token is read, so a cap meant for debates would buy waste.
            config.pop("max_tokens", None)
        _, logs = eval_set(
            task,
            str(folder),
            model=list(models),
            model_base_url=options.model_base_url,
            model_args=parse_cli_args(options.model_args),
            cache=CachePolicy(expiry=None),
            retry_attempts=1,
            # The folder also holds the other tasks, and perhaps runs of another size.
            log_dir_allow_dirty=True,
            log_realtime=False,
            # Inspect would keep five raw requests in every sample. It still keeps those that fail.
            log_model_api=False,
            **config,
        )
        return logs

    def write_report(self) -> None:
        """Write it even where some samples failed, and only then exit with their cause."""
        from inspect_persona.report import write_report

        locations = [log.location for log in self._logs]
        print(f"Report: {write_report(locations, self.folder / 'report.html', progress=say)}")
        if any(log.status != "success" for log in self._logs):
            _stop(self._logs)


def _has_results(log: EvalLog) -> bool:
    return bool(log.status != "cancelled" and log.results and log.results.completed_samples)


def _stop(logs: Sequence[EvalLog]) -> NoReturn:
    sys.exit(f"Error: {_cause(logs)}\nRun the same command again to resume.")


def _reads_probabilities(task: Task) -> bool:
    settings = (task.metadata or {})[DESIGN_KEY]["settings"]
    return bool(settings.get("readout") == "probabilities")


def _cause(logs: Sequence[EvalLog]) -> str:
    for log in logs:
        if log.status != "success":
            samples = read_eval_log_sample_summaries(log.location)
            errors = [log.error.message] if log.error else [s.error for s in samples if s.error]
            cause = " ".join((errors or [log.status])[0].split())
            return f"{log.eval.task} failed on {log.eval.model}: {cause[-500:]}"
    return "the study was interrupted."
