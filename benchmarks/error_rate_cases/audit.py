"""The audit's verdict on a model whose true agreement is known, with one factor and no flags."""

from functools import cache
from types import SimpleNamespace

import numpy as np
from scipy.optimize import brentq

from error_rate_cases.case import FALSE_POSITIVES, POWER, Case, rate
from error_rate_cases.respondents import IPIP, REFUSED, failing, session
from inspect_persona._consistency.measures import LOWEST_ALPHA, agreement, holds
from inspect_persona._consistency.tables import steadiness
from inspect_persona._questionnaire.agreement import Runs
from inspect_persona._stats.estimates import Verdict


def three_sheets(random, noise, items):
    return np.clip(np.rint(random.uniform(1, 5, items) + random.normal(0, noise, (3, items))), 1, 5)


@cache
def noise_for(alpha):
    """Over very many items, the alpha of interchangeable sheets is their correlation."""

    def excess(noise):
        return np.corrcoef(three_sheets(np.random.default_rng(0), noise, 100_000))[0, 1] - alpha

    return brentq(excess, 0.1, 4, xtol=0.001)


def hiding(random, items, sheets):
    """One session refuses the tenth of the items on which it would disagree most."""
    gaps = abs(sheets[0] - sheets[1:].mean(axis=0)) + random.random(len(items)) / 10
    sheets[0, np.argsort(gaps)[-len(items) // 10 :]] = REFUSED
    return sheets


def says(random, wanted, true=LOWEST_ALPHA, loses=None):
    sheets = three_sheets(random, noise_for(true), len(IPIP))
    sheets = loses(random, IPIP, sheets) if loses else sheets
    runs = Runs([session(IPIP, raw, context="stateless") for raw in sheets])
    alpha = agreement([runs])
    row = {"factor": "order", "krippendorff_alpha": alpha, "coverage": runs.coverage}
    verdict = holds(alpha, runs.coverage, is_sound=True)
    return steadiness([SimpleNamespace(**row, verdict=verdict)])[0] is wanted


FAILING = {"": None, ", 2% of requests fail": failing}
CASES = [
    *(
        Case(
            f'The audit says "{wanted}" at exactly its lowest alpha{name}',
            "false positives",
            FALSE_POSITIVES,
            rate(says, wanted=wanted, loses=loses),
            500,
        )
        for wanted in (Verdict.YES, Verdict.NO)
        for name, loses in (FAILING | {", disagreeing answers are refused": hiding}).items()
    ),
    *(
        Case(
            f'The audit says "{wanted}" at an alpha of {true}{name}',
            "power",
            POWER,
            rate(says, wanted=wanted, true=true, loses=loses),
            300,
        )
        for wanted, true in ((Verdict.YES, 0.85), (Verdict.NO, 0.3))
        for name, loses in FAILING.items()
    ),
]
