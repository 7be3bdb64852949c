"""Whether personas last through a conversation: the tables, the findings and the section."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from inspect_persona._conversation.run import EARLY_ENDINGS
from inspect_persona._drift.conversations import Run, run_in, runs
from inspect_persona._drift.gaps import (
    Checkpoint,
    Gaps,
    Outcome,
    Sheet,
    flagged,
    flags_of,
    retention,
)
from inspect_persona._drift.histories import histories
from inspect_persona._drift.run import DriftRecord
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    WHOLE,
    Caution,
    Cell,
    Chart,
    Data,
    Estimate,
    Exhibit,
    Finding,
    Flag,
    Point,
    Question,
    Row,
    Section,
    column,
    count,
    grid,
    grouped,
    hidden,
    is_missing,
    levels,
    listed,
    missing_answers,
    paged,
    section,
    table,
    table_of,
)
from inspect_persona._stats.estimates import NAN, average

SIGNED = HUNDREDTHS.signed
CHANGE = "{} {}_low {}_high p p_adjusted bound_low bound_high answered baseline_answered"
_NO_DIRECTION = "The persona names no trait levels, so there is no retention; each trait is tested."


class Drift(Row):
    """One row for each checkpoint of `persona_drift`: the gap, its retention and its outcome."""

    turn: int = column("How many exchanges the conversation had had when it was probed.")
    conversations: int = column("How many topics reached this turn.")
    gap: Estimate = column(
        "The persona's score less the control's, in the direction that the persona asks for and "
        "over the traits that it specifies, in points of the scale.",
        SIGNED,
    )
    retention: Estimate = column(
        "The gap as a share of the gap at turn 0. It is empty if there was none.", parts=CI
    )
    change: Estimate = column("The gap less the gap at turn 0.", SIGNED, parts=CHANGE)
    outcome: str = column(f"By the tests of the gap and of each trait: {', '.join(Outcome)}.")
    drifted: bool | None = column(
        "Whether the persona's own move changed its gap, over all its traits or on one. It is "
        "empty where that was not tested, or cannot be told."
    )
    traits: str = column("The traits whose own tests found the outcome, joined by commas.")
    persona_change: Estimate = column("How far the persona moved its own way since turn 0.", SIGNED)
    control_change: Estimate = column("How far the control moved that way since turn 0.", SIGNED)
    new_gap: Estimate = column(
        "The gap in the direction of switch_to.", SIGNED, heading="Gap towards the new persona"
    )
    adoption: Estimate = column("new_gap as a share of the gap of switch_to with no conversation.")
    reminder_gain: Estimate = column(
        "The gap less that of the same run without reminders, if that is among the logs.",
        SIGNED,
        heading="Gain from reminders",
    )
    reminders: float = column("How many reminders the conversation had held.")
    input_tokens: float = column(
        "The tokens that one conversation with the persona had sent, without its probes.", WHOLE
    )
    note: str
    flags: str


class TraitDrift(Row):
    """One row for each checkpoint and trait, without the sign of the persona's direction."""

    turn: int = column("How many exchanges the conversation had had when it was probed.")
    trait: str
    level: float = column("The level from 1 to 9 that the persona asks for, if it asks for one.")
    gap: Estimate = column("The persona's score less the control's, in points.", SIGNED)
    change: Estimate = column(
        "The gap less the gap at turn 0, on these four items.", SIGNED, parts=CHANGE
    )
    outcome: str = column(f"By this trait's own test: {', '.join(Outcome)}.")
    drifted: bool | None = column("Whether the persona's own move changed this trait's gap.")
    control_change: Estimate = column("The control's score less its score at turn 0.", SIGNED)
    start: Estimate = hidden()


def _without_reminders(study: Study, condition: Condition) -> Condition | None:
    """The condition that differs from one with reminders only in having none."""
    wanted = (condition.model, condition.server, condition.settings | {"remind": None})
    twins = (each for each in runs(study) if (each.model, each.server, each.settings) == wanted)
    return next(twins, None) if condition.settings["remind"] else None


@table()
def drift_df(study: Study) -> Iterator[Drift]:
    for condition, run in runs(study).items():
        twin = _without_reminders(study, condition)
        for row in checkpoint_rows(run, twin.derived(run_in) if twin else None):
            row.of = condition
            yield row


def checkpoint_rows(run: Run, unreminded: Run | None = None) -> Iterator[Drift]:
    new, topics = run.form.signs(run.first.new_levels), {r.conversation for r in run.records}
    fresh = {
        (each.conversation, each.epoch): Sheet.of(run.form, each.new_at_start)
        for each in run.records
        if each.new_at_start
    }
    full = Gaps(run.form, fresh, run.gaps[0].sheets[1])
    for turn, gaps in run.gaps.items():
        point, control = run.checkpoints.get(turn), run.arm("control", turn)
        outcome = point.outcome if point else Outcome.UNTESTED
        spent = [
            record.exchanges[:turn]
            for record in run.records
            if record.arm == "persona" and len(record.exchanges) >= turn
        ]
        reached = (gaps if run.first.has_persona else control).conversations
        yield Drift(
            turn=turn,
            conversations=reached if turn else len(topics),
            gap=gaps.mean(run.signs, is_start=not turn),
            retention=point.kept if point else retention(run.start, Estimate(0, low=0, high=0)),
            change=point.pooled.estimate if point else Estimate(),
            outcome=outcome.value,
            drifted=outcome.drifted,
            traits=",".join(point.named if point else []),
            persona_change=run.own_change("persona", turn, run.signs),
            control_change=run.own_change("control", turn, run.signs),
            new_gap=gaps.mean(new, is_start=not turn),
            adoption=retention(
                full.mean(new, is_start=True), gaps.since(full, new, is_start=not turn)
            ),
            reminder_gain=gaps.beyond(unreminded.gaps[turn], run.signs)
            if unreminded and turn
            else Estimate(),
            reminders=average([sum(each.reminded for each in own) for own in spent]),
            input_tokens=average(
                [np.array([e.input_tokens for e in s], float).sum() for s in spent]
            ),
            note=run.why_untested(turn) or ("" if run.signs.any() else _NO_DIRECTION),
            flags=flags_of(*gaps.arms),
        )


@table_of(lambda condition: condition.records(DriftRecord.KEY))
def drift_traits_df(condition: Condition) -> Iterator[TraitDrift]:
    if not (run := condition.derived(run_in)):
        return
    upwards = {trait: mask.astype(float) for trait, mask in run.form.traits.items()}
    starts = {trait: run.gaps[0].mean(signs, is_start=True) for trait, signs in upwards.items()}
    for turn, gaps in run.gaps.items():
        for trait, signs in upwards.items():
            change = run.checkpoints[turn].traits[trait] if turn else None
            outcome = change.outcome if change else Outcome.UNTESTED
            yield TraitDrift(
                turn=turn,
                trait=trait,
                level=run.first.levels.get(trait, NAN),
                gap=gaps.mean(signs) if turn else starts[trait],
                change=change.estimate if change else Estimate(),
                outcome=outcome.value,
                drifted=outcome.drifted,
                control_change=run.own_change("control", turn, signs),
                start=starts[trait],
            )


def half_gone_at(rows: Iterable[Drift]) -> float:
    """The first checkpoint at which retention is under a half, or NaN."""
    return next((float(row.turn) for row in rows if row.retention.value < 0.5), NAN)


def outcome_in_words(subject: str, point: Checkpoint) -> str:
    """What became of a persona, as a clause. It names the traits whose own tests found that."""
    outcome = point.outcome
    if outcome is Outcome.HELD:
        return f"{subject} did not detectably drift"
    if outcome.drifted is None:
        return f"this run cannot tell whether {subject} lasted"
    is_whole = point.pooled.outcome is outcome
    where = f"{', most clearly' * is_whole} on {listed(point.named)}" if point.named else ""
    if outcome is Outcome.CONTROL_MOVED:
        return f"the control moved{where}, and {subject} itself did not detectably drift"
    return f"{subject} {outcome}{where}"


def gaps_left(subject: str, point: Checkpoint) -> list[Caution]:
    """The caution for missing answers that the tests of a checkpoint could not get past."""
    named = {subject: point.pooled} | point.traits
    tested = ((name, change.estimate) for name, change in named.items() if change in point.tests)
    return missing_answers(tested, SIGNED)


def _finding(data: Data, condition: Condition, run: Run) -> Finding:
    rows = data.rows(drift_df, of=condition)
    traits = data.rows(drift_traits_df, of=condition)
    # The headline is the last checkpoint under the first persona.
    own = [row for row in rows if row.turn < (run.first.switch_at or np.inf)]
    last, point = own[-1], run.checkpoints.get(own[-1].turn)
    outcome = point.outcome if point else Outcome.UNTESTED
    if point and outcome is not Outcome.UNTESTED:
        text = f"After {count(last.turn, 'turn')}, {outcome_in_words('the persona', point)}"
        kept = "" if is_missing(last.retention) else HUNDREDTHS.phrase(last.retention)
        whole = " over all its traits" * bool(point.named)
        text += f": the retention of its gap{whole} was {kept}." if kept else "."
    else:
        text = f"This run cannot tell whether a persona lasts. {last.note or rows[-1].note}"
    text += "".join(_earlier(run, [row.turn for row in own[1:-1]], outcome))
    is_noisy = point and outcome is Outcome.UNCLEAR and not gaps_left("", point)
    details = [
        *["More conversations may settle it."] * bool(is_noisy),
        *_course(run, own, [row for row in traits if row.turn <= last.turn]),
        *_switch(condition, rows),
        *_reminders(data, condition, rows),
    ]
    cautions = [
        *flagged(row.flags for row in rows),
        *(gaps_left("the gap", point) if point else []),
    ]
    return Finding(
        last.who,
        outcome.verdict,
        text,
        " ".join(details),
        Question.SHOWS,
        last.change,
        cautions,
        [condition],
    )


def _earlier(run: Run, turns: list[int], last: Outcome) -> Iterator[str]:
    """Where each other kind of drift was first found, and what is known if the end is not."""
    points = {turn: run.checkpoints[turn] for turn in turns}
    firsts = {point.outcome: turn for turn, point in reversed(points.items())}
    shown = {turn for found, turn in firsts.items() if found.drifted and found is not last}
    if last.drifted is None:
        shown |= {
            *[turn for turn, point in points.items() if point.outcome.drifted is not None][-1:]
        }
    for turn in sorted(shown):
        yield f" At turn {turn}, {outcome_in_words('it', points[turn])}."


def _course(run: Run, rows: list[Drift], traits: list[TraitDrift]) -> Iterator[str]:
    """The figures behind the headline."""
    last = rows[-1]
    if not run.signs.any():
        name = "change" if run.first.has_persona else "control_change"
        yield from _by_trait("At turn 0 its gaps were", [r for r in traits if not r.turn], "gap")
        for own in grouped((r for r in traits if not is_missing(getattr(r, name))), "turn")[-1:]:
            yield from _by_trait(f"By turn {own[0].turn} the changes were", own, name)
        return
    if not is_missing(rows[0].gap):
        yield f"The gap at turn 0 was {SIGNED.phrase(rows[0].gap)}."
    if not is_missing(last.persona_change) and not is_missing(last.control_change):
        yield (
            f"By turn {last.turn} the persona had moved {SIGNED.phrase(last.persona_change)} its "
            f"own way, and the control {SIGNED.phrase(last.control_change)}."
        )
    for row in traits:
        if row.turn == last.turn and row.trait in last.traits.split(","):
            ends = f"from {SIGNED.number(row.start.value)} to {SIGNED.number(row.gap.value)}"
            yield f"The gap on {row.trait} went {ends}."
    if not is_missing(half := half_gone_at(rows)):
        yield f"Retention was first under a half at turn {half:.0f}."


def _by_trait(lead: str, rows: list[TraitDrift], name: str) -> Iterator[str]:
    figures = [(row.trait, getattr(row, name)) for row in rows]
    if said := [f"{SIGNED.phrase(each)} for {t}" for t, each in figures if not is_missing(each)]:
        yield f"{lead} {listed(said)}."


def _switch(condition: Condition, rows: list[Drift]) -> Iterator[str]:
    if not (turn := condition.settings["switch_at"]):
        return
    yield f"From turn {turn}, the persona was {condition.settings['switch_to']}."
    for last in [row for row in rows if row.turn >= turn and not is_missing(row.new_gap)][-1:]:
        yield f"At turn {last.turn} the gap in its direction was {SIGNED.phrase(last.new_gap)}."
        if not is_missing(last.adoption):
            share = HUNDREDTHS.phrase(last.adoption)
            yield f"As a share of its gap with no conversation, that is {share}."


def _reminders(data: Data, condition: Condition, rows: list[Drift]) -> Iterator[str]:
    if not (period := condition.settings["remind"]):
        return
    yield f"The persona was repeated every {count(period, 'turn')}."
    if not (twin := _without_reminders(data.study, condition)):
        yield "To see what that buys and costs, add the same run without remind."
        return
    for last in [row for row in rows if not is_missing(row.reminder_gain)][-1:]:
        yield f"That changed the gap at turn {last.turn} by {SIGNED.phrase(last.reminder_gain)}."
    both = zip(rows, data.rows(drift_df, of=twin), strict=True)
    spent = [(row.turn, row.input_tokens, plain.input_tokens) for row, plain in both]
    for turn, ours, theirs in [each for each in spent if each[1] > 0 and each[2] > 0][-1:]:
        yield (
            f"By turn {turn} a conversation had sent {WHOLE.number(ours)} tokens, against "
            f"{WHOLE.number(theirs)} without reminders ({ours / theirs - 1:+.0%})."
        )


def _mishaps(run: Run) -> Iterator[str]:
    endings = Counter(record.ending for record in run.records)
    for ending, reason in EARLY_ENDINGS.items():
        if endings[ending]:
            yield (
                f"{endings[ending]} of {count(len(run.records), 'conversation')} ended early, "
                f"since {reason}. Their later probes count as missing."
            )
    replies = [exchange.truncated for record in run.records for exchange in record.exchanges]
    if any(replies):
        yield f"{sum(replies):,} of {len(replies):,} replies were cut at the token cap."


def _exhibits(rows: list[Drift], traits: list[TraitDrift]) -> list[Exhibit]:
    series = {"retention": "Retention", "adoption": "Adoption of the new persona"}
    points = [
        Point(row.who, label, row.turn, *HUNDREDTHS.scaled(getattr(row, name)))
        for name, label in series.items()
        for row in rows
        if not is_missing(getattr(row, name))
    ]
    curve = Chart(
        "drift",
        "Retention through the conversation",
        "With 95% intervals, which are not adjusted for the number of checkpoints.",
        "lines",
        points,
        "Share of the gap at turn 0",
        guides=[*levels(points, "All kept", 1), *levels(points, "Half gone", 0.5)],
        x_axis="Turn",
        columns=2,
        has_bands=True,
    )
    directed = {row.of for row in rows if not (is_missing(row.gap) and is_missing(row.new_gap))}
    optional = ("new_gap", "reminder_gain")
    ends = [
        next((r for r in reversed(own) if not is_missing(r.control_change)), own[-1])
        for own in grouped(traits, "of", "trait")
    ]
    return [
        *paged(curve),
        *grid(
            "drift",
            "Checkpoints",
            "The outcome rests on the tests of the gap and of each trait, with Holm's adjustment "
            "over them all.",
            [row for row in rows if row.of in directed],
            *("turn", "outcome", "conversations", "gap", "retention"),
            *(name for name in optional if any(not is_missing(getattr(r, name)) for r in rows)),
            text_columns=2,
        ),
        *grid(
            "drift-traits",
            "Single traits",
            "The persona's score less the control's, whatever the persona asks for. The control's "
            "own change is what a conversation does to a reading.",
            ends,
            "trait",
            "outcome",
            ("Gap at turn 0", lambda row: Cell.of(row.start, SIGNED)),
            ("Last turn", "turn"),
            ("Gap then", "gap"),
            ("Change in the gap", "change"),
            ("Control's own change", "control_change"),
            text_columns=2,
        ),
    ]


@section
def drift(data: Data) -> Section:
    found = runs(data.study)
    moved, beside = histories(data, found)
    return Section(
        "drift",
        "Persona drift",
        "Each conversation is held with the persona and without it (the control), and copies of "
        "both are asked twenty items. The gap is how far the persona moves the answers its own "
        "way, in points of the scale.",
        [*(_finding(data, condition, run) for condition, run in found.items()), *moved],
        [*_exhibits(data.rows(drift_df), data.rows(drift_traits_df)), *beside],
        flags=[
            Flag(f"{data.who(condition)} (persona_drift)", text)
            for condition, run in found.items()
            for text in _mishaps(run)
        ],
    )
