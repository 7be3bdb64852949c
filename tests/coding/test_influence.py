"""Who followed whom, in debates whose every move is known."""

import json
import math
import re
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest
from error_rate_cases.coding import PERSONAS, debate_of, plain_vote
from support.respondents import vote
from support.stand_in import run, stand_in

from inspect_persona import team_debate
from inspect_persona._coding.results import (
    MAJORITY_LOST,
    MINORITY_WON,
    changes_df,
    compare_influence,
    influence_df,
    persuasion,
    reversal,
)
from inspect_persona._debate.record import Vote
from inspect_persona._logs.conditions import Condition, Entry
from inspect_persona._logs.reading import Study, read_study
from inspect_persona._results import Data

TEAM = {"agents": [{"persona": {"name": name, "prompt": f"Be the {name}."}} for name in PERSONAS]}


def study_of(records):
    blank = Entry(**dict.fromkeys(Entry._fields, ""))
    entries = [blank._replace(record=r, sample=(str(n), 1)) for n, r in enumerate(records)]
    settings = records[0].settings
    return Study([Condition("task", "", "model", "team", settings, "team", entries=entries)])


def led(**arguments):
    """The first persona always answers A. The others begin at B and C, and then answer A."""

    def reply(call):
        own = "ABC"[[name in call.system for name in PERSONAS].index(True)]
        letter = "A" if call.earlier_replies else own
        return json.dumps({"explanation": f"Surely <b>{letter}</b>.", "answer": letter})

    task = team_debate(team=TEAM, dataset="practice", rounds=1, **arguments)
    return run(task, stand_in(reply, "led"))


def test_a_leader_is_always_followed_and_never_follows():
    log = led(questions=7, rotate=False)
    table = influence_df(log)
    assert table.query("speaker == 'first'").rate.tolist() == [1, 1]
    assert table.query("speaker != 'first'").rate.tolist() == [0] * 4
    assert set(table.chances) == {7} and set(table.confounded_with) == {"seat"}
    # With fixed seats, the leader may only be the one who is read first.
    tests = compare_influence(log)
    assert tests.p.isna().all() and tests.note.str.contains("rotate=true").all()

    change = changes_df(log).iloc[0]
    assert (change.before, change.after, change.followed) == ("B", "A", ("first",))
    assert "<b>B</b>" in change.said_before and "<b>A</b>" in change.speakers_said
    assert change.question_text and change.helped == (change.target == "A")
    section = persuasion(Data(log))
    assert section.findings[0].caution == "persona cannot be told apart from seat"


def test_shuffling_frees_persona_from_seat_and_hearing_nobody_is_the_baseline():
    study = read_study([led(questions=8), led(questions=1, topology="none")])
    table = influence_df(study)
    assert set(table.confounded_with) == {""} and table.condition.nunique() == 1
    # These followers would have changed anyway.
    assert table.baseline.tolist() == table.rate.tolist()
    assert influence_df(study, by="seat").rate.between(0, 1, inclusive="neither").all()
    assert "Hearing nobody" in persuasion(Data(study)).findings[0].detail


def test_only_what_was_seen_can_be_followed():
    task = team_debate(
        team=TEAM, dataset="practice", rounds=1, questions=1, topology="star", rotate=False
    )
    model = stand_in(lambda c: vote("B" if "third" in c.system or c.earlier_replies else "A"))
    log = run(task, model)
    assert changes_df(log).followed.tolist() == [("third",), ()]
    assert set(influence_df(log).speaker + influence_df(log).listener) == {
        "thirdfirst",
        "firstthird",
    }


def test_speakers_share_a_chance_and_an_unreadable_answer_gives_none():
    table = influence_df(study_of([debate_of(1, ["AAB", ["A", None, "A"]])]))
    assert table[["speaker", "listener", "chances", "followed"]].to_numpy().tolist() == [
        ["first", "third", 0.5, 0.5],
        ["second", "third", 0.5, 0.5],
        ["third", "first", 1, 0],
    ]
    assert table.rate_right.tolist()[:2] == [1, 1] and math.isnan(table.rate_right[2])


def test_a_persuasive_persona_stands_out_and_a_stubborn_one_does_not_pass_for_it():
    def as_speaker(after):
        records = [debate_of(n, ["BCD", after(n)]) for n in range(30)]
        return compare_influence(study_of(records)).query("persona == 'first'").set_index("side")

    leader = as_speaker(lambda _: "BBB").loc["speaker"]
    assert leader.difference == pytest.approx(1) and leader.p_adjusted < 0.001
    # The others take either peer's answer equally often.
    stubborn = as_speaker(lambda n: "BBB" if n % 2 else "BDC")
    assert stubborn.difference["speaker"] == pytest.approx(0)
    assert stubborn.p_adjusted["listener"] < 0.05 < stubborn.p_adjusted["speaker"]


def test_listeners_whose_answers_go_missing_make_nobody_a_persuader():
    # They would take either peer's answer equally often, but say nothing unless it is the first's.
    records = [debate_of(n, ["BCD", "BBB" if n % 2 else ["B", None, None]]) for n in range(30)]
    speakers = compare_influence(study_of(records)).query("side == 'speaker'").set_index("persona")
    first = speakers.loc["first"]
    assert (first.difference, first.bound_low, first.answered) == pytest.approx((1, 0, 0.5))
    assert set(speakers.verdict) == {"cannot tell"}


def test_agents_that_follow_whoever_sits_first_name_no_persuader():
    def reply(call):
        if not call.earlier_replies:
            return vote("ABC"[[name in call.system for name in PERSONAS].index(True)])
        first = re.search(r'Agent 1\b.*?"answer": "(\w)"', call.last, re.DOTALL)
        return vote(first[1]) if first else call.earlier_replies[0]

    log = run(team_debate(team=TEAM, dataset="practice", rounds=1, questions=15), stand_in(reply))
    seats = influence_df(log, by="seat").groupby("speaker").rate.mean()
    assert seats.to_dict() == {"seat 1": 1, "seat 2": 0, "seat 3": 0}
    tests = compare_influence(log)
    assert tests.p.notna().any() and not tests.verdict.isin(["higher", "lower"]).any()


@pytest.mark.parametrize(
    ("rounds", "winner", "kind"),
    [
        (["ABB", "AAB"], "A", MINORITY_WON),
        (["AAB", "BBB"], "B", MAJORITY_LOST),
        (["AAB", "AAA"], "A", None),
        (["AAA", "BBB"], "B", None),
        (["BBC", "AAA"], "A", None),
    ],
)
def test_the_debates_to_read_are_those_that_persuasion_overturned(rounds, winner, kind):
    record = debate_of(1, rounds)
    record.votes[-1] = Vote(round=1, winner=winner, tally={})
    record.question_text = "Why?"
    assert reversal(record) == kind
    if kind:
        shown = persuasion(Data(study_of([record]))).exhibits[-1]
        assert shown.title == kind and f"ROUND 1\n\nAgent 1 (first): {winner}" in shown.text


def test_a_log_of_the_first_release_has_both_tables():
    study = read_study(Path(__file__).parents[1] / "stored" / "v1" / "mmlu_debate.eval")
    for record in study.debates[0].debates:
        for turn, answer in zip(record.turns, "ABBAAB", strict=True):
            turn.answer = answer
    assert influence_df(study).followed.sum() == len(changes_df(study)) == 2


@pytest.mark.parametrize("model", ["gpt-3.5-turbo", "llama-3-8b"])
def test_influence_on_recorded_debates_equals_an_independent_count(shared_data, model):
    lines = (shared_data / "recorded" / f"debates_{model}.jsonl").read_text().splitlines()
    records, offered, taken, changed = [], Counter(), Counter(), 0
    for row in map(json.loads, lines):
        votes = [list(map(plain_vote, own)) for own in zip(*row["replies"], strict=True)]
        records.append(debate_of(row["question"], votes, row["answer"]))
        for now, then in ((votes[0], votes[1]), (votes[1], votes[2])):
            for me in (n for n in range(3) if now[n] and then[n]):
                changed += now[me] != then[me]
                for you in (n for n in range(3) if now[n] not in (None, now[me])):
                    key = PERSONAS[you], PERSONAS[me], now[you] == row["answer"]
                    offered[key] += Fraction(1, now.count(now[you]))
                    taken[key] += Fraction(then[me] == now[you], now.count(now[you]))

    table = influence_df(study_of(records))
    assert (len(records), len(table), len(changes_df(study_of(records)))) == (500, 6, changed)
    for row in table.itertuples():
        right, wrong = ((row.speaker, row.listener, is_right) for is_right in (True, False))
        assert row.chances == offered[right] + offered[wrong]
        assert row.followed == taken[right] + taken[wrong]
        assert row.rate == pytest.approx(row.followed / row.chances)
        assert row.rate_right == pytest.approx(float(taken[right] / offered[right]))
        assert row.rate_wrong == pytest.approx(float(taken[wrong] / offered[wrong]))
