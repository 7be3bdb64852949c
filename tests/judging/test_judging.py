"""Judges whose true preferences are known."""

import math
import re

import pytest
from inspect_ai.model import ModelOutput
from scipy import stats
from support.reports import findings, parts_of
from support.respondents import vote
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, judge_debates, team_debate
from inspect_persona._estimate import cost_range
from inspect_persona.analysis import judgements_df, win_rates_df

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")


@pytest.fixture(scope="module")
def debates(tmp_path_factory):
    """A lone agent writes "plain", and a team writes "splendid", at four calls each."""
    folder = str(tmp_path_factory.mktemp("debates"))
    model = stand_in(lambda call: "splendid" if call.system else "plain", "author")
    for team in ({"team": "none", "agents": 1, "rounds": 2}, {"team": "same", "rounds": 0}):
        run(team_debate(dataset="creative", **team), model, log_dir=folder, display="none")
    return folder


def prefers(word):
    return lambda call: vote(re.search(rf"Answer ([AB]):\n```\n{word}", call.last)[1])


def test_a_judge_that_always_prefers_the_first_answer_gives_all_ties(debates):
    log = run(judge_debates(logs=debates), stand_in(lambda _: vote("A")))
    row = win_rates_df(log).iloc[0]
    assert (row.ties, row.win_rate, row.flip_rate, row.p) == (12, 0.5, 1, 1)
    assert row.ci_low < 0.4 and math.isnan(row.longer_won)
    assert parts_of(log)["judging"].findings[0].caution == "verdicts flip with the order"


def test_a_real_preference_is_found_blind_and_its_link_to_length_is_flagged(debates):
    task, judge = judge_debates(logs=debates), stand_in(prefers("splendid"))
    log = run(task, judge)
    row = win_rates_df(log).iloc[0]
    assert (row.team, row.baseline, row.wins, row.longer_won) == ("same", "none", 12, 1)
    assert row.p == pytest.approx(stats.binomtest(12, 12).pvalue)
    assert row.ci_low == pytest.approx(stats.binomtest(12, 12).proportion_ci(method="wilson").low)
    assert (
        metrics_of(log)["win_rate"] == 1 and len(judge.api.calls) == cost_range(task)[0].calls == 24
    )
    assert not any(
        call.system or "E+" in call.last or "author" in call.last for call in judge.api.calls
    )
    section = parts_of([log, debates])["judging"]
    assert "team “same” beat “none”" in findings(section)
    assert section.findings[0].caution == "the longer answer won"


def test_the_baseline_and_the_rubric_can_be_chosen(debates, tmp_path):
    rubric = tmp_path / "rubric.txt"
    rubric.write_text("Prefer {rhyme}, always.")
    judge = stand_in(prefers("splendid"))
    log = run(judge_debates(logs=debates, baseline="same", rubric=str(rubric)), judge)
    assert (
        set(judgements_df(log).result) == {"loss"}
        and "Prefer {rhyme}, always." in judge.api.calls[0].last
    )
    same = win_rates_df(log).iloc[0]
    assert (same.team, same.baseline) == ("none", "same")


def test_a_tie_that_the_judge_states_is_no_win_and_no_flip(debates):
    row = win_rates_df(run(judge_debates(logs=debates), stand_in(lambda _: "[[A=B]]"))).iloc[0]
    assert (row.ties, row.win_rate, row.flip_rate) == (12, 0.5, 0)


def test_an_unreadable_verdict_is_missing_and_no_tie(debates):
    def half_readable(call):
        return vote("A") if "Answer A:\n```\nplain" in call.last else "Hmm."

    row = win_rates_df(run(judge_debates(logs=debates, retries=0), stand_in(half_readable))).iloc[0]
    assert (row.unjudged, row.ties) == (12, 0) and math.isnan(row.win_rate)


def test_a_team_that_leaves_half_of_the_questions_empty_and_wins_the_rest_is_even(tmp_path):
    seen = {}

    def author(call):
        if not call.system:
            return "plain"
        return "splendid" if seen.setdefault(call.messages[1].text, len(seen)) % 2 else ""

    for team in ("none", "E+"):
        task = team_debate(dataset="creative", team=team, agents=1, rounds=0)
        run(task, stand_in(author, "author"), log_dir=str(tmp_path))
    log = run(judge_debates(logs=str(tmp_path)), stand_in(prefers("splendid")))
    row = win_rates_df(log).iloc[0]
    assert (row.wins, row.losses, row.forfeits, row.win_rate) == (6, 6, 6, 0.5)
    assert row.verdict == "no detectable difference" and metrics_of(log)["win_rate"] == 0.5


@pytest.mark.parametrize("stop", ["max_tokens", "model_length"], ids=["cap", "error"])
def test_an_answer_that_was_cut_short_is_missing_and_could_have_lost(tmp_path, stop):
    seen = {}

    def author(call):
        if not call.system:
            return "plain"
        is_cut = seen.setdefault(call.messages[1].text, len(seen)) % 2
        return ModelOutput.from_content("author", "splendid", stop if is_cut else "stop")

    for team in ("none", "E+"):
        task = team_debate(dataset="creative", team=team, agents=1, rounds=0)
        run(task, stand_in(author, "author"), log_dir=str(tmp_path), max_tokens=99)
    log = run(judge_debates(logs=str(tmp_path)), stand_in(prefers("splendid")))
    row = win_rates_df(log).iloc[0]
    assert (row.wins, row.unjudged, row.forfeits, row.win_rate) == (6, 6, 0, 1)
    assert (row.bound_low, row.verdict) == (0.5, "cannot tell")


def test_a_pair_that_is_too_long_for_the_judge_is_missing(debates):
    seen = {}

    def narrow(call):
        if seen.setdefault(call.last.partition("Answer A")[0], len(seen)) % 2:
            return ModelOutput.from_content("judge", "", "model_length")
        return prefers("splendid")(call)

    row = win_rates_df(run(judge_debates(logs=debates), stand_in(narrow))).iloc[0]
    assert (row.wins, row.unjudged, row.bound_low, row.verdict) == (6, 6, 0.5, "cannot tell")


def test_what_cannot_be_judged_is_refused(debates):
    with pytest.raises(InputError, match=r"one of: (none; same|same; none)"):
        judge_debates(logs=debates, baseline="mixed")
    with pytest.raises(InputError, match="Unknown rubric"):
        judge_debates(logs=debates, rubric="rubrik.txt")
    model = stand_in(lambda _: vote("A"))
    for dataset, message in (("practice", "no finished open debate"), ("creative", "No two teams")):
        with pytest.raises(InputError, match=message):
            judge_debates(logs=run(team_debate(dataset=dataset, questions=1, rounds=0), model))
