"""Running calls within a sample, on top of the messages that are there."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, Protocol, TypeVar

import anyio
from inspect_ai.model import ChatMessage
from inspect_ai.solver import TaskState

from inspect_persona._core.compat import omit_changes_of_solver, set_messages
from inspect_persona._core.records import DESIGN_KEY, Record

M = TypeVar("M", bound=ChatMessage)

# Starts the id of a message that no model wrote. The viewer would print a mark in the metadata.
_FOR_VIEWER = "for-viewer-"


class Procedure(Protocol):
    """What a solver does in one sample. Its record and messages are valid however it ends."""

    @property
    def record(self) -> Record: ...

    @property
    def messages(self) -> Sequence[ChatMessage]: ...

    async def run(self) -> None: ...


async def run_and_save(procedure: Procedure, state: TaskState) -> TaskState:
    """Run it, and put its record and messages into the sample even if an error or limit ends it."""
    try:
        await procedure.run()
    finally:
        procedure.record.save(state)
        set_messages(state, procedure.messages)
        # The transcript of someone else's task is left as Inspect writes it.
        if DESIGN_KEY in state.metadata:
            omit_changes_of_solver()
    return state


async def concurrently(jobs: Iterable[Callable[[], Coroutine[Any, Any, object]]]) -> None:
    """Run the jobs at once. The first error ends the rest, and is raised as itself."""
    try:
        async with anyio.create_task_group() as group:
            for job in jobs:
                group.start_soon(job)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


def for_viewer(message: M) -> M:
    """Mark a message as one that sums up what happened, so that no later solver sends it."""
    message.id = f"{_FOR_VIEWER}{message.id}"
    return message


def conversation(state: TaskState) -> list[ChatMessage]:
    """A sample's messages, without those that an earlier solver wrote only for the viewer."""
    return [each for each in state.messages if not (each.id or "").startswith(_FOR_VIEWER)]


def answered(state: TaskState) -> list[ChatMessage]:
    """A sample's system messages, and its conversation up to the last reply."""
    messages = conversation(state)
    end = max((n for n, m in enumerate(messages) if m.role not in ("system", "user")), default=-1)
    return [each for n, each in enumerate(messages) if n <= end or each.role == "system"]


def system_text(state: TaskState) -> str:
    """The system messages of the task and the sample, which follow a persona's prompt."""
    return "\n\n".join(each.text for each in state.messages if each.role == "system" and each.text)
