"""Asking each agent the short form before its first turn and after its last, outside the debate."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from inspect_ai.model import ChatMessage, ChatMessageSystem, Model
from inspect_ai.solver import TaskState
from inspect_ai.util import span

from inspect_persona._debate.record import AgentProbes, DebateRecord
from inspect_persona._debate.rules import Rules
from inspect_persona._model.connection import ContextOverflowError
from inspect_persona._model.sample import concurrently, system_text
from inspect_persona._questionnaire.run import Examiner


class Prober:
    """Probes the agents of one debate if the rules say so, and adds the answers to its record."""

    def __init__(
        self, rules: Rules, models: Sequence[Model], state: TaskState, record: DebateRecord
    ) -> None:
        self._rules, self._models, self._state, self._record = rules, models, state, record
        self._last_turns: dict[int, tuple[int, list[ChatMessage]]] = {}

    def hear(self, agent: int, round: int, conversation: list[ChatMessage]) -> None:
        """Note the conversation of an agent's latest turn, its reply included."""
        self._last_turns[agent] = round, conversation

    async def before(self) -> None:
        if not self._rules.probe:
            return
        examiners = [self._examiner(agent, 0, [], "before") for agent in range(len(self._models))]
        self._record.probes = [
            AgentProbes(
                agent=agent + 1,
                model=str(self._models[agent]),
                has_persona=any(self._rules.system_prompts[agent]),
                before=examiner.record,
            )
            for agent, examiner in enumerate(examiners)
        ]
        await _run("Probes before the debate", examiners)

    async def after(self) -> None:
        if not self._rules.probe:
            return
        examiners = []
        for agent, (round, conversation) in sorted(self._last_turns.items()):
            examiners.append(self._examiner(agent, round, conversation, "after"))
            self._record.probes[agent].after = examiners[-1].record
        await _run("Probes after the debate", examiners)

    def _examiner(
        self, agent: int, round: int, conversation: list[ChatMessage], when: str
    ) -> Examiner:
        session = self._rules.probe_session(agent, round)
        return Examiner(
            replace(session, name=f"{self._state.sample_id} agent {agent + 1} {when}"),
            self._state,
            messages=[ChatMessageSystem(content=system_text(self._state)), *conversation],
            model=self._models[agent],
        )


async def _run(title: str, examiners: Sequence[Examiner]) -> None:
    async def run(examiner: Examiner) -> None:
        # A probe that no longer fits is flagged as cut short, and the debate keeps its result.
        with suppress(ContextOverflowError):
            await examiner.run()

    async with span(title, type="agent"):
        await concurrently(partial(run, examiner) for examiner in examiners)
