"""A persona, its profile (`++++-` or `E+C+A+O+N-`), and the ways to name one."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from inspect_persona._core.arguments import validated
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.files import known_fields, number_in, text_field
from inspect_persona._inputs.instruments import BIG_FIVE, TRAIT_OF_INITIAL, TRAIT_SPELLINGS

from .published import published
from .wording import UNSPECIFIED, Style, join_parts, trait_part

MAX_PROMPT_LENGTH = 100_000

TRAIT_KEYS = (*BIG_FIVE, *TRAIT_OF_INITIAL)
LEVEL_BLOCKS = ("levels", "traits", "targets")
PERSONA_KEYS = ("name", "prompt", "profile", *LEVEL_BLOCKS, "out_of", *TRAIT_KEYS)
# Small numbers that files keep beside a persona, and that are no levels.
_NO_TRAITS = (
    *("age", "rating", "rank", "index", "group", "count", "weight", "priority", "active"),
    *("enabled", "seed", "temperature", "top_p", "max_iter", "version"),
)
_SIGNS = {"+": 8, "high": 8, "-": 2, "low": 2, "0": UNSPECIFIED}
_MARK = re.compile(r"([ecaon])([-+0]|[1-9](?:\.\d+)?)")
_PROFILE = re.compile(rf"[-+0]{{5}}|(?:{_MARK.pattern})+")
_Level = Annotated[float, Field(ge=1, le=9)]
_DASHES = str.maketrans(dict.fromkeys("−‐‑‒–—―", "-"))


@dataclass(frozen=True, kw_only=True)
class Persona:
    """A personality to give to a model.

    Each trait has a level from 1 (extremely low) to 9 (extremely high), which may be a fraction.
    5 leaves it unspecified.

    Args:
        name: What tables call it. By default its profile, such as `E+C+A+O+N-`.
        prompt: A system message to use verbatim. The levels are then only its targets.
        other_traits: Pairs of a name and a level, for an instrument with traits of its own.
    """

    name: str = ""
    extraversion: float = UNSPECIFIED
    conscientiousness: float = UNSPECIFIED
    agreeableness: float = UNSPECIFIED
    openness: float = UNSPECIFIED
    neuroticism: float = UNSPECIFIED
    prompt: str | None = None
    other_traits: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        for trait in BIG_FIVE:
            object.__setattr__(self, trait, _checked(trait, getattr(self, trait)))
        others = dict(self.other_traits).items()
        checked = sorted((trait.lower(), _checked(trait, level)) for trait, level in others)
        object.__setattr__(self, "other_traits", tuple(checked))
        if self.prompt is not None and not 0 < len(self.prompt.strip()) <= MAX_PROMPT_LENGTH:
            raise InputError(f"the prompt must have 1 to {MAX_PROMPT_LENGTH:,} characters.")
        if not self.name:
            only_prompt = self.prompt and not self.levels
            name = f"prompt-{fingerprint(self.prompt)[:6]}" if only_prompt else ""
            object.__setattr__(self, "name", name or display_name(self.levels))

    @classmethod
    def parse(cls, source: "PersonaSource") -> "Persona":
        """Read a profile, a name, `none`, a persona file, a card, a prompt file or a mapping."""
        from .sources import read_persona

        return read_persona(source)

    @property
    def levels(self) -> dict[str, float]:
        """The level of each trait that is specified."""
        levels = {trait: getattr(self, trait) for trait in BIG_FIVE} | dict(self.other_traits)
        return {trait: level for trait, level in levels.items() if level != UNSPECIFIED}

    def system_prompt(self, style: Style = "adjectives") -> str:
        """The persona's own prompt, or else its levels described in the given style."""
        style = validated("style", style, Style)
        parts = (trait_part(trait, level, style) for trait, level in self.levels.items())
        return self.prompt or join_parts(parts)

    def _repr_params_(self) -> dict[str, Any]:
        # Inspect logs a task's argument in this form, and passes it back on a retry.
        return {"name": self.name, **self.levels} | ({"prompt": self.prompt} if self.prompt else {})


PersonaSource: TypeAlias = Persona | str | Path | Mapping[str, Any] | None


def _checked(trait: str, level: object) -> float:
    number: float = validated(trait, level, _Level)
    # A whole level stays an int, as names, logs and checksums have it.
    return int(number) if number.is_integer() else number


def with_levels(levels: Mapping[str, Any], name: str = "", prompt: str | None = None) -> Persona:
    five = {trait: level for trait, level in levels.items() if trait in BIG_FIVE}
    others = tuple(each for each in levels.items() if each[0] not in BIG_FIVE)
    return Persona(name=name, prompt=prompt, other_traits=others, **five)


def trait_named(key: object) -> str | None:
    """The one of the Big Five that a key names, in any spelling."""
    name = str(key).strip().lower().replace("_", " ")
    name = TRAIT_SPELLINGS.get(name, TRAIT_OF_INITIAL.get(name, name))
    return name if name in BIG_FIVE else None


def is_like_a_key(name: str) -> bool:
    return bool(get_close_matches(name, PERSONA_KEYS, cutoff=0.75))


def is_own_trait(name: str, value: object) -> bool:
    """Whether a key that is not ours has a level, and is no misspelling and no setting."""
    return is_level(value) and name not in _NO_TRAITS and not is_like_a_key(name)


def _fields(data: object, keys: tuple[str, ...]) -> dict[str, Any]:
    """The known keys, and a user's own traits."""
    given = data.items() if isinstance(data, Mapping) else ()
    own = [name for key, value in given if is_own_trait(name := str(key).strip().lower(), value)]
    return known_fields(data, (*keys, *own), TRAIT_SPELLINGS)


def persona_of(data: object, default_name: str = "") -> Persona:
    """The persona in a block of keys: ours, or those of a published layout."""
    if isinstance(data, Mapping) and (found := published(data)):
        traits = {key: value for key, value in data.items() if trait_named(key) and value}
        data = {"name": found.name or None, "prompt": found.prompt, **traits}
    fields = _fields(data, PERSONA_KEYS)
    given = [
        each for each in fields.items() if each[0] in TRAIT_KEYS or each[0] not in PERSONA_KEYS
    ]
    for block in fields.keys() & set(LEVEL_BLOCKS):
        given += _fields(fields[block], TRAIT_KEYS).items()
    if (profile := text_field(fields, "profile")) is not None:
        if (signs := read_profile(profile)) is None:
            raise InputError(f'profile is "{profile}"; write it as ++++- or E+C+A+O+N-.')
        given += [(trait, level) for trait, level in signs.items() if level != UNSPECIFIED]
    levels: dict[str, float] = {}
    for key, value in given:
        trait = TRAIT_OF_INITIAL.get(key, key)
        if trait in levels:
            raise InputError(f"{trait} is given twice; keep one.")
        levels[trait] = _read_level(trait, value, fields.get("out_of"))
    name, prompt = (text_field(fields, "name") or "").strip(), text_field(fields, "prompt")
    if not levels and not prompt and name != NO_PERSONA.name:
        raise InputError("a persona needs a level for at least one trait, or a prompt.")
    return with_levels(levels, name or default_name, prompt)


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).translate(_DASHES).lower().split())


def is_profile(text: str) -> bool:
    return bool(_PROFILE.fullmatch(_plain(text)))


def read_profile(text: str) -> dict[str, float] | None:
    """The levels that a code or a display name gives, or None if `text` is neither."""
    plain = _plain(text)
    if re.fullmatch(r"[-+0]+", plain):
        if len(plain) != len(BIG_FIVE):
            raise InputError(
                f'The profile "{text}" has {len(plain)} signs; give five of +, - or 0, in the '
                "order E, C, A, O, N, as in ++++-."
            )
        return {trait: _SIGNS[sign] for trait, sign in zip(BIG_FIVE, plain, strict=True)}
    if not _PROFILE.fullmatch(plain):
        return None
    marks = _MARK.findall(plain)
    if len(dict(marks)) < len(marks):
        raise InputError(f'The profile "{text}" names a trait twice; name each at most once.')
    return {TRAIT_OF_INITIAL[letter]: _SIGNS.get(mark) or float(mark) for letter, mark in marks}


def is_level(value: object) -> bool:
    number = number_in(value)
    return (
        isinstance(value, str) and _plain(value) in _SIGNS if number is None else 0 <= number <= 9
    )


def _read_level(trait: str, value: object, out_of: object) -> float:
    number = number_in(value)
    if number is None and is_level(value):
        return _SIGNS[_plain(str(value))]
    top = 9 if out_of is None else validated("out_of", out_of, Annotated[int, Field(ge=1, le=100)])
    # Shares and percentages count from 0, and the points of a scale from 1.
    bottom = 0 if top in (1, 100) else 1
    # In a profile 0 means unspecified, but beside 1 to 9 it could as well mean lowest.
    if number is None or not bottom <= number <= top:
        usual = "a level from 1 to 9 (5 is unspecified), high or low, or give its scale as out_of"
        cure = usual if top == 9 else f"a number from {bottom} to {top}"
        raise InputError(f"{trait} is {value!r}; use {cure}.")
    return round(1 + 8 * (number - bottom) / (top - bottom), 6)


def display_name(levels: Mapping[str, float]) -> str:
    signs: dict[float, str] = {8: "+", 2: "-"}
    marks = {trait: signs.get(level, level) for trait, level in levels.items()}
    five = "".join(f"{trait[0].upper()}{marks[trait]}" for trait in marks if trait in BIG_FIVE)
    others = (f"{trait}{marks[trait]}" for trait in marks if trait not in BIG_FIVE)
    return " ".join([five, *others]).strip() or "none"


NO_PERSONA = Persona()
