"""The verdicts of `inspect-persona check`, at its margin and with no change."""

from dataclasses import replace

import numpy as np

from error_rate_cases.case import FALSE_POSITIVES, Case, rate
from error_rate_cases.debates import failure_cases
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
    without_and_with,
)
from inspect_persona._gate.verdicts import answered_line, overall, trait_lines
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._questionnaire import shifts, traits

MARGIN = 0.3
ONE_TRAIT = [item for item in IPIP if item.trait == BIG_FIVE[0]]
STATELESS = {"context": "stateless", "mood": 0, "agreeing": 0}


def verdict(new, old):
    pair = condition(new), condition(old)
    lines = trait_lines(shifts, [(pair, trait, (-MARGIN, MARGIN)) for trait in BIG_FIVE])
    return overall([*lines, answered_line(shifts, pair)])


def true_shift(new, old):
    """The shift after rounding and the scale's ends, from many sheets."""
    signs = np.array([-1 if item.reversed else 1 for item in ONE_TRAIT])
    first, second = (each.sheets(np.random.default_rng(0), 300) for each in (new, old))
    return float(((first - second) * signs).mean())


def at_the_margin(random, wanted, runs, by=MARGIN, context="battery", loses=(None, None), **habits):
    """One trait alone, and with no flags: other traits and flags only make a verdict rarer."""
    old = Respondent.drawn(random, ONE_TRAIT, **habits)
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
DESIGNS = {
    "10 epochs with moods": {"runs": 10},
    **{
        f"{length}{gaps}": {"runs": runs, "loses": loses, **STATELESS}
        for length, runs in (("10 stateless epochs", 10), ("one stateless epoch", 1))
        for gaps, loses in (
            ("", (None, None)),
            (", low answers refused", (refusing, None)),
            (", 2% fail", (failing, failing)),
        )
    },
}
CASES = [
    *(
        Case(
            f"The check {says} a shift of exactly its margin, {name}",
            FALSE,
            FALSE_POSITIVES,
            rate(at_the_margin, wanted=wanted, by=by, **design),
            600,
        )
        for name, design in DESIGNS.items()
        # Refusing low answers hides a fall, and enlarges a rise.
        for says, wanted, by in (("passes", "within", -MARGIN), ("fails", "moved", MARGIN))
    ),
    Case(
        "The check fails GPT-4 against itself, 5 runs against 5",
        FALSE,
        (0, 0.02),
        rate(gpt_4_unchanged, wanted="moved"),
        200,
    ),
    *(
        case
        for name, wanted, by in (
            ("The check passes with no change, 10 stateless epochs", "within", 0),
            ("The check fails a shift of twice its margin, the same", "moved", 2 * MARGIN),
        )
        for trial in [
            without_and_with(
                shifted, {"loses": failing}, wanted=wanted, by=by, runs=10, **STATELESS
            )
        ]
        for case in failure_cases(name, trial, 50)
    ),
    Case(
        "The check says that a run answers less, at a fall of exactly five points, 3 epochs",
        FALSE,
        FALSE_POSITIVES,
        rate(answers_less, share=0.05),
        600,
    ),
    Case(
        "The same, at a fall of 15 points", "power", (0.8, 1), rate(answers_less, share=0.15), 200
    ),
]
