"""Batching, faults, cancellation and life inside Inspect."""

import subprocess
import sys
import threading

import anyio
import pytest
import torch
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from local.tiny_models import ask, ask_together, chat, greedy
from support.stand_in import run
from support.voices import judge

from inspect_persona import converse
from inspect_persona.local import _engine, _runners
from inspect_persona.local._runners import BatchedRunner


@pytest.fixture
def passes(monkeypatch):
    """The calls in each forward pass."""
    seen = []
    forward = BatchedRunner._forward

    def spy(self, sizes):
        seen.append(list(sizes))
        return forward(self, sizes)

    monkeypatch.setattr(BatchedRunner, "_forward", spy)
    return seen


def test_concurrent_calls_share_passes_up_to_the_batch_size(load, tiny, passes):
    ask_together(load(tiny, batch_size=5), [(chat(f"No. {i}"), greedy(40)) for i in range(8)])
    assert max(map(len, passes)) == 5


def test_a_failing_call_spares_its_batch_mates(model, reference, monkeypatch):
    forward = BatchedRunner._forward
    mark = reference.tokenizer.convert_tokens_to_ids("#")

    def fail_on_the_mark(self, sizes):
        logits = forward(self, sizes)
        if any(mark in generation.tokens[: generation.prompt_length] for generation in sizes):
            raise RuntimeError("out of memory")
        return logits

    monkeypatch.setattr(BatchedRunner, "_forward", fail_on_the_mark)
    chats = [chat("One"), chat("Two"), chat("#"), chat("\ud800"), chat("Three")]
    results = ask_together(model, [(messages, greedy(8)) for messages in chats], keep_errors=True)
    assert "out of memory" in str(results[2])
    assert isinstance(results[3], Exception)
    for index in (0, 1, 4):
        reference.check(chats[index], results[index])


def test_a_cancelled_call_stops_and_leaves_the_model_usable(model, reference, monkeypatch):
    running, cancelled = threading.Event(), threading.Event()
    forward = BatchedRunner._forward
    seen = []

    def hold(self, sizes):
        seen.extend(sizes)
        running.set()
        assert cancelled.wait(60)
        return forward(self, sizes)

    async def cancel_in_mid_pass():
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: model.generate(chat("Hi"), config=greedy(500)))
            await anyio.to_thread.run_sync(running.wait, 60)
            group.cancel_scope.cancel()

    monkeypatch.setattr(BatchedRunner, "_forward", hold)
    anyio.run(cancel_in_mid_pass)
    cancelled.set()
    reference.check(chat("Hi"), ask(model, chat("Hi"), greedy()))
    assert seen.count(seen[0]) == 1


def test_the_event_loop_runs_while_the_model_loads(model, monkeypatch):
    loading, loop_ran = threading.Event(), threading.Event()
    load_model = _engine.load_model
    waits = []

    def load_after_the_loop_has_run(*args):
        loading.set()
        waits.append(loop_ran.wait(20))
        return load_model(*args)

    async def run():
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: model.generate("Hi", config=greedy()))
            await anyio.to_thread.run_sync(loading.wait, 20)
            loop_ran.set()

    monkeypatch.setattr(_engine, "load_model", load_after_the_loop_has_run)
    anyio.run(run)
    assert waits == [True]


def test_several_evals_share_the_model_and_log_what_was_applied(model):
    name = f"persona-local/{model.name}"
    events = []
    for options in ({"temperature": 0.5, "seed": 3}, {}):
        [log] = eval(Task([Sample("Say something.")]), model=name, max_tokens=3, **options)
        assert log.status == "success"
        events += [event for event in log.samples[0].events if event.event == "model"]
    first, second = events
    assert (first.call.request["temperature"], first.call.request["seed"]) == (0.5, 3)
    assert (second.call.request["temperature"], second.call.request.get("seed")) == (1.0, None)
    assert first.output.usage.input_tokens_cache_read == 0
    assert second.output.usage.input_tokens == 1


def test_registering_is_light_and_a_missing_extra_is_explained():
    script = """
import sys
import inspect_persona.local
from inspect_ai.model import get_model
get_model("persona-local/one")
assert not {"torch", "transformers"} & set(sys.modules)
sys.modules["torch"] = None
get_model("persona-local/another")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    message = " ".join((result.stdout + result.stderr).split())
    assert 'needs torch. In a clone of inspect-persona, run: pip install ".[local]"' in message


def played(model, folder):
    """Each call's output in six conversations of two turns, by its sample and its place."""
    task = converse(conversations=6, turns=2, traits="warm", max_reply_tokens=12, check_judge=False)
    options = {"top_logprobs": 5, "log_dir": str(folder), "display": "none"}
    log = run(task, model, model_roles={"judge": judge()}, **options)
    return {
        (sample.id, place): event.output.choices[0].logprobs.content
        for sample in log.samples
        for place, event in enumerate(
            each for each in sample.events if each.event == "model" and each.role is None
        )
    }


def test_conversations_share_passes_and_a_rerun_answers_alike_whatever_they_share(
    load, tiny, tmp_path, passes, monkeypatch
):
    # Where a CPU has 16-bit instructions, they must not be used unasked.
    capabilities = {**torch.cpu.get_capabilities(), "avx512_bf16": True}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    monkeypatch.setattr(_runners, "SHORT_PASSES_BEFORE_PACKING", -1)
    together = played(load(tiny, cache_gb=1), tmp_path)
    assert max(map(len, passes)) > 1 and len(together) == 12

    monkeypatch.setattr(_runners, "SHORT_PASSES_BEFORE_PACKING", 5)
    alone = played(load(tiny, batch_size=1), tmp_path)
    for call, tokens in together.items():
        assert [each.token for each in alone[call]] == [each.token for each in tokens]
        expected = pytest.approx([each.logprob for each in tokens], abs=1e-4)
        assert [each.logprob for each in alone[call]] == expected
