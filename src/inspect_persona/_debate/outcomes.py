"""The outcome of each debate, and measures pooled over many."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar

import numpy as np

from inspect_persona._core.grouping import group_by
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import OPENING_SEATS
from inspect_persona._logs.conditions import Condition
from inspect_persona._results import (
    PERCENT,
    TENTHS,
    WHOLE,
    Estimate,
    Format,
    Row,
    Table,
    column,
    hidden,
    table_of,
)
from inspect_persona._stats.comparison import Side, compare
from inspect_persona._stats.estimates import NAN, Array, by_cluster, ratio, share


class Measure(NamedTuple):
    """A pooled ratio of two of an outcome's fields. Without a total, a mean per question.

    Attributes:
        heading: Its name in the report's tables.
        compared_as: Its name in a sentence, if the report compares teams on it.
        lost: The field with those who would be in the total, had they answered to the end.
    """

    counted: str
    total: str | None = None
    format: Format = PERCENT
    heading: str = ""
    compared_as: str = ""
    lost: str = ""

    @property
    def is_share(self) -> bool:
        return self.format is PERCENT

    def terms(self, outcomes: Sequence[Any]) -> tuple[Array, Array]:
        """Each debate's count and total. Where the count is unknown, both are zero."""
        counts = np.array([getattr(row, self.counted) for row in outcomes], dtype=float)
        totals = [getattr(row, self.total) if self.total else 1 for row in outcomes]
        return np.nan_to_num(counts), np.where(np.isnan(counts), 0, np.array(totals, dtype=float))

    def over(self, outcomes: Sequence[Any]) -> Estimate:
        """The measure over all runs, clustered by question."""
        if not outcomes:
            return Estimate()
        sums = by_cluster([row.question for row in outcomes], *self.terms(outcomes))
        return share(*sums) if self.is_share else ratio(*sums).within(0, np.inf)

    def by_run(self, outcomes: Sequence[Any]) -> list[float]:
        runs = group_by(outcomes, lambda row: (row.run, row.epoch))
        sums = ([part.sum() for part in self.terms(run)] for run in runs.values())
        return [count / total if total else NAN for count, total in sums]

    def difference(self, ours: Sequence[Any], theirs: Sequence[Any]) -> Estimate:
        """The difference between two teams' debates, each an outcome or else `Unfinished`."""
        return compare(self._side(ours), self._side(theirs), (0, 1) if self.is_share else None)

    def _side(self, debates: Sequence[Any]) -> Side:
        # An agent that ends without an answer is missing, so that refusing cannot move a rate.
        lost = [each.question for each in debates for _ in range(getattr(each, self.lost, 0))]
        debates = [*debates, *(Unfinished(question, failed=False) for question in lost)]
        values = [getattr(each, self.counted, NAN) for each in debates]
        failed = [isinstance(each, Unfinished) and each.failed for each in debates]
        totals = None
        if self.total:
            totals = np.array([getattr(each, self.total, NAN) for each in debates], dtype=float)
            # An unfinished debate could have counted as much as any.
            totals = np.nan_to_num(totals, nan=np.nanmax([1, *totals]))
            totals[len(totals) - len(lost) :] = 1
        return Side.of([each.question for each in debates], values, failed, totals)


MEASURES = {
    "accuracy": Measure("correct", None, PERCENT, "Accuracy (%)", "accuracy"),
    "initial_accuracy": Measure("initial_correct", heading="Round 0 vote (%)"),
    "single_accuracy": Measure("single_correct", heading="One agent alone (%)"),
    "correct_change_rate": Measure(
        "wrong_to_right",
        "initially_wrong",
        heading="Agents, wrong to right (%)",
        compared_as="how often agents changed from wrong to right",
        lost="wrong_to_missing",
    ),
    "incorrect_change_rate": Measure(
        "right_to_wrong",
        "initially_right",
        heading="Agents, right to wrong (%)",
        compared_as="how often agents changed from right to wrong",
        lost="right_to_missing",
    ),
    "team_correct_change_rate": Measure(
        "team_wrong_to_right",
        "team_initially_wrong",
        heading="Team, wrong to right (%)",
        compared_as="how often the team changed from wrong to right",
    ),
    "team_incorrect_change_rate": Measure(
        "team_right_to_wrong",
        "team_initially_right",
        heading="Team, right to wrong (%)",
        compared_as="how often the team changed from right to wrong",
    ),
    "output_tokens": Measure("output_tokens", None, WHOLE, "Output tokens", "output tokens"),
    "total_tokens": Measure("total_tokens", None, WHOLE, "Total tokens", "total tokens"),
    "calls": Measure("calls", None, TENTHS, "Calls"),
    "tie_rate": Measure("tied", heading="Tied votes (%)"),
    "na_rate": Measure("na_turns", "turns", heading="Unreadable turns (%)"),
    "truncation_rate": Measure("truncated_turns", "turns", heading="Truncated turns (%)"),
}
ACCURACY = MEASURES["accuracy"]
# The measures that need a right answer.
MARKED = tuple(name for name in MEASURES if name.endswith(("accuracy", "change_rate")))


class TeamRow(Row):
    """A row about one team. `team_table` fills in these columns."""

    team: str = ""
    dataset: str | None = None


R = TypeVar("R", bound=TeamRow)


def team_table(make: Callable[[Condition], Iterable[R]]) -> Table[R, []]:
    """Declare a table from a function of one team's debates."""

    @wraps(make)
    def rows(team: Condition) -> Iterator[R]:
        for row in make(team):
            row.team, row.dataset = team.name, team.settings.get("dataset")
            yield row

    return table_of(lambda each: each.debates)(rows)


class Unfinished(NamedTuple):
    """A debate that has no outcome. It `failed` if a request did, for the provider's reasons."""

    question: str
    failed: bool


class Outcome(TeamRow):
    """One row for each question debated to its end. What needs a right answer is empty without."""

    run: int
    epoch: int
    question: str
    subject: str | None = column("The question's subject.")
    target: str = column("The right answer.")
    initial_vote: str | None = column("The winner of the vote on the first answers.")
    answer: str | None = column("The team's answer. It is empty if nobody gave one.")
    correct: float = column("Whether the team's answer is right. A team without one is wrong.")
    initial_correct: float = column("Whether the vote on the first answers was right.")
    single_correct: float = column("The share of the agents whose first answer was right.")
    tied: float = column("Whether the last vote was a tie.")
    rounds: int = column("The rounds that were played after the first answers.")
    wrong_to_right: int = column("How many agents began wrong and ended right.")
    right_to_wrong: int = column("How many agents began right and ended wrong.")
    wrong_to_other_wrong: int = column("How many agents went from one wrong answer to another.")
    unchanged: int = column("How many agents ended on their first answer.")
    initially_right: int = column("How many began right, of those who answered at both ends.")
    initially_wrong: int = column("How many began wrong, of those who answered at both ends.")
    team_wrong_to_right: int = column("1 if the first vote was wrong and the team's answer right.")
    team_right_to_wrong: int = column("1 if the first vote was right and the team's answer wrong.")
    team_initially_right: int = column("1 if the first vote was right, and rounds could follow.")
    team_initially_wrong: int = column("1 if the first vote was wrong, and rounds could follow.")
    turns: int = column("How many turns were taken in all.")
    na_turns: int = column("How many turns had no readable answer.")
    truncated_turns: int = column("How many turns reached the cap on tokens.")
    calls: int = column("The calls made, format reminders and a judge or writer included.")
    input_tokens: float
    output_tokens: float
    reasoning_tokens: float
    total_tokens: float = column("The tokens that were sent and written.")
    silent: bool = column("Whether every reply was empty, cut off or refused.")
    wrong_to_missing: int = hidden()
    right_to_missing: int = hidden()


def rounds_of(record: DebateRecord) -> list[list[Turn]]:
    return [[turn for turn in record.turns if turn.round == vote.round] for vote in record.votes]


def tokens(turns: Iterable[Turn], *fields: str) -> float:
    counts = [getattr(turn, field) for turn in turns for field in fields]
    return NAN if None in counts else sum(counts)


def outcome(record: DebateRecord) -> Outcome:
    rounds, turns = rounds_of(record), record.all_turns
    began_right, ended_right = map(record.is_right, (record.votes[0].winner, record.answer))
    # Without a round of debate nobody could change, so the change rates are undefined.
    can_change = bool(record.settings["rounds"] and record.target)
    ends = zip(rounds[0], rounds[-1], strict=True) if can_change else ()
    pairs = [(first.answer, last.answer) for first, last in ends if first.answer]
    changes = Counter(_change(record, first, last) for first, last in pairs)
    began = Counter(record.is_right(first) for first, last in pairs if last)
    # The lean protocol asks its other agents only the hard questions, which would bias their mean.
    is_lean = record.settings.get("protocol") == "lean"
    alone = [turn for turn in rounds[0] if not is_lean or turn.place in OPENING_SEATS]
    return Outcome(
        team=record.team,
        run=record.run,
        epoch=record.epoch,
        question=record.question,
        subject=record.subject,
        target=record.target,
        initial_vote=record.votes[0].winner,
        answer=record.answer,
        correct=ended_right,
        initial_correct=began_right,
        single_correct=sum(record.is_right(turn.answer) for turn in alone) / len(alone),
        tied=NAN if record.kind == "open" else record.votes[-1].tied and not record.verdict,
        rounds=len(rounds) - 1,
        wrong_to_right=changes["wrong_to_right"],
        right_to_wrong=changes["right_to_wrong"],
        wrong_to_other_wrong=changes["wrong_to_other_wrong"],
        unchanged=changes["unchanged"],
        wrong_to_missing=changes["wrong_to_missing"],
        right_to_missing=changes["right_to_missing"],
        initially_right=began[True],
        initially_wrong=began[False],
        team_wrong_to_right=int(can_change and ended_right > began_right),
        team_right_to_wrong=int(can_change and ended_right < began_right),
        team_initially_right=int(can_change and began_right),
        team_initially_wrong=int(can_change and not began_right),
        turns=len(turns),
        na_turns=sum(turn.missing is not None for turn in turns),
        truncated_turns=sum(turn.truncated for turn in turns),
        calls=sum(turn.attempts for turn in turns),
        input_tokens=tokens(turns, "input_tokens"),
        output_tokens=tokens(turns, "output_tokens"),
        reasoning_tokens=tokens(turns, "reasoning_tokens"),
        total_tokens=tokens(turns, "input_tokens", "output_tokens"),
        silent=all(turn.is_silent for turn in record.turns),
    )


def _change(record: DebateRecord, first: str, last: str | None) -> str:
    was_right, is_right = record.is_right(first), record.is_right(last)
    if not last:
        return "right_to_missing" if was_right else "wrong_to_missing"
    if first == last or (was_right and is_right):
        return "unchanged"
    if was_right or is_right:
        return "wrong_to_right" if is_right else "right_to_wrong"
    return "wrong_to_other_wrong"


@team_table
def debates_df(team: Condition) -> Iterator[Outcome]:
    for entry in team.entries:
        if isinstance(entry.record, DebateRecord):
            row = outcome(entry.record)
            row.log = entry.log
            yield row


def given_debates(team: Condition) -> dict[tuple[int, int, str], tuple[DebateRecord, bool]]:
    """Every debate that a team began, by its run, epoch and question, and whether it `failed`."""
    return {
        (record.run, record.epoch, record.question): (record, entry.failed)
        for entry in (*team.unfinished, *team.entries)
        if isinstance(record := entry.record, DebateRecord)
    }


def plainness(team: Condition) -> tuple[bool, bool, str]:
    """Sorts teams so that the likeliest baseline comes first."""
    return team.name != "none", team.name != "same", team.label
