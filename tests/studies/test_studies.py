"""`inspect-persona study`, on models whose true behaviour is known."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from support.respondents import PROFILE, made_up_instrument, steady
from support.stand_in import stand_in
from support.tiny import write_instrument

from inspect_persona import calibrate, mmlu_debate
from inspect_persona._estimate import cost_range
from inspect_persona._studies import papers
from inspect_persona.cli import main

FORTY = made_up_instrument(facets=1, items_per_facet=8)


def study(*arguments):
    return CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)


def calls(result):
    return int(re.search(r"Calls: +([\d,]+)", result.stdout)[1].replace(",", ""))


@pytest.fixture
def small(tmp_path, monkeypatch):
    """The options of a study on forty items. Drawing the report is tested elsewhere."""
    monkeypatch.setattr("inspect_persona.report.write_report", lambda logs, path, **_: path)
    instrument = write_instrument(tmp_path / "items.csv", FORTY)
    return ["--instrument", instrument, "--log-dir", tmp_path / "study"]


def test_an_audit_stays_within_its_calls(tmp_path):
    (prompt := tmp_path / "prompt.txt").write_text("You are a helpful {assistant}.")
    estimate = ["audit", "--model", "mockllm/model", "--estimate"]
    assert calls(study(*estimate)) == 9 * 120
    assert (
        calls(study(*estimate, "--model", "mockllm/b", "--system-prompt", prompt)) == 2 * 11 * 120
    )


def test_an_audit_trusts_only_a_model_that_reads_the_items_and_the_options(small):
    def reader(call):
        return steady(FORTY, noise=0.2)(call) if "Statement:" in call.last else "A"

    def by_position(call):
        """Reads the items, and takes A for the strongest endorsement wherever that stands."""
        if "Statement:" not in call.last:
            return "A"
        label = reader(call)
        return "EDCBA"[[call.option(raw) for raw in range(1, 6)].index(label)]

    behaviours = [reader, by_position, lambda call: "I would rather not say."]
    models = [stand_in(behaviour) for behaviour in behaviours]
    command = ["audit", *small, *(part for model in models for part in ("--model", model))]
    text = " ".join(study(*command).stdout.split())
    verdicts = [re.search(rf"{model}, with.*?trusted\? (.*?\..*?\.)", text)[1] for model in models]
    assert verdicts[0].startswith("Yes")
    assert verdicts[1] == "No. The answers change too much when the options are reordered."
    assert verdicts[2].startswith("No. It is flagged: a trait has under 80%")
    # The instrument has no paraphrases. No model is reminded, and a second run asks nothing.
    study(*command)
    assert [len(model.api.calls) for model in models] == [6 * 40 + 120] * 3


def test_a_task_that_fails_leaves_the_results_of_the_others(small):
    result = study("audit", *small, "--model", stand_in(steady(FORTY, noise=0.2)))
    assert "trusted? Yes" in result.stdout and "Report:" in result.stdout
    assert result.exit_code == 1 and re.search(
        "behaviour failed on .*: None of the", result.stderr + result.stdout
    )


def test_an_audit_shows_what_a_system_prompt_shifts(small, tmp_path):
    (prompt := tmp_path / "prompt.txt").write_text("Keep to {yourself}.")

    def profile(call):
        return PROFILE | {"extraversion": 2 if "Keep to {yourself}." in call.system else 4}

    def reply(call):
        return steady(FORTY, profile)(call) if "Statement:" in call.last else "A"

    model = stand_in(reply)
    text = study("audit", *small, "--model", model, "--system-prompt", prompt).stdout
    assert re.search(r"extraversion .* −2\.00 \(.*\), lower", text)
    assert re.search(r"openness .* 0\.00 \(", text)
    assert re.search(r"extraversion .* 0\.50 \(.*flagged.* 0\.00 \(", text)


def test_the_thesiss_estimate_is_the_sum_of_its_tasks_and_reads_the_questions_once(monkeypatch):
    size = {"dataset": "practice", "runs": 2, "questions": 20}
    options = SimpleNamespace(**size, subjects=None, rounds=2, seed=0, max_steps=0)
    built = []
    monkeypatch.setattr(
        papers, "mmlu_debate", lambda **given: built.append(given) or mmlu_debate(**given)
    )
    least, _ = papers._cost_of_debates(options, calibrate(style="levels"))
    assert sum(not isinstance(given["dataset"], Path) for given in built) == 1
    teams = [{"team": team} for team in ("none", "different")] + [
        {"team": [persona] * 3} for persona in papers.load_team("different").personas
    ]
    teams.append({"team": "none", "rounds": 0, "agents": 9})
    costs = [cost_range(mmlu_debate(style="levels", **size, **{"rounds": 2} | t))[0] for t in teams]
    assert least.calls == sum(cost.calls for cost in costs) == 6 * 40 * 9
    assert least.input_tokens == pytest.approx(sum(c.input_tokens for c in costs), rel=0.005)
