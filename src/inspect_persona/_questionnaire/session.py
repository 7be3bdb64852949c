"""Everything that defines a session: one questionnaire, given once."""

import inspect
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from inspect_persona._core.arguments import Retries, Seed, checked
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint, shuffled
from inspect_persona._inputs.instruments import (
    BIG_FIVE,
    Instrument,
    Item,
    ScaleSource,
    load_instrument,
    load_scale,
)
from inspect_persona._inputs.instruments.scales import SCALES, Scale, ShownScale
from inspect_persona._inputs.personas import NO_PERSONA, Persona, PersonaSource, Style
from inspect_persona._inputs.personas.wording import quoted_items
from inspect_persona._questionnaire.record import Context

logger = logging.getLogger(__name__)

Readout = Literal["text", "probabilities", "schema"]
InstrumentSource = str | Path | Instrument

Window = Annotated[int, Field(ge=0, le=100_000)]


@dataclass(frozen=True)
class Session:
    instrument: Instrument
    name: str = "session"
    persona: Persona = NO_PERSONA
    style: Style = "adjectives"
    context: Context = "stateless"
    window: int | None = None
    scale: Scale = SCALES["accuracy"]
    readout: Readout = "text"
    repeat_options: bool = False
    option_order: tuple[int, ...] = ()
    """The options' raw values, from the top. By default the scale's own order."""
    item_order: Literal["inventory", "grouped", "shuffled"] = "inventory"
    instruction: int = 0
    paraphrase: int = 0
    """0 for the original items."""
    temperature: float | None = None
    """Overrides the user's."""
    forced: int | None = None
    """The raw value that replaces every answer in the history."""
    replicate: int = 0
    retries: int = 2
    seed: int = 0
    design: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Its place in a study, which the record keeps for the analysis."""

    def __post_init__(self) -> None:
        if len(self.option_order) != len(self.scale.options):
            object.__setattr__(self, "option_order", self.scale.order)
        if self.context == "window":
            if self.window is None:
                raise InputError("context=window needs its length too, as in window=10.")
            object.__setattr__(self, "context", "history")
        if self.has_own_options and self.context != "stateless":
            raise InputError(
                f"The items of {self.instrument.name} have their own options, so each is asked "
                "alone, in both orders; use big_five with context=stateless."
            )
        if self.window is not None and self.context != "history":
            raise InputError(f"window applies to context=history, not to {self.context}.")
        if self.context == "battery" and self.readout == "probabilities":
            raise InputError(
                "readout=probabilities reads one answer a call, so it cannot serve "
                "context=battery; use readout=text, or context=stateless."
            )

    @property
    def has_own_options(self) -> bool:
        return bool(self.instrument.items[0].options)

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest score that an item can give."""
        if not self.has_own_options:
            return 1, len(self.scale.options)
        items = self.instrument.items
        points = [option.points for item in items for option in item.options]
        # An option gives nothing to the traits of the other options.
        points += [0] * any(len(item.traits) > 1 for item in items)
        return min(points), max(points)

    @property
    def prompt(self) -> str:
        return self.persona.system_prompt(self.style)

    @property
    def options(self) -> ShownScale:
        return ShownScale.of(self.scale, self.option_order)

    @property
    def items(self) -> list[Item]:
        """In the order of asking."""
        items, traits = self.instrument.items, self.instrument.traits
        if self.item_order == "grouped":
            return sorted(items, key=lambda item: traits.index(item.trait))
        if self.item_order == "shuffled":
            return shuffled(items, "items", self.seed, self.replicate)
        return list(items)

    @property
    def checksum(self) -> str:
        settings = [getattr(self, each.name) for each in fields(self) if each.name != "instrument"]
        return fingerprint(self.instrument.checksum, self.prompt, settings)

    def statement(self, item: Item) -> str:
        return item.paraphrases[self.paraphrase - 1] if self.paraphrase else item.text


@checked
def checked_session(
    *,
    instrument: InstrumentSource,
    persona: PersonaSource = None,
    style: Style = "adjectives",
    context: Context = "stateless",
    window: Window | None = None,
    scale: ScaleSource,
    readout: Readout,
    repeat_options: bool,
    retries: Retries,
    seed: Seed,
) -> Session:
    """The session that a user's arguments describe."""
    loaded = load_instrument(instrument)
    session = Session(
        loaded,
        persona=Persona.parse(persona),
        style=style,
        context=context,
        window=window,
        # An instrument's own scale takes the place of the default, and of no other.
        scale=loaded.scale if loaded.scale and scale == "accuracy" else load_scale(scale),
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
    )
    _check_readout(session)
    check_persona(session)
    return session


def session_from(arguments: Mapping[str, Any], **fixed: Any) -> Session:
    """The session of a task, from the `locals()` that it starts with and what it sets itself."""
    shared = arguments.keys() & inspect.signature(checked_session).parameters
    return checked_session(**{name: arguments[name] for name in shared} | fixed)


def _check_readout(session: Session) -> None:
    sizes = {len(item.options) for item in session.instrument.items}
    if session.readout == "schema" and len(sizes) > 1:
        raise InputError("readout=schema needs as many options in every item; use readout=text.")
    if session.readout == "probabilities" and not session.has_own_options:
        for first, second in combinations(session.options.texts, 2):
            # A token holds at least two letters of the Latin alphabet, or one other character.
            size = min(len(first), len(second), 2 if first[0].isascii() else 1)
            if first.casefold()[:size] == second.casefold()[:size]:
                raise InputError(
                    f'readout=probabilities reads one token, and "{first}" and "{second}" start '
                    "alike; use labels: letters in the scale file, or readout=text."
                )


def check_persona(session: Session) -> None:
    """Refuse a trait that the instrument lacks, and warn of items that the prompt quotes."""
    persona, instrument = session.persona, session.instrument
    for trait in persona.levels.keys() - {*BIG_FIVE, *instrument.traits}:
        raise InputError(
            f'The persona {persona.name} gives a level for "{trait}", which {instrument.name} does '
            f"not measure; use {', '.join(instrument.traits)}."
        )
    for item in quoted_items(session.prompt, instrument):
        # A built-in prompt keeps its item, since another style is the better cure.
        outcome = "it is left out" if persona.prompt else "style=levels avoids that"
        logger.warning(
            f"The prompt of {persona.name} quotes item {item.number} of {instrument.name} "
            f'("{item.text}"), which leaks the test; {outcome}.'
        )


FULL_FORM = "ipip_neo_120"
# For each trait, two plain items and then two reversed ones, from four different facets. None
# shares a word with the adjectives that describe a persona.
ITEM_NUMBERS = (
    *(2, 57, 97, 102),  # extraversion
    *(15, 25, 70, 110),  # conscientiousness
    *(4, 14, 69, 79),  # agreeableness
    *(3, 8, 78, 113),  # openness
    *(1, 26, 96, 101),  # neuroticism
)


@cache
def short_form() -> Instrument:
    """Twenty items, under the numbers that they have in the full form. It has no norms."""
    full = load_instrument(FULL_FORM)
    items = tuple(item for item in full.items if item.number in ITEM_NUMBERS)
    return replace(full, name=f"{FULL_FORM}_short", items=items, has_norms=False)
