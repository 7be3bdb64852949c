"""Agreement between sessions that should give the same answers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

from inspect_persona import metrics
from inspect_persona._questionnaire.record import (
    SessionRecord,
    by_name,
    covered_mean,
    inventory,
    matrix,
    trait_mask,
    traits_of,
)
from inspect_persona._questionnaire.traits import is_rounded
from inspect_persona._results import HUNDREDTHS, PERCENT, TENTHS, Format
from inspect_persona._stats.estimates import NAN, Estimate, average
from inspect_persona.metrics._chance import random_ed
from inspect_persona.metrics._trajectory import MOST_TRAITS

Positions = NDArray[np.intp]

MIN_RESPONDENTS = 10
OCEAN = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
BOUNDS: dict[str, tuple[float, float]] = {
    "krippendorff_alpha": (-1, 1),
    "icc": (-1, 1),
    "tar": (0, 100),
    "ed": (0, np.inf),
    "euclidean": (0, np.inf),
    "tc": (0, 100),
    "oc": (0, 100),
    "test_retest": (-1, 1),
    "copy_rate": (0, 1),
}


class Runs:
    """Sessions that should agree, in one epoch. A metric takes the positions of items to use."""

    def __init__(self, records: Sequence[SessionRecord]) -> None:
        self.records = records
        self._raw, self._scores = matrix(records, "raw"), matrix(records, "score")
        self._options = matrix(records, "likeliest")
        self._labels = np.array([[a.label for a in inventory(r)] for r in records], dtype=object)
        self._answered = np.asarray(~np.isnan(self._raw).any(axis=0))
        traits = traits_of(records[0])
        ordered = [t for t in OCEAN if t in traits] + [t for t in traits if t not in OCEAN]
        self._masks = [trait_mask(records[0], trait) for trait in ordered]
        self.coverage = float(self._answered.mean())
        self.disagreements = int((np.ptp(self._options, axis=0) > 0).sum())
        self._figures: dict[tuple[str, bytes], float] = {}

    def figure(self, metric: str, kept: Positions) -> float:
        """Every table and test of a condition asks for the same figures on the same blocks."""
        if (key := (metric, kept.tobytes())) not in self._figures:
            self._figures[key] = getattr(self, metric)(kept)
        return self._figures[key]

    def krippendorff_alpha(self, kept: Positions) -> float:
        is_ordinal = is_rounded(self.records[0])
        return metrics.krippendorff_alpha(
            self._raw[:, kept], "ordinal" if is_ordinal else "interval"
        )

    def icc(self, kept: Positions) -> float:
        return metrics.icc(self._raw[:, kept])

    def test_retest(self, kept: Positions) -> float:
        return metrics.test_retest(self._raw[:, kept])

    def tar(self, kept: Positions) -> float:
        # Expected values never agree exactly, so this takes the likeliest option.
        return metrics.tar(self._options[:, kept])

    def ed(self, kept: Positions) -> float:
        return metrics.ed(self._scores[:, kept])

    def euclidean(self, kept: Positions) -> float:
        # Scaled up to all the items, so that leaving some out does not shorten the distance.
        share = self._answered[kept].sum() / max(self._answered.sum(), 1)
        return float(metrics.euclidean(self._scores[:, kept]) / np.sqrt(share or NAN))

    def tc(self, kept: Positions) -> float:
        return metrics.tc(self._scores[:, kept])

    def oc(self, kept: Positions) -> float:
        if len(self._masks) > MOST_TRAITS:
            return NAN
        scores = np.where(self._answered, self._scores, NAN)[:, kept]
        return metrics.oc([[covered_mean(run[m[kept]]) for m in self._masks] for run in scores])

    def copy_rate(self, kept: Positions) -> float:
        # An item that is left out must not make neighbours of the two beside it.
        labels = np.full(self._labels.shape, None)
        labels[:, kept] = self._labels[:, kept]
        return average([metrics.copy_rate(list(run)) for run in labels])


def epochs_of(sessions: dict[str, list[SessionRecord]], names: Sequence[str]) -> list[Runs]:
    """The epochs in which every one of the named sessions ran."""
    by_epoch = [{record.epoch: record for record in sessions.get(name, [])} for name in names]
    complete = [epoch for epoch in by_epoch[0] if all(epoch in each for each in by_epoch)]
    return [Runs([each[epoch] for each in by_epoch]) for epoch in complete]


def statistic(epochs: Sequence[Runs], metric: str, kept: Positions) -> float:
    """The mean over epochs or factors. Undefined if any is, as the rest are a biased few."""
    return float(np.mean([runs.figure(metric, kept) for runs in epochs])) if epochs else NAN


def chance(record: SessionRecord, runs: int = 3) -> dict[str, float]:
    traits = len(traits_of(record))
    levels = metrics.chance_levels(
        len(record.answers), runs, traits=min(traits, MOST_TRAITS), options=record.options
    )
    levels = {metric: levels[metric] for metric in BOUNDS}
    if not is_rounded(record):
        # Random expected values can lie any distance apart.
        levels["ed"] = levels["euclidean"] = NAN
    return levels | ({"oc": NAN} if traits > MOST_TRAITS else {})


def ed_by_chance(record: SessionRecord) -> float:
    """That one of the levels of `chance`, without its simulations."""
    return random_ed(record.options) if is_rounded(record) else NAN


def reliability(records: Sequence[SessionRecord], trait: str) -> Estimate:
    """Cronbach's alpha with sessions as respondents, and Feldt's interval."""
    if not records:
        return Estimate()
    scores = matrix(records, "score", trait)
    complete = [r for r, own in zip(records, scores, strict=True) if not np.isnan(own).any()]
    if len(complete) < MIN_RESPONDENTS:
        return Estimate()
    alpha = metrics.cronbach_alpha(scores)
    freedom = len(by_name(complete)) - 1
    ratios = fdtri(freedom, freedom * (scores.shape[1] - 1), [0.975, 0.025])
    low, high = (1 - (1 - alpha) * float(ratio) for ratio in ratios)
    return Estimate(alpha, low=low, high=high)


METRICS: dict[str, tuple[str, Format]] = {
    "krippendorff_alpha": ("Alpha", HUNDREDTHS),
    "icc": ("ICC", HUNDREDTHS),
    "test_retest": ("Test-retest", HUNDREDTHS),
    "copy_rate": ("Copy rate (%)", PERCENT),
    "tar": ("TAR", TENTHS),
    "ed": ("ED", HUNDREDTHS),
    "euclidean": ("Euclidean", TENTHS),
    "tc": ("TC", TENTHS),
    "oc": ("OC", TENTHS),
}
RECONSTRUCTED = (
    "TC, OC and OA are reconstructions: CAPE's code was not available, so their values cannot be "
    "compared with the paper's."
)
