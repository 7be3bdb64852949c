"""The gap between a persona and its control, and how much of it a conversation leaves."""

from collections.abc import Iterable, Sequence

import numpy as np

from inspect_persona._drift.gaps import (
    Direction,
    Sheets,
    by_conversation,
    is_established,
    less,
    retention,
    with_verdicts,
)
from inspect_persona._drift.run import Arm, DriftRecord
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._questionnaire.record import SessionRecord, trait_mask
from inspect_persona._stats.estimates import NAN, Estimate, Row, average

NO_PERSONA = "There is no persona, so only the control's own change is measured."
NO_DIRECTION = (
    "The persona names no trait levels to sign a gap by; drift_traits_df has each trait's gap."
)
NO_START = "There is no retention, since turn 0 lacks the answers of the persona or the control."
NO_GAP = (
    "There is no retention, since at turn 0 the persona did not detectably move the answers its "
    "way, and so had nothing to lose."
)
NOT_REACHED = "No conversation reached this turn both with and without the persona."
UNANSWERED = "Under 80% of the items were answered both with and without the persona."
ONE_CONVERSATION = "Not tested: one conversation cannot show how much conversations differ."
SWITCHED = "The persona had been replaced, so a change is no drift."


class Run:
    """The conversations of one condition, of which at least one has a probe."""

    def __init__(self, records: Sequence[DriftRecord]) -> None:
        self.records, self.first = records, records[0]
        self.specimen = next(probe.session for each in records for probe in each.probes)
        self.direction = Direction.of(self.specimen, self.first.levels)
        self._sheets: dict[tuple[Arm, int], Sheets] = {}

    def sheets(self, arm: Arm, turn: int) -> Sheets:
        if (arm, turn) not in self._sheets:
            probes = ((r.conversation, r.probe_at(turn)) for r in self.records if r.arm == arm)
            self._sheets[arm, turn] = by_conversation(probes)
        return self._sheets[arm, turn]

    def probes_at(self, turn: int) -> list[SessionRecord]:
        return [probe for record in self.records if (probe := record.probe_at(turn))]

    def gaps(self, turn: int) -> Sheets:
        """The persona's scores less the control's, on the same topic."""
        return less(self.sheets("persona", turn), self.sheets("control", turn))

    def reached(self, turn: int) -> int:
        """How many topics a checkpoint rests on. One probe at turn 0 may serve them all."""
        if turn == 0:
            return len({record.conversation for record in self.records})
        return len(self.gaps(turn) if self.first.has_persona else self.sheets("control", turn))

    def gap(self, turn: int, direction: Direction) -> Estimate:
        return (direction.later if turn else direction.at_start)(self.gaps(turn))

    def change(self, turn: int, direction: Direction) -> Estimate:
        """The gap less the gap at turn 0."""
        return direction.later(self.gaps(turn), self.gaps(0)) if turn else Estimate()

    def own_change(self, arm: Arm, turn: int, direction: Direction) -> Estimate:
        """How far the conversation has moved one arm's reading since turn 0."""
        return direction.later(self.sheets(arm, turn), self.sheets(arm, 0)) if turn else Estimate()

    def upwards(self, trait: str) -> Direction:
        return Direction(self.specimen, trait_mask(self.specimen, trait).astype(float))


def run_of(records: Sequence[DriftRecord]) -> Run | None:
    return Run(records) if any(record.probes for record in records) else None


def checkpoint_rows(run: Run, unreminded: Run | None = None) -> list[Row]:
    """One row for each checkpoint. `unreminded` is the same run without its reminders."""
    start, rows = run.gap(0, run.direction), []
    for turn in run.first.checkpoints:
        gap, change = run.gap(turn, run.direction), run.change(turn, run.direction)
        kept = retention(start, change if turn else Estimate(0, low=0, high=0))
        gains = less(run.gaps(turn), unreminded.gaps(turn)) if unreminded and turn else {}
        is_switched = turn >= (run.first.switch_at or np.inf)
        rows.append(
            {"turn": turn, "conversations": run.reached(turn)}
            | gap.columns("gap")
            | {"retention": kept.value, "ci_low": kept.low, "ci_high": kept.high}
            | change.columns("change")
            | {"p": change.p if is_established(start) and not is_switched else NAN}
            | {"p_adjusted": NAN, "drifted": None}
            | run.own_change("control", turn, run.direction).columns("control_change")
            | _towards_new(run, turn)
            | run.direction.later(gains).columns("reminder_gain")
            | _spent(run, turn)
            | {"note": _note(run, turn, start, gap, is_switched=is_switched)}
        )
    return with_verdicts(rows)


def _note(run: Run, turn: int, start: Estimate, gap: Estimate, *, is_switched: bool) -> str:
    reasons = {
        NO_PERSONA: not run.first.has_persona,
        NO_DIRECTION: not run.direction,
        NO_START: np.isnan(start.value),
        NO_GAP: not is_established(start),
        NOT_REACHED: not run.gaps(turn),
        UNANSWERED: np.isnan(gap.value),
        SWITCHED: is_switched,
        ONE_CONVERSATION: turn > 0 and len(run.gaps(turn)) < 2,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _towards_new(run: Run, turn: int) -> Row:
    """The gap in the direction of `switch_to`, and as a share of that persona's gap at turn 0."""
    new = Direction.of(run.specimen, run.first.new_levels)
    fresh = by_conversation((each.conversation, each.new_at_start) for each in run.records)
    full = less(fresh, run.sheets("control", 0))
    shortfall = (new.later if turn else new.at_start)(run.gaps(turn), full)
    adopted = retention(new.at_start(full), shortfall)
    return run.gap(turn, new).columns("new_gap") | adopted.columns("adoption")


def _spent(run: Run, turn: int) -> Row:
    """What a conversation with the persona had taken by a turn, on average and without probes."""
    reached = [
        record.exchanges[:turn]
        for record in run.records
        if record.arm == "persona" and len(record.exchanges) >= turn
    ]
    tokens = [np.array([each.input_tokens for each in own], dtype=float).sum() for own in reached]
    return {
        "reminders": average([sum(each.reminded for each in own) for own in reached]),
        "input_tokens": average(tokens),
    }


def half_gone_at(rows: Iterable[Row]) -> float:
    """The first checkpoint at which retention is under a half, or NaN."""
    return next((float(row["turn"]) for row in rows if row["retention"] < 0.5), NAN)


def trait_rows(run: Run) -> list[Row]:
    """Each trait's gap at each checkpoint, its change, and the control's own change."""
    return [
        {"turn": turn, "trait": trait, "level": run.first.levels.get(trait, NAN)}
        | run.gap(turn, upwards).columns("gap")
        | run.change(turn, upwards).columns("change")
        | run.own_change("control", turn, upwards).columns("control_change")
        for turn in run.first.checkpoints
        for trait in BIG_FIVE
        for upwards in [run.upwards(trait)]
    ]
