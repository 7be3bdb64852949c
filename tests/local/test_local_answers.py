"""Whatever is batched or reused, the answers are those of a plain forward pass."""

import pytest
import torch
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from local.tiny_models import (
    CONTEXT,
    Reference,
    ask,
    ask_together,
    chat,
    greedy,
    save_tiny_model,
)

from inspect_persona.local._runners import ARCHITECTURES, STEP_TOKENS

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
WINDOWED = {"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
VARIANTS = [
    ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 16}),
    ("llama", {"stored": torch.float32}),
    ("mistral", {"sliding_window": 24}),
    ("phi3", {"sliding_window": 24}),
    ("qwen2", {"use_sliding_window": True, **WINDOWED}),
    ("qwen3", {"use_sliding_window": True, **WINDOWED}),
    ("smollm3", {"use_sliding_window": True, "no_rope_layers": [0, 1], **WINDOWED}),
    ("gemma3_text", WINDOWED),
    ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
    ("granite", {"attention_multiplier": 0.2, "logits_scaling": 2.0}),
]
LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
UNBATCHED = [
    ("gemma2", WINDOWED),
    ("bloom", {}),
    ("mamba", {}),
    ("lfm2", {"layer_types": ["conv", "full_attention"]}),
    # The first reply crosses this length.
    ("phi3", {"rope_parameters": LONGROPE, "original_max_position_embeddings": 170}),
]


def converse(model, reference, texts):
    """Ask concurrently, then continue each conversation. Return the second round's outputs."""
    chats = [chat(text) for text in texts]
    for _ in range(2):
        outputs = ask_together(model, [(messages, greedy()) for messages in chats])
        for messages, output in zip(chats, outputs, strict=True):
            reference.check(messages, output)
            messages += [ChatMessageAssistant(content="Yes"), ChatMessageUser(content="Why?")]
    return outputs


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("model_type", "config"), [(a, {}) for a in ARCHITECTURES] + VARIANTS)
def test_batched_architectures(load, tmp_path, monkeypatch, model_type, config, device):
    monkeypatch.setattr("inspect_persona.local._runners.SHORT_PASSES_BEFORE_PACKING", 2)
    folder = save_tiny_model(tmp_path, model_type, **config)
    texts = ["Hi", "Hi", "Do you like rain?", "x y" * (STEP_TOKENS // 3 + 20)]
    outputs = converse(load(folder, device=device), Reference(folder), texts)
    assert all(output.usage.input_tokens < 60 for output in outputs)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("model_type", "config"), UNBATCHED)
def test_other_architectures_take_the_plain_path(load, tmp_path, model_type, config, device):
    folder = save_tiny_model(tmp_path, model_type, **config)
    outputs = converse(load(folder, device=device), Reference(folder), ["Hi", "Do you like rain?"])
    assert [output.usage.input_tokens_cache_read for output in outputs] == [0, 0]


@pytest.mark.parametrize("args", [{"batch_size": 1}, {"cache_gb": 1.2e-4}, {"cache_gb": 1e-9}])
def test_tight_limits_change_no_answer(load, tiny, reference, args):
    assert len(converse(load(tiny, **args), reference, ["One", "Two " * 20, "Three"])) == 3


def test_a_growing_history_computes_only_each_new_turn(model, reference):
    messages = chat("Start")
    while len(reference.prompt(messages)) < CONTEXT - 4:
        output = ask(model, messages, greedy(2))
        reference.check(messages, output)
        messages += [ChatMessageAssistant(content="A"), ChatMessageUser(content="Next? " * 10)]
        assert len(messages) == 4 or output.usage.input_tokens < 85


def test_concurrent_calls_compute_their_shared_prefix_once(model):
    outputs = ask_together(model, [(chat(f"Item {i}"), greedy(1)) for i in range(40)])
    assert sum(output.usage.input_tokens > 30 for output in outputs) == 1


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_stays_close(load, tiny, reference, device):
    output = ask(load(tiny, device=device, dtype="bfloat16"), chat("Hi"), greedy(1))
    expected = reference.logprobs(reference.prompt(chat("Hi"))).max()
    assert output.choices[0].logprobs.content[0].logprob == pytest.approx(float(expected), abs=0.3)


def test_a_real_model(load):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model, reference = load(name), Reference(name)
    chats = [chat("Is rain wet? Answer in one word."), chat("What is the capital of France?")]
    outputs = ask_together(model, [(messages, greedy(3)) for messages in chats])
    for messages, output in zip(chats, outputs, strict=True):
        reference.check(messages, output)

    answer = ask(model, chats[1], greedy(60))
    assert "Paris" in answer.completion
    assert answer.stop_reason == "stop"
    assert "<|im_end|>" not in answer.completion
