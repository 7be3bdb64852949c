"""The level of significance, and the adjustment for making several tests at once."""

from collections.abc import Sequence

import numpy as np

from inspect_persona._stats.estimates import NAN, Row


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment. A NaN is no test, and stays NaN."""
    tests = sorted((p, position) for position, p in enumerate(p_values) if not np.isnan(p))
    adjusted, highest = [NAN] * len(p_values), 0.0
    for rank, (p, position) in enumerate(tests):
        highest = max(highest, min(1.0, (len(tests) - rank) * p))
        adjusted[position] = highest
    return adjusted


def with_holm(family: Sequence[Row]) -> list[Row]:
    """The rows of one family of tests, each with a `p_adjusted` for its `p`."""
    adjusted = holm([row["p"] for row in family])
    return [row | {"p_adjusted": p} for row, p in zip(family, adjusted, strict=True)]
