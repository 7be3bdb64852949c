"""What a debate leaves in a sample's store."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from inspect_persona._core.records import Part, Record, Usage
from inspect_persona._questionnaire.record import SessionRecord

# The reasons for a missing answer that mean that there was no whole reply to read.
SILENCES = ("empty", "truncated", "refusal")


class Turn(Usage):
    """One reply.

    Attributes:
        round: 0 for the independent first answers.
        agent: The agent's place in its team, from 1. A judge is 0.
        model: The model that answered, which a fallback or a router may have chosen.
        answer: The label that equal answers share. An open task has none.
        missing: Why the reply counts for nothing, or None if it counts.
        temperature_sent: As for a session.
        text: The reply, without its thinking.
        saw: The other agents whose last replies it was shown.
        confidence: The confidence that the reply states, from 0 to 1.
        seat: The number that its peers know it by. With fixed seats it is `agent`.
        cap_lifted: Whether the reply was given more room than the default cap on tokens.
    """

    round: int
    agent: int
    persona: str
    model: str
    answer: str | None = None
    missing: str | None = None
    truncated: bool = False
    temperature_sent: bool | None = None
    text: str | None = None
    saw: list[int] | None = None
    confidence: float | None = None
    seat: int | None = None
    cap_lifted: bool = False

    @property
    def place(self) -> int:
        """Its seat, in a log of any version."""
        return self.seat or self.agent

    @property
    def is_silent(self) -> bool:
        return self.missing in SILENCES


class Vote(Part):
    round: int
    winner: str | None = None
    tied: bool = False
    tally: dict[str, int]


class AgentProbes(Part):
    """One agent's short form before its first turn, and after its last if it took any."""

    agent: int
    model: str
    has_persona: bool
    before: SessionRecord
    after: SessionRecord | None = None

    @property
    def sessions(self) -> list[SessionRecord]:
        return [self.before, *filter(None, [self.after])]


class DebateRecord(Record):
    """One question, as one team debated it.

    Attributes:
        question: The question's id. Its words are in `question_text` and `choices`.
        target: The label of the right answer, or empty if there is none.
        accepted: The labels of all the right answers, and of those given that equal one.
        turns: By round, then by agent.
        votes: One for each round. Those of an open task are empty.
        verdict: The call in which a judge or a writer gave the team's answer.
        calibration: The `model` that the team was calibrated on, and which `personas` passed.
        probes: With `probe=true`, each agent's. Their calls are no part of the debate's cost.
        controls: The same probes without a persona, for each model that plays one. The `agent` is
            the one whose peers it heard.
    """

    KEY = "inspect_persona:debate"
    COUNTS_UNFINISHED = False

    team: str
    run: int
    question: str
    subject: str | None = None
    target: str
    settings: dict[str, Any]
    turns: list[Turn] = Field(default_factory=list)
    votes: list[Vote] = Field(default_factory=list)
    complete: bool = False
    question_text: str | None = None
    choices: list[str] = Field(default_factory=list)
    accepted: list[str] = Field(default_factory=list)
    verdict: Turn | None = None
    calibration: dict[str, Any] | None = None
    probes: list[AgentProbes] = Field(default_factory=list)
    controls: list[AgentProbes] = Field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.complete

    @property
    def all_sessions(self) -> list[SessionRecord]:
        return [session for each in self.probes + self.controls for session in each.sessions]

    @property
    def temperature_dropped(self) -> bool:
        return any(turn.temperature_sent is False for turn in self.turns)

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return self.team, self.settings

    @property
    def kind(self) -> str:
        """The kind of answer."""
        return str(self.settings.get("answers", "choice"))

    @property
    def seating(self) -> str:
        """`shuffled` or `fixed`. Stored logs can also be `rotated`, which kept who follows whom."""
        return str(self.settings.get("seats", "rotated" if "rotate" in self.settings else "fixed"))

    @property
    def all_turns(self) -> list[Turn]:
        """Every turn that was paid for, the verdict included."""
        return [*self.turns, *([self.verdict] if self.verdict else [])]

    @property
    def answer(self) -> str | None:
        """The team's answer: a label, or the whole text in an open task."""
        if self.verdict is None:
            return self.votes[-1].winner
        if self.verdict.missing:
            return None
        return self.verdict.text if self.kind == "open" else self.verdict.answer

    def is_right(self, answer: str | None) -> bool | float:
        """Whether an answer is right, or NaN if the question has no right answer."""
        return answer in (self.accepted or [self.target]) if self.target else math.nan
