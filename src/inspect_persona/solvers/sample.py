"""Running calls within a sample, and showing them afterwards."""

from collections.abc import Callable, Coroutine, Iterable
from typing import Any

import anyio
from inspect_ai.model import ChatMessage
from inspect_ai.solver import TaskState


async def concurrently(jobs: Iterable[Callable[[], Coroutine[Any, Any, object]]]) -> None:
    """Run the jobs at once. The first error ends the rest, and is raised as itself."""
    try:
        async with anyio.create_task_group() as group:
            for job in jobs:
                group.start_soon(job)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


def show(state: TaskState, messages: list[ChatMessage]) -> None:
    """Put a finished conversation where the viewer looks for it."""
    # Assigning would count it against a message limit, and hide the error that ended the sample.
    list.__init__(state.messages, messages)
