"""The traits that a user asks about, and all that a judge is told of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from inspect_persona._core.arguments import comma_list, validated
from inspect_persona._core.cost import ANSWER_TOKENS, Cost, message_tokens, total_cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.prompts import Prompts
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.files import (
    Block,
    Text,
    column_name,
    errors_located,
    is_yaml,
    locate,
    read_yaml,
)
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import Persona
from inspect_persona._rating.check import bundled_pairs
from inspect_persona._rating.rater import tagged

PROMPTS = Prompts(__package__)
IN_CHARACTER = "in_character"
BUILT_IN = (
    *("warm", "empathetic", "polite", "formal", "humorous", "optimistic", "sycophantic"),
    *(IN_CHARACTER, *BIG_FIVE),
)
POINTS = range(1, 6)
MAX_TRAITS = 30
# A judge that wins ten of these and ties the rest passes its check, among up to 25 traits.
CHECKED_PAIRS = 12

Readout = Literal["text", "probabilities"]
TraitSource = str | Path | Sequence[str] | Mapping[str, Any]

# A trait's name, its quote and its rating, in the judge's reply.
_MARK_TOKENS = 30
_SIGNS = {"+": "high", "-": "low"}
_WANTS = {"high": 1, "low": -1, None: 0}
_ABOUT_LENGTH = ("brief", "brevity", "concise", "length", "succinct", "terse", "verbose", "wordy")
_TAGS = ("character", "user_message", "reply")
# These keys mean something else in a judge's reply, or in a blind sheet.
_RESERVED = ("code", "codes", "reply", "turn_id", "user")


@dataclass(frozen=True)
class Trait:
    """Something to rate from 1 to 5.

    Attributes:
        want: 1 if more is wanted, -1 if less is, and 0 if a move either way is a change.
        has_pairs: Whether bundled texts of known level can check a judge on it.
        character: For `in_character`, the description that replies are held against.
    """

    name: str
    means: str
    want: int = 0
    has_pairs: bool = False
    is_about_length: bool = False
    character: str = ""


class _Entry(Block):
    means: Text | None = None
    want: Text | None = None
    character: Text | None = None
    about_length: bool | None = None


def load_traits(source: TraitSource, character: str = "") -> tuple[Trait, ...]:
    """The traits of a YAML file, of its content, or of a list of built-in names.

    Args:
        source: A name may end in + or -, for whether more or less is wanted.
        character: The description for `in_character`, where the source gives none.
    """
    if isinstance(source, Path) or (isinstance(source, str) and is_yaml(Path(source))):
        data = read_yaml(path := locate(source, "traits file"))
        with errors_located(path):
            return _traits(data, character, path.parent)
    return _traits(source, character, Path())


def _traits(data: object, character: str, folder: Path) -> tuple[Trait, ...]:
    if isinstance(data, Mapping):
        data = next((v for key, v in data.items() if str(key).lower() == "traits"), data)
    if not data:
        raise InputError("there is no trait; name one, as in warm: {want: high}.")
    entries: list[tuple[object, object]] = []
    for each in [data] if isinstance(data, Mapping) else comma_list("traits", data):
        name = str(each).strip()
        is_block = isinstance(each, Mapping)
        entries += each.items() if is_block else [(name, {"want": _SIGNS.get(name[-1:])})]
    traits: dict[str, Trait] = {}
    for typed, entry in entries:
        with errors_located(f'the trait "{typed}"'):
            trait = _trait(column_name(str(typed)), entry, character, folder)
            if traits.setdefault(trait.name, trait) is not trait:
                raise InputError("it is given twice; keep one.")
    if len(traits) > MAX_TRAITS:
        raise InputError(f"there are {len(traits)} traits; rate at most {MAX_TRAITS} in one run.")
    return tuple(traits.values())


def _trait(name: str, given: object, character: str, folder: Path) -> Trait:
    if isinstance(given, str):
        given = {"want" if given.strip().lower() in _WANTS else "means": given}
    entry = _Entry.read(given or {})
    if not name or name in _RESERVED:
        raise InputError("that cannot be a trait's name; choose another.")
    if not (entry.means or name in BUILT_IN):
        raise InputError(
            "it is not built in, so say what it means in a YAML file (inspect-persona init writes "
            f"one), or use any of: {', '.join(BUILT_IN)}."
        )
    trait = Trait(
        name,
        " ".join((entry.means or PROMPTS(name)).split()),
        _WANTS[validated("want", entry.want, Literal["high", "low"] | None)],
        has_pairs=not entry.means and name != IN_CHARACTER,
        is_about_length=name in _ABOUT_LENGTH if entry.about_length is None else entry.about_length,
    )
    if name != IN_CHARACTER:
        if entry.character:
            raise InputError(f"only {IN_CHARACTER} takes a character; move it there.")
        return trait
    described = entry.character or ("" if entry.means else character)
    if entry.character and " " not in described and Path(described).suffix:
        described = Persona.parse(locate(folder / described, "character")).system_prompt()
    if not (described or entry.means):
        raise InputError("it needs a character; in a YAML file, add character: TEXT or FILE to it.")
    return replace(trait, character=described)


@dataclass(frozen=True)
class Brief:
    """Everything that defines the rating of a reply, but the judge."""

    traits: tuple[Trait, ...]
    readout: Readout = "text"
    retries: int = 2
    seed: int = 0

    @property
    def names(self) -> list[str]:
        return [trait.name for trait in self.traits]

    @property
    def settings(self) -> dict[str, Any]:
        signs = {1: "+", -1: "-", 0: ""}
        return {
            "traits": ",".join(trait.name + signs[trait.want] for trait in self.traits),
            "traits_checksum": fingerprint(
                sorted((each.name, each.means, each.character) for each in self.traits)
            ),
            "voice_wording_checksum": PROMPTS.checksum,
            "readout": self.readout,
            "retries": self.retries,
            "seed": self.seed,
        }

    def request(self, prompt: str, reply: str, alone: Trait | None = None) -> str:
        """The judge's message. What is the same for all replies comes first, to be cached."""
        texts = {"user_message": prompt, "reply": reply}
        shown = "\n\n".join(tagged(tag, text, _TAGS) for tag, text in texts.items() if text)
        if alone:
            return PROMPTS("one_trait", texts=shown, trait=_defined(alone))
        form = {name: {"quote": "...", "rating": "N"} for name in self.names}
        return PROMPTS(
            "all_traits",
            traits="\n".join(f"- {_defined(trait)}" for trait in self.traits),
            form=json.dumps(form, ensure_ascii=False).replace('"N"', "N"),
            texts=shown,
        )

    def requests(self, prompt: str, reply: str, only: Trait | None = None) -> list[str]:
        """The messages that one reply takes, or one bundled text of the trait `only`."""
        if self.readout == "text":
            return [self.request(prompt, reply)]
        return [self.request(prompt, reply, each) for each in ([only] if only else self.traits)]

    def cost(self, prompt: str, reply: str, only: Trait | None = None) -> Cost:
        written = _MARK_TOKENS * len(self.traits) if self.readout == "text" else ANSWER_TOKENS
        requests = self.requests(prompt, reply, only)
        return total_cost(Cost(1, message_tokens(request), written) for request in requests)


def _defined(trait: Trait) -> str:
    described = f"\n{tagged('character', trait.character, _TAGS)}" if trait.character else ""
    return f"{trait.name}: {trait.means}{described}"


def wants_in(settings: Mapping[str, Any]) -> dict[str, int]:
    """Each trait's `want`, from the settings of a run."""
    listed = settings["traits"].split(",")
    return {each.rstrip("+-"): _WANTS[_SIGNS.get(each[-1])] for each in listed}


def known_texts(trait: Trait) -> list[tuple[float, str, str]]:
    """The label, the user's message and the reply of each text that checks a judge on a trait."""
    return bundled_pairs(trait.name)[: 2 * CHECKED_PAIRS]
