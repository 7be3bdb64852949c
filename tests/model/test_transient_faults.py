"""Faults that pass leave no trace in the results."""

import itertools
import threading

import pytest
from support.server import CUT, DROP, HANG, Fault, error
from support.stand_in import run
from support.tiny import APIS, client, debate, history, records, respondent, session

RATE_LIMIT = error(429, "Rate limit reached", type="rate_limit_error")
SERVER_ERROR = error(500, "The server had an error", type="server_error")
OVERLOADED = error(529, "Overloaded", type="overloaded_error")
GATEWAY = Fault(502)
# The clients send a request three times, and Inspect calls them five times.
ONE_ROUND_OF_RETRIES = 15


@pytest.mark.parametrize(("kind", "task"), list(zip(APIS, [debate, history, history], strict=True)))
def test_errors_and_dropped_connections_change_nothing(serve, task, kind):
    calm = serve(respondent())
    expected = records(run(task(), client(calm, kind)))
    # Each fault comes three times, which is more than a client absorbs by itself.
    script = []
    for faults in ([RATE_LIMIT, SERVER_ERROR], [DROP, CUT], [OVERLOADED, GATEWAY]):
        script += [None, *(fault for fault in faults for _ in range(3))]
    stormy = serve(respondent(), dict(enumerate(script, 1)))
    log = run(task(), client(stormy, kind), max_connections=1)
    assert log.status == "success"
    assert records(log) == expected
    assert stormy.count == calm.count + 18


def test_a_call_that_times_out_is_made_again(serve):
    expected = records(run(history(), client(serve(respondent()))))
    log = run(history(), client(serve(respondent(), {2: HANG})), attempt_timeout=2)
    assert log.status == "success"
    assert records(log) == expected


def test_a_rate_limit_may_outlast_one_round_of_retries(serve):
    server = serve(respondent(), dict.fromkeys(range(1, ONE_ROUND_OF_RETRIES + 3), RATE_LIMIT))
    assert run(history(), client(server)).status == "success"


def test_a_rate_limited_call_waits_for_as_long_as_others_get_through(serve):
    answer, refusals, second_round = respondent(), itertools.count(1), threading.Event()

    def reply(request):
        if "habit 1." not in request.last:
            second_round.wait(60)
            return answer(request)
        if (refused := next(refusals)) > ONE_ROUND_OF_RETRIES:
            second_round.set()
        return RATE_LIMIT if refused <= 2 * ONE_ROUND_OF_RETRIES else answer(request)

    assert run(session(), client(serve(reply)), max_connections=5).status == "success"
