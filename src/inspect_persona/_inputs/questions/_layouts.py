"""From a file in any of the layouts of `layouts.yaml` to a row for each question."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from inspect_persona._core.errors import InputError
from inspect_persona._inputs import packaged_yaml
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

_NAMES = packaged_yaml("questions/layouts.yaml")
QUESTION, PASSAGE, SUBJECT, CHOICES, LABELS, ALIASES = (
    tuple(_NAMES[key]) for key in ("question", "passage", "subject", "choices", "labels", "aliases")
)
SOLUTION = "solution"
ANSWER = (*_NAMES["answer"], *ALIASES, SOLUTION)
NOTES, ABOUT_THE_ANSWER, NEEDED = (
    re.compile(_NAMES[key], re.VERBOSE) for key in ("notes", "about_the_answer", "needed")
)
PUBLISHED = {name: set(marks) for name, marks in _NAMES["published"].items()}

# The lists in which SQuAD's and DROP's own files nest the questions of a passage.
_NESTED_UNDER = ("data", "paragraphs", "qas", "qa_pairs")
_NESTING_FORMATS = (".json", ".jsonl", ".parquet")
_MOST_SPANS_REORDERED = 4
_ASKS_FOR_ONE = re.compile(
    r"(?:how|when|who (?:is|was))\b|.* or "
    r"|.*\b(?:which|what) (?!two|three|four|five|\d|are|were|people|men|women|children|\w+s\b)\w+ "
    r"(?!\w+s (?:are|were|have|had|did|\w+ed)\b)|what (?:is|was) ",
    re.IGNORECASE,
)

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
        return [_with_whole_answers(row) for row in read_table(path, LAYOUT)]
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


def _with_whole_answers(row: Row) -> Row:
    """Hugging Face's DROP puts the parts of an answer and other annotators' answers in one list.

    Spans of which one contains the other are alternatives. The rest are parts, and all are
    needed, unless the question asks for one thing.
    """
    spans, types = (row.cells.get(f"answers_spans_{each}") for each in ("spans", "types"))
    if not isinstance(spans, tuple) or (isinstance(types, tuple) and set(types) != {"span"}):
        return row
    parts: dict[str, set[str]] = {}
    for span in spans:
        words = set(re.findall(r"\w+", span.casefold()))
        if not any(words <= other or other <= words for other in parts.values()):
            parts[span] = words
    if len(parts) < 2 or _ASKS_FOR_ONE.match(row.text(*QUESTION)):
        return row
    whole = tuple(_written({"spans": list(parts)}))
    return replace(row, cells={**row.cells, "answers_spans_spans": whole})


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
