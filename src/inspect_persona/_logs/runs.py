"""Runs, and which of them count where a condition was run more than once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from inspect_ai.log import EvalLog

from inspect_persona._core.records import DESIGN_KEY
from inspect_persona._logs.conditions import Condition, Entry
from inspect_persona._logs.opening import OpenLog, short_name
from inspect_persona._logs.secrets import without_url_credentials


@dataclass(eq=False)
class Run:
    """One evaluation of one model: a log with its retries and shards, or the rungs of a search.

    Attributes:
        headers: Its logs by location, without their samples.
        entries: Its records, each with the condition that it belongs to.
    """

    headers: dict[str, EvalLog] = field(default_factory=dict)
    entries: list[tuple[Condition, Entry]] = field(default_factory=list)
    _starts: list[datetime] = field(default_factory=list)

    def add(self, log: OpenLog) -> None:
        self.headers[log.header.location] = log.header
        # A retry or a merge is created later than the samples that it copies. And a header's time
        # is in whole seconds, in which two runs can start.
        starts = [each.started_at for each in log.samples if each.started_at]
        self._starts.append(min(map(datetime.fromisoformat, starts or [log.header.eval.created])))

    @property
    def logs(self) -> list[str]:
        return list(self.headers)

    @property
    def started(self) -> datetime:
        return min(self._starts)

    @property
    def latest(self) -> EvalLog:
        """The log that tells how it ended."""
        logs = self.headers.values()
        return max(logs, key=lambda log: (log.eval.created, log.status == "success"))

    @property
    def status(self) -> str:
        return self.latest.status

    @property
    def kind(self) -> str | None:
        """Which of our tasks it is, "" for a user's own around our solvers, or None if neither."""
        if design := (self.latest.eval.metadata or {}).get(DESIGN_KEY):
            return str(design["kind"])
        solvers = (step.solver for step in self.latest.plan.steps)
        is_ours = self.entries or any(name.startswith(f"{DESIGN_KEY}/") for name in solvers)
        return "" if is_ours else None

    @property
    def planned(self) -> set[tuple[str, int]]:
        """The id and epoch of every sample that it was to run."""
        return planned_in(self.headers.values())

    @property
    def commands(self) -> set[object]:
        """What it shares with the runs of the other models and tasks that one command started."""
        specs = [log.eval for log in self.headers.values()]
        of_sets = {(spec.eval_set_id, spec.task_version) for spec in specs if spec.eval_set_id}
        return {*(spec.run_id for spec in specs), *of_sets}

    def __str__(self) -> str:
        name, model = short_name(self.latest.location), self.latest.eval.model
        return f"{name} ({model}, started {self.started:%Y-%m-%d %H:%M:%S %Z})"


def planned_in(logs: Iterable[EvalLog]) -> set[tuple[str, int]]:
    return {
        (str(id), epoch)
        for log in logs
        for id in log.eval.dataset.sample_ids or []
        for epoch in range(1, (log.eval.config.epochs or 1) + 1)
    }


def run_key(log: EvalLog) -> str:
    """What the logs of one run have in common."""
    metadata = log.eval.metadata or {}
    if {DESIGN_KEY, "search"} <= metadata.keys():
        return str(metadata["search"])
    location = log.location.removeprefix("file://")
    merged = location.removesuffix(".eval") if log.eval.shards else ""
    return location.rpartition(".shards/")[0] or merged or log.eval.task_id


class Share(NamedTuple):
    """What one run holds of one condition.

    Attributes:
        ids: The samples that it ran for this condition, or failed to run at all.
        servers: Where its model answered.
    """

    run: Run
    entries: list[Entry]
    ids: set[str]
    servers: set[str]

    @property
    def has_finished_any(self) -> bool:
        return any(entry.finished and not entry.has_error for entry in self.entries)


def shares_of(entries: Mapping[Run, list[Entry]]) -> list[Share]:
    """The newest first. A run that finished no sample measured nothing, and so comes last."""
    # A header holds only an address that was given as an option, and some samples hold none.
    is_in_samples = all(each.address is not None for own in entries.values() for each in own)
    shares = []
    for run, own in entries.items():
        never_ran = {id for id, _ in run.planned} - {each.sample[0] for _, each in run.entries}
        places = {(each.log, each.address if is_in_samples else None) for each in own}
        servers = {_server(run.headers[log], address) for log, address in places}
        shares.append(Share(run, own, {each.sample[0] for each in own} | never_ran, servers))
    return sorted(shares, key=lambda each: (each.has_finished_any, each.run.started), reverse=True)


def _server(log: EvalLog, address: str | None) -> str:
    url = without_url_credentials((log.eval.model_base_url if address is None else address) or "")
    parts = {
        "server": url.split("://")[-1].rstrip("/"),
        "device": log.eval.model_args.get("device"),
    }
    return ", ".join(f"{name}={part}" for name, part in parts.items() if part) or "default"


def servers_of(shares: Iterable[Share]) -> set[str]:
    return {server for share in shares for server in share.servers}


def pooled(shares: Sequence[Share], *, is_sweep: bool) -> list[list[Share]]:
    """The runs of a condition that count, in groups that may be pooled.

    A run is replaced whole by a newer one that has any of its samples. Runs with no sample in
    common are shards, wherever they lie. Two runs that have one are both kept, and apart, if they
    met different servers, which may hold different models.

    Args:
        shares: In the order of `shares_of`.
        is_sweep: Whether each sample is a subject of its own, such as a persona or a factor. Two
            such runs that share only some, such as their control, are also kept apart.
    """

    def replaces(newer: Share, older: Share) -> bool:
        is_nested = newer.ids <= older.ids or older.ids <= newer.ids
        is_repeat = is_nested if is_sweep else not newer.ids.isdisjoint(older.ids)
        return is_repeat and bool(newer.servers & older.servers or not older.has_finished_any)

    groups: list[list[Share]] = []
    for share in shares:
        if any(replaces(newer, share) for group in groups for newer in group):
            continue
        free = [each for each in groups if all(share.ids.isdisjoint(s.ids) for s in each)]
        if free:
            max(reversed(free), key=lambda g: bool(share.servers & servers_of(g))).append(share)
        else:
            groups.append([share])
    return groups[::-1]
