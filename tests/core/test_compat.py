"""Each private part of Inspect still does what we rely on."""

import re
from pathlib import Path

import pytest
from inspect_ai import Task
from inspect_ai._util import config, error
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import solver
from support.respondents import vote
from support.stand_in import run, stand_in

from inspect_persona import InputError, debate
from inspect_persona._core import compat


def run_step(step, model=None, **options):
    @solver
    def steps():
        async def solve(state, generate):
            step(state)
            return await generate(state) if model else state

        return solve

    return run(Task([Sample("Hello.")], solver=steps()), model or stand_in(None), **options)


def test_our_errors_are_those_that_inspect_prints_without_a_traceback():
    assert isinstance(InputError("a[b]"), error.PrerequisiteError)


def test_the_users_settings_are_seen_within_a_sample():
    seen = []
    run_step(lambda _: seen.append(compat.active_generate_config().top_p), top_p=0.25)
    assert seen == [0.25]


def test_arguments_are_read_as_inspect_reads_them():
    assert compat.parse_cli_args(("a=1", "b=x,y")) == {"a": 1, "b": ["x", "y"]}


def test_shown_messages_do_not_count_against_the_limit():
    messages = [ChatMessageUser(content=str(n)) for n in range(9)]
    sample = run_step(lambda state: compat.set_messages(state, messages), message_limit=3).samples[
        0
    ]
    assert (len(sample.messages), sample.limit) == (9, None)


def changes_in(sample):
    return [event.event for event in sample.events if event.event in ("state", "store")]


def test_someone_elses_task_keeps_its_whole_transcript():
    task = Task([Sample("Which?", choices=["This", "That"], target="A")], solver=debate())
    [sample] = run(task, stand_in(lambda _: vote("A"))).samples
    assert changes_in(sample) == ["state", "store", "store"]


def test_a_part_that_inspect_lacks_is_named_with_the_cure(monkeypatch):
    monkeypatch.delattr(config, "parse_cli_args")
    with pytest.raises(ImportError, match=r"needs .*parse_cli_args.*upgrade inspect-persona"):
        compat.parse_cli_args([])


def test_no_other_module_imports_a_private_part():
    source = Path(compat.__file__).parents[1].rglob("*.py")
    private = re.compile(r"inspect_ai(\.\w+)*\._")
    assert [path.name for path in source if private.search(path.read_text())] == ["compat.py"]
