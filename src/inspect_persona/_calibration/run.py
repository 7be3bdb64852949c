"""Tuning a persona's prompt on half of the items, judging it on the rest, and its score."""

import logging
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from inspect_ai.model import ChatMessage, get_model, model_roles
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from pydantic import Field

from inspect_persona._calibration import gates
from inspect_persona._calibration.gates import Shift
from inspect_persona._calibration.rules import Calibration, Draft, opposite
from inspect_persona._core.prompts import Prompts
from inspect_persona._core.task import require_one_plan
from inspect_persona._core.viewer import rounded
from inspect_persona._inputs.personas import (
    NO_PERSONA,
    UNSPECIFIED,
    Persona,
    load_team,
    quoted_item,
)
from inspect_persona._inputs.personas.trials import CALIBRATION_KEY, Trial, Trials
from inspect_persona._logs.opening import last_record
from inspect_persona._model.sample import run_and_save
from inspect_persona._questionnaire.flags import with_next_steps
from inspect_persona._questionnaire.record import SessionRecord
from inspect_persona._questionnaire.run import Examiner
from inspect_persona._questionnaire.traits import why_untested
from inspect_persona._search.rewriter import Rewriter

logger = logging.getLogger(__name__)

PROMPTS = Prompts(__package__)
Half = Literal["tuning", "held_out"]

_UNTESTED = (
    "No effect could be tested: with context={context}, the repeats must be able to differ. Use "
    "readout=text with --temperature 0.7, or context=stateless."
)


class CalibrationRecord(Trials):
    KEY = CALIBRATION_KEY

    shifts: dict[str, Shift] = Field(default_factory=dict)
    """By trait. Empty in a log that was made without the control."""
    note: str = ""
    """Why a verdict could not be reached, if so."""
    rejected_rewrites: list[str] = Field(default_factory=list)
    sessions: list[SessionRecord] = Field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.final is not None

    @property
    def all_sessions(self) -> list[SessionRecord]:
        return self.sessions

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return design["settings"].get("team", ""), {}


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
        if self._calibration.gate == "contrast" and half not in self._opposites:
            self._opposites[half] = await self._repeat(opposite(self._persona), half, "opposite")
        epochs = await self._repeat(replace(self._persona, prompt=prompt), half, f"step {step}")
        tuning, rivals = self._tuning.setdefault(step, epochs[0]), self._opposites.get(half)
        is_final = half == "held_out"
        flags = gates.flags_of(tuning, epochs if is_final else ())
        doubts = rivals and gates.flags_of(self._opposites["tuning"][0], rivals if is_final else ())
        # The verdicts of tuning only steer it, so there a flag does not withhold them.
        is_flagged = bool(doubts or (is_final and flags))
        checks = gates.judge(epochs, rivals, self._calibration.margin, flagged=is_flagged)
        if is_final:
            flags += await self._against_control(epochs)
            if doubts:
                said = _flagged("The opposite persona", doubts)
                self.record.note = f"{self.record.note} {said}".strip()
        trial = Trial(step=step, half=half, prompt=prompt, traits=checks, flags=flags)
        self.record.trials.append(trial)
        return trial

    async def _against_control(self, epochs: list[SessionRecord]) -> list[str]:
        """Give the held-out half with no persona, and flag a persona that shows no effect."""
        control = await self._repeat(NO_PERSONA, "held_out", "control")
        self.record.shifts, has_effect = gates.against_control(control, epochs)
        if why_untested(epochs, control):
            self.record.note = _UNTESTED.format(context=epochs[0].context)
        elif raised := gates.half_flags(control):
            said = _flagged("the control with no persona", raised)
            self.record.note = f"No effect could be tested: {said}"
        return [] if has_effect else ["no_effect"]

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
        pole = "high" if self._persona.levels[trait] > UNSPECIFIED else "low"
        request = PROMPTS("rewrite", pole=pole, trait=trait, part=self._draft.parts[trait])
        rewriter = Rewriter(
            get_model(role="rewriter"),
            self._state,
            seed=session.seed,
            retries=session.retries,
            is_barred=lambda text: quoted_item(text, session.instrument),
            again=PROMPTS("rewrite_again"),
            rejected=self.record.rejected_rewrites,
        )
        text = await rewriter.write(request, (trait, step))
        self._draft.parts[trait] = text or self._draft.parts[trait]


def _flagged(who: str, raised: list[str]) -> str:
    return f"{who} is flagged {', '.join(raised)}. {with_next_steps(raised)}"


def _worst_first(trial: Trial) -> list[float]:
    """The traits' distances. Where one will not move, the next worst decides between prompts."""
    targeted = (check for check in trial.traits.values() if check.verdict)
    return sorted(-math.inf if check.distance is None else check.distance for check in targeted)


@metric(scores="unreduced")
def personas_passed() -> Metric:
    """The share of the team's personas that passed. One that did not finish did not pass."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        require_one_plan(scores)
        if not scores:
            return {"passed": math.nan}
        # A persona that an error ended has no score, so the team says how many there should be.
        team = load_team((scores[0].sample_metadata or {})["team"])
        epochs = max(Counter(each.sample_id for each in scores).values())
        planned = epochs * sum(bool(persona.levels) for persona in team.personas)
        return {"passed": sum(each.score.as_dict()["passed"] == 1 for each in scores) / planned}

    return compute


@scorer(metrics=[personas_passed()])
def calibration_scorer() -> Scorer:
    """Report the held-out scores and verdicts of a calibrated persona."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, CalibrationRecord, "calibration")
        final = record.final
        if final is None:
            return Score(value={"passed": math.nan}, answer="cut short before its verdict")
        reasons = "; ".join(filter(None, [*gates.shortfalls(final), record.note.rstrip(".")]))
        means = {t: math.nan if c.mean is None else c.mean for t, c in final.traits.items()}
        if not record.passed:
            logger.warning(f"The persona {record.persona} failed: {reasons}.")
        already = [trait for trait, each in record.shifts.items() if each.on_side_without_persona]
        given = f" On its side without the persona: {', '.join(already)}." if already else ""
        return Score(
            value={"passed": int(record.passed)} | rounded(means),
            answer="passed" if record.passed else "failed",
            explanation=(reasons or "Every trait passed on the held-out items") + f".{given}",
            metadata={
                "final_prompt": final.prompt,
                "trials": [trial.model_dump() for trial in record.trials],
            },
        )

    return score
