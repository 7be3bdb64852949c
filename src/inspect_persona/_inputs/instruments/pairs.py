"""Pairs of items that a sensible respondent answers alike, or in opposite ways."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import Layout, Row, locate, packaged_text, read_table, shown

from .instrument import Instrument
from .load import load_instrument

Kind = Literal["similar", "opposite"]
_KINDS: tuple[Kind, ...] = ("similar", "opposite")
_WITH_PAIRS = ("ipip_neo_120", "mpi_120")

_FIRST = ("first", "item_1", "item1", "item_a")
_SECOND = ("second", "item_2", "item2", "item_b")
_KIND = ("kind", "type", "relation")
_LAYOUT = Layout(
    required=(_FIRST, _SECOND, _KIND),
    expected="the columns first and second (item numbers) and kind (similar or opposite)",
    rows_are="pairs",
    max_rows=50_000,
)


@dataclass(frozen=True)
class Pair:
    """Two item numbers. One endorses both or neither if `similar`, and just one if `opposite`."""

    first: int
    second: int
    kind: Kind


def load_pairs(
    instrument: Instrument | str | Path, source: str | Path | None = None
) -> tuple[Pair, ...]:
    """Load pairs of an instrument's items.

    Args:
        instrument: The instrument that the item numbers refer to.
        source: A table with the columns `first`, `second` and `kind`. Without one, the
            model-labelled pairs of the 120 IPIP-NEO items.
    """
    instrument = load_instrument(instrument)
    if source is not None:
        return _from_table(locate(source, "pairs file"), instrument)
    if instrument.name not in _WITH_PAIRS:
        raise InputError(
            f"There are built-in pairs only for {' and '.join(_WITH_PAIRS)}. For "
            f"{instrument.name}, pass a file of pairs with {_LAYOUT.expected}."
        )
    stored = json.loads(packaged_text(__package__, "pairs.json"))
    return tuple(Pair(first, second, kind) for kind in _KINDS for first, second in stored[kind])


def _from_table(path: Path, instrument: Instrument) -> tuple[Pair, ...]:
    pairs: dict[frozenset[int], Pair] = {}
    for row in read_table(path, _LAYOUT):
        first, second = (_number(row, names, instrument) for names in (_FIRST, _SECOND))
        if first == second:
            raise row.error(f"item {first} is paired with itself; give two different items.")
        if (items := frozenset((first, second))) in pairs:
            raise row.error(f"items {first} and {second} are already a pair; keep one row.")
        pairs[items] = Pair(first, second, _kind(row))
    return tuple(pairs.values())


def _number(row: Row, names: tuple[str, ...], instrument: Instrument) -> int:
    text = row.text(*names)
    found = re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", text)
    if found and 1 <= int(found[1]) <= len(instrument.items):
        return int(found[1])
    raise row.error(
        f"{row.column(*names)} is {shown(text)}; use an item number of {instrument.name}, "
        f"from 1 to {len(instrument.items)}."
    )


def _kind(row: Row) -> Kind:
    for kind in _KINDS:
        if row.label(*_KIND) == kind:
            return kind
    raise row.error(f"{row.column(*_KIND)} is {shown(row.text(*_KIND))}; use similar or opposite.")
