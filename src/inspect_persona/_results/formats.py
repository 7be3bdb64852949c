"""Numbers, names and lists in words. What is missing stays missing."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from inspect_persona._stats.estimates import Estimate

DASH = "–"
# A persona's code, such as E+C-. In a team's name it keeps its comma, so a line can break after it.
CODE = re.compile(r"(?<![\w+-])(?:(?:[ECAON][-+1-9])+|(?!0{5})[-+0]{5})(?![\w+-]),?")


def is_missing(value: float | Estimate | None) -> bool:
    number = value.value if isinstance(value, Estimate) else value
    return number is None or not math.isfinite(number)


@dataclass(frozen=True)
class Format:
    """How a kind of number is shown, wherever it stands."""

    digits: int
    factor: float = 1
    unit: str = ""
    sign: str = ""

    @property
    def signed(self) -> "Format":
        return replace(self, sign="+")

    def number(self, value: float | None) -> str:
        if value is None or is_missing(value):
            return DASH
        rounded = round(value * self.factor, self.digits)
        # Nothing that rounds to zero has a sign.
        text = f"{rounded:{self.sign},.{self.digits}f}" if rounded else f"{0:.{self.digits}f}"
        return text.replace("-", "−")

    def amount(self, value: float) -> str:
        return "not reported" if is_missing(value) else self.number(value) + self.unit

    def range(self, low: float, high: float) -> str:
        is_known = not (is_missing(low) or is_missing(high))
        return f"{self.number(low)} to {self.number(high)}" if is_known else "no interval"

    def phrase(self, estimate: Estimate) -> str:
        """As in "0.50 (0.20 to 0.80)"."""
        interval = "" if is_missing(estimate) else f" ({self.range(estimate.low, estimate.high)})"
        return self.amount(estimate.value) + interval

    def scaled(self, estimate: Estimate) -> tuple[float, float, float]:
        """The value and the ends of its interval, for a chart."""
        return estimate.value * self.factor, estimate.low * self.factor, estimate.high * self.factor


WHOLE, TENTHS, HUNDREDTHS = Format(0), Format(1), Format(2)
PERCENT = Format(1, 100, "%")
POINTS = Format(1, 100, " points", "+")


def p_value(p: float) -> str:
    if is_missing(p):
        return DASH
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def spaced(name: object) -> str:
    return str(name).replace("_", " ")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(ranked: list[str]) -> str:
    return f"ran from {ranked[0]} to {ranked[-1]}" if len(ranked) > 1 else f"was {ranked[0]}"


def listed(parts: Iterable[str], most: int = 6, word: str = "and") -> str:
    """The parts as a list in prose, cut short where it would be too long to read."""
    shown = list(parts)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1} more"]
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def either(parts: Iterable[str]) -> str:
    return listed(parts, word="or")


def label(text: object, width: int, lines: int = 2) -> str:
    """Text that fits so many characters by lines. A cut keeps the end, where names often differ."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    room = width
    if plain:
        width = max(4, int(width * len(plain) / width_of(plain)))
    # Lines break at hyphens. So a code's are hidden meanwhile, and a team's codes are set apart.
    plain = CODE.sub(lambda code: code[0].replace("-", "\0"), plain)
    plain = re.sub(r"(?<=[+\0]),(?=[ECAON])", ", ", plain)
    kept = min(len(plain), width * lines)
    while True:
        cut = plain if kept == len(plain) else f"{plain[: kept // 2]}…{plain[-(kept // 2) :]}"
        wrapped = textwrap.wrap(cut, width)
        if width > 4 and any(width_of(line) > room for line in wrapped):
            # The wide letters have gathered on one line.
            width -= 1
        elif len(wrapped) <= lines or kept < 4:
            return "\n".join(wrapped).replace("\0", "-")
        else:
            kept -= 2


def width_of(text: object) -> int:
    """About how many ordinary characters are as wide as the text."""
    return round(sum(map(_width, str(text))))


def _width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    return 1.6 if character in "MWmw@%" else 1.3 if character.isupper() or character == "+" else 1
