"""Replaced by `comparison.compare`."""

from inspect_persona._stats.comparison import Side, _between_sessions
from inspect_persona._stats.estimates import Array, Estimate


def paired_difference(
    first: Array, second: Array, *, rounded: bool, level: float = 0.95, equivalence: bool = False
) -> Estimate:
    return _between_sessions(
        Side.of_sessions(first), Side.of_sessions(second), rounded, level, equivalence
    )
