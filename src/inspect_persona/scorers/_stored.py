"""What the scorers share: finding a record, and refusing to pool unlike ones."""

from typing import Any

from inspect_ai.scorer import SampleScore
from inspect_ai.solver import TaskState

from inspect_persona._errors import InputError
from inspect_persona._records import DESIGN_KEY


def stored_record(state: TaskState, key: str, solver: str) -> dict[str, Any]:
    if key not in state.store:
        raise InputError(f"This scorer needs the record that the {solver} solver writes.")
    stored: dict[str, Any] = state.store.get(key)
    return stored


def require_one_plan(scores: list[SampleScore]) -> None:
    """`eval-retry` keeps a log's finished samples even when a file has been edited since."""
    plans = [(each.sample_metadata or {}).get(DESIGN_KEY, {}).get("plan") for each in scores]
    if len(set(plans)) > 1:
        raise InputError(
            "This log mixes samples from before and after a change to its personas, items or "
            "questions, so it has no overall result; run the task afresh."
        )
