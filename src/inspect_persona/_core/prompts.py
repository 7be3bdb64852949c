"""Every word that a model is sent stands in a text file, in its feature's folder `prompts/`."""

from functools import cached_property
from importlib.resources import files

import yaml

from inspect_persona._core.seeds import fingerprint


class Prompts:
    """The wordings of one feature.

    A prompt is the file `NAME.txt`. Wordings of a line or less share `phrases.yaml`. Both may hold
    `{fields}`, and so write a brace twice. What is put into a field is never read as a template.
    """

    def __init__(self, package: str) -> None:
        self._folder = files(package) / "prompts"

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts: dict[str, str] = {}
        for file in sorted(self._folder.iterdir(), key=lambda each: each.name):
            if file.name == "phrases.yaml":
                texts |= yaml.safe_load(file.read_text(encoding="utf-8"))
            elif file.name.endswith(".txt"):
                texts[file.name[:-4]] = file.read_text(encoding="utf-8").removesuffix("\n")
        return texts

    def __call__(self, name: str, /, **fields: object) -> str:
        return self._texts[name].format(**fields)

    @cached_property
    def checksum(self) -> str:
        """Enters a task's settings, so that runs with other wordings are never pooled."""
        return fingerprint(self._texts)
