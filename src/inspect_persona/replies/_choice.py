"""Read a rating or a vote: the JSON's answer field if there is one, and otherwise the prose."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

from . import _cues as cues
from ._cues import is_refusal
from ._mentions import Options, prepared
from ._parts import Field, answer_field, before_next_question, split_reply, unwrapped
from ._prose import Force, read_prose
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
from ._verdict import NOUN, TIE, read_verdict


def read_option(reply: str, options: Mapping[str, str], *, strict: bool = False) -> Reading:
    """Read which point of a rating scale a reply chooses.

    Args:
        reply: The model's text, with or without its thinking.
        options: Each option's label (a letter or a digit) and text, in the order shown. On a
            scale without labels, each text is its own label.
        strict: Read only a label, an option's whole text, the two together, or JSON that holds
            one. Use it for a scale that is not in English.

    Returns:
        The chosen label, or the reason why there is none.
    """
    if (label := reply.strip()) in options:
        return Reading(label)
    read = read_strictly if strict else read_reply
    return read(reply, prepared(tuple(options.items()), scale=True))


_LETTERS = tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_TWO_ANSWERS = regex(rf"{NOUN} [a1]\|{NOUN} [b2]")


def read_vote(reply: str, choices: Sequence[str]) -> Reading:
    """Read which choice a reply votes for.

    Args:
        reply: The model's text: JSON with an `answer`, valid or not, or prose.
        choices: The choices' texts, up to 26, which are lettered from A.

    Returns:
        The chosen letter, or the reason why there is none.

    Raises:
        ValueError: If there are more choices than letters.
    """
    if len(choices) > len(_LETTERS):
        raise ValueError(f"{len(choices)} choices cannot be lettered A to Z; give at most 26.")
    letters = _LETTERS[: len(choices)]
    answer = _clean_answer(reply.strip())
    if isinstance(answer, str) and answer in letters:
        return Reading(answer)
    if _TWO_ANSWERS.fullmatch("|".join(choices)):
        verdict = read_verdict(reply)
        return AMBIGUOUS if verdict.label == TIE else verdict
    return read_reply(reply, prepared(tuple(zip(letters, choices, strict=True)), scale=False))


def _clean_answer(reply: str) -> object:
    """The `answer` of a reply that is one valid JSON object, and otherwise the reply."""
    if not (reply.startswith("{") and reply.endswith("}")):
        return reply
    try:
        return json.loads(reply).get("answer")
    except (ValueError, RecursionError):
        return reply


_PLACEHOLDER = regex(
    r"\W*+(?:letter|(?:your|the|one) \w+|x|a\W++b(?:\W++(?:or )?[c-z]){2,}|a-[c-z])?\W*+"
)


def read_reply(reply: str, options: Options) -> Reading:
    """Read a reply that no fast path could."""
    text = plain_characters(reply)
    if not text.strip():
        return EMPTY
    read = partial(_read_whole, options=options)
    return before_next_question(without_thinking(text), read, items=options.scale)


def _read_whole(text: str, options: Options) -> Reading:
    text = unwrapped(text)
    parts = split_reply(text)
    fields = [field for field in parts.fields if _is_filled_in(field, options)]
    if not fields:
        keyed = any(field.key != "text" for field in parts.fields)
        whole = not (keyed or parts.quoting or parts.cut_short)
        return _read_text(text if whole else "\n".join(parts.prose), options)

    answer = answer_field(fields)
    reading = _read_text(answer.value, options, lead="Answer: ")
    if reading.label is None:
        return reading
    for field in parts.fields:
        if (field.key, field.part, field.depth) == ("text", answer.part, answer.depth):
            labels = options.with_text(field.value)
            if labels and reading.label not in labels:
                return AMBIGUOUS

    # The prose after an object may show a change of mind.
    afterword = plain_text(parts.afterword(answer))
    later = read_prose(afterword, options, at_least=Force.DECLARED)
    corrects = cues.CORRECTION.search(afterword)
    if later.label not in (None, reading.label):
        return later if corrects else AMBIGUOUS
    return NO_ANSWER if corrects and parts.cut_short and not later.label else reading


def _is_filled_in(field: Field, options: Options) -> bool:
    """Whether a field holds more than an echo of the format, such as "A/B/C/D"."""
    if field.key == "text":
        return False
    return not _PLACEHOLDER.fullmatch(field.value) or bool(options.named_by(field.value))


def _read_text(text: str, options: Options, lead: str = "") -> Reading:
    text = plain_text(text)
    if text in options.texts:
        return Reading(text)
    if labels := options.with_text(text):
        # A lower-case "c" may be the third label or the speed of light.
        as_label = options.labels.get(text.upper(), labels[0])
        return Reading(as_label) if labels == [as_label] else AMBIGUOUS
    if label := options.named_by(text):
        return Reading(label)
    return read_prose(lead + text, options) if text else NO_ANSWER


# A reply that is an option and nothing more, which is safe to read in any language.

_LONGEST = 1000
_ANSWER_TAG = regex(r"</?(?:final_)?(?:answer|choice|option|response|rating)>")
_FENCE = regex(r"```(?:json)?")
# A sign and a decimal point are part of a number, and a question mark makes a guess of an answer.
_PIECE = regex(r"(?:(?<!\w)[-+])?\d++(?:[.,]\d++)?|[a-zà-ɏ]++|\S")


def read_strictly(reply: str, options: Options) -> Reading:
    """Read a label, an option's whole text, the two together, or JSON that holds one."""
    if not plain_characters(reply).strip():
        return EMPTY
    text = without_thinking(reply)
    value = _json_value(text)
    labels = _forms(options).get(_pieces(value)) if len(value) <= _LONGEST else None
    if labels:
        return Reading(min(labels)) if len(labels) == 1 else AMBIGUOUS
    return REFUSAL if is_refusal(text) else NO_ANSWER


def _json_value(text: str) -> str:
    """The answer of a reply that is only JSON, and otherwise the reply."""
    bare = _FENCE.sub("", plain_characters(text)).strip()
    parts = split_reply(bare)
    if parts.fields and not any(_pieces(prose[:_LONGEST]) for prose in parts.prose):
        answer = answer_field(parts.fields)
        # A label's own text, or a second object, may stand beside it but not against it.
        values = [field.value for field in parts.fields if field.key in (answer.key, "text")]
        return " ".join(dict.fromkeys([answer.value, *values]))
    try:
        # The key may be in the scale's language.
        (value,) = json.loads(bare).values()
    except (ValueError, AttributeError, RecursionError):
        return text
    return str(value) if isinstance(value, str | int) else text


def _pieces(text: str) -> tuple[str, ...]:
    """The words, numbers and symbols of a text, without its markup, punctuation or letter case."""
    text = unicodedata.normalize("NFC", plain_text(_ANSWER_TAG.sub("", text))).casefold()
    return tuple(
        piece
        for piece in _PIECE.findall(text)
        if len(piece) > 1
        or piece == "?"
        or not (unicodedata.category(piece).startswith("P") or piece in "<>=|→")
    )


@lru_cache(maxsize=256)
def _forms(options: Options) -> dict[tuple[str, ...], set[str]]:
    """Every form that a reply may take, with the labels that it names."""
    labels = {label: _pieces(label) for label in options.labels.values()}
    texts = {label: _pieces(text) for label, text in options.texts.items()}
    pairs: dict[tuple[str, ...], set[str]] = {}
    alone: dict[tuple[str, ...], set[str]] = {}
    for owner, text in texts.items():
        alone.setdefault(text, set()).add(owner)
        for label, written in labels.items():
            named = {label} if texts[label] == text else {label, owner}
            for form in (written + text, text + written):
                pairs.setdefault(form, set()).update(named)
    forms = pairs | alone | {written: {label} for label, written in labels.items()}
    forms.pop((), None)
    return forms
