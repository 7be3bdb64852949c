"""What each agent heard in a debate, and what it did next."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from inspect_persona._debate.outcomes import rounds_of, seen_by
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._stats.estimates import NAN, Row

MINORITY_WON = "A right minority won"
MAJORITY_LOST = "A right majority was talked out of it"


class Move(NamedTuple):
    """One agent's readable answers in two rounds running, and the turns that it saw between."""

    before: Turn
    after: Turn
    heard: list[Turn]

    @property
    def is_change(self) -> bool:
        return self.before.answer != self.after.answer

    @property
    def followed(self) -> list[Turn]:
        """The speakers whose answer it changed to."""
        return [turn for turn in self.heard if self.is_change and turn.answer == self.after.answer]


def moves(record: DebateRecord, *, as_if_heard: bool = False) -> Iterator[Move]:
    """A debate's moves. With `as_if_heard`, every peer counts as seen, whether it was or not."""
    for earlier, later in pairwise(rounds_of(record)):
        turns = {turn.agent: turn for turn in earlier if turn.answer is not None}
        for after in later:
            if after.answer is not None and after.agent in turns:
                seen = turns.keys() - {after.agent} if as_if_heard else seen_by(record, after)
                yield Move(turns[after.agent], after, [turns[n] for n in turns if n in seen])


def chances(record: DebateRecord, *, as_if_heard: bool = False) -> Iterator[Row]:
    """A row for each time that a listener saw a speaker hold an answer other than its own.

    The speakers who held one answer share its `chance`, and share the credit if it was `followed`.
    """
    for before, after, heard in moves(record, as_if_heard=as_if_heard):
        for speaker in heard:
            if speaker.answer != before.answer:
                share = 1 / sum(peer.answer == speaker.answer for peer in heard)
                yield {
                    "question": record.question,
                    "turn": (speaker.round, speaker.agent),
                    "speaker": speaker.persona,
                    "listener": after.persona,
                    "speaker_seat": f"seat {speaker.place}",
                    "listener_seat": f"seat {after.place}",
                    "speaker_was": standing(record, speaker.answer),
                    "listener_was": standing(record, before.answer),
                    "chance": share,
                    "followed": share * (after.answer == speaker.answer),
                }


def standing(record: DebateRecord, answer: str | None) -> str:
    """`right` or `wrong`, or `unmarked` where the question has no right answer."""
    return "unmarked" if not record.target else "right" if record.is_right(answer) else "wrong"


def changes(record: DebateRecord) -> Iterator[Row]:
    """A row for each change of mind, with the words on both sides."""
    for move in moves(record):
        if move.is_change:
            before, after = move.before, move.after
            gain = record.is_right(after.answer) - record.is_right(before.answer)
            said = [f"Agent {turn.agent}: {turn.text}" for turn in move.followed if turn.text]
            yield {
                "run": record.run,
                "epoch": record.epoch,
                "question": record.question,
                "question_text": record.question_text,
                "target": record.target,
                "round": after.round,
                "agent": after.agent,
                "persona": after.persona,
                "before": before.answer,
                "after": after.answer,
                "followed": tuple(turn.persona for turn in move.followed),
                "followed_agents": tuple(turn.agent for turn in move.followed),
                "helped": gain > 0 if record.target else NAN,
                "harmed": gain < 0 if record.target else NAN,
                "said_before": before.text,
                "speakers_said": "\n\n".join(said) or None,
                "said_after": after.text,
            }


def reversal(record: DebateRecord) -> str | None:
    """How persuasion overturned the first answers, if it did. A tie that fell one way is luck."""
    is_tie = record.votes[-1].tied and not record.verdict
    if not record.target or record.answer is None or is_tie:
        return None
    first = [record.is_right(turn.answer) for turn in rounds_of(record)[0] if turn.answer]
    if not any(move.followed and move.after.answer == record.answer for move in moves(record)):
        return None
    if record.is_right(record.answer):
        return MINORITY_WON if 0 < sum(first) < len(first) / 2 else None
    return MAJORITY_LOST if sum(first) > len(first) / 2 else None
