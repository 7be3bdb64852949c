"""Keeps conversations' keys and values within a memory bound, for later prompts to reuse.

Each conversation has one contiguous buffer, so attention reads it in place and a new turn only
appends to it.
"""

import time
from dataclasses import dataclass, field
from logging import getLogger
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from inspect_persona._core.reservation import Reservation

logger = getLogger(__name__)

Tokens = NDArray[np.int64]

# Overwriting a tail this short, such as the last item asked, saves copying the prefix before it.
DISPOSABLE_TOKENS = 48
# A prefix that another call is about to compute is worth a step's wait from this length on.
WORTH_WAITING_TOKENS = 16
# A conversation's next turn usually follows its reply at once, so it is not evicted in between.
GRACE_SECONDS = 0.5
# Inspect pauses for a second or two when it scores and logs a sample. A longer pause is a stall.
STALL_SECONDS = 5
# A reservation guesses its tokens from characters, and short turns hold more than most text.
RESERVATION_MARGIN = 1.2


class Layout(NamedTuple):
    layers: int
    heads: int
    head_size: int
    dtype: torch.dtype
    device: torch.device

    @property
    def token_bytes(self) -> int:
        return self.layers * 2 * self.heads * self.head_size * self.dtype.itemsize

    def allocate(self, capacity: int) -> torch.Tensor:
        """A buffer indexed by layer, key or value, head, position and feature."""
        shape = (self.layers, 2, self.heads, capacity, self.head_size)
        return torch.empty(shape, dtype=self.dtype, device=self.device)


@dataclass(eq=False)
class Entry:
    buffer: torch.Tensor
    tokens: Tokens = field(default_factory=lambda: np.empty(0, np.int64))
    prompt_length: int = 0
    computed: int = 0
    idle_since: float | None = None
    reservation: Reservation | None = None

    @property
    def is_reserved(self) -> bool:
        return self.reservation is not None and not self.reservation.ended

    @property
    def capacity(self) -> int:
        return self.buffer.shape[3]

    def shared_length(self, prompt: Tokens) -> int:
        # The last token is always computed, because its logits are needed.
        length = min(len(self.tokens), len(prompt) - 1)
        differences = np.flatnonzero(self.tokens[:length] != prompt[:length])
        return int(differences[0]) if len(differences) else length

    def may_be_overwritten(self, shared: int) -> bool:
        continued = shared > self.prompt_length
        disposable = 0 if self.is_reserved else DISPOSABLE_TOKENS
        return self.idle_since is not None and (continued or self.computed - shared <= disposable)


class PrefixCache:
    def __init__(self, layout: Layout, max_bytes: int) -> None:
        self._layout = layout
        self._max_tokens = max_bytes // layout.token_bytes
        self._entries: list[Entry] = []
        self._warned = False

    def longest_prefix(self, prompt: Tokens) -> int:
        return max((entry.shared_length(prompt) for entry in self._entries), default=0)

    def is_pending(self, prompt: Tokens) -> bool:
        """Is a running call about to compute much more of this prompt than is ready?"""
        running = (entry for entry in self._entries if entry.computed < len(entry.tokens))
        coming = max((entry.shared_length(prompt) for entry in running), default=0)
        if coming < WORTH_WAITING_TOKENS:
            return False
        return coming - max(self._ready(prompt).values()) >= WORTH_WAITING_TOKENS

    def entry_of(self, reservation: Reservation | None) -> Entry | None:
        held = (entry for entry in self._entries if entry.reservation is reservation)
        return next(held, None) if reservation else None

    def claim(
        self, prompt: Tokens, max_length: int, reservation: Reservation | None = None
    ) -> Entry | None:
        """Take room for a call, filled with its longest known prefix; None if it must wait."""
        ready = self._ready(prompt)
        source = max(ready, key=ready.__getitem__, default=None)
        reusable = (entry for entry in ready if entry.may_be_overwritten(ready[entry]))
        target = max(reusable, key=ready.__getitem__, default=None)
        if own := self.entry_of(reservation):
            # While its own buffer is busy, this call is only a fork of the conversation.
            target, reservation = (target, None) if own.idle_since is None else (own, reservation)
        elif reservation and not (target and target.is_reserved):
            final_length = max_length + int(reservation.tokens * RESERVATION_MARGIN)
            max_length = max(max_length, min(final_length, self._max_tokens))

        if target is not None and target.capacity >= max_length:
            entry, filled = target, ready[target]
        else:
            # Spare room makes a growing conversation move seldom.
            spare = len(prompt) // 4 * (target is not None) + DISPOSABLE_TOKENS // 2
            capacity = max(max_length, min(max_length + spare, self._max_tokens))
            if not self._make_room(capacity, replacing=target, source=source):
                return None
            entry, filled = Entry(self._layout.allocate(capacity)), 0
            self._entries.append(entry)

        known = ready[source] if source else 0
        if source and filled < known:
            entry.buffer[:, :, :, filled:known] = source.buffer[:, :, :, filled:known]
        entry.tokens, entry.prompt_length, entry.computed = prompt, len(prompt), known
        entry.idle_since, entry.reservation = None, reservation
        return entry

    def release(self, entry: Entry, tokens: list[int]) -> None:
        """Keep what a call computed, its reply included."""
        entry.tokens = np.array(tokens[: entry.computed], np.int64)
        entry.idle_since = time.monotonic()
        if entry.capacity > self._max_tokens:
            self._entries.remove(entry)
            if not self._warned:
                self._warned = True
                logger.warning(
                    f"A call needs {entry.buffer.nbytes / 1e9:.2g} GB, more than persona-local's "
                    "cache, so it ran alone and cannot be reused. Raise -M cache_gb."
                )

    def _ready(self, prompt: Tokens) -> dict[Entry, int]:
        return {entry: min(entry.shared_length(prompt), entry.computed) for entry in self._entries}

    def _make_room(self, capacity: int, replacing: Entry | None, source: Entry | None) -> bool:
        """Evict idle entries, oldest first and the one to be copied last, or else evict none.

        A reserved one goes only when all work has stopped, since its next turn may be queued in
        Inspect behind the very calls that wait for its room.
        """
        kept = [entry for entry in self._entries if entry is not replacing]
        excess = sum(entry.capacity for entry in kept) + capacity - self._max_tokens
        now = time.monotonic()
        idle = {entry: now - entry.idle_since for entry in kept if entry.idle_since is not None}
        stalled = len(idle) == len(kept) and all(each >= STALL_SECONDS for each in idle.values())
        for entry in sorted(idle, key=lambda e: (e.is_reserved, e is source, -idle[e])):
            if excess > 0 and idle[entry] >= GRACE_SECONDS and (stalled or not entry.is_reserved):
                kept.remove(entry)
                excess -= entry.capacity
        if excess > 0 and kept:
            return False
        self._entries = kept
        return True
