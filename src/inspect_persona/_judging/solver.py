"""Asking the judge which of two answers is better, once in each order."""

from dataclasses import dataclass

from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span

from inspect_persona._core.compat import set_messages
from inspect_persona._core.seeds import fingerprint
from inspect_persona._judging import prompts
from inspect_persona._judging.record import JudgementRecord, Pairing, Side, Verdict
from inspect_persona._model.ask import NO_REPLY, Asker
from inspect_persona._model.outage import OutageGuard
from inspect_persona._model.outputs import explained
from inspect_persona.replies import read_vote

ORDERS: tuple[tuple[Side, Side], ...] = (("team", "baseline"), ("baseline", "team"))


@dataclass(frozen=True)
class Judging:
    """Everything that defines a comparison but its answers."""

    rubric: str
    retries: int
    seed: int

    @property
    def name(self) -> str:
        words = prompts.comparison("", "", "", self.rubric), prompts.reminder()
        return fingerprint(words, self.retries, self.seed)


@solver
def judge_pairing(judging: Judging, guard: OutageGuard) -> Solver:
    """Compare the two answers in a sample's metadata."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        pairing = Pairing.model_validate(state.metadata["pairing"])
        record = JudgementRecord(epoch=state.epoch, pairing=pairing)
        try:
            for order in ORDERS if pairing.team.answer and pairing.baseline.answer else ():
                async with span(f"The {order[0]}'s answer first", type="agent"):
                    record.verdicts.append(await _verdict(judging, state, pairing, order))
            record.complete = True
        finally:
            record.save(state)
        return state

    return guard.around(solve)


async def _verdict(
    judging: Judging, state: TaskState, pairing: Pairing, order: tuple[Side, Side]
) -> Verdict:
    asker = Asker.as_rater(state, "judge", seed=judging.seed, retries=judging.retries)
    first, second = (getattr(pairing, side).answer for side in order)
    asked = ChatMessageUser(
        content=prompts.comparison(state.input_text, first, second, judging.rubric)
    )
    reply = await asker.ask(
        [asked],
        order,
        lambda output: explained(read_vote(output.completion, prompts.CHOICES), output),
        lambda reading: None if reading.label else prompts.reminder(),
    )
    set_messages(
        state, [*state.messages, asked, ChatMessageAssistant(content=reply.text or NO_REPLY)]
    )
    return Verdict(
        shown_first=order[0],
        preferred=order["AB".index(reply.value.label)] if reply.value.label else None,
        missing=reply.value.reason,
        text=reply.text,
        model=reply.model,
        **vars(reply.usage),
    )
