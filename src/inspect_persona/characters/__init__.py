"""Characters to role-play, with the trait ratings that people gave them."""

from ._character import Character as Character
from ._load import load_characters as load_characters

# For the rest of the package, and no promise to users.
__all__: list[str] = []
