"""A search's winners and traits' contributions, and the power that `plan` promises."""

from functools import cache

import numpy as np

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate
from error_rate_cases.debates import FAILURES, failure_cases, lead
from error_rate_cases.team_agents import BASE, EASE, PROFILES, TEAMS, Agents, design
from inspect_persona._search.ledger import is_failing
from inspect_persona._stats.comparison import Side, compare, corrected
from inspect_persona._team_search import plan as sizes
from inspect_persona._team_search.algorithm import choose_finalist
from inspect_persona._team_search.results import contributions

BUDGET = 20_000
PROMISED = (0.75, 0.85)


def intact(random, marks):
    return marks


def at_random(random, marks):
    return np.where(random.random(marks.shape) < FAILURES, np.nan, marks)


def wins(finalist, none):
    """The verdict on the sealed marks. A team that fails too often stops the search instead."""
    stops = any(is_failing(np.isnan(side).tolist()) for side in (finalist, none))
    return not stops and lead(finalist, none).verdict == "higher"


def false_winner(random, lose):
    # The sealed questions are new, so among equal teams it does not matter which is the finalist.
    agents = Agents(random, "All teams equal")
    return wins(*lose(random, agents.confirm(TEAMS[0], design(BUDGET, 0).sealed)))


def finalists_wrong_answers(share):
    def lose(random, marks):
        marks[0, (marks[0] == 0) & (random.random(marks.shape[1]) < share)] = np.nan
        return marks

    return lose


def true_winner(random):
    agents = Agents(random, "One persona")
    marks = agents.confirm(TEAMS[agents.gain(TEAMS).argmax()], 300)
    return wins(*marks), wins(*at_random(random, marks))


def first_rung(random, case, budget=BUDGET):
    """The agents, and the features, questions and marks of a search's first rung."""
    agents = Agents(random, case)
    teams, questions = _first_rung(budget, int(random.integers(10)))
    return agents, PROFILES[teams].sum(axis=1) / 2, questions, agents.debate(teams, questions)


@cache
def _first_rung(budget, seed):
    agents = Agents(np.random.default_rng(0), "All teams equal")
    choose_finalist(design(budget, seed), agents)
    return agents.rungs[1][:2]


def contributions_are_covered(random):
    agents, *rung = first_rung(random, "Additive traits")
    # Member 0 is high on every trait, and these five are each low on one.
    truths = [agents.gains[0, 0, 0] - agents.gains[0, 0, low] for low in (16, 8, 4, 2, 1)]
    return [e.low <= truth <= e.high for e, truth in zip(contributions(*rung), truths, strict=True)]


def false_contribution(random, lose):
    _, features, questions, marks = first_rung(random, "All teams equal")
    found = contributions(features, questions, lose(random, marks, features), True)
    return any(each.is_detected for each in corrected(found))


def extraverts_wrong_answers(random, marks, features):
    is_lost = (marks == 0) & (features[:, 0] > 0) & (random.random(len(marks)) < 0.2)
    return np.where(is_lost, np.nan, marks)


def true_contribution(random):
    """Each extravert rescues a fifth of the wrong answers.

    With 20,000 calls the first rung has five questions, on which even that is rarely found.
    """
    _, features, questions, marks = first_rung(random, "All teams equal", 90_000)
    marks = np.maximum(marks, random.random(len(marks)) < 0.2 * (features[:, 0] + 1.5))
    studies = (
        contributions(features, questions, each, True) for each in (marks, at_random(random, marks))
    )
    return [corrected(found)[0].verdict == "higher" for found in studies]


def planned_teams(gain):
    """Two teams meet questions of varying ease, and the better one rescues some wrong answers."""
    disagreement = 2 * EASE[0] * EASE[1] / (sum(EASE) * (sum(EASE) + 1))
    questions = sizes.questions_needed(gain, disagreement, 0.8, 1)

    def trial(random):
        ease = random.beta(*EASE, questions)
        sides = random.random((2, questions)) < [ease + gain * (1 - ease) / (1 - BASE), ease]
        return lead(*1.0 * sides).verdict == "higher"

    return rate(trial)


def planned_personas(difference, noise):
    """The share of studies that find it, at the epochs that `plan` gives."""

    def measure(random, trials):
        epochs = sizes.epochs_needed(difference, noise, 0.8, 5)
        items = random.normal(size=noise.items)
        items = noise.item_sd * (items - items.mean()) / items.std(ddof=1)

        def side(means):
            shifts = random.normal(0, noise.session_sd, (epochs, 1))
            return means + shifts + random.normal(0, noise.answer_sd, (epochs, noise.items))

        pairs = ((side(items + difference), side(0)) for _ in range(trials))
        return np.mean(
            [compare(*map(Side.of_sessions, pair), rounded=True).p <= 0.01 for pair in pairs]
        )

    return measure


CASES = [
    *(
        Case(
            f"A search of equal teams has a winner{name}",
            "false positives",
            limits,
            rate(false_winner, lose=lose),
            600,
        )
        for name, limits, lose in (
            ("", (0, 0.05), intact),
            (", 2% fail", (0, 0.05), at_random),
            (
                ", a tenth of the finalist's wrong debates fail",
                FALSE_POSITIVES,
                finalists_wrong_answers(0.1),
            ),
            (", half of them fail", FALSE_POSITIVES, finalists_wrong_answers(0.5)),
        )
    ),
    *failure_cases("A finalist 8 points ahead wins on 300 sealed questions", true_winner, 400),
    *(
        Case(
            f"Any trait contributes to equal teams{name}",
            "false positives",
            FALSE_POSITIVES,
            rate(false_contribution, lose=lose),
            300,
        )
        for name, lose in (
            ("", lambda random, marks, _: marks),
            (", 2% fail", lambda random, marks, _: at_random(random, marks)),
            (", a fifth of extraverts' wrong debates fail", extraverts_wrong_answers),
        )
    ),
    *failure_cases("A trait's real contribution, 90,000 calls", true_contribution, 100),
    Case(
        "A trait's contribution to a team",
        "coverage",
        COVERAGE,
        rate(contributions_are_covered),
        200,
    ),
    *(
        Case(f"The planned questions find {points} points", "power", PROMISED, trial, 1000)
        for points in (5, 10, 20)
        for trial in [planned_teams(points / 100)]
    ),
    *(
        Case(f"The planned epochs find {name}", "power", PROMISED, planned_personas(*own), 1000)
        for name, own in {
            "0.3 on 24 items": (0.3, sizes.Noise(24, 0.3, 0.5, 0.1)),
            "0.5 on 8 items, in noisy sessions": (0.5, sizes.Noise(8, 0.2, 0.4, 0.3)),
        }.items()
    ),
]
