"""Read the reply to one questionnaire item."""

from collections.abc import Mapping

from ._options import prepared
from ._reading import Reading
from ._reply import read_reply


def read_option(reply: str, options: Mapping[str, str]) -> Reading:
    """Read which point of a rating scale a reply chooses.

    Args:
        reply: The model's text, with or without its thinking.
        options: Each option's label (a letter or a digit) and text, in the order shown. On a
            scale without labels, each text is its own label.

    Returns:
        The chosen label, or the reason why there is none.
    """
    if (label := reply.strip()) in options:
        return Reading(label)
    return read_reply(reply, prepared(tuple(options.items()), scale=True))
