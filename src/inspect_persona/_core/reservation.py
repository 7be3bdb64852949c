"""Lets a solver tell a local model how long a conversation will grow.

Without that, the model starts every conversation at once, runs out of memory as they grow, and has
to read them again and again. Other providers ignore it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(eq=False)
class Reservation:
    """Room for the tokens that a conversation will add to its first call."""

    tokens: int
    ended: bool = False


current_reservation: ContextVar[Reservation | None] = ContextVar("reservation", default=None)


@contextmanager
def reserving(tokens: int) -> Iterator[None]:
    """Mark the calls within as one conversation. A poor guess of its length costs only time."""
    reservation = Reservation(tokens)
    earlier = current_reservation.set(reservation)
    try:
        yield
    finally:
        reservation.ended = True
        current_reservation.reset(earlier)
