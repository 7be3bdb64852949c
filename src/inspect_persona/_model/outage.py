"""Ending a run of many samples early when the provider is down for good."""

import logging
import time
from collections import defaultdict
from typing import Any

import anyio
from inspect_ai.log import EvalSpec
from inspect_ai.model import get_model
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.util import EarlyStop, LimitExceededError

from inspect_persona._model.provider_hook import ProviderError

logger = logging.getLogger(__name__)

# Failed samples in a row that mean an outage: many, or a few after a long silence.
_MANY_FAILURES = 10
_FEW_FAILURES = 3
_LONG_SILENCE = 30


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
        silent = (
            isinstance(error, ProviderError)
            and time.monotonic() - max(self._last_success, error.last_answer) > _LONG_SILENCE
        )
        # Failures come back sooner than successes, the more so the more samples run at once.
        if self._failures >= (_FEW_FAILURES if silent else _MANY_FAILURES + len(self._running)):
            if self.cause is None:
                # The log itself has no error to show when only its samples have.
                logger.error(f"Stopping after {self._failures} failed questions in a row: {error}")
            self.cause = error
            for scope in self._running - {failed}:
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
