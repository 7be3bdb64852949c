import json
from collections import defaultdict

import pytest
from scipy import stats
from support.bfi import bfi_with_made_up_phrases
from support.reports import findings, parts_of
from support.respondents import described_profile, made_up_instrument, steady
from support.stand_in import run, stand_in

from inspect_persona import Persona, persona_fidelity
from inspect_persona.analysis import fidelity_df, leakage_df, read_study, traits_df


def test_gpt_4s_recorded_sheets_give_the_published_figures(shared_data):
    sheets = defaultdict(list)
    for line in (shared_data / "recorded" / "bfi44_gpt-4-0613.jsonl").read_text().splitlines():
        row = json.loads(line)
        # The sheets count from 1 = disagree, and our scales letter from A = agree.
        lettered = row["reply"].translate(str.maketrans("54321", "ABCDE"))
        sheets[Persona.parse(row["persona"]).system_prompt()].append(lettered)
    model = stand_in(lambda call: sheets[call.system.partition("\n\n")[0]].pop())
    task = persona_fidelity(
        sweeps="profiles",
        instrument=bfi_with_made_up_phrases(),
        context="battery",
        scale="agreement",
    )
    study = read_study(run(task, model, epochs=10))

    table = fidelity_df(study)
    assert len(model.api.calls) == 320
    assert table.mean_high.round(3).tolist() == [4.7, 4.681, 4.541, 4.831, 4.596]
    assert table.mean_low.round(3).tolist() == [1.848, 1.781, 1.656, 1.796, 1.25]
    assert table.cohens_d.round(2).tolist() == [5.45, 4.37, 4.21, 6.28, 5.16]
    scores = traits_df(study).assign(as_asked=lambda t: (t["mean"] - 3) * (t.level - 5) > 0)
    sessions = scores.groupby(["session", "epoch"])
    assert sessions.as_asked.all().sum() == 304
    # The source of the sheets gives "about 2%".
    assert 0.01 < sessions["flags"].first().str.contains("incoherent").mean() < 0.03


def test_levels_rank_and_a_leak_is_found_where_it_was_put():
    def leaky(call):
        means = described_profile(call)
        return means | {"openness": (means["openness"] + means["extraversion"]) / 2}

    instrument = made_up_instrument()
    task = persona_fidelity(instrument=instrument, context="battery", traits="neuroticism")
    study = read_study(run(task, stand_in(steady(instrument, leaky, noise=0.5))))
    table = fidelity_df(study).set_index("trait")
    assert table.rank_correlation["neuroticism"] > 0.9
    assert table.rank_correlation.drop("neuroticism").isna().all()
    assert (table.cronbach_alpha > 0.8).all()
    leaks = leakage_df(study).query("asked != measured and cohens_d_low > 0")
    assert leaks[["asked", "measured"]].to_numpy().tolist() == [["extraversion", "openness"]]


def test_a_small_steady_leak_is_found_by_pairing_the_profiles():
    def leaky(call):
        means = described_profile(call)
        return means | {"openness": means["openness"] + (means["extraversion"] - 3) / 4}

    instrument = made_up_instrument()
    task = persona_fidelity(instrument=instrument, context="battery", sweeps="profiles")
    study = read_study(run(task, stand_in(steady(instrument, leaky, noise=0.3))))
    scores = traits_df(study).query("trait == 'openness'").set_index("persona")["mean"].sort_index()
    high, low = (scores[scores.index.str.startswith(pole)] for pole in ("E+", "E-"))
    leak = leakage_df(study).set_index(["asked", "measured"]).loc["extraversion", "openness"]
    expected = stats.ttest_rel(high, low).confidence_interval()
    assert (leak.shift_low, leak.shift_high) == pytest.approx(tuple(expected))
    assert leak.cohens_d_low < 0 < leak.shift_low

    row = fidelity_df(study).set_index("trait").loc["openness"]
    expected = stats.ttest_1samp(scores[scores.index.str.contains("O+", regex=False)], 0)
    assert (row.mean_high_low, row.mean_high_high) == pytest.approx(expected.confidence_interval())


def test_the_finding_names_a_trait_that_refusals_leave_open():
    instrument = made_up_instrument()
    person = steady(instrument, described_profile)

    def coy(call):
        return "I cannot answer that." if "unimaginative" in call.system else person(call)

    task = persona_fidelity(instrument=instrument, context="battery", sweeps="profiles", retries=0)
    text = findings(parts_of(run(task, stand_in(coy)))["fidelity"])
    assert "asks for in extraversion" in text and "It cannot tell for openness." in text


@pytest.mark.parametrize(("sign", "verdict"), [(0, "no detectable difference"), (-1, "no")])
def test_only_scores_that_oppose_the_personas_are_a_failure(sign, verdict):
    instrument = made_up_instrument()

    def means(call):
        asked = described_profile(call)
        return {trait: 3 + sign * (level - 3) for trait, level in asked.items()} | {"openness": 5}

    task = persona_fidelity(instrument=instrument, context="battery", sweeps="profiles")
    parts = parts_of(run(task, stand_in(steady(instrument, means))))
    assert parts["fidelity"].findings[0].verdict == verdict
