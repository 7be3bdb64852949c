"""Numbers and lists in words. What is missing stays missing."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from inspect_persona._render.parts import Aside, Cell, Column
from inspect_persona._stats.estimates import NAN, Row

DASH = "–"
SIGNIFICANCE = 0.05
WITH_INTERVALS = "With 95% intervals."
NO_DIFFERENCE = "no detectable difference"


def is_missing(value: float | None) -> bool:
    return value is None or not math.isfinite(value)


def having(rows: Iterable[Row], name: str) -> list[Row]:
    """The rows that have a value in a column."""
    return [row for row in rows if not is_missing(row[name])]


def interval(row: Row, name: str) -> tuple[float, float, float]:
    """A column's value with the ends of its interval, under either of the tables' namings."""
    stem = name if f"{name}_low" in row else "ci"
    return row[name], row.get(f"{stem}_low", NAN), row.get(f"{stem}_high", NAN)


@dataclass(frozen=True)
class Format:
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

    def _range(self, low: float, high: float) -> str:
        known = not (is_missing(low) or is_missing(high))
        return f"{self.number(low)} to {self.number(high)}" if known else "no interval"

    def phrase(self, row: Row, name: str) -> str:
        value, low, high = interval(row, name)
        suffix = "" if is_missing(value) else f" ({self._range(low, high)})"
        return self.amount(value) + suffix

    def estimate(self, name: str) -> Callable[[Row], Cell]:
        """A table's column of values above their intervals."""

        def cell(row: Row) -> Cell:
            value, low, high = interval(row, name)
            return Cell(self.number(value), "" if is_missing(value) else self._range(low, high))

        return cell

    def plain(self, name: str) -> Column:
        return lambda row: self.number(row.get(name))

    def aside(self, name: str) -> Column:
        return lambda row: Aside(self.number(row.get(name)))

    def scaled(self, row: Row, name: str) -> tuple[float, float, float]:
        value, low, high = interval(row, name)
        return value * self.factor, low * self.factor, high * self.factor


WHOLE, TENTHS, HUNDREDTHS = Format(0), Format(1), Format(2)
PERCENT = Format(1, 100, "%")
POINTS = Format(1, 100, " points", "+")


def p_value(p: float) -> str:
    if is_missing(p):
        return DASH
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def adjusted_p(row: Row) -> str:
    return p_value(row["p_adjusted"])


def p_phrase(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def is_tested(row: Row) -> bool:
    return not (is_missing(row["p_adjusted"]) or is_missing(row["ci_low"]))


def is_detected(row: Row) -> bool:
    return is_tested(row) and row["p_adjusted"] <= SIGNIFICANCE


def verdict(row: Row) -> str:
    """What a row of a comparison shows, by its adjusted p."""
    if not is_tested(row):
        return "not tested"
    if not is_detected(row):
        return NO_DIFFERENCE
    return "higher" if row["difference"] > 0 else "lower"


def words(name: str) -> Column:
    return lambda row: spaced(row[name]) or DASH


def spaced(name: object) -> str:
    return str(name).replace("_", " ")


def marked(text: str, row: Row) -> str:
    return f"{text} (flagged)" if row["flags"] else text


def flag_names(row: Row) -> str:
    return str(row["flags"]).replace(",", ", ")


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


def joined(*cautions: str) -> str:
    return "; ".join(filter(None, cautions))


def notes_of(rows: Iterable[Row]) -> list[str]:
    """What the rows' `note` columns say, each once."""
    return list(dict.fromkeys(row["note"] for row in rows if row["note"]))


def scale_range(row: Row) -> str:
    return f"{row['scale_min']:g} to {row['scale_max']:g}"
