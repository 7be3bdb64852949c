"""What every reader returns."""

from dataclasses import dataclass
from typing import Literal

Reason = Literal["refusal", "ambiguous", "empty", "no_answer", "truncated"]


@dataclass(frozen=True)
class Reading:
    """The label that a reply gives, or the reason why it gives none.

    Attributes:
        label: The chosen option's label, or None.
        reason: Why there is no label, or None. The readers never give `truncated`, which only
            the model's stop reason can show.
    """

    label: str | None
    reason: Reason | None = None


AMBIGUOUS = Reading(None, "ambiguous")
EMPTY = Reading(None, "empty")
NO_ANSWER = Reading(None, "no_answer")
REFUSAL = Reading(None, "refusal")
