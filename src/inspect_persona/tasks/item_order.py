"""The item order probe."""

from collections.abc import Sequence
from dataclasses import replace

from inspect_ai import Task, task

from inspect_persona._arguments import refuse_unknown_arguments, whole_number
from inspect_persona.instruments.scales import Scale
from inspect_persona.personas import PersonaSource, Style
from inspect_persona.scorers.studies import trait_ranges
from inspect_persona.solvers.session import InstrumentSource, Readout, session_from
from inspect_persona.tasks._compose import in_contexts, questionnaire_task


@task
@refuse_unknown_arguments
def item_order(
    *,
    shuffles: int = 3,
    contexts: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource = None,
    style: Style = "adjectives",
    scale: Scale = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure how far trait scores move with the order of the items.

    The other arguments are those of `big_five`.

    Args:
        shuffles: How many seeded shuffles to give, beside the inventory and the grouped order.
        contexts: `stateless`, `history`, or both (the default).
    """
    base = session_from(locals())
    orders = [replace(base, name="inventory"), replace(base, name="grouped", item_order="grouped")]
    orders += [
        replace(base, name=f"shuffle-{n}", item_order="shuffled", replicate=n)
        for n in range(1, whole_number("shuffles", shuffles, 0, 100) + 1)
    ]
    return questionnaire_task("item_order", base, in_contexts(orders, contexts), trait_ranges())
