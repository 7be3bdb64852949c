"""Read an option or a vote out of a model's reply. No label is better than a wrong one."""

from ._battery import read_battery
from ._option import read_option
from ._reading import Reading, Reason
from ._thinking import without_thinking
from ._vote import read_vote

__all__ = ["Reading", "Reason", "read_battery", "read_option", "read_vote", "without_thinking"]
