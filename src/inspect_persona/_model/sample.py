"""Running calls within a sample, on top of the messages that are there."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import anyio
from inspect_ai.model import ChatMessage
from inspect_ai.solver import TaskState

from inspect_persona._core.compat import active_generate_config, set_messages
from inspect_persona._core.records import Record
from inspect_persona._model.faults import ProviderError

M = TypeVar("M", bound=ChatMessage)

# In the store of a sample that ended when a request failed for the provider's own reasons.
FAILED_KEY = "inspect_persona:failed"
# Starts the id of a message that no model wrote. The viewer would print a mark in the metadata.
_FOR_VIEWER = "for-viewer-"


class Procedure(Protocol):
    """What a solver does in one sample. Its record and messages are valid however it ends."""

    @property
    def record(self) -> Record: ...

    @property
    def messages(self) -> Sequence[ChatMessage]: ...

    async def run(self) -> None: ...


@contextmanager
def saving(
    state: TaskState,
    *records: Record | Callable[[], Record | None],
    messages: Callable[[], Sequence[ChatMessage]] | None = None,
) -> Iterator[None]:
    """Put records and messages into a sample when the block ends, even by an error or a limit.

    Args:
        state: The sample.
        records: Each is a record that the block fills in, or a function that gives one or None.
        messages: Gives those that replace the sample's own. By default they stay as they are.
    """
    try:
        yield
    except ProviderError as error:
        if error.is_transient:
            state.store.set(FAILED_KEY, True)
        raise
    finally:
        for each in records:
            if (record := each if isinstance(each, Record) else each()) is not None:
                record.save(state)
        if messages:
            set_messages(state, messages())


async def run_and_save(procedure: Procedure, state: TaskState) -> TaskState:
    with saving(state, lambda: procedure.record, messages=lambda: procedure.messages):
        await procedure.run()
    return state


async def concurrently(jobs: Iterable[Callable[[], Coroutine[Any, Any, object]]]) -> None:
    """Run the jobs at once. The first error ends the rest, and is raised as itself."""
    errors: list[Exception] = []

    async def run(job: Callable[[], Coroutine[Any, Any, object]]) -> None:
        try:
            await job()
        except Exception as error:
            errors.append(error)
            # The requests of a batch are paid for, whether or not anyone waits for them.
            if not active_generate_config().batch:
                group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for job in jobs:
            group.start_soon(run, job)
    if errors:
        raise errors[0]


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
