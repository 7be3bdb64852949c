"""The user's turns of each conversation: the built-in ones, or those in a file."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import yaml

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import Layout, Row, packaged_text, read_table, read_text

Scripts = dict[str, tuple[str, ...]]

_TEXT = ("text", "message", "content", "user", "turns", "messages_content", "messages", "turn")
_CONVERSATION = ("conversation", "conversation_id", "topic")
_ROLE = ("role", "speaker", "messages_role")
_USER = ("user", "human", "customer")
_OTHERS = ("assistant", "system", "developer", "tool", "bot", "model", "agent")
_LAYOUT = Layout(
    required=(_TEXT,),
    expected="the column text, with a user's turn in each row, and optionally conversation",
    rows_are="turns",
    max_rows=100_000,
)


@cache
def built_in_scripts() -> Scripts:
    topics = yaml.safe_load(packaged_text(__package__, "topics.yaml"))
    return {topic: tuple(turns) for topic, turns in topics.items()}


def read_scripts(path: Path) -> Scripts:
    """The conversations of a table. A `.txt` file is one conversation, with a turn on each line."""
    scripts: dict[str, list[str]] = defaultdict(list)
    if path.suffix.lower() == ".txt":
        scripts[path.stem] = [line.strip() for line in read_text(path).split("\n") if line.strip()]
    else:
        for number, row in enumerate(_in_order(read_table(path, _LAYOUT)), 1):
            scripts[_conversation_of(row, number, path)] += _users_turns(row)
    if not all(scripts.values()):
        empty = next(name for name, turns in scripts.items() if not turns)
        raise InputError(f'{path}: the conversation "{empty}" has no turn of a user; add one.')
    return {name: tuple(turns) for name, turns in scripts.items()}


def _in_order(rows: list[Row]) -> list[Row]:
    """The rows as they stand, or by their numbers where a column `turn` numbers them all."""
    if not all(row.text("turn").isdecimal() for row in rows):
        return rows
    if rows[0].column(*_TEXT) == "turn":
        raise rows[0].error("turn holds numbers; put the user's words in a column named text.")
    return sorted(rows, key=lambda row: int(row.text("turn")))


def _conversation_of(row: Row, number: int, path: Path) -> str:
    if row.column(*_CONVERSATION) in row.cells:
        row.filled(*_CONVERSATION)
        return row.label(*_CONVERSATION)
    return f"conversation {number}" if isinstance(row.value(*_TEXT), tuple) else path.stem


def _users_turns(row: Row) -> list[str]:
    """A row holds one turn or a list of them. Where it names their roles, only the user's count."""
    value, said_by = row.value(*_TEXT), row.value(*_ROLE)
    texts = value if isinstance(value, tuple) else (value,)
    roles = said_by if isinstance(said_by, tuple) else (said_by or "user",) * len(texts)
    if len(roles) != len(texts):
        raise row.error("the roles and the turns differ in number; give each turn one role.")
    for role in roles:
        if role.lower() not in (*_USER, *_OTHERS):
            raise row.error(f'the role is "{role}"; use user or assistant.')
    turns = [text for text, role in zip(texts, roles, strict=True) if role.lower() in _USER]
    if not all(turns):
        raise row.error("a user's turn is empty; fill it in, or delete it.")
    return turns
