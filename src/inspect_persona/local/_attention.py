"""Attention over several conversations laid end to end in one row, without padding.

The model's other layers treat each token alone, so only attention has to tell them apart.
"""

from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

ATTENTION_NAME = "persona_local"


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
    """Store the new keys and values, then let each span attend to its own conversation."""
    layer, sizes = module.layer_idx, [span.size for span in spans]
    destinations = [span.destinations[layer] for span in spans]
    torch._foreach_copy_(destinations, torch.cat((key, value)).split_with_sizes(sizes, 2))
    outputs = [
        span.attend(queries, layer, scaling, sliding_window)
        for span, queries in zip(spans, query.split_with_sizes(sizes, 2), strict=True)
    ]
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION_NAME, attend_by_span)
