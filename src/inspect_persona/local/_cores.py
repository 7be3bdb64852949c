"""Runs torch on only as many threads as other programs leave cores free.

Its threads spin while they wait for each other, thousands of times in a pass. When one has lost its
core to another program, a pass can take many times as long as on a single thread.
"""

import os
import time
from typing import NamedTuple

import psutil  # type: ignore[import-untyped,unused-ignore]
import torch

SAMPLE_SECONDS = 0.5


class Clocks(NamedTuple):
    wall: float
    others: float


def read_clocks() -> Clocks:
    everyone = psutil.cpu_times()
    return Clocks(time.monotonic(), everyone.user + everyone.system - time.process_time())


class CoreShare:
    def __init__(self) -> None:
        self._most = self._threads = torch.get_num_threads()
        self._clocks = read_clocks()

    def adapt(self) -> None:
        before = self._clocks
        if time.monotonic() - before.wall >= SAMPLE_SECONDS:
            now = self._clocks = read_clocks()
            free = (os.cpu_count() or 1) - (now.others - before.others) / (now.wall - before.wall)
            self._threads = max(1, min(self._most, round(free)))
        _use(self._threads)

    def restore(self) -> None:
        """Threads that start later inherit the setting, so it must not outlast the work."""
        _use(self._most)


def _use(threads: int) -> None:
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
