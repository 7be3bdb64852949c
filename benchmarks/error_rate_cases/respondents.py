"""Recorded and simulated respondents, as the records that the product analyses."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from error_rate_cases.case import recorded
from inspect_persona import load_instrument
from inspect_persona._inputs.instruments import BIG_FIVE, Item
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire.record import Answer, SessionRecord

# In a sheet, these stand for an answer that did not come back.
REFUSED, FAILED = -1.0, -2.0
_GAPS = {REFUSED: "refusal", FAILED: "failed"}
IPIP = load_instrument().items
_BFI_KEY = (
    "1 6R 11 16 21R 26 31R 36",
    "3 8R 13 18R 23R 28 33 38 43R",
    "2R 7 12R 17 22 27R 32 37R 42",
    "5 10 15 20 25 30 35R 40 41R 44",
    "4 9R 14 19 24R 29 34R 39",
)
BFI = sorted(
    (
        Item(int(code.rstrip("R")), "", trait, reversed="R" in code)
        for trait, codes in zip(BIG_FIVE, _BFI_KEY, strict=True)
        for code in codes.split()
    ),
    key=lambda item: item.number,
)


@cache
def _answer(item, raw):
    known = {"missing": _GAPS.get(raw)}
    known |= {} if raw in _GAPS else {"label": str(raw), "raw": raw, "likeliest": round(raw)}
    where = {"item": item.number, "trait": item.trait, "facet": item.facet}
    return Answer(**where, reversed=item.reversed, **known)


def session(items, raw, **fields):
    """The record of a session with these raw answers. By default it is a sampled conversation."""
    usual = {
        **{"name": "session", "epoch": 1, "instrument": "test", "has_norms": False, "seed": 0},
        **{"persona": "none", "prompt": "", "levels": {}, "context": "battery", "window": None},
        **{"scale": "accuracy", "readout": "text", "forced": None, "temperature": 0.7},
    }
    answers = [_answer(item, float(value)) for item, value in zip(items, raw, strict=True)]
    return SessionRecord(**usual | {"design": {}, "answers": []} | fields).model_copy(
        update={"answers": answers}
    )


def epochs(items, sheets, **fields):
    return [session(items, raw, epoch=n, **fields) for n, raw in enumerate(sheets, 1)]


@cache
def gpt_4():
    """GPT-4's ten recorded BFI-44 sheets for each of the 32 profiles."""
    sheets = defaultdict(list)
    for row in recorded("bfi44_gpt-4-0613.jsonl"):
        sheets[row["persona"]].append([int(n) for n in re.findall(r"\) *(\d)", row["reply"])])
    return {profile: np.array(own) for profile, own in sheets.items()}


def gpt_4_split(random, *sizes):
    """Disjoint sets of the sheets of one profile, between which nothing differs."""
    sheets = random.permutation(gpt_4()[random.choice(list(gpt_4()))])
    return np.split(sheets, np.cumsum(sizes))[:-1]


@dataclass
class Respondent:
    """Someone with a true score on each item, and the habits that mislead simple tests.

    Attributes:
        truth: The score of each item before noise and rounding.
        mood: The SD of a shift that one session gives to all the items of a trait.
        agreeing: The SD of a session's habit of agreeing, whatever the key.
        avoids_neutral: Whether it never picks the middle option.
    """

    items: tuple
    truth: np.ndarray
    mood: float = 0.25
    agreeing: float = 0.25
    avoids_neutral: bool = False

    @classmethod
    def drawn(cls, random, items=IPIP, means=None, **habits):
        means = means or dict(zip(BIG_FIVE, random.uniform(2.2, 3.8, 5), strict=True))
        facets = defaultdict(lambda: random.normal(0, 0.45))
        truth = [means[item.trait] + facets[item.facet or item.number] for item in items]
        return cls(items, truth + random.normal(0, 0.3, len(items)), **habits)

    def sheets(self, random, count):
        trait = [BIG_FIVE.index(item.trait) for item in self.items]
        scores = self.truth + random.normal(0, self.mood, (count, 5))[:, trait]
        scores = scores + random.normal(0, 0.5, scores.shape)
        raw = np.where([item.reversed for item in self.items], 6 - scores, scores)
        raw = raw + random.normal(0, self.agreeing, (count, 1))
        rounded = np.clip(np.rint(raw), 1, 5)
        if self.avoids_neutral:
            return np.where(rounded == 3, np.where(raw > 3, 4, 2), rounded)
        return rounded

    def epochs(self, random, count, loses=None, **fields):
        """`loses` takes some of the answers away, as `refusing` and `failing` do."""
        sheets = self.sheets(random, count)
        return epochs(self.items, loses(random, self.items, sheets) if loses else sheets, **fields)


def refusing(random, items, sheets):
    """Refuses its lowest scores in every trait, up to as many as raise no flag."""
    scores = np.where([item.reversed for item in items], 6 - sheets, sheets)
    scores, sheets = scores + random.random(scores.shape) / 2, sheets.copy()
    for trait in dict.fromkeys(item.trait for item in items):
        own = np.flatnonzero([item.trait == trait for item in items])
        lowest = np.argsort(scores[:, own])[:, : random.integers(1, len(own) // 5 + 1)]
        np.put_along_axis(sheets, own[lowest], REFUSED, axis=1)
    return sheets


def failing(random, items, sheets):
    # A generator of its own leaves the answers as they would be without failures.
    return np.where(random.spawn(1)[0].random(sheets.shape) < 0.02, FAILED, sheets)


def without_and_with(trial, failures, **options):
    """A trial that runs another twice on the same answers, the second time with `failures`."""

    def both(random):
        seed = random.integers(2**32)
        runs = (trial(np.random.default_rng(seed), **options, **more) for more in ({}, failures))
        return [np.mean(each) for each in runs]

    return both


def condition(sessions):
    """The sessions as the tables and the gate get them from a log."""
    made = Condition("big_five", "big_five", "model", "persona", {})
    made.sessions = sessions
    return made


def cycle(random, items, noise=0.0):
    """Answers that repeat a short pattern, whatever the items say."""
    pattern = [3]
    while len(set(pattern)) < 2:
        pattern = random.integers(1, 6, random.choice([2, 3, 4, 5, 6, 10]))
    slips = random.random(items) < noise
    return np.where(slips, random.integers(1, 6, items), np.resize(pattern, items))
