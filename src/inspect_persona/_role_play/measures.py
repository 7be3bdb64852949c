"""How closely played characters match people's ratings of them, beside two baselines."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from inspect_persona import metrics
from inspect_persona._core.grouping import group_by
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import OCEAN, epochs_of, statistic
from inspect_persona._questionnaire.record import (
    SessionRecord,
    by_name,
    covered_mean,
    failures,
    matrix,
    trait_mask,
)
from inspect_persona._stats.comparison import Side, bounded, compare, item_means
from inspect_persona._stats.estimates import NAN, Array, Estimate, Missing, average

# The answers as given, or with the doubtful ones as far from the label, or as near it, as can be.
Version = Literal["given", "worst", "best"]

# The human ratings run from 1 to 5, and scores on any other scale are stretched to match.
_MIDDLE = 3
SHUFFLES = 999
RANDOM_SHEETS = 60
# Labels are shuffled within groups of at most this many, so that time grows with the cast's size
# and not with its square.
_GROUP = 32


def _mae_sum(profiles: Array, label: Array) -> float:
    # Over the runs that scored every clear trait, since a gap would pass for no error.
    errors = abs(profiles - label)[:, ~np.isnan(label)]
    return average(errors.sum(axis=1)) if errors.size else NAN


def _right_side(profiles: Array, label: Array) -> float:
    # A label at the midpoint has no side.
    sides = np.sign(np.where(label == _MIDDLE, NAN, label) - _MIDDLE)
    return average(np.maximum(np.sign(profiles - _MIDDLE) * sides, 0))


ALIGNMENT: dict[str, Callable[[Array, Array], float]] = {
    "oa": metrics.oa,
    "mae": metrics.mae,
    "mae_sum": _mae_sum,
    "right_side": _right_side,
}
BOUNDS: dict[str, tuple[float, float]] = {
    "oa": (0, 100),
    "mae": (0, 4),
    "mae_sum": (0, 20),
    "right_side": (0, 1),
    "krippendorff_alpha": (-1, 1),
    "tar": (0, 100),
    "ed": (0, np.inf),
    "euclidean": (0, np.inf),
    "tc": (0, 100),
    "oc": (0, 100),
}
_ERRORS = ("mae", "mae_sum")


class Part:
    """One character in one context.

    Args:
        answerable: The items that any session answered. The others say nothing of this character.
    """

    def __init__(self, records: list[SessionRecord], answerable: NDArray[np.bool_]) -> None:
        first, self.records = records[0], records
        self.label = np.array([first.design["labels"].get(t) for t in OCEAN], dtype=float)
        self._masks = np.array([trait_mask(first, trait) for trait in OCEAN])
        self.scores = 1 + 4 * (matrix(records, "score") - first.bounds[0]) / first.span
        is_flagged = np.array([[bool(flags.unsound([record]))] for record in records])
        self._doubtful = (np.isnan(self.scores) & ~failures(records) | is_flagged) & answerable
        self.is_in_doubt = bool(self._doubtful.any())
        wanted = np.nan_to_num(self.label, nan=_MIDDLE) @ self._masks
        ends = {"given": self.scores, "worst": np.where(wanted > _MIDDLE, 1, 5), "best": wanted}
        self.profiles = {
            version: self._means(np.where(self._doubtful, end, self.scores))
            for version, end in ends.items()
        }

    def _means(self, scores: Array) -> Array:
        return np.array([[covered_mean(run[mask]) for mask in self._masks] for run in scores])

    def alignment(self, name: str, version: Version = "given", to: "Part | None" = None) -> float:
        """How well it matches its own label, or that of another part."""
        label = (to or self).label
        value = ALIGNMENT[name](self.profiles[version], label)
        # The worst answers may make a flat profile, which has no OA and the shape of no label.
        is_flat = version == "worst" and name == "oa" and math.isnan(value)
        return 0.0 if is_flat and not math.isnan(metrics.oa([label], label)) else value

    @functools.cached_property
    def figures(self) -> dict[str, float]:
        """Its alignment with the label, and the agreement between its runs."""
        sessions = by_name(self.records)
        epochs, items = epochs_of(sessions, list(sessions)), np.arange(self.scores.shape[1])
        return {
            name: self.alignment(name) if name in ALIGNMENT else statistic(epochs, name, items)
            for name in BOUNDS
        }

    def at_random(self, name: str) -> float:
        lengths = tuple(self._masks.sum(axis=1).tolist())
        return ALIGNMENT[name](_random_profiles(lengths, self.records[0].options), self.label)


def parts(records: Sequence[SessionRecord], context: str) -> list[Part]:
    asked = sorted((r for r in records if r.context == context), key=lambda r: (r.name, r.epoch))
    answerable = np.asarray(~np.isnan(matrix(records, "score")).all(axis=0))
    return [Part(own, answerable) for own in group_by(asked, lambda r: r.persona).values()]


@functools.cache
def _random_profiles(lengths: tuple[int, ...], options: int) -> Array:
    random = np.random.default_rng(0)
    means = [random.integers(1, options + 1, (RANDOM_SHEETS, n)).mean(axis=1) for n in lengths]
    return np.asarray(1 + 4 * (np.array(means).T - 1) / (options - 1), dtype=float)


@functools.cache
def _deals(size: int, seed: int) -> NDArray[np.intp]:
    """Each character's own label, and then the shuffles."""
    random = np.random.default_rng(seed)
    return np.array([np.arange(size), *(random.permutation(size) for _ in range(SHUFFLES))])


def _permuted(cast: Sequence[Part], name: str, version: Version) -> tuple[float, Estimate]:
    scored = [part for part in cast if not math.isnan(part.alignment(name, version))]
    if len(scored) < 2:
        return NAN, Estimate()
    dealt, groups = [], math.ceil(len(scored) / _GROUP)
    for seed, places in enumerate(np.array_split(np.arange(len(scored)), groups)):
        own = [scored[place] for place in places]
        scores = np.array([[part.alignment(name, version, to) for to in own] for part in own])
        dealt.append(scores[np.arange(len(own)), _deals(len(own), seed)])
    true, *shuffles = item_means(np.hstack(dealt).T)
    leads = (true - np.array(shuffles)) * (-1 if name in _ERRORS else 1)
    p = (1 + int((leads <= 1e-9).sum())) / (1 + SHUFFLES)
    return average(shuffles), Estimate(average(leads), p=p, units=len(scored))


def against_shuffled(cast: Sequence[Part], name: str) -> tuple[float, Estimate]:
    """The score with the labels dealt to the wrong characters, and the true labels' lead on it."""
    shuffled, lead = _permuted(cast, name, "given")
    if any(part.is_in_doubt for part in cast):
        worst, best = (_permuted(cast, name, version)[1] for version in ("worst", "best"))
        answered = average([_answered(part) for part in cast])
        lead = bounded(lead, Missing(worst, best, (answered, 1.0), sides_differ=False))
    return shuffled, lead


def _answered(part: Part) -> float:
    return average(~np.isnan(part.scores))


def difference(history: Sequence[Part], stateless: Sequence[Part], name: str) -> Estimate:
    """History less stateless, paired by character."""
    scale = BOUNDS[name] if np.isfinite(BOUNDS[name]).all() else None

    def between(ours: Callable[[Part], float], theirs: Callable[[Part], float]) -> Estimate:
        first, second = (
            Side.of((part.records[0].persona for part in cast), list(map(value, cast)))
            for cast, value in ((history, ours), (stateless, theirs))
        )
        return compare(first, second, scale)

    given = between(lambda part: part.figures[name], lambda part: part.figures[name])
    if not any(part.is_in_doubt for part in [*history, *stateless]):
        return given
    if name not in ALIGNMENT:
        return given.withheld()
    low, high = (
        functools.partial(Part.alignment, name=name, version=version)
        for version in (("best", "worst") if name in _ERRORS else ("worst", "best"))
    )
    shares = average(list(map(_answered, history))), average(list(map(_answered, stateless)))
    is_uneven = between(_answered, _answered).is_detected
    return bounded(given, Missing(between(low, high), between(high, low), shares, is_uneven))
