"""Questions from a table."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import shuffled
from inspect_persona._inputs.files import Row, is_list, parse_list, shown
from inspect_persona.replies import canonical, final_answer

from ._choices import (
    answer_column,
    check_choices,
    is_choice_column,
    read_answers,
    read_choices,
    wrong_answers,
)
from ._layouts import (
    ABOUT_THE_ANSWER,
    ALIASES,
    LAYOUT,
    NEEDED,
    NOTES,
    PASSAGE,
    PUBLISHED,
    QUESTION,
    SOLUTION,
    SUBJECT,
)
from ._question import LETTERS, Answers, Question, question_id

logger = logging.getLogger(__name__)

# A cell of this many characters may be something that the question needs.
_LONG_TEXT = 60
_SENTENCE = re.compile(r"""(?:\S+\s+){3,}\S*[.?!:]["')]?|(?:\S+\s+){12}.*|.{8,}。""", re.DOTALL)


def read_questions(
    path: Path, rows: Sequence[Row], answers: Answers | None, subject: str, seed: int
) -> tuple[Answers, list[Question]]:
    """The kind of answer and the questions. `subject` is for rows that name none."""
    columns = dict.fromkeys(column for row in rows for column in row.cells)
    answer = answer_column(rows)
    choice_columns = [c for c in columns if is_choice_column(c) or c == "answers" != answer]
    asked = next(column for column in QUESTION if column in columns)
    used = {asked, answer, *choice_columns, *PASSAGE, *SUBJECT, *ALIASES}
    unused = [column for column in columns if column not in used]
    marks = next((marks for marks in PUBLISHED.values() if marks <= columns.keys()), set())
    is_published = bool(marks)
    for row, passage in product(rows, marks.intersection(PASSAGE)):
        if not row.value(passage):
            raise row.error(f"{passage} is empty; fill it in, or delete the row.")
    keeps_wrong_apart = any(map(wrong_answers, rows))
    unknown = [] if is_published else [name for name in unused if not NOTES.fullmatch(name)]
    if not keeps_wrong_apart:
        _refuse_lost_passage(rows, asked, unknown)
    if choice_columns and answers not in (None, "choice"):
        raise InputError(
            f"{path}: these questions have choices ({', '.join(choice_columns)}), so "
            f"answers={answers} does not fit; use answers=choice, or delete those columns."
        )
    kind: Answers = "choice"
    if answers == "open" or not (answers or answer or choice_columns):
        if unknown and not answers:
            raise rows[0].error(
                f"there is no answer among the columns {', '.join(unknown)}; name the column of "
                "final answers answer, or pass -T answers=open if no answer is right."
            )
        kind, questions = "open", [_question(row, (), (), subject) for row in rows]
    elif answer is None:
        raise InputError(f"{path}: there is no column answer; give {LAYOUT.expected}.")
    elif not (choice_columns or answers == "choice"):
        accepted = _accepted_answers(rows, answer, is_typed=not is_published)
        if not (answers or is_published):
            _refuse_lost_choices(rows, accepted, unknown)
        kind = answers or _inferred_kind(accepted, may_hold_slips=not is_published)
        if kind == "number":
            _check_numbers(rows, accepted)
        keyed = zip(rows, accepted, strict=True)
        questions = [_question(row, (), _in_any_order(row, each), subject) for row, each in keyed]
    elif keeps_wrong_apart:
        questions = [_shuffled(row, answer, subject, seed) for row in rows]
    else:
        choices = read_choices(rows, answer)
        marked = zip(rows, choices, read_answers(rows, answer, choices), strict=True)
        questions = [_question(row, each.texts, (letter,), subject) for row, each, letter in marked]
    _name_long_columns(path, rows, [] if is_published else unused)
    return kind, questions


def _question(
    row: Row, choices: tuple[str, ...], accepted: tuple[str, ...], default_subject: str
) -> Question:
    asked = row.filled(*QUESTION)
    cells = (row.value(column) for column in PASSAGE if column in row.cells)
    passages = (cell if isinstance(cell, str) else "\n".join(cell) for cell in cells)
    text = "\n\n".join([*(passage for passage in passages if passage not in asked), asked])
    is_math = PUBLISHED["MATH"] <= row.cells.keys()
    subject = row.label(*SUBJECT, *["type"] * is_math) or default_subject.lower()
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


def _refuse_lost_passage(rows: Sequence[Row], asked: str, unknown: Sequence[str]) -> None:
    """Without its passage a question cannot be answered, and the model would get the blame."""

    def says_more(row: Row, column: str) -> bool:
        cell = row.cells.get(column, "")
        text = cell[0] if isinstance(cell, tuple) else cell
        if not isinstance(text, str):
            return column.startswith(PASSAGE) or bool(NEEDED.fullmatch(column))
        if column == "code" and re.fullmatch(r"[\w.-]+", text):
            # This is the question's id, and no program.
            return False
        is_needed = NEEDED.fullmatch(column) or _SENTENCE.fullmatch(text[:2000])
        return bool(is_needed) and text not in row.text(asked)

    for column in (name for name in unknown if not ABOUT_THE_ANSWER.fullmatch(name)):
        count = sum(says_more(row, column) for row in rows)
        if 2 * count > len(rows) or (count and NEEDED.fullmatch(column)):
            raise rows[0].error(
                f"the model would not see what is in {column}; name that column passage if "
                "the questions need it, or notes if they do not. If it holds the right answers, "
                "put each final answer alone in a column answer."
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
_NUMBER = re.compile(
    rf"[-+−]?[$€£]?[-−]?{_DIGITS}(?:[eE][-+]?\d{{1,2}}|\s?/\s?[1-9]\d*|\s?%)?(?: \([^\d()]+\))?"
)
# What a spreadsheet or pandas leaves among numbers where one is missing.
_NO_VALUE = re.compile(r"#[A-Z/0]{3,}[!?]?|(?i:nan|n/a|null|-?inf)|NA")
_NAMES_CHOICES = re.compile("choice|option|opts|alternative|candidate")
# The bars in P(A|B) and 2|x| + 1 separate nothing.
_ALTERNATIVES = re.compile(r"(?!.*(?:[\\^=<>]|\| ?[-+]|[-+] ?\|))[^|(){}]+(\|[^|(){}]+)+")
_QUALIFIED = re.compile(rf"(?:[A-Za-z.]+ |[~≈<>] ?){_NUMBER.pattern}")
_NUMBERS = re.compile(r"[^,=()\[\]]+(?:,[^,=()\[\]]+)+")
_ASKS_FOR_A_SET = re.compile(
    r"(?is)(?=.*any order)|(?!.*\b(?:order|sort|sequence|respectively|rank|arrange))"
    r".*\b(?:all|roots|solutions|zeroe?s|values|factors|divisors|separated by commas)\b"
)
_WORKING = re.compile(r"(?:\S+\s+){20}|(?=.*\d)(?=.*=|.*\.\Z)(?:.*?\b[a-z]{2,}\s){3}", re.DOTALL)


def _accepted_answers(rows: Sequence[Row], column: str, *, is_typed: bool) -> list[tuple[str, ...]]:
    """Each row's right answers. Only in a file that was typed do bars separate several."""
    cells = [row.value(column) for row in rows]
    finals = [final_answer(cell) if isinstance(cell, str) else None for cell in cells]
    working = [
        row
        for row, cell, final in zip(rows, cells, finals, strict=True)
        if isinstance(cell, str) and not final and _WORKING.match(cell[:300])
    ]
    if working and (column == SOLUTION or any(finals) or 2 * len(working) > len(rows)):
        raise working[0].error(
            f"{column} holds a worked solution or an essay, which no reply could equal; end it "
            "with #### and the final answer, or pass -T answers=open if there is none."
        )
    accepted = []
    for row, final in zip(rows, finals, strict=True):
        own = (final,) if final else _several(row, column, is_typed)
        aliases = (alias for name in ALIASES for alias in _several(row, name, is_typed))
        accepted.append(tuple(dict.fromkeys(filter(None, map(str.strip, (*own, *aliases))))))
        if not accepted[-1]:
            raise row.error(f"{column} is empty; fill it in, or delete the row.")
    words = [
        (row, each[0])
        for row, each in zip(rows, accepted, strict=True)
        if not _NUMBER.fullmatch(each[0])
    ]
    if len(words) < len(rows) and all(_NO_VALUE.fullmatch(word) for _, word in words):
        for row, word in words:
            raise row.error(f"the answer {shown(word)} is no value; fill it in, or delete the row.")
    return accepted


def _in_any_order(row: Row, accepted: tuple[str, ...]) -> tuple[str, ...]:
    """The order of a list counts, so one of "all the roots" is also accepted as a set."""
    first = accepted[0]
    is_listed = _NUMBERS.fullmatch(first) and not re.search(r"(?<![\\a-z])[a-z]{2}|[A-Z]", first)
    if is_listed and not canonical(first, "number") and _ASKS_FOR_A_SET.match(row.text(*QUESTION)):
        return (*accepted, rf"\{{{first.strip('$')}\}}")
    return accepted


def _several(row: Row, column: str, is_typed: bool) -> Sequence[str]:
    value = row.value(column)
    if isinstance(value, tuple):
        return value
    if re.match(r"""\[\s*['"]""", value) or (column in ALIASES and is_list(value)):
        return parse_list(row, column)[0]
    if column in ALIASES:
        return re.split(r"[|;\n]", value)
    return value.split("|") if is_typed and _ALTERNATIVES.fullmatch(value) else [value]


def _refuse_lost_choices(
    rows: Sequence[Row], accepted: Sequence[tuple[str, ...]], unknown: Sequence[str]
) -> None:
    letters = sum(bool(re.fullmatch(r"\(?[A-Ja-j][.)]?", answers[0])) for answers in accepted)
    if 2 * letters > len(rows) or len(unknown) > 1 or any(_is_list(rows, c) for c in unknown):
        among = f" among {', '.join(unknown)}" if unknown else ""
        raise rows[0].error(
            f"found no choices{among}; put them in the columns A, B, ... or in a column choices. "
            "If the questions have none, pass -T answers=number or -T answers=text."
        )


def _inferred_kind(accepted: Sequence[tuple[str, ...]], *, may_hold_slips: bool) -> Answers:
    others = [each for each in accepted if len(each) > 1 or not _NUMBER.fullmatch(each[0])]
    if not may_hold_slips or any(re.search(r"[\\^]", each[0]) or each[1:] for each in others):
        return "text" if others else "number"
    # If nearly all are numbers, the rest are more likely slips than texts.
    # So are decimal commas: as text, 2,5 would never equal a reply of 2.5.
    words = [each for each in others if not re.fullmatch(r"-?[\d.]+,\d+", each[0])]
    # And so is "about 7", where half are plain numbers.
    if 2 * len(words) <= len(accepted):
        words = [each for each in words if not _QUALIFIED.fullmatch(each[0])]
    return "number" if 5 * len(words) <= len(accepted) else "text"


def _check_numbers(rows: Sequence[Row], accepted: Sequence[tuple[str, ...]]) -> None:
    for row, answers in zip(rows, accepted, strict=True):
        first = answers[0]
        has_unit_or_latex = re.search(r"\d [a-z]|\\", first) and canonical(first, "number")
        if not (_NUMBER.fullmatch(first) or has_unit_or_latex):
            raise row.error(
                f"the answer {shown(first)} is not one number; write it as 1250.5 or 3/4, or "
                "compare the answers as texts and formulas with -T answers=text."
            )


def _is_list(rows: Sequence[Row], column: str) -> bool:
    cells = [row.cells.get(column, "") for row in rows]
    lists = sum(not isinstance(cell, str) or bool(re.search(r"[\[|;,/\n]", cell)) for cell in cells)
    return bool(_NAMES_CHOICES.search(column)) or 2 * lists > len(rows)
