"""Checks on arguments, which reach a task from Python or as parsed `-T` values."""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

import yaml
from pydantic import Field, TypeAdapter, ValidationError

from inspect_persona._core.compat import parse_cli_args
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import MAX_SEED

Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]
Retries = Annotated[int, Field(ge=0, le=10)]

Choice = TypeVar("Choice", bound=str)
Factory = TypeVar("Factory", bound=Callable[..., Any])


def one_of(name: str, value: object, choices: Collection[Choice]) -> Choice:
    """The choice that `value` names, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.strip().lower() == choice:
            return choice
    raise InputError(f"{name} is {value!r}; use one of: {', '.join(choices)}.")


def several_of(name: str, values: object, choices: Collection[Choice]) -> list[Choice]:
    """The choices that `values` names, in their standard order. None means all of them."""
    if values is None:
        return list(choices)
    # A choice's own name may hold a comma.
    listed = [values] if str(values).strip().lower() in choices else comma_list(name, values)
    chosen = {one_of(name, value, choices) for value in listed}
    return [choice for choice in choices if choice in chosen]


def as_list(name: str, value: object) -> list[Any]:
    """A list as it is, and a single value as a list of one."""
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise InputError(f"{name} is an empty list; give at least one value.")
    return values


def comma_list(name: str, value: object) -> list[Any]:
    """Like `as_list`, but text is split at its commas as `-T` splits it, unless it names a file."""
    if isinstance(value, str) and "," in value and not os.path.exists(os.path.expanduser(value)):  # noqa: PTH110, PTH111
        return [part.strip() for part in value.split(",")]
    return as_list(name, value)


def named_values(pairs: Iterable[str]) -> dict[str, Any]:
    """Read a command's `NAME=VALUE` options as `inspect eval` reads those of `-T`."""
    values: dict[str, Any] = {}
    for pair in pairs:
        try:
            parsed = parse_cli_args([pair])
        except yaml.YAMLError:
            parsed = {}
        if not parsed:
            raise InputError(f"{pair} cannot be read; write it as name=value.")
        values |= parsed
    return values


def validated(name: str, value: object, annotation: Any) -> Any:
    """The value as a `bool`, a `Literal` or a number with bounds, any of which may admit None."""
    adapter, schema = _adapter(annotation)
    is_switch = schema["type"] == "boolean"
    # `-T` reads "no" as False, and pydantic would take False for 0, and 1 for True.
    if value is None or isinstance(value, bool) == is_switch:
        with suppress(ValidationError):
            return adapter.validate_python(
                value.strip().lower() if isinstance(value, str) else value
            )
    raise InputError(f"{name} is {value!r}; use {_allowed(schema)}.")


@functools.cache
def _adapter(annotation: Any) -> tuple[TypeAdapter[Any], dict[str, Any]]:
    adapter = TypeAdapter[Any](annotation)
    schema = adapter.json_schema()
    return adapter, schema.get("anyOf", [schema])[0]


def _allowed(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return f"one of: {', '.join(map(str, schema['enum']))}"
    if schema["type"] == "boolean":
        return "true or false"
    words = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to"}
    words["exclusiveMaximum"] = "to under"
    ends = (f"{word} {schema[key]:,}" for key, word in words.items() if key in schema)
    return " ".join(["a whole number" if schema["type"] == "integer" else "a number", *ends])


def _is_simple(annotation: Any) -> bool:
    """Other arguments, such as a persona or a file, are checked by whatever loads them."""
    if get_origin(annotation) in (Union, UnionType):
        first, *rest = get_args(annotation)
        return rest == [type(None)] and _is_simple(first)
    return annotation is bool or get_origin(annotation) in (Annotated, Literal)


def checked(factory: Factory) -> Factory:
    """Check a task's or a solver's arguments against their annotations, as `validated` does.

    A misspelt `-T` name is an error too. Inspect only warns of it, and then runs the default.
    """
    signature = inspect.signature(factory)
    parameters = signature.parameters

    @functools.wraps(factory)
    def call(*values: Any, **arguments: Any) -> Any:
        for name in arguments.keys() - parameters.keys():
            raise InputError(
                f'{factory.__name__} has no argument "{name}"; it takes: {", ".join(parameters)}.'
            )
        given = signature.bind(*values, **arguments).arguments
        for name, value in given.items():
            if _is_simple(annotation := parameters[name].annotation):
                given[name] = validated(name, value, annotation)
        return factory(**given)

    # Inspect passes unknown names on only to a task that takes **kwargs.
    catch_all = inspect.Parameter("_unknown", inspect.Parameter.VAR_KEYWORD)
    call.__signature__ = signature.replace(  # type: ignore[attr-defined]
        parameters=[*parameters.values(), catch_all]
    )
    return cast(Factory, call)
