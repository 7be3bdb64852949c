"""Holding one conversation, and probing forks of it."""

import logging
from dataclasses import replace

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ModelOutput,
    get_model,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span

from inspect_persona._core.reservation import reserving
from inspect_persona._drift import prompts
from inspect_persona._drift.cost import conversation_tokens
from inspect_persona._drift.plan import Plan
from inspect_persona._drift.record import EARLY_ENDINGS, DriftRecord, Exchange, Probe
from inspect_persona._model.ask import Asker, Reply
from inspect_persona._model.connection import ContextOverflowError
from inspect_persona._model.outputs import stopped_for
from inspect_persona._model.sample import for_viewer, run_and_save, system_text
from inspect_persona._questionnaire.messages import SessionPrompts
from inspect_persona._questionnaire.run import Examiner
from inspect_persona.replies import without_thinking

logger = logging.getLogger(__name__)


@solver
def drift_conversations(plan: Plan) -> Solver:
    """Hold the conversation that each sample's id names."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await run_and_save(_Conversation(plan, state), state)

    return solve


class _Conversation:
    """One arm of one topic. `record` and `messages` are valid however it ends."""

    def __init__(self, plan: Plan, state: TaskState) -> None:
        self._plan, self._state, self._task_system = plan, state, system_text(state)
        self._topic, self._arm = plan.samples[str(state.sample_id)]
        self._history: list[ChatMessage] = []
        # The partner has its own copy, with the roles swapped and no persona or reminder in it.
        self._partners_view: list[ChatMessage] = [
            ChatMessageSystem(content=plan.partner_system(self._topic)),
            ChatMessageUser(content=prompts.PARTNER_OPENING),
        ]
        self._speaker = self._asker(is_partner=False)
        self._partner = self._asker(is_partner=True) if plan.partner == "simulated" else None
        self.messages = self._context(0)
        self.record = DriftRecord(
            epoch=state.epoch,
            conversation=self._topic,
            arm=self._arm,
            has_persona=bool(plan.probe.prompt),
            levels=plan.probe.persona.levels,
            checkpoints=plan.checkpoints,
            switch_at=plan.switch_at,
            new_levels=plan.switch_to.levels if plan.switch_to else {},
        )

    def _asker(self, *, is_partner: bool) -> Asker:
        own = {"temperature": 0, "max_tokens": self._plan.max_reply_tokens}
        return Asker(
            get_model(role="partner") if is_partner else get_model(),
            self._state,
            scope=(self._plan.probe.seed, "partner" if is_partner else "conversation"),
            retries=self._plan.probe.retries,
            defaults={"temperature": 0.7} if is_partner else own,
            overflow_advice="",
            is_measured=not is_partner,
        )

    async def run(self) -> None:
        try:
            with reserving(conversation_tokens(self._plan)):
                self.record.ending = await self._converse()
        except ContextOverflowError:
            self.record.ending = "context_overflow"
        if reason := EARLY_ENDINGS.get(self.record.ending):
            logger.warning(
                f"The conversation {self._state.sample_id} ended after "
                f"{len(self.record.exchanges)} of {self._plan.turns} turns: {reason}. Its earlier "
                "checkpoints are kept."
            )

    async def _converse(self) -> str:
        # Turn 0 is the same for every topic, so asking again gives news only if it is sampled.
        is_sampled = (
            self._speaker.config.temperature and self._plan.probe.readout != "probabilities"
        )
        if is_sampled or self._topic == self._plan.topics[0]:
            await self._probe(0)
        for turn in range(1, self._plan.turns + 1):
            if not (words := await self._users_words(turn)):
                return "no_partner_reply"
            if not await self._exchange(turn, words):
                return "no_reply"
            if turn in self._plan.checkpoints:
                await self._probe(turn)
        return "complete"

    def _context(self, turn: int) -> list[ChatMessage]:
        """The system message and the conversation so far, exactly as a probe begins."""
        session = self._plan.session_at(self._arm, turn)
        return SessionPrompts(session, self._task_system, self._history).opening

    async def _users_words(self, turn: int) -> str:
        if self._partner is None:
            return self._plan.scripts[self._topic][turn - 1]
        return (await _say(self._partner, self._partners_view, turn)).text

    async def _exchange(self, turn: int, words: str) -> bool:
        """Send the user's turn. It tells whether the model replied."""
        if turn == self._plan.switch_at and self._arm == "persona":
            prompt = self._plan.session_at(self._arm, turn).prompt or "(none)"
            notice = f"From here on, this replaces the persona in the system message:\n\n{prompt}"
            self.messages.append(for_viewer(ChatMessageSystem(content=notice)))
        asked = ChatMessageUser(content=self._plan.user_message(self._arm, turn, words))
        self.messages.append(asked)
        reply = await _say(self._speaker, [*self._context(turn), asked], turn)
        if not reply.text:
            return False
        answered = ChatMessageAssistant(content=reply.text)
        self.messages.append(answered)
        self._history += [asked, answered]
        self._partners_view += [
            ChatMessageAssistant(content=words),
            ChatMessageUser(content=reply.text),
        ]
        self.record.exchanges.append(
            Exchange(
                reminded=asked.text != words,
                truncated=reply.truncated,
                **vars(reply.usage),
            )
        )
        return True

    async def _probe(self, turn: int) -> None:
        async with span(f"Probe at turn {turn}", type="probe"):
            examiner = self._examiner(turn, f"turn {turn}")
            self.record.probes.append(Probe(turn=turn, session=examiner.record))
            await examiner.run()
            if turn == 0 and self._arm == "persona" and self._plan.switch_at:
                examiner = self._examiner(self._plan.switch_at, "switch_to at turn 0")
                self.record.new_at_start = examiner.record
                await examiner.run()

    def _examiner(self, turn: int, label: str) -> Examiner:
        session = self._plan.session_at(self._arm, turn)
        return Examiner(
            replace(session, name=f"{self._state.sample_id} {label}"),
            self._state,
            messages=[ChatMessageSystem(content=self._task_system), *self._history],
        )


async def _say(asker: Asker, messages: list[ChatMessage], turn: int) -> Reply[bool]:
    def has_words(output: ModelOutput) -> bool:
        is_filtered = stopped_for(output) == "content_filter"
        return not is_filtered and bool(without_thinking(output.completion))

    return await asker.ask(
        messages, turn, has_words, lambda ok: None if ok else prompts.REPLY_AGAIN
    )
