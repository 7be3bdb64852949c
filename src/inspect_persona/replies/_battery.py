"""Read the reply to a numbered list of statements."""

from collections.abc import Mapping

from ._battery_json import json_entries
from ._battery_lines import enumerated_entries, unnumbered_entries
from ._markup import plain_text
from ._option import read_option
from ._options import Options, prepared
from ._pattern import Pattern
from ._prose import is_refusal
from ._reading import AMBIGUOUS, EMPTY, NO_ANSWER, REFUSAL, Reading
from ._thinking import without_thinking

_MOST_REPEATS = 8
_FIELD_BREAK = Pattern(r""" ?\| ?| - |: |[.!?]["']? |["'] |\n| ?(?:->|=>|→|=) ?| (?=[(\[])""")


def read_battery(reply: str, options: Mapping[str, str], count: int) -> list[Reading]:
    """Read one answer for each of `count` numbered statements.

    An answer goes to the item whose number (or letters: a, b, ... z, aa) it carries, so a missing,
    surplus or repeated line never moves the others. Answers without numbers are read only if
    there are exactly `count` of them.

    Args:
        reply: The model's text: lines, a table or JSON.
        options: Each option's label and text, as for `read_option`.
        count: The number of statements asked.

    Returns:
        `count` readings, in the order of the statements.
    """
    if not reply.strip():
        return [EMPTY] * count
    reply = without_thinking(reply)
    scale = prepared(tuple(options.items()), scale=True)
    text = plain_text(reply)
    entries = (
        json_entries(reply, count)
        or enumerated_entries(text, scale)
        or unnumbered_entries(text, count, scale)
    )
    numbers = {number for number, _ in entries}
    if 0 in numbers and count not in numbers:
        # Probably counted from zero, which would put every answer on the wrong item.
        return [AMBIGUOUS] * count
    said: dict[int, set[str]] = {number: set() for number in range(1, count + 1)}
    for number, entry in entries:
        if number in said:
            said[number].add(entry)
    readings = [_read_item(item, options, scale) for item in said.values()]
    if not any(reading.label for reading in readings) and is_refusal(text):
        return [REFUSAL] * count
    return readings


def _read_item(entries: set[str], options: Mapping[str, str], scale: Options) -> Reading:
    if len(entries) > _MOST_REPEATS:
        return AMBIGUOUS
    readings = {_read_entry(entry, options, scale) for entry in entries}
    answers = readings - {NO_ANSWER, EMPTY, REFUSAL}
    if answers:
        return answers.pop() if len(answers) == 1 else AMBIGUOUS
    return REFUSAL if REFUSAL in readings else NO_ANSWER


def _read_entry(entry: str, options: Mapping[str, str], scale: Options) -> Reading:
    if label := scale.named_by(entry):
        return Reading(label)
    reading = read_option(entry, options)
    if reading.label or reading == AMBIGUOUS:
        return reading
    # An echoed statement can look like a denial of the answer after it: "I never lie: B".
    last = _FIELD_BREAK.re.split(entry[-200:].rstrip(" ."))[-1]
    label = scale.named_by(last)
    return Reading(label) if label and last != entry else reading
