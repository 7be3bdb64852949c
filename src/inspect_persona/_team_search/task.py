"""One rung of a search as an Inspect task, whose samples are pairs of a team and a question."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from inspect_ai.dataset import MemoryDataset
from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from pydantic import Field

from inspect_persona._core.cost import Cost
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._debate.record import DebateRecord
from inspect_persona._debate.rules import Rules
from inspect_persona._debate.run import Debate, agent_model, judge_model
from inspect_persona._debate.task import sample_of
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import UNSPECIFIED, Agent, Team
from inspect_persona._inputs.questions import Question, QuestionSet
from inspect_persona._logs.opening import last_record
from inspect_persona._model.guards import OutageGuard
from inspect_persona._model.sample import run_and_save
from inspect_persona._search.ledger import Ledger, Trial

KIND = "team_search"
FINALIST, BASELINE = "finalist", "none"


class SearchRecord(Trial):
    """One debate of a search. A sealed one leaves a `DebateRecord` too, and no other does.

    Attributes:
        settings: The search's, with the number of `sealed` questions.
        part: On a sealed question `finalist`, `none`, `different` or `vote`. Otherwise None.
        members: The names of the team's personas, each with `@role` if it has one.
        traits: For each of the Big Five the sum over the members, of 1 for high and -1 for low.
        roles: Each member's model role, or "".
        calls_made: Its calls, format retries and shared first answers included.
        first_answers: A key for each first answer that later teams may share.
    """

    KEY = "inspect_persona:search"
    NOUNS = "teams", "debates"

    team: str
    members: list[str]
    traits: list[float]
    roles: list[str]
    question: str
    correct: bool | None = None
    calls_made: int = 0
    first_answers: list[str] = Field(default_factory=list)

    @property
    def candidate(self) -> str:
        return self.team

    @property
    def unit(self) -> str:
        return self.question


# From an unspecified level to the high or the low one of a profile.
_PROFILE_STEP = 3


def member_name(agent: Agent) -> str:
    name = ">".join(persona.name for persona in agent.personas)
    return f"{name}@{agent.role}" if agent.role else name


def trait_signs(agent: Agent) -> list[float]:
    return [(getattr(agent.personas[0], trait) - UNSPECIFIED) / _PROFILE_STEP for trait in BIG_FIVE]


def planned(
    team: Team, question: Question, settings: dict[str, Any], rung: int, part: str | None = None
) -> SearchRecord:
    """The record of a debate that is yet to run."""
    return SearchRecord(
        epoch=1,
        settings=settings,
        rung=rung,
        part=part,
        team=team.name,
        members=list(map(member_name, team.agents)),
        traits=[sum(signs) for signs in zip(*map(trait_signs, team.agents), strict=True)],
        roles=[agent.role or "" for agent in team.agents],
        question=question.id,
    )


@dataclass(frozen=True, repr=False)
class Rung:
    """Some debates of one rung.

    Attributes:
        name: The search's checksum. A log shows it in place of the whole rung.
        debates: By the ids of their samples.
        shared: The keys of the first answers that have been paid for.
    """

    name: str
    debates: Mapping[str, tuple[SearchRecord, Rules, Question]]
    ledger: Ledger
    shared: set[str]

    def charge(
        self, record: SearchRecord, debate: DebateRecord, rules: Rules, models: Sequence[object]
    ) -> None:
        """Enter a debate's calls in its record, however it ended."""
        copies: Counter[tuple[str, str]] = Counter()
        record.calls_paid = record.calls_made = sum(turn.attempts for turn in debate.all_turns)
        attempts = {turn.agent: turn.attempts for turn in debate.turns if not turn.round}
        for agent, model in enumerate(models):
            speaker = str(model), rules.system_prompts[agent][0]
            copies[speaker] += 1
            if (key := fingerprint(speaker, copies[speaker], record.question)) in self.shared:
                record.calls_paid -= attempts.get(agent + 1, 0)
            elif debate.complete and agent + 1 in attempts:
                record.first_answers.append(key)
        self.shared.update(record.first_answers)


class _Entry:
    """One team's debate of one question, if the budget allows it."""

    def __init__(self, rung: Rung, state: TaskState) -> None:
        record, self._rules, question = rung.debates[str(state.sample_id)]
        self.record, self._rung, self._state = record.model_copy(deep=True), rung, state
        # A vote has more seats than the team, and goes round the team's models.
        size, seats = record.settings["agents"], enumerate(self._rules.team.agents)
        self._models = [agent_model(seat % size + 1, agent.role) for seat, agent in seats]
        judge = judge_model() if self._rules.decision == "judge" else None
        self._debate = Debate(self._rules, self._models, judge, _as_question(state, question))
        self.messages = self._debate.messages

    async def run(self) -> None:
        record, debate = self.record, self._debate.record
        async with self._rung.ledger.turn(record) as is_affordable:
            if not is_affordable:
                return
            try:
                await self._debate.run()
                record.correct, record.missing = bool(debate.is_right(debate.answer)), None
            finally:
                self._rung.charge(record, debate, self._rules, self._models)
                if record.part:
                    debate.save(self._state)


@solver
def search_debate(rung: Rung, guard: OutageGuard) -> Solver:
    """Have a sample's team debate its question."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await run_and_save(_Entry(rung, state), state)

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


def rung_task(rung: Rung, pool: QuestionSet) -> PersonaTask:
    samples = [
        sample_of(question, run=1).model_copy(update={"id": id})
        for id, (_, _, question) in rung.debates.items()
    ]
    guard = OutageGuard()
    return PersonaTask(
        KIND,
        rung,
        {"dataset": pool.name, "dataset_checksum": pool.checksum, "search_checksum": rung.name},
        # A search is priced as a whole, by its budget.
        cost=lambda _: (Cost(), Cost()),
        name=f"inspect_persona/{KIND}",
        dataset=MemoryDataset(samples, name=pool.name),
        solver=search_debate(rung, guard),
        scorer=search_scorer(),
        continue_on_fail=True,
        early_stopping=guard,
    )


# A rung depends on the one before it, so only `search_teams` makes these tasks.
TASKS = ()
