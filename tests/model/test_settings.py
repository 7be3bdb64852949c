"""Which temperature, cap and seed reach the server."""

import pytest
from inspect_ai import task_with
from inspect_ai.model import GenerateConfig
from support.reports import flags, parts_of, rows_of
from support.stand_in import metrics_of, run
from support.tiny import INSTRUMENT, client, debate, records, replies, respondent, session

from inspect_persona import consistency
from inspect_persona.analysis import turns_df


def sent(server, *names):
    return {tuple(request.body.get(name) for name in names) for request in server.requests}


@pytest.mark.parametrize("kind", ["responses", "compatible"])
def test_a_questionnaire_is_given_at_temperature_zero(serve, kind):
    server = serve(respondent())
    log = run(session(), client(server, kind))
    assert sent(server, "temperature") == {(0,)}
    assert records(log)[0].temperature_sent is True


@pytest.mark.parametrize(
    ("of_model", "of_eval", "expected"),
    [
        ({}, {}, (0.7, 512)),
        ({"temperature": 0.2}, {}, (0.2, 512)),
        ({}, {"temperature": 0, "max_tokens": 99}, (0, 99)),
        ({"temperature": 0.2, "max_tokens": 50}, {"temperature": 1.1}, (1.1, 50)),
    ],
)
def test_the_users_settings_beat_a_debates_defaults(serve, of_model, of_eval, expected):
    server = serve(respondent())
    run(debate(rounds=0), client(server, **of_model), **of_eval)
    assert sent(server, "temperature", "max_tokens") == {expected}


def test_a_tasks_own_config_beats_the_default(serve):
    server = serve(respondent())
    log = run(task_with(session(), config=GenerateConfig(temperature=0.4)), client(server))
    assert sent(server, "temperature") == {(0.4,)}
    assert records(log)[0].temperature == 0.4


@pytest.mark.parametrize(("of_eval", "inherited"), [({}, 0.7), ({"temperature": 1.1}, 1.1)])
def test_a_role_keeps_its_own_temperature_and_else_inherits(serve, of_eval, inherited):
    main, own, plain = (serve(respondent()) for _ in range(3))
    roles = {"agent2": client(own, temperature=0.1), "agent3": client(plain)}
    run(debate(rounds=0), client(main), model_roles=roles, **of_eval)
    assert sent(own, "temperature", "max_tokens") == {(0.1, 512)}
    assert sent(plain, "temperature") == sent(main, "temperature") == {(inherited,)}


def test_the_temperature_factor_overrides_the_user(serve):
    server = serve(respondent())
    task = consistency(instrument=INSTRUMENT, factors="temperature", contexts="stateless")
    log = run(task, client(server), temperature=0.2)
    assert sent(server, "temperature") == {(0.5,), (1.0,), (1.5,)}
    assert metrics_of(log)["temperature_dropped"] == 0


@pytest.mark.parametrize("kind", ["anthropic", "gpt-5"])
def test_a_dropped_temperature_is_reported_without_raw_calls_and_from_the_cache(serve, kind):
    server, counts = serve(respondent()), []
    for _ in range(2):
        task = consistency(instrument=INSTRUMENT, factors="temperature", contexts="stateless")
        model = client(server, kind, reasoning_summary="none")
        log = run(task, model, cache=True, log_model_api=False)
        assert metrics_of(log)["temperature_dropped"] == 1
        counts.append(server.count)
    assert counts == [15, 15]
    assert sent(server, "temperature") == {(None,)}


@pytest.mark.parametrize(("kind", "is_sent"), [("chat", True), ("anthropic", False)])
def test_a_debates_report_says_whether_its_temperature_was_sent(serve, kind, is_sent):
    server = serve(respondent())
    log = run(debate(rounds=0), client(server, kind))
    assert sent(server, "temperature") == {(0.7 if is_sent else None,)}
    assert set(turns_df(log).temperature_sent) == {is_sent}
    parts = parts_of(log)
    assert ("dropped the temperature" in flags(parts)) != is_sent
    settings = rows_of(parts["method"], "settings")[0]["Settings"].text
    assert ("0.7 (default), but dropped by the provider" in settings) != is_sent


def test_every_item_epoch_and_attempt_has_its_own_seed_and_a_rerun_the_same(serve):
    def seeds(**options):
        server = serve(lambda request: "B" if request.earlier_replies else "Hello.")
        run(session(), client(server), epochs=2, **options)
        return {seed for (seed,) in sent(server, "seed")}

    first = seeds(seed=1)
    assert len(first) == len(INSTRUMENT.items) * 2 * 2
    assert seeds(seed=1) == first
    assert not seeds(seed=2) & first


@pytest.mark.parametrize("kind", ["chat", "anthropic"])
def test_identical_agents_are_independent_with_a_cache_and_a_seed(serve, kind):
    letters = iter("ABC")
    server = serve(lambda request: f'{{"answer": "{next(letters)}"}}')
    first, again = (
        run(debate(team="none", rounds=0), client(server, kind), cache=True, seed=1)
        for _ in range(2)
    )
    assert sorted(turn.answer for turn in replies(first)) == ["A", "B", "C"]
    assert records(again) == records(first)
    assert server.count == 3


@pytest.mark.parametrize("thinking", [{"reasoning_tokens": 2000}, {"reasoning_effort": "low"}])
def test_the_default_cap_leaves_room_for_requested_thinking(serve, thinking):
    server = serve(respondent())
    run(debate(rounds=0), client(server, "anthropic"), **thinking)
    body = server.requests[0].body
    assert body["max_tokens"] > body["thinking"]["budget_tokens"]
