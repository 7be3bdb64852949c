"""Ending a run early when nothing in it can be read, or when its provider is down for good."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any

import anyio
from inspect_ai.log import EvalSpec
from inspect_ai.model import Model, ModelOutput, get_model
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.util import EarlyStop, LimitExceededError

from inspect_persona._core.compat import active_generate_config, running_eval
from inspect_persona._model.faults import ProviderError, is_outage
from inspect_persona._model.outputs import stopped_for
from inspect_persona.replies import without_thinking
from inspect_persona.replies._cues import is_refusal

logger = logging.getLogger(__name__)

_MOST_UNREAD_CALLS = 30
# Until a reply is read, so few questions are asked at once that the calls above include their
# reminders, and come from more than one persona.
_FIRST_QUESTIONS = 10
_FIRST_QUESTIONS_OF_A_SAMPLE = 4
_QUOTED_CHARACTERS = 300


class UnreadableError(RuntimeError):
    pass


class ReadingGuard:
    """Holds a run back until one of its replies can be read, and ends it if none can.

    A refusal counts as read. It is an outcome, and the next persona may well answer.
    """

    def __init__(self, *, is_open: bool = False) -> None:
        self._is_open = is_open
        self._questions: Counter[object] = Counter()
        self._calls = self._under_way = 0
        self._changed: anyio.Event | None = None
        self._example = ""

    @classmethod
    def of_run(cls, *, is_batched: bool) -> "ReadingGuard":
        # Holding a batch back would cost hours, and ending it would save nothing.
        return cls(is_open=True) if is_batched else _reading_guard_in(running_eval())

    @asynccontextmanager
    async def question(self, sample: object) -> AsyncIterator[None]:
        while not self._is_open and (
            self._questions.total() >= _FIRST_QUESTIONS
            or self._questions[sample] >= _FIRST_QUESTIONS_OF_A_SAMPLE
        ):
            await self._change()
        is_counted = not self._is_open
        if is_counted:
            self._questions[sample] += 1
        try:
            yield
        finally:
            if is_counted:
                self._questions[sample] -= 1
                self._announce()

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        while not self._is_open and self._calls + self._under_way >= _MOST_UNREAD_CALLS:
            if not self._under_way:
                raise UnreadableError(
                    f"None of the first {self._calls} replies could be read, so the run was "
                    f"stopped. {self._example}"
                )
            # An empty reply comes back sooner than a good one.
            await self._change()
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
            self._announce()

    def hear(self, model: Model, outputs: Sequence[ModelOutput], was_read: bool) -> None:
        """Take note of an attempt's outputs, the last of which is its reply."""
        if self._is_open:
            return
        text, stop = without_thinking(outputs[-1].completion), stopped_for(outputs[-1])
        self._is_open = was_read or stop == "content_filter" or is_refusal(text)
        self._calls += len(outputs)
        said = f'replied: "{text[:_QUOTED_CHARACTERS]}"' if text else "gave an empty reply."
        cure = (
            "That was cut off at the token cap; raise --max-tokens, or lower --reasoning-effort."
            if stop == "max_tokens"
            else "Check its name, its server and its chat template, or use a larger model."
        )
        # A first attempt shows the cause better than the reply to a reminder does.
        self._example = self._example or f"{model} {said} {cure}"

    async def _change(self) -> None:
        self._changed = self._changed or anyio.Event()
        await self._changed.wait()

    def _announce(self) -> None:
        if self._changed:
            self._changed.set()
            self._changed = None


@lru_cache(maxsize=256)
def _reading_guard_in(eval_id: str) -> ReadingGuard:
    return ReadingGuard()


class _Watch:
    """One model's run of the task."""

    def __init__(self) -> None:
        self._running: set[anyio.CancelScope] = set()
        self._failures = 0
        self._last_success = time.monotonic()
        self.cause: Exception | None = None

    async def solve(self, solver: Solver, state: TaskState, generate: Generate) -> TaskState:
        with anyio.CancelScope() as scope:
            self._running.add(scope)
            try:
                state = await solver(state, generate)
            except LimitExceededError:
                raise
            except Exception as error:
                self._note_failure(error, scope)
                raise
            finally:
                self._running.discard(scope)
            self._failures, self._last_success = 0, time.monotonic()
            return state
        raise RuntimeError(f"Stopped, since other questions keep failing: {self.cause}")

    def _note_failure(self, error: Exception, failed: anyio.CancelScope) -> None:
        self._failures += 1
        # A slow model can answer for minutes before its first debate ends.
        heard = error.last_answer if isinstance(error, ProviderError) else time.monotonic()
        is_down = is_outage(self._failures, max(self._last_success, heard), len(self._running))
        if is_down or isinstance(error, UnreadableError):
            if self.cause is None:
                # The log itself has no error to show when only its samples have.
                logger.error(f"Stopping after {self._failures} failed questions in a row: {error}")
            self.cause = error
            # The requests of a batch are paid for, whether or not anyone waits for them.
            for scope in () if active_generate_config().batch else self._running - {failed}:
                scope.cancel()


class OutageGuard:
    """Lets single samples fail, but not thousands in turn against a wrong key or a dead server.

    It is the task's `early_stopping`. A retry of the log runs the samples that it skipped.
    """

    def __init__(self) -> None:
        # One task can run on several models at once.
        self._watches: dict[str, _Watch] = defaultdict(_Watch)

    def around(self, solver: Solver) -> Solver:
        """The solver, with its failures counted, and ended early once they mean an outage."""

        async def solve(state: TaskState, generate: Generate) -> TaskState:
            return await self._watches[str(get_model())].solve(solver, state, generate)

        return solve

    async def start_task(self, task: EvalSpec, samples: object, epochs: int) -> str:
        self._watches[task.model] = _Watch()
        return "outage"

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        is_down = self._watches[str(get_model())].cause is not None
        return EarlyStop(id=id, epoch=epoch, reason="outage") if is_down else None

    async def complete_sample(self, id: str | int, epoch: int, scores: object) -> None:
        pass

    async def complete_task(self) -> dict[str, Any]:
        return {}
