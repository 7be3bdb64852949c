"""One rung of a search as an Inspect task, whose samples are pairs of a team and a question."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._core.compat import set_messages
from inspect_persona._core.cost import Cost
from inspect_persona._core.scoring import last_record
from inspect_persona._core.task import PersonaTask
from inspect_persona._debate.rules import Rules
from inspect_persona._debate.run import Debate, agent_model, judge_model
from inspect_persona._debate.speaker import RunWatch
from inspect_persona._debate.task import sample_of
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import UNSPECIFIED, Agent
from inspect_persona._inputs.questions import Question, QuestionSet
from inspect_persona._model.outage import OutageGuard
from inspect_persona._team_search.ledger import Ledger
from inspect_persona._team_search.record import KIND, SearchRecord

# From an unspecified level to the high or the low one of a profile.
_PROFILE_STEP = 3


def member_name(agent: Agent) -> str:
    name = ">".join(persona.name for persona in agent.personas)
    return f"{name}@{agent.role}" if agent.role else name


def trait_signs(agent: Agent) -> list[float]:
    return [(getattr(agent.personas[0], trait) - UNSPECIFIED) / _PROFILE_STEP for trait in BIG_FIVE]


class Entrant(NamedTuple):
    """A team under its rules, with the fields that describe it in a `SearchRecord`."""

    rules: Rules
    fields: dict[str, Any]


def entrant(rules: Rules, part: str | None = None) -> Entrant:
    agents = rules.team.agents
    fields = {
        "part": part,
        "team": rules.team.name,
        "members": list(map(member_name, agents)),
        "traits": [sum(signs) for signs in zip(*map(trait_signs, agents), strict=True)],
        "roles": [agent.role or "" for agent in agents],
    }
    return Entrant(rules, fields)


def sample_id(team: str, part: str | None, question: str) -> str:
    return f"{part or team} {question}"


@dataclass(frozen=True, repr=False)
class Rung:
    """The debates of one rung.

    Attributes:
        name: The search's checksum. A log shows it in place of the whole rung.
        debates: By the ids of their samples.
    """

    name: str
    number: int
    settings: dict[str, Any]
    debates: Mapping[str, tuple[Entrant, Question]]
    ledger: Ledger


@solver
def search_debate(rung: Rung, guard: OutageGuard) -> Solver:
    """Have a sample's team debate its question, if the budget allows."""
    watch = RunWatch()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        (rules, fields), question = rung.debates[str(state.sample_id)]
        record = SearchRecord(
            epoch=1, settings=rung.settings, rung=rung.number, question=question.id, **fields
        )
        # A vote has more seats than the team, and goes round the team's models.
        size, seats = rung.settings["agents"], enumerate(rules.team.agents)
        models = [agent_model(seat % size + 1, agent.role) for seat, agent in seats]
        judge = judge_model() if rules.decision == "judge" else None
        async with rung.ledger.turn(question.id) as is_affordable:
            if not is_affordable:
                record.missing = "budget"
                record.save(state)
                return state
            table = Debate(rules, models, judge, _as_question(state, question), watch)
            try:
                await table.run()
                record.correct = bool(table.record.is_right(table.record.answer))
                record.missing = None
            finally:
                rung.ledger.charge(record, table.record, rules, models)
                record.save(state)
                if record.part:
                    table.record.save(state)
                set_messages(state, table.messages)
        return state

    return guard.around(solve)


def _as_question(state: TaskState, question: Question) -> TaskState:
    """The sample under its question's id, which seeds the first answers that teams share."""
    return TaskState(
        model=state.model,
        sample_id=question.id,
        epoch=1,
        input=state.input,
        messages=deepcopy(list(state.messages)),
        choices=list(question.choices),
        target=state.target,
        metadata=state.metadata,
    )


# It has no metric, since a mean over a rung's teams is no team's accuracy.
@scorer(metrics=[])
def search_scorer() -> Scorer:
    """Mark each debate of a search, for the viewer."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, SearchRecord, "search_debate")
        if record.correct is None:
            return Score.unscored(explanation="The debate was cut short, or the budget was spent.")
        return Score(value="C" if record.correct else "I")

    return score


def rung_task(rung: Rung, pool: QuestionSet, ids: Sequence[str]) -> PersonaTask:
    """The task that runs some of a rung's debates."""

    def sample(id: str) -> Sample:
        return sample_of(rung.debates[id][1], run=1).model_copy(update={"id": id})

    guard = OutageGuard()
    return PersonaTask(
        KIND,
        rung,
        {"dataset": pool.name, "dataset_checksum": pool.checksum, "search_checksum": rung.name},
        {"search": rung.name, "rung": rung.number},
        # A search is priced as a whole, by its budget.
        cost=lambda _: (Cost(), Cost()),
        name=f"inspect_persona/{KIND}",
        dataset=MemoryDataset(list(map(sample, ids)), name=pool.name),
        solver=search_debate(rung, guard),
        scorer=search_scorer(),
        continue_on_fail=True,
        early_stopping=guard,
    )


# A rung depends on the one before it, so only `search_teams` makes these tasks.
TASKS = ()
