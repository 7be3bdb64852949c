"""Read the reply to a multiple-choice question."""

from collections.abc import Sequence

from ._json import clean_answer, read_reply
from ._options import prepared
from ._reading import EMPTY, Reading
from ._thinking import without_thinking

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
    reply = reply.strip()
    if not reply:
        return EMPTY
    answer = clean_answer(reply) or reply
    if isinstance(answer, str) and answer in letters:
        return Reading(answer)
    options = prepared(tuple(zip(letters, choices, strict=True)), scale=False)
    return read_reply(without_thinking(reply), options)
