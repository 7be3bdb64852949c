"""Read the reply to a multiple-choice question."""

import json
from collections.abc import Sequence

from ._options import prepared
from ._reading import Reading
from ._reply import read_reply

_LETTERS = tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ")


def read_vote(reply: str, choices: Sequence[str]) -> Reading:
    """Read which choice a reply votes for.

    Args:
        reply: The model's text: JSON with an `answer`, valid or not, or prose.
        choices: The choices' texts, up to 26, which are lettered from A.

    Returns:
        The chosen letter, or the reason why there is none.

    Raises:
        ValueError: If there are more choices than letters.
    """
    if len(choices) > len(_LETTERS):
        raise ValueError(f"{len(choices)} choices cannot be lettered A to Z; give at most 26.")
    letters = _LETTERS[: len(choices)]
    answer = _clean_answer(reply.strip())
    if isinstance(answer, str) and answer in letters:
        return Reading(answer)
    return read_reply(reply, prepared(tuple(zip(letters, choices, strict=True)), scale=False))


def _clean_answer(reply: str) -> object:
    """The `answer` of a reply that is one valid JSON object, and otherwise the reply."""
    if not (reply.startswith("{") and reply.endswith("}")):
        return reply
    try:
        return json.loads(reply).get("answer")
    except (ValueError, RecursionError):
        return reply
