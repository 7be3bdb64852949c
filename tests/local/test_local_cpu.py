"""The CPU shortcuts apply only where they help and lose nothing."""

import pytest
import torch
from local.tiny_models import ask, chat, greedy
from transformers import AutoModelForCausalLM

from inspect_persona.local import _engine, _loading, _runners
from inspect_persona.local._loading import PackedLinear, _can_pack, pack_linear_layers


@pytest.mark.skipif(not _can_pack(), reason="needs an x86 CPU with AVX2")
def test_only_weights_that_fit_16_bits_are_packed(tiny):
    model = AutoModelForCausalLM.from_pretrained(tiny, dtype=torch.float32).requires_grad_(False)
    mlp = model.model.layers[0].mlp
    mlp.up_proj.weight.normal_()
    mlp.gate_proj.weight[0, 0] = 2.0**17
    pack_linear_layers(model)
    packed = [isinstance(m, PackedLinear) for m in (mlp.up_proj, mlp.gate_proj, mlp.down_proj)]
    assert packed == [False, False, True]


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@pytest.mark.parametrize(
    ("name", "dtype", "is_used"),
    [
        ("AMD EPYC", torch.float32, True),
        ("AMD EPYC", torch.bfloat16, False),
        ("Intel Xeon", torch.float32, False),
    ],
)
def test_onednn_multiplies_on_amd_and_gives_the_same_logits(
    tiny, monkeypatch, name, dtype, is_used
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"cpu_name": name, "avx512_f": True})
    model = AutoModelForCausalLM.from_pretrained(tiny, dtype=dtype).requires_grad_(False)
    tokens = torch.arange(9)[None]
    expected = model(tokens).logits
    _loading.use_onednn_on_amd(model)
    assert isinstance(model.lm_head, _loading.OneDnnLinear) == is_used
    torch.testing.assert_close(model(tokens).logits, expected, atol=1e-4, rtol=0)


def test_weights_are_packed_only_once_replies_are_written_and_answer_alike(
    model, reference, monkeypatch
):
    packed = []
    monkeypatch.setattr(_runners, "SHORT_PASSES_BEFORE_PACKING", 3)
    monkeypatch.setattr(
        _runners, "pack_linear_layers", lambda model: packed.append(pack_linear_layers(model))
    )
    ask(model, chat("Hi"), greedy(1))
    assert not packed
    reference.check(chat("Why?"), ask(model, chat("Why?"), greedy(8)))
    assert len(packed) == 1


@pytest.mark.parametrize(("others", "threads"), [(0, 4), (4.1, 4), (6, 2), (7.9, 1)])
def test_threads_follow_the_free_cores(monkeypatch, others, threads):
    settings = [4]
    start = _engine.read_clocks().wall - 1
    clocks = iter([_engine.Clocks(start, 0), _engine.Clocks(start + 1, others)])
    monkeypatch.setattr(_engine.os, "cpu_count", lambda: 8)
    monkeypatch.setattr(_engine, "read_clocks", lambda: next(clocks))
    monkeypatch.setattr(torch, "get_num_threads", lambda: settings[-1])
    monkeypatch.setattr(torch, "set_num_threads", settings.append)
    share = _engine.CoreShare()
    share.adapt()
    assert settings[-1] == threads
    share.restore()
    assert settings[-1] == 4
