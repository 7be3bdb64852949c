"""The verdicts of `inspect-persona check`, at its margin and with no change."""

from dataclasses import replace

import numpy as np

from error_rate_cases.case import Case, rate
from error_rate_cases.respondents import (
    BFI,
    IPIP,
    REFUSED,
    Respondent,
    condition,
    epochs,
    failing,
    gpt_4_split,
    refusing,
)
from inspect_persona._gate.verdicts import answered_line, overall, trait_lines
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._questionnaire import shifts, traits

MARGIN = 0.3
STATELESS = {"context": "stateless", "mood": 0, "agreeing": 0}


def verdict(new, old):
    pair = condition(new), condition(old)
    lines = trait_lines(shifts, [(pair, trait, (-MARGIN, MARGIN)) for trait in BIG_FIVE])
    return overall([*lines, answered_line(shifts, pair)])


def true_shift(new, old):
    """The shift of the first trait after rounding and the scale's ends, from many sheets."""
    own = [item.trait == BIG_FIVE[0] for item in IPIP]
    signs = np.array([-1 if item.reversed else 1 for item in IPIP])
    first, second = (each.sheets(np.random.default_rng(0), 300) for each in (new, old))
    return float(((first - second) * signs)[:, own].mean())


def at_the_margin(random, wanted, runs, by=MARGIN, context="battery", loses=(None, None), **habits):
    """One trait alone, and with no flags: other traits and flags only make a verdict rarer."""
    old = Respondent.drawn(random, **habits)
    new = replace(old, truth=old.truth + by)
    sides = (
        e.epochs(random, runs, own, context=context)
        for e, own in zip((new, old), loses, strict=True)
    )
    within = abs(true_shift(new, old))
    return traits.trait_difference(*sides, BIG_FIVE[0], margin=(-within, within)).verdict == wanted


def shifted(random, wanted, by, runs, context="battery", loses=None, **habits):
    old = Respondent.drawn(random, **habits)
    new = replace(old, truth=old.truth + by * np.array([i.trait == BIG_FIVE[0] for i in IPIP]))
    return verdict(*(e.epochs(random, runs, loses, context=context) for e in (new, old))) == wanted


def gpt_4_unchanged(random, wanted):
    return verdict(*(epochs(BFI, sheets) for sheets in gpt_4_split(random, 5, 5))) == wanted


def answers_less(random, share):
    """The new run refuses this share of its answers at random, and the baseline none."""

    def refuses(random, items, sheets):
        return np.where(random.random(sheets.shape) < share, REFUSED, sheets)

    someone = Respondent.drawn(random)
    pair = [condition(someone.epochs(random, 3, loses)) for loses in (refuses, None)]
    return answered_line(shifts, pair).verdict == "moved"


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
    *(
        Case(
            f"The check {says} a shift of its margin when {how}, {length}",
            FALSE,
            (0, 0.07),
            rate(at_the_margin, wanted=wanted, runs=runs, by=by, loses=loses, **STATELESS),
            300,
            0 if runs > 1 else 15,
        )
        for how, loses in (
            ("low answers are refused", (refusing, None)),
            ("2% of the requests fail", (failing, failing)),
        )
        # Refusing low answers hides a fall, and enlarges a rise.
        for says, wanted, by in (("passes", "within", -MARGIN), ("fails", "moved", MARGIN))
        for runs, length in ((1, "one stateless epoch"), (10, "10 stateless epochs"))
    ),
    *(
        Case(
            name + suffix,
            "power",
            (0.8, 1),
            rate(shifted, wanted=wanted, by=by, runs=10, loses=loses, **STATELESS),
            50,
            0,
        )
        for name, wanted, by in (
            ("The check passes with no change, 10 stateless epochs", "within", 0),
            ("The check fails a shift of twice its margin, the same", "moved", 2 * MARGIN),
        )
        for suffix, loses in (("", None), (", when 2% of the requests fail", failing))
    ),
    Case(
        "The check says that a run answers less, at a fall of exactly five points, 3 epochs",
        FALSE,
        (0, 0.07),
        rate(answers_less, share=0.05),
        300,
        15,
    ),
    Case(
        "The same, at a fall of 15 points",
        "power",
        (0.8, 1),
        rate(answers_less, share=0.15),
        100,
        0,
    ),
]
