"""A debate as Inspect's viewer shows it. No model sees any of this."""

from collections.abc import Sequence

from inspect_persona._debate.prompts import fenced, tally
from inspect_persona._debate.record import Turn, Vote

_LONGEST_LABEL = 100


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


def call_label(turn: Turn, earlier: Sequence[Turn]) -> str:
    """Who spoke and how they voted, for the heading of a call in the transcript."""
    label = f"Agent {turn.agent}, {turn.persona}, {_act(turn, earlier)}"
    return label if len(label) <= _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}…"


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
