"""The result of one comparison, and each pair of teams' win rate."""

from collections import defaultdict

from inspect_ai.scorer import NOANSWER, Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._core.scoring import last_record, require_one_plan
from inspect_persona._core.viewer import with_header
from inspect_persona._judging.record import JudgementRecord

_SHOWN = ("win_rate", "stderr", "flip_rate", "longer_won", "unjudged")
_VALUES = {"win": "C", "tie": "P", "loss": "I", None: NOANSWER}


@metric(scores="unreduced")
def judged_measures() -> Metric:
    """The win rate and the judge's biases. Several pairs of teams are never pooled."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from inspect_persona._judging.measures import summary

        require_one_plan(scores)
        pairs = defaultdict(list)
        for each in scores:
            if row := each.score.metadata:
                # A sample's id starts with a checksum of its two teams.
                pairs[str(each.sample_id).partition("-")[0]].append(row)
        figures: dict[str, float] = {}
        for number, own in enumerate(pairs.values(), 1):
            name = f" {number}: {own[0]['team']} on {own[0]['debater']}" if len(pairs) > 1 else ""
            figures |= {
                f"{key}{name}": float(v) for key, v in summary(own).items() if key in _SHOWN
            }
        # The first pair of teams, by its number alone.
        return with_header(figures, {name.partition(":")[0]: v for name, v in figures.items()})

    return compute


@scorer(metrics=[judged_measures()])
def judgement_scorer() -> Scorer:
    """Score a comparison as a win, a tie or a loss for the team, against its baseline."""

    async def score(state: TaskState, target: Target) -> Score:
        from inspect_persona._judging.measures import outcome

        record = last_record(state, JudgementRecord, "judge_pairing")
        if not record.complete:
            return Score.unscored(explanation="It was cut short before both verdicts.")
        row = outcome(record)
        return Score(value=_VALUES[row["result"]], answer=row["result"], metadata=row)

    return score
