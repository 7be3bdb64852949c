"""Tables of turns and teams, and the paired differences between teams."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from inspect_persona._core.arguments import one_of
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._debate.outcomes import (
    ACCURACY,
    MEASURES,
    Measure,
    Outcome,
    TeamRow,
    Unfinished,
    debates_df,
    given_debates,
    plainness,
    team_table,
)
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._results import (
    CI,
    PAIRED,
    PERCENT,
    POINTS,
    Estimate,
    Row,
    Verdict,
    column,
    correct,
    is_missing,
    table,
)
from inspect_persona._stats.comparison import MIN_MODELS, bounded, over_models
from inspect_persona._stats.estimates import NAN, Missing, average, spread
from inspect_persona._stats.power import POWER, detectable_gain, detectable_mean

ALL_MODELS = "all models"
COMPARED = [name for name, measure in MEASURES.items() if measure.compared_as]


class TurnRow(TeamRow):
    """One row for each turn."""

    run: int
    epoch: int
    question: str
    round: int = column("The round. Round 0 holds the independent first answers.")
    agent: int = column("The agent's number in its team, from 1. A judge is 0.")
    persona: str
    answer: str | None = column("The answer. It is empty where the reply could not be read.")
    correct: float = column("Whether the answer is right. An unreadable one is not.")
    missing: str | None
    confidence: float = column("The confidence that the reply states, from 0 to 1.")
    text: str | None = column("The reply, without its thinking.")
    seat: int = column("The number that the agent's peers knew it by.")
    saw: tuple[int, ...] = column("The agents whose replies the turn was shown.")
    role: str = column("agent, or judge or writer for the call that gave the team's answer.")
    agent_model: str = column("The model that really answered.")
    attempts: int
    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    truncated: bool = column("Whether the reply was cut off at a cap on tokens.")
    cap_lifted: bool = column("Whether the reply needed more than the default cap, and got it.")
    temperature_sent: bool | None = column("Whether the provider was sent the temperature.")
    wording: str | None = column("The checksum of the built-in prompts, if the log has one.")


@team_table
def turns_df(team: Condition) -> Iterator[TurnRow]:
    for row, record in zip(debates_df.of(team), team.debates, strict=True):
        for turn in record.all_turns:
            own: dict[str, Any] = vars(turn) | {
                "seat": turn.place,
                "saw": tuple(turn.saw or ()),
                "confidence": NAN if turn.confidence is None else turn.confidence,
            }
            yield TurnRow(
                log=row.log,
                run=row.run,
                epoch=row.epoch,
                question=row.question,
                correct=record.is_right(turn.answer),
                role=record.settings["decision"] if turn is record.verdict else "agent",
                agent_model=own.pop("model"),
                wording=record.settings.get("debate_wording_checksum"),
                **own,
            )


class TeamMeasure(TeamRow):
    """One row for each team and measure."""

    measure: str = column("What is measured, such as accuracy.")
    value: Estimate = column(
        "The measure pooled over all questions, and clustered by question.",
        PERCENT,
        parts=f"{CI} stderr",
    )
    run_mean: float = column("Its mean over runs, as the thesis reports it.")
    run_sd: float = column("Its standard deviation over runs.")
    runs: int = column("How many draws of questions there were.")
    debates: int = column("How many debates the row pools.")
    unfinished: int = column("How many more an error or a limit cut short. They are not wrong.")
    agents: int = column("The size of the team.")
    rounds: int = column("The most rounds after the first answers.")


@team_table
def teams_df(team: Condition) -> Iterator[TeamMeasure]:
    outcomes = debates_df.of(team)
    for name, measure in MEASURES.items():
        runs = measure.by_run(outcomes)
        yield TeamMeasure(
            measure=name,
            value=measure.over(outcomes),
            run_mean=average(runs),
            run_sd=spread(runs),
            runs=len(runs),
            debates=len(outcomes),
            unfinished=len(team.derived(_asked)) - len(outcomes),
            agents=team.settings["agents"],
            rounds=team.settings["rounds"],
        )


class Subject(TeamRow):
    """One row for each team and subject."""

    subject: str = column("The questions' subject.")
    debates: int = column("How many debates the row pools.")
    accuracy: Estimate = column("The share of them that the team got right.", PERCENT)


@team_table
def subjects_df(team: Condition) -> Iterator[Subject]:
    subjects = group_by(debates_df.of(team), lambda row: row.subject or "unknown")
    for subject, own in sorted(subjects.items()):
        yield Subject(subject=subject, debates=len(own), accuracy=ACCURACY.over(own))


class TeamDifference(Row):
    """One row for each pair of teams on one model, and for each such pair over several models."""

    dataset: str | None
    measure: str = column("What is compared, such as accuracy.")
    team: str = column("The team, named by its condition.")
    baseline: str
    also_differ_in: str = column("The settings, beside the personas, that could explain a gap.")
    difference: Estimate = column("The team's measure less the baseline's.", POINTS, parts=PAIRED)
    questions: int = column("How many debates both teams were given.", heading="Debates paired")
    unpaired: int = column("How many only one was given. They are left out.")
    models: int = column("How many models the row pools.", default=1)
    note: str
    detectable: float = column(
        "Where none is shown, the smallest true difference that would have been.", default=NAN
    )
    power: float = column("The chance of finding the detectable difference.", default=NAN)


def _lack_of_pairs(study: Study) -> str:
    if not study.debates:
        return "No teams are compared, since the logs hold no finished debate."
    return (
        "No teams are compared, since no model ran two of them; run another team on the same "
        "model and questions, such as team=none."
    )


@table(if_empty=_lack_of_pairs, variants=[{"measure": name} for name in COMPARED])
def compare_teams(
    study: Study, measure: str = "accuracy", *, baseline: str | None = None
) -> Iterator[TeamDifference]:
    """One row for each pair of teams on the same model: `team` less `baseline`.

    Debates are paired by run and question, and clustered by question. One that an error or a limit
    cut short is missing, and a verdict must hold whatever it would have been. `p_adjusted` is
    Holm's over the model's rows. A pair that ran on several models has a last row, `all models`,
    for the mean of their differences.

    Args:
        logs: A log, a path, a folder, or a list of them.
        measure: Any `measure` of `teams_df`.
        baseline: Compare every other team with this one only.
    """
    measure, labels = one_of("measure", measure, MEASURES), [each.label for each in study.debates]
    if baseline is not None and baseline not in labels:
        raise InputError(f'baseline is "{baseline}"; use one of: {"; ".join(labels)}.')
    alike = defaultdict(list)
    # Within a pair the earlier one is the baseline.
    ordered = sorted(study.debates, key=lambda c: (c.model, c.label != baseline, plainness(c)))
    for teams in group_by(ordered, lambda team: team.model).values():
        pairs = [pair for pair in combinations(teams, 2) if baseline in (None, pair[0].label)]
        rows = correct([_compare(study, team, base, measure) for base, team in pairs], "difference")
        tests = sum(row.difference.is_tested for row in rows)
        for (base, team), row in zip(pairs, rows, strict=True):
            if row.difference.verdict is Verdict.NO_DIFFERENCE:
                sides = _paired(team, base)
                row.detectable = detectable(MEASURES[measure], *sides, row.difference, tests)
                row.power = NAN if is_missing(row.detectable) else POWER
            if not is_missing(row.difference):
                alike[_apart_from_model(base), _apart_from_model(team)].append(row)
        yield from rows
    yield from correct([_across(own) for own in alike.values() if len(own) > 1], "difference")


def detectable(
    measure: Measure, ours: Sequence[Any], theirs: Sequence[Any], found: Estimate, tests: int = 1
) -> float:
    """The smallest true difference that these pairs of debates would show four times in five."""
    if not (measure.is_share and found.is_tested):
        return detectable_mean(found, tests)
    pairs = (
        (getattr(each, measure.counted, NAN) for each in pair)
        for pair in zip(ours, theirs, strict=True)
    )
    disagree = any(abs(own - other) > 0 for own, other in pairs)
    # Repeats of a question average some disagreement away, which the standard error shows. If the
    # teams are equal, the difference that was seen is part of it.
    variance = (found.units - 1) * found.stderr**2 + found.value**2
    return detectable_gain(found.units, min(variance, 1) if disagree else 0, tests)


def _asked(team: Condition) -> dict[tuple[int, int, str], Outcome | Unfinished]:
    """Every debate that a team was given, by its run, epoch and question."""
    ended = {(row.run, row.epoch, row.question): row for row in debates_df.of(team)}
    return {
        key: ended.get(key) or Unfinished(record.question, has_failed)
        for key, (record, has_failed) in given_debates(team).items()
    }


def _paired(team: Condition, baseline: Condition) -> tuple[list[Any], list[Any]]:
    ours, theirs = team.derived(_asked), baseline.derived(_asked)
    shared = sorted(ours.keys() & theirs.keys())
    return [ours[key] for key in shared], [theirs[key] for key in shared]


def _compare(study: Study, team: Condition, baseline: Condition, measure: str) -> TeamDifference:
    ours, theirs = _paired(team, baseline)
    if unpaired := len(team.derived(_asked)) + len(baseline.derived(_asked)) - 2 * len(ours):
        study.note(
            f"{team.label} and {baseline.label} on {team.model} did not meet the same questions: "
            f"{len(ours)} debates are paired, and {unpaired} are left out."
        )
    estimate = MEASURES[measure].difference(ours, theirs) if ours else Estimate()
    others = (
        name.removeprefix("--")
        for name in team.settings | baseline.settings
        if team.settings.get(name) != baseline.settings.get(name)
        and not name.endswith(("checksum", "prompts", "calibrated"))
    )
    return TeamDifference(
        of=team,
        dataset=team.settings.get("dataset"),
        measure=measure,
        team=team.label,
        baseline=baseline.label,
        also_differ_in=", ".join(others),
        difference=estimate,
        questions=len(ours),
        unpaired=unpaired,
        note=_why_unsettled(team, baseline, len(ours), estimate),
    )


def _why_unsettled(team: Condition, baseline: Condition, pairs: int, estimate: Estimate) -> str:
    if estimate.verdict is not Verdict.CANNOT_TELL:
        return ""
    if estimate.is_tested and (team.unfinished or baseline.unfinished):
        return "unfinished debates could explain or hide a difference; retry the log"
    if estimate.is_tested:
        return "missing answers or counts could explain or hide a difference"
    if not pairs:
        return "no questions in common; use the same dataset and seed"
    if not is_missing(estimate):
        return "too few questions to test; run more"
    if "open" in (team.debates[0].kind, baseline.debates[0].kind):
        return "open answers are neither right nor wrong; run judge_debates"
    return "the measure is undefined for one of the teams"


def _apart_from_model(team: Condition) -> str:
    """What a team must keep to be the same team on another model. A calibration is per model."""
    own = ("-M ", "prompts") if team.settings["calibrated"] else ("-M ",)
    kept = [item for item in sorted(team.settings.items()) if not item[0].startswith(own)]
    return repr((team.name, kept))


def _across(rows: list[TeamDifference]) -> TeamDifference:
    """The mean of one pair's differences over models, with the exact sign-flip test."""
    first, gaps = rows[0].of, [row.difference.missing for row in rows if row.difference.missing]
    mean, lowest, highest = (
        over_models([each.value for each in estimates])
        for estimates in zip(*((r.difference, *r.difference.bounds) for r in rows), strict=True)
    )
    ours, theirs = (average([each.answered[side] for each in gaps]) for side in (0, 1))
    missing = Missing(lowest, highest, (ours, theirs), any(each.sides_differ for each in gaps))
    entries = [entry for row in rows for entry in row.of.entries]
    return replace(
        rows[0],
        of=Condition(first.task, "", ALL_MODELS, first.name, {}, first.label, entries=entries),
        difference=bounded(mean, missing),
        questions=sum(row.questions for row in rows),
        unpaired=sum(row.unpaired for row in rows),
        models=len(rows),
        note=f"too few models to test; run {MIN_MODELS}" if len(rows) < MIN_MODELS else "",
        detectable=NAN,
        power=NAN,
    )
