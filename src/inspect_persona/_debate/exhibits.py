"""The report's charts and tables of debates."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from inspect_persona._core.grouping import group_by
from inspect_persona._debate.dynamics import (
    VOTE_OF,
    Replay,
    replays_df,
    rounds_df,
    variety_df,
)
from inspect_persona._debate.outcomes import MARKED, MEASURES
from inspect_persona._debate.tables import (
    COMPARED,
    TeamDifference,
    TeamMeasure,
    compare_teams,
    subjects_df,
    teams_df,
)
from inspect_persona._results import (
    PERCENT,
    Cell,
    Chart,
    Data,
    Exhibit,
    Guide,
    Point,
    Row,
    chart,
    count,
    crosstab,
    grid,
    is_missing,
    paged,
    spaced,
)
from inspect_persona._results.tables import R, Table
from inspect_persona._stats.estimates import average
from inspect_persona._stats.power import POWER

_ACCURACIES = {
    "accuracy": "Final answer",
    "initial_accuracy": "Round 0 vote",
    "single_accuracy": "One agent alone",
}
_STOPS = {
    "never": "every round",
    "unanimous": "stop when unanimous",
    "stable": "stop when no answer changes",
}


def guessing(rows: Sequence[Row]) -> float:
    """The accuracy of guessing, over the debates of the rows' teams. A free answer has none."""
    chances = [
        (len(record.accepted) or 1) / len(record.choices)
        for team in dict.fromkeys(row.of for row in rows)
        for record in team.debates
        if record.choices and record.target
    ]
    return average(chances)


class Exhibits:
    """The debates of one report, by model and set of questions."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._has_datasets = len({each.settings.get("dataset") for each in data.study.debates}) > 1
        self._unmarked = {
            row.of for row in data.rows(teams_df, measure="accuracy") if is_missing(row.value)
        }

    def who(self, row: Any) -> str:
        return str(row.model_name) + f" on {row.dataset}" * self._has_datasets

    def rows(self, table: Table[R, ...], *, marked: bool = False) -> list[R]:
        """With `marked`, only those of teams that have an accuracy."""
        return [r for r in self._data.rows(table) if not (marked and r.of in self._unmarked)]

    def all(self) -> list[Exhibit]:
        return [*self._teams(), *self._differences(), *self._replays(), *self._parts()]

    def _guesses(self, rows: Sequence[Row]) -> list[Guide]:
        levels = {who: guessing(own) for who, own in group_by(rows, self.who).items()}
        return [Guide(who, "Guessing", 100 * x) for who, x in levels.items() if not is_missing(x)]

    def _teams(self) -> Iterator[Exhibit]:
        teams, marked = self.rows(teams_df), self.rows(teams_df, marked=True)
        yield from chart(
            "debate-accuracy",
            "Accuracy by team",
            "With 95% intervals. Whether two overlap is no test of a paired difference.",
            [row for row in marked if row.measure in _ACCURACIES],
            "value",
            at="of.label",
            panel=self.who,
            series=lambda row: _ACCURACIES[row.measure],
            axis="Accuracy (%)",
            guides=self._guesses(marked),
        )
        pooled = "Pooled over all questions, with 95% intervals."
        changes = (
            f"{pooled} A change is between the first and the last answer of an agent or of the "
            "team, as a share of those that began wrong, or right."
        )
        for name, title, note, rows, measures in (
            ("accuracy", "Accuracy", pooled, marked, _ACCURACIES.keys()),
            ("changes", "Changes of mind", changes, marked, MARKED - _ACCURACIES.keys()),
            ("cost", "Cost per question, and lost turns", pooled, teams, MEASURES.keys() - MARKED),
        ):
            yield from crosstab(
                f"debate-{name}",
                title,
                note,
                [row for row in rows if row.measure in measures],
                lambda row: Cell.of(row.value, MEASURES[row.measure].format),
                down=("Team", lambda row: f"{row.of.label}, {count(row.debates, 'debate')}"),
                across=lambda row: MEASURES[row.measure].heading,
                by=self.who,
            )
        yield from crosstab(
            "debate-runs",
            "Mean and SD over runs",
            "In the form of the thesis's tables. Tokens are per question. A single run has no SD.",
            [row for row in teams if row.measure in COMPARED],
            _over_runs,
            down=("Team", lambda row: f"{row.of.label}, {count(row.runs, 'run')}"),
            across=lambda row: MEASURES[row.measure].heading,
            by=self.who,
        )

    def _differences(self) -> Iterator[Exhibit]:
        pairs = [row for row in self._data.rows(compare_teams) if not is_missing(row.difference)]
        by_measure = group_by(pairs, lambda row: row.measure)
        yield from chart(
            "debate-differences",
            "Paired differences in accuracy",
            "The 95% intervals are not adjusted for the number of pairs. The verdicts in the next "
            "table are.",
            by_measure.get("accuracy", []),
            "difference",
            at=_pair,
            panel=self.who,
            level=("No difference", 0),
            axis="Difference (points)",
        )
        for name, rows in by_measure.items():
            unit = "In percentage points, paired" if MEASURES[name].is_share else "Paired"
            yield from grid(
                f"debate-differences-{name.replace('_', '-')}",
                f"Paired differences in {MEASURES[name].compared_as}",
                f"{unit} by question. The verdict follows Holm's adjusted p. Where no difference "
                "is detected, Detectable is the smallest true one that would be found with "
                f"{POWER:.0%} power, after that adjustment. Pairs for which the measure is "
                "undefined are left out.",
                rows,
                ("Teams", _teams_of),
                ("Difference", lambda r: Cell.of(r.difference, MEASURES[r.measure].format.signed)),
                ("Detectable", lambda row: Cell.of(row.detectable, MEASURES[row.measure].format)),
                "questions",
                by=self.who,
            )

    def _replays(self) -> Iterator[Exhibit]:
        rows = self.rows(replays_df)
        priced = [row for row in rows if not is_missing(row.total_tokens)]
        points = [
            Point(who, series, row.total_tokens.value, *PERCENT.scaled(row.accuracy))
            for who, own in group_by(priced, self.who).items()
            for series, line in _lines(own).items()
            for row in sorted(line, key=lambda row: row.total_tokens.value)
        ]
        yield from paged(
            Chart(
                "debate-tokens",
                "Accuracy against tokens",
                "Each line joins a team's rules from the next table, with 95% intervals. The line "
                "to beat is the vote of independent answers, which ends at the most that any team "
                "gave.",
                "lines",
                points,
                "Accuracy (%)",
                guides=self._guesses(priced),
                x_axis="Total tokens per question",
                columns=2,
            )
        )
        yield from grid(
            "debate-replays",
            "What other rules would have scored and cost",
            "Replayed from the recorded turns, with 95% intervals. The change and the share are "
            "against the debates as they ran. The best of several rules is partly luck, so confirm "
            "it on other questions.",
            [r for own in group_by(rows, lambda r: r.of).values() if len(own) > 1 for r in own],
            ("Rule", _rule),
            *("accuracy", "accuracy_change", "calls", "total_tokens", "token_share"),
            by=lambda row: f"{self.who(row)}, team {row.of.label}",
        )

    def _parts(self) -> Iterator[Exhibit]:
        """The results by round, and by subject."""
        rounds = self.rows(rounds_df, marked=True)
        by_round = partial(
            chart,
            at=lambda row: str(row.round),
            panel=self.who,
            series="of.label",
            kind="lines",
            x_axis="Round",
            columns=2,
        )
        yield from by_round(
            "debate-rounds",
            "Accuracy by round",
            "The vote's accuracy, with 95% intervals. A debate that stopped keeps its last vote.",
            rounds,
            "accuracy",
            guides=self._guesses(rounds),
        )
        yield from by_round(
            "debate-variety",
            "Variety of the drafts by round",
            "The share of words that two agents' drafts do not have in common, with 95% intervals. "
            "It is 0 for drafts in the same words, and says nothing of their quality.",
            self.rows(variety_df),
            "variety",
        )
        subjects = sorted(self.rows(subjects_df, marked=True), key=lambda row: row.subject)
        yield from crosstab(
            "debate-subjects",
            "Accuracy by subject (%)",
            "With 95% intervals. A subject has few questions, so most gaps are noise.",
            subjects if len({row.subject for row in subjects}) > 1 else [],
            "accuracy",
            down=("Subject", lambda row: spaced(row.subject)),
            across="of.label",
            by=self.who,
        )


def _over_runs(row: TeamMeasure) -> Cell:
    style = MEASURES[row.measure].format
    spread = "" if is_missing(row.run_sd) else f"SD {style.number(row.run_sd)}"
    return Cell(style.number(row.run_mean), spread)


def _pair(row: TeamDifference) -> str:
    return f"{row.team} minus {row.baseline}"


def _teams_of(row: TeamDifference) -> Cell:
    return Cell(_pair(row), row.also_differ_in and f"also differ in {row.also_differ_in}")


def _rule(row: Replay) -> Cell:
    decision = "" if row.decision == "majority" else f", by {row.decision}"
    return Cell(_STOPS.get(row.stop, row.stop) + decision, "as run" if row.as_run else "")


def _lines(rows: list[Replay]) -> dict[str, list[Replay]]:
    """For one model: the longest line of plain votes, then a line for each team that debated."""

    def is_vote(row: Replay) -> bool:
        return row.stop.startswith(VOTE_OF) and row.decision == "majority"

    teams = group_by(rows, lambda row: row.of.label)
    voter = max(teams, key=lambda label: sum(map(is_vote, teams[label])))
    votes = list(filter(is_vote, teams[voter]))
    lines = {f"Independent answers of {voter}": votes}
    for label, own in teams.items():
        if not (label == voter and any(row.as_run for row in votes)):
            lines[label] = [
                r for r in own if r.as_run or (r.decision == "majority" and not is_vote(r))
            ]
    return lines
