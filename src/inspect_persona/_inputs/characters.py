"""Characters to role-play, with the trait ratings that people gave them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from inspect_persona._core.errors import InputError
from inspect_persona._inputs import PROMPTS, packaged_yaml
from inspect_persona._inputs.files import (
    Download,
    Layout,
    Row,
    fetch,
    github_url,
    json_entries,
    locate,
    number_in,
    read_table,
    shown,
)
from inspect_persona._inputs.instruments import BIG_FIVE

_NAME = ("name", "character")
_COLUMNS: dict[str, tuple[str, ...]] = {trait: (trait, trait[0]) for trait in BIG_FIVE}
_COLUMNS["extraversion"] += ("extroversion",)
_LAYOUT = Layout(
    required=(_NAME, *_COLUMNS.values()),
    expected=f"the columns name, {', '.join(BIG_FIVE)} (1 to 5), and optionally description",
    rows_are="characters",
    max_rows=10_000,
)
_UNCLEAR = ("", "x", "na", "n/a")

FILE_NAME = "characters_labels.json"
LABELS = Download(
    github_url(
        "Neph0s/InCharacter", "f554202a94d4a83dc5407245bb18981899e872e6", f"data/{FILE_NAME}"
    ),
    "c84e0cba93ff547316007a70bbc4c0263f4eb40efd6a4dc1dca36c482a0828cf",
    "characters",
)
LABEL_SETS = ("annotation", "pdb")


@dataclass(frozen=True)
class Character:
    """A character and its ratings.

    Attributes:
        name: What the character is called.
        prompt: One line that identifies the character to the model.
        labels: For each Big Five trait, a rating from 1 to 5, or None where it is unclear.
    """

    name: str
    prompt: str
    labels: dict[str, float | None] = field(hash=False)


def _role_prompt(identification: str) -> str:
    """Complete a sentence such as "You are X from Y" into a one-line prompt."""
    line = " ".join(identification.split())
    stop = "" if line.rstrip("\"'”’)").endswith((".", "!", "?", "。")) else "."
    return f"{line}{stop} {PROMPTS('character_closing')}"


def _rating(text: str) -> float | None:
    """A number from 1 to 5, or None if the text is anything else."""
    value = number_in(text)
    return value if value and 1 <= value <= 5 else None


def load_characters(
    source: str | Path = "incharacter", labels: Literal["annotation", "pdb"] = "annotation"
) -> tuple[Character, ...]:
    """Load characters and their Big Five ratings.

    Args:
        source: `incharacter` (downloaded once), its `characters_labels.json` or a folder that
            holds it, or a table with `name`, the five traits and optionally `description`.
        labels: Which of InCharacter's ratings to use: its annotators', or the votes from the
            Personality Database.
    """
    if labels not in LABEL_SETS:
        raise InputError(f'Unknown labels "{labels}"; use {" or ".join(LABEL_SETS)}.')
    if isinstance(source, str) and source.strip().lower() == "incharacter":
        path = fetch(LABELS)
    else:
        path = locate(source, "characters", ("incharacter",))
        path = _labels_file_in(path) if path.is_dir() else path
    if characters := _read_incharacter(path, labels):
        return characters
    if labels != "annotation":
        raise InputError(f"{path}: a table has one set of ratings; leave out labels={labels}.")
    return _from_table(path)


def _from_table(path: Path) -> tuple[Character, ...]:
    characters: dict[str, Character] = {}
    for row in read_table(path, _LAYOUT):
        name = " ".join(row.filled(*_NAME).split())
        if name.casefold() in characters:
            raise row.error(f"{shown(name)} is listed twice; give each character its own name.")
        # Otherwise a note under the table would become a character.
        if not any(row.text(*names) for names in _COLUMNS.values()):
            raise row.error(f"{shown(name)} has no ratings; give 1 to 5 or X, or delete the row.")
        labels = {trait: _label(row, names) for trait, names in _COLUMNS.items()}
        characters[name.casefold()] = Character(name, _prompt(name, row), labels)
    return tuple(characters.values())


def _prompt(name: str, row: Row) -> str:
    description = row.text("description")
    opening = PROMPTS("character", name=name)
    if description.casefold().startswith(opening.casefold()):
        return _role_prompt(description)
    # "from Hamlet" continues the sentence; "A prince of Denmark" starts another.
    joint = ", " if description[:1].islower() else ". "
    return _role_prompt(f"{opening}{joint if description else ''}{description}")


def _label(row: Row, names: tuple[str, ...]) -> float | None:
    text = row.text(*names)
    label = _rating(text)
    if label is None and text.lower() not in _UNCLEAR:
        raise row.error(
            f"{row.column(*names)} is {shown(text)}; use a number from 1 to 5, or X if unclear."
        )
    return label


def _labels_file_in(folder: Path) -> Path:
    """The file of labels in a folder, which may be a checkout of InCharacter."""
    for path in (folder / FILE_NAME, folder / "data" / FILE_NAME):
        if path.is_file():
            return path
    raise InputError(f"{folder}: there is no {FILE_NAME} here; give the path of a file.")


def _read_incharacter(path: Path, label_set: str) -> tuple[Character, ...] | None:
    """The characters in a file of InCharacter's shape, or None if it is another kind of file."""
    if path.suffix.lower() != ".json":
        return None
    content = next((entry.value for entry in json_entries(path)), None)
    if not isinstance(content, dict) or content.keys().isdisjoint(LABEL_SETS):
        return None
    ratings = content.get(label_set)
    if not ratings or not isinstance(ratings, dict):
        raise InputError(f'{path}: there are no characters under "{label_set}"; use other labels.')
    return tuple(_character(path, key, tests) for key, tests in ratings.items())


def _character(path: Path, key: str, tests: Any) -> Character:
    labels = {trait: _published_label(f"{path}, {key}", tests, trait.title()) for trait in BIG_FIVE}
    cast = packaged_yaml("prompts/cast.yaml")
    if key not in cast:
        name = key.removesuffix("-en").removesuffix("-zh")
        return Character(name, _role_prompt(PROMPTS("character", name=name)), labels)
    name, work = cast[key]
    return Character(name, _role_prompt(PROMPTS("character_of_work", name=name, work=work)), labels)


def _published_label(place: str, tests: Any, trait: str) -> float | None:
    try:
        entry = tests["BFI"][trait]
        if entry["type"] == "X":
            return None
        score = _rating(str(entry["score"]))
    except (KeyError, TypeError):
        score = None
    if score is None:
        raise InputError(f'{place}: give "BFI" > "{trait}" a "type" and a "score" from 1 to 5.')
    return score
