"""Read what a reply says beside its answer: its explanation and its confidence."""

import json

from ._fields import split_reply
from ._force import is_reported, sentence_before
from ._markup import plain_characters, plain_text
from ._pattern import Pattern
from ._thinking import without_thinking

_PROSE_KEYS = ("explanation", "reasoning")
_PROSE_FIELD = Pattern(r"""[{,]\s{0,40}+["']?(?:explanation|reasoning)["']? ?:\s{0,40}+["']""")
_FIELD_END = Pattern(r"""(?<!\\)["'](?:,?\s{0,40}+["']?\w{1,20}["']? ?:|\s{0,40}+\}(?!["\w]))""")
_STATED = Pattern(
    r"\bconfidence(?: level| score)?(?: \([^()\n]{1,20}\))?(?: ?[:=]| is) ?(?=(.{1,40}))"
)
_SHARE = Pattern(
    r"(?:about |~)?(\d{1,3}(?:\.\d{1,20})?|\.\d{1,20})"
    r"(?: ?(%|percent)|(?: ?/ ?| out of )([1-9]\d{0,2}))?(?![.,]?\d|%|\w| ?(?:[-/]|to|or) ?\d)"
)


def explanation_of(reply: str) -> str:
    """The `explanation` or `reasoning` of a reply's JSON, even if broken, or else its text."""
    text = without_thinking(reply)
    try:
        fields = json.loads(text[text.find("{") : text.rfind("}") + 1], strict=False)
    except (ValueError, RecursionError):
        return _broken_explanation(text)
    for key, value in fields.items():
        if key.lower() in _PROSE_KEYS and isinstance(value, str | list):
            return value if isinstance(value, str) else " ".join(map(str, value))
    return text


def _broken_explanation(text: str) -> str:
    starts = [found.end() for found in _PROSE_FIELD.re.finditer(text)]
    if not starts:
        return text
    end = _FIELD_END.re.search(text, starts[-1])
    value = text[starts[-1] : end.start() if end else None]
    try:
        return str(json.loads(f'"{value}"', strict=False))
    except ValueError:
        return value


def read_confidence(reply: str) -> float | None:
    """The confidence that a reply states, from 0 to 1, or None if it states none.

    It comes from a JSON `confidence` or a line such as "Confidence: 80%". A bare number is a
    share if it is at most 1, and otherwise a percentage. Words such as "high" are not read.
    """
    reply = plain_characters(reply)
    if "confidence" not in reply.lower():
        return None
    parts = split_reply(without_thinking(reply))
    prose = plain_text("\n".join(parts.prose))
    stated = parts.confidences or [
        found[1]
        for found in _STATED.re.finditer(prose)
        if not is_reported(sentence_before(prose, found.start()))
    ]
    if not stated or not (share := _SHARE.re.match(stated[-1].strip())):
        return None
    number = float(share[1])
    whole = int(share[3]) if share[3] else 100 if share[2] or number > 1 else 1
    return number / whole if number <= whole else None
