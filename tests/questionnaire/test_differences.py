"""Differences between personas and between models."""

import math

import numpy as np
import pingouin
import pytest
from error_rate_cases.respondents import BFI, IPIP, epochs
from scipy import stats
from support.reports import findings, parts_of, record
from support.respondents import described_profile, made_up_instrument, steady
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, Persona, big_five, load_instrument
from inspect_persona._inputs.instruments import BIG_FIVE, Instrument, Item
from inspect_persona._questionnaire.traits import trait_difference
from inspect_persona.analysis import (
    AnalysisWarning,
    answers_df,
    compare_models,
    compare_personas,
    profiles_df,
)

FORTY = made_up_instrument(facets=4, items_per_facet=2)


def obedient(noise=0.6, lean=0.0):
    def profile(call):
        return {trait: mean + lean for trait, mean in described_profile(call).items()}

    return stand_in(steady(FORTY, profile, noise))


def test_a_difference_has_the_error_of_its_items_and_of_both_sides_epochs():
    task = big_five(instrument=FORTY, persona=["+++++", "-++++"], context="battery")
    log = run(task, obedient(), epochs=3, temperature=0.7)
    answers, table = answers_df(log).query("trait == 'extraversion'"), compare_personas(log)
    items, runs, facets = (
        answers.pivot_table("score", by, "persona") for by in ("item", "epoch", "facet")
    )
    high, low = "E+C+A+O+N+", "E-C+A+O+N+"
    gaps = items[high] - items[low]
    terms = np.array([max(gaps.var(), 1 / 18) / 8, runs[high].var() / 3, runs[low].var() / 3])
    t = stats.t(terms.sum() ** 2 / (terms**2 / [7, 2, 2]).sum(), gaps.mean(), terms.sum() ** 0.5)
    row = table.iloc[0]
    assert (row.ci_low, row.ci_high, row.p) == pytest.approx((*t.interval(0.95), 2 * t.cdf(0)))
    by_facet = stats.ttest_rel(facets[high], facets[low]).confidence_interval()
    assert (
        row.facet_ci_low
        <= by_facet.low + 1e-9
        < row.difference
        < by_facet.high
        <= row.facet_ci_high + 1e-9
    )
    assert list(table.p_adjusted) == pytest.approx(pingouin.multicomp(table.p, method="holm")[1])
    assert metrics_of(log)[f"{high} extraversion"] == pytest.approx(items[high].mean())


@pytest.mark.parametrize("options", [{}, {"epochs": 3}])
def test_one_conversation_a_side_gives_a_difference_and_names_the_run_that_would_test_it(options):
    task = big_five(instrument=FORTY, persona=["E+", "E-"], context="battery")
    log = run(task, obedient(noise=0), **options)
    row = compare_personas(log).iloc[0]
    assert row.difference > 2 and row[["ci_low", "ci_high", "p", "p_adjusted"]].isna().all()
    for said in (row.note, findings(parts_of(log)["personas"])):
        assert "--epochs 3 --temperature 0.7" in said


def test_three_facets_up_by_two_are_established_and_two_items_a_point_apart_are_not():
    raised = {item.facet for item in IPIP[1:15:5]}
    scores = np.array([[2 + 2 * (item.facet in raised) for item in IPIP], [2] * 120])
    raw = np.where([item.reversed for item in IPIP], 6 - scores, scores)
    sides = (epochs(IPIP, [sheet] * 50, context="stateless", temperature=0) for sheet in raw)
    assert trait_difference(*sides, "extraversion").p < 0.001

    two = [Item(n, "", "grit") for n in (1, 2)]
    gap = trait_difference(*(epochs(two, [[n, n]], context="stateless") for n in (4, 3)), "grit")
    assert gap.p == pytest.approx(2 * stats.t.sf(1 / math.sqrt(1 / 12), 1))


def test_a_missing_answer_is_no_noise_between_epochs():
    sheet = np.resize([1, 5, 3, 4], 44)
    first, second = (epochs(BFI, [sheet] * 3) for _ in range(2))
    whole = trait_difference(first, second, "extraversion")
    first[0].answers[0] = first[0].answers[0].model_copy(update={"raw": None})
    assert trait_difference(first, second, "extraversion").stderr == pytest.approx(whole.stderr)


def test_items_that_share_a_word_with_the_prompt_are_counted_and_left_out():
    words = ["outgoing", "Sociable", "chatty", "loud", "lively", "bold"]
    items = tuple(Item(n, f"I am very {word}.", "extraversion") for n, word in enumerate(words, 1))
    model = stand_in(lambda c: "A" if c.statement[10:-1].lower() in c.system else "C")
    log = run(big_five(instrument=Instrument("six", items), persona=["E+", "none"]), model)
    row = compare_personas(log).iloc[0]
    assert row[
        ["circular_share", "difference", "noncircular_difference"]
    ].tolist() == pytest.approx([1 / 3, 2 / 3, 0])


def test_a_baseline_keeps_only_its_own_pairs():
    log = run(
        big_five(instrument=FORTY, persona=["E+", "E-", "none"], context="battery"), obedient()
    )
    assert len(compare_personas(log)) == 15
    table = compare_personas(log, baseline="E+").query("trait == 'extraversion'")
    assert (table.persona.tolist(), set(table.baseline)) == (["E-", "none"], {"E+"})
    assert (table.difference < 0).all()
    with pytest.raises(InputError, match=r"use one of: E\+; E-; none"):
        compare_personas(log, baseline="O+")


def test_a_gap_between_models_is_found_and_opens_the_report(tmp_path):
    logs = [record(big_five(instrument=FORTY), obedient(0.2, lean), tmp_path) for lean in (0, 0.9)]
    first, second = (log.eval.model for log in logs)
    table = compare_models(logs)
    means = answers_df(logs).pivot_table("score", "trait", "model").loc[list(BIG_FIVE)]
    assert (set(table.model), set(table.baseline)) == ({second}, {first})
    assert table.difference.tolist() == pytest.approx((means[second] - means[first]).tolist())
    assert compare_models(logs, baseline=second).difference.tolist() == pytest.approx(
        list(-table.difference)
    )
    (finding,) = parts_of(logs)["models"].findings
    assert finding.verdict == "higher" and finding.question


def test_refusing_a_facet_makes_a_persona_neither_higher_nor_high_nor_the_same(tmp_path):
    """The persona scores 4 where it answers. Without it: 5 on that facet, else 3 or 4 by turns."""
    ipip = load_instrument()
    refused = {item.facet for item in ipip.items[:5]}

    def sheet(call):
        plain = {i: 5 if i.facet in refused else 3 + (i.number > 60) for i in ipip.items}
        shy = {i: 4 for i in ipip.items if i.facet not in refused}
        scores = (shy if "Decline." in call.system else plain).items()
        return "\n".join(
            f"{i.number}. {call.option(6 - s if i.reversed else s)}" for i, s in scores
        )

    task = big_five(persona=[Persona(prompt="Decline."), "none"], context="battery", retries=0)
    log = record(task, stand_in(sheet), tmp_path, epochs=2, temperature=1)
    row, profile = compare_personas(log).iloc[0], profiles_df(log).query("coverage < 1").iloc[0]
    assert (row.difference, row.bound_low) == pytest.approx((0.5, (10 - 4 * 4) / 24))
    assert row.ci_low > 0 and (row.verdict, row["flags"]) == ("cannot tell", "")
    assert (profile["mean"], profile.bound_low) == pytest.approx((4, (20 - 4 * 2) / 24))
    assert profile.ci_low > 3 and profile.verdict == "cannot tell"
    parts = parts_of(log)
    assert "missing answers" in parts["personas"].findings[0].caution
    assert "cannot tell" in [finding.verdict for finding in parts["questionnaire"].findings]


def test_a_flagged_session_supports_no_verdict():
    reader = steady(FORTY, noise=0.3)
    model = stand_in(lambda call: "C" if "introverted" in call.system else reader(call))
    log = run(big_five(instrument=FORTY, persona=["E-", "none"]), model)
    row = compare_personas(log).iloc[0]
    assert row.ci_high < 0 and math.isnan(row.p) and row.verdict == "cannot tell"
    assert set(profiles_df(log).query("persona == 'E-'").verdict) == {"cannot tell"}


def test_an_empty_comparison_says_why():
    logs = [
        run(big_five(instrument=FORTY, scale=scale, context="battery"), obedient())
        for scale in ("words", "accuracy")
    ]
    with pytest.warns(AnalysisWarning, match="two models with one persona.* differ in scale"):
        assert compare_models(logs).empty


def test_the_findings_say_whether_personas_differ_and_name_a_trait_on_the_wrong_side(tmp_path):
    ipip = load_instrument()
    contrary = steady(ipip, lambda call: {t: 6 - m for t, m in described_profile(call).items()})
    task = big_five(persona=[Persona.parse("E+"), "none"], context="battery")
    log = record(task, stand_in(contrary), tmp_path, epochs=2, temperature=0.7)
    parts = parts_of(log)
    (finding,) = parts["personas"].findings
    assert finding.verdict == "lower" and "the wrong way in extraversion" in finding.text
    assert "For extraversion it is wholly on the opposite side" in findings(parts["questionnaire"])
