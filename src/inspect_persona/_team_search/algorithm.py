"""Which teams a search tries. It knows no model, so simulated agents can drive it too.

A member is a row of `Design.traits`, a team is a sorted row of members, and a question is a number.
"""

import math
from dataclasses import dataclass
from itertools import chain, combinations_with_replacement

import numpy as np

from inspect_persona._search.race import Numbers, Play, Race, crossed, ranked
from inspect_persona._stats.estimates import Array

FEWEST_QUESTIONS = 30
_FEWEST_SEALED = 20
_MOST_SEALED = 1000
_FEWEST_DEBATES = 32
# The finalist, `none`, `different` and the vote.
SEALED_TEAMS = 4
# These shares and sizes were chosen on the simulations of benchmarks/team_search.py.
_SEALED_SHARE = 0.3
_FIRST_RUNG_SHARE = 0.4
_TEAMS_PER_QUESTION = 64
_SHORTLISTED = 1 / 8


@dataclass(frozen=True)
class Design:
    """The sizes of a search.

    Attributes:
        traits: Members by traits, from -1 to 1 for a profile, and 0 where a trait is unspecified.
        debate_calls: The calls of a debate that never stops early and needs no retry.
        questions: How many there are, the sealed ones included.
    """

    traits: Array
    size: int
    debate_calls: int
    questions: int
    budget: int
    seed: int

    @property
    def possible_teams(self) -> int:
        return math.comb(len(self.traits) + self.size - 1, self.size)

    @property
    def least_budget(self) -> int:
        return (_FEWEST_SEALED * SEALED_TEAMS + _FEWEST_DEBATES) * self.debate_calls

    @property
    def sealed(self) -> int:
        """How many questions are kept for the confirmation."""
        affordable = int(_SEALED_SHARE * self.budget / (SEALED_TEAMS * self.debate_calls))
        return max(_FEWEST_SEALED, min(affordable, _MOST_SEALED, self.questions // 2))

    def calls_per_question(self, teams: Numbers) -> int:
        """What these teams pay for one question. A copy of a member gives its first answer once."""
        first_answers = int(_counts(teams, len(self.traits)).max(axis=0).sum())
        # A plain vote takes no further call, but its sample still takes time and disk.
        return first_answers + len(teams) * max(self.debate_calls - self.size, 1)


def choose_finalist(design: Design, play: Play) -> Numbers:
    """Debate a sample of teams, draw up a shortlist, and halve it until one team is left.

    It uses the questions from 0 up, each in one rung only, and never the last `design.sealed`.
    """
    unsealed, everyone = design.questions - design.sealed, _all_teams(design)
    reserve = design.sealed * SEALED_TEAMS * design.debate_calls
    race = Race(play, units=unsealed, budget=design.budget, reserve=reserve)
    allowance = _FIRST_RUNG_SHARE * race.left
    sample, rows, questions, expected = _first_rung(design, everyone, allowance, unsealed // 2)
    leads = race.heat(sample, rows, questions, expected, allowance)
    shortlist = _shortlist(design, everyone, sample, leads)
    finalist: Numbers = race.halve(shortlist, design.calls_per_question)[0]
    return finalist


def _all_teams(design: Design) -> Numbers:
    teams = combinations_with_replacement(range(len(design.traits)), design.size)
    return np.fromiter(chain.from_iterable(teams), np.intp).reshape(-1, design.size)


def _first_rung(
    design: Design, everyone: Numbers, allowance: float, available: int
) -> tuple[Numbers, Numbers, Numbers, int]:
    """The sample of teams, each debate's row in it and its question, and the expected calls.

    Blocks of teams meet different questions. A member's first answers are shared within a block,
    so with a single block the model of the members would rest on a few questions' luck.
    """
    debates = allowance / max(design.debate_calls - design.size + 0.6, 1)
    each = min(max(4, round(math.sqrt(debates / 20))), available)
    sample = _balanced(design, everyone, max(2, int(debates / each)))
    count = max(1, min(len(sample) // _TEAMS_PER_QUESTION, available // each))
    blocks = np.array_split(np.arange(len(sample)), count)
    price = sum(design.calls_per_question(sample[block]) for block in blocks)
    each = max(1, min(int(allowance / price), available // count))
    pairs = [crossed(block, np.arange(each) + n * each) for n, block in enumerate(blocks)]
    rows, questions = np.hstack(pairs)
    return sample, rows, questions, each * price


def _balanced(design: Design, everyone: Numbers, count: int) -> Numbers:
    """Distinct teams, in which all members take about as many seats."""
    # Unlike numpy's newer generators this one never changes, so an upgrade spoils no resume.
    random, members = np.random.RandomState(design.seed), len(design.traits)
    deals = random.rand(design.size, 2 * min(count, len(everyone)) // members + 1, members)
    dealt = np.sort(deals.argsort().reshape(design.size, -1).T)
    return _distinct(count, dealt, everyone[random.permutation(len(everyone))[:count]])


def _distinct(count: int, *lists: Numbers) -> Numbers:
    return np.array(list(dict.fromkeys(map(tuple, np.vstack(lists).tolist())))[:count])


def _counts(teams: Numbers, members: int) -> Array:
    counts = np.zeros((len(teams), members))
    np.add.at(counts, (np.arange(len(teams))[:, None], teams), 1)
    return counts


def _features(design: Design, teams: Numbers) -> Array:
    traits = design.traits[teams]
    return np.hstack([_counts(teams, len(design.traits)), traits.sum(axis=1), traits.std(axis=1)])


def _shortlist(design: Design, everyone: Numbers, sample: Numbers, leads: Array) -> Numbers:
    """In turn, the best team by a ridge model of all teams and the best that was observed."""
    from sklearn.linear_model import RidgeCV

    count = max(round(_SHORTLISTED * len(sample)), min(8, len(sample) // 2), 2)
    model = RidgeCV(alphas=np.logspace(-1, 4, 11)).fit(_features(design, sample), leads)
    by_model, by_score = (
        teams[ranked(scores)[:count]]
        for teams, scores in (
            (everyone, model.predict(_features(design, everyone))),
            (sample, leads),
        )
    )
    return _distinct(count, np.stack([by_model, by_score], axis=1).reshape(-1, design.size))
