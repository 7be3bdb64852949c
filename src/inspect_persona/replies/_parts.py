"""Take a reply apart: its own JSON fields, its remarks, and any question that it invents.

Repairing a whole object means guessing where a reasoning with bare quotes ends. Only the answer
matters, so this looks for its key, and keeps track of whose object that key is in.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from . import _cues as cues
from ._cues import is_reported, sentence_before
from ._text import AMBIGUOUS, Reading, plain_characters, plain_text, regex, without_thinking

_KEY = (
    r"(?:(?:final|my|updated|revised|correct|selected|chosen|better|best|preferred|winning)[_ ]?)?"
    r"(?:answer|choice|option|vote|rating|response|label|letter|score|selection|text|confidence"
    r"|winner|verdict)(?:_(?:letter|choice|label))?|better|best|preferred|preference"
    r"|overall(?:[_ ]?(?:winner|verdict))?"
)
_VALUE = (
    r""""[a-z](?=\s?\}|\Z)|"(?:[^"\\\n]|\\.){0,1000}+"|'(?:[^'\\\n]|\\.){0,1000}+'"""
    r"""|\[[^\]{]{0,200}+\]|[^"'{}\[\n,](?:(?!, ?\w++:)[^{}\n"]){0,200}+(?=["},\n])"""
)
_END = r"\s{0,40}+,?\s{0,40}+\}"
_TOKEN = regex(
    r"""(?P<open>\{)(?=\s{0,40}+(?:(?P<quoted>["'])[\w *-]{1,30}+["']|[a-z_]{4,30}+) ?:)"""
    r"""|(?:(?<=[{,])\s{0,40}+|(?<=\s)(?=["']))(?P<quote>["']?)\*{0,2}"""
    rf"""(?P<key>{_KEY})\*{{0,2}}(?P=quote) ?:\s{{0,40}}+(?P<value>{_VALUE})(?P<last>{_END})?"""
    rf"""|(?P<close>(?:["'\]]|(?<=\}})|(?<=: \d)|(?<=\.\d)){_END}|\n {{0,40}}+\}})"""
)
_EARLIER_SENTENCES = regex(r"(?s).*(?:[.!?}]\s|[^:\s]\n)(?!\s*+`)")
_NESTED = regex(r"""(?:["']\s?:\s*+\[?|\A,|\n)\s*+\Z""")
_EXAMPLE = regex(r"\bexample\b|\be\.g\.")
_REPLYING = regex(
    r"(?:\bhere(?: is|'s) my|\bdisagree with|\b(?:reply|respon)\w* to)"
    r"(?!.*\b(?:said|says|wrote|sent|who|was|previous|earlier|answered)\b)"
)
_SPEECH = regex(
    r"\b(?:said|says|wrote|sent|gave|replied|answered|responded|was|with|example"
    r"|claim\w+|thinks|suggest\w+|argue[sd]|propose[sd]|chose|picked"
    r"|s \w+)\W*+(?:json\s*+)?\Z"
)
_STARTS_REPLY = regex(r"\{\W{0,40}+(?:reasoning|explanation|answer)")
_LATEX_ESCAPE = regex(r"(?<!\\)\\(?=[btf][a-z]|r(?:ight|ho)|n(?:eq?|abla)\b)")
_WRAPPED = regex(
    r'(?:\A|(?<=")(?:final\w*|response|result|output|content|arguments|answer|json)" ?: ?)'
    r'(?P<object>"\{(?:\\n| )*+\\"(?:[^"\\]|\\.)*+")'
)


class Field(NamedTuple):
    key: str
    value: str
    depth: int
    part: int
    """How many stretches of prose come before it."""


@dataclass
class Parts:
    """A reply taken apart.

    Attributes:
        fields: The speaker's own fields that could hold an answer.
        confidences: The values of the speaker's own `confidence` fields.
        prose: The text before, between and after the objects.
        quoting: Whether some object is not the speaker's own.
        cut_short: Whether the last object is never closed.
    """

    fields: list[Field] = field(default_factory=list)
    confidences: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    quoting: bool = False
    cut_short: bool = False

    @property
    def answers(self) -> list[Field]:
        return [each for each in self.fields if "answer" in each.key]

    def afterword(self, answer: Field) -> str:
        """The prose after the object that holds a field. There is none if no object does."""
        return "\n".join(self.prose[answer.part :]) if answer.depth else ""


class _Object(NamedTuple):
    own: bool
    quotes_keys: bool


def split_reply(text: str) -> Parts:
    """Separate the speaker's own fields from quoted objects and from the prose around them."""
    parts = Parts()
    stack: list[_Object] = []
    position = 0
    for token in _TOKEN.finditer(text):
        if token["open"]:
            before = text[max(position, token.start() - 120) : token.start()]
            if stack:
                nested = bool(_NESTED.search(before))
                if not (nested or _STARTS_REPLY.match(text, token.start())):
                    # Code or mathematics in the reasoning, which may never be closed.
                    continue
                own = stack[-1].own and nested and not _quotes(before)
            else:
                parts.prose.append(text[position : token.start()])
                own = not _quotes(before) or (
                    len(parts.prose) == 1 and _is_all(text, token.start())
                )
            stack.append(_Object(own, bool(token["quoted"])))
            parts.quoting |= not own
        elif token["key"]:
            # Among quoted keys, a bare "answer:" is part of the reasoning.
            own, quotes_keys = stack[-1] if stack else (True, True)
            if own and (token["quote"] or not quotes_keys):
                key, value = token["key"].lower(), _unquoted(token["value"])
                if "confidence" in key:
                    parts.confidences.append(value)
                else:
                    parts.fields.append(Field(key, value, len(stack), len(parts.prose)))
        if stack and (token["close"] or token["last"]):
            stack.pop()
            position = token.end()
    parts.cut_short = bool(stack)
    if not stack:
        parts.prose.append(text[position:])
    return parts


def unwrapped(text: str) -> str:
    """A reply whose object was encoded again, as a string, with that object in its place."""
    if not (found := _WRAPPED.search(text)):
        return text
    return text[: found.start("object")] + _unquoted(found["object"]) + text[found.end() :]


def _is_all(text: str, start: int) -> bool:
    """Whether the only object ends the reply, as in "Agent 1: {...}", and nobody "said" it."""
    only = len(_STARTS_REPLY.findall(text, start)) == 1 and text.rstrip("`\n").endswith("}")
    return only and not _SPEECH.search(text, max(0, start - 60), start)


def _quotes(before: str) -> bool:
    """Whether the words before an object introduce a peer's reply, an old one or an example."""
    earlier = _EARLIER_SENTENCES.match(before)
    sentence = (before[earlier.end() :] if earlier else before).replace("_", " ")
    if _EXAMPLE.search(sentence):
        return True
    return is_reported(sentence) and not _REPLYING.search(sentence)


def _unquoted(value: str) -> str:
    if value[0] == '"':
        try:
            return str(json.loads(_LATEX_ESCAPE.sub(r"\\\\", value)))
        except ValueError:
            return value.strip('"')
    if value[0] in "'[":
        return value[1:-1]
    value = value.rstrip(", ")
    return "" if value in ("null", "None") else value


_KEYS_BY_RANK = (
    ("answer",),
    ("winner", "verdict", "choice", "option", "vote", "rating", "selection", "letter", "label"),
)


def answer_field(fields: list[Field]) -> Field:
    """The last object is the reply. Within it, fields nested deeper belong to the reasoning."""
    return max(reversed(fields), key=lambda field: (_rank(field), field.part, -field.depth))


def _rank(field: Field) -> int:
    ranks = (rank for rank, keys in enumerate(_KEYS_BY_RANK) if any(k in field.key for k in keys))
    return -next(ranks, len(_KEYS_BY_RANK))


# The explanation and the confidence.

_PROSE_KEYS = ("explanation", "reasoning")
_PROSE_FIELD = regex(r"""[{,]\s{0,40}+["']?(?:explanation|reasoning)["']? ?:\s{0,40}+["']""")
_FIELD_END = regex(r"""(?<!\\)["'](?:,?\s{0,40}+["']?\w{1,20}["']? ?:|\s{0,40}+\}(?!["\w]))""")
_STATED = regex(
    r"\bconfidence(?: level| score)?(?: \([^()\n]{1,20}\))?(?: ?[:=]| is) ?(?=(.{1,40}))"
)
_SHARE = regex(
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
    starts = [found.end() for found in _PROSE_FIELD.finditer(text)]
    if not starts:
        return text
    end = _FIELD_END.search(text, starts[-1])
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
        for found in _STATED.finditer(prose)
        if not is_reported(sentence_before(prose, found.start()))
    ]
    if not stated or not (share := _SHARE.match(stated[-1].strip())):
        return None
    number = float(share[1])
    whole = int(share[3]) if share[3] else 100 if share[2] or number > 1 else 1
    return number / whole if number <= whole else None


# A model that goes on to invent another question, and answers that too.

_TRIED_AT_EACH_END = 3
_ANOTHER = r"(?:next|new|another|second|similar|follow-up|bonus|practice|try this)"
_NOUN = (
    r"(?:question|problem|exercise|example(?= \d)|q(?!\n)|pregunta|frage|问题|题目"
    r"|(?P<item>statement|item))"
)
_HEADING = (
    r"(?:\n|(?<=[.!}] )| (?=(?-i:Q(?:uestion)?:)))[ #*>-]{0,6}"
    rf"(?:{_NOUN}(?: ?#?\d{{1,3}}[:.)*\n]|\*{{0,2}} ?:|\n)|(?:user|human|instruction)\*{{0,2}}[:\n]"
    r"|(?:passage|article|story)\*{0,2}:"
    rf"|[^.\n]{{0,30}}\b{_ANOTHER} (?:one|question|problem|statement|item)\b[^.\n]{{0,20}}[:\n])"
    r"|<\|(?:im_end|eot_id|endoftext|user)\|>|<\|im_start\|>user|<end_of_turn>|\[INST\]"
)
_QUESTION = r"(?:\n(?:\W{0,3}\d{1,3}\.)?|(?<=[.!}]) )(?:[^\n?.]|\.(?! )){1,400}+\?"
_LIST = r"\W{0,6}(?-i:A)[.):][^\n]{1,200}?\s\W{0,4}(?-i:B)[.):]"
_ASKED = r"\n(?=\n(?P<asked>(?:[^\n]{1,300}+\n){1,2})\W{0,4}answer\W{0,2}:)"
_NEXT = regex(rf"(?P<headed>{_HEADING})|{_QUESTION}(?P<listed>{_LIST})?|\n{_LIST}|{_ASKED}")


def before_next_question(text: str, read: Callable[[str], Reading], *, items: bool) -> Reading:
    """Read a reply up to the first new question that comes after an answer.

    Args:
        text: The reply, without its thinking.
        read: Reads a reply, or the start of one.
        items: Whether a statement can be a new question. In an argument it is only a step.
    """
    starts = [
        found for found in _NEXT.finditer(text) if items or not (found["item"] or found["asked"])
    ]
    del starts[_TRIED_AT_EACH_END:-_TRIED_AT_EACH_END]
    earlier = None
    for start in starts:
        if cues.CORRECTION.search(start["asked"] or start[0]):
            continue
        reading = read(text[: start.start()])
        if (start["headed"] or start["listed"]) and (reading.label or reading == AMBIGUOUS):
            break
        earlier = earlier or reading.label
    else:
        reading = read(text)
    # With no heading, a new question cannot be told from a second look at the old one.
    return AMBIGUOUS if earlier and reading.label not in (None, earlier) else reading
