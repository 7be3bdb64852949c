"""Match answers that carry no numbers to items, which is safe only if none is missing."""

from ._battery_lines import Entries
from ._options import Options
from ._pattern import Pattern

_SEPARATOR = Pattern(r"[,;|]")
_NON_ANSWER = Pattern(r"\W*+(?:na|none|skip(?:ped)?|pass|\w(?:(?: or |/)\w)?)?\W*+")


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
    if _SEPARATOR.re.search(row):
        parts = _SEPARATOR.re.split(row)
        in_order = [options.named_by(part) for part in parts] == list(options.texts)
        return [] if in_order and len(parts[0]) > 1 else parts
    parts = row.split()
    return parts if all(part in options.texts for part in parts) else []


def _holds_places(row: list[str], options: Options) -> bool:
    """Whether every part is some item's answer. A remark among them could hide a missing one."""
    return all(_ends_in_answer(part, options) or _NON_ANSWER.re.fullmatch(part) for part in row)


def _ends_in_answer(line: str, options: Options) -> bool:
    parts = [line, line.partition(" - ")[0]]
    parts += [line.rpartition(mark)[2] for mark in (": ", " - ", "|") if mark in line]
    return any(map(options.named_by, set(parts)))
