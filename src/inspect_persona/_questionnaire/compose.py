"""Making a task out of sessions, as every study on the questionnaire does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Metric

from inspect_persona._core.arguments import several_of
from inspect_persona._core.errors import InputError
from inspect_persona._core.identity import later_fields
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._core.viewer import scores_view
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._questionnaire.cost import sessions_cost
from inspect_persona._questionnaire.prompts import wording_settings
from inspect_persona._questionnaire.record import CONTEXTS
from inspect_persona._questionnaire.scorer import questionnaire_scorer, session_quality
from inspect_persona._questionnaire.session import Session, check_persona
from inspect_persona._questionnaire.solver import Schedule, questionnaire_sessions

_RESERVED_NAMES = {"coverage", "coherence", "low_coverage", "one_answer", "incoherent", "cut_short"}


def session_settings(session: Session) -> dict[str, Any]:
    names = ("style", "context", "window", "scale", "readout", "repeat_options", "retries", "seed")
    return {
        "instrument": session.instrument.name,
        "instrument_checksum": session.instrument.checksum,
        **{name: getattr(session, name) for name in names},
        "scale": session.scale.name,
        **({} if session.scale.is_version_1 else {"scale_checksum": fingerprint(session.scale)}),
        **later_fields(session),
        **wording_settings(),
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
