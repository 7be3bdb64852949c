"""The outcome of each debate, and measures pooled over many."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from inspect_ai.log import EvalLog, EvalSample, read_eval_log

from inspect_persona._core.grouping import group_by
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import OPENING_SEATS
from inspect_persona._logs.conditions import Condition
from inspect_persona._model.ask import NO_REPLY
from inspect_persona._stats.estimates import (
    ALPHA,
    NAN,
    Array,
    Estimate,
    Row,
    by_cluster,
    clustered,
    influence,
    ratio,
    share,
    share_of,
    spread,
)
from inspect_persona.replies import read_confidence

CHANGES = ("wrong_to_right", "right_to_wrong", "wrong_to_other_wrong", "unchanged")


class Measure(NamedTuple):
    """A pooled ratio of two of an outcome's columns. Without a total, a mean per question."""

    counted: str
    total: str | None = None
    is_share: bool = True


MEASURES = {
    "accuracy": Measure("correct"),
    "initial_accuracy": Measure("initial_correct"),
    "single_accuracy": Measure("single_correct"),
    "correct_change_rate": Measure("wrong_to_right", "initially_wrong"),
    "incorrect_change_rate": Measure("right_to_wrong", "initially_right"),
    "output_tokens": Measure("output_tokens", is_share=False),
    "total_tokens": Measure("total_tokens", is_share=False),
    "calls": Measure("calls", is_share=False),
    "tie_rate": Measure("tied"),
    "na_rate": Measure("na_turns", "turns"),
    "truncation_rate": Measure("truncated_turns", "turns"),
}
# The measures that need a right answer.
MARKED = tuple(name for name in MEASURES if name.endswith(("accuracy", "change_rate")))


def rounds_of(record: DebateRecord) -> list[list[Turn]]:
    return [[turn for turn in record.turns if turn.round == vote.round] for vote in record.votes]


def tokens(turns: Iterable[Turn], *fields: str) -> float:
    counts = [getattr(turn, field) for turn in turns for field in fields]
    return NAN if None in counts else sum(counts)


def spent(turns: Sequence[Turn]) -> Row:
    """What some turns cost."""
    return {
        "calls": sum(turn.attempts for turn in turns),
        "input_tokens": tokens(turns, "input_tokens"),
        "output_tokens": tokens(turns, "output_tokens"),
        "reasoning_tokens": tokens(turns, "reasoning_tokens"),
        "total_tokens": tokens(turns, "input_tokens", "output_tokens"),
    }


def outcome(record: DebateRecord) -> Row:
    """A finished debate in one row. Without a right answer, whatever needs one is NaN."""
    rounds, turns = rounds_of(record), record.all_turns
    # Without a round of debate nobody could change, so the change rates are undefined.
    can_change = record.settings["rounds"] and record.target
    ends = zip(rounds[0], rounds[-1], strict=True) if can_change else ()
    pairs = [(first.answer, last.answer) for first, last in ends if first.answer and last.answer]
    changes = Counter(_change(record, first, last) for first, last in pairs)
    initially_right = sum(record.is_right(first) for first, _ in pairs)
    # The lean protocol asks its other agents only the hard questions, which would bias their mean.
    is_lean = record.settings.get("protocol") == "lean"
    alone = [turn for turn in rounds[0] if not is_lean or turn.place in OPENING_SEATS]
    return {
        "run": record.run,
        "epoch": record.epoch,
        "question": record.question,
        "subject": record.subject,
        "target": record.target,
        "initial_vote": record.votes[0].winner,
        "correct": record.is_right(record.answer),
        "initial_correct": record.is_right(record.votes[0].winner),
        "single_correct": sum(record.is_right(turn.answer) for turn in alone) / len(alone),
        "tied": NAN if record.kind == "open" else record.votes[-1].tied and not record.verdict,
        "rounds": len(rounds) - 1,
        **{change: changes[change] for change in CHANGES},
        "initially_right": initially_right,
        "initially_wrong": len(pairs) - initially_right,
        "turns": len(turns),
        "na_turns": sum(turn.missing is not None for turn in turns),
        "truncated_turns": sum(turn.truncated for turn in turns),
        **spent(turns),
        "silent": all(turn.is_silent for turn in record.turns),
        "answer": record.answer,
    }


def is_silent(condition: Condition) -> bool:
    """Whether every reply was empty, cut off or refused."""
    return all(turn.is_silent for record in condition.debates for turn in record.turns)


def debates_of(condition: Condition) -> list[DebateRecord]:
    """A team's debates. Those of a team that never gave a whole reply are not marked as wrong."""
    if is_silent(condition):
        return [record.model_copy(update={"target": ""}) for record in condition.debates]
    return condition.debates


def outcomes_of(condition: Condition) -> list[Row]:
    marked = zip(debates_of(condition), condition.debates, strict=True)
    return [outcome(record) | {"target": stored.target} for record, stored in marked]


def _change(record: DebateRecord, first: str, last: str) -> str:
    was_right, is_right = record.is_right(first), record.is_right(last)
    if first == last or (was_right and is_right):
        return "unchanged"
    if was_right or is_right:
        return "wrong_to_right" if is_right else "right_to_wrong"
    return "wrong_to_other_wrong"


def terms(outcomes: Sequence[Mapping[str, Any]], measure: Measure) -> tuple[Array, Array]:
    """Each debate's count and total. Where the count is unknown, both are zero."""
    counts = np.array([row[measure.counted] for row in outcomes], dtype=float)
    totals = np.array([row[measure.total] if measure.total else 1 for row in outcomes], dtype=float)
    return np.nan_to_num(counts), np.where(np.isnan(counts), 0, totals)


def pooled(outcomes: Sequence[Mapping[str, Any]], measure: Measure) -> Estimate:
    """The measure over all runs, clustered by question."""
    if not outcomes:
        return Estimate()
    sums = by_cluster([row["question"] for row in outcomes], *terms(outcomes, measure))
    return share(*sums) if measure.is_share else ratio(*sums).within(0, np.inf)


def per_run(outcomes: Sequence[Mapping[str, Any]], measure: Measure) -> list[float]:
    runs = group_by(outcomes, lambda row: (row["run"], row["epoch"]))
    sums = ([part.sum() for part in terms(run, measure)] for run in runs.values())
    return [count / total if total else NAN for count, total in sums]


def headline(outcomes: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """The log's metrics. Open questions have only those that need no right answer."""
    figures: dict[str, float] = {}
    is_open = bool(outcomes) and not any(row["target"] for row in outcomes)
    if all(row.get("silent") for row in outcomes):
        unmarked = {MEASURES[name].counted: NAN for name in MARKED}
        outcomes = [{**row, **unmarked} for row in outcomes]
    for name, measure in MEASURES.items():
        if is_open and name in (*MARKED, "tie_rate"):
            continue
        estimate = pooled(outcomes, measure)
        if name == "accuracy":
            sd = spread(per_run(outcomes, measure))
            figures |= {name: estimate.value, "stderr": estimate.stderr, "accuracy_sd": sd}
        else:
            figures |= {name: estimate.value, f"{name}_stderr": estimate.stderr}
    return figures


def team_difference(
    ours: Sequence[Mapping[str, Any]], theirs: Sequence[Mapping[str, Any]], measure: Measure
) -> Estimate:
    """The difference between two aligned lists of outcomes, clustered by question."""
    if not ours:
        return Estimate()
    questions = [row["question"] for row in ours]
    sums = np.array(by_cluster(questions, *terms(ours, measure), *terms(theirs, measure)))
    counts, totals, their_counts, their_totals = sums[:, sums[1] + sums[3] > 0]
    own, own_errors = influence(counts, totals)
    other, other_errors = influence(their_counts, their_totals)
    estimate = clustered(own - other, own_errors - other_errors)
    # However alike they are, k questions that differ are no more evidence than k coin flips.
    differing = int(((counts != their_counts) | (totals != their_totals)).sum())
    if not np.isnan(estimate.value) and not differing:
        # Questions that all agree only bound the share on which the teams would not.
        bound = share_of([0] * estimate.units).high if measure.is_share else 0.0
        return replace(estimate, p=1.0, low=estimate.low - bound, high=estimate.high + bound)
    if measure.is_share and estimate.stderr == 0:
        # Questions that all differ alike only bound the share that would go the other way.
        bound = 2 * share_of([0] * estimate.units).high * abs(estimate.value)
        estimate = replace(estimate, low=estimate.low - bound, high=estimate.high + bound)
    estimate = replace(estimate, p=float(np.maximum(estimate.p, 2.0 ** (1 - differing))))
    if estimate.p > ALPHA:
        estimate = replace(estimate, low=min(estimate.low, 0.0), high=max(estimate.high, 0.0))
    return estimate.within(-1, 1) if measure.is_share else estimate


# A turn as that release showed it in the viewer. Its fence is longer than any inside it.
_SHOWN_TURN = re.compile(
    r"^\*\*Agent \d+ \(.*?\) votes [^\n]*\*\*\n(`{3,})\n(.*?)\n\1$", re.DOTALL | re.MULTILINE
)
_UNUSED = {"events", "events_data", "attachments", "timelines", "output", "scores"}


def with_texts(condition: Condition, given: object = ()) -> list[DebateRecord]:
    """A condition's debates, with their questions and their turns' texts wherever a log has them.

    Args:
        condition: The team. Its logs are opened again only if their records lack the texts.
        given: The logs that the user gave, which are used if they are in memory.
    """
    logs = given if isinstance(given, list | tuple) else [given]
    in_memory = {log.location: log for log in logs if isinstance(log, EvalLog) and log.samples}
    lacking = {
        entry.log
        for entry, record in zip(condition.entries, condition.debates, strict=True)
        if record.question_text is None
    }
    samples = {
        (location, (str(sample.id), sample.epoch)): sample
        for location in lacking
        for sample in _samples(location, in_memory.get(location))
    }
    return [
        _restored(record, sample) if (sample := samples.get((entry.log, entry.sample))) else record
        for entry, record in zip(condition.entries, condition.debates, strict=True)
    ]


def _samples(location: str, in_memory: EvalLog | None) -> list[EvalSample]:
    try:
        return (in_memory or read_eval_log(location, exclude_fields=_UNUSED)).samples or []
    except (OSError, ValueError):
        # The log has moved since it was read. Its texts stay missing.
        return []


def _restored(record: DebateRecord, sample: EvalSample) -> DebateRecord:
    texts = [
        "" if text == NO_REPLY else text
        for message in sample.messages
        if message.role == "assistant" and message.text.startswith("### Round ")
        for _, text in _SHOWN_TURN.findall(message.text)
    ]
    if len(texts) != len(record.turns):
        return record
    asked = sample.input if isinstance(sample.input, str) else sample.input[-1].text
    words: dict[str, Any] = {"question_text": asked, "choices": sample.choices or []}
    words["turns"] = [
        turn.model_copy(update={"text": text, "confidence": read_confidence(text)})
        for turn, text in zip(record.turns, texts, strict=True)
    ]
    return record.model_copy(update=words)
