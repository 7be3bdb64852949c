"""Loads a model onto the best device, and gives it faster layers where that loses nothing."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil  # type: ignore[import-untyped,unused-ignore]
import torch
from torch import nn
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.utils import logging as transformers_logging

from inspect_persona._core.errors import InputError

from ._types import ModelArgs

MAX_DEFAULT_CPU_CACHE_BYTES = 8 * 10**9


def source(model_name: str) -> str:
    return str(Path(model_name).expanduser()) if model_name.startswith("~") else model_name


@contextmanager
def loading(model_name: str) -> Iterator[None]:
    """Explain a failure to load, and keep progress bars from drawing over Inspect's display."""
    previous = transformers_logging.set_tqdm_hook(
        lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True})
    )
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f'persona-local cannot load "{model_name}". Give the Hugging Face name of a chat '
            f"model, or a folder written by save_pretrained. The cause: {error}"
        ) from error
    finally:
        transformers_logging.set_tqdm_hook(previous)


def load_model(model_name: str, args: ModelArgs) -> PreTrainedModel:
    device = choose_device(args.device)
    dtype = getattr(torch, args.dtype)
    with loading(model_name):
        model: PreTrainedModel = AutoModelForCausalLM.from_pretrained(
            source(model_name), revision=args.revision, dtype=dtype, trust_remote_code=False
        )
    try:
        torch.nn.Module.to(model, device)
    except torch.OutOfMemoryError:
        halving = "-M dtype=bfloat16, which takes half the room, or " * (dtype == torch.float32)
        raise InputError(
            f'"{model_name}" does not fit on {device} in {args.dtype}; pass {halving}-M device=cpu.'
        ) from None
    return model


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f'persona-local cannot use the device "{name}". Give one that this machine has, such '
            f"as cpu, cuda:0 or mps. The cause: {str(error).splitlines()[0]}"
        ) from error


def default_cache_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 2
    return min(int(psutil.virtual_memory().available) // 2, MAX_DEFAULT_CPU_CACHE_BYTES)


def context_length(model: PreTrainedModel) -> int:
    # Recurrent models have no limit.
    return getattr(model.config.get_text_config(), "max_position_embeddings", None) or sys.maxsize


def end_tokens(model: PreTrainedModel) -> set[int]:
    tokens = model.generation_config.eos_token_id
    return {tokens} if isinstance(tokens, int) else set(tokens or [])


class OneDnnLinear(nn.Linear):
    """A linear layer that multiplies with oneDNN, on the same weights and in the same precision."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        multiply = torch.ops.mkldnn._linear_pointwise
        outputs: torch.Tensor = multiply(inputs, self.weight, self.bias, "none", [], "")
        return outputs


def use_onednn_on_amd(model: PreTrainedModel) -> None:
    """torch multiplies with Intel's MKL, which runs at half speed on an AMD processor's AVX-512."""
    if model.device.type == "cpu" and model.dtype == torch.float32 and _is_amd_with_avx512():
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = OneDnnLinear


def _is_amd_with_avx512() -> bool:
    cpu = torch.cpu.get_capabilities()
    return (
        "AMD" in cpu.get("cpu_name", "")
        and bool(cpu.get("avx512_f"))
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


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
