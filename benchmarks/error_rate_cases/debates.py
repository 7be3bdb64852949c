"""Differences between teams, the detectable size, replayed rules, and a judge's win rate."""

from functools import cache

import numpy as np
from lean_protocol import recorded_debates
from scipy.stats import norm

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, data_file, rate
from inspect_persona._debate.dynamics import replayed_outcomes
from inspect_persona._debate.outcomes import MEASURES, outcome, team_difference
from inspect_persona._judging.results import win_rate
from inspect_persona._stats.power import detectable_mean, detectable_share

POWER = (0.77, 0.85)
ACCURACY = MEASURES["accuracy"]


def rows(**columns):
    values = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def simulated_team(random, drawn, ease):
    """Three agents who do better on easy questions, and tend to end where the others do."""
    ease = ease[drawn]
    right = random.binomial(3, ease)
    to_right = random.binomial(3 - right, random.beta(1 + right, 3 - right + 1) * 0.6)
    to_wrong = random.binomial(right, random.beta(4 - right, 1 + right) * 0.6)
    return rows(
        question=drawn.astype(str),
        correct=right + to_right - to_wrong >= 2,
        output_tokens=random.lognormal(7 - ease, 0.4),
        wrong_to_right=to_right,
        initially_wrong=3 - right,
        right_to_wrong=to_wrong,
        initially_right=right,
    )


def equal_teams(random, measure, pool, runs):
    """Each team is better on some questions than the other, and equal over all possible ones."""
    difficulty = random.normal(0.6, 1.5, pool)
    drawn = np.concatenate([random.choice(pool, 50, replace=False) for _ in range(runs)])
    eases = (1 / (1 + np.exp(-difficulty - random.normal(0, 0.7, pool))) for _ in range(2))
    return team_difference(*(simulated_team(random, drawn, e) for e in eases), MEASURES[measure])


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
    return team_difference(*halves, MEASURES[measure])


@cache
def real_replays(stop):
    records = [record for runs in real_debates("gpt-3.5-turbo") for record in runs]
    outcomes = replayed_outcomes(records)
    return outcomes[stop, "majority"], outcomes["never", "majority"]


def replay_is_covered(random, stop):
    """The truth is the change over all recorded debates, of which a study draws 100."""
    replayed, as_run = real_replays(stop)
    truth = np.mean([a["correct"] - b["correct"] for a, b in zip(replayed, as_run, strict=True)])
    drawn = random.integers(len(as_run), size=100)
    studied = (
        [side[n] | {"question": str(place)} for place, n in enumerate(drawn)]
        for side in (replayed, as_run)
    )
    return covers(team_difference(*studied, ACCURACY), truth)


def gain_is_found(random, questions, disagreement, tests):
    """A null study names a size. Does a new study find a gain of that size, on top of the noise?"""

    def study(gain):
        draws, ids = random.random(questions), np.arange(questions)
        sides = draws < disagreement / 2 + gain, draws > 1 - disagreement / 2
        return team_difference(*(rows(question=ids, correct=side) for side in sides), ACCURACY)

    while (null := study(0)).p * tests <= 0.05:
        pass
    return study(detectable_share(null, tests)).p * tests <= 0.05


def extra_tokens_are_found(random, questions):
    def study(extra):
        ids, tokens = np.arange(questions), random.lognormal(6, 0.4, (2, questions))
        sides = (rows(question=ids, output_tokens=side) for side in (tokens[0] + extra, tokens[1]))
        return team_difference(*sides, MEASURES["output_tokens"])

    return study(detectable_mean(study(0), 1)).p <= 0.05


def judged(random, questions, runs, quality, bias):
    """The estimate, for a judge that sees each question's own gap through noise and a bias."""
    gaps = np.repeat(random.normal(quality, 1, questions), runs)
    first, second = (gaps + lean + random.normal(0, 1, len(gaps)) > 0 for lean in (bias, -bias))
    scores = (first.astype(float) + second) / 2
    ids = np.repeat(np.arange(questions), runs)
    return win_rate(rows(question=ids, score=scores, result=["judged"] * len(scores)))


def win_rate_is_covered(random, questions, quality):
    # Each order is won with the chance that a normal of variance 2 is above zero.
    truth = np.mean(norm.cdf((quality + np.array([0.5, -0.5])) / np.sqrt(2)))
    return covers(judged(random, questions, 1, quality, 0.5), truth)


def null_cases(name, estimate, truth=0, **options):
    """The false positives and the coverage of an estimate where nothing differs."""
    return [
        Case(
            name,
            "false positives",
            FALSE_POSITIVES,
            rate(lambda r: estimate(r, **options).p <= 0.05),
        ),
        Case(name, "coverage", COVERAGE, rate(lambda r: covers(estimate(r, **options), truth))),
    ]


CASES = []
for measure in ("accuracy", "output_tokens", "correct_change_rate", "incorrect_change_rate"):
    name = f"Teams' {measure}"
    few = null_cases(
        f"{name}, 50 simulated questions", equal_teams, measure=measure, pool=2000, runs=1
    )
    # Accuracy's rate lies within a point of its limit, which 1,000 trials cannot resolve.
    CASES += [case._replace(trials=6000) if measure == "accuracy" else case for case in few]
    CASES += null_cases(
        f"{name}, 4 runs of 50 out of 60", equal_teams, measure=measure, pool=60, runs=4
    )
    # Reading the recorded replies takes too long for the tests.
    real = null_cases(f"{name}, recorded debates split in two", split_team, measure=measure)
    CASES += [case._replace(quick=0) for case in real]
CASES += [
    Case(
        f"Detectable accuracy, {questions} questions, {disagreement:.0%} differ, {tests} tests",
        "power",
        POWER,
        rate(gain_is_found, questions=questions, disagreement=disagreement, tests=tests),
        trials=2000,
        quick=60 * (questions < 100),
    )
    for questions, disagreement, tests in (
        *((30, 0.1, 1), (50, 0.02, 1), (50, 0.15, 1), (50, 0.3, 3)),
        *((100, 0.05, 3), (200, 0.15, 10), (500, 0.1, 1)),
    )
]
CASES += [
    Case(
        "Detectable tokens, 50 questions",
        "power",
        POWER,
        rate(extra_tokens_are_found, questions=50),
        2000,
    ),
    *(
        Case(
            f"Change under the replayed rule {stop}",
            "coverage",
            COVERAGE,
            rate(replay_is_covered, stop=stop),
            quick=0,
        )
        for stop in ("vote of 3", "lean", "unanimous")
    ),
    *null_cases("Win rate, 12 questions", judged, 0.5, questions=12, runs=1, quality=0, bias=0.5),
    *null_cases(
        "Win rate, 5 runs of 12 questions", judged, 0.5, questions=12, runs=5, quality=0, bias=0
    ),
    *null_cases(
        "Win rate, a judge biased by order", judged, 0.5, questions=50, runs=1, quality=0, bias=2
    ),
    *(
        Case(
            f"Win rate of a better team, {questions} questions",
            "coverage",
            COVERAGE,
            rate(win_rate_is_covered, questions=questions, quality=1.5),
            trials=4000,
        )
        for questions in (12, 50)
    ),
]
