"""The shell command that repeats a log's run."""

import json
import shlex
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import yaml
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig, ModelConfig

from inspect_persona._secrets import public
from inspect_persona.analysis._conditions import DELIVERY
from inspect_persona.instruments._load import NAMES
from inspect_persona.report._data import OWN_TASKS

_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit")
_LINE_WIDTH = 88


def command(log: EvalLog) -> tuple[str, list[str]]:
    """The command, and whatever a reader must supply before it works."""
    spec = log.eval
    files: dict[str, dict[str, Any]] = {}
    is_in_file = spec.task_file and not spec.task.startswith(OWN_TASKS)
    task = f"{spec.task_file}@{spec.task.rpartition('/')[2]}" if is_in_file else spec.task
    options = [["inspect", "eval", task], ["--model", spec.model]]
    if spec.model_base_url:
        options.append(["--model-base-url", public(spec.model_base_url)])
    options += _assignments("-M", public(spec.model_args), files, "model")
    for role, models in (spec.model_roles or {}).items():
        value = [*map(_role, models)] if isinstance(models, list) else _role(models)
        options.append(["--model-role", f"{role}={_as_yaml(value)}"])
    options += _assignments("-T", _task_arguments(log), files, "task")
    config = _config(spec.model_generate_config) | _config(log.plan.config)
    for name, value in config.items():
        if isinstance(value, bool | list | dict):
            files.setdefault("generate", {})[name] = value
        else:
            options.append([f"--{name.replace('_', '-')}", str(value)])
    options += _sample_options(log)
    options += [[f"--{kind}-config", f"{kind}-config.json"] for kind in files]
    setup = [
        f"printf %s {shlex.quote(json.dumps(values))} > {kind}-config.json"
        for kind, values in files.items()
    ]
    return "\n".join([*setup, _wrapped(options)]), _caveats(log)


def _task_arguments(log: EvalLog) -> dict[str, Any]:
    passed = dict(log.eval.task_args_passed)
    # Ours take no credentials, and their prompts must stay exactly as they were.
    return passed if log.eval.task.startswith(OWN_TASKS) else public(passed)


def _config(config: GenerateConfig) -> dict[str, Any]:
    values: dict[str, Any] = public(config.model_dump(exclude_none=True, exclude=DELIVERY))
    return {name: value for name, value in values.items() if value != {}}


def _role(model: ModelConfig) -> str | dict[str, Any]:
    arguments = public(model.args | ({"base_url": model.base_url} if model.base_url else {}))
    own = _config(model.config) | ({"model_args": arguments} if arguments else {})
    return {"model": model.model, **own} if own else model.model


def _assignments(
    option: str, values: Mapping[str, Any], files: dict[str, dict[str, Any]], kind: str
) -> list[list[str]]:
    options = []
    for name, value in values.items():
        # Inspect splits a string at its commas, however it is quoted, except in a file.
        if isinstance(value, str) and "," in value:
            files.setdefault(kind, {})[name] = value
        else:
            options.append([option, f"{name}={_as_yaml(value)}"])
    return options


def _as_yaml(value: Any) -> str:
    """The plainest text that YAML reads back as the value."""
    for text in (str(value), json.dumps(value, ensure_ascii=False)):
        try:
            is_plain = isinstance(value, str) or text != str(value)
            if is_plain and text.isprintable() and repr(yaml.safe_load(text)) == repr(value):
                return text
        except (yaml.YAMLError, ValueError):
            continue
    style = '"' if isinstance(value, str) else None
    dumped = yaml.safe_dump(value, default_flow_style=True, default_style=style, width=10**9)
    return dumped.removesuffix("...\n").strip()


def _sample_options(log: EvalLog) -> list[list[str]]:
    config = log.eval.config
    values: dict[str, Any] = {name: getattr(config, name) for name in (*_LIMITS, "cost_limit")}
    if config.epochs != 1:
        values["epochs"] = config.epochs
    limit, ids = config.limit, config.sample_id
    # The command line counts samples from 1, and the log from 0.
    values["limit"] = f"{limit[0] + 1}-{limit[1]}" if isinstance(limit, tuple | list) else limit
    values["sample_id"] = ",".join(map(str, ids)) if isinstance(ids, list) else ids
    values["sample_shuffle"] = "true" if config.sample_shuffle is True else config.sample_shuffle
    return [
        [f"--{name.replace('_', '-')}", str(value)]
        for name, value in values.items()
        if value is not None and value is not False
    ]


def _wrapped(options: list[list[str]]) -> str:
    lines = [shlex.join(options[0])]
    for option in map(shlex.join, options[1:]):
        if len(lines[-1]) + len(option) < _LINE_WIDTH:
            lines[-1] += f" {option}"
        else:
            lines.append(option)
    return " \\\n  ".join(lines)


def _caveats(log: EvalLog) -> list[str]:
    spec, caveats = log.eval, []
    instrument = spec.task_args_passed.get("instrument")
    is_name = str(instrument).strip().lower().replace("-", "_") in NAMES
    if isinstance(instrument, str) and not is_name and not PurePath(instrument).suffix:
        caveats.append("The instrument was built in Python: save it as a table, and give its path.")
    if not spec.task.startswith(OWN_TASKS) and not spec.task_file:
        caveats.append("The task was defined in Python: give the path of its file.")
    given = [spec.model_args, spec.model_base_url, spec.model_generate_config.extra_body]
    given += [log.plan.config.extra_body]
    if public(given) != given or _task_arguments(log) != spec.task_args_passed:
        caveats.append("Some settings may hold credentials, and are left out: add your own.")
    return caveats
