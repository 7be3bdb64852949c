"""A condition: one task, model and set of settings, whichever logs hold it, and its label."""

import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig

from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import ADDRESS_KEY, DEBATE_KEY, DESIGN_KEY, SESSION_KEY, Record
from inspect_persona._core.seeds import fingerprint
from inspect_persona._logs.opening import Sample
from inspect_persona._logs.secrets import public
from inspect_persona._logs.upgrades import comparable
from inspect_persona._model.sample import FAILED_KEY
from inspect_persona._model.settings import DELIVERY

T = TypeVar("T")
# The characters of a system message that a label shows.
_EXCERPT = 30
# A key is no setting, and a device is where a model runs, as a server is.
_NOT_SETTINGS = ("api_key", "device")
# A label names a setting only where it tells conditions apart, and is not the default.
_DEFAULTS = {
    **{"agents": 3, "rounds": 3, "stop": "never", "share_votes": False, "calibrated": False},
    **{"instrument": "ipip_neo_120", "context": "stateless", "scale": "accuracy", "seed": 0},
    **{"readout": "text", "repeat_options": False, "style": "adjectives", "retries": 2},
}
# How much of a timestamp gives the day, the minute and the second.
_PRECISIONS = (10, 16, 19)


class Entry(NamedTuple):
    """A record, with the log and the sample that hold it.

    Attributes:
        sample: The sample's id and epoch.
        address: The server's address, if the sample noted it.
        has_error: Whether an error ended the sample. A limit is none.
        failed: Whether that was a request which failed for the provider's own reasons, and so says
            nothing about the model.
        scores: The value that each of the task's scorers gave the sample.
    """

    log: str
    created: str
    ended: str
    record: Record
    sample: tuple[str, int]
    address: str | None
    has_error: bool
    failed: bool
    target: str | list[str]
    choices: list[str] | None
    scores: dict[str, Any]

    @classmethod
    def of(cls, log: EvalLog, sample: Sample, record: Record) -> "Entry":
        # In someone else's task, the only sign is the class of error that ends Inspect's retries.
        gave_up = sample.error is not None and sample.error.message.startswith("RetryError(")
        return cls(
            log=log.location,
            created=log.eval.created,
            ended=sample.completed_at or "",
            record=record,
            sample=(str(sample.id), sample.epoch),
            address=sample.store.get(ADDRESS_KEY),
            has_error=sample.error is not None,
            failed=gave_up or FAILED_KEY in sample.store,
            target=sample.target,
            choices=sample.choices,
            scores={name: score.value for name, score in (sample.scores or {}).items()},
        )

    @property
    def finished(self) -> bool:
        return self.record.finished


@dataclass(eq=False)
class Condition:
    """Samples that may be pooled.

    Attributes:
        kind: Which of our tasks it is, whatever its name in the log; empty for a user's own.
        name: The team or the persona; empty for a task that sweeps over personas.
        label: The name, with the settings that tell it from others of its task and model.
        server: Where its model ran, if the same samples were also answered somewhere else.
        headers: The logs that hold its samples, by location, without their samples.
        unfinished: The records that were cut short, of a kind that then has no result.
    """

    task: str
    kind: str
    model: str
    name: str
    settings: dict[str, Any]
    label: str = ""
    server: str = ""
    headers: dict[str, EvalLog] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    unfinished: list[Entry] = field(default_factory=list)
    _derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def key(self) -> str:
        return json.dumps(self.settings, sort_keys=True, default=str)

    def records(self, key: str) -> list[Any]:
        """Its records of one kind, such as `SessionRecord.KEY`."""
        return [each.record for each in self.entries if key == each.record.KEY]

    @cached_property
    def sessions(self) -> list[Any]:
        return self.records(SESSION_KEY)

    @cached_property
    def debates(self) -> list[Any]:
        return self.records(DEBATE_KEY)

    @cached_property
    def all_sessions(self) -> list[Any]:
        """Its sessions, with those that were given within other records, as in a calibration."""
        return [session for entry in self.entries for session in entry.record.all_sessions]

    @cached_property
    def temperature_dropped(self) -> bool:
        return any(entry.record.temperature_dropped for entry in self.entries)

    def derived(self, compute: Callable[["Condition"], T]) -> T:
        """The result of a function of it, which is worked out once however many tables ask."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result


def model_settings(log: EvalLog) -> dict[str, Any]:
    spec = log.eval
    config = _settings(spec.model_generate_config) | _settings(log.plan.config)
    roles = {
        f"role {role}": [f"{each.model} {_settings(each.config) or ''}".strip() for each in models]
        for role, value in (spec.model_roles or {}).items()
        for models in [value if isinstance(value, list) else [value]]
    }
    return {
        **{f"--{name.replace('_', '-')}": value for name, value in config.items()},
        **{
            f"-M {name}": value
            for name, value in spec.model_args.items()
            if name not in _NOT_SETTINGS
        },
        **{role: ",".join(models) for role, models in roles.items()},
    }


def _settings(config: GenerateConfig) -> dict[str, Any]:
    return config.model_dump(exclude_none=True, exclude=DELIVERY)


def _users_design(log: EvalLog) -> dict[str, Any]:
    """For a user's task around one of our solvers."""
    spec, steps = log.eval, [step.params_passed for step in log.plan.steps]
    own = {"dataset": spec.dataset.name, "task_checksum": fingerprint(spec.task_version, steps)}
    return {"kind": "", "settings": own | spec.task_args}


def describe(log: EvalLog, sample: Sample, record: Record, more: dict[str, Any]) -> Condition:
    """The condition, as yet empty, that a record belongs to, given its model's settings."""
    design = sample.metadata.get(DESIGN_KEY) or _users_design(log)
    name, own = record.condition(design)
    is_one_persona = record.KEY == SESSION_KEY and "prompts" in own
    name, settings = _with_system_message(
        name, comparable(design["settings"] | more | own), is_its_prompt=is_one_persona
    )
    return Condition(log.eval.task, design["kind"], log.eval.model, name, settings)


def _with_system_message(
    name: str, settings: dict[str, Any], *, is_its_prompt: bool
) -> tuple[str, dict[str, Any]]:
    """Shorten a `--system-message`. Where one persona is measured, it is part of the persona."""
    if not (message := settings.pop("--system-message", None)):
        return name, settings
    words = " ".join(message.split())
    excerpt = f'"{words}"' if len(words) <= _EXCERPT else f'"{words[:_EXCERPT].rstrip()}…"'
    if not is_its_prompt:
        return name, settings | {"--system-message": f"{excerpt} {fingerprint(message)[:8]}"}
    name = f"system {excerpt}" if name == "none" else f"{name} with system {excerpt}"
    return name, settings | {"prompts": fingerprint(settings["prompts"], message)}


def _name_subjects(conditions: list[Condition]) -> None:
    """Add `subjects` to the settings, of which the tasks keep only a checksum of the questions.

    This comes after conditions are formed, and gives one set of questions one spelling.
    """
    spellings: dict[str, str] = {}
    for condition in conditions:
        if checksum := condition.settings.get("dataset_checksum"):
            given = next(iter(condition.headers.values())).eval.task_args.get("subjects") or ""
            spelt = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
            if subjects := spellings.setdefault(checksum, spelt):
                condition.settings["subjects"] = subjects


def label_conditions(conditions: list[Condition]) -> None:
    """Give each a short label that tells it from the others of its task and model."""
    _name_subjects(conditions)
    for group in group_by(conditions, _namesakes).values():
        names = list(dict.fromkeys(name for each in group for name in each.settings))
        varying = [n for n in names if len({str(each.settings.get(n)) for each in group}) > 1]
        with_checksums = [name for name in varying if not name.endswith("prompts")]
        readable = [name for name in with_checksums if not name.endswith("checksum")]
        for shown in (readable, with_checksums):
            for condition in group:
                condition.label = _label(condition, shown)
            if _are_distinct(group):
                break
        for versions in group_by(group, lambda each: each.label).values():
            if len(versions) > 1:
                _label_by_date(versions, shown)


def _namesakes(condition: Condition) -> Hashable:
    """Our debate tasks share their tables, in which two teams must never have one label."""
    task = "debate" if condition.kind and condition.debates else condition.task
    return task, condition.model, condition.name


def _label_by_date(versions: list[Condition], shown: list[str]) -> None:
    """They differ in what no label can show: a prompt's text, a secret, or their samples."""
    for length in _PRECISIONS:
        for each in versions:
            each.label = _label(each, shown, _first_run(each)[0][:length].replace("T", " "))
        if _are_distinct(versions):
            return
    for number, each in enumerate(sorted(versions, key=_first_run), 1):
        each.label += f" #{number}"


def _first_run(condition: Condition) -> tuple[str, str]:
    return min((entry.created, entry.ended) for entry in condition.entries)


def _label(condition: Condition, shown: list[str], date: str = "") -> str:
    settings = public(condition.settings)
    parts = [
        f"{name.removeprefix('--')}={str(value)[:8] if name.endswith('checksum') else value}"
        for name in shown
        if (value := settings.get(name)) not in (None, _DEFAULTS.get(name))
    ]
    parts += filter(None, [condition.server, date])
    name = condition.name or "all"
    return f"{name} ({', '.join(parts)})" if parts else name


def _are_distinct(conditions: list[Condition]) -> bool:
    return len({each.label for each in conditions}) == len(conditions)
