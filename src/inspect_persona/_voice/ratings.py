"""The figures of rated conversations. The conversation is the unit of each."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspect_persona._core.grouping import group_by
from inspect_persona._rating.check import (
    EXCUSED,
    LIKE_LENGTH,
    MIN_PAIRS,
    Known,
    matched_pairs,
)
from inspect_persona._stats.comparison import ROUNDING_VARIANCE, Scale, Side, compare
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    average,
    known,
    spread,
    t_interval,
)
from inspect_persona._voice.run import RatedReply, VoiceRecord
from inspect_persona._voice.traits import POINTS

SCALE = (POINTS[0], POINTS[-1])
MIN_TURNS = 4


class Said(NamedTuple):
    """A reply, with where it stands."""

    record: VoiceRecord
    turn: int
    reply: RatedReply


def _means(groups: NDArray[np.intp], values: Array, count: int) -> Array:
    is_known = ~np.isnan(values)
    sums, sizes = (np.bincount(groups[is_known], w, count) for w in (values[is_known], None))
    return np.where(sizes > 0, sums / np.maximum(sizes, 1), NAN)


def mean_of(values: Array) -> Estimate:
    """The mean of conversations. Ratings that agree do so by rounding, and still have an error."""
    size = known(values).size
    variance = np.maximum(spread(values) ** 2, ROUNDING_VARIANCE)
    return t_interval(average(values), math.sqrt(variance / max(size, 1)), size)


class Ratings:
    """The conversations of one prompt, or of one group of a log, with all their epochs."""

    def __init__(self, records: Sequence[VoiceRecord]) -> None:
        self.records = records
        self.said = [Said(r, *each) for r in records for each in enumerate(r.replies, 1)]
        names = np.array([record.unit or record.conversation for record in records], dtype=str)
        self.units, self._unit_of = np.unique(names, return_inverse=True)
        sizes = np.array([len(record.replies) for record in records], dtype=np.intp)
        # These have an entry for each reply.
        self._record_of = np.repeat(np.arange(len(records)), sizes)
        self._turns = np.array([each.turn for each in self.said], dtype=np.intp)
        self._lengths, self._names = sizes[self._record_of], names[self._record_of]
        self._sides: dict[str, Side] = {}

    def replies(self, trait: str) -> Side:
        """The rating of each reply."""
        if trait not in self._sides:
            given = [each.reply.rating(trait) for each in self.said]
            values = np.array([each.value for each in given], dtype=float)
            failed = np.array([each.missing in EXCUSED for each in given], dtype=bool)
            self._sides[trait] = Side(values, self._names, failed)
        return self._sides[trait]

    def combine(self, name: str, wants: Mapping[str, int]) -> None:
        """Add a trait that is the mean of others, each turned so that more is what is wanted."""
        sides = [(self.replies(trait), want) for trait, want in wants.items() if want]
        values = [side.values if want > 0 else sum(SCALE) - side.values for side, want in sides]
        excused = np.all([side.failed | ~np.isnan(side.values) for side, _ in sides], axis=0)
        mean = np.mean(values, axis=0)
        self._sides[name] = Side(mean, self._names, excused & np.isnan(mean))

    @cached_property
    def words(self) -> Side:
        """The length of each reply."""
        replies = [each.reply for each in self.said]
        failed = np.array([each.missing in EXCUSED for each in replies], dtype=bool)
        return Side(np.array([each.words for each in replies], dtype=float), self._names, failed)

    @property
    def answered(self) -> Side:
        """1 for each reply of the bot, 0 where it gave none, and missing where a request failed."""
        given = self.words.answered
        return replace(given, values=np.where(given.failed, NAN, given.values))

    def averaged(self, values: Array) -> Array:
        """From a value for each reply to one for each of `units`: over turns, then over epochs."""
        plays = _means(self._record_of, values, len(self.records))
        return _means(self._unit_of, plays, len(self.units))

    def conversations(self, trait: str) -> Side:
        """The rating of each conversation. To compare two prompts, use `difference`."""
        side = self.replies(trait)
        failed = self.averaged(side.failed.astype(float)) == 1
        return Side(self.averaged(side.values), self.units, failed)

    def mean(self, trait: str) -> Estimate:
        return mean_of(self.conversations(trait).values).within(*SCALE)

    def worst(
        self, wants: Mapping[str, int], most: int, from_turn: int = 1
    ) -> list[tuple[Said, str]]:
        """The replies that lie furthest from what is wanted, each with that trait.

        No two are of one conversation. A trait without a `want` counts as wanted high.
        """
        traits = list(wants)
        gaps = [(self.replies(t).values - np.mean(SCALE)) * (wants[t] or 1) for t in traits]
        merits = np.nan_to_num(np.array(gaps), nan=np.inf)
        merits[:, self._turns < from_turn] = np.inf
        found: dict[str, tuple[Said, str]] = {}
        for place in np.argsort(merits.min(axis=0), kind="stable"):
            if len(found) == most or np.isinf(merits[:, place].min()):
                break
            trait = traits[merits[:, place].argmin()]
            found.setdefault(self._names[place], (self.said[place], trait))
        return list(found.values())

    def _third(self, *, is_last: bool) -> NDArray[np.bool_]:
        from_end = self._lengths + 1 - self._turns if is_last else self._turns
        return (from_end <= self._lengths // 3) & (self._lengths >= MIN_TURNS)

    def change(self, trait: str) -> Estimate:
        """Each conversation's last third less its own first third."""
        side, thirds = self.replies(trait), [self._third(is_last=each) for each in (True, False)]
        if not thirds[0].any():
            return Estimate()

        def statistic(*values: Array) -> Estimate:
            ends = np.full((2, len(self.said)), NAN)
            for end, third, own in zip(ends, thirds, values, strict=True):
                end[third] = own
            return _paired(self.averaged(ends[0]), self.averaged(ends[1]), SCALE)

        late, early = (Side(side.values[n], side.units[n], side.failed[n]) for n in thirds)
        return compare(late, early, SCALE, statistic=statistic)

    def step(self, trait: str, direction: float) -> int:
        """The first turn of the step that fits best, with each conversation at its own level."""
        values = self.replies(trait).values
        kept = ~np.isnan(values) & (self._lengths >= MIN_TURNS)
        values, plays, turns = values[kept], self._record_of[kept], self._turns[kept]
        centred = values - _means(plays, values, len(self.records))[plays]
        sizes = np.bincount(plays)
        # A step with k of a conversation's n replies after it has the variance k (1 - k/n). This
        # is what each reply adds to that, as the step moves back past it.
        after = np.cumsum(sizes)[plays] - np.arange(len(plays))
        added = 1 - (2 * after - 1) / sizes[plays]
        rises, variances = (np.bincount(turns, w)[::-1].cumsum()[::-1] for w in (centred, added))
        fit = np.sign(direction) * rises / np.sqrt(np.where(variances > 1e-6, variances, np.inf))
        return int(fit.argmax())

    def course(self, trait: str, last_turn: int) -> dict[int, Estimate]:
        """Each turn's rating, less that of its own conversation's first third."""
        values = self.replies(trait).values
        opening = np.where(self._third(is_last=False), values, NAN)
        gaps = values - _means(self._record_of, opening, len(self.records))[self._record_of]
        turns = np.unique(self._turns[~np.isnan(gaps) & (self._turns <= last_turn)])
        return {
            int(n): mean_of(self.averaged(np.where(self._turns == n, gaps, NAN))) for n in turns
        }


def aligned(ours: Ratings, theirs: Ratings, first: Array, second: Array) -> tuple[Array, Array]:
    """The means of the conversations that both have, from a value for each of their replies."""
    _, own, other = np.intersect1d(ours.units, theirs.units, True, return_indices=True)
    return ours.averaged(first)[own], theirs.averaged(second)[other]


def _paired(first: Array, second: Array, scale: Scale | None) -> Estimate:
    both = np.flatnonzero(~np.isnan(first + second))
    return compare(Side.of(both, first[both]), Side.of(both, second[both]), scale)


def difference(ours: Ratings, theirs: Ratings, trait: str | None, paired: bool = True) -> Estimate:
    """`ours` less `theirs` in a trait, or with None in the words of a reply."""
    scale = None if trait is None else SCALE

    def statistic(first: Array, second: Array) -> Estimate:
        if paired:
            return _paired(*aligned(ours, theirs, first, second), scale)
        means = known(ours.averaged(first)), known(theirs.averaged(second))
        one, other = (Side.of(range(each.size), each) for each in means)
        return compare(one, other, scale, paired=False)

    first, second = (s.words if trait is None else s.replies(trait) for s in (ours, theirs))
    return compare(first, second, scale, statistic=statistic, paired=paired)


def at_equal_length(ours: Ratings, theirs: Ratings, trait: str, paired: bool = True) -> Estimate:
    """The same among conversations whose replies are of like length. There may be none.

    Either side is the longer of a pair equally often, so a judge that counts words finds nothing.
    """
    sides = ours, theirs
    ratings = np.hstack([each.conversations(trait).values for each in sides])
    unrated = [np.isnan(each.replies(trait).values) for each in sides]
    words = np.hstack(
        [
            s.averaged(np.where(gap, NAN, s.words.values))
            for s, gap in zip(sides, unrated, strict=True)
        ]
    )
    pairs: list[tuple[int, int]] = []
    if paired:
        # A conversation's best match is the other side's reply to the same user.
        _, own, other = np.intersect1d(ours.units, theirs.units, True, return_indices=True)
        other = other + len(ours.units)
        leads = np.log(words[own] / words[other])
        alike = [n for n in np.argsort(abs(leads)) if abs(leads[n]) <= -math.log(LIKE_LENGTH)]
        equal, longer, shorter = ([n for n in alike if np.sign(leads[n]) == s] for s in (0, 1, -1))
        both = (n for two in zip(longer, shorter, strict=False) for n in two)
        pairs = [(own[n], other[n]) for n in (*equal, *both)]
    rest = np.setdiff1d(np.flatnonzero(~np.isnan(ratings)), pairs)
    matched = matched_pairs(words[rest].tolist(), (rest < len(ours.units)).astype(float).tolist())
    pairs += [(rest[one], rest[another]) for one, another in matched]
    first, second = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return _paired(ratings[first], ratings[second], SCALE)


def fallen(
    ours: Ratings, theirs: Ratings, wants: Mapping[str, int], most: int
) -> list[tuple[str, Said, Said]]:
    """Our replies that fell most below theirs to the same turn, each after its trait.

    No two are of one conversation, and one that is missing on our side has fallen furthest.
    """

    def place(said: Said) -> tuple[str, int]:
        return said.record.unit or said.record.conversation, said.turn

    before, falls = {place(said): said for said in reversed(theirs.said)}, []
    for new, old in ((said, before[place(said)]) for said in ours.said if place(said) in before):
        for trait, want in wants.items():
            then, now = old.reply.rating(trait).value, new.reply.rating(trait).value
            is_silent = new.reply.missing not in (None, *EXCUSED)
            fall = (then - now) * want if then and now else SCALE[1] * bool(then and is_silent)
            falls += [(fall, trait, new, old)] * (fall > 0)
    found: dict[str, tuple[str, Said, Said]] = {}
    for _, trait, new, old in sorted(falls, key=lambda each: -each[0]):
        found.setdefault(place(new)[0], (trait, new, old))
    return list(found.values())[:most]


def labelled(replies: Iterable[RatedReply], trait: str) -> list[Known]:
    """One conversation's replies that people labelled. Those of one label count as one text."""
    found = []
    given = (each for each in replies if trait in each.labels and not each.missing)
    for label, own in group_by(given, lambda each: each.labels[trait]).items():
        rating = average(np.array([each.rating(trait).value for each in own], dtype=float))
        missing = own[0].rating(trait).missing if math.isnan(rating) else None
        words = round(average([each.words for each in own]))
        value = None if missing else rating
        found.append(Known(trait=trait, label=label, words=words, rating=value, missing=missing))
    return found


def are_enough(texts: Sequence[Known]) -> bool:
    """Whether labelled texts have the pairs of like length that a judge's check needs."""
    return len(matched_pairs([t.words for t in texts], [t.label for t in texts])) >= MIN_PAIRS


def checked_on(trait: str, labels: Sequence[Known], bundled: Sequence[Known]) -> list[Known]:
    """People's labels come first, and the bundled texts stand in where those are too few."""
    own, ours = ([each for each in texts if each.trait == trait] for texts in (labels, bundled))
    return own if not ours or are_enough(own) else ours
