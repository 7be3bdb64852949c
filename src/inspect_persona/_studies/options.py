"""The options that the commands which call a model share, and running a study as a script.

Inspect is imported only once a command runs, so that --help need not wait for it.
"""

import sys
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import click

from inspect_persona._core.console import plain_errors

Command = TypeVar("Command", bound=Callable[..., Any])

pairs_option = partial(click.option, multiple=True, metavar="NAME=VALUE")
# Each has the name and the meaning that it has in `inspect eval`.
_GENERATION: dict[str, tuple[type, str]] = {
    "temperature": (float, "The task's own by default."),
    "top_p": (float, "For nucleus sampling."),
    "top_k": (int, "Sample among this many tokens."),
    "frequency_penalty": (float, "On tokens, by how often they have occurred."),
    "presence_penalty": (float, "On tokens that have occurred."),
    "max_tokens": (int, "A cap on every reply. One that it cuts off is missing."),
    "stop_seqs": (str, "Texts that end a reply, with commas between them."),
    "system_message": (str, "A text for every call, beside the persona."),
    "reasoning_effort": (str, "Such as none, low or high."),
    "reasoning_tokens": (int, "The budget for thinking."),
    "reasoning_mode": (str, "standard or pro."),
    "reasoning_summary": (str, "none, concise, detailed or auto."),
    "reasoning_history": (str, "Whether earlier thinking is sent back: none, all, last or auto."),
    "effort": (str, "Anthropic's, from low to max."),
    "verbosity": (str, "low, medium or high."),
    "cache_prompt": (str, "auto, true or false."),
    "extra_body": (str, "More fields for the request, as JSON or YAML."),
    "extra_headers": (str, "More headers, as JSON or YAML."),
    "max_connections": (int, "The calls in flight at once."),
    "max_retries": (int, "How often a failed request is sent again."),
    "timeout": (int, "The seconds for a request with all its retries."),
    "attempt_timeout": (int, "The seconds to wait for one reply."),
}


def all_of(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def generation_options(command: Command) -> Command:
    """Add those options of `inspect eval` that say where a model is and how it answers."""
    return all_of(
        click.option("--model-base-url", help="The address of the model's server."),
        pairs_option("-M", "model_args", help="A model argument."),
        pairs_option("--model-role", "model_roles", help="The model of a role."),
        *(
            click.option(f"--{name.replace('_', '-')}", type=kind, help=words)
            for name, (kind, words) in _GENERATION.items()
        ),
        click.option("--batch", is_flag=True, default=None, help="Use the provider's batch API."),
        click.option(
            "--generate-config",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="A YAML or JSON file with any of Inspect's generation settings.",
        ),
    )(command)


def price_options(command: Command) -> Command:
    price = partial(click.option, type=click.FloatRange(0))
    return all_of(
        price("--input-price", help="Per million input tokens, for the estimate."),
        price("--output-price", help="Per million output tokens."),
    )(command)


def model_options(command: Command) -> Command:
    """Add the options of a command that estimates its cost, runs, and can resume."""
    moved = "Resume although the model is now served from another address."
    return all_of(
        price_options,
        click.option("--estimate", is_flag=True, help="Print the estimate and stop."),
        click.option("--same-model", is_flag=True, help=moved),
        generation_options,
    )(command)


def eval_options(given: dict[str, Any]) -> dict[str, Any]:
    """Take the `generation_options` out of a command's values, as arguments of Inspect's `eval`."""
    from inspect_persona._core.arguments import named_values

    names = [*_GENERATION, "batch"]
    settings = {name: value for name in names if (value := given.pop(name)) is not None}
    places = {name: named_values(given.pop(name)) for name in ("model_args", "model_roles")}
    places["model_base_url"] = given.pop("model_base_url")
    config = _generate_config(given.pop("generate_config"), settings)
    return {name: value for name, value in places.items() if value} | config


def _generate_config(file: Path | None, settings: dict[str, Any]) -> dict[str, Any]:
    import yaml
    from inspect_ai.model import GenerateConfig
    from pydantic import ValidationError

    from inspect_persona._core.errors import InputError

    def mapping(text: str | bytes, place: object) -> dict[str, Any]:
        try:
            return dict(yaml.safe_load(text) or {})
        except (yaml.YAMLError, TypeError, ValueError):
            raise InputError(f"{place} is no mapping; write it as {{name: value}}.") from None

    for name in {"extra_body", "extra_headers"} & settings.keys():
        settings[name] = mapping(settings[name], f"--{name.replace('_', '-')}")
    if "stop_seqs" in settings:
        settings["stop_seqs"] = settings["stop_seqs"].split(",")
    settings = (mapping(file.read_bytes(), file) if file else {}) | settings
    for name in sorted(settings.keys() - GenerateConfig.model_fields.keys()):
        raise InputError(f'{file}: "{name}" is no generation setting; see inspect eval --help.')
    try:
        config = GenerateConfig(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{fault['loc'][0]} is {fault['input']!r}. {fault['msg']}.") from None
    return {name: getattr(config, name) for name in settings}


def as_texts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def study_command(
    *,
    log_dir: str,
    instrument: str | None,
    model: str | None = None,
    scale: str = "accuracy",
    readout: str | None = "text",
) -> Callable[[Callable[[SimpleNamespace], None]], click.Command]:
    """Make a function of the options a command. It gets those for Inspect's `eval` as `for_eval`.

    The arguments are the study's defaults. Without a `model`, the user must name one. Without an
    `instrument`, it gives no questionnaire.
    """
    option = partial(click.option, show_default=True)
    which: dict[str, Any] = {"default": [model]} if model else {"required": True}
    of_questionnaire = [
        option("--instrument", default=instrument, help="A name or a file."),
        option("--scale", default=scale, help="A built-in scale, such as words, or a scale file."),
    ]
    shared = all_of(
        option("--model", multiple=True, help="An Inspect model; repeat for several.", **which),
        option("--log-dir", type=Path, default=log_dir, help="A local folder."),
        *(of_questionnaire if instrument else []),
        option("--readout", default=readout, help="text, probabilities or schema."),
        option("--seed", type=int, default=0),
    )

    def as_command(study: Callable[[SimpleNamespace], None]) -> click.Command:
        @wraps(study)
        def run(**given: Any) -> None:
            given["model"] = list(dict.fromkeys(given["model"]))
            with plain_errors():
                for_eval = eval_options(given)
                study(SimpleNamespace(**given, for_eval=for_eval))

        settings = {"help_option_names": ["-h", "--help"]}
        # The study's own options are listed before the many for the model.
        return model_options(click.command(context_settings=settings)(shared(run)))

    return as_command


def run_script(command: click.Command) -> None:
    """Run a study as a script. It exits only on an error, so that a program can go on after it."""
    try:
        command.main(standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
