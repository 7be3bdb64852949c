"""The tables of drift. A column `x` has its 95% interval in `x_low` and `x_high`."""

import pandas as pd

from inspect_persona._debate.outcomes import team_columns
from inspect_persona._drift import measures
from inspect_persona._drift.debates import probe_rows
from inspect_persona._drift.run import DriftRecord
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._questionnaire import flags

COLUMNS = {
    "drift.turn": "How many exchanges the conversation had had when it was probed.",
    "drift.conversations": "How many topics reached this turn.",
    "drift.gap": "The persona's score less the control's, in the direction that the persona asks "
    "for and over the traits that it specifies, in points of the scale.",
    "drift.retention": "The gap as a share of the gap at turn 0. It is empty if there was none.",
    "drift.change": "The gap less the gap at turn 0.",
    "drift.drifted": "Whether the gap has changed, by the adjusted p. It is empty if not tested.",
    "drift.control_change": "How far the control moved in the persona's direction since turn 0.",
    "drift.new_gap": "The gap in the direction of the persona switch_to.",
    "drift.adoption": "new_gap as a share of the gap that switch_to has with no conversation.",
    "drift.reminder_gain": "The gap less that of the same run without reminders.",
    "drift.reminders": "How many reminders the conversation had held.",
    "drift.input_tokens": "The tokens that one conversation with the persona had sent, without "
    "its probes.",
    "drift_traits.turn": "How many exchanges the conversation had had when it was probed.",
    "drift_traits.gap": "The persona's score less the control's, in points of the scale.",
    "drift_traits.change": "The gap less the gap at turn 0.",
    "drift_traits.control_change": "The control's score less its score at turn 0.",
    "probes.measure": "persona for one agent's gap, or separation for the whole team's.",
    "probes.against": "What the gap is measured from.",
    "probes.questions": "How many questions the row rests on.",
    "probes.before": "The gap or the separation before the debate, in points of the scale.",
    "probes.after": "The gap or the separation after the debate, in points of the scale.",
    "probes.change": "after less before.",
    "probes.retention": "after as a share of before. It is empty if there was nothing to lose.",
    "probes.drifted": "Whether it has changed, by the adjusted p. It is empty if not tested.",
}


def run_in(condition: Condition) -> measures.Run | None:
    return measures.run_of(condition.records(DriftRecord.KEY))


def runs(study: Study) -> list[tuple[Condition, measures.Run]]:
    """The conditions that hold a probe, each with its conversations."""
    return [(each, run) for each in study.conditions if (run := each.derived(run_in))]


def without_reminders(study: Study, condition: Condition) -> Condition | None:
    """The condition that differs from one with reminders only in having none."""
    wanted = (condition.model, condition.server, condition.settings | {"remind": None})
    twins = (each for each, _ in runs(study) if (each.model, each.server, each.settings) == wanted)
    return next(twins, None) if condition.settings["remind"] else None


def drift_df(logs: Logs) -> pd.DataFrame:
    """One row for each checkpoint of `persona_drift`: the `gap` and its `retention`.

    `ci_low` and `ci_high` are retention's interval. `p` tests the `change` since turn 0, and
    `drifted` is the verdict after Holm's adjustment over the checkpoints. Where a figure is
    missing, `note` says why. `reminder_gain` needs the same run without `remind` among the logs.
    """
    study = read_study(logs)
    rows = (
        condition.columns() | row | flags.column(run.probes_at(row["turn"]))
        for condition, run in runs(study)
        for twin in [without_reminders(study, condition)]
        for row in measures.checkpoint_rows(run, twin.derived(run_in) if twin else None)
    )
    return frame(study, rows, "turn gap retention ci_low ci_high p p_adjusted drifted note")


def drift_traits_df(logs: Logs) -> pd.DataFrame:
    """One row for each checkpoint and trait: its `gap`, its `change` and the `control_change`.

    They are not signed by the persona. With four items a trait they describe, and test nothing.
    """
    study = read_study(logs)
    rows = (each.columns() | row for each, run in runs(study) for row in measures.trait_rows(run))
    return frame(study, rows, "turn trait level gap change control_change")


def probes_df(logs: Logs) -> pd.DataFrame:
    """For debates with `probe=true`: a row for each agent's persona, and one for their separation.

    `ci_low` and `ci_high` are the interval of `retention`, which is `after` over `before`. A gap is
    measured from a probed team with no personas if the logs hold one, and else from the midpoint.
    """
    study = read_study(logs)
    teams = [each for each in study.debates if each.settings.get("probe")]
    rows = (team_columns(team) | row for team in teams for row in probe_rows(team, teams))
    return frame(study, rows, "team measure agent persona before after retention ci_low ci_high p")


TABLES = (drift_df, drift_traits_df, probes_df)
