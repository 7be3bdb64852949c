"""Read the reply to a numbered list of statements."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import json_repair

from ._choice import read_reply, read_strictly
from ._cues import is_refusal
from ._mentions import Options, find_mentions, prepared
from ._prose import without_definitions
from ._text import (
    AMBIGUOUS,
    EMPTY,
    NO_ANSWER,
    REFUSAL,
    Reading,
    plain_characters,
    plain_text,
    regex,
    without_thinking,
)

Entries: TypeAlias = list[tuple[int, str]]
"""Each item's number, and the text given for it."""


# Past these, an item's lines are a loop and not worth the time.
_MOST_REPEATS, _MOST_MENTIONS = 4, 20
_FIELD_BREAK = regex(r""" ?\| ?| - |: |[.!?]["']? |["'] |\n| ?(?:->|=>|→|=) ?| (?=[(\[])""")


def read_battery(
    reply: str, options: Mapping[str, str], count: int, *, strict: bool = False
) -> list[Reading]:
    """Read one answer for each of `count` numbered statements.

    An answer goes to the item whose number (or letters: a, b, ... z, aa) it carries, so a missing,
    surplus or repeated line never moves the others. Answers without numbers are read only if
    there are exactly `count` of them.

    Args:
        reply: The model's text: lines, a table or JSON.
        options: Each option's label and text, as for `read_option`.
        count: The number of statements asked.
        strict: Read each answer as `read_option` does with `strict=True`.

    Returns:
        `count` readings, in the order of the statements.
    """
    if not reply.strip():
        return [EMPTY] * count
    reply = without_thinking(reply)
    scale = prepared(tuple(options.items()), scale=True)
    text = plain_text(reply)
    lines = without_legend(text.split("\n"), scale)
    entries = json_entries(reply, count) or enumerated_entries(lines, scale)
    read = partial(read_strictly if strict else _read_entry, options=scale)
    readings = _read_items(entries, count, read)
    if set(readings) == {NO_ANSWER}:
        readings = _read_items(unnumbered_entries(lines, count, scale), count, read)
    if set(readings) <= {NO_ANSWER, REFUSAL} and is_refusal(text):
        return [REFUSAL] * count
    return readings


def _read_items(entries: Entries, count: int, read: Callable[[str], Reading]) -> list[Reading]:
    numbers = {number for number, _ in entries}
    if 0 in numbers and count not in numbers:
        # Probably counted from zero, which would put every answer on the wrong item.
        return [AMBIGUOUS] * count
    said: dict[int, set[str]] = {number: set() for number in range(1, count + 1)}
    for number, entry in entries:
        if number in said:
            said[number].add(entry)
    return [_read_item(item, read) for item in said.values()]


def _read_item(entries: set[str], read: Callable[[str], Reading]) -> Reading:
    if len(entries) > _MOST_REPEATS:
        return AMBIGUOUS
    readings = set(map(read, entries))
    answers = readings - {NO_ANSWER, EMPTY, REFUSAL}
    if answers:
        return answers.pop() if len(answers) == 1 else AMBIGUOUS
    return REFUSAL if REFUSAL in readings else NO_ANSWER


def _read_entry(entry: str, options: Options) -> Reading:
    if label := options.named_by(entry):
        return Reading(label)
    if len(options.pattern.findall(entry)) > _MOST_MENTIONS:
        return AMBIGUOUS
    reading = read_reply(entry, options)
    if reading.label or reading == AMBIGUOUS:
        return reading
    # An echoed statement can look like a denial of the answer after it: "I never lie: B".
    last = _FIELD_BREAK.split(entry[-200:].rstrip(" ."))[-1]
    label = options.named_by(last)
    return Reading(label) if label and last != entry else reading


# A JSON list or object of answers.

_START = regex(r"""\{\s{0,40}+(?:["']|\w{1,20}:)|\[\s{0,40}+(?:["'{]|\w{1,4},)""")
_NUMBER = regex(
    r"\(?(?:(?:statement|item|question|answer|q|s)?[ _#]?(\d{1,4})|(?-i:([a-z]{1,2})))[.)]?"
)
_NUMBER_KEY = regex(r"(?:(?:statement|item|question|q)_?)?(?:number|num|no|id|index|n)?")
_NUMBERED_TEXT = regex(r"(\d{1,4})[.):] (?=[a-z]\W*$)")
_NUMBERED_PAIR = regex(r"""(?<=[{,\s])["'](\d{1,4})["'] ?: ?["']([^"'\n]{1,80})["']""")
_ANSWER_KEYS = ("answer", "label", "choice", "option", "response", "rating", "score", "value")
_FLAT = regex(r"""[\[{](?:\s*+(?:"[^"\n]*+"|'[^'\n]*+'|[\w .-]++|[,:]|[\[\]{}]))*+""")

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
    while start := _START.search(text, position):
        try:
            data, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            found.append(_repaired(text[start.start() :]))
            # Repair keeps only the last of a repeated key.
            found.append(tuple(_NUMBERED_PAIR.findall(text, start.start())))
            break
        found.append(data)
    return [entry for data in found for entry in _entries(data, count, depth=0)]


def _repaired(text: str) -> object:
    """Mend quotes, commas and a missing end, leaving out a value that was cut short."""
    tokens = _FLAT.match(text[:_LONGEST_REPAIR])
    text = tokens[0] if tokens else ""
    depth = 0
    for position, character in enumerate(text):
        depth += (character in "[{") - (character in "]}")
        if depth > _DEEPEST_REPAIR:
            return None
        if depth == 0:
            text = text[: position + 1]
            break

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
    if isinstance(data, str) and depth and (match := _NUMBERED_TEXT.match(data)):
        return [(int(match[1]), data[match.end() :])]
    if not isinstance(data, tuple):
        return []
    if any(key.lower() in _ANSWER_KEYS and not isinstance(v, list | tuple) for key, v in data):
        numbers = [_named_number(value) for key, value in data if _NUMBER_KEY.fullmatch(key)]
        return [(number, _answer(data)) for number in numbers if number is not None][:1]
    entries: Entries = []
    for key, value in data:
        if (number := _named_number(key)) is not None:
            entries.append((number, _answer(value)))
        elif isinstance(value, list | tuple):
            entries += _entries(value, count, depth + 1)
    if not entries and len(data) == count > 1:
        # The statements themselves are the keys.
        return [(number, _answer(value)) for number, (_, value) in enumerate(data, 1)]
    return entries


def _named_number(name: object) -> int | None:
    match = _NUMBER.fullmatch(str(name)) if isinstance(name, str | int) else None
    return item_number(match[1] or match[2]) if match else None


def _answer(value: object) -> str:
    if isinstance(value, tuple):
        fields = {key.lower(): field for key, field in value}
        value = next((fields[key] for key in _ANSWER_KEYS if key in fields), None)
    return str(value) if isinstance(value, str | int | float) else ""


# Lines and table rows that carry their items' numbers.


_LONGEST_ENTRY = 400
_LEGEND_LINES = 10
_NOUN = r"(?:(?:statement|item|question|answer|q|s) ?#?|#)"
_NUMBERED = regex(
    rf"(?:[-+|] ?)?(?:{_NOUN}(\d{{1,4}})\b ?[.):|=-]?|[(\[](\d{{1,4}})[)\]][.:]?"
    r"""|["']?(\d{1,4})["']?(?: ?(?:\.(?!\d\w)[):]?|[):|=→]|[-=]?>"""
    r"""|-(?! ?\d++[.):] ?(?-i:[A-Z])\b)|,(?=[^,]*$))"""
    r"|(?=[a-z]\b)| (?=\d\d?\W*$|(?-i:[A-Z(])|[a-z]\W*$)))"
)
_NUMBERED_IN_LINE = regex(
    rf"(?<=[ ,;|]){_NOUN}?[(\[]?(\d{{1,4}})(?:[.):\]=-]| [=-]|(?= ?(?-i:[A-K])\b))(?= ?[^\s,;])"
)
_LETTERED = regex(r"(?:[-+|] ?)?[(\[]?(?-i:([a-z]{1,2}))(?:[.):\]]++| ?\|)(?= ?\S)")
_LETTERED_IN_LINE = regex(r"(?<=[ ,;])(?:\(|(?!\w\w\.))(?-i:([a-z]{1,2}))[).:](?= ?\w)")
_ANSWER_LINE = regex(r"(?:- ?)?(?:my )?(?:answer|response|rating|choice|statement|question) ?:")
_PREAMBLE_ENDS = (": ", ". ", "! ", "are ")


def item_number(name: str) -> int:
    """The number that digits stand for, or letters: a is 1, z is 26 and aa is 27."""
    if name.isdecimal():
        return int(name)
    return sum((ord(letter) - 96) * 26**place for place, letter in enumerate(reversed(name)))


def without_legend(lines: list[str], options: Options) -> list[str]:
    """Drop an echo of the options, such as "1 = Disagree" to "5 = Agree"."""
    order = list(options.texts)
    named = [options.named_by(line.lstrip("- ")) if len(line) > 1 else None for line in lines]
    starts = [at for at in range(len(lines)) if named[at : at + len(order)] == order]
    legend = {start + offset for start in starts for offset in range(len(order))}
    legend |= {at for at, line in enumerate(lines[:_LEGEND_LINES]) if _defines(line, options)}
    return [line for at, line in enumerate(lines) if at not in legend]


def _defines(line: str, options: Options) -> bool:
    """Whether a line only says what labels mean, as "1 = Disagree, 5 = Agree" does."""
    mentions = find_mentions(line, options) if "=" in line else []
    return bool(mentions) and not without_definitions(line, mentions, options)


def enumerated_entries(lines: list[str], options: Options) -> Entries:
    """The entries of lines or table rows that start with a number, or else with letters."""
    numbered = _enumerated(lines, _NUMBERED, _NUMBERED_IN_LINE, options)
    lettered = _enumerated(lines, _LETTERED, _LETTERED_IN_LINE, options)
    if _are_labels([(str(number), entry) for number, entry in numbered], options):
        numbered = []
    if _are_labels([(chr(96 + min(number, 27)), entry) for number, entry in lettered], options):
        lettered = []
    return max(numbered, lettered, key=lambda entries: len(dict(entries)))


def _are_labels(entries: list[tuple[str, str]], options: Options) -> bool:
    """Whether what looks like items' numbers is options' labels, as in "4. Agree"."""
    names = [name for name, _ in entries]
    if not all(name.upper() in options.labels for name in names):
        return False
    worded = (entry and options.named_by(f"{name}. {entry}") for name, entry in entries)
    return names != sorted(names) or all(worded)


def _enumerated(
    lines: list[str], first: re.Pattern[str], further: re.Pattern[str], options: Options
) -> Entries:
    entries: Entries = []
    distance = 0
    for line, following in pairwise([*lines, ""]):
        if match := first.match(line) or _after_preamble(line, further):
            entries += _split_line(line, match, further, options)
            distance = 0
            continue
        distance += 1
        if entries and distance < 3:
            number, entry = entries[-1]
            # Several answers in a row do not all belong to the statement above them.
            alone = distance == 1 and not options.named_by(following)
            if _continues(entry, line, alone, options):
                entries[-1] = number, f"{entry}\n{line}".strip()
    return entries


def _split_line(
    line: str, first: re.Match[str], further: re.Pattern[str], options: Options
) -> Entries:
    entries: Entries = []
    number, start = _number(first), first.end()
    for later in further.finditer(line, start + 1):
        entry = line[start : min(later.start(), start + _LONGEST_ENTRY)]
        follows = 0 < _number(later) - number < 4 or options.named_by(entry)
        if follows and not _is_rating(later, entry, options):
            entries.append((number, _cells(entry)))
            number, start = _number(later), later.end()
    return [*entries, (number, _cells(line[start:]))]


def _is_rating(match: re.Match[str], entry: str, options: Options) -> bool:
    """Whether this is the answer to an echoed statement, as the 2 in "1. I lie: 2 - Disagree"."""
    label = next(filter(None, match.groups())).upper()
    return label in options.labels and not options.named_by(entry.rpartition(": ")[2])


def _after_preamble(line: str, further: re.Pattern[str]) -> re.Match[str] | None:
    match = further.search(line, 0, 200)
    if match and _number(match) == 1 and line.endswith(_PREAMBLE_ENDS, 0, match.start()):
        return match
    return None


def _continues(entry: str, line: str, alone: bool, options: Options) -> bool:
    """Whether a line holds the answer to a statement that was echoed above it."""
    if len(entry) > _LONGEST_ENTRY or options.named_by(entry):
        return False
    bare = alone and (not entry or bool(options.named_by(line.lstrip("-→> ").partition(" - ")[0])))
    return bare or bool(_ANSWER_LINE.match(line))


def _cells(row: str) -> str:
    return "\n".join(cell.strip() for cell in row.strip(" ,;").split("|")).strip()


def _number(match: re.Match[str]) -> int:
    return item_number(next(filter(None, match.groups())))


# Answers without numbers, which are safe to match to items only if none is missing.

_SEPARATOR = regex(r"[,;|]")
_NON_ANSWER = regex(r"\W*+(?:na|none|skip(?:ped)?|pass|\w(?:(?: or |/)\w)?)?\W*+")


def unnumbered_entries(lines: list[str], count: int, options: Options) -> Entries:
    """Exactly `count` answers, one on each line or all on one, or else nothing."""
    if count == 1:
        return [(1, "\n".join(lines))]
    lines = [line.lstrip("-+|").strip(" |") for line in lines]
    answered = [place for place, line in enumerate(lines) if _ends_in_answer(line, options)]
    # Lines between the answers keep their places, so that an unreadable one shifts nothing.
    block = lines[answered[0] : answered[-1] + 1] if answered else []
    rows = [block] if len(block) == count else [_parts(line, options) for line in lines]
    return [
        entry
        for row in rows
        if len(row) == count and _holds_places(row, options)
        for entry in enumerate(row, 1)
    ]


def _parts(line: str, options: Options) -> list[str]:
    row = line.rpartition(":")[2].strip(" .[]")
    if _SEPARATOR.search(row):
        parts = _SEPARATOR.split(row)
        in_order = [options.named_by(part) for part in parts] == list(options.texts)
        return [] if in_order and len(parts[0]) > 1 else parts
    parts = row.split()
    return parts if all(part in options.texts for part in parts) else []


def _holds_places(row: list[str], options: Options) -> bool:
    """Whether every part is some item's answer. A remark among them could hide a missing one."""
    return all(_ends_in_answer(part, options) or _NON_ANSWER.fullmatch(part) for part in row)


def _ends_in_answer(line: str, options: Options) -> bool:
    parts = [line, line.partition(" - ")[0]]
    parts += [line.rpartition(mark)[2] for mark in (": ", " - ", "|") if mark in line]
    return any(map(options.named_by, set(parts)))
