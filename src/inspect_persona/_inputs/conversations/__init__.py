"""Chat logs in every layout, through one reader."""

from .reader import Conversation as Conversation
from .reader import Turn as Turn
from .reader import read_conversations as read_conversations
from .records import Message as Message
from .records import Role as Role
