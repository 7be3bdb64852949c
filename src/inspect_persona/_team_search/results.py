"""What a search found: the sealed result, the traits' contributions, and the teams by rung."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from inspect_persona._core.grouping import group_by
from inspect_persona._debate.outcomes import ACCURACY, Unfinished
from inspect_persona._debate.tables import detectable
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._logs.conditions import Condition
from inspect_persona._results import (
    CI,
    PAIRED,
    PERCENT,
    POINTS,
    TENTHS,
    Caution,
    Data,
    Estimate,
    Finding,
    Question,
    Row,
    Section,
    Verdict,
    chart,
    column,
    correct,
    count,
    differences,
    grid,
    grouped,
    is_missing,
    missing_answers,
    section,
    table_of,
)
from inspect_persona._search.ledger import confirmation
from inspect_persona._search.race import Numbers, centred
from inspect_persona._stats.comparison import bounded
from inspect_persona._stats.estimates import NAN, Array, Missing, average, clustered
from inspect_persona._team_search.algorithm import SEALED_TEAMS
from inspect_persona._team_search.task import BASELINE, FINALIST, SearchRecord

_PARTS = (FINALIST, BASELINE, "different", "vote")
_TEAMS_SHOWN = 5


def _trials(search: Condition) -> list[SearchRecord]:
    return search.records(SearchRecord.KEY)


def _failed(search: Condition) -> set[str]:
    """The samples that a request ended, for the provider's own reasons."""
    return {entry.sample[0] for entry in search.entries if entry.failed}


class _Tried(Row):
    team: str
    questions: int = column("The questions whose debate finished, on which the figures rest.")


class TeamInRung(_Tried):
    """One row for each rung of a search and each team in it."""

    rung: int = column("The stage, from 1. After the first, each has half the teams of the last.")
    search_score: float = column(
        "The share that the team got right in that rung. Teams were chosen for these scores, so "
        "it is no estimate of accuracy.",
        PERCENT,
        heading="Score in the search (%)",
    )
    calls_paid: int = column("The team's calls, less the first answers that another had paid for.")


@table_of(_trials)
def search_rungs_df(search: Condition) -> list[TeamInRung]:
    raced = group_by((r for r in _trials(search) if not r.part), lambda r: (r.rung, r.team))
    rows = [
        TeamInRung(
            rung=rung,
            team=team,
            questions=sum(not record.missing for record in own),
            search_score=average([NAN if r.correct is None else r.correct for r in own]),
            calls_paid=sum(record.calls_paid for record in own),
        )
        for (rung, team), own in raced.items()
    ]
    return sorted(rows, key=lambda row: (row.rung, -np.nan_to_num(row.search_score), row.team))


class TeamTried(TeamInRung):
    """One row for each team that a search tried, in the last rung that it reached."""

    finalist: bool = column("Whether the team went to the confirmation on the sealed questions.")


@table_of(_trials)
def search_df(search: Condition) -> list[TeamTried]:
    finalist = next((record.team for record in _trials(search) if record.part == FINALIST), None)
    rows = [
        TeamTried(
            team=own[-1].team,
            questions=own[-1].questions,
            rung=own[-1].rung,
            search_score=own[-1].search_score,
            calls_paid=sum(row.calls_paid for row in own),
            finalist=own[0].team == finalist,
        )
        for own in grouped(search_rungs_df.of(search), "team")
    ]
    return sorted(
        rows, key=lambda r: (not r.finalist, -r.rung, -np.nan_to_num(r.search_score), r.team)
    )


class Contribution(Row):
    """One row for each trait that varies among a search's teams."""

    trait: str
    contribution: Estimate = column(
        "The change in a team's accuracy when one member is high on the trait instead of low.",
        POINTS,
        heading="Contribution (points)",
        parts=f"{CI} p p_adjusted verdict bound_low bound_high",
    )
    questions: int = column("The questions of the first rung, on which the figures rest.")


@table_of(_trials)
def search_traits_df(search: Condition) -> Sequence[Contribution]:
    # From the first rung alone, since the teams of later ones were chosen for their scores.
    first = [
        record for record in _trials(search) if record.rung == 1 and record.missing != "budget"
    ]
    if all(record.missing for record in first):
        return []
    roles, failed = sorted({role for record in first for role in record.roles}), _failed(search)
    features = np.array([[*r.traits, *map(r.roles.count, roles)] for r in first], dtype=float)
    # A member who is high instead of low moves the sum of signs by two.
    features[:, : len(BIG_FIVE)] /= 2
    names, questions = np.unique([record.question for record in first], return_inverse=True)
    marks = np.array([record.correct for record in first], dtype=float)
    slopes = contributions(features, questions, marks, np.array([r.id in failed for r in first]))
    rows = [
        Contribution(trait=trait, contribution=slope, questions=len(names))
        for trait, slope in zip(BIG_FIVE, slopes, strict=False)
        if not is_missing(slope)
    ]
    return correct(rows, "contribution")


def contributions(
    features: Array, questions: Numbers, marks: Array, failed: NDArray[np.bool_] | bool = False
) -> list[Estimate]:
    """Each feature's slope within questions, with the others held fixed.

    As in any comparison, a missing mark takes its least favourable value, unless its request
    `failed` and the share that is missing does not depend on the feature.
    """
    gaps, estimates = np.isnan(marks), []
    for feature in range(features.shape[1]):
        given, _ = _slope(features, questions, marks, feature)
        if gaps.any() and given.is_tested:
            answering, own = _slope(features, questions, 1.0 - gaps, feature)
            is_open = gaps & (answering.is_detected | ~np.asarray(failed))
            lowest, highest = (
                _slope(features, questions, np.where(is_open, is_right, marks), feature)[0]
                for is_right in (own < 0, own > 0)
            )
            answered = average(~gaps[own > 0]), average(~gaps[own < 0])
            given = bounded(given, Missing(lowest, highest, answered, answering.is_detected))
        estimates.append(given)
    return estimates


def _slope(features: Array, groups: Numbers, values: Array, feature: int) -> tuple[Estimate, Array]:
    """One slope over the known values, and the part of its feature that nothing else explains.

    Teams share a question's first answers, so the error is clustered by question. A feature that
    never varies apart from the others has no estimate.
    """

    def unexplained(values: Array, by: Array) -> Array:
        rest: Array = values - by @ np.linalg.lstsq(by, values)[0]
        return rest

    known = ~np.isnan(values)
    questions = np.unique(groups[known], return_inverse=True)[1]
    within = np.column_stack([centred(each, questions) for each in features[known].T])
    outcome = centred(values[known], questions)
    own = unexplained(within[:, feature], np.delete(within, feature, axis=1))
    if (weight := float(own @ own)) < 1e-9:
        return Estimate(), own
    errors = np.bincount(questions, own * unexplained(outcome, within)) / weight
    estimate = clustered(float(own @ outcome) / weight, errors)
    # Debates that all end alike measure no error.
    return estimate if estimate.stderr > 0 else Estimate(estimate.value), own


class Sealed(_Tried):
    """One row for the finalist and each control on the sealed questions, once those have ended."""

    part: str = column("The finalist, or one of its controls: none, different or vote.")
    accuracy: Estimate = column("The share of the sealed questions that it got right.", PERCENT)
    difference: Estimate = column(
        "The finalist's accuracy less this team's, on the same questions.",
        POINTS,
        heading="The finalist's lead (points)",
        parts=PAIRED.replace(" p_adjusted", ""),
    )
    detectable: float = column("The smallest true lead that would be shown four times in five.")
    calls: float = column("The mean calls for a question.", TENTHS, heading="Calls a question")
    winner: bool = column("Whether this is the finalist, and it beat having no personas.")


@table_of(_trials)
def search_result_df(search: Condition) -> Iterator[Sealed]:
    trials, failed = _trials(search), _failed(search)
    if not (parts := confirmation(trials, SEALED_TEAMS * trials[0].settings["sealed"])):
        return
    begun = {
        part: {
            r.question: r if r.finished else Unfinished(r.question, r.id in failed)
            for r in own
            if r.missing != "budget"
        }
        for part, own in parts.items()
    }
    leads = {FINALIST: (Estimate(), NAN)}
    for part in _PARTS[1:]:
        shared = [question for question in begun[FINALIST] if question in begun[part]]
        ours, theirs = ([begun[side][question] for question in shared] for side in (FINALIST, part))
        lead = ACCURACY.difference(ours, theirs)
        leads[part] = lead, detectable(ACCURACY, ours, theirs, lead)
    # A finalist without personas is the baseline itself, and can beat it only by luck.
    has_persona = any(name.partition("@")[0] != "none" for name in parts[FINALIST][0].members)
    has_won = has_persona and leads[BASELINE][0].verdict is Verdict.HIGHER
    for part, (lead, size) in leads.items():
        ended = [record for record in parts[part] if not record.missing]
        yield Sealed(
            part=part,
            team=parts[part][0].team,
            questions=len(ended),
            accuracy=ACCURACY.over(ended),
            difference=lead,
            detectable=size,
            calls=average([record.calls_made for record in ended]),
            winner=has_won and part == FINALIST,
        )


def conclusion(rows: Sequence[Sealed]) -> tuple[Verdict, list[str]]:
    """Whether a search has a winner, and its sealed rows in sentences, the answer first."""
    if not rows:
        text = "The search is unfinished, so it has no result; run the same command again."
        return Verdict.CANNOT_TELL, [text]
    finalist, none, different, vote = rows
    if is_missing(none.difference):
        text = "No sealed question was debated by both the finalist and the control."
        return Verdict.CANNOT_TELL, [text]
    verdict = Verdict.NO if none.difference.is_detected else Verdict.NO_DIFFERENCE
    answer = "No team beat having no personas"
    if finalist.winner:
        verdict, answer = Verdict.YES, f"{finalist.team} beat having no personas."
    elif none.difference.verdict is Verdict.CANNOT_TELL or is_missing(none.detectable):
        verdict = Verdict.CANNOT_TELL
        answer += ", but too few debates ended to show a gain."
    else:
        answer += (
            ". The smallest gain of the finalist that the run would have found four times in five "
            f"is {100 * none.detectable:.1f} points."
        )
    result = (
        f"On {count(finalist.questions, 'sealed question')} the finalist, {finalist.team}, scored "
        f"{PERCENT.phrase(finalist.accuracy)}: {POINTS.phrase(none.difference)} against no "
        "personas."
    )
    others = (different, "the team “different”"), (vote, f"an independent {vote.team}")
    leads = [
        f"{POINTS.phrase(row.difference)} against {name}"
        for row, name in others
        if not is_missing(row.difference)
    ]
    return verdict, [answer, result, *[f"It was {', and '.join(leads)}."] * bool(leads)]


@section
def team_search(data: Data) -> Section:
    searches, traits = filter(_trials, data.study.conditions), data.rows(search_traits_df)
    name, title = "search-traits", "What each trait contributes"
    note = (
        "The change in a team's accuracy when one member is high on the trait instead of low. "
        "From the first rung, with 95% intervals clustered by question."
    )
    rungs = grouped(data.rows(search_rungs_df), "of", "rung")
    sizes = {(own[0].of, own[0].rung): count(len(own), "team") for own in rungs}
    return Section(
        "team_search",
        "Team search",
        "The best of many noisy scores is mostly luck. So the finalist debates questions that were "
        "sealed before the search, and only those figures are its accuracy.",
        [finding for search in searches for finding in _findings(data, search)],
        [
            *grid(
                "search-result",
                "The sealed result",
                "With 95% intervals. The verdict rests on one test that was fixed in advance, "
                "against none, so it is not adjusted as the comparisons of all pairs of teams are.",
                data.rows(search_result_df),
                ("Team", lambda row: row.team + " (finalist)" * (row.part == FINALIST)),
                *("accuracy", "difference", "questions", "calls"),
            ),
            *chart(name, title, note, traits, "contribution", at="trait", level=("No effect", 0)),
            *grid(name, title, note, traits, "trait", "contribution"),
            *grid(
                "search-rungs",
                "Teams by rung",
                f"The best {_TEAMS_SHOWN} of each rung; the export has them all. Teams were chosen "
                "for these scores, and questions differ between rungs and within the first, so the "
                "scores are no estimates of accuracy.",
                [row for own in rungs for row in own[:_TEAMS_SHOWN]],
                *("team", "questions", "search_score"),
                by=lambda row: f"{row.who}: rung {row.rung}, {sizes[row.of, row.rung]}",
            ),
        ],
    )


def _findings(data: Data, search: Condition) -> Iterator[Finding]:
    who, trials, sealed = data.who(search), _trials(search), data.rows(search_result_df, of=search)
    verdict, (answer, *figures) = conclusion(sealed)
    tried, settings = len(data.rows(search_df, of=search)), search.settings
    figures.append(
        f"It tried {tried:,} of {count(settings['possible_teams'], 'team')}, and used "
        f"{sum(each.calls_paid for each in trials):,} of {count(settings['budget'], 'call')}."
    )
    cautions = missing_answers(((f"the lead over {r.team}", r.difference) for r in sealed), POINTS)
    if skipped := sum(record.missing == "budget" for record in trials):
        text = (
            f"{count(skipped, 'debate')} did not start, since format retries used up their calls."
        )
        cautions.append(Caution("the budget ran out before some debates", text))
    lead = sealed[1].difference if sealed else None
    yield Finding(who, verdict, answer, " ".join(figures), Question.TEAMS, lead, cautions, [search])
    if traits := data.rows(search_traits_df, of=search):
        what = "accuracy when a member is high instead of low"
        question = Question.TEAMS if any(row.contribution.is_detected for row in traits) else None
        yield differences(who, what, traits, "trait", value="contribution", question=question)
