"""No API key reaches a file, even from a server that quotes it."""

import pytest
from support.server import API_KEY, Fault, error
from support.stand_in import run
from support.tiny import APIS, client, debate, everything_under, history

ECHO = f"Refused the key {API_KEY} for this request"
ECHOES = {
    "401": error(401, ECHO),
    "400": error(400, ECHO),
    "500": error(500, ECHO),
    "bare": Fault(403, {"detail": [{"headers": ECHO}]}),
    "filter": error(400, f"content filtering: {ECHO}", code="content_filter"),
    "overflow": error(400, f"prompt is too long. {ECHO}", code="context_length_exceeded"),
}


@pytest.mark.parametrize(("kind", "fault"), list(zip(APIS * 2, ECHOES.values(), strict=True)))
def test_an_echoed_key_stays_out_of_logs_caches_and_the_terminal(
    serve, tmp_path, capfd, kind, fault
):
    server = serve(lambda request: fault)
    task = debate(agents=1, rounds=0, retries=0) if kind == "responses" else history(retries=0)
    options = {"log_model_api": True, "log_level_transcript": "http", "max_retries": 1}
    run(task, client(server, kind), cache=True, **options)
    written = everything_under(tmp_path)
    assert API_KEY in str(server.requests[0].headers)
    assert "refused the key [api key]" in written
    assert API_KEY not in written + "".join(capfd.readouterr())
