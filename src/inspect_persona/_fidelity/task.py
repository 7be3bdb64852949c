"""Fidelity across all profiles and levels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from inspect_ai import Task, task

from inspect_persona._core.arguments import checked, several_of
from inspect_persona._fidelity.scorer import trait_fidelity
from inspect_persona._inputs.instruments import BIG_FIVE, ScaleSource
from inspect_persona._inputs.personas import Persona, Style
from inspect_persona._questionnaire.record import Context
from inspect_persona._questionnaire.session import InstrumentSource, Readout, checked_session
from inspect_persona._questionnaire.task import questionnaire_task, require_big_five


@task
@checked
def persona_fidelity(
    *,
    sweeps: str | Sequence[str] | None = None,
    traits: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    style: Style = "adjectives",
    context: Context = "stateless",
    window: int | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure how faithfully a model's scores follow the traits that it is given.

    The other arguments are those of `big_five`.

    Args:
        sweeps: `profiles` (all 32), `levels` (a trait alone at each of its nine), or both.
        traits: The traits whose levels to sweep. All five by default.
    """
    base = checked_session(
        instrument=instrument,
        style=style,
        context=context,
        window=window,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
    )
    require_big_five(base, "persona_fidelity")
    swept = several_of("traits", traits, BIG_FIVE)
    personas = {
        "profiles": [Persona.parse("".join(signs)) for signs in product("+-", repeat=5)],
        "levels": [Persona.parse({trait: level}) for trait in swept for level in range(1, 10)],
    }
    # Level 5 of every trait is the same session, without a persona.
    sessions = {
        persona.name: replace(base, name=persona.name, persona=persona)
        for sweep in several_of("sweeps", sweeps, personas)
        for persona in personas[sweep]
    }
    return questionnaire_task("persona_fidelity", base, list(sessions.values()), trait_fidelity())


TASKS = (persona_fidelity,)
