"""Calibration of a team's personas."""

from functools import partial

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample

from inspect_persona._calibration.cost import cost_range
from inspect_persona._calibration.prompts import specimens
from inspect_persona._calibration.rules import Gate, checked_calibration
from inspect_persona._calibration.scorer import calibration_scorer
from inspect_persona._calibration.solver import calibration_steps
from inspect_persona._core.arguments import checked
from inspect_persona._core.identity import later_fields
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._core.viewer import scores_view
from inspect_persona._core.wordings import rewording
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.personas import Style, TeamSource, load_team
from inspect_persona._questionnaire.record import Context
from inspect_persona._questionnaire.session import InstrumentSource, Readout, checked_session
from inspect_persona._questionnaire.task import session_settings


@task
@checked
def calibrate(
    *,
    team: TeamSource = "different",
    gate: Gate = "midpoint",
    margin: float = 0,
    max_steps: int = 4,
    instrument: InstrumentSource = "ipip_neo_120",
    style: Style = "adjectives",
    context: Context = "stateless",
    window: int | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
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
    base = checked_session(
        instrument=instrument,
        style=style,
        context=context,
        window=window,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
    )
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
        | later_fields(calibration)
        | rewording("calibration", specimens()),
        cost=partial(cost_range, calibration),
        dataset=MemoryDataset(samples, name=base.instrument.name),
        solver=calibration_steps(calibration),
        scorer=calibration_scorer(),
        viewer=scores_view("answer"),
    )


TASKS = (calibrate,)
