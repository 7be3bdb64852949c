"""Read the reply to a numbered list of statements."""

from collections.abc import Mapping

from ._option import read_option
from ._reading import NO_ANSWER, Reading


def read_battery(reply: str, options: Mapping[str, str], count: int) -> list[Reading]:
    """Read one answer for each of `count` numbered statements."""
    lines = [line.split(" ", 1)[-1] for line in reply.splitlines() if line.strip()]
    if len(lines) != count:
        return [NO_ANSWER] * count
    return [read_option(line, options) for line in lines]
