"""What a conversation replays: a growing prefix, marked for caching, and never any reasoning."""

import json
from itertools import pairwise

import pytest
from support.respondents import vote
from support.server import Completion
from support.stand_in import metrics_of, run
from support.tiny import client, debate, history, replies, respondent, session

THOUGHT = "Privately, the answer is A."


def turns_on_the_wire(request):
    """The bytes of the list of messages, without its closing bracket."""
    text = request.raw.decode()
    start = text.index("[", text.index('"input":' if "input" in request.body else '"messages":'))
    return text[start : json.JSONDecoder().raw_decode(text, start)[1] - 1]


@pytest.mark.parametrize("kind", ["chat", "responses"])
def test_each_first_attempt_extends_the_one_before_byte_for_byte(serve, kind):
    def reply(request):
        stumbles = request.last == 'Statement: "I show habit 2."'
        return "Hello." if stumbles else "I would say **B**."

    server = serve(reply)
    run(history(persona="++++-"), client(server, kind))
    firsts = [turns_on_the_wire(r) for r in server.requests if r.last.startswith("Statement")]
    assert (len(firsts), server.count) == (5, 6)
    assert all(later.startswith(earlier) for earlier, later in pairwise(firsts))
    assert server.requests[-1].earlier_replies == ["B"] * 4


def test_anthropic_gets_a_growing_prefix_that_is_marked_for_caching(serve):
    server = serve(respondent())
    run(history(), client(server, "anthropic"))
    assert server.count == 5
    # The mark moves with the prefix's end, so here it is the text that stays the same.
    for earlier, later in pairwise(server.requests):
        assert later.messages[:-2] == earlier.messages
        assert later.body["system"] == earlier.body["system"]
        assert "cache_control" in later.body["system"][-1]
        assert "cache_control" in later.body["messages"][-2]["content"][-1]


@pytest.mark.parametrize(
    ("kind", "task", "text"),
    [
        *((kind, history, "B") for kind in ("compatible", "o3", "anthropic")),
        ("tags", debate, vote("B")),
    ],
)
def test_reasoning_is_neither_read_nor_replayed(serve, kind, task, text):
    def reply(request):
        said = text if request.earlier_replies else "Hello."
        if kind == "tags":
            return f"<think>{THOUGHT}</think>{said}"
        return Completion(said, reasoning=THOUGHT)

    server = serve(reply)
    log = run(task(), client(server, "compatible" if kind == "tags" else kind))
    assert {getattr(each, "label", None) or each.answer for each in replies(log)} == {"B"}
    for private in (b"Privately", b"sealed", b"signed"):
        assert not any(private in request.raw for request in server.requests)


@pytest.mark.parametrize("kind", ["responses", "anthropic"])
def test_a_users_cap_that_thinking_exhausts_is_reported_as_truncated(serve, kind):
    server = serve(lambda request: Completion("", "length", reasoning=THOUGHT))
    asked = run(session(retries=0), client(server, kind), max_tokens=50)
    debated = run(debate(rounds=0, retries=0), client(server, kind), max_tokens=50)
    assert {each.missing for each in replies(asked) + replies(debated)} == {"truncated"}
    assert metrics_of(debated)["truncation_rate"] == 1
