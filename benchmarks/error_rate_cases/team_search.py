"""A search's winners and traits' contributions, and the power that `plan` promises."""

import numpy as np
from inspect_persona._team_search.tables import sealed_difference

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate
from error_rate_cases.team_agents import BASE, EASE, PROFILES, Agents, design
from inspect_persona._stats.differences import paired_difference
from inspect_persona._team_search import plan as sizes
from inspect_persona._team_search.algorithm import choose_finalist
from inspect_persona._team_search.results import contributions

BUDGET = 20_000
PROMISED = (0.75, 0.85)


def _searched(random, case):
    agents, sized = Agents(random, case), design(BUDGET, int(random.integers(2**31)))
    return agents, choose_finalist(sized, agents), sized.sealed


def false_winner(random):
    agents, finalist, sealed = _searched(random, "All teams equal")
    return sealed_difference(*agents.confirm(finalist, sealed)).low > 0


def contributions_are_covered(random, case):
    agents = _searched(random, case)[0]
    teams, questions, correct = agents.rungs[1]
    # Member 0 is high on every trait, and these five are each low on one.
    truths = [agents.gains[0, 0, 0] - agents.gains[0, 0, low] for low in (16, 8, 4, 2, 1)]
    found = contributions(PROFILES[teams].sum(axis=1) / 2, questions, correct)
    return [each.low <= truth <= each.high for each, truth in zip(found, truths, strict=True)]


def false_contribution(random):
    return np.logical_not(contributions_are_covered(random, "All teams equal"))


def planned_teams(gain):
    """Two teams meet questions of varying ease, and the better one rescues some wrong answers."""
    disagreement = 2 * EASE[0] * EASE[1] / (sum(EASE) * (sum(EASE) + 1))
    questions = sizes.questions_needed(gain, disagreement, 0.8, 1)

    def trial(random):
        ease = random.beta(*EASE, questions)
        sides = random.random((2, questions)) < [ease + gain * (1 - ease) / (1 - BASE), ease]
        rows = (
            [{"question": str(n), "correct": c} for n, c in enumerate(s)] for s in sides.tolist()
        )
        return sealed_difference(*rows).low > 0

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
        return np.mean([paired_difference(*pair, rounded=True).p <= 0.01 for pair in pairs])

    return measure


CASES = [
    Case(
        "A search of equal teams has a winner",
        "false positives",
        (0, 0.05),
        rate(false_winner),
        400,
        0,
    ),
    Case(
        "A trait contributes to equal teams",
        "false positives",
        FALSE_POSITIVES,
        rate(false_contribution),
        400,
        0,
    ),
    Case(
        "A trait's contribution to a team",
        "coverage",
        COVERAGE,
        rate(contributions_are_covered, case="Additive traits"),
        200,
        0,
    ),
    *(
        Case(f"The planned questions find {points} points", "power", PROMISED, trial, 1000, 0)
        for points in (5, 10, 20)
        for trial in [planned_teams(points / 100)]
    ),
    *(
        Case(f"The planned epochs find {name}", "power", PROMISED, planned_personas(*own), 1000, 0)
        for name, own in {
            "0.3 on 24 items": (0.3, sizes.Noise(24, 0.3, 0.5, 0.1)),
            "0.5 on 8 items, in noisy sessions": (0.5, sizes.Noise(8, 0.2, 0.4, 0.3)),
        }.items()
    ),
]
