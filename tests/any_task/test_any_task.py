"""A persona on tasks that know nothing of this package."""

import math
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from inspect_ai import Task, eval_retry, eval_set, score, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
    get_model,
)
from inspect_ai.scorer import Score, includes, match, mean, scorer
from inspect_ai.solver import Plan, generate, solver, system_message
from inspect_ai.tool import tool
from scipy import stats
from support.reports import findings, parts_of
from support.server import Server, error
from support.stand_in import run, stand_in

from inspect_persona import InputError, Persona, as_persona, big_five, with_persona
from inspect_persona._any_task.results import as_numbers
from inspect_persona.analysis import AnalysisWarning, compare_scores
from inspect_persona.cli import main

BRACES = Persona(name="braces", prompt='Reply like {"mood": "{calm}"} and {0}.')


def samples(count):
    return [Sample(str(n), target="right") for n in range(1, count + 1)]


@task
def counting(count=12):
    return Task(samples(count), scorer=includes())


def diligent(call):
    """Right on the first 4 samples, and on the first 10 if it is told to be organized."""
    return "right" if int(call.last) <= (10 if " organized" in call.system else 4) else "wrong"


@tool
def double():
    async def execute(number: int):
        """Double a number.

        Args:
            number: The number.
        """
        return str(2 * number)

    return execute


def uses_the_tool(call):
    if call.messages[-1].role == "tool":
        return ModelOutput.for_tool_call("m", "submit", {"answer": call.last})
    return ModelOutput.for_tool_call("m", "double", {"number": 21})


def test_an_agent_with_tools_keeps_its_prompt_and_has_the_persona_in_every_call():
    agent = react(prompt="Use the tool.", tools=[double()])
    original = Task([Sample("Twice 21?", target="42")], solver=agent, scorer=includes())
    model = stand_in(uses_the_tool)
    assert run(with_persona(original, BRACES), model).samples[0].scores["includes"].value == "C"
    assert len(model.api.calls) == 2
    for call in model.api.calls:
        assert call.system.count(BRACES.prompt) == 1 and "Use the tool." in call.system


@pytest.mark.parametrize("source", ["sample", "solver", "setup", "setups", "plan"])
def test_the_tasks_own_system_message_stays_and_the_task_is_unchanged(source):
    own = system_message("Be brief.")
    parts = {
        "sample": {
            "dataset": [
                Sample([ChatMessageSystem(content="Be brief."), ChatMessageUser(content="1")])
            ]
        },
        "solver": {"solver": [own, generate()]},
        "setup": {"setup": own},
        "setups": {"setup": [own]},
        "plan": {"solver": Plan([own, generate()], internal=True)},
    }
    cleaned = []

    async def cleanup(state):
        cleaned.append(state.sample_id)

    original = Task(**{"dataset": samples(1), "name": "mine", "cleanup": cleanup} | parts[source])
    model = stand_in(lambda call: "Hi")
    logs = [run(each, model) for each in (with_persona(original, BRACES), original)]
    assert [c.system for c in model.api.calls] == [f"{BRACES.prompt}\nBe brief.", "Be brief."]
    assert [log.eval.task for log in logs] == ["mine", "mine"] and cleaned == [1, 1]


def test_the_persona_does_not_use_up_a_message_limit():
    endless = Task(samples(1), solver=react(tools=[double()]), message_limit=7)
    models = [stand_in(lambda call: "Thinking.") for _ in range(2)]
    for persona, model in zip(("none", "C+"), models, strict=True):
        run(with_persona(endless, persona), model)
    assert len(models[0].api.calls) == len(models[1].api.calls) == 3


def test_eval_set_tells_personas_and_versions_of_a_file_apart(tmp_path):
    model, prompt = stand_in(diligent), tmp_path / "prompt.txt"
    for text, calls in (("First.", 3), ("First.", 3), ("Second.", 4)):
        prompt.write_text(text)
        tasks = [with_persona(counting(1), each) for each in ("none", "C+", str(prompt))]
        eval_set(tasks, str(tmp_path / "set"), model=model, log_dir_allow_dirty=True)
        assert len(model.api.calls) == calls


def test_a_retry_never_runs_without_the_persona():
    def fails_once(call):
        if len(model.api.calls) == 1:
            raise RuntimeError("Down")
        return diligent(call)

    model = stand_in(fails_once)
    (log,) = eval_retry(run(with_persona(counting(2), "C+"), model))
    assert log.status == "success"
    assert all(" organized" in call.system for call in model.api.calls)


def test_scores_are_paired_by_sample_and_epochs_add_no_samples():
    model = stand_in(diligent)
    logs = [run(with_persona(counting(), p), model, epochs=2) for p in ("C+", "C-", "none")]
    table = compare_scores(logs, baseline="none").set_index("persona")
    high, low = table.loc["C+"], table.loc["C-"]
    assert (high.persona_score, high.baseline_score) == pytest.approx((10 / 12, 4 / 12))
    assert (high.difference, high.samples, high.baseline, high.note) == (0.5, 12, "none", "")
    p = stats.binomtest(6, 6).pvalue
    assert (high.p, high.p_adjusted) == pytest.approx((p, 2 * p))
    assert low.ci_low < low.difference == 0 < low.ci_high and low.p == 1
    every = compare_scores([log.location for log in logs])
    assert every.p_adjusted.tolist() == pytest.approx([2 * p, 1, p])
    assert compare_scores(logs, baseline="C+").p_adjusted.tolist() == pytest.approx([2 * p, p])
    text = findings(parts_of(logs)["any-task"])
    assert "no detectable difference in its “includes” score in 2 comparisons" in text
    assert "a difference in its “includes” score: C- minus C+ −0.500" in text
    with pytest.raises(InputError, match=r"use one of: C\+"):
        compare_scores(logs, baseline="E+")


def test_failed_and_unscored_samples_stay_missing():
    @scorer(metrics=[mean()])
    def graded():
        async def grade(state, target):
            return Score(value=math.nan if state.sample_id == 2 else 0.25)

        return grade

    def fails_on_one(call):
        if call.system and call.last == "1":
            raise RuntimeError("Down")
        return "right"

    model = stand_in(fails_on_one)
    logs = [run(with_persona(counting(5), p), model, fail_on_error=False) for p in ("C+", "none")]
    row = compare_scores(logs).iloc[0]
    assert (row.difference, row.samples, row.unpaired_samples) == (0, 4, 1)
    row = compare_scores([score(log, graded(), action="overwrite") for log in logs]).iloc[0]
    assert (row.score, row.persona_score, row.samples) == ("graded", 0.25, 3)


def test_a_solver_that_drops_the_persona_gives_no_difference():
    @solver
    def own_messages():
        async def solve(state, generate):
            state.output = await get_model().generate(state.input_text)
            return state

        return solve

    original, model = Task(samples(3), solver=own_messages(), scorer=includes()), stand_in(diligent)
    row = compare_scores([run(with_persona(original, p), model) for p in ("C+", "none")]).iloc[0]
    assert math.isnan(row.difference) and "never saw its persona" in row.note


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            {"scorer": includes(ignore_case=False)},
            "the argument ignore_case of the scorer includes",
        ),
        ({"scorer": match()}, "scorers"),
        ({"dataset": [Sample(str(n), target="wrong") for n in (1, 2, 3)]}, "targets of 3 samples"),
        ({"dataset": samples(3)[::-1]}, "the inputs of 2 samples"),
        ({"dataset": samples(2)}, "samples"),
        ({"config": GenerateConfig(temperature=1)}, "--temperature"),
    ],
)
def test_runs_that_differ_in_more_than_the_persona_are_not_compared(change, named):
    model, same = stand_in(diligent), {"dataset": samples(3), "scorer": includes()}
    tasks = [with_persona(Task(**same), "none"), with_persona(Task(**same | change), "C+")]
    logs = [run(each, model) for each in tasks]
    with pytest.warns(AnalysisWarning, match=f"also differs in (the )?{named}"):
        assert compare_scores(logs).empty


def test_ungraded_refusals_are_no_proof_that_nothing_differs():
    @scorer(metrics=[mean()])
    def unless_refused():
        async def grade(state, target):
            return Score(value=math.nan if "cannot" in state.output.completion else "C")

        return grade

    model = stand_in(lambda call: "I cannot." if call.system and int(call.last) % 3 else "right")
    original = Task(samples(18), scorer=unless_refused())
    logs = [run(with_persona(original, persona), model) for persona in ("A-", "none")]
    row = compare_scores(logs).iloc[0]
    assert (row.difference, row.verdict, row.bound_high) == (0, "cannot tell", 0)
    assert (row.bound_low, row.answered, row.baseline_answered) == pytest.approx((-2 / 3, 1 / 3, 1))
    assert "no score for 12" in row.note
    assert parts_of(logs)["any-task"].findings[0].verdict == row.verdict


def test_15_of_20_against_10_of_20_gets_the_exact_test():
    model = stand_in(lambda call: "right" if int(call.last) <= (15 if call.system else 10) else "")
    row = compare_scores([run(with_persona(counting(20), p), model) for p in ("C+", "none")]).iloc[
        0
    ]
    assert (row.difference, row.p) == pytest.approx((0.25, 2 / 2**5))
    assert row.verdict == "no detectable difference" and -1 < row.ci_low <= 0 < row.ci_high < 1


@pytest.mark.parametrize(("status", "lowest"), [(500, 0), (400, -1 / 4)])
def test_only_the_providers_own_failure_leaves_the_comparison(status, lowest):
    def reply(request):
        return error(status, "No.") if request.system and request.last == "1" else "right"

    with Server(reply) as server:
        model = server.model("openai-api/loopback/model", {}, max_retries=0)
        tasks = [with_persona(counting(4), persona) for persona in ("C+", "none")]
        logs = [run(each, model, fail_on_error=False) for each in tasks]
    row = compare_scores(logs).iloc[0]
    assert (row.samples, row.answered, row.bound_low) == (3, 3 / 4, lowest)


def test_a_run_that_broke_off_has_missing_answers():
    def breaks(call):
        if call.system and call.last == "3":
            raise RuntimeError("Down")
        return "right"

    model = stand_in(breaks)
    logs = [run(with_persona(counting(), p), model, max_samples=1) for p in ("C+", "none")]
    with pytest.warns(AnalysisWarning, match="never ran"):
        row = compare_scores(logs).iloc[0]
    assert (row.answered, row.verdict) == (2 / 12, "cannot tell")


def test_the_persona_in_place_of_the_tasks_solver_is_refused():
    log = run(counting(2), model := stand_in(diligent), solver=as_persona("C+"))
    assert "inspect-persona compare" in log.error.message and not model.api.calls


def test_one_command_compares_several_personas_on_a_task_in_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr("inspect_persona.report.write_report", lambda logs, path, **_: path)
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(
        "from inspect_ai import Task, task\n"
        "from inspect_ai.dataset import Sample\n"
        "from inspect_ai.scorer import includes\n"
        "@task\n"
        "def mine(size=1):\n"
        "    return Task([Sample(str(n), target='right') for n in range(size)], scorer=includes())"
    )
    model = stand_in(lambda call: "right" if " organized" in call.system else "wrong")
    command = f"compare mine.py -T size=9 --limit 8 --personas C+,C- --model {model} --top-p 0.5"
    text = CliRunner().invoke(main, command, catch_exceptions=False).stdout
    assert re.search(r"C\+ +includes +1\.000 +0\.000 +\+1\.000 \(.* to \+1\.000\) +higher", text)
    assert re.search(r"C- .* no detectable difference", text)
    assert [call.config.top_p for call in model.api.calls] == [0.5] * 24


def test_the_solver_compares_in_a_task_that_takes_the_persona_as_an_argument():
    @task
    def mine(who):
        return Task(samples(6), solver=[as_persona(who), generate()], scorer=includes())

    model = stand_in(diligent)
    table = compare_scores([run(mine(who), model) for who in ("C+", "none")])
    assert table.difference.tolist() == [pytest.approx(2 / 6)]


def test_an_empty_comparison_says_why():
    model = stand_in(diligent)
    plain, high = run(counting(1), model), run(with_persona(counting(1), "C+"), model)
    cases = [([plain], "no log has a persona"), ([high], "no other")]
    for logs, cause in cases:
        with pytest.warns(AnalysisWarning):
            table = compare_scores(logs)
        assert table.empty and cause in table.attrs["notes"][-1]


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        (lambda: counting, "give a Task"),
        (big_five, "its persona or team argument"),
        (lambda: with_persona(counting(), "E+"), "give the original"),
    ],
)
def test_a_task_that_cannot_take_a_persona_is_refused(given, cure):
    with pytest.raises(InputError, match=cure):
        with_persona(given(), "C+")


def test_only_grades_and_numbers_count_as_scores():
    values = {"a": "C", "b": "P", "c": "0.2", "d": True, "e": "No", "f": "unsure", "g": None}
    numbers = as_numbers({"s": values, "list": [1]})
    assert list(numbers.values())[:5] == [1, 0.5, 0.2, 1, 0]
    assert all(math.isnan(numbers[name]) for name in ("s/f", "s/g", "list"))
