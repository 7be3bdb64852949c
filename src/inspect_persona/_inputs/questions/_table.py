"""Questions from a table."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import shuffled
from inspect_persona._inputs.files import Layout, MissingColumnsError, Row, read_table, shown

from ._choices import (
    ANSWER,
    answer_column,
    check_choices,
    is_choice_column,
    parse_list,
    read_answers,
    read_choices,
    wrong_answers,
)
from ._question import LETTERS, Answers, Question, question_id

logger = logging.getLogger(__name__)

_QUESTION = ("question", "question_text", "question_stem", "stem", "prompt", "problem", "input")
_PASSAGE = ("passage", "context", "article", "paragraph")
_SUBJECT = ("subject", "category")
# A cell of this many characters may be something that the question needs.
_LONG_TEXT = 60

LAYOUT = Layout(
    required=(_QUESTION, ANSWER),
    expected=(
        "the columns question, answer and either choices or A, B, ..., or else MMLU's layout "
        "(no header; question, four choices, answer letter)"
    ),
    rows_are="questions",
    max_rows=200_000,
    headerless=("question", "a", "b", "c", "d", "answer"),
)


def question_rows(path: Path, answers: Answers | None) -> list[Row]:
    try:
        return read_table(path, LAYOUT)
    except MissingColumnsError:
        if answers not in (None, "open"):
            raise
    # Only now, since one word is weak evidence of a header: a choice may be "problem".
    return read_table(path, replace(LAYOUT, required=(_QUESTION,), headerless=()))


def read_questions(
    path: Path, rows: Sequence[Row], answers: Answers | None, subject: str, seed: int
) -> tuple[Answers, list[Question]]:
    """The kind of answer and the questions. `subject` is for rows that name none."""
    columns = dict.fromkeys(column for row in rows for column in row.cells)
    answer = answer_column(rows)
    choice_columns = [c for c in columns if is_choice_column(c) or c == "answers" != answer]
    asked = next(column for column in _QUESTION if column in columns)
    used = {asked, answer, *choice_columns, *_PASSAGE, *_SUBJECT}
    unused = [column for column in columns if column not in used]
    if choice_columns and answers not in (None, "choice"):
        raise InputError(
            f"{path}: these questions have choices ({', '.join(choice_columns)}), so "
            f"answers={answers} does not fit; use answers=choice, or delete those columns."
        )
    kind = answers or ("choice" if choice_columns else inferred_kind(rows, answer, unused))
    if kind == "open":
        questions = [_question(row, (), (), subject) for row in rows]
    elif answer is None:
        raise InputError(f"{path}: there is no column answer; give {LAYOUT.expected}.")
    elif kind != "choice":
        accepted = [accepted_answers(row, answer) for row in rows]
        if kind == "number":
            check_numbers(rows, accepted)
        questions = [_question(r, (), a, subject) for r, a in zip(rows, accepted, strict=True)]
    elif any(map(wrong_answers, rows)):
        questions = [_shuffled(row, answer, subject, seed) for row in rows]
    else:
        choices = read_choices(rows, answer)
        marked = zip(rows, choices, read_answers(rows, answer, choices), strict=True)
        questions = [_question(row, each.texts, (letter,), subject) for row, each, letter in marked]
    _name_long_columns(path, rows, unused)
    return kind, questions


def _question(
    row: Row, choices: tuple[str, ...], accepted: tuple[str, ...], default_subject: str
) -> Question:
    asked = row.filled(*_QUESTION)
    cells = (row.value(column) for column in _PASSAGE if column in row.cells)
    passages = (cell if isinstance(cell, str) else "\n".join(cell) for cell in cells)
    text = "\n\n".join([*(passage for passage in passages if passage not in asked), asked])
    subject = row.label(*_SUBJECT) or default_subject.lower()
    identifier = question_id(text, choices, "\n".join(accepted))
    return Question(identifier, text, choices, accepted[0] if accepted else "", subject, accepted)


def _shuffled(row: Row, answer: str, default_subject: str, seed: int) -> Question:
    """A question whose right choice is listed first. Its id is the same for every seed."""
    choices = (row.filled(answer), *wrong_answers(row))
    check_choices(row, choices)
    question = _question(row, choices, ("A",), row.label("subdomain") or default_subject)
    order = shuffled(range(len(choices)), "choices", seed, question.id)
    letter = LETTERS[order.index(0)]
    return replace(
        question, choices=tuple(choices[n] for n in order), answer=letter, accepted=(letter,)
    )


def _name_long_columns(path: Path, rows: Sequence[Row], unused: Sequence[str]) -> None:
    def is_long(cell: object) -> bool:
        return isinstance(cell, str | tuple) and len("".join(cell)) >= _LONG_TEXT

    if long := [name for name in unused if any(is_long(row.cells.get(name)) for row in rows)]:
        logger.warning(
            f"{path}: the model is not shown the long text in {', '.join(long)}. If the "
            "questions need such a column, name it passage."
        )


# Questions without choices.

_DIGITS = r"(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)"
_NUMBER = re.compile(rf"[-+−]?[$€£]?[-−]?{_DIGITS}(?:[eE][-+]?\d{{1,2}}|\s?/\s?[1-9]\d*|\s?%)?")
# Columns that question files often have, and that hold neither choices nor an answer.
_NOTES = re.compile(
    r"(.*_)?(id|idx|index|no|number|n|type|level|difficulty|source|topic|domain|title|name|"
    r"notes?|comments?|tags?|author|date|year|url|split|language|units?|points|rubric|"
    r"explanation|rationale)|#|unnamed_0|metadata_.*"
)
_NAMES_CHOICES = re.compile("choice|option|opts|alternative|candidate")


def accepted_answers(row: Row, column: str) -> tuple[str, ...]:
    """Every right answer, as typed."""
    value = row.value(column)
    if isinstance(value, tuple):
        answers = value
    elif "####" in value:
        # GSM8K gives a worked solution first.
        answers = (value.rpartition("####")[2],)
    elif re.match(r"""\[\s*['"]""", value):
        answers = parse_list(row, column)[0]
    else:
        # The bars in P(A|B) and |x| separate nothing.
        several = re.fullmatch(r"[^|(){}]+(\|[^|(){}]+)+", value)
        answers = tuple(value.split("|")) if several else (value,)
    if not (accepted := tuple(dict.fromkeys(filter(None, map(str.strip, answers))))):
        raise row.error(f"{column} is empty; fill it in, or delete the row.")
    return accepted


def check_numbers(rows: Sequence[Row], accepted: Sequence[tuple[str, ...]]) -> None:
    for row, answers in zip(rows, accepted, strict=True):
        if not _is_number(answers):
            raise row.error(
                f"the answer {shown('|'.join(answers))} is not one number; write it as 1250.5 or "
                "3/4, or compare the answers as text with -T answers=text."
            )


def inferred_kind(rows: Sequence[Row], column: str | None, unused: Collection[str]) -> Answers:
    """The kind of a file with no known column of choices, unless it may hold them elsewhere."""
    unknown = [name for name in unused if not _NOTES.fullmatch(name)]
    if column is None:
        if unknown:
            raise rows[0].error(
                f"there is no answer among the columns {', '.join(unknown)}; name its column "
                "answer, or pass -T answers=open if no answer is right."
            )
        return "open"
    accepted = [accepted_answers(row, column) for row in rows]
    letters = sum(bool(re.fullmatch(r"\(?[A-Ja-j][.)]?", answers[0])) for answers in accepted)
    if 2 * letters > len(rows) or len(unknown) > 1 or any(_is_list(rows, c) for c in unknown):
        among = f" among {', '.join(unknown)}" if unknown else ""
        raise rows[0].error(
            f"found no choices{among}; put them in the columns A, B, ... or in a column choices. "
            "If the questions have none, pass -T answers=number or -T answers=text."
        )
    # If nearly all are numbers, the rest are more likely slips than texts.
    # So are decimal commas: as text, 2,5 would never equal a reply of 2.5.
    numeric = (_is_number(each) or re.fullmatch(r"-?[\d.]+,\d+", each[0]) for each in accepted)
    return "number" if sum(map(bool, numeric)) >= 0.8 * len(rows) else "text"


def _is_number(answers: tuple[str, ...]) -> bool:
    return len(answers) == 1 and bool(_NUMBER.fullmatch(answers[0]))


def _is_list(rows: Sequence[Row], column: str) -> bool:
    cells = [row.cells.get(column, "") for row in rows]
    lists = sum(not isinstance(cell, str) or bool(re.search(r"[\[|;,/\n]", cell)) for cell in cells)
    return bool(_NAMES_CHOICES.search(column)) or 2 * lists > len(rows)
