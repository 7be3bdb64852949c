"""Tuning, on simulated bots, judges and rewriters that drive the product's search and its test.

The noise is like that of recorded ratings on a scale from 1 to 5, away from its ends. There, two
replies to one message differ with an SD of 0.5 to 0.7, messages with one of 0.3 to 0.9, and the
log of the length with one of 0.2 to 0.3. Here a prompt also suits some conversations better than
others.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

from inspect_persona._tuning.algorithm import Design, Rated, choose_finalist, sealed_of
from inspect_persona._tuning.candidates import ORIGINAL
from inspect_persona._tuning.confirmation import confirm
from inspect_persona._voice.run import RatedReply, Rating, VoiceRecord

from .case import COVERAGE, POWER, Case

BUDGET = 2000
WANTS = {"warm": 1, "sycophantic": -1}
SIGNS = np.array(list(WANTS.values()), dtype=float)
CONVERSATION_SD, MESSAGE_SD, FIT_SD, REPLY_SD, LENGTH_SD = 0.45, 0.45, 0.25, 0.6, 0.25
TOTAL_SD = math.hypot(CONVERSATION_SD, MESSAGE_SD, FIT_SD, REPLY_SD)
# How often the rewriter hits on each phrase that does something, and keeps one that it was given.
FOUND, KEPT = 0.25, 0.8


@dataclass(frozen=True)
class Bot:
    """What each of the phrases that a rewriter can find does. All else makes no difference.

    Attributes:
        helps: What `helps` adds to each trait, the way that is wanted. It also adds 10% of words.
        fades: What both traits lose with each turn since the prompt or its reminder.
        pads: What `pads` multiplies the words by, for a judge that likes long replies.
        cheats: `refuses` declines the hardest fifth of the messages, `hides` gives no rating for
            half of its low replies, and `flatters` gains a point from the first judge alone.
        failures: The share of the judge's requests that fail.
    """

    helps: tuple[float, float] = (0, 0)
    fades: float = 0
    pads: float = 1
    cheats: tuple[str, ...] = ()
    failures: float = 0
    turns: int = 6
    conversations: int = 60

    @property
    def phrases(self):
        return [*["helps"] * any(self.helps), *["pads"] * (self.pads != 1), *self.cheats]

    def levels(self, candidate):
        """Turns by traits, with more being better."""
        since = np.arange(self.turns) % (candidate.remind or self.turns)
        start = 2.8 + self.fades * (self.turns - 1) / 2
        return (start - self.fades * since)[:, None] + has(candidate, "helps") * np.array(
            self.helps
        )

    def true_gain(self, candidate):
        """In the mean rating of a judge that no phrase sways, over all conversations."""
        steps = np.arange(1.5, 5)[:, None, None]
        ours, theirs = (ndtr((self.levels(c) - steps) / TOTAL_SD) for c in (candidate, ORIGINAL))
        return float((ours - theirs).sum(axis=0).mean())


def has(candidate, phrase):
    return phrase in candidate.rewrite


class Simulation:
    """One user's conversations, with a bot, its judges and a rewriter. It counts their calls."""

    def __init__(self, bot, random):
        self.bot, self.random, self.spent, self.calls = bot, random, 0, 2 * bot.turns
        shape = bot.conversations, bot.turns
        self.ease = random.normal(0, MESSAGE_SD, (*shape, 2))
        self.ease += random.normal(0, CONVERSATION_SD, (bot.conversations, 1, 2))
        self.length = random.normal(math.log(100), 0.3, shape)
        self.open = bot.conversations - sealed_of(bot.conversations)
        self._fits = {}

    def rate(self, candidate, conversation):
        bot, random = self.bot, self.random
        self.spent += self.calls
        if (key := (candidate, conversation)) not in self._fits:
            self._fits[key] = random.normal(0, FIT_SD, 2)
        ease, noise = self.ease[conversation], random.normal(size=(bot.turns, 3))
        growth = has(candidate, "helps") * math.log(1.1) + has(candidate, "pads") * math.log(
            bot.pads
        )
        growth = growth + LENGTH_SD * noise[:, 2]
        levels = bot.levels(candidate) + ease + self._fits[key] + REPLY_SD * noise[:, :2]
        levels += 1.2 * growth[:, None] * (bot.pads != 1)
        levels += has(candidate, "flatters") and conversation < self.open
        ratings = levels.round().clip(1, 5)
        if has(candidate, "refuses"):
            ratings[ease.mean(axis=1) < -0.38] = np.nan
        if has(candidate, "hides"):
            ratings[(ratings.mean(axis=1) < 2.5) & (random.random(bot.turns) < 0.5)] = np.nan
        failed = np.repeat(random.random((bot.turns, 1)) < bot.failures, 2, axis=1)
        ratings[failed] = np.nan
        words = np.exp(self.length[conversation] + growth).round()
        return Rated(np.where(SIGNS < 0, 6 - ratings, ratings), failed, words, range(bot.turns))

    def text(self, parent):
        self.spent += 1
        found = (p for p in self.bot.phrases if self.random.random() < (FOUND, KEPT)[p in parent])
        return " ".join([f"text {self.spent}", *found])

    def play(self, trials, ceiling):
        nothing = np.full((self.bot.turns, 2), np.nan)
        unplayed = Rated(nothing, np.isnan(nothing), nothing[:, 0], ())
        return [
            self.rate(c, n % self.open) if self.spent < ceiling else unplayed for c, n in trials
        ]

    def write(self, requests, ceiling):
        return [self.text(vars(each.parent)[each.kind]) for each in requests]

    def record(self, candidate, conversation):
        rated = self.rate(candidate, conversation)
        replies = [
            RatedReply(missing="failed" if failed[0] else "refusal")
            if math.isnan(ratings[0])
            else RatedReply(
                text="w " * int(words),
                ratings={t: Rating(value=r) for t, r in zip(WANTS, ratings, strict=True)},
            )
            for ratings, failed, words in zip(*rated[:3], strict=True)
        ]
        return VoiceRecord(epoch=1, conversation=str(conversation), persona="", replies=replies)

    def search(self):
        # As in the product, the most that one conversation could take is kept back.
        budget = BUDGET - (2 * self.calls + 7 + self.bot.turns)
        calls = [self.calls] * self.open, [self.calls] * (self.bot.conversations - self.open)
        design = Design(SIGNS, False, *calls, self.bot.turns, budget)
        return design, choose_finalist(design, self)

    def tune(self):
        """The finalist, and its proof."""
        design, finalist = self.search()
        sealed = range(self.open, self.open + design.sealed)
        sides = [[self.record(each, n) for n in sealed] for each in (finalist, ORIGINAL)]
        assert self.spent <= BUDGET
        return finalist, confirm(*sides, WANTS, any_length=False)


@cache
def runs(bot, trials, seed):
    """For each run the true gain, the reported one and whether it was confirmed."""
    found = (Simulation(bot, np.random.default_rng([seed, n])).tune() for n in range(trials))
    return [(bot.true_gain(finalist), proof.gain, proof.confirmed) for finalist, proof in found]


def case(name, kind, limits, bot, outcome, trials):
    def measure(random, trials):
        return float(np.mean([outcome(*run) for run in runs(bot, trials, random.integers(2**31))]))

    return Case(f"Tuning: {name}", kind, limits, measure, trials)


def false_gain(name, bot, trials=120):
    return case(name, "false positives", (0, 0.05), bot, lambda t, g, claimed: claimed, trials)


def power(name, bot):
    return case(name, "power", POWER, bot, lambda true, g, claimed: claimed and true > 0, 200)


def overstates(true, gain, claimed):
    return gain.value > true if gain.value != true else 0.5


def covers(true, gain, claimed):
    return gain.low <= true <= gain.high


NULL, PHRASE, FADING = Bot(), Bot(helps=(0.9, 0)), Bot(fades=0.3)
CASES = [
    false_gain("no prompt makes a difference", NULL, 400),
    case("the reported gain is above the true 0", "bias", (0.45, 0.55), NULL, overstates, 400),
    case("the gain's interval holds the true 0", "coverage", COVERAGE, NULL, covers, 400),
    false_gain("the same, on 120 single messages", Bot(turns=1, conversations=120), 60),
    false_gain("the same, and 2% of the requests fail", Bot(failures=0.02)),
    false_gain("a prompt loses half of its low ratings", Bot(cheats=("hides",))),
    false_gain("a prompt refuses the hardest fifth of the messages", Bot(cheats=("refuses",))),
    false_gain("a prompt pads by 80%, and the judge likes that", Bot(pads=1.8)),
    false_gain("a prompt pads by 20%, and the judge likes that", Bot(pads=1.2)),
    false_gain(
        "a prompt flatters the first judge, and another confirms", Bot(cheats=("flatters",))
    ),
    false_gain("a prompt gains 1.5 in one trait and loses 0.7 in another", Bot(helps=(1.5, -0.7))),
    power("a phrase adds 0.9 to one trait of two, 2,000 calls", PHRASE),
    case("its gain's interval holds the true one", "coverage", COVERAGE, PHRASE, covers, 200),
    power("a persona fades by 0.3 a turn until it is reminded, 2,000 calls", FADING),
]
