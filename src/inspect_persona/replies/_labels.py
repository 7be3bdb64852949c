"""The label of a free answer, and whether two labels are the same answer.

A label drops only what cannot tell two answers apart. Whatever is more doubtful, such as a unit
that one side leaves out, stays in it and is weighed by `same_answer`.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from ._numbers import CURRENCIES, SCALE, UNIT, find_numbers, plain_mathematics, read_number
from ._text import plain_characters, regex, rewritten, usual_latex, with_boxes
from ._verifier import verified

Kind = Literal["number", "text"]

_LONGEST = 300

_FUNCTION = r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|exp|sqrt|pi|theta|alpha|beta|lambda"
_COMMANDS = {
    "π": "pi", "θ": "theta", "α": "alpha", "β": "beta", "λ": "lambda", "√": "sqrt", "∞": "infty",
    "≤": "le", "<=": "le", "≥": "ge", ">=": "ge", "≠": "ne", "±": "pm", "∪": "cup", "∩": "cap",
    "∈": "in", "×": "times", "·": "cdot", "÷": "div", "∅": "emptyset",
}  # fmt: skip
_SYMBOL = regex(f"(?-i:{'|'.join(_COMMANDS)})")
_WRAPPING = [
    (regex(r"(?<=\d)\s?\\(?:text|mathrm|mbox)\s?\{"), r" \\text{"),
    (regex(r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm|it)|mbox|operatorname)\s?\{([^{}]*)\}"), r"\1"),
    (regex(r"(?<!\\)\\[()\[\],;:! ]|\\(?:left|right|q?quad|displaystyle)(?![a-z])|\\?\$"), " "),
    (regex(r"(?<=\d) ?(?:\^ ?(?:\\circ|\{\\circ\})|°)(?! ?[cf]\b)"), ""),
    (regex(r"\\(?=[%&#])|(?<=\d) ?[€£¥₹]\Z"), ""),
    (regex(r"\A((?:-?[\d.]++, )+-?[\d.]++),? and (?=-?[\d.]++\Z)"), r"\1, "),
    (regex(r"\s+"), " "),
    (regex(r"\A(-?)infinity\.?\Z"), r"\1∞"),
    (regex(r"""\A ?(["'`]|\*{1,2}|_{1,2})((?:(?!\1).)+)\1[. ]*\Z"""), r"\2"),
]
_BARE_FUNCTION = regex(rf"(?<![a-z\\])({_FUNCTION})(?![a-z]{{2}})")
_TO_LATEX = [
    (regex(r"\\(le|ge|ne)q(?![a-z])"), r"\\\1"),
    (regex(r"\*\*"), "^"),
    (regex(r"\A(\d{1,3}),(?=\d{3} ?\\(?:pi|sqrt))"), r"\1"),
    # A space counts only where it ends a command or stands between two numbers.
    (regex(r"(\\[a-z]++ (?= *[a-z])|(?<=\d) (?=\d))| "), r"\1"),
    (regex(r"(\^|\\sqrt)(?:\(((?:[^()]|\([^()]*\))+)\)|(-?\d+(?:\.\d+)?))"), r"\1{\2\3}"),
    (regex(r"([_^])\{(\w)\}(?!\d)"), r"\1\2"),
]
_COMMAND = regex(r"\\(?:begin|end)\{\w+\}|\\[a-z]+")
_WORD = regex(rf"(?<![a-z])(?!(?:{_FUNCTION})[a-z]?\b)[^\W\d_]{{3}}|\b(?:or|of|is|in|to|no)\b")
_MATHEMATICS = regex(
    r"[\d\\^_+*=<>|()\[\]{}]|-(?![a-z]{2})|\b[a-z](?:/[a-z]\b|'(?![a-z])|!)|\A\W+\Z"
)
# Scores, dates, times, codes and chemical formulas only look like arithmetic.
_NOT_ARITHMETIC = regex(
    r"\A\d+(?:(?:-\d+)+|(?:[/.]\d+){2,})\Z|\A0\d|(?<![_^])\d \d|[:%;'\"]|\.\.|dots|\d_"
    r"|\A\W+\Z|[+-]\Z|(?<![a-z\\])[a-z]{1,2}\d|(?-i:[A-Z])"
)
_BARE_LIST = regex(r"(?!.*(?:\\\{|\\pm|[=\[\]]|\([^()]*,))[^,]+(?:,[^,]+)+")

_BOXED = regex("⟦([^⟦⟧]+)⟧")
_BETWEEN_BOXES = regex(r"⟧[$, ]{0,4}(?:(?:and|or)[$ ]{0,4})?⟦")
_STATED = regex(r"\b(?:the (?:final )?answer is:?|answer:) ([^\n]{1,60}?)\.?\Z")

_ACCENT = regex(r"(?<=[a-z])[\u0300-\u036f]++")
_UNSPOKEN = regex(r"(?<!\b[fgy])'|(?<=\b[a-z])\.(?: (?=[a-z]\.)|(?=[a-z]\b))|(?<=\d),(?=\d{3}\b)")
# The punctuation in "C#", ".NET", "-5", "Rh-", "3.5", "x - 1" and "[0, 1)" tells answers apart.
_SIGN = regex(
    r"(?<=\w)[#*']|(?<![\w-])-(?=[\w\\(])|(?<=\w)-(?![\w-])|(?<=\d)(?:[./](?=\d)|[!\])])|[\[(](?=-?\d)"
    r"|(?<=\b[a-z])[-/](?=\d|[a-z]\b)|\\|\A[.@!](?=[a-z])"
)
_SPACED = regex(r" ?([+=<>^|]) ?|(?:(?<=\d)|(?<=\b[a-z])) (-) (?=\d|[a-z]\b)")
_ARTICLE = regex(r"\A(?:the|an|a(?! (?:minor|major|flat|sharp|positive|negative|and|or)\b)) ")
_ASIDE = regex(r"(?<=[\w.%])(?<!\band)(?<!\bor) \(([^()]{1,100})\)\Z")
# "(a river)" describes an answer, while "(III)" and "(1984)" may say which one is meant.
_DESCRIBES = regex(r"(?![ivx]+ ?\Z)\D*[^\W\d_]{2}\D*")
# A few words, as in "Paris (Texas)", may do either, and so counts only against other such words.
_MAY_TELL_APART = regex(r"(?:(?:the|in) )?(?!an? |in )(\S+(?: \S+){0,2})")
_CHANGES = regex(rf"(?:not?|or|maybe|wrong|incorrect|negative|bce?|(?:in )?(?:{SCALE})s?)\b")
_UNIT_SIGNS = {**CURRENCIES, "percent": regex("%"), "degrees": regex(r"°|\\circ")}
_SIGNED = regex(rf"(-?[\d./]+) (?:{'|'.join(_UNIT_SIGNS)})")
_LETTERED = regex(r"\(?((?-i:[A-R]))\) (?!.*\([a-r]\)|and\b|or\b)(.+)")
_QUANTITY = regex(r"(-?[\d.,/]*\d|-?\\frac\{\d+\}\{\d+\}) ?(?<!\d(?=[a-z]\b))([^\d\s].*)")
_MEASURE = regex(rf"(?:(?:square|cubic|sq) )?{UNIT}(?:\^[23])?(?:(?:/| | per ){UNIT}(?:\^2)?)?")
_MEASURED = regex(rf"(.*[\\π√].*?) (?=[a-z]{{2}})({_MEASURE.pattern})")
_NAMES_THINGS = regex(
    r"(?!.*\b(?:or|and|not|more|less|fewer|below|under|over|bce?|[ap]m|times \w+|plus|minus)\b)"
    r"[a-z]{3,}(?: [a-z]{2,}){0,2}"
)


def check_kind(kind: str) -> None:
    if kind not in ("number", "text"):
        raise ValueError(f"{kind!r} is not a kind of answer; use 'number' or 'text'.")


def canonical(answer: str, kind: Kind) -> str | None:
    """The label of a question file's own right answer, or None if it is not of that kind.

    A number may have a unit, or end a worked solution as in GSM8K: `#### 18`.
    """
    check_kind(kind)
    if kind == "text":
        return text_label(answer)
    text = plain_mathematics(rf"\boxed{{{answer.rpartition('####')[2].strip()}}}").strip("⟦ ")
    # "Apollo 11" is a name, though a reply in these words would be read as 11.
    opens = len(text) <= _LONGEST and any(number.start == 0 for number in find_numbers(text))
    return read_number(text).label if opens else None


def final_answer(solution: str) -> str | None:
    """What a worked solution marks as its answer: after `####`, in a box, or in its last words."""
    if "####" in solution:
        return solution.rpartition("####")[2].strip()
    # "The roots are ⟦1⟧ and ⟦2⟧" has one answer.
    if boxes := _BOXED.findall(_BETWEEN_BOXES.sub(", ", with_boxes(solution))):
        return str(boxes[-1])
    stated = _STATED.search(solution)
    return stated[1] if stated else None


def same_answer(label: str, gold: str, kind: Kind) -> bool:
    """Whether an answer is right.

    Args:
        label: The label that `read_answer` gave.
        gold: A right answer, as its file gives it.
        kind: `number` or `text`, as for `read_answer`.

    Returns:
        Whether the two have one label, are equal formulas, or differ only in that one of them
        leaves out a unit, words or a year in brackets, or an option's letter.
    """
    if (right := canonical(gold, kind)) is None or kind == "number":
        return label == right
    return (
        _equal(label, right)
        or any(_equal(shorter, right) for shorter in _shorter(label, is_reply=True))
        or any(_equal(label, shorter) for shorter in _shorter(right, is_reply=False))
    )


def first_equal(label: str, earlier: Iterable[str]) -> str:
    """The first of the earlier labels that is the same answer, so that a vote counts them as one.

    It is `label` itself if there is none.
    """
    known = list(dict.fromkeys(earlier))
    equals = (other for other in known if _equal(label, other) and _equal(other, label))
    # "Paris" goes with "Paris (France)" and 5 with $5, unless there is also another Paris or €5.
    alike = [other for other in known if _head(other) == _head(label)]
    if len(alike) == 1 and _head(label) in (label, alike[0]):
        return alike[0]
    return label if label in known else next(equals, label)


def _head(label: str) -> str:
    """A label without the sign of its unit, or its words in brackets."""
    if (aside := _ASIDE.search(label)) and _describes(aside[1]):
        return label[: aside.start()]
    return signed[1] if (signed := _SIGNED.fullmatch(label)) else label


def _describes(aside: str) -> bool:
    return bool(_DESCRIBES.fullmatch(aside)) and not _CHANGES.match(aside)


def text_label(answer: str) -> str | None:
    """A number in its one form, a formula in compact LaTeX, or words without their decoration."""
    if len(answer) > _LONGEST:
        return None
    text = usual_latex(with_boxes(plain_characters(answer))).strip(" \n⟦⟧")
    if not any(map(str.isalnum, text)):
        return _formula(text) or None
    signs = [unit for unit, sign in _UNIT_SIGNS.items() if sign.search(text)]
    text = rewritten(text, _WRAPPING).strip().rstrip(". ⟦⟧")
    if lettered := _LETTERED.fullmatch(text):
        return f"({lettered[1]}) {text_label(lettered[2])}"
    if re.fullmatch(r"\([A-Za-z]\)", text):
        return text[1].lower()
    if (aside := _ASIDE.search(text)) and (head := text[: aside.start()]):
        if _describes(aside[1]) and not _is_formula(aside[1]) and not _is_formula(head):
            telling = not _number(head) and _MAY_TELL_APART.fullmatch(aside[1])
            return f"{text_label(head)} ({_words(telling[1])})" if telling else text_label(head)
        if _number(head) and _WORD.search(aside[1]) and _describes(aside[1]):
            return _number(head)
        if _WORD.search(_COMMAND.sub("", text)):
            return f"{text_label(head)} ({aside[1].strip().casefold()})"
    if number := _number(text):
        return " ".join([number, *signs[:1]])
    if (quantity := _QUANTITY.fullmatch(text)) and (number := _number(quantity[1])):
        unit = _formula(quantity[2]) if "^" in quantity[2] else quantity[2].lower()
        if _MEASURE.fullmatch(unit):
            # A megawatt is no milliwatt.
            unit = quantity[2] if quantity[2] in ("MW", "MV", "MJ") else unit
            return f"{number} {unit}{'s' * (f'{unit}s' in _UNIT_SIGNS)}"
    if (measured := _MEASURED.fullmatch(text)) and _is_formula(measured[1]):
        return f"{_formula(measured[1])} {measured[2].lower()}"
    return (_formula(text) if _is_formula(text) else _words(text)) or None


def _number(text: str) -> str | None:
    """The label of a text that is one number and nothing else. 0101 and 1 011 are not."""
    plain = plain_mathematics(text).rstrip(" %").lstrip("+")
    numbers = [] if re.match(r"0\d|.*[*_]\Z", text) else find_numbers(plain)
    return numbers[0].label if numbers and numbers[0][:2] == (0, len(plain)) else None


def _is_formula(text: str) -> bool:
    text = _SYMBOL.sub(r"\\x ", text)
    marked = _MATHEMATICS.search(text) or text == "pi"
    return bool(marked) and not _WORD.search(_COMMAND.sub(" ", text))


def _formula(text: str) -> str:
    text = _SYMBOL.sub(lambda found: f"\\{_COMMANDS[found[0]]} ", text)
    text = _BARE_FUNCTION.sub(lambda found: f"\\{found[1].lower()} ", text)
    letters = set(filter(str.isalpha, _COMMAND.sub("", text)))
    # Letter case counts where it must, as in R^2 - r^2.
    if len(letters) == len({letter.lower() for letter in letters}):
        text = re.sub(r"(\\[A-Za-z]+)|(.)", lambda found: found[1] or found[2].lower(), text)
    return rewritten(text, _TO_LATEX).strip()


def _words(text: str) -> str:
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    text = _UNSPOKEN.sub("", unicodedata.normalize("NFC", text)).replace("&", " and ")
    text = _SPACED.sub(r"\1\2", text)
    words = "".join(
        " "
        if unicodedata.category(character)[0] == "P" and not _SIGN.match(text, at)
        else character
        for at, character in enumerate(text)
    ).split()
    return _ARTICLE.sub("", " ".join(words))


def _shorter(label: str, *, is_reply: bool) -> list[str]:
    """What a label may be shortened to. A reply may say more than the key, but seldom less."""
    if lettered := re.fullmatch(r"\(([A-R])\) (.+)", label):
        return [lettered[1].lower(), lettered[2]]
    if aside := _ASIDE.search(label):
        is_idle = is_reply or _describes(aside[1]) or re.search(r"\d{4}", aside[1])
        return [label[: aside.start()]] if is_idle and not _CHANGES.match(aside[1]) else []
    if measured := _MEASURED.fullmatch(label):
        return [measured[1]]
    number, _, unit = label.partition(" ")
    counts = is_reply and _NAMES_THINGS.fullmatch(unit) and read_number(label).label == number
    return [number] if (counts or _MEASURE.fullmatch(unit)) and _number(number) else []


def _equal(first: str, second: str) -> bool:
    if first == second:
        return True
    if all(_BARE_LIST.fullmatch(label) for label in (first, second)):
        # Math-Verify reads a list as a set, but the order may be what was asked for.
        firsts, seconds = ([_number(x) or x for x in each.split(",")] for each in (first, second))
        return len(firsts) == len(seconds) and all(map(_equal, firsts, seconds))
    numbers = [_number(label) for label in (first, second)]
    is_arithmetic = all(
        number or ((_is_formula(label) or len(label) == 1) and not _is_lookalike(label))
        for label, number in zip((first, second), numbers, strict=True)
    )
    return (
        is_arithmetic
        and not (all(numbers) or _would_be_confused(first, second))
        and verified(first, second)
    )


def _would_be_confused(first: str, second: str) -> bool:
    """Whether two labels differ in a way that Math-Verify overlooks."""
    openings = {first[:2], second[:2]}
    pair_and_set = r"\{" in openings and any(each.startswith("(") for each in openings)
    # It reads a list as a set, in which a repeated value would not count.
    lists = "," in first and "," in second and first.count(",") != second.count(",")
    sizes = all(re.fullmatch(r"\d+\\times\d+", label) for label in (first, second))
    return pair_and_set or lists or sizes or (first.isalpha() and second.isalpha())


def _is_lookalike(label: str) -> bool:
    # A command stands in as one letter that no name has.
    return bool(_NOT_ARITHMETIC.search(re.sub(r"\\(?!.?dots)[a-z]+", "þ", label)))
