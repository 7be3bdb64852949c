"""A persona, its profile (`++++-` or `E+C+A+O+N-`), and the ways to name one."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

from inspect_persona._core.arguments import one_of, whole_number
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.files import (
    TABLE_SUFFIXES,
    errors_located,
    file_title,
    is_yaml,
    known_fields,
    read_text,
    read_yaml,
    text_field,
)
from inspect_persona._inputs.instruments import BIG_FIVE, TRAIT_OF_INITIAL, TRAIT_SPELLINGS

from .wording import STYLES, UNSPECIFIED, Style, join_parts, trait_part

MAX_PROMPT_LENGTH = 100_000

TRAIT_KEYS = (*BIG_FIVE, *TRAIT_OF_INITIAL)
PERSONA_KEYS = ("name", "prompt", "profile", "levels", "traits", *TRAIT_KEYS)
_FORMS = (
    "use five signs in the order E, C, A, O, N (++++-), a name (E+C+A+O+N-, or E+ for one "
    "trait), none, or the path of a persona file (.yaml) or a prompt (.txt)."
)
_LEVELS = {"+": 8, "high": 8, "-": 2, "low": 2, "0": UNSPECIFIED} | {
    str(level): level for level in range(1, 10)
}
_DASHES = str.maketrans(dict.fromkeys("−‐‑‒–—―", "-"))


@dataclass(frozen=True, kw_only=True)
class Persona:
    """A personality to give to a model.

    Each trait has a level from 1 (extremely low) to 9 (extremely high); 5 leaves it unspecified.

    Args:
        name: What tables call it. By default its profile, such as `E+C+A+O+N-`.
        prompt: A system message to use verbatim. The levels are then only its targets.
        other_traits: Pairs of a name and a level, for an instrument with traits of its own.
    """

    name: str = ""
    extraversion: int = UNSPECIFIED
    conscientiousness: int = UNSPECIFIED
    agreeableness: int = UNSPECIFIED
    openness: int = UNSPECIFIED
    neuroticism: int = UNSPECIFIED
    prompt: str | None = None
    other_traits: tuple[tuple[str, int], ...] = ()

    def __post_init__(self) -> None:
        for trait in BIG_FIVE:
            object.__setattr__(self, trait, whole_number(trait, getattr(self, trait), 1, 9))
        others = dict(self.other_traits).items()
        checked = sorted(
            (trait.lower(), whole_number(trait, level, 1, 9)) for trait, level in others
        )
        object.__setattr__(self, "other_traits", tuple(checked))
        if self.prompt is not None and not 0 < len(self.prompt.strip()) <= MAX_PROMPT_LENGTH:
            raise InputError(f"the prompt must have 1 to {MAX_PROMPT_LENGTH:,} characters.")
        if not self.name:
            only_prompt = self.prompt and not self.levels
            name = f"prompt-{fingerprint(self.prompt)[:6]}" if only_prompt else ""
            object.__setattr__(self, "name", name or display_name(self.levels))

    @classmethod
    def parse(cls, source: "PersonaSource") -> "Persona":
        """Read a profile, a display name, `none`, a persona file, a prompt file or a mapping."""
        return read_persona(source)

    @property
    def levels(self) -> dict[str, int]:
        """The level of each trait that is specified."""
        levels = {trait: getattr(self, trait) for trait in BIG_FIVE} | dict(self.other_traits)
        return {trait: level for trait, level in levels.items() if level != UNSPECIFIED}

    def system_prompt(self, style: Style = "adjectives") -> str:
        """The persona's own prompt, or else its levels described in the given style."""
        style = one_of("style", style, STYLES)
        parts = (trait_part(trait, level, style) for trait, level in self.levels.items())
        return self.prompt or join_parts(parts)

    def _repr_params_(self) -> dict[str, Any]:
        # Inspect logs a task's argument in this form, and passes it back on a retry.
        return {"name": self.name, **self.levels} | ({"prompt": self.prompt} if self.prompt else {})


PersonaSource: TypeAlias = Persona | str | Path | Mapping[str, Any] | None


def read_persona(source: object, folder: Path = Path()) -> Persona:
    """Like `Persona.parse`, with relative paths taken from `folder`."""
    if isinstance(source, Persona):
        return source
    if source is None or (isinstance(source, str) and source.strip().lower() == "none"):
        return NO_PERSONA
    if isinstance(source, Mapping):
        return _from_fields(source)
    if isinstance(source, int | float):
        raise InputError(
            f"The persona arrived as the number {source}, as 00000, +0000 and -0000 do with -T; "
            "write none, E+ or E- instead."
        )
    if not isinstance(source, str | Path):
        raise InputError(f"The persona is {source!r}; {_FORMS}")
    if isinstance(source, str) and (levels := read_profile(source)) is not None:
        return _with_levels(levels)
    path = folder / Path(source).expanduser()
    # Unlike Path.is_file, this does not raise on a prompt that was passed in place of a path.
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f'The persona "{source}" is neither a profile nor a file; {_FORMS}')
    return _from_file(path)


def _with_levels(levels: Mapping[str, Any], name: str = "", prompt: str | None = None) -> Persona:
    five = {trait: level for trait, level in levels.items() if trait in BIG_FIVE}
    others = tuple(each for each in levels.items() if each[0] not in BIG_FIVE)
    return Persona(name=name, prompt=prompt, other_traits=others, **five)


def _from_file(path: Path) -> Persona:
    if not is_yaml(path):
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise InputError(f"{path} is a table; pass it alone as team, or save a prompt as .txt.")
        prompt = read_text(path).strip()
        with errors_located(path):
            return Persona(name=path.stem, prompt=prompt)
    data = read_yaml(path)
    with errors_located(path):
        persona = _from_fields(data)
        named = "name" in _fields(data, PERSONA_KEYS)
        return persona if named else replace(persona, name=file_title(path))


def _fields(data: object, keys: tuple[str, ...]) -> dict[str, Any]:
    """The known keys, and any other that has a level and is no misspelling: a user's own trait."""
    own = [
        name
        for key, value in (data.items() if isinstance(data, Mapping) else ())
        if is_level(value) and (name := str(key).strip().lower()) != "version"
        if not get_close_matches(name, PERSONA_KEYS, cutoff=0.75)
    ]
    return known_fields(data, (*keys, *own), TRAIT_SPELLINGS)


def _from_fields(data: object) -> Persona:
    fields = _fields(data, PERSONA_KEYS)
    given = [
        each for each in fields.items() if each[0] in TRAIT_KEYS or each[0] not in PERSONA_KEYS
    ]
    for block in fields.keys() & {"levels", "traits"}:
        given += _fields(fields[block], TRAIT_KEYS).items()
    if (profile := text_field(fields, "profile")) is not None:
        if (signs := read_profile(profile)) is None:
            raise InputError(f'profile is "{profile}"; write it as ++++- or E+C+A+O+N-.')
        given += [(trait, level) for trait, level in signs.items() if level != UNSPECIFIED]
    levels: dict[str, int] = {}
    for key, value in given:
        trait = TRAIT_OF_INITIAL.get(key, key)
        if trait in levels:
            raise InputError(f"{trait} is given twice; keep one.")
        levels[trait] = read_level(trait, value)
    name, prompt = (text_field(fields, "name") or "").strip(), text_field(fields, "prompt")
    if not levels and not prompt and name != NO_PERSONA.name:
        raise InputError("a persona needs a level for at least one trait, or a prompt.")
    return _with_levels(levels, name, prompt)


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).translate(_DASHES).lower().split())


def is_profile(text: str) -> bool:
    return bool(re.fullmatch(r"[-+0]{5}|([ecaon][-+0-9])+", _plain(text)))


def read_profile(text: str) -> dict[str, int] | None:
    """The levels that a code or a display name gives, or None if `text` is neither."""
    plain = _plain(text)
    if re.fullmatch(r"[-+0]+", plain):
        if len(plain) != len(BIG_FIVE):
            raise InputError(
                f'The profile "{text}" has {len(plain)} signs; give five of +, - or 0, in the '
                "order E, C, A, O, N, as in ++++-."
            )
        return {trait: _LEVELS[sign] for trait, sign in zip(BIG_FIVE, plain, strict=True)}
    if re.fullmatch(r"([ecaon][-+0-9])+", plain):
        letters, signs = plain[::2], plain[1::2]
        if len(set(letters)) < len(letters):
            raise InputError(f'The profile "{text}" names a trait twice; name each at most once.')
        return {TRAIT_OF_INITIAL[c]: _LEVELS[sign] for c, sign in zip(letters, signs, strict=True)}
    return None


def is_level(value: object) -> bool:
    return _plain(str(value)) in _LEVELS


def read_level(trait: str, value: object) -> int:
    level = _LEVELS.get(_plain(str(value)))
    # In a profile 0 means unspecified, but beside 1 to 9 it could as well mean lowest.
    if level is None or _plain(str(value)) == "0":
        raise InputError(
            f"{trait} is {value!r}; use a level from 1 to 9 (5 is unspecified), high or low."
        )
    return level


def display_name(levels: Mapping[str, int]) -> str:
    signs = {8: "+", 2: "-"}
    marks = {trait: signs.get(level, level) for trait, level in levels.items()}
    five = "".join(f"{trait[0].upper()}{marks[trait]}" for trait in marks if trait in BIG_FIVE)
    others = (f"{trait}{marks[trait]}" for trait in marks if trait not in BIG_FIVE)
    return " ".join([five, *others]).strip() or "none"


NO_PERSONA = Persona()
