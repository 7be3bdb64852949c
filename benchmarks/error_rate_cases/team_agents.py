"""Simulated teams of three from the 32 profiles, whose true accuracies are known.

The constants are those of 1,000 recorded MMLU debates of GPT-3.5 and Llama-3-8B: 61.5% of first
answers were right, two first answers to one question differed in that 16.7% of the time, and
`AFTER_DEBATE` is the chance of a right majority at the end, by the number of right first answers.
"""

from itertools import combinations_with_replacement, product

import numpy as np
from scipy.stats import betabinom

from inspect_persona._team_search.algorithm import Design

EASE = (0.334, 0.209)
AFTER_DEBATE = np.array([0.03, 0.392, 0.607, 0.992])
BASE = float(betabinom.pmf(range(4), 3, *EASE) @ AFTER_DEBATE)
PROFILES = np.array(list(product((1.0, -1.0), repeat=5)))
TEAMS = np.array(list(combinations_with_replacement(range(32), 3)))
NO_PERSONA = 32
MMLU_QUESTIONS = 14_042
BEST = 0.08


def design(budget, seed):
    """A search with the thesis's protocol: first answers and three rounds, so 12 calls."""
    return Design(PROFILES, 3, 12, MMLU_QUESTIONS, budget, seed)


def _equal(random):
    return np.zeros(len(TEAMS))


def _additive(random):
    """Every trait matters equally, so only 6 teams are within 2 points of the best."""
    return BEST * PROFILES[TEAMS].sum(axis=1) @ random.choice([-1, 1], 5) / 15


def _one_persona(random):
    return BEST * (random.integers(32) == TEAMS).any(axis=1)


def _unrelated(random):
    return BEST * (random.permutation(len(TEAMS)) < 60)


GAINS = {
    "All teams equal": _equal,
    "Additive traits": _additive,
    "One persona": _one_persona,
    "60 unrelated teams": _unrelated,
}


class Agents:
    """Plays debates for `choose_finalist`, and counts their calls."""

    def __init__(self, random, case):
        self.random, self.calls, self.rungs = random, 0, {}
        self.gains = np.zeros((NO_PERSONA + 1,) * 3)
        self.gains[tuple(TEAMS.T)] = GAINS[case](random)

    def gain(self, team):
        return self.gains[tuple(team.T)]

    def __call__(self, rung, teams, questions, ceiling):
        correct = self.debate(teams, questions)
        self.rungs[rung] = teams, questions, correct
        return correct, self.calls

    def debate(self, teams, questions):
        """Each call meets new questions. Within it, teams share their members' first answers."""
        random, questions = self.random, questions - questions.min()
        ease = random.beta(*EASE, questions.max() + 1)
        copies = np.tril(teams[:, :, None] == teams[:, None, :], -1).sum(axis=2)
        openers = (questions[:, None] * (NO_PERSONA + 1) + teams) * 3 + copies
        paid, index = np.unique(openers, return_inverse=True)
        first = random.random(len(paid)) < ease[paid // (3 * (NO_PERSONA + 1))]
        self.calls += len(paid) + 9 * len(teams)
        chance = AFTER_DEBATE[first[index.reshape(teams.shape)].sum(axis=1)]
        # A gain rescues wrong answers and a loss spoils right ones, whatever the question.
        gain = self.gain(teams)
        chance = chance + gain * np.where(gain > 0, (1 - chance) / (1 - BASE), chance / BASE)
        return 1.0 * (random.random(len(teams)) < chance)

    def confirm(self, finalist, count):
        """The marks of the finalist and of `none` on the sealed questions."""
        teams = np.repeat([finalist, [NO_PERSONA] * 3], count, axis=0)
        correct = self.debate(teams, np.tile(np.arange(count), 2)).reshape(2, count)
        # `different` and the vote take no part in the verdict, but are paid for.
        self.calls += count * (12 + 9)
        return correct
