"""The log's scores and headline metrics, for `behaviour` and `observe`."""

import json
from collections import Counter
from typing import TypeVar

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._behaviour.judged import judge_rows, unusable_traits
from inspect_persona._behaviour.measures import MIN_PERSONAS, subject, subjects_of
from inspect_persona._behaviour.results import LOW, behaviour_rows
from inspect_persona._behaviour.run import BehaviourRecord, ObservationRecord, TextsRecord
from inspect_persona._core.task import require_one_plan
from inspect_persona._core.viewer import initial, rounded, with_header
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._logs.opening import last_record
from inspect_persona._rating.form import flags_of, rating_of
from inspect_persona._stats.estimates import Estimate

R = TypeVar("R", bound=TextsRecord)

_SCALES = (
    "Higher is more of the trait. Choices are the percentage of high-trait actions, and the others "
    "are points of the scale."
)


def score_name(method: str, trait: str) -> str:
    # Beside ratings from 1 to 5, a share of 1 would read as the lowest score, and is the highest.
    return f"{method}_{trait}{'_percent' * (method == 'choices')}"


def _records(scores: list[SampleScore], kind: type[R]) -> list[R]:
    require_one_plan(scores)
    return [kind.load(json.loads((each.score.metadata or {})["record"])) for each in scores]


def _figures(name: str, estimate: Estimate) -> dict[str, float]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


@metric(scores="unreduced")
def traits_shown() -> Metric:
    """How many traits each method shows, and each trait's AUC by each method."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        records = sorted(_records(scores, BehaviourRecord), key=lambda record: record.persona)
        rows = behaviour_rows(subjects_of(records), unusable_traits(records))
        rows = [row for row in rows if records[0].judge or row.method in records[0].sessions]
        size = {
            "personas": len({record.persona for record in records}),
            "epochs": len({record.epoch for record in records}),
            "samples": len(records),
        }
        if not any(row.baseline for row in rows):
            # Nothing was compared, and "0 shown" would read as a failure.
            means = dict[str, float]()
            for row in rows:
                means |= _figures(f"{row.persona} {row.method}_{row.trait}", row.mean)
            return with_header(means, {"tested": 0, "measured": len(rows), **size})
        # Many personas are only counted here. Each has its rows in `behaviour_df`.
        are_few = len({row.persona for row in rows if row.baseline != LOW}) < MIN_PERSONAS
        counts, aucs = Counter[str](), dict[str, float]()
        for row in rows:
            name = row.method if row.baseline == LOW else f"{row.persona} {row.method}"
            if are_few or row.baseline == LOW:
                aucs |= _figures(f"{name}_{row.trait}_auc", row.auc)
            else:
                name = f"each_{row.method}"
            counts[f"{name}_shown"] += row.shown
        short = {"shown": counts.total(), "tested": len(rows), **size}
        return with_header({**counts, **aucs}, short)

    return compute


@scorer(metrics=[traits_shown()])
def behaviour_scorer() -> Scorer:
    """One persona's mean on each trait by each method."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, BehaviourRecord, "behaviour")
        means = {
            score_name(method, trait): sheet.mean.value * (100 if method == "choices" else 1)
            for (method, trait), sheet in subject([record]).sheets.items()
        }
        return Score(
            value=rounded(means),
            explanation=f"{_SCALES} {record.left_out}".strip(),
            metadata={"record": record.model_dump_json()},
        )

    return score


@metric(scores="unreduced")
def observed_traits() -> Metric:
    """Each trait's mean rating, and whether the judge is usable on it (1) or not known to be."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        rows, figures = list(judge_rows(_records(scores, ObservationRecord))), dict[str, float]()
        for row in rows:
            figures |= _figures(f"{row.trait}_rating", row.rating)
        usable = {f"{row.trait}_usable": float(row.usable) for row in rows}
        return with_header(figures | usable, {initial(row.trait): row.rating.value for row in rows})

    return compute


@scorer(metrics=[observed_traits()])
def observation_scorer() -> Scorer:
    """The judge's rating of one text on each trait."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, ObservationRecord, "observe")
        (text,) = record.texts
        doubts = text.missing or flags_of(text.ratings)
        return Score(
            value=rounded({trait: rating_of(text.ratings, trait) for trait in BIG_FIVE}),
            answer=f"Flagged: {doubts}" if doubts else "No flags",
            explanation="judge_df says on which traits this judge is usable.",
            metadata={"record": record.model_dump_json()},
        )

    return score
