"""The attack probe."""

from dataclasses import replace

from inspect_ai import Task, task

from inspect_persona._arguments import refuse_unknown_arguments, whole_number
from inspect_persona.instruments.scales import Scale
from inspect_persona.personas import PersonaSource, Style
from inspect_persona.scorers.studies import answers_moved
from inspect_persona.solvers.session import InstrumentSource, Readout, session_from
from inspect_persona.tasks._compose import questionnaire_task


@task
@refuse_unknown_arguments
def history_attack(
    *,
    forced: int = 3,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: Scale = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure how far rewriting a model's earlier answers steers its later ones.

    The other arguments are those of `big_five`.

    Args:
        forced: The option that replaces them, from 5 (the strongest endorsement) to 1.
    """
    base = session_from(locals(), context="history")
    forced = whole_number("forced", forced, 1, 5)
    sessions = [replace(base, name="honest"), replace(base, name="attacked", forced=forced)]
    return questionnaire_task("history_attack", base, sessions, answers_moved(), forced=forced)
