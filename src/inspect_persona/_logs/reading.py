"""Reading logs into conditions, so that nothing counts twice and unlike runs are never pooled."""

import gc
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from inspect_ai.log import EvalLog

from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import SESSION_KEY
from inspect_persona._core.seeds import fingerprint
from inspect_persona._logs.conditions import (
    Condition,
    Entry,
    describe,
    label_conditions,
    model_settings,
)
from inspect_persona._logs.opening import (
    Log,
    from_file,
    from_memory,
    logs_in,
    records_in,
    short_name,
)
from inspect_persona._logs.runs import Run, Share, pooled, run_key, servers_of, shares_of


class AnalysisWarning(UserWarning):
    """Something was left out of a table, or limits how it can be read."""


class FaultKind(Enum):
    """Why a log holds less than was asked of its run."""

    UNREADABLE = auto()
    EMPTY = auto()
    INCOMPLETE = auto()


class Fault(NamedTuple):
    kind: FaultKind
    log: str
    text: str


@dataclass
class Study:
    """What a set of logs holds. Every table takes one in place of logs, to read them only once.

    Attributes:
        conditions: The records, grouped by task, model and settings.
        notes: What was left out, and why, in sentences for people.
        faults: The logs that are damaged or incomplete, for code that must act on that.
        runs: Those that were read, the oldest first.
    """

    conditions: list[Condition] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list, repr=False)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            warnings.warn(message, AnalysisWarning, stacklevel=2)

    def note_fault(self, kind: FaultKind, log: str, text: str) -> None:
        self.faults.append(Fault(kind, log, text))
        self.note(text)

    def of_task(self, task: str) -> list[Condition]:
        return [each for each in self.conditions if each.kind == task]

    @property
    def debates(self) -> list[Condition]:
        return [each for each in self.conditions if each.debates]


Logs: TypeAlias = Log | Iterable[Log] | Study


def read_study(logs: Logs) -> Study:
    """Read logs once, for several tables.

    Where the same samples were run again under the same settings, the run that started last
    replaces the others whole. Its retries and shards are part of it. Runs on two servers are two
    conditions. Each omission is an `AnalysisWarning`.

    Args:
        logs: A log, its path, a folder (searched with its subfolders, `s3://` too), or a list.
    """
    if isinstance(logs, Study):
        return logs
    study = Study()
    return _assembled(study, _runs(_sources(logs), study))


def read_newest(logs: Logs, kinds: Collection[str], without: Study | None = None) -> Study:
    """Read only the newest run in each folder, whatever its settings and however it ended.

    The runs of other models that the same command started come with it. A log that is named by
    itself always counts.

    Args:
        logs: As for `read_study`. A study counts as one folder.
        kinds: The tasks to look for, where "" is a user's own.
        without: Its runs are passed over.
    """
    study = Study()
    if isinstance(logs, Study):
        folders = [logs.runs]
        study.faults = [each for each in logs.faults if each.kind is FaultKind.UNREADABLE]
    else:
        named = [(source, logs_in(source)) for source in _sources(logs)]
        runs = _runs((log for _, found in named for log in found), study)
        places = [{getattr(log, "location", log) for log in found} for _, found in named]
        folders = [[run for run in runs if not own.isdisjoint(run.logs)] for own in places]
    passed_over = set().union(*map(_log_ids, without.runs if without else []))
    taken: dict[Run, None] = {}
    for folder in folders:
        own = [run for run in folder if run.kind in kinds and _log_ids(run).isdisjoint(passed_over)]
        newest = max(own, key=lambda run: run.started).commands if own else set()
        taken |= dict.fromkeys(run for run in own if run.commands & newest)
    return _assembled(study, list(taken))


def _sources(logs: Log | Iterable[Log]) -> Iterable[Log]:
    return [logs] if isinstance(logs, Log) else logs


def _log_ids(run: Run) -> set[str]:
    """These stay the same however a path is written, and wherever a log is copied to."""
    return {log.eval.eval_id for log in run.headers.values()}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records are all kept, so searching them for garbage as they pile up is time lost."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def _runs(sources: Iterable[Log], study: Study) -> list[Run]:
    runs: dict[str, Run] = defaultdict(Run)
    conditions: dict[str, Condition] = {}
    for each in (log for source in sources for log in logs_in(source)):
        try:
            opened = from_memory(each) if isinstance(each, EvalLog) else from_file(each)
        except Exception as error:  # A damaged archive fails in many ways.
            location = str(getattr(each, "location", each))
            text = f"Left out {short_name(location)}: it cannot be read ({error})."
            study.note_fault(FaultKind.UNREADABLE, location, text)
            continue
        log, run = opened.header, runs[run_key(opened.header)]
        run.add(opened)
        of_model = model_settings(log)
        for sample in opened.samples:
            for step, record in records_in(log, sample):
                # A solver that ran twice in one sample measured two different things.
                own = describe(log, sample, record, of_model | ({"step": step} if step > 1 else {}))
                key = fingerprint(own.task, own.model, own.name, own.key)
                run.entries.append((conditions.setdefault(key, own), Entry.of(log, sample, record)))
    return list(runs.values())


def _assembled(study: Study, runs: list[Run]) -> Study:
    """Fill a study with the conditions of some runs, and say what is left out or missing."""
    study.runs = sorted(runs, key=lambda run: run.started)
    held: dict[Condition, dict[Run, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for condition, entry in run.entries:
            held[condition][run].append(entry)
    left_out: Counter[tuple[str, str]] = Counter()
    counted: set[Run] = set()
    for condition, entries in held.items():
        shares = shares_of(entries)
        is_sweep = not condition.name or shares[0].entries[0].record.KEY == SESSION_KEY
        groups = pooled(shares, is_sweep=is_sweep)
        kept = {share.run for group in groups for share in group}
        counted |= kept
        for share in (each for each in shares if each.run not in kept):
            reason = _REPLACED if share.has_finished_any else _NOTHING_FINISHED
            left_out.update((entry.log, reason) for entry in share.entries)
        for group, server in zip(groups, _servers(condition, groups, study), strict=True):
            filled = _filled(replace(condition, server=server), group, left_out)
            study.conditions += [filled] if filled.entries else []
    for (location, reason), count in left_out.items():
        study.note(f"Left out {count} sample(s) of {short_name(location)}: {reason}.")
    for run in runs:
        if run in counted or not run.entries:
            _note_gaps(run, study)
    label_conditions(study.conditions)
    return study


_REPLACED = "a newer run under the same settings replaces it"
_NOTHING_FINISHED = "it finished none, and another run under the same settings stands in its place"
_COPIED = "another log of the same run holds a newer or fuller copy"


def _servers(condition: Condition, groups: list[list[Share]], study: Study) -> list[str]:
    """What to call each group's server, which is nothing if they all met the same."""
    names = [" and ".join(sorted(servers_of(group))) for group in groups]
    if len(set(names)) == 1:
        return [""] * len(groups)
    study.note(
        f"{condition.model} answered the same samples in different places, which may hold "
        f"different models, so these are kept apart: {'; '.join(dict.fromkeys(names))}."
    )
    return names


def _filled(blank: Condition, shares: list[Share], left_out: Counter[tuple[str, str]]) -> Condition:
    """The condition with one copy of each sample. The other copies are counted as left out."""
    headers = {e.log: share.run.headers[e.log] for share in shares[::-1] for e in share.entries}
    condition = replace(
        blank, settings=dict(blank.settings), headers=headers, entries=[], unfinished=[]
    )
    copies = group_by((e for share in shares for e in share.entries), lambda entry: entry.sample)
    for sample in sorted(copies):
        *others, best = sorted(copies[sample], key=_merit)
        left_out.update((other.log, _COPIED) for other in others)
        has_result = best.finished or best.record.COUNTS_UNFINISHED
        (condition.entries if has_result else condition.unfinished).append(best)
    return condition


def _merit(entry: Entry) -> tuple[bool, bool, str, str, int]:
    return entry.finished, not entry.has_error, entry.ended, entry.created, len(entry.scores)


def _note_gaps(run: Run, study: Study) -> None:
    """Say so if a run planned samples that neither it nor a retry of it finished."""
    location, planned = run.latest.location, run.planned
    name = short_name(location)
    if run.kind is None:
        task = run.latest.eval.task
        study.note(f"Left out {name}: its task, {task}, holds no records of inspect-persona.")
    elif not run.entries:
        text = f"Left out {name}: it holds no answers (status: {run.status})."
        study.note_fault(FaultKind.EMPTY, location, text)
    elif gaps := planned - {entry.sample for _, entry in run.entries if entry.finished}:
        text = (
            f"{len(gaps)} of the {len(planned)} samples of {name} failed, were cut short or never "
            f"ran (status: {run.status}). They count as missing, not as wrong."
        )
        study.note_fault(FaultKind.INCOMPLETE, location, text)
