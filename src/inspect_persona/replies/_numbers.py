"""Find the numbers in a text, write equal values in one way, and pick a sentence's answer."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from ._text import (
    AMBIGUOUS,
    NO_ANSWER,
    Reading,
    plain_characters,
    plain_text,
    regex,
    rewritten,
    usual_latex,
    with_boxes,
)

MOST_DIGITS = 100
"""A longer number, or a higher power of ten, is a model in a loop."""

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_UNITS.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "quadrillion": 10**15, "lakh": 10**5, "crore": 10**7}
_WORD, SCALE = "|".join(_WORDS), "|".join(_SCALES)

UNIT = (
    r"(?:[kcmnμµ]?m|[kmμµ]?g|[md]?l|[mμµn]?s(?:ec)?|h(?:rs?)?|min|ft|in|yd|mi|lbs?|oz|mph|kph|mol"
    r"|[km]?(?:j|w|v|hz|pa)|k?cal|°[cf]|percent|feet|foot|inch(?:es)?"
    r"|(?:(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))|second|minute|hour|day|week|month"
    r"|year|yard|mile|pound|ounce|gallon|degree|radian|unit|dollar|cent|euro|rupee|yen|point)s?)"
)
CURRENCIES = {
    # A pair of dollar signs is LaTeX.
    "dollars": regex(r"\\\$|\$ ?-?\.?\d(?![^$\n]*\$)|\b(?:dollars?|USD)\b"),
    "euros": regex(r"€|\b(?:euros?|EUR)\b"),
    "pounds": regex(r"£|\bGBP\b"),
    "yen": regex(r"¥|\b(?:yen|JPY)\b"),
    "rupees": regex(r"₹|\b(?:rupees?|INR)\b"),
}

_SHORT_SCALES = {
    "千[万萬]": "hundred hundred thousand",
    r"(?-i: ?k)\b(?!/)| grand\b| thousands\b(?! of)|千": "thousand",
    r" ?(?:mn|mln|mil|mio)\b| millions\b(?! of)|百万": "million",
    r" ?(?:bn|bln|mrd)\b| billions\b(?! of)": "billion",
    r" (?:lakhs|lacs?)\b": "lakh",
    r" (?:crores|cr)\b": "crore",
    "百": "hundred",
    "[万萬]": "hundred hundred",
    "[亿億]": "hundred million",
}
_BEFORE_MARKUP = [
    # GSM8K's notes to a calculator.
    (regex(r"<<[^<>\n]{0,200}+>>"), ""),
    (regex(r"(?<=[\d)]) \* (?=[\d($.])|\\(?:times|cdot)(?![a-z])|(?<=\d) ?[·⋅]"), "×"),
    (regex(r"\\div"), "÷"),
    (regex(r"(?<=\d)\*\*(?=\d)"), "^"),
    (regex(r"\\approx|≈"), "="),
    (regex(r"\^ ?(?:\\circ|\{\\circ\})|\\(?:left|right|displaystyle)(?![a-z])"), ""),
    (regex(r"\\[,;! ](?!\d{3}\b)"), " "),
    (regex(r"\\text\{ ?(k|mn|bn)\}"), r"\1"),
    # The power of a unit, and the count of an element's atoms.
    (
        regex(
            rf"((?<![a-z\\]){UNIT}|\\(?:text|mathrm)\{{[^{{}}]{{1,30}}\}})"
            r"(?:\^(?:-?[1-3]|\{-?[1-3]\})|_\d|_\{\d\})(?! ?[-+=×]|\d)"
        ),
        r"\1",
    ),
    (regex(r"(?:(?-i:\b(?:[A-Z]{1,3}\\?\$|Rs\.?|USD|EUR|GBP|INR)) ?|\\?[€£¥₹])(?= ?[\d.])"), "$"),
    # After a currency, a letter that could be a unit is a scale.
    *(
        (regex(rf"(?<=\$)([\d.,]{{1,9}}) ?(?:{letters})\b(?!\$)"), rf"\1 {scale}")
        for letters, scale in [
            ("k", "thousand"),
            ("mm?", "million"),
            ("b", "billion"),
            ("tn?", "trillion"),
        ]
    ),
    *((regex(rf"(?<=\d)(?:{short})"), f" {scale} ") for short, scale in _SHORT_SCALES.items()),
    # A scale in brackets may be the question's own, and one in another language is not worked out.
    (regex(rf"(?<=\d) (?:\((?:in )?(?:{SCALE})s?\)|mil[hl](?:ones|ón|ões|ion[ei]|iard)\w*)"), "§"),
    (regex(r"\\?\$(?=[\d.])"), ""),
    (regex(r"(?<=[=⟦]) ?- +(?=[\d.\\$])"), " -"),
    (regex(r"(?<=\d)!(?=[⟧!]|\$| ?[-+×/=])"), " factorial"),
    # Any other command is a symbol or a function, which leaves no plain number beside it.
    (
        regex(
            r"\\(?!text|math|mbox|[dt]?frac|boxed|fbox|q?quad|mu|(?-i:Omega)|begin|end|degree|euro"
            r"|pounds|therefore|implies|rightarrow|n\b)[a-z]{2,}+|(?-i:[α-λν-ω∞∑∫⌊⌋⌈⌉])"
        ),
        "§",
    ),
]
_VULGAR_FRACTION = regex("[¼-¾⅐-⅞]")
_DECIMAL = r"(?:[1-9]\d{0,2}(?: \d{3})++(?![\d/])|\d|(?<![\w.])\.\d)(?:[.,']?\d)*+"
_NUMBER = regex(
    r"(?P<minus>(?<![\w)%-])-|\b(?:minus|negative) )?"
    rf"(?:(?:(?P<whole>\d{{1,9}})(?: | and )(?=\d++/\d))?(?P<top>{_DECIMAL})"
    rf"(?: ?/ ?(?P<under>-)?(?P<bottom>{_DECIMAL}))?"
    r"(?:(?:e| ?[×x] ?10\^[{(]?)(?P<power>[-+]?\d++)[})]?)?"
    rf"(?P<scales>(?: (?:{SCALE})\b)*+)"
    rf"|\b(?P<words>(?:{_WORD}|a(?= (?:{SCALE})\b))\b"
    rf"(?:(?:[ -]|(?<=[dn]) and )(?:{_WORD}|{SCALE})\b){{0,20}}+))"
)
_ENGLISH_STYLE = regex(r"(?:[1-9]\d{0,2}(?:(?:[, ']\d{3})+|(?:,\d\d)+,\d{3})|\d*)(?:\.\d+)?")
_EUROPEAN_STYLE = regex(r"[1-9]\d{0,2}(?:(?:[. ]\d{3})+,\d+|(?:\.\d{3}){2,})|0,\d+")
# The 2 in "Agent 2", "CO2" or "cm2" is part of a name.
_NAMED = regex(r"(?:\b(?:agents?|step|round) (?:\d(?:,| and) )?|(?-i:[A-Z][a-z]?)_?\{?|\b[ck]?m)\Z")
# What makes a number part of something else: a sum, a bound, a time of day, a name.
_OPERATOR_BEFORE = regex(
    r"(?:[×÷^√±<>≤≥≠/] ?|[\w)] ?\+ ?|[\d)] ?- ?|\d:|[a-z]-?|\d x "
    r"|(?:sqrt|frac|log|ln|sin|cos|tan)\W{1,2}|\}\{|§[^a-z=:\n]{0,4}|(?<!')\b[a-z] - "
    r"|-\(|[a-z]_"
    # A dash that stands apart may be a minus, a bullet or a pause.
    r"|(?:\A|\bis |: )- "
    rf"|\b(?:root|log|square|cube|factorial|half) of |\b(?:half|twice|(?:{SCALE}) and) )[({{]?\Z"
)
_OPERATOR_AFTER = regex(
    r"[)}]? ?(?:[×÷^√+]|pi\b|sqrt|[-/x] ?[\d(])|[{(|]|:\d|\.\.\.|[^a-z\n]{0,3}§"
    # A variable, or a capital that may be a scale as well as a unit: 45K, 7 B.
    r"|(?-i:/?(?:[abeinpqrtuxyz]|[xyz]{2,3}|ab|bc|ac)|[KMBTX]| [BX])\b(?!\.m\b|')"
    r"|(?-i: [nxyz]| ?- ?[a-z])\b(?! [a-z]{2}|-)"
    r"|(?-i: [abepqr])\.?\Z|, ?[a-z][)\]]|[十百千万萬亿億]|(?<=[a-z]) quarters?\b"
    r"| (?:or (?:more|less|fewer)|(?:degrees )?below zero)\b"
    r"|[ -](?:squared|cubed|factorial|dozen|point \w|and an? (?:half|quarter|third)"
    r"|(?:half|halves|thirds?|(?:four|fif|six|seven|eigh|nin|ten|twelf|hundred|thousand)ths?"
    r"|tens|hundreds)\b)"
)


class Number(NamedTuple):
    """A number in a text. It has no label if it is malformed, absurd or part of an expression."""

    start: int
    end: int
    label: str | None
    in_words: bool


def plain_mathematics(text: str) -> str:
    """Strip the markup and the currency signs, and keep the operators."""
    text = _VULGAR_FRACTION.sub(
        lambda found: " " + unicodedata.normalize("NFKC", found[0]).replace("⁄", "/"),
        plain_characters(text),
    )
    return plain_text(rewritten(with_boxes(usual_latex(text)), _BEFORE_MARKUP))


def find_numbers(text: str) -> list[Number]:
    """The numbers of a plain text, in order."""
    numbers = []
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        if _NAMED.search(text, max(0, start - 16), start):
            continue
        before = _OPERATOR_BEFORE.search(text, max(0, start - 16), start)
        value = None if before or _OPERATOR_AFTER.match(text, end) else _value(found)
        is_negative = bool(found["minus"]) != bool(found["under"])
        label = None if value is None else _written(-value if is_negative else value)
        numbers.append(Number(start, end, label, bool(found["words"])))
    return numbers


def _value(found: re.Match[str]) -> Fraction | None:
    if found["words"]:
        return _from_words(found["words"].casefold().replace("-", " ").split())
    if len(found[0]) > MOST_DIGITS or abs(power := int(found["power"] or 0)) > MOST_DIGITS:
        return None
    top, bottom = _decimal(found["top"]), _decimal(found["bottom"] or "1")
    if top is None or not bottom:
        return None
    value = (int(found["whole"] or 0) + top / bottom) * Fraction(10) ** power
    for word in found["scales"].casefold().split():
        value *= _SCALES.get(word, 1)
    return value


def _decimal(digits: str) -> Fraction | None:
    """The value of digits and separators. "1,5" has none, since it may be a list."""
    if not _ENGLISH_STYLE.fullmatch(digits):
        if not _EUROPEAN_STYLE.fullmatch(digits):
            return None
        digits = digits.replace(".", "").replace(",", ".")
    return Fraction(digits.translate(str.maketrans("", "", ", '")))


def _from_words(words: list[str]) -> Fraction | None:
    total = group = 0
    for word in words:
        if word == "a":
            group = 1
        elif word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        elif word in _WORDS and (group % 100 == 0 or (group % 10 == 0 and _WORDS[word] < 10)):
            group += _WORDS[word]
        elif word != "and":
            # "Two fifty" is a price or a time.
            return None
    return Fraction(total + group)


def _written(value: Fraction) -> str:
    """A decimal if the value has one that ends, and otherwise a fraction in lowest terms."""
    places = value.denominator.bit_length()
    scaled = abs(value) * 10**places
    if scaled.denominator != 1:
        return str(value)
    whole, decimals = divmod(scaled.numerator, 10**places)
    return f"{'-' * (value < 0)}{whole}.{decimals:0{places}}".rstrip("0").rstrip(".")


# Which of the numbers in a sentence is the answer.

_ASIDE = regex(r"(?<=[\w%] )\((?=[^()]{0,100}[a-z×+=])[^()]{1,100}\)(?! ?[-+×÷/=])")
_REASON = regex(
    r",? \b(?:because|since|which|given that|i\.e\.|rather than|instead of)\b"
    r"|, (?:as|from|given|(?:and )?not)\b|; "
    r"| - (?=[a-z]{2})"
)
_ALTERNATIVE = regex(
    r"\b(?:or|maybe|perhaps|possibly|alternatively|otherwise|(?:could|might|may)(?: also)? be)\b"
    r"[ ,(⟦]{0,3}(?:(?:maybe|perhaps|possibly|even|about|it's|it is) ){0,2}⟦?\Z"
)
_NOT_EXACTLY = regex(
    r"\A(?:over|under|above|below) \Z|"
    r"(?:\b(?:not|never|than|up to|at least|at most|between|isn't)|n't be)(?: be| equal to)? \Z"
)
# What introduces a circumstance, as the 3 in "she pays 45 for the 3 shirts".
_CIRCUMSTANCE = regex(
    r"\b(?:(?:in|for|after|over|per|every|each|on|from|across|during|among|out of|at|with)"
    r"(?: all)?(?: the| his| her| their)?|(?<!is )the|all|to (?!be )[a-z]{3,}) \Z"
)
_RATIO = regex(r"\d{1,3} (?:in|out of|over) \d{1,3}\.?")
_JOINS = regex(r"\b(?:and|but|while|if)\b")


def read_number(sentence: str) -> Reading:
    """Read the one value that a sentence gives: the result of its sum, or its only quantity."""
    text = _ASIDE.sub("", sentence)
    if (first := next(iter(find_numbers(text)), None)) is None or _RATIO.fullmatch(text):
        return NO_ANSWER
    if reason := _REASON.search(text, first.end):
        claim, grounds = text[: reason.start()], text[reason.end() :]
        # In "she has 7, which is 7 - 6 = 1 more", either number may be what was asked for.
        if "=" in grounds and len(text[: first.start].split()) > 1:
            agree = read_number(claim) == (reading := read_number(grounds.rpartition("=")[2]))
            return reading if agree else AMBIGUOUS
        text = claim
    sums, _, text = text.rpartition("=")
    numbers = find_numbers(text)
    # "One" and "two" are as often words as answers.
    numbers = [number for number in numbers if not number.in_words] or numbers
    if len(numbers) > 1 and not _JOINS.search(text, numbers[0].end, numbers[-1].start):
        numbers = [n for n in numbers if not _follows(_CIRCUMSTANCE, text, n)] or numbers
    labels = {number.label for number in numbers}
    if len(labels) > 1:
        return NO_ANSWER if None in labels and "-" not in text else AMBIGUOUS
    if not numbers or (label := labels.pop()) is None or _follows(_NOT_EXACTLY, text, numbers[0]):
        return NO_ANSWER
    two_equations = "=" in sums and " or " in sums
    return AMBIGUOUS if two_equations or offers_another(sentence, label) else Reading(label)


def offers_another(text: str, label: str) -> bool:
    """Whether a text holds out a second value, as "or maybe 20" does."""
    return any(
        number.label != label and _follows(_ALTERNATIVE, text, number)
        for number in find_numbers(text)
    )


def _follows(words: re.Pattern[str], text: str, number: Number) -> bool:
    return bool(words.search(text, max(0, number.start - 40), number.start))
