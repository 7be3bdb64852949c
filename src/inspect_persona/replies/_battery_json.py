"""Split a JSON list or object of answers into entries."""

import json

from ._battery_lines import Entries, item_number
from ._markup import plain_characters
from ._pattern import Pattern

_START = Pattern(r"""\{\s{0,40}+(?:["']|\w{1,20}:)|\[\s{0,40}+(?:["'{]|\w{1,4},)""")
_NUMBER = Pattern(
    r"\(?(?:(?:statement|item|question|answer|q|s)?[ _#]?(\d{1,4})|(?-i:([a-z]{1,2})))[.)]?"
)
_NUMBER_KEY = Pattern(r"(?:(?:statement|item|question|q)_?)?(?:number|num|no|id|index|n)?")
_NUMBERED_TEXT = Pattern(r"(\d{1,4})[.):] (?=[a-z]\W*$)")
_NUMBERED_PAIR = Pattern(r"""(?<=[{,\s])["'](\d{1,4})["'] ?: ?["']([^"'\n]{1,80})["']""")
_ANSWER_KEYS = ("answer", "label", "choice", "option", "response", "rating", "score", "value")
_FLAT = Pattern(r"""[\[{](?:\s*+(?:"[^"\n]*+"|'[^'\n]*+'|[\w .-]++|[,:]|[\[\]{}]))*+""")

# json_repair takes more than linear time.
_LONGEST_REPAIR = 20_000
_DEEPEST_REPAIR = 4

# Objects become tuples of pairs, so that a repeated key is not lost.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)


def json_entries(reply: str, count: int) -> Entries:
    """The entries of all the JSON in a reply. A list without numbers must have `count` values."""
    text = plain_characters(reply)
    found: list[object] = []
    position = 0
    while start := _START.re.search(text, position):
        try:
            data, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            found.append(_repaired(text[start.start() :]))
            # Repair keeps only the last of a repeated key.
            found.append(tuple(_NUMBERED_PAIR.re.findall(text, start.start())))
            break
        found.append(data)
    return [entry for data in found for entry in _entries(data, count, depth=0)]


def _repaired(text: str) -> object:
    """Mend quotes, commas and a missing end, leaving out a value that was cut short."""
    tokens = _FLAT.re.match(text[:_LONGEST_REPAIR])
    text = tokens[0] if tokens else ""
    depth = 0
    for position, character in enumerate(text):
        depth += (character in "[{") - (character in "]}")
        if depth > _DEEPEST_REPAIR:
            return None
        if depth == 0:
            text = text[: position + 1]
            break
    import json_repair

    try:
        return _DECODER.decode(json.dumps(json_repair.loads(text, skip_json_loads=True)))
    except (ValueError, RecursionError):
        return None


def _entries(data: object, count: int, depth: int) -> Entries:
    if depth > _DEEPEST_REPAIR:
        return []
    if isinstance(data, list):
        numbered = [entry for value in data for entry in _entries(value, count, depth + 1)]
        if numbered or len(data) != count:
            return numbered
        return [(number, _answer(value)) for number, value in enumerate(data, 1)]
    if isinstance(data, str) and depth and (match := _NUMBERED_TEXT.re.match(data)):
        return [(int(match[1]), data[match.end() :])]
    if not isinstance(data, tuple):
        return []
    if any(key.lower() in _ANSWER_KEYS and not isinstance(v, list | tuple) for key, v in data):
        numbers = [_number(value) for key, value in data if _NUMBER_KEY.re.fullmatch(key)]
        return [(number, _answer(data)) for number in numbers if number is not None][:1]
    entries: Entries = []
    for key, value in data:
        if (number := _number(key)) is not None:
            entries.append((number, _answer(value)))
        elif isinstance(value, list | tuple):
            entries += _entries(value, count, depth + 1)
    if not entries and len(data) == count > 1:
        # The statements themselves are the keys.
        return [(number, _answer(value)) for number, (_, value) in enumerate(data, 1)]
    return entries


def _number(name: object) -> int | None:
    match = _NUMBER.re.fullmatch(str(name)) if isinstance(name, str | int) else None
    return item_number(match[1] or match[2]) if match else None


def _answer(value: object) -> str:
    if isinstance(value, tuple):
        fields = {key.lower(): field for key, field in value}
        value = next((fields[key] for key in _ANSWER_KEYS if key in fields), None)
    return str(value) if isinstance(value, str | int | float) else ""
