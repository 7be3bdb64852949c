"""Running the model: in batches where its architecture allows, and else one call at a time."""

import sys
from logging import getLogger
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedModel

from ._generation import Generation
from ._loading import pack_linear_layers, use_onednn_on_amd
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
ATTENTION_NAME = "persona_local"
logger = getLogger(__name__)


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
    """The fast path: each step is one pass over new prompts and running replies together."""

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
        use_onednn_on_amd(model)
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


class Span:
    """The positions of one conversation that a forward pass computes."""

    def __init__(self, buffer: torch.Tensor, start: int, end: int) -> None:
        self.start, self.end, self.size = start, end, end - start
        # Slicing all the layers at once costs much less than slicing in each.
        self.destinations = buffer[:, :, :, start:end].unbind()
        self._keys = buffer[:, :1, :, :end].unbind()
        self._values = buffer[:, 1:, :, :end].unbind()
        self._masks: dict[int | None, torch.Tensor] = {}

    def attend(
        self, query: torch.Tensor, layer: int, scale: float | None, window: int | None
    ) -> torch.Tensor:
        keys, values = self._keys[layer], self._values[layer]
        first = max(0, self.start + 1 - window) if window else 0
        if first:
            keys, values = keys[:, :, first:], values[:, :, first:]
        mask = self._mask(first, window, query) if self.size > 1 else None
        return scaled_dot_product_attention(query, keys, values, mask, scale=scale, enable_gqa=True)

    def _mask(self, first: int, window: int | None, like: torch.Tensor) -> torch.Tensor:
        if window not in self._masks:
            positions = torch.arange(first, self.end, device=like.device)
            distance = positions[-self.size :, None] - positions
            hidden = (distance < 0) | (distance >= (window or self.end))
            self._masks[window] = like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
        return self._masks[window]


def attend_by_span(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    *,
    spans: list[Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Store the new keys and values, then let each span attend to its own conversation.

    The conversations lie end to end in one row, without padding. The model's other layers treat
    each token alone, so only attention has to tell them apart.
    """
    layer, sizes = module.layer_idx, [span.size for span in spans]
    destinations = [span.destinations[layer] for span in spans]
    torch._foreach_copy_(destinations, torch.cat((key, value)).split_with_sizes(sizes, 2))
    outputs = [
        span.attend(queries, layer, scaling, sliding_window)
        for span, queries in zip(spans, query.split_with_sizes(sizes, 2), strict=True)
    ]
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION_NAME, attend_by_span)


def fixed_rotation_length(model: PreTrainedModel) -> int:
    """LongRoPE rotates every position anew past this length, which voids the cached keys."""
    rope = getattr(model.config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return sys.maxsize


class PlainRunner:
    """The slow path for any architecture: one request at a time, with nothing shared."""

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
