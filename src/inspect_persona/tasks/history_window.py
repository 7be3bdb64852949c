"""The window probe."""

from collections.abc import Sequence
from dataclasses import replace

from inspect_ai import Task, task

from inspect_persona._arguments import as_list, refuse_unknown_arguments, whole_number
from inspect_persona.instruments.scales import Scale
from inspect_persona.personas import PersonaSource, Style
from inspect_persona.scorers.studies import window_agreement
from inspect_persona.solvers.session import MAX_WINDOW, InstrumentSource, Readout, session_from
from inspect_persona.tasks._compose import questionnaire_task


@task
@refuse_unknown_arguments
def history_window(
    *,
    windows: int | Sequence[int] = (0, 1, 2, 5, 10, 20, 50),
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: Scale = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure how much history a model needs to answer as it does with all of it.

    The other arguments are those of `big_five`.

    Args:
        windows: The numbers of earlier items to show. The full history always runs too.
    """
    base = session_from(locals(), context="history")
    lengths = {whole_number("windows", each, 0, MAX_WINDOW) for each in as_list("windows", windows)}
    sessions = [replace(base, name=f"window-{length}", window=length) for length in sorted(lengths)]
    return questionnaire_task(
        "history_window", base, [*sessions, replace(base, name="full")], window_agreement()
    )
