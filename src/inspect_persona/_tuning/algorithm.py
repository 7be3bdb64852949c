"""Which prompts to try, and on what. It knows no model, so a simulation can drive it too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from inspect_persona._rating.check import LIKE_LENGTH
from inspect_persona._search.race import Numbers, Race
from inspect_persona._stats.estimates import NAN, Array, average
from inspect_persona._tuning.candidates import ORIGINAL, Candidate
from inspect_persona._voice.ratings import SCALE

LOWEST, HIGHEST = SCALE
FEWEST_SEALED, FEWEST_OPEN = 20, 10

_SEALED_BUDGET = 0.4
# What the rewriter is asked for in each generation, for the best prompt so far.
_ASKED = (*["rewrite"] * 4, "examples", "note")
_SHOWN_REPLIES = 5
_REMIND = 3
# The trials that one generation needs, and the replies that it takes to tell its candidates apart.
_FEWEST_TRIALS, _GENERATION_TRIALS, _GENERATION_REPLIES = 28, 40, 240
_MOST_GENERATIONS = 5
# In points of the scale: for each remedy, and for each unit of log length beyond equal length.
_REMEDY_COST, _LENGTH_COST = 0.04, 2.0
# A trait that seems to have suffered by less than this may only have been unlucky.
_TOLERATED_LOSS = 0.4


class Rated(NamedTuple):
    """One conversation under one prompt.

    Attributes:
        ratings: Turns by traits, with NaN for what is missing.
        failed: Where that says nothing about the prompt.
        words: Those of each reply.
        replies: What the rewriter may be shown of each turn.
    """

    ratings: Array
    failed: NDArray[np.bool_]
    words: Array
    replies: Sequence[Any]


class Request(NamedTuple):
    """A text that the rewriter is to write. `worst` has the parent's replies, with their turns."""

    kind: str
    parent: Candidate
    worst: list[tuple[int, Any]]


class World(Protocol):
    """What a search calls. `ceiling` is the total of calls at which nothing more may start."""

    @property
    def spent(self) -> int: ...

    def play(self, trials: Sequence[tuple[Candidate, int]], ceiling: int) -> list[Rated]:
        """Each candidate on a conversation. Past the last one, the numbers go round again."""

    def write(self, requests: Sequence[Request], ceiling: int) -> list[str | None]: ...


@dataclass(frozen=True)
class Design:
    """The sizes of a search.

    Attributes:
        wants: For each trait 1, -1 or 0.
        any_length: Whether a wanted trait is about length, so that replies may grow or shrink.
        open_calls: What each conversation that is not sealed takes, without retries.
        sealed_calls: The same for the sealed ones.
        turns: The mean length of a conversation.
        budget: The calls of the search and of the confirmation.
    """

    wants: Array
    any_length: bool
    open_calls: Sequence[int]
    sealed_calls: Sequence[int]
    turns: float
    budget: int

    @property
    def sealed(self) -> int:
        """How many of the sealed conversations the budget pays for."""
        affordable = 2 * np.cumsum(self.sealed_calls) <= _SEALED_BUDGET * self.budget
        return max(int(affordable.sum()), FEWEST_SEALED)

    @property
    def reserve(self) -> int:
        return 2 * sum(self.sealed_calls[: self.sealed])

    @property
    def calls(self) -> int:
        return math.ceil(average(self.open_calls))

    @property
    def least_budget(self) -> int:
        search = _FEWEST_TRIALS * self.calls + len(_ASKED)
        return 2 * sum(self.sealed_calls[:FEWEST_SEALED]) + search

    @property
    def generations(self) -> int:
        trials = (self.budget - self.reserve) / self.calls
        most = min(trials / _GENERATION_TRIALS, trials * self.turns / _GENERATION_REPLIES)
        return min(max(int(most), 1), _MOST_GENERATIONS)


def sealed_of(conversations: int) -> int:
    """How many of the user's own conversations are sealed. Too few are made up with others."""
    return max(conversations // 3, min(FEWEST_SEALED, 2 * conversations // 3))


def as_wanted(ratings: Array, wants: Array) -> Array:
    """The ratings of the traits with a `want`, turned so that more is better."""
    return np.where(wants < 0, LOWEST + HIGHEST - ratings, ratings)[:, wants != 0]


def choose_finalist(design: Design, world: World) -> Candidate | None:
    """The best candidate that the budget finds, or None if there was none to try."""
    return _Search(design, world).run()


class _Search:
    def __init__(self, design: Design, world: World) -> None:
        self._design, self._world, self._size = design, world, len(design.open_calls)
        self._candidates = [ORIGINAL]
        self._played: dict[Candidate, list[tuple[int, Rated]]] = {}
        self._originals: dict[int, Rated] = {}
        # A generation may go through the conversations twice, since a bot's replies vary.
        units = self._size * (2 * design.generations + 1)
        self._race = Race(self._play, units=units, budget=design.budget, reserve=design.reserve)

    def run(self) -> Candidate | None:
        design, race = self._design, self._race
        # The original meets the other conversations as soon as a candidate does.
        first = min(self._size, max(2, int(race.left / design.calls / 15)))
        zeros = np.zeros(first, np.intp)
        race.heat(zeros[:1], zeros, np.arange(first), first * design.calls, race.left / 3)
        best = zeros[:0]
        for left in range(design.generations, 0, -1):
            field = np.array([*best, *self._propose([self._candidates[n] for n in best])], np.intp)
            best = race.halve(field, self._price, keep=min(left, 2), share=1 / left)
        return self._candidates[best[0]] if best.size else None

    def _price(self, field: Numbers) -> int:
        return (len(field) + (len(self._originals) < self._size)) * self._design.calls

    def _propose(self, survivors: Sequence[Candidate]) -> range:
        """Add the next generation, and give its numbers."""
        best, second = (*survivors, ORIGINAL, ORIGINAL)[:2]
        parents = [best, second, *[best] * (len(_ASKED) - 2)]
        # Neighbouring requests see other replies, so that the rewrites differ.
        requests = [
            Request(kind, parent, self._worst(parent, n))
            for n, (kind, parent) in enumerate(zip(_ASKED, parents, strict=True))
        ]
        texts = self._world.write(requests, self._world.spent + int(self._race.left))
        written = zip(requests, texts, strict=True)
        changes: list[tuple[Candidate, dict[str, Any]]] = [
            (request.parent, {request.kind: text}) for request, text in written if text
        ]
        if every := min(_REMIND, math.ceil(self._design.turns) - 1):
            changes.append((best, {"remind": None if best.remind else every}))
        children = [best.joined(second), *(replace(parent, **own) for parent, own in changes)]
        known = len(self._candidates)
        self._candidates = list(dict.fromkeys([*self._candidates, *children]))
        return range(known, len(self._candidates))

    def _worst(self, parent: Candidate, offset: int) -> list[tuple[int, Any]]:
        replies = [
            (score, turn, rated.replies[turn])
            for _, rated in self._played.get(parent, [])
            for turn, score in enumerate(self._scores(rated))
            if not math.isnan(score)
        ]
        replies.sort(key=lambda each: each[0])
        step = 2 if len(replies) >= 4 * _SHOWN_REPLIES else 1
        shown = replies[offset % step :: step][:_SHOWN_REPLIES]
        return [(turn + 1, reply) for _, turn, reply in shown]

    def _scores(self, rated: Rated) -> Array:
        """Each turn's objective. A reply that does not count takes the worst, so it cannot pay."""
        wanted = as_wanted(rated.ratings, self._design.wants)
        scores = np.where(np.isnan(wanted), LOWEST, wanted).mean(axis=1)
        return np.where(rated.failed.any(axis=1), NAN, scores)

    def _play(self, _: int, numbers: Numbers, units: Numbers, ceiling: int) -> tuple[Array, int]:
        trials = [(self._candidates[n], int(unit)) for n, unit in zip(numbers, units, strict=True)]
        unseen = {unit % self._size: unit for _, unit in reversed(trials)}
        new = [(ORIGINAL, unit) for n, unit in unseen.items() if n not in self._originals]
        # By conversation, so that the candidates have met the same ones if the calls run out.
        every = sorted(dict.fromkeys([*new, *trials]), key=lambda each: each[1])
        found = dict(zip(every, self._world.play(every, ceiling), strict=True))
        for (candidate, unit), rated in found.items():
            self._played.setdefault(candidate, []).append((unit % self._size, rated))
            if candidate == ORIGINAL:
                self._originals[unit % self._size] = rated
        costs = {each: self._handicap(each) for each in dict(trials)}
        scores = [average(self._scores(found[trial])) - costs[trial[0]] for trial in trials]
        return np.array(scores), self._world.spent

    def _handicap(self, candidate: Candidate) -> float:
        """Keeps what the confirmation would turn down from crowding out what it would not."""
        pairs = [(rated, self._originals[n]) for n, rated in self._played[candidate]]
        moves = np.vstack([ours.ratings - theirs.ratings for ours, theirs in pairs])
        moved, wants = np.array([average(trait) for trait in moves.T]), self._design.wants
        loss = np.nan_to_num(np.where(wants, -wants * moved, abs(moved))).max()
        growth = np.hstack([np.log1p(a.words) - np.log1p(b.words) for a, b in pairs])
        stretch = 0 if self._design.any_length else abs(np.nan_to_num(average(growth)))
        return float(
            _REMEDY_COST * len(candidate.remedies)
            + _LENGTH_COST * max(0, stretch + math.log(LIKE_LENGTH))
            + (len(wants) > 1) * max(0, loss - _TOLERATED_LOSS)
        )
