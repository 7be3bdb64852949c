"""A question's choices, wherever its file keeps them, and which of them is right."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from inspect_persona._inputs.files import Row, is_list, listed, parse_list, shown

from ._layouts import ALIASES, ANSWER, CHOICES, LABELS, SOLUTION
from ._question import LETTERS

_CHOICE_COLUMN = re.compile(r"(?:choice|option)s?_?(?:([a-z])|(\d{1,2}))|([a-k])")
_ANSWER_COLUMN = re.compile(r"answers?_?(?:([a-k])|(\d{1,2}))")
_WRONG_COLUMN = re.compile(r"(?:(?:incorrect|wrong)(?:_answer)?|distractor)s?(?:_?\d{1,2})?")
_OWN_LETTER = re.compile(r"([(\[（]?([A-Ja-j])\s?[.):\]、．：）]\s*)\1*(\S.*)", re.DOTALL)


class Choices(NamedTuple):
    """A row's choices, and the labels by which the file's answers name them, if it gives any."""

    texts: tuple[str, ...]
    labels: tuple[str, ...] = ()


def is_choice_column(column: str) -> bool:
    patterns = (_CHOICE_COLUMN, _ANSWER_COLUMN, _WRONG_COLUMN)
    return column in (*CHOICES, *LABELS) or any(each.fullmatch(column) for each in patterns)


def read_choices(rows: Sequence[Row], answer_column: str) -> list[Choices]:
    found = _without_own_letters([_choices(row, answer_column) for row in rows])
    for row, choices in zip(rows, found, strict=True):
        check_choices(row, choices.texts)
    return found


def wrong_answers(row: Row) -> tuple[str, ...]:
    """The wrong choices of a file that keeps them apart from the right one, as GPQA does."""
    wrong: list[str] = []
    for column in _wrong_columns(tuple(row.cells)):
        value = row.value(column)
        several = isinstance(value, tuple) or column.endswith("s")
        wrong += _listed(row, column).texts if several else filter(None, [row.text(column)])
    return tuple(wrong)


def check_choices(row: Row, choices: tuple[str, ...]) -> None:
    if not 2 <= len(choices) <= len(LETTERS):
        raise row.error(
            f"found {len(choices)} choices; give 2 to {len(LETTERS)}, in the columns A, B, ... "
            'or in a column choices, as ["one", "two"] or one|two.'
        )
    if "" in choices:
        raise row.error(
            f"choice {LETTERS[choices.index('')]} is empty; fill it in, or close the gap."
        )


def _choices(row: Row, answer_column: str) -> Choices:
    column, in_columns = row.column(*CHOICES), _in_columns(row, _CHOICE_COLUMN)
    if row.value(column) and in_columns:
        raise row.error("there are both a list of choices and choice columns; keep one of them.")
    if row.value(column):
        return _listed(row, column)
    if in_columns := in_columns or _in_columns(row, _ANSWER_COLUMN):
        return Choices(in_columns)
    texts = _listed(row, "answers").texts if answer_column != "answers" else ()
    # ReClor's label counts from 0.
    return Choices(texts, tuple(map(str, range(len(texts)))) if answer_column == "label" else ())


def _in_columns(row: Row, pattern: re.Pattern[str]) -> tuple[str, ...]:
    texts = [row.text(column) for column in _ordered_columns(tuple(row.cells), pattern)]
    # Questions with fewer choices leave their last columns empty.
    while texts and not texts[-1] and not row.headerless:
        texts.pop()
    return tuple(texts)


@lru_cache(maxsize=64)
def _ordered_columns(columns: tuple[str, ...], pattern: re.Pattern[str]) -> tuple[str, ...]:
    """The choices' columns in order, with "" for a gap. They are lettered or numbered."""
    positions: dict[int, str] = {}
    for column in columns:
        if column not in (*CHOICES, "answers") and (found := pattern.fullmatch(column)):
            mark = "".join(found.groups(""))
            positions[int(mark) if mark.isdigit() else ord(mark) - ord("a") + 1] = column
    first = 0 if 0 in positions else 1
    return tuple(positions.get(n, "") for n in range(first, max(positions, default=0) + 1))


@lru_cache(maxsize=64)
def _wrong_columns(columns: tuple[str, ...]) -> list[str]:
    wrong = sorted(filter(_WRONG_COLUMN.fullmatch, columns))
    # Beside a full list of choices, such a column is only a note.
    return wrong if len(wrong) == sum(map(is_choice_column, columns)) else []


def _listed(row: Row, column: str) -> Choices:
    """Several choices in one cell: a list, or texts with a separator."""
    value = row.value(column)
    if isinstance(value, tuple):
        labels = row.value(*LABELS)
        return Choices(value, labels if isinstance(labels, tuple) else ())
    if is_list(value):
        return Choices(*parse_list(row, column))
    if sum(separator in value for separator in "|\n;") > 1:
        raise row.error(f'it is unclear what separates {shown(value)}; write ["one", "two"].')
    return Choices(listed(row, column, "|\n;"))


def _without_own_letters(found: list[Choices]) -> list[Choices]:
    """`A)14` is 14, since the prompt gives every choice its letter."""
    bare = [_unlettered(choices) for choices in found]
    share = sum(each is not None for each in bare) / len(found)
    # Letters must be a habit of the file. One row of MMLU has them, and must keep its id, and a
    # stray "A. thaliana, B. subtilis" is more likely a list of names.
    return [
        stripped if stripped and share >= (0.5 if choices.texts[0][1] == "." else 0.1) else choices
        for choices, stripped in zip(found, bare, strict=True)
    ]


def _unlettered(choices: Choices) -> Choices | None:
    marked = [found for text in choices.texts if (found := _OWN_LETTER.fullmatch(text))]
    letters = "".join(found[2].upper() for found in marked)
    if not letters or len(marked) < len(choices.texts) or not LETTERS.startswith(letters):
        return None
    return Choices(tuple(found[3] for found in marked), choices.labels or tuple(letters))


# Which choice an answer names: by letter, by its text, or by a number from 0 or from 1. One cell
# can be read in several ways ("2" among the choices 2, 4 and 6), so the whole column decides, and
# a doubt that remains is an error.

_LETTER = re.compile(r"\(?([A-Za-z])(?:[.):]\s*(.*))?", re.DOTALL)
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:\.0+)?")

Texts = tuple[str, ...]


def answer_column(rows: Sequence[Row]) -> str | None:
    """The column that holds the answers, if there is one."""
    present = [name for name in ANSWER if any(name in row.cells for row in rows)]
    # In ReClor, known by its id_string, "answers" are the choices even where no label is given.
    others = set(present) - {"answers", SOLUTION, *ALIASES}
    if "answers" in present and (others or "id_string" in rows[0].cells):
        present.remove("answers")
    filled = (name for name in present if any(row.cells.get(name) for row in rows))
    return next(filled, present[0] if present else None)


def read_answers(rows: Sequence[Row], column: str, choices: Sequence[Choices]) -> list[str]:
    """The letter of each row's right answer."""
    answers = [_answer(row, column, each.texts) for row, each in zip(rows, choices, strict=True)]
    labelled = list(zip(answers, choices, strict=True))
    if all(answer in each.labels[: len(each.texts)] for answer, each in labelled):
        return [LETTERS[each.labels.index(answer)] for answer, each in labelled]
    rows = [Row(r.place, {"answer": a}, r.headerless) for r, a in zip(rows, answers, strict=True)]
    return _letters(rows, [each.texts for each in choices])


def _answer(row: Row, column: str, choices: Texts) -> str:
    value = row.value(column)
    # AGIEval puts some of its labels in a list of one.
    answer = value[0] if isinstance(value, tuple) and len(value) == 1 else row.filled(column)
    # MedQA gives both the text and the letter, which settles a text that looks like a letter.
    letter = _by_letter(str(row.cells.get("answer_idx", "")), choices)
    if letter and letter[0] not in (*_by_text(answer, choices), *_by_letter(answer, choices)):
        raise row.error(f"{column} and answer_idx name different choices; correct one of them.")
    return f"({LETTERS[letter[0]]})" if letter else answer


def _letters(rows: Sequence[Row], choices: Sequence[Texts]) -> list[str]:
    answers = [row.text("answer") for row in rows]
    by_letter = list(map(_by_letter, answers, choices))
    by_text = list(map(_by_text, answers, choices))
    if all(by_letter) and (rows[0].headerless or not all(by_text)):
        positions = [found[0] for found in by_letter]
    elif all(_WHOLE_NUMBER.fullmatch(answer) for answer in answers):
        positions = _numbers(rows, choices, by_text)
    else:
        positions = [
            _only(row, options, {*letter, *text})
            for row, options, letter, text in zip(rows, choices, by_letter, by_text, strict=True)
        ]
    return [LETTERS[position] for position in positions]


def _by_letter(answer: str, choices: Texts) -> list[int]:
    """`B`, `(b)`, `B.`, or `B) Mars` if that is choice B."""
    found = _LETTER.fullmatch(answer)
    position = LETTERS.find(found[1].upper(), 0, len(choices)) if found else -1
    if not found or position < 0 or (found[2] and position not in _by_text(found[2], choices)):
        return []
    return [position]


def _by_text(answer: str, choices: Texts) -> list[int]:
    # Exact first: letter case is all that separates Co from CO.
    exact = [position for position, choice in enumerate(choices) if choice == answer]
    loose = _loosely(answer)
    return exact or [position for position, c in enumerate(choices) if _loosely(c) == loose]


def _loosely(text: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text.casefold()


def _only(row: Row, choices: Texts, positions: set[int]) -> int:
    if len(positions) == 1:
        return next(iter(positions))
    answer = shown(row.text("answer"))
    if positions:
        letters = " or ".join(f"({LETTERS[position]})" for position in sorted(positions))
        raise row.error(f"the answer {answer} fits more than one choice; write {letters}.")
    raise row.error(
        f"the answer {answer} is not among the choices; use a letter from A to "
        f"{LETTERS[len(choices) - 1]}, or one of {', '.join(map(shown, choices))}."
    )


def _numbers(
    rows: Sequence[Row], choices: Sequence[Texts], by_text: Sequence[list[int]]
) -> list[int]:
    numbers = [int(_loosely(row.text("answer"))) for row in rows]
    readings = {
        f"count from {base}": [number - base for number in numbers]
        for base in (0, 1)
        if all(0 <= n - base < len(options) for n, options in zip(numbers, choices, strict=True))
    }
    # If most are choices' texts, the rest are more likely slips than positions.
    if 2 * sum(map(bool, by_text)) > len(rows):
        if readings and not all(by_text):
            raise rows[by_text.index([])].error(
                "this answer is not the text of a choice, though most are; use letters."
            )
        readings["are the choices' texts"] = list(map(_only, rows, choices, map(set, by_text)))
    if not readings:
        beyond = [i for i, number in enumerate(numbers) if number > len(choices[i])]
        last = [i for i, number in enumerate(numbers) if number == len(choices[i])]
        index = (beyond or last)[0]
        raise rows[index].error(
            f'the answer "{numbers[index]}" is not among the {len(choices[index])} choices'
            f"{'' if beyond else ', since another answer is 0'}; use letters."
        )
    for row, number, *positions in zip(rows, numbers, *readings.values(), strict=True):
        if len(set(positions)) > 1:
            raise row.error(
                f'the answer is "{number}", and it is unclear whether the answers '
                f"{' or '.join(readings)}; use letters (A, B, ...)."
            )
    return next(iter(readings.values()))
