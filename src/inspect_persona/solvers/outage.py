"""When a provider fails: its error without the API key, and an early end where it is down."""

import logging
import math
import os
import re
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import anyio
from inspect_ai.model import ModelAPI, ModelCall, ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.util import EarlyStop, LimitExceededError
from pydantic import BaseModel

logger = logging.getLogger(__name__)

# Failed samples in a row that mean an outage: many, or a few after a long silence.
_MANY_FAILURES = 10
_FEW_FAILURES = 3
_LONG_SILENCE = 30
# Anything shorter is a placeholder, such as "ollama" or "EMPTY", and may be an ordinary word.
_SHORTEST_KEY = 8


class ProviderError(RuntimeError):
    """A call failed for good. `last_answer` is when its provider last answered any call."""

    last_answer = -math.inf


class Tap:
    """Stands between a provider and Inspect, which logs and caches whatever it is handed.

    Inspect has no hook at that point, so this takes the place of the provider's `generate`. It
    acts only on calls made while `listener` is set, and shows the listener each of their outputs.
    """

    listener: ContextVar[Callable[[ModelOutput, ModelCall | None], None] | None] = ContextVar(
        "listener", default=None
    )

    def __init__(self, api: ModelAPI) -> None:
        self._api, self._generate = api, api.generate
        self.last_answer = -math.inf
        self.failing_since = math.inf

    @classmethod
    def on(cls, api: ModelAPI) -> "Tap":
        if isinstance(installed := vars(api).get("generate"), cls):
            return installed
        tap = vars(api)["generate"] = cls(api)
        return tap

    async def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if (listener := self.listener.get()) is None:
            return await self._generate(*args, **kwargs)
        try:
            result = await self._generate(*args, **kwargs)
        except Exception as error:
            self.failing_since = min(self.failing_since, time.monotonic())
            self._hide_keys(error)
            raise
        output, call = result if isinstance(result, tuple) else (result, None)
        # Providers turn some errors into outputs, which have no usage.
        if isinstance(output, Exception) or output.usage is None:
            self._hide_keys([output, call])
        if isinstance(output, ModelOutput):
            self.last_answer, self.failing_since = time.monotonic(), math.inf
            listener(output, call)
        return result

    def _hide_keys(self, value: object) -> None:
        """Some servers and proxies quote the request's key in their errors."""
        keys = [self._api.api_key, *map(os.environ.get, self._api.api_key_vars)]
        if secrets := {key for key in keys if key and len(key) >= _SHORTEST_KEY}:
            longest_first = sorted(map(re.escape, secrets), key=len, reverse=True)
            _redacted(value, re.compile("|".join(longest_first), re.IGNORECASE), set())


def _redacted(value: Any, secret: re.Pattern[str], seen: set[int]) -> Any:
    """The value without the secret. Objects change in place: their types decide about retries."""
    if isinstance(value, str):
        return secret.sub("[API key]", value)
    if isinstance(value, list):
        return [_redacted(each, secret, seen) for each in value]
    if isinstance(value, dict):
        return {name: _redacted(each, secret, seen) for name, each in value.items()}
    if isinstance(value, BaseModel | BaseException) and id(value) not in seen:
        seen.add(id(value))
        vars(value).update(_redacted(vars(value), secret, seen))
        if isinstance(value, BaseException):
            value.args = tuple(_redacted(list(value.args), secret, seen))
            _redacted([value.__cause__, value.__context__], secret, seen)
    return value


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
