"""A persona on tasks that know nothing of this package."""

import math
import re
from pathlib import Path

import pytest
from inspect_ai import Task, eval_retry, eval_set, score, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ModelOutput, get_model
from inspect_ai.scorer import Score, includes, mean, scorer
from inspect_ai.solver import Plan, generate, solver, system_message
from inspect_ai.tool import tool
from scipy import stats
from support.reports import findings, parts_of
from support.stand_in import run, stand_in

from inspect_persona import InputError, Persona, as_persona, big_five, with_persona
from inspect_persona._any_task.measures import as_numbers, score_difference
from inspect_persona.analysis import AnalysisWarning, compare_scores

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
    # Six differences of 1 and six of 0 have squares that sum to 3, and a step adds a half.
    p = 2 * stats.t.sf(0.5 / math.sqrt(3.5 / 11 / 12), 11)
    assert (high.p, high.p_adjusted) == pytest.approx((p, 2 * p))
    assert low.ci_low < low.difference == 0 < low.ci_high and low.p == 1
    assert len(compare_scores([log.location for log in logs])) == 3
    text = findings(parts_of(logs)["any-task"])
    assert "2 of 3 comparisons" in text and "C+ minus none on includes, was +0.500" in text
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


def test_samples_that_share_only_an_id_are_not_paired():
    model, orders = stand_in(diligent), {"C+": samples(3), "none": samples(3)[::-1]}
    tasks = [with_persona(Task(order, scorer=includes()), p) for p, order in orders.items()]
    assert compare_scores([run(each, model) for each in tasks]).samples.tolist() == [1]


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
    warm = run(with_persona(counting(1), "none"), model, temperature=1)
    cases = [([plain], "no log has a persona"), ([high], "no other"), ([high, warm], "temperature")]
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


def test_the_manuals_example_runs():
    model = stand_in(lambda call: "121")
    page = (Path(__file__).parents[2] / "docs/guides/give-any-task-a-persona.md").read_text()
    code, names = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {}
    exec(re.sub(r"persona-local/[\w./-]+", str(model), code), names)
    assert names["table"].persona_score.tolist() == [0.1, 0.1]


def test_only_grades_and_numbers_count_as_scores():
    values = {"a": "C", "b": "P", "c": "0.2", "d": True, "e": "No", "f": "unsure", "g": None}
    numbers = as_numbers({"s": Score(value=values), "list": Score(value=[1])})
    assert list(numbers.values())[:5] == [1, 0.5, 0.2, 1, 0]
    assert all(math.isnan(numbers[name]) for name in ("s/f", "s/g", "list"))


def test_three_samples_that_all_agree_are_no_certainty():
    assert score_difference([[1.0]] * 3, [[0.0]] * 3).p > 0.05
