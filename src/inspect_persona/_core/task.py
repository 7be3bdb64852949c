"""What the tasks share: a version made from their content, and settings for the analysis."""

import typing
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

from inspect_ai import Task
from inspect_ai.scorer import SampleScore, ScoreReducer, mean_score
from inspect_ai.util import registry_info

from inspect_persona._core.cost import Cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import DESIGN_KEY
from inspect_persona._core.seeds import fingerprint

# Raise this when a change of procedure makes new results incomparable with old ones.
PROTOCOL_VERSION = 1


class Protocol(typing.Protocol):
    """Everything that a task will ask of a model."""

    @property
    def name(self) -> str:
        """A fingerprint of it, which a log shows in its place."""


class PersonaTask(Task):
    """A task of this package.

    Args:
        kind: The name of the task, by which the analysis knows it.
        protocol: What it will ask.
        settings: Whatever, beside the model and the records' own settings, makes it a condition
            that must not be pooled with another. Options that only pick samples stay out.
        metadata: Anything else for the log.
        cost: The least and the most that an epoch takes, given the tokens of a reply or None.
        options: Passed to `Task`.
    """

    def __init__(
        self,
        kind: str,
        protocol: Protocol,
        settings: Mapping[str, Any],
        metadata: Mapping[str, Any] | None = None,
        *,
        cost: Callable[[int | None], tuple[Cost, Cost]],
        **options: Any,
    ) -> None:
        self.protocol, self.cost_range = protocol, cost
        plan = f"{PROTOCOL_VERSION}-{fingerprint(protocol.name, settings, metadata)}"
        design = {
            "kind": kind,
            "settings": {**settings, "protocol": PROTOCOL_VERSION},
            "plan": plan,
        }
        for sample in options["dataset"]:
            sample.metadata = (sample.metadata or {}) | {DESIGN_KEY: design}
        super().__init__(
            # eval_set reuses a finished log when only a file's content has changed.
            version=plan,
            metadata={
                DESIGN_KEY: {"release": version("inspect-persona"), **design},
                **(metadata or {}),
            },
            **options,
        )

    def __setattr__(self, name: str, value: Any) -> None:
        # Inspect hands a task the user's --epochs-reducer by setting this, before any call.
        if name == "epochs_reducer":
            _refuse_reducers(value or [])
        super().__setattr__(name, value)


def _refuse_reducers(reducers: list[ScoreReducer]) -> None:
    """Our metrics read every epoch, so any other reducer would give the mean under its own name."""
    for name in {registry_info(each).name for each in reducers} - {
        registry_info(mean_score()).name
    }:
        raise InputError(
            f"The epochs reducer {name.rpartition('/')[2]} would be ignored, since this task pools "
            "its epochs itself; give --epochs alone. Its tables have a row for each epoch."
        )


def require_one_plan(scores: list[SampleScore]) -> None:
    """`eval-retry` keeps a log's finished samples even when a file has been edited since."""
    plans = [(each.sample_metadata or {}).get(DESIGN_KEY, {}).get("plan") for each in scores]
    if len(set(plans)) > 1:
        raise InputError(
            "This log mixes samples from before and after a change to its personas, items or "
            "questions, so it has no overall result; run the task afresh."
        )
