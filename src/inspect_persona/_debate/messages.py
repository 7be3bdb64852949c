"""The messages of a debate: those that models are sent, and those for Inspect's viewer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from inspect_persona._core import prompts
from inspect_persona._debate.record import Turn, Vote
from inspect_persona._model.ask import NO_REPLY
from inspect_persona.replies import explanation_of

PROMPTS = prompts.Prompts(__package__)
# The wordings that a user's own can replace.
REPLACEABLE = ("format", "reminder", "review", "review_alone", "judge", "writer")
BRIEF_CHARACTERS = 200


@dataclass(frozen=True)
class Prompts:
    """The messages for one question.

    Attributes:
        kind: The kind of answer.
        own: The user's words, by their names in `REPLACEABLE`.
    """

    kind: str = "choice"
    choices: Sequence[str] = ()
    asks_confidence: bool = False
    own: Mapping[str, str] = field(default_factory=dict)

    @property
    def reply_format(self) -> str:
        if "format" in self.own or self.kind == "open":
            return self.own.get("format", "")
        if self.kind == "choice":
            *first, last = list(ascii_uppercase[: len(self.choices)])
            answer = PROMPTS("choice", first=", ".join(first), last=last)
        else:
            answer = PROMPTS("number" if self.kind == "number" else "text")
        name = "format_with_confidence" if self.asks_confidence else "format"
        return PROMPTS(name, answer=answer)

    def opening(self, question: str) -> str:
        return "\n\n".join([question, *filter(None, [listing(self.choices), self.reply_format])])

    def reminder(self) -> str:
        if "reminder" in self.own:
            return self._instruction("reminder")
        return PROMPTS("reminder", format=self.reply_format or PROMPTS("open_reminder"))

    def review(self, peers: Mapping[int, str], vote: Vote | None, *, is_last: bool = False) -> str:
        """The message that opens a later round, or with `is_last` asks for the team's answer.

        Args:
            peers: What is shared of each peer's last reply, by its seat.
            vote: The last round's vote, if the agents may see it.
            is_last: Whether it goes to the writer, after the last round.
        """
        parts = [PROMPTS("peer", seat=seat, reply=fenced(text)) for seat, text in peers.items()]
        if vote is not None:
            parts.append(PROMPTS("votes", tally=tally(vote)))
        name = "writer" if is_last else "review" if peers else "review_alone"
        return "\n\n".join([*parts, self._instruction(name)])

    def for_judge(self, question: str, replies: Sequence[str]) -> str:
        shown = [
            PROMPTS("unnamed", number=n, reply=fenced(text)) for n, text in enumerate(replies, 1)
        ]
        parts = [question, listing(self.choices), *shown, self._instruction("judge")]
        return "\n\n".join(filter(None, parts))

    def _instruction(self, name: str) -> str:
        words = self.own.get(name) or PROMPTS(f"open_{name}" if self.kind == "open" else name)
        return f"{words} {self.reply_format}".rstrip()


def answer_alone(turn: Turn) -> str:
    return PROMPTS("answer_alone", answer=turn.answer or PROMPTS("none"))


def brief(turn: Turn) -> str:
    """The answer, if there is one, and the start of its explanation."""
    explanation = explanation_of(turn.text or "").strip()
    start = explanation[:BRIEF_CHARACTERS] + ("..." if explanation[BRIEF_CHARACTERS:] else "")
    return f"{answer_alone(turn)}\n{start}".strip() if turn.answer else start


def listing(choices: Sequence[str]) -> str:
    return "\n".join(f"{ascii_uppercase[n]}. {choice}" for n, choice in enumerate(choices))


def fenced(text: str) -> str:
    # Longer than any fence inside, so that a reply cannot close it and speak for another agent.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text or NO_REPLY}\n{fence}"


def tally(vote: Vote) -> str:
    counts = ", ".join(f"{answer}: {count}" for answer, count in vote.tally.items())
    return counts or PROMPTS("none")


def shown_round(
    turns: Sequence[Turn], earlier: Sequence[Turn], vote: Vote, *, is_open: bool
) -> str:
    """One round in Markdown. `earlier` is the round before it."""
    parts = [f"### Round {vote.round}"]
    if not is_open:
        tie = ", by a tie-break" if vote.tied else ""
        parts[0] += f": {vote.winner or 'no answer'}{tie} ({tally(vote)})"
        # The viewer folds a long message, so every vote also stands at the top.
        parts.append(" · ".join(_shown_vote(turn, earlier) for turn in turns))
    return "\n\n".join([*parts, *(_shown_turn(turn, earlier) for turn in turns)])


def shown_verdict(verdict: Turn) -> str:
    return f"### The team's answer\n\n{_shown_turn(verdict, [])}"


def _shown_vote(turn: Turn, earlier: Sequence[Turn]) -> str:
    if former := _changed_from(turn, earlier):
        return f"**Agent {turn.agent}: {former} → {turn.answer}**"
    return f"Agent {turn.agent}: {turn.answer or 'N/A'}"


def _shown_turn(turn: Turn, earlier: Sequence[Turn]) -> str:
    seat = f", in seat {turn.place}" if turn.place != turn.agent else ""
    who = f"Agent {turn.agent} ({turn.persona}{seat})" if turn.agent else "The judge"
    return f"**{who} {_act(turn, earlier)}**\n{fenced(turn.text or '')}"


def _act(turn: Turn, earlier: Sequence[Turn]) -> str:
    if turn.missing:
        return f"votes N/A ({turn.missing})"
    if former := _changed_from(turn, earlier):
        return f"changes from {former} to {turn.answer}"
    return f"votes {turn.answer}" if turn.answer else "writes"


def _changed_from(turn: Turn, earlier: Sequence[Turn]) -> str | None:
    """The answer that an agent has just left. To or from a missing answer is no change."""
    former = next((each.answer for each in earlier if each.agent == turn.agent), None)
    return former if turn.answer and former != turn.answer else None
