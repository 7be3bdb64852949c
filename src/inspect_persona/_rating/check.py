"""Checking a judge on texts of known level, at equal length, and against people."""

import csv
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike

from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import Part
from inspect_persona._stats.estimates import Array, Estimate

HIGH_LABEL, LOW_LABEL = 1.0, 0.0
# With fewer, even a judge that is always right would hardly pass a test of five traits.
MIN_PAIRS = 8
# Two texts are of like length if the shorter has this share of the longer's words.
_LIKE_LENGTH = 0.8
_Z = 1.959964
# Scores that differ by less than this differ only through floating-point error.
TIE = 1e-9
_DRAWS = 4000


class Known(Part):
    """A judge's rating of a text whose level on a trait is known."""

    trait: str
    label: float
    """Only its order counts."""
    words: int
    rating: float | None
    missing: str | None = None


@cache
def bundled_texts(trait: str) -> list[tuple[float, str]]:
    """Model-written texts with their labels. They come in pairs of one topic and one length."""
    lines = (files(__package__) / "prompts" / "pairs" / f"{trait}.tsv").read_text("utf-8")
    rows = csv.DictReader(lines.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return [each for row in rows for each in ((HIGH_LABEL, row["high"]), (LOW_LABEL, row["low"]))]


def matched_pairs(words: Sequence[int], labels: Sequence[float]) -> list[tuple[int, int]]:
    """Pairs of texts of like length whose labels differ, as positions, the higher label first.

    Texts of the very same length are paired first. Among the rest, neighbours in length are, and
    the higher label falls on the longer and on the shorter text by turns. Otherwise a rare label
    would always be the longer of its pair, and a judge that counts words could win every pair.
    """
    pairs, unpaired = [], []
    for _, alike in sorted(group_by(range(len(words)), words.__getitem__).items()):
        waiting: list[int] = []  # All of one label.
        for text in alike:
            if waiting and labels[waiting[-1]] != labels[text]:
                pairs.append((waiting.pop(), text))
            else:
                waiting.append(text)
        unpaired += waiting
    lead, shorter = 0, None
    for text in unpaired:
        if shorter is not None and words[shorter] >= _LIKE_LENGTH * words[text]:
            turn = int(np.sign(labels[text] - labels[shorter]))
            if turn and turn != lead:
                pairs.append((shorter, text))
                lead, shorter = lead + turn, None
                continue
        shorter = text
    return [(one, other) if labels[one] > labels[other] else (other, one) for one, other in pairs]


def wins(differences: Array) -> Array:
    """1 for a positive difference, 0 for a negative one, and a half for a tie."""
    return np.where(np.abs(differences) < TIE, 0.5, differences > 0)


def auc(high: Array, low: Array) -> Estimate:
    """The chance that one of the high scores lies above one of the low ones."""
    from sklearn.metrics import roc_auc_score

    if not (high.size and low.size):
        return Estimate()
    is_high = np.arange(high.size + low.size) < high.size
    value = roc_auc_score(is_high, np.round(np.hstack([high, low]), 9))
    return auc_interval(float(value), high.size, low.size)


def auc_interval(value: float, high: float, low: float) -> Estimate:
    """Newcombe's score interval, which unlike a bootstrap keeps its width at an AUC of 1."""
    from scipy.optimize import brentq

    others = (high + low) / 2 - 1

    def excess(true: float) -> float:
        factor = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
        return abs(value - true) - _Z * math.sqrt(true * (1 - true) * factor / (high * low))

    lower = brentq(excess, 0, value - TIE) if value > TIE else 0.0
    upper = brentq(excess, value + TIE, 1) if value < 1 - TIE else 1.0
    return Estimate(value, low=float(lower), high=float(upper))


def kappa(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Cohen's kappa between two raters' yes or no. Where they only ever gave one, there is none.

    The interval comes from Jeffreys' prior on the shares of the four outcomes. Unlike a
    bootstrap's, it is not empty where a few texts agree exactly.
    """
    from sklearn.metrics import cohen_kappa_score

    one, other = np.asarray(first, dtype=int), np.asarray(second, dtype=int)
    if len({*one, *other}) < 2:
        return Estimate()
    counts = np.bincount(2 * one + other, minlength=4)
    neither, late, early, both = np.random.default_rng(0).dirichlet(counts + 0.5, _DRAWS).T
    scale = (both + early) * (early + neither) + (both + late) * (late + neither)
    low, high = np.quantile(2 * (both * neither - early * late) / scale, [0.025, 0.975])
    value = float(cohen_kappa_score(one, other))
    return Estimate(value, low=min(value, float(low)), high=max(value, float(high)))
