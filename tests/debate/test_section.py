"""What the report says about teams whose true behaviour is known."""

import pytest
from scipy.optimize import brentq
from scipy.stats import binom
from support.reports import findings, flags, parts_of, record, rows_of
from support.respondents import vote
from support.stand_in import stand_in

from inspect_persona import mmlu_debate
from inspect_persona.analysis import compare_teams, read_study
from inspect_persona.report import export

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")


@pytest.fixture
def debate(tmp_path):
    """Runs a team on twelve questions whose answer is A."""
    path = tmp_path / "questions.csv"
    path.write_text("question,A,B,answer\n" + "".join(f"Q{n}?,yes,no,A\n" for n in range(12)))

    def run(behaviour, options=None, model="team-player", **arguments):
        task = mmlu_debate(dataset=path, **{"agents": 1, "rounds": 0} | arguments)
        return record(task, stand_in(behaviour, model), tmp_path, **options or {})

    return run


def right_on(known):
    return lambda call: vote("A" if int(call.last[1:].partition("?")[0]) < known else "B")


def test_a_real_difference_is_stated_with_its_interval(debate):
    logs = [debate(right_on(3), team="none"), debate(right_on(12), team="same")]
    text = parts_of(logs)["debate"].findings[0].text
    # Wilson's interval for 12 of 12; nine paired differences of 1 and three of 0, with t(11).
    assert "“same” was highest in accuracy, at 100.0% (75.8 to 100.0). It beat “none” (25" in text
    assert "“same” minus “none” was +75.0 points (+46.3 to +100.0)" in text
    assert "no detectable difference" not in text and "could detect" not in text
    assert compare_teams(logs)[["detectable", "power"]].isna().all(axis=None)


def test_the_finding_names_whom_the_highest_team_does_not_beat(debate):
    teams = {"none": 1, "same": 12, "different": 11}
    (finding, *_) = parts_of([debate(right_on(n), team=t) for t, n in teams.items()])[
        "debate"
    ].findings
    assert "It beat “none” (8.3%). It did not detectably beat “different” (91.7%)." in finding.text
    assert "with 80% power" in finding.text
    assert finding.caution == "personas not calibrated (“same” and “different”)"


def test_the_adjusted_p_decides_and_the_detectable_size_is_given(debate):
    # Six of twelve differ: p is 1/32 alone, and 3/32 among three pairs.
    teams = {"none": 3, "same": 9, "different": 3}
    section = parts_of([debate(right_on(n), team=team) for team, n in teams.items()])["debate"]
    assert "no detectable difference in accuracy in any of 3 pairs" in section.findings[0].text
    # Seven of twelve must differ, which they do four times in five at a chance of 65.6%.
    size = brentq(lambda chance: binom.sf(6, 12, chance) - 0.8, 0, 1)
    assert f"could detect is {100 * size:.1f} to " in section.findings[0].text
    first = rows_of(section, "debate-differences-accuracy")[0]
    assert first["Difference"] == ("+50.0", "+16.8 to +83.2")
    assert first["Verdict"].text == "no detectable difference"


def test_a_difference_names_the_other_settings_that_could_explain_it(debate):
    logs = [debate(right_on(3), team="none", agents=2)]
    logs += [debate(right_on(12), {"temperature": 0}, team="same")]
    section = parts_of(logs)["debate"]
    assert "which also differ in temperature, agents, was +75.0" in findings(section)
    (row,) = rows_of(section, "debate-differences-accuracy")
    assert row["Teams"].detail == "also differ in temperature, agents"


def test_teams_that_agree_on_a_few_questions_are_not_shown_to_be_equal(debate):
    logs = [debate(right_on(2), team=team, questions=5) for team in ("none", "same")]
    # Wilson's upper limit for 0 of 5.
    text = parts_of(logs)["debate"].findings[0].text
    assert "was 0.0 points (−43.4 to +43.4). This sample is too small to detect" in text


def test_no_size_is_detectable_where_no_test_could_succeed(debate):
    def wordy(call):
        return vote("A", "So. " * (50 + call.random.randrange(9)))

    logs = [debate(right_on(12), team="none", questions=5), debate(wordy, team="same", questions=5)]
    # Five questions give a p of at least 1/16, and a vote has no change rate.
    for measure in ("output_tokens", "correct_change_rate"):
        assert compare_teams(logs, measure).detectable.isna().all()


def test_a_pilot_is_part_of_the_larger_run_and_no_team_of_its_own(debate):
    study = read_study([debate(right_on(6), questions=size) for size in (2, 5)])
    assert [len(team.debates) for team in study.debates] == [5]


def test_the_method_claims_no_default_cap_for_a_model_that_thinks(debate):
    log = debate(right_on(6), {"reasoning_effort": "high"}, questions=1)
    assert "max-tokens" not in rows_of(parts_of(log)["method"], "settings")[0]["Settings"].text


def test_a_team_is_blamed_only_for_the_failed_personas_that_it_holds(debate):
    verdicts = [
        {"name": name, "passed": passed, "flags": [], "traits": {}}
        for name, passed in (("E+", True), ("E-", False))
    ]
    block = {"model": "stand-in/team-player", "instrument": "any", "gate": "midpoint", "margin": 0}
    teams = [
        {"name": name, "agents": [name], "calibration": block | {"personas": verdicts}}
        for name in ("E+", "E-")
    ]
    parts = parts_of([debate(right_on(6), team=team, questions=1) for team in teams])
    blamed = [flag.subject for flag in parts["flags"].flags if "failed calibration" in flag.text]
    assert blamed == ["team-player, team E-"]


def test_one_question_and_one_run_claim_nothing(debate):
    logs = [debate(right_on(12), team=team, questions=1) for team in ("none", "same")]
    section = parts_of(logs)["debate"]
    assert "too few questions to test" in findings(section)
    row = rows_of(section, "debate-runs")[0]
    assert row["Accuracy (%)"] == ("100.0", "")
    assert row["Wrong to right (%)"] == ("–", "")


def test_teams_on_other_questions_are_noted_after_the_tables(debate):
    logs = [debate(right_on(6), team=t, questions=n) for t, n in (("none", 4), ("same", 2))]
    assert "did not meet the same questions" in flags(parts_of(logs))


def test_unreadable_turns_are_flagged_beside_the_finding(debate):
    parts = parts_of(debate(lambda call: "Hmm.", team="none", retries=0, questions=2))
    assert "100.0% (" in flags(parts) and "no readable answer" in flags(parts)
    assert parts["debate"].findings[0].caution == "many unreadable turns"


def test_a_teams_effect_is_tested_across_six_models_and_only_described_across_fewer(debate):
    logs = [
        debate(right_on(known), model=f"m{gain}", team=team, questions=12)
        for gain in range(1, 7)
        for team, known in (("none", 3), ("same", 3 + gain))
    ]
    few, many = compare_teams(logs[:4]), compare_teams(logs)
    assert few.model.tolist() == ["stand-in/m1", "stand-in/m2", "all models"]
    assert few.difference.tolist() == pytest.approx([1 / 12, 2 / 12, 1.5 / 12])
    assert few[["p", "ci_low"]].iloc[-1].isna().all() and "too few models" in few.note.iloc[-1]
    assert (many.models.iloc[-1], many.p.iloc[-1]) == (6, pytest.approx(2 / 64))
    assert "differed in accuracy across the models" in findings(parts_of(logs)["debate"])


def test_an_empty_comparison_says_why(debate):
    with pytest.warns(UserWarning, match="no model ran two of them"):
        assert compare_teams(debate(right_on(3), questions=1)).empty


def test_an_export_keeps_one_order_of_teams(debate, tmp_path, monkeypatch):
    monkeypatch.setattr("inspect_persona.report._export.render", lambda *_: b"")
    logs = [debate(right_on(3), team=team, questions=2) for team in ("different", "none", "same")]
    for name, given in (("one", logs), ("other", logs[::-1])):
        export(given, tmp_path / name)
    for file in (
        "csv/teams.csv",
        "csv/turns.csv",
        "csv/compare_teams.csv",
        "latex/debate-runs.tex",
    ):
        assert (tmp_path / "one" / file).read_text() == (tmp_path / "other" / file).read_text()
