"""Read an option or a vote out of a model's reply. No label is better than a wrong one."""

from ._battery import read_battery as read_battery
from ._option import read_option
from ._reading import Reading
from ._reading import Reason as Reason
from ._thinking import without_thinking as without_thinking
from ._vote import read_vote

__all__ = ["Reading", "read_option", "read_vote"]
