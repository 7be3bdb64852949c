"""What a judge made of open debates. Here `model` is the judge, and `debater` the teams' model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from inspect_persona._judging.run import ORDERS, JudgementRecord
from inspect_persona._logs.conditions import Condition
from inspect_persona._model.faults import FAILED
from inspect_persona._rating.check import LIKE_LENGTH
from inspect_persona._rating.rater import length_of
from inspect_persona._results import (
    PERCENT,
    TEST,
    Aside,
    Caution,
    Cell,
    Data,
    Estimate,
    Finding,
    Question,
    Row,
    Section,
    Verdict,
    chart,
    column,
    count,
    grid,
    is_missing,
    p_phrase,
    section,
    table_of,
)
from inspect_persona._stats.comparison import Side, compare
from inspect_persona._stats.estimates import NAN, average, share_by

_SCORES = {"win": 1.0, "tie": 0.5, "loss": 0.0, None: NAN}
_EVEN = 0.5
_UNEQUAL_CALLS = 1.25


class _Teams(Row):
    debater: str = column("The model that debated.")
    team: str
    baseline: str = column("The team that it is set against.")
    team_calls: float = column("The calls that the team made for an answer.")
    baseline_calls: float = column("The calls that the baseline made for an answer.")


class Judgement(_Teams):
    """One row for each pair of answers."""

    run: int
    question: str
    result: str | None = column(
        "The team's win, tie or loss. A team without an answer loses. It is empty if an answer "
        "was cut short, or unless the judge gave a readable verdict in both orders."
    )
    score: float = column("1 for a win, a half for a tie and 0 for a loss.")
    flipped: float = column("1 if the verdict changed with the order of the answers.")
    longer_won: float = column("1 if the judge preferred the longer answer in both orders.")
    equal_length: bool = column("Whether the answers' lengths are within 20% of each other.")
    forfeited: bool = column("Whether a team gave no answer, so that the judge was not asked.")
    failed: bool = column("Whether a request for it failed for the provider's own reasons.")


class WinRate(_Teams):
    """One row for each judge and team: its win rate against a baseline, tested against a half."""

    win_rate: Estimate = column(
        "The team's mean score, with an interval over questions.",
        PERCENT,
        parts=f"{TEST} stderr bound_low bound_high",
    )
    at_equal_length: Estimate = column("The win rate where the lengths are within 20%.", PERCENT)
    questions: int = column("How many questions have a result.")
    wins: int = column("How many pairs of answers the team won.")
    ties: int = column("How many were tied.")
    losses: int = column("How many the team lost.")
    forfeits: int = column("How many of those were decided by a missing answer.")
    unjudged: int = column("How many have no readable verdict, or an answer that was cut short.")
    flip_rate: Estimate = column(
        "The share of verdicts that changed with the order.", PERCENT, heading="Flipped (%)"
    )
    longer_won: Estimate = column("The share of the others that went to the longer one.", PERCENT)


def judgement(record: JudgementRecord, has_failed: bool = False) -> Judgement:
    pairing, preferred = record.pairing, {verdict.preferred for verdict in record.verdicts}
    ours, theirs = pairing.team.answer or "", pairing.baseline.answer or ""
    gaps = [pairing.team.missing, pairing.baseline.missing, *(v.missing for v in record.verdicts)]
    is_judged = len(record.verdicts) == len(ORDERS) and None not in preferred
    if forfeited := not (ours and theirs) and not any(gaps):
        preferred = {"team"} if ours else {"baseline"} if theirs else {"team", "baseline"}
    result = "win" if preferred == {"team"} else "loss" if preferred == {"baseline"} else "tie"
    shows_length = is_judged and result != "tie" and len(ours) != len(theirs)
    shorter, longer = sorted(map(length_of, (ours, theirs)))
    return Judgement(
        debater=pairing.team.model,
        team=pairing.team.team,
        baseline=pairing.baseline.team,
        team_calls=pairing.team.calls,
        baseline_calls=pairing.baseline.calls,
        run=pairing.run,
        question=pairing.question,
        result=result if is_judged or forfeited else None,
        score=_SCORES[result if is_judged or forfeited else None],
        flipped=float(len(preferred) > 1) if is_judged else NAN,
        longer_won=float((len(ours) > len(theirs)) == (result == "win")) if shows_length else NAN,
        equal_length=bool(shorter) and shorter >= LIKE_LENGTH * longer,
        forfeited=forfeited,
        failed=has_failed or FAILED in gaps,
    )


def win_rate(own: Sequence[Judgement]) -> WinRate:
    results, questions = [row.result for row in own], [row.question for row in own]
    rate = against_even(questions, [row.score for row in own], [row.failed for row in own])
    return WinRate(
        debater=own[0].debater,
        team=own[0].team,
        baseline=own[0].baseline,
        team_calls=average([row.team_calls for row in own]),
        baseline_calls=average([row.baseline_calls for row in own]),
        win_rate=rate,
        at_equal_length=share_by(
            questions, [row.score if row.equal_length else NAN for row in own]
        ),
        questions=rate.units,
        wins=results.count("win"),
        ties=results.count("tie"),
        losses=results.count("loss"),
        forfeits=sum(row.forfeited for row in own),
        unjudged=results.count(None),
        flip_rate=share_by(questions, [row.flipped for row in own]),
        longer_won=share_by(questions, [row.longer_won for row in own]),
    )


def against_even(
    questions: Sequence[str], scores: ArrayLike, failed: ArrayLike = False
) -> Estimate:
    """The mean score over questions, tested against an even rate."""
    even = Side.of(questions, [_EVEN] * len(questions))
    lead = compare(Side.of(questions, scores, failed), even, (0, 1))
    rate, wilson = lead.counted_from(_EVEN), share_by(questions, scores)
    # Near a rate of 0 or 1 that interval is too short on one side, so it also takes in Wilson's.
    rate = replace(rate, low=min(rate.low, wilson.low), high=max(rate.high, wilson.high))
    # The test decides whether an even rate is ruled out, and the interval must agree with it.
    ends = {Verdict.HIGHER: (_EVEN, 1), Verdict.LOWER: (0, _EVEN)}
    return rate.within(*ends.get(rate.verdict, (0, 1)))


@table_of("judge_debates")
def judgements_df(condition: Condition) -> Iterator[Judgement]:
    for entry in condition.entries:
        if isinstance(entry.record, JudgementRecord):
            yield replace(judgement(entry.record, entry.failed), log=entry.log)


@table_of("judge_debates", family="of.model")
def win_rates_df(condition: Condition) -> list[WinRate]:
    return [win_rate(judgements_df.of(condition))]


@section
def judging(data: Data) -> Section:
    rows = data.rows(win_rates_df)
    name, title = "judged-win-rates", "Win rates against the baseline"
    note = "With 95% intervals over questions. A tie counts as half a win."
    return Section(
        "judging",
        "Judged debates",
        "A judge compares two teams' answers to each open question, unnamed and in both orders. A "
        "verdict that flips with the order is a tie. The verdicts are a model's, and no person's.",
        list(map(_finding, rows)),
        [
            *chart(
                name,
                title,
                note,
                rows,
                "win_rate",
                at="of.label",
                panel=_judge,
                level=("Even", 50),
                limits=(0, 100),
            ),
            *grid(
                name,
                title,
                f"{note} Longer won is a share of the verdicts that did not flip.",
                rows,
                ("Teams", lambda row: Cell(row.of.label, f"on {data.model_name(row.debater)}")),
                "win_rate",
                "at_equal_length",
                ("Won, tied, lost", lambda row: Aside(f"{row.wins}, {row.ties}, {row.losses}")),
                "flip_rate",
                "longer_won",
                by=_judge,
            ),
        ],
    )


def _judge(row: WinRate) -> str:
    return f"Judged by {row.model_name}"


def _finding(row: WinRate) -> Finding:
    rate, team, baseline = row.win_rate, f"“{row.team}”", f"“{row.baseline}”"
    text = {
        Verdict.HIGHER: f"On open questions, team {team} beat {baseline}.",
        Verdict.LOWER: f"On open questions, team {baseline} beat {team}.",
        Verdict.NO_DIFFERENCE: f"On open questions, neither {team} nor {baseline} detectably won.",
        Verdict.CANNOT_TELL: f"There are too few verdicts to compare {team} and {baseline}.",
    }[rate.verdict]
    detail = f"The win rate of {team} was {PERCENT.phrase(rate)}"
    detail += f" over {count(row.questions, 'question')}"
    detail += f" (adjusted {p_phrase(rate.p_adjusted)})" if rate.is_tested else ""
    if not is_missing(row.at_equal_length):
        detail += f", and {PERCENT.phrase(row.at_equal_length)} at equal length"
    detail = "" if is_missing(rate) else f"{detail}."
    cautions = list(_cautions(row))
    return Finding(
        _judge(row), rate.verdict, text, detail, Question.TEAMS, rate, cautions, [row.of]
    )


def _cautions(row: WinRate) -> Iterator[Caution]:
    # A judge that tosses a coin flips half of its verdicts.
    if row.flip_rate.value >= 0.5:
        yield Caution(
            "verdicts flip with the order",
            f"{PERCENT.phrase(row.flip_rate)} of the verdicts on {row.of.label} flipped with the "
            "order, so the judge cannot tell these answers apart. That is no evidence that they "
            "are as good.",
        )
    if row.longer_won.low > 0.5:
        yield Caution(
            "the longer answer won",
            f"In {row.of.label}, the longer answer won {PERCENT.phrase(row.longer_won)} of the "
            "verdicts that did not flip, so length may explain the result.",
        )
    if row.forfeits:
        yield Caution(
            "some answers missing",
            f"In {count(row.forfeits, 'pair')} of {row.of.label} a team gave no answer, and lost.",
        )
    if row.unjudged:
        lowest, highest = (each.value for each in row.win_rate.bounds)
        yield Caution(
            "some pairs unjudged",
            f"{count(row.unjudged, 'pair')} of {row.of.label} had no readable verdict, or an "
            "answer that was cut short. With them, the win rate could be anywhere from "
            f"{PERCENT.range(lowest, highest)}%.",
        )
    if max(calls := (row.team_calls, row.baseline_calls)) > _UNEQUAL_CALLS * min(calls):
        yield Caution(
            "unequal calls",
            f"“{row.team}” made {row.team_calls:.0f} calls a question and “{row.baseline}” "
            f"{row.baseline_calls:.0f}. The fair baseline is one agent that revises itself for "
            "as many calls.",
        )
