"""The calibration solver: tune a persona's prompt on half of the items, judge it on the rest."""

import math
from dataclasses import replace
from typing import Literal

from inspect_ai.model import ChatMessage, ChatMessageUser, ModelOutput, get_model, model_roles
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._calibration.prompts import REWRITE, REWRITE_AGAIN
from inspect_persona._calibration.record import CalibrationRecord
from inspect_persona._calibration.rules import Calibration, Draft, opposite
from inspect_persona._core.wordings import wording_sent
from inspect_persona._inputs.personas import NO_PERSONA, UNSPECIFIED, Persona, quoted_item
from inspect_persona._inputs.personas._trials import Trial
from inspect_persona._model.ask import Asker
from inspect_persona._model.outputs import stopped_for
from inspect_persona._model.sample import run_and_save
from inspect_persona._questionnaire.record import SessionRecord
from inspect_persona._questionnaire.run import Examiner
from inspect_persona.replies import without_thinking

Half = Literal["tuning", "held_out"]

_UNTESTED = (
    "No effect could be tested: with context={context}, the repeats must be able to differ. Use "
    "readout=text with --temperature 0.7, or context=stateless."
)


@solver
def calibration_steps(calibration: Calibration) -> Solver:
    """Calibrate the persona that each sample's id names."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        tuner = _Tuner(calibration, calibration.personas[str(state.sample_id)], state)
        return await run_and_save(tuner, state)

    return solve


class _Tuner:
    def __init__(self, calibration: Calibration, persona: Persona, state: TaskState) -> None:
        self._calibration, self._persona, self._state = calibration, persona, state
        self._halves = calibration.halves
        self._draft = Draft(persona, calibration.session.style)
        self._opposites: dict[Half, list[SessionRecord]] = {}
        self._tuning: dict[int, SessionRecord] = {}
        self.messages: list[ChatMessage] = []
        self.record = CalibrationRecord(
            persona=persona.name,
            epoch=state.epoch,
            gate=calibration.gate,
            margin=calibration.margin,
            wording=wording_sent("calibration"),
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
        from inspect_persona._calibration import gates

        if self._calibration.gate == "contrast" and half not in self._opposites:
            self._opposites[half] = await self._repeat(opposite(self._persona), half, "opposite")
        epochs = await self._repeat(replace(self._persona, prompt=prompt), half, f"step {step}")
        tuning, rivals = self._tuning.setdefault(step, epochs[0]), self._opposites.get(half)
        is_final = half == "held_out"
        flags = gates.flags_of(tuning, epochs if is_final else ())
        doubts = rivals and gates.flags_of(self._opposites["tuning"][0], rivals if is_final else ())
        checks = gates.judge(
            epochs, rivals, self._calibration.margin, opposite_flagged=bool(doubts)
        )
        if is_final:
            flags += await self._against_control(epochs)
            if doubts:
                said = f"The opposite persona is flagged {', '.join(doubts)}."
                self.record.note = f"{self.record.note} {said}".strip()
        trial = Trial(step=step, half=half, prompt=prompt, traits=checks, flags=flags)
        self.record.trials.append(trial)
        return trial

    async def _against_control(self, epochs: list[SessionRecord]) -> list[str]:
        """Give the held-out half with no persona, and flag a persona that shows no effect."""
        from inspect_persona._calibration import gates
        from inspect_persona._questionnaire.flags import NO_EFFECT
        from inspect_persona._questionnaire.traits import why_untested

        control = await self._repeat(NO_PERSONA, "held_out", "control")
        self.record.shifts = gates.shifts_from(control, epochs)
        if why_untested(epochs, control):
            self.record.note = _UNTESTED.format(context=epochs[0].context)
        return [] if gates.has_effect(self.record.shifts) else [NO_EFFECT]

    async def _repeat(self, persona: Persona, half: Half, label: str) -> list[SessionRecord]:
        # With the midpoint gate, tuning tests no difference, and so needs no repeats.
        is_tested = half == "held_out" or self._calibration.gate == "contrast"
        labels = [label, f"{label} again"][: self._calibration.repeats if is_tested else 1]
        return [await self._give(persona, half, each) for each in labels]

    async def _give(self, persona: Persona, half: Half, label: str) -> SessionRecord:
        session = replace(
            self._calibration.session,
            name=f"{self._persona.name} {half} {label}",
            instrument=self._halves[half],
            persona=persona,
        )
        examiner = Examiner(session, self._state)
        self.record.sessions.append(examiner.record)
        try:
            await examiner.run()
        finally:
            self.messages += examiner.messages
        return examiner.record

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
        request = REWRITE.format(pole=pole, trait=trait, part=self._draft.parts[trait])
        rewriter = Asker(
            get_model(role="rewriter"),
            self._state,
            scope=(session.seed, "rewriter"),
            retries=session.retries,
            defaults={"temperature": 0.7},
            overflow_advice="Choose a rewriter with a longer context.",
            is_measured=False,
        )
        reply = await rewriter.ask(
            [ChatMessageUser(content=request)],
            (trait, step),
            read,
            lambda text: None if text else REWRITE_AGAIN,
        )
        self._draft.parts[trait] = reply.value or self._draft.parts[trait]


def _worst_first(trial: Trial) -> list[float]:
    """The traits' distances. Where one will not move, the next worst decides between prompts."""
    targeted = (check for check in trial.traits.values() if check.verdict)
    return sorted(-math.inf if check.distance is None else check.distance for check in targeted)
