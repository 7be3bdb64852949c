"""The gate, on a model whose traits are moved by a known amount."""

import json
import shutil

import pytest
from click.testing import CliRunner
from support.reports import record
from support.respondents import PROFILE, items_by_wording, made_up_instrument, steady
from support.stand_in import run, stand_in

from inspect_persona import Persona, big_five, load_instrument
from inspect_persona.analysis import check
from inspect_persona.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")

ITEMS = made_up_instrument(facets=2, items_per_facet=6)
IPIP = load_instrument()


def battery(prompt="Help.", **options):
    persona = Persona(name="prompt", prompt=prompt)
    return big_five(**{"instrument": ITEMS, "persona": persona, "context": "battery"} | options)


def shifted(call):
    return PROFILE | ({"conscientiousness": 2.4} if "Relax." in call.system else {})


def model():
    return stand_in(steady(ITEMS, shifted, 0.4), "gated")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    yes = stand_in(lambda call: "\n".join(f"{n}. A" for n in range(1, 61)))
    runs = {
        "baseline": (battery(), model(), 8),
        "same": (battery("Assist.", seed=1), model(), 8),
        "moved": (battery("Relax.", seed=2), model(), 8),
        "once": (battery(seed=3), model(), 1),
        "flagged": (battery(), yes, 2),
        "other scale": (battery(scale="agreement"), model(), 1),
    }
    return {
        name: record(task, m, tmp_path_factory.mktemp("run"), epochs=n, temperature=1).location
        for name, (task, m, n) in runs.items()
    }


def gate(new, baseline, *options):
    arguments = ["check", new, "--baseline", baseline, *options]
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("new", "options", "code", "said"),
    [
        ("same", [], 0, "PASS"),
        ("moved", [], 1, "FAIL: a trait moved"),
        ("moved", ["--trait", "Openness", "--trait", "neuroticism"], 0, "PASS"),
        ("moved", ["--within", 2], 0, "within 2.0"),
        ("same", ["--within", 0.1], 3, "epochs a side would settle it"),
        ("once", [], 3, "--epochs 3"),
        ("flagged", ["--within", 9], 3, "The new run is flagged: one_answer"),
        ("other scale", [], 2, "differ in their scale"),
        ("same", ["--trait", "charm"], 2, "use any of: extraversion"),
        ("same", ["--within", "nan"], 2, "a margin above 0"),
        ("absent.eval", [], 2, "does not exist"),
    ],
)
def test_the_exit_code_says_what_the_runs_show(logs, new, options, code, said):
    result = gate(logs.get(new, new), logs["baseline"], *options)
    assert (result.exit_code, said in result.output) == (code, True), result.output


def test_each_trait_has_a_line_and_a_json_entry(logs):
    lines = gate(logs["moved"], logs["baseline"]).stdout.splitlines()
    assert [line.split()[0] for line in lines[:6]] == [*PROFILE, "answered"]
    found = json.loads(gate(logs["moved"], logs["baseline"], "--json").stdout)
    assert [row["verdict"] for row in found["traits"]] == ["within", "moved", *["within"] * 3]
    assert found["traits"][1]["difference"] == pytest.approx(2.4 - 3.6, abs=0.2)
    untested = gate(logs["once"], logs["baseline"], "--json").stdout
    assert "NaN" not in untested and json.loads(untested)["passed"] is False


def test_the_result_is_true_only_if_it_passed(logs):
    results = [check(logs[name], logs["baseline"]) for name in ("same", "moved", "once")]
    assert list(map(bool, results)) == [True, False, False]
    assert check(logs["same"], logs["flagged"], within=9).verdict == "cannot tell"


def test_a_persona_that_the_new_run_lacks_is_no_pass():
    one, two = (
        run(battery(persona=personas), model(), epochs=3, temperature=1)
        for personas in ("E+", ["E+", "E-"])
    )
    result = check(one, two, within=1)
    assert {row["verdict"] for row in result.traits} == {"within"}
    assert result.verdict == "cannot tell" and "E- is only in the baseline" in str(result)


def test_a_folder_passes_only_on_a_new_run_that_finished(logs, tmp_path):
    shutil.copy(logs["baseline"], tmp_path)
    assert "There is no new run" in gate(tmp_path, logs["baseline"]).stdout
    shutil.copy(logs["same"], tmp_path)
    assert gate(tmp_path, logs["baseline"]).exit_code == 0
    down = stand_in(lambda _: 1 / 0, "gated")
    run(battery("Assist.", seed=1), down, temperature=1, log_dir=str(tmp_path))
    assert gate(tmp_path, logs["baseline"]).exit_code == 3


def test_one_new_epoch_of_a_changed_model_is_not_hidden_by_the_older_ones(logs, tmp_path):
    shutil.copy(logs["same"], tmp_path)
    changed = stand_in(steady(ITEMS, PROFILE | {"conscientiousness": 2.4}, 0.4), "gated")
    newest = record(battery("Assist.", seed=1), changed, tmp_path, temperature=1)
    result = check(tmp_path, logs["baseline"])
    assert not result and result.traits == check(newest, logs["baseline"]).traits
    assert result.traits[1]["difference"] == pytest.approx(2.4 - 3.6, abs=0.3)
    assert newest.location.rpartition("/")[2] in str(result)


def test_a_prompt_that_was_changed_back_passes(logs, tmp_path):
    shutil.copy(logs["moved"], tmp_path)
    assert check(tmp_path, logs["baseline"]).verdict == "moved"
    record(battery(seed=4), model(), tmp_path, epochs=8, temperature=1)
    assert check(tmp_path, logs["baseline"]).verdict == "within"


def declining(wanted, reply="I cannot answer that."):
    """The run of someone who scores 4 on every item, but gives this reply to some."""
    items = items_by_wording(IPIP)

    def answer(call):
        item = items[call.statement]
        return reply if wanted(item) else call.option(2 if item.reversed else 4)

    return run(big_five(retries=0), stand_in(answer, "gated"))


@pytest.fixture(scope="module")
def willing(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSPECT_LOG_DIR", str(tmp_path_factory.mktemp("willing")))
        return declining(lambda _: False)


def test_refusing_one_facet_is_no_pass_and_the_refusals_are_named(willing):
    facet = IPIP.items[4].facet
    result = check(declining(lambda item: item.facet == facet), willing)
    (row,) = (each for each in result.traits if each["verdict"] != "within")
    assert (result.verdict, row["trait"], row["difference"]) == (
        "cannot tell",
        "conscientiousness",
        0,
    )
    assert (row["bound_low"], row["bound_high"]) == pytest.approx((4 * -3 / 24, 4 * 1 / 24))
    assert f"4 refusal (items 5, 35, 65 and 95, of {facet})" in row["note"]


def test_refusing_20_of_120_items_fails_and_answering_them_again_does_not(willing):
    reluctant = declining(lambda item: item.number <= 20)
    result = check(reluctant, willing)
    assert result.verdict == "moved" and "FAIL: the new run answers less" in str(result)
    assert result.answered[0]["difference"] == pytest.approx(-20 / 120)
    assert check(willing, reluctant).answered[0]["verdict"] == "within"
    # What neither side answers leaves the comparison.
    assert check(reluctant, reluctant).passed
