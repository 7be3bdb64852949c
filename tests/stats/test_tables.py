import math

import numpy as np
import pytest
from scipy import stats
from support.respondents import copier, debater, made_up_instrument, steady
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import consistency, mmlu_debate
from inspect_persona._inputs.questions import load_questions
from inspect_persona.analysis import (
    AnalysisWarning,
    answers_df,
    cape_tests_df,
    compare_contexts,
    compare_teams,
    debates_df,
    read_study,
)


def test_repeated_questions_are_clusters():
    model = stand_in(debater(load_questions("practice").questions))
    tasks = [
        mmlu_debate(team=team, dataset="practice", rounds=0, agents=1, runs=2)
        for team in ("none", "same")
    ]
    logs = [run(task, model) for task in tasks]
    by_question = debates_df(logs).pivot_table("correct", "question", "team")
    expected = stats.ttest_rel(by_question["same"], by_question["none"])
    row = compare_teams(logs).iloc[0]
    assert (row.ci_low, row.ci_high) == pytest.approx(tuple(expected.confidence_interval()))
    assert metrics_of(logs[0])["stderr"] == pytest.approx(by_question["none"].sem())
    runs = debates_df(logs[0]).groupby("run").correct.mean()
    assert metrics_of(logs[0])["accuracy_sd"] == pytest.approx(runs.std())


def test_contexts_are_not_tested_on_one_epoch_and_two_models_are_too_few():
    instrument = made_up_instrument(facets=1)
    task = consistency(instrument=instrument, factors="stability")
    study = read_study([run(task, stand_in(steady(instrument, noise=n))) for n in (0.3, 0.9)])
    table = compare_contexts(study, "tar").query("factor == 'all'")
    answers = answers_df(study).query("model == @table.model.iloc[0]")
    agree = 100 * (answers.groupby(["context", "item"]).raw.nunique() == 1)
    blocks = [
        agree[context].to_numpy().reshape(4, 5).mean(axis=1) for context in ("history", "stateless")
    ]
    assert table.difference.iloc[0] == pytest.approx(np.mean(blocks[0] - blocks[1]))
    assert table.iloc[0][["ci_low", "p"]].isna().all() and "--epochs 3" in table.note.iloc[0]
    assert table.note.iloc[-1] == "too few models to test" and math.isnan(table.p.iloc[-1])
    cape = cape_tests_df(study).set_index(["metric", "test"])
    assert cape.points["tar with ed", "Pearson r"] == 4 and math.isnan(
        cape.p["tar with ed", "Pearson r"]
    )
    paired = stats.ttest_rel(table.history[:2], table.stateless[:2])
    assert cape.p["tar", "paired t"] == pytest.approx(paired.pvalue)


def test_models_that_ran_other_factors_are_not_pooled():
    instrument = made_up_instrument(facets=1, items_per_facet=1)
    logs = [
        run(consistency(instrument=instrument, factors=factor), stand_in(steady(instrument)))
        for factor in ("stability", "order")
    ]
    with pytest.warns(AnalysisWarning, match="only where settings and factors are the same"):
        assert "all models" not in set(compare_contexts(logs, "tar").model)


def test_six_models_that_all_gain_have_the_smallest_p_of_the_sign_flip_test():
    instrument = made_up_instrument(facets=1, items_per_facet=2)
    task = consistency(instrument=instrument, factors="stability")
    logs = [run(task, stand_in(copier(instrument))) for _ in range(6)]
    across = compare_contexts(logs, "copy_rate").iloc[-1]
    assert (across.model, across.models, across.p) == ("all models", 6, pytest.approx(2 / 64))
    # Copiers are flagged, so their agreement is no gain.
    assert math.isnan(compare_contexts(logs, "tar").p.iloc[-1])


def test_replicated_contexts_have_the_error_of_four_blocks_and_of_their_epochs():
    instrument = made_up_instrument(facets=1)
    task = consistency(instrument=instrument, factors="stability")
    log = run(task, stand_in(steady(instrument, noise=0.5)), epochs=3, temperature=0.7)
    agree = 100 * (answers_df(log).groupby(["context", "epoch", "item"]).raw.nunique() == 1)
    history, stateless = agree.to_numpy().reshape(2, 3, 4, 5)
    parts = [
        (history - stateless).mean(axis=(0, 2)),
        history.mean(axis=(1, 2)),
        stateless.mean(axis=(1, 2)),
    ]
    terms = np.array([stats.sem(part) ** 2 for part in parts])
    t = stats.t(
        terms.sum() ** 2 / (terms**2 / [3, 2, 2]).sum(), parts[0].mean(), terms.sum() ** 0.5
    )
    row = compare_contexts(log, "tar").iloc[0]
    assert (row.ci_low, row.ci_high) == pytest.approx(t.interval(0.95))
