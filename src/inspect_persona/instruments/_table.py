"""Items from the rows of a table: a user's own, or a published instrument's file."""

import re
from collections.abc import Sequence
from dataclasses import replace

from inspect_persona._files import Layout, Row, shown

from ._instrument import TRAIT_OF_INITIAL, Item
from ._keys import KEY, REVERSED, read_keys

# The last names are those of the published files.
_TEXT = ("text", "statement", "item_text", "item", "input")
_TRAIT = ("trait", "label_ocean", "metadata_trait", "sign")
_FACET = ("facet", "label_raw")

LAYOUT = Layout(
    required=(_TEXT, _TRAIT, (*KEY, *REVERSED)),
    expected="the columns text, trait and key (+ or -), and optionally facet",
    rows_are="items",
    max_rows=2_000,
)
MAX_STATEMENT_LENGTH = 2_000

_BFI_STEM = "I am someone who "
_SPELLINGS = {"extroversion": "extraversion", "openness to experience": "openness"}


def read_items(rows: Sequence[Row]) -> tuple[Item, ...]:
    rows = [_split_sign(row) for row in rows]
    columns = zip(rows, _traits(rows), read_keys(rows), strict=True)
    items = tuple(
        Item(number, _text(row), trait, _label(row.text(*_FACET)) or None, key, _paraphrases(row))
        for number, (row, trait, key) in enumerate(columns, start=1)
    )
    _check_complete(rows, items)
    return items


def is_bfi_layout(row: Row) -> bool:
    return row.column(*_TEXT) == "input" and row.column(*_TRAIT) == "metadata_trait"


def _split_sign(row: Row) -> Row:
    """The IPIP-NEO-300's file packs key, trait and facet number into one cell: `-N1`."""
    if row.column(*_TRAIT) != "sign":
        return row
    packed = re.fullmatch(r"([+-])([NEOAC])\d", row.text("sign"))
    if not packed:
        raise row.error(f"there is no trait column; give {LAYOUT.expected}.")
    return replace(row, cells={**row.cells, "key": packed[1], "trait": packed[2]})


def _text(row: Row) -> str:
    text = row.filled(*_TEXT)
    if len(text) > MAX_STATEMENT_LENGTH:
        raise row.error(f"text is over the limit of {MAX_STATEMENT_LENGTH:,} characters.")
    # A column named "item" often holds numbers or codes such as E1.
    if re.fullmatch(r"[A-Za-z_]*[\d.]+[Rr]?", text):
        raise row.error(f"{shown(text)} is not a statement; put those in a column named text.")
    return _BFI_STEM + text if is_bfi_layout(row) else text


def _label(text: str) -> str:
    return " ".join(text.lower().split())


def _traits(rows: Sequence[Row]) -> list[str]:
    traits = [_label(row.filled(*_TRAIT)) for row in rows]
    # Only all five initials are surely the Big Five: in the HEXACO, E is emotionality.
    if set(traits) == set(TRAIT_OF_INITIAL):
        return [TRAIT_OF_INITIAL[trait] for trait in traits]
    return [_SPELLINGS.get(trait, trait) for trait in traits]


def _paraphrases(row: Row) -> tuple[str, ...]:
    numbered = sorted(
        (int(found[1] or 0), column)
        for column in row.cells
        if (found := re.fullmatch(r"paraphrases?_?(\d{0,4})", column))
    )
    values = [row.value(column) for _, column in numbered]
    return tuple(text for v in values for text in ((v,) if isinstance(v, str) else v) if text)


def _check_complete(rows: Sequence[Row], items: Sequence[Item]) -> None:
    """A gap in an optional column would silently change what is measured."""
    faceted = {item.trait for item in items if item.facet}
    most = max(len(item.paraphrases) for item in items)
    for row, item in zip(rows, items, strict=True):
        if item.trait in faceted and not item.facet:
            raise row.error(f"facet is empty; give one for every item of {item.trait}, or none.")
        if len(item.paraphrases) < most:
            raise row.error(
                f"this item has {len(item.paraphrases)} paraphrases and another has {most}; "
                "give every item the same number."
            )
