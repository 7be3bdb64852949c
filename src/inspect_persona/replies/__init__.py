"""Read an option, a vote or a free answer out of a reply. No label is better than a wrong one."""

from ._answer import read_answer
from ._battery import read_battery as read_battery
from ._choice import read_option, read_vote
from ._labels import canonical as canonical
from ._labels import final_answer as final_answer
from ._labels import first_equal as first_equal
from ._labels import same_answer
from ._parts import explanation_of as explanation_of
from ._parts import read_confidence as read_confidence
from ._refusal import declines as declines
from ._text import Reading
from ._text import Reason as Reason
from ._text import without_thinking as without_thinking
from ._verdict import read_verdict

__all__ = ["Reading", "read_answer", "read_option", "read_verdict", "read_vote", "same_answer"]
