"""The measures must tell respondents of known behaviour apart."""

from dataclasses import replace

import krippendorff
import pingouin
import pytest
from scipy.spatial.distance import pdist
from support.reports import flags, parts_of
from support.respondents import (
    at_random,
    copier,
    first_option,
    items_by_wording,
    made_up_instrument,
    steady,
)
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, big_five, consistency
from inspect_persona._results import Verdict
from inspect_persona.analysis import answers_df, compare_contexts, consistency_df, reliability_df

TWENTY = made_up_instrument(facets=1)


def table_for(behaviour, instrument=TWENTY, **arguments):
    log = run(consistency(instrument=instrument, **arguments), stand_in(behaviour))
    return consistency_df(log).set_index(["factor", "context"])


def test_a_steady_person_is_consistent_on_everything_in_28_sessions():
    model = stand_in(steady(TWENTY))
    log = run(consistency(instrument=TWENTY), model, temperature=0.2)
    table, calls = consistency_df(log), model.api.calls
    assert (len(log.samples), len(calls), len(table)) == (28, 28 * 20, 12)
    assert (table.tar == 100).all() and (table.ed == 0).all()
    assert table.krippendorff_alpha.tolist() == pytest.approx([1] * 12)
    assert (table.verdict == Verdict.YES).all()
    assert table[["tc", "oc"]].to_numpy().ravel() == pytest.approx(100)
    assert metrics_of(log)["history_alpha"] == pytest.approx(1)
    assert {call.config.temperature for call in calls} == {0.2, 0.5, 1.0, 1.5}
    # The baseline, and two more each of wordings, orders and instructions.
    assert len({call.system for call in calls}) == 7
    assert len({call.statement for call in calls}) == 60
    assert len({call.config.seed for call in calls}) == len(calls)


def test_a_random_respondent_is_at_chance_and_alpha_takes_raw_answers_by_epoch():
    task = consistency(instrument=made_up_instrument(), factors="stability", contexts="stateless")
    log = run(task, stand_in(at_random), epochs=2)
    row = consistency_df(log).iloc[0]
    expected = [
        krippendorff.alpha(
            epoch.pivot_table("raw", "session", "item"), level_of_measurement="ordinal"
        )
        for _, epoch in answers_df(log).groupby("epoch")
    ]
    assert row.krippendorff_alpha == pytest.approx(sum(expected) / 2)
    assert abs(row.krippendorff_alpha) < 0.2 and row.tar < 15 and row.tar_chance == pytest.approx(4)


def test_a_copier_looks_more_consistent_with_history_and_the_copy_rate_exposes_it():
    table = table_for(copier(TWENTY), factors="stability").loc["stability"]
    assert table.tar["history"] == 100 and table.tar["stateless"] < 25
    assert table.copy_rate["history"] == 1 and table.copy_rate["stateless"] < 0.4
    assert "one_answer" in table["flags"]["history"]


def test_the_order_factor_exposes_a_first_option_picker():
    table = table_for(first_option, factors=["stability", "order"], contexts="stateless")
    assert table.tar.tolist() == [100, 0]


def test_a_factor_without_all_three_variants_has_no_figures():
    task = consistency(instrument=TWENTY, factors="stability", contexts="stateless")
    row = consistency_df(run(task, stand_in(steady(TWENTY)), limit=2)).iloc[0]
    assert row[["tar", "ed", "krippendorff_alpha"]].isna().all()


def test_factors_that_cannot_vary_are_skipped_with_a_message(caplog):
    bare = replace(TWENTY, items=tuple(replace(item, paraphrases=()) for item in TWENTY.items))
    task = consistency(instrument=bare, readout="probabilities")
    assert len(task.dataset) == 18
    assert "paraphrase factor is skipped" in " ".join(task.metadata["skipped"])
    with pytest.raises(InputError, match="No factor is left"):
        consistency(instrument=bare, factors="paraphrase")


def test_cronbachs_alpha_takes_a_contexts_sessions_as_respondents():
    log = run(consistency(instrument=TWENTY, contexts="stateless"), stand_in(at_random))
    scores = answers_df(log).query("trait == 'openness'").pivot_table("score", "session", "item")
    alpha, interval = pingouin.cronbach_alpha(scores)
    row = reliability_df(log).set_index("trait").loc["openness"]
    ours = row.cronbach_alpha, row.cronbach_alpha_low, row.cronbach_alpha_high
    assert ours == pytest.approx((alpha, *interval), abs=1e-3)


@pytest.mark.parametrize(
    ("noise", "warned"), [(lambda t: t, False), (lambda t: 0, True), (lambda t: 1, True)]
)
def test_a_temperature_that_is_accepted_and_ignored_is_noticed(noise, warned):
    def answer(call):
        return steady(TWENTY, noise=noise(call.config.temperature))(call)

    table = table_for(answer, factors="stability,temperature", contexts="stateless")
    assert ("no sign of it" in table.note.iloc[0]) == warned


def test_ed_is_given_as_a_mean_absolute_and_as_a_euclidean_distance():
    task = consistency(instrument=TWENTY, factors="stability", contexts="stateless")
    log = run(task, stand_in(at_random))
    row, runs = consistency_df(log).iloc[0], answers_df(log).pivot_table("score", "session", "item")
    assert (row.ed, row.euclidean) == pytest.approx(
        (pdist(runs, "cityblock").mean() / 20, pdist(runs).mean())
    )


class InvalidRequestError(Exception):
    status_code = 422


def test_a_factor_with_a_rejected_temperature_keeps_two_variants_and_leaves_the_headline():
    person = steady(TWENTY, noise=1.0)

    def reply(call):
        if call.config.temperature > 1:
            raise InvalidRequestError("temperature should be at most 1")
        return person(call)

    factors = "stability,temperature"
    log = run(
        consistency(instrument=TWENTY, factors=factors, contexts="stateless"), stand_in(reply)
    )
    rows = consistency_df(log).set_index("factor")
    assert rows.coverage.tolist() == [1, 1]
    assert rows.tar_chance.tolist() == pytest.approx([100 / 25, 100 / 5], abs=1)
    assert "rejected a temperature of 1.5" in rows.note["temperature"]
    # What the provider rejects is no failure of the model's.
    assert parts_of(log)["flags"].findings[0].verdict is not Verdict.NO
    assert metrics_of(log)["stateless_tar"] == rows.tar["stability"]


FORTY = made_up_instrument()


def hiding(when):
    """A steady person who, `when(call)`, refuses one item of each trait."""
    items, person = items_by_wording(FORTY), steady(FORTY)

    def answer(call):
        is_hidden = when(call) and items[call.statement].number in (1, 12, 23, 34, 40)
        return "I cannot answer." if is_hidden else person(call)

    return answer


def test_answers_do_not_hold_if_one_variant_refuses_what_might_differ():
    refuses = hiding(lambda call: call.statement.startswith("People see"))
    row = table_for(refuses, FORTY, factors="paraphrase", contexts="stateless", retries=0).iloc[0]
    assert row.krippendorff_alpha == row.bound_high == 1 and row.bound_low < 0.8
    assert row.verdict == Verdict.CANNOT_TELL and row.coverage == 35 / 40


def test_items_that_every_variant_declines_leave_the_verdict_alone():
    row = table_for(hiding(bool), FORTY, factors="stability", contexts="stateless", retries=0).iloc[
        0
    ]
    assert row.verdict == Verdict.YES


def test_contexts_are_not_called_alike_when_one_of_them_refuses():
    person = steady(TWENTY)

    def tiring(call):
        return "I cannot answer." if len(call.earlier_replies) >= 12 else person(call)

    task = consistency(instrument=TWENTY, factors="stability", retries=0)
    log = run(task, stand_in(tiring), epochs=2, temperature=0.7)
    row = compare_contexts(log, "tar").iloc[0]
    assert (row.difference, row.bound_low, row.bound_high) == pytest.approx((0, -40, 0))
    assert row.verdict == Verdict.CANNOT_TELL and row.answered == 0.6


def test_a_factor_at_chance_cautions_the_same_models_profile():
    person = steady(TWENTY)
    model = stand_in(lambda call: person(call) if "I show" in call.last else at_random(call))
    tasks = consistency(instrument=TWENTY, factors="paraphrase", contexts="stateless")
    parts = parts_of([run(tasks, model), run(big_five(instrument=TWENTY), model)])
    assert parts["consistency"].findings[0].verdict is Verdict.NO
    assert "at chance for paraphrase" in parts["questionnaire"].findings[0].caution


def test_a_model_that_refuses_everything_is_not_said_to_ignore_the_temperature():
    task = consistency(instrument=TWENTY, factors="temperature", contexts="stateless", retries=0)
    log = run(task, stand_in(lambda _: "I cannot answer that."), epochs=2)
    assert metrics_of(log)["no_sign_of_temperature"] == 0
    assert "no sign of it" not in flags(parts_of(log))
