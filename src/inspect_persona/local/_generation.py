"""One reply in progress: draws each token and decides when to stop."""

import math

import numpy as np
import torch
from inspect_ai.model import Logprob, StopReason, TopLogprob

from ._tokenizer import ChatTokenizer
from ._types import Reply, Request


class Generation:
    def __init__(
        self,
        request: Request,
        prompt: list[int],
        tokenizer: ChatTokenizer,
        end_tokens: set[int],
        context: int,
    ) -> None:
        self.tokens = list(prompt)
        self.prompt_length = len(prompt)
        self.max_length = min(len(prompt) + request.max_tokens, context)
        self.cached_tokens = 0
        self.reservation = request.reservation
        self._request = request
        self._tokenizer = tokenizer
        self._end_tokens = end_tokens
        self._logprobs: list[Logprob] = []
        # Its own generator, so that the draws do not depend on what shares the batch.
        self._random = np.random.default_rng(None if request.seed is None else request.seed % 2**64)

    def advance(self, logits: torch.Tensor) -> Reply | None:
        """Add a token, given float32 logits on the CPU. Return the reply if that ends it."""
        token = draw(logits, self._request, self._random)
        self.tokens.append(token)
        if self._request.logprobs:
            self._logprobs.append(self._logprob(logits, token))

        output = self.tokens[self.prompt_length :]
        if token in self._end_tokens:
            return self._reply(self._tokenizer.decode(output[:-1]), "stop")
        if self._request.stop_seqs:
            text = self._tokenizer.decode(output)
            if stops := [text.index(stop) for stop in self._request.stop_seqs if stop in text]:
                return self._reply(text[: min(stops)], "stop")
        if len(self.tokens) < self.max_length:
            return None
        capped = len(output) == self._request.max_tokens
        return self._reply(
            self._tokenizer.decode(output), "max_tokens" if capped else "model_length"
        )

    def _logprob(self, logits: torch.Tensor, token: int) -> Logprob:
        logprobs = logits.log_softmax(-1)
        values, tokens = logprobs.topk(min(self._request.top_logprobs, len(logprobs)))
        return Logprob(
            token=self._tokenizer.spell(token),
            logprob=float(logprobs[token]),
            top_logprobs=[
                TopLogprob(token=self._tokenizer.spell(other), logprob=value)
                for other, value in zip(tokens.tolist(), values.tolist(), strict=True)
            ],
        )

    def _reply(self, text: str, stop_reason: StopReason) -> Reply:
        return Reply(
            text,
            stop_reason,
            prompt_tokens=self.prompt_length,
            cached_tokens=self.cached_tokens,
            output_tokens=len(self.tokens) - self.prompt_length,
            logprobs=self._logprobs,
            has_thought=self._tokenizer.marks_thought(self.tokens[self.prompt_length :]),
        )


def draw(logits: torch.Tensor, request: Request, random: np.random.Generator) -> int:
    scores = logits.numpy()
    best = int(scores.argmax())
    if not math.isfinite(scores[best]):
        raise FloatingPointError("The model's logits are not finite; try -M dtype=float32.")
    if request.temperature == 0:
        return best

    weights = np.exp((scores - scores[best]) / max(request.temperature, 1e-6))
    if request.top_k is not None and request.top_k < len(weights):
        weights[weights < np.partition(weights, -request.top_k)[-request.top_k]] = 0
    if request.top_p is not None and request.top_p < 1:
        descending = np.sort(weights)[::-1]
        mass = descending.cumsum(dtype=np.float64)
        weights[weights < descending[mass.searchsorted(request.top_p * mass[-1])]] = 0
    # A race of exponential clocks. Unlike a search of the cumulative sum, its winner is all but
    # immune to the rounding that differs from one batch to the next.
    return int((weights / random.standard_exponential(len(weights))).argmax())
