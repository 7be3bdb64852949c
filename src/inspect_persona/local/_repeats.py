"""Answers equal requests at temperature 0 only once, since their seeds change nothing."""

from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from hashlib import sha256
from threading import RLock

from ._types import Reply, Request, settle

# Enough for about thirty questionnaires.
REMEMBERED_REPLIES = 4096


class Repeats:
    def __init__(self) -> None:
        self._replies: OrderedDict[bytes, Reply] = OrderedDict()
        self._followers: dict[bytes, list[Callable[[], None]]] = {}
        # Calls start in the event loop's thread, and end in the model's.
        self._lock = RLock()

    def answer(self, request: Request, future: Future[Reply], compute: Callable[[], None]) -> None:
        """Settle the future with an equal request's reply, or else call `compute` to settle it."""
        key = sha256(ascii(request.model_dump(exclude={"seed"})).encode()).digest()
        with self._lock:
            if reply := self._replies.get(key):
                settle(future, replace(reply, cached_tokens=reply.prompt_tokens))
            elif key in self._followers:
                self._followers[key].append(lambda: self.answer(request, future, compute))
            elif not future.cancelled():
                self._followers[key] = []
                future.add_done_callback(lambda done: self._note(key, done))
                compute()

    def _note(self, key: bytes, first: Future[Reply]) -> None:
        """Pass a reply on. If the call failed or was cancelled, a follower takes its place."""
        with self._lock:
            if not first.cancelled() and not first.exception():
                self._replies[key] = first.result()
                if len(self._replies) > REMEMBERED_REPLIES:
                    self._replies.popitem(last=False)
            for ask_again in self._followers.pop(key):
                ask_again()
