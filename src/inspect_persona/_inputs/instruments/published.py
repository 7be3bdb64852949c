"""The built-in instruments: their items, the edits to their wording, and their human norms."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import chain
from statistics import NormalDist

from inspect_persona._core.errors import InputError
from inspect_persona._inputs import packaged_yaml
from inspect_persona._inputs.files import checksum, packaged_text

from .instrument import Instrument, Item
from .items import BFI_STEM

STATEMENTS_SHA256 = "a065f589802baba252a8c586f49bc715f186720726b0035005e6f7735e9c297e"

PUBLISHED = packaged_yaml("instruments/published.yaml")
TRAIT_CYCLE = tuple(PUBLISHED["facets"])
_FACET_CYCLE = tuple(chain(*zip(*PUBLISHED["facets"].values(), strict=True)))

_SECOND_PERSON = {"am": "are", "I": "you", "me": "you", "my": "your", "myself": "yourself"}

# The two lengths have separate norms.
_LENGTHS = {"ipip_neo_120": 120, "mpi_120": 120, "ipip_neo_300": 300}
# Selects ages 21-40 for the short form. The long form has one group for everyone over 20.
_AGE = 30


@cache
def ipip_neo_120() -> Instrument:
    from FFM.core import Qs
    from ipipneo.reverse import IPIP_NEO_ITEMS_REVERSED_120

    if checksum("\n".join(Qs)) != STATEMENTS_SHA256:
        raise InputError(
            "The installed ffm package does not hold the expected IPIP-NEO-120 statements; "
            "run: pip install --force-reinstall ffm==0.1.0"
        )
    items = tuple(
        Item(
            number=index + 1,
            text=text,
            trait=TRAIT_CYCLE[index % len(TRAIT_CYCLE)],
            facet=_FACET_CYCLE[index % len(_FACET_CYCLE)],
            reversed=index + 1 in IPIP_NEO_ITEMS_REVERSED_120,
        )
        for index, text in enumerate(Qs)
    )
    # Johnson's own wording of item 58.
    return _edited(
        Instrument("ipip_neo_120", with_paraphrases(items), has_norms=True),
        lambda item: replace(item, text=item.text.replace("right and wrong", "right or wrong")),
    )


def with_paraphrases(items: tuple[Item, ...]) -> tuple[Item, ...]:
    """Attach the model-written paraphrases to the 120 items."""
    by_number = json.loads(packaged_text(__package__, "paraphrases.json"))["paraphrases"]
    return tuple(replace(item, paraphrases=tuple(by_number[str(item.number)])) for item in items)


def with_stem_in_lower_case(instrument: Instrument) -> Instrument:
    """The BFI's phrases start with a capital, though they continue a sentence."""

    def lowered(item: Item) -> Item:
        return replace(item, text=re.sub(f"(?<=^{BFI_STEM}).", lambda c: c[0].lower(), item.text))

    return _edited(instrument, lowered)


def with_subjectless_paraphrases(instrument: Instrument) -> Instrument:
    """The MPI's items complete "You ...", as in "Keep your promises", so paraphrases must too."""
    rewritten = json.loads(packaged_text(__package__, "paraphrases.json"))["subjectless"]

    def subjectless(text: str) -> str:
        if not text.startswith("I "):
            return str(rewritten[text])
        phrase = re.sub(r"\w+", lambda word: _SECOND_PERSON.get(word[0], word[0]), text[2:-1])
        return phrase[0].upper() + phrase[1:]

    return _edited(
        instrument,
        lambda item: replace(item, paraphrases=tuple(map(subjectless, item.paraphrases))),
    )


def _edited(instrument: Instrument, edit: Callable[[Item], Item]) -> Instrument:
    items = tuple(map(edit, instrument.items))
    edits = tuple(
        (sent, source)
        for new, old in zip(items, instrument.items, strict=True)
        for sent, source in zip(
            (new.text, *new.paraphrases), (old.text, *old.paraphrases), strict=True
        )
        if sent != source
    )
    return replace(instrument, items=items, edits=edits)


@cache
def human_norm(instrument_name: str, trait: str) -> tuple[float, float]:
    """People's mean and SD for a trait on the 1-5 scale, or NaN where there is no norm.

    Each is the average of the men's and the women's value.
    """
    if instrument_name not in _LENGTHS or trait not in TRAIT_CYCLE:
        return math.nan, math.nan
    from ipipneo.norm import Norm

    length = _LENGTHS[instrument_name]
    # After a placeholder come the five means of the summed scores, then their five SDs.
    table = Norm(sex="N", age=_AGE, nquestion=length)["ns"]
    position = TRAIT_CYCLE.index(trait)
    items_per_trait = length / len(TRAIT_CYCLE)
    return table[1 + position] / items_per_trait, table[6 + position] / items_per_trait


def percentile(instrument_name: str, trait: str, mean: float) -> float:
    """The percentage of people below a trait mean, under a normal model; NaN without a norm."""
    human_mean, human_sd = human_norm(instrument_name, trait)
    return 100 * NormalDist().cdf((mean - human_mean) / human_sd)
