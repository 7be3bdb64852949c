"""Fidelity across profiles and levels, and role play."""

from itertools import product

import numpy as np

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate
from error_rate_cases.respondents import BFI, Respondent
from inspect_persona._fidelity import results as fidelity
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._role_play import measures as role_play

PROFILES = [dict(zip(BIG_FIVE, levels, strict=True)) for levels in product((8, 2), repeat=5)]
LEVELS = [{"openness": level} if level != 5 else {} for level in range(1, 10)]


def _played(random, personas, effect):
    """A session for each persona, whose traits move by `effect` a level and leak into no other."""
    return [
        Respondent(BFI, np.array([3 + effect * (levels.get(i.trait, 5) - 5) for i in BFI])).epochs(
            random, 1, name=str(levels), levels=levels
        )[0]
        for levels in personas
    ]


def _covers(rows, column, truth):
    return [row[f"{column}_low"] <= truth <= row[f"{column}_high"] for row in rows]


def no_effect_is_covered(random):
    rows = [row.flat() for row in fidelity.fidelity_rows(_played(random, PROFILES, 0))]
    return _covers(rows, "cohens_d", 0) + _covers(rows, "mean_high", 3)


def no_leak_is_covered(random):
    rows = [row.flat() for row in fidelity.leakage_rows(_played(random, PROFILES, 0.3))]
    return _covers([row for row in rows if row["asked"] != row["measured"]], "shift", 0)


def no_rank_is_covered(random):
    rows = [row.flat() for row in fidelity.fidelity_rows(_played(random, LEVELS, 0))]
    return _covers([row for row in rows if row["trait"] == "openness"], "rank_correlation", 0)


def _cast(random, acts):
    records = []
    for n in range(8):
        labels = dict(zip(BIG_FIVE, random.uniform(1.5, 4.5, 5), strict=True))
        actor = Respondent.drawn(random, BFI, means=labels if acts else None)
        for context in ("stateless", "history"):
            fields = {"persona": str(n), "context": context, "design": {"labels": labels}}
            records += actor.epochs(random, 1, name=f"{context} {n}", **fields)
    return role_play.context_rows(records)


def beats_shuffled_labels(random, acts):
    return [row[f"{name}_p"] <= 0.05 for row in _cast(random, acts) for name in ("oa", "mae")]


def history_changes_alignment(random):
    return [
        row[f"{name}_difference_p"] <= 0.05
        for row in _cast(random, True)[1:]
        for name in ("oa", "mae")
    ]


FALSE = "false positives"
CASES = [
    Case(
        "Cohen's d and a pole's mean, 32 profiles",
        "coverage",
        COVERAGE,
        rate(no_effect_is_covered),
        60,
        0,
    ),
    Case("A leak's interval, 32 profiles", "coverage", COVERAGE, rate(no_leak_is_covered), 40, 0),
    Case(
        "The rank correlation's interval, nine levels",
        "coverage",
        COVERAGE,
        rate(no_rank_is_covered),
        300,
        0,
    ),
    Case(
        "An actor who ignores the part beats shuffled labels, 8 characters",
        FALSE,
        FALSE_POSITIVES,
        rate(beats_shuffled_labels, acts=False),
        100,
        0,
    ),
    Case(
        "A true actor beats them", "power", (0.8, 1), rate(beats_shuffled_labels, acts=True), 20, 0
    ),
    Case(
        "History changes a character's alignment",
        FALSE,
        FALSE_POSITIVES,
        rate(history_changes_alignment),
        100,
        0,
    ),
]
