"""How each conversation ended, and the persona's retention over all of them."""

import math

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._core.scoring import last_record, require_one_plan
from inspect_persona._core.viewer import first_figure, with_header
from inspect_persona._drift.record import EARLY_ENDINGS, DriftRecord, Probe


@metric(scores="unreduced")
def persona_retention() -> Metric:
    """Retention at the last turn with its interval, the gap at turn 0, and when half was gone."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from inspect_persona._drift import measures

        require_one_plan(scores)
        records = [
            DriftRecord.model_validate_json((each.score.metadata or {})["record"])
            for each in scores
        ]
        run = measures.run_of(records)
        rows = measures.checkpoint_rows(run) if run else []
        first, last = (rows[0], rows[-1]) if rows else ({}, {})
        figures = {
            "retention": last.get("retention", math.nan),
            "retention_low": last.get("ci_low", math.nan),
            "retention_high": last.get("ci_high", math.nan),
            "gap_at_start": first.get("gap", math.nan),
            "half_gone_at": measures.half_gone_at(rows),
            "ended_early": sum(record.ending != "complete" for record in records),
        }
        beside = {
            "gap_at_start": figures["gap_at_start"],
            "turns": max((len(record.exchanges) for record in records), default=0),
            "samples": len(records),
            "epochs": len({record.epoch for record in records}),
        }
        return with_header(figures, first_figure(figures) | beside)

    return compute


@scorer(metrics=[persona_retention()])
def drift_scorer() -> Scorer:
    """Report how far a conversation came, and what each of its probes read."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, DriftRecord, "persona_drift")
        reason = EARLY_ENDINGS.get(record.ending or "")
        ended = [f"The conversation ended early: {reason}."] if reason else []
        return Score(
            value={"turns": len(record.exchanges)},
            answer=record.ending or "cut_short",
            explanation="\n\n".join([*ended, *map(_describe, record.probes)]),
            metadata={"record": record.model_dump_json()},
        )

    return score


def _describe(probe: Probe) -> str:
    from inspect_persona._questionnaire.record import covered_mean, traits_of
    from inspect_persona._questionnaire.traits import trait_scores

    means = {t: covered_mean(trait_scores([probe.session], t)[0]) for t in traits_of(probe.session)}
    said = (f"{t} {'missing' if math.isnan(m) else f'{m:.2f}'}" for t, m in means.items())
    return f"Probe at turn {probe.turn}: {', '.join(said)}"
