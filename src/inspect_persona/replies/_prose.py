"""Decide which of the options that a text names is its answer."""

from dataclasses import dataclass, replace
from enum import IntEnum

from . import _cues as cues
from ._mentions import Mention, find_mentions
from ._options import Options
from ._pattern import Pattern
from ._reading import AMBIGUOUS, NO_ANSWER, REFUSAL, Reading

_CONTEXT = 120

_SENTENCE_BREAK = Pattern(r"""(?s).*(?:(?<!e\.g)[.!?]["')]? |(?<!:)\n)""")
_OPENS = Pattern(r"(?:\A|\n)\W*\Z|\A(?:\W*(?:hmm+|well|ok|okay|oh|yes|sure|honestly|\d+))+\W*\Z")
_STOPS = Pattern(r" ?(?:\Z|[^\w\s?/=]|\n|(?:because|since|as|for me|then|here|this time)\b)")
_WORD_OPENS = Pattern(
    r"(?:\A|[^\w\s]|\n|\b(?:i|i'd|i would|i do|i (?:would |'d )?(?:have|tend) to|it's|it is|that's"
    r"|that is|seems|so|but|is|be|say|with|choose|pick|select|answer|between|either)) ?\Z"
)
_WORD_STOPS = Pattern(r" (?:with (?:this|that|the statement|it)(?: statement| one)?(?! \w)|yes\b)")
_NEXT_ITEM = Pattern(r"\n(?:(?:next )?(?:statement|question|item)(?: \d+)?|user|human):")


class Force(IntEnum):
    """How firmly a mention is put forward as the answer."""

    NONE = 0
    PASSING = 1
    ALONE = 2
    DECLARED = 3


@dataclass(frozen=True)
class Claim:
    mention: Mention
    force: Force


def read_prose(text: str, options: Options, *, at_least: Force = Force.PASSING) -> Reading:
    """Read plain text: the last declared answer, or else the only one that is put forward."""
    mentions = _joined(text, _without_lists(text, find_mentions(text, options), options))
    claims = [Claim(mention, _force(text, mention, options)) for mention in mentions]
    claims = [claim for claim in claims if claim.force >= at_least]
    if claims and options.scale and (rest := _NEXT_ITEM.re.search(text, claims[0].mention.end)):
        # Small models go on to invent further items and answer those too.
        claims = [claim for claim in claims if claim.mention.start < rest.start()]
    labels = _settled(text, claims)
    if len(labels) == 1:
        return Reading(*labels)
    if cues.REFUSES.re.search(text[:2000]):
        return REFUSAL
    return AMBIGUOUS if labels else NO_ANSWER


def _settled(text: str, claims: list[Claim]) -> frozenset[str]:
    labels: frozenset[str] = frozenset()
    force, position = Force.NONE, 0
    for claim in claims:
        start = claim.mention.start
        corrects = cues.CORRECTION.re.search(text, max(position, start - _CONTEXT), start)
        if claim.force > force or claim.force == Force.DECLARED:
            labels, force = claim.mention.labels, claim.force
        elif corrects and claim.force == Force.ALONE:
            labels = claim.mention.labels
        elif corrects or claim.force == force:
            labels |= claim.mention.labels
        position = claim.mention.end
    return labels


def _without_lists(text: str, mentions: list[Mention], options: Options) -> list[Mention]:
    """Drop the options where they are only listed in order, as in an echo of the prompt."""
    order = {label: place for place, label in enumerate(options.texts)}
    runs: list[list[Mention]] = []
    expected = -1
    for mention in mentions:
        heads_line = bool(_OPENS.re.search(_sentence_before(text, mention)))
        touches = bool(runs) and mention.start - runs[-1][-1].end < 6
        if len(mention.labels) != 1 or not (heads_line or touches or mention.marked):
            continue
        place = order[min(mention.labels)]
        if place == expected and (heads_line or touches):
            runs[-1].append(mention)
        elif heads_line or mention.worded or place == 0:
            runs.append([mention])
        else:
            continue
        expected = place + 1
    listed = {mention for run in runs if len(run) >= min(3, len(order)) for mention in run}
    return [mention for mention in mentions if mention not in listed]


def _joined(text: str, mentions: list[Mention]) -> list[Mention]:
    """Make one mention of "B or C"."""
    joined: list[Mention] = []
    for mention in mentions:
        last = joined[-1] if joined else None
        if (
            last
            and cues.JOINER.re.fullmatch(text, last.end, mention.start)
            and last.labels
            and mention.labels
            and _is_alternative(text, last, mention)
        ):
            joined[-1] = replace(last, end=mention.end, labels=last.labels | mention.labels)
        else:
            joined.append(mention)
    return joined


def _is_alternative(text: str, first: Mention, second: Mention) -> bool:
    gap = text[first.end : second.start].strip()
    if gap in ("", ",", "-") and (first.lettered != second.lettered or not first.lettered):
        return gap == "" and not first.lettered and not second.lettered
    # "The answer is B, and C is wrong."
    return not cues.DENIED_AFTER.re.match(text, second.end) or not gap.startswith(",")


def _sentence_before(text: str, mention: Mention) -> str:
    before = text[max(0, mention.start - _CONTEXT) : mention.start]
    earlier = _SENTENCE_BREAK.re.match(before)
    return before[earlier.end() :] if earlier else before


def is_reported(sentence: str) -> bool:
    """Whether a sentence leads up to someone else's view, or to one that was given up."""
    reports = list(cues.REPORTED.re.finditer(sentence))
    if not reports or cues.OWN_VIEW.re.search(sentence, reports[-1].end()):
        return False
    return not _AGREES.re.search(sentence)


_AGREES = Pattern(r"\b(?:i (?:\w+ly |still |also )?(?:agree|concur|stand by|maintain)|based on)\b")


def _force(text: str, mention: Mention, options: Options) -> Force:
    before = _sentence_before(text, mention)
    after = text[mention.end : mention.end + _CONTEXT]
    stops = bool(_STOPS.re.match(after))
    praised = bool(cues.DECLARED_AFTER.re.match(after))
    if not mention.lettered and not mention.marked:
        written = text[mention.start : mention.end]
        # "Definitely not", "no doubt", "I somewhat agree": the word is there, the option is not.
        if not options.scale or " " not in written:
            if not (stops or praised or _WORD_STOPS.re.match(after)) or after[:1] in tuple("-/"):
                return Force.NONE
            if options.scale and not _WORD_OPENS.re.search(before):
                return Force.NONE
    if (
        cues.DENIED.re.search(before)
        or cues.DENIED_AFTER.re.match(after)
        or cues.SUPPOSED.re.search(before)
        or after.startswith("?")
        or is_reported(before)
    ):
        return Force.NONE
    line_before = text[max(0, mention.start - _CONTEXT) : mention.start]
    if cues.DECLARED.re.search(line_before) or praised:
        return Force.DECLARED if mention.labels or mention.marked or stops else Force.NONE
    if not mention.labels:
        return Force.NONE
    if not options.scale and not (mention.marked and mention.lettered):
        alone = not before and after[:1] in ("", ".", "\n") and mention.start == 0
        return Force.ALONE if alone else Force.NONE
    if stops and (_OPENS.re.search(before) or cues.CONCLUDED.re.search(before)):
        return Force.ALONE
    return Force.PASSING
