"""Adding a persona to a sample's messages, and the record of which it was."""

from collections.abc import Mapping
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._core.compat import last_solver
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Record
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.personas import Persona, PersonaSource, Style
from inspect_persona._model.settings import system_messages


class PersonaRecord(Record):
    """The scores are not in it, since they are the task's own and may be computed again."""

    KEY = "inspect_persona:persona"

    persona: str
    prompt: str
    sample: str
    input_checksum: str
    """Tells apart two samples that got the same id only by their place in a shuffled dataset."""
    delivered: bool | None = None
    """Whether any call to a model held the prompt; None where that was not checked."""

    @property
    def finished(self) -> bool:
        return True

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        settings: dict[str, Any] = {"prompts": fingerprint(self.prompt)}
        # Inspect logs the task that `with_persona` was given as an argument, with its own in it.
        given = design["settings"].get("task")
        if isinstance(given, Mapping) and given.get("type") == "task":
            settings = {"task": None, **given["params"], **settings}
        if {"task", "persona", "style"} <= design["settings"].keys():
            # The record names the persona, whether it came as a profile, a file or an object.
            settings = {"persona": None} | settings
        return self.persona, settings


@solver
def as_persona(persona: PersonaSource, style: Style = "adjectives") -> Solver:
    """Give the model a persona for the solvers that follow, beside any other system message.

    Args:
        persona: A profile (`++++-`), a name (`E+C-`), a persona file, a prompt file, or `none`,
            which adds no words and marks the run as the baseline.
        style: How the system message describes the persona.
    """
    parsed = Persona.parse(persona)
    prompt = parsed.system_prompt(style)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if last_solver() == "as_persona":
            raise InputError(
                "No solver follows as_persona, so the model is never asked: --solver replaces the "
                "task's own. Run `inspect-persona compare TASK --personas ...` instead."
            )
        if PersonaRecord.KEY in state.store:
            raise InputError("This sample already has a persona; give it only one.")
        given = state.input if isinstance(state.input, str) else [m.text for m in state.input]
        PersonaRecord(
            epoch=state.epoch,
            persona=parsed.name,
            prompt=prompt,
            sample=str(state.sample_id),
            input_checksum=fingerprint(given),
        ).save(state)
        has_own = any(message.role == "system" for message in state.messages)
        for message in system_messages(get_model(), prompt) if prompt or not has_own else []:
            if state.message_limit is not None:
                # Otherwise an agent with a persona would get fewer turns than its baseline.
                state.message_limit += 1
            state.messages.insert(0, message)
        return state

    return solve


def record_delivery(state: TaskState) -> None:
    """Record whether a model saw the persona. A solver that writes its own messages may drop it."""
    stored = state.store.get(PersonaRecord.KEY)
    if stored and stored["prompt"]:
        calls = (event for event in transcript().events if isinstance(event, ModelEvent))
        seen = any(stored["prompt"] in message.text for call in calls for message in call.input)
        state.store.set(PersonaRecord.KEY, stored | {"delivered": seen})
