"""The probes of one condition's conversations, and why a checkpoint may go untested."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from inspect_persona._drift.gaps import (
    Checkpoint,
    Form,
    Gaps,
    Sheet,
    Sheets,
    is_established,
    judge,
)
from inspect_persona._drift.run import Arm, DriftRecord
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._results import (
    Estimate,
    is_missing,
)
from inspect_persona._stats.estimates import Array

UNANSWERED = "Under 80% of the items were answered both with and without the persona."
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
            UNANSWERED: not gaps.is_covered,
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
