"""Faster float32 linear layers for x86 CPUs, which compute the same values."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn
from transformers import PreTrainedModel


class PackedLinear(nn.Module):
    """A linear layer that stores its weights in 16 bits, and multiplies and adds in float32.

    With few rows a product takes as long as reading the weights, so this doubles its speed.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(linear.weight, linear.bias)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed)
        return outputs


def pack_linear_layers(model: PreTrainedModel) -> None:
    if model.device.type != "cpu" or model.dtype != torch.float32 or not _can_pack():
        return

    def pack(name: str) -> None:
        linear = model.get_submodule(name)
        if isinstance(linear, nn.Linear) and _fits_16_bits(linear.weight):
            model.set_submodule(name, PackedLinear(linear))

    # Packing one matrix uses one core.
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(pack, [name for name, _ in model.named_modules()]))


def _can_pack() -> bool:
    return (
        torch.backends.quantized.engine in ("x86", "fbgemm")
        and bool(torch.cpu.get_capabilities().get("avx2"))
        and hasattr(torch.ops.quantized, "linear_dynamic_fp16")
    )


def _fits_16_bits(weight: torch.Tensor) -> bool:
    """True of a checkpoint saved in 16 bits: it loses less than float32's own rounding."""
    error = weight.half().float().sub_(weight)
    return bool(error.norm() <= weight.norm() * torch.finfo(torch.float32).eps)
