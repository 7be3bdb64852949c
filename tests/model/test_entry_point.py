"""The entry point, which registers stand-ins so that someone else's eval loads no feature."""

import json
import subprocess
import sys
from pathlib import Path

from inspect_ai.util import registry_info

from inspect_persona import _features, _registry
from inspect_persona._core.compat import registry

STORED = Path(__file__).parents[1] / "stored"
ITEMS = str(Path(_registry.__file__).parent / "_inputs" / "examples" / "instrument.csv")

FRESH_PROCESS = """
import json, sys
from inspect_ai import Task, eval, eval_set
from inspect_ai._cli.main import inspect
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import SolverSpec

def reply(*_):
    output = ModelOutput.from_content("mockllm", "B")
    output.usage = ModelUsage()
    return output

model = get_model("mockllm/model", custom_outputs=reply)
theirs = Task([Sample("Hello")])
eval(theirs, model=model)
found = {"modules": [name for name in sys.modules if name.startswith("inspect_persona")]}

arguments = {"persona": "E+"}
solver = SolverSpec("inspect_persona/as_persona", arguments, arguments)
(log,) = eval(theirs, model=model, solver=solver)
found["solver"] = log.plan.steps[0].params

stored, scored = sys.argv[1:3]
scorer = ["--scorer", "inspect_persona/debate_scorer", "--action", "overwrite"]
inspect(["score", stored, *scorer, "--output-file", scored, "--model", "mockllm/model"],
        standalone_mode=False)
found["metrics"] = [list(read_eval_log(each).results.scores[0].metrics) for each in sys.argv[1:3]]

arguments = {"instrument": sys.argv[3]}
options = {"model": model, "task_args": arguments, "limit": 1, "log_dir": "set"}
logs = [eval_set("inspect_persona/item_order", **options)[1][0] for _ in range(2)]
found["runs"] = [each.eval.eval_id for each in logs]
found["all"], found["passed"] = logs[0].eval.task_args, logs[0].eval.task_args_passed
found["task"] = [logs[0].status, logs[0].eval.task_registry_name]
json.dump(found, open("found.json", "w"))
"""


def test_a_fresh_process_loads_a_feature_only_when_it_is_named(tmp_path):
    stored = STORED / "v1" / "mmlu_debate.eval"
    command = [sys.executable, "-c", FRESH_PROCESS, str(stored), "scored.eval", ITEMS]
    subprocess.run(command, cwd=tmp_path, check=True)
    found = json.loads((tmp_path / "found.json").read_text())

    assert "inspect_persona._registry" in found["modules"] and len(found["modules"]) < 10
    assert found["solver"].items() >= {"persona": "E+", "style": "adjectives"}.items()
    before, after = found["metrics"]
    assert "accuracy" in set(before) & set(after)
    assert found["task"] == ["success", "inspect_persona/item_order"]
    assert found["passed"] == {"instrument": ITEMS} and found["all"]["seed"] == 0
    assert len(set(found["runs"])) == 1


def test_every_name_has_a_stand_in_under_the_feature_that_registers_it():
    _features.tasks()
    real = {
        (each.__wrapped__.__module__.split(".")[1] if hasattr(each, "__wrapped__") else None, info)
        for each in registry.registry_find(lambda info: info.name.startswith("inspect_persona/"))
        if (info := (registry_info(each).type, registry_info(each).name))
        if info[0] not in ("modelapi", "hooks")
    }
    listed = {
        (None if kind == "metric" else feature, (kind, f"inspect_persona/{name}"))
        for feature, kinds in _registry.NAMES.items()
        for kind, names in kinds.items()
        for name in names
    }
    assert listed == real
    assert not registry.registry_find(
        lambda info: (
            info.type == "task"
            and info.name in {name for _, (_, name) in real}
            and not info.metadata["params"]
        )
    )
