"""What users bring: personas, instruments, questions and conversations, and their files."""

from functools import cache
from importlib import resources
from typing import Any

import yaml

from inspect_persona._core.prompts import Prompts

PROMPTS = Prompts(__package__)


@cache
def packaged_yaml(name: str) -> Any:
    """A file of this package that holds words or layouts, such as `prompts/scales.yaml`."""
    return yaml.safe_load((resources.files(__package__) / name).read_text(encoding="utf-8"))
