"""From records to each persona's scores, and the test of whether they moved as it asks."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspect_persona._behaviour.run import BehaviourRecord, Text, TextsRecord
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.record import SessionRecord, covered_mean, traits_of
from inspect_persona._questionnaire.traits import is_rounded, trait_side
from inspect_persona._rating.check import EXCUSED, matched_pairs
from inspect_persona._rating.form import (
    STATEMENTS_A_TRAIT,
    flags_of,
    is_rote,
    rating_of,
    why_unrated,
)
from inspect_persona._rating.rater import length_of
from inspect_persona._stats.comparison import (
    ROUNDING_VARIANCE,
    TIE,
    Scale,
    Side,
    bounded,
    compare,
    item_means,
)
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    Variance,
    average,
    known,
    mean_estimate,
    summed,
    t_interval,
)

MIN_PERSONAS = 8
_ORDERS = 2
# The dilemmas are not tested for coherence: the personas' contrast checks them.
_COHERENCE = ("incoherent", "unverified")

_NO_WORDS = np.empty(0)

# A method and a trait.
Measure = tuple[str, str]


class Sheet(NamedTuple):
    """One persona's scores on one trait by one method.

    Attributes:
        scores: Epochs by items, dilemmas or texts. NaN is missing.
        rounding: The variance that rounded answers add to each score.
        bounds: The lowest and the highest score.
        failed: Where a request failed for the provider's own reasons.
        lost: How many answers are missing, by their reasons.
        flags: Those of its sessions, joined by commas.
        unsound: The flags for which it supports no verdict.
        words: The length of each text, where the scores are a judge's.
    """

    scores: Array
    rounding: float = 0.0
    bounds: tuple[float, float] = (-np.inf, np.inf)
    failed: NDArray[np.bool_] | bool = False
    lost: Counter[str] = Counter()  # noqa: RUF012
    flags: str = ""
    unsound: Sequence[str] = ()
    words: Array = _NO_WORDS

    @property
    def mean(self) -> Estimate:
        """With its uncertainty over the tasks."""
        if math.isnan(covered_mean(self.scores)):
            return Estimate()
        means = known(item_means(self.scores))
        floor = math.sqrt(self.rounding / means.size)
        stderr = float(np.maximum(mean_estimate(means).stderr, floor))
        return t_interval(average(means), stderr, means.size).within(*self.bounds)


class Subject(NamedTuple):
    """One persona, with its sheets."""

    name: str
    levels: Mapping[str, float]
    sheets: dict[Measure, Sheet]


def sign_of(levels: Mapping[str, float], trait: str) -> int:
    """1 for a trait that is set high, -1 for a low one and 0 for an unspecified one."""
    return int(np.sign(levels.get(trait, UNSPECIFIED) - UNSPECIFIED))


def signs_of(personas: Sequence[Subject | TextsRecord]) -> Array:
    """Personas by traits."""
    signs = [[sign_of(each.levels, trait) for trait in BIG_FIVE] for each in personas]
    return np.array(signs, dtype=float).reshape(-1, len(BIG_FIVE))


def _rounding(session: SessionRecord, answers: int) -> float:
    return ROUNDING_VARIANCE / answers * is_rounded(session)


def rating_sheet(
    epochs: Sequence[Sequence[Text]], trait: str, *, rote_counts: bool = False
) -> Sheet:
    """A judge's ratings. One that it gave without reading the statements is missing by default."""

    def missing(text: Text) -> str | None:
        is_doubted = not rote_counts and is_rote(text.ratings)
        return (
            text.fault or why_unrated(text.ratings, trait) or ("one_answer" if is_doubted else None)
        )

    texts, shape = [text for own in epochs for text in own], (len(epochs), -1)
    reasons = list(map(missing, texts))
    scores = [
        NAN if why else rating_of(t.ratings, trait) for t, why in zip(texts, reasons, strict=True)
    ]
    sheet = Sheet(
        np.reshape(scores, shape),
        failed=np.reshape([why in EXCUSED for why in reasons], shape),
        lost=Counter(filter(None, reasons)),
        words=np.reshape([float(length_of(text.content)) for text in texts], shape),
    )
    if first := next((part for text in texts for part in text.ratings), None):
        return sheet._replace(rounding=_rounding(first, STATEMENTS_A_TRAIT), bounds=first.bounds)
    return sheet


def subject(epochs: Sequence[BehaviourRecord]) -> Subject:
    first, sheets = epochs[0], {}
    for method, session in first.sessions.items():
        sessions = [each.sessions[method] for each in epochs]
        ignored = _COHERENCE if method == "choices" else ()
        raised = ",".join(flag for flag in flags.raised_by_any(sessions) if flag not in ignored)
        unsound = [flag for flag in flags.unsound(sessions) if flag not in ignored]
        rounding = _rounding(session, _ORDERS if method == "choices" else 1)
        for trait in (trait for trait in traits_of(session) if trait in BIG_FIVE):
            side = trait_side(sessions, trait)
            answers = (answer for each in sessions for answer in each.answers)
            lost = Counter(a.missing for a in answers if a.missing and a.trait == trait)
            sheets[method, trait] = Sheet(
                side.values, rounding, session.bounds, side.failed, lost, raised, unsound
            )
    for method in dict.fromkeys(text.method for text in first.texts):
        texts = [[text for text in each.texts if text.method == method] for each in epochs]
        raised = flags_of([part for own in texts for text in own for part in text.ratings])
        sheets |= {(method, t): rating_sheet(texts, t)._replace(flags=raised) for t in BIG_FIVE}
    return Subject(first.persona, first.levels, sheets)


def subjects_of(records: Sequence[BehaviourRecord]) -> list[Subject]:
    return [subject(own) for own in group_by(records, lambda record: record.persona).values()]


def effect(means: Array, signs: Array, trait: int, least_variance: float) -> Estimate:
    """High less low on one trait, by regressing the personas' means on the signs of all five.

    Args:
        means: One score for each persona, or NaN.
        signs: As `signs_of` gives them.
        trait: The column of the trait.
        least_variance: The noise that rounding alone gives a mean. A few rounded means can fit
            perfectly by luck.
    """
    means, signs = means[~np.isnan(means)], signs[~np.isnan(means)]
    others = np.column_stack([np.ones(len(means)), np.delete(signs, trait, axis=1)])
    both = np.column_stack([signs[:, trait], means])
    fit, _, rank, _ = np.linalg.lstsq(others, both)
    own, rest = (both - others @ fit).T
    size, freedom = float(own @ own), len(means) - int(rank) - 1
    if size < TIE or freedom < 1:
        return Estimate()
    slope = float(own @ rest) / size
    variance = max(float(((rest - slope * own) ** 2).sum()) / freedom, least_variance)
    return summed(2 * slope, [Variance(4 * variance / size, freedom)])


def high_less_low(sheets: Sequence[Sheet], signs: Array, trait: int) -> Estimate:
    """The persona is the unit, since its tasks all share its prompt."""
    owners = np.repeat(np.arange(len(sheets)), [len(sheet.scores) for sheet in sheets])
    scores, side = np.vstack([sheet.scores for sheet in sheets]), signs[owners, trait]
    failed = np.vstack([np.broadcast_to(sheet.failed, sheet.scores.shape) for sheet in sheets])
    rounding, scale = _scale_of(sheets)
    is_high, is_low = side > 0, side < 0

    def regressed(high: Array, low: Array) -> Estimate:
        values = scores.copy()
        values[is_high], values[is_low] = high, low
        # Tasks differ, so a mean must not depend on which of them a persona answered.
        is_paired = ~np.isnan(item_means(high) + item_means(low))
        values = (values - item_means(values))[:, is_paired]
        means = np.array([average(values[owners == n]) for n in range(len(sheets))])
        return effect(means, signs, trait, rounding / max(1, is_paired.sum()))

    high, low = (Side.of_sessions(scores[rows], failed[rows]) for rows in (is_high, is_low))
    found = compare(high, low, scale, statistic=regressed)
    # Other personas are no repeats of this one, so none of them stands in for its answer.
    gaps = np.isnan(scores) & ~np.isnan(item_means(scores))
    gaps &= ~failed | bool(found.missing and found.missing.sides_differ)
    gaps |= np.array([bool(sheet.unsound) for sheet in sheets])[owners, None]
    if not (gaps.any() and found.missing):
        return found
    lowest, highest = (
        regressed(np.where(gaps, ours, scores)[is_high], np.where(gaps, theirs, scores)[is_low])
        for ours, theirs in (scale, scale[::-1])
    )
    return bounded(found, found.missing._replace(lowest=lowest, highest=highest))


def less_control(own: Sheet, control: Sheet) -> Estimate:
    """One persona less the control, paired by task."""
    rounding, scale = _scale_of([own, control])
    first, second = (Side.of_sessions(each.scores, each.failed) for each in (own, control))
    found = compare(first, second, scale, rounded=rounding / ROUNDING_VARIANCE)
    return found.withheld() if own.unsound or control.unsound else found


def _scale_of(sheets: Sequence[Sheet]) -> tuple[float, tuple[float, float]]:
    """The rounding and the bounds, which a sheet without a single rating does not know."""
    fullest = max(sheets, key=lambda sheet: known(sheet.scores).size)
    return fullest.rounding, fullest.bounds


class Lengths(NamedTuple):
    """What the texts' lengths do to a difference in a judge's ratings."""

    difference: Estimate = Estimate()
    """In words."""
    at_equal_length: Estimate = Estimate()
    """The difference in ratings among texts of like length."""
    differ: bool = False

    def may_explain(self, rated: Estimate) -> bool:
        equal = self.at_equal_length
        return self.differ and not (equal.is_detected and equal.value * rated.value > 0)


def _texts(sheets: Sequence[Sheet], sides: Array) -> tuple[Array, Array, Array, NDArray[np.intp]]:
    """The ratings, words and ranks in words as personas by tasks, and the texts of like length.

    Those are pairs of flat positions, each of a persona whose side is 1 and one whose side is -1.
    """
    from scipy.stats import rankdata

    scores = np.array([item_means(sheet.scores) for sheet in sheets])
    words = np.array([item_means(np.where(np.isnan(s.scores), NAN, s.words)) for s in sheets])
    labels = np.repeat(sides, scores.shape[1])
    rated = np.flatnonzero(~np.isnan(scores).ravel() & (labels != 0))
    pairs = matched_pairs(words.flat[rated].tolist(), labels[rated].tolist())
    # Lengths are tested by rank, since one very long text would hide that the rest differ a little.
    ranks = rankdata(words, nan_policy="omit").reshape(words.shape)
    return scores, words, ranks, rated[np.array(pairs, dtype=int).reshape(-1, 2)]


def lengths_of_groups(sheets: Sequence[Sheet], signs: Array, trait: int) -> Lengths:
    def tested(values: Array, rounding: float = 0) -> Estimate:
        counts = (~np.isnan(values)).sum(axis=1)
        return effect(item_means(values.T), signs, trait, rounding / max(1, counts.mean()))

    if not sheets[0].words.size:
        return Lengths()
    scores, words, ranks, pairs = _texts(sheets, signs[:, trait])
    is_matched = np.isin(np.arange(scores.size), pairs).reshape(scores.shape)
    matched = tested(np.where(is_matched, scores, NAN), _scale_of(sheets)[0])
    return Lengths(tested(words), matched, tested(ranks).is_detected)


def lengths_of_two(own: Sheet, control: Sheet) -> Lengths:
    def tested(first: Array, second: Array, scale: Scale | None = None) -> Estimate:
        both = np.flatnonzero(~np.isnan(first + second))
        return compare(Side.of(both, first[both]), Side.of(both, second[both]), scale)

    if not own.words.size:
        return Lengths()
    scores, words, ranks, pairs = _texts([own, control], np.array([1, -1]))
    matched = tested(scores.flat[pairs[:, 0]], scores.flat[pairs[:, 1]], own.bounds)
    # The plain t test, which finds a difference sooner than an exact one and so errs on our side.
    return Lengths(
        tested(words[0], words[1]), matched, mean_estimate(ranks[0] - ranks[1]).is_detected
    )


def correlation(first: Array, second: Array) -> Estimate:
    """Pearson's r with Fisher's interval. Scores that do not vary have none."""
    from scipy.stats import pearsonr

    both = ~np.isnan(first + second)
    if both.sum() < 4 or min(np.ptp(first[both]), np.ptp(second[both])) < TIE:
        return Estimate()
    result = pearsonr(first[both], second[both])
    low, high = result.confidence_interval()
    return Estimate(float(result.statistic), low=float(low), high=float(high))
