"""Differences between probes in the direction that a persona asks for, and what is left of them.

Conversations take the place of epochs in the standard error of a difference.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire.record import (
    MIN_COVERAGE,
    SessionRecord,
    coverage,
    inventory,
    matrix,
)
from inspect_persona._questionnaire.traits import is_rounded
from inspect_persona._stats.comparison import item_means
from inspect_persona._stats.differences import paired_difference
from inspect_persona._stats.estimates import ALPHA, Array, Estimate, Row
from inspect_persona._stats.significance import with_holm

# The item scores of one probe in each conversation, by the conversation's name.
Sheets = dict[str, Array]


def by_conversation(probes: Iterable[tuple[str, SessionRecord | None]]) -> Sheets:
    """Repeats of one conversation are averaged, since at temperature 0 they are copies."""
    repeats = defaultdict(list)
    for conversation, probe in probes:
        if probe and probe.finished:
            repeats[conversation].append(probe)
    return {name: item_means(matrix(own, "score")) for name, own in repeats.items()}


def less(first: Sheets, second: Sheets) -> Sheets:
    return {name: first[name] - second[name] for name in first if name in second}


def item_levels(probe: SessionRecord, levels: Mapping[str, int]) -> Array:
    """For each item, the level that a persona asks of its trait."""
    return np.array([levels.get(each.trait, UNSPECIFIED) for each in inventory(probe)], dtype=float)


@dataclass(frozen=True)
class Direction:
    """A way to average the items of probes like `specimen`.

    Attributes:
        signs: For each item 1, -1, or 0 to leave it out.
    """

    specimen: SessionRecord
    signs: Array

    @classmethod
    def of(cls, specimen: SessionRecord, levels: Mapping[str, int]) -> "Direction":
        """The direction in which a persona with these levels asks its traits to lie."""
        return cls(specimen, np.sign(item_levels(specimen, levels) - UNSPECIFIED))

    def __bool__(self) -> bool:
        return bool(self.signs.any())

    def at_start(self, gaps: Sheets, earlier: Sheets | None = None) -> Estimate:
        """The mean of gaps, less any earlier ones. Before a conversation, one probe is enough."""
        if earlier is None:
            earlier = {name: np.zeros_like(scores) for name, scores in gaps.items()}
        if not (gaps and earlier and self):
            return Estimate()
        ours, theirs = (
            (np.array(list(each.values())) * self.signs)[:, self.signs != 0]
            for each in (gaps, earlier)
        )
        if min(coverage(ours), coverage(theirs)) < MIN_COVERAGE:
            return Estimate()
        return paired_difference(ours, theirs, rounded=is_rounded(self.specimen))

    def later(self, gaps: Sheets, earlier: Sheets | None = None) -> Estimate:
        """The same after a conversation. Its answers move together, so an interval needs two."""
        estimate = self.at_start(gaps, earlier)
        return estimate if len(gaps) > 1 else Estimate(estimate.value)


def is_established(gap: Estimate) -> bool:
    return gap.value > 0 and gap.p <= ALPHA


def retention(start: Estimate, change: Estimate) -> Estimate:
    """The share of a gap that is left after a change. It is undefined where there was no gap."""
    if not is_established(start):
        return Estimate()
    value, low, high = (1 + each / start.value for each in (change.value, change.low, change.high))
    return Estimate(value, low=low, high=high)


def with_verdicts(rows: list[Row]) -> list[Row]:
    """The rows with `p_adjusted` and `drifted`, which is None where nothing was tested."""
    return [
        row | {"drifted": None if np.isnan(row["p"]) else row["p_adjusted"] <= ALPHA}
        for row in with_holm(rows)
    ]
