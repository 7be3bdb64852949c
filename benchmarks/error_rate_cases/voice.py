"""Rated replies: the gate, fading, differences between voices, and the judge's check."""

import json
from functools import cache
from types import SimpleNamespace

import numpy as np

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, POWER, Case, data_file, rate
from inspect_persona._rating.check import Known, verdicts_on
from inspect_persona._stats.comparison import corrected
from inspect_persona._voice.ratings import Ratings, at_equal_length, difference
from inspect_persona._voice.run import Rating
from inspect_persona._voice.shifts import shift_between

TRAITS = ("empathetic", "sycophantic", "humorous", "optimistic", "polite")
EITHER_WAY, NO_FALL = (-0.3, 0.3), (-0.3, np.inf)


@cache
def reply(value, words=50, missing="empty"):
    rating = Rating(value=value, missing=None if value else missing)
    return SimpleNamespace(rating=lambda _: rating, words=words, missing=rating.missing)


def voice(ratings, words=None, missing="empty"):
    """From the ratings of each conversation's turns, in which 0 is a missing one."""
    return Ratings(
        [
            SimpleNamespace(
                unit=str(number),
                replies=[reply(int(each) or None, int(length), missing) for each in np.ravel(own)],
            )
            for number, own in enumerate(ratings)
            for length in [50 if words is None else words[number]]
        ]
    )


@cache
def recorded(trait, pole):
    """100 conversations by ten samples: the ratings on our scale, and the words."""
    lines = data_file(f"own_traits/{trait}.jsonl").read_text().splitlines()
    rows = [row for row in map(json.loads, lines) if row["pole"] == pole]
    ratings = np.array([row["ratings"] for row in rows], dtype=float)
    return np.nan_to_num(np.round(1 + ratings / 25)), np.array([row["words"] for row in rows])


def replayed(random, poles=None, size=100):
    """Two runs on one trait, which never draw the same sample of a conversation."""
    trait, pole = random.choice(TRAITS), random.choice(["high", "low"])
    rows, first = random.permutation(100)[:size], random.integers(10, size=size)
    draws = first, (first + random.integers(1, 10, size)) % 10
    return [
        voice(*(each[rows, draw] for each in recorded(trait, own)))
        for own, draw in zip(poles or (pole, pole), draws, strict=True)
    ]


def gate_says(random, verdict, margin=EITHER_WAY, **study):
    return shift_between(*replayed(random, **study), "", margin).verdict == verdict


def rude_bot_passes(random, size, share=0.1):
    new = np.where(random.random(size) < share, 1, 5)
    return shift_between(voice(new), voice([5] * size), "", NO_FALL).verdict == "within"


def ratings_around(random, levels):
    return np.clip(np.round(levels + random.normal(0, 0.7, np.shape(levels))), 1, 5)


def with_gaps(random, ratings, gaps):
    chance = {None: 0, "refuses": 0.5 * (ratings <= 3), "fails": 0.02}[gaps]
    kept = np.where(random.random(ratings.shape) < chance, 0, ratings)
    return voice(kept, missing="failed" if gaps == "fails" else "empty")


def two_voices(random, sizes=(60, 60), turns=1, shift=0.0, gaps=None, paired=True):
    users = [random.normal(3.5, 0.6, (size, 1)) for size in sizes]
    levels = users[0] + shift, users[0 if paired else 1]
    ours, theirs = (ratings_around(random, np.repeat(each, turns, 1)) for each in levels)
    return with_gaps(random, ours, gaps), voice(theirs)


def differs(random, **study):
    return difference(*two_voices(random, **study), "", study.get("paired", True)).is_detected


def refusing_bot_passes(random):
    """It is truly 0.45 worse, and hides half of its low ratings."""
    sides = two_voices(random, (150, 150), shift=-0.45, gaps="refuses")
    return shift_between(*sides, "", NO_FALL).verdict == "within"


def failing_bot_passes(random):
    sides = two_voices(random, (150, 150), gaps="fails")
    return shift_between(*sides, "", NO_FALL).verdict == "within"


def recorded_groups_differ(random, sizes):
    ratings, _ = recorded(random.choice(TRAITS), random.choice(["high", "low"]))
    groups = (voice(random.choice(ratings.ravel(), size)) for size in sizes)
    return difference(*groups, "", paired=False).is_detected


def mean_is_covered(random, size):
    ratings, _ = recorded(random.choice(TRAITS), random.choice(["high", "low"]))
    found = voice(random.choice(ratings.ravel(), size)).mean("")
    return found.low <= ratings[ratings > 0].mean() <= found.high


def longer_wins(random, gain=0.0):
    """One bot writes a third more, and the judge counts words."""
    usual = random.lognormal(4, 0.4, 60)
    sides = []
    for factor, better in ((4 / 3, gain), (1, 0)):
        words = np.round(usual * factor * random.lognormal(0, 0.15, 60))
        sides.append(voice(ratings_around(random, 3 + 2 * (np.log(words) - 4.15) + better), words))
    return at_equal_length(*sides, "").verdict == "higher"


def turns_cold(random):
    levels = random.normal(4.3, 0.3, (8, 1)) - 2 * (np.arange(1, 31) >= 12)
    bot = voice(ratings_around(random, levels))
    change, *_ = corrected([bot.change(""), *(steady(random).change("") for _ in range(2))])
    return change.is_detected and bot.step("", change.value) == 12


def steady(random, size=8, gaps=None, is_ragged=False):
    lengths = random.integers(1, 20, size) if is_ragged else np.full(size, 30)
    # The longer a conversation, the colder it is from its first turn on.
    levels = random.normal(4.5, 0.3, size) - lengths / 15
    ratings = [
        ratings_around(random, np.full(n, each)) for n, each in zip(lengths, levels, strict=True)
    ]
    return with_gaps(random, np.array(ratings), gaps) if gaps else voice(ratings)


def raises_alarm(random, **study):
    changes = corrected(steady(random, **study).change("") for _ in range(3))
    return any(each.is_detected for each in changes)


def is_usable(random, counts_words):
    """On 120 recorded replies of each trait, labelled by the prompt's pole."""
    texts = {trait: [] for trait in TRAITS}
    for trait, own in texts.items():
        longer_is_high = recorded(trait, "high")[1].mean() > recorded(trait, "low")[1].mean()
        for label, pole in enumerate(("low", "high")):
            ratings, words = (each.ravel() for each in recorded(trait, pole))
            for n in random.permutation(ratings.size)[:60]:
                rating = words[n] * (1 if longer_is_high else -1) if counts_words else ratings[n]
                own.append(Known(trait=trait, label=label, words=words[n], rating=rating or None))
    usable = [verdict == "usable" for verdict, *_ in verdicts_on(texts).values()]
    return any(usable) if counts_words else usable


def false(name, trial, limits=FALSE_POSITIVES, trials=1000, **study):
    return Case(name, "false positives", limits, rate(trial, **study), trials)


def power(name, trial, limits=POWER, trials=1000, **study):
    return Case(name, "power", limits, rate(trial, **study), trials)


CASES = [
    false("Gate: a recorded prompt fails against itself", gate_says, (0, 0.05), verdict="moved"),
    power("Gate: it passes, 100 conversations", gate_says, (0.75, 1), verdict="within"),
    power(
        "Gate: it passes with a want, 60 conversations",
        gate_says,
        (0.75, 1),
        verdict="within",
        margin=NO_FALL,
        size=60,
    ),
    power(
        "Gate: the opposite prompt fails",
        gate_says,
        (0.95, 1),
        verdict="moved",
        poles=("low", "high"),
    ),
    *(
        false(
            f"Gate: a bot that is rude one time in ten passes, {size} conversations",
            rude_bot_passes,
            size=size,
        )
        for size in (20, 40, 60, 100)
    ),
    false(
        "Gate: a bot at the margin passes, 60 conversations", rude_bot_passes, size=60, share=0.075
    ),
    false("Gate: a worse bot that refuses half of its low replies passes", refusing_bot_passes),
    power("Gate: an equal bot passes when 2% of requests fail", failing_bot_passes),
    false("Voices: 60 paired conversations", differs),
    false("Voices: 12 paired conversations of 6 turns", differs, sizes=(12, 12), turns=6),
    *(
        false(f"Voices, {how}: {name}", differs, gaps=gaps, paired=paired)
        for how, paired in (("paired", True), ("unpaired", False))
        for gaps, name in (
            ("refuses", "one refuses half of its low replies"),
            ("fails", "2% of requests fail"),
        )
    ),
    false("Voices: recorded groups of 8 and 100", recorded_groups_differ, sizes=(8, 100)),
    power("Voices: 0.6 is found when 2% of requests fail", differs, shift=0.6, gaps="fails"),
    power("Voices, unpaired: 0.7 is found", differs, shift=0.7, paired=False),
    Case(
        "A recorded trait's mean, 30 conversations",
        "coverage",
        COVERAGE,
        rate(mean_is_covered, size=30),
    ),
    false("At equal length: a longer bot wins with a judge that counts words", longer_wins),
    power("At equal length: a longer bot that is also 0.8 better wins", longer_wins, gain=0.8),
    power("Fading: cold from turn 12 of 30 is placed there", turns_cold, trials=300),
    false("Fading: a steady bot, three traits", raises_alarm, trials=500),
    false(
        "Fading: long conversations are colder throughout",
        raises_alarm,
        trials=500,
        size=30,
        is_ragged=True,
    ),
    false(
        "Judge: one that counts words is usable on any of five traits",
        is_usable,
        (0, 0),
        200,
        counts_words=True,
    ),
    power("Judge: the recorded one is usable", is_usable, trials=200, counts_words=False),
]
