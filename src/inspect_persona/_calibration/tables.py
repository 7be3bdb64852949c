"""The table of calibrations."""

import pandas as pd

from inspect_persona._calibration.gates import Shift
from inspect_persona._calibration.run import CalibrationRecord
from inspect_persona._inputs.personas.trials import Trial
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, read_study
from inspect_persona._stats.estimates import NAN, Row

_NO_CONTROL = (
    "This log has no control without a persona, so its effect is unknown; calibrate again."
)


def _control(record: CalibrationRecord, trial: Trial, trait: str) -> Row:
    is_final = trial.half == "held_out"
    shift = record.shifts.get(trait, Shift()) if is_final else Shift()
    note = record.note if record.shifts else _NO_CONTROL
    figures = {name: NAN if value is None else value for name, value in vars(shift).items()}
    return figures | {"note": note if is_final else ""}


def calibration_df(logs: Logs) -> pd.DataFrame:
    """One row for each persona, prompt tried and trait.

    The rows whose `half` is `held_out` hold the final prompt, and alone decide `passed`, which
    is missing without them. `distance` says how far the trait lies past the gate. In those
    rows `shift` says how far the persona moved it from `control_mean`, its mean with no persona.
    """
    study = read_study(logs)
    rows = (
        condition.columns(entry.log)
        | {"persona": record.persona, "epoch": record.epoch, "gate": record.gate}
        | {"step": trial.step, "half": trial.half, "trait": trait}
        | {"level": levels.get(trait, NAN)}
        | {name: NAN if value is None else value for name, value in vars(check).items()}
        | {"flags": ",".join(trial.flags), "prompt": trial.prompt}
        | {"passed": record.passed if record.final else None}
        | _control(record, trial, trait)
        for condition in study.conditions
        for entry in condition.entries
        if isinstance(record := entry.record, CalibrationRecord)
        for levels in [s.levels for s in record.sessions if s.name.endswith("step 0")][:1]
        for trial in record.trials
        for trait, check in trial.traits.items()
    )
    return frame(study, rows)


TABLES = (calibration_df,)
