"""Split lines of answers into entries: an item's number, and the text given for it."""

import re
from typing import TypeAlias

from ._options import Options
from ._pattern import Pattern

Entries: TypeAlias = list[tuple[int, str]]

_LONGEST_ENTRY = 400
_NOUN = r"(?:(?:statement|item|question|answer|q|s) ?#?|#)"
_NUMBERED = Pattern(
    rf"(?:[-+|] ?)?(?:{_NOUN}(\d{{1,4}})\b ?[.):|=-]?|[(\[](\d{{1,4}})[)\]][.:]?"
    r"""|["']?(\d{1,4})["']?(?: ?(?:\.(?!\d\w)[):]?|[):|=→]|[-=]?>|->|-|,(?=[^,]*$))"""
    r"|(?=[a-z]\b)| (?=\d\W*$|(?-i:[A-Z(])|[a-z]\W*$)))"
)
_NUMBERED_IN_LINE = Pattern(
    rf"(?<=[ ,;|]){_NOUN}?[(\[]?(\d{{1,4}})(?:[.):\]=-]| [=-]|(?= ?(?-i:[A-H])\b))(?= ?[^\s,;])"
)
_LETTERED = Pattern(r"(?:[-+|] ?)?[(\[]?(?-i:([a-z]{1,2}))(?:[.):\]]++| ?\|)(?= ?\S)")
_LETTERED_IN_LINE = Pattern(r"(?<=[ ,;])(?:\(|(?!\w\w\.))(?-i:([a-z]{1,2}))[).:](?= ?\w)")
_ANSWER_LINE = Pattern(r"(?:- ?)?(?:my )?(?:answer|response|rating|choice) ?:")
_SEPARATOR = Pattern(r"[,;|]")


def item_number(name: str) -> int:
    """The number that digits stand for, or letters: a is 1, z is 26 and aa is 27."""
    if name.isdecimal():
        return int(name)
    return sum((ord(letter) - 96) * 26**place for place, letter in enumerate(reversed(name)))


def enumerated_entries(text: str, options: Options) -> Entries:
    """The entries of lines or table rows that start with a number, or else with letters."""
    lines = text.split("\n")
    numbered = _enumerated(lines, _NUMBERED, _NUMBERED_IN_LINE, options)
    lettered = _enumerated(lines, _LETTERED, _LETTERED_IN_LINE, options)
    for entries, name in ((numbered, str), (lettered, lambda number: chr(96 + min(number, 26)))):
        # In "4. Agree" and "b) Agree" the first part may be the option's label, not the item's.
        labelled = [bool(entry and options.named_by(f"{name(n)}. {entry}")) for n, entry in entries]
        size = len(options.texts)
        if all(labelled):
            entries.clear()
        elif all(labelled[:size]):
            del entries[:size]
        elif all(labelled[-size:]):
            del entries[-size:]
    return max(numbered, lettered, key=lambda entries: len(dict(entries)))


def _enumerated(lines: list[str], first: Pattern, further: Pattern, options: Options) -> Entries:
    entries: Entries = []
    since_entry = 0
    for line in lines:
        match = first.re.match(line) or _after_preamble(line, further)
        if not match:
            since_entry += 1
            if entries and _continues(entries[-1][1], line, since_entry, options):
                entries[-1] = entries[-1][0], f"{entries[-1][1]}\n{line}".strip()
            continue
        number, start, since_entry = _number(match), match.end(), 0
        for later in further.re.finditer(line, start + 1):
            entry = line[start : later.start()] if later.start() - start < _LONGEST_ENTRY else "?"
            # In "1. 2. Fairly true" the 2 is the answer, and in "1. B 3. C" the 3 is an item.
            if entry.strip() and (0 < _number(later) - number < 4 or options.named_by(entry)):
                if _is_rating(line, later, entry, options):
                    continue
                entries.append((number, _cells(entry)))
                number, start = _number(later), later.end()
        entries.append((number, _cells(line[start:])))
    return entries


def _is_rating(line: str, match: re.Match[str], entry: str, options: Options) -> bool:
    """Whether this is the answer to an echoed statement, as the 2 in "1. I lie: 2 - Disagree"."""
    label = next(filter(None, match.groups())).upper()
    return label in options.labels and not options.named_by(entry.rpartition(": ")[2])


def _after_preamble(line: str, further: Pattern) -> re.Match[str] | None:
    match = further.re.search(line, 0, 200)
    opens = match and _number(match) == 1 and line[: match.start()].endswith((": ", ". ", "! "))
    return match if opens else None


def _continues(entry: str, line: str, distance: int, options: Options) -> bool:
    """Whether a line holds the answer to a statement that was echoed above it."""
    if distance > 2 or len(entry) > _LONGEST_ENTRY or options.named_by(entry):
        return False
    bare = distance == 1 and (not entry or _ends_in_answer(line.lstrip("-→> "), options))
    return bare or bool(_ANSWER_LINE.re.match(line))


def _cells(row: str) -> str:
    return "\n".join(cell.strip() for cell in row.strip(" ,;").split("|")).strip()


def _number(match: re.Match[str]) -> int:
    return item_number(next(filter(None, match.groups())))


def unnumbered_entries(text: str, count: int, options: Options) -> Entries:
    """Exactly `count` answers, one on each line or all on one, or else nothing."""
    if count == 1:
        return [(1, text)]
    lines = [line.lstrip("-+|").strip(" |") for line in text.split("\n")]
    answered = [place for place, line in enumerate(lines) if _ends_in_answer(line, options)]
    # Lines between the answers keep their places, so that an unreadable one shifts nothing.
    block = lines[answered[0] : answered[-1] + 1] if answered else []
    rows = [block] if len(block) == count else []
    for line in lines:
        row = line.rpartition(":")[2].strip(" .[]")
        parts = _SEPARATOR.re.split(row) if _SEPARATOR.re.search(row) else row.split()
        if len(parts) == count and options.named_by(parts[0]) and options.named_by(parts[-1]):
            rows.append(parts)
    return [
        entry
        for row in rows
        if _holds_places(row, options) and not _is_echo(row, options)
        for entry in enumerate(row, 1)
    ]


def _holds_places(row: list[str], options: Options) -> bool:
    """Whether every part is some item's answer. A remark among them could hide a missing one."""
    return all(_ends_in_answer(part, options) or _NON_ANSWER.re.fullmatch(part) for part in row)


_NON_ANSWER = Pattern(r"\W*(?:n/?a|none|skip(?:ped)?|pass|\w(?:(?: or |/)\w)?)?\W*")


def _is_echo(row: list[str], options: Options) -> bool:
    in_order = [options.named_by(part) for part in row] == list(options.texts)
    return in_order and all(len(part.strip()) > 1 for part in row)


def _ends_in_answer(line: str, options: Options) -> bool:
    parts = [line, line.partition(" - ")[0]]
    parts += [line.rpartition(mark)[2] for mark in (": ", " - ", "|") if mark in line]
    return any(map(options.named_by, set(parts)))
