"""Putting levels into words, and finding the items of a questionnaire that a prompt quotes."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, get_args

from inspect_persona._inputs import PROMPTS, packaged_yaml
from inspect_persona._inputs.instruments import Instrument, Item

# From the weakest to the strongest. Calibration climbs from the style that it is given.
Style = Literal["thesis", "levels", "adjectives", "behaviours"]
STYLES: tuple[Style, ...] = get_args(Style)

UNSPECIFIED = 5

_THESIS_PART = re.compile(PROMPTS("thesis_trait", trait=r"([a-z ]+ [A-Z][a-z]+ \([ECAON]\))"))

# An item is still quoted when it is turned from "I" to "you".
_PERSON = {
    **dict.fromkeys(("am", "is", "m", "re"), "are"),
    **dict.fromkeys(("i", "me"), "you"),
    "my": "your",
    "myself": "yourself",
    "has": "have",
}
_STEM = re.compile(r"^you (are someone who |は |が )?")
# Ideographs, then Thai, Lao, Tibetan, Burmese, Khmer, Tai, Balinese, kana, Yi and Javanese.
_IDEOGRAPHS = "\u3400-\u9fff\U00020000-\U0003ffff"
_UNSPACED = (
    f"{_IDEOGRAPHS}\u0e00-\u109f\u1780-\u17ff\u1950-\u1b7f\u3040-\u30ff\ua000-\ua4cf\ua980-\ua9df"
)
# Where no space shows a word's end, each character counts as a word.
_WORD = re.compile(rf"(?=\w)[{_UNSPACED}]|[^\W{_UNSPACED}]+")
# "I" and "you" in Chinese, Japanese and Thai.
_UNSPACED_PERSON = re.compile("[我你您妳私僕]|わたし|あなた|ฉัน|ผม|คุณ")


def trait_part(trait: str, level: float, style: Style) -> str:
    """The sentences that describe one trait at a level other than the middle one."""
    pole = "high" if level > UNSPECIFIED else "low"
    # A fraction takes the words of the nearest level on its side of the middle.
    strength = max(1, int(abs(level - UNSPECIFIED) + 0.5))
    degree = PROMPTS(f"degree_{strength}", pole=pole)
    # There are adjectives and initials only for the Big Five.
    words = packaged_yaml("prompts/big_five.yaml").get(trait, {}).get(pole)
    if style == "levels" or not words:
        return PROMPTS("levels_trait", degree=degree, trait=trait.capitalize())
    if style == "thesis":
        return PROMPTS("thesis_trait", trait=f"{degree} {trait.capitalize()} ({trait[0].upper()})")
    *first, last = (PROMPTS(f"adjective_{strength}", adjective=a) for a in words["adjectives"])
    part = PROMPTS("adjectives_trait", first=", ".join(first), last=last)
    if style == "behaviours":
        part += " " + PROMPTS(f"habits_{strength}", habits=words["habits"])
    return part


def join_parts(parts: Iterable[str]) -> str:
    """The whole prompt. Parts in the style `thesis` become one list, with no role to play."""
    parts = list(parts)
    listed = [found[1] for part in parts if (found := _THESIS_PART.fullmatch(part))]
    others = [part for part in parts if not _THESIS_PART.fullmatch(part)]
    if listed:
        opening = PROMPTS("thesis_opening", traits=", ".join(listed))
        return "\n".join([opening, *others, PROMPTS("thesis_closing")])
    return PROMPTS("persona", traits="\n".join(others)) if others else ""


def _words(text: str) -> str:
    text = _UNSPACED_PERSON.sub(" you ", unicodedata.normalize("NFKC", text).casefold())
    words = (_PERSON.get(word, word) for word in _WORD.findall(text))
    return " ".join(word.removesuffix("s") for word in words)


def _is_phrase(words: str) -> bool:
    """A single word is vocabulary, not a quotation. It has up to two ideographs or six letters."""
    ideographs = len(re.findall(f"[{_IDEOGRAPHS}]", words))
    letters = len(re.findall(f"[{_UNSPACED}]", words)) - ideographs
    spaced = len(words.split()) - ideographs - letters
    return spaced + ideographs / 2 + letters / 6 > 1


@functools.lru_cache(maxsize=8)
def _phrases(instrument: Instrument) -> list[tuple[str, Item]]:
    phrases = [(_STEM.sub("", _words(item.text)), item) for item in instrument.items]
    return [(f" {phrase} ", item) for phrase, item in phrases if _is_phrase(phrase)]


def quoted_items(prompt: str, instrument: Instrument) -> list[Item]:
    """The items that the prompt repeats, whatever the case, punctuation and person."""
    words = f" {_words(prompt)} "
    return [item for phrase, item in _phrases(instrument) if phrase in words]


def quoted_item(prompt: str, instrument: Instrument) -> Item | None:
    return next(iter(quoted_items(prompt, instrument)), None)
