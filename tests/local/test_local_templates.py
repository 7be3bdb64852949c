"""Chat templates and special tokens as today's models have them."""

import shutil
from dataclasses import replace

import pytest
from inspect_ai.model import GenerateConfig, get_model
from local.tiny_models import TEMPLATE, ask, chat
from support.stand_in import run
from support.tiny import INSTRUMENT, history, records
from transformers import AutoTokenizer

from inspect_persona._model.settings import system_messages
from inspect_persona.local._provider import _content
from inspect_persona.local._tokenizer import ChatTokenizer
from inspect_persona.local._types import ModelArgs

HARMONY = "<|channel|>analysis<|message|>A?<|end|><|start|>assistant<|channel|>final<|message|>B"
MESSAGES = [
    {"role": "system", "content": "Be calm."},
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hi"},
]


@pytest.fixture
def variant(tiny, tmp_path):
    """The tiny model's folder and tokenizer, with another template and more special tokens."""

    def variant(template=TEMPLATE, special=()):
        folder = shutil.copytree(tiny, tmp_path / "variant")
        tokenizer = AutoTokenizer.from_pretrained(folder)
        tokenizer.add_tokens(list(special), special_tokens=True)
        tokenizer.chat_template = template
        tokenizer.save_pretrained(folder)
        return folder, tokenizer

    return variant


def prompt_of(folder, tokenizer):
    return tokenizer.decode(ChatTokenizer(str(folder), ModelArgs()).encode(MESSAGES))


@pytest.mark.parametrize(("ending", "is_open"), [("<think>\n", True), ("<think></think>", False)])
def test_a_cut_off_thought_that_the_template_opened_is_no_reply(variant, load, ending, is_open):
    folder, _ = variant(TEMPLATE + ending)
    output = ask(load(folder), chat("Hi"), GenerateConfig(temperature=0, max_tokens=6))
    assert output.stop_reason == "max_tokens"
    assert (output.completion == "") == is_open


@pytest.mark.parametrize(
    ("special", "text", "answer"),
    [
        (["<think>", "</think>"], "<think>A?</think>B", "B"),
        (["[THINK]", "[/THINK]"], "[THINK]A?[/THINK]B", "B"),
        (["[THINK]", "[/THINK]"], "[THINK]It is A", ""),
        (["<|channel|>", "<|message|>"], HARMONY, "B"),
    ],
)
def test_special_tokens_that_mark_thinking_are_kept(variant, special, text, answer):
    folder, tokenizer = variant(special=special)
    ours, tokens = ChatTokenizer(str(folder), ModelArgs()), tokenizer.encode(text)
    thinking, reply = _content(ours.decode(tokens), ours.marks_thought(tokens))
    assert reply.text == answer and "A" in thinking.reasoning
    assert ours.decode(tokenizer.encode("B<|start|>")) == "B"


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}" + TEMPLATE,
        TEMPLATE.replace("in messages", "in messages if message.role != 'system'"),
    ],
)
def test_without_a_system_role_the_system_messages_open_the_users(variant, template):
    assert prompt_of(*variant(template)).startswith("<|start|>user\nBe calm.\n\nBe brief.\n\nHi<")


def test_a_template_for_one_system_message_gets_one(variant):
    template = TEMPLATE.replace("in messages", "in messages[:1] + messages[1:][-1:]")
    assert prompt_of(*variant(template)).startswith("<|start|>system\nBe calm.\n\nBe brief.<")


def test_the_date_is_the_same_on_every_day(variant):
    template = "Today: {{ strftime_now('%d %b %Y') }}" + TEMPLATE
    assert prompt_of(*variant(template)).startswith("Today: 26 Jul 2024<|start|>system\nBe calm.<")


def test_the_date_lies_after_the_knowledge_that_the_template_states(variant):
    template = "Knowledge Cutoff Date: June 2025\nToday: {{ strftime_now('%d %B %Y') }}" + TEMPLATE
    assert "Today: 26 July 2026" in prompt_of(*variant(template))


def own_instructions(test):
    return f"{{% if {test} %}}<|start|>system\nYou are Tiny.<|end|>{{% endif %}}{TEMPLATE}"


# As SmolLM2 does, and as SmolLM3 does, which takes a blank system message for none.
WITHOUT_SYSTEM = "messages[0].role != 'system'"
OWN_INSTRUCTIONS = {WITHOUT_SYSTEM: "", f"{WITHOUT_SYSTEM} or not messages[0].content|trim": "."}


@pytest.mark.parametrize("test", OWN_INSTRUCTIONS)
def test_the_control_differs_from_a_persona_only_by_the_persona(variant, test):
    folder, tokenizer = variant(own_instructions(test))
    ours = ChatTokenizer(str(folder), ModelArgs())
    persona, control = (tokenizer.decode(ours.encode(MESSAGES[n:])) for n in (1, 2))
    assert "Be brief." in persona and persona.replace("Be brief.", "") == control


@pytest.mark.parametrize(("test", "least"), [*OWN_INSTRUCTIONS.items(), ("false", None)])
def test_on_inspects_own_provider_the_control_gets_the_least_that_will_do(variant, test, least):
    folder, _ = variant(own_instructions(test))
    opening = system_messages(get_model("hf/local", model_path=str(folder), memoize=False), "")
    assert [message.text for message in opening] == ([] if least is None else [least])


def test_inspects_own_provider_is_greedy_at_our_default_temperature(tiny, model):
    def said(model):
        task = history(instrument=replace(INSTRUMENT, items=INSTRUMENT.items[:1]), retries=0)
        log = run(task, model, max_tokens=6, max_connections=1)
        assert records(log)[0].temperature == 0
        return log.samples[0].messages[-1].text

    theirs = get_model("hf/local", model_path=str(tiny), dtype="float32", memoize=False)
    assert said(theirs) == said(model)
