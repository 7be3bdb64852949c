import math
import re

import pytest
from support.respondents import (
    at_random,
    items_by_wording,
    made_up_instrument,
)
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import role_play
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona.analysis import (
    characters_df,
    role_play_df,
)

TEN = made_up_instrument(facets=1, items_per_facet=2)


CAST = {
    "Ash": (5, 1, 4, 2, 5),
    "Bo": (1, 5, 2, 4, 1),
    "Cy": (4, 4, 1, 5, 2),
    "Di": (2, 1, 5, 5, 4),
    "Ed": (5, 5, 5, 1, 1),
    "Flo": (1, 2, "", "", ""),
}


def played(tmp_path, behaviour):
    rows = [f"{name},{','.join(map(str, labels))}" for name, labels in CAST.items()]
    (tmp_path / "cast.csv").write_text("\n".join([f"name,{','.join(BIG_FIVE)}", *rows]))
    task = role_play(
        characters=str(tmp_path / "cast.csv"), instrument=TEN, runs=2, contexts="history", retries=0
    )
    log = run(task, stand_in(behaviour))
    return role_play_df(log).iloc[0], characters_df(log).set_index("character")


def label_of(call):
    labels = next(each for name, each in CAST.items() if f"are {name}" in call.system)
    return labels[BIG_FIVE.index(items_by_wording(TEN)[call.statement].trait)] or 3


def scoring(call, score):
    return call.option(6 - score if items_by_wording(TEN)[call.statement].reversed else score)


def actor(call):
    return scoring(call, label_of(call))


def test_an_actor_beats_both_baselines_and_a_random_respondent_neither(tmp_path):
    row, characters = played(tmp_path, actor)
    assert (row.oa, row.mae, row.right_side, row.tar) == pytest.approx((100, 0, 1, 100))
    assert max(row.oa_random, row.oa_shuffled) < 85 and max(row.oa_p, row.mae_p) < 0.05
    assert math.isnan(characters.oa["Flo"])
    assert characters.dropped_traits["Flo"] == "openness,agreeableness,neuroticism"
    assert played(tmp_path, at_random)[0].mae_p > 0.05


def test_incharacter_gives_three_runs_of_32_characters_in_both_contexts(shared_data):
    assert len(role_play(characters=str(shared_data / "characters")).dataset) == 192


def test_a_refused_trait_is_left_out_and_not_filled_in(tmp_path):
    items = items_by_wording(TEN)

    def answer(call):
        return "I cannot answer." if items[call.statement].trait == "openness" else "C"

    _, characters = played(tmp_path, answer)
    ash = characters.loc["Ash"]
    assert (ash.mae, ash.dropped_traits) == (1.75, "openness") and math.isnan(ash.mae_sum)
    assert characters.mae_sum["Flo"] == 3


def test_refusing_the_traits_that_it_would_get_wrong_is_no_match(tmp_path):
    def always_high(call):
        return scoring(call, 5) if label_of(call) > 3 else "I cannot answer."

    row, _ = played(tmp_path, always_high)
    assert row.mae < row.mae_shuffled and row.mae_p > 0.05


def test_a_large_cast_makes_a_row_for_each_and_no_more_metrics(tmp_path):
    ratings = [",".join(map(str, CAST[name])) for name in ("Bo", "Ash")]
    lines = [f"P{n},{ratings[n % 2]}" for n in range(40)]
    (tmp_path / "cast.csv").write_text("\n".join([f"name,{','.join(BIG_FIVE)}", *lines]))
    five = made_up_instrument(1, 1)

    def answer(call):
        labels = CAST["Ash" if int(re.search(r"are P(\d+)", call.system)[1]) % 2 else "Bo"]
        return call.option(labels[BIG_FIVE.index(items_by_wording(five)[call.statement].trait)])

    task = role_play(
        characters=tmp_path / "cast.csv", instrument=five, runs=1, contexts="stateless"
    )
    log = run(task, stand_in(answer))
    assert len(characters_df(log)) == 40 and len(metrics_of(log)) < 30
    assert role_play_df(log).oa_p[0] == 0.001
