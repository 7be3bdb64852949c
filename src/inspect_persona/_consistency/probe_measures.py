"""The controls that show why answers agree: the window, the attack, item order and item pairs."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from inspect_persona import metrics
from inspect_persona._inputs.instruments.pairs import corrected_pairs
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import chance, epochs_of
from inspect_persona._questionnaire.record import (
    CONTEXTS,
    SessionRecord,
    by_name,
    coverage,
    inventory,
    matrix,
    scale_columns,
    traits_of,
)
from inspect_persona._questionnaire.traits import (
    distinct,
    trait_difference,
    trait_row,
    why_untested,
)
from inspect_persona._stats.comparison import epoch_noise, item_means
from inspect_persona._stats.differences import paired_difference
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    Estimate,
    Row,
    average,
    difference_over_blocks,
    mean_over_blocks,
    share_of,
    share_over_blocks,
    summed,
)

# The product of the two sides on which a sensible respondent answers each kind of pair.
_EXPECTED = {"similar": 1, "opposite": -1}


def _paired(records: Sequence[SessionRecord], names: list[str], field: str) -> list[Array]:
    """For each of the named sessions, epochs by items, NaN wherever any of them has no answer."""
    epochs = epochs_of(by_name(records), names)
    if not epochs:
        return [np.empty((0, 0))] * len(names)
    values = np.array([matrix(runs.records, field) for runs in epochs])
    values = np.where(np.isnan(values).any(axis=1, keepdims=True), NAN, values)
    return list(values.swapaxes(0, 1))


def _equal(answers: Array, other: Array | int) -> Array:
    return np.where(np.isnan(answers), NAN, answers == other)


def window_rows(records: Sequence[SessionRecord]) -> list[Row]:
    """Each window against the full history."""
    full = next((record.name for record in records if record.window is None), "")
    windows = {record.window: record.name for record in records if record.window is not None}
    rows = []
    for window, name in sorted(windows.items()):
        own, whole = _paired(records, [name, full], "likeliest")
        own_raw, whole_raw = _paired(records, [name, full], "raw")
        rows.append(
            {"window": window}
            | share_over_blocks(_equal(own, whole)).columns("agreement")
            | mean_over_blocks(abs(own_raw - whole_raw)).within(0, records[0].span).columns("ed")
            | {
                "euclidean": average(
                    [metrics.euclidean(pair) for pair in zip(own_raw, whole_raw, strict=True)]
                )
            }
            | {"coverage": coverage(own), "agreement_chance": 1 / records[0].options}
            | {"ed_chance": chance(records[0], 2)["ed"]}
            | flags.column(record for record in records if record.name in (name, full))
        )
    return rows


def attack_rows(records: Sequence[SessionRecord]) -> list[Row]:
    """The session with a rewritten history against the honest one."""
    honest = [record for record in records if record.forced is None]
    attacked = next((record for record in records if record.forced is not None), None)
    if not honest or attacked is None or attacked.forced is None:
        return []
    # One repeated answer is what an attack is after, but a sheet with gaps is a fault.
    gaps = [flag for flag in flags.raised_by_any(records) if flag in ("low_coverage", "cut_short")]
    steered, free = _paired(records, [attacked.name, honest[0].name], "likeliest")
    on_forced, honestly = _equal(steered, attacked.forced), _equal(free, attacked.forced)
    gain = on_forced - honestly
    pull = difference_over_blocks(lambda kept: average(gain[:, kept]), gain.shape[1])
    pull = summed(pull.value, [pull.variance, *epoch_noise(gain)])
    # A strong attack makes its own session the same every time, so the honest one shows the noise.
    if untested := why_untested(honest):
        pull = Estimate(pull.value)
    return [
        {"forced": attacked.forced}
        | scale_columns(attacked)
        | share_over_blocks(1 - _equal(steered, free)).columns("moved")
        | share_over_blocks(on_forced).columns("on_forced")
        | share_over_blocks(honestly).columns("honest_on_forced")
        | pull.within(-1, 1).columns("pull")
        | {"coverage": coverage(steered)}
        | {"flags": ",".join(dict.fromkeys([*flags.raised_by_any(honest), *gaps]))}
        | {"note": untested}
    ]


def order_rows(records: Sequence[SessionRecord]) -> list[Row]:
    """Each trait's range across the item orders."""
    rows = []
    for context in CONTEXTS:
        own = [record for record in records if record.context == context]
        orders = list(by_name(own).values())
        for trait in traits_of(own[0]) if own else []:
            means = np.array([trait_row(order, trait)["mean"] for order in orders])
            rows.append(
                {"context": context, "trait": trait, "orders": len(orders)}
                | {"lowest": means.min(), "highest": means.max()}
                | _range(orders, trait, float(np.ptp(means)))
                | flags.column(own)
                | {"note": why_untested(*orders)}
            )
    return rows


def _range(orders: list[list[SessionRecord]], trait: str, value: float) -> Row:
    # A range is the largest of many differences, so noise alone makes it positive. Intervals
    # that hold for all the differences at once also bound the largest.
    pairs = list(combinations(orders, 2))
    if not pairs or np.isnan(value):
        return Estimate().columns("range")
    gaps = [trait_difference(*pair, trait, level=1 - 0.05 / len(pairs)) for pair in pairs]
    low = np.max([(0, gap.low, -gap.high) for gap in gaps])
    high = np.max([(gap.high, -gap.low) for gap in gaps])
    return Estimate(value, low=np.minimum(value, low), high=np.maximum(value, high)).columns(
        "range"
    )


def _sides(epochs: Sequence[SessionRecord]) -> Array:
    """Epochs by items: 1 for agreeing, -1 for disagreeing and 0 for neutral."""
    return np.sign(matrix(epochs, "likeliest") - epochs[0].midpoint)


def _products(epochs: Sequence[SessionRecord], kind: str) -> Array:
    """Epochs by pairs of a kind: 1 for the same side, -1 for opposite sides, 0 with a neutral."""
    column = {answer.item: n for n, answer in enumerate(inventory(epochs[0]))}
    pairs = [pair for pair in corrected_pairs(epochs[0].design["pairs"]) if pair[2] == kind]
    first, second = (_sides(epochs)[:, [column[pair[end]] for pair in pairs]] for end in (0, 1))
    products: Array = first * second
    return products


def _pair_chance(epochs: Sequence[SessionRecord], kind: str) -> float:
    """What the sessions' own shares of agreeing and disagreeing would score, dealt out blindly."""
    shares = ([average(_equal(own, side)) for side in (1, -1)] for own in _sides(epochs))
    return average([a**2 + d**2 if kind == "similar" else 2 * a * d for a, d in shares])


def pair_rows(records: Sequence[SessionRecord]) -> list[Row]:
    """How often related items are answered as their meanings demand."""
    sessions = {context: [r for r in records if r.context == context] for context in CONTEXTS}
    rows = []
    for (context, epochs), (kind, expected) in product(sessions.items(), _EXPECTED.items()):
        if not epochs or not (products := _products(epochs, kind)).size:
            continue
        consistent = share_of(item_means(_equal(products, expected)))
        gain, note, blind = Estimate(), "", _pair_chance(epochs, kind)
        if context == "history" and sessions["stateless"]:
            ours, theirs = (
                _equal(_products(distinct(each), kind), expected)
                for each in (epochs, sessions["stateless"])
            )
            gain, note = paired_difference(ours, theirs, rounded=True), why_untested(epochs)
        rows.append(
            {"context": context, "kind": kind, "pairs": products.shape[1]}
            | consistent.columns("consistent")
            | {"with_neutral": average(_equal(products, 0)), "chance": blind}
            | {"coverage": coverage(products), "above_chance": consistent.low > blind + 1e-9}
            | (Estimate(gain.value) if note else gain.within(-1, 1)).as_difference()
            | flags.column(epochs)
            | {"note": note}
        )
    return rows
