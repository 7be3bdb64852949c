"""The serving loop: takes in requests, steps the model and hands back replies."""

import os
import time
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import psutil  # type: ignore[import-untyped,unused-ignore]
import torch

from ._generation import Generation
from ._loading import context_length, default_cache_bytes, end_tokens, load_model
from ._runners import BatchedRunner, PlainRunner, can_batch
from ._tokenizer import ChatTokenizer
from ._types import Inbox, ModelArgs, Reply, Request, settle

IDLE_SECONDS = 0.005
SAMPLE_SECONDS = 0.5


class Engine:
    def __init__(self, model_name: str, args: ModelArgs) -> None:
        self._cores = CoreShare()
        self._tokenizer = ChatTokenizer(model_name, args)
        model = load_model(model_name, args)
        self._context = context_length(model)
        self._end_tokens = end_tokens(model) | self._tokenizer.end_tokens
        self._hardware = {
            "device": str(model.device),
            "dtype": str(model.dtype).removeprefix("torch."),
        }
        self._runner: BatchedRunner | PlainRunner
        if can_batch(model):
            bound = int(args.cache_gb * 1e9) if args.cache_gb else default_cache_bytes(model.device)
            self._runner = BatchedRunner(model, args.batch_size, bound)
        else:
            self._runner = PlainRunner(model)
        self._futures: dict[Generation, Future[Reply]] = {}

    def serve(self, inbox: Inbox) -> None:
        """Work until no request is left. New ones join the batch between steps."""
        try:
            with torch.inference_mode():
                while self._futures or not inbox.empty():
                    while not inbox.empty():
                        self._accept(*inbox.get())
                    self._drop_cancelled()
                    self._cores.adapt()
                    self._step()
        except Exception as error:
            for future in self._futures.values():
                settle(future, error)
            raise
        finally:
            self._cores.restore()

    def _accept(self, request: Request, future: Future[Reply]) -> None:
        try:
            prompt = self._tokenizer.encode(request.messages)
        except Exception as error:
            settle(future, error)
            return
        if len(prompt) >= self._context:
            overflow = f"The prompt has {len(prompt)} tokens; the context holds {self._context}."
            settle(future, Reply("", "model_length", error=overflow, hardware=self._hardware))
            return
        generation = Generation(request, prompt, self._tokenizer, self._end_tokens, self._context)
        self._futures[generation] = future
        self._runner.add(generation)

    def _drop_cancelled(self) -> None:
        for generation, future in list(self._futures.items()):
            if future.cancelled():
                self._remove(generation)

    def _step(self) -> None:
        results = self._runner.step()
        if self._futures and not self._runner.busy:
            time.sleep(IDLE_SECONDS)  # Every request waits for memory.
        outcomes = [(generation, self._advance(generation, row)) for generation, row in results]
        # Replies wake the event loop, which would compete for the interpreter with the draws.
        for generation, outcome in outcomes:
            if outcome is not None:
                settle(self._remove(generation), outcome)

    def _advance(
        self, generation: Generation, logits: torch.Tensor | Exception
    ) -> Reply | Exception | None:
        if isinstance(logits, Exception):
            return logits
        try:
            reply = generation.advance(logits)
        except Exception as error:
            return error
        return reply and replace(reply, hardware=self._hardware)

    def _remove(self, generation: Generation) -> Future[Reply]:
        self._runner.remove(generation)
        return self._futures.pop(generation)


class Clocks(NamedTuple):
    wall: float
    others: float


def read_clocks() -> Clocks:
    everyone = psutil.cpu_times()
    return Clocks(time.monotonic(), everyone.user + everyone.system - time.process_time())


class CoreShare:
    """Runs torch on only as many threads as other programs leave cores free.

    Its threads spin while they wait for each other, thousands of times in a pass. When one has lost
    its core to another program, a pass can take many times as long as on a single thread.
    """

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
