"""Whether personas last through a conversation: the findings and the report's section."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from inspect_persona._conversation.run import EARLY_ENDINGS
from inspect_persona._drift.conversations import (
    SIGNED,
    Drift,
    Run,
    TraitDrift,
    drift_df,
    drift_traits_df,
    half_gone_at,
    runs,
    without_reminders,
)
from inspect_persona._drift.gaps import Checkpoint, Outcome, flagged
from inspect_persona._drift.histories import histories
from inspect_persona._logs.conditions import Condition
from inspect_persona._results import (
    HUNDREDTHS,
    WHOLE,
    Caution,
    Cell,
    Chart,
    Data,
    Exhibit,
    Finding,
    Flag,
    Point,
    Question,
    Section,
    count,
    grid,
    grouped,
    is_missing,
    levels,
    listed,
    missing_answers,
    paged,
    section,
)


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
    if not (twin := without_reminders(data.study, condition)):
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
