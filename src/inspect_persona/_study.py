"""What the study scripts in `tasks/` share: their options, a resumable run, and the report."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from inspect_ai import Task, eval_set
from inspect_ai._util.config import parse_cli_args
from inspect_ai.log import EvalLog, read_eval_log_sample_summaries
from inspect_ai.model import CachePolicy

from inspect_persona._console import say
from inspect_persona._errors import InputError
from inspect_persona._estimate import describe_costs
from inspect_persona._records import DESIGN_KEY


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def study_parser(
    description: str | None, *, log_dir: str, instrument: str
) -> argparse.ArgumentParser:
    """A parser with the options that every study has."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--model", action="append", required=True, help="an Inspect model; repeat for several")
    add("--model-base-url", help="the address of the model's server")
    add("-M", action="append", dest="model_args", metavar="NAME=VALUE", help="a model argument")
    add("--log-dir", type=Path, default=log_dir, help="a local folder (default: %(default)s)")
    add("--instrument", default=instrument, help="a name or a file (default: %(default)s)")
    add("--scale", default="accuracy", help="accuracy, agreement, likeness or words")
    add("--readout", default="text", help="text or probabilities")
    add("--seed", type=int, default=0)
    add("--max-tokens", type=int, help="the cap on a reply; raise it for reasoning models")
    add("--max-connections", type=int, help="the calls in flight at once")
    add("--max-retries", type=int, help="how often a failed request is sent again")
    add("--attempt-timeout", type=int, help="the seconds to wait for one reply")
    add("--input-price", type=float, help="of a million input tokens, for the estimate")
    add("--output-price", type=float, help="of a million output tokens")
    add("--estimate", action="store_true", help="print the estimate and stop")
    return parser


class StudyRun:
    """Runs tasks in one log folder. Run again, it repeats only what is unfinished."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self.folder: Path = options.log_dir.expanduser().resolve()
        if options.log_dir.parts[:1] and options.log_dir.parts[0].endswith(":"):
            raise InputError("--log-dir must be a local folder, since it holds the study's cache.")
        self._logs: list[EvalLog] = []

    @property
    def questionnaire(self) -> dict[str, object]:
        """The options that every questionnaire task takes."""
        names = ("instrument", "scale", "readout", "seed")
        return {name: getattr(self._options, name) for name in names}

    def print_estimate(self, tasks: Sequence[Task], at_most: Sequence[Task] | None = None) -> None:
        options = self._options
        prices = options.input_price, options.output_price
        estimate = describe_costs(tasks, at_most=at_most, times=len(options.model), prices=prices)
        print(estimate, flush=True)
        if options.estimate:
            sys.exit()

    def run(self, stage: str, tasks: Sequence[Task], models: Sequence[str]) -> list[EvalLog]:
        """Run tasks in a subfolder. Exit with the cause if any of them has no results."""
        # Private, so that this study never reuses another's draws.
        os.environ["INSPECT_CACHE_DIR"] = str(self.folder / ".cache")
        logs: list[EvalLog] = []
        for task in tasks:
            latest = self._eval_set(task, self.folder / stage, models)
            logs += latest
            # A few failed samples spare the other tasks. None finished means a lasting fault.
            if not any(map(_has_results, latest)):
                break
        if not logs or not all(map(_has_results, logs)):
            _stop([log for log in logs if not _has_results(log)])
        self._logs += logs
        return logs

    def _eval_set(self, task: Task, folder: Path, models: Sequence[str]) -> list[EvalLog]:
        options = self._options
        names = ("max_tokens", "max_connections", "max_retries", "attempt_timeout")
        config = {name: getattr(options, name) for name in names}
        if _reads_probabilities(task):
            # Only the first token is read, so a cap meant for debates would buy waste.
            del config["max_tokens"]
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
            **{name: value for name, value in config.items() if value is not None},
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
