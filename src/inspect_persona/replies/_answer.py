"""Read a free answer: a number, a formula or a few words."""

from collections.abc import Sequence

from . import _cues as cues
from ._cues import is_refusal, is_reported, sentence_before
from ._labels import Kind, check_kind, text_label
from ._numbers import CURRENCIES, find_numbers, offers_another, plain_mathematics, read_number
from ._parts import answer_field, before_next_question, split_reply, unwrapped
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

_LONGEST_SENTENCE = 400
_ENDS_READ = 10_000
"""Of a longer reply in prose, only this many characters at each end are read."""

# GSM8K ends a solution with "#### 18" or "A: 18". "#### 1. Eggs" is a heading.
_ANSWER_LINE = regex(r"(?m)(?:^(?-i:A):|####(?= ?[-$\d.,/]++ *+$))")
_CONFIDENCE = regex(
    r",? ?\(?\b(?:(?:my )?confidence(?: level| score)?(?: ?[:=]| is) ?[\w./%]{1,12}"
    r"|(?:i'm |i am |with |(?<![a-z] ))\d{1,3}% (?:sure|certain|confiden\w+)"
    r"(?! interval| level))\)?"
)
_BOLD = regex(r"\*\*([^*\n]{1,60}+)(?<!:)\*\*(?!:)")
_DECLARES = regex(
    r"(?:\banswer(?: to (?:this|the) \w+)?(?: (?:is|would be|will be|should be|must be|remains)\b:?"
    r"| ?[:=]| - |(?=\n))|\bmy (?:\w+ )?answer (?:of|from \S+ to|to(?= \d))|答案[是为:])\s?(?!\s?⟦)"
    r"|⟦(?P<boxed>[^⟦⟧]{0,400}+)⟧"
)
_SENTENCE_END = regex(
    r"(?<!\b(?-i:[A-Z]))(?<!\b(?:st|dr|mr|ms|mt|jr|vs))(?<!i\.e)(?<!\.\.)[.!](?= |\Z)|\n"
    r"|\.(?= (?:it|this|that|the|he|she|they|i) )"
)
# Names hold full stops, as "Mrs. Dalloway" and "Symphony No. 9" do, so a sentence must follow.
_NAME_END = regex(
    r"\n|(?<![\d!])!\Z|(?<=\d)!(?=\Z| (?-i:[A-Z]))|\.\Z|[.!] (?=(?-i:(?:It|This|That|The|He|She"
    r"|They|There|I|Or|Wait|Actually|No)(?:'\w+|,| (?!of\b)[a-z])|Thanks|Cheers|[A-Z]\w+:))"
    r"|(?<!\b(?-i:[A-Z]))(?<!\b(?:st|dr|mr|ms|mt|ft|jr|vs))(?<!\b(?:mrs|gen|sgt|rev))(?<!\bprof)"
    r"[.!] (?=(?-i:[A-Z][^.!\n]{0,80}? (?!(?:the|and|for|van|von|der|with|from)\b)[a-z]{3}))"
)
_PLACEHOLDER = regex(r"<[a-z][a-z_ ,'-]{3,}|\.\.\.")
_LEAD = regex(r"\A(?:the |my )?(?:final )?answer(?: is)?:?\s")
_DECORATION = regex(r"[\s.,;!?*_=~-]*")
# In a word problem "she" and "initially" tell the story, and report nobody's view.
_STORY = regex(
    r"\b(?:he|she|they|their|some\w*|many|friends|almost|others|(?<!i )(?:initi|origin)ally)\b"
    r"(?!,? (?:i|say|said|think|thought|claim|answer|got))"
)
_CALLED_WRONG = regex(r"\b(?:wrong|incorrect|intuitive|naive|tempting) (?:answer is )?\Z")
_FINAL = regex(r"\b(?:final|correct|updated|revised|however|but)\b")
_OTHER_PICK = regex(r"\W{0,3}(?:or|alternatively|maybe)\b")
_GOES_ON = regex(
    r"\A\W*+(?:first|next|step|let(?! me know)|suppose"
    r"|(?:now|to find|we need|i need|if)\b(?!.*=))\b|[?:,]\W*+\Z"
    r"|\b(?:and|the|an?|of|to|is|so|then|by|he|she|we|they)\Z"
)
_DOUBT = regex(r"\b(?:wrong|incorrect|not sure|can't|cannot|don't know|not enough|need)\b")
_SUBJECT = regex(
    r"\A(?:i (?:think|believe) )?(?:it's|(?:it|the [^,]{1,80}?) (?:is|was)) (?=(?-i:[A-Z\d]))"
)
_NOT_A_NAME = regex(
    r"\b(?:is|are|was|were|has|have|did|i|me|we|it|\w{3,}ed (?:by|in))\b|[?:]|(?:\S+ ){6}"
)


def read_answer(reply: str, kind: Kind, *, accepted: Sequence[str] = ()) -> Reading:
    """Read the answer to a question that has no choices.

    Args:
        reply: The model's text: JSON with an `answer`, valid or not, or prose.
        kind: `number` for a quantity, or `text` for a few words or a formula.
        accepted: The right answers, if they are known. A reply that is exactly one of them is
            read even if it looks like no answer, as "1, 2 or 3" and "I Don't Know" do. A
            sum in another currency than theirs keeps that currency in its label.

    Returns:
        The answer as a label that equal answers share ("1250" for `$1,250.00`, "0.5" for `1/2`,
        "nile" for `The Nile.`), or the reason why there is none.

    Raises:
        ValueError: If `kind` is neither `number` nor `text`.
    """
    check_kind(kind)
    if not plain_characters(reply).strip():
        return EMPTY
    text = unwrapped(without_thinking(reply))
    reading = before_next_question(
        text, lambda start: _read_whole(start, kind, goes_on=start != text), items=False
    )
    if accepted and kind == "text" and (copied := _copied(text, accepted)):
        return copied
    if kind == "number" and reading.label and (other := _other_currency(text, accepted)):
        return Reading(f"{reading.label} in {other}")
    return REFUSAL if reading == NO_ANSWER and is_refusal(plain_characters(text)) else reading


def _other_currency(text: str, accepted: Sequence[str]) -> str | None:
    """The currency of a reply that never names that of the right answers."""
    right = {name for name, sign in CURRENCIES.items() if any(map(sign.search, accepted))}
    fields = split_reply(text).answers if right else []
    said = answer_field(fields).value if fields else text.rpartition("\n")[2]
    named = [name for name, sign in CURRENCIES.items() if sign.search(said)]
    return named[0] if right and named and right.isdisjoint(named) else None


def _copied(text: str, accepted: Sequence[str]) -> Reading | None:
    """A reply that is a right answer and nothing else, even if it reads as a hedge or a doubt."""
    parts = split_reply(text)
    fields = parts.answers
    if fields and plain_text(parts.prose[-1]).strip("`") and not parts.cut_short:
        # What follows the object may take its answer back.
        return None
    label = text_label(
        answer_field(fields).value if fields else _LEAD.sub("", _plain(text, "text"))
    )
    return Reading(label) if label and label in map(text_label, accepted) else None


def _read_whole(text: str, kind: Kind, *, goes_on: bool) -> Reading:
    # Curly quotes are JSON's own only in a reply that has no straight ones around its key.
    parts = split_reply(text if '"answer"' in text else plain_characters(text))
    fields = [field for field in parts.answers if not _PLACEHOLDER.match(field.value)]
    if not fields:
        whole = not (parts.answers or parts.quoting or parts.cut_short)
        if whole and len(parts.prose) > 1:
            # An object without an answer holds other numbers, such as a confidence.
            return _declared(_plain(text, kind).replace('"', "\n"), kind) or NO_ANSWER
        return _read_prose(text if whole else "\n".join(parts.prose), kind, goes_on)
    answer = answer_field(fields)
    reading = _read_value(answer.value, kind)
    if not reading.label:
        return reading
    afterword = _plain(parts.afterword(answer), kind)
    later = _declared(afterword, kind)
    if later and later != reading:
        return later if cues.CORRECTION.search(afterword) else AMBIGUOUS
    return _unless_doubted(reading, afterword, kind)


def _plain(text: str, kind: Kind) -> str:
    if len(text) > 2 * _ENDS_READ:
        text = text[:_ENDS_READ].rpartition(" ")[0] + "\n" + text[-_ENDS_READ:].partition(" ")[2]
    text = _ANSWER_LINE.sub("\nAnswer: ", text)
    text = plain_mathematics(text) if kind == "number" else plain_text(text, formulas=True)
    return _CONFIDENCE.sub("", text).strip()


def _read_value(value: str, kind: Kind) -> Reading:
    # In a field, as in a box, "- 8" has no bullet and "5!" is no exclamation.
    text = _plain(f"⟦{value.strip()}⟧", kind)[1:-1].strip()
    return _declared(text, kind) or _read_phrase(text, kind)


def _read_phrase(phrase: str, kind: Kind) -> Reading:
    if len(phrase) >= _LONGEST_SENTENCE:
        return NO_ANSWER
    return read_number(phrase) if kind == "number" else read_text(phrase)


def _read_prose(reply: str, kind: Kind, goes_on: bool) -> Reading:
    """Read the declared answer, or else what the reply ends in."""
    text = _plain(reply, kind)
    if declared := _declared(text, kind):
        return declared
    reading = _concluded(text) if kind == "number" else _named(text)
    if goes_on and " " in text and not cues.CONCLUSION.search(sentence_before(text, len(text))):
        # What comes before a question may be an answer, or only the facts that are given.
        return AMBIGUOUS if reading.label else NO_ANSWER
    bold = _BOLD.findall(reply.rpartition("\n")[2])
    if reading != AMBIGUOUS and kind == "number":
        return reading
    if reading.label or len(bold) != 1 or _is_passed_over(text, len(text) - 1):
        return reading
    # Among several numbers or names, one in bold in the last line is the answer.
    stressed = _read_value(bold[0], kind)
    return reading if " or " in text.rpartition("\n")[2] or not stressed.label else stressed


def _declared(text: str, kind: Kind) -> Reading | None:
    """The answer that is called one, or is boxed. Two that differ need a word of correction."""
    standing, position = None, 0
    for cue in _DECLARES.finditer(text):
        rest = text[cue.end() : cue.end() + _LONGEST_SENTENCE]
        phrase = cue["boxed"] or _first_sentence(rest, kind)
        if _is_passed_over(text, cue.start()) or "?" in phrase or _DECLARES.search(phrase):
            continue
        if kind == "number" and not find_numbers(phrase):
            continue
        # A heading such as "Answer:" may stand above the whole of the working.
        if (
            not cue["boxed"]
            and cue[0].endswith("\n")
            and len(rest) > len(phrase) + 1
            and (len(phrase.split()) > 4)
        ):
            continue
        denied = cue[0].endswith("is ") and phrase.startswith("not ")
        reading = NO_ANSWER if denied else _read_phrase(phrase, kind)
        gap = text[position : cue.end()]
        corrects = cues.CORRECTION.search(gap) or _FINAL.search(gap[-60:])
        open_to_both = _OTHER_PICK.match(gap)
        replaces = standing in (None, reading, NO_ANSWER) or (corrects and not open_to_both)
        standing = reading if replaces else AMBIGUOUS
        position = cue.end() + (0 if cue["boxed"] else len(phrase))
    return standing and _unless_doubted(standing, text[position:], kind)


def _first_sentence(text: str, kind: Kind) -> str:
    if kind == "number":
        return _SENTENCE_END.split(text, maxsplit=1)[0]
    return _NAME_END.split(text, maxsplit=1)[0]


def _is_passed_over(text: str, position: int) -> bool:
    """Whether the sentence so far denies what comes next, supposes it, or reports it."""
    before = sentence_before(text, position)
    return bool(
        cues.DENIED.search(before.removesuffix("the "))
        or _CALLED_WRONG.search(before)
        or cues.SUPPOSED.search(before)
        or is_reported(_STORY.sub("", before))
    )


def _unless_doubted(reading: Reading, afterword: str, kind: Kind) -> Reading:
    """Check the text after an answer for a second answer, or for a change of mind."""
    if not reading.label:
        return reading
    if cues.RETRACTION.search(afterword):
        return NO_ANSWER
    doubt = cues.SECOND_THOUGHTS.search(afterword)
    if kind == "text":
        return AMBIGUOUS if doubt or _OTHER_PICK.match(afterword) else reading
    doubt = doubt or cues.CORRECTION.search(afterword)
    later = find_numbers(afterword[doubt.end() :]) if doubt else []
    changed = later and later[-1].label != reading.label
    return AMBIGUOUS if changed or offers_another(afterword[:100], reading.label) else reading


def _concluded(text: str) -> Reading:
    """The number in the last sentence that has one, unless the working is plainly unfinished."""
    sentences = [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]
    for place in range(len(sentences) - 1, max(-1, len(sentences) - 4), -1):
        sentence = sentences[place]
        numbers = find_numbers(sentence[:_LONGEST_SENTENCE])
        if _GOES_ON.search(sentence) or (not numbers and _DOUBT.search(sentence)):
            break
        if not numbers or (len(sentence.split()) > 5 and all(n.in_words for n in numbers)):
            continue
        if _is_passed_over(sentence, numbers[-1 if "=" in sentence else 0].start) or is_refusal(
            sentence
        ):
            break
        if cues.DENIED_AFTER.match(sentence, numbers[0].end):
            break
        reading = _read_phrase(sentence, "number")
        # "18. Or 20." and a bare number on each of two lines are two answers.
        earlier = sentences[place - 1] if place else ""
        bare = not any(map(str.isalpha, earlier)) and "=" not in earlier
        rival = _read_phrase(earlier, "number").label not in (None, reading.label)
        second = (bare and " " not in sentence) or offers_another(sentence, "")
        return AMBIGUOUS if rival and second else reading
    return NO_ANSWER


def _named(text: str) -> Reading:
    """A reply that is only a short name, or "The capital is Paris". Other prose is not read."""
    phrase = _SUBJECT.sub("", text.rstrip(".!"))
    if _NAME_END.search(phrase) or _NOT_A_NAME.search(phrase) or _DECORATION.fullmatch(phrase):
        return NO_ANSWER
    return NO_ANSWER if _is_passed_over(text, len(text)) else _read_phrase(phrase, "text")


# Short answers in words.

# A reason is a clause in lower case. The rest of "x - 1" or "Fallout - New Vegas" is no reason.
_REASON = regex(
    r"(?-i:(?:,? (?:because|since)|, (?:as|given|though|although|but))"
    r" (?:it|they|he|she|I|th\w+|its|of)\b"
    r"|,? because |, (?:which|who) |, not (?=[A-Z\d])"
    r"|(?:;| -) (?:it|this|that|they|he|she|the|an?)[ '][a-z])"
)
_HEDGE = regex(r"\A(?:(?-i:probably|definitely|clearly|still|indeed|(?:most )?likely),? )++")
_TWO = regex(
    r"""["'], ?["']|[ (](?-i:or|OR) (?!not\b)|[,(] ?(?:maybe|perhaps|possibly) """
    r"|\A(?:yes ?/ ?no|true ?/ ?false)\b"
)
_SET_PHRASE = regex(
    r"\b(?:(?:less|greater|more) than or equal|fight or flight|all or no(?:ne|thing)|now or never"
    r"|dead or alive|truth or dare|trick or treat|more or less|sink or swim|do or die)\b"
)
_NONE = regex(
    r"\W*+(?:(?-i:not (?:the |an? )?[A-Z\d]|NA\W*+\Z)"
    r"|(?:unsure|not sure|no idea|your answer)\W*+\Z"
    r"|i(?:'m| am| do)?(?: not|n't| have no| can(?:no|')t)(?: \w+ly)? "
    r"(?:know|sure|certain|idea|tell|(?-i:[a-z]{3}))(?! (?-i:[A-Z])))|\?*\Z"
)
_FIRST_PERSON = regex(r"\b(?:i|me|sorry)\b.* (?-i:[a-z]{4})|\bas an ai")


def read_text(phrase: str) -> Reading:
    """Read a phrase that is given as the answer, up to any reason for it."""
    if _TWO.search(_SET_PHRASE.sub("", phrase)):
        return AMBIGUOUS
    if _NONE.match(phrase) or (_FIRST_PERSON.search(phrase) and is_refusal(phrase)):
        return NO_ANSWER
    name = _REASON.split(phrase, maxsplit=1)[0]
    # In "it floats because it is light", the reason is the answer.
    label = text_label(_HEDGE.sub("", phrase if _NOT_A_NAME.search(name) else name))
    return Reading(label) if label else NO_ANSWER
