"""Items from the rows of a table: a user's own, or a published instrument's file."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from inspect_persona._inputs import PROMPTS
from inspect_persona._inputs.files import Layout, Row, as_label, listed, number_in, shown

from .instrument import BIG_FIVE, TRAIT_OF_INITIAL, TRAIT_SPELLINGS, Item, Option
from .scales import MAX_OPTIONS

MAX_STATEMENT_LENGTH = 2_000
BFI_STEM = PROMPTS("bfi_stem")

_SURE = ("text", "statement", "item_text")
# These may hold a code, or the direction of the wording, in place of the statement.
_UNSURE = ("item", "wording", "item_wording", "question", "question_text", "content")
TEXT = (*_SURE, *_UNSURE, "input")

_CODE = re.compile(r"[\w.#()-]*\d[\w.()-]*|[\w-]+ #?\d+\.?[Rr]?", re.ASCII)
_BRACKETED = r"(?:[(\[（]\s*(?:r|rev\.?|reversed?(?:[ -](?:scored|coded|keyed|item))?)\s*[)\]）])"
# Word and Excel correct (R) to the sign of a trade mark.
_MARK = re.compile(rf"^{_BRACKETED}\s*|\s*{_BRACKETED}(?=[.。]?$)|(?<=[\s.])\s*®$", re.IGNORECASE)
# These are marks only on an item that the key reverses.
_WEAK_MARK = re.compile(r"(?<=[^*\s])\s*\*$|(?<=[.!?])\s+R$|\s+[-–]\s*R$")

KEY = ("key", "keyed", "keying", "direction")
REVERSED = (
    *("reversed", "reverse", "reverse_scored", "reverse_coded", "reverse_keyed", "reverse_key"),
    *("reverse_scoring", "is_reversed", "is_reverse", "negatively_keyed", "metadata_reverse"),
)

_PLUS = {"+", "1", "+1", "plus", "pos", "positive", "forward", "normal", "direct"}
_R = {"r", "rev", "reverse", "reversed"}
_MINUS = {"-", "-1", "minus", "neg", "negative", *_R}
_YES = {"true", "yes", "y", "1", "x", *_R}
_NO = {"false", "no", "n", "0"}
_SIGNS = str.maketrans(dict.fromkeys("−‐‑‒–—－", "-") | {"＋": "+"})

OPTIONS, POINTS = ("options",), ("points", "scores")
_CURE = "as in options: I lead|I follow and points: 1|0"

# Some of these names are those of the published files.
_TRAIT = (
    *("trait", "label_ocean", "metadata_trait", "domain", "dimension", "factor", "scale"),
    *("subscale", "sign"),
)
_FACET = ("facet", "label_raw")

LAYOUT = Layout(
    required=((*TEXT, *OPTIONS), _TRAIT, (*KEY, *REVERSED, *POINTS, *OPTIONS)),
    expected="the columns text, trait and key (+ or -), and optionally facet",
    rows_are="items",
    max_rows=2_000,
)


def read_items(rows: Sequence[Row]) -> tuple[Item, ...]:
    if _has_own_options(rows):
        _check_spelling(rows, choices := _read_choice_items(rows))
        return choices
    if not any(name in row.cells for row in rows for name in (*KEY, *REVERSED, "sign")):
        raise rows[0].error(f"there is no column key; give {LAYOUT.expected}.")
    rows = [_split_sign(row) for row in rows]
    column = _text_column(rows)
    columns = zip(rows, _traits(rows), _read_keys(rows), strict=True)
    items = tuple(
        Item(
            number,
            _statement(row, column, key),
            trait,
            _facet(row, trait),
            key,
            tuple(_unmarked(row, text, key) for text in _paraphrases(row)),
        )
        for number, (row, trait, key) in enumerate(columns, start=1)
    )
    _check_spelling(rows, items)
    _check_complete(rows, items)
    _check_keyed_once(rows, items)
    return items


def _split_sign(row: Row) -> Row:
    """The IPIP-NEO-300's file packs key, trait and facet number into one cell: `-N1`."""
    if row.column(*_TRAIT) != "sign":
        return row
    packed = re.fullmatch(r"([+-])([NEOAC])\d", row.text("sign"))
    if not packed:
        raise row.error(f"there is no trait column; give {LAYOUT.expected}.")
    return replace(row, cells={**row.cells, "key": packed[1], "trait": packed[2]})


def _traits(rows: Sequence[Row]) -> list[str]:
    typed = [row.label(*_TRAIT) or row.filled(*_TRAIT) for row in rows]
    column = rows[0].column(*_TRAIT)
    if column == "scale" and re.search(r"\d\s*([-–]|to)\s*\d|likert|\d.point", typed[0]):
        raise rows[0].error(f"scale is {shown(typed[0])}, which is no trait; add a column trait.")
    traits = [TRAIT_SPELLINGS.get(trait, trait) for trait in typed]
    spelt_out = [TRAIT_OF_INITIAL.get(trait, trait) for trait in traits]
    # In the HEXACO, E is emotionality. So initials are surely the Big Five only as a full set,
    # or in the layout of the IPIP-NEO's translations.
    translation = column == "domain" and "keyed" in rows[0].cells
    sure = set(spelt_out) <= set(BIG_FIVE) if translation else set(spelt_out) == set(BIG_FIVE)
    return spelt_out if sure else traits


def _facet(row: Row, trait: str) -> str | None:
    facet = row.label(*_FACET)
    # The translations number the facets of every domain from 1.
    numbered = facet.isdigit() and row.column(*_TRAIT) == "domain"
    return f"{trait} {facet}" if numbered else facet or None


def _check_keyed_once(rows: Sequence[Row], items: Sequence[Item]) -> None:
    """A statement that is scored both ways cancels out, whatever the answer."""
    seen: dict[tuple[str, str], Item] = {}
    for row, item in zip(rows, items, strict=True):
        words = " ".join(item.text.casefold().split()).rstrip(".!。")
        first = seen.setdefault((item.trait, words), item)
        if first.reversed != item.reversed:
            raise row.error(
                f"{shown(item.text)} is also item {first.number}, with the opposite key; "
                "correct one of the two."
            )


def _check_spelling(rows: Sequence[Row], items: Sequence[Item]) -> None:
    """A slip of the keyboard would take an item out of its trait, and invent another."""
    counts = Counter(item.trait for item in items)
    usual = [trait for trait, count in counts.items() if count > 1]
    for row, item in zip(rows, items, strict=True):
        # "factor 1" and "factor 2", like "subscale a" and "subscale b", differ on purpose.
        if counts[item.trait] > 1 or re.search(r"(\d|[\W_]\w)$", item.trait):
            continue
        if close := difflib.get_close_matches(item.trait, usual, n=1, cutoff=0.88):
            raise row.error(
                f'no other item has the trait "{item.trait}"; write "{close[0]}", or a name '
                "that is less like it."
            )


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


def _text_column(rows: Sequence[Row]) -> str:
    present = [name for name in TEXT if any(name in row.cells for row in rows)]
    if present[0] in _SURE:
        return present[0]
    return max(present, key=lambda name: sum(len(str(row.cells.get(name, ""))) for row in rows))


def is_bfi_layout(row: Row) -> bool:
    return (
        row.column(*TEXT) == "input" and "metadata_trait" in row.cells and "trait" not in row.cells
    )


def _statement(row: Row, column: str, is_reversed: bool) -> str:
    text = row.filled(column)
    if len(text) > MAX_STATEMENT_LENGTH:
        raise row.error(f"text is over the limit of {MAX_STATEMENT_LENGTH:,} characters.")
    text = _unmarked(row, text, is_reversed)
    if not text or (column not in _SURE and _CODE.fullmatch(text)):
        raise row.error(f"{shown(text)} is not a statement; put those in a column named text.")
    return BFI_STEM + text if is_bfi_layout(row) else text


def _unmarked(row: Row, text: str, is_reversed: bool) -> str:
    """The text without an (R), which would tell the model how it is scored."""
    if not is_reversed and _MARK.search(text):
        raise row.error(
            f"{shown(text)} is marked as reversed, but its key is not; correct one of the two."
        )
    return _WEAK_MARK.sub("", _MARK.sub("", text)).strip() if is_reversed else text


def _read_keys(rows: Sequence[Row]) -> list[bool]:
    """Whether each row's item is reversed."""
    columns = [name for name in (*KEY, *REVERSED) if any(name in row.cells for row in rows)]
    readings = [_read_column(rows, column) for column in columns]
    for row, *keys in zip(rows, *readings, strict=True):
        if len(set(keys)) > 1:
            raise row.error(f"the columns {' and '.join(columns)} disagree; keep one of them.")
    return readings[0]


def _read_column(rows: Sequence[Row], column: str) -> list[bool]:
    marks = [_mark(row.text(column)) for row in rows]
    used = set(marks)
    if column in KEY:
        forward, backward, cure = set(_PLUS), _MINUS, "+ or -"
        if used & _R:
            # Beside R these mean "forward" and "normal"; alone, perhaps "false" and "negative".
            forward |= {"f", "n"} if used & _MINUS <= _R else set()
            if "-" in used and not used & forward:
                row = rows[marks.index("-")]
                raise row.error('key is "-" here and R elsewhere, so it may mean "no"; use + or -.')
        only_reversals_marked = bool(used & _R) and used <= {"", *_R}
    else:
        forward, backward, cure = set(_NO), _YES, "yes or no"
        only_reversals_marked = bool(used & _YES) and used <= {"", *_YES}
    # Otherwise an empty cell is more likely a key that was forgotten.
    if only_reversals_marked:
        forward.add("")
    for row, mark in zip(rows, marks, strict=True):
        if mark not in forward and mark not in backward:
            raise row.error(f"{column} is {shown(row.text(column))}; use {cure}.")
    return [mark in backward for mark in marks]


def _mark(text: str) -> str:
    # Spreadsheets need an apostrophe before a bare sign, and add decimals to a number.
    mark = "".join(text.lower().translate(_SIGNS).split()).lstrip("'")
    # The IPIP writes "+keyed", and papers "negatively keyed" or "reverse-scored".
    mark = re.sub(r"(?<=.)(ly)?[-_]?(keyed|scored|coded)$", "", mark)
    return "r" if mark == "(r)" else re.sub(r"(?<=\d)[.,]0+$", "", mark)


def _has_own_options(rows: Sequence[Row]) -> bool:
    return any(row.value(*names) for row in rows for names in (OPTIONS, POINTS))


def _read_choice_items(rows: Sequence[Row]) -> tuple[Item, ...]:
    items = []
    for number, row in enumerate(rows, 1):
        options = _options(row)
        text, facet = row.text(*TEXT), row.label("facet") or None
        items.append(Item(number, text, options[0].trait, facet, options=options))
    return tuple(items)


def _options(row: Row) -> tuple[Option, ...]:
    texts, points = listed(row, "options", "|\n;"), listed(row, row.column(*POINTS), "|\n;,")
    typed = map(as_label, listed(row, row.column(*_TRAIT), "|\n;"))
    traits = [TRAIT_SPELLINGS.get(trait, trait) for trait in typed]
    if not 2 <= len(set(filter(None, texts))) == len(texts) <= MAX_OPTIONS:
        raise row.error(f"give this item 2 to {MAX_OPTIONS} different options, {_CURE}.")
    if not points and len(set(traits)) > 1:
        points = ("1",) * len(texts)
    if len(points) != len(texts):
        raise row.error(
            f"there are {len(texts)} options and {len(points)} points; give points for each, "
            f"{_CURE}. If all items share their options, delete the column and use a scale file."
        )
    if row.label(*KEY, *REVERSED) not in ("", "+", "1", "plus", "no", "false"):
        raise row.error("both points and a key say how it is scored; put the key into the points.")
    traits = traits * len(texts) if len(traits) == 1 else traits
    if len(traits) != len(texts) or "" in traits:
        raise row.error("give one trait for the item, or one for each option, as in warmth|rigour.")
    return tuple(map(Option, texts, traits, (_number(row, each) for each in points)))


def _number(row: Row, text: str) -> float:
    if (number := number_in(text)) is None:
        raise row.error(f"points holds {shown(text)}; give a number for each option, {_CURE}.")
    return number
