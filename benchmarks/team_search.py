"""How often the search finds the best of 5,984 simulated teams, and at what budget it fails.

    python benchmarks/team_search.py [SEARCHES]

The product's own algorithm and verdict run on the agents of error_rate_cases/team_agents.py.
"""

import sys

import numpy as np
from error_rate_cases.debates import lead
from error_rate_cases.team_agents import BASE, BEST, GAINS, TEAMS, Agents, design

from inspect_persona._team_search.algorithm import choose_finalist

BUDGET = 360_000
SMALLER_BUDGETS = (180_000, 90_000, 45_000)
# The even spread is tried with each of these numbers of teams, and its best result is shown.
EVEN_TEAMS = (64, 256, 1024)


def searched(random, case, budget, seed):
    """The finalist's true gain, whether it won, its sealed accuracy's error, and the calls."""
    agents, sizes = Agents(random, case), design(budget, seed)
    finalist = choose_finalist(sizes, agents)
    ours, theirs = agents.confirm(finalist, sizes.sealed)
    gain, reported = agents.gain(finalist), ours.mean()
    return gain, lead(ours, theirs).verdict == "higher", reported - BASE - gain, agents.calls


def spread_evenly(random, case, count):
    """The true gain of the best of some random teams, and the error of its own score.

    It shares first answers as the search does, and keeps nothing back for a confirmation.
    """
    agents, teams = Agents(random, case), TEAMS[random.choice(len(TEAMS), count, replace=False)]
    questions = BUDGET // design(BUDGET, 0).calls_per_question(teams)
    correct = agents.debate(teams.repeat(questions, axis=0), np.tile(np.arange(questions), count))
    scores = correct.reshape(count, questions).mean(axis=1)
    gain = agents.gain(teams[scores.argmax()])
    return gain, scores.max() - BASE - gain


def near_best(gains):
    return f"{np.mean(gains >= BEST - 0.02):.0%}"


def points(values):
    return f"{100 * values.mean():+.1f} ± {100 * values.std() / np.sqrt(len(values)):.1f}"


def main(searches):
    def run(case, budget):
        random = np.random.default_rng(0)
        return np.array([searched(random, case, budget, seed) for seed in range(searches)]).T

    print(
        "| Case | Within 2 points of the best | Winner declared | True gain | Error of the "
        "reported accuracy | Most calls | Even spread: true gain | Even spread: error |"
    )
    print("|---" * 8 + "|")
    for case in GAINS:
        (gains, wins, errors, calls), random = run(case, BUDGET), np.random.default_rng(1)
        spreads = (
            np.array([spread_evenly(random, case, count) for _ in range(searches)]).T
            for count in EVEN_TEAMS
        )
        even_gains, even_errors = max(spreads, key=lambda each: each[0].mean())
        print(
            f"| {case} | {near_best(gains) if gains.any() else '–'} | {wins.mean():.1%} | "
            f"{points(gains)} | {points(errors)} | {calls.max():,.0f} | {points(even_gains)} | "
            f"{points(even_errors)} |",
            flush=True,
        )
    cases = list(GAINS)[1:]
    print(f"\n| Budget | {' | '.join(cases)} |\n" + "|---" * 4 + "|")
    for budget in SMALLER_BUDGETS:
        shares = (near_best(run(case, budget)[0]) for case in cases)
        print(f"| {budget:,} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
