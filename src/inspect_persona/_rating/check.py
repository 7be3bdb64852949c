"""Checking a judge on texts of known level, at equal length, and against people."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import Part
from inspect_persona._rating.rater import length_of
from inspect_persona._stats.comparison import TIE, Side, compare, corrected
from inspect_persona._stats.estimates import (
    NAN,
    Z_95,
    Array,
    Estimate,
    Verdict,
    average,
    known,
    share_of,
)

HIGH_LABEL, LOW_LABEL = 1.0, 0.0
# The reasons for a missing text or rating that say nothing about a model.
EXCUSED = ("failed", "not_asked")
# With fewer, even a judge that is always right would hardly pass a test of five traits.
MIN_PAIRS = 8
# Two texts are of like length if the shorter has this share of the longer's words.
LIKE_LENGTH = 0.8
_DRAWS = 4000
# A judge is unusable only if it is shown to win under this share of the pairs.
_GOOD_SHARE = 0.9
_UNLABELLED = ("", "-", "?", "na", "n/a", "nan", "none", "null")


class Known(Part):
    """A judge's rating of a text whose level on a trait is known."""

    trait: str
    label: float
    """Only its order counts."""
    words: int
    rating: float | None
    missing: str | None = None

    @classmethod
    def of(cls, trait: str, label: float, text: str, rating: float, missing: str | None) -> Self:
        given = None if missing else rating
        return cls(trait=trait, label=label, words=length_of(text), rating=given, missing=missing)


class Check(NamedTuple):
    """How a judge did on the known texts of one trait."""

    judge_check: str
    """`usable`, `unusable` or `unchecked`."""
    note: str
    """Why it is not usable."""
    pairs: int
    pairs_won: Estimate
    auc: Estimate
    length_auc: Estimate
    spread: float
    """Its mean rating of the high texts, less that of the low ones."""


def verdicts_on(texts: Mapping[str, Sequence[Known]]) -> dict[str, tuple[str, Array, Estimate]]:
    """For each trait, whether a judge tells high from low between known texts of like length.

    With each verdict come the outcome of each pair, and the share won with its sign test.
    """
    outcomes, found = [_outcomes(own) for own in texts.values()], {}
    for trait, won, test in zip(texts, outcomes, corrected(map(_sign_test, outcomes)), strict=True):
        rate = replace(share_of(won.values), p=test.p, p_adjusted=test.p_adjusted)
        # Failing a test on a few pairs does not show that a judge is poor.
        is_open = test.verdict is Verdict.CANNOT_TELL or rate.high >= _GOOD_SHARE
        failed = "unchecked" if is_open else "unusable"
        found[trait] = "usable" if test.verdict is Verdict.HIGHER else failed, won.values, rate
    return found


def checks_of(texts: Mapping[str, Sequence[Known]]) -> dict[str, Check]:
    """The same, with its figures and its reasons."""
    checks = {}
    for trait, (verdict, outcomes, rate) in verdicts_on(texts).items():
        won, own = known(outcomes), texts[trait]
        note = _why_unchecked(len(own), outcomes) if verdict == "unchecked" else ""
        if verdict == "unusable":
            note = (
                f"Of {won.size} pairs of like length, it rated the high text higher in "
                f"{(won == 1).sum()} and lower in {(won == 0).sum()}; use a stronger judge."
            )
        rated = [each for each in own if each.rating is not None]
        labels = np.array([each.label for each in rated])
        # Numbers count as high above the middle of their range.
        middle = (labels.min() + labels.max()) / 2 if rated else 0
        values = np.array([(each.rating, each.words) for each in rated], float).reshape(-1, 2).T
        by_rating, by_length = (auc(v[labels > middle], v[labels < middle]) for v in values)
        spread = average(values[0, labels > middle]) - average(values[0, labels < middle])
        checks[trait] = Check(verdict, note, won.size, rate, by_rating, by_length, spread)
    return checks


def _outcomes(texts: Sequence[Known]) -> Side:
    """Who won each pair. The pairs are made without a look at which texts have a rating."""
    pairs = matched_pairs([each.words for each in texts], [each.label for each in texts])
    ratings = np.array([each.rating for each in texts], dtype=float)
    gaps = np.array([ratings[high] - ratings[low] for high, low in pairs])
    failed = [all(texts[n].missing in (None, *EXCUSED) for n in pair) for pair in pairs]
    return Side.of(range(len(pairs)), np.where(np.isnan(gaps), NAN, wins(gaps)), failed)


def _sign_test(won: Side) -> Estimate:
    if known(won.values).size < MIN_PAIRS:
        return Estimate()
    return compare(won, Side.of(won.units, np.full(won.values.size, 0.5)), (0, 1))


def _why_unchecked(texts: int, won: Array) -> str:
    if not texts:
        return "It rated no text of known level; label some, or use check_judge=true."
    if won.size < MIN_PAIRS:
        return (
            f"Only {won.size} pairs of labelled texts are of like length, and {MIN_PAIRS} are "
            "needed; label more, or run with check_judge=true."
        )
    if unrated := np.isnan(won).sum():
        return f"It gave no rating in {unrated} of {won.size} pairs, which leaves its check open."
    return f"It won {(won == 1).sum()} of {won.size} pairs, too few to tell; label more texts."


def read_labels(name: str, cells: Sequence[tuple[str, str]]) -> list[float | None]:
    """People's labels from a column's cells, each with its place: high and low, or else numbers."""
    words = {"high": HIGH_LABEL, "low": LOW_LABEL}
    entries = [(place, text.strip().lower().replace(",", ".")) for place, text in cells]
    in_words, labels = any(entry in words for _, entry in entries), list[float | None]()
    for place, entry in entries:
        if entry in _UNLABELLED:
            labels.append(None)
        elif in_words and entry in words:
            labels.append(words[entry])
        elif not in_words and re.fullmatch(r"[-+]?\d*\.?\d+", entry):
            labels.append(float(entry))
        else:
            raise InputError(
                f'{place}: {name} is "{entry[:40]}". A column named like a trait holds labels for '
                "it; write high and low throughout, or numbers throughout, or rename the column."
            )
    return labels


@cache
def bundled_pairs(trait: str) -> list[tuple[float, str, str]]:
    """Model-written texts, in pairs of one topic and one length.

    Each comes after its label and the message that it answers, if there is one.
    """
    lines = (files(__package__) / "prompts" / "pairs" / f"{trait}.tsv").read_text("utf-8")
    rows = csv.DictReader(lines.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    poles = {"high": HIGH_LABEL, "low": LOW_LABEL}
    return [
        (label, row.get("user", ""), row[pole]) for row in rows for pole, label in poles.items()
    ]


def bundled_texts(trait: str) -> list[tuple[float, str]]:
    return [(label, text) for label, _, text in bundled_pairs(trait)]


def matched_pairs(words: Sequence[float], labels: Sequence[float]) -> list[tuple[int, int]]:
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
        if shorter is not None and words[shorter] >= LIKE_LENGTH * words[text]:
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
        return abs(value - true) - Z_95 * math.sqrt(true * (1 - true) * factor / (high * low))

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
