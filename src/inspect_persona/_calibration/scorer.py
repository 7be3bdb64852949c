"""The verdict on one persona."""

import logging
import math
from collections import Counter

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._calibration.record import CalibrationRecord
from inspect_persona._core.scoring import last_record, require_one_plan
from inspect_persona._core.viewer import rounded
from inspect_persona._inputs.personas import load_team

logger = logging.getLogger(__name__)


@metric(scores="unreduced")
def personas_passed() -> Metric:
    """The share of the team's personas that passed. One that did not finish did not pass."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        require_one_plan(scores)
        if not scores:
            return {"passed": math.nan}
        # A persona that an error ended has no score, so the team says how many there should be.
        team = load_team((scores[0].sample_metadata or {})["team"])
        epochs = max(Counter(each.sample_id for each in scores).values())
        planned = epochs * sum(bool(persona.levels) for persona in team.personas)
        return {"passed": sum(each.score.as_dict()["passed"] == 1 for each in scores) / planned}

    return compute


@scorer(metrics=[personas_passed()])
def calibration_scorer() -> Scorer:
    """Report the held-out scores and verdicts of a calibrated persona."""

    async def score(state: TaskState, target: Target) -> Score:
        from inspect_persona._calibration.gates import shortfalls

        record = last_record(state, CalibrationRecord, "calibration")
        final = record.final
        if final is None:
            return Score(value={"passed": math.nan}, answer="cut short before its verdict")
        reasons, checks = (
            "; ".join(filter(None, [*shortfalls(final), record.note.rstrip(".")])),
            final.traits,
        )
        if not record.passed:
            logger.warning(f"The persona {record.persona} failed: {reasons}.")
        already = [trait for trait, each in record.shifts.items() if each.on_side_without_persona]
        given = f" On its side without the persona: {', '.join(already)}." if already else ""
        return Score(
            value={"passed": int(record.passed)}
            | rounded({t: math.nan if c.mean is None else c.mean for t, c in checks.items()}),
            answer="passed" if record.passed else "failed",
            explanation=(reasons or "Every trait passed on the held-out items") + f".{given}",
            metadata={
                "final_prompt": final.prompt,
                "trials": [trial.model_dump() for trial in record.trials],
            },
        )

    return score
