"""Files of many personas: tables, lists, and YAML that an editor saved as text."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from inspect_persona._core.arguments import comma_list
from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import (
    TABLE_SUFFIXES,
    Layout,
    Row,
    errors_located,
    is_yaml,
    read_table,
    read_text,
    read_yaml,
)

from .persona import TRAIT_KEYS, Persona, PersonaSource, is_profile, read_persona

MAX_AGENTS = 100

_ALIASES = {"agent": "name", "agent_name": "name", "system_prompt": "prompt"}
_PERSONA = ("persona", "profile", "personality")
_NOTES = ("#", "id", "no", "number", "note", "notes", "comment", "comments", "remarks")
_DESCRIBING = (*_PERSONA, "prompt", "system_prompt", *TRAIT_KEYS, "extroversion")
_LAYOUT = Layout(
    required=(_DESCRIBING,),
    expected="a row for each agent, with the column profile, prompt or one for each trait",
    rows_are="agents",
    max_rows=MAX_AGENTS,
)
_DELIMITER = re.compile(r"[,;\t|]")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_YAML_TEAM = re.compile(
    r"""(^|[{,])[ \t]*["']?agents["']?[ \t]*:[ \t]*(\[|#|$)"""
    r"""|\A\s*(-|\[\s*\{)\s*"?(name|persona|personas|profile|prompt)"?:.*\n?\s*(-\s*)?"?"""
    r"(name|personas?|profile|prompt|role|levels)\b",
    re.IGNORECASE | re.MULTILINE,
)


def load_personas(source: PersonaSource | Sequence[PersonaSource]) -> list[Persona]:
    return [read_persona(each) for each in comma_list("personas", source)]


def read_team_file(path: Path) -> object:
    """What a YAML file of the same team would hold, or None if the file is one prompt."""
    if is_yaml(path):
        return read_yaml(path)
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES and suffix not in (".csv", ".tsv"):
        return _from_table(path)
    text = read_text(path)
    if _YAML_TEAM.search(text):
        return read_yaml(path)
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    rows = [cells for cells in map(_cells, lines) if cells]
    if rows and all(_names_persona(cell, path.parent) for cells in rows for cell in cells):
        personas = [cell for cells in rows for cell in cells]
        return personas * 3 if len(personas) == 1 else personas
    starts_with_profile = bool(rows) and any(map(is_profile, rows[0]))
    if not starts_with_profile and (suffix in TABLE_SUFFIXES or (rows[1:] and _is_header(rows[0]))):
        return _from_table(path)
    with_profiles = sum(any(map(is_profile, re.split(r"[\s,;|:=()]+", line))) for line in lines)
    if 2 * with_profiles >= len(lines) > 1 or (len(rows) == 1 and starts_with_profile):
        raise InputError(
            f"{path}: it is unclear whether this is a team or one prompt. For a team, give one "
            "profile a line, or a table with the columns name and profile. For a prompt, put it "
            "under prompt: in a .yaml file."
        )
    return None


def _cells(line: str) -> list[str]:
    bare = line if is_profile(line) else _BULLET.sub("", line)
    return [cell for each in _DELIMITER.split(bare) if (cell := each.strip(" \"'[]"))]


def _names_persona(text: str, folder: Path) -> bool:
    # Unlike Path.is_file, this does not raise on a sentence that is too long for a name.
    return is_profile(text) or text.lower() == "none" or os.path.isfile(folder / text)  # noqa: PTH113


def _is_header(cells: list[str]) -> bool:
    names = {cell.lower().replace(" ", "_") for cell in cells}
    known = {*_DESCRIBING, *_ALIASES, *_NOTES, "name", "role"}
    return len(names) > 1 and len(names & known) > 1 and not names.isdisjoint(_DESCRIBING)


def _from_table(path: Path) -> list[dict[str, object]]:
    return [_agent(row, path.parent) for row in read_table(path, _LAYOUT)]


def _agent(row: Row, folder: Path) -> dict[str, object]:
    columns = [column for column in row.cells if column not in _NOTES and row.text(column)]
    # Where there is also a name, the column "agent" numbers the rows.
    if "name" in columns and "agent" in columns:
        columns.remove("agent")
    fields = {_ALIASES.get(column, column): row.text(column) for column in columns}
    role = fields.pop("role", None)
    with errors_located(row.place):
        given = [column for column in _PERSONA if column in fields]
        if len(given) > 1:
            raise InputError(f"it has {' and '.join(given)}; keep one, or rename one to name.")
        # A spreadsheet needs an apostrophe before a sign.
        source = fields.pop(given[0]).lstrip("'") if given else None
        if source is None or is_profile(source):
            persona = read_persona(fields | {"profile": source})
        elif fields.keys() <= {"name"}:
            persona = read_persona(source, folder)
            # An agent without a persona is always called "none".
            if persona.levels or persona.prompt:
                persona = replace(persona, name=fields.get("name", persona.name))
        else:
            raise InputError(f'{given[0]} is "{source}"; write a profile, such as ++++- or E+.')
    return {"persona": persona, "role": role}
