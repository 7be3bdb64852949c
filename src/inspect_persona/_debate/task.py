"""The debate tasks, their scorer and their cost."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState
from pydantic import Field

from inspect_persona._core.arguments import Retries, Seed, checked, one_of
from inspect_persona._core.cost import (
    CHARACTERS_PER_TOKEN,
    TURN_TOKENS,
    Cost,
    message_tokens,
    total_cost,
)
from inspect_persona._core.errors import InputError
from inspect_persona._core.task import PersonaTask, require_one_plan
from inspect_persona._core.viewer import with_header
from inspect_persona._debate.outcomes import MEASURES, outcome
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import (
    KINDS,
    MEMORIES,
    OPENING_SEATS,
    SHARES,
    Part,
    PromptSource,
    Protocol,
    RoundCount,
    Rules,
    checked_rules,
    function_of,
    rule_arguments,
)
from inspect_persona._debate.run import guarded_debate
from inspect_persona._inputs.personas import NO_PERSONA, Persona, Style, TeamSource
from inspect_persona._inputs.questions import Question, QuestionSet, draw, load_questions
from inspect_persona._logs.opening import last_record
from inspect_persona._model.guards import OutageGuard
from inspect_persona._questionnaire.messages import sessions_cost
from inspect_persona._stats.estimates import spread

logger = logging.getLogger(__name__)

DEFAULT_QUESTIONS = 50
MAX_DEBATES = 1_000_000
Count = Annotated[int, Field(ge=1, le=MAX_DEBATES)]


@task
@checked
def mmlu_debate(
    *,
    team: TeamSource = "different",
    agents: int | None = None,
    style: Style = "adjectives",
    rounds: RoundCount = 3,
    stop: str = "never",
    share_votes: bool = False,
    rotate: bool = True,
    probe: bool = False,
    dataset: str | Path = "mmlu",
    subjects: str | Sequence[str] | None = None,
    questions: Count | None = None,
    runs: Count = 1,
    retries: Retries = 2,
    seed: Seed = 0,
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
        rotate: Shuffle the seats for each question. The thesis keeps them fixed.
        probe: Ask each agent twenty items before its first turn and after its last, and its model
            the same without a persona.
        dataset: `mmlu`, `practice` (model-written, and no benchmark), or a file or folder.
        subjects: Keep only these subjects.
        questions: How many to draw for each run. By default 50, or all if there are fewer.
        runs: How many draws of questions to debate.
        retries: How often an unreadable reply is answered with a format reminder.
        seed: The root of the draws, the seats, the tie-breaks and every call's seed.
    """
    rules = checked_rules(**rule_arguments(locals()))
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
    protocol: Protocol = "thesis",
    rounds: RoundCount | None = None,
    topology: Part = "all",
    share: Part = "full",
    share_votes: bool = False,
    memory: Part | None = None,
    stop: Part = "never",
    decision: Part | None = None,
    rotate: bool = True,
    prompts: PromptSource = None,
    probe: bool = False,
    dataset: str | Path = "mmlu",
    subjects: str | Sequence[str] | None = None,
    questions: Count | None = None,
    runs: Count = 1,
    retries: Retries = 2,
    seed: Seed = 0,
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
        decision: `majority`, `confidence`, `judge` (a model role) or `writer` (seat 1). By
            default `majority`, or `writer` for open questions.
        prompts: A YAML file or a mapping of words that replace the built-in ones.
        dataset: `mmlu`, `gsm8k`, `practice`, `creative`, or a file or folder.
    """
    pool = questions_for(dataset, subjects, answers, seed)
    rules = checked_rules(**rule_arguments(locals(), answers=answers or pool.answers))
    return debate_task("team_debate", rules, pool, drawn_samples(pool, questions, runs, seed))


def questions_for(
    dataset: str | Path, subjects: str | Sequence[str] | None, answers: Part | None, seed: int
) -> QuestionSet:
    """The questions of a debate. Where a user's function reads the answers, they load as texts."""
    kind = "text" if callable(answers) else answers
    kind = None if kind is None else one_of("answers", kind, KINDS)
    return load_questions(dataset, subjects, answers=kind, seed=seed)


def drawn_samples(pool: QuestionSet, questions: int | None, runs: int, seed: int) -> list[Sample]:
    """The samples of every run. They depend on no team, so all teams meet the same ones."""
    questions = questions or min(DEFAULT_QUESTIONS, len(pool.questions))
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


_HEADER = ("accuracy", "stderr", "initial_accuracy", "calls", "na_rate")
_OPEN_HEADER = ("output_tokens", "calls", "na_rate")


@metric(scores="unreduced")
def debate_measures() -> Metric:
    """Accuracy, change rates, cost and faults, with standard errors clustered by question."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        require_one_plan(scores)
        outcomes = [SimpleNamespace(**e.score.metadata) for e in scores if e.score.metadata]
        figures = {}
        for name, measure in MEASURES.items():
            estimate, is_main = measure.over(outcomes), name == "accuracy"
            figures[name] = estimate.value
            figures["stderr" if is_main else f"{name}_stderr"] = estimate.stderr
            if is_main:
                figures["accuracy_sd"] = spread(measure.by_run(outcomes))
        # What a run cannot measure is left out, such as the accuracy of open answers.
        figures = {name: value for name, value in figures.items() if not math.isnan(value)}
        header = _HEADER if "accuracy" in figures else _OPEN_HEADER
        size = {"debates": len(outcomes), "epochs": len({row.epoch for row in outcomes})}
        return with_header(figures, {n: figures[n] for n in header if n in figures} | size)

    return compute


@scorer(metrics=[debate_measures()])
def debate_scorer() -> Scorer:
    """Score a `debate` by the team's answer. One that a limit cut short is left unscored."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, DebateRecord, "debate")
        if not record.complete:
            return Score.unscored(explanation="The debate was cut short before its final vote.")
        row = outcome(record).flat()
        winners = [vote.winner for vote in record.votes]
        if not record.target:
            note = "It has no right answer; compare teams with judge_debates."
            # Inspect's own mark for no answer would show as a red "N".
            return Score(value="open", answer=record.answer, explanation=note, metadata=row)
        return Score(
            value="C" if row["correct"] else "I",
            answer=record.answer,
            explanation="Votes by round: " + ", ".join(winner or "N/A" for winner in winners),
            metadata=row | {"correct_by_round": list(map(record.is_right, winners))},
        )

    return score


# How many rounds, the first answers included, must pass before a rule can end a debate.
_SOONEST = {"never": None, "stable": 2}


def cost_range(
    rules: Rules, samples: Iterable[Sample], reply_tokens: int | None
) -> tuple[Cost, Cost]:
    """The cost if every debate stops at its first chance, and if none stops early."""
    ends = cache(lambda choices: _without_question(rules, choices, reply_tokens or TURN_TOKENS))
    least, most = Cost(), Cost()
    personas = [agent.persona_in(0) for agent in rules.team.agents]
    before = _probes(rules, personas + [NO_PERSONA] * len(_controls(rules)))
    for sample in samples:
        choices = sample.choices or []
        opening = message_tokens(rules.prompts(choices).opening(str(sample.input)))
        low, high = (cost + Cost(0, cost.calls * opening) for cost in ends(len(choices)))
        least, most = least + before + low, most + before + high
    return least, most


def _without_question(rules: Rules, choices: int, reply_tokens: int) -> tuple[Cost, Cost]:
    """The least and the most for one debate, less the opening message that every call holds."""
    words, reply = rules.prompts([""] * choices), "x" * reply_tokens * CHARACTERS_PER_TOKEN
    answer = None if rules.answers == "open" else "A"
    turn = Turn(round=0, agent=1, persona="", model="", answer=answer, text=reply)
    shared = function_of(rules.share, SHARES)(turn)
    remembered = function_of(rules.memory, MEMORIES)
    agents = range(len(rules.team.agents))

    def call(agent: int, round: int, prompt: str) -> Cost:
        review = words.review(dict.fromkeys(rules.heard_by(agent + 1), shared), None)
        exchanges = len(remembered([(None, None)] * round)) if round else 0
        growth = message_tokens(reply) + message_tokens(review)
        return Cost(1, message_tokens(prompt) + exchanges * growth, reply_tokens)

    def turns(agent: int, rounds: int, personas: Callable[[int], Persona]) -> Cost:
        """One speaker's turns, and its probe after them, each of whose calls holds them all."""
        calls = (call(agent, n, personas(n).system_prompt(rules.style)) for n in range(rounds))
        probe = _probes(rules, [personas(rounds - 1)])
        conversation = call(agent, rounds - 1, reply).input_tokens
        return total_cost([*calls, probe, Cost(0, probe.calls * conversation)])

    def debate(rounds: int, speakers: Sequence[int] = agents) -> Cost:
        return total_cost(
            [turns(agent, rounds, rules.team.agents[agent].persona_in) for agent in speakers]
            + [turns(agent, rounds, lambda _: NO_PERSONA) for agent in _controls(rules)]
        )

    def decided(rounds: int) -> Cost:
        cost = debate(rounds)
        if rules.decision == "judge":
            return cost + Cost(
                1, message_tokens(words.for_judge("", [reply] * len(agents))), reply_tokens
            )
        if rules.decision == "writer":
            return cost + call(0, rounds, rules.system_prompts[0][rounds - 1])
        return cost

    whole = rules.rounds + 1
    if rules.protocol == "lean":
        return debate(1, [seat - 1 for seat in OPENING_SEATS]), decided(whole)
    return decided(min(_SOONEST.get(rules.stop, 1) or whole, whole)), decided(whole)


def _probes(rules: Rules, personas: Iterable[Persona]) -> Cost:
    """The cost of probing some personas, without their conversations."""
    return sessions_cost((rules.probe_session(each) for each in personas if rules.probe), None)


def _controls(rules: Rules) -> list[int]:
    """An agent for each model that is also probed without a persona, as far as the team shows."""
    cast = enumerate(zip(rules.team.agents, rules.system_prompts, strict=True))
    return list({agent.role: n for n, (agent, own) in cast if rules.probe and any(own)}.values())
