"""Asking the coder for one turn's codes. It sees no persona, team's name or right answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver
from pydantic import Field

from inspect_persona._core.compat import set_messages
from inspect_persona._core.prompts import Prompts
from inspect_persona._core.records import Part, Record, Usage
from inspect_persona._core.seeds import fingerprint
from inspect_persona._debate.messages import fenced
from inspect_persona._model.ask import NO_REPLY
from inspect_persona._model.guards import OutageGuard
from inspect_persona._rating.rater import Rater, Rubric

PROMPTS = Prompts("inspect_persona._coding")
# From each code's name to its definition.
Codebook = dict[str, str]


class Passage(Part):
    """All that a coder, model or person, sees of a turn. Personas' names and prompts are hidden.

    Attributes:
        question: With its choices, none of which is marked.
        shown: The replies of the round before that the agent saw, by whose they were.
        reply: The turn itself.
    """

    question: str
    shown: dict[str, str]
    reply: str


class Chance(Part):
    """One listener's chance to follow the turn, as `influence.chances` gives it."""

    speaker_was: str
    listener_was: str
    chance: float
    followed: float | None
    """None where the listener's next answer is missing."""


class SampledTurn(Part):
    """A turn that was drawn for coding.

    Attributes:
        id: A checksum, which tells nothing about the turn.
        team: The label of its debate's condition.
        team_checksum: Of that condition, since a label depends on the logs that were read with it.
        debater: The model that debated.
    """

    id: str
    team: str
    team_checksum: str
    debater: str
    dataset: str | None = None
    run: int
    question: str
    round: int
    agent: int
    persona: str
    passage: Passage
    chances: list[Chance]


class Code(Part):
    """A code that the coder gave. It counts only if its quote was found in the turn."""

    code: str
    quote: str
    verified: bool


class Coding(Usage):
    codes: list[Code] = Field(default_factory=list)
    missing: str | None = None
    text: str
    model: str


class CodingRecord(Record):
    KEY = "inspect_persona:coding"
    COUNTS_UNFINISHED = False

    turn: SampledTurn
    codebook: dict[str, str]
    coding: Coding

    @property
    def finished(self) -> bool:
        # It is saved only once the coder has replied.
        return True

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        turn = self.turn
        return turn.team, {
            "debater": turn.debater,
            "debated": turn.dataset,
            "team_checksum": turn.team_checksum,
        }

    def has(self, code: str) -> bool:
        return any(each.code == code and each.verified for each in self.coding.codes)


@dataclass(frozen=True)
class Coder:
    """Everything that defines the coding but its turns."""

    codebook: Codebook
    retries: int
    seed: int

    @property
    def name(self) -> str:
        return fingerprint(PROMPTS.checksum, self.codebook, self.retries, self.seed)

    def request(self, passage: Passage) -> str:
        texts = {PROMPTS("question"): passage.question, **passage.shown}
        texts[PROMPTS("turn")] = passage.reply
        return PROMPTS(
            "request",
            hidden=PROMPTS("hidden"),
            codes="\n".join(f"- {name}: {meaning}" for name, meaning in self.codebook.items()),
            texts="\n\n".join(f"{title}:\n{fenced(text)}" for title, text in texts.items()),
            format=PROMPTS("format"),
        )


@solver
def code_turn(coder: Coder, guard: OutageGuard) -> Solver:
    """Code the turn in a sample's metadata."""
    rubric = Rubric(coder.codebook, PROMPTS("reminder", format=PROMPTS("format")))

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        turn = SampledTurn.model_validate(state.metadata["turn"])
        rater = Rater(state, "coder", seed=coder.seed, retries=coder.retries)
        request = coder.request(turn.passage)
        found = await rater.mark(request, turn.passage.reply, rubric, "codes")
        codes = [Code(code=m.name, quote=m.quote, verified=m.verified) for m in found.marks]
        coding = Coding(codes=codes, **found.model_dump(exclude={"marks"}))
        record = CodingRecord(epoch=state.epoch, turn=turn, codebook=coder.codebook, coding=coding)
        record.save(state)
        said = ChatMessageAssistant(content=found.text or NO_REPLY)
        set_messages(state, [ChatMessageUser(content=request), said])
        return state

    return guard.around(solve)
