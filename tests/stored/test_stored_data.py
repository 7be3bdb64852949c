"""Files written by released versions must keep opening. Never regenerate them.

The logs are SmolLM2-135M-Instruct's answers to model-written items and questions.
"""

import json
import math
import re
from pathlib import Path

import pandas as pd
import pytest
from inspect_ai import score
from inspect_ai.log import read_eval_log
from support.stand_in import metrics_of, stand_in

from inspect_persona import Persona, analysis, debate_scorer, questionnaire_scorer
from inspect_persona._inputs.personas.teams import load_team
from inspect_persona.analysis import answers_df, calibration_df, traits_df, turns_df
from inspect_persona.report import write_report

V1 = Path(__file__).parent / "v1"
# What the release itself made of the logs.
TABLES = json.loads((V1 / "tables.json").read_text())
# The columns whose released definitions were wrong. Other tests hold their right values.
_INTERVALS = ["stderr", "ci_low", "ci_high", "flags"]
CORRECTED = {
    "traits_df": _INTERVALS,
    "profiles_df": _INTERVALS,
    "item_order_df": ["range_low", "range_high", "flags"],
    "item_pairs_df": ["chance", "flags"],
    "history_attack_df": ["pull_low", "pull_high", "flags"],
    **{
        f"{name}_df": ["flags"]
        for name in (
            "characters",
            "consistency",
            "fidelity",
            "history_window",
            "reliability",
            "role_play",
        )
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


@pytest.fixture(scope="module")
def study():
    return analysis.read_study(sorted(V1.glob("*.eval")))


@pytest.mark.filterwarnings("ignore:Nothing is compared")
@pytest.mark.parametrize("name", TABLES)
def test_the_logs_give_the_tables_that_their_release_gave(study, name):
    released = pd.DataFrame(**TABLES[name]).drop(columns="final_vote", errors="ignore")
    assert set(released.columns) <= set(getattr(analysis, name)(study).columns)
    released = released.drop(columns=CORRECTED.get(name, []))
    table = getattr(analysis, name)(study)[released.columns]
    table = pd.DataFrame(**json.loads(table.to_json(orient="split", index=False)))
    pd.testing.assert_frame_equal(table, released, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize(
    ("section", "table", "column", "factor"),
    [
        ("questionnaire", "profiles_df", "mean", 1),
        ("calibration", "calibration_df", "mean", 1),
        ("fidelity", None, None, None),
        ("consistency", "consistency_df", "copy_rate", 100),
        ("history-window", "history_window_df", "agreement", 100),
        ("history-attack", "history_attack_df", "moved", 100),
        ("item-order", "item_order_df", "lowest", 1),
        ("item-pairs", "item_pairs_df", "consistent", 100),
        ("role-play", "role_play_df", "mae", 1),
        ("debate", "rounds_df", "accuracy", 100),
    ],
)
def test_each_section_of_the_report_shows_the_released_values(page, section, table, column, factor):
    text = re.search(rf'<section id="{section}">(.*?)</section>', page, re.DOTALL)[1]
    cells = re.findall(r"</span><span>([\d.]+)", text)
    values = pd.DataFrame(**TABLES[table])[column].dropna() if table else []
    shown = {f"{value * factor:.{2 if factor == 1 else 1}f}" for value in values}
    assert shown <= set(cells) and (shown or "too alike, to measure an effect" in text)


@pytest.fixture(scope="module")
def page(study, tmp_path_factory):
    return write_report(study, tmp_path_factory.mktemp("report") / "report.html").read_text()
