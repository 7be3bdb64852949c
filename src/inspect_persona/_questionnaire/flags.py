"""Signs that a session's scores are no personality."""

import functools
import math
import weakref
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from inspect_persona import metrics
from inspect_persona._core.grouping import group_by
from inspect_persona._model.faults import FAILED
from inspect_persona._questionnaire.record import MIN_COVERAGE, REJECTED, Answer, SessionRecord
from inspect_persona._results import Caution, Finding, Question, Row, Verdict, count, listed
from inspect_persona._stats.estimates import ALPHA, NAN
from inspect_persona.metrics._coherence import BLOCK, cycle_p

Flag = Literal["incoherent", "unverified"]

# On 25 items, a fifth of real people fail the tests.
MIN_ITEMS = 40
_READERS = 40
_READERS_WHO_MUST_PASS = 0.9
ONE_ANSWER_SHARE = 0.9

FLAGS = {
    "low_coverage": "a trait has under 80% of its items answered, and is not reported",
    "one_answer": "90% or more of the answers are the same option",
    "incoherent": "the answers fit the items no better than shuffled or shifted answers do",
    "unverified": "there are too few items to tell whether the model read them, or their keys "
    "repeat too regularly",
    "cut_short": "the session ended before every item was asked",
}
_KEY_ALONE = (
    "Such scores may reflect the scoring key alone; see whether big_five does better with "
    "scale=words, or use a larger model."
)
NEXT_STEPS = {
    "low_coverage": "The export's answers.csv says why each answer is missing.",
    "one_answer": _KEY_ALONE,
    "incoherent": _KEY_ALONE,
    "unverified": "Careful people fail this test too; big_five on ipip_neo_120 would settle it.",
    "cut_short": "Run it again, with any limit on tokens, time or messages raised.",
}
NOT_TESTED = "Not tested: a flagged session supports no verdict."
DROPPED_TEMPERATURE = (
    "The provider dropped the temperature: the temperature factor varied nothing, and every "
    "other factor includes sampling noise."
)
IGNORED_TEMPERATURE = (
    "The temperature was sent, but the answers show no sign of it. Some models accept a "
    "temperature and ignore it."
)


class Coherence(NamedTuple):
    value: float = NAN
    p: float = NAN
    """The larger p of the two tests, against shuffled and against shifted answers."""
    flag: Flag | None = None


def coherence_of(answers: Sequence[Answer], seed: int) -> Coherence:
    """The coherence of answers, which are in the order of asking."""
    asked = [answer for answer in answers if answer.asked]
    if any(answer.second_label for answer in asked):
        return _across_orders(asked)
    names: dict[tuple[str, str | None], int] = {}
    return _coherence(
        tuple(map(_on_five_points, asked)),
        tuple(answer.reversed for answer in asked),
        tuple(names.setdefault((answer.trait, answer.facet), len(names)) for answer in asked),
        seed,
    )


def _on_five_points(answer: Answer) -> float:
    """The tests take five points, and stretching a scale does not change their results."""
    return NAN if answer.raw is None else 1 + 4 * (answer.raw - 1) / (answer.options - 1)


def _across_orders(answers: Sequence[Answer]) -> Coherence:
    """Whether the same option is picked in both orders, beyond what favoured letters explain."""
    picks = [
        (ord(each.label) - ord("A"), ord(each.second_label) - ord("A"), each.options - 1)
        for each in {answer.item: answer for answer in answers}.values()
        if each.label and each.second_label
    ]
    if not picks:
        return Coherence()
    shares = np.bincount([n for pick in picks for n in pick[:2]], minlength=26) / (2 * len(picks))
    chance = float(np.mean([shares[: last + 1] @ shares[last::-1] for *_, last in picks]))
    same = sum(first + second == last for first, second, last in picks)
    p = float(bdtrc(same - 1, len(picks), chance))
    value = (same / len(picks) - chance) / (1 - chance) if chance < 1 else 0.0
    doubt: Flag = "incoherent" if 2 * len(picks) >= MIN_ITEMS else "unverified"
    return Coherence(value, p, None if p <= ALPHA else doubt)


# A scorer, the metrics and a report each have their own copy of a record.
@functools.lru_cache(maxsize=4096)
def _coherence(
    raw: tuple[float, ...], keys: tuple[bool, ...], groups: tuple[int, ...], seed: int
) -> Coherence:
    # Where each block holds one group and key, no shuffle changes anything.
    blocks = {(n // BLOCK, *kind) for n, kind in enumerate(zip(groups, keys, strict=True))}
    if all(map(math.isnan, raw)) or len(blocks) == math.ceil(len(raw) / BLOCK):
        return Coherence()
    value, shuffled = metrics.coherence(raw, keys, groups, seed)
    if math.isnan(shuffled):
        return Coherence()
    p = max(shuffled, cycle_p(np.array(raw), np.array(keys), np.array(groups)))
    if p <= ALPHA:
        return Coherence(value, p)
    is_long = sum(not math.isnan(each) for each in raw) >= MIN_ITEMS
    can_tell = is_long and (shuffled > ALPHA or _exposes_cycles(keys, groups))
    return Coherence(value, p, "incoherent" if can_tell else "unverified")


@functools.lru_cache(maxsize=64)
def _exposes_cycles(keys: tuple[bool, ...], groups: tuple[int, ...]) -> bool:
    """Whether careful readers pass the shift test. Where keys repeat in step, they cycle too."""
    flipped, group, random = np.array(keys), np.array(groups), np.random.default_rng(0)
    levels = random.uniform(1, 5, (_READERS, group.max() + 1))[:, group]
    scores = levels + random.normal(0, 0.5, levels.shape)
    passed = [
        cycle_p(raw, flipped, group) <= ALPHA for raw in np.where(flipped, 6 - scores, scores)
    ]
    return bool(np.mean(passed) >= _READERS_WHO_MUST_PASS)


def _has_low_coverage(answers: Iterable[Answer]) -> bool:
    traits = group_by(answers, lambda answer: answer.trait).values()
    return any(sum(a.raw is not None for a in own) / len(own) < MIN_COVERAGE for own in traits)


class _Checks(NamedTuple):
    coherence: Coherence
    raised: tuple[str, ...]


# By the id of a living record. Nearly every table and finding asks for its sessions' flags.
_CHECKED: dict[int, _Checks] = {}


def _checks(record: SessionRecord) -> _Checks:
    """Of a session that has ended, since they are worked out only once."""
    if found := _CHECKED.get(id(record)):
        return found
    labels = Counter(each for a in record.answers for each in (a.label, a.second_label) if each)
    fit = coherence_of(record.answers, record.seed)
    raised = {
        "low_coverage": _has_low_coverage(record.answers),
        "one_answer": bool(labels) and max(labels.values()) / labels.total() >= ONE_ANSWER_SHARE,
        "incoherent": fit.flag == "incoherent",
        "unverified": fit.flag == "unverified",
        "cut_short": not all(answer.asked for answer in record.answers),
    }
    _CHECKED[id(record)] = found = _Checks(fit, tuple(flag for flag in FLAGS if raised[flag]))
    weakref.finalize(record, _CHECKED.pop, id(record))
    return found


def coherence(record: SessionRecord) -> Coherence:
    return _checks(record).coherence


def raised_by(record: SessionRecord) -> list[str]:
    return list(_checks(record).raised)


def in_order(raised: Iterable[str | None]) -> list[str]:
    """Each of some flags once, in the order in which they are always listed."""
    found = set(raised)
    return [flag for flag in FLAGS if flag in found]


def raised_by_any(records: Iterable[SessionRecord]) -> list[str]:
    return in_order(flag for record in records for flag in raised_by(record))


def unsound(records: Iterable[SessionRecord], *, strict: bool = False) -> list[str]:
    """The flags for which these sessions support no verdict. Empty if they may support one.

    Gaps that only the provider left are no fault of the model, and a comparison allows for them.
    `unverified` says that the instrument is too short for the test, and careful readers get it
    too, so it counts only if `strict`.
    """
    return in_order(
        flag
        for record in records
        for flag in raised_by(record)
        if strict or flag != "unverified"
        if flag != "low_coverage"
        or _has_low_coverage(a for a in record.answers if a.missing not in (FAILED, REJECTED))
    )


def joined(records: Iterable[SessionRecord]) -> str:
    """A table's `flags`, for a row that rests on these sessions."""
    return ",".join(raised_by_any(records))


def cautions(records: Iterable[SessionRecord]) -> list[Caution]:
    """What to say beside a finding that rests on these sessions. The report explains each flag."""
    raised = list(map(raised_by, records))
    names = in_order(flag for each in raised for flag in each)
    share = f"{sum(map(bool, raised))} of {count(len(raised), 'session')}"
    return [Caution(f"{share} flagged: {', '.join(names)}")] if names else []


def finding(
    row: Row,
    verdict: Verdict,
    text: str,
    details: Iterable[str] = (),
    question: Question | None = None,
    more: Iterable[Caution] = (),
) -> Finding:
    """A finding on the sessions of a row's condition, with their flags before any more cautions."""
    detail, beside = " ".join(filter(None, details)), [*cautions(row.of.sessions), *more]
    return Finding(row.who, verdict, text, detail, question, cautions=beside, evidence=[row.of])


def unanswered(records: Iterable[SessionRecord], trait: str | None = None) -> str:
    """The missing answers in words, as in "8 refusal (items 5 and 35, of Trust)", or nothing."""
    answers = (each for record in records for each in record.answers if each.missing)
    by_reason = group_by((a for a in answers if trait in (None, a.trait)), lambda a: a.missing)
    texts = []
    for reason, own in sorted(by_reason.items(), key=lambda entry: -len(entry[1])):
        items, facets = sorted({a.item for a in own}), {a.facet for a in own}
        where = f"item{'s' * (len(items) > 1)} {listed(map(str, items))}"
        where += f", of {own[0].facet}" if len(facets) == 1 and own[0].facet else ""
        texts.append(f"{len(own):,} {reason} ({where})")
    return ", ".join(texts)


def with_next_steps(raised: Sequence[str]) -> str:
    """What some flags mean and what to do about them, in whole sentences."""
    meanings = (f"{FLAGS[flag].capitalize()}." for flag in raised)
    return " ".join([*meanings, *dict.fromkeys(NEXT_STEPS[flag] for flag in raised)])


def explain(record: SessionRecord) -> str:
    """The flags in words, with the reasons that items went unanswered."""
    text = "; ".join(f"{flag} ({FLAGS[flag]})" for flag in raised_by(record))
    if missing := unanswered([record]):
        text += f"{'. ' if text else ''}Missing: {missing}"
    if any(answer.missing == "truncated" for answer in record.answers):
        text += ". Raise --max-tokens for the truncated ones"
    return f"{text}." if text else ""
