"""The personas, dilemmas and prompts of `behaviour`, and the files that they come from."""

from collections.abc import Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Literal, get_args

from inspect_persona._core.errors import InputError
from inspect_persona._core.prompts import Prompts
from inspect_persona._inputs.files import Layout, locate, read_table, shown
from inspect_persona._inputs.instruments import (
    BIG_FIVE,
    TRAIT_OF_INITIAL,
    TRAIT_SPELLINGS,
    Instrument,
    Item,
    Option,
)
from inspect_persona._inputs.personas import Persona

PROMPTS = Prompts("inspect_persona._behaviour")
Method = Literal["questionnaire", "choices", "writing", "interview"]
METHODS: tuple[Method, ...] = get_args(Method)
TEXT_METHODS: tuple[Method, ...] = ("writing", "interview")

_BUILT_IN = Path(__file__).with_name("dilemmas.csv")
_DILEMMAS = Layout(
    required=(("text", "dilemma", "situation"), ("trait",), ("high",), ("low",)),
    expected="the columns text, trait, high and low",
    rows_are="dilemmas",
    max_rows=2_000,
)
_PROMPTS = Layout(
    required=(("text", "prompt", "task", "question"),),
    expected="the column text, and optionally method (writing or interview)",
    rows_are="prompts",
    max_rows=1_000,
)
_TRAITS = {trait: trait for trait in BIG_FIVE} | TRAIT_OF_INITIAL | TRAIT_SPELLINGS


def half_factorial() -> list[Persona]:
    """The 16 profiles in which each trait is high in eight, and independent of the others."""
    return [
        Persona.parse("".join("+" if sign > 0 else "-" for sign in signs))
        for signs in product((1, -1), repeat=len(BIG_FIVE))
        if prod(signs) > 0
    ]


def load_dilemmas(source: str | Path | None) -> Instrument:
    """Dilemmas as an instrument, in which the high action is worth 1 and the low one 0."""
    path = _BUILT_IN if source is None else locate(source, "dilemmas")
    items = []
    for number, row in enumerate(read_table(path, _DILEMMAS), 1):
        if not (trait := _TRAITS.get(row.label("trait"))):
            raise row.error(f"trait is {shown(row.text('trait'))}; use {', '.join(BIG_FIVE)}.")
        if row.label("high") == row.label("low") != "":
            raise row.error("high and low are the same; give two different actions.")
        actions = Option(row.filled("high"), trait, 1), Option(row.filled("low"), trait, 0)
        items.append(Item(number, row.filled(*_DILEMMAS.required[0]), trait, options=actions))
    return Instrument("built in" if source is None else path.name, tuple(items))


def load_prompts(source: str | Path | None, methods: Sequence[Method]) -> dict[Method, list[str]]:
    """The prompts of each of the methods that writes. One that the file lacks keeps ours."""
    wanted = [method for method in methods if method in TEXT_METHODS]
    own: dict[str, list[str]] = {method: [] for method in TEXT_METHODS}
    if source is not None and not wanted:
        raise InputError("prompts serves writing and interview; add one of them to methods.")
    for row in [] if source is None else read_table(locate(source, "prompts"), _PROMPTS):
        if (method := row.label("method") or wanted[0]) not in own:
            raise row.error(f"method is {shown(row.text('method'))}; use writing or interview.")
        own[method].append(row.filled(*_PROMPTS.required[0]))
    return {
        method: own[method]
        or [PROMPTS("with_length", prompt=each) for each in PROMPTS(method).splitlines()]
        for method in wanted
    }
