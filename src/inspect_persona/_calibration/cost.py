"""The calls and tokens that a calibration will take."""

from dataclasses import replace

from inspect_persona._calibration.rules import Calibration, Draft, opposite
from inspect_persona._core.cost import (
    Cost,
)
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._questionnaire.messages import sessions_cost
from inspect_persona._questionnaire.session import Session


def cost_range(calibration: Calibration, reply_tokens: int | None) -> tuple[Cost, Cost]:
    """The cost if the first prompts pass, and if every step is needed."""
    least, most = (_sessions(calibration, steps) for steps in (0, calibration.max_steps))
    return sessions_cost(least, reply_tokens), sessions_cost(most, reply_tokens)


def _sessions(calibration: Calibration, steps: int) -> list[Session]:
    sessions = []
    tuning, held_out = (
        replace(calibration.session, instrument=half) for half in calibration.halves.values()
    )
    for persona in calibration.personas.values():
        draft, tried = Draft(persona, calibration.session.style), []
        for step in range(steps + 1):
            # A trait at a time takes the most steps, and all at once the longest prompts.
            if step and not any(map(draft.strengthen, persona.levels)):
                break
            tried.append(replace(tuning, persona=calibration.strongest(persona, step)))
        final = [replace(held_out, persona=each) for each in (tried[-1].persona, NO_PERSONA)]
        if calibration.gate == "contrast":
            opposites = [replace(half, persona=opposite(persona)) for half in (tuning, held_out)]
            tried = [*tried, *opposites] * calibration.repeats
        sessions += tried + final * calibration.repeats
    return sessions
