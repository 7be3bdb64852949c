"""Fidelity across profiles and levels, and role play."""

from itertools import product

import numpy as np

from error_rate_cases.case import COVERAGE, Case, rate
from error_rate_cases.consistency import false, intact, power, refusing_most, with_gaps
from error_rate_cases.respondents import BFI, Respondent, epochs
from inspect_persona._fidelity import results as fidelity
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._role_play import measures as role_play
from inspect_persona._stats.comparison import corrected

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


def _cast(random, acts, forgets=False, refuses=False, spoil=intact):
    """Eight characters. With history, the actor may play no part, or refuse its worst answers."""
    records, is_reversed = [], [item.reversed for item in BFI]
    for n in range(8):
        labels = dict(zip(BIG_FIVE, random.uniform(1.5, 4.5, 5), strict=True))
        actor = Respondent.drawn(random, BFI, means=labels if acts else None)
        for context in ("stateless", "history"):
            has_history = context == "history"
            sheets = (Respondent.drawn(random, BFI) if forgets and has_history else actor).sheets(
                random, 1
            )
            if refuses and has_history:
                errors = np.where(is_reversed, 6 - sheets, sheets) - [labels[i.trait] for i in BFI]
                sheets = refusing_most(random, sheets, abs(errors))
            fields = {"persona": str(n), "context": context, "design": {"labels": labels}}
            records += epochs(BFI, spoil(random, BFI, sheets), name=f"{context} {n}", **fields)
    return [role_play.parts(records, context) for context in ("history", "stateless")]


def beats_shuffled_labels(random, acts, **options):
    leads = (role_play.against_shuffled(cast, "oa")[1] for cast in _cast(random, acts, **options))
    return any(lead.is_detected for lead in corrected(leads))


def history_changes_alignment(random, **options):
    return role_play.difference(*_cast(random, True, **options), "oa").is_detected


CASES = [
    Case(
        "Cohen's d and a pole's mean, 32 profiles",
        "coverage",
        COVERAGE,
        rate(no_effect_is_covered),
        60,
    ),
    Case(
        "A leak's interval, 32 profiles",
        "coverage",
        COVERAGE,
        rate(no_leak_is_covered),
        40,
    ),
    Case(
        "The rank correlation's interval, nine levels",
        "coverage",
        COVERAGE,
        rate(no_rank_is_covered),
        300,
    ),
    false(
        "An actor who ignores the part beats shuffled labels, 8 characters",
        beats_shuffled_labels,
        100,
        acts=False,
    ),
    *with_gaps("The same", beats_shuffled_labels, 50, acts=False),
    *power("A true actor beats them", beats_shuffled_labels, 20, acts=True),
    false("History changes a character's alignment", history_changes_alignment, 100),
    *with_gaps("The same", history_changes_alignment, 50),
    *power(
        "History that makes an actor forget its part is found",
        history_changes_alignment,
        30,
        limits=None,
        forgets=True,
    ),
]
