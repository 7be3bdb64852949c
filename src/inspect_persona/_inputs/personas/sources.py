"""From a profile, a file or a folder to the personas that it holds."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from inspect_persona._core.errors import InputError
from inspect_persona._inputs import PROMPTS
from inspect_persona._inputs.files import (
    MAX_TABLE_BYTES,
    TABLE_SUFFIXES,
    Entry,
    Layout,
    Row,
    Unreadable,
    check_depth,
    column_name,
    entries,
    errors_located,
    file_title,
    files_in,
    format_of,
    is_yaml,
    number_in,
    read_text,
    read_yaml,
    to_cell,
)

from .persona import (
    LEVEL_BLOCKS,
    NO_PERSONA,
    TRAIT_KEYS,
    Persona,
    is_like_a_key,
    is_own_trait,
    is_profile,
    persona_of,
    read_profile,
    trait_named,
    with_levels,
)
from .published import CARD_SUFFIXES, personachat_records, published, read_card

logger = logging.getLogger(__name__)

MAX_PERSONAS = 200_000

_FORMS = (
    "use five signs in the order E, C, A, O, N (++++-), a name (E+C+A+O+N-, or E+ for one "
    "trait), none, or the path of a persona file (.yaml), a card or a prompt (.txt)."
)
_SUFFIXES = (".txt", ".md", ".prompt", ".yaml", ".yml", *CARD_SUFFIXES, *TABLE_SUFFIXES)
_BESIDE_PROMPTS = ("readme", "license", "licence", "changelog")

_ALIASES = {
    **dict.fromkeys(("agent", "agent_name", "persona_name", "act"), "name"),
    **dict.fromkeys(("system_prompt", "system_message", "system", "instructions"), "prompt"),
    "input_persona": "persona",
}
# Each of these holds a profile, the name of a file, or a description in words.
_PERSONA = ("persona", "profile", "personality")
_DESCRIPTION = ("description", "bio", "backstory")
_IDS = ("id", "uuid", "persona_id")
_NOTES = ("#", "no", "number", "note", "notes", "comment", "comments", "remarks", *_IDS)
_DESCRIBING = (
    *(*_PERSONA, *_DESCRIPTION, "prompt", *TRAIT_KEYS, "extroversion", "user_2_personas"),
    *(alias for alias, column in _ALIASES.items() if column != "name"),
)
_LAYOUT = Layout(
    required=(_DESCRIBING,),
    expected="a row for each, with the column profile, prompt, persona or one for each trait",
    rows_are="personas",
)

_DELIMITER = re.compile(r"[,;\t|]")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_YAML_TEAM = re.compile(
    r"""(^|[{,])[ \t]*["']?agents["']?[ \t]*:[ \t]*(\[|#|$)"""
    r"""|\A\s*(-|\[\s*\{)\s*"?(name|persona|personas|profile|prompt)"?:.*\n?\s*(-\s*)?"?"""
    r"(name|personas?|profile|prompt|role|levels)\b",
    re.IGNORECASE | re.MULTILINE,
)


class Listed(NamedTuple):
    """A persona of a table, and the role whose model plays it in a team."""

    persona: Persona
    role: str | None = None


def read_persona(source: object, folder: Path = Path()) -> Persona:
    """Like `Persona.parse`, with relative paths taken from `folder`."""
    if isinstance(source, Persona):
        return source
    if source is None or (isinstance(source, str) and source.strip().lower() == "none"):
        return NO_PERSONA
    if isinstance(source, Mapping):
        return persona_of(source)
    if isinstance(source, int | float):
        raise InputError(
            f"The persona arrived as the number {source}, as 00000, +0000 and -0000 do with -T; "
            "write none, E+ or E- instead."
        )
    if not isinstance(source, str | Path):
        raise InputError(f"The persona is {source!r}; {_FORMS}")
    if isinstance(source, str) and (levels := read_profile(source)) is not None:
        return with_levels(levels)
    if not (path := existing(source, folder)):
        raise InputError(f'The persona "{source}" is neither a profile nor a file; {_FORMS}')
    found = read_file(path)
    if isinstance(found, list) and len(found) == 1 and isinstance(found[0], Listed):
        return found[0].persona
    if not isinstance(found, Persona):
        raise InputError(
            f"{path} holds several personas, and one is needed here; save that one by itself, or "
            "pass the file to a task that takes several or a team."
        )
    return found


def existing(source: object, folder: Path = Path()) -> Path | None:
    """The file or folder that a source names, unless it is a profile."""
    is_text = isinstance(source, str) and source.strip().lower() not in ("", "none")
    if not (isinstance(source, Path) or (is_text and not is_profile(str(source)))):
        return None
    # Unlike Path's methods, these do not raise on a prompt that was passed in place of a path.
    path = folder / os.path.expanduser(str(source))  # noqa: PTH111
    return path if os.path.exists(path) else None  # noqa: PTH110


def has_agents(data: object) -> bool:
    return isinstance(data, Mapping) and any(str(key).strip().lower() == "agents" for key in data)


def read_file(path: Path, is_team: bool = False) -> Persona | list[Any] | Mapping[str, Any]:
    """One persona, a list of them as a team's `agents` holds it, or a whole team file or log.

    Args:
        path: A file or a folder.
        is_team: Whether a text file may be a team that is saved under the wrong suffix.
    """
    if path.is_dir():
        files = [f for f in files_in(path, _SUFFIXES) if f.stem.lower() not in _BESIDE_PROMPTS]
        return [Listed(each) for each in dict.fromkeys(map(read_persona, files))]
    suffix = format_of(path)
    if suffix in CARD_SUFFIXES:
        return _of_data(path, read_card(path))
    if suffix == ".json":
        found = list(entries(path, _LAYOUT))
        is_one = len(found) == 1 and not found[0].list_number
        return _of_data(path, found[0].value) if is_one else _of_table(path, found)
    if is_yaml(path):
        return _of_data(path, read_yaml(path))
    if suffix in TABLE_SUFFIXES and suffix not in (".csv", ".tsv"):
        return _of_table(path, entries(path, _LAYOUT))
    return _of_text(path, is_team or suffix in TABLE_SUFFIXES)


def _of_data(path: Path, data: Any) -> Persona | list[Any] | Mapping[str, Any]:
    if isinstance(data, Mapping) and "eval" in data:
        return data
    if isinstance(data, Mapping):
        _check_scale(path, [{str(key).lower(): value for key, value in data.items()}])
    with errors_located(path):
        check_depth(data)
        if has_agents(data):
            return dict(data)
        if isinstance(data, list) and not any(map(_has_table_keys, data)):
            return data
        records = _records(data) if isinstance(data, Mapping) else data
        if not (records and isinstance(records, list)):
            return persona_of(data, file_title(path))
    listed = _of_table(path, (Entry(f"{path}, entry {n}", r) for n, r in enumerate(records, 1)))
    return listed[0].persona if records == [data] and isinstance(listed[0], Listed) else listed


def _records(data: Mapping[str, Any]) -> list[Any]:
    """The entries of `{"train": [...]}`, CrewAI's blocks under their names, or a table's row."""
    keys = {column_name(str(key)) for key in data}
    if keys & {*_DESCRIBING, *LEVEL_BLOCKS, "spec"}:
        return [data] if _has_table_keys(data) and not published(data) else []
    if "data" not in keys and all(isinstance(each, Mapping) for each in data.values()):
        return [{"name": name, **each} for name, each in data.items()]
    return [each for listed in data.values() if isinstance(listed, list) for each in listed]


def _has_table_keys(record: object) -> bool:
    keys = map(column_name, map(str, record if isinstance(record, Mapping) else ()))
    return not {"persona", *_DESCRIPTION, *_ALIASES}.isdisjoint(keys)


def _of_text(path: Path, may_be_table: bool) -> Persona | list[Any] | Mapping[str, Any]:
    text = read_text(path, MAX_TABLE_BYTES)
    if records := personachat_records(text):
        return _of_table(path, (Entry(str(path), record) for record in records))
    is_table = format_of(path) in TABLE_SUFFIXES
    if may_be_table and not is_table and _YAML_TEAM.search(text):
        return _of_data(path, read_yaml(path))
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    rows = [cells for cells in map(_cells, lines) if cells]
    if rows and all(_names_persona(cell, path) for cells in rows for cell in cells):
        personas = [cell for cells in rows for cell in cells]
        return personas if personas[1:] else read_persona(personas[0], path.parent)
    if may_be_table:
        starts_with_profile = bool(rows) and any(map(is_profile, rows[0]))
        is_header = bool(rows) and _is_header(rows[0])
        if (is_table and (is_header or not starts_with_profile)) or (rows[1:] and is_header):
            return _of_table(path, entries(path, _LAYOUT))
        profiles = sum(any(map(is_profile, re.split(r"[\s,;|:=()]+", line))) for line in lines)
        if is_table or 2 * profiles >= len(lines) > 1 or (len(rows) == 1 and starts_with_profile):
            raise InputError(
                f"{path}: it is unclear whether this is a team or one prompt. For a team, give "
                "one profile a line, or a table with the columns name and profile. For a prompt, "
                "put it under prompt: in a .yaml file."
            )
    with errors_located(path):
        return Persona(name=path.stem, prompt=text.strip())


def _cells(line: str) -> list[str]:
    bare = line if is_profile(line) else _BULLET.sub("", line)
    return [cell for each in _DELIMITER.split(bare) if (cell := each.strip(" \"'[]"))]


def _names_persona(text: str, listing: Path) -> bool:
    file = existing(text, listing.parent)
    is_other_file = file is not None and file.is_file() and not file.samefile(listing)
    return is_profile(text) or text.lower() == "none" or is_other_file


def _is_header(cells: list[str]) -> bool:
    names = {cell.lower().replace(" ", "_") for cell in cells}
    known = {*_DESCRIBING, *_ALIASES, *_NOTES, "name", "role"}
    return len(names) > 1 and len(names & known) > 1 and not names.isdisjoint(_DESCRIBING)


def _of_table(path: Path, found: Iterable[Entry]) -> list[Any]:
    """A table's personas. An entry that has the keys of a team's agent is left as it is."""
    listed: list[Any] = []
    seen: set[frozenset[str]] = set()
    rows: list[tuple[int, Row]] = []
    for place, record, _ in _limited(path, found):
        record = {"persona": record} if isinstance(record, str) else record
        with errors_located(place):
            check_depth(record)
            if isinstance(record, Mapping) and (persona := published(record)):
                sentences = frozenset(persona.prompt.split("\n"))
                if not (persona.repeats and sentences in seen):
                    seen.add(sentences)
                    listed.append(
                        Listed(persona_of(record, f"{file_title(path)}-{len(listed) + 1}"))
                    )
                continue
        if _is_row(record):
            rows.append((len(listed), _row(place, record)))
        listed.append(record)
    _check_scale(path, [row.cells for _, row in rows])
    unused = _unused_columns(path, [row for _, row in rows])
    has_names = any("name" in row.cells for _, row in rows)
    for index, row in rows:
        # A lone dash is a low level, but a row of nothing else is no persona among named ones.
        if has_names and all(re.fullmatch("[-–—:]+", str(cell)) for cell in row.cells.values()):
            raise row.error("this looks like a rule or a row of units; delete it, or name it.")
        listed[index] = _listed(row, unused, path, index + 1)
    if not listed:
        raise InputError(f"{path}: there are no personas; give {_LAYOUT.expected}.")
    return listed


def _limited(path: Path, found: Iterable[Entry]) -> Iterator[Entry]:
    for number, entry in enumerate(found):
        if number == MAX_PERSONAS:
            raise InputError(f"{path}: over the limit of {MAX_PERSONAS:,} rows; split the file.")
        yield entry


def _is_row(record: object) -> bool:
    if not isinstance(record, Mapping):
        return False
    fields = {column_name(str(key)): value for key, value in record.items() if value is not None}
    is_nested = any(isinstance(fields.get(key), Mapping) for key in ("persona", *LEVEL_BLOCKS))
    is_agent = is_nested or isinstance(fields.get("persona"), list) or "personas" in fields
    return not is_agent and bool(fields.keys() - {"role"})


def _row(place: str, record: Mapping[Any, Any]) -> Row:
    typed = {str(key).strip().lower(): value for key, value in record.items()}
    # Where there is also a name, the column "agent" numbers the rows.
    if "name" in typed:
        typed.pop("agent", None)
    cells = {}
    for key, value in typed.items():
        name = _ALIASES.get(column_name(key), key)
        cell = value if isinstance(value, Unreadable | tuple) else to_cell(value)
        if cell:
            cells[key if name in typed else name] = cell
    return Row(place, cells)


def _check_scale(path: Path, records: Sequence[Mapping[str, object]]) -> None:
    """Scores of 1 to 5, read as levels of 1 to 9, would turn every high trait into a low one."""
    unscaled = (record for record in records if "out_of" not in record)
    numbers = [number_in(v) for record in unscaled for k, v in record.items() if trait_named(k)]
    low = [number for number in numbers if number is not None and number <= 5]
    enough = 10 if all(number.is_integer() for number in low) else 5
    if len(low) == len(numbers) >= enough:
        raise InputError(
            f"{path}: no trait is above {max(low):g}, though levels run from 1 to 9. Add out_of, "
            "which gives the top of your scale, such as 5, 1 or 9."
        )


def _unused_columns(path: Path, rows: Sequence[Row]) -> set[str]:
    """Beside words that describe each persona, a data set's other columns are passed over."""
    if not all(_words(row, path) or "prompt" in row.cells for row in rows):
        return set()
    known = {*_DESCRIBING, *_NOTES, "name", "role", "out_of"}
    unused = {
        column
        for column in {column for row in rows for column in row.cells} - known
        if not trait_named(column) and not is_like_a_key(column)
        if not all(is_own_trait(column, row.cells.get(column, "+")) for row in rows)
    }
    if unused:
        logger.warning(f"{path}: the model is not told of {', '.join(sorted(unused))}.")
    return unused


def _words(row: Row, path: Path) -> str:
    """The column that describes the persona in words, if one does."""
    for column in (*_PERSONA, *_DESCRIPTION):
        text = row.text(column)
        # A mistyped profile or file's name must not become a description.
        is_code = re.fullmatch(
            r"(?i)[\W\decaon]*|(?![a-z]+\Z)[!-~]+|.*\.(txt|md|ya?ml|json|png)", text
        )
        if text and (column in _DESCRIPTION or not (is_code or existing(text, path.parent))):
            return column
    return ""


def _listed(row: Row, unused: set[str], path: Path, number: int) -> Listed:
    described = _words(row, path)
    ignored = {*_NOTES, *_DESCRIPTION, *unused, described}
    fields = {column: row.text(column) for column in row.cells if column not in ignored}
    role = fields.pop("role", None)
    given = [column for column in _PERSONA if column in fields]
    # A description beside levels or a profile is a note on them, unless it stands as the persona.
    is_note = described in _DESCRIPTION and (given or any(map(trait_named, fields)))
    if described and "prompt" not in fields and not is_note:
        texts = dict.fromkeys(map(row.text, (described, *_DESCRIPTION)))
        text = "\n".join(filter(None, texts))
        words = ": ".join(filter(None, [fields.get("name"), text]))
        is_prompt = re.match(r"(?i)you( are|'re)\b", text)
        fields["prompt"] = text if is_prompt else PROMPTS("description", text=words)
    default = row.text(*_IDS) or f"{file_title(path)}-{number}" if "prompt" in fields else ""
    with errors_located(row.place):
        if len(given) > 1:
            raise InputError(f"it has {' and '.join(given)}; keep one, or rename one to name.")
        # A spreadsheet needs an apostrophe before a sign.
        source = fields.pop(given[0]).lstrip("'") if given else None
        if source is None or is_profile(source):
            persona = persona_of(fields | {"profile": source}, default)
        elif fields.keys() <= {"name"}:
            persona = read_persona(source, path.parent)
            # An agent without a persona is always called "none".
            if persona != NO_PERSONA:
                persona = replace(persona, name=fields.get("name", persona.name))
        else:
            raise InputError(f'{given[0]} is "{source}"; write a profile, such as ++++- or E+.')
    return Listed(persona, role)
