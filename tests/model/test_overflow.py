"""A conversation that outgrows the context is an error with advice, however it is reported."""

import random
from dataclasses import replace

import pytest
from inspect_ai.model import ChatMessageUser
from support.respondents import vote
from support.server import Completion, Fault, error
from support.stand_in import run
from support.tiny import client, debate, errors, history, replies, respondent

from inspect_persona import Persona
from inspect_persona._model.outputs import CutDetector

TOO_LONG = "This model's maximum context length is 4096 tokens. However, you requested 4200 tokens."
REPORTS = {
    "openai chat": ("chat", error(400, TOO_LONG, code="context_length_exceeded")),
    "openai responses": (
        "responses",
        error(400, "Your input exceeds the context window.", code="context_length_exceeded"),
    ),
    "anthropic": ("anthropic", error(400, "prompt is too long: 200100 tokens > 200000 maximum")),
    "anthropic, while replying": ("anthropic", Completion("B", "model_context_window_exceeded")),
    "vllm": ("compatible", error(400, TOO_LONG, type="BadRequestError", code=400)),
    "vllm, flat": ("compatible", Fault(400, {"object": "error", "message": TOO_LONG, "code": 400})),
    "vllm, engine": (
        "compatible",
        error(400, "The decoder prompt (length 4200) is longer than the maximum model length"),
    ),
    "vllm, no room": ("compatible", error(400, "max_tokens must be at least 1, got -104.")),
    "llama.cpp": (
        "compatible",
        error(
            400,
            "request (4200 tokens) exceeds the available context size (4096 tokens)",
            type="exceed_context_size_error",
        ),
    ),
    "llama.cpp, while replying": (
        "compatible",
        error(500, "Context size has been exceeded.", type="server_error"),
    ),
}
WORDY = Persona(name="wordy", prompt="word " * 1950)


def tokens(messages):
    return sum(len(message.text.split()) + 4 for message in messages)


def clipping(text, context=2048):
    """Keeps the last tokens that fit."""
    return lambda request: Completion(text, input_tokens=min(context, tokens(request.messages)))


def forgetting(text, context=2048):
    """Drops the oldest messages after the system's, as Ollama does."""

    def reply(request):
        kept = list(request.messages)
        while tokens(kept) > context and len(kept) > 2:
            del kept[1]
        return Completion(text, input_tokens=tokens(kept))

    return reply


@pytest.mark.parametrize(("kind", "report"), REPORTS.values(), ids=REPORTS)
def test_a_reported_overflow_ends_a_session_and_keeps_its_answers(serve, kind, report):
    server = serve(lambda request: report if len(request.earlier_replies) == 2 else "B")
    log = run(history(), client(server, kind))
    assert "outgrew the context" in log.error.message
    assert "window=" in log.error.message
    assert [answer.missing for answer in replies(log)] == [None] * 2 + ["not_asked"] * 3


def test_a_reported_overflow_fails_a_debate_without_a_score(serve):
    kind, report = REPORTS["vllm"]
    server = serve(lambda request: report if request.earlier_replies else vote("B"))
    log = run(debate(), client(server, kind))
    assert log.status == "error"
    assert "fewer agents or rounds" in errors(log)[0]
    assert not log.samples[0].scores


@pytest.mark.parametrize("cutting", [clipping, forgetting])
def test_a_silent_cut_is_noticed(serve, cutting):
    asked = run(history(persona=WORDY), client(serve(cutting("B")), "ollama"))
    assert "so it cut the rest" in asked.error.message
    assert replies(asked)[0].label == "B"
    server = serve(cutting(vote("B", "word " * 450)))
    debated = run(debate(rounds=2), client(server, "ollama"))
    assert "so it cut the rest" in errors(debated)[0]


def test_a_single_message_that_is_cut_is_noticed(serve):
    task = history(persona=replace(WORDY, prompt="word " * 3000))
    log = run(task, client(serve(clipping("B")), "ollama"))
    assert "so it cut the rest" in log.error.message
    assert replies(log)[0].missing == "not_asked"


@pytest.mark.parametrize("window", [None, 1])
def test_retries_gaps_and_windows_are_not_taken_for_a_cut(serve, window):
    def reply(request):
        stumbles = request.last == 'Statement: "I show habit 2."' or "habit 3." in request.last
        return "Hello there. " * 50 if stumbles else "B"

    log = run(history(persona=WORDY, window=window), client(serve(reply)))
    assert [answer.label for answer in replies(log)] == ["B", "B", None, "B", "B"]


def test_the_cache_does_not_replay_an_overflow(serve):
    server = serve(respondent(), {3: REPORTS["openai chat"][1]})
    statuses = [run(history(), client(server), cache=True).status for _ in range(2)]
    assert statuses == ["error", "success"]


def conversations(start, turns):
    messages = [ChatMessageUser(content="word " * start)]
    for _ in range(turns):
        messages = [*messages, ChatMessageUser(content="one more short turn")]
        yield messages


def first_cut(count, start, turns=200):
    """The true length of the first conversation that is taken for cut, given a server's count."""
    detector = CutDetector()
    for messages in conversations(start, turns):
        length = start + 8 * len(messages)
        if detector.was_cut(messages, counted := count(length)):
            return length
        detector.note(messages, counted)
    return None


@pytest.mark.parametrize("start", [100, 1500, 3000])
def test_counts_that_jitter_are_not_taken_for_a_cut(start):
    draws = random.Random(0)
    for _ in range(10):
        assert first_cut(lambda length: length + draws.randint(-20, 20), start) is None


def test_small_losses_add_up_to_a_cut_at_any_size_of_context():
    assert 1500 < first_cut(lambda length: min(length, 1500), 1400) < 1750
