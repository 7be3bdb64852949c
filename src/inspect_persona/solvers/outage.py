"""Ending a run of many samples early when the provider is down for good."""

import logging
import time
from typing import Any

import anyio
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.util import EarlyStop, LimitExceededError

from inspect_persona.solvers.tap import ProviderError

logger = logging.getLogger(__name__)

# Failed samples in a row that mean an outage: many, or a few after a long silence.
_MANY_FAILURES = 10
_FEW_FAILURES = 3
_LONG_SILENCE = 30


class OutageGuard:
    """Lets single samples fail, but not thousands in turn against a wrong key or a dead server.

    It is the task's `early_stopping`. A retry of the log runs the samples that it skipped.
    """

    def __init__(self) -> None:
        self._running: set[anyio.CancelScope] = set()
        self._reset()

    def _reset(self) -> None:
        self._failures = 0
        self._last_success = time.monotonic()
        self._cause: Exception | None = None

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
        raise RuntimeError(f"Stopped, since other questions keep failing: {self._cause}")

    def _note_failure(self, error: Exception, failed: anyio.CancelScope) -> None:
        self._failures += 1
        # A slow model can answer for minutes before its first debate ends.
        silent = (
            isinstance(error, ProviderError)
            and time.monotonic() - max(self._last_success, error.last_answer) > _LONG_SILENCE
        )
        # Failures come back sooner than successes, the more so the more samples run at once.
        if self._failures >= (_FEW_FAILURES if silent else _MANY_FAILURES + len(self._running)):
            if self._cause is None:
                # The log itself has no error to show when only its samples have.
                logger.error(f"Stopping after {self._failures} failed questions in a row: {error}")
            self._cause = error
            for scope in self._running - {failed}:
                scope.cancel()

    async def start_task(self, task: object, samples: object, epochs: int) -> str:
        self._reset()
        return "outage"

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        return EarlyStop(id=id, epoch=epoch, reason="outage") if self._cause else None

    async def complete_sample(self, id: str | int, epoch: int, scores: object) -> None:
        pass

    async def complete_task(self) -> dict[str, Any]:
        return {}
