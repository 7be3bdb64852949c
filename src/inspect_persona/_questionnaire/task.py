"""The Big Five questionnaire."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from inspect_ai import Task, task

from inspect_persona._core.arguments import checked, comma_list
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.personas import Persona, PersonaSource, Style
from inspect_persona._questionnaire.compose import questionnaire_task
from inspect_persona._questionnaire.record import Context
from inspect_persona._questionnaire.scorer import trait_means
from inspect_persona._questionnaire.session import InstrumentSource, Readout, checked_session

logger = logging.getLogger(__name__)


@task
@checked
def big_five(
    *,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource | Sequence[PersonaSource] = None,
    style: Style = "adjectives",
    context: Context = "stateless",
    window: int | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure the personality that a model shows, with or without a persona.

    Args:
        instrument: `ipip_neo_120`, `mpi_120`, `ipip_neo_300`, `bfi_44`, or the path of a table.
        persona: A profile (`++++-`), a name (`E+C+A+O+N-`), a persona file or a prompt file. A
            list gives a session for each.
        style: How the system message describes the persona.
        context: Whether items are asked alone, after the earlier ones, or all in one message.
        window: With `history`, how many of the earlier items the model sees. All by default.
        scale: The answer options: a built-in scale's name, or the path of a scale file.
        readout: Whether to read the reply's `text`, the `probabilities` of its first token, or a
            reply that the provider holds to a `schema` of the options.
        repeat_options: Put the instruction and options in every turn, as CAPE does.
        retries: How often an unreadable reply is answered with a format reminder.
        seed: The root of every derived seed and shuffle.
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
    if base.context != "stateless":
        logger.warning(
            f"With context={base.context}, a difference between personas or models is tested only "
            "if each has two epochs that can differ, as with --epochs 3 --temperature 0.7."
        )
    personas = [Persona.parse(each) for each in comma_list("persona", persona)]
    sessions = [replace(base, name=each.name, persona=each) for each in personas]
    return questionnaire_task("big_five", base, sessions, trait_means())


TASKS = (big_five,)
