"""Replaced by `comparison.compare`."""

from inspect_persona._stats.comparison import between_sessions
from inspect_persona._stats.estimates import Array, Estimate


def paired_difference(
    first: Array, second: Array, *, rounded: bool, level: float = 0.95, equivalence: bool = False
) -> Estimate:
    return between_sessions(first, second, rounded, level, equivalence)
