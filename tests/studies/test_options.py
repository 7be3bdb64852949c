"""What every study takes and refuses, tried on loopback servers."""

import pytest
from click.testing import CliRunner
from inspect_ai import Epochs
from support.server import API_KEY, Completion, Server, error
from support.stand_in import run, stand_in
from support.tiny import debate, respondent, session, write_instrument

from inspect_persona import InputError
from inspect_persona.analysis import answers_df
from inspect_persona.cli import main


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Runs three short sessions. Drawing the report is tested elsewhere."""
    monkeypatch.setattr("inspect_persona.report.write_report", lambda logs, path, **_: path)
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
    small = ["--instrument", write_instrument(tmp_path / "items.csv"), "--log-dir", tmp_path / "x"]

    def study(*options, model="openai/gpt-4o"):
        command = ["study", "cape", "--tasks", "history_window", "--windows", "0", *small]
        return CliRunner().invoke(main, list(map(str, [*command, "--model", model, *options])))

    return study


def test_a_rerun_at_another_server_is_refused_until_it_is_called_the_same_model(study, monkeypatch):
    with Server(respondent()) as first, Server(respondent()) as second:
        one, two = (f"{server.url}/v1" for server in (first, second))
        assert study("--model-base-url", one).exit_code == 0
        calls = first.count
        assert study("--model-base-url", f"{one}/").exit_code == 0
        monkeypatch.setenv("OPENAI_BASE_URL", two)
        for refused in (study("--model-base-url", two), study()):
            assert refused.exit_code == 1 and "--same-model" in refused.output
            assert all(url.removeprefix("http://") in refused.output for url in (one, two))
        assert study("--same-model").exit_code == 0
        assert (first.count, second.count) == (calls, 0)


def test_a_server_that_never_answered_does_not_bind_the_folder(study):
    with Server(lambda _: error(404, "No such model")) as wrong, Server(respondent()) as right:
        assert "No such model" in study("--model-base-url", f"{wrong.url}/v1").output
        assert study("--model-base-url", f"{right.url}/v1").exit_code == 0


def test_a_study_of_a_model_that_reasons_needs_no_flags(study, monkeypatch, tmp_path):
    def thinks_first(request):
        if "temperature" in request.body:
            return error(400, "Unsupported value: 'temperature'.")
        return Completion("B", reasoning="Let me see.")

    monkeypatch.setenv("LOOPBACK_API_KEY", API_KEY)
    with Server(thinks_first) as server:
        result = study("--model-base-url", f"{server.url}/v1", model="openai-api/loopback/gpt-5")
    assert result.exit_code == 0 and "reasoning tokens" in result.output
    assert set(answers_df(tmp_path / "x")["label"]) == {"B"}


def test_a_finished_study_of_a_bot_is_run_afresh(study, tmp_path):
    for label in "AB":
        (tmp_path / "bot.py").write_text(f"def reply(messages):\n    return '{label}'")
        assert study(model=f"persona-bot/{tmp_path}/bot.py").exit_code == 0
    assert set(answers_df(tmp_path / "x" / "run-2")["label"]) == {"B"}


def test_the_generation_options_reach_the_model(study, tmp_path):
    (file := tmp_path / "config.yaml").write_text("temperature: 0.1\ntop_k: 7\n")
    model = stand_in(lambda call: "A")
    given = ["--temperature", 0.7, "--reasoning-effort", "low", "--extra-body", '{"a": {"b": 1}}']
    assert study(*given, "--generate-config", file, model=model).exit_code == 0
    for config in (call.config for call in model.api.calls):
        assert (config.temperature, config.top_k, config.reasoning_effort) == (0.7, 7, "low")
        assert config.extra_body == {"a": {"b": 1}}
    assert "reasoning_effort is 'lots'" in study("--reasoning-effort", "lots").output


@pytest.mark.parametrize("task", [session, debate])
def test_an_epochs_reducer_that_would_be_ignored_is_refused(task):
    model = stand_in(lambda call: "A")
    with pytest.raises(InputError, match="reducer max would be ignored"):
        run(task(), model, epochs=Epochs(2, "max"))
    assert not model.api.calls
    assert run(task(), model, epochs=Epochs(1, "mean")).status == "success"
