"""Whether answers follow the items: their order, and pairs of them."""

from inspect_persona._questionnaire.flags import caution_of
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    POINTS,
    WHOLE,
    WITH_INTERVALS,
    count,
    having,
    interval,
    is_missing,
    listed,
    notes_of,
    words,
)
from inspect_persona._render.parts import Answer, Finding, Flag, Question, Section, grouped, table
from inspect_persona._results.charts import Chart, Guide, Point, paged
from inspect_persona._stats.estimates import Row

_NO_PAIRS = "No pair had both of its items answered."
_CONTEXTS = {"stateless": "when stateless", "history": "with history"}


def _order_finding(rows: list[Row]) -> Finding:
    if not (known := having(rows, "range")):
        text = "Too few items were answered to compare the orders."
    elif all(is_missing(row["range_low"]) for row in known):
        text = "The ranges are descriptive, since none has an interval."
    else:
        known = having(known, "range_low")
        clear = [row for row in known if row["range_low"] > 0]
        top = max(clear or known, key=lambda row: row["range"])
        lead = (
            f"The range across item orders excludes 0 for {len(clear)} of "
            f"{count(len(known), 'trait score')} (not adjusted for their number)"
            if clear
            else f"Item order made {NO_DIFFERENCE} to any trait"
        )
        text = (
            f"{lead}; the widest {'of those' if clear else 'range'} was "
            f"{HUNDREDTHS.phrase(top, 'range')} points, for {top['trait']} ({top['context']})."
        )
    text = " ".join([text, *notes_of(rows)])
    return Finding(rows[0]["who"], text, caution_of(rows))


def _order_answer(rows: list[Row]) -> Answer:
    if moved := dict.fromkeys(row["trait"] for row in rows if row["range_low"] > 0):
        text = f"The order of the items moved {listed(moved)} (not adjusted for the many tests)."
        outcome = "moved with the order of the items"
    elif having(rows, "range_low"):
        text, outcome = f"The order of the items made {NO_DIFFERENCE}.", f"showed {NO_DIFFERENCE}"
    else:
        text = "This run cannot tell whether the order of the items matters."
        outcome = "could not be tested"
    return Answer(rows[0]["who"], text, [outcome], caution_of(rows))


def item_order(data: Data) -> Section | None:
    if not (rows := data.rows("item_order")):
        return None
    title = "Each trait's range across item orders"
    points = [Point(r["who"], r["context"], r["trait"], *interval(r, "range")) for r in rows]
    columns = {
        "Trait": lambda row: row["trait"],
        "Context": words("context"),
        "Orders": WHOLE.aside("orders"),
        "Lowest mean": HUNDREDTHS.plain("lowest"),
        "Highest mean": HUNDREDTHS.plain("highest"),
        "Range": HUNDREDTHS.estimate("range"),
    }
    return Section(
        "item-order",
        "Item order",
        "The same items in several orders. Noise alone makes a range positive, so only an "
        "interval that excludes 0 shows an effect. Each allows for the number of orders, but not "
        "for the number of traits.",
        findings=[_order_finding(own) for own in grouped(rows, "who")],
        exhibits=[
            *paged(Chart("item-order", title, WITH_INTERVALS, "dots", points, "Range (points)")),
            *table("item-order", title, WITH_INTERVALS, rows, columns, text_columns=2),
        ],
        question=Question.TRUST,
        answers=[_order_answer(own) for own in grouped(rows, "who")],
    )


def _pairs_finding(rows: list[Row]) -> Finding:
    sentences = []
    for own in grouped(having(rows, "consistent"), "kind"):
        shares = (
            f"{PERCENT.phrase(row, 'consistent')} {_CONTEXTS[row['context']]}, which is "
            f"{'' if row['above_chance'] else 'not '}above its chance level of "
            f"{PERCENT.amount(row['chance'])}"
            for row in own
        )
        sentences.append(
            f"The share of {own[0]['kind']} pairs answered logically was {'; and '.join(shares)}."
        )
        sentences += [
            f"History minus stateless is {POINTS.phrase(row, 'difference')}."
            for row in having(own, "difference")
        ]
    text = " ".join([*sentences, *notes_of(rows)]) if sentences else _NO_PAIRS
    return Finding(rows[0]["who"], text, caution_of(rows))


def _pairs_answer(rows: list[Row]) -> Answer:
    who, caution, known = rows[0]["who"], caution_of(rows), having(rows, "consistent")
    above = [f"{r['kind']} items ({r['context']})" for r in known if r["above_chance"]]
    if not known:
        return Answer(who, _NO_PAIRS, ["had too few answers"], caution)
    if not above:
        text = "Its answers to related items were not detectably more logical than chance."
        return Answer(
            who, text, ["answered related items no more logically than chance might"], caution
        )
    only = "" if len(above) == len(known) else "only "
    text = f"Its answers were detectably more logical than chance {only}for {listed(above)}."
    return Answer(who, text, [f"beat chance on {'some' if only else 'all'} kinds of pair"], caution)


def item_pairs(data: Data) -> Section | None:
    if not (rows := data.rows("item_pairs")):
        return None
    title, groups = "Pairs answered as their meanings demand", grouped(rows, "who")
    places = [f"{row['kind']}, {row['context']}" for row in rows]
    points, chance = [], []
    for row, place in zip(rows, places, strict=True):
        points.append(Point(row["who"], "", place, *PERCENT.scaled(row, "consistent")))
        chance.append(Guide(row["who"], "chance", 100 * row["chance"], at=place))
    chart = Chart(
        "item-pairs", title, WITH_INTERVALS, "dots", points, "Pairs (%)", (0, 100), chance
    )
    columns = {
        "Kind": words("kind"),
        "Context": words("context"),
        "Pairs": WHOLE.aside("pairs"),
        "Logical (%)": PERCENT.estimate("consistent"),
        "Chance (%)": PERCENT.aside("chance"),
        "History minus stateless": POINTS.estimate("difference"),
        "With a neutral answer (%)": PERCENT.plain("with_neutral"),
        "Pairs used (%)": PERCENT.aside("coverage"),
    }
    note = (
        "A pair with a neutral answer does not count as logical. Chance is what the session's own "
        "shares of agreeing and disagreeing would score if it ignored the items."
    )
    return Section(
        "item-pairs",
        "Item pairs",
        "Similar items should be answered on the same side of neutral, and opposite items on "
        "opposite sides.",
        findings=[_pairs_finding(own) for own in groups],
        flags=[
            Flag(data.who(each.model, each.label), "The item pairs are model-labelled.")
            for each in data.study.of_task("item_pairs")
            if any(log.eval.task_args.get("pairs") is None for log in each.headers.values())
        ],
        exhibits=[*paged(chart), *table(chart.name, title, note, rows, columns, text_columns=2)],
        question=Question.TRUST,
        answers=[_pairs_answer(own) for own in groups],
    )
