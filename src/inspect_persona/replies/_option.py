"""Read the reply to one questionnaire item."""

from collections.abc import Mapping

from ._json import read_reply
from ._options import prepared
from ._reading import EMPTY, Reading
from ._thinking import without_thinking


def read_option(reply: str, options: Mapping[str, str]) -> Reading:
    """Read which point of a rating scale a reply chooses.

    Args:
        reply: The model's text, with or without its thinking.
        options: Each option's label (a letter or a digit) and text, in the order shown. On a
            scale without labels, each text is its own label.

    Returns:
        The chosen label, or the reason why there is none.
    """
    reply = reply.strip()
    if reply in options:
        return Reading(reply)
    if not reply:
        return EMPTY
    return read_reply(without_thinking(reply), prepared(tuple(options.items()), scale=True))
