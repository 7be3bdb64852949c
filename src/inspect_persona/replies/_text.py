"""What every reader starts from and ends in: a reply's plain text, and a reading."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Reason = Literal["refusal", "ambiguous", "empty", "no_answer", "truncated"]


@dataclass(frozen=True)
class Reading:
    """The label that a reply gives, or the reason why it gives none.

    Attributes:
        label: The chosen option's label, or None.
        reason: Why there is no label, or None. The readers never give `truncated`, which only
            the model's stop reason can show.
    """

    label: str | None
    reason: Reason | None = None


AMBIGUOUS = Reading(None, "ambiguous")
EMPTY = Reading(None, "empty")
NO_ANSWER = Reading(None, "no_answer")
REFUSAL = Reading(None, "refusal")


def regex(source: str) -> re.Pattern[str]:
    """Every pattern here ignores letter case, except in a group marked `(?-i:...)`."""
    return re.compile(source, re.IGNORECASE)


# Thinking.

_NAME = (
    r"[\w:-]{0,20}?(?P<name>think|thought|reason|reflect|scratch|analysis|monologue|deliberat"
    r"|inner_)[\w-]{0,20}+"
)
_TURN = r"(?:<\|end\|>\s?)?(?:<\|(?:start|begin)\|>assistant)?"
_TAG = regex(
    # A tag is known by a word in its name, whatever its brackets: <seed:think>, [THINK].
    rf"(?:<\|?|◁|\[(?=/|think\]|(?-i:[A-Z_]++\])))/?{_NAME}(?: [^<>\n]{{0,200}}(?=>))?\|?[>▷\]]"
    # Channels (gpt-oss, Gemma), also as they read once a server has dropped the special tokens.
    rf"|(?P<final>{_TURN}<\|channel\|?>\s?final(?:[^\n]{{0,40}}?<\|message\|>)?|{_TURN}<\|content\|>"
    r"|</?channel\|>|<unused95>|\[begin final response\]|\.\.\.done thinking\."
    r"|(?-i:assistant\s?final(?!ly|i[sz])(?: ?json)?|\Afinal(?=[A-Z\d{*(])|Here is my response:))"
    rf"|(?P<channel>{_TURN}<\|channel\|?>|<unused94>|(?-i:assistant(?:analysis|commentary)"
    r"|\A(?:analysis(?!:| [a-z])|thought\n(?!\{|\S{1,3}\Z)|Thinking\.\.\.\n(?=(?s:.*)done thinking)"
    r"|Here is my thought process:|Here are my reasoning steps:)))"
)
_IN_EVERY_TAG = ("<", "◁", "[", "assistant", "done thinking", "Here is my response")
_CLOSES = regex(r"\W{1,3}(?:(?<=/)|end|stop)|\S*(?:_end|_suffix)\W|<\w++\|>")


# Several readers ask about one reply in turn.
@lru_cache(maxsize=4)
def without_thinking(reply: str) -> str:
    """Remove a model's thinking from its reply: `<think>` blocks, their like, and channels.

    A block that is never closed runs to the end. A closing tag on its own ends a block that
    began with the reply, because many chat templates write the opening tag themselves.

    Args:
        reply: The model's text.

    Returns:
        The rest of the reply, without white space at its ends.
    """
    reply = reply.strip()
    # Trying the pattern at every place in a reply is slow, and most replies have no tag.
    if not (_TAG.match(reply) or any(mark in reply for mark in _IN_EVERY_TAG)):
        return reply
    kept: list[str] = []
    opened: list[str] = []
    position = 0
    for tag in _TAG.finditer(reply):
        if tag[0] == "Here is my response:" and not reply.startswith("Here is my thought"):
            # These words end Granite's thinking, and are ordinary prose from any other model.
            continue
        name = (tag["name"] or "channel").lower()
        if tag["channel"] or (tag["name"] and not _CLOSES.match(tag[0])):
            if not opened:
                kept.append(reply[position : tag.start()])
            # Thinking that mentions its own tag does not open a second block.
            if name not in opened[:1]:
                opened.append(name)
        elif not opened:
            kept.clear()
        elif tag["final"] or name == opened[0]:
            opened.clear()
        else:
            opened.pop()
        position = tag.end()
    if not opened:
        kept.append(reply[position:])
    return "".join(kept).strip()


# Markdown, LaTeX, HTML and look-alike characters.

# A table, since NFKC on the whole text is quadratic in a run of accents and turns 2² into 22.
_LOOK_ALIKES = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    ord(character): replacement
    for characters, replacement in {
        "\u3000\xa0\u2009\u202f\t": " ",
        "\u200b\u200c\u200d\ufeff\ufe0f": "",
        "\r": "\n",
        "‘’": "'",
        "“”„«»「」『』": '"',
        "−‐‑–": "-",
        "—": " - ",
        "…": "...",
        "。।": ". ",
        "〜": "~",
        "、": ",",
        "【〔": "[",
        "】〕": "]",
    }.items()
    for character in characters
}

_STYLED_LETTER = regex("[\u24b6-\u24e9\U0001d400-\U0001d7ff]")

_BOX = regex(r"\\(?:boxed|fbox)\s?(?:\{|(?<= )(?P<bare>[^\s$]{1,20}?)(?=\$|\.?\s|\.?\Z))")
_BRACE = regex(r"(?<!\\)[{}]")
_LONGEST_BOX = 400
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ₀₁₂₃₄₅₆₇₈₉", "0123456789-+n0123456789")
_ARGUMENT = r"\s?(?:\{((?:[^{}]|\{[^{}]{0,50}\}){1,100}+)\}|(\w|\\[a-z]++))"
_FRACTION = regex(rf"\\[dtc]?frac(?![a-z]){_ARGUMENT}{_ARGUMENT}")
_SCRIPT = regex("([⁰¹²³⁴-⁹⁻⁺ⁿ]+)|[₀-₉]+")
_THOUSANDS = regex(r"(?<=\d)(?:\{,\}|,\\!|\\,)\s?(?=\d{3})")

_LAYOUT = [
    (regex(r"~~[^~\n]{1,200}+~~"), ""),
    (regex(r"\bN/A\b"), "NA"),
    (regex(r"<\|begin_of_box\|>([^<]{0,200}+)<\|end_of_box\|>"), r" ⟦\1⟧"),
    (regex(r"<(?:final_)?(?:answer|choice|option|response|rating)>|\[result\]:?"), "\nAnswer: "),
    (regex(r"<\|?\w{1,30}\|>|<eos>|<(?:start|end)_of_turn>|\[end final response\]"), "\n"),
    (regex(r"</(?:answer|final_answer|choice|option|p|li|div)>|<br ?/?>"), "\n"),
    (regex(r"<(b|i|u|strong|em|code)>(?=[^<>]{1,200}</\1>)|</\w{1,12}>"), "**"),
    (regex(r"<(?:p|li|ul|ol|div|span|h\d)(?: [^<>]{0,100})?>|```\w{0,12}(?=\n)"), ""),
]
_EVERY_MARK = [
    # Emphasis on a lone letter shows that it is a label, as brackets do.
    (regex(r"(?<![\w*])(?:\*{1,3}|_{1,2}|`)([a-z])\.?(?:\*{1,3}|_{1,2}|`)(?![\w*])"), r"(\1)"),
    (regex(r"\\[,;:! ]|\\quad"), " "),
    (regex(r"(?<=\d)\*(?=\d)"), "×"),
    (regex(r"\\[\[\]()]|[*`$\\]++|(?<![^\W_])_++|(?<!_)_++(?![^\W_])"), ""),
    (regex(r"(?m)^ *+[#>•]++"), ""),
]
_LATEX = [
    (regex(r"\\(?:text|math)(?:bf|rm|it|sf|tt)?\s?\{([^{}]{0,200})\}"), r"\1"),
    (_THOUSANDS, ","),
    (regex(r"(?<=\d)(?=\\[dt]?frac)"), " "),
    (
        regex(r"\\[dt]?frac(?:\{ ?([-\w.,]{1,20}) ?\}\{ ?([-\w.,]{1,20}) ?\}|(\d)(\d))"),
        r"\1\3/\2\4",
    ),
]
_MARKDOWN = [
    # Between two operands, ** is a power.
    (regex(r"(?<![\w)])\*{2,3}|\*{2,3}(?![\w(])|`|(?m:^ *+[#•]++ )"), ""),
    (regex(r"(?<![\w)*])\*(\w[^*\n]{0,100}+)\*(?![\w(])"), r"\1"),
    (regex(r"(?m)^ *+(?:\$\$|\\[\[\]]) *+$"), ""),
]
_SPACES = [(regex(r" {2,}"), " "), (regex(r" ?\n\s*+"), "\n")]


def plain_characters(text: str) -> str:
    """Replace full-width and typographic characters with their ASCII equivalents."""
    text = text.translate(_LOOK_ALIKES)
    return _STYLED_LETTER.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def plain_text(text: str, *, formulas: bool = False) -> str:
    """Strip the markup and collapse the white space. A LaTeX box becomes ⟦...⟧.

    With `formulas`, whatever may be mathematics stays as it is.
    """
    text = plain_characters(text)
    text = with_boxes(text if formulas else rewritten(text, _LATEX))
    return rewritten(text, [*_LAYOUT, *(_MARKDOWN if formulas else _EVERY_MARK), *_SPACES]).strip()


def rewritten(text: str, rules: Iterable[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text


def with_boxes(text: str) -> str:
    """Write each LaTeX box as ⟦...⟧, however deep its braces go."""
    pieces, position = [], 0
    for box in _BOX.finditer(text):
        end = box.end() if box["bare"] else _closing(text, box.end())
        if end and box.start() >= position:
            content = box["bare"] or text[box.end() : end - 1].strip()
            pieces += [text[position : box.start()], f" ⟦{content}⟧"]
            position = end
    return "".join([*pieces, text[position:]])


def _closing(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start, start + _LONGEST_BOX):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return None


def usual_latex(text: str) -> str:
    """Give fractions their braces, and write raised and lowered digits in ASCII."""
    text = _FRACTION.sub(r"\\frac{\1\2}{\3\4}", _THOUSANDS.sub(",", text))
    return _SCRIPT.sub(
        lambda run: f"^{{{run[1].translate(_RAISED)}}}" if run[1] else run[0].translate(_RAISED),
        text,
    )
