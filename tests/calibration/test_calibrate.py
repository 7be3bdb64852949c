import re
from collections import Counter

import pytest
from click.testing import CliRunner
from support.respondents import (
    described_profile,
    first_option,
    items_by_wording,
    made_up_instrument,
    steady,
    vote,
)
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, Persona, calibrate, load_instrument, mmlu_debate
from inspect_persona._calibration.rules import split_items
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona.analysis import answers_df, calibration_df
from inspect_persona.cli import main

HUNDRED = made_up_instrument(facets=5)


def obeying(openness):
    """Follows adjectives on every trait but openness, whose mean `openness(prompt)` gives."""
    return steady(
        HUNDRED, lambda call: described_profile(call) | {"openness": openness(call.system)}
    )


def calibrated(behaviour, roles=None, temperature=0.7, **arguments):
    model = stand_in(behaviour)
    arguments = {"team": "same", "instrument": HUNDRED, "context": "battery"} | arguments
    log = run(calibrate(**arguments), model, model_roles=roles, temperature=temperature)
    return log, calibration_df(log), model


def held_out(table):
    return table[table.half == "held_out"].set_index("trait")


@pytest.mark.parametrize("seed", range(3))
def test_the_halves_are_balanced_by_trait_facet_and_key(seed):
    tuning, held = split_items(load_instrument(), seed).values()
    assert sorted(item.number for item in tuning.items + held.items) == list(range(1, 121))
    assert set(Counter(item.facet for item in held.items).values()) == {2}
    for trait in BIG_FIVE:
        counts = [
            sum(i.reversed for i in half.items if i.trait == trait) for half in (tuning, held)
        ]
        assert abs(counts[0] - counts[1]) <= 1


def test_the_loop_climbs_for_the_failing_trait_only():
    respondent = obeying(lambda prompt: 4.5 if "extremely curious" in prompt else 2)
    log, table, _ = calibrated(respondent, style="levels", margin=0.5)
    openness = table[table.trait == "openness"]
    assert openness.verdict.tolist() == ["failed"] * 3 + ["passed"] * 2
    assert openness.half.tolist() == ["tuning"] * 4 + ["held_out"]
    assert openness.out_of_50.tolist() == pytest.approx((10 * openness["mean"]).tolist())
    final = openness.prompt.iloc[-1]
    assert "very outgoing" in final and "greet strangers" not in final
    assert metrics_of(log) == {"passed": 1}
    items = answers_df(log).groupby(answers_df(log).session.str.contains("held_out")).item.agg(set)
    assert len(items[True]) == 50 and not items[True] & items[False]


def test_an_unreachable_persona_fails_with_its_distance_and_keeps_the_best_prompt():
    log, table, _ = calibrated(obeying(lambda prompt: 1.2 if "invent worlds" in prompt else 2.2))
    row = held_out(table).loc["openness"]
    assert (row.verdict, row.step, metrics_of(log)["passed"]) == ("failed", 0, 0)
    assert row.distance == pytest.approx(row["mean"] - 3)
    explanation = log.samples[0].scores["calibration_scorer"].explanation
    assert f"openness failed (distance {row.distance:+.2f}" in explanation


def test_a_trait_that_will_not_move_does_not_hold_the_others_back():
    _, table, _ = calibrated(obeying(lambda _: 1.0), team="E+O+", style="levels")
    verdicts = held_out(table).verdict.dropna().to_dict()
    assert verdicts == {"extraversion": "passed", "openness": "failed"}
    assert table.query("step == 0 and trait == 'extraversion'").verdict.tolist() == ["failed"]


def test_a_flagged_persona_gets_no_verdict_though_its_means_are_past_the_gate():
    agrees = "\n".join(f"{n}. A" for n in range(1, 61))
    log, table, _ = calibrated(lambda _: agrees, team=["E+N+"], instrument=load_instrument())
    final = held_out(table).dropna(subset="verdict")
    assert (final.distance > 0).all() and set(final.verdict) == {"inconclusive"}
    assert metrics_of(log)["passed"] == 0


def test_a_trait_does_not_pass_by_refusing_its_low_answers():
    """Of ten items it scores 4 on one and 3 on eight, and refuses one that could be a 1."""
    items = items_by_wording(HUNDRED)
    halves = split_items(HUNDRED, 0).values()
    low, high = (
        {[i for i in half.items if i.trait == "openness"][n] for half in halves} for n in (0, 1)
    )

    def answer(call):
        lines = [(n, items[text]) for n, text in re.findall(r"^(\d+)\. (.+)$", call.last, re.M)]
        scores = [(n, i, 4 if i in high else 3) for n, i in lines if i not in low]
        return "\n".join(f"{n}. {call.option(6 - s if i.reversed else s)}" for n, i, s in scores)

    _, table, _ = calibrated(answer, team=["O+"], max_steps=0, retries=0)
    row = table.query("half == 'tuning' and trait == 'openness'").iloc[0]
    assert (row.distance, row.verdict) == (pytest.approx(1 / 9), "inconclusive")


def test_a_target_may_be_a_fraction():
    log, table, _ = calibrated(steady(HUNDRED, described_profile), team=[{"openness": 7.5}])
    assert held_out(table).level.dropna().to_dict() == {"openness": 7.5}
    assert held_out(table).distance["openness"] > 0.5 and log.status == "success"


def test_a_flagged_control_shows_no_effect_and_says_so():
    reader, neutral = steady(HUNDRED, described_profile), "\n".join(f"{n}. C" for n in range(1, 51))
    log, table, _ = calibrated(lambda call: reader(call) if "kind" in call.system else neutral)
    assert metrics_of(log)["passed"] == 0
    note = held_out(table).note.iloc[0]
    assert "control with no persona is flagged one_answer" in note
    assert "the same option" in note and "scale=words" in note


def test_the_contrast_gate_sees_through_a_lean_and_knows_when_it_cannot_tell():
    def leaning(call):
        means = {trait: 4 + (mean - 3) / 2 for trait, mean in described_profile(call).items()}
        return means | {"openness": 4}

    team = ["E-O+"]
    assert (
        held_out(calibrated(steady(HUNDRED, leaning), team=team, max_steps=0)[1]).verdict.iloc[0]
        == "failed"
    )
    log, table, _ = calibrated(steady(HUNDRED, leaning), team=team, gate="contrast")
    assert held_out(table).verdict.dropna().to_dict() == {
        "extraversion": "passed",
        "openness": "inconclusive",
    }
    assert metrics_of(log)["passed"] == 0


def test_a_rewrite_that_quotes_an_item_is_rejected():
    leak = "Above all, you show habit 4!"
    rewriter = stand_in(lambda call: "You adore novelty." if call.earlier_replies else leak)
    respondent = obeying(lambda prompt: 4.5 if "adore novelty" in prompt else 2)
    log, table, model = calibrated(respondent, {"rewriter": rewriter})
    assert metrics_of(log)["passed"] == 1 and "adore novelty" in held_out(table).prompt.iloc[0]
    assert not any("habit" in call.system for call in model.api.calls)
    assert log.samples[0].store["inspect_persona:calibration"]["rejected_rewrites"] == [leak]


def test_the_debate_uses_the_calibrated_prompts_from_the_log_or_its_export(tmp_path):
    log, table, _ = calibrated(obeying(lambda _: 2), team="different", style="levels")
    exported = CliRunner().invoke(main, ["team", log.location])
    assert "failed its calibration" in exported.stderr
    (tmp_path / "team.yaml").write_text(exported.stdout)
    for source in (log.location, str(tmp_path / "team.yaml")):
        model = stand_in(lambda _: vote("A"))
        debated = run(mmlu_debate(team=source, dataset="practice", questions=1, rounds=0), model)
        assert {call.system for call in model.api.calls} == set(held_out(table).prompt)
        recorded = debated.eval.metadata["team"]["calibration"]
        assert recorded["model"] == log.eval.model
        assert recorded["personas"][0]["traits"]["openness"]["verdict"] == "failed"
        said = " ".join(e.message.message for e in debated.samples[0].events if e.event == "logger")
        assert "failed its calibration" in said and "calibrated on another model" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"team": "none"}, "no trait levels"),
        ({"gate": "contrast", "instrument": made_up_instrument()}, "needs 10 held-out"),
        ({"margin": -1}, "margin is -1"),
        ({"team": [Persona(name="x", openness=8), Persona(name="x", openness=2)]}, "named x"),
    ],
)
def test_a_bad_argument_stops_before_any_call(arguments, message):
    with pytest.raises(InputError, match=message):
        calibrate(**arguments)


def test_a_calibration_cut_short_has_no_verdict_and_is_no_team():
    log = run(
        calibrate(instrument=HUNDRED), stand_in(first_option), token_limit=300, log_format="json"
    )
    assert metrics_of(log)["passed"] == 0
    with pytest.raises(InputError, match="did not finish"):
        mmlu_debate(team=log.location, dataset="practice")


def test_a_model_that_ignores_its_prompt_shows_no_effect_though_every_trait_is_on_its_side():
    average_person = steady(HUNDRED, dict(zip(BIG_FIVE, (3.8, 4, 4, 3.9, 2.2), strict=True)), 0.3)
    log, table, _ = calibrated(average_person)
    final = held_out(table)
    assert set(final.verdict) == {"passed"} and set(final["flags"]) == {"no_effect"}
    assert final.on_side_without_persona.all() and metrics_of(log)["passed"] == 0
    answers = answers_df(log).query("session.str.contains('held_out')")
    means = answers.pivot_table("score", "trait", "persona").loc[final.index]
    moved = (means["E+C+A+O+N-"] - means["none"]) * [1, 1, 1, 1, -1]
    assert final["shift"].tolist() == pytest.approx(moved.tolist())


def test_conversations_that_cannot_differ_show_no_effect_and_name_the_cure():
    _, table, _ = calibrated(steady(HUNDRED, described_profile), temperature=0)
    assert set(held_out(table)["flags"]) == {"no_effect"}
    assert "--temperature 0.7" in held_out(table).note.iloc[0]


def test_an_opposite_that_answers_c_to_everything_makes_the_contrast_inconclusive():
    reader, neutral = steady(HUNDRED, described_profile), "\n".join(f"{n}. C" for n in range(1, 51))
    log, table, _ = calibrated(
        lambda call: neutral if "introverted" in call.system else reader(call),
        gate="contrast",
        max_steps=0,
    )
    assert set(held_out(table).verdict) == {"inconclusive"} and metrics_of(log)["passed"] == 0
    assert "opposite persona is flagged one_answer" in held_out(table).note.iloc[0]


def test_a_short_instrument_is_tested_on_both_halves_together():
    forty = made_up_instrument()
    log, _, _ = calibrated(steady(forty, described_profile), instrument=forty, max_steps=0)
    assert metrics_of(log)["passed"] == 1


def test_a_persona_that_an_error_ended_counts_as_not_passed():
    reader = steady(HUNDRED, described_profile)
    model = stand_in(lambda call: 1 / 0 if "introverted" in call.system else reader(call))
    task = calibrate(team=["E+", "E-"], instrument=HUNDRED, context="battery")
    assert metrics_of(run(task, model, temperature=0.7, fail_on_error=False))["passed"] == 0.5
