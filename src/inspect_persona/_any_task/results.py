"""Whether a persona changes a task's own scores."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, PARTIAL

from inspect_persona._any_task.run import PersonaRecord
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._logs.conditions import Condition, Entry
from inspect_persona._logs.reading import Study
from inspect_persona._logs.runs import planned_in
from inspect_persona._results import (
    PAIRED,
    Data,
    Estimate,
    Format,
    Question,
    Row,
    Section,
    chart,
    column,
    correct,
    count,
    differences,
    grid,
    grouped,
    hidden,
    in_words,
    listed,
    section,
    table,
)
from inspect_persona._stats.comparison import Side, compare
from inspect_persona._stats.estimates import NAN, average, known

# As in Inspect's metrics, except that other text stays missing where they count it as 0.
_GRADES = {CORRECT: 1.0, PARTIAL: 0.5, INCORRECT: 0.0, NOANSWER: 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SCORE = Format(3)
# More personas than this are compared only with the control, or with the baseline that is named.
_MOST_PAIRED = 12
_CURE = "run every persona, and none, with the same settings, as `inspect-persona compare` does."

_Pair = tuple[Condition, Condition]


class ScoreDifference(Row):
    """One row for each score of a task and each pair of personas."""

    score: str = column("The task's scorer, and after a slash the part of its value.")
    persona: str
    baseline: str
    persona_score: float = column("The persona's mean score on the paired samples.", _SCORE)
    baseline_score: float = column("The baseline's mean score on the paired samples.", _SCORE)
    difference: Estimate = column(
        "The persona's score less the baseline's, paired by sample.", _SCORE.signed, parts=PAIRED
    )
    samples: int = column("How many samples both sides have a score for.")
    unpaired_samples: int = column("How many samples a side has no score for.")
    note: str
    has_control: bool = hidden()


class _Attempt(NamedTuple):
    """One sample in one epoch. `failed` is for causes that say nothing about the model."""

    sample: str
    scores: dict[str, float]
    failed: bool
    is_undelivered: bool = False


def _attempts(condition: Condition) -> list[_Attempt]:
    """Every one that was planned, so that a run which broke off has missing answers."""
    planned = sorted(planned_in(condition.headers.values()))
    attempts = {place: _Attempt(place[0], {}, True) for place in planned}
    for entry, record in _records(condition):
        is_undelivered = record.delivered is False and not entry.has_error
        scores = {} if entry.has_error or is_undelivered else as_numbers(entry.scores)
        attempts[entry.sample] = _Attempt(record.sample, scores, entry.failed, is_undelivered)
    return list(attempts.values())


def _records(condition: Condition) -> list[tuple[Entry, PersonaRecord]]:
    return [(e, e.record) for e in condition.entries if isinstance(e.record, PersonaRecord)]


def as_numbers(scores: Mapping[str, Any]) -> dict[str, float]:
    """Each scorer's value, or NaN. The parts of a dictionary are named `scorer/key`."""
    numbers: dict[str, float] = {}
    for scorer, value in scores.items():
        if isinstance(value, Mapping):
            numbers |= {f"{scorer}/{key}": _number(part) for key, part in value.items()}
        else:
            numbers[scorer] = _number(value)
    return numbers


def _number(value: Any) -> float:
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    try:
        number = float(value)
    except (TypeError, ValueError):
        return NAN
    return number if math.isfinite(number) else NAN


def _setup(condition: Condition) -> dict[str, str]:
    """Everything about a run that must be equal for a difference to be the persona's."""
    log = condition.headers[condition.entries[0].log]
    adding = [step for step in log.plan.steps if step.solver.endswith("as_persona")]
    # A user's own task may take the persona as an argument, under any name.
    passed_on = [step.params_passed.get("persona") for step in adding]
    settings = {
        # The space keeps a task's argument apart from one of the others that has the same name.
        f"{name} ": value
        for name, value in condition.settings.items()
        if name not in ("task_checksum", "prompts", "persona", "style")
        and not (name in log.eval.task_args and value in passed_on)
    }
    scorers = log.eval.scorers or []
    every = {
        "task": condition.task,
        "model": condition.model,
        "server": condition.server,
        "version": log.eval.task_version,
        "sandbox": log.eval.sandbox,
        "samples": sorted({id for id, _ in planned_in(condition.headers.values())}),
        "solvers": [(s.solver, s.params_passed) for s in log.plan.steps if s not in adding],
        "scorers": [scorer.name for scorer in scorers],
        **{
            f"the argument {name} of the scorer {scorer.name}{f' #{place + 1}' * (place > 0)}": v
            for place, scorer in enumerate(scorers)
            for name, v in (scorer.options or {}).items()
        },
        **{name: value for name, value in log.eval.config if name.endswith("_limit")},
    }
    return {name: str(value) for name, value in (every | settings).items() if value is not None}


def _contents(condition: Condition) -> dict[str, dict[str, object]]:
    """What each sample asked, and what it was marked against."""
    found = _records(condition)
    return {
        "inputs": {record.sample: record.input_checksum for _, record in found},
        "choices": {record.sample: entry.choices for entry, record in found},
        "targets": {record.sample: entry.target for entry, record in found},
    }


def _differing(first: Condition, second: Condition) -> list[str]:
    """Whatever tells two runs apart, beside their personas."""
    ours, theirs = first.derived(_setup), second.derived(_setup)
    names = [name.strip() for name in ours | theirs if ours.get(name) != theirs.get(name)]
    for part, own in first.derived(_contents).items():
        other = second.derived(_contents)[part]
        if changed := [id for id in own if id in other and own[id] != other[id]]:
            names.append(f"the {part} of {count(len(changed), 'sample')}, such as {changed[0]}")
    return names


def _with_personas(study: Study) -> list[Condition]:
    return [each for each in study.conditions if each.records(PersonaRecord.KEY)]


def _why_empty(study: Study) -> str:
    reason = f"No scores are compared, since no log has a persona on a task; {_CURE}"
    return "" if _with_personas(study) else reason


@table(if_empty=_why_empty)
def compare_scores(study: Study, *, baseline: str | None = None) -> Iterator[ScoreDifference]:
    """One row for each score of a task and each pair of personas: `persona` less `baseline`.

    Each sample's epochs are averaged, and the samples are paired. One that failed, has no numeric
    score or never showed the model its persona is missing, and the verdict must hold whatever its
    score would have been. Runs are compared only if all but their personas is the same, and for one
    that has no partner a warning says why. `p_adjusted` is Holm's over the comparisons with `none`,
    or over those between personas. Over 12 personas are by default compared only with `none`.

    Args:
        logs: Logs of tasks that were run through `with_persona` or `as_persona`.
        baseline: Compare every other persona with this one only, such as `none`.
    """
    conditions = _with_personas(study)
    names = dict.fromkeys(name for each in conditions for name in (each.label, each.name))
    if conditions and baseline is not None and baseline not in names:
        raise InputError(f'baseline is "{baseline}"; use one of: {"; ".join(names)}.')
    bases = [each for each in conditions if baseline in (None, each.label, each.name)]
    for alike in group_by(conditions, lambda each: str(each.derived(_setup))).values():
        # Within a pair the earlier one is the baseline.
        alike.sort(key=lambda each: (each not in bases, not _is_control(each), each.label))
        compared: set[Condition] = set()
        for family in _families(alike, bases):
            rows = [(pair, row) for pair in family for row in _differences(*pair)]
            correct([row for _, row in rows], "difference")
            yield from (row for pair, row in rows if pair[0] in bases)
            compared.update(each for pair, _ in rows if pair[0] in bases for each in pair)
        for each in (each for each in alike if each not in compared):
            rivals = conditions if each in bases else bases
            study.note(_why_not_compared(each, [other for other in rivals if other is not each]))


def _is_control(condition: Condition) -> bool:
    return condition.name == NO_PERSONA.name


def _families(alike: list[Condition], bases: list[Condition]) -> list[list[_Pair]]:
    """The pairs with the control, and the others. So a verdict never depends on `baseline`."""
    pairs = list(combinations(alike, 2))
    with_control = [pair for pair in pairs if any(map(_is_control, pair))]
    others = [pair for pair in pairs if not any(map(_is_control, pair))]
    if with_control and len(alike) > _MOST_PAIRED + 1:
        others = [pair for pair in others if pair[0] in bases and alike[-1] not in bases]
    families = [own for own in (with_control, others) if any(base in bases for base, _ in own)]
    return [[pair for pair in own if not _differing(*pair)] for own in families]


def _why_not_compared(run: Condition, others: Sequence[Condition]) -> str:
    start = f"No scores of {run.label} on {run.task} and {run.model} are compared"
    if not others:
        return f"{start}, since there is no other persona; {_CURE}"
    nearest = min(others, key=lambda each: (each.name == run.name, len(_differing(run, each))))
    if differing := _differing(run, nearest):
        return f"{start}, since {nearest.label} also differs in {listed(differing)}; {_CURE}"
    return f"{start}, since its samples have none; give the task a scorer."


def score_difference(first: Side, second: Side) -> Estimate:
    """A scorer declares no range. It is taken as 0 to 1, widened to the scores that were seen."""
    seen = known(np.concatenate([first.values, second.values, [0, 1]]))
    return compare(first, second, (float(seen.min()), float(seen.max())))


def _differences(baseline: Condition, run: Condition) -> Iterator[ScoreDifference]:
    sides = run.derived(_attempts), baseline.derived(_attempts)
    attempts = [each for side in sides for each in side]
    names = dict.fromkeys(name for each in attempts for name in each.scores)
    asked, undelivered = {a.sample for a in attempts}, sum(a.is_undelivered for a in attempts)
    # A scorer of dictionaries leaves a sample unscored with one NaN for all its keys.
    for score in (name for name in names if not any(n.startswith(f"{name}/") for n in names)):
        ours, theirs = (_means(side, score) for side in sides)
        shared = ours.keys() & theirs.keys()
        yield ScoreDifference(
            of=run,
            score=score,
            persona=run.label,
            baseline=baseline.label,
            persona_score=average([ours[id] for id in sorted(shared)]),
            baseline_score=average([theirs[id] for id in sorted(shared)]),
            difference=score_difference(*(_side(side, score) for side in sides)),
            samples=len(shared),
            unpaired_samples=len(asked - shared),
            note=_note(len(asked), len(ours), len(theirs), undelivered),
            has_control=_is_control(run) or _is_control(baseline),
        )


def _side(attempts: Sequence[_Attempt], score: str) -> Side:
    values = [each.scores.get(score, NAN) for each in attempts]
    return Side.of([each.sample for each in attempts], values, [each.failed for each in attempts])


def _means(attempts: Sequence[_Attempt], score: str) -> dict[str, float]:
    """The score of each sample that has one."""
    scored = (each for each in attempts if not math.isnan(each.scores.get(score, NAN)))
    by_sample = group_by(scored, lambda each: each.sample).items()
    return {id: average([each.scores[score] for each in own]) for id, own in by_sample}


def _note(asked: int, ours: int, theirs: int, undelivered: int) -> str:
    notes = []
    if undelivered:
        notes.append(
            f"In {undelivered} run(s) of a sample the model never saw its persona; have the "
            "task's solver send the sample's messages."
        )
    if min(ours, theirs) < asked:
        notes.append(
            f"Of {count(asked, 'sample')}, the persona has no score for {asked - ours} and the "
            f"baseline for {asked - theirs}: they were refused, left ungraded or failed."
        )
    if min(ours, theirs) < 2:
        notes.append("A test needs two or more samples that both personas have a score for.")
    return " ".join(notes)


@section
def any_task(data: Data) -> Section:
    rows = data.rows(compare_scores)
    name, title = "score-differences", "The effect of a persona on each task's scores"
    note = (
        "Paired differences with 95% intervals. Only the p values are adjusted, by Holm's method."
    )
    return Section(
        "any-task",
        "Personas on other tasks",
        "Each task's own scores, paired by sample. A sample counts once, with its epochs averaged.",
        [
            differences(
                _where(own[0]), f"its “{own[0].score}” score", own, _pair, question=Question.SHOWS
            )
            for own in grouped(rows, "of.model", "of.task", "score", "has_control")
        ],
        [
            *chart(
                name,
                title,
                note,
                rows,
                "difference",
                at=_pair,
                panel=lambda row: f"{_where(row)}: {row.score}",
                level=("No effect", 0),
            ),
            *grid(
                name,
                title,
                note,
                rows,
                ("Personas", _pair),
                *("score", "persona_score", "baseline_score", "difference", "samples"),
                by=_where,
                text_columns=2,
            ),
        ],
    )


def _where(row: ScoreDifference) -> str:
    return f"{row.model_name} on {row.of.task}"


def _pair(row: ScoreDifference) -> str:
    # The report adds a user's task to each label, and here the heading already names it.
    names = (label.removesuffix(f" in {row.of.task}") for label in (row.persona, row.baseline))
    return " minus ".join(map(in_words, names))
