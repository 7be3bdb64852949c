"""The slow path for any architecture: one request at a time, with nothing shared."""

import sys
from logging import getLogger
from typing import Any

import torch
from transformers import PreTrainedModel

from ._generation import Generation

logger = getLogger(__name__)


def fixed_rotation_length(model: PreTrainedModel) -> int:
    """LongRoPE rotates every position anew past this length, which voids the cached keys."""
    rope = getattr(model.config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return sys.maxsize


class PlainRunner:
    def __init__(self, model: PreTrainedModel) -> None:
        logger.warning(
            f"persona-local cannot batch calls or reuse prefixes for this "
            f"{model.config.model_type} model, so it answers one call at a time."
        )
        self._model = model
        self._queue: list[Generation] = []
        self._cache: Any = None

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def add(self, generation: Generation) -> None:
        self._queue.append(generation)

    def remove(self, generation: Generation) -> None:
        if generation is self._queue[0]:
            self._cache = None
        self._queue.remove(generation)

    def step(self) -> list[tuple[Generation, torch.Tensor | Exception]]:
        if not self._queue:
            return []
        generation = self._queue[0]
        try:
            return [(generation, self._next_logits(generation.tokens))]
        except Exception as error:
            return [(generation, error)]

    def _next_logits(self, tokens: list[int]) -> torch.Tensor:
        if len(tokens) == fixed_rotation_length(self._model) + 1:
            self._cache = None
        new = tokens if self._cache is None else tokens[-1:]
        output = self._model(
            input_ids=torch.tensor([new], device=self._model.device),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.get("cache")
        logits: torch.Tensor = output.logits[0, -1]
        return logits.float().cpu()
