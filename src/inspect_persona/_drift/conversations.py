"""The probes of one condition's conversations, and the tables of its checkpoints."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from inspect_persona._drift.gaps import (
    Checkpoint,
    Form,
    Gaps,
    Outcome,
    Sheet,
    Sheets,
    flags_of,
    is_established,
    judge,
    retention,
)
from inspect_persona._drift.run import Arm, DriftRecord
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    WHOLE,
    Estimate,
    Row,
    column,
    hidden,
    is_missing,
    table,
    table_of,
)
from inspect_persona._stats.estimates import NAN, Array, average

SIGNED = HUNDREDTHS.signed
CHANGE = "{} {}_low {}_high p p_adjusted bound_low bound_high answered baseline_answered"
_NO_DIRECTION = "The persona names no trait levels, so there is no retention; each trait is tested."
_UNANSWERED = "Under 80% of the items were answered both with and without the persona."
FLAGGED = "Not tested: a flagged probe supports no verdict."
_NO_PERSONA = "There is no persona, so only the control's own change is measured."
_NO_START = "There is no retention, since turn 0 lacks the answers of the persona or the control."
_NO_GAP = (
    "There is no retention, since at turn 0 the persona did not detectably move the answers its "
    "way, and so had nothing to lose."
)
_NOT_REACHED = "No conversation reached this turn both with and without the persona."
_ONE_CONVERSATION = "Not tested: one conversation cannot show how much conversations differ."
_SWITCHED = "The persona had been replaced, so a change is no drift."
# These endings of a conversation are not the model's doing.
_NOT_ITS_OWN = (None, "no_partner_reply", "request_failed")


class Run:
    """The conversations of one condition, of which at least one has a probe."""

    def __init__(self, records: Sequence[DriftRecord]) -> None:
        self.records, self.first = records, records[0]
        self.form = Form(next(probe.session for each in records for probe in each.probes))
        self.signs = self.form.signs(self.first.levels)
        self.gaps = {
            turn: Gaps(self.form, self._sheets("persona", turn), self._sheets("control", turn))
            for turn in self.first.checkpoints
        }
        self.start = self.gaps[0].mean(self.signs, is_start=True)

    def _sheets(self, arm: Arm, turn: int) -> Sheets:
        return {
            (each.conversation, each.epoch): Sheet.of(
                self.form, probe, failed=each.ending in _NOT_ITS_OWN
            )
            for each in self.records
            if each.arm == arm
            for probe in [next((p.session for p in each.probes if p.turn == turn), None)]
            # One conversation's probe at turn 0 may serve them all.
            if probe or turn
        }

    def arm(self, arm: Arm, turn: int) -> Gaps:
        return self.gaps[turn].arms[arm == "control"]

    def own_change(self, arm: Arm, turn: int, signs: Array) -> Estimate:
        """How far the conversation has moved one arm's reading since turn 0."""
        return self.arm(arm, turn).since(self.arm(arm, 0), signs) if turn else Estimate()

    def why_untested(self, turn: int) -> str:
        gaps, is_directed = self.gaps[turn], self.signs.any()
        reasons = {
            _NO_PERSONA: not self.first.has_persona,
            _NO_START: not self.gaps[0].is_covered or (is_directed and is_missing(self.start)),
            _NO_GAP: is_directed and not is_established(self.start),
            _NOT_REACHED: not gaps.conversations,
            _UNANSWERED: not gaps.is_covered,
            _SWITCHED: turn >= (self.first.switch_at or np.inf),
            _ONE_CONVERSATION: turn > 0 and gaps.conversations < 2,
            FLAGGED: not (gaps.is_sound and self.gaps[0].is_sound),
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    @cached_property
    def checkpoints(self) -> dict[int, Checkpoint]:
        """The tests at each turn after the start, which are one family."""
        found = {
            turn: Checkpoint(gaps, self.gaps[0], self.signs, is_tested=not self.why_untested(turn))
            for turn, gaps in self.gaps.items()
            if turn
        }
        judge(list(found.values()))
        return found


def run_of(records: Sequence[DriftRecord]) -> Run | None:
    return Run(records) if any(record.probes for record in records) else None


def run_in(condition: Condition) -> Run | None:
    return run_of(condition.records(DriftRecord.KEY))


def runs(study: Study) -> dict[Condition, Run]:
    """The conditions that hold a probe, each with its conversations."""
    return {each: run for each in study.conditions if (run := each.derived(run_in))}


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


def without_reminders(study: Study, condition: Condition) -> Condition | None:
    """The condition that differs from one with reminders only in having none."""
    wanted = (condition.model, condition.server, condition.settings | {"remind": None})
    twins = (each for each in runs(study) if (each.model, each.server, each.settings) == wanted)
    return next(twins, None) if condition.settings["remind"] else None


@table()
def drift_df(study: Study) -> Iterator[Drift]:
    for condition, run in runs(study).items():
        twin = without_reminders(study, condition)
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
