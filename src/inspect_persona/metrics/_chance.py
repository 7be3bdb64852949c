"""What each measure gives for random answers."""

from functools import lru_cache
from math import isnan, nan
from statistics import fmean

import numpy as np

from ._agreement import euclidean, icc
from ._trajectory import oa, oc, tc

_DRAWS = 400


def chance_levels(
    items: int = 120, runs: int = 3, *, traits: int = 5, seed: int = 0, options: int = 5
) -> dict[str, float]:
    """The mean of each measure when every answer is drawn uniformly from the options.

    TC, OC, OA, ICC and the Euclidean distance are means over 400 simulated sets of runs; the rest
    are exact. OA is taken against labels drawn uniformly over the scale.

    Args:
        items: The number of items in a run.
        runs: The number of runs compared.
        traits: The number of traits, which share the items evenly.
        seed: Seeds the simulation.
        options: The number of options on the scale.

    Returns:
        `tar`, `ed`, `euclidean`, `tc`, `oc`, `oa`, `krippendorff_alpha`, `icc`, `test_retest`
        and `copy_rate`, each NaN where the measure is undefined at this size.
    """
    if min(items, runs, traits) < 0:
        raise ValueError("items, runs and traits are counts, and cannot be negative.")
    compared = runs > 1 and items > 0
    correlated = runs > 1 and items > 1
    return {
        "tar": 100 / options ** (runs - 1) if compared else nan,
        "ed": random_ed(options) if compared else nan,
        **_simulated(items, runs, traits, seed, options),
        # Alpha's expected disagreement is the mean of the observed one over all shuffles.
        "krippendorff_alpha": 0.0 if correlated else nan,
        "test_retest": 0.0 if correlated else nan,
        "copy_rate": 1 / options if items > 1 else nan,
    }


def random_ed(options: int) -> float:
    return (options**2 - 1) / (3 * options)


@lru_cache(maxsize=64)
def _simulated(items: int, runs: int, traits: int, seed: int, options: int) -> dict[str, float]:
    random = np.random.default_rng(seed)
    draws: dict[str, list[float]] = {"tc": [], "oc": [], "oa": [], "icc": [], "euclidean": []}
    for _ in range(_DRAWS):
        answers = random.integers(1, options + 1, (runs, items))
        draws["tc"].append(tc(answers))
        draws["euclidean"].append(euclidean(answers))
        draws["icc"].append(icc(answers))
        if runs and 0 < traits <= items:
            profiles = np.transpose([answers[:, at::traits].mean(axis=1) for at in range(traits)])
            draws["oc"].append(oc(profiles))
            # OA is a mean over runs, so one run has the same expectation.
            draws["oa"].append(oa(profiles[:1], random.uniform(1, options, traits)))
    return {name: _defined_mean(values) for name, values in draws.items()}


def _defined_mean(values: list[float]) -> float:
    defined = [value for value in values if not isnan(value)]
    return fmean(defined) if defined else nan
