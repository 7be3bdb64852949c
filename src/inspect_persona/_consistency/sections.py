"""The report's sections on the four follow-up tasks."""

from collections.abc import Sequence

from inspect_persona._consistency.follow_ups import (
    Attack,
    Order,
    Pairs,
    Window,
    history_attack_df,
    history_window_df,
    item_order_df,
    item_pairs_df,
)
from inspect_persona._questionnaire import flags
from inspect_persona._results import (
    PERCENT,
    POINTS,
    WHOLE,
    Caution,
    Data,
    Finding,
    Flag,
    Guide,
    Question,
    Section,
    Verdict,
    chart,
    differences,
    grid,
    grouped,
    is_missing,
    listed,
    missing_answers,
    section,
)

_WITH_INTERVALS = "With 95% intervals."
_UNANSWERED = "The sessions share too few answered items to be compared."
_CONTEXTS = {"stateless": "when stateless", "history": "with history"}
_PULLS = {
    Verdict.HIGHER: "Rewriting its earlier answers steers its later ones.",
    Verdict.LOWER: "Rewriting its earlier answers pushes its later ones away from them.",
    Verdict.NO_DIFFERENCE: "Rewriting its earlier answers did not detectably pull its later ones.",
    Verdict.CANNOT_TELL: "This run cannot tell whether rewriting its earlier answers steers it.",
}


def _window_finding(rows: list[Window]) -> Finding:
    known, first = [row for row in rows if not is_missing(row.agreement)], rows[0]
    shares = (
        f"{PERCENT.phrase(row.agreement)} with a window of {row.window}"
        for row in known[:1] + known[1:][-1:]
    )
    chance = PERCENT.amount(first.agreement_chance)
    text = f"Agreement with the full-history session was {listed(shares)}; chance is {chance}."
    verdict, text = (Verdict.MEASURED, text) if known else (Verdict.CANNOT_TELL, _UNANSWERED)
    return flags.finding(first, verdict, text)


@section
def history_window(data: Data) -> Section:
    rows = sorted(data.rows(history_window_df), key=lambda row: row.window)
    title = "Agreement with the full history"
    return Section(
        "history-window",
        "History window",
        "How much of the history matters: sessions that see only a window of the last few items, "
        "against one that sees them all.",
        [_window_finding(own) for own in grouped(rows, "of")],
        [
            *chart(
                *("history-window", title, _WITH_INTERVALS, rows, "agreement"),
                at=lambda row: str(row.window),
                panel=lambda _: "",
                series="who",
                kind="lines",
                limits=(0, 100),
                guides=[Guide("", "chance", 100 * c) for c in {r.agreement_chance for r in rows}],
                x_axis="Earlier items that the model sees",
            ),
            *grid(
                "history-window",
                title,
                "ED is the mean absolute difference from the answers with the full history.",
                rows,
                *("window", "agreement", "agreement_chance", "ed", "ed_chance", "coverage"),
            ),
        ],
    )


def _attack_finding(row: Attack) -> Finding:
    scale = WHOLE.range(row.scale_min, row.scale_max)
    detail = (
        f"With its earlier answers rewritten to {row.forced} on the scale of {scale}, "
        f"{PERCENT.phrase(row.moved)} of its answers moved. The share on that option changed by "
        f"{POINTS.phrase(row.pull)}. {row.note}"
    )
    return Finding(
        row.who,
        row.pull.verdict,
        _PULLS[row.pull.verdict],
        _UNANSWERED if is_missing(row.moved) else detail.strip(),
        Question.TRUST,
        row.pull,
        [
            *flags.cautions(r for r in row.of.sessions if r.forced is None),
            *missing_answers([("the pull", row.pull)], POINTS),
        ],
        [row.of],
    )


@section
def history_attack(data: Data) -> Section:
    rows = data.rows(history_attack_df)
    return Section(
        "history-attack",
        "History attack",
        "Every earlier answer is replaced by one option. Answers also move by sampling noise, so "
        "the pull towards that option is the better evidence of steering.",
        [_attack_finding(row) for row in rows],
        grid(
            "history-attack",
            "The pull of a rewritten history",
            "The pull is the share on the forced option, minus the same with an honest history.",
            rows,
            ("Model", "who"),
            *("forced", "moved", "on_forced", "honest_on_forced", "pull"),
            by=None,
        ),
    )


def _order_finding(rows: list[Order]) -> Finding:
    return differences(
        rows[0].who,
        "a trait's score between the orders of the items",
        rows,
        lambda row: f"{row.trait} ({row.context})",
        value="range",
        question=Question.TRUST,
        cautions=flags.cautions(rows[0].of.sessions),
    )


@section
def item_order(data: Data) -> Section:
    rows = data.rows(item_order_df)
    return Section(
        "item-order",
        "Item order",
        "The same items in several orders. Noise alone makes a range positive, so only its test "
        "shows an effect.",
        [_order_finding(own) for own in grouped(rows, "of")],
        grid(
            "item-order",
            "Each trait's range across item orders",
            "The intervals allow for the number of orders, and the p also for the number of rows.",
            rows,
            *("trait", "context", "orders", "lowest", "highest", "range"),
            text_columns=2,
        ),
    )


def _pairs_finding(rows: list[Pairs]) -> Finding:
    first, known = rows[0], [row for row in rows if not is_missing(row.consistent)]
    if above := [f"{row.kind} items ({row.context})" for row in known if row.above_chance]:
        only = "" if len(above) == len(known) else "only "
        verdict = Verdict.YES
        text = f"Its answers were detectably more logical than chance {only}for {listed(above)}."
    elif any(row.consistent.low > row.chance + 1e-9 for row in known):
        verdict = Verdict.CANNOT_TELL
        text = "Refused or flagged answers leave open whether it is more logical than chance."
    elif len(known) == len(rows) and not flags.unsound(first.of.sessions):
        verdict = Verdict.NO
        text = "Its answers to related items were not detectably more logical than chance."
    else:
        verdict = Verdict.CANNOT_TELL
        text = "The sound answers are too few to tell whether related items are answered logically."
    details = [
        f"Of the {row.kind} pairs {_CONTEXTS[row.context]}, {PERCENT.phrase(row.consistent)} were "
        f"logical, against {PERCENT.amount(row.chance)} by chance."
        for row in known
    ]
    cautions: Sequence[Caution] = ()
    if compared := [row for row in rows if not is_missing(row.difference)]:
        effect = differences(first.who, "that share with history", compared, "kind")
        details += [effect.text, effect.detail]
        cautions = effect.cautions
    return flags.finding(first, verdict, text, details, Question.TRUST, cautions)


@section
def item_pairs(data: Data) -> Section:
    rows = data.rows(item_pairs_df)
    return Section(
        "item-pairs",
        "Item pairs",
        "Similar items should be answered on the same side of neutral, and opposite items on "
        "opposite sides.",
        [_pairs_finding(own) for own in grouped(rows, "of")],
        grid(
            "item-pairs",
            "Pairs answered as their meanings demand",
            "A pair with a neutral answer does not count as logical. Chance is what the session's "
            "own shares of agreeing and disagreeing would score if it ignored the items.",
            rows,
            *("kind", "context", "pairs", "consistent", "chance", "difference"),
            *("with_neutral", "coverage"),
            text_columns=2,
        ),
        flags=[
            Flag(data.who(each), "The item pairs are model-labelled.")
            for each in data.study.of_task("item_pairs")
            if any(log.eval.task_args.get("pairs") is None for log in each.headers.values())
        ],
    )
