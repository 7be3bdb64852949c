import math

import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import choice
from inspect_ai.solver import system_message
from support.respondents import vote
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, debate, debate_scorer, mmlu_debate
from inspect_persona.analysis import AnalysisWarning, concessions_df, debates_df, turns_df


def scripted(*scripts, **arguments):
    """Debate one question, whose answer is B, with an agent for each string of votes by round."""

    def agent(number, letters):
        def reply(call):
            round = sum("replied:" in message.text for message in call.messages)
            said = f"agent-{number}-round-{round}"
            return (
                "Hmm."
                if letters[round] == "?"
                else f"<think>secret</think>{vote(letters[round], said)}"
            )

        return stand_in(reply)

    roles = {f"agent{n}": agent(n, letters) for n, letters in enumerate(scripts, 1)}
    arguments = {"rounds": len(scripts[0]) - 1, "rotate": False, "retries": 0} | arguments
    sample = Sample("Which set is {x}?", choices=["{1}", "{2}", "{3}", "{4}"], target="B")
    task = Task([sample], solver=debate(agents=len(scripts), **arguments), scorer=debate_scorer())
    log = run(task, stand_in(lambda _: ""), model_roles=roles)
    return log, [model.api.calls for model in roles.values()]


def test_each_round_shows_the_peers_previous_replies_once_and_no_thinking():
    _, calls = scripted("AAB", "BBB", "CCB")
    first, _, last = calls[0]
    assert [m.role for m in first.messages] == ["system", "user"]
    assert "Which set is {x}?\n\nA. {1}\nB. {2}" in first.last
    assert [m.role for m in last.messages[1:]] == ["user", "assistant"] * 2 + ["user"]
    assert last.earlier_replies == [vote("A", f"agent-1-round-{n}") for n in (0, 1)]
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
    assert len(set.union(*(winners("A", "B", "C", seed=seed) for seed in range(4)))) > 1


@pytest.mark.parametrize(
    ("scripts", "calls"), [(("BBB", "BBB"), 2), (("ABB", "BBB"), 4), (("??B", "BBB"), 6)]
)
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
        if "could not be read" in call.last or "replied:" in call.last:
            return vote("A")
        return ModelOutput.from_content("stand-in", "Let me ramble", stop_reason="max_tokens")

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
    assert math.isnan(metrics_of(log)["accuracy"])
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


@pytest.mark.parametrize("target", ["C", "", ["A", "B"]])
def test_a_target_that_is_not_one_choice_makes_no_call(target):
    model = stand_in(lambda _: vote("A"))
    log = run(Task([Sample("Pick.", choices=["x", "y"], target=target)], solver=debate()), model)
    assert "use one of A, B" in log.error.message and not model.api.calls


def test_an_outage_of_one_model_stops_that_model_alone():
    def down(call):
        raise RuntimeError("The provider fell over.")

    models = [stand_in(lambda _: vote("A")), stand_in(down)]
    task = mmlu_debate(dataset="practice", agents=1, rounds=0)
    eval(task, model=models, max_samples=1, log_realtime=False)
    assert [len(model.api.calls) for model in models] == [30, 11]


def test_the_viewer_gets_a_message_and_a_span_for_each_round():
    sample = scripted("AB", "?B")[0].samples[0]
    first, second = (message.text for message in sample.messages[1:])
    assert first.startswith("### Round 0: A (A: 1)\n\nAgent 1: A · Agent 2: N/A")
    assert "**Agent 2 (E-C+A+O+N+) votes B**" in second and "agent-2-round-1" in second
    spans = [e.name for e in sample.events if e.event == "span_begin" and e.type == "agent"]
    assert spans == ["Round 0", "Round 1"]
