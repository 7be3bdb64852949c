"""Regular expressions that cost nothing until they are used."""

import re
from functools import cached_property


class Pattern:
    """A case-insensitive regular expression, compiled on first use.

    Inspect imports this package for every eval on the machine, so nothing compiles at import.
    """

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self.source, re.IGNORECASE)
