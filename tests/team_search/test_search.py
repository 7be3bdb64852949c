"""Whole searches, on a stand-in whose best team is known."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from inspect_ai.model import ModelOutput
from support.debaters import number_of, numbered_questions
from support.reports import findings, flags, parts_of
from support.respondents import vote
from support.server import Server, error
from support.stand_in import stand_in

from inspect_persona import InputError, search_teams
from inspect_persona._inputs.personas import load_team
from inspect_persona._stats.estimates import Estimate
from inspect_persona._team_search.results import conclusion
from inspect_persona.analysis import read_study, search_result_df, search_traits_df, teams_df
from inspect_persona.cli import main

QUIET = {"display": "none", "ctl_server": False, "score_display": False}
SMALL = {"personas": ["C+", "C-", "E+"], "size": 2, "rounds": 0, "retries": 0, "budget": 240}


@pytest.fixture
def options(tmp_path):
    dataset = numbered_questions(tmp_path, 48)
    return {"dataset": dataset, "log_dir": tmp_path / "search", **SMALL, **QUIET}


def careful_is_right(call):
    return vote("A" if "very organized" in call.system else "B")


def test_an_interrupted_search_resumes_finds_the_best_team_and_pays_once(options):
    answered, is_down = [], True

    def answer(call):
        if is_down and len(answered) >= 80:
            raise RuntimeError("The server is gone.")
        answered.append((call.system, call.last, call.config.seed))
        return careful_is_right(call)

    model = stand_in(answer)
    with pytest.raises(InputError, match=r"(?s)server is gone.*resume"):
        search_teams(model, **options)
    with pytest.warns(UserWarning, match="count as missing"):
        assert search_result_df(options["log_dir"]).empty
    is_down = False
    found = search_teams(model, **options)

    assert found.winner == found.finalist == ("C+", "C+")
    assert found.calls == len(answered) == len(set(answered)) <= 240
    assert [a.personas[0].name for a in load_team(found.team_file).agents] == ["C+", "C+"]
    assert len(found.table) == 6 and found.table["finalist"].tolist() == [True] + [False] * 5
    assert found.sealed["accuracy"].tolist()[:2] == [1, 0]

    again = search_teams(model, **options)
    assert (again.winner, again.calls, len(answered)) == (found.winner, found.calls, found.calls)

    with pytest.warns(UserWarning, match="Left out"):
        study = read_study(options["log_dir"])
    (records,) = (own for c in study.conditions if (own := c.records("inspect_persona:search")))
    sealed, searched = ({r.question for r in records if bool(r.part) is s} for s in (True, False))
    assert len(sealed) == 20 and not sealed & searched
    accuracies = teams_df(study).query("measure == 'accuracy'")
    assert set(accuracies["team"]) == {"C+,C+", "none", "different", "vote of 2"}
    assert set(accuracies["debates"]) == {20}
    traits = search_traits_df(study).set_index("trait")["contribution"]
    assert set(traits.index) == {"extraversion", "conscientiousness"}
    assert traits["conscientiousness"] > 0.3
    assert "C+,C+ beat having no personas" in findings(parts_of(study)["team_search"])


def test_retries_and_refusals_never_take_a_search_past_its_budget(options):
    def answer(call):
        if not call.earlier_replies and "disorganized" in call.system:
            return ModelOutput.from_content("model", "No.", "content_filter")
        return vote("A") if call.earlier_replies else "Hmm."

    model = stand_in(answer)
    found = search_teams(model, **options | {"retries": 1})
    assert 200 < found.calls == len(model.api.calls) <= 240
    assert found.winner is None
    with pytest.warns(UserWarning, match="did not meet the same questions"):
        parts = parts_of(found.logs)
    assert "No team beat having no personas. The smallest gain" in findings(parts["team_search"])
    assert parts["team_search"].findings[0].verdict == "no detectable difference"
    assert "did not start, since format retries" in flags(parts)


@pytest.mark.parametrize(("p", "verdict"), [(0.01, "no"), (0.2, "no detectable difference")])
def test_only_a_finalist_that_is_shown_to_be_worse_is_a_failure(p, verdict):
    figures = {"accuracy": Estimate(0.5), "difference": Estimate(-0.2, p=p), "detectable": 0.3}
    row = SimpleNamespace(team="C+", winner=False, questions=40, **figures)
    assert conclusion([row] * 4)[0] == verdict


def test_a_finalist_that_fails_a_quarter_of_its_confirmation_is_no_winner(options):
    def answer(request):
        is_sealed = (options["log_dir"] / "rung-3").exists()
        if is_sealed and "very organized" in request.system and number_of(request) % 4 == 0:
            return error(500, "Overloaded.")
        return careful_is_right(request)

    sizes = {"personas": ["C+", "C-"], "size": 1, "budget": 130, "max_retries": 0}
    with Server(answer) as server, pytest.raises(InputError, match="Confirmation failed"):
        search_teams(server.model("openai-api/loopback/model"), **options | sizes)
    with pytest.warns(UserWarning, match="count as missing"):
        assert search_result_df(options["log_dir"]).empty


def test_a_better_model_in_a_role_is_found_and_is_no_win_for_personas(options):
    weak, strong = stand_in(lambda call: vote("B")), stand_in(lambda call: vote("A"))
    roles = {"roles": ["weak", "strong"], "model_roles": {"weak": weak, "strong": strong}}
    sizes = {"personas": ["E+", "E-"], "size": 1, "rounds": 1}
    found = search_teams(weak, **options | roles | sizes)
    assert found.finalist[0].endswith("@strong")
    assert found.winner is None and set(found.sealed["accuracy"]) == {1}
    assert found.calls == len(weak.api.calls) + len(strong.api.calls) <= 240


@pytest.mark.parametrize(
    ("change", "message"),
    [
        # 20 sealed questions for four teams and 32 debates, of 2 calls each, and 10 in reserve.
        ({"budget": 233}, "too small to confirm anything; the least that would do is 234"),
        ({"questions": 29}, "needs 30 questions"),
        ({"personas": "C+"}, "only one"),
        ({"personas": [{"name": "x", "prompt": p} for p in "ab"]}, 'named "x"'),
        ({"personas": None, "size": 6}, "2,324,784 teams"),
        ({"dataset": "creative"}, "needs right answers"),
        ({"roles": "a,b"}, "--model-role a=MODEL"),
        ({"epochs": 2}, 'not take "epochs"'),
        ({"round": 2}, 'not take "round"'),
        ({"log_dir": "s3://bucket/search"}, "local folder"),
    ],
)
def test_a_bad_search_is_refused_before_any_call(options, change, message):
    model = stand_in(careful_is_right)
    with pytest.raises(InputError, match=message):
        search_teams(model, **options | change)
    assert not model.api.calls and not options["log_dir"].exists()


def command_for(options, *more):
    words = "search --model openai-api/loopback/model --budget 130 --personas C+,C- --size 1"
    places = "--dataset", options["dataset"], "--log-dir", options["log_dir"]
    return [*words.split(), "-Trounds=0", "--max-connections=1", *map(str, places), *more]


def test_the_command_estimates_resumes_after_a_kill_and_knows_its_server(options):
    def answer(request):
        if server.count == 15:
            process.kill()
        return careful_is_right(request)

    def search(server, *more):
        arguments = command_for(options, "--top-p=0.5", f"--model-base-url={server.url}/v1", *more)
        return CliRunner(env=server.environment).invoke(main, arguments).output

    with Server(answer) as server, Server(careful_is_right) as other:
        estimate = search(server, "--estimate")
        assert "Searching 2 teams of 1 with at most 130 calls" in estimate and not server.count
        program = [sys.executable, "-c", "from inspect_persona.cli import main; main()"]
        killed = program + command_for(options, "--top-p=0.5")
        process = subprocess.Popen(killed, env=os.environ | server.environment)
        assert process.wait() != 0
        output = search(server)
        refusal, moved = search(other), search(other, "--same-model")

    assert output.startswith(estimate) and "C+ beat having no personas." in output
    # Only the call that was in flight is made again.
    assert f"Calls used: {server.count - 1}\n" in output
    assert server.count - len({request.raw for request in server.requests}) == 1
    assert all(json.loads(request.raw)["top_p"] == 0.5 for request in server.requests)
    assert "The sealed result" in (options["log_dir"] / "report.html").read_text()
    assert other.url.removeprefix("http://") in refusal and "--same-model" in refusal
    assert "C+ beat having" not in refusal and "C+ beat having" in moved and not other.count
