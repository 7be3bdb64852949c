"""Calibration of a team's personas, and what it will cost."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from pydantic import Field

from inspect_persona._calibration.rules import (
    Calibration,
    Draft,
    Gate,
    checked_calibration,
    opposite,
)
from inspect_persona._calibration.run import PROMPTS, calibration_scorer, calibration_steps
from inspect_persona._core.arguments import Retries, Seed, checked
from inspect_persona._core.cost import Cost
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._core.viewer import scores_view
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.personas import NO_PERSONA, Style, TeamSource, load_team
from inspect_persona._questionnaire.messages import sessions_cost
from inspect_persona._questionnaire.record import Context
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    Window,
    session_from,
)
from inspect_persona._questionnaire.task import session_settings


@task
@checked
def calibrate(
    *,
    team: TeamSource = "different",
    gate: Gate = "midpoint",
    margin: float = 0,
    max_steps: Annotated[int, Field(ge=0, le=20)] = 4,
    instrument: InstrumentSource = "ipip_neo_120",
    style: Style = "adjectives",
    context: Context = "stateless",
    window: Window | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Tune each persona's prompt on half of the items, and judge it on the other half.

    A model in the role `rewriter` rewrites a trait's part of the prompt once the built-in steps
    are spent. The other arguments are those of `big_five`; `style` is where tuning starts.

    Args:
        team: `same`, `different`, a list of personas or a team file.
        gate: Whether a trait must lie past the scale's midpoint, or past the opposite persona.
        margin: How far past, in points of the scale.
        max_steps: How often the prompt may be strengthened.
    """
    base = session_from(locals())
    calibration = checked_calibration(
        load_team(team), base, gate=gate, margin=margin, max_steps=max_steps
    )
    members = {"team": calibration.team.as_mapping()}
    samples = [
        Sample(f"Calibrate {name}", id=name, metadata=members) for name in calibration.personas
    ]
    return PersonaTask(
        "calibrate",
        calibration,
        session_settings(base)
        | {"gate": calibration.gate, "margin": calibration.margin, "max_steps": max_steps}
        | {"team": calibration.team.name, "team_checksum": fingerprint(calibration.team)}
        | {"calibration_wording_checksum": PROMPTS.checksum},
        cost=partial(cost_range, calibration),
        dataset=MemoryDataset(samples, name=base.instrument.name),
        solver=calibration_steps(calibration),
        scorer=calibration_scorer(),
        viewer=scores_view("answer"),
    )


TASKS = (calibrate,)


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
