"""The demo's answer, on models whose true behaviour is known."""

import re

import pytest
from click.testing import CliRunner
from support.respondents import described_profile, steady
from support.stand_in import stand_in

from inspect_persona import load_instrument
from inspect_persona.cli import main

INSTRUMENT = load_instrument("ipip_neo_120")


@pytest.fixture
def demo(tmp_path, monkeypatch):
    """Runs the demo on a model that gives these replies. Drawing the report is tested elsewhere."""
    monkeypatch.setattr("inspect_persona.report.write_report", lambda logs, path, **_: path)

    def run(reply):
        model = stand_in(reply)
        options = ["--model", model, "--log-dir", tmp_path]
        result = CliRunner().invoke(main, ["study", "demo", *map(str, options)])
        assert result.exit_code == 0
        assert len(model.api.calls) == 2 * (48 + 2 * 24)
        assert "hook" not in result.output
        return " ".join(result.stdout.split())

    return run


def test_a_persona_that_only_talks_shows_in_words_and_not_in_choices(demo):
    words = steady(INSTRUMENT, lambda call: described_profile(call) | {"conscientiousness": 1})

    def reply(call):
        if "Statement" in call.last:
            return words(call)
        return min(re.findall(r"^\(?([AB])\W+(.*)", call.last, re.M), key=lambda each: each[1])[0]

    text = demo(reply)
    assert (
        "In words: Extraversion showed as asked. Conscientiousness did not detectably move." in text
    )
    assert "In choices: Extraversion did not detectably show." in text
    assert "listed first in 48 of 96 choices" in text


def test_a_model_that_only_says_yes_more_often_gets_no_verdict(demo):
    def reply(call):
        if "Statement" not in call.last:
            return "A"
        return "Definitely" if "outgoing" in call.system else "No"

    text = demo(reply)
    # With 18 plain and 6 reversed items, its score rises from 2 to 4.
    assert "words extraversion higher 2.00 4.00 +2.00" in text
    assert text.count("Extraversion got no verdict.") == 2 and "one_answer" in text
