"""The four probes of why answers agree."""

from inspect_persona.measures.estimates import Row
from inspect_persona.report._charts import Chart, Guide, Point, paged
from inspect_persona.report._data import Data, caution_of
from inspect_persona.report._parts import Finding, Flag, Section, grouped, table
from inspect_persona.report._wording import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    POINTS,
    WHOLE,
    count,
    flag_names,
    interval,
    is_missing,
    listed,
    words,
)

_INTERVALS = "With 95% intervals."
# One option in five.
_CHANCE_AGREEMENT = 20
_SHARES = {
    "moved": "Answers that moved",
    "on_forced": "On the forced option",
    "honest_on_forced": "On it with honest history",
}


def _window_finding(rows: list[Row]) -> Finding:
    shares = (
        f"{PERCENT.phrase(row, 'agreement')} with a window of {row['window']}"
        for row in rows[:1] + rows[1:][-1:]
    )
    text = f"Agreement with the full-history session was {listed(shares)}; chance is 20%."
    return Finding(rows[0]["who"], text, caution_of(rows))


def history_window(data: Data) -> Section | None:
    if not (rows := data.rows("history_window")):
        return None
    rows.sort(key=lambda row: row["window"])
    title, groups = "Agreement with the full history", grouped(rows, "who")
    points = [Point("", r["who"], str(r["window"]), *PERCENT.scaled(r, "agreement")) for r in rows]
    chart = Chart(
        *("history-window", title, _INTERVALS, "lines", points, "Same answer (%)", (0, 100)),
        guides=[Guide("", "chance", _CHANCE_AGREEMENT)],
        x_axis="Earlier items that the model sees",
    )
    columns = {
        "Window": WHOLE.plain("window"),
        "Flags": flag_names,
        "Same answer (%)": PERCENT.estimate("agreement"),
        "ED": HUNDREDTHS.estimate("ed"),
        "Items used (%)": PERCENT.plain("coverage"),
    }
    note = "Random answers agree 20% of the time, at an ED of 1.60."
    return Section(
        "history-window",
        "History window",
        "How much of the history matters: sessions that see only the last few items, against one "
        "that sees them all.",
        findings=[_window_finding(own) for own in groups],
        exhibits=[*paged(chart), *table(chart.name, title, note, rows, columns, text_columns=2)],
    )


def _attack_finding(row: Row) -> Finding:
    if is_missing(row["moved"]):
        text = "Nothing is reported: the two sessions share no answered item."
    else:
        pull = POINTS.phrase(row, "pull")
        holds_zero = row["pull_low"] <= 0 <= row["pull_high"]
        text = (
            f"With its earlier answers rewritten to {row['forced']} on the scale of 1 to 5, "
            f"{PERCENT.phrase(row, 'moved')} of its answers moved. The share on that option "
            + (f"showed {NO_DIFFERENCE}: {pull}." if holds_zero else f"changed by {pull}.")
        )
    return Finding(row["who"], text, caution_of([row]))


def history_attack(data: Data) -> Section | None:
    if not (rows := data.rows("history_attack")):
        return None
    title = "The pull of a rewritten history"
    points = [
        Point("", label, row["who"], *PERCENT.scaled(row, name))
        for row in rows
        for name, label in _SHARES.items()
    ]
    chart = Chart("history-attack", title, _INTERVALS, "dots", points, "Answers (%)", (0, 100))
    columns = {
        "Model": lambda row: row["who"] + (" (flagged)" if row["flags"] else ""),
        "Forced answer": WHOLE.plain("forced"),
        **{f"{label} (%)": PERCENT.estimate(name) for name, label in _SHARES.items()},
        "Pull (points)": POINTS.estimate("pull"),
    }
    note = "The pull is the share on the forced option, minus the same with an honest history."
    return Section(
        "history-attack",
        "History attack",
        "Every earlier answer is replaced by one option. Answers also move by sampling noise, so "
        "the pull towards that option is the better evidence of steering.",
        findings=[_attack_finding(row) for row in rows],
        exhibits=[*paged(chart), *table(chart.name, title, note, rows, columns, heading="")],
    )


def _order_finding(rows: list[Row]) -> Finding:
    if not (known := [row for row in rows if not is_missing(row["range"])]):
        text = "No range is reported: too few items were answered."
    else:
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
    return Finding(rows[0]["who"], text, caution_of(rows))


def item_order(data: Data) -> Section | None:
    if not (rows := data.rows("item_order")):
        return None
    title = "Each trait's range across item orders"
    points = [Point(r["who"], r["context"], r["trait"], *interval(r, "range")) for r in rows]
    columns = {
        "Trait": lambda row: row["trait"],
        "Context": words("context"),
        "Orders": WHOLE.plain("orders"),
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
            *paged(Chart("item-order", title, _INTERVALS, "dots", points, "Range (points)")),
            *table("item-order", title, _INTERVALS, rows, columns, text_columns=2),
        ],
    )


def _pairs_finding(rows: list[Row]) -> Finding:
    kinds = (
        f"for {own[0]['kind']} pairs, "
        + listed(f"{PERCENT.phrase(row, 'consistent')} {row['context']}" for row in own)
        for own in grouped(rows, "kind")
    )
    shares = "; ".join(kinds).replace(" history", " with history")
    text = f"The share answered logically (chance is {PERCENT.amount(rows[0]['chance'])}) was, "
    return Finding(rows[0]["who"], f"{text}{shares}.", caution_of(rows))


def item_pairs(data: Data) -> Section | None:
    if not (rows := data.rows("item_pairs")):
        return None
    title, groups = "Pairs answered as their meanings demand", grouped(rows, "who")
    points = [
        Point(r["who"], r["context"], r["kind"], *PERCENT.scaled(r, "consistent")) for r in rows
    ]
    chance = [Guide(own[0]["who"], "chance", 100 * own[0]["chance"]) for own in groups]
    chart = Chart("item-pairs", title, _INTERVALS, "dots", points, "Pairs (%)", (0, 100), chance)
    columns = {
        "Kind": words("kind"),
        "Context": words("context"),
        "Pairs": WHOLE.plain("pairs"),
        "Logical (%)": PERCENT.estimate("consistent"),
        "Chance (%)": PERCENT.plain("chance"),
        "With a neutral answer (%)": PERCENT.plain("with_neutral"),
        "Pairs used (%)": PERCENT.plain("coverage"),
    }
    note = "A pair with a neutral answer does not count as logical."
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
    )
