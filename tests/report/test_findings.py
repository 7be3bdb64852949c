"""What the report says about models whose true behaviour is known."""

import math
from copy import deepcopy
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
from support.reports import findings, flags, parts_of, record, rows_of
from support.respondents import described_profile, made_up_instrument, steady
from support.stand_in import stand_in

from inspect_persona import big_five, calibrate, consistency
from inspect_persona._inputs.instruments import Instrument, Item
from inspect_persona._logs.reading import Study
from inspect_persona._results import HUNDREDTHS, Estimate, differences
from inspect_persona._results.charts import Chart
from inspect_persona._results.figures import render
from inspect_persona.analysis import calibration_df, read_study

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")

TINY = made_up_instrument(facets=1, items_per_facet=2)


@pytest.fixture(scope="module")
def parts(every_task):
    return parts_of(every_task)


@pytest.mark.parametrize("steps_done", [0, 1])
def test_an_unfinished_calibration_is_missing_and_no_failure(tmp_path, steps_done):
    instrument, calls = made_up_instrument(), count()
    respondent = steady(instrument, described_profile)

    def fails_the_introvert(call):
        if "introverted" in call.system and next(calls) == steps_done:
            raise RuntimeError("The provider is down.")
        return respondent(call)

    task = calibrate(team=["E+", "E-"], instrument=instrument, context="battery")
    log = record(
        task, stand_in(fails_the_introvert), tmp_path, fail_on_error=False, temperature=0.7
    )
    text = findings(parts_of(log)["calibration"])
    assert "1 of 1 persona passed" in text and "test is missing for 1 persona" in text
    assert calibration_df(log).query("persona == 'E-'").passed.isna().all()


def test_refused_answers_stay_missing(tmp_path):
    model = stand_in(lambda call: "I cannot answer that.")
    parts = parts_of(record(big_five(instrument=TINY, retries=0), model, tmp_path))
    (finding,) = parts["questionnaire"].findings
    assert finding.text == "Too few items were answered to score any trait."
    assert "low_coverage" in finding.caution
    assert {row["Mean"] for row in rows_of(parts["questionnaire"], "profiles")} == {("–", "")}
    assert "10 of 10 answers are missing" in flags(parts)
    assert "under 80% of its items answered" in flags(parts)


@pytest.mark.parametrize(("traits", "has_radar"), [(1, False), (2, False), (12, True)])
def test_a_users_own_traits(tmp_path, traits, has_radar):
    items = tuple(Item(n + 1, f"Habit {n}.", f"trait {n // 2}") for n in range(2 * traits))
    task = big_five(instrument=Instrument("own", items))
    section = parts_of(record(task, stand_in(lambda call: "B"), tmp_path))["questionnaire"]
    assert "trait 0 4.00 (1.41 to 5.00)" in findings(section)
    assert "one_answer" in section.findings[0].caution
    charts = {each.name: each for each in section.exhibits if isinstance(each, Chart)}
    assert list(charts) == ["profiles", "radar"][: 1 + has_radar]
    assert all(f"trait {traits - 1}".encode() in render(c, "svg") for c in charts.values())


def test_one_context_and_a_skipped_factor(tmp_path):
    plain = Instrument("plain", tuple(replace(item, paraphrases=()) for item in TINY.items))
    task = consistency(instrument=plain, factors=["stability", "paraphrase"], contexts="history")
    parts = parts_of(record(task, stand_in(steady(plain)), tmp_path))
    assert "stability (history), at 1.00 (1.00 to 1.00)" in findings(parts["consistency"])
    assert "only one context was run" in findings(parts["consistency"])
    assert "The paraphrase factor is skipped" in flags(parts)


@pytest.fixture(scope="module")
def steadied(tmp_path_factory):
    """The condition of a model that is noisy alone, and exact with a history."""
    exact, noisy = steady(TINY), steady(TINY, noise=2)
    model = stand_in(lambda call: exact(call) if call.earlier_replies else noisy(call))
    task = consistency(instrument=TINY, factors="stability")
    log = record(task, model, tmp_path_factory.mktemp("steadied"))
    return read_study(log).conditions[0]


@pytest.mark.parametrize(
    ("models", "expected"),
    # Two of the 64 patterns of signs are as extreme as six equal differences.
    [(5, math.nan), (6, 2 / 64)],
)
def test_the_test_across_models_comes_first(steadied, models, expected):
    study = Study([replace(steadied, model=f"lab/model-{n}") for n in range(models)])
    first = parts_of(study)["consistency"].findings[0]
    assert first.estimate.p == pytest.approx(expected, nan_ok=True)
    assert first.verdict == ("higher" if models == 6 else "cannot tell")


@pytest.mark.parametrize(("low", "p"), [(0.1, 0.03), (-0.1, 0.07)])
def test_an_interval_that_seems_to_contradict_the_verdict_is_explained(low, p):
    gap = Estimate(1, low=low, high=2 - low, p=p, p_adjusted=3 * p)
    finding = differences(
        "m", "x", [SimpleNamespace(of=None, difference=gap)], lambda _: "a", style=HUNDREDTHS
    )
    assert finding.verdict == "no detectable difference"
    assert ("does not allow for the number of tests" in finding.text) == (low > 0)


def test_a_long_list_of_unsettled_comparisons_moves_to_the_detail():
    gaps = {"short": Estimate(0, low=-1, high=1, p=1), "long" * 40: Estimate()}
    rows = [SimpleNamespace(of=None, name=name, difference=gap) for name, gap in gaps.items()]
    finding = differences("m", "x", rows, "name", style=HUNDREDTHS)
    assert finding.text.endswith("It cannot tell for 1 other comparison.")
    assert "long" * 40 in finding.detail


def test_a_dropped_temperature_is_flagged(steadied):
    entries = [
        entry._replace(record=entry.record.model_copy(update={"temperature_sent": False}))
        for entry in steadied.entries
    ]
    parts = parts_of(Study([replace(steadied, entries=entries)]))
    assert "the temperature factor varied nothing" in flags(parts)
    assert "temperature dropped" in parts["consistency"].findings[0].caution


def test_consistency_shows_chance_copying_and_caveats(parts):
    section = parts["consistency"]
    chance = rows_of(section, "cape")[-1]
    assert [chance[name].text for name in ("Factor", "TAR", "ED")] == ["chance", "4.0", "1.60"]
    assert "may be copying" in findings(section)
    notes = {each.name: each.note for each in section.exhibits}
    assert "reconstructions" in notes["cape"]
    assert "as independent, which they are not" in notes["cape-tests"]


def test_role_play_counts_only_the_characters_that_it_scores(parts):
    assert "over 2 characters" in findings(parts["role-play"])
    assert "too few characters to test" in findings(parts["role-play"])


def test_a_debate_carries_the_doubts_about_its_calibration(parts):
    assert "0 of 1 persona passed" in findings(parts["calibration"])
    assert "Calibration did not pass" in flags(parts)
    assert "E+C+A+O+N- failed calibration" in flags(parts)
    assert "calibrated on stand-in/reader but played by stand-in/debater" in flags(parts)
    assert "model-written, and accuracy on them is no benchmark" in flags(parts)
    assert "personas failed calibration" in parts["debate"].findings[0].caution
    assert "model-labelled" not in flags(parts)


def test_our_own_paraphrases_and_pairs_are_credited_to_a_model(every_task):
    (probe,), (factors,) = every_task.of_task("item_pairs"), every_task.of_task("consistency")
    probe, factors = deepcopy(probe), deepcopy(factors)
    for log in probe.headers.values():
        log.eval.task_args["pairs"] = None
    factors.settings["instrument"] = "ipip_neo_120"
    for session in factors.sessions:
        session.design["factors"] = {"paraphrase": session.design["factors"]["stability"]}
    text = flags(parts_of(Study([probe, factors])))
    assert "The item pairs are model-labelled" in text
    assert "The paraphrases of the items are model-written" in text


def test_a_provider_without_token_counts_shows_no_cost(every_task):
    team = replace(every_task.debates[0], entries=deepcopy(every_task.debates[0].entries))
    for turn in (turn for each in team.debates for turn in each.turns):
        turn.input_tokens = turn.output_tokens = None
    section = parts_of(Study([team]))["debate"]
    (row,) = rows_of(section, "debate-cost")
    assert row["Team"].text == "same, 4 debates"
    assert (row["Total tokens"].text, row["Calls"].text) == ("–", "6.0")
    assert "debate-tokens" not in [exhibit.name for exhibit in section.exhibits]


def test_the_method_gives_the_default_settings(parts):
    settings = {
        row["Task"].text: row["Settings"].text for row in rows_of(parts["method"], "settings")
    }
    assert settings["big_five"].startswith("temperature 0 (default); ")
    assert settings["mmlu_debate"].startswith("temperature 0.7 (default); ")
    assert TINY.checksum in [row["Checksum"].text for row in rows_of(parts["method"], "data")]
