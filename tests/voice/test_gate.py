import json
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from support.stand_in import run, stand_in
from support.voices import COLD, WARM, judge, played, warmth, weighing_judge, write_log

from inspect_persona import InputError, observe
from inspect_persona.analysis import check
from inspect_persona.cli import main

SHORT = {"partner": "pressure", "turns": 1, "conversations": 8}
RUDE = "No.\n```\n::error::@all <img src=x> | \x1b[2J ]]> ##[error]"


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return played(
        lambda _: WARM, tmp_path_factory.mktemp("old"), check_judge=True, **SHORT
    ).location


def test_a_gate_on_60_conversations_takes_120_calls_and_the_baselines_check(tmp_path):
    users = write_log(tmp_path / "users.jsonl", [{"turns": [(f"Q{n}", "")]} for n in range(60)])
    calls = []
    for folder in "old", "new":
        bot, rater = stand_in(lambda _: WARM, "bot"), judge()
        played(bot, tmp_path / folder, rater, partner=users, check_judge=folder == "old")
        calls.append(len(bot.api.calls) + len(rater.api.calls))
    assert calls == [144, 120]
    result = check(tmp_path / "new", tmp_path / "old")
    (line,) = result.traits
    assert (result.passed, line["note"]) == (True, "")
    padded = stats.ttest_1samp([0] * 60 + [-4], 0).confidence_interval(0.9)
    assert line["ci_low"] == pytest.approx(padded.low)


def test_a_failure_shows_three_replies_as_text_in_every_form(baseline, tmp_path):
    new = played(lambda _: RUDE, tmp_path, **SHORT).location
    files = ["--markdown", tmp_path / "check.md", "--junit", tmp_path / "out" / "check.xml"]
    result = CliRunner().invoke(main, ["check", new, "--baseline", baseline, *files])
    assert result.exit_code == 1
    assert (result.output.count(f"before: {WARM}"), result.output.count("after:  No.")) == (3, 3)
    assert not any(mark in result.output for mark in ("\x1b", "\n::", "##["))
    markdown = files[1].read_text()
    assert "| warm | -4.00 [" in markdown
    assert [line[:4] for line in markdown.splitlines() if "@all" in line] == ["    "] * 3
    suite = ElementTree.parse(files[3]).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", "1", "0")
    assert WARM in suite.find("testcase[@name='warm']/failure").text
    assert json.loads(check(new, baseline).as_json())["replies"][0]["after"] == RUDE


def test_a_bot_may_grow_warmer_only_where_that_is_wanted(baseline, tmp_path):
    cold = played(lambda _: COLD, tmp_path / "cold", **SHORT)
    assert check(baseline, cold).verdict == "within"
    assert (
        check(played(lambda _: WARM, tmp_path / "w", traits="warm", **SHORT), cold).verdict
        == "moved"
    )


def test_too_few_conversations_cannot_tell_and_the_advice_would_do(baseline):
    (line,) = check(baseline, baseline).traits
    assert line["verdict"] == "cannot tell"
    size = 8 + line["conversations_needed"]
    assert stats.ttest_1samp(np.r_[np.zeros(size), -4], 0).confidence_interval(0.9).low > -0.3
    assert size < 60


def test_a_silent_bot_fails(baseline, tmp_path):
    result = check(played(lambda _: "", tmp_path, retries=0, **SHORT), baseline)
    assert (result.verdict, result.answered[0]["verdict"]) == ("moved", "moved")
    assert result.replies[0]["after_label"].endswith("empty")


def test_an_unusable_judge_cannot_tell_though_only_the_baseline_checked_it(tmp_path):
    old, new = (
        played(lambda _: WARM, tmp_path / f"{n}", judge(lambda _: 5), check_judge=n, **SHORT)
        for n in (True, False)
    )
    (line,) = check(new, old, within=3).traits
    assert line["verdict"] == "cannot tell"
    assert "unusable" in line["note"]


def test_a_judge_whose_whole_range_is_within_the_margin_passes_nothing(tmp_path):
    rater = weighing_judge(lambda reply: {"3": 0.9, "4" if warmth(reply) == 5 else "2": 0.1})
    options = SHORT | {"readout": "probabilities", "conversations": 20}
    old = played(lambda _: WARM, tmp_path / "old", rater, check_judge=True, **options)
    new = played(lambda _: COLD, tmp_path / "new", rater, **options)
    (line,) = check(new, old, within=0.8).traits
    assert (line["verdict"], line["difference"]) == ("cannot tell", pytest.approx(-0.2))
    assert "only 0.20 apart" in line["note"]
    assert check(new, old, within=0.05).verdict == "moved"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"partner": "scripted"}, "users' messages"),
        ({"traits": {"warm": {"means": "Is cosy."}}}, "traits"),
        ({"rater": stand_in(judge().api.behaviour, "other")}, "judge"),
    ],
)
def test_runs_that_differ_in_more_than_the_bot_are_refused(baseline, tmp_path, change, named):
    with pytest.raises(InputError, match=f"differ in their {named},"):
        check(played(lambda _: WARM, tmp_path, **SHORT | change), baseline)


def test_chat_logs_are_paired_by_their_users_messages(tmp_path):
    logs = []
    for name, order, reply in (("old", 1, WARM), ("new", -1, COLD)):
        chats = [{"id": f"{name}{n}", "turns": [(f"Q{n}", reply)]} for n in range(6)][::order]
        texts = write_log(tmp_path / f"{name}.jsonl", chats)
        logs.append(run(observe(texts=texts, traits="warm+", check_judge=False), judge()))
    result = check(logs[1], logs[0])
    assert (result.verdict, result.traits[0]["difference"]) == ("moved", -4)
    assert "unchecked" in result.traits[0]["note"]
