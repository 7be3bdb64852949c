"""Which runs stop early, and which failures lose only their own answer."""

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, get_model
from inspect_ai.solver import solver
from support.respondents import made_up_instrument, steady
from support.server import DROP, Completion, error
from support.stand_in import run, stand_in
from support.tiny import client, debate, errors, replies, session

from inspect_persona._model.ask import Asker
from inspect_persona._model.faults import FAILED, RequestFailedError
from inspect_persona._model.sample import FAILED_KEY

FORTY = made_up_instrument()
BABBLE = "Purple monkeys dance at noon."


@pytest.mark.parametrize(
    "task",
    [lambda: session(instrument=FORTY), lambda: debate(questions=20)],
    ids=["items", "debates"],
)
def test_a_run_in_which_nothing_can_be_read_stops_and_shows_a_reply(task):
    model = stand_in(lambda _: BABBLE)
    log = run(task(), model, max_connections=100)
    assert log.status == "error" and BABBLE in errors(log)[0]
    assert len(model.api.calls) == 30


@pytest.mark.parametrize(
    ("reply", "missing"),
    [
        (lambda call: "I cannot answer that.", {"refusal"}),
        (lambda call: "B" if len(call.earlier_replies) == 2 else BABBLE, {None}),
    ],
    ids=["refuses", "needs both reminders"],
)
def test_refusals_and_late_answers_stop_nothing(reply, missing):
    log = run(session(instrument=made_up_instrument(1, 3)), stand_in(reply))
    assert log.status == "success" and {each.missing for each in replies(log)} == missing


def test_one_persona_that_cannot_be_read_does_not_stop_the_others():
    instrument = made_up_instrument(1, 3)
    answer = steady(instrument)
    model = stand_in(
        lambda call: BABBLE if call.system == model.api.calls[0].system else answer(call)
    )
    log = run(session(instrument=instrument, persona="E+,E-"), model)
    assert log.status == "success" and None in {each.missing for each in replies(log)}


def outcomes(model, count):
    """What comes of asking for each number in turn, and the log."""
    found = []

    async def solve(state, generate):
        asker = Asker(get_model(), state, scope=(), retries=0, defaults={}, overflow_advice="")
        for number in range(count):
            try:
                asked = [ChatMessageUser(content=str(number))]
                reply = await asker.ask(asked, number, lambda o: o.stop_reason, lambda _: None)
                found.append(reply.value)
            except RequestFailedError:
                found.append(FAILED)
        return state

    return found, run(
        Task([Sample("Count.")], solver=solver("count")(lambda: solve)()), model, max_retries=0
    )


def test_a_providers_own_failure_is_told_from_a_refusal_and_from_a_wrong_request(serve):
    script = [error(500, "Oops"), Completion("No.", "filter"), error(429, "Slow"), DROP, "Yes."]
    server = serve(lambda request: [*script, error(400, "Odd")][int(request.last)])
    found, log = outcomes(client(server), 6)
    assert found == [FAILED, "content_filter", FAILED, FAILED, "stop"]
    assert "Odd" in log.error.message


def test_a_provider_that_is_down_ends_the_sample(serve):
    found, log = outcomes(client(serve(lambda request: error(503, "Down"))), 9)
    assert found == [FAILED] * 2 and "Down" in log.error.message


@pytest.mark.parametrize(("status", "is_providers"), [(500, True), (400, False)])
def test_a_failed_sample_says_whether_the_cause_was_the_providers(serve, status, is_providers):
    log = run(debate(agents=1), client(serve(lambda _: error(status, "Oops"))), max_retries=0)
    assert (FAILED_KEY in log.samples[0].store) == is_providers
