"""Reading logs into conditions, so that nothing counts twice and unlike runs are never pooled."""

import gc
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from inspect_ai.log import EvalLog, EvalLogInfo, list_eval_logs

from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import ADDRESS_KEY, Record
from inspect_persona._core.seeds import fingerprint
from inspect_persona._logs.conditions import (
    Condition,
    Entry,
    describe,
    model_settings,
    name_subjects,
)
from inspect_persona._logs.labels import label_conditions
from inspect_persona._logs.opening import OpenLog, Sample, from_file, from_memory
from inspect_persona._logs.servers import by_server


class AnalysisWarning(UserWarning):
    """Something was left out of a table, or limits how it can be read."""


@dataclass
class Study:
    """What a set of logs holds. Every table takes one in place of logs, to read them only once.

    Attributes:
        conditions: The records, grouped by task, model and settings.
        notes: What was left out, and why.
    """

    conditions: list[Condition] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            warnings.warn(message, AnalysisWarning, stacklevel=2)

    def of_task(self, task: str) -> list[Condition]:
        return [each for each in self.conditions if each.kind == task]

    @property
    def debates(self) -> list[Condition]:
        return [each for each in self.conditions if each.debates]


Log: TypeAlias = str | Path | EvalLog | EvalLogInfo
Logs: TypeAlias = Log | Iterable[Log] | Study


def read_study(logs: Logs) -> Study:
    """Read logs once, for several tables.

    Where a sample was run more than once under the same settings, as by a retry, a rerun or a
    merge of shards, its newest finished copy counts, unless none of that copy's replies gave an
    answer. Copies from two servers are two conditions. Each omission is an `AnalysisWarning`.

    Args:
        logs: A log, its path, a folder (searched with its subfolders, `s3://` too), or a list.
    """
    if isinstance(logs, Study):
        return logs
    with _collector_paused():
        return _read(logs)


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


def _read(logs: Log | Iterable[Log]) -> Study:
    study = Study()
    conditions: dict[str, Condition] = {}
    for log, samples in _open_all(logs, study):
        of_model = model_settings(log)
        found = [(s, *each) for s in samples for each in _entries(log, s)]
        for sample, step, entry in found:
            # A solver that ran twice in one sample measured two different things.
            more = of_model | ({"step": step} if step > 1 else {})
            condition = describe(log, sample, entry.record, more)
            key = fingerprint(condition.task, condition.model, condition.name, condition.key)
            condition = conditions.setdefault(key, condition)
            condition.headers.setdefault(log.location, log)
            condition.entries.append(entry)
        if not found:
            study.note(f"Left out {_name(log.location)}: {_why_empty(log)}.")
    apart = [each for condition in conditions.values() for each in _per_server(condition, study)]
    _keep_best(apart, study)
    study.conditions = [each for each in apart if each.entries]
    name_subjects(study.conditions)
    label_conditions(study.conditions)
    return study


def _name(location: str) -> str:
    return "/".join(location.split("/")[-3 if ".shards/" in location else -1 :])


def _open_all(logs: Log | Iterable[Log], study: Study) -> Iterator[OpenLog]:
    for source in [logs] if isinstance(logs, str | Path | EvalLog | EvalLogInfo) else logs:
        if isinstance(source, EvalLog) and (source.samples is not None or not source.location):
            yield from_memory(source)
            continue
        for location in _locations(source):
            try:
                log = from_file(location)
            except Exception as error:  # A damaged archive fails in many ways.
                study.note(f"Left out {_name(location)}: it cannot be read ({error}).")
                continue
            yield log


def _locations(source: Any) -> list[str]:
    if isinstance(source, EvalLog | EvalLogInfo):
        return [source.location if isinstance(source, EvalLog) else source.name]
    location = os.fspath(source)
    if "://" not in location:
        path = Path(location).expanduser()
        if not path.exists():
            raise InputError(f"{location} does not exist; give a log or a folder of logs.")
        location = str(path)
    if location.endswith((".eval", ".json")):
        return [location]
    found = sorted(info.name.removeprefix("file://") for info in list_eval_logs(location))
    if not found:
        raise InputError(f"{location} holds no Inspect logs; give a log or a folder of logs.")
    return found


def _entries(log: EvalLog, sample: Sample) -> Iterator[tuple[int, Entry]]:
    """Each of a sample's records, with its place among those of its kind."""
    held = set() if sample.invalidation else {key.partition("#")[0] for key in sample.store}
    for kind in (kind for name, kind in Record.KINDS.items() if name in held):
        for step, key in enumerate(kind.keys_in(sample.store), 1):
            try:
                record = kind.load(sample.store[key])
            except InputError as error:
                raise InputError(f"{_name(log.location)}: {error}") from None
            yield (
                step,
                Entry(
                    log=log.location,
                    created=log.eval.created,
                    ended=sample.completed_at or "",
                    record=record,
                    sample=(str(sample.id), sample.epoch),
                    address=sample.store.get(ADDRESS_KEY),
                    url=log.eval.model_base_url,
                    device=log.eval.model_args.get("device"),
                ),
            )


def _why_empty(log: EvalLog) -> str:
    if "inspect_persona" not in (log.eval.metadata or {}):
        return f"its task, {log.eval.task}, holds no records of inspect-persona"
    return f"it holds no answers (status: {log.status})"


def _per_server(condition: Condition, study: Study) -> Iterator[Condition]:
    groups = by_server(condition.entries)
    if len(groups) > 1:
        study.note(
            f"{condition.model} answered the same samples in different places, which may hold "
            f"different models, so these are kept apart: {'; '.join(groups)}."
        )
    for server, entries in groups.items():
        headers = {entry.log: condition.headers[entry.log] for entry in entries}
        yield replace(condition, server=server, entries=entries, headers=headers)


def _merit(entry: Entry) -> tuple[bool, bool, bool, str, str]:
    """The copy of a sample that ranks highest on this is the one that counts."""
    # A session keeps its answers, under a flag. An unfinished debate has no result.
    has_result = entry.finished or entry.record.COUNTS_UNFINISHED
    return has_result, entry.record.readable_answers > 0, entry.finished, entry.ended, entry.created


def _keep_best(conditions: list[Condition], study: Study) -> None:
    """Leave each condition one copy of each sample, and say what is left out or missing."""
    left_out: Counter[tuple[str, str]] = Counter()
    finished: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for condition in conditions:
        copies = group_by(condition.entries, lambda entry: entry.sample)
        done = {entry.sample for entry in condition.entries if entry.finished}
        for location in condition.headers:
            finished[location] |= done
        condition.entries = []
        for sample in sorted(copies):
            own = copies[sample]
            # Merit goes through every reply, so a single copy is spared it.
            *others, best = sorted(own, key=_merit) if len(own) > 1 else own
            left_out.update((other.log, _why_displaced(other, best)) for other in others)
            if best.finished or best.record.COUNTS_UNFINISHED:
                condition.entries.append(best)
    for (location, reason), count in left_out.items():
        study.note(f"Left out {count} sample(s) of {_name(location)}: {reason}.")
    _note_gaps({name: log for c in conditions for name, log in c.headers.items()}, finished, study)


def _why_displaced(copy: Entry, best: Entry) -> str:
    if copy.finished and best.record.readable_answers and not copy.record.readable_answers:
        return "none of their replies gave an answer, and another log's under the same settings did"
    return "another log holds a newer or fuller copy under the same settings"


def _note_gaps(
    headers: dict[str, EvalLog], finished: dict[str, set[tuple[str, int]]], study: Study
) -> None:
    """Say which logs planned samples that neither they nor a retry of them finished."""
    for location, log in headers.items():
        epochs = range(1, (log.eval.config.epochs or 1) + 1)
        planned = {(str(id), epoch) for id in log.eval.dataset.sample_ids or [] for epoch in epochs}
        if gaps := planned - finished[location]:
            study.note(
                f"{len(gaps)} of the {len(planned)} samples of {_name(location)} failed, were cut "
                f"short or never ran (status: {log.status}). They count as missing, not as wrong."
            )
