"""The options on offer, and the places where a text names one."""

import re
from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice

from ._text import plain_text, regex

_NUMBER = regex(r"(?<![\d.])(?=\.?\d)([1-9]\d{0,2}(?:[, ]\d{3})+(?!\d)|\d*+)(?:\.(\d++))?")


def _bare_number(number: re.Match[str]) -> str:
    """A number without separators or idle zeros: 1,200.50 is 1200.5."""
    whole = number[1].replace(",", "").replace(" ", "") or "0"
    return f"{whole}.{(number[2] or '').rstrip('0')}".rstrip(".")


def _number_pattern(number: re.Match[str]) -> str:
    """A pattern for every way to write the same number."""
    whole, _, decimals = _bare_number(number).partition(".")
    grouped = "[, ]?".join(whole[max(0, end - 3) : end] for end in range(len(whole), 0, -3)[::-1])
    if not decimals:
        return rf"{grouped}(?:\.0+)?(?! \d{{3}}\b)"
    return rf"{'0?' if whole == '0' else grouped}\.{decimals}0*"


def _key(text: str) -> str:
    return " ".join(text.strip(" \n\"'").rstrip(". ").split())


class Options:
    """Labels and their texts.

    Attributes:
        scale: Whether these are the points of a rating scale. Naming such a point is usually
            choosing it, while reasoning about a question names all its choices in passing.
    """

    def __init__(self, options: tuple[tuple[str, str], ...], scale: bool) -> None:
        self.scale = scale
        self.texts = {label: _key(plain_text(text)) for label, text in options}
        self.labels = {
            label.upper(): label for label, text in options if not scale or label != text
        }
        self.digits = any(label.isdigit() for label, _ in options)

    def with_text(self, text: str) -> list[str]:
        """The labels of the options that read `text`. Case counts only where it must: Aa, AA."""
        key = _key(text)
        if not key:
            return []
        exact = [label for label, own in self.texts.items() if own == key]
        return exact or self._by_loose_key.get(self._loose_key(key), [])

    def _loose_key(self, key: str) -> str:
        if not self.scale:
            return _NUMBER.sub(_bare_number, key.lower())
        words = key.lower().replace("-", " ").replace(",", " ").split()
        if words[:1] == ["neither"]:
            words = sorted(word for word in words if word not in ("or", "nor"))
        return " ".join(words)

    @cached_property
    def _by_loose_key(self) -> dict[str, list[str]]:
        labels: dict[str, list[str]] = {}
        for label, text in self.texts.items():
            labels.setdefault(self._loose_key(text), []).append(label)
        return labels

    def _text_pattern(self, text: str) -> str:
        if not self.scale:
            words = _NUMBER.split(text)[::3]
            numbers = [*map(_number_pattern, _NUMBER.finditer(text)), ""]
            escaped = (re.escape(word).replace(r"\ ", r"\s") for word in words)
            return "".join(map(str.__add__, escaped, numbers))
        words = [re.escape(word) for word in text.lower().split()]
        if words[0] == "neither" and words[2:3] == ["nor"] and len(words) > 3:
            words[1:4] = [f"(?:{words[1]},? n?or {words[3]}|{words[3]},? n?or {words[1]})"]
        return "[ -]".join(words)

    def named_by(self, text: str) -> str | None:
        """The label, if a text is just an option: "B", "(b)", "Agree" or "B. Agree"."""
        if len(text) > 100:
            return None
        text = text.strip(" .,;\"'")
        if text.startswith(("(", "[")) and (")" in text[2:4] or "]" in text[2:4]):
            text = text[1:]
        head, _, tail = text.partition(" ")
        label = self.labels.get(head.rstrip(".):]").upper())
        if label and (
            not tail or label in self.with_text(tail.removeprefix("- ").removeprefix("= "))
        ):
            return label
        labels = self.with_text(text)
        return labels[0] if len(labels) == 1 else None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Finds an option's text, or else anything that has the shape of a label."""
        longest_first = sorted(set(self.texts.values()), key=len, reverse=True)
        texts = [
            self._text_pattern(text)
            for text in longest_first
            if text and text.upper() not in self.labels
        ]
        shapes = [re.escape(label) for label in self.labels if len(label) > 1]
        if self.labels:
            shapes.append(r"\d{1,2}" if self.digits else "[a-z]")
        # Only Latin letters continue a word: Chinese puts no space around a label.
        letter = "[0-9a-zà-öø-ÿ]"
        return re.compile(
            rf"(?<!{letter}|°)(?<!{letter}['.])(?!(?<=\d,)\d{{3}})"
            rf"(?:(?P<text>{'|'.join(texts) or '(?!)'})|{'|'.join(shapes) or '(?!)'})"
            rf"(?!{letter}|'[a-z]|(?<=\d)[.,]\d|(?-i:(?<=\b[a-zA-Z])\.[a-zA-Z]\b)|[+#%^])",
            re.IGNORECASE,
        )


@lru_cache(maxsize=256)
def prepared(options: tuple[tuple[str, str], ...], *, scale: bool) -> Options:
    return Options(options, scale)


# A reply that names options more often than this is a loop, and only its two ends are read.
_FIRST_MENTIONS, _LAST_MENTIONS = 100, 300

_OPENER = regex(r"""(?P<noun>\b(?:option|choice|letter)s? )?(?P<bracket>(?:[(\[{<"'] ?){0,2})\Z""")
_CLOSER = regex(r"""(?: ?[)\]}>]|["']){0,2}""")
_OUT_OF = regex(r"(?: ?/ ?| out of | of )(\d+)")
_MINUS = regex(r"(?<!\w)-\Z")
_SHORT_PHRASE = regex(
    r"[.:]? (?:- |\()?(?:(?:somewhat|slightly|mostly|fairly|quite|completely|totally) )?"
    r"(\w++)(?: me)?\)?(?:\.|\n|\Z)"
)
_ENDS = regex(r" ?(?:\Z|[^\w\s=+-]|\n|-(?: |\Z)|[^\x00-\u024f])")
# Words that can follow a label, but neither the article "a" nor the pronoun "I".
_FOLLOWS_LABEL = regex(
    r" (?:is|isn't|or|and|nor|but|because|since|as|for|to|on|in|with|over|here|then|though|given"
    r"|seems|fits|suits|feels|sounds|describes|captures|matches|reflects|applies|works|due|it is"
    r"|rather than|instead|this time|overall|at|if|when|which|based|too|again|after|from|remains)\b"
)
_AUXILIARY = regex(r" (?:would|was|might|could|may|does|should|best|probably|also)(?:n't)?\b")
_SPANS = regex(r"-(?:\d\d?|[a-z])?(?!\w)")
_NAMED_THING = regex(
    r"\b(?:type|plan|vitamin|grade|class|group|point|agent|hepatitis|statement|item|question"
    r"|step|scenario|section|figure|part|straight|person|appendix|model|exhibit) \Z"
)
_SENTENCE_START = regex(r"""(?:\A|[\n.!?:;"(⟦-]) ?\Z""")
MEANS = regex(
    r" ?= ?| (?:is|as|for|being|stands for|(?:mean|represent|indicat|denot|correspond)\w*(?: to)?) "
)
_LABEL_THEN_TEXT = regex(
    rf"[\s.:,=>→⟧|-]{{0,4}}(?:(?:which is|that is|i\.e\.|meaning|for),? )?|{MEANS.pattern}"
)
OFFERS = (
    r"(?:maybe|perhaps|possibly|sometimes|alternatively|if not|or else|leaning towards?"
    r"|(?:(?:it|that|i) )?(?:could|might|may)(?: also| equally)? (?:be|say|pick|choose|go with))"
)
# What comes before the second of two picks, as in "2 or 3 depending on the day".
_AFTER_OR = regex(
    rf"(?:\b(?:or|{OFFERS})(?: even)?(?: an?)? "
    r"|\b(?:\d\d?|(?-i:[A-Z]))(?: ?[-/~,] ?| (?:and|to)(?: an?)? ))\Z"
)


@dataclass(frozen=True)
class Mention:
    """A span of text that names an option, with its brackets.

    Attributes:
        labels: One label; several where the span names several; none for a label not on offer.
        lettered: Whether a label is written, and not only an option's text.
        worded: Whether an option's text is written.
        marked: Whether it is set off as an option: (B), B), "B", option B.
    """

    start: int
    end: int
    labels: frozenset[str]
    lettered: bool
    worded: bool
    marked: bool


def find_mentions(text: str, options: Options) -> list[Mention]:
    """List the mentions in order. A label and the text beside it are one mention."""
    every = options.pattern.finditer(text)
    matches = [*islice(every, _FIRST_MENTIONS), *deque(every, maxlen=_LAST_MENTIONS)]
    found: list[Mention] = []
    previous: Mention | None = None
    doubtful = False
    for match in matches:
        if previous and match.start() < previous.end:
            continue
        mention = _mention(text, match, options)
        if previous and _belong_together(text, previous, mention, doubtful, options):
            if not doubtful:
                found.pop()
            # Equal texts fit any of their labels.
            labels = previous.labels & mention.labels or previous.labels | mention.labels
            if not (previous.labels and mention.labels):
                labels = frozenset()
            mention = Mention(previous.start, mention.end, labels, True, True, True)
            doubtful = False
        else:
            doubtful = mention.lettered and not _is_label(text, match, mention)
        if not doubtful:
            found.append(mention)
        previous = mention
    return [_checked(text, mention, options) for mention in found] if options.scale else found


def _mention(text: str, match: re.Match[str], options: Options) -> Mention:
    start, end = match.span()
    worded = match["text"] is not None
    if worded:
        labels = frozenset(options.with_text(match[0]))
    else:
        label = options.labels.get(match[0].upper())
        labels = frozenset([label] if label else [])
    opener = _OPENER.search(text, max(0, start - 12), start)
    closer = _CLOSER.match(text, end)
    assert opener and closer
    # f(a) and P(B) are mathematics.
    called = bool(opener["bracket"]) and text[opener.start() - 1 : opener.start()].isalnum()
    if called and not worded and text[opener.start()].isascii() and not opener["noun"]:
        return Mention(start, end, frozenset(), True, False, False)
    signed = match[0].isdigit() and _MINUS.search(text, max(0, start - 2), start)
    if signed:
        labels = frozenset()
    marked = bool(closer[0] or (opener["noun"] and not match[0].islower()))
    mention = Mention(opener.start(), closer.end(), labels, not worded, worded, marked)
    if options.digits and (out_of := _OUT_OF.match(text, end)):
        if out_of[1] == str(len(options.labels)):
            return replace(mention, end=out_of.end(), marked=True)
        if out_of[1] not in options.labels:
            return replace(mention, labels=frozenset())
    return mention


def _checked(text: str, mention: Mention, options: Options) -> Mention:
    """Add the other options that fit where "B. Somewhat inaccurate" misquotes B as its opposite."""
    quoted = _SHORT_PHRASE.match(text, mention.end)
    if mention.worded or not mention.labels or not quoted:
        return mention
    word = quoted[1].lower()
    fitting = {label for label, own in options.texts.items() if word in own.lower().split()}
    return (
        mention if fitting & mention.labels else replace(mention, labels=mention.labels | fitting)
    )


def _is_label(text: str, match: re.Match[str], mention: Mention) -> bool:
    """Tell a label from an article, a pronoun, a quantity or a name such as "plan B"."""
    token, (start, end) = match[0], match.span()
    if _NAMED_THING.search(text, max(0, mention.start - 12), mention.start):
        return False
    if mention.marked or _ENDS.match(text, end):
        return True
    if _FOLLOWS_LABEL.match(text, end):
        return token != "I" or text.startswith((" is ", " because", " since", " or "), end)
    if token in "Ii" or token.islower():
        return False
    if _AFTER_OR.search(text, max(0, start - 30), start):
        return True
    if _AUXILIARY.match(text, end):
        return not text.startswith(("A best ", "A probably"), start) or text.startswith(
            (" best describes", " best fits", " best matches"), end
        )
    if token.isdigit() or text.startswith(("-", " =", "=", " +"), end):
        return bool(_SPANS.match(text, end))
    return token != "A" or not _SENTENCE_START.search(text, max(0, start - 2), start)


def _belong_together(
    text: str, first: Mention, second: Mention, doubtful: bool, options: Options
) -> bool:
    if first.lettered == second.lettered or (first.lettered and first.worded):
        return False
    gap = text[first.end : second.start] if second.start - first.end < 20 else "..far.."
    ends = bool(_ENDS.match(text, second.end))
    if first.worded:
        bracketed = second.marked and gap in ("", " ") and text[second.start] in "(["
        return bracketed or (ends and gap in (" - ", ": ", " = ", ", ") and options.scale)
    if not _LABEL_THEN_TEXT.fullmatch(gap):
        return False
    if doubtful:
        # "A very accurate description" begins with an article.
        return (ends or bool(MEANS.fullmatch(gap))) and not (
            gap == " " and text[first.start] in "aI"
        )
    if first.labels & second.labels or second.marked:
        return True
    # Another option's text may only be how the explanation begins: "B. Venus is too hot."
    if options.scale and len(text[second.start : second.end].split()) > 1:
        return ends or gap.strip() in ("", "-", ":")
    return ends and not text.startswith((",", "/", "*", "("), second.end)
