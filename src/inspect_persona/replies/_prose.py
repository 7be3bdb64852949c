"""Decide which of the options that a text names is its answer."""

import re
from dataclasses import replace
from enum import IntEnum

from . import _cues as cues
from ._cues import CONTEXT, is_refusal, is_reported, sentence_before
from ._mentions import MEANS, OFFERS, Mention, Options, find_mentions
from ._text import AMBIGUOUS, NO_ANSWER, REFUSAL, Reading, regex

_REST_OF_SENTENCE = regex(r"[.!?](?!\w)|\n")
_SPEAKER = regex(r"""\b[a-z]\)|\b(?:assistant|answer|hmm+|ok(?:ay)?|(?:\w+ \d++|\w+"):)""")
_OTHER_SCRIPT = regex(r"[\u0400-\u0fff\u3040-\ud7af]")
_OPENS = regex(r"(?:\A|\n)(?:\W*+(?:hmm+|well|okay|ok|oh|yes|sure|honestly|\d++)){0,3}\W*+\Z")
_ENDS_CLAUSE = regex(
    r" ?(?:\Z|[^\w\s?/=]|\n"
    r"|(?:because|since|as|for (?:me|this|sure)|from me|on this|then|here|this time|overall"
    r"|instead|too)\b)"
)
_ENDS_SENTENCE = regex(r" ?(?:⟧|[.!](?!\w)|\n|\Z)")
_ENDS_CHOICE = regex(
    r" ?(?:⟧|[.;](?!\w)|(?<!\d)!|\n|\Z)| \(\w{3}| - [a-z]{2}"
    r"|,? (?:because|since|as|which|not|given|due|instead|too)\b"
)
_BEFORE_WORD = regex(
    r"(?:\A|[^\w\s]|\n|\b(?:i|i'd|i would|i do|i(?: would|'d)? (?:have|tend) to|it's|that's|seems"
    r"|so|but|is|be|say|with|choose|pick|select|answer|between|either|most|just)) ?\Z"
)
_AFTER_WORD = regex(
    r" (?:with (?:this|that|the|it)(?: statement| one| description)?(?! (?!because|since|as)\w)"
    r"|yes\b|fits\b)"
)
_REVERSES_WORD = regex(r"[-/]\w|\W{1,4}not\W*(?:\n|\Z)")
_IF = regex(r",? (?:only )?if (?!i (?:had|have) to|i must|i'm (?:being )?honest)")
_BEFORE_LABEL = regex(
    r"(?:\A|[^\w\s]|\b(?:is|it's|be|i'm(?: at)?|i am|probably|definitely|maybe|perhaps|likely|but"
    r"|so|though|around|take|down for|with|towards?|closer to|closest to|like|think|guess|believe"
    r"|prefer|actually|mostly|honestly|just|clearly|solid|firm|put|mark|(?<!far )as|number"
    r"|about|yet|(?:pick|choos|select|say)(?:ing)?)(?: an?(?: \w+)?)?) ?\Z"
)
_BEFORE_ASIDE = regex(r"\b(?:an?|the|my|near|beyond|above|below|past|and|or|of|in|between) \Z")
_VERB = regex(r" (?:is|was|would|could|might|may|seems|feels|sounds|means|implies|suggests)\b")
_FITS = regex(
    r" (?:(?:is|would|be|seems|feels|sounds|comes|looks|probably|about|the|an?|more|most|pretty"
    r"|fairly|quite|like|just|to|also|equally) ){0,4}"
    r"(?:fit|suit|clos|right|best|better|fair|accurate|describ|sums|honest|true|apt|appropriate"
    r"|reasonable|me\b|good|works|captur|match|reflect|applies|correct|obvious|natural|it is|one\b)"
    r"(?![^.,;\n]{0,30}\b(?:someone|people|person|others|if)\b)"
)
_EQUATES = regex(r"(?:\b(?:is|are|be|was|it's|get|equals)|[=:]) (?:the )?\Z")


class Force(IntEnum):
    NONE = 0
    NAMED = 1
    """Not turned down. It casts doubt on an answer in passing, but is none itself."""
    PASSING = 2
    """Said of the statement within a sentence: "that is very accurate for me"."""
    ALONE = 3
    """A sentence or a line by itself."""
    CONCLUDED = 4
    """What an argument ends in: "so B"."""
    DECLARED = 5
    """Called the answer: "Answer: B", "I choose B"."""


def force_of(text: str, mention: Mention, options: Options) -> Force:
    """Judge one mention by the sentence that it stands in."""
    before = sentence_before(text, mention.start)
    after = text[mention.end : mention.end + CONTEXT]
    praised = cues.DECLARED_AFTER.match(after)
    if not (mention.lettered or praised or _is_whole_option(text, mention, before, options)):
        return Force.NONE
    declared = is_declared(text, mention)
    # In "Answer: (A) Venus is not a moon" the denial is the answer's content.
    restated = declared and mention.lettered and mention.worded
    if (
        after.startswith("?")
        or (cues.DENIED_AFTER.match(after) and not restated)
        or (options.scale and not mention.lettered and cues.NEGATED_CLAUSE.search(before))
        or cues.DENIED.search(before[-80:])
        or cues.SUPPOSED.search(before[-80:])
        or is_reported(before)
    ):
        return Force.NONE
    ends_clause = bool(_ENDS_CLAUSE.match(after))
    if not mention.labels:
        # Declaring an option that is not on offer withdraws any earlier answer.
        return Force.DECLARED if ends_clause and declared else Force.NONE
    if not (praised or (declared and (ends_clause or mention.marked))) and _is_foreign(
        text, mention
    ):
        return Force.NAMED
    if praised or declared:
        rest = after[praised.end() :] if praised else after
        if cues.IMAGINED.search(before) or _IF.match(rest):
            return Force.PASSING
        # Asked which statement is false, a model calls each of the others correct.
        only_true = not declared and praised and praised[0].endswith(("correct", "right"))
        return Force.CONCLUDED if only_true else Force.DECLARED
    if not options.scale:
        return _undeclared_vote(text, mention, before, after)
    if ends_clause and opens_sentence(before):
        return Force.ALONE
    if ends_clause and cues.CONCLUDED.search(before[-80:]):
        return Force.CONCLUDED
    if _FITS.match(after):
        return Force.PASSING
    if mention.lettered and _VERB.match(after):
        # "A would be a lie", "option E is for hermits".
        return Force.NAMED
    if mention.worded or mention.marked:
        return Force.PASSING
    if _BEFORE_LABEL.search(before) and (ends_clause or not options.digits):
        return Force.PASSING
    if ends_clause and not options.digits and not _is_aside(before):
        return Force.PASSING
    # "I have 2 or 3": a number in passing is seldom a rating.
    return Force.NONE if options.digits and len(mention.labels) == 1 else Force.NAMED


def _is_foreign(text: str, mention: Mention) -> bool:
    """Whether a mention stands among words that may not be English, and so could deny it unseen."""
    rest = _REST_OF_SENTENCE.split(text[mention.end : mention.end + CONTEXT], maxsplit=1)[0]
    words = _SPEAKER.sub("", f"{sentence_before(text, mention.start)} {rest}")
    unknown = any(map(str.isalpha, words)) and not cues.ENGLISH.search(words)
    return unknown or bool(_OTHER_SCRIPT.search(words))


def _is_aside(before: str) -> bool:
    return bool(_BEFORE_ASIDE.search(before) or cues.NEGATED_CLAUSE.search(before))


def _undeclared_vote(text: str, mention: Mention, before: str, after: str) -> Force:
    """Reasoning names every choice in turn, so a vote needs a place that only an answer has."""
    ends_sentence = bool(_ENDS_SENTENCE.match(after))
    ends_reply = ends_sentence and len(after) < 4
    concludes = bool(cues.CONCLUSION.search(before))
    if mention.start == 0 and (ends_sentence or (mention.lettered and _answers_first(text, after))):
        return Force.ALONE
    if not mention.lettered:
        only_sentence = len(before) == mention.start
        if ends_reply and (concludes or only_sentence) and _EQUATES.search(before):
            return Force.PASSING
        return Force.PASSING if ends_reply and not before else Force.NONE
    if mention.marked and concludes:
        return Force.CONCLUDED
    if ends_sentence and (mention.marked or opens_sentence(before)):
        return Force.CONCLUDED if ends_reply and not before else Force.ALONE
    if _ENDS_CHOICE.match(after) and cues.CONCLUDED.search(before[-80:]):
        return Force.PASSING
    return Force.NONE


def _answers_first(text: str, after: str) -> bool:
    """Whether a reply opens as "B, because" or "B) the red one", and not as "Option A has"."""
    return not after.startswith(":") and (")" in text[:3] or bool(_ENDS_CLAUSE.match(after)))


def _is_whole_option(text: str, mention: Mention, before: str, options: Options) -> bool:
    """In "definitely not", "no doubt" or "4 times 2" the words are there, the option is not."""
    if options.scale and " " in text[mention.start : mention.end].replace("-", " "):
        return True
    if mention.marked:
        return not text.startswith(" not", mention.end)
    if not options.scale:
        signed = before.endswith(("-", ".")) and text[mention.start].isdigit()
        return not signed and bool(_ENDS_CHOICE.match(text, mention.end))
    after = text[mention.end : mention.end + CONTEXT]
    return bool(
        _BEFORE_WORD.search(before[-30:])
        and (_ENDS_CLAUSE.match(after) or _AFTER_WORD.match(after))
        and not _REVERSES_WORD.match(after)
    )


def opens_sentence(before: str) -> bool:
    return bool(_OPENS.search(before))


def is_declared(text: str, mention: Mention) -> bool:
    return bool(cues.DECLARED.search(text, max(0, mention.start - CONTEXT), mention.start))


# Mentions that belong together: an echo of the options, or "B or C".

_OR = regex(
    r"[ ,⟦⟧]{0,3}(?:(?:or|and|and/or|vs\.?|then|followed by|[/&|+~]|(?<=[^ ])-(?! )|to)[ ,⟦]{0,2}"
    r"(?:(?:maybe|perhaps|possibly|probably|even|also|sometimes|an?) ){0,2})"
    rf"|[,.;]? \(?(?:(?:but|(?:al)?though|or|and) )?{OFFERS},? (?:(?:more like|even) )?(?:an? )?"
    r"|\. or (?:an? )?| \(or "
    r"| (?:at|in|on|when|with) [^.,\n]{1,30}(?:,| and| but| or|, and|, but) "
)
_IN_LEGEND = regex(r"(?:(?!\b(?:or|but|so|not)\b)[^.\n]){0,40}(?:\.{3} ?|\n(?:- )?)?")
_AS_GOOD = regex(
    r" (?:(?:is|would|could|might|seems|be) ){0,2}"
    r"(?:just as|equally|also (?:fit|work|poss|appl|be))"
    r"| (?:fits|works|applies|is possible) (?:too|as well|equally|just as)"
)
_TO = regex(r"-| to | through ")
# "(A) heat and (C) light": the choices are paraphrased between their labels.
_WORDS_THEN_OR = regex(
    r" (?:(?!\b(?:because|since|as|while|which|but|not|is|than)\b)[^.;\n]){1,150}(?:,| and| or) ⟦?"
)


def without_echoes(text: str, mentions: list[Mention], options: Options) -> list[Mention]:
    """Drop the options where they are only gone through in order."""
    mentions = without_definitions(text, mentions, options) if options.scale else mentions
    order = {label: place for place, label in enumerate(options.texts)}
    runs: list[list[Mention]] = []
    expected = -1
    for mention in mentions:
        if len(mention.labels) != 1 or not (options.scale or mention.lettered):
            continue
        place = order[min(mention.labels)]
        opens = opens_sentence(sentence_before(text, mention.start))
        last = runs[-1][-1] if runs else None
        if last and not options.scale and _repeats(text, last, mention):
            runs[-1].append(mention)
        elif last and place == expected and (opens or _adjoins(last, mention, options)):
            if is_declared(text, mention) and not is_declared(text, last):
                continue
            runs[-1].append(mention)
        elif opens or place == 0:
            runs.append([mention])
        else:
            continue
        expected = place + 1
    echoes = [run for run in runs if _is_echo(text, run, options)]
    listed = {mention for run in echoes for mention in run}
    return [mention for mention in mentions if mention not in listed]


def without_definitions(text: str, mentions: list[Mention], options: Options) -> list[Mention]:
    """Drop a run of mentions that says what both ends of a scale mean: "1 = never, 7 = always"."""
    order = list(options.texts)
    ends = {frozenset(order[:1]), frozenset(order[-1:])}
    runs: list[list[Mention]] = [[]]
    for mention in mentions:
        defined = mention.lettered and (mention.worded or MEANS.match(text, mention.end))
        last = runs[-1][-1] if runs[-1] else None
        complete = last and {runs[-1][0].labels, last.labels} == ends
        if (
            defined
            and last
            and not complete
            and _IN_LEGEND.fullmatch(text, last.end, mention.start)
        ):
            runs[-1].append(mention)
        elif defined:
            runs.append([] if is_declared(text, mention) else [mention])
    legends = [run for run in runs if run and {run[0].labels, run[-1].labels} == ends]
    listed = {mention for run in legends for mention in run}
    return [mention for mention in mentions if mention not in listed]


def _repeats(text: str, first: Mention, second: Mention) -> bool:
    """Whether a line that discusses one choice ends by tagging it again: "A) ... (A)"."""
    same_line = text.find("\n", first.end, second.start) < 0
    return first.labels == second.labels and same_line and not is_declared(text, second)


def _is_echo(text: str, run: list[Mention], options: Options) -> bool:
    named = len({mention.labels for mention in run})
    return named >= min(3, len(options.texts)) and not _is_choice(text, run)


def _adjoins(first: Mention, second: Mention, options: Options) -> bool:
    # In a vote, a bare "(A, B, C)" is several answers.
    return second.start - first.end < 6 and (options.scale or second.worded)


def _is_choice(text: str, run: list[Mention]) -> bool:
    """Whether this is "A or B", or "Answer: A ... Answer: B", where there are just two options."""
    first, second = run[0], run[-1]
    return len(run) == 2 and bool(
        _OR.fullmatch(text, first.end, second.start) or is_declared(text, second)
    )


def with_alternatives_joined(text: str, mentions: list[Mention], options: Options) -> list[Mention]:
    """Make one mention, with both labels, of "B or C", and none of "from A to E"."""
    order = list(options.texts)
    joined: list[Mention] = []
    for mention in mentions:
        last = joined[-1] if joined else None
        if (
            last
            and _is_range(text, last, mention)
            and last.labels | mention.labels == {order[0], order[-1]}
        ):
            joined.pop()
        elif last and _are_alternatives(text, last, mention):
            labels = last.labels | (mention.labels or {"?"})
            joined[-1] = replace(last, end=mention.end, labels=labels)
        else:
            joined.append(mention)
    return joined


def _is_range(text: str, first: Mention, second: Mention) -> bool:
    return bool(_TO.fullmatch(text, first.end, second.start)) and not _is_change(text, first)


def _is_change(text: str, first: Mention) -> bool:
    return bool(cues.CHANGED_FROM.search(text, max(0, first.start - 60), first.start))


def _are_alternatives(text: str, first: Mention, second: Mention) -> bool:
    if second.start - first.end > 160 or not first.labels or first.labels == second.labels:
        return False
    gap = text[first.end : second.start]
    if not second.labels:
        return gap in ("/", " or ") and text[second.start : second.end] != "I"
    # "The answer is B, and C is wrong."
    if gap.startswith(",") and cues.DENIED_AFTER.match(text, second.end):
        return False
    if len(gap) < 15 and _AS_GOOD.match(text, second.end):
        return True
    if gap == " to " and _is_change(text, first):
        return False
    if gap == "\n":
        return first.start == 0 and second.end >= len(text) - 1 and not first.worded
    if gap in (" ", ",", ", ", "-", "; "):
        return first.lettered == second.lettered and (first.lettered or gap != ", ")
    if first.marked and second.marked and second.lettered and _WORDS_THEN_OR.fullmatch(gap):
        return True
    return bool(_OR.fullmatch(gap))


# From the mentions to one answer.

_PLACEHOLDER_BEFORE_ANSWER = regex(
    r"(?-i:\(X\))(?:[ :=]{0,3}(?=(?:option )?\(?(?-i:[A-W])\b)|(?<=\n\(X\)) (?=\w))"
)
_COMPARED = regex(r"\[\[ ?([a-z]) ?([<>=~]{1,2}) ?([a-z]) ?\]\]")
_PLACEHOLDER = regex(r" ?\((?-i:X)\)")


def _as_box(marked: re.Match[str]) -> str:
    first, sign, second = marked.groups()
    winner = {">": first, "<": second}.get(sign[0], f"{first} or {second}")
    return f"⟦{winner}⟧"


def read_prose(text: str, options: Options, *, at_least: Force = Force.NAMED) -> Reading:
    """Read plain text: the last declared answer, or else the only one that is put forward."""
    text = _COMPARED.sub(_as_box, text)
    if "X" not in options.labels:
        # Told to answer as "(X)", many models write "(X) B".
        text = _PLACEHOLDER.sub("", _PLACEHOLDER_BEFORE_ANSWER.sub("⟦", text))
    mentions = without_echoes(text, find_mentions(text, options), options)
    claims = [
        (mention, force)
        for mention in with_alternatives_joined(text, mentions, options)
        if (force := force_of(text, mention, options)) >= at_least
    ]
    labels, force = _settled(text, claims, options)
    if len(labels) == 1 and _stands(text, claims[-1][0], force, options):
        # A change of mind that cannot be read still unseats the answer before it.
        doubt = cues.SECOND_THOUGHTS.search(text, claims[-1][0].end)
        if doubt and any(m.start > doubt.start() and m.labels - labels for m in mentions):
            return AMBIGUOUS
        # So does another option that is named later, in a language that the cues do not cover.
        if claims[-1][0].labels - labels and not cues.ENGLISH.search(text):
            return AMBIGUOUS
        return Reading(min(labels))
    torn = len(labels) > 1 and force > Force.PASSING
    if not torn and is_refusal(text):
        return REFUSAL
    return AMBIGUOUS if len(labels) > 1 else NO_ANSWER


def _stands(text: str, last: Mention, force: Force, options: Options) -> bool:
    if force == Force.NAMED or cues.RETRACTION.search(text, last.end):
        return False
    if force == Force.PASSING or (force == Force.ALONE and not options.labels):
        # "No, I can't answer that" chooses nothing, but "I can't, though B is close" does.
        declines = cues.DECLINES.search(text, 0, cues.OPENING)
        return not declines or bool(cues.CONTRAST.search(text, declines.end(), last.start))
    return True


def _settled(
    text: str, claims: list[tuple[Mention, Force]], options: Options
) -> tuple[frozenset[str], Force]:
    """The labels that stand at the end: more than one if the claims conflict."""
    labels: frozenset[str] = frozenset()
    standing, position = Force.NONE, 0
    for mention, force in claims:
        gap = text[max(position, mention.start - CONTEXT) : mention.start]
        correction = bool(labels and cues.CORRECTION.search(gap))
        if correction and (force > Force.PASSING or cues.JUST_CORRECTED.search(gap)):
            labels, standing = mention.labels, max(force, Force.ALONE)
        elif _replaces(force, standing, gap, options):
            labels, standing = mention.labels, force
        elif correction or force >= min(standing, Force.CONCLUDED) or standing == Force.PASSING:
            labels, standing = labels | mention.labels, max(standing, force)
        position = mention.end
    return labels, standing


def _replaces(force: Force, standing: Force, gap: str, options: Options) -> bool:
    """Whether a claim takes the place of the earlier ones, where nothing says it corrects them."""
    if standing <= Force.PASSING:
        return force > Force.PASSING
    if options.scale:
        # "I'd say B. On a bad day I'd say D" is two answers.
        return force == Force.DECLARED and bool(cues.LAST_WORD.search(gap))
    return force == Force.DECLARED or force > standing
