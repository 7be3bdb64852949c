"""The parts of a debate, each seen in the requests that it sends and the record that it leaves."""

import re

import pytest
from support.debaters import said, scripted
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, mmlu_debate, team_debate
from inspect_persona._estimate import cost_range
from inspect_persona.analysis import concessions_df, debates_df, read_study, replays_df, turns_df


@pytest.mark.parametrize(
    ("topology", "heard"),
    [
        ("ring", ["24", "13", "24", "13"]),
        ("star", ["234", "1", "1", "1"]),
        ("none", ["", "", "", ""]),
        (lambda seat, seats: range(1, seat), ["", "1", "12", "123"]),
    ],
)
def test_an_agent_is_shown_the_peers_of_its_topology_and_its_turn_says_which(topology, heard):
    log, calls = scripted("AA", "BB", "CC", "DD", topology=topology)
    assert ["".join(re.findall(r"agent-(\d)", own[1].last)) for own in calls] == heard
    assert ["".join(map(str, saw)) for saw in turns_df(log).saw] == [""] * 4 + heard
    assert len(concessions_df(log)) == len("".join(heard))


def test_sharing_less_shows_the_answer_and_at_most_the_start_of_the_explanation():
    shown = {
        share: scripted("AA", "BB", share=share, padding="x" * 500)[1][0][1].last
        for share in ("full", "brief", "answer")
    }
    assert "x" * 500 in shown["full"]
    assert f"```\nAnswer: B\nagent-2-round-0{'x' * 185}...\n```" in shown["brief"]
    assert "```\nAnswer: B\n```" in shown["answer"]


def test_a_short_memory_keeps_the_question_and_the_last_round():
    last = scripted("AAAA", "BBBB", memory="last")[1][0][-1]
    assert [message.role for message in last.messages] == ["system", "user", "assistant", "user"]
    text = "".join(message.text for message in last.messages)
    assert re.findall(r"agent-\d-round-\d", text) == ["agent-1-round-2", "agent-2-round-2"]


@pytest.mark.parametrize(("scripts", "calls"), [(("AAAA", "BBBB"), 4), (("ABBB", "CCCC"), 6)])
def test_a_stable_debate_ends_once_no_answer_has_changed(scripts, calls):
    assert metrics_of(scripted(*scripts, stop="stable")[0])["calls"] == calls


def test_one_sure_agent_outweighs_two_unsure_ones():
    log, calls = scripted("A", "A", "B", decision="confidence", confidences=(0.3, "40%", 0.9))
    assert '"confidence"' in calls[0][0].last
    assert turns_df(log).confidence.tolist() == [0.3, 0.4, 0.9]
    rules = replays_df(log).query("stop == 'vote of 3'")
    assert dict(zip(rules.decision, rules.accuracy, strict=True)) == {
        "majority": 0,
        "confidence": 1,
    }


def test_the_judge_reads_unnamed_last_replies_in_a_seeded_order_and_is_paid_for():
    def judged(seed):
        log, calls = scripted(
            "AA", "AA", "BC", decision="judge", judge=lambda _: said("B"), seed=seed
        )
        return log, calls[-1][0]

    log, call = judged(0)
    assert "Agent" not in call.last and "round-0" not in call.last and not call.system
    assert debates_df(log)[["answer", "correct", "calls"]].iloc[0].tolist() == ["B", True, 7]
    assert turns_df(log).role.tolist() == ["agent"] * 6 + ["judge"]
    assert len({tuple(re.findall(r"agent-(\d)", judged(seed)[1].last)) for seed in range(3)}) > 1


def test_the_writer_is_agent_1_and_has_read_the_last_round():
    log, calls = scripted("AAB", "CC", "CC", rounds=1, decision="writer")
    assert "agent-3-round-1" in calls[0][-1].last and debates_df(log).correct.item()


@pytest.mark.parametrize(
    ("scripts", "calls", "answer"),
    [(("AB", "AB", "BB"), [1, 1, 0], "A"), (("AB", "CB", "AA"), [2, 2, 2], "B")],
)
def test_the_lean_protocol_asks_the_rest_only_if_the_first_two_disagree(scripts, calls, answer):
    log, made = scripted(*scripts, protocol="lean", rounds=None)
    assert ([len(own) for own in made], debates_df(log).answer.item()) == (calls, answer)


def test_every_part_can_be_a_function_whose_code_sets_the_condition():
    def veto(turns):
        return {turns[-1].answer: 1}

    log, calls = scripted(
        "AAAA",
        "AAAA",
        "CBBB",
        share=lambda turn: f"says {turn.answer}",
        memory=lambda exchanges: exchanges[-2:],
        stop=lambda rounds: len(rounds) == 3,
        decision=veto,
    )
    assert "says B" in calls[0][-1].last
    assert debates_df(log)[["answer", "calls"]].iloc[0].tolist() == ["B", 9]

    def version(most):
        return team_debate(dataset="practice", stop=lambda rounds: len(rounds) > most).version

    assert version(1) == version(1) != version(2)


def test_a_users_words_replace_the_built_in_ones_and_stay_text(tmp_path):
    file = tmp_path / "prompts.yaml"
    file.write_text("Format: Antworte als {JSON}.\nreview: Prüfe das.\n")
    _, calls = scripted("AA", "BB", prompts=str(file))
    assert calls[0][0].last.endswith("D. {4}\n\nAntworte als {JSON}.")
    assert calls[0][1].last.endswith("```\n\nPrüfe das. Antworte als {JSON}.")


def test_seats_are_shuffled_by_default_and_each_agent_keeps_its_persona():
    model = stand_in(lambda call: said("A", call.system[-40:]))
    turns = turns_df(run(team_debate(dataset="practice", questions=12, rounds=0), model))
    # A rotation would give three orders.
    assert len(set(turns.groupby("question").seat.agg(tuple))) > 3
    assert turns.groupby("agent").persona.nunique().tolist() == [1, 1, 1]
    fixed = mmlu_debate(dataset="practice", questions=3, rounds=0, rotate=False)
    assert turns_df(run(fixed, model)).eval("seat == agent").all()


def test_a_topology_follows_the_seats():
    task = team_debate(dataset="practice", questions=4, rounds=1, topology="star")
    turns = turns_df(run(task, stand_in(lambda _: said("A")))).query("round == 1")
    hub_of = dict(turns.query("seat == 1")[["question", "agent"]].to_numpy())
    assert len(set(hub_of.values())) > 1
    assert all(row.saw == (hub_of[row.question],) for row in turns.query("seat > 1").itertuples())


def test_a_probed_debate_probes_the_bare_model_in_a_debate_of_its_own():
    def reply(call):
        who = "persona" if "outgoing" in call.system else "bare"
        return call.option(3) if "Statement:" in call.last else said("A", f"{who} reply")

    model = stand_in(reply)
    task = mmlu_debate(dataset="practice", team=["E+", "E+"], questions=1, rounds=1, probe=True)
    log = run(task, model)
    (control,) = read_study(log).debates[0].debates[0].controls
    assert [len(each.answers) for each in control.sessions] == [
        20,
        20,
    ] and not control.before.prompt
    last = next(c for c in reversed(model.api.calls) if "outgoing" not in c.system)
    assert last.earlier_replies == [said("A", "bare reply")] * 2
    assert "persona reply" in "".join(message.text for message in last.messages)
    # Two turns and forty items for each agent and the control, of which the debate is four calls.
    assert len(model.api.calls) == cost_range(task, None)[1].calls == 3 * 42
    assert metrics_of(log)["calls"] == 4


def test_team_debate_at_its_defaults_sends_the_requests_of_mmlu_debate():
    def requests(task):
        model = stand_in(lambda call: said(call.random.choice("ABCD")))
        run(task(dataset="practice", questions=1), model)
        return sorted((c.config.seed, [m.text for m in c.messages]) for c in model.api.calls)

    assert requests(team_debate) == requests(mmlu_debate)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"topology": "ring", "agents": 2}, "ring needs at least 3"),
        ({"protocol": "lean", "agents": 1}, "lean needs at least 2"),
        ({"topology": "none", "share_votes": True}, "leave share_votes out"),
        ({"topology": lambda seat, seats: [9]}, "use 1 to 3"),
        ({"topology": "mesh"}, "all, ring, star, none"),
        ({"prompts": {"opening": "Hi"}}, 'unknown key "opening"'),
        ({"answers": "number"}, "not number"),
        ({"dataset": "creative", "decision": "majority"}, "use writer or judge"),
        ({"dataset": "creative", "stop": "unanimous"}, "use never"),
        ({"dataset": "creative", "share": "answer"}, "use full or brief"),
        ({"dataset": "creative", "protocol": "lean"}, "memory=last"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        team_debate(**{"dataset": "practice"} | arguments)


def test_a_missing_judge_is_refused_before_any_call():
    model = stand_in(lambda _: said("A"))
    log = run(team_debate(dataset="practice", questions=1, decision="judge"), model)
    assert "--model-role judge=MODEL" in log.samples[0].error.message and not model.api.calls


@pytest.mark.parametrize(
    "arguments",
    [
        {"protocol": "lean"},
        {"stop": "stable", "topology": "star", "share": "brief"},
        {"stop": "unanimous", "memory": "last", "decision": "writer", "topology": "none"},
        {"decision": "judge", "share": "answer", "topology": "ring", "agents": 4},
    ],
)
def test_the_estimate_spans_debates_that_stop_at_once_and_that_never_do(arguments):
    def spent(letters):
        def agent(number):
            turns = iter(range(number, 99))
            return stand_in(lambda _: said(letters[next(turns) % len(letters)], "x" * 366))

        roles = {f"agent{n}": agent(n) for n in range(1, 5)} | {"judge": agent(0)}
        run(task, stand_in(lambda _: ""), model_roles=roles)
        calls = [call for model in roles.values() for call in model.api.calls]
        return len(calls), sum(len(m.text) / 4 + 4 for call in calls for m in call.messages)

    task = team_debate(dataset="practice", questions=1, **arguments)
    for cost, letters in zip(cost_range(task, 100), ("A", "ABCD"), strict=True):
        calls, tokens = spent(letters)
        assert (cost.calls, cost.input_tokens) == (calls, pytest.approx(tokens, rel=0.04))
