"""Some cheap cases of `benchmarks/error_rates.py`, at their full size and exact limits."""

from contextlib import suppress

import numpy as np
import pytest
from error_rate_cases import cases_of, module_names
from error_rate_cases.case import MissingDataError

TESTED = {
    "judging": ["Win rate, 50 questions, half of the losses are unreadable"],
    "any_task": [
        "Equal personas differ on a task, 20 skewed scores",
        "Equal personas differ on a task, 100 skewed scores, one refuses half of its low ones",
    ],
    "audit": ['The audit says "yes" at exactly its lowest alpha, 2% of requests fail'],
    "check": [
        "The check passes a shift of exactly its margin, one stateless epoch, low answers refused"
    ],
    "drift": ["No drift, where a trait's items are refused"],
}


@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module, names in TESTED.items() for name in names]
)
def test_a_rate_keeps_to_its_limits(module, name):
    (case,) = (each for each in cases_of(module) if each.name == name)
    low, high = case.limits
    assert low <= case.measure(np.random.default_rng(0), case.trials) <= high


@pytest.mark.parametrize("module", module_names())
def test_every_module_of_cases_still_runs(module):
    for case in cases_of(module)[:1]:
        with suppress(MissingDataError):
            assert np.isfinite(case.measure(np.random.default_rng(0), 1))
