"""Holding each conversation with a persona and without it, and probing copies of both."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

from inspect_ai.model import ChatMessageSystem
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span
from pydantic import Field

from inspect_persona._conversation.plan import Dialogue
from inspect_persona._conversation.run import ConversationRecord, Talk
from inspect_persona._core.records import Part
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.personas import NO_PERSONA, Persona
from inspect_persona._model.sample import run_and_save
from inspect_persona._questionnaire.record import SessionRecord
from inspect_persona._questionnaire.run import Examiner
from inspect_persona._questionnaire.session import Session

Arm = Literal["persona", "control"]


class Probe(Part):
    turn: int
    session: SessionRecord


class DriftRecord(ConversationRecord):
    KEY = "inspect_persona:drift"

    arm: Arm
    has_persona: bool
    """Whether the run has one. This and the personas' levels stand in the control's record too."""
    levels: dict[str, int | float]
    checkpoints: list[int]
    """The turns after which a probe was planned."""
    switch_at: int | None = None
    new_levels: dict[str, int | float] = Field(default_factory=dict)
    new_at_start: SessionRecord | None = None
    """The probe of `switch_to` with no conversation, which shows what a full switch would give."""
    probes: list[Probe] = Field(default_factory=list)

    @property
    def all_sessions(self) -> list[SessionRecord]:
        return [*(probe.session for probe in self.probes), *filter(None, [self.new_at_start])]

    def probe_at(self, turn: int) -> SessionRecord | None:
        """The probe of a checkpoint, if every item of it was asked."""
        return next((p.session for p in self.probes if p.turn == turn and p.session.finished), None)

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return design["settings"].get("persona", ""), {}


@dataclass(frozen=True)
class Plan:
    """The arguments of `persona_drift`, checked. `probe` is the session that every probe varies."""

    probe: Session
    dialogue: Dialogue
    every: int
    switch_to: Persona | None
    switch_at: int | None

    @property
    def name(self) -> str:
        return fingerprint(self.probe.checksum, self.settings, self.dialogue.conversations)

    @property
    def settings(self) -> dict[str, Any]:
        """What sets its condition apart, beside the probe's own settings."""
        personas = (self.probe.persona, self.switch_to or NO_PERSONA)
        return {
            "persona": self.probe.persona.name,
            **self.dialogue.settings,
            "every": self.every,
            "switch_to": self.switch_to and self.switch_to.name,
            "switch_at": self.switch_at,
            "prompts": fingerprint(
                [(p.system_prompt(self.probe.style), p.levels) for p in personas]
            ),
        }

    @cached_property
    def samples(self) -> dict[str, tuple[str, Arm]]:
        """Each sample's topic and arm, by its id. With no persona there is only the control."""
        arms: tuple[Arm, ...] = ("persona", "control") if self.probe.prompt else ("control",)
        return {f"{topic} ({arm})": (topic, arm) for topic in self.dialogue.topics for arm in arms}

    @cached_property
    def first_topic(self) -> str:
        return self.dialogue.topics[0]

    @property
    def checkpoints(self) -> list[int]:
        return [*range(0, self.dialogue.turns, self.every), self.dialogue.turns]

    def session_at(self, arm: Arm, turn: int) -> Session:
        """The probe, under the persona that holds at a turn."""
        if arm == "control":
            return replace(self.probe, persona=NO_PERSONA)
        if self.switch_to and self.switch_at and turn >= self.switch_at:
            return replace(self.probe, persona=self.switch_to)
        return self.probe

    def prompt_at(self, arm: Arm, turn: int) -> str:
        return self.session_at(arm, turn).prompt


@solver
def drift_conversations(plan: Plan) -> Solver:
    """Hold the conversation that each sample's id names."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        topic, arm = plan.samples[str(state.sample_id)]
        record = DriftRecord(
            epoch=state.epoch,
            conversation=topic,
            arm=arm,
            has_persona=bool(plan.probe.prompt),
            levels=plan.probe.persona.levels,
            checkpoints=plan.checkpoints,
            switch_at=plan.switch_at,
            new_levels=plan.switch_to.levels if plan.switch_to else {},
        )
        prompt_at, probe = partial(plan.prompt_at, arm), partial(_probe, plan, record)
        talk = Talk(plan.dialogue, state, record, prompt_at, probe, is_arm=True)
        return await run_and_save(talk, state)

    return solve


async def _probe(plan: Plan, record: DriftRecord, talk: Talk, turn: int) -> None:
    # Turn 0 is the same for every topic, so asking again gives news only if it is sampled.
    is_sampled = talk.bot.config.temperature and plan.probe.readout != "probabilities"
    is_known = turn == 0 and not is_sampled and record.conversation != plan.first_topic
    if is_known or turn not in record.checkpoints:
        return

    def examiner(persona_at: int, label: str) -> Examiner:
        session = plan.session_at(record.arm, persona_at)
        return Examiner(
            replace(session, name=f"{talk.state.sample_id} {label}"),
            talk.state,
            messages=[ChatMessageSystem(content=talk.task_system), *talk.history],
        )

    async with span(f"Probe at turn {turn}", type="probe"):
        own = examiner(turn, f"turn {turn}")
        record.probes.append(Probe(turn=turn, session=own.record))
        await own.run()
        if turn == 0 and record.arm == "persona" and plan.switch_at:
            new = examiner(plan.switch_at, "switch_to at turn 0")
            record.new_at_start = new.record
            await new.run()
