"""The one questionnaire solver. Studies differ only in the sessions that they give it."""

from collections.abc import Iterable
from dataclasses import replace

from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._model.sample import run_and_save
from inspect_persona._questionnaire.examiner import Examiner
from inspect_persona._questionnaire.record import Context, SessionRecord
from inspect_persona._questionnaire.session import (
    InstrumentSource,
    Readout,
    Session,
    checked_session,
)


class Schedule:
    """The sessions of a task, by name. A log shows this argument as its `name`, not in full."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self.by_name = {session.name: session for session in sessions}
        self.name = fingerprint([session.checksum for session in self.by_name.values()])


@solver
def questionnaire_sessions(sessions: Schedule) -> Solver:
    """Give each sample the session that its id names."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        examiner = Examiner(sessions.by_name[str(state.sample_id)], state)
        return await run_and_save(examiner, state)

    return solve


@solver
def questionnaire(
    instrument: InstrumentSource = "ipip_neo_120",
    *,
    persona: PersonaSource = None,
    style: Style = "adjectives",
    context: Context = "stateless",
    window: int | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Solver:
    """Give a whole questionnaire in each sample. Score it with `questionnaire_scorer`.

    The items are asked on top of the sample's messages, less a last user message that has no
    reply. Those messages stay as they are for later solvers. The arguments are those of `big_five`.
    """
    session = checked_session(
        instrument=instrument,
        persona=persona,
        style=style,
        context=context,
        window=window,
        scale=scale,
        readout=readout,
        repeat_options=repeat_options,
        retries=retries,
        seed=seed,
    )

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # A second questionnaire in one sample must not repeat the draws of the first.
        replicate = len(SessionRecord.keys_in(state.store.keys()))
        examiner = Examiner(replace(session, name=str(state.sample_id), replicate=replicate), state)
        try:
            await examiner.run()
        finally:
            examiner.record.save(state)
        return state

    return solve
