"""Our own caps on tokens never cut a reply, and the user's are kept."""

from contextlib import nullcontext

import pytest
from inspect_ai.model import ModelOutput
from support.respondents import vote
from support.server import Completion, error
from support.stand_in import metrics_of, run, stand_in
from support.tiny import client, debate, errors, history, records, replies

from inspect_persona import behaviour
from inspect_persona._behaviour.run import BehaviourRecord
from inspect_persona._model.ask import most_calls
from inspect_persona._model.reply_cache import replies_cached_in
from inspect_persona.analysis import turns_df

NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")


def cap_of(request):
    return next(filter(None, map(request.body.get, NAMES)), None)


def needing(tokens, text, thinks=False, default=10**6):
    """A server's reply that takes so many tokens before its text, and is cut off at any cap."""

    def reply(request):
        cap = cap_of(request) or default
        words = "word " * min(tokens, cap)
        if thinks:
            return Completion(*((text,) if cap > tokens else ("", "length")), reasoning=words)
        return Completion(words + text) if cap > tokens else Completion(words, "length")

    return reply


def alone(**options):
    return debate(**{"agents": 1, "rounds": 0} | options)


def test_a_persona_that_needs_700_tokens_loses_nothing_and_later_calls_start_there(serve):
    long = needing(700, vote("B"))
    server = serve(lambda request: long(request) if "wordy" in request.system else vote("B"))
    team = [{"name": "Ann", "prompt": "Be wordy."}, {"name": "Bo", "prompt": "Be brief."}]
    log = run(debate(team=team, rounds=0, questions=3), client(server), max_samples=1)
    turns = turns_df(log)
    assert list(turns.answer) == ["B"] * 6 and not turns.truncated.any()
    assert [cap_of(r) for r in server.requests if "wordy" in r.system] == [512, 2048, 2048, 2048]
    assert len({r.body["seed"] for r in server.requests}) == 6
    assert turns.output_tokens.sum() == log.stats.model_usage["openai/gpt-4o"].output_tokens


@pytest.mark.parametrize("kind", ["compatible", "o3", "anthropic"])
def test_a_model_that_thinks_first_needs_no_flag(serve, kind):
    server = serve(needing(3000, vote("B"), thinks=True))
    (turn,) = replies(run(alone(), client(server, kind, reasoning_summary="none")))
    assert (turn.answer, turn.attempts, turn.reasoning_tokens) == ("B", 3, 512 + 2048 + 3000)


def test_the_texts_of_a_model_that_thinks_first_are_kept():
    def reply(call):
        if (call.config.max_tokens or 10**6) < 1500:
            return ModelOutput.from_content("m", "<think>Let me see", "max_tokens")
        return "<think>Let me see.</think>I went out and met my friends at the lake."

    log = run(behaviour(personas="E+", methods="writing"), stand_in(reply))
    texts = [text for each in log.samples for text in each.store[BehaviourRecord.KEY]["texts"]]
    assert {(text["missing"], "the lake" in text["content"]) for text in texts} == {(None, True)}


def test_a_servers_own_default_cap_is_lifted_too(serve):
    server = serve(needing(700, "B", thinks=True, default=256))
    assert {each.label for each in replies(run(history(), client(server, "ollama")))} == {"B"}
    assert list(map(cap_of, server.requests)) == [None] + [2048] * 5


def test_the_users_cap_is_kept_and_its_cut_reply_is_missing(serve):
    server = serve(needing(700, vote("B")))
    log = run(alone(retries=0), client(server), max_tokens=512)
    assert [(each.missing, each.truncated) for each in replies(log)] == [("truncated", True)]
    assert server.count == 1


@pytest.mark.parametrize(
    ("said", "tokens", "missing"),
    [
        ("max_tokens is too large. This model supports at most 4096 tokens.", 4000, None),
        ("Invalid max_tokens", 3000, None),
        ("This model's maximum context length is 4096 tokens.", 5000, "truncated"),
    ],
)
def test_the_cap_grows_up_to_the_models_limit(serve, said, tokens, missing):
    reply = needing(tokens, vote("B"))
    server = serve(lambda request: error(400, said) if cap_of(request) > 4096 else reply(request))
    log = run(alone(retries=0), client(server, "compatible"))
    assert not errors(log)
    assert [(each.missing, each.attempts) for each in replies(log)] == [(missing, 3)]


def test_a_reply_that_fills_the_context_is_cut_off_and_no_overflow():
    def reply(call):
        stop = "max_tokens" if call.config.max_tokens == 512 else "model_length"
        return ModelOutput.from_content("m", "word " * min(call.config.max_tokens, 900), stop)

    log = run(alone(retries=0), stand_in(reply))
    assert [(each.missing, each.attempts) for each in replies(log)] == [("truncated", 2)]


def test_a_thought_without_end_takes_the_most_calls_that_are_promised():
    model = stand_in(lambda _: ModelOutput.from_content("m", "", "max_tokens"))
    assert metrics_of(run(alone(retries=2), model))["truncation_rate"] == 1
    assert len(model.api.calls) == most_calls(2) == 7


@pytest.mark.parametrize("is_study", [False, True])
def test_a_resumed_run_finds_the_replies_that_were_given_more_room(serve, tmp_path, is_study):
    server, logs = serve(needing(700, vote("B"))), []
    # The second run starts with a question that the first asked with a larger cap.
    for questions in (None, 2):
        with replies_cached_in(tmp_path) if is_study else nullcontext():
            options = {"limit": (1, 2)} if questions else {}
            logs.append(
                run(alone(questions=2), client(server), cache=True, max_samples=1, **options)
            )
    assert server.count == 3
    assert records(logs[1])[0] in records(logs[0])
