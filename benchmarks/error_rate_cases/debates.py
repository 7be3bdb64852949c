"""Differences between teams, with and without lost debates, the detectable size, and replays."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
from lean_protocol import recorded_debates

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, data_file, rate
from inspect_persona._debate.dynamics import replayed_outcomes
from inspect_persona._debate.outcomes import ACCURACY, MEASURES, Unfinished, outcome
from inspect_persona._debate.tables import COMPARED, detectable
from inspect_persona._stats.comparison import corrected

POWER = (0.77, 0.85)
FAILURES = 0.02


def rows(**columns):
    values = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [SimpleNamespace(**dict(zip(columns, row, strict=True))) for row in values]


def losing(debates, lost, failed=True):
    """The debates, of which some are cut short, by a failed request or else by a limit."""
    return [
        Unfinished(d.question, failed) if gone else d for d, gone in zip(debates, lost, strict=True)
    ]


def marked(marks):
    """Debates from their marks, in which NaN is a failed request."""
    return losing(rows(question=np.arange(len(marks)), correct=marks), np.isnan(marks))


def lead(ours, theirs):
    return ACCURACY.difference(marked(ours), marked(theirs))


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def simulated_team(random, drawn, ease):
    """Three agents who do better on easy questions, and tend to end where the others do."""
    ease = ease[drawn]
    right = random.binomial(3, ease)
    to_right = random.binomial(3 - right, random.beta(1 + right, 3 - right + 1) * 0.6)
    to_wrong = random.binomial(right, random.beta(4 - right, 1 + right) * 0.6)
    began, ended = right >= 2, right + to_right - to_wrong >= 2
    return rows(
        question=drawn.astype(str),
        correct=ended,
        output_tokens=random.lognormal(7 - ease, 0.4),
        wrong_to_right=to_right,
        initially_wrong=3 - right,
        right_to_wrong=to_wrong,
        initially_right=right,
        team_wrong_to_right=ended & ~began,
        team_initially_wrong=~began,
        team_right_to_wrong=began & ~ended,
        team_initially_right=began,
    )


def equal_teams(random, pool, runs):
    """Each team is better on some questions than the other, and equal over all possible ones."""
    difficulty = random.normal(0.6, 1.5, pool)
    drawn = np.concatenate([random.choice(pool, 50, replace=False) for _ in range(runs)])
    eases = (1 / (1 + np.exp(-difficulty - random.normal(0, 0.7, pool))) for _ in range(2))
    return [simulated_team(random, drawn, ease) for ease in eases]


def intact(random, measure, pool=2000, runs=1):
    return MEASURES[measure].difference(*equal_teams(random, pool, runs))


def at_random(random, sides, share=FAILURES):
    return [losing(side, random.random(len(side)) < share) for side in sides]


def with_failures(random, measure):
    return MEASURES[measure].difference(*at_random(random, equal_teams(random, 2000, 1)))


def with_selective_losses(random, measure, failed):
    """One team loses half of the debates in which the measure is below its mean."""
    ours, theirs = equal_teams(random, 2000, 1)
    counts, totals = MEASURES[measure].terms(ours)
    lost = (counts < totals * counts.sum() / totals.sum()) & (random.random(len(ours)) < 0.5)
    return MEASURES[measure].difference(losing(ours, lost, failed), theirs)


def power_with_failures(better, measure):
    """The cases of one real difference: its power intact, with failures, and what those cost."""

    def trial(random):
        sides = better(random)
        studies = sides, at_random(random, sides)
        return [MEASURES[measure].difference(*each).verdict == "higher" for each in studies]

    return failure_cases(f"A better team's {measure}", trial)


def failure_cases(name, trial, trials=400):
    """From a trial that says whether an effect was found without failures, and with 2% of them.

    Only the loss has a promised limit. The two powers must be high enough for a loss to show.
    """

    @cache
    def powers(trials):
        random = np.random.default_rng(0)
        return np.mean([trial(random) for _ in range(trials)], axis=0)

    return [
        Case(name, "power", (0.5, 1), lambda _, n: powers(n)[0], trials),
        Case(f"{name}, 2% fail", "power", (0.5, 1), lambda _, n: powers(n)[1], trials),
        Case(
            f"{name}, lost to 2% failing",
            "power lost",
            (-1, 0.1),
            lambda _, n: -np.diff(powers(n))[0],
            trials,
        ),
    ]


def more_accurate(random):
    draws = random.random(100)
    return [
        marked(1.0 * side)
        for side in (draws < 0.7, (draws > 0.05) & (draws < 0.55) | (draws > 0.95))
    ]


def wordier(random):
    tokens = random.lognormal(6, 0.4, (2, 50)) + np.array([[120], [0]])
    return [rows(question=np.arange(50), output_tokens=side) for side in tokens]


def more_open_minded(random):
    wrong = random.integers(4, size=(2, 50))
    changed = random.binomial(wrong, [[0.55], [0.3]])
    return [
        rows(question=np.arange(50), wrong_to_right=count, initially_wrong=total)
        for count, total in zip(changed, wrong, strict=True)
    ]


@cache
def real_debates(model):
    """Five runs on each of 100 questions, by question."""
    records = recorded_debates(data_file(f"recorded/debates_{model}.jsonl"))
    questions = dict.fromkeys(record.question for record in records)
    return [[each for each in records if each.question == question] for question in questions]


@cache
def real_outcomes(model):
    return [list(map(outcome, runs)) for runs in real_debates(model)]


def split_team(random, measure):
    """One real team against itself: two of each question's runs against two others."""
    halves = [], []
    for runs in real_outcomes(random.choice(["gpt-3.5-turbo", "llama-3-8b"])):
        for place, run in enumerate(random.permutation(len(runs))[:4]):
            halves[place % 2].append(runs[run])
    return MEASURES[measure].difference(*halves)


@cache
def real_replays(stop):
    records = [record for runs in real_debates("gpt-3.5-turbo") for record in runs]
    outcomes = replayed_outcomes(records)
    return outcomes[stop, "majority"], outcomes["never", "majority"]


def replay_is_covered(random, stop):
    """The truth is the change over all recorded debates, of which a study draws 100."""
    replayed, as_run = real_replays(stop)
    truth = np.mean([a.correct - b.correct for a, b in zip(replayed, as_run, strict=True)])
    drawn = random.integers(len(as_run), size=100)
    studied = (
        [side[n]._replace(question=str(place)) for place, n in enumerate(drawn)]
        for side in (replayed, as_run)
    )
    return covers(ACCURACY.difference(*studied), truth)


def gain_is_found(random, questions, disagreement, tests):
    """A null study names a size. Do new studies find a gain of that size, on top of the noise?

    A study that names none promises nothing, and has no outcome here.
    """

    def study(gain):
        # Where the questions run out, a gain takes over those that the other team would have won.
        losses, draws = min(disagreement, 1 - gain) / 2, random.random(questions)
        sides = [marked(1.0 * side) for side in (draws < losses + gain, draws > 1 - losses)]
        found = ACCURACY.difference(*sides)
        return sides, corrected([found, *[replace(found, p=1)] * (tests - 1)])[0]

    while (null := study(0))[1].is_detected:
        pass
    size = detectable(ACCURACY, *null[0], null[1], tests)
    return [] if np.isnan(size) else [study(size)[1].verdict == "higher" for _ in range(5)]


def extra_tokens_are_found(random, questions):
    def study(extra):
        ids, tokens = np.arange(questions), random.lognormal(6, 0.4, (2, questions))
        sides = (rows(question=ids, output_tokens=side) for side in (tokens[0] + extra, tokens[1]))
        return MEASURES["output_tokens"].difference(*sides)

    return study(detectable(MEASURES["output_tokens"], [], [], study(0))).is_detected


def false_verdicts(name, estimate, trials=500, **options):
    trial = rate(lambda random: estimate(random, **options).is_detected)
    return Case(
        f"Teams' {options['measure']}, {name}", "false positives", FALSE_POSITIVES, trial, trials
    )


CASES = []
for measure in (name for name in COMPARED if name != "total_tokens"):
    CASES += [
        false_verdicts("50 questions, 2% fail", with_failures, measure=measure),
        false_verdicts(
            "half of one's low debates fail",
            with_selective_losses,
            300,
            measure=measure,
            failed=True,
        ),
    ]
for measure in ("accuracy", "output_tokens", "correct_change_rate"):
    CASES += [
        false_verdicts("4 runs of 50 out of 60", intact, measure=measure, pool=60, runs=4),
        false_verdicts("recorded debates split in two", split_team, measure=measure),
    ]
CASES += [
    false_verdicts("50 questions", intact, 1000, measure="accuracy"),
    false_verdicts(
        "a limit ends half of one's wrong debates",
        with_selective_losses,
        measure="accuracy",
        failed=False,
    ),
    Case(
        "Teams' accuracy, 50 questions",
        "coverage",
        COVERAGE,
        rate(lambda random: covers(intact(random, "accuracy"), 0)),
        500,
    ),
    *power_with_failures(more_accurate, "accuracy"),
    *power_with_failures(wordier, "output_tokens"),
    *power_with_failures(more_open_minded, "correct_change_rate"),
    *(
        Case(
            f"Detectable accuracy, {questions} questions, {disagreement:.0%} differ, {tests} tests",
            "power",
            POWER,
            rate(gain_is_found, questions=questions, disagreement=disagreement, tests=tests),
            trials=300,
        )
        for questions, disagreement, tests in (
            *((12, 0.2, 1), (12, 0.35, 1), (20, 0.35, 3), (30, 0.2, 1)),
            *((50, 0.02, 1), (100, 0.15, 10)),
        )
    ),
    Case(
        "Detectable tokens, 50 questions",
        "power",
        POWER,
        rate(extra_tokens_are_found, questions=50),
        1500,
    ),
    *(
        Case(
            f"Change under the replayed rule {stop}",
            "coverage",
            COVERAGE,
            rate(replay_is_covered, stop=stop),
            300,
        )
        for stop in ("vote of 3", "lean", "unanimous")
    ),
]
