"""Tables of turns, debates and teams, and the paired differences between teams."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from itertools import combinations

import numpy as np
import pandas as pd

from inspect_persona._core.arguments import one_of
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._debate import dynamics
from inspect_persona._debate.dynamics import replay_rows
from inspect_persona._debate.outcomes import (
    MEASURES,
    debates_of,
    outcomes_of,
    per_run,
    pooled,
    team_difference,
    with_texts,
)
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.empty import why_empty
from inspect_persona._logs.frames import frame, stacked
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._stats.comparison import MIN_MODELS, over_models
from inspect_persona._stats.estimates import ALPHA, NAN, Estimate, Row, average, spread
from inspect_persona._stats.power import POWER, detectable_mean, detectable_share
from inspect_persona._stats.significance import with_holm

ALL_MODELS = "all models"
_COLUMNS = "team baseline difference ci_low ci_high p p_adjusted questions note"


def compare_teams(
    logs: Logs, measure: str = "accuracy", *, baseline: str | None = None
) -> pd.DataFrame:
    """One row for each pair of teams on the same model: `team` less `baseline`.

    Debates are paired by run and question, and clustered by question. `questions` counts the
    pairs, and `unpaired` the debates that only one team had, which are left out with a warning.
    `p_adjusted` is Holm's over the model's rows. Where it shows no difference, `detectable` is the
    smallest one that would have been found with the chance in `power`. Teams are named by their
    `condition`, and `also_differ_in` names the settings, beside the personas, that could explain
    a difference. A pair that ran on several models has a last row, `all models`, for the mean of
    their differences.

    Args:
        logs: A log, a path, a folder, or a list of them.
        measure: `accuracy`, `output_tokens`, `total_tokens`, `correct_change_rate`,
            `incorrect_change_rate`, or any other measure of the log.
        baseline: Compare every other team with this one only.
    """
    measure, study = one_of("measure", measure, MEASURES), read_study(logs)
    labels = [condition.label for condition in study.debates]
    if baseline is not None and baseline not in labels:
        raise InputError(f'baseline is "{baseline}"; use one of: {"; ".join(labels)}.')
    alike, rows = defaultdict(list), []
    # Within a pair the earlier one is the baseline.
    ordered = sorted(study.debates, key=lambda c: (c.label != baseline, plainness(c)))
    for teams in group_by(ordered, lambda team: team.model).values():
        pairs = [pair for pair in combinations(teams, 2) if baseline in (None, pair[0].label)]
        own = _adjusted([_compare(study, team, base, measure) for base, team in pairs], measure)
        for pair, row in zip(pairs, own, strict=True):
            if not math.isnan(row["difference"]):
                alike[tuple(map(_apart_from_model, pair))].append(row)
        rows += own
    rows += with_holm([_across_models(own) for own in alike.values() if len(own) > 1])
    table = frame(study, rows, _COLUMNS)
    if not rows:
        why_empty(table, _lack_of_pairs(study))
    return table


def _lack_of_pairs(study: Study) -> str:
    if not study.debates:
        return "No teams are compared, since the logs hold no finished debate."
    return (
        "No teams are compared, since no model ran two of them; run another team on the same "
        "model and questions, such as team=none."
    )


def _adjusted(compared: list[tuple[Row, Estimate]], measure: str) -> list[Row]:
    """One model's rows, with Holm's p, and with the detectable size beside each null result."""
    tests = sum(not math.isnan(estimate.p) for _, estimate in compared)
    smallest = detectable_share if MEASURES[measure].is_share else detectable_mean
    rows = with_holm([row for row, _ in compared])
    for row, (_, estimate) in zip(rows, compared, strict=True):
        size = smallest(estimate, tests) if row["p_adjusted"] > ALPHA else NAN
        row |= {"detectable": size, "power": NAN if math.isnan(size) else POWER}
    return rows


def _apart_from_model(team: Condition) -> str:
    """What a team must keep to be the same team on another model. A calibration is per model."""
    own = ("-M ", "prompts") if team.settings["calibrated"] else ("-M ",)
    kept = [item for item in sorted(team.settings.items()) if not item[0].startswith(own)]
    return repr((team.name, kept))


def _across_models(rows: list[Row]) -> Row:
    """The mean of one pair's differences over models, with the exact sign-flip test."""
    mean = over_models(np.array([row["difference"] for row in rows]))
    note = f"too few models to test; run {MIN_MODELS}" if len(rows) < MIN_MODELS else ""
    return (
        rows[0]
        | {"log": ";".join(row["log"] for row in rows), "model": ALL_MODELS, "models": len(rows)}
        | {name: sum(row[name] for row in rows) for name in ("questions", "unpaired")}
        | mean.as_difference()
        | {"detectable": NAN, "power": NAN, "note": note}
    )


def plainness(condition: Condition) -> tuple[bool, bool, str]:
    """Sorts teams so that the likeliest baseline comes first."""
    return condition.name != "none", condition.name != "same", condition.label


def _compare(
    study: Study, team: Condition, baseline: Condition, measure: str
) -> tuple[Row, Estimate]:
    ours, theirs = (
        {(row["run"], row["epoch"], row["question"]): row for row in each.derived(outcomes_of)}
        for each in (team, baseline)
    )
    shared, unpaired = sorted(ours.keys() & theirs.keys()), len(ours.keys() ^ theirs.keys())
    if unpaired:
        study.note(
            f"{team.label} and {baseline.label} on {team.model} did not meet the same questions: "
            f"{len(shared)} debates are paired, and {unpaired} are left out."
        )
    estimate = team_difference(
        [ours[key] for key in shared], [theirs[key] for key in shared], MEASURES[measure]
    )
    row = (
        team.columns()
        | {"dataset": team.settings.get("dataset"), "measure": measure}
        | {"team": team.label, "baseline": baseline.label}
        | {"also_differ_in": ", ".join(_other_differences(team, baseline))}
        | estimate.as_difference()
        | {"questions": len(shared), "unpaired": unpaired, "models": 1}
        | {"note": _why_untested(team, baseline, len(shared), estimate)}
    )
    return row, estimate


def _why_untested(team: Condition, baseline: Condition, pairs: int, estimate: Estimate) -> str:
    if not math.isnan(estimate.p):
        return ""
    if not pairs:
        return "no questions in common; use the same dataset and seed"
    if not math.isnan(estimate.value):
        return "too few questions to test; run more"
    if "open" in (team.debates[0].kind, baseline.debates[0].kind):
        return "open answers are neither right nor wrong; run judge_debates"
    return "the measure is undefined for one of the teams"


def _other_differences(team: Condition, baseline: Condition) -> list[str]:
    return [
        name.removeprefix("--")
        for name in team.settings | baseline.settings
        if team.settings.get(name) != baseline.settings.get(name)
        and not name.endswith(("checksum", "prompts", "calibrated"))
    ]


# The measures of the thesis, on which teams are compared.
COMPARED = {
    "accuracy": "accuracy",
    "output_tokens": "output tokens per question",
    "total_tokens": "total tokens per question",
    "correct_change_rate": "the rate of changing from wrong to right",
    "incorrect_change_rate": "the rate of changing from right to wrong",
}


def team_columns(condition: Condition, log: str | None = None) -> Row:
    dataset = condition.settings.get("dataset")
    return condition.columns(log) | {"team": condition.name, "dataset": dataset}


def turns_df(logs: Logs) -> pd.DataFrame:
    """One row for each turn. An unreadable one has no `answer`, and is not `correct`.

    `saw` holds the agents whose replies the turn was shown. `role` is `agent`, or `judge` or
    `writer` for the call that gave the team's answer.
    """
    logs = list(logs) if isinstance(logs, Iterator) else logs
    study, rows = read_study(logs), []
    for condition in study.debates:
        for entry, record in zip(condition.entries, with_texts(condition, logs), strict=True):
            place = {"run": record.run, "epoch": record.epoch, "question": record.question}
            columns = team_columns(condition, entry.log) | place
            rows += [_turn_row(record, turn, columns) for turn in record.all_turns]
    names = "team run question round agent persona answer correct input_tokens output_tokens"
    table = frame(study, rows, f"{names} text saw confidence")
    first = ["log", "model", "task", "condition", *names.split()]
    return table[[*first, *(name for name in table.columns if name not in first)]]


def _turn_row(record: DebateRecord, turn: Turn, columns: Row) -> Row:
    return {
        **vars(turn),
        **columns,
        "agent_model": turn.model,
        "correct": record.is_right(turn.answer),
        "saw": tuple(dynamics.seen_by(record, turn)),
        "seat": turn.place,
        "confidence": NAN if turn.confidence is None else turn.confidence,
        "role": record.settings["decision"] if turn is record.verdict else "agent",
        "wording": record.wording,
    }


def debates_df(logs: Logs) -> pd.DataFrame:
    """One row for each question debated to its end. A failed one is noted, and has no row."""
    study = read_study(logs)
    rows = (
        team_columns(condition, entry.log) | outcome
        for condition in study.debates
        for entry, outcome in zip(condition.entries, condition.derived(outcomes_of), strict=True)
    )
    names = "team run question subject target initial_vote answer correct tied calls"
    return frame(study, rows, f"{names} output_tokens")


def _team_frame(logs: Logs, rows: Callable[[Condition], Iterable[Row]]) -> pd.DataFrame:
    study = read_study(logs)
    return frame(study, (team_columns(c) | row for c in study.debates for row in rows(c)))


def teams_df(logs: Logs) -> pd.DataFrame:
    """One row for each team and `measure`.

    `value` is pooled over all questions, with an interval clustered by question. `run_mean` and
    `run_sd` are the mean and SD over runs, as the thesis reports them.
    """

    def rows(condition: Condition) -> Iterable[Row]:
        outcomes = condition.derived(outcomes_of)
        for name, measure in MEASURES.items():
            estimate, runs = pooled(outcomes, measure), per_run(outcomes, measure)
            yield (
                {"measure": name, "value": estimate.value, "stderr": estimate.stderr}
                | {"ci_low": estimate.low, "ci_high": estimate.high}
                | {"run_mean": average(runs), "run_sd": spread(runs), "runs": len(runs)}
                | {"debates": len(outcomes)}
                | {setting: condition.settings[setting] for setting in ("agents", "rounds")}
            )

    return _team_frame(logs, rows)


def subjects_df(logs: Logs) -> pd.DataFrame:
    """One row for each team and subject, with its `accuracy`."""

    def rows(condition: Condition) -> Iterable[Row]:
        subjects = group_by(condition.derived(outcomes_of), lambda row: row["subject"] or "unknown")
        for subject, own in sorted(subjects.items()):
            accuracy = pooled(own, MEASURES["accuracy"])
            yield {"subject": subject, "debates": len(own)} | accuracy.columns("accuracy")

    return _team_frame(logs, rows)


def _from_records(logs: Logs, rows: Callable[[list[DebateRecord]], list[Row]]) -> pd.DataFrame:
    return _team_frame(logs, lambda condition: rows(debates_of(condition)))


def rounds_df(logs: Logs) -> pd.DataFrame:
    """One row for each team and round: the vote's `accuracy`, and the tokens spent so far."""
    return _from_records(logs, dynamics.round_rows)


def concessions_df(logs: Logs) -> pd.DataFrame:
    """Who gave way to whom: how often an `agent` took the answer of a `peer` who disagreed."""
    return _from_records(logs, dynamics.concession_rows)


def early_stop_df(logs: Logs) -> pd.DataFrame:
    """One row for each team: what stopping at the first unanimous round would have changed."""
    return _from_records(logs, dynamics.early_stop_rows)


def replays_df(logs: Logs) -> pd.DataFrame:
    """One row for each team and each `stop` and `decision` that its recorded turns can replay.

    `accuracy_change` and `token_share` compare a rule with the debates `as_run`.
    """
    return _from_records(logs, replay_rows)


def variety_df(logs: Logs) -> pd.DataFrame:
    """One row for each team and round of an open task: how unlike its drafts are, from 0 to 1."""
    return _from_records(logs, dynamics.variety_rows)


def _in_one_order(table: Callable[[Study], pd.DataFrame]) -> Callable[[Study], pd.DataFrame]:
    """A table for the report and the export, whose teams do not follow the order of the logs."""

    @wraps(table)
    def ordered(study: Study) -> pd.DataFrame:
        return table(
            Study(sorted(study.debates, key=lambda c: (c.model, plainness(c))), study.notes)
        )

    return ordered


TABLES = tuple(
    _in_one_order(table)
    for table in (
        *(turns_df, debates_df, teams_df, subjects_df, rounds_df, concessions_df, early_stop_df),
        *(replays_df, variety_df, stacked(compare_teams, COMPARED)),
    )
)
