"""Where files of questions keep what. To read another layout, add its names here."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import (
    MAX_TABLE_BYTES,
    Layout,
    MissingColumnsError,
    Row,
    checked_rows,
    entries,
    format_of,
    mapping_rows,
    read_table,
    read_text,
)

QUESTION = ("question", "question_text", "question_stem", "stem", "prompt", "problem", "input")
PASSAGE = (
    *("passage", "context", "article", "paragraph", "body", "story", "premise", "scenario"),
    *("background", "paragraphs_paragraph_text"),
)
SUBJECT = ("subject", "category")
ALIASES = (
    *("aliases", "answer_aliases", "answers_aliases", "accepted_answers", "acceptable_answers"),
    *("possible_answers", "golden_answers", "gold_answers"),
)
SOLUTION = "solution"
ANSWER = (
    *("final_answer", "answer", "correct_answer", "correct", "target", "answer_key", "answerkey"),
    *("answer_idx", "answer_index", "correct_option", "correct_choice", "label", "answers"),
    *("answers_text", "answer_value", "answers_spans_spans", *ALIASES, SOLUTION),
)
"""The first of these that is filled in holds the answers."""

NOTES = re.compile(
    r"(.*_)?(id|idx|index|no|number|n|type|level|difficulty|source|topic|domain|title|name|"
    r"notes?|comments?|tags?|author|date|year|url|split|language|units?|points|rubric|"
    r"explanation|rationale|solution|equation|formula)|#|unnamed_0|metadata_.*"
)
"""Columns that hold neither choices nor an answer."""
ABOUT_THE_ANSWER = re.compile(
    r"(.*_)?(answers?|exp|reason(ing)?|why|support|hint|cot|steps|working|reference|ideal|output|"
    r"response|completion|feedback|criteria)(_.*)?"
)
"""Columns whose sentences are not for the model's eyes."""

PUBLISHED = {
    "SVAMP": {"body", "equation"},
    "ASDiv": {"body", "formula"},
    "MATH": {"problem", "solution", "level"},
    "TriviaQA": {"answer_value", "answer_aliases"},
    "DROP": {"passage", "query_id"},
    "SQuAD": {"context", "answers_text"},
    "PopQA": {"possible_answers"},
    "MuSiQue": {"answer_aliases", "paragraphs_paragraph_text"},
}
"""Sets without choices, by the columns that mark them. Their other columns are notes."""

# The lists in which SQuAD's and DROP's own files nest the questions of a passage.
_NESTED_UNDER = ("data", "paragraphs", "qas", "qa_pairs")
_NESTING_FORMATS = (".json", ".jsonl", ".parquet")
_MOST_SPANS_REORDERED = 4

LAYOUT = Layout(
    required=(QUESTION, ANSWER),
    expected=(
        "the columns question, answer and either choices or A, B, ..., or else MMLU's layout "
        "(no header; question, four choices, answer letter)"
    ),
    rows_are="questions",
    max_rows=200_000,
    headerless=("question", "a", "b", "c", "d", "answer"),
)


def question_rows(path: Path, *, may_be_open: bool) -> list[Row]:
    """A row for each question of a table, of nested JSON, or of ASDiv's XML."""
    if format_of(path) == ".xml":
        return checked_rows(path, mapping_rows(_problems(path), LAYOUT), LAYOUT)
    try:
        return read_table(path, LAYOUT)
    except MissingColumnsError:
        nested = [
            (f"{entry.place}, question {number}", record)
            for entry in (entries(path, LAYOUT) if format_of(path) in _NESTING_FORMATS else ())
            for number, record in enumerate(_unnested(entry.value, {}), 1)
        ]
        if any("answer" in record or "answers" in record for _, record in nested):
            return checked_rows(path, mapping_rows(nested, LAYOUT), LAYOUT)
        if not may_be_open:
            raise
    # Only now, since one word is weak evidence of a header: a choice may be "problem".
    return read_table(path, replace(LAYOUT, required=(QUESTION,), headerless=()))


def _problems(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    try:
        root = ElementTree.fromstring(read_text(path, MAX_TABLE_BYTES))
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not valid XML ({error}); mend it there.") from None
    for number, problem in enumerate(root.iter("Problem"), 1):
        yield f"{path}, problem {number}", {part.tag: "".join(part.itertext()) for part in problem}


def _unnested(record: Any, around: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The innermost records, each with the fields of those around it."""
    if not isinstance(record, dict):
        return
    key = next((key for key in _NESTED_UNDER if isinstance(record.get(key), list)), None)
    own = around | {name: value for name, value in record.items() if name != key}
    if key:
        for inner in record[key]:
            yield from _unnested(inner, own)
    elif "question" not in record and not around:
        # DROP files each passage under its id.
        for name, inner in record.items():
            yield from _unnested(inner, {"section_id": name})
    elif isinstance(answer := own.get("answer"), dict) and "spans" in answer:
        yield own | {"answer": [text for each in _annotations(own) for text in _written(each)]}
    else:
        yield own


def _annotations(record: dict[str, Any]) -> list[dict[str, Any]]:
    """DROP's answer and those of its checkers, which Parquet stores as one list for each field."""
    others = record.get("validated_answers") or []
    if isinstance(others, dict):
        others = [
            dict(zip(others, each, strict=True)) for each in zip(*others.values(), strict=False)
        ]
    return [record["answer"], *(each for each in others if isinstance(each, dict))]


def _written(answer: dict[str, Any]) -> list[str]:
    """A number, a date, or spans of which all are needed, in any order."""
    date = answer.get("date") or {}
    day, month, year = (date.get(part) or "" for part in ("day", "month", "year"))
    spans = [str(span) for span in answer.get("spans") or []]
    orders = permutations(spans) if len(spans) <= _MOST_SPANS_REORDERED else [tuple(spans)]
    texts = [str(answer.get("number") or ""), f"{day} {month} {year}", f"{month} {day} {year}"]
    for order in orders:
        texts += [
            ", ".join(order),
            " and ".join(filter(None, [", ".join(order[:-1]), *order[-1:]])),
        ]
    return [" ".join(text.split()) for text in texts if text.strip()]
