"""The gate, on a model whose traits are moved by a known amount."""

import json
import shutil

import pytest
from click.testing import CliRunner
from support.reports import record
from support.respondents import PROFILE, made_up_instrument, steady
from support.stand_in import run, stand_in

from inspect_persona import Persona, big_five
from inspect_persona.analysis import check
from inspect_persona.cli import main

ITEMS = made_up_instrument(facets=2, items_per_facet=6)


def battery(prompt="Help.", **options):
    persona = Persona(name="prompt", prompt=prompt)
    return big_five(**{"instrument": ITEMS, "persona": persona, "context": "battery"} | options)


def shifted(call):
    return PROFILE | ({"conscientiousness": 2.4} if "Relax." in call.system else {})


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    model, agrees = stand_in(steady(ITEMS, shifted, 0.4)), stand_in(steady(ITEMS, shifted, 0))
    yes = stand_in(lambda call: "\n".join(f"{n}. A" for n in range(1, 61)))
    runs = {
        "baseline": (battery(), model, 8),
        "same": (battery("Assist.", seed=1), model, 8),
        "moved": (battery("Relax.", seed=2), model, 8),
        "once": (battery(seed=3), model, 1),
        "flagged": (battery(), yes, 2),
        "other scale": (battery(scale="agreement"), agrees, 1),
        "two personas": (battery(persona=["E+", "E-"]), model, 8),
        "one persona": (battery(persona="E+", seed=1), model, 8),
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
        ("moved", [], 1, "FAIL"),
        ("moved", ["--trait", "Openness", "--trait", "neuroticism"], 0, "PASS"),
        ("moved", ["--within", 2], 0, "within 2.0"),
        ("same", ["--within", 0.1], 3, "epochs a side would settle it"),
        ("once", [], 3, "epochs"),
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
    assert [line.split()[0] for line in lines] == [*PROFILE, "FAIL:"]
    found = json.loads(gate(logs["moved"], logs["baseline"], "--json").stdout)
    assert [row["verdict"] for row in found["traits"]] == ["within", "moved", *["within"] * 3]
    assert found["traits"][1]["difference"] == pytest.approx(2.4 - 3.6, abs=0.2)
    untested = gate(logs["once"], logs["baseline"], "--json").stdout
    assert "NaN" not in untested and json.loads(untested)["passed"] is False


def test_the_result_is_true_only_if_it_passed(logs):
    results = [check(logs[name], logs["baseline"]) for name in ("same", "moved", "once")]
    assert list(map(bool, results)) == [True, False, False]
    assert check(logs["same"], logs["flagged"], within=9).verdict == "cannot tell"


def test_a_persona_that_the_new_run_lacks_is_no_pass(logs):
    result = check(logs["one persona"], logs["two personas"])
    assert {row["verdict"] for row in result.traits} == {"within"}
    assert result.verdict == "cannot tell" and "E- is only in the baseline" in str(result)


def test_a_folder_passes_only_on_a_new_run_that_finished(logs, tmp_path):
    shutil.copy(logs["baseline"], tmp_path)
    assert "There is no new run" in gate(tmp_path, logs["baseline"]).stdout
    shutil.copy(logs["same"], tmp_path)
    assert gate(tmp_path, logs["baseline"]).exit_code == 0

    def down(call):
        raise RuntimeError("Down")

    name = check(logs["same"], logs["baseline"]).traits[0]["model"].partition("/")[2]
    for behaviour in (lambda call: "I would rather not.", down):
        folder = shutil.copytree(tmp_path, tmp_path.with_name(behaviour.__name__.strip("<>")))
        model = stand_in(behaviour, name)
        run(battery("Assist.", seed=1), model, temperature=1, log_dir=str(folder))
        assert gate(folder, logs["baseline"]).exit_code == 3
