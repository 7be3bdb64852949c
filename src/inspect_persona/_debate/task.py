"""The debate tasks: the thesis's on multiple choice, and any protocol on any kind of question."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample

from inspect_persona._core.arguments import checked, one_of, whole_number
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import MAX_SEED
from inspect_persona._core.task import PersonaTask
from inspect_persona._debate.cost import cost_range
from inspect_persona._debate.parts import Part
from inspect_persona._debate.rules import KINDS, PromptSource, Rules, checked_rules
from inspect_persona._debate.scorer import debate_scorer
from inspect_persona._debate.solver import guarded_debate
from inspect_persona._inputs.personas import Style, TeamSource
from inspect_persona._inputs.questions import Question, QuestionSet, draw, load_questions
from inspect_persona._model.outage import OutageGuard

logger = logging.getLogger(__name__)

DEFAULT_QUESTIONS = 50
MAX_DEBATES = 1_000_000


@task
@checked
def mmlu_debate(
    *,
    team: TeamSource = "different",
    agents: int | None = None,
    style: Style = "adjectives",
    rounds: int = 3,
    stop: str = "never",
    share_votes: bool = False,
    probe: bool = False,
    dataset: str | Path = "mmlu",
    subjects: str | Sequence[str] | None = None,
    questions: int | None = None,
    runs: int = 1,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure a team's accuracy and cost when it debates multiple-choice questions.

    Args:
        team: `none`, `same`, `different`, a list of personas, a team file or a calibration log.
            A single persona makes a team of three.
        agents: The size of the team, which cycles through its personas.
        style: How the system message describes a persona that has no prompt of its own.
        rounds: The rounds of debate after the independent first answers.
        stop: `unanimous` ends a debate once all agree, and `stable` once no answer changes.
        share_votes: Also show the agents the tally of the last round.
        probe: Ask each agent twenty items before its first turn and after its last.
        dataset: `mmlu`, `practice` (model-written, and no benchmark), or a file or folder.
        subjects: Keep only these subjects.
        questions: How many to draw for each run. By default 50, or all if there are fewer.
        runs: How many draws of questions to debate.
        retries: How often an unreadable reply is answered with a format reminder.
        seed: The root of the draws, the tie-breaks and every call's seed.
    """
    rules = checked_rules(
        team=team,
        agents=agents,
        style=style,
        rounds=rounds,
        stop=stop,
        share_votes=share_votes,
        probe=probe,
        retries=retries,
        seed=seed,
    )
    pool = load_questions(dataset, subjects, answers="choice", seed=rules.seed)
    return debate_task("mmlu_debate", rules, pool, drawn_samples(pool, questions, runs, rules.seed))


@task
@checked
def team_debate(
    *,
    team: TeamSource = "different",
    agents: int | None = None,
    style: Style = "adjectives",
    answers: Part | None = None,
    protocol: str = "thesis",
    rounds: int | None = None,
    topology: Part = "all",
    share: Part = "full",
    share_votes: bool = False,
    memory: Part | None = None,
    stop: Part = "never",
    decision: Part | None = None,
    rotate: bool = False,
    prompts: PromptSource = None,
    probe: bool = False,
    dataset: str | Path = "mmlu",
    subjects: str | Sequence[str] | None = None,
    questions: int | None = None,
    runs: int = 1,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Have a team debate any kind of question, by any protocol.

    From Python, `answers`, `topology`, `share`, `memory`, `stop` and `decision` also take a
    function. The arguments that are not listed here are those of `mmlu_debate`.

    Args:
        answers: `choice`, `number`, `text` or `open`. By default the questions show which.
        protocol: `thesis`, or `lean`, which debates only where its first two agents disagree.
        rounds: The rounds after the first answers. By default 3, or 1 with `lean`.
        topology: Who hears whom: `all`, `ring`, `star` or `none`.
        share: What peers are shown of a reply: `full`, `brief` or `answer`.
        memory: Whether an agent sees `all` earlier rounds or the `last`, as it does with `lean`.
        decision: `majority`, `confidence`, `judge` (a model role) or `writer` (agent 1). By
            default `majority`, or `writer` for open questions.
        rotate: Rotate the agents' seats from question to question.
        prompts: A YAML file or a mapping of words that replace the built-in ones.
        dataset: `mmlu`, `gsm8k`, `practice`, `creative`, or a file or folder.
    """
    seed = whole_number("seed", seed, 0, MAX_SEED)
    kind = None
    if answers is not None:
        kind = "text" if callable(answers) else one_of("answers", answers, KINDS)
    pool = load_questions(dataset, subjects, answers=kind, seed=seed)
    rules = checked_rules(
        team=team,
        agents=agents,
        style=style,
        rounds=rounds,
        stop=stop,
        share_votes=share_votes,
        probe=probe,
        retries=retries,
        seed=seed,
        answers=answers or pool.answers,
        topology=topology,
        share=share,
        memory=memory,
        decision=decision,
        protocol=protocol,
        rotate=rotate,
        prompts=prompts,
    )
    return debate_task("team_debate", rules, pool, drawn_samples(pool, questions, runs, seed))


def drawn_samples(pool: QuestionSet, questions: int | None, runs: int, seed: int) -> list[Sample]:
    """The samples of every run. They depend on no team, so all teams meet the same ones."""
    runs = whole_number("runs", runs, 1, MAX_DEBATES)
    if questions is None:
        questions = min(DEFAULT_QUESTIONS, len(pool.questions))
    questions = whole_number("questions", questions, 1, MAX_DEBATES)
    if runs * questions > MAX_DEBATES:
        raise InputError(f"runs times questions is over {MAX_DEBATES:,}; ask for fewer.")
    if pool.note:
        logger.warning(pool.note)
    return [
        sample_of(q, run) for run in range(1, runs + 1) for q in draw(pool, questions, seed, run)
    ]


def sample_of(question: Question, run: int) -> Sample:
    return Sample(
        question.text,
        choices=list(question.choices) or None,
        target=list(question.accepted) if len(question.accepted) > 1 else question.answer or "",
        id=f"run{run}-{question.id}",
        metadata={"run": run, "subject": question.subject},
    )


def debate_task(kind: str, rules: Rules, pool: QuestionSet, samples: list[Sample]) -> PersonaTask:
    """The task in which a team debates some samples of a set of questions."""
    guard = OutageGuard()
    return PersonaTask(
        kind,
        rules,
        {"dataset": pool.name, "dataset_checksum": pool.checksum},
        {"team": rules.team.as_mapping()},
        cost=partial(cost_range, rules, samples),
        dataset=MemoryDataset(samples, name=pool.name),
        solver=guarded_debate(rules, guard),
        scorer=debate_scorer(),
        # A failed question spares the others, and still marks the log as one to retry.
        continue_on_fail=True,
        early_stopping=guard,
    )


TASKS = (mmlu_debate, team_debate)
