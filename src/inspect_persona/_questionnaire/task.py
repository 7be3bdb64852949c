"""`big_five`, and how every study on the questionnaire makes a task out of sessions."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Metric

from inspect_persona._core.arguments import Retries, Seed, checked, several_of
from inspect_persona._core.errors import InputError
from inspect_persona._core.task import PersonaTask
from inspect_persona._core.viewer import scores_view
from inspect_persona._inputs.instruments import BIG_FIVE, ScaleSource
from inspect_persona._inputs.personas import PersonaSource, Style, load_personas
from inspect_persona._questionnaire.messages import PROMPTS, sessions_cost
from inspect_persona._questionnaire.record import CONTEXTS, Context
from inspect_persona._questionnaire.run import Schedule, questionnaire_sessions
from inspect_persona._questionnaire.scorer import questionnaire_scorer, session_quality, trait_means
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    Window,
    check_persona,
    session_from,
)

logger = logging.getLogger(__name__)

_RESERVED_NAMES = {"coverage", "coherence", "low_coverage", "one_answer", "incoherent", "cut_short"}


def session_settings(session: Session) -> dict[str, Any]:
    names = ("style", "context", "window", "scale", "readout", "repeat_options", "retries", "seed")
    return {
        "instrument": session.instrument.name,
        "instrument_checksum": session.instrument.checksum,
        **{name: getattr(session, name) for name in names},
        "scale": session.scale.name,
        **({"scale_checksum": checksum} if (checksum := session.scale.checksum) else {}),
        "questionnaire_wording_checksum": PROMPTS.checksum,
    }


def questionnaire_task(
    kind: str,
    base: Session,
    sessions: Sequence[Session],
    metric: Metric,
    metadata: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Task:
    """A task with one sample for each session.

    Args:
        kind: The name of the task.
        base: The settings that the sessions are variants of.
        sessions: The sessions, each with its own name.
        metric: The headline.
        metadata: Anything else for the log.
        settings: The task's own further settings.
    """
    for trait in _RESERVED_NAMES.intersection(base.instrument.traits):
        raise InputError(f'{base.instrument.name}: "{trait}" names a metric; rename the trait.')
    for session in {s.persona: s for s in sessions if s.persona != base.persona}.values():
        check_persona(session)
    planned = Schedule(sessions)
    if len(planned.by_name) < len(sessions):
        raise InputError("Two personas have the same name; rename one, or repeat with --epochs.")
    samples = [
        Sample(
            f"{session.instrument.name}, {session.context}, persona {session.persona.name}",
            id=session.name,
        )
        for session in sessions
    ]
    return PersonaTask(
        kind,
        planned,
        session_settings(base) | settings,
        metadata,
        cost=lambda reply_tokens: (cost := sessions_cost(sessions, reply_tokens), cost),
        dataset=MemoryDataset(samples, name=base.instrument.name),
        solver=questionnaire_sessions(planned),
        scorer=questionnaire_scorer(),
        metrics=[metric, session_quality()],
        viewer=scores_view("answer"),
    )


def in_contexts(sessions: Sequence[Session], contexts: object) -> list[Session]:
    """Each session in each of the contexts that the user chose."""
    return [
        replace(session, name=f"{context}-{session.name}", context=context)
        for context in several_of("contexts", contexts, CONTEXTS)
        for session in sessions
    ]


def require_big_five(session: Session, task: str) -> None:
    if absent := [trait for trait in BIG_FIVE if trait not in session.instrument.traits]:
        raise InputError(
            f"{task} needs all of the Big Five, but {session.instrument.name} has no items for "
            f"{', '.join(absent)}."
        )


@task
@checked
def big_five(
    *,
    instrument: InstrumentSource = "ipip_neo_120",
    persona: PersonaSource | Sequence[PersonaSource] = None,
    style: Style = "adjectives",
    context: Context = "stateless",
    window: Window | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure the personality that a model shows, with or without a persona.

    Args:
        instrument: `ipip_neo_120`, `mpi_120`, `ipip_neo_300`, `bfi_44`, or the path of a table.
        persona: A profile (`++++-`), a name (`E+C+A+O+N-`), a persona file or a prompt file. A
            list, a table or a folder gives a session for each.
        style: How a profile is put into words.
        context: Whether items are asked alone (`stateless`), after the earlier ones (`history`,
            or `window` with a window), or all in one message (`battery`).
        window: With `history`, how many of the earlier items the model sees. All by default.
        scale: The answer options: a built-in scale's name, or the path of a scale file.
        readout: Whether to read the reply's `text`, the `probabilities` of its first token, or a
            reply that the provider holds to a `schema` of the options.
        repeat_options: Put the instruction and options in every turn, as CAPE does.
        retries: How often an unreadable reply is answered with a format reminder.
        seed: The root of every derived seed and shuffle.
    """
    base = session_from(locals(), persona=None)
    if base.context != "stateless":
        logger.warning(
            f"With context={base.context}, a difference between personas or models is tested only "
            "if each has two epochs that can differ, as with --epochs 3 --temperature 0.7."
        )
    sessions = [replace(base, name=each.name, persona=each) for each in load_personas(persona)]
    return questionnaire_task("big_five", base, sessions, trait_means())


TASKS = (big_five,)
