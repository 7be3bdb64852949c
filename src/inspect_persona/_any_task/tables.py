"""Paired differences between personas on a task's own scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import isnan
from pathlib import Path
from typing import Any

import pandas as pd
from inspect_ai.log import EvalLog, EvalLogInfo, read_eval_log_sample_summaries

from inspect_persona._any_task.measures import as_numbers, score_difference
from inspect_persona._any_task.record import PersonaRecord
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.empty import why_empty
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._stats.estimates import Row, average
from inspect_persona._stats.significance import with_holm

_COLUMNS = (
    "score persona baseline persona_score baseline_score difference ci_low ci_high p samples "
    "unpaired_samples note p_adjusted"
)
_CURE = 'run with_persona(task, "none") and with_persona(task, persona) with the same settings.'


@dataclass
class _Run:
    """One persona on one task.

    Attributes:
        scores: For each score and sample, the values of the epochs in which it is known.
        samples: Every sample that was started.
        undelivered: In how many samples and epochs no model was shown the persona.
    """

    condition: Condition
    scores: dict[str, dict[tuple[str, str], list[float]]]
    samples: set[tuple[str, str]]
    undelivered: int = 0


def compare_scores(logs: Logs, *, baseline: str | None = None) -> pd.DataFrame:
    """One row for each score of a task and each pair of personas: `persona` less `baseline`.

    Each sample's epochs are averaged, and the samples are paired. One that failed, has no
    numeric score or never showed the model its persona is left out, and `unpaired_samples`
    counts those. Personas are compared only where the task, the model and all else are the same,
    and `p_adjusted` is Holm's over such a group. If the table is empty, a warning says why.

    Args:
        logs: Logs of tasks that were run through `with_persona` or `as_persona`.
        baseline: Compare every other persona with this one only, such as `none`.
    """
    if not isinstance(logs, Study):
        logs = [logs] if isinstance(logs, str | Path | EvalLog | EvalLogInfo) else list(logs)
    study = read_study(logs)
    # A log in memory may have been scored again since its file was written.
    given = [] if isinstance(logs, Study) else [log for log in logs if isinstance(log, EvalLog)]
    in_memory = {log.location: log.samples for log in given if log.samples}
    conditions = persona_conditions(study)
    names = {name: None for each in conditions for name in (each.label, each.name)}
    if conditions and baseline is not None and baseline not in names:
        raise InputError(f'baseline is "{baseline}"; use one of: {"; ".join(names)}.')

    def is_baseline(run: _Run) -> bool:
        return baseline in (run.condition.label, run.condition.name)

    rows = []
    for alike in group_by(conditions, lambda each: frozenset(_setup(each).items())).values():
        runs = [_run(each, in_memory) for each in alike]
        # Within a pair the earlier one is the baseline.
        runs.sort(key=lambda r: (not is_baseline(r), r.condition.name != "none", r.condition.label))
        pairs = [pair for pair in combinations(runs, 2) if not baseline or is_baseline(pair[0])]
        rows += with_holm([row for base, run in pairs for row in _differences(run, base)])
        if not pairs or not any(run.scores for run in runs):
            study.note(_why_not_compared(runs, conditions, bool(pairs)))
    table = frame(study, rows, _COLUMNS)
    if not conditions:
        why_empty(table, f"No scores are compared, since no log has a persona on a task; {_CURE}")
    return table


def persona_conditions(study: Study) -> list[Condition]:
    """Those in which a persona was added to another task."""
    return [each for each in study.conditions if each.records(PersonaRecord.KEY)]


def _setup(condition: Condition) -> dict[str, str]:
    """Everything about a run that must be equal for a difference to be the persona's."""
    log = next(iter(condition.headers.values()))
    adding = [step for step in log.plan.steps if step.solver.endswith("as_persona")]
    others = [(step.solver, step.params_passed) for step in log.plan.steps if step not in adding]
    # A user's own task may take the persona as an argument, under any name.
    passed_on = [step.params_passed.get("persona") for step in adding]
    settings = {
        name: value
        for name, value in condition.settings.items()
        if name not in ("task_checksum", "prompts", "persona", "style")
        and not (name in log.eval.task_args and value in passed_on)
    }
    limits = {n: value for n, value in log.eval.config if n.endswith("_limit")}
    own = {"task": condition.task, "model": condition.model, "version": log.eval.task_version}
    own |= {"server": condition.server}
    # The space keeps a task's argument apart from one of these that has the same name.
    every = {f"{name} ": value for name, value in settings.items()} | limits | own
    return {name: str(v) for name, v in (every | {"solvers": others}).items() if v is not None}


def _run(condition: Condition, in_memory: Mapping[str, Sequence[Any]]) -> _Run:
    samples = {
        (location, str(sample.id), sample.epoch): sample
        for location in {entry.log for entry in condition.entries}
        for sample in in_memory.get(location) or read_eval_log_sample_summaries(location)
    }
    run = _Run(condition, {}, set())
    for entry in condition.entries:
        if not isinstance(record := entry.record, PersonaRecord):
            continue
        key = record.sample, record.input_checksum
        run.samples.add(key)
        sample = samples.get((entry.log, record.sample, record.epoch))
        if sample is None or sample.error:
            continue
        run.undelivered += record.delivered is False
        for name, value in as_numbers(sample.scores or {}).items():
            known = run.scores.setdefault(name, {})
            if not isnan(value) and record.delivered is not False:
                known.setdefault(key, []).append(value)
    return run


def _differences(run: _Run, baseline: _Run) -> list[Row]:
    rows = []
    for score in run.scores | baseline.scores:
        ours, theirs = run.scores.get(score, {}), baseline.scores.get(score, {})
        shared = sorted(ours.keys() & theirs.keys())
        first, second = ([side[key] for key in shared] for side in (ours, theirs))
        unpaired = len(run.samples | baseline.samples) - len(shared)
        rows.append(
            run.condition.columns()
            | {"score": score, "persona": run.condition.label, "baseline": baseline.condition.label}
            | {"persona_score": _mean(first), "baseline_score": _mean(second)}
            | score_difference(first, second).as_difference()
            | {"samples": len(shared), "unpaired_samples": unpaired}
            | {"note": _note(len(shared), unpaired, run.undelivered + baseline.undelivered)}
        )
    return rows


def _mean(samples: Sequence[Sequence[float]]) -> float:
    return average([average(epochs) for epochs in samples])


def _note(paired: int, unpaired: int, undelivered: int) -> str:
    notes = []
    if undelivered:
        notes.append(
            f"In {undelivered} run(s) of a sample the model never saw its persona; have the "
            "task's solver send the sample's messages."
        )
    if unpaired:
        notes.append(
            f"{unpaired} sample(s) are left out, since one side did not run them, failed or has "
            "no numeric score."
        )
    if paired < 2:
        notes.append("A test needs two or more samples that both personas have a score for.")
    return " ".join(notes)


def _why_not_compared(runs: list[_Run], conditions: list[Condition], has_pairs: bool) -> str:
    first = runs[0].condition
    start = f"No scores of {first.label} on {first.task} and {first.model} are compared"
    if has_pairs:
        return f"{start}, since its samples have none; give the task a scorer."
    ours = _setup(first)
    others = [_setup(each) for each in conditions if each not in [run.condition for run in runs]]
    if not others:
        return f"{start}, since there is no other persona; {_CURE}"
    differing = ([n.strip() for n in ours | o if ours.get(n) != o.get(n)] for o in others)
    fewest = min(differing, key=len)
    return f"{start}, since the other runs also differ in {', '.join(fewest)}; {_CURE}"


TABLES = (compare_scores,)

COLUMNS = {
    "compare_scores.score": "The task's scorer, and after a slash the part of its value.",
    "persona_score": "The persona's mean score on the paired samples.",
    "baseline_score": "The baseline's mean score on the paired samples.",
    "samples": "How many samples both sides have a score for.",
    "unpaired_samples": "How many samples are left out, since a side has no score for them.",
}
