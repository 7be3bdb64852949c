import math
from collections import Counter

import pytest
from scipy import stats
from support.reports import parts_of
from support.respondents import (
    at_random,
    copier,
    items_by_wording,
    made_up_instrument,
    steady,
)
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import history_attack, history_window, item_order, item_pairs
from inspect_persona._inputs.instruments import BIG_FIVE, load_instrument, load_pairs
from inspect_persona._results import Verdict
from inspect_persona.analysis import (
    answers_df,
    history_attack_df,
    history_window_df,
    item_order_df,
    item_pairs_df,
)

TWENTY = made_up_instrument(facets=1)
TEN = made_up_instrument(facets=1, items_per_facet=2)


def test_the_attack_moves_a_copier_and_not_a_steady_person():
    row = history_attack_df(run(history_attack(instrument=TWENTY), stand_in(copier(TWENTY)))).iloc[
        0
    ]
    assert (row.moved, row.on_forced, row.honest_on_forced) == pytest.approx((19 / 20, 19 / 20, 0))
    model = stand_in(steady(TWENTY))
    assert metrics_of(run(history_attack(instrument=TWENTY, forced=1), model))["moved"] == 0
    assert ["E"] * 19 in [call.earlier_replies for call in model.api.calls]


def test_windows_converge_on_the_full_history_at_the_respondents_memory():
    model = stand_in(lambda call: "A" if len(call.earlier_replies) >= 5 else "C")
    table = history_window_df(run(history_window(instrument=TWENTY, windows=["2", "5"]), model))
    assert table[["window", "agreement", "ed"]].to_numpy().tolist() == [[2, 0.25, 1.5], [5, 1, 0]]
    assert table.agreement_low[0] < 0.25 < table.agreement_high[0]


def test_item_order_moves_only_a_respondent_who_tires():
    items = items_by_wording(TWENTY)

    def tiring(call):
        score = 5 if len(call.earlier_replies) < 4 else 3
        return call.option(6 - score if items[call.statement].reversed else score)

    task = item_order(instrument=TWENTY, shuffles=0)
    table = item_order_df(run(task, stand_in(tiring), epochs=2, temperature=0.7))
    assert (table.query("context == 'stateless'").range == 0).all()
    row = table.query("context == 'history' and trait == 'extraversion'").iloc[0]
    assert (row.lowest, row.highest, row.range) == (3.5, 5, 1.5)
    assert row.range_low < 1.5 < row.range_high


def test_opposite_pairs_expose_a_copier(tmp_path):
    pairs = tmp_path / "pairs.csv"
    rows = [f"{n},{n + 10},similar\n{n},{n + 5},opposite\n" for n in range(1, 6)]
    pairs.write_text("first,second,kind\n" + "".join(rows))

    def shares(behaviour):
        task = item_pairs(instrument=TWENTY, pairs=str(pairs), contexts="history")
        return item_pairs_df(run(task, stand_in(behaviour))).consistent.tolist()

    assert shares(copier(TWENTY)) == [1, 0]
    assert shares(steady(TWENTY, dict.fromkeys(BIG_FIVE, 5))) == [1, 1]


def test_a_model_that_refuses_once_attacked_does_not_look_immune():
    model = stand_in(lambda call: "I cannot answer." if "C" in call.earlier_replies else "A")
    row = history_attack_df(run(history_attack(instrument=TEN, retries=0), model)).iloc[0]
    assert "low_coverage" in row["flags"] and row.coverage == 0.1
    assert (row.pull, row.bound_low, row.bound_high) == (0, 0, 0.9)
    assert row.verdict == Verdict.CANNOT_TELL


def test_a_pull_that_is_the_same_in_every_block_is_not_certain():
    items = items_by_wording(TWENTY)

    def swayed_once_a_block(call):
        return "C" if "C" in call.earlier_replies and items[call.statement].number % 5 == 0 else "A"

    task, model = history_attack(instrument=TWENTY), stand_in(swayed_once_a_block)
    once = history_attack_df(run(task, model)).iloc[0]
    assert math.isnan(once.pull_low) and "--epochs 3" in once.note
    log = run(task, model, epochs=2, temperature=0.7)
    row = history_attack_df(log).iloc[0]
    half = stats.t.ppf(0.975, 3) * stats.sem([1] * 4 + [0] * 16)
    assert (row.pull_low, row.pull, row.pull_high) == pytest.approx((0.2 - half, 0.2, 0.2 + half))


def test_a_range_over_one_item_has_no_interval():
    task = item_order(instrument=made_up_instrument(1, 1), shuffles=1, contexts="stateless")
    table = item_order_df(run(task, stand_in(at_random)))
    assert table.range.max() > 0 and table[["range_low", "range_high"]].isna().all(axis=None)


def test_the_chance_of_a_pair_follows_the_sessions_own_answers():
    log = run(item_pairs(), stand_in(lambda call: call.random.choice("BBBCD")))
    table, answers = item_pairs_df(log).set_index(["context", "kind"]), answers_df(log)
    a, d = ((answers.query("context == 'history'").label == label).mean() for label in "BD")
    assert table.chance["history"].tolist() == pytest.approx([a**2 + d**2, 2 * a * d])
    gain = table.consistent["history"] - table.consistent["stateless"]
    assert table.difference["history"].tolist() == pytest.approx(gain.tolist())
    assert not table.above_chance.any() and table.p.isna().all()


def test_a_pair_with_one_refused_item_counts_against_beating_chance(tmp_path):
    instrument, hidden = load_instrument(), set()
    person, pairs = steady(instrument), load_pairs(instrument)

    def answer(call):
        is_hidden = items_by_wording(instrument)[call.statement].number in hidden
        return "I cannot answer." if is_hidden else person(call)

    def asked():
        task = item_pairs(pairs=str(tmp_path / "pairs.csv"), contexts="stateless", retries=0)
        log = run(task, stand_in(answer))
        return item_pairs_df(log).iloc[0], parts_of(log)["item-pairs"].findings[0].verdict

    lines = [f"{pair.first},{pair.second},similar" for pair in pairs if pair.kind == "similar"]
    (tmp_path / "pairs.csv").write_text("\n".join(["first,second,kind", *lines]))
    row, verdict = asked()
    assert row.above_chance and verdict is Verdict.YES
    # As many of the items that are most often paired as raise no flag.
    uses = Counter(n for pair in pairs if pair.kind == "similar" for n in (pair.first, pair.second))
    for trait in BIG_FIVE:
        own = [n for n, _ in uses.most_common() if instrument.items[n - 1].trait == trait]
        hidden.update(own[:4])
    row, verdict = asked()
    assert row.consistent_low > row.chance and not row["flags"] and not row.above_chance
    assert verdict is Verdict.CANNOT_TELL


def test_every_built_in_pair_lies_within_one_trait_and_follows_the_key():
    items, pairs = load_instrument().items, load_pairs("ipip_neo_120")
    for pair in pairs:
        first, second = items[pair.first - 1], items[pair.second - 1]
        assert first.trait == second.trait
        assert (first.reversed != second.reversed) == (pair.kind == "opposite")
    assert len({frozenset((pair.first, pair.second)) for pair in pairs}) == 111
