"""Find the answer field of a JSON reply, however broken the rest of it is.

Repairing the whole object would have to guess where a reasoning with bare quotes ends. Only the
answer matters, so this looks for its key, and checks whose object that key is in.
"""

import json
from dataclasses import dataclass

from ._markup import plain_characters, plain_text
from ._options import Options
from ._pattern import Pattern
from ._prose import Force, is_reported, read_prose
from ._reading import AMBIGUOUS, NO_ANSWER, Reading

_KEYS = r"(?:(?:final|my|updated|correct|selected)[_ ]?)?(?:answer|choice|option|vote|rating)"
_OTHER_KEYS = r"response|label|letter|score|selection"
_VALUE = (
    r"""(?P<value>"(?:[^"\\\n]|\\.){0,1000}+"|'(?:[^'\\\n]|\\.){0,1000}+'|\[[^\]]{0,200}+\]"""
    r"""|[^"'{}\[\n,][^{}\n"]{0,200}+(?=["}\n]))"""
)
_TOKEN = Pattern(
    r"""(?P<open>\{)(?=\s{0,40}+(?:["'][\w -]{1,30}["']|[a-z_]{4,30}) ?:)"""
    r"""|(?:(?<=[{,])\s{0,40}+["']?|(?<=\s)["'])"""
    rf"""(?:(?P<key>{_KEYS})|{_OTHER_KEYS})["']? ?:\s{{0,40}}+{_VALUE}"""
    r"""(?P<last>\s{0,40}+,?\s{0,40}+\})?"""
    r"""|(?P<close>["'\]]\s{0,40}+,?\s{0,40}+\}|\n {0,40}+\})"""
)
_PLACEHOLDER = Pattern(r"\W*(?:letter|your \w+|x|a\W+b\W+c(?:\W+(?:or )?[d-z])*|a-[c-z])?\W*")
_LAST_SENTENCE = Pattern(r"(?s).*(?:[.!?}]\s|[^:\s]\n)(?=\s*\w)")
_NESTED = Pattern(r"""(?:["']\s?:\s*\[?|\n)\s*\Z""")


@dataclass(frozen=True)
class _Object:
    own: bool
    depth: int


def clean_answer(reply: str) -> object:
    """The `answer` of a reply that is one valid JSON object, or None."""
    if not (reply.startswith("{") and reply.endswith("}")):
        return None
    try:
        return json.loads(reply).get("answer")
    except (ValueError, RecursionError):
        return None


def read_reply(reply: str, options: Options) -> Reading:
    """Read the speaker's own answer field, or else the prose outside any object."""
    text = plain_characters(reply)
    stack: list[bool] = []
    values: list[str] = []
    spare_values: list[str] = []
    prose: list[str] = []
    after_answer = position = 0
    for token in _TOKEN.re.finditer(text):
        if token["open"]:
            if not stack:
                prose.append(text[position : token.start()])
            before = text[max(position, token.start() - 120) : token.start()]
            nested = not stack or (stack[-1] and bool(_NESTED.re.search(before)))
            stack.append(nested and not _introduces_quote(before))
        elif token["value"] and (stack[-1] if stack else token[0].lstrip()[0] in "\"'"):
            value = _unquoted(token["value"])
            if options.with_text(value) or not _PLACEHOLDER.re.fullmatch(value):
                (values if token["key"] else spare_values).append(value)
                after_answer = len(prose)
        if stack and (token["close"] or token["last"]):
            stack.pop()
            position = token.end()
    if not stack:
        prose.append(text[position:])
    if not (values or spare_values):
        return _read_value("\n".join(prose), options, field=False)
    reading = _read_value((values or spare_values)[-1], options, field=True)
    if after_answer:
        afterword = plain_text("\n".join(prose[after_answer:]))
        later = read_prose(afterword, options, at_least=Force.DECLARED)
        if later.label and later.label != reading.label:
            return AMBIGUOUS
    return reading


def _introduces_quote(before: str) -> bool:
    earlier = _LAST_SENTENCE.re.match(before)
    sentence = before[earlier.end() :] if earlier else before
    return is_reported(sentence.replace("_", " "))


def _unquoted(value: str) -> str:
    if value[0] == '"':
        try:
            return str(json.loads(value.replace("\\b", "\\\\b").replace("\\t", "\\\\t")))
        except ValueError:
            return value[1:-1]
    if value[0] in "'[":
        return value[1:-1]
    return value.rstrip(", ")


def _read_value(value: str, options: Options, *, field: bool) -> Reading:
    text = plain_text(value)
    if text in options.labels.values():
        return Reading(text)
    if labels := options.with_text(text):
        as_label = options.labels.get(text.upper(), labels[0])
        return Reading(labels[0]) if labels == [as_label] else AMBIGUOUS
    if not text:
        return NO_ANSWER
    return read_prose(f"Answer: {text}" if field else text, options)
