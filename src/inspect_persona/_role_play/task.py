"""Role play of characters whom people have rated."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from inspect_ai import Task, task
from inspect_ai.scorer import Metric, metric
from pydantic import Field

from inspect_persona._core.arguments import Retries, Seed, checked, several_of
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.characters import load_characters
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.personas import Persona
from inspect_persona._questionnaire.scorer import rows_metric
from inspect_persona._questionnaire.session import InstrumentSource, Readout, session_from
from inspect_persona._questionnaire.task import in_contexts, questionnaire_task, require_big_five
from inspect_persona._role_play.results import casts, context_rows


@task
@checked
def role_play(
    *,
    characters: str | Path = "incharacter",
    labels: Literal["annotation", "pdb"] = "annotation",
    names: str | Sequence[str] | None = None,
    runs: Annotated[int, Field(ge=1, le=100)] = 3,
    contexts: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure how closely a model that plays a character matches people's ratings of it.

    The other arguments are those of `big_five`.

    Args:
        characters: `incharacter`, a folder with its files, or a table of your own.
        labels: Which of InCharacter's two sets of ratings to use.
        names: The characters to play. All by default.
        runs: The sessions for each character and context.
        contexts: `stateless`, `history`, or both (the default).
    """
    base = session_from(locals())
    require_big_five(base, "role_play")
    cast = {character.name.lower(): character for character in load_characters(characters, labels)}
    parts = [
        replace(
            base,
            name=f"{character.name}-{run}",
            persona=Persona(name=character.name, prompt=character.prompt),
            replicate=run,
            design={"labels": dict(character.labels)},
        )
        for character in map(cast.__getitem__, several_of("names", names, cast))
        for run in range(1, runs + 1)
    ]
    return questionnaire_task(
        "role_play",
        base,
        in_contexts(parts, contexts),
        character_alignment(),
        labels=labels,
        characters_checksum=fingerprint(list(cast.values())),
    )


@metric(scores="unreduced")
def character_alignment() -> Metric:
    """OA and MAE against the human labels per context, beside both baselines."""
    columns = (f"{m}{end}" for m in ("oa", "mae") for end in ("", "_random", "_shuffled", "_p"))
    return rows_metric(lambda records: context_rows(casts(records)), "{context}_", *columns)


TASKS = (role_play,)
