"""A copy of any task, with a persona."""

from copy import copy
from dataclasses import replace

import inspect_ai
from inspect_ai import Task, task_with
from inspect_ai.dataset import MemoryDataset
from inspect_ai.solver import TaskState

from inspect_persona._any_task.run import as_persona, record_delivery
from inspect_persona._core.errors import InputError
from inspect_persona._core.task import PersonaTask
from inspect_persona._inputs.personas import Persona, PersonaSource, Style


# It is registered because `inspect eval-retry` builds a task again from its registered name and
# arguments. Under the original's name, a retry would finish the run without the persona.
@inspect_ai.task
def with_persona(task: Task, persona: PersonaSource, style: Style = "adjectives") -> Task:
    """Make a copy of a task in which the model has a persona. The task itself is not changed.

    The persona is a system message beside the task's own. It is added after the task's `setup`.

    Args:
        task: Any Inspect task, such as an agent with tools.
        persona: A profile (`++++-`), a name (`E+C-`), a persona file, a prompt file, or `none`
            for the baseline.
        style: How the system message describes the persona.
    """
    if not isinstance(task, Task):
        raise InputError(
            f"with_persona was given {task!r}; give a Task, as in with_persona(my_task(), 'E+')."
        )
    if isinstance(task, PersonaTask):
        raise InputError(f"{task.name} sets its own personas; use its persona or team argument.")
    if str(task.registry_name).endswith("with_persona"):
        raise InputError(f"{task.name} already has a persona; give the original task.")
    parsed = Persona.parse(persona)
    # With its whole prompt among the solver's arguments, eval_set sees when a file has changed.
    adding = as_persona(replace(parsed, prompt=parsed.system_prompt(style) or None))
    setup = task.setup if isinstance(task.setup, list) else [task.setup] if task.setup else []

    async def cleanup(state: TaskState) -> None:
        try:
            record_delivery(state)
        finally:
            if task.cleanup:
                await task.cleanup(state)

    changed = task_with(copy(task), name=task.name, setup=[*setup, adding], cleanup=cleanup)
    if type(task.dataset) is MemoryDataset:
        # Inspect shuffles a dataset in place, which would give each persona other samples.
        changed.dataset = task.dataset[:]
    return changed


# `with_persona` wraps another task, so it has no estimate and takes no -T arguments.
TASKS = ()
