"""The log's scores and headline metrics, for `behaviour` and `observe`."""

import json
from typing import TypeVar

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._behaviour.run import BehaviourRecord, ObservationRecord, TextsRecord
from inspect_persona._core.task import require_one_plan
from inspect_persona._core.viewer import initial, rounded, with_header
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._logs.opening import last_record
from inspect_persona._questionnaire.scorer import flattened

R = TypeVar("R", bound=TextsRecord)


def _records(scores: list[SampleScore], kind: type[R]) -> list[R]:
    require_one_plan(scores)
    return [kind.load(json.loads((each.score.metadata or {})["record"])) for each in scores]


@metric(scores="unreduced")
def traits_shown() -> Metric:
    """How many traits each method shows, and each trait's AUC by each method."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from inspect_persona._behaviour import measures, rows

        records = sorted(_records(scores, BehaviourRecord), key=lambda record: record.persona)
        counts: dict[str, float] = {}
        aucs: dict[str, float] = {}
        for row in measures.shown_rows(rows.subjects(records)):
            if records[0].judge or row["method"] in records[0].sessions:
                name = f"{row['persona']} " * (row["baseline"] != measures.LOW) + row["method"]
                counts[f"{name}_shown"] = counts.get(f"{name}_shown", 0) + row["shown"]
                ends = {"auc": "auc", "auc_low": "ci_low", "auc_high": "ci_high"}
                aucs |= {f"{name}_{row['trait']}_{end}": row[of] for end, of in ends.items()}
        short = {
            "shown": sum(counts.values()),
            "tested": sum(name.endswith("_auc") for name in aucs),
            "personas": len({record.persona for record in records}),
            "epochs": len({record.epoch for record in records}),
            "samples": len(records),
        }
        return with_header(counts | aucs, short if counts else {})

    return compute


@scorer(metrics=[traits_shown()])
def behaviour_scorer() -> Scorer:
    """One persona's mean on each trait by each method."""

    async def score(state: TaskState, target: Target) -> Score:
        from inspect_persona._behaviour import measures, scores

        record = last_record(state, BehaviourRecord, "behaviour")
        sheets = scores.subject([record]).sheets
        means = {f"{m}_{t}": measures.over_tasks(each).value for (m, t), each in sheets.items()}
        return Score(
            value=rounded(means),
            explanation=record.left_out or None,
            metadata={"record": record.model_dump_json()},
        )

    return score


@metric(scores="unreduced")
def observed_traits() -> Metric:
    """Each trait's mean rating, and whether the judge is usable on it (1) or not known to be."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from inspect_persona._behaviour.rows import judge_rows

        rows = judge_rows(_records(scores, ObservationRecord))
        means = {f"{row['trait']}_rating": row["rating"] for row in rows}
        usable = {f"{row['trait']}_usable": float(row["usable"]) for row in rows}
        short = {initial(row["trait"]): row["rating"] for row in rows}
        return with_header(means | flattened(rows, "{trait}_", "rating") | usable, short)

    return compute


@scorer(metrics=[observed_traits()])
def observation_scorer() -> Scorer:
    """The judge's rating of one text on each trait."""

    async def score(state: TaskState, target: Target) -> Score:
        from inspect_persona._behaviour import scores

        record = last_record(state, ObservationRecord, "observe")
        (text,) = record.texts
        doubts = text.missing or scores.raised(text.ratings, "judge")
        return Score(
            value=rounded({trait: scores.rating(text, trait) for trait in BIG_FIVE}),
            answer=f"Flagged: {doubts}" if doubts else "No flags",
            explanation="judge_df says on which traits this judge is usable.",
            metadata={"record": record.model_dump_json()},
        )

    return score
