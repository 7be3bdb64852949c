"""The tables that the papers' studies print, on models whose true behaviour is known."""

import re

import pytest
from click.testing import CliRunner
from support.respondents import described_profile, made_up_instrument, steady, vote
from support.stand_in import stand_in
from support.tiny import QUESTIONS, write_instrument

from inspect_persona.cli import main

TEN = made_up_instrument(facets=1, items_per_facet=2)


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr("inspect_persona.report.write_report", lambda logs, path, **_: path)
    small = ["--instrument", write_instrument(tmp_path / "items.csv", TEN), "--log-dir", tmp_path]

    def study(command, reply):
        arguments = ["study", *command.split(), *small, "--model", stand_in(reply)]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False).stdout

    return study


def test_cape_prints_the_agreement_in_each_context(study):
    text = study("cape --tasks consistency --factors stability", steady(TEN))
    assert re.findall(r"stability +(\w+) +1\.00 ", text) == ["stateless", "history"]


def test_the_thesiss_study_prints_its_calibration_and_each_team(study):
    def reply(call):
        if "Statement:" in call.last:
            return call.option(3)
        return vote(next(q.answer for q in QUESTIONS if call.last.startswith(q.text)))

    size = "--dataset practice --runs 1 --questions 2 --rounds 0 --max-steps 0"
    text = study(f"persona_debate {size}", reply)
    assert len(re.findall(r"^E\S+ +no$", text, re.MULTILINE)) == 3
    # Wilson's interval for 2 of 2. Without rounds, the team without personas is the vote.
    assert len(re.findall(r"1\.00 \(0\.34 to 1\.00\) +0\.00 ", text)) == 5


def test_fidelity_prints_only_the_figures_that_were_measured(study):
    command = "persona_fidelity --sweeps levels --traits openness"
    header, row = study(command, steady(TEN, described_profile)).splitlines()[-3:-1]
    assert re.split("  +", header) == ["Trait", "Correlation with the level asked for", "Flags"]
    assert re.match(r"openness.* 0\.9\d \(", row)
