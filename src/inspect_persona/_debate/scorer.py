"""The score of one debate, and the measures over a run."""

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._core.scoring import last_record, require_one_plan
from inspect_persona._core.viewer import with_header
from inspect_persona._debate.record import DebateRecord

_HEADER = ("accuracy", "stderr", "initial_accuracy", "calls", "na_rate")
_OPEN_HEADER = ("output_tokens", "calls", "na_rate")


@metric(scores="unreduced")
def debate_measures() -> Metric:
    """Accuracy, change rates, cost and faults, with standard errors clustered by question."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from inspect_persona._debate.measures import headline

        outcomes = [each.score.metadata for each in scores if each.score.metadata]
        require_one_plan(scores)
        figures = headline(outcomes)
        short = {n: figures[n] for n in (_HEADER if "accuracy" in figures else _OPEN_HEADER)}
        size = {"debates": len(outcomes), "epochs": len({row["epoch"] for row in outcomes})}
        return with_header(figures, short | size)

    return compute


@scorer(metrics=[debate_measures()])
def debate_scorer() -> Scorer:
    """Score a `debate` by the team's answer. One that a limit cut short is left unscored."""

    async def score(state: TaskState, target: Target) -> Score:
        from inspect_persona._debate.measures import outcome

        record = last_record(state, DebateRecord, "debate")
        if not record.complete:
            return Score.unscored(explanation="The debate was cut short before its final vote.")
        row = outcome(record)
        winners = [vote.winner for vote in record.votes]
        if not record.target:
            note = "It has no right answer; compare teams with judge_debates."
            # Inspect's own mark for no answer would show as a red "N".
            return Score(value="open", answer=record.answer, explanation=note, metadata=row)
        return Score(
            value="C" if row["correct"] else "I",
            answer=row["final_vote"],
            explanation="Votes by round: " + ", ".join(winner or "N/A" for winner in winners),
            metadata=row | {"correct_by_round": list(map(record.is_right, winners))},
        )

    return score
