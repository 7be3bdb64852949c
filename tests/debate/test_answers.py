"""Debates on numbers, short texts and open questions."""

import json
import math
from pathlib import Path

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.scorer import answer, includes, match
from support.reports import findings, parts_of
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import debate, debate_scorer, team_debate
from inspect_persona.analysis import compare_teams, debates_df, read_study, turns_df, variety_df

V1_LOG = Path(__file__).parents[1] / "stored" / "v1" / "mmlu_debate.eval"


def run_with(task, *replies):
    roles = {f"agent{n}": stand_in(lambda _, r=r: r) for n, r in enumerate(replies, 1)}
    return run(task, stand_in(lambda _: "", "nobody"), model_roles=roles)


def test_equal_numbers_pool_their_votes(tmp_path):
    file = tmp_path / "sums.csv"
    file.write_text('question,answer\nHow much?,"1,250"\n')
    replies = ['{"answer": "1,250"}', "So she earns $1250.00.", r"\boxed{1250}", "7", "7"]
    log = run_with(team_debate(dataset=file, agents=5, rounds=0), *replies)
    assert turns_df(log).answer.tolist() == ["1250"] * 3 + ["7"] * 2
    assert turns_df(log).text.tolist() == replies and metrics_of(log)["accuracy"] == 1
    assert read_study(log).debates[0].debates[0].question_text == "How much?"


def test_equal_formulas_pool_their_votes_and_a_near_one_is_wrong():
    sample = Sample("Expand.", target=r"x^2 + 2 \cdot x + 1")
    task = Task([sample], solver=debate(agents=4, rounds=0), scorer=debate_scorer())
    given = ("x^3 + 2x + 1", "1 + 2x + x^2", "x^2 + 1 + 2x", "7")
    log = run_with(task, *(json.dumps({"answer": each}) for each in given))
    assert turns_df(log).correct.tolist() == [False, True, True, False]
    assert debates_df(log)[["correct", "tied"]].iloc[0].tolist() == [True, False]


def test_any_accepted_text_is_right():
    task = Task(
        [Sample("Who?", target=["Mark Twain", "Clemens"])],
        solver=debate(rounds=0),
        scorer=debate_scorer(),
    )
    log = run_with(task, '{"answer": "clemens."}', '{"answer": "Clemens"}', '{"answer": "Poe"}')
    assert (
        turns_df(log).correct.tolist() == [True, True, False] and metrics_of(log)["accuracy"] == 1
    )


@pytest.mark.parametrize(
    ("question", "target", "given", "scorer"),
    [
        ("How many?", "1250", "1,250", match(numeric=True)),
        ("How many? End with ANSWER: and the number.", "18", "18.0", answer("line")),
        ("Which band?", "The Beatles", "The Beatles", includes()),
    ],
)
def test_the_solver_works_with_a_tasks_own_scorer(question, target, given, scorer):
    task = Task([Sample(question, target=target)], solver=debate(rounds=0), scorer=scorer)
    right, wrong = (json.dumps({"answer": each}) for each in (given, "3"))
    scores = [run_with(task, wrong, reply, reply).samples[0].scores for reply in (right, wrong)]
    assert [
        score.as_float() if score.value not in ("C", "I") else score.value == "C"
        for own in scores
        for score in own.values()
    ] == [1, 0]


def test_a_users_function_reads_the_answers():
    solver = debate(
        rounds=0, answers=lambda reply: reply.split()[-1], prompts={"format": "End with it."}
    )
    task = Task([Sample("Move?", target="Nf3")], solver=solver, scorer=debate_scorer())
    assert debates_df(run_with(task, "Play Nf3", "I say Nf3", "e4")).answer.item() == "Nf3"


def drafter(call):
    """Drafts that share one of their three words at first, and all of them later."""
    if "final answer" in call.last:
        return "The plan."
    return "we all agree" if call.earlier_replies else f"idea x{call.config.seed}"


@pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")
def test_an_open_debate_ends_in_the_writers_text_and_has_variety_but_no_accuracy():
    model = stand_in(drafter)
    logs = [
        run(team_debate(dataset="creative", team=t, questions=2, rounds=1), model)
        for t in ("none", "same")
    ]
    assert logs[0].samples[0].output.completion == "The plan."
    # The viewer would show Inspect's mark for no answer as a red "N".
    assert logs[0].samples[0].scores["debate_scorer"].value == "open"
    assert "JSON" not in model.api.calls[0].last
    assert metrics_of(logs[0])["calls"] == 7 and "accuracy" not in metrics_of(logs[0])
    assert metrics_of(logs[0])["na_rate"] == 0
    assert variety_df(logs[0]).variety.tolist() == pytest.approx([2 / 3, 0])
    assert debates_df(logs).correct.isna().all() and set(debates_df(logs).answer) == {"The plan."}
    row = compare_teams(logs).iloc[0]
    assert math.isnan(row.difference) and "judge_debates" in row.note
    assert compare_teams(logs, "calls").difference.item() == 0
    study = read_study(logs)
    assert "was 0.67 (0.67 to 0.67) in round 0" in findings(parts_of(study)["debate"])


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_version_1_log_gives_its_texts_from_the_transcript(in_memory):
    log = read_eval_log(V1_LOG, resolve_attachments=True)
    generated = [
        event.output.completion.strip()
        for sample in log.samples
        for event in sample.events
        if event.event == "model"
    ]
    log.location = ""
    turns = turns_df(log if in_memory else V1_LOG)
    assert len(turns) == 12 and all(text.strip() in generated for text in turns.text)
    assert turns.saw.tolist()[:6] == [(), (), (), (2, 3), (1, 3), (1, 2)]
