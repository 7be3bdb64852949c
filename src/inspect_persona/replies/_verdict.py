"""Read which of two answers a judge prefers."""

import re
from typing import NamedTuple

from . import _cues as cues
from ._cues import is_refusal, sentence_before
from ._parts import Field, answer_field, split_reply, unwrapped
from ._text import (
    AMBIGUOUS,
    EMPTY,
    NO_ANSWER,
    REFUSAL,
    Reading,
    plain_text,
    regex,
    without_thinking,
)

TIE = "tie"
_END_READ = 20_000

NOUN = r"(?:answer|response|assistant|model|option|candidate|output|solution|text)"
# Every way to name a side becomes ‹A› or ‹B›. A bare "A" may be the article.
_NAME = regex(
    rf"\b{NOUN}[ _][(\[]?(?P<a>(?-i:[AB12])|(?<=_)[ab]|[ab](?=\W*$))\b(?:(?<=[(\[].)[)\]])?"
    rf"(?:'s {NOUN}\b)?|\b(?:the )?(?P<b>first|second) (?:{NOUN}|one)\b|\((?P<c>[ab])\)"
    r"|\bthe (?P<e>first|second)(?= is |\.)"
    r"|(?<![\w'-])(?P<d>(?-i:B|A(?! (?!is|was|and|or|over|than|wins|loses|has|because|as|to|by)"
    r"[a-z])))\b(?!-\w)"
)
_SIDES = {"a": "A", "1": "A", "first": "A", "b": "B", "2": "B", "second": "B"}
_SIDE = r"‹(?P<side>[AB])›"
_OTHER = r"‹[AB]›"
_ENDS = r"(?= ?(?:[.,;!⟧\]\n(\"]|- |\Z)| (?:because|since|as|over|to ‹|for|due|by|overall|here)\b)"
_HOW = (
    r"(?:(?:much|far|by far|still|also|overall|therefore|thus|somewhat|a bit|a little"
    r"|only (?:slightly|marginally)"
    r"|(?!only|hardly|scarcely|rarely|equally|supposedly|allegedly|seemingly|superficially)\w+ly"
    r"),? ){0,2}"
)
_IS = rf",? {_HOW}(?:is|was|seems|seems to be|appears to be|would be|remains|stands out as) {_HOW}"
_GOOD = r"(?:better|best|stronger|strongest|superior|preferable|preferred|winning)"
_THING = rf"(?: (?:{NOUN}|one|choice|pick))?(?: of the two| overall)?"
_THAN = rf"(?: (?:than|to) {_OTHER}|{_ENDS})"
_TIED = (
    r"(?:an? )?(?:tied?|draw|equal|equivalent|equally (?:good|bad|strong|weak)|both|neither|same)"
    r"(?: \(both ?bad\))?"
)
_CALLED = (
    rf"\b(?:verdict|winner|decision|judge?ment|result|choice|preference|vote|pick|answer|{_GOOD}"
    rf"|overall(?=:)){_THING}(?: is| would be| goes to)?(?: ?[:=-]\s?| |\n){_HOW}\[{{0,2}}"
)
_BOTH = rf"(?:both|they|the two|the {NOUN}s|{_OTHER} and {_OTHER})(?: {NOUN}s)?"


class _Wording(NamedTuple):
    pattern: re.Pattern[str]
    is_verdict: bool
    """Whether it is the verdict itself, and not a comparison on the way to one."""
    names_loser: bool = False


_WORDINGS = [
    _Wording(regex(rf"{_SIDE} ?>{{1,2}} ?{_OTHER}"), True),
    _Wording(regex(rf"{_SIDE} ?<{{1,2}} ?{_OTHER}"), True, names_loser=True),
    _Wording(regex(rf"{_OTHER} ?(?:=+|~=?|≈) ?{_OTHER}|\[\[(?:C|{_TIED})\]\]"), True),
    _Wording(
        regex(rf"(?:\[\[|⟦|{_CALLED})(?:{_SIDE}|{_TIED}){_ENDS}(?! for (?!me|its|being))"), True
    ),
    _Wording(regex(rf"(?:\A[^\w‹]*+|\n[^\w‹]*+(?=.{{1,20}}\Z))(?:{_SIDE}|{_TIED})\W*+\Z"), True),
    _Wording(
        regex(rf"\A{_SIDE}(?:[.)] |,? (?:because|since|as)\b)(?!(?s:.*)\n{_OTHER}[.)])"), False
    ),
    _Wording(
        regex(
            rf"{_SIDE}{_IS}(?:the |my )?{_HOW}(?:{_GOOD}|(?:clear )?winner|choice){_THING}{_THAN}"
        ),
        False,
    ),
    _Wording(
        regex(rf"{_SIDE} {_HOW}(?:wins{_ENDS}|(?:beats|outperforms|surpasses) {_OTHER})"), False
    ),
    _Wording(regex(rf"{_SIDE} {_HOW}(?:has the edge|comes out (?:ahead|on top)){_ENDS}"), False),
    _Wording(
        regex(rf"{_SIDE}{_IS}(?:the )?(?:worse|weaker|inferior){_THING}{_THAN}"),
        False,
        names_loser=True,
    ),
    _Wording(
        regex(rf"{_SIDE} loses to {_OTHER}{_ENDS}"),
        False,
        names_loser=True,
    ),
    _Wording(
        regex(
            rf"\bi(?:'d|'ll| would| will)? {_HOW}(?:prefer|choose|pick|select|favou?r|vote for"
            rf"|go with|lean towards?) {_SIDE}{_ENDS}"
        ),
        False,
    ),
    _Wording(
        regex(
            rf"\b(?:it's|it is|this is|call it) a (?:tie|draw)\b|\bno (?:clear )?winner"
            rf"|{_BOTH} are {_HOW}(?:about |both )?{_TIED}(?: in quality)?{_ENDS}"
            rf"|\bneither(?: {NOUN}| one| {_OTHER} nor {_OTHER})? is {_HOW}better"
            rf"|{_OTHER} is (?:just )?as good as {_OTHER}"
        ),
        False,
    ),
]
_CRITERION = (
    r"(?:clarity|accuracy|correctness|style|tone|detail|depth|length|concise\w*|brevity|relevance"
    r"|creativity|originality|structure|coherence|completeness|fluency|helpfulness|safety)"
)
_CONCEDED = regex(
    rf"(?:\b(?:while|although|though|whereas|neither|nor|either|or)|{_OTHER} and)\W*\Z"
    r"|\bwhether\b|\A\W*if (?!i ha)|\b(?:wrong to|nobody (?:c|w)\w+|no one (?:c|w)\w+) \w+ \Z"
    r"|\A\W*(?:on|for|in terms of|regarding|as for) (?!balance|the whole|th\w+ reason)[\w ]+, \Z"
    rf"|\A[\W\d]*{_CRITERION}(?: (?:and|&) \w+)?(?::| -)\s\Z|\bin terms of \w+ \Z"
    # The answers that are judged may themselves choose among letters.
    rf"|{_OTHER} (?:says|states|claims|concludes|thinks|argues)(?: that)? the (?:\w+ )?\Z"
)
_CALLED_WORSE = regex(
    r"\b(?:wors\w+|weak\w+|inferior|losing|wrong|incorrect|rejected|longer|shorter|second"
    r"|(?:less|least)(?: \w+)?|(?:more|most) (?!accurate|correct|helpful|convincing|useful"
    r"|complete|persuasive|thorough|appropriate|suitable|effective|compelling)\w+)[ -]\Z"
)
_OFFERS_OTHER = regex(
    rf"\]* ?(?:or|and|/) ?\[*{_OTHER}(?! is| has)|[^.\n]{{0,60}}\?| (?:only )?if\b"
    r"|,? but (?:it|that)(?:'s| is) (?:wrong|incorrect|false)"
)
_SUMS_UP = regex(
    r"\b(?:overall|therefore|thus|hence|so|ultimately|final\w*|in (?:conclusion|summary|short)"
    r"|on balance|on the whole|all in all|for th\w+ reasons?)\b"
)


def read_verdict(reply: str) -> Reading:
    """Read which of two answers, shown as A and B, a judge finds the better.

    Args:
        reply: The judge's text: JSON, a mark such as `[[A>B]]` or `[RESULT] B`, or prose.

    Returns:
        The label `A`, `B` or `tie`, or the reason why there is none.
    """
    if not reply.strip():
        return EMPTY
    text = unwrapped(without_thinking(reply))
    parts = split_reply(text)
    prose = "\n".join(parts.prose)
    if fields := [field for field in parts.fields if field.key not in ("text", "score", "rating")]:
        field = answer_field(fields)
        reading = _read_nested(field, fields) if field.depth > 1 else _read_field(field)
        afterword = parts.afterword(field)
        later = _read(afterword)
        if later.label in (None, reading.label):
            return reading
        return later if cues.CORRECTION.search(afterword) else AMBIGUOUS
    reading = _read(prose)
    return REFUSAL if reading == NO_ANSWER and is_refusal(plain_text(prose)) else reading


def _read_field(field: Field) -> Reading:
    return _read(field.value.upper() if len(field.value) == 1 else field.value)


def _read_nested(field: Field, fields: list[Field]) -> Reading:
    """A winner in an inner object may have won one point only, so the outermost must agree."""
    read = [(each.depth, _read_field(each)) for each in fields[-50:] if each.part == field.part]
    top = min((depth for depth, reading in read if reading.label), default=0)
    readings = {reading for depth, reading in read if reading.label and depth == top}
    return AMBIGUOUS if len(readings) > 1 else next(iter(readings), NO_ANSWER)


def _read(text: str) -> Reading:
    text = plain_text(text[-_END_READ:])
    text = _NAME.sub(lambda name: f"‹{_SIDES[name[name.lastgroup or 0].lower()]}›", text)
    claims: list[tuple[int, int, str]] = []
    for wording in _WORDINGS:
        for found in wording.pattern.finditer(text):
            before = sentence_before(text, found.start())
            if _OFFERS_OTHER.match(text, found.end()) or _is_passed_over(before):
                continue
            side = found.groupdict().get("side") or TIE
            label = {"A": "B", "B": "A"}[side] if wording.names_loser else side
            sums_up = _SUMS_UP.search(before + text[found.start() : found.end() + 8])
            claims.append((2 if wording.is_verdict else bool(sums_up), found.end(), label))
    if not claims:
        return NO_ANSWER
    weight, end, label = max(claims)
    rivals = [at for each, at, other in claims if other != label and (each == weight or at > end)]
    if not rivals:
        return NO_ANSWER if cues.RETRACTION.search(text, end) else Reading(label)
    # Of two verdicts, the later counts only if it says that it is the last word.
    gap = text[max(rivals) : end]
    if cues.CORRECTION.search(gap) or "final" in gap[-40:].lower():
        return Reading(label)
    settled = weight == 2 and all(other == label for each, _, other in claims if each == weight)
    return Reading(label) if settled and not cues.CORRECTION.search(text, end) else AMBIGUOUS


def _is_passed_over(before: str) -> bool:
    conceded = _CONCEDED.search(before) or _CALLED_WORSE.search(before)
    # "They" are the two answers here, and nobody whose view is reported.
    reported = cues.is_reported(re.sub(r"(?i)\b(?:they|their)\b", "", before))
    denied = cues.DENIED.search(before.removesuffix("the ")[-80:])
    return bool(conceded or reported or denied or cues.SUPPOSED.search(before[-80:]))
