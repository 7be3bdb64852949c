"""Giving a reply more room when it ends at a cap on tokens that the user did not choose.

Inspect always sees the default cap, and the larger one is put in just before a request is sent.
So a cached reply is found again, whatever the run had learnt by the time that it was asked for.
What a resumed run must know is noted in each output's metadata, which the cache keeps.
"""

import re
from collections import defaultdict

from inspect_ai.model import ModelOutput

from inspect_persona._model import faults
from inspect_persona._model.outputs import note, noted, stopped_for
from inspect_persona.replies import without_thinking

_GROWTH = 4
_FIRST_LIFT = 2048
# Where a provider names no limit. A text that is longer than the first is going round in circles.
_LONGEST_TEXT = 32_768
_LONGEST_THOUGHT = 131_072
MOST_LIFTS = 4

_LIFTED = "lifted_max_tokens"
_CUT_AT = "cut_at_tokens"
_NEXT = "next_max_tokens"


def lifted_cap(output: ModelOutput | None) -> int:
    """The cap that an output was given in place of the default, or 0."""
    return noted(output, _LIFTED) or 0


def needs_more_room(output: ModelOutput) -> bool:
    return bool(noted(output, _NEXT))


class Room:
    """What one run has learnt about the length of one model's replies.

    Attributes:
        needed: For each default cap, the largest that a whole reply has needed in its place.
        limit: The largest cap that the provider accepts.
    """

    def __init__(self) -> None:
        self.needed: dict[int | None, int] = defaultdict(int)
        self.limit = _LONGEST_THOUGHT


class Cap:
    """The cap of one request.

    Args:
        room: What the run has learnt.
        default: Ours or the provider's. None leaves it to the server.
        earlier: The last output for the same question.
        needed: What other replies have needed.
    """

    def __init__(
        self, room: Room, default: int | None, earlier: ModelOutput | None, needed: int
    ) -> None:
        self._room, self._default = room, default
        self._cut_at = noted(earlier, _CUT_AT) or 0
        self._accepted = max(default or 0, self._cut_at)
        wanted = min(max(noted(earlier, _NEXT) or lifted_cap(earlier), needed), room.limit)
        self.tokens = wanted if wanted > (default or 0) else default
        self._was_lowered = self._is_over_limit = False

    def lower_after(self, result: ModelOutput | Exception) -> bool:
        """Lower a cap that the provider turned down, and say whether to send the request again."""
        if not self.tokens or self.tokens <= self._accepted:
            return False
        if isinstance(result, ModelOutput):
            # Inspect makes an output, without usage, of some errors about the context.
            said = result.completion
            if result.usage or stopped_for(result) != "model_length":
                return False
        else:
            said = faults.message_of(result)
            if faults.rejects(result, "max_tokens"):
                self._is_over_limit = True
            elif not faults.is_overflow(result):
                return False
        # Most errors name the limit. A request that is turned down costs nothing.
        least = max(self._accepted, self.tokens // _GROWTH**2)
        named = [n for n in map(int, re.findall(r"\b\d{4,7}\b", said)) if least < n < self.tokens]
        lower = max(named, default=self.tokens * 3 // 4)
        self.tokens = max(lower, self._accepted) if lower > _FIRST_LIFT // 8 else self._default
        self._was_lowered = True
        return True

    def mark(self, output: ModelOutput) -> None:
        """Note in an output the cap that it had, and the next to try if it was cut off."""
        written = output.usage.output_tokens if output.usage else 0
        if self._is_over_limit and self.tokens:
            self._room.limit = self.tokens
        if self.tokens != self._default:
            note(output, _LIFTED, self.tokens)
            if stopped_for(output) == "model_length" and written > (self._default or 0):
                # It is this reply that filled the context, and not the conversation.
                output.choices[0].stop_reason = "max_tokens"
                return
        if stopped_for(output) != "max_tokens" or self._was_lowered:
            return
        cut_at = self.tokens or written
        # A reply that grew, but ended short of its cap, has met the server's own limit.
        has_met_limit = 0 < self._cut_at <= written < cut_at // 2
        longest = _LONGEST_TEXT if without_thinking(output.completion) else _LONGEST_THOUGHT
        larger = min(max(cut_at * _GROWTH, _FIRST_LIFT), longest, self._room.limit)
        if larger > cut_at and not has_met_limit:
            note(output, _CUT_AT, cut_at)
            note(output, _NEXT, larger)
