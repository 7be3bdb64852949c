import re

import pytest
from click.testing import CliRunner
from support.respondents import made_up_instrument, vote
from support.stand_in import run, stand_in

from inspect_persona import big_five, calibrate, consistency, converse, history_window, mmlu_debate
from inspect_persona._core.cost import message_tokens
from inspect_persona._estimate import cost_range
from inspect_persona.cli import main

TEN = made_up_instrument(facets=1, items_per_facet=2)


def invoke(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("factory", "arguments"),
    [
        (big_five, {"instrument": TEN, "persona": ["E+", "none"], "context": "history"}),
        (big_five, {"instrument": TEN, "scale": "words", "repeat_options": True}),
        (history_window, {"instrument": TEN, "windows": [0, 3]}),
        (mmlu_debate, {"dataset": "practice", "questions": 2, "agents": 4, "rounds": 2}),
    ],
)
def test_the_estimate_counts_the_calls_and_prompts_that_a_run_makes(factory, arguments):
    is_debate = factory is mmlu_debate
    reply = vote("A", "x" * 48) if is_debate else "Definitely" if "scale" in arguments else "A"
    model = stand_in(lambda _: reply)
    run(factory(**arguments), model)
    least, most = cost_range(factory(**arguments), 20 if is_debate else None)
    sent = [message.text for call in model.api.calls for message in call.messages]
    assert least == most and most.calls == len(model.api.calls)
    assert most.input_tokens == sum(-(-len(text) // 4) + 4 for text in sent)


def test_the_estimate_is_a_range_where_a_task_may_stop_early():
    model, task = stand_in(lambda _: "C"), calibrate(team="same", instrument=TEN, style="levels")
    run(task, model)
    least, most = cost_range(task)
    assert (least.calls, most.calls) == (15, 35) and 15 < len(model.api.calls) <= 35
    sent = sum(message_tokens(each.text) for call in model.api.calls for each in call.messages)
    assert least.input_tokens < sent <= most.input_tokens
    assert cost_range(consistency())[0].calls == 3360


def test_estimate_prices_the_tokens():
    result = invoke(
        *("estimate", "inspect_persona/mmlu_debate", "-T", "dataset=practice", "-T", "runs=10"),
        *("-T", "team=++++-,-----", "--input-price", 2, "--output-price", 10),
    )
    calls, read, written, price = (
        float(number.replace(",", "")) for number in re.findall(r" ([\d,.]*\d)\n", result.stdout)
    )
    assert (calls, written) == (10 * 30 * 2 * 4, 150 * calls)
    assert price == pytest.approx((2 * read + 10 * written) / 1e6, abs=0.005)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["estimate", "big_six"], "big_five"),
        (["estimate", "big_five", "-T", "persona=00000"], "E+ or E-"),
        (["estimate", "big_five", "-T", "context"], "name=value"),
        (["estimate", "big_five", "-T", "sytle=levels"], "sytle"),
        (["estimate", "big_five", "--input-price", "1"], "--output-price"),
        (["report", "absent[red]"], "absent[red] does not exist"),
        (["export", "absent", "-o", "out"], "does not exist"),
        (["study", "cape", "--model", "mockllm/model", "--tasks", "nope"], "consistency"),
        (["team", "absent.eval"], "cannot be read"),
    ],
)
def test_bad_input_ends_with_one_line(arguments, cause):
    result = invoke(*arguments)
    assert result.exit_code == 1
    assert cause in result.output and len(result.output.splitlines()) == 1


@pytest.mark.parametrize(
    "command", [*main.commands, *(f"study {name}" for name in main.commands["study"].commands)]
)
def test_help_shows_an_example(command):
    assert f"  inspect-persona {command} " in invoke(*command.split(), "--help").output


def test_init_writes_examples_that_load_and_never_overwrites(tmp_path):
    folder = tmp_path / "new" / "study"
    assert invoke("init", folder).exit_code == 0
    big_five(instrument=str(folder / "instrument.csv"), scale=str(folder / "scale.yaml"))
    big_five(instrument=str(folder / "forced_choice.csv"))
    converse(traits=str(folder / "voice.yaml"))
    mmlu_debate(team=str(folder / "team.yaml"), dataset=str(folder / "questions.csv"))
    (folder / "team.yaml").write_text("mine")
    (folder / "pairs.csv").unlink()
    output = invoke("init", folder).output
    assert (folder / "team.yaml").read_text() == "mine" and f"Kept {folder}/team.yaml" in output
    assert re.findall("Wrote (.*)", output) == [str(folder / "pairs.csv")]
