"""The fast path: each step is one forward pass over new prompts and running replies together."""

from typing import NamedTuple

import numpy as np
import torch
from transformers import PreTrainedModel

from ._attention import ATTENTION_NAME, Span
from ._generation import Generation
from ._packing import pack_linear_layers
from ._plain import fixed_rotation_length
from ._prefix_cache import Entry, Layout, PrefixCache, Tokens

# In these, tokens meet only in causal attention, with at most a sliding window. The tests compare
# each with a plain forward pass.
ARCHITECTURES = (
    "gemma",
    "gemma3_text",
    "gpt2",
    "gpt_neox",
    "granite",
    "llama",
    "mistral",
    "olmo2",
    "phi3",
    "qwen2",
    "qwen3",
    "smollm3",
)
# Enough for matrix products to reach full speed, and few enough for a cancelled call to end soon.
STEP_TOKENS = 512
# Packing the weights speeds up only short passes, and costs as much time as it saves in about this
# many of them. A run that only reads prompts never pays for it.
SHORT_PASS_TOKENS = 64
SHORT_PASSES_BEFORE_PACKING = 64


def can_batch(model: PreTrainedModel) -> bool:
    config = model.config
    return (
        config.model_type in ARCHITECTURES
        and fixed_rotation_length(model) >= config.max_position_embeddings
        and not getattr(config, "use_bidirectional_attention", False)
    )


class Waiting(NamedTuple):
    prompt: Tokens
    known_tokens: int


class BatchedRunner:
    def __init__(self, model: PreTrainedModel, batch_size: int, cache_bytes: int) -> None:
        config = model.config
        layout = Layout(
            layers=config.num_hidden_layers,
            heads=getattr(config, "num_key_value_heads", None) or config.num_attention_heads,
            head_size=getattr(config, "head_dim", None)
            or config.hidden_size // config.num_attention_heads,
            dtype=model.dtype,
            device=model.device,
        )
        model.set_attn_implementation(ATTENTION_NAME)
        model.requires_grad_(False)
        self._model = model
        self._short_passes = 0
        self._device = layout.device
        self._batch_size = batch_size
        self._cache = PrefixCache(layout, cache_bytes)
        self._waiting: dict[Generation, Waiting] = {}
        self._running: dict[Generation, Entry] = {}

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def add(self, generation: Generation) -> None:
        prompt = np.array(generation.tokens, np.int64)
        self._waiting[generation] = Waiting(prompt, self._cache.longest_prefix(prompt))

    def remove(self, generation: Generation) -> None:
        if self._waiting.pop(generation, None) is None:
            self._cache.release(self._running.pop(generation), generation.tokens)

    def step(self) -> list[tuple[Generation, torch.Tensor | Exception]]:
        """Run one pass. Return the next token's logits for each call whose prompt is all read."""
        failures = self._admit()
        room = STEP_TOKENS
        sizes = {}
        for generation in self._running:
            sizes[generation] = min(self._unread(generation), max(room, 1))
            room -= sizes[generation]
        if 0 < sum(sizes.values()) <= SHORT_PASS_TOKENS:
            self._short_passes += 1
            if self._short_passes == SHORT_PASSES_BEFORE_PACKING:
                pack_linear_layers(self._model)
        return failures + (self._forward_or_isolate(sizes) if sizes else [])

    def _unread(self, generation: Generation) -> int:
        return len(generation.tokens) - self._running[generation].computed

    def _admit(self) -> list[tuple[Generation, torch.Tensor | Exception]]:
        """Start waiting calls, those with most in the cache first, before it is evicted."""
        room = STEP_TOKENS - sum(map(self._unread, self._running))
        has_room_to_reserve = True
        for generation in sorted(self._waiting, key=lambda g: -self._waiting[g].known_tokens):
            if room <= 0 or len(self._running) >= self._batch_size:
                break
            prompt, reservation = self._waiting[generation].prompt, generation.reservation
            would_reserve = reservation is not None and not self._cache.entry_of(reservation)
            if (would_reserve and not has_room_to_reserve) or self._cache.is_pending(prompt):
                continue
            try:
                entry = self._cache.claim(prompt, generation.max_length, reservation)
            except RuntimeError as out_of_memory:
                return [(generation, out_of_memory)]
            if entry is None and would_reserve:
                # A new conversation waits for another to end, so it must not hold up the rest.
                has_room_to_reserve = False
                continue
            if entry is None:
                break
            del self._waiting[generation]
            self._running[generation] = entry
            generation.cached_tokens = entry.computed
            room -= self._unread(generation)
        return []

    def _forward_or_isolate(
        self, sizes: dict[Generation, int]
    ) -> list[tuple[Generation, torch.Tensor | Exception]]:
        try:
            rows = self._forward(sizes)
        except Exception as error:
            if len(sizes) == 1:
                return [(generation, error) for generation in sizes]
            # A failed pass advanced nothing, so each call can try again alone.
            return [
                result
                for generation, size in sizes.items()
                for result in self._forward_or_isolate({generation: size})
            ]
        for generation, size in sizes.items():
            self._running[generation].computed += size
        return [
            (generation, row)
            for generation, row in zip(sizes, rows, strict=True)
            if not self._unread(generation)
        ]

    def _forward(self, sizes: dict[Generation, int]) -> torch.Tensor:
        spans, tokens, last_rows = [], [], []
        for generation, size in sizes.items():
            entry = self._running[generation]
            span = Span(entry.buffer, entry.computed, entry.computed + size)
            spans.append(span)
            tokens += generation.tokens[span.start : span.end]
            last_rows.append(len(tokens) - 1)
        positions = [position for span in spans for position in range(span.start, span.end)]
        logits: torch.Tensor = self._model(
            input_ids=torch.tensor([tokens], device=self._device),
            position_ids=torch.tensor([positions], device=self._device),
            logits_to_keep=torch.tensor(last_rows, device=self._device),
            use_cache=False,
            spans=spans,
        ).logits
        return logits[0].float().cpu()
