"""A judge's comparison of two teams' answers to open questions."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalLog
from inspect_ai.scorer import NOANSWER, Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from inspect_persona._core.arguments import Retries, Seed, checked, comma_list
from inspect_persona._core.cost import TURN_TOKENS, Cost, message_tokens
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask, require_one_plan
from inspect_persona._core.viewer import with_header
from inspect_persona._debate.outcomes import given_debates
from inspect_persona._debate.record import DebateRecord
from inspect_persona._inputs.files import locate, read_text
from inspect_persona._judging.results import Judgement, judgement, win_rate
from inspect_persona._judging.run import (
    ORDERS,
    PROMPTS,
    Entrant,
    JudgementRecord,
    Judging,
    Pairing,
    judge_pairing,
)
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.opening import last_record
from inspect_persona._logs.reading import read_study
from inspect_persona._model.faults import FAILED
from inspect_persona._model.guards import OutageGuard

logger = logging.getLogger(__name__)

_SHOWN = ("win_rate", "stderr", "flip_rate", "longer_won", "unjudged")
_VALUES = {"win": "C", "tie": "P", "loss": "I", None: NOANSWER}

LogSource = str | Path | EvalLog | Sequence[str | Path | EvalLog]


@task
@checked
def judge_debates(
    *,
    logs: LogSource | None = None,
    baseline: LogSource | None = None,
    rubric: str | Path | None = None,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Have the task's model judge teams' answers to open questions against a baseline's.

    Each pair of answers is shown unnamed, in both orders. A verdict that flips is a tie, and
    a team that gave no answer loses. An answer that a cap or an error cut short is missing.

    Args:
        logs: The logs of the open debates, or their folder.
        baseline: A team's name or label in the logs, or its own log. By default it is the lone
            agent, or else the team without personas.
        rubric: A text file that says what makes an answer better. From Python, also the text.
        retries: How often an unreadable verdict is answered with a format reminder.
        seed: The root of every call's seed.
    """
    if logs is None:
        raise InputError("judge_debates needs debates to judge: pass -T logs=FOLDER.")
    judging = Judging(_rubric(rubric), retries, seed)
    found, guard = pairings(logs, baseline), OutageGuard()
    messages = [
        judging.message(question, each.team.answer, each.baseline.answer)
        for _, question, each in found
        if each.team.answer and each.baseline.answer
    ]

    def cost(reply_tokens: int | None) -> tuple[Cost, Cost]:
        written = len(messages) * (reply_tokens or TURN_TOKENS)
        total = Cost(len(messages), sum(map(message_tokens, messages)), written) * len(ORDERS)
        return total, total

    samples = [
        Sample(question, id=id, metadata={"pairing": each.model_dump()})
        for id, question, each in found
    ]
    return PersonaTask(
        "judge_debates",
        judging,
        {"judging_checksum": judging.name, "seed": judging.seed, "retries": judging.retries},
        {"rubric": judging.rubric, "answers": fingerprint([s.metadata for s in samples])},
        cost=cost,
        dataset=MemoryDataset(samples, name="debates"),
        solver=judge_pairing(judging, guard),
        scorer=judgement_scorer(),
        continue_on_fail=True,
        early_stopping=guard,
    )


def _rubric(source: object) -> str:
    if source is None:
        return PROMPTS("rubric")
    is_prose = (
        isinstance(source, str) and " " in source.strip() and not source.endswith((".txt", ".md"))
    )
    if is_prose and not os.path.exists(str(source)):  # noqa: PTH110
        return str(source).strip()
    if not (text := read_text(locate(source, "rubric")).strip()):
        raise InputError(f"{source}: the rubric is empty; say what makes an answer better.")
    return text


def pairings(logs: object, baseline: object) -> list[tuple[str, str, Pairing]]:
    """Each pair of answers, after an id for its sample and the text of its question."""
    sources = comma_list("logs", logs)
    is_name = isinstance(baseline, str) and "://" not in baseline and not os.path.exists(baseline)  # noqa: PTH110
    own = [] if baseline is None or is_name else comma_list("baseline", baseline)
    teams = [team for team in read_study(sources + own).debates if team.debates[0].kind == "open"]
    if not teams:
        raise InputError(
            "The logs hold no finished open debate; run team_debate with dataset=creative, or "
            "compare teams that have right answers with compare_teams."
        )
    bases = teams
    if own:
        wanted = set(map(_checksum, read_study(own).debates))
        bases = [team for team in teams if _checksum(team) in wanted]
    elif is_name:
        bases = [team for team in teams if baseline == team.label]
        bases = bases or [team for team in teams if baseline == team.name]
    if not bases:
        labels = "; ".join(dict.fromkeys(team.label for team in teams))
        raise InputError(
            f'baseline is "{baseline}"; use an open debate\'s log, or one of: {labels}.'
        )
    found = [
        pairing
        for team in teams
        if (base := _baseline_of(team, bases, is_chosen=baseline is not None)) not in (None, team)
        for pairing in _pairs(team, base)
    ]
    if not found:
        raise InputError(
            "No two teams in the logs answered the same open question; run a baseline on the same "
            "model, dataset and seed, such as team=none, agents=1, rounds=11."
        )
    return sorted(found, key=lambda each: each[0])


def _baseline_of(team: Condition, bases: list[Condition], *, is_chosen: bool) -> Condition | None:
    """The plainest team on the same model and questions: a lone agent, and with no persona."""
    questions = {record.question for record in team.debates}
    bases = [base for base in bases if any(each.question in questions for each in base.debates)]
    same_model = [base for base in bases if base.model == team.model]
    return min(
        same_model or (bases if is_chosen else []),
        key=lambda base: (
            base.settings["agents"] > 1,
            base.name != "none",
            -base.settings["rounds"],
            base.label,
        ),
        default=None,
    )


def _pairs(team: Condition, baseline: Condition) -> Iterator[tuple[str, str, Pairing]]:
    ours, theirs = team.derived(given_debates), baseline.derived(given_debates)
    if unpaired := len(ours.keys() ^ theirs.keys()):
        logger.warning(
            f"{team.label} and {baseline.label}: {unpaired} debates have no pair to judge."
        )
    for key in ours.keys() & theirs.keys():
        record, has_failed = ours[key]
        pairing = Pairing(
            question=record.question,
            run=record.run,
            dataset=team.settings.get("dataset"),
            team=_entrant(team, record, has_failed),
            baseline=_entrant(baseline, *theirs[key]),
        )
        teams = fingerprint(pairing.team.checksum, pairing.baseline.checksum)
        yield "t{}-run{}-epoch{}-{}".format(teams, *key), record.question_text or "", pairing


def _checksum(team: Condition) -> str:
    return fingerprint(team.task, team.model, team.name, team.key)


def _entrant(team: Condition, record: DebateRecord, has_failed: bool) -> Entrant:
    if record.complete:
        missing = "truncated" if record.verdict and record.verdict.truncated else None
    else:
        missing = FAILED if has_failed else "unfinished"
    return Entrant(
        team=team.label,
        model=team.model,
        checksum=_checksum(team),
        answer=None if missing else record.answer,
        missing=missing,
        calls=sum(turn.attempts for turn in record.all_turns),
    )


@metric(scores="unreduced")
def judged_measures() -> Metric:
    """The win rate and the judge's biases. Several pairs of teams are never pooled."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        require_one_plan(scores)
        judged = (each for each in scores if each.score.metadata)
        # A sample's id starts with a checksum of its two teams.
        pairs = group_by(judged, lambda each: str(each.sample_id).partition("-")[0])
        figures: dict[str, float] = {}
        for number, own in enumerate(pairs.values(), 1):
            row = win_rate([Judgement(**each.score.metadata or {}) for each in own])
            name = f" {number}: {row.team} on {row.debater}" if len(pairs) > 1 else ""
            figures |= {f"{k}{name}": float(v) for k, v in row.flat().items() if k in _SHOWN}
        # The first pair of teams, by its number alone.
        return with_header(figures, {name.partition(":")[0]: v for name, v in figures.items()})

    return compute


@scorer(metrics=[judged_measures()])
def judgement_scorer() -> Scorer:
    """Score a comparison as a win, a tie or a loss for the team, against its baseline."""

    async def score(state: TaskState, target: Target) -> Score:
        row = judgement(last_record(state, JudgementRecord, "judge_pairing"))
        return Score(value=_VALUES[row.result], answer=row.result, metadata=row.flat())

    return score


TASKS = (judge_debates,)
