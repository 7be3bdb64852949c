"""The study scripts, when the provider fails and when they are killed."""

import json
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.respondents import made_up_instrument
from support.server import API_KEY, HANG, Completion, error
from support.stand_in import run
from support.tiny import client, debate, everything_under, records, respondent, write_instrument

from inspect_persona.analysis import AnalysisWarning, read_study

SCRIPTS = Path(__file__).parents[2] / "tasks"
ITEMS = made_up_instrument(facets=1, items_per_facet=2)
IN_FLIGHT = 2
STUDIES = {
    "cape.py": "--tasks consistency --factors stability",
    "persona_debate.py": "--dataset practice --questions 1 --runs 1 --rounds 1 --max-steps 0",
}


@pytest.fixture
def command(tmp_path):
    instrument = write_instrument(tmp_path / "items.csv", ITEMS)

    def command(script, url, folder):
        return [
            *(str(SCRIPTS / script), *STUDIES[script].split(), "--instrument", instrument),
            *("--model", "openai/gpt-4o", "--model-base-url", f"{url}/v1"),
            *("--log-dir", str(tmp_path / folder), "--max-connections", str(IN_FLIGHT)),
        ]

    return command


@pytest.fixture
def run_here(monkeypatch):
    """Runs a script in this process, which spares its imports, and leaves out the report."""
    reported = []
    monkeypatch.setattr(
        "inspect_persona.report.write_report", lambda logs, *_, **__: reported.append(logs)
    )

    def run_here(command):
        monkeypatch.setattr(sys, "argv", command)
        runpy.run_path(command[0], run_name="__main__")
        conditions = read_study(reported.pop()).conditions
        return sorted(e.record.model_dump_json() for each in conditions for e in each.entries)

    return run_here


def test_a_wrong_key_is_an_exit_with_its_cause(serve, command, run_here, tmp_path):
    server = serve(lambda request: error(401, f"Incorrect API key provided: {API_KEY}"))
    with pytest.raises(SystemExit, match=r"Incorrect API key provided: \[API key\]"):
        run_here(command("cape.py", server.url, "study"))
    assert API_KEY not in everything_under(tmp_path)


def test_a_dead_endpoint_is_an_exit_with_its_cause(dead_url, command, run_here):
    with pytest.raises(SystemExit, match="Connection error"):
        run_here(command("persona_debate.py", dead_url, "study"))


def test_failed_debates_are_an_exit_with_their_cause(serve, command, run_here):
    answer = respondent(ITEMS)
    server = serve(lambda r: answer(r) if "Statement:" in r.last else error(403, "Suspended"))
    with pytest.raises(SystemExit, match=r"mmlu_debate failed.*Suspended"):
        run_here(command("persona_debate.py", server.url, "study"))


def test_a_killed_study_resumes_and_repeats_only_the_calls_in_flight(serve, command, run_here):
    script = "persona_debate.py"
    answer, stalled = respondent(ITEMS), threading.Event()
    server = serve(answer)
    expected = run_here(command(script, server.url, "calm"))
    calls, server.count = server.count, 0

    def stalls_halfway(request):
        if server.count < calls * 0.6:
            return answer(request)
        stalled.set()
        return HANG

    server.reply = stalls_halfway
    study = command(script, server.url, "killed")
    with subprocess.Popen([sys.executable, *study]) as process:
        while process.poll() is None and not stalled.wait(0.1):
            pass
        process.kill()
    assert stalled.is_set()
    server.reply = answer
    assert run_here(study) == expected
    assert calls < server.count <= calls + IN_FLIGHT


def test_a_question_that_always_fails_still_leaves_a_report(serve, command, run_here, capsys):
    answer, rejected = respondent(ITEMS), []

    def rejects_the_first_question(request):
        posed = next(message.text for message in request.messages if message.role == "user")
        rejected.extend([] if rejected or "Statement:" in posed else [posed])
        return error(403, "Not allowed") if posed in rejected else answer(request)

    study = command("persona_debate.py", serve(rejects_the_first_question).url, "study")
    with pytest.raises(SystemExit, match="Not allowed"):
        run_here([*study, "--questions", "2", "--rounds", "0"])
    assert "Report:" in capsys.readouterr().out


def test_a_cap_for_the_debates_spares_a_calibration_that_reads_one_token(serve, command, run_here):
    answer, sure = respondent(ITEMS), Completion("A", probabilities={"A": 1.0})
    server = serve(lambda r: sure if "Statement:" in r.last else answer(r))
    options = ["--readout", "probabilities", "--max-tokens", "300"]
    run_here([*command("persona_debate.py", server.url, "study"), *options])
    caps = {("Statement:" in r.last, r.body["max_tokens"]) for r in server.requests}
    assert caps == {(True, 16), (False, 300)}


def test_cape_measures_a_persona(serve, command, run_here):
    server = serve(respondent(ITEMS))
    stored = run_here([*command("cape.py", server.url, "study"), "--persona", "E+C+A+O+N-"])
    assert {json.loads(record)["persona"] for record in stored} == {"E+C+A+O+N-"}


def test_the_report_of_a_failed_run_holds_no_key(serve, tmp_path):
    from inspect_persona.report import write_report

    server = serve(respondent(), {2: error(401, f"Incorrect API key provided: {API_KEY}")})
    log = run(debate(questions=3, agents=1, rounds=0), client(server), max_samples=1)
    with pytest.warns(AnalysisWarning, match="1 of the 3 samples"):
        write_report([log.location], tmp_path / "report.html")
    assert [record.complete for record in records(log)].count(True) == 2
    assert "gpt-4o" in (tmp_path / "report.html").read_text()
    assert API_KEY not in everything_under(tmp_path)
