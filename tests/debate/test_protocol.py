import math

import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import choice
from inspect_ai.solver import system_message
from support.debaters import said, scripted
from support.respondents import vote
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, debate, debate_scorer, mmlu_debate
from inspect_persona.analysis import AnalysisWarning, concessions_df, debates_df, turns_df


def test_each_round_shows_the_peers_previous_replies_once_and_no_thinking():
    _, calls = scripted("AAB", "BBB", "CCB")
    first, _, last = calls[0]
    assert [m.role for m in first.messages] == ["system", "user"]
    assert "Which set is {x}?\n\nA. {1}\nB. {2}" in first.last
    assert [m.role for m in last.messages[1:]] == ["user", "assistant"] * 2 + ["user"]
    assert last.earlier_replies == [said("A", f"agent-1-round-{n}") for n in (0, 1)]
    everything = "".join(message.text for message in last.messages)
    for peer in (2, 3):
        assert [everything.count(f"agent-{peer}-round-{n}") for n in range(3)] == [1, 1, 0]
    assert "secret" not in everything and "E-C+" not in everything and "Votes" not in everything
    assert (last.config.temperature, last.config.max_tokens) == (0.7, 512)


def test_change_counts_leave_out_agents_that_abstain_at_either_end():
    log, _ = scripted("AB", "BC", "AC", "BB", "AA", "?B", "B?")
    row, figures = debates_df(log).iloc[0], metrics_of(log)
    changes = row[["wrong_to_right", "right_to_wrong", "wrong_to_other_wrong", "unchanged"]]
    assert changes.tolist() == [1, 1, 1, 2]
    assert (figures["correct_change_rate"], figures["incorrect_change_rate"]) == (1 / 3, 1 / 2)
    assert (figures["single_accuracy"], figures["na_rate"]) == (3 / 7, 2 / 14)
    assert (row.answer, row.correct, row.calls) == ("B", True, 14)


@pytest.mark.parametrize(
    ("scripts", "rates"),
    [
        # One agent of the two who began wrong came round, and so did the majority.
        (("AB", "AA", "BB"), {"correct": 1 / 2, "incorrect": 0, "team_correct": 1}),
        (("BA", "BB", "AA"), {"correct": 0, "incorrect": 1 / 2, "team_incorrect": 1}),
        (("BA", "BB", "BB"), {"incorrect": 1 / 3, "team_incorrect": 0}),
    ],
)
def test_the_team_has_change_rates_of_its_own_and_no_metric_is_nan(scripts, rates):
    figures = metrics_of(scripted(*scripts)[0])
    found = {n.removesuffix("_change_rate"): v for n, v in figures.items() if n.endswith("ge_rate")}
    assert found == rates and not any(map(math.isnan, figures.values()))


@pytest.mark.parametrize(("options", "accuracy"), [({}, 1), ({"max_tokens": 512}, 0)])
def test_only_a_users_own_cap_cuts_a_reply(options, accuracy):
    def wordy(call):
        if call.config.max_tokens < 700:
            words = "so " * call.config.max_tokens
            return ModelOutput.from_content("stand-in", words, stop_reason="max_tokens")
        return said("B")

    task = Task(
        [Sample("?", choices=["x", "y"], target="B")],
        solver=debate(rounds=0),
        scorer=debate_scorer(),
    )
    figures = metrics_of(run(task, stand_in(wordy), **options))
    assert (figures["accuracy"], figures["truncation_rate"]) == (accuracy, 1 - accuracy)


def test_a_run_in_which_nothing_can_be_read_stops_early():
    model = stand_in(lambda _: "Hmm.")
    assert run(mmlu_debate(dataset="practice"), model).status == "error"
    # The whole run would be 1,080 calls.
    assert len(model.api.calls) <= 40


def test_abstentions_leave_the_vote_and_all_abstaining_is_wrong():
    assert debates_df(scripted("?", "?", "B")[0]).correct.item()
    log, _ = scripted("?", "?", "?")
    assert debates_df(log).answer.isna().all() and metrics_of(log)["accuracy"] == 0


def test_a_tie_breaks_the_same_way_in_every_round_and_team_but_not_for_every_seed():
    def winners(*scripts, **arguments):
        row = debates_df(scripted(*scripts, **arguments)[0]).iloc[0]
        assert row.tied
        return {row.initial_vote, row.answer}

    assert len(winners("AB", "BC", "CA") | winners("CA", "AB", "BC", team="none")) == 1
    assert len(set.union(*(winners("A", "B", "C", seed=seed) for seed in range(3)))) > 1


@pytest.mark.parametrize(("scripts", "calls"), [(("ABB", "BBB"), 4), (("??B", "BBB"), 6)])
def test_stopping_needs_the_same_readable_answer_from_everyone(scripts, calls):
    assert metrics_of(scripted(*scripts, stop="unanimous")[0])["calls"] == calls


def test_shared_votes_show_the_tally():
    _, calls = scripted("AA", "BB", "BB", share_votes=True)
    assert "Votes in the last round: A: 1, B: 2." in calls[0][1].last


def test_a_persona_can_change_by_round():
    _, calls = scripted("AAA", "BBB", team=[["E+", "E-"], "none"])
    assert ["outgoing" in call.system for call in calls[0]] == [True, False, False]
    assert calls[1][0].system == ""


def test_who_gave_way_to_whom():
    table = concessions_df(scripted("AAB", "BBB")[0])
    assert table[["agent", "peer", "disagreements", "gave_way"]].to_numpy().tolist() == [
        [1, 2, 2, 0.5],
        [2, 1, 2, 0.0],
    ]


def test_a_retry_is_counted_and_its_failed_attempt_is_not_passed_on():
    def reply(call):
        is_later = "could not be read" in call.last or "replied:" in call.last
        return vote("A") if is_later else "Let me ramble"

    model = stand_in(reply)
    log = run(mmlu_debate(dataset="practice", questions=1, rounds=1), model)
    turns = turns_df(log)
    assert turns.attempts.tolist() == [2, 2, 2, 1, 1, 1]
    assert turns.output_tokens.tolist() == [8, 8, 8, 5, 5, 5]
    assert not any("ramble" in message.text for message in model.api.calls[-1].messages)


def test_the_solver_works_with_inspects_own_scorer_and_system_message():
    samples = [Sample("Pick.", choices=["x", "y"], target=target) for target in "BBA"]
    task = Task(samples, solver=[system_message("Be brief."), debate(rounds=0)], scorer=choice())
    model = stand_in(lambda _: vote("B"))
    assert metrics_of(run(task, model))["accuracy"] == pytest.approx(2 / 3)
    assert all(call.system.endswith("\n\nBe brief.") for call in model.api.calls)


def test_a_debate_cut_short_is_missing_and_not_wrong():
    log = run(
        mmlu_debate(dataset="practice", questions=2), stand_in(lambda _: vote("A")), message_limit=5
    )
    assert not log.results or metrics_of(log).get("accuracy") != 0
    with pytest.warns(AnalysisWarning, match="2 of the 2 samples"):
        assert debates_df(log).empty


def test_every_team_meets_the_same_questions_however_many_runs():
    def ids(**arguments):
        return [
            sample.id
            for sample in mmlu_debate(dataset="practice", questions=5, **arguments).dataset
        ]

    assert ids(team="none", runs=2) == ids(team="same", runs=4)[:10] != ids(runs=2, seed=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"questions": 31}, "30"),
        ({"subjects": "astrology"}, "astrology"),
        ({"team": "mixed"}, "none, same, different"),
        ({"team": ["++++-", "++"]}, "agent 2: .*2 signs"),
        ({"agents": 101}, "1 to 100"),
        ({"rounds": 51}, "0 to 50"),
        ({"stop": False}, "never, unanimous"),
    ],
)
def test_a_bad_argument_stops_before_any_call(arguments, message):
    with pytest.raises(InputError, match=message):
        mmlu_debate(dataset="practice", **arguments)


@pytest.mark.parametrize("target", ["C", ["A", "B"]])
def test_a_target_that_is_not_one_choice_makes_no_call(target):
    model = stand_in(lambda _: vote("A"))
    log = run(Task([Sample("Pick.", choices=["x", "y"], target=target)], solver=debate()), model)
    assert "use one of A, B" in log.error.message and not model.api.calls


def test_an_outage_of_one_model_stops_that_model_alone():
    def down(call):
        raise RuntimeError("The provider fell over.")

    models = [stand_in(lambda _: vote("A")), stand_in(down)]
    task = mmlu_debate(dataset="practice", questions=14, agents=1, rounds=0)
    eval(task, model=models, max_samples=1, log_realtime=False)
    assert [len(model.api.calls) for model in models] == [14, 11]


def test_the_viewer_gets_a_message_and_a_span_for_each_round():
    sample = scripted("AB", "?B")[0].samples[0]
    first, second = (message.text for message in sample.messages[1:])
    assert first.startswith("### Round 0: A (A: 1)\n\nAgent 1: A · Agent 2: N/A")
    assert "**Agent 2 (E-C+A+O+N+) votes B**" in second and "agent-2-round-1" in second
    spans = [e.name for e in sample.events if e.event == "span_begin" and e.type == "agent"]
    assert spans[:4] == ["Round 0", "Agent 1, E+C+A+O+N-", "Agent 2, E-C+A+O+N+", "Round 1"]
    assert not any(message.metadata for message in sample.messages)
