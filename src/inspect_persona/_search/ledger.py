"""Counting a search's calls as they are made, so that it never passes its budget."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, ClassVar, Literal, TypeVar

import anyio
from inspect_ai.log import transcript

from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import Record
from inspect_persona._model.reply_cache import was_paid

# The share of its trials that a candidate may lose to errors.
_TOLERATED_FAILURES = 0.1


class Trial(Record):
    """What one candidate did on one unit. A search's own record adds what it needs.

    Attributes:
        settings: The search's.
        part: In the confirmation, whether this is the finalist or which control. Otherwise None.
        missing: `error` if it failed, and `budget` if it was not started for lack of calls.
        calls_paid: Its calls, without those that another trial had paid for.
    """

    # What the lines of progress call candidates and trials.
    NOUNS: ClassVar[tuple[str, str]] = "candidates", "trials"

    settings: dict[str, Any]
    rung: int
    part: str | None
    missing: Literal["error", "budget"] | None = "error"
    calls_paid: int = 0

    @property
    def candidate(self) -> str:
        raise NotImplementedError

    @property
    def unit(self) -> str:
        raise NotImplementedError

    @property
    def id(self) -> str:
        """The id of its sample."""
        return f"{self.part or self.candidate} {self.unit}"

    @property
    def finished(self) -> bool:
        return self.missing != "error"

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return "search", self.settings


T = TypeVar("T", bound=Trial)


def is_failing(failures: Sequence[bool]) -> bool:
    """Whether too many trials failed. One may always, since a candidate can have few trials."""
    return sum(failures) > max(1, _TOLERATED_FAILURES * len(failures))


def failing(trials: Iterable[Trial]) -> list[str]:
    """The candidates that failed too often. Pooled over all, one's failures could hide."""
    own = group_by(trials, lambda each: each.part or each.candidate)
    return [
        each[0].candidate for each in own.values() if is_failing([not t.finished for t in each])
    ]


def confirmation(trials: Sequence[T], planned: int) -> dict[str, list[T]]:
    """The sealed trials by their part, or none until that many have ended with few failures."""
    sealed = [each for each in trials if each.part]
    is_over = len(sealed) >= planned and not failing(sealed)
    return group_by(sealed, lambda each: str(each.part)) if is_over else {}


class Ledger:
    """The calls of one rung. It passes its ceiling by less than its dearest trial.

    Args:
        spent: The search's calls so far, those of an interrupted run of this rung included.
        ceiling: The total of calls at which no more trials start.
        dearest: The most that a trial can take, which is set aside for each while it runs.
    """

    def __init__(self, spent: int, ceiling: int, dearest: int) -> None:
        self._spent, self._ceiling, self._dearest, self._running = spent, ceiling, dearest, 0
        self._units: dict[str, anyio.Lock] = defaultdict(anyio.Lock)
        self._one_has_ended: anyio.Event | None = None

    @asynccontextmanager
    async def turn(self, trial: Trial) -> AsyncIterator[bool]:
        """Wait until a trial may start, or until it is sure that the calls will not last.

        However it ends, it is charged the calls that its sample sent, or the `calls_paid` that it
        has set if those are more. After a kill the cache holds calls that no log does, and it never
        holds a refusal, so neither count is the whole in every case.
        """
        # Two trials of one unit at once would both miss the cache, and pay for what they share.
        async with self._units[trial.unit]:
            while self._running and self._spent + self._running * self._dearest >= self._ceiling:
                self._one_has_ended = self._one_has_ended or anyio.Event()
                await self._one_has_ended.wait()
            if self._spent >= self._ceiling:
                trial.missing = "budget"
            self._running += 1
            try:
                yield trial.missing != "budget"
            finally:
                calls = (event for event in transcript().events if event.event == "model")
                sent = sum(map(was_paid, calls))
                trial.calls_paid = max(trial.calls_paid, sent)
                self._spent += trial.calls_paid
                self._running -= 1
                if self._one_has_ended:
                    self._one_has_ended.set()
                    self._one_has_ended = None
