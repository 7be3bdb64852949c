"""What the tables and the report say about teams whose true behaviour is known."""

import pytest
from support.debaters import number_of, numbered_questions, right_on, said
from support.reports import findings, flags, parts_of, rows_of
from support.server import Server, error
from support.stand_in import run, stand_in

from inspect_persona import mmlu_debate
from inspect_persona.analysis import compare_teams, teams_df

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")


@pytest.fixture(scope="module")
def debate(tmp_path_factory):
    """Runs a lone agent on twenty questions whose answer is A."""
    folder = tmp_path_factory.mktemp("debates")
    dataset = numbered_questions(folder, 20)

    def log_of(behaviour, options=None, model="team-player", **arguments):
        task = mmlu_debate(dataset=dataset, **{"agents": 1, "rounds": 0} | arguments)
        model = stand_in(behaviour, model) if isinstance(model, str) else model
        return run(task, model, log_dir=str(folder), display="none", **options or {})

    return log_of


@pytest.fixture(scope="module")
def teams(debate):
    return {t: debate(right_on(n), team=t) for t, n in (("none", 10), ("same", 15), ("C+", 20))}


def test_15_of_20_against_10_of_20_gets_the_exact_test(teams):
    row = compare_teams([teams["same"], teams["none"]]).iloc[0]
    # Five coins fall alike once in sixteen tries.
    assert (row.difference, row.p, row.verdict) == (0.25, 1 / 16, "no detectable difference")
    assert -1 < row.ci_low <= 0 and row.ci_high < 1 and row.power == 0.8


def test_the_finding_names_the_pairs_that_differ_after_the_correction(teams):
    section = parts_of(list(teams.values()))["debate"]
    finding = section.findings[0]
    assert (finding.verdict, finding.estimate.value) == ("higher", 0.5)
    assert finding.estimate.p_adjusted == pytest.approx(3 * 2 / 2**10)
    assert (
        "“3 × C+” minus “none” +50.0 points" in finding.text and "with 80% power" in finding.detail
    )
    # Wilson's interval for 20 of 20.
    assert "100.0% (83.9 to 100.0) for “3 × C+”" in finding.detail
    assert finding.caution == "personas not calibrated (“same” and “3 × C+”)"
    assert rows_of(section, "debate-runs")[0]["Accuracy (%)"] == ("50.0", "")


def test_a_team_that_gives_no_answer_loses(debate, teams):
    log = debate(lambda call: said("A") if number_of(call) < 2 else "", team="E+", retries=0)
    row = compare_teams([teams["none"], log]).iloc[0]
    assert (row.difference, row.verdict, row.answered) == (pytest.approx(-0.4), "lower", 1)
    parts = parts_of(log)
    assert "18 were empty; check" in flags(parts)
    assert parts["debate"].findings[0].caution.startswith("many unreadable turns")


def test_a_failed_request_is_missing_and_must_not_decide_the_verdict(debate):
    def failing(known, lost):
        answer = right_on(known)
        return lambda call: error(500, "Down.") if number_of(call) in lost else answer(call)

    def served(behaviour, team):
        server.reply = behaviour
        return debate(None, {"max_retries": 0}, server.model("openai-api/loopback/m"), team=team)

    with Server(None) as server:
        none = served(lambda call: said("A" if number_of(call) >= 8 else "B"), "none")
        # Right where the baseline is wrong, and lost where it would have been wrong.
        selective = served(failing(12, range(12, 20)), "same")
        unlucky = served(failing(20, [19]), "C+")
    assert teams_df(unlucky).query("measure == 'accuracy'")[
        ["value", "unfinished"]
    ].to_numpy().tolist() == [[1, 1]]
    assert compare_teams([none, unlucky]).verdict.item() == "higher"
    row = compare_teams([none, selective]).iloc[0]
    assert (row.difference, row.bound_low) == pytest.approx((8 / 12, 0))
    assert (row.verdict, row.answered, row.unpaired) == ("cannot tell", 0.6, 0)


def test_agents_that_refuse_instead_of_staying_wrong_do_not_raise_the_change_rate(debate):
    def stubborn(last):
        def reply(call):
            if not call.earlier_replies:
                return said("B")
            return said("A") if number_of(call) % 2 else last

        return reply

    # On half of the questions both come round. On the others one stays wrong, and one refuses.
    logs = [
        debate(stubborn(last), team=team, rounds=1, retries=0)
        for team, last in (("none", said("B")), ("same", "I would rather not say."))
    ]
    row = compare_teams(logs, "correct_change_rate").iloc[0]
    assert (row.difference, row.bound_low, row.verdict) == (0.5, 0, "cannot tell")


def test_a_difference_names_its_other_causes_and_its_unpaired_questions(debate, teams):
    other = debate(right_on(20), {"temperature": 0}, team="same", agents=2, questions=3)
    parts = parts_of([teams["none"], other])
    assert "(which also differ in temperature, agents)" in findings(parts["debate"])
    assert "did not meet the same questions" in flags(parts)


def test_teams_that_agree_on_a_few_questions_are_not_shown_to_be_equal(debate):
    logs = [debate(right_on(2), team=team, questions=5) for team in ("none", "same")]
    # Wilson's upper limit for 0 of 5.
    text = findings(parts_of(logs)["debate"])
    assert "0.0 points (−43.4 to +43.4)" in text and "too small to detect" in text
    # Five questions give a p of at least 1/16, and a vote has no change rate.
    for measure in ("accuracy", "output_tokens", "correct_change_rate"):
        assert compare_teams(logs, measure).detectable.isna().all()


def test_one_question_claims_nothing_and_one_team_says_why_nothing_is_compared(debate):
    logs = [debate(right_on(20), team=team, questions=1) for team in ("none", "same")]
    assert compare_teams(logs)[["verdict", "note"]].iloc[0].tolist() == [
        "cannot tell",
        "too few questions to test; run more",
    ]
    with pytest.warns(UserWarning, match="no model ran two of them"):
        assert compare_teams(logs[0]).empty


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
    section = parts_of([debate(right_on(6), team=team, questions=1) for team in teams])["debate"]
    assert section.findings[0].caution == "personas failed calibration (“E-”)"


def test_a_teams_effect_is_tested_across_six_models_and_only_described_across_fewer(debate):
    logs = [
        debate(right_on(known), model=f"m{number}", team=team, questions=1)
        for number in range(6)
        for team, known in (("none", 0), ("same", 20))
    ]
    few, many = compare_teams(logs[:4]), compare_teams(logs)
    assert few.model.tolist() == ["stand-in/m0", "stand-in/m1", "all models"]
    assert few[["p", "ci_low"]].iloc[-1].isna().all() and "too few models" in few.note.iloc[-1]
    assert (many.models.iloc[-1], many.p.iloc[-1]) == (6, pytest.approx(2 / 64))
    assert "a difference in accuracy across the models" in findings(parts_of(logs)["debate"])
