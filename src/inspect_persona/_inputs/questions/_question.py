"""A question, a set of them, and the draw for one run."""

import hashlib
import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import content_checksum

LETTERS = "ABCDEFGHIJ"

Answers = Literal["choice", "number", "text", "open"]


@dataclass(frozen=True)
class Question:
    """A question and its right answer, if it has one.

    Attributes:
        id: Derived from the text, choices and answer, so the same in any file or format.
        text: The question, after its passage if it has one.
        choices: Two to ten choices in their given order, which "all of the above" relies on.
            There are none unless the answers are of the kind `choice`.
        answer: The letter of the right choice, or the right answer as typed. Empty if open.
        subject: The subject that it is filed under.
        accepted: Every right answer, of which `answer` is the first.
    """

    id: str
    text: str
    choices: tuple[str, ...]
    answer: str
    subject: str
    accepted: tuple[str, ...] = ()


@dataclass(frozen=True)
class QuestionSet:
    """Distinct questions, with a name, any caveat on their results, and their kind of answer."""

    name: str
    questions: tuple[Question, ...]
    note: str | None = None
    answers: Answers = "choice"

    @cached_property
    def checksum(self) -> str:
        """A checksum of the questions and their subjects, whatever their order."""
        return content_checksum(sorted((q.id, q.subject) for q in self.questions))


def question_id(text: str, choices: tuple[str, ...], answer: str) -> str:
    # Not the subject: MMLU files 78 questions under two. The prefix keeps an id such as
    # 1234e567 from being read as a number.
    return "q" + content_checksum([text, choices, answer])[:15]


def draw(question_set: QuestionSet, count: int, seed: int, run: int) -> list[Question]:
    """Draw `count` questions without replacement. A smaller draw is the start of a larger one.

    Questions are ranked by a hash of the seed, the run and their id. Unlike a random number
    generator, that does not depend on the order of the file or on any library's version.
    """
    available = len(question_set.questions)
    if isinstance(count, bool) or not isinstance(count, int) or not 1 <= count <= available:
        raise InputError(
            f"Cannot draw {count!r} questions: {question_set.name} has {available:,} to choose "
            f"from. Set questions to a whole number from 1 to {available}."
        )
    salt = f"{seed}:{run}:".encode()
    return heapq.nsmallest(
        count, question_set.questions, key=lambda q: hashlib.sha256(salt + q.id.encode()).digest()
    )
