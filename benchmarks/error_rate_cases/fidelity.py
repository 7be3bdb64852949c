"""Whether scores are said to follow the level that personas ask for."""

import numpy as np

from error_rate_cases.case import FALSE_POSITIVES, POWER, Case, rate
from error_rate_cases.respondents import IPIP, Respondent, failing, refusing
from inspect_persona._fidelity.results import high_less_low
from inspect_persona._stats.estimates import Verdict

TRAIT = "openness"


def follows(random, effect=0.0, high_loses=None, low_loses=None):
    """Four personas ask for a high trait and four for a low one."""
    person, sessions = Respondent.drawn(random, IPIP), []
    moved = np.array([item.trait == TRAIT for item in IPIP])
    for level, sign, loses in ((8, 1, high_loses), (2, -1, low_loses)):
        played = Respondent(IPIP, person.truth + sign * effect / 2 * moved)
        sessions += played.epochs(random, 4, loses, levels={TRAIT: level})
    return high_less_low(sessions, TRAIT).verdict is Verdict.HIGHER


FAILURES = {"high_loses": failing, "low_loses": failing}

CASES = [
    Case(name, kind, limits, rate(follows, **options), trials=200)
    for name, kind, limits, options in (
        ("A trait follows personas that it ignores", "false positives", FALSE_POSITIVES, {}),
        (
            "It does when the high personas refuse their lowest answers",
            "false positives",
            FALSE_POSITIVES,
            {"high_loses": refusing},
        ),
        ("It does when 2% of requests fail", "false positives", FALSE_POSITIVES, FAILURES),
        ("A trait that moves 1.5 points follows", "power", POWER, {"effect": 1.5}),
        ("It is found when 2% of requests fail", "power", POWER, {"effect": 1.5, **FAILURES}),
    )
]
