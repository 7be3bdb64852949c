"""The one questionnaire solver. Studies differ only in the sessions that they give it."""

from collections.abc import Iterable
from dataclasses import replace

from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._records import Context, SessionRecord
from inspect_persona._seeds import fingerprint
from inspect_persona.instruments.scales import Scale
from inspect_persona.personas import PersonaSource, Style
from inspect_persona.solvers.sample import show
from inspect_persona.solvers.session import InstrumentSource, Readout, Session, session_from
from inspect_persona.solvers.sitting import Sitting


class Sessions:
    """A study's sessions by name. A log shows this argument as its `name`, not in full."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self.by_name = {session.name: session for session in sessions}
        self.name = fingerprint([session.checksum for session in self.by_name.values()])


@solver
def questionnaire_sessions(sessions: Sessions) -> Solver:
    """Give each sample the session that its id names."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await _administer(sessions.by_name[str(state.sample_id)], state)

    return solve


@solver
def questionnaire(
    instrument: InstrumentSource = "ipip_neo_120",
    *,
    persona: PersonaSource = None,
    style: Style = "adjectives",
    context: Context = "stateless",
    window: int | None = None,
    scale: Scale = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: int = 2,
    seed: int = 0,
) -> Solver:
    """Give a whole questionnaire in each sample. Score it with `questionnaire_scorer`.

    The sample's own input is not used. The arguments are those of `big_five`.
    """
    session = session_from(locals())

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await _administer(replace(session, name=str(state.sample_id)), state)

    return solve


async def _administer(session: Session, state: TaskState) -> TaskState:
    sitting = Sitting(session, state)
    try:
        await sitting.run()
    finally:
        # A session that an error or a limit cuts short keeps its answers.
        state.store.set(SessionRecord.KEY, sitting.record.model_dump())
        show(state, sitting.messages)
    return state
