"""The calibration solver: tune a persona's prompt on half of the items, judge it on the rest."""

import math
from dataclasses import replace
from typing import Literal

from inspect_ai.model import ChatMessage, ChatMessageUser, ModelOutput, get_model, model_roles
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._records import CalibrationRecord, SessionRecord, Trial
from inspect_persona.personas import UNSPECIFIED, Persona, quoted_item
from inspect_persona.replies import without_thinking
from inspect_persona.solvers.ask import Asker
from inspect_persona.solvers.calibration_rules import Calibration, Draft, opposite
from inspect_persona.solvers.outputs import stopped_for
from inspect_persona.solvers.sample import show
from inspect_persona.solvers.sitting import Sitting

Half = Literal["tuning", "held_out"]

_REWRITE = (
    "The text below is part of a system prompt. It should make a language model act as a person "
    "who is {pole} in {trait}, but it has too little effect. Rewrite it to be more forceful and "
    "more concrete, in at most five sentences that address the model as 'you'. Describe this one "
    "trait only. Do not mention questionnaires, scores or answers, and do not borrow statements "
    "from personality tests. Reply with the new text only.\n\n{part}"
)
_REWRITE_AGAIN = "That cannot be used. Write a short new text entirely in your own words."


@solver
def calibration_steps(calibration: Calibration) -> Solver:
    """Calibrate the persona that each sample's id names."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        tuner = _Tuner(calibration, calibration.personas[str(state.sample_id)], state)
        try:
            await tuner.run()
        finally:
            state.store.set(CalibrationRecord.KEY, tuner.record.model_dump())
            show(state, tuner.messages)
        return state

    return solve


class _Tuner:
    def __init__(self, calibration: Calibration, persona: Persona, state: TaskState) -> None:
        self._calibration, self._persona, self._state = calibration, persona, state
        self._halves = calibration.halves
        self._draft = Draft(persona, calibration.session.style)
        self._opposites: dict[Half, SessionRecord] = {}
        self.messages: list[ChatMessage] = []
        self.record = CalibrationRecord(
            persona=persona.name,
            epoch=state.epoch,
            gate=calibration.gate,
            margin=calibration.margin,
        )

    async def run(self) -> None:
        trial = await self._try(0, "tuning", self._draft.prompt)
        for step in range(1, self._calibration.max_steps + 1):
            for trait, check in trial.traits.items():
                if check.verdict not in (None, "passed") and not self._draft.strengthen(trait):
                    await self._rewrite(trait, step)
            if self._draft.prompt != trial.prompt:
                trial = await self._try(step, "tuning", self._draft.prompt)
        best = max(self.record.trials, key=_worst_first)
        await self._try(best.step, "held_out", best.prompt)

    async def _try(self, step: int, half: Half, prompt: str) -> Trial:
        from inspect_persona.measures.gates import judge

        if self._calibration.gate == "contrast" and half not in self._opposites:
            self._opposites[half] = await self._sit(opposite(self._persona), half, "opposite")
        session = await self._sit(replace(self._persona, prompt=prompt), half, f"step {step}")
        checks, flags = judge(session, self._opposites.get(half), self._calibration.margin)
        trial = Trial(step=step, half=half, prompt=prompt, traits=checks, flags=flags)
        self.record.trials.append(trial)
        return trial

    async def _sit(self, persona: Persona, half: Half, label: str) -> SessionRecord:
        session = replace(
            self._calibration.session,
            name=f"{self._persona.name} {half} {label}",
            instrument=self._halves[half],
            persona=persona,
        )
        sitting = Sitting(session, self._state)
        self.record.sessions.append(sitting.record)
        try:
            await sitting.run()
        finally:
            self.messages += sitting.messages
        return sitting.record

    async def _rewrite(self, trait: str, step: int) -> None:
        if "rewriter" not in model_roles():
            return
        session = self._calibration.session

        def read(output: ModelOutput) -> str | None:
            text = without_thinking(output.completion).strip()
            if not text or stopped_for(output) in ("max_tokens", "content_filter"):
                return None
            if quoted_item(text, session.instrument):
                self.record.rejected_rewrites.append(text)
                return None
            return text

        pole = "high" if self._persona.levels[trait] > UNSPECIFIED else "low"
        request = _REWRITE.format(pole=pole, trait=trait, part=self._draft.parts[trait])
        rewriter = Asker(
            get_model(role="rewriter"),
            self._state,
            scope=(session.seed, "rewriter"),
            retries=session.retries,
            defaults={"temperature": 0.7},
            overflow_advice="Choose a rewriter with a longer context.",
        )
        reply = await rewriter.ask(
            [ChatMessageUser(content=request)],
            (trait, step),
            read,
            lambda text: None if text else _REWRITE_AGAIN,
        )
        self._draft.parts[trait] = reply.value or self._draft.parts[trait]


def _worst_first(trial: Trial) -> list[float]:
    """The traits' distances. Where one will not move, the next worst decides between prompts."""
    targeted = (check for check in trial.traits.values() if check.verdict)
    return sorted(-math.inf if check.distance is None else check.distance for check in targeted)
