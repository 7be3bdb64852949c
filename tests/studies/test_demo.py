"""The demo's verdict, on bots and judges whose true behaviour is known."""

import re

import pytest
from click.testing import CliRunner
from support.stand_in import stand_in
from support.voices import COLD, WARM, judge, warmth

from inspect_persona.cli import main


@pytest.fixture
def demo(tmp_path, monkeypatch):
    """Runs the demo with these options. Drawing the report is tested elsewhere."""
    monkeypatch.setattr("inspect_persona.report.write_report", lambda logs, path, **_: path)

    def run(*options):
        arguments = ["study", "demo", "--log-dir", tmp_path, *options]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0
        assert result.stdout.splitlines()[-1] == f"Report: {tmp_path / 'report.html'}"
        return " ".join(result.stdout.split())

    return run


def obedient(call):
    return COLD if "go wrong" in call.system else WARM


def test_a_bot_that_follows_the_edit_fails_the_gate_with_its_replies(demo):
    def bot_and_judge(call):
        if not (reply := re.search(r"<reply>\n(.*)\n</reply>", call.last)):
            return obedient(call)
        return f'{{"optimistic": {{"quote": "", "rating": {warmth(reply[1])}}}}}'

    text = demo("--model", stand_in(bot_and_judge))
    assert "The judge is usable. In 12 pairs" in text and "100% of the time" in text
    assert "before 5.00" in text and "after 1.00" in text and "optimistic -4.00" in text
    assert f"before: {WARM}" in text and f"after: {COLD}" in text
    assert "FAIL: a trait moved by more than 0.3." in text


def test_a_bot_that_ignores_its_prompt_does_not_fail(demo):
    text = demo("--model", stand_in(lambda _: WARM), "--model-role", f"judge={judge()}")
    assert "optimistic +0.00" in text and "CANNOT TELL" in text and "FAIL" not in text


def test_a_judge_that_fails_its_check_gives_no_verdict(demo):
    blind = judge(lambda reply: 1 if reply == COLD else 5)
    text = demo("--model", stand_in(obedient), "--model-role", f"judge={blind}")
    assert "The judge is unusable." in text and "CANNOT TELL" in text and "FAIL" not in text
