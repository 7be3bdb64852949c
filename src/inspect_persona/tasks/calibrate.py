"""Calibration of a team's personas."""

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample

from inspect_persona._arguments import refuse_unknown_arguments
from inspect_persona._records import Context
from inspect_persona._seeds import fingerprint
from inspect_persona.instruments.scales import Scale
from inspect_persona.personas import Style, TeamSource, load_team
from inspect_persona.scorers.calibration import calibration_scorer
from inspect_persona.solvers.calibration import calibration_steps
from inspect_persona.solvers.calibration_rules import Gate, checked_calibration
from inspect_persona.solvers.session import InstrumentSource, Readout, session_from
from inspect_persona.tasks._compose import PersonaTask, session_settings


@task
@refuse_unknown_arguments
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
    scale: Scale = "accuracy",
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
        | {"team": calibration.team.name, "team_checksum": fingerprint(calibration.team)},
        dataset=MemoryDataset(samples, name=base.instrument.name),
        solver=calibration_steps(calibration),
        scorer=calibration_scorer(),
    )
