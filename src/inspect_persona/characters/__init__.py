"""Characters to role-play, with the trait ratings that people gave them."""

from ._character import Character
from ._load import load_characters

__all__ = ["Character", "load_characters"]
