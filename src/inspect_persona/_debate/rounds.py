"""Debating one question: independent answers, simultaneous rounds, and the team's decision."""

from collections.abc import Iterable, Sequence
from functools import partial

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser, Model
from inspect_ai.solver import TaskState
from inspect_ai.util import span

from inspect_persona._core.seeds import derived_seed, shuffled
from inspect_persona._core.wordings import wording_sent
from inspect_persona._debate import parts
from inspect_persona._debate.parts import function_of
from inspect_persona._debate.probes import Prober
from inspect_persona._debate.question import PosedQuestion
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import Rules
from inspect_persona._debate.silence import RunWatch
from inspect_persona._debate.speaker import Speaker
from inspect_persona._debate.viewer import call_label, shown_round, shown_verdict
from inspect_persona._inputs.questions import question_id
from inspect_persona._model.ask import NO_REPLY
from inspect_persona._model.sample import concurrently, for_viewer


class Debate:
    """One question as it is debated. `record` and `messages` are valid however it ends.

    Agents are known here by their index in the team. Topologies and prompts know only their seats.
    """

    def __init__(
        self,
        rules: Rules,
        models: Sequence[Model],
        judge: Model | None,
        state: TaskState,
        watch: RunWatch,
    ) -> None:
        self._rules, self._watch = rules, watch
        self.question = question = PosedQuestion(rules, state)
        self.record = _empty_record(rules, question, state)
        self._opening = question.messages(question.prompts.opening(question.text))
        self.messages = [*(m for m in state.messages if m.role == "system"), *self._opening]
        self._prober = Prober(rules, models, state, self.record)
        self._rounds: list[list[Turn]] = []
        self._exchanges: list[list[tuple[ChatMessage, ChatMessage]]] = [[] for _ in models]
        self._draw = (rules.seed, self.record.run, self.record.question)
        shift = derived_seed("seats", *self._draw) if rules.rotate else 0
        self._seats = [(agent + shift) % len(models) + 1 for agent in range(len(models))]

        earlier = DebateRecord.keys_in(state.store.keys())

        def speaker(model: Model, *scope: object, is_judge: bool = False) -> Speaker:
            scope = (*scope, *earlier)
            return Speaker(model, state, rules, question, watch, scope=scope, is_judge=is_judge)

        team = (rules.team.name, len(models))
        self._speakers = [speaker(model, *team, agent) for agent, model in enumerate(models)]
        self._judge = speaker(judge, *team, "judge", is_judge=True) if judge else None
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
        await self._prober.before()
        await self._debate()
        await self._prober.after()
        self.record.complete = True

    async def _debate(self) -> None:
        rules = self._rules
        for round in range(rules.rounds + 1):
            # The viewer groups calls only under spans of this type.
            async with span(f"Round {round}", type="agent"):
                if round:
                    turns = await self._ask(round, self._seats)
                else:
                    turns = await self._watch.first_round(self._first_answers)
            self._keep(turns)
            if rules.protocol == "lean" and not round and parts.is_unanimous(turns):
                return
            if function_of(rules.stop, parts.STOPS)(self._rounds):
                break
        if rules.decision in ("judge", "writer"):
            async with span("The team's answer", type="agent"):
                self.record.verdict = await self._verdict()
            self._show(shown_verdict(self.record.verdict))

    async def _first_answers(self) -> list[Turn]:
        if self._rules.protocol != "lean":
            return await self._ask(0, self._seats)
        turns = await self._ask(0, parts.OPENING_SEATS)
        if not parts.is_unanimous(turns):
            turns += await self._ask(0, set(self._seats) - set(parts.OPENING_SEATS))
        return sorted(turns, key=lambda turn: turn.agent)

    async def _ask(self, round: int, seats: Iterable[int]) -> list[Turn]:
        agents, turns = sorted(map(self._seats.index, seats)), {}

        async def ask(agent: int) -> None:
            turns[agent] = await self._turn(agent, round)

        await concurrently(partial(ask, agent) for agent in agents)
        return [turns[agent] for agent in agents]

    async def _turn(self, agent: int, round: int, *, is_last: bool = False) -> Turn:
        rules, seat, exchanges = self._rules, self._seats[agent], self._exchanges[agent]
        heard = {peer: self._seats.index(peer) for peer in rules.heard_by(seat)} if round else {}
        if round:
            last, share = self._rounds[-1], function_of(rules.share, parts.SHARES)
            review = self.question.prompts.review(
                {peer: share(last[index]) for peer, index in heard.items()},
                self.record.votes[-1] if rules.share_votes else None,
                is_last=is_last,
            )
            own = ChatMessageAssistant(content=last[agent].text or NO_REPLY)
            exchanges.append((own, ChatMessageUser(content=review)))
        kept = function_of(rules.memory, parts.MEMORIES)(list(exchanges)) if round else []
        # The writer stays the persona that it was in the last round.
        played = round - is_last
        messages = [*self._opening, *(message for exchange in kept for message in exchange)]
        speaker = (self._speakers if round else self._openers)[agent]
        turn = await speaker.speak(
            rules.system_prompts[agent][played],
            messages,
            round,
            agent=agent + 1,
            seat=seat,
            persona=rules.team.agents[agent].persona_in(played).name,
            saw=sorted(index + 1 for index in heard.values()),
        )
        speaker.label_calls(round, call_label(turn, self._last_round))
        if rules.probe:
            reply = ChatMessageAssistant(content=turn.text or NO_REPLY)
            self._prober.hear(agent, played, [*messages, reply])
        return turn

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
        vote = parts.count_votes(self.record, turns, self._rules.decision)
        is_open = self._rules.answers == "open"
        self._show(shown_round(turns, self._last_round, vote, is_open=is_open))
        self._rounds.append(turns)
        self.record.turns += turns
        self.record.votes.append(vote)

    def _show(self, text: str) -> None:
        self.messages.append(for_viewer(ChatMessageAssistant(content=text)))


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
        wording=wording_sent("debate"),
    )
