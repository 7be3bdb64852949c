"""An instrument and its items."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from inspect_persona._inputs.files import content_checksum

from .scales import Scale

BIG_FIVE = ("extraversion", "conscientiousness", "agreeableness", "openness", "neuroticism")
TRAIT_OF_INITIAL = {trait[0]: trait for trait in BIG_FIVE}
TRAIT_SPELLINGS = {"extroversion": "extraversion", "openness to experience": "openness"}


class Option(NamedTuple):
    """One of an item's own options, and the points that picking it gives to a trait."""

    text: str
    trait: str
    points: float


@dataclass(frozen=True)
class Item:
    """One statement to be rated.

    Attributes:
        number: Its position in the instrument, from 1.
        text: The statement, verbatim.
        trait: What it measures, in lower case.
        facet: The part of that trait, in lower case, if the instrument has facets.
        reversed: Whether endorsing it means less of the trait.
        paraphrases: Other wordings with the same meaning and key.
        options: Its own options, if it is not answered on the session's scale.
    """

    number: int
    text: str
    trait: str
    facet: str | None = None
    reversed: bool = False
    paraphrases: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()

    @property
    def traits(self) -> tuple[str, ...]:
        """What it scores, which is several traits where it forces a choice among them."""
        return tuple(dict.fromkeys(option.trait for option in self.options)) or (self.trait,)


@dataclass(frozen=True)
class Instrument:
    """A questionnaire.

    Attributes:
        name: A built-in instrument's name, or the name of its file.
        items: The items, in inventory order.
        has_norms: Whether `percentile` and `human_norm` know it.
        edits: Each statement that we reworded, as it is sent and as its source has it.
        scale: The scale that its file gives, if any.
    """

    name: str
    items: tuple[Item, ...]
    has_norms: bool = False
    edits: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    scale: Scale | None = None

    @cached_property
    def traits(self) -> tuple[str, ...]:
        """The Big Five in the order E, C, A, O, N, or other traits in order of appearance."""
        found = tuple(dict.fromkeys(trait for item in self.items for trait in item.traits))
        return tuple(sorted(found, key=BIG_FIVE.index)) if set(found) <= set(BIG_FIVE) else found

    @cached_property
    def checksum(self) -> str:
        """A checksum of the items as their source has them, whatever its name or format."""
        source = dict(self.edits)

        def content(item: Item) -> list[object]:
            text, *others = (source.get(each, each) for each in (item.text, *item.paraphrases))
            own_options = [("options", item.options)] if item.options else []
            return [item.number, text, item.trait, item.facet, item.reversed, others, *own_options]

        return content_checksum([content(item) for item in self.items])
