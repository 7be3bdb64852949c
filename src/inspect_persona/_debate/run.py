"""Debating one question: independent answers, simultaneous rounds, and the team's decision."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from string import ascii_uppercase

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Model,
    ModelOutput,
    get_model,
    model_roles,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span

from inspect_persona._core.arguments import Retries, Seed, checked
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import shuffled
from inspect_persona._debate.messages import shown_round, shown_verdict
from inspect_persona._debate.record import AgentProbes, DebateRecord, Turn
from inspect_persona._debate.rules import (
    MEMORIES,
    OPENING_SEATS,
    SHARES,
    STOPS,
    Part,
    PromptSource,
    Protocol,
    RoundCount,
    Rules,
    checked_rules,
    count_votes,
    function_of,
    is_unanimous,
    rule_arguments,
)
from inspect_persona._debate.speaker import PosedQuestion, Speaker, kind_of
from inspect_persona._inputs.personas import NO_PERSONA, Persona, Style, Team, TeamSource, load_team
from inspect_persona._inputs.questions import question_id
from inspect_persona._model.ask import NO_REPLY
from inspect_persona._model.faults import ContextOverflowError
from inspect_persona._model.guards import OutageGuard
from inspect_persona._model.sample import concurrently, for_viewer, run_and_save, system_text
from inspect_persona._questionnaire.run import Examiner

logger = logging.getLogger(__name__)

# An agent's reply, and the message that followed it.
Exchange = tuple[ChatMessage, ChatMessage]


class Debate:
    """One question as it is debated. `record` and `messages` are valid however it ends.

    Agents are known here by their index in the team. Topologies and prompts know only their seats.
    """

    def __init__(
        self, rules: Rules, models: Sequence[Model], judge: Model | None, state: TaskState
    ) -> None:
        self._rules, self._models, self._state = rules, models, state
        self.question = question = PosedQuestion(rules, state)
        self.record = _empty_record(rules, question, state)
        self._opening = question.messages(question.prompts.opening(question.text))
        self.messages = [*(m for m in state.messages if m.role == "system"), *self._opening]
        self._rounds: list[list[Turn]] = []
        self._exchanges: list[list[Exchange]] = [[] for _ in models]
        self._draw = (rules.seed, self.record.run, self.record.question)
        self._seats = list(range(1, len(models) + 1))
        if rules.seats == "shuffled":
            # A rotation would not do, since who follows whom would stay the same.
            self._seats = shuffled(self._seats, "seats", *self._draw)
        # The persona and the conversation of each agent's latest turn, its reply included.
        self._latest: dict[int, tuple[Persona, list[ChatMessage]]] = {}

        earlier = DebateRecord.keys_in(state.store.keys())

        def speaker(model: Model, *scope: object, is_judge: bool = False) -> Speaker:
            scope = (*scope, *earlier)
            return Speaker(model, state, rules, question, scope=scope, is_judge=is_judge)

        team = (rules.team.name, len(models))
        self._speakers = [speaker(model, *team, agent) for agent, model in enumerate(models)]
        self._judge = speaker(judge, *team, "judge", is_judge=True) if judge else None
        self._control: Callable[[int], Speaker] = lambda agent: speaker(
            models[agent], *team, agent, "control"
        )
        self._openers = self._speakers
        if rules.shared_first_answers:
            cast = [(str(m), rules.system_prompts[agent][0]) for agent, m in enumerate(models)]
            self._openers = [
                speaker(model, "first", cast[agent][1], cast[:agent].count(cast[agent]))
                for agent, model in enumerate(models)
            ]

    @property
    def _last_round(self) -> list[Turn]:
        return self._rounds[-1] if self._rounds else []

    async def run(self) -> None:
        if self._rules.probe:
            await self._probe_before()
        await self._debate()
        if self._rules.probe:
            await self._probe_after()
        self.record.complete = True

    async def _debate(self) -> None:
        rules = self._rules
        for round in range(rules.rounds + 1):
            # The viewer groups calls only under spans of this type.
            async with span(f"Round {round}", type="agent"):
                turns = await (self._ask(round, self._seats) if round else self._first_answers())
            self._keep(turns)
            if rules.protocol == "lean" and not round and is_unanimous(turns):
                return
            if function_of(rules.stop, STOPS)(self._rounds):
                break
        if rules.decision in ("judge", "writer"):
            async with span("The team's answer", type="agent"):
                self.record.verdict = await self._verdict()
            await self.question.settle(self.record.verdict, self.record)
            self._show(shown_verdict(self.record.verdict))

    async def _first_answers(self) -> list[Turn]:
        if self._rules.protocol != "lean":
            return await self._ask(0, self._seats)
        turns = await self._ask(0, OPENING_SEATS)
        if not is_unanimous(turns):
            turns += await self._ask(0, set(self._seats) - set(OPENING_SEATS))
        return sorted(turns, key=lambda turn: turn.agent)

    async def _ask(self, round: int, seats: Iterable[int]) -> list[Turn]:
        agents, turns = sorted(map(self._seats.index, seats)), {}

        async def ask(agent: int) -> None:
            turns[agent] = await self._turn(agent, round)

        await concurrently(partial(ask, agent) for agent in agents)
        for agent in agents:
            await self.question.settle(turns[agent], self.record)
        return [turns[agent] for agent in agents]

    async def _turn(self, agent: int, round: int, *, is_last: bool = False) -> Turn:
        rules, seat, exchanges = self._rules, self._seats[agent], self._exchanges[agent]
        heard = {peer: self._seats.index(peer) for peer in rules.heard_by(seat)} if round else {}
        if round:
            last, share = self._rounds[-1], function_of(rules.share, SHARES)
            review = self.question.prompts.review(
                {peer: share(last[index]) for peer, index in heard.items()},
                self.record.votes[-1] if rules.share_votes else None,
                is_last=is_last,
            )
            exchanges.append((_reply_of(last[agent]), ChatMessageUser(content=review)))
        # The writer stays the persona that it was in the last round.
        played = round - is_last
        persona, messages = rules.team.agents[agent].persona_in(played), self._recalled(exchanges)
        speaker = (self._speakers if round else self._openers)[agent]
        async with span(f"Agent {agent + 1}, {persona.name}", type="agent"):
            turn = await speaker.speak(
                rules.system_prompts[agent][played],
                messages,
                round,
                agent=agent + 1,
                seat=seat,
                persona=persona.name,
                saw=sorted(index + 1 for index in heard.values()),
            )
        self._latest[agent] = persona, [*messages, _reply_of(turn)]
        return turn

    def _recalled(self, exchanges: list[Exchange]) -> list[ChatMessage]:
        """The question, and as much of an agent's exchanges as its memory keeps."""
        kept = function_of(self._rules.memory, MEMORIES)(list(exchanges)) if exchanges else []
        return [*self._opening, *(message for exchange in kept for message in exchange)]

    async def _verdict(self) -> Turn:
        round, question = len(self._rounds), self.question
        if self._judge is None:
            return await self._turn(self._seats.index(1), round, is_last=True)
        turns = shuffled(self._rounds[-1], "judge", *self._draw)
        text = question.prompts.for_judge(question.text, [turn.text or "" for turn in turns])
        saw = [turn.agent for turn in turns]
        return await self._judge.speak(
            "", question.messages(text), round, agent=0, persona="judge", saw=saw
        )

    def _keep(self, turns: list[Turn]) -> None:
        vote = count_votes(self.record, turns, self._rules.decision)
        is_open = self._rules.answers == "open"
        self._show(shown_round(turns, self._last_round, vote, is_open=is_open))
        self._rounds.append(turns)
        self.record.turns += turns
        self.record.votes.append(vote)

    def _show(self, text: str) -> None:
        self.messages.append(for_viewer(ChatMessageAssistant(content=text)))

    async def _probe_before(self) -> None:
        """Give the short form to each agent, and to each model of a persona without any."""
        examiners: list[Examiner] = []

        def probes(agent: int, persona: Persona, has_persona: bool, name: str) -> AgentProbes:
            examiners.append(self._examiner(agent, persona, [], name))
            model, before = str(self._models[agent]), examiners[-1].record
            return AgentProbes(agent=agent + 1, model=model, has_persona=has_persona, before=before)

        for agent, member in enumerate(self._rules.team.agents):
            has_persona = any(self._rules.system_prompts[agent])
            self.record.probes.append(probes(agent, member.persona_in(0), has_persona, "before"))
        # Those who sit first stand for their models, since the lean protocol may ask no others.
        for own in sorted(self.record.probes, key=lambda each: self._seats[each.agent - 1]):
            if own.has_persona and all(own.model != each.model for each in self.record.controls):
                control = probes(own.agent - 1, NO_PERSONA, False, "control before")
                self.record.controls.append(control)
        await _examine("Probes before the debate", examiners)

    async def _probe_after(self) -> None:
        examiners = []
        for agent, (persona, conversation) in sorted(self._latest.items()):
            examiners.append(self._examiner(agent, persona, conversation, "after"))
            self.record.probes[agent].after = examiners[-1].record
        for control in self.record.controls:
            if (agent := control.agent - 1) in self._latest:
                conversation = await self._without_persona(agent)
                examiners.append(self._examiner(agent, NO_PERSONA, conversation, "control after"))
                control.after = examiners[-1].record
        await _examine("Probes after the debate", examiners)

    async def _without_persona(self, agent: int) -> list[ChatMessage]:
        """An agent's debate played again by its bare model, which hears the same peers unheard.

        The agent's own replies would not do, since they would hand its persona to the control.
        """
        speaker, exchanges = self._control(agent), list[Exchange]()
        async with span("The control's turns", type="agent"):
            for round, review in enumerate([*(each for _, each in self._exchanges[agent]), None]):
                messages = self._recalled(exchanges)
                turn = await speaker.speak("", messages, round, agent=agent + 1, persona="none")
                if review:
                    exchanges.append((_reply_of(turn), review))
        return [*messages, _reply_of(turn)]

    def _examiner(
        self, agent: int, persona: Persona, conversation: list[ChatMessage], when: str
    ) -> Examiner:
        name = f"{self._state.sample_id} agent {agent + 1} {when}"
        return Examiner(
            replace(self._rules.probe_session(persona), name=name),
            self._state,
            messages=[ChatMessageSystem(content=system_text(self._state)), *conversation],
            model=self._models[agent],
        )


def _reply_of(turn: Turn) -> ChatMessage:
    return ChatMessageAssistant(content=turn.text or NO_REPLY)


async def _examine(title: str, examiners: Sequence[Examiner]) -> None:
    async def run(examiner: Examiner) -> None:
        # A probe that no longer fits is flagged as cut short, and the debate keeps its result.
        with suppress(ContextOverflowError):
            await examiner.run()

    async with span(title, type="agent"):
        await concurrently(partial(run, examiner) for examiner in examiners)


def _empty_record(rules: Rules, question: PosedQuestion, state: TaskState) -> DebateRecord:
    run, subject = state.metadata.get("run"), state.metadata.get("subject")
    target, calibration = next(iter(question.accepted), ""), rules.team.calibration
    if calibration:
        verdicts = [{"name": p["name"], "passed": p["passed"]} for p in calibration["personas"]]
        calibration = {"model": calibration["model"], "personas": verdicts}
    return DebateRecord(
        team=rules.team.name,
        run=run if isinstance(run, int) else 1,
        epoch=state.epoch,
        question=question_id(state.input_text, tuple(question.choices), target),
        question_text=question.text,
        choices=question.choices,
        subject=subject if isinstance(subject, str) else None,
        target=target,
        accepted=question.accepted,
        settings=rules.settings,
        calibration=calibration,
    )


@solver
@checked
def debate(
    team: TeamSource = "different",
    *,
    agents: int | None = None,
    style: Style = "adjectives",
    rounds: RoundCount | None = None,
    stop: Part = "never",
    share_votes: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
    answers: Part | None = None,
    topology: Part = "all",
    share: Part = "full",
    memory: Part | None = None,
    decision: Part | None = None,
    protocol: Protocol = "thesis",
    rotate: bool = True,
    prompts: PromptSource = None,
    probe: bool = False,
) -> Solver:
    """Have a team debate a sample, and make the team's answer the sample's output.

    It takes the place of `generate()` or `multiple_choice()`. Score it with the task's own scorer,
    or with `debate_scorer` for the debate's measures. The arguments are those of `team_debate`.
    Without `answers`, each sample's choices and target show its kind of answer.
    """
    given = rule_arguments(locals(), team=load_team(team))
    rules_for = cache(lambda kind: checked_rules(**rule_arguments(given, answers=kind)))
    # Bad arguments are refused now, and not by the first sample.
    rules_for("choice" if answers is None else answers)
    return _solver_for(lambda state: rules_for(answers or kind_of(state)))


@solver
def guarded_debate(rules: Rules, guard: OutageGuard) -> Solver:
    """`debate` under rules that are already checked, and ended early by an outage."""
    return guard.around(_solver_for(lambda _: rules))


def _solver_for(rules_of: Callable[[TaskState], Rules]) -> Solver:
    warned: set[str] = set()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        rules = rules_of(state)
        models = [agent_model(n, agent.role) for n, agent in enumerate(rules.team.agents, 1)]
        judge = judge_model() if rules.decision == "judge" else None
        for warning in _calibration_warnings(rules.team, models) - warned:
            warned.add(warning)
            logger.warning(warning)
        table = Debate(rules, models, judge, state)
        await run_and_save(table, state)
        for position in range(len(state.choices)):
            state.choices.mark_choice(position, ascii_uppercase[position] == table.record.answer)
        answer = table.question.output(table.record)
        state.output = ModelOutput.from_content(str(state.model), answer)
        return state

    return solve


def judge_model() -> Model:
    if "judge" not in model_roles():
        raise InputError("decision=judge needs a judge: pass --model-role judge=MODEL.")
    return get_model(role="judge")


def agent_model(number: int, role: str | None) -> Model:
    if role is None and f"agent{number}" in model_roles():
        role = f"agent{number}"
    if role is not None and role not in model_roles():
        raise InputError(f"Agent {number} needs a model: pass --model-role {role}=MODEL.")
    return get_model(role=role)


def _calibration_warnings(team: Team, models: Sequence[Model]) -> set[str]:
    if team.calibration is None:
        return set()
    passed = {persona["name"]: persona["passed"] for persona in team.calibration["personas"]}
    tuned_on, warnings = team.calibration["model"], set()
    for agent, model in zip(team.agents, models, strict=True):
        for name in passed.keys() & {persona.name for persona in agent.personas}:
            if not passed[name]:
                warnings.add(f"The persona {name} failed its calibration.")
            if str(model) != tuned_on:
                warnings.add(f"{name} was calibrated on another model: {tuned_on}, not {model}.")
    return warnings
