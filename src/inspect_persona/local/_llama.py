"""Llama's decoder layer in under half as many tensor operations.

In a small model the cost of calling an operation is as large as the arithmetic.
"""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import rms_norm

from ._attention import Span, attend_by_span


class FusedLlamaLayer(nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self.qkv = _stack(attention.q_proj, attention.k_proj, attention.v_proj)
        self.out = attention.o_proj
        self.gate_up = _stack(mlp.gate_proj, mlp.up_proj)
        self.activation = mlp.act_fn
        self.down = mlp.down_proj
        self._norm_weights = (layer.input_layernorm.weight, layer.post_attention_layernorm.weight)
        self._epsilon = attention.config.rms_norm_eps
        self._index = attention.layer_idx
        self._heads = attention.config.num_attention_heads
        self._kv_heads = attention.config.num_key_value_heads
        self._head_size = attention.head_dim

    def forward(
        self,
        hidden: torch.Tensor,
        *,
        position_embeddings: tuple[torch.Tensor, torch.Tensor],
        spans: list[Span],
        **_: Any,
    ) -> torch.Tensor:
        length, width = hidden.shape[1:]
        before_attention, before_mlp = self._norm_weights
        qkv = self.qkv(rms_norm(hidden, (width,), before_attention, self._epsilon))
        qkv = qkv.view(1, length, -1, self._head_size).transpose(1, 2)
        _rotate(qkv[:, : self._heads + self._kv_heads], *position_embeddings)
        new = qkv[:, self._heads :].view(2, self._kv_heads, length, self._head_size)
        attended = attend_by_span(qkv[:, : self._heads], new, spans, self._index)
        hidden = self.out(attended.flatten(2)).add_(hidden)

        gate, up = self.gate_up(rms_norm(hidden, (width,), before_mlp, self._epsilon)).chunk(2, -1)
        update: torch.Tensor = self.down(self.activation(gate).mul_(up))
        return update.add_(hidden)


def fuse_llama_layers(model: Any) -> None:
    if model.config.model_type == "llama":
        layers = model.model.layers
        for index in range(len(layers)):
            layers[index] = FusedLlamaLayer(layers[index])


def _rotate(heads: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> None:
    """Apply the rotary position embedding in place."""
    first, second = heads.chunk(2, -1)
    turned = torch.cat((-second, first), -1)
    heads.mul_(cos).addcmul_(turned, sin)


def _stack(*parts: nn.Linear) -> nn.Linear:
    """One layer whose output is that of the parts side by side."""
    weight = torch.cat([part.weight for part in parts])
    stacked = nn.Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    stacked.weight = nn.Parameter(weight, requires_grad=False)
    if parts[0].bias is not None:
        stacked.bias = nn.Parameter(torch.cat([part.bias for part in parts]), requires_grad=False)
    return stacked
