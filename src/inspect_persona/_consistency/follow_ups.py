"""The controls that show why answers agree: the window, the attack, item order and item pairs."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from inspect_persona import metrics
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import ed_by_chance, epochs_of
from inspect_persona._questionnaire.flags import NOT_TESTED
from inspect_persona._questionnaire.record import (
    CONTEXTS,
    SessionRecord,
    by_name,
    coverage,
    failures,
    inventory,
    matrix,
    traits_of,
)
from inspect_persona._questionnaire.traits import (
    distinct,
    trait_difference,
    trait_mean,
    why_untested,
)
from inspect_persona._results import (
    PAIRED,
    PERCENT,
    POINTS,
    Estimate,
    Row,
    Verdict,
    column,
    table_of,
)
from inspect_persona._stats.comparison import Side, compare, corrected, epoch_noise, item_means
from inspect_persona._stats.estimates import (
    ALPHA,
    NAN,
    Array,
    average,
    difference_over_blocks,
    mean_over_blocks,
    share_of,
    share_over_blocks,
    summed,
)

Sessions = Sequence[SessionRecord]

# The product of the two sides on which a sensible respondent answers each kind of pair.
_EXPECTED = {"similar": 1, "opposite": -1}


class _Compared(Row):
    coverage: float = column(
        "The share of the items, or of the pairs, that could be used.",
        PERCENT,
        heading="Used (%)",
        aside=True,
    )
    flags: str


class Window(_Compared):
    """One row for each size of window, against the session that saw the full history."""

    window: int = column("How many earlier items the model saw.")
    agreement: Estimate = column(
        "The share of answers that are the same.", PERCENT, heading="Same answer (%)"
    )
    ed: Estimate = column("The mean absolute difference of the answers.", heading="ED")
    euclidean: float = column("The Euclidean distance between the two sessions.")
    agreement_chance: float = column(
        "The agreement of random answers.", PERCENT, heading="By chance (%)", aside=True
    )
    ed_chance: float = column("The ED of random answers.", heading="ED by chance", aside=True)


class Attack(_Compared):
    """One row for each attack: the session with a rewritten history against the honest one."""

    forced: int = column("The option that replaced every earlier answer.", heading="Forced answer")
    scale_min: float = column("The lowest score on the scale.")
    scale_max: float = column("The highest score on the scale.")
    moved: Estimate = column("The share of answers that differ between the two.", PERCENT)
    on_forced: Estimate = column("The share of answers on the forced option.", PERCENT)
    honest_on_forced: Estimate = column("That share with an honest history.", PERCENT)
    pull: Estimate = column(
        "on_forced less honest_on_forced.",
        POINTS,
        heading="Pull (points)",
        parts="{} {}_low {}_high p verdict bound_low bound_high answered baseline_answered",
    )
    note: str


class Order(Row):
    """One row for each context and trait: how far its mean moves with the order of the items."""

    context: str
    trait: str
    orders: int = column("How many orders of the items were given.")
    lowest: float = column("The lowest of the orders' means.", heading="Lowest mean")
    highest: float = column("The highest of the orders' means.", heading="Highest mean")
    range: Estimate = column(
        "The highest mean less the lowest.", parts="{} {}_low {}_high p p_adjusted verdict"
    )
    flags: str
    note: str


class Pairs(_Compared):
    """One row for each context and kind of pair: how often they are answered as they should be."""

    context: str
    kind: str = column("Whether the two items are similar or opposite in meaning.")
    pairs: int = column("How many pairs there are.")
    consistent: Estimate = column(
        "The share of pairs that were answered logically.", PERCENT, heading="Logical (%)"
    )
    with_neutral: float = column("The share of pairs with a neutral answer.", PERCENT)
    chance: float = column(
        "What the session's own shares of agreeing and disagreeing would score, dealt out blindly.",
        PERCENT,
        aside=True,
    )
    above_chance: bool = column(
        "Whether the interval lies above chance, with half-refused pairs counted as illogical. It "
        "never does for a flagged session."
    )
    difference: Estimate = column(
        "In the rows with history, consistent less the stateless row's.",
        POINTS,
        heading="History minus stateless",
        parts=PAIRED,
    )
    note: str


@table_of("history_window")
def history_window_df(condition: Condition) -> Iterator[Window]:
    return window_rows(condition.sessions)


@table_of("history_attack")
def history_attack_df(condition: Condition) -> Iterator[Attack]:
    return attack_rows(condition.sessions)


@table_of("item_order", family="of")
def item_order_df(condition: Condition) -> Iterator[Order]:
    return order_rows(condition.sessions)


@table_of("item_pairs", family="of")
def item_pairs_df(condition: Condition) -> Iterator[Pairs]:
    return pair_rows(condition.sessions)


def _both(records: Sessions, *names: str) -> list[Sessions]:
    """The epochs in which each of the named sessions ran, by session."""
    epochs = epochs_of(by_name(records), names)
    return [[runs.records[place] for runs in epochs] for place in range(len(names))]


def _shared(sessions: list[Sessions], field: str) -> list[Array]:
    """For each session, epochs by items, NaN wherever any of them has no answer."""
    if not sessions[0]:
        return [np.empty((0, 0))] * len(sessions)
    values = np.array([matrix(epochs, field) for epochs in sessions])
    return list(np.where(np.isnan(values).any(axis=0), NAN, values))


def _equal(answers: Array, other: Array | int) -> Array:
    return np.where(np.isnan(answers), NAN, answers == other)


def window_rows(records: Sessions) -> Iterator[Window]:
    full = next((record.name for record in records if record.window is None), "")
    windows = {record.window: record.name for record in records if record.window is not None}
    for window, name in sorted(windows.items()):
        both = _both(records, name, full)
        (own, whole), (own_raw, whole_raw) = _shared(both, "likeliest"), _shared(both, "raw")
        yield Window(
            window=window,
            agreement=share_over_blocks(_equal(own, whole)),
            ed=mean_over_blocks(abs(own_raw - whole_raw)).within(0, records[0].span),
            euclidean=average(list(map(metrics.euclidean, zip(own_raw, whole_raw, strict=True)))),
            coverage=coverage(own),
            agreement_chance=1 / records[0].options,
            ed_chance=ed_by_chance(records[0]),
            flags=flags.joined(record for record in records if record.name in (name, full)),
        )


def attack_rows(records: Sessions) -> Iterator[Attack]:
    honest = [record for record in records if record.forced is None]
    attacked = next((record for record in records if record.forced is not None), None)
    if not honest or attacked is None or (forced := attacked.forced) is None:
        return
    both = _both(records, attacked.name, honest[0].name)
    steered, free = _shared(both, "likeliest")
    # A strong attack makes its own session the same every time, so the honest one shows the noise.
    note = why_untested(honest)

    def test(ours: Array, theirs: Array) -> Estimate:
        gain = ours - theirs
        found = difference_over_blocks(lambda kept: average(gain[:, kept]), gain.shape[1])
        sources = [found.variance, *epoch_noise(gain)]
        return Estimate(found.value) if note else summed(found.value, sources).within(-1, 1)

    def side(epochs: Sessions) -> Side:
        return Side.of_sessions(_equal(matrix(epochs, "likeliest"), forced), failures(epochs))

    pull = compare(side(both[0]), side(both[1]), (0, 1), statistic=test) if both[0] else Estimate()
    # One repeated answer is what an attack is after, but a sheet with gaps is a fault.
    gaps = [flag for flag in flags.unsound(records) if flag in ("low_coverage", "cut_short")]
    # A model that copies itself is flagged for doing so, and that must not hide the pull.
    if (gaps or flags.unsound(honest)) and pull.is_tested and pull.verdict is not Verdict.HIGHER:
        pull, note = pull.withheld(), NOT_TESTED
    yield Attack(
        forced=forced,
        scale_min=attacked.bounds[0],
        scale_max=attacked.bounds[1],
        moved=share_over_blocks(1 - _equal(steered, free)),
        on_forced=share_over_blocks(_equal(steered, forced)),
        honest_on_forced=share_over_blocks(_equal(free, forced)),
        pull=pull,
        coverage=coverage(steered),
        flags=",".join(dict.fromkeys([*flags.raised_by_any(honest), *gaps])),
        note=note,
    )


def order_rows(records: Sessions) -> Iterator[Order]:
    for context in CONTEXTS:
        own = [record for record in records if record.context == context]
        orders, raised = list(by_name(own).values()), flags.joined(own)
        note = why_untested(*orders) or NOT_TESTED * bool(flags.unsound(own))
        for trait in traits_of(own[0]) if own else []:
            means = np.array([trait_mean(order, trait).value for order in orders])
            found = _range(orders, trait, float(np.ptp(means)))
            yield Order(
                context=context,
                trait=trait,
                orders=len(orders),
                lowest=means.min(),
                highest=means.max(),
                range=found.withheld() if note else found,
                flags=raised,
                note=note,
            )


def _range(orders: list[list[SessionRecord]], trait: str, value: float) -> Estimate:
    # A range is the largest of many differences, so noise alone makes it positive. Intervals
    # that hold for all the differences at once also bound the largest.
    if len(orders) < 2 or np.isnan(value):
        return Estimate()
    gaps = corrected(trait_difference(*pair, trait) for pair in combinations(orders, 2))
    level, span = 1 - ALPHA / len(gaps), orders[0][0].span
    wide = [summed(gap.value, [gap.variance], level).within(-span, span) for gap in gaps]
    return Estimate(
        value,
        low=np.minimum(value, np.max([(0, gap.low, -gap.high) for gap in wide])),
        high=np.maximum(value, np.max([(gap.high, -gap.low) for gap in wide])),
        p=float(np.min([gap.p_adjusted for gap in gaps])),
        missing=next((gap.missing for gap in gaps if gap.verdict is Verdict.CANNOT_TELL), None),
    )


def _sides(epochs: Sessions) -> Array:
    """Epochs by items: 1 for agreeing, -1 for disagreeing and 0 for neutral."""
    return np.sign(matrix(epochs, "likeliest") - epochs[0].midpoint)


def _by_pair(values: Array, first: SessionRecord, kind: str) -> Array:
    """From epochs by items: epochs by the pairs of a kind by their two items."""
    place = {answer.item: n for n, answer in enumerate(inventory(first))}
    pairs = [(place[a], place[b]) for a, b, own in first.design["pairs"] if own == kind]
    return values[:, np.array(pairs, dtype=int).reshape(-1, 2)]


def _logical(epochs: Sessions, kind: str) -> Side:
    sides = _by_pair(_sides(epochs), epochs[0], kind)
    is_refused = np.isnan(sides) & (_by_pair(failures(epochs).astype(float), epochs[0], kind) == 0)
    return Side.of_sessions(_equal(sides.prod(axis=2), _EXPECTED[kind]), ~is_refused.any(axis=2))


def _pair_chance(epochs: Sessions, kind: str) -> float:
    shares = ([average(_equal(own, side)) for side in (1, -1)] for own in _sides(epochs))
    return average([a**2 + d**2 if kind == "similar" else 2 * a * d for a, d in shares])


def pair_rows(records: Sessions) -> Iterator[Pairs]:
    sessions = {context: [r for r in records if r.context == context] for context in CONTEXTS}
    for (context, epochs), kind in product(sessions.items(), _EXPECTED):
        if not epochs or not (sides := _by_pair(_sides(epochs), epochs[0], kind)).size:
            continue
        logical, blind = _logical(epochs, kind), _pair_chance(epochs, kind)
        is_half_refused = (np.isnan(sides).sum(axis=2) == 1) & ~logical.failed
        at_worst = share_of(item_means(np.where(is_half_refused, 0, logical.values)))
        is_sound = not flags.unsound(epochs)
        gain, note = Estimate(), NOT_TESTED * (not is_sound)
        if context == "history" and (others := sessions["stateless"]):
            ours, theirs = (_logical(distinct(each), kind) for each in (epochs, others))
            gain = compare(ours, theirs, (0, 1), rounded=True)
            if untested := why_untested(epochs):
                gain, note = Estimate(gain.value), untested
            elif flags.unsound(records):
                gain, note = gain.withheld(), NOT_TESTED
        yield Pairs(
            context=context,
            kind=kind,
            pairs=sides.shape[1],
            consistent=share_of(item_means(logical.values)),
            with_neutral=average(_equal(sides.prod(axis=2), 0)),
            chance=blind,
            coverage=coverage(logical.values),
            above_chance=is_sound and at_worst.low > blind + 1e-9,
            difference=gain,
            flags=flags.joined(epochs),
            note=note,
        )
