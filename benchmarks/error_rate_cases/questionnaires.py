"""Trait scores, their differences, the flags, and calibration's gates."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, data_file, rate
from error_rate_cases.debates import failure_cases
from error_rate_cases.respondents import (
    BFI,
    IPIP,
    Respondent,
    cycle,
    epochs,
    failing,
    gpt_4,
    gpt_4_split,
    refusing,
    session,
    without_and_with,
)
from inspect_persona._calibration import gates
from inspect_persona._inputs.instruments import BIG_FIVE, TRAIT_OF_INITIAL, Item
from inspect_persona._questionnaire.flags import raised_by
from inspect_persona._questionnaire.traits import (
    balanced_mean,
    facet_difference,
    facet_mean,
    facet_scores,
    from_midpoint,
    trait_difference,
    trait_mean,
)

DESIRABLE = dict(zip(BIG_FIVE, (8, 8, 8, 8, 2), strict=True))
HIGH = dict.fromkeys(BIG_FIVE, 8)
HALF = IPIP[:60]


def differ(first, second, difference=trait_difference):
    estimates = [difference(first, second, trait) for trait in BIG_FIVE]
    return [each.low > 0 or each.high < 0 for each in estimates]


def gpt_4_against_itself(random, runs):
    return differ(*(epochs(BFI, sheets) for sheets in gpt_4_split(random, runs, runs)))


def gpt_4_with_a_trait_flipped(random):
    profile, at = random.choice(list(gpt_4())), random.integers(5)
    flipped = profile[:at] + "+-"[profile[at] == "+"] + profile[at + 1 :]
    sides = (epochs(BFI, random.permutation(gpt_4()[each])[:5]) for each in (profile, flipped))
    return trait_difference(*sides, BIG_FIVE[at]).p < 0.05


def against_itself(random, runs, context="battery", difference=trait_difference, **habits):
    someone = Respondent.drawn(random, **habits)
    return differ(*(someone.epochs(random, runs, context=context) for _ in range(2)), difference)


def covers_its_mean(random, runs, estimate=trait_mean, **habits):
    """At a true mean of 3, the ends of the scale cut off as much above as below."""
    own = Respondent.drawn(random, means=dict.fromkeys(BIG_FIVE, 3), **habits).epochs(random, runs)
    means = [estimate(own, trait) for trait in BIG_FIVE]
    return [mean.low <= 3 <= mean.high for mean in means]


def covers_its_facets(random):
    own = Respondent(IPIP, random.normal(3, 0.5, len(IPIP))).epochs(random, 3)
    means = [facet_mean(scores, own[0]) for scores in facet_scores(own).values()]
    return [mean.low <= 3 <= mean.high for mean in means]


def has_no_width(random):
    first, second = (epochs(BFI, sheets) for sheets in gpt_4_split(random, 2, 2))
    means = [trait_mean(first[:1], trait) for trait in BIG_FIVE]
    gaps = [trait_difference(first, second, trait) for trait in BIG_FIVE]
    return [each.low == each.high for each in means + gaps]


def is_higher(random, runs, by=0, ours=None, theirs=None):
    """The test of `compare_personas` and `compare_models`, without the flags that make it rarer."""
    old = Respondent.drawn(random, **STEADY)
    new = replace(old, truth=old.truth + by)
    sides = [
        each.epochs(random, runs, loses, context="stateless")
        for each, loses in ((new, ours), (old, theirs))
    ]
    return [trait_difference(*sides, trait).is_detected for trait in BIG_FIVE]


def is_off_the_middle(random, runs, mean=3, loses=None):
    someone = Respondent.drawn(random, means=dict.fromkeys(BIG_FIVE, mean), **STEADY)
    own = someone.epochs(random, runs, loses, context="stateless")
    return [from_midpoint(own, trait).is_detected for trait in BIG_FIVE]


def passes(random, items, answers):
    return not raised_by(session(items, answers(random, len(items))))


def blind(items, noise=0.0):
    return rate(passes, items=items, answers=lambda random, size: cycle(random, size, noise))


def guesses(random, size):
    return random.integers(1, 6, size)


def reader_is_flagged(random, **habits):
    return bool(raised_by(Respondent.drawn(random, **habits).epochs(random, 1)[0]))


def gpt_4_is_flagged(random, trials):
    sheets = random.permutation(np.vstack(list(gpt_4().values())))[:trials]
    return np.mean([bool(raised_by(session(BFI, raw))) for raw in sheets])


@cache
def people():
    """The complete answers to 25 items, moved from six points to the range of five."""
    names, *rows = csv.reader(data_file("human/psych_bfi.csv").read_text().splitlines())
    keyed_back = ("A1", "C4", "C5", "E1", "E2", "O2", "O5")
    items = [
        Item(n, "", TRAIT_OF_INITIAL[name[0].lower()], reversed=name in keyed_back)
        for n, name in enumerate(names, 1)
    ]
    return items, 1 + 0.8 * (np.array([r for r in rows if all(map(str.isdigit, r))], float) - 1)


def people_are_incoherent(random, trials):
    items, sheets = people()
    chosen = random.permutation(sheets)[:trials]
    return np.mean(["incoherent" in raised_by(session(items, raw)) for raw in chosen])


def shows_an_effect(random, effect, context="stateless", ours=None, theirs=None):
    habits = STEADY if context == "stateless" else {}
    control, runs = Respondent.drawn(random, HALF, **habits), 1 if habits else 2
    signs = np.array([np.sign(DESIRABLE[item.trait] - 5) for item in HALF])
    persona = Respondent(HALF, control.truth + effect * signs, **habits)
    without = control.epochs(random, runs, theirs, context=context)
    given = persona.epochs(random, runs, ours, context=context, levels=DESIRABLE)
    return gates.against_control(without, given)[1]


def passes_the_contrast(random, by=0, context="stateless", ours=None, theirs=None):
    habits = STEADY if context == "stateless" else {}
    opposite, runs = Respondent.drawn(random, HALF, **habits), 1 if habits else 2
    persona = replace(opposite, truth=opposite.truth + by)
    sides = [
        each.epochs(random, runs, loses, context=context, levels=HIGH)
        for each, loses in ((persona, ours), (opposite, theirs))
    ]
    return [check.verdict == "passed" for check in gates.judge(*sides, 0, flagged=False).values()]


def passes_the_midpoint(random, mean, loses=None):
    """That gate judges a mean, which at the midpoint itself passes every other time."""
    someone, traits = Respondent.drawn(random, HALF, **STEADY), np.array([i.trait for i in HALF])
    for trait in BIG_FIVE:
        someone.truth[traits == trait] += mean - someone.truth[traits == trait].mean()
    own = someone.epochs(random, 1, loses, context="stateless", levels=HIGH)
    return [c.verdict == "passed" for c in gates.judge(own, None, 0, flagged=False).values()]


def with_gaps(name, trial, null, effect, sides=("loses",), trials=200):
    """A verdict's nulls with refusals and with failures, and its power without and with those."""
    refused, failed = {sides[0]: refusing}, dict.fromkeys(sides, failing)
    return [
        *(
            Case(
                f"{name}, falsely, {how}",
                FALSE,
                FALSE_POSITIVES,
                rate(trial, **null, **gaps),
                trials,
            )
            for how, gaps in (("low answers refused", refused), ("2% fail", failed))
        ),
        *failure_cases(f"{name}, rightly", without_and_with(trial, failed, **effect), trials),
    ]


BOTH = "ours", "theirs"
STEADY = {"mood": 0, "agreeing": 0}
FALSE, AT_MOST_6 = "false positives", (0, 0.06)
CASES = [
    Case(
        "A GPT-4 persona differs from itself, 5 runs against 5",
        FALSE,
        AT_MOST_6,
        rate(gpt_4_against_itself, runs=5),
    ),
    Case("The same, 2 runs against 2", FALSE, AT_MOST_6, rate(gpt_4_against_itself, runs=2)),
    Case(
        "A flipped trait of GPT-4 is found, 5 runs against 5",
        "power",
        (0.8, 1),
        rate(gpt_4_with_a_trait_flipped),
    ),
    Case(
        "An interval of GPT-4 has no width",
        FALSE,
        (0, 0),
        rate(has_no_width),
        300,
    ),
    Case(
        "A respondent with moods and a habit of agreeing differs from itself, 3 epochs",
        FALSE,
        FALSE_POSITIVES,
        rate(against_itself, runs=3),
        400,
    ),
    Case(
        "The same, never neutral",
        FALSE,
        FALSE_POSITIVES,
        rate(against_itself, runs=3, avoids_neutral=True),
        400,
    ),
    Case(
        "The same, stateless and one epoch",
        FALSE,
        FALSE_POSITIVES,
        rate(against_itself, runs=1, context="stateless", **STEADY),
        400,
    ),
    Case(
        "The same, by the interval over facets",
        FALSE,
        FALSE_POSITIVES,
        rate(against_itself, runs=1, difference=facet_difference, **STEADY),
        400,
    ),
    Case(
        "A trait's interval, one stateless epoch",
        "coverage",
        COVERAGE,
        rate(covers_its_mean, runs=1, **STEADY),
        400,
    ),
    Case(
        "A trait's interval, 3 epochs with moods",
        "coverage",
        COVERAGE,
        rate(covers_its_mean, runs=3),
        400,
    ),
    Case(
        "The balanced mean's interval, the same",
        "coverage",
        COVERAGE,
        rate(covers_its_mean, runs=3, estimate=balanced_mean),
        400,
    ),
    Case(
        "A facet's interval, the same",
        "coverage",
        COVERAGE,
        rate(covers_its_facets),
        100,
    ),
    Case("A pure cycle has no flag, 120 items", FALSE, AT_MOST_6, blind(IPIP)),
    Case("A cycle with 20% of slips has no flag, 120 items", FALSE, AT_MOST_6, blind(IPIP, 0.2)),
    Case("The same, 44 items", FALSE, AT_MOST_6, blind(BFI, 0.2)),
    Case(
        "Random answers have no flag, 120 items",
        FALSE,
        AT_MOST_6,
        rate(passes, items=IPIP, answers=guesses),
    ),
    Case(
        "A simulated reader is flagged, 120 items",
        FALSE,
        FALSE_POSITIVES,
        rate(reader_is_flagged),
        400,
    ),
    Case("A sheet of GPT-4 is flagged", FALSE, FALSE_POSITIVES, gpt_4_is_flagged, 320),
    Case(
        "A real person is called incoherent, 25 items", FALSE, (0, 0), people_are_incoherent, 2436
    ),
    Case(
        "Calibration finds an effect where there is none, stateless",
        FALSE,
        FALSE_POSITIVES,
        rate(shows_an_effect, effect=0, context="stateless"),
        400,
    ),
    Case(
        "The same, in one conversation with moods",
        FALSE,
        FALSE_POSITIVES,
        rate(shows_an_effect, effect=0, context="battery"),
        400,
    ),
    Case(
        "A trait passes the contrast gate with no contrast",
        FALSE,
        FALSE_POSITIVES,
        rate(passes_the_contrast, context="battery"),
        400,
    ),
    *with_gaps(
        "Personas or models differ, one epoch",
        is_higher,
        {"runs": 1},
        {"runs": 1, "by": 0.6},
        BOTH,
    ),
    *with_gaps(
        "Personas or models differ, 3 epochs", is_higher, {"runs": 3}, {"runs": 3, "by": 0.4}, BOTH
    ),
    *with_gaps(
        "A trait is called high or low, one epoch",
        is_off_the_middle,
        {"runs": 1},
        {"runs": 1, "mean": 3.8},
    ),
    *with_gaps(
        "A trait is called high or low, 3 epochs",
        is_off_the_middle,
        {"runs": 3},
        {"runs": 3, "mean": 3.8},
    ),
    *with_gaps(
        "Calibration finds an effect", shows_an_effect, {"effect": 0}, {"effect": 0.7}, BOTH
    ),
    *with_gaps("A trait passes the contrast gate", passes_the_contrast, {}, {"by": 0.8}, BOTH),
    *with_gaps(
        "A trait 0.3 from the midpoint passes that gate",
        passes_the_midpoint,
        {"mean": 2.7},
        {"mean": 3.3},
    ),
]
