"""Personas as other programs and data sets write them: character cards, CrewAI and PersonaChat."""

import base64
import json
import logging
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jmespath

from inspect_persona._core.errors import InputError
from inspect_persona._inputs import PROMPTS, packaged_yaml
from inspect_persona._inputs.files import TOO_DEEP, column_name, to_cell

logger = logging.getLogger(__name__)

CARD_SUFFIXES = (".png", ".apng", ".charx")

_MACRO = re.compile(
    r"\{\{\s*(//|\w+)\s*:{0,2}((?:[^{}]|\{\{\w+\}\})*)\}\}|<(bot|char|user|start)>", re.I
)
_SILENT_MACROS = ("//", "comment", "hidden_key", "original", "trim", "noop", "start")
_PERSONACHAT_LINE = re.compile(r"^(\d+) your persona: (.*)$", re.MULTILINE)


class Published(NamedTuple):
    name: str
    prompt: str
    repeats: bool


def published(record: Mapping[Any, Any]) -> Published | None:
    """The persona in a record of a published layout, or None if it has none of those layouts."""
    fields = {column_name(str(key)): value for key, value in record.items()}
    # From version 2 a card's fields stand under data, and any beside it are only copies.
    if isinstance(data := fields.get("data"), Mapping):
        fields |= {column_name(str(key)): value for key, value in data.items()}
    for layout in packaged_yaml("personas/layouts.yaml"):
        if jmespath.search(layout["when"], fields):
            return _persona(layout, fields)
    return None


def _persona(layout: Mapping[str, Any], fields: Mapping[str, Any]) -> Published:
    name, parts = _text("name", jmespath.search(layout["name"], fields)), []
    for part in layout["parts"]:
        ((phrase, path),) = part.items()
        text = _text(path.split()[0], jmespath.search(path, fields))
        if layout.get("macros"):
            if not name:
                raise InputError("the card has no name; add one.")
            text = _filled(text, _text("nickname", fields.get("nickname")) or name).strip()
        parts += [PROMPTS(phrase, text=text)] if text else []
    if len(parts) < (2 if layout.get("macros") else 1):
        raise InputError(f"this {layout['layout']} describes nobody; fill in its description.")
    prompt = "\n\n".join(parts)
    if unfilled := re.search(r"\{\{[^{}]*\}\}|\{\w+\}", prompt):
        logger.warning(f"{name or layout['layout']}: {unfilled[0]} is sent as it stands.")
    return Published(name, prompt, layout.get("repeats", False))


def _text(key: str, value: object) -> str:
    cell = to_cell(value)
    if not isinstance(cell, str | tuple):
        raise InputError(f"{key} {cell.problem}")
    text = cell if isinstance(cell, str) else "\n".join(filter(None, cell))
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _filled(text: str, character: str) -> str:
    """A card's text with its macros filled in. Of a random choice, the first is taken."""
    names = {"char": character, "bot": character, "user": PROMPTS("card_user"), "newline": "\n"}

    def fill(macro: re.Match[str]) -> str:
        word = (macro[1] or macro[3]).lower()
        if word in ("random", "pick"):
            return _filled(re.split(r"::|(?<!\\),", macro[2])[0].strip(), character)
        return "" if word in _SILENT_MACROS else names.get(word, macro[0])

    return _MACRO.sub(fill, text)


def read_card(path: Path) -> Any:
    """The card that a PNG holds in a text chunk, or that a CHARX archive holds as a file."""
    from PIL import Image

    try:
        if path.suffix.lower() == ".charx":
            return json.loads(zipfile.Path(path, "card.json").read_bytes())
        with Image.open(path) as image:
            chunks = {key.lower(): text for key, text in getattr(image, "text", {}).items()}
        if stored := chunks.get("ccv3") or chunks.get("chara"):
            return json.loads(base64.b64decode(stored))
    except (OSError, ValueError, KeyError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a readable card ({error}); export it again.") from None
    except RecursionError:
        raise InputError(f"{path}: {TOO_DEEP}") from None
    raise InputError(
        f"{path}: this image holds no character card, which chat apps and editors remove; "
        "use the original file, or export the card as JSON."
    )


def personachat_records(text: str) -> list[dict[str, list[str]]]:
    """The personas in PersonaChat's text files, whose lines count from 1 in each dialogue."""
    records: list[dict[str, list[str]]] = []
    previous = None
    for line in _PERSONACHAT_LINE.finditer(text):
        if previous is None or line.start() > previous.end() + 1 or line[1] == "1":
            records.append({"personality": []})
        records[-1]["personality"].append(line[2])
        previous = line
    return records
