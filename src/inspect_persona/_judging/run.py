"""Asking the judge which of two answers is better, once in each order.

It never sees a team's name, its personas or its model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span
from pydantic import Field

from inspect_persona._core.prompts import Prompts
from inspect_persona._core.records import Part, Record, Usage
from inspect_persona._core.seeds import fingerprint
from inspect_persona._debate.messages import Prompts as DebatePrompts
from inspect_persona._debate.messages import fenced
from inspect_persona._model.ask import NO_REPLY, Asker
from inspect_persona._model.faults import FAILED, RequestFailedError
from inspect_persona._model.guards import OutageGuard
from inspect_persona._model.outputs import explained
from inspect_persona._model.sample import run_and_save
from inspect_persona.replies import read_verdict

PROMPTS = Prompts(__package__)
_WORDS = DebatePrompts(choices=("Answer A", "Answer B"))

Side = Literal["team", "baseline"]
Choice = Side | Literal["tie"]
ORDERS: tuple[tuple[Side, Side], ...] = (("team", "baseline"), ("baseline", "team"))


class Entrant(Part):
    """One team's answer to the question.

    Attributes:
        team: The label of its condition.
        model: The model that debated.
        checksum: Of its condition, since a label depends on the logs that were read with it.
        answer: None if the team gave none, or if it is `missing`.
        missing: Why its answer is not known: `truncated`, `unfinished` or `failed`.
        calls: What the answer cost.
    """

    team: str
    model: str
    checksum: str
    answer: str | None
    missing: str | None = None
    calls: int


class Pairing(Part):
    """Two teams' answers to one question."""

    question: str
    run: int
    dataset: str | None = None
    team: Entrant
    baseline: Entrant


class Preference(Usage):
    """What the judge said in one order."""

    shown_first: Side
    preferred: Choice | None = None
    missing: str | None = None
    text: str
    model: str


class JudgementRecord(Record):
    KEY = "inspect_persona:judgement"

    pairing: Pairing
    verdicts: list[Preference] = Field(default_factory=list)
    """One for each order, or none where a team has no answer."""
    complete: bool = False

    @property
    def finished(self) -> bool:
        return self.complete

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        team, baseline = self.pairing.team, self.pairing.baseline
        return f"{team.team} against {baseline.team}", {
            "debater": team.model,
            "debated": self.pairing.dataset,
            "teams_checksum": team.checksum + baseline.checksum,
        }


@dataclass(frozen=True)
class Judging:
    """Everything that defines a comparison but its answers."""

    rubric: str
    retries: int
    seed: int

    @property
    def name(self) -> str:
        return fingerprint((self.message("", "", ""), _WORDS.reminder()), self.retries, self.seed)

    def message(self, question: str, first: str, second: str) -> str:
        texts = {"question": fenced(question), "first": fenced(first), "second": fenced(second)}
        return PROMPTS("comparison", **texts, rubric=self.rubric, reply_format=_WORDS.reply_format)


class _Comparison:
    def __init__(self, judging: Judging, state: TaskState) -> None:
        pairing = Pairing.model_validate(state.metadata["pairing"])
        self.record = JudgementRecord(epoch=state.epoch, pairing=pairing)
        self.messages: list[ChatMessage] = []
        self._judging, self._question = judging, state.input_text
        self._asker = Asker.as_rater(state, "judge", seed=judging.seed, retries=judging.retries)

    async def run(self) -> None:
        pairing = self.record.pairing
        for order in ORDERS if pairing.team.answer and pairing.baseline.answer else ():
            async with span(f"The {order[0]}'s answer first", type="agent"):
                self.record.verdicts.append(await self._preference(order))
        self.record.complete = True

    async def _preference(self, order: tuple[Side, Side]) -> Preference:
        first, second = (getattr(self.record.pairing, side).answer for side in order)
        asked = ChatMessageUser(content=self._judging.message(self._question, first, second))
        try:
            reply = await self._asker.ask(
                [asked],
                order,
                lambda output: explained(read_verdict(output.completion), output),
                lambda reading: None if reading.label else _WORDS.reminder(),
            )
        except RequestFailedError:
            return Preference(shown_first=order[0], missing=FAILED, text="", model=str(get_model()))
        choices: dict[str | None, Choice] = {"A": order[0], "B": order[1], "tie": "tie"}
        self.messages += [asked, ChatMessageAssistant(content=reply.text or NO_REPLY)]
        return Preference(
            shown_first=order[0],
            preferred=choices.get(reply.value.label),
            missing=reply.value.reason,
            text=reply.text,
            model=reply.model,
            **vars(reply.usage),
        )


@solver
def judge_pairing(judging: Judging, guard: OutageGuard) -> Solver:
    """Compare the two answers in a sample's metadata."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await run_and_save(_Comparison(judging, state), state)

    return guard.around(solve)
