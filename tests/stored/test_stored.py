"""Files written by released versions must keep opening. Never regenerate them.

Those of version 1 are SmolLM2-135M-Instruct's answers to model-written items and questions. The
later ones are a scripted model's, and `make_version.py` adds those of a new version.
"""

import json
import math
import re
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from inspect_ai import score
from inspect_ai.log import read_eval_log
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import Persona, analysis, big_five, debate_scorer, questionnaire_scorer
from inspect_persona._inputs.personas import load_team
from inspect_persona.analysis import answers_df, calibration_df, traits_df, turns_df
from inspect_persona.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")

HERE = Path(__file__).parent
V1 = HERE / "v1"
# What each release itself made of its logs.
TABLES = {path.parent.name: json.loads(path.read_text()) for path in HERE.glob("v*/tables.json")}
# The columns that have since been dropped, or whose definitions were wrong. Other tests hold the
# right values.
CORRECTED = {
    "v1": {
        "*": "flags",
        "traits_df": "stderr ci_low ci_high",
        "profiles_df": "stderr ci_low ci_high",
        "item_order_df": "range_low range_high",
        "item_pairs_df": "chance",
        "history_attack_df": "pull_low pull_high",
        "debates_df": "final_vote",
    },
    "v2": {
        "debates_df": "final_vote",
        "compare_scores": "ci_low ci_high",
        "search_result_df": "ci_low ci_high p detectable",
        "behaviour_df": "difference_low difference_high",
    },
}
CORRECTED_METRIC = re.compile("incoherent|(sion|ness|cism)_stderr")
SESSIONS = {
    "big_five": 1,
    "consistency": 3,
    "history_window": 2,
    "history_attack": 2,
    "item_order": 2,
    "item_pairs": 1,
    "role_play": 2,
    "persona_fidelity": 3,
}


@pytest.mark.parametrize(("task", "sessions"), SESSIONS.items())
def test_a_questionnaire_log_opens_whole_and_gives_the_scores_that_it_stored(task, sessions):
    log = read_eval_log(V1 / f"{task}.eval")
    assert len(answers_df(log)) == 10 * sessions
    stored = {sample.id: sample.scores["questionnaire_scorer"].value for sample in log.samples}
    for row in traits_df(log).itertuples():
        assert row.mean == pytest.approx(stored[row.session][row.trait], nan_ok=True)


def test_a_debate_log_opens_whole():
    turns = turns_df(V1 / "mmlu_debate.eval")
    usage = read_eval_log(V1 / "mmlu_debate.eval", header_only=True).stats.model_usage
    assert len(turns) == 2 * 3 * 2
    assert turns.output_tokens.sum() == sum(each.output_tokens for each in usage.values())


@pytest.mark.parametrize(
    ("task", "scorer"), [("big_five", questionnaire_scorer), ("mmlu_debate", debate_scorer)]
)
def test_a_log_can_be_scored_again(task, scorer):
    log = read_eval_log(V1 / f"{task}.eval")
    again = score(log, scorer(), action="overwrite", model=stand_in(None))
    before = {name: value for name, value in metrics_of(log).items() if not math.isnan(value)}
    before = {name: value for name, value in before.items() if not CORRECTED_METRIC.search(name)}
    assert {name: metrics_of(again)[name] for name in before} == pytest.approx(before)


def test_a_calibration_opens_as_a_log_and_as_a_team_file():
    team = load_team(V1 / "calibrated.yaml")
    assert team == load_team(V1 / "calibrate.eval")
    assert team.personas[0].prompt == calibration_df(V1 / "calibrate.eval").prompt.iloc[-1]


def test_persona_and_team_files_open():
    sceptic = Persona(name="sceptic", conscientiousness=9, agreeableness=3, openness=7)
    assert Persona.parse(V1 / "persona.yaml") == sceptic
    names = [persona.name for persona in load_team(V1 / "team.yaml").personas]
    assert names == ["E+C+A+O+N-", "sceptic", "A-O+", "A+"]


@cache
def study_of(version):
    return analysis.read_study(sorted((HERE / version).glob("*.eval")))


@pytest.mark.parametrize("version", sorted(TABLES))
def test_every_log_is_read_and_reported(version, tmp_path):
    study = study_of(version)
    read = {Path(entry.log).name for each in study.conditions for entry in each.entries}
    assert read == {path.name for path in (HERE / version).glob("*.eval")}
    page = write_report(study, tmp_path / "report.html").read_text()
    for row in analysis.profiles_df(study).dropna(subset="mean").itertuples():
        assert f"{row.mean:.2f}" in page


@pytest.mark.parametrize(
    ("version", "name"),
    [(v, name) for v in sorted(TABLES) for name, table in TABLES[v].items() if table["data"]],
)
def test_the_logs_give_the_tables_that_their_release_gave(version, name):
    corrected = " ".join(CORRECTED.get(version, {}).get(each, "") for each in (name, "*"))
    released = pd.DataFrame(**TABLES[version][name]).drop(
        columns=corrected.split(), errors="ignore"
    )
    table = getattr(analysis, name)(study_of(version))[released.columns]
    if "measure" in released:
        table = table[table["measure"].isin(released["measure"])]
    # From version 3 on, only the first rows of a long table are kept.
    table = table.head(len(released)) if version >= "v3" else table
    table = pd.DataFrame(**json.loads(table.to_json(orient="split", index=False)))
    pd.testing.assert_frame_equal(table, released, check_dtype=False, atol=1e-5)


def test_the_records_of_runs_that_broke_off_are_read():
    study = analysis.read_study(V1 / "unfinished")
    assert len(study.faults) == 3
    assert {each.kind for each in study.conditions} == {"big_five", "calibrate", "mmlu_debate"}


def test_a_new_run_is_checked_and_compared_against_a_stored_baseline(monkeypatch):
    monkeypatch.chdir(HERE / "v2")
    baseline = read_eval_log("big_five.eval")
    task = big_five(**baseline.eval.task_args)
    new = run(task, stand_in(lambda call: "A", "new"))
    result = json.loads(analysis.check(new, baseline).as_json())
    assert (len(result["traits"]), result["problems"]) == (10, [])
    assert len(analysis.compare_models([new, baseline])) == 10
