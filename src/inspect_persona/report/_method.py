"""What was run, and how to run it again."""

import json
import shlex
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from inspect_ai.log import EvalLog

from inspect_persona._core.grouping import group_by
from inspect_persona._debate.rules import model_defaults
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.secrets import public, without_url_credentials
from inspect_persona._results import Cell, Data, Grid, Listing, Section, listed
from inspect_persona._results.data import OWN_TASKS

_DATA = ("instrument", "dataset", "characters", "pairs", "dilemmas", "texts")
_DRAWS = ("runs", "questions", "subjects", "names", "factors", "contexts", "windows", "shuffles")


def method(data: Data) -> Section:
    settings = {
        model: [
            [
                each.task.removeprefix(OWN_TASKS),
                each.label,
                data.secrets.hidden_in(_settings(each)),
                f"{len(each.entries):,}",
            ]
            for each in own
        ]
        for model, own in group_by(data.study.conditions, lambda each: each.model).items()
    }
    grids = [
        _grid(
            ("settings", "Models and settings"),
            "A sample is one session, one calibrated persona or one debated question.",
            ["Task", "Condition", "Settings", "Samples"],
            settings,
        ),
        _grid(
            ("data", "Data"),
            "Checksums are of the content as loaded, whatever its file's name or format.",
            ["Kind", "Name", "Checksum"],
            {"": _checksums(data)},
        ),
        _grid(
            ("versions", "Versions"),
            "The software that ran the logs.",
            ["Packages", "Run on", "Logs"],
            {"": _versions(data)},
        ),
    ]
    return Section(
        "method",
        "Method",
        f"Analysed with inspect-persona {version('inspect-persona')}. In the commands below, "
        "give the path of each log, and run them where the files that it names are.",
        exhibits=[*(each for each in grids if each.length), *_commands(data)],
    )


def _grid(
    names: tuple[str, str], note: str, headers: list[str], texts: dict[str, list[list[str]]]
) -> Grid:
    groups = {heading: [[*map(Cell, row)] for row in rows] for heading, rows in texts.items()}
    return Grid(*names, note, headers, groups, text_columns=len(headers))


def _settings(condition: Condition) -> str:
    debates = condition.debates
    # A task that only gained a persona runs at the provider's own temperature.
    at_zero = ("behaviour", "observe", "judge_debates", "code_debates")
    has_sessions = condition.all_sessions or condition.kind in at_zero
    of_sessions = {"temperature": 0} if has_sessions else {}
    defaults: Mapping[str, Any] = model_defaults(debates[0].kind) if debates else of_sessions
    # Our own cap on tokens is no setting, since it grows with the replies.
    shown = {"temperature": f"{defaults['temperature']} (default)"} if defaults else {}
    for name, value in public(condition.settings).items():
        if value is not None and not name.endswith(("checksum", "prompts")):
            # Inspect's own --seed is not the task's seed.
            shown[name if name == "--seed" else name.removeprefix("--")] = _text(value)
    if condition.kind == "consistency":
        del shown["context"]
        shown["temperature"] += " outside the temperature factor"
    elif condition.sessions and (contexts := {each.context for each in condition.sessions}):
        shown["context"] = " and ".join(sorted(contexts, reverse=True))
    if condition.temperature_dropped:
        shown["temperature"] = f"{shown.get('temperature', 'set')}, but dropped by the provider"
    specs = [log.eval for log in condition.headers.values()]
    for name in _DRAWS:
        values = {_text(v): None for spec in specs if (v := spec.task_args.get(name)) is not None}
        shown |= {name: " and ".join(values)} if values else {}
    shown["epochs"] = str(max(entry.record.epoch for entry in condition.entries))
    return "; ".join(f"{name} {value}" for name, value in shown.items())


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _checksums(data: Data) -> list[list[str]]:
    found = {
        (kind, str(name), str(condition.settings[f"{kind}_checksum"])): None
        for condition in data.study.conditions
        for kind in _DATA
        if f"{kind}_checksum" in condition.settings
        for log in condition.headers.values()
        for name in [condition.settings.get(kind) or log.eval.task_args.get(kind) or "built in"]
    }
    return [[kind, public(name), checksum] for kind, name, checksum in found]


def _versions(data: Data) -> list[list[str]]:
    def packages(log: EvalLog) -> str:
        return ", ".join(f"{name} {release}" for name, release in log.eval.packages.items())

    return [
        [names, listed(sorted({log.eval.created[:10] for log in own})), str(len(own))]
        for names, own in group_by(data.logs.values(), packages).items()
    ]


def _commands(data: Data) -> list[Listing]:
    """For each task and model, the commands with which Inspect repeats its logs."""
    commands: dict[str, list[str]] = {}
    for location, log in data.logs.items():
        if log.eval.task == f"{OWN_TASKS}team_search":
            continue  # A rung is no registered task, and only its search can repeat it.
        title = f"{log.eval.task.removeprefix(OWN_TASKS)} on {data.model_name(log.eval.model)}"
        name = shlex.quote(f"./{without_url_credentials(location).rpartition('/')[2]}")
        commands.setdefault(title, []).append(
            f"inspect log export-config {name} > run.yaml\ninspect eval --run-config run.yaml"
        )
    return [Listing(f"To repeat {title}", "\n".join(own)) for title, own in commands.items()]
