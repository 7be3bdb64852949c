"""A search's figures and tables, from its records alone."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from inspect_persona._core.grouping import group_by
from inspect_persona._debate.outcomes import MEASURES, pooled, team_difference
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, read_study
from inspect_persona._search.ledger import confirmation
from inspect_persona._search.race import Numbers, centred
from inspect_persona._stats.estimates import NAN, Array, Estimate, Row, average, clustered
from inspect_persona._stats.power import detectable_share
from inspect_persona._stats.significance import with_holm
from inspect_persona._team_search.algorithm import SEALED_TEAMS
from inspect_persona._team_search.task import BASELINE, FINALIST, SearchRecord

_ACCURACY = MEASURES["accuracy"]
_PARTS = (FINALIST, BASELINE, "different", "vote")


def sealed_difference(ours: Sequence[Row], theirs: Sequence[Row]) -> Estimate:
    """The difference in accuracy on the questions that both finished."""
    by_question = {row["question"]: row for row in theirs}
    paired = [row for row in ours if row["question"] in by_question]
    return team_difference(paired, [by_question[row["question"]] for row in paired], _ACCURACY)


def sealed_rows(records: Sequence[SearchRecord]) -> list[Row]:
    """The finalist and each control. There are none until the confirmation has ended."""
    if not (sealed := confirmation(records, SEALED_TEAMS * records[0].settings["sealed"])):
        return []
    parts = {part: sealed[part] for part in _PARTS}
    outcomes = {part: [vars(r) for r in own if not r.missing] for part, own in parts.items()}
    gaps = {part: sealed_difference(outcomes[FINALIST], outcomes[part]) for part in _PARTS[1:]}
    # A finalist without personas is the baseline itself, and can beat it only by luck.
    has_persona = any(name.partition("@")[0] != "none" for name in parts[FINALIST][0].members)
    return [
        {"part": part, "team": own[0].team, "questions": len(outcomes[part])}
        | pooled(outcomes[part], _ACCURACY).columns("accuracy")
        | gaps.get(part, Estimate()).as_difference()
        | {"detectable": detectable_share(gaps.get(part, Estimate()), tests=1)}
        | {"calls": average([row["calls_made"] for row in outcomes[part]])}
        | {"winner": part == FINALIST and has_persona and gaps[BASELINE].low > 0}
        for part, own in parts.items()
    ]


def _by_team_and_rung(records: Sequence[SearchRecord]) -> dict[str, dict[int, list[SearchRecord]]]:
    teams = group_by((record for record in records if not record.part), lambda record: record.team)
    return {team: group_by(own, lambda record: record.rung) for team, own in teams.items()}


def rung_rows(records: Sequence[SearchRecord]) -> list[Row]:
    """Each team in each rung that it reached."""
    rows = [
        {"rung": rung, "team": team, "questions": sum(not record.missing for record in own)}
        | {"search_score": average([NAN if r.correct is None else r.correct for r in own])}
        | {"calls_paid": sum(record.calls_paid for record in own)}
        for team, rungs in _by_team_and_rung(records).items()
        for rung, own in rungs.items()
    ]
    return sorted(rows, key=lambda r: (r["rung"], -np.nan_to_num(r["search_score"]), r["team"]))


def team_rows(records: Sequence[SearchRecord]) -> list[Row]:
    """Each team that was tried, with its score in its last rung. The best come first."""
    finalist = next((record.team for record in records if record.part == FINALIST), None)
    rows: dict[str, Row] = {}
    for row in rung_rows(records):
        paid = row["calls_paid"] + rows.pop(row["team"], {"calls_paid": 0})["calls_paid"]
        rows[row["team"]] = row | {"calls_paid": paid, "finalist": row["team"] == finalist}
    return sorted(rows.values(), key=lambda row: (not row["finalist"], -row["rung"]))


def contributions(features: Array, questions: Numbers, correct: Array) -> list[Estimate]:
    """Each feature's slope within questions, with the others held fixed.

    Teams share a question's first answers, so the errors are clustered by question. A feature that
    never varies apart from the others has no estimate.
    """
    within = np.column_stack([centred(column, questions) for column in features.T])

    def unexplained(values: Array, by: Array) -> Array:
        rest: Array = values - by @ np.linalg.lstsq(by, values)[0]
        return rest

    outcome, estimates = centred(correct, questions), []
    errors = unexplained(outcome, within)
    for column in range(within.shape[1]):
        own = unexplained(within[:, column], np.delete(within, column, axis=1))
        if (weight := float(own @ own)) < 1e-9:
            estimates.append(Estimate())
            continue
        estimate = clustered(
            float(own @ outcome) / weight, np.bincount(questions, own * errors) / weight
        )
        # Debates that all end alike measure no error.
        estimates.append(estimate if estimate.stderr > 0 else Estimate(estimate.value))
    return estimates


def trait_rows(records: Sequence[SearchRecord]) -> list[Row]:
    """From the first rung alone, since the teams of later ones were chosen for their scores."""
    first = [record for record in records if record.rung == 1 and not record.missing]
    if not first:
        return []
    roles = sorted({role for record in first for role in record.roles})
    features = np.array([[*r.traits, *map(r.roles.count, roles)] for r in first], dtype=float)
    # A member who is high instead of low moves the sum of signs by two.
    features[:, : len(BIG_FIVE)] /= 2
    names, questions = np.unique([record.question for record in first], return_inverse=True)
    slopes = contributions(features, questions, np.array([r.correct for r in first], dtype=float))
    return with_holm(
        [
            {"trait": trait, "contribution": slope.value, "ci_low": slope.low}
            | {"ci_high": slope.high, "p": slope.p, "questions": len(names)}
            for trait, slope in zip(BIG_FIVE, slopes, strict=False)
            if not math.isnan(slope.value)
        ]
    )


def _search_frame(
    logs: Logs, rows: Callable[[Sequence[SearchRecord]], list[Row]], columns: str
) -> pd.DataFrame:
    study = read_study(logs)
    searches = [
        (c.columns(), own) for c in study.conditions if (own := c.records(SearchRecord.KEY))
    ]
    return frame(study, (start | row for start, own in searches for row in rows(own)), columns)


def search_df(logs: Logs) -> pd.DataFrame:
    """One row for each team that a search tried: its last `rung`, and its `search_score` there.

    Teams were chosen for these scores, so they are no estimates of accuracy.
    """
    return _search_frame(logs, team_rows, "rung team questions search_score finalist")


def search_rungs_df(logs: Logs) -> pd.DataFrame:
    """One row for each rung of a search and each team in it."""
    return _search_frame(logs, rung_rows, "rung team questions search_score calls_paid")


def search_traits_df(logs: Logs) -> pd.DataFrame:
    """One row for each trait: its `contribution` when one member is high on it instead of low."""
    return _search_frame(logs, trait_rows, "trait contribution ci_low ci_high p p_adjusted")


def search_result_df(logs: Logs) -> pd.DataFrame:
    """One row for the finalist and each control, on the sealed questions.

    `difference` is the finalist's accuracy less the row's. The finalist is the `winner` if the
    interval against `none` lies above zero. An unfinished search has no rows.
    """
    columns = "part team accuracy difference ci_low ci_high p detectable winner"
    return _search_frame(logs, sealed_rows, columns)


TABLES = (search_df, search_rungs_df, search_traits_df, search_result_df)
COLUMNS = {
    "rung": "The stage of a search, from 1. After the first, each has half the teams of the last.",
    "search.rung": "The last stage of the search that the team reached.",
    "search_score": "The share that the team got right in that rung. Teams were chosen for these "
    "scores, so it is no estimate of accuracy.",
    "calls_paid": "The team's calls, less the first answers that another team had paid for.",
    "finalist": "Whether the team went to the confirmation on the sealed questions.",
    "contribution": "The change in a team's accuracy when one member is high on the trait instead "
    "of low, from the first rung.",
    "search_result.part": "The finalist, or one of its controls: none, different or vote.",
    "search_result.difference": "The finalist's accuracy less this team's, on the same questions.",
    "search_result.detectable": "The smallest true difference that the sealed questions would "
    "have shown four times in five.",
    "search_result.calls": "The mean number of calls for a question.",
    "search_result.winner": "Whether this is the finalist, and it beat having no personas.",
    **dict.fromkeys(
        (f"search{table}.questions" for table in ("", "_rungs", "_traits", "_result")),
        "The questions with a finished debate on which the row's figures rest.",
    ),
}
