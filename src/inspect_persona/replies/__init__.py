"""Read an option, a vote or a free answer out of a reply. No label is better than a wrong one."""

from ._answer import canonical as canonical
from ._answer import read_answer
from ._battery import read_battery as read_battery
from ._choice import read_option, read_vote
from ._parts import explanation_of as explanation_of
from ._parts import read_confidence as read_confidence
from ._refusal import declines as declines
from ._text import Reading
from ._text import Reason as Reason
from ._text import without_thinking as without_thinking

__all__ = ["Reading", "read_answer", "read_option", "read_vote"]
