"""The options on offer, prepared for searching."""

import re
from functools import cached_property, lru_cache

from ._markup import plain_text


def _key(text: str) -> str:
    return " ".join(text.strip(" \n\"'").rstrip(". ").split())


class Options:
    """Labels and their texts.

    Attributes:
        scale: Whether these are the points of a rating scale. Naming such a point is usually
            choosing it, while reasoning about a question names all its choices in passing.
    """

    def __init__(self, options: tuple[tuple[str, str], ...], scale: bool) -> None:
        self.scale = scale
        self.texts = {label: _key(plain_text(text)) for label, text in options}
        self.labels = {
            label.upper(): label for label, text in options if not scale or label != text
        }
        self.digits = any(label.isdigit() for label, _ in options)

    def with_text(self, text: str) -> list[str]:
        """The labels of the options that read `text`. Case counts only where it must: Aa, AA."""
        key = _key(text)
        if not key:
            return []
        exact = [label for label, own in self.texts.items() if own == key]
        key = key.lower()
        return exact or [label for label, own in self.texts.items() if own.lower() == key]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Finds an option's text, or else anything that has the shape of a label."""
        longest_first = sorted(set(self.texts.values()), key=len, reverse=True)
        texts = [
            re.escape(text).replace(r"\ ", r"\s")
            for text in longest_first
            if text and text.upper() not in self.labels
        ]
        shapes = [re.escape(label) for label in self.labels if len(label) > 1]
        if self.labels:
            shapes.append(r"\d{1,2}" if self.digits else "[a-z]")
        # Only Latin letters continue a word: Chinese puts no space around a label.
        letter = "[0-9a-zà-öø-ÿ]"
        return re.compile(
            rf"(?<!{letter})(?<!{letter}['.])"
            rf"(?:(?P<text>{'|'.join(texts) or '(?!)'})|{'|'.join(shapes) or '(?!)'})"
            rf"(?!{letter}|'[a-z]|(?<=\d)[.,]\d|(?-i:(?<=\b[a-zA-Z])\.[a-zA-Z]\b)|[+#%^])",
            re.IGNORECASE,
        )


@lru_cache(maxsize=256)
def prepared(options: tuple[tuple[str, str], ...], *, scale: bool) -> Options:
    return Options(options, scale)
