"""A judge's win rates."""

import numpy as np
from scipy.stats import norm

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, POWER, Case, rate
from inspect_persona._judging.results import against_even


def failing(scores):
    return 0.02


def judged(random, questions, runs=1, quality=0.0, bias=0.5, loses=None):
    """The win rate, for a judge that sees each question's own gap through noise and a bias."""
    gaps = np.repeat(random.normal(quality, 1, questions), runs)
    first, second = (gaps + lean + random.normal(0, 1, len(gaps)) > 0 for lean in (bias, -bias))
    scores = (first.astype(float) + second) / 2
    if loses:
        scores[random.random(len(scores)) < loses(scores)] = np.nan
    failed = np.isnan(scores) & (loses is failing)
    return against_even(np.repeat(np.arange(questions), runs), scores, failed)


def has_winner(random, **study):
    return judged(random, **study).is_detected


def is_covered(random, quality=0.0, bias=0.5, **study):
    # Each order is won with the chance that a normal of variance 2 is above zero.
    truth = np.mean(norm.cdf((quality + np.array([bias, -bias])) / np.sqrt(2)))
    found = judged(random, quality=quality, bias=bias, **study)
    return found.low <= truth <= found.high


NULLS = {
    "Win rate, 12 questions": {"questions": 12},
    "Win rate, 5 runs of 12 questions": {"questions": 12, "runs": 5, "bias": 0},
    "Win rate, a judge biased by order": {"questions": 50, "bias": 2},
}
GAPS = {
    "half of the losses are unreadable": lambda scores: 0.5 * (scores == 0),
    "2% of verdicts fail": failing,
}

CASES = [
    *(
        Case(name, kind, limits, rate(trial, **study))
        for name, study in NULLS.items()
        for kind, limits, trial in (
            ("false positives", FALSE_POSITIVES, has_winner),
            ("coverage", COVERAGE, is_covered),
        )
    ),
    *(
        Case(
            f"Win rate, 50 questions, {name}",
            "false positives",
            FALSE_POSITIVES,
            rate(has_winner, questions=50, loses=loses),
        )
        for name, loses in GAPS.items()
    ),
    *(
        Case(
            f"Win rate of a better team, {questions} questions",
            "coverage",
            COVERAGE,
            rate(is_covered, questions=questions, quality=1.5),
        )
        for questions in (12, 50)
    ),
    *(
        Case(name, "power", POWER, rate(has_winner, questions=50, quality=0.8, loses=loses))
        for name, loses in {
            "A team that wins 70% is found, 50 questions": None,
            "That team is found when 2% of verdicts fail": failing,
        }.items()
    ),
]
