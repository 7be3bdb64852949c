"""The item pairs probe."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from inspect_ai import Task, task

from inspect_persona._arguments import refuse_unknown_arguments
from inspect_persona._seeds import fingerprint
from inspect_persona.instruments import load_pairs
from inspect_persona.instruments.scales import Scale
from inspect_persona.personas import PersonaSource, Style
from inspect_persona.scorers.studies import pair_logic
from inspect_persona.solvers.session import InstrumentSource, Readout, session_from
from inspect_persona.tasks._compose import in_contexts, questionnaire_task


@task
@refuse_unknown_arguments
def item_pairs(
    *,
    pairs: str | Path | None = None,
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
    """Measure whether similar items get similar answers, and opposite items opposite ones.

    The other arguments are those of `big_five`.

    Args:
        pairs: A table of item numbers. By default the built-in, model-labelled pairs.
        contexts: `stateless`, `history`, or both (the default).
    """
    base = session_from(locals())
    listed = [[pair.first, pair.second, pair.kind] for pair in load_pairs(base.instrument, pairs)]
    sessions = in_contexts([replace(base, name="pairs", design={"pairs": listed})], contexts)
    return questionnaire_task(
        "item_pairs", base, sessions, pair_logic(), pairs_checksum=fingerprint(listed)
    )
