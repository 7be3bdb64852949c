"""The answer options of a questionnaire, built in or from a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Literal, Self, TypeAlias
from unicodedata import normalize

from pydantic import field_validator, model_validator

from inspect_persona._core.arguments import validated
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs import packaged_yaml
from inspect_persona._inputs.files import (
    Block,
    Text,
    as_label,
    errors_located,
    locate,
    read_yaml,
)

Labels = Literal["letters", "numbers", "none"]
MAX_OPTIONS = 11
# Five points each, so that one can stand in for another. A log knows them by name alone.
PARALLEL_SCALES = ("accuracy", "agreement", "likeness", "words")


@dataclass(frozen=True)
class Scale:
    """The options that items are answered with. An answer's `raw` value counts them from 1.

    Attributes:
        options: Their texts, from the weakest endorsement to the strongest.
        labels: What the model answers with: a letter, a number, or the option's own text.
        instruction: Replaces the built-in instruction.
        cue: Follows each statement.
        reminder: Replaces the built-in request to answer again.
        language: Unless it is English, no built-in word is sent, and replies are read strictly.
    """

    name: str
    options: tuple[str, ...]
    labels: Labels = "letters"
    instruction: str | None = None
    cue: str | None = None
    reminder: str | None = None
    language: str = "en"

    @property
    def is_english(self) -> bool:
        return self.language == "en"

    @property
    def is_parallel(self) -> bool:
        return self.name in PARALLEL_SCALES and self == SCALES[self.name]

    @property
    def checksum(self) -> str | None:
        """What tells it from another scale of its name, where there can be one."""
        return None if self.is_parallel else fingerprint(astuple(self))

    @property
    def order(self) -> tuple[int, ...]:
        """The raw values from the top of the list. Numbers count up, and the rest run down."""
        return tuple(range(1, len(self.options) + 1))[:: 1 if self.labels == "numbers" else -1]


ScaleSource: TypeAlias = str | Path | Scale
SCALES = {
    name: Scale(name, **fields | {"options": tuple(fields["options"])})
    for name, fields in packaged_yaml("prompts/scales.yaml").items()
}


@dataclass(frozen=True)
class ShownScale:
    """Options as one question shows them. Both mappings are by label, in the order shown."""

    texts: dict[str, str]
    raw: dict[str, int]
    is_strict: bool = False
    """Whether a reply must be a bare label or option, as in a language that we cannot read."""

    @classmethod
    def of(cls, scale: Scale, order: Sequence[int]) -> "ShownScale":
        texts = [scale.options[raw - 1] for raw in order]
        numbers = [str(n) for n in range(1, len(texts) + 1)]
        labels = {"letters": list(ascii_uppercase), "numbers": numbers, "none": texts}[scale.labels]
        shown, raw = dict(zip(labels, texts, strict=False)), dict(zip(labels, order, strict=False))
        return cls(shown, raw, is_strict=not scale.is_english)

    @property
    def listing(self) -> str:
        """One line for each option, or nothing where the options are their own labels."""
        return "".join(f"{label}. {text}\n" for label, text in self.texts.items() if label != text)

    def label_of(self, raw: int) -> str:
        return next(label for label, value in self.raw.items() if value == raw)


def load_scale(source: ScaleSource) -> Scale:
    """A built-in scale by its name, or the scale in a YAML file."""
    if isinstance(source, Scale):
        return source
    if (name := str(source).strip().lower()) in SCALES:
        return SCALES[name]
    path = locate(source, "scale", tuple(SCALES))
    data = read_yaml(path)
    with errors_located(path):
        return ScaleFile.read(data).named(path.name)


class ScaleFile(Block):
    options: list[Text]
    labels: Labels = "letters"
    instruction: Text | None = None
    cue: Text | None = None
    reminder: Text | None = None
    language: Text = "en"

    def named(self, name: str) -> Scale:
        return Scale(name, tuple(self.options), **self.model_dump(exclude={"options"}))

    @field_validator("options")
    @classmethod
    def _distinct(cls, listed: list[str]) -> list[str]:
        if not 2 <= len(listed) <= MAX_OPTIONS:
            raise InputError(
                f"options has {len(listed)}; list 2 to {MAX_OPTIONS} texts, the weakest "
                "endorsement first, each on a line that starts with -."
            )
        options = [" ".join(normalize("NFC", option).split()) for option in listed]
        for text, count in Counter(option.casefold() for option in options).items():
            if count > 1:
                raise InputError(f'the option "{text}" is repeated; give each its own text.')
        return options

    @field_validator("labels", mode="before")
    @classmethod
    def _in_any_case(cls, labels: object) -> object:
        return validated("labels", labels, Labels)

    @field_validator("language")
    @classmethod
    def _without_region(cls, typed: str) -> str:
        language = re.split("[-_]", as_label(typed))[0]
        return "en" if language in ("eng", "english") else language

    @model_validator(mode="after")
    def _labels_are_no_options(self) -> Self:
        for number, option in enumerate(self.options, 1):
            if self.labels == "numbers" and option.isdecimal() and int(option) != number:
                raise InputError(
                    f'option {number} is "{option}", so an answer could mean either; '
                    "use labels: none."
                )
        return self
