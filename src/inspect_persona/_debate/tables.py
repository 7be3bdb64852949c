"""Tables of turns, debates and teams."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps

import pandas as pd

from inspect_persona._core.grouping import group_by
from inspect_persona._debate import dynamics
from inspect_persona._debate.compare import COMPARED, compare_teams, plainness
from inspect_persona._debate.measures import MEASURES, debates_of, outcomes_of, per_run, pooled
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.replays import replay_rows
from inspect_persona._debate.texts import with_texts
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.frames import frame, stacked
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._stats.estimates import NAN, Row, average, spread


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
    names = "team run question subject target initial_vote final_vote correct tied calls"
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
