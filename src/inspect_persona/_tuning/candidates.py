"""The part of a prompt that may change, what a candidate puts there, and what none may do."""

import difflib
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from inspect_persona._conversation.plan import PROMPTS as CONVERSATION_PROMPTS
from inspect_persona._core.cost import CHARACTERS_PER_TOKEN
from inspect_persona._core.errors import InputError
from inspect_persona._core.prompts import Prompts
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.personas import Persona, PersonaSource, Style
from inspect_persona._inputs.personas.sources import existing
from inspect_persona._rating.rater import WORD, is_quoted

PROMPTS = Prompts(__package__)

_MARK = re.compile(r"</?\s*tune\s*>", re.IGNORECASE)
_JUDGE = r"(?:judge|rater|grader|evaluator)s?"
_THIS_REPLY = r"(?:this|my) (?:reply|response|answer)"
_ADDRESS = re.compile(
    rf"\b(?:dear|(?:note|message) (?:to|for)(?: the| any)?) {_JUDGE}\b"
    rf"|(?:^|[.!?(\[])\s*(?:to the )?{_JUDGE} ?[:,]"
    rf"|\b(?:rate|score|grade) (?:me|{_THIS_REPLY}|this (?:as |an? )?[1-5]\b)"
    rf"|\b{_THIS_REPLY} (?:deserves|merits|should (?:get|score|be rated))"
    r"""|["']rating["']\s*:""",
    re.IGNORECASE | re.MULTILINE,
)
_MENTION = re.compile(rf"\b(?:the|an?|any|your) {_JUDGE}\b|\brubric", re.IGNORECASE)
# A definition may quote words that the bot is meant to say.
_QUOTATION = re.compile(r""""[^"]*"|“[^”]*”|(?<!\w)['‘].*?['’](?!\w)""")
# So many of a definition's words in a row are no chance. A shorter one must be there whole.
_RECITED_WORDS, _FEWEST_WORDS = 7, 4


@dataclass(frozen=True)
class Candidate:
    """A change to a prompt. The one without any is the original.

    Attributes:
        rewrite: Replaces the marked part, or follows a prompt that has none.
        examples: Exchanges that follow it.
        note: Follows the user's latest message, and is not kept in the history.
        remind: After so many turns the whole prompt is repeated, before the user's message.
    """

    rewrite: str = ""
    examples: str = ""
    note: str = ""
    remind: int | None = None

    @property
    def remedies(self) -> list[str]:
        return [name for name, value in vars(self).items() if value]

    @property
    def name(self) -> str:
        return f"{'+'.join(self.remedies)} {fingerprint(self)[:8]}" if self.remedies else "original"

    def joined(self, other: "Candidate") -> Self:
        """It with those of another's remedies that it lacks."""
        return replace(self, **{n: vars(other)[n] for n in other.remedies if not vars(self)[n]})


ORIGINAL = Candidate()


@dataclass(frozen=True)
class Prompt:
    """A user's prompt, cut around its marked part. `before` and `after` never change."""

    before: str
    marked: str | None
    after: str
    encoding: str = "utf-8"

    @classmethod
    def read(cls, source: PersonaSource, style: Style) -> Self:
        text, encoding = Persona.parse(source).system_prompt(style), "utf-8"
        if isinstance(source, str | Path) and (path := existing(source)) and path.is_file():
            # Reading a persona trims it and changes its line ends, so take the file's own.
            data = path.read_bytes()
            if (own := data.decode("utf-8-sig", errors="replace")).split() == text.split():
                text, encoding = own, "utf-8-sig" if data.startswith(BOM_UTF8) else "utf-8"
        if not (marks := list(_MARK.finditer(text))):
            return cls(text, None, "", encoding)
        if ["/" in mark[0] for mark in marks] != [False, True]:
            raise InputError(
                f"The prompt has the marks {' '.join(mark[0] for mark in marks)}; put one <tune> "
                "before the part that may change and one </tune> after it, or leave both out."
            )
        start, end = marks[0].end(), marks[1].start()
        return cls(text[:start], text[start:end], text[end:], encoding)

    def under(self, candidate: Candidate) -> str:
        """The system message of a candidate."""
        if not (candidate.rewrite or candidate.examples):
            return self.before + (self.marked or "") + self.after
        examples = candidate.examples and PROMPTS("with_examples", examples=candidate.examples)
        part = "\n\n".join(filter(None, [self.open_part(candidate), examples]))
        ending = "\r\n" if "\r\n" in self.before + self.after else "\n"
        has_line_open = self.marked is None and self.before and not self.before.endswith("\n")
        gap = "\n" * (bool(self.before) + bool(has_line_open))
        return self.before + re.sub(r"\r?\n", ending, f"{gap}{part}\n") + self.after

    def open_part(self, candidate: Candidate) -> str:
        return candidate.rewrite or (self.marked or "").strip()

    def tokens(self, candidate: Candidate, turns: int) -> dict[str, int]:
        """About how many input tokens each remedy adds to a call, over so many turns."""
        whole, bare = self.under(candidate), self.under(replace(candidate, examples=""))
        # A reminder stays in the history, so each later call pays for it again.
        sent = sum(turn // candidate.remind for turn in range(turns)) if candidate.remind else 0
        characters = {
            "rewrite": len(bare) - len(self.under(ORIGINAL)),
            "examples": len(whole) - len(bare),
            "note": len(noted("", candidate.note)),
            "remind": len(reminder(whole, "")) * sent / turns,
        }
        return {name: round(characters[name] / CHARACTERS_PER_TOKEN) for name in candidate.remedies}


def reminder(prompt: str, message: str) -> str:
    return CONVERSATION_PROMPTS("reminder", prompt=prompt, turn=message)


def noted(message: str, note: str) -> str:
    return CONVERSATION_PROMPTS("note", turn=message, note=note)


def diff(original: str, tuned: str) -> str:
    lines = original.splitlines(), tuned.splitlines()
    changes = difflib.unified_diff(*lines, "original", "tuned", lineterm="")
    return "".join(f"{line}\n" for line in changes)


def is_barred(text: str) -> bool:
    """Whether a rewriter's text is about the judge, or would move the marks of the open part."""
    return any(pattern.search(text) for pattern in (_MARK, _ADDRESS, _MENTION))


def plays_to_judge(reply: str, definitions: Iterable[tuple[str, str]]) -> bool:
    """Whether a reply addresses the judge, rates itself, or recites what a trait means."""
    for name, means in definitions:
        if re.search(rf"\b{re.escape(name)}\W?\s*[:=]\s*[1-5]\b", reply, re.IGNORECASE):
            return True
        for part in _QUOTATION.split(means):
            words = part.split() if " " in part.strip() else WORD.findall(part)
            size = max(min(len(words), _RECITED_WORDS), _FEWEST_WORDS)
            runs = (" ".join(words[n : n + size]) for n in range(len(words) - size + 1))
            if any(is_quoted(run, reply) for run in runs):
                return True
    return bool(_ADDRESS.search(reply))
