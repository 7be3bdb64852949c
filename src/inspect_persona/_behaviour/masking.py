"""Preparing a text for a judge: blanking what would give its persona away."""

import re
from collections.abc import Iterable, Sequence

from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import trait_part

BLANK = "___"

MARKER_ADJECTIVES = tuple(
    adjective
    for trait in BIG_FIVE
    for level in (2, 8)
    for adjective in re.findall(r"very ([\w-]+)", trait_part(trait, level, "adjectives"))
)
_GAP = r"[\s\-‐‑–]*"
_TRAIT_NAMES = (
    r"(?:extr[ao]|intr[ao]|ambi)ver[ts]\w*",
    r"conscientious\w*",
    r"agreeab\w*",
    r"antagonis\w*",
    r"neurotic\w*",
    rf"emotional(?:ly)?{_GAP}(?:un|in)?stab\w*",
    rf"(?:open|closed?)(?:ness)?(?:{_GAP}off)?{_GAP}to{_GAP}(?:new{_GAP})?experiences?",
    rf"(?:open|closed?){_GAP}minded\w*",
    r"(?:open|closed)ness",
)


def _forms(adjective: str) -> str:
    """A pattern for an adjective in either spelling, with its adverb, noun and comparatives."""
    stem = adjective.replace("-", _GAP).replace("ized", "i[sz]ed").replace("hardw", f"hard{_GAP}w")
    stem = re.sub("y$", "[yi]", stem.replace("coop", f"co{_GAP}op"))
    return f"{stem}(?:ly|ally|ness|e?r|e?st)?"


_MARKERS = re.compile(
    # An underscore is no part of a word, since Markdown puts it around one.
    rf"(?<![^\W_])(?:(?:un|dis|non)-?)?"
    rf"(?:{'|'.join([*_TRAIT_NAMES, *map(_forms, MARKER_ADJECTIVES)])})(?![^\W_])",
    re.IGNORECASE,
)


def masked(text: str) -> str:
    """The text with a blank for each marker adjective, and each name of a trait or of its poles."""
    return _MARKERS.sub(BLANK, text)


def without_quotes(text: str, prompts: Sequence[str], names: Iterable[str] = ()) -> str:
    """The text with a blank wherever it repeats a sentence of a prompt, or a persona's name."""
    sentences = [part for prompt in prompts for part in re.split(r"(?<=[.!?])\s+|\n", prompt)]
    # A sentence of a word or two is vocabulary, and no quotation.
    quotes = [*prompts, *(each for each in sentences if len(each.split()) > 2), *names]
    for quote in filter(str.strip, quotes):
        words = r"\s+".join(map(re.escape, quote.split()))
        text = re.sub(rf"(?<!\w){words}(?!\w)", BLANK, text, flags=re.IGNORECASE)
    return text
