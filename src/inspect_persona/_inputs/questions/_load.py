"""From a name or a path to a set of questions."""

import difflib
import re
from collections.abc import Sequence
from importlib.resources import as_file, files
from pathlib import Path

from inspect_persona._core.arguments import validated
from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import (
    TABLE_SUFFIXES,
    Download,
    fetch,
    github_url,
    locate,
    visible_files,
)

from ._layouts import LAYOUT, question_rows
from ._question import Answers, Question, QuestionSet
from ._table import read_questions

MMLU = Download(
    "https://huggingface.co/datasets/cais/mmlu/resolve/"
    "c30699e8356da336a370243923dbaf21066bb9fe/all/test-00000-of-00001.parquet",
    "74a41822ce7d3def56e1682f958469c04642a5336a5ce912fa375fdb90fb25d7",
    "dataset",
)
GSM8K = Download(
    github_url(
        "openai/grade-school-math",
        "3101c7d5072418e28b9008a6636bde82a006892c",
        "grade_school_math/data/test.jsonl",
    ),
    "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
    "dataset",
)
# How the answers of each built-in set can be read. The first is its own kind.
_KINDS: dict[str, tuple[Answers, ...]] = {
    "mmlu": ("choice",),
    "practice": ("choice",),
    "gsm8k": ("number", "text", "open"),
    "creative": ("open",),
}
_MODEL_WRITTEN = {
    "practice": "The practice questions were written by a language model, to try the task "
    "offline. They are not a benchmark: do not report accuracy on them.",
    "creative": "The creative and planning prompts were written by a language model. They are "
    "not a benchmark, and twelve prompts can show only a large difference.",
}
_SPLIT = re.compile(r"_(test|dev|val)$", re.IGNORECASE)


def load_questions(
    dataset: str | Path = "mmlu",
    subjects: str | Sequence[str] | None = None,
    answers: str | None = None,
    *,
    seed: int = 0,
) -> QuestionSet:
    """Load questions, without exact duplicates.

    Args:
        dataset: `mmlu` or `gsm8k` (downloaded once), `practice` or `creative` (offline), or the
            path of a table or of a folder of tables, which may be in MMLU's own layouts.
        subjects: The subjects to keep, as a list or separated by commas. All, by default.
        answers: `choice`, `number`, `text` or `open`. By default, what the file shows.
        seed: Shuffles the choices of a file that lists the right one first, as GPQA does.
    """
    wanted: Answers | None = validated("answers", answers, Answers | None)
    name = dataset.strip().lower() if isinstance(dataset, str) else ""
    if name in _KINDS and wanted not in (None, *_KINDS[name]):
        raise InputError(
            f"The answers of {name} are of the kind {_KINDS[name][0]}, not {wanted}; choose "
            f"another dataset, or use team_debate with answers={_KINDS[name][0]}."
        )
    downloads, note = {"mmlu": MMLU, "gsm8k": GSM8K}, None
    if name in downloads:
        kind, questions = _from_file(fetch(downloads[name]), wanted, seed)
    elif name in _MODEL_WRITTEN:
        with as_file(files(__package__) / f"{name}.csv") as path:
            kind, questions = _from_file(path, wanted, seed)
        name, note = f"{name} (model-written, not a benchmark)", _MODEL_WRITTEN[name]
    else:
        path = locate(dataset, "dataset", tuple(_KINDS))
        kind, questions = (_from_folder if path.is_dir() else _from_file)(path, wanted, seed)
        known = (name for name, download in downloads.items() if download.matches(path))
        name = next(known, path.absolute().name)
    # Filtered first, so that a subject keeps the questions that it shares with another.
    return QuestionSet(name, _distinct(_of_subjects(questions, subjects, name)), note, kind)


def _from_file(
    path: Path, answers: Answers | None, seed: int, *, named_by_subject: bool = False
) -> tuple[Answers, list[Question]]:
    rows = question_rows(path, may_be_open=answers in (None, "open"))
    by_name = named_by_subject or rows[0].headerless
    subject = _SPLIT.sub("", path.stem) if by_name else "general"
    return read_questions(path, rows, answers, subject, seed)


def _from_folder(
    folder: Path, answers: Answers | None, seed: int
) -> tuple[Answers, list[Question]]:
    tables = visible_files(folder, TABLE_SUFFIXES)
    # MMLU's archive unpacks into one folder per split.
    if not tables and (folder / "test").is_dir():
        return _from_folder(folder / "test", answers, seed)
    # MATH's has a folder for each subject, with a file for each problem.
    tables = tables or sorted(folder.glob("*/[0-9]*.json"))
    if not tables:
        raise InputError(
            f"{folder}: there are no tables in this folder; give the one that holds files such "
            "as anatomy_test.csv."
        )
    if any(path.stem.endswith("_test") for path in tables):
        tables = [path for path in tables if not path.stem.endswith(("_dev", "_val"))]
    questions: list[Question] = []
    kinds: dict[Answers, str] = {}
    for path in tables:
        kind, found = _from_file(path, answers, seed, named_by_subject=True)
        kinds[kind] = f"{kind} in {path.name}"
        questions += found
        if len(kinds) > 1 and kinds.keys() != {"number", "text"}:
            raise InputError(
                f"{folder}: the answers are of two kinds ({' and '.join(kinds.values())}); keep "
                "each kind in its own folder, or name one with -T answers=."
            )
        if len(questions) > LAYOUT.max_rows:
            raise InputError(f"{folder}: over the limit of {LAYOUT.max_rows:,} questions.")
    # Numbers can be compared as texts, but not the other way round.
    return ("text" if "text" in kinds else kind), questions


def _of_subjects(
    questions: list[Question], subjects: str | Sequence[str] | None, name: str
) -> list[Question]:
    if subjects is None:
        return questions
    known = {question.subject for question in questions}
    keys = set(map(_subject_key, known))
    given = [str(s) for s in subjects] if isinstance(subjects, list | tuple) else [str(subjects)]
    # A subject's own name may hold a comma.
    parts = (part for s in given for part in ([s] if _subject_key(s) in keys else s.split(",")))
    wanted = {_subject_key(part): part.strip() for part in parts if part.strip()}
    unknown = [subject for key, subject in wanted.items() if key not in keys]
    if unknown or not wanted:
        subject = unknown[0] if unknown else ""
        close = difflib.get_close_matches(subject, known, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise InputError(
            f'Unknown subject "{subject}".{hint} The subjects of {name} are: '
            f"{', '.join(sorted(known))}."
        )
    kept = {subject for subject in known if _subject_key(subject) in wanted}
    return [question for question in questions if question.subject in kept]


def _subject_key(subject: str) -> str:
    return re.sub(r"[\s_-]+", "_", subject.strip().casefold())


def _distinct(questions: list[Question]) -> tuple[Question, ...]:
    kept: dict[str, Question] = {}
    for question in questions:
        # By subject and not by position, so that the order of the file does not matter.
        if question.id not in kept or question.subject < kept[question.id].subject:
            kept[question.id] = question
    return tuple(kept.values())
