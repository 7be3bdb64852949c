"""What has been computed once is not computed again, even where memory is short."""

from concurrent.futures import Future
from dataclasses import replace

import pytest
from inspect_ai import eval
from inspect_ai.log import read_eval_log
from inspect_ai.model import GenerateConfig
from local.tiny_models import Reference, ask, ask_together, chat, greedy, save_tiny_model
from support.respondents import made_up_instrument

from inspect_persona import role_play
from inspect_persona.local._provider import Repeats
from inspect_persona.local._types import Reply, Request

# Two layers of keys and values, with two heads of eight float32 numbers.
TOKEN_BYTES = 2 * 2 * 2 * 8 * 4


@pytest.fixture(scope="module")
def roomy(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("roomy"), max_position_embeddings=8192)


@pytest.fixture
def bytes_as_tokens(monkeypatch):
    """The tiny model's tokens are bytes, and its template adds a dozen to each message."""
    monkeypatch.setattr("inspect_persona._core.cost.CHARACTERS_PER_TOKEN", 1)
    monkeypatch.setattr("inspect_persona._core.cost.TOKENS_PER_MESSAGE", 12)


def computed_and_needed(log, reference):
    """The prompt tokens that were computed, and the number of distinct prefixes among them."""
    calls = [e for sample in log.samples for e in sample.events if e.event == "model"]
    prompts = sorted({tuple(reference.prompt(call.input)) for call in calls})
    needed = 0
    for earlier, prompt in zip([(), *prompts], prompts, strict=False):
        pairs = enumerate(zip(earlier, prompt, strict=False))
        needed += len(prompt) - next((n for n, (a, b) in pairs if a != b), len(earlier))
    return sum(call.output.usage.input_tokens for call in calls), needed


def test_role_play_reads_each_conversation_once_in_a_cache_that_holds_two(
    load, roomy, tmp_path, monkeypatch, bytes_as_tokens
):
    # The random model's replies are no answers, and a history keeps only answered items.
    monkeypatch.setattr("inspect_persona.local._provider._content", lambda *_: "A")
    monkeypatch.setattr("inspect_persona.local._prefix_cache.STALL_SECONDS", 100)
    lines = [f"{name},You are {name}.,3,3,3,3,3" for name in ("Ann", "Bob", "Cy", "Di")]
    header = "name,prompt,extraversion,conscientiousness,agreeableness,openness,neuroticism"
    (cast := tmp_path / "cast.csv").write_text("\n".join([header, *lines]))
    instrument = made_up_instrument(facets=1, items_per_facet=2)
    task = role_play(characters=cast, instrument=instrument, contexts="history", runs=2)
    model = load(roomy, cache_gb=2200 * TOKEN_BYTES / 1e9)
    (log,) = eval(task, model=model, max_tokens=1, max_connections=32, display="none")
    computed, needed = computed_and_needed(
        read_eval_log(log.location, resolve_attachments=True), Reference(roomy)
    )
    assert 2200 < needed <= computed < 1.02 * needed


def test_a_greedy_request_is_computed_once_whatever_its_seed(model, reference):
    together = ask_together(model, [(chat("Hi"), greedy(seed=seed)) for seed in (1, 2)])
    later = ask(model, chat("Hi"), greedy(seed=3))
    for output in (*together, later):
        reference.check(chat("Hi"), output)
    assert sum(output.usage.input_tokens > 0 for output in (*together, later)) == 1
    assert ask(model, chat("Hi"), greedy(7)).usage.output_tokens == 7


def test_sampled_requests_are_never_shared(model):
    config = GenerateConfig(temperature=2, max_tokens=12)
    outputs = ask_together(model, [(chat("Hi"), config)] * 3)
    assert len({output.completion for output in outputs}) == 3


@pytest.mark.parametrize("end", [Future.cancel, lambda first: first.set_exception(OSError())])
def test_a_repeat_takes_the_place_of_a_call_that_ends_without_a_reply(end):
    request = Request(messages=[{"role": "user", "content": "Hi"}], max_tokens=1, temperature=0)
    repeats, futures, computed = Repeats(), [Future() for _ in range(3)], []
    for number, future in enumerate(futures):
        repeats.answer(request, future, lambda number=number: computed.append(number))
    end(futures[0])
    assert computed == [0, 1]
    futures[1].set_result(reply := Reply("Hello", "stop", prompt_tokens=5))
    assert futures[2].result(0) == replace(reply, cached_tokens=5)
