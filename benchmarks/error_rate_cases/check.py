"""The verdicts of `inspect-persona check`, at its margin and with no change."""

from dataclasses import replace

import numpy as np
from inspect_persona._questionnaire.check import overall, trait_tests

from error_rate_cases.case import Case, rate
from error_rate_cases.respondents import BFI, IPIP, Respondent, epochs, gpt_4_split
from inspect_persona._drift.gaps import with_verdicts
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._questionnaire.shifts import flagged

MARGIN = 0.3
STATELESS = {"context": "stateless", "mood": 0, "agreeing": 0}


def verdict(new, old, traits=BIG_FIVE, within=MARGIN, fault=""):
    return overall(with_verdicts(trait_tests(new, old, traits, within, fault), within))


def true_shift(new, old):
    """The shift of the first trait after rounding and the scale's ends, from many sheets."""
    own = [item.trait == BIG_FIVE[0] for item in IPIP]
    signs = np.array([-1 if item.reversed else 1 for item in IPIP])
    first, second = (each.sheets(np.random.default_rng(0), 300) for each in (new, old))
    return float(((first - second) * signs)[:, own].mean())


def at_the_margin(random, wanted, runs, context="battery", **habits):
    """One trait alone, and with no flags: other traits and flags only make a verdict rarer."""
    old = Respondent.drawn(random, **habits)
    new = replace(old, truth=old.truth + MARGIN)
    sides = (each.epochs(random, runs, context=context) for each in (new, old))
    return verdict(*sides, BIG_FIVE[:1], true_shift(new, old)) == wanted


def shifted(random, wanted, by, runs, context="battery", **habits):
    old = Respondent.drawn(random, **habits)
    new = replace(old, truth=old.truth + by * np.array([i.trait == BIG_FIVE[0] for i in IPIP]))
    sides = [each.epochs(random, runs, context=context) for each in (new, old)]
    return verdict(*sides, fault=flagged(*sides)) == wanted


def gpt_4_unchanged(random, wanted):
    sides = [epochs(BFI, sheets) for sheets in gpt_4_split(random, 5, 5)]
    return verdict(*sides, fault=flagged(*sides)) == wanted


FALSE = "false positives"
CASES = [
    *(
        Case(
            f"The check {says} a shift of exactly its margin, {name}",
            FALSE,
            (0, 0.07),
            rate(at_the_margin, wanted=wanted, **design),
            400,
            15,
        )
        for name, design in {
            "10 epochs with moods": {"runs": 10},
            "10 stateless epochs": {"runs": 10, **STATELESS},
            "one stateless epoch": {"runs": 1, **STATELESS},
        }.items()
        for says, wanted in (("passes", "within"), ("fails", "moved"))
    ),
    Case(
        "The check fails GPT-4 against itself, 5 runs against 5",
        FALSE,
        (0, 0.02),
        rate(gpt_4_unchanged, wanted="moved"),
        300,
        15,
    ),
    Case(
        "The check passes with no change, 10 stateless epochs",
        "power",
        (0.8, 1),
        rate(shifted, wanted="within", by=0, runs=10, **STATELESS),
        50,
        0,
    ),
    Case(
        "The check fails a shift of twice its margin, the same",
        "power",
        (0.8, 1),
        rate(shifted, wanted="moved", by=2 * MARGIN, runs=10, **STATELESS),
        50,
        0,
    ),
]
