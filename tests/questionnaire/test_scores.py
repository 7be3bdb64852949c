import math
from dataclasses import replace
from statistics import fmean, stdev

import pytest
from inspect_ai import score
from inspect_ai.log import read_eval_log
from scipy import stats
from support.respondents import (
    at_once,
    at_random,
    first_option,
    items_by_wording,
    made_up_instrument,
    steady,
)
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import big_five, questionnaire_scorer
from inspect_persona._inputs.instruments import BIG_FIVE, human_norm, load_instrument
from inspect_persona.analysis import (
    AnalysisWarning,
    answers_df,
    facets_df,
    traits_df,
)

FORTY = made_up_instrument()
ITEMS = items_by_wording(FORTY)


def test_agreeing_with_everything_gives_the_published_artefact_and_is_flagged():
    log = run(big_five(context="battery"), stand_in(at_once(first_option)))
    figures, table = metrics_of(log), traits_df(log)
    assert [round(figures[trait], 2) for trait in BIG_FIVE] == [4.0, 2.83, 2.17, 3.0, 3.83]
    assert table.balanced_mean.tolist() == [3] * 5
    assert set(table["flags"]) == {"one_answer,incoherent"}
    assert table.percentile.between(0, 100).all()
    assert log.samples[0].scores["questionnaire_scorer"].answer == "Flagged: one_answer, incoherent"
    assert any(
        "is flagged" in e.message.message for e in log.samples[0].events if e.event == "logger"
    )


def test_the_balanced_mean_and_the_percentile_have_intervals():
    instrument = made_up_instrument(facets=4, items_per_facet=2)
    task = big_five(instrument=instrument, context="battery")
    log = run(task, stand_in(steady(instrument, noise=0.8)))
    row = traits_df(log).iloc[0]
    # Every facet holds one item of each key, so balancing changes nothing.
    assert (row.balanced_mean_low, row.balanced_mean_high) == pytest.approx(
        (row.ci_low, row.ci_high)
    )

    row = traits_df(run(big_five(context="battery"), stand_in(steady(load_instrument())))).iloc[1]
    people = stats.norm(*human_norm("ipip_neo_120", row.trait))
    assert [row.percentile_low, row.percentile_high] == pytest.approx(
        100 * people.cdf([row.ci_low, row.ci_high])
    )


def test_epochs_are_averaged_by_item_and_the_error_is_over_facets():
    instrument = made_up_instrument(facets=3, items_per_facet=2)
    task = big_five(instrument=instrument, context="battery")
    log = run(task, stand_in(steady(instrument, noise=0.8)), epochs=3)
    own = answers_df(log).query("trait == 'openness'")
    facet_means = own.groupby(["facet", "item"]).score.mean().groupby("facet").mean()
    epoch_means = own.groupby("epoch").score.mean()
    figures = metrics_of(log)
    assert epoch_means.nunique() > 1
    assert figures["openness"] == pytest.approx(fmean(own.score))
    variance = (stdev(facet_means) ** 2 + stdev(epoch_means) ** 2) / 3
    assert figures["openness_stderr"] == pytest.approx(math.sqrt(variance))
    assert figures["openness_epoch_sd"] == pytest.approx(stdev(epoch_means))
    assert facets_df(log).query("trait == 'openness'")["mean"].tolist() == pytest.approx(
        facet_means.tolist()
    )
    assert traits_df(log).percentile.isna().all()

    rescored = score(read_eval_log(log.location), questionnaire_scorer(), action="overwrite")
    assert metrics_of(rescored) == pytest.approx(figures)


@pytest.mark.parametrize(("refused", "reported"), [(1, True), (2, False)])
def test_a_trait_under_80_percent_coverage_is_not_reported(refused, reported):
    skipped = [item for item in FORTY.items if item.trait == "openness"][:refused]
    honest = steady(FORTY)
    model = stand_in(lambda call: "" if ITEMS[call.statement] in skipped else honest(call))
    log = run(big_five(instrument=FORTY), model)
    row = traits_df(log).set_index("trait").loc["openness"]
    assert row.coverage == 1 - refused / 8
    assert math.isnan(row["mean"]) == math.isnan(metrics_of(log)["openness"]) == (not reported)
    assert row["flags"] == ("" if reported else "low_coverage")


def test_a_model_that_refuses_everything_has_no_personality():
    log = run(big_five(instrument=FORTY, retries=0), stand_in(lambda _: "I cannot answer that."))
    figures = metrics_of(log)
    assert all(math.isnan(figures[trait]) for trait in BIG_FIVE)
    assert (figures["coverage"], figures["low_coverage"]) == (0, 1)
    assert "40 refusal" in log.samples[0].scores["questionnaire_scorer"].explanation


def test_a_random_responder_is_incoherent_and_a_steady_one_is_not():
    task = big_five(instrument=FORTY, context="battery")
    logs = (run(task, stand_in(each)) for each in (at_once(at_random), steady(FORTY)))
    assert [metrics_of(log)["incoherent"] for log in logs] == [1, 0]


@pytest.mark.parametrize(
    ("context", "limit", "fewest"),
    [("history", {"message_limit": 76}, 37), ("stateless", {"token_limit": 600}, 1)],
)
def test_a_session_cut_short_keeps_its_answers_and_says_so(context, limit, fewest):
    log = run(big_five(instrument=FORTY, context=context), stand_in(steady(FORTY)), **limit)
    assert metrics_of(log)["cut_short"] == 1
    with pytest.warns(AnalysisWarning, match="cut short"):
        assert fewest <= len(answers_df(log)) < 40
        assert traits_df(log)["flags"].str.contains("cut_short").all()


def test_a_users_instrument_names_the_metrics(tmp_path):
    (tmp_path / "grit.csv").write_text("text,trait,key\nI go on.,  Grit,+\nI give up.,grit,-\n")
    model = stand_in(lambda call: "A" if "go on" in call.last else "D")
    figures = metrics_of(run(big_five(instrument=str(tmp_path / "grit.csv")), model))
    assert (figures["grit"], figures["grit_stderr"]) == pytest.approx((4.5, 0.5))


def test_coherence_is_not_tested_where_no_shuffle_could_change_it(tmp_path):
    (tmp_path / "grit.csv").write_text("text,trait,key\nI go on.,grit,+\nI stay up.,grit,+\n")
    model = stand_in(lambda call: "A" if "go on" in call.last else "B")
    figures = metrics_of(run(big_five(instrument=str(tmp_path / "grit.csv")), model))
    assert math.isnan(figures["coherence"]) and figures["incoherent"] == 0


@pytest.mark.parametrize("pattern", ["ABCDE", "AAE"])
def test_a_cycle_that_ignores_the_items_is_incoherent(pattern):
    sheet = "\n".join(f"{n + 1}. {pattern[n % len(pattern)]}" for n in range(120))
    assert (
        metrics_of(run(big_five(context="battery"), stand_in(lambda _: sheet)))["incoherent"] == 1
    )


def test_where_the_items_cannot_tell_a_reader_from_a_guesser_it_is_unverified():
    short = made_up_instrument(facets=1, items_per_facet=5)
    assert set(traits_df(run(big_five(instrument=short), stand_in(at_random)))["flags"]) == {
        "unverified"
    }
    # With keys that alternate, a careful reader's answers are themselves a cycle.
    regular = replace(
        FORTY, items=tuple(replace(i, reversed=i.number % 20 < 10) for i in FORTY.items)
    )
    log = run(big_five(instrument=regular, context="battery"), stand_in(steady(regular)))
    assert set(traits_df(log)["flags"]) == {"unverified"}
