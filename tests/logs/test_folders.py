"""A folder as it really looks: retries, copies, failures and other people's logs."""

import shutil

import pytest
from inspect_ai import Task, eval_retry, task_with
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from support.respondents import first_option, made_up_instrument, vote
from support.stand_in import run, stand_in

from inspect_persona import InputError, Persona, big_five, history_attack, mmlu_debate
from inspect_persona import debate as debate_solver
from inspect_persona._core.records import FORMAT_VERSION
from inspect_persona.analysis import (
    AnalysisWarning,
    compare_teams,
    debates_df,
    history_attack_df,
    profiles_df,
    read_study,
    traits_df,
    turns_df,
)


def guess(call):
    return vote(call.random.choice("ABCD"))


def debate(**arguments):
    return mmlu_debate(**({"dataset": "practice", "questions": 4, "rounds": 0} | arguments))


def test_nothing_counts_twice_and_what_is_left_out_is_said(tmp_path):
    folder, model = tmp_path / "logs", stand_in(guess)
    first = run(debate(team="none"), model)
    run(debate(team="none", runs=2), model)
    shutil.copy(first.location, folder / "copy.eval")
    run(Task([Sample("Hello")], name="theirs"), model)
    (folder / "broken.eval").write_bytes(b"not a log")
    with pytest.warns(AnalysisWarning):
        table = debates_df(folder)
    notes = " ".join(table.attrs["notes"])
    assert table.groupby("run").size().to_dict() == {1: 4, 2: 4}
    assert "4 sample(s) of copy.eval" in notes and "theirs" in notes and "broken.eval" in notes


def test_a_failed_question_is_missing_until_its_retry_supplies_it(tmp_path):
    doomed = [debate().dataset[0].input]

    def flaky(call):
        if doomed and doomed[0] in call.last:
            raise RuntimeError("The provider fell over.")
        return guess(call)

    log = run(debate(), stand_in(flaky))
    with pytest.warns(AnalysisWarning, match="1 of the 4 samples"):
        assert len(debates_df(log)) == 3
    doomed.clear()
    eval_retry(log, log_realtime=False)
    with pytest.warns(AnalysisWarning):
        table = debates_df(tmp_path / "logs")
    assert len(table) == 4 and not any("failed" in note for note in table.attrs["notes"])


def test_unlike_conditions_of_one_team_are_never_pooled(tmp_path):
    model = stand_in(guess)
    run(debate(team="none"), model)
    run(debate(team="none", agents=5), model)
    run(debate(team="none"), model, temperature=1.0)
    run(debate(team="none"), stand_in(guess))
    table = debates_df(tmp_path / "logs")
    assert set(table.team) == {"none"}
    assert table.groupby(["model", "condition"]).size().tolist() == [4] * 4
    assert set(table.condition) == {"none", "none (agents=5)", "none (temperature=1.0)"}
    assert len(compare_teams(tmp_path / "logs")) == 3


def test_two_prompts_under_one_name_stay_apart():
    model, short = stand_in(first_option), made_up_instrument(1, 2)
    personas = [Persona(name="sage", prompt=prompt) for prompt in ("Be wise.", "Be terse.")]
    logs = [run(big_five(instrument=short, persona=persona), model) for persona in personas]
    assert traits_df(logs).condition.nunique() == 2
    assert logs[0].samples, "reading a log must not empty it"


def test_teams_that_met_other_questions_are_not_silently_paired():
    model = stand_in(guess)
    logs = [run(debate(team="none"), model), run(debate(team="same", questions=6), model)]
    with pytest.warns(AnalysisWarning, match="did not meet the same questions"):
        row = compare_teams(logs).iloc[0]
    assert (row.team, row.baseline, row.questions, row.unpaired) == ("same", "none", 4, 2)


def test_teams_that_always_agree_differ_by_nothing():
    model = stand_in(lambda _: vote("A"))
    study = read_study([run(debate(team=team), model) for team in ("none", "same", "different")])
    table = compare_teams(study, baseline="same")
    assert table.team.tolist() == ["none", "different"]
    assert table[["difference", "p", "p_adjusted"]].to_numpy().tolist() == [[0, 1, 1]] * 2


def test_a_newer_record_asks_for_an_upgrade(tmp_path):
    log = read_eval_log(run(debate(), stand_in(guess)).location)
    log.samples[0].store["inspect_persona:debate"]["version"] = FORMAT_VERSION + 1
    write_eval_log(log, tmp_path / "newer.eval")
    with pytest.raises(InputError, match=r"newer\.eval: .*upgrade inspect-persona"):
        turns_df(tmp_path / "newer.eval")


def test_a_path_without_logs_is_an_error_and_a_table_without_rows_keeps_its_columns(tmp_path):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match="give a log or a folder"):
            traits_df(path)
    assert traits_df(run(debate(), stand_in(guess)))["mean"].empty


def test_a_retry_after_an_edit_pools_nothing(tmp_path):
    prompt, items = tmp_path / "sage.txt", tmp_path / "items.csv"
    prompt.write_text("Be wise.")
    items.write_text("text,trait,key\nI go on.,grit,+\n")

    def fails_once(call):
        if len(model.api.calls) == 2:
            raise RuntimeError("The provider fell over.")
        return "A"

    model = stand_in(fails_once)
    task = big_five(instrument=str(items), persona=str(prompt))
    log = run(task, model, epochs=2, max_samples=1)
    prompt.write_text("Be terse.")
    (retried,) = eval_retry(log, log_realtime=False)
    assert retried.status == "error" and "run the task afresh" in retried.error.message
    assert traits_df(retried.location).groupby("condition").size().tolist() == [1, 1]


def test_a_retry_after_a_corrected_answer_key_pools_nothing(tmp_path):
    table = tmp_path / "questions.csv"

    def write(key):
        table.write_text("question,A,B,answer\n" + "".join(f"Q{n}?,x,y,{key}\n" for n in range(3)))

    def fails_once(call):
        if len(model.api.calls) == 1:
            raise RuntimeError("The provider fell over.")
        return vote("A")

    write("A")
    model = stand_in(fails_once)
    log = run(debate(dataset=str(table), questions=3, agents=1), model)
    write("B")
    eval_retry(log, log_realtime=False)
    with pytest.warns(AnalysisWarning):
        by_condition = debates_df(tmp_path / "logs").groupby("condition").correct
    assert sorted(zip(by_condition.size(), by_condition.mean(), strict=True)) == [(2, 1), (3, 0)]


def test_a_renamed_task_is_still_known_for_what_it_is():
    task = task_with(history_attack(instrument=made_up_instrument(1, 2)), name="mine")
    log = run(task, stand_in(first_option))
    assert len(history_attack_df(log)) == 1 and profiles_df(log).empty


def test_users_questions_are_paired_by_content_and_not_by_number():
    model = stand_in(guess)
    logs = [
        run(
            Task(
                [Sample(f"{team}?", choices=["x", "y"], target="y")],
                solver=debate_solver(team, rounds=0),
            ),
            model,
        )
        for team in ("none", "same")
    ]
    assert debates_df(iter(logs)).target.tolist() == ["B", "B"]
    with pytest.warns(AnalysisWarning, match="did not meet the same questions"):
        assert compare_teams(logs).questions.item() == 0
