"""A fault that stays ends the run after few calls, and is named."""

import time

import pytest
from inspect_ai.model import get_model
from support.server import error
from support.stand_in import run
from support.tiny import APIS, client, debate, errors, history, respondent

from inspect_persona._model import connection, faults, guards

WRONG_KEY = error(401, "Incorrect API key provided", code="invalid_api_key")


@pytest.mark.parametrize("kind", APIS)
def test_a_wrong_key_ends_a_session_at_the_first_call(serve, kind):
    server = serve(lambda request: WRONG_KEY)
    log = run(history(), client(server, kind))
    assert "Incorrect API key provided" in log.error.message
    assert server.count == 1


@pytest.mark.parametrize(
    ("fault", "options", "requests"),
    [
        (error(400, "Unsupported parameter: seed"), {}, 1),
        (error(500, "Out of memory"), {}, 3 * 15),
        (error(429, "You exceeded your quota", code="insufficient_quota"), {}, 15),
        (error(429, "Rate limit reached"), {}, 3 * 30),
        (error(429, "Rate limit reached"), {"max_retries": 1}, 3 * 6),
    ],
)
def test_retries_are_bounded_and_the_error_starts_with_the_cause(serve, fault, options, requests):
    """A fault of the provider's own is taken for an outage at the third question."""
    server = serve(lambda request: fault)
    log = run(history(), client(server), **options)
    assert fault.body["error"]["message"] in log.error.message[:200]
    assert server.count == requests


@pytest.mark.parametrize(
    ("task", "name"), [(history, "openai/gpt-4o"), (debate, "anthropic/claude-sonnet-4-5")]
)
def test_a_dead_endpoint_is_named(dead_url, task, name):
    log = run(task(), get_model(name, base_url=dead_url, memoize=False))
    assert log.status == "error"
    assert f"at {dead_url.removeprefix('http://')} failed: Connection" in errors(log)[0]


def test_a_rate_limit_that_has_lasted_long_gets_no_second_round(serve, monkeypatch):
    monkeypatch.setattr(connection, "_LONGEST_RATE_LIMIT", 0)
    server = serve(lambda request: error(429, "Rate limit reached"))
    run(history(), client(server))
    assert server.count == 3 * 15


def test_a_long_debate_stops_after_a_few_questions(serve):
    server = serve(lambda request: WRONG_KEY)
    log = run(debate(questions=25, runs=4, agents=1), client(server), max_samples=2)
    assert log.status == "error"
    assert server.count <= 14
    assert all("Incorrect API key provided" in message for message in errors(log))


def test_fewer_failures_suffice_after_a_long_silence(serve, monkeypatch):
    monkeypatch.setattr(faults, "_LONG_SILENCE", 0)
    server = serve(lambda request: WRONG_KEY)
    run(debate(questions=25, agents=1), client(server), max_samples=1)
    assert server.count == 3


def test_a_slow_model_that_still_answers_is_not_silent(serve, monkeypatch):
    class Clock:
        """Each answer takes a minute."""

        def monotonic(self):
            return started + 60 * sum(not request.earlier_replies for request in server.requests)

    started, answer = time.monotonic(), respondent()
    server = serve(lambda r: error(400, "Odd") if r.earlier_replies else answer(r))
    for module in (connection, faults, guards):
        monkeypatch.setattr(module, "time", Clock())
    log = run(debate(questions=5, agents=1), client(server), max_samples=1)
    assert len(errors(log)) == 5
