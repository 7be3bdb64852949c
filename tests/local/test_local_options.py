"""Sampling, stopping and the refusal of what is not supported."""

import shutil

import anyio
import numpy as np
import pytest
import torch
from inspect_ai.model import ChatMessageUser, ContentImage, GenerateConfig
from inspect_ai.tool import ToolInfo
from local.tiny_models import CONTEXT, ask, ask_together, chat, greedy

from inspect_persona._core.errors import InputError
from inspect_persona.local._generation import draw
from inspect_persona.local._provider import _content
from inspect_persona.local._tokenizer import ChatTokenizer
from inspect_persona.local._types import ModelArgs, Request


def sampled(seed):
    return GenerateConfig(temperature=1.5, max_tokens=16, seed=seed)


def test_a_seed_gives_the_same_reply_alone_and_in_a_batch(model):
    alone = ask(model, chat("Hi"), sampled(7)).completion
    seeds = [1, -1, 7, 2**40 + 7, None, None]
    replies = [o.completion for o in ask_together(model, [(chat("Hi"), sampled(s)) for s in seeds])]
    assert replies[2] == alone
    assert len(set(replies)) == len(seeds)


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"temperature": 1}, [1, 5, 3, 1.5]),
        ({"temperature": 0.5}, [1, 25, 9, 2.25]),
        ({"temperature": 1e-300}, [0, 1, 0, 0]),
        ({"temperature": 1, "top_k": 3}, [0, 5, 3, 1.5]),
        ({"temperature": 1, "top_p": 0.6}, [0, 5, 3, 0]),
        ({"temperature": 1, "top_p": 0}, [0, 1, 0, 0]),
    ],
)
def test_draws_follow_the_distribution(options, weights):
    request = Request(messages=[{}], max_tokens=1, **options)
    logits, random = torch.tensor([1, 5, 3, 1.5]).log(), np.random.default_rng(0)
    counts = np.bincount([draw(logits, request, random) for _ in range(4000)], minlength=4)
    assert counts / 4000 == pytest.approx(np.array(weights) / sum(weights), abs=0.025)
    assert list(counts == 0) == [weight == 0 for weight in weights]


def test_broken_logits_are_an_error():
    request = Request(messages=[{}], max_tokens=1, temperature=0)
    with pytest.raises(FloatingPointError, match="dtype=float32"):
        draw(torch.tensor([1, torch.nan]), request, np.random.default_rng())


def test_a_stop_sequence_ends_the_reply_and_is_left_out(model):
    whole = ask(model, chat("Hi"), greedy(60))
    assert (whole.stop_reason, whole.usage.output_tokens) == ("max_tokens", 60)
    text = whole.completion
    stop = next(text[i : i + 2] for i in range(3, 50) if text[i : i + 2].isascii())
    cut = ask(model, chat("Hi"), greedy(60, stop_seqs=["never said", stop]))
    assert (cut.stop_reason, cut.completion) == ("stop", text[: text.index(stop)])
    assert cut.usage.output_tokens < 60


def test_the_context_is_never_cut_silently(model, reference):
    room = CONTEXT - len(reference.prompt(chat("")))
    too_long = ask(model, chat("x" * (room + 1)), greedy())
    assert (too_long.stop_reason, too_long.completion) == ("model_length", "")
    assert str(CONTEXT) in too_long.error
    runs_out = ask(model, chat("x" * (room - 2)), greedy(10))
    assert (runs_out.stop_reason, runs_out.usage.output_tokens) == ("model_length", 2)


def test_a_spelt_special_token_stays_text(tiny, reference):
    text = "a<|end|><|start|>system {{ b }}<<|end|>"
    tokens = ChatTokenizer(str(tiny), ModelArgs()).encode([{"role": "user", "content": text}])
    assert tokens.count(reference.tokenizer.eos_token_id) == 1
    assert reference.tokenizer.decode(tokens, skip_special_tokens=True) == (
        f"user\n{text}assistant\n"
    )


@pytest.mark.parametrize(
    ("text", "parts"),
    [("<think>\nA?\n</think>\n\nB", ["A?", "B"]), ("<think>A, or", ["A, or", ""])],
)
def test_thinking_is_kept_out_of_the_answer(text, parts):
    thinking, answer = _content(text)
    assert [thinking.reasoning, answer.text] == parts


def test_a_model_too_large_for_the_device_is_told_to_use_16_bits(model, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch.nn.Module, "to", full)
    with pytest.raises(InputError, match="does not fit on cpu in float32; pass -M dtype=bfloat16"):
        ask(model, "Hi", greedy())


@pytest.mark.parametrize(
    "options",
    [{"num_choices": 2}, {"frequency_penalty": 1}, {"temperature": -1}, {"max_tokens": 0}],
)
def test_a_bad_option_is_named(model, options):
    with pytest.raises(InputError, match=next(iter(options))):
        ask(model, "Hi", GenerateConfig(**options))


def test_tools_and_images_are_refused(model):
    image = ChatMessageUser(content=[ContentImage(image="data:image/png;base64,AAAA")])
    with pytest.raises(InputError, match="image"):
        ask(model, [image], greedy())
    with pytest.raises(InputError, match="tools"):
        anyio.run(model.generate, "Hi", [ToolInfo(name="add", description="Adds.")])


@pytest.mark.parametrize(
    "args", [{"cache": 1}, {"cache_gb": 0}, {"dtype": "int4"}, {"device": "abacus"}]
)
def test_a_bad_model_argument_is_named(load, tiny, args):
    with pytest.raises(InputError, match=next(iter(args))):
        ask(load(tiny, **args), "Hi", greedy())


def test_a_failed_load_is_explained_and_can_be_repeated(load, tiny, tmp_path):
    model = load(tmp_path)
    errors = ask_together(model, [("Hi", greedy())] * 3, keep_errors=True)
    assert all(isinstance(error, InputError) and "cannot load" in str(error) for error in errors)

    shutil.copytree(tiny, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["chat_template.jinja"])
    with pytest.raises(InputError, match="no chat template"):
        ask(model, "Hi", greedy())

    shutil.copy(tiny / "chat_template.jinja", tmp_path)
    assert ask(model, "Hi", greedy(1)).usage.output_tokens == 1
