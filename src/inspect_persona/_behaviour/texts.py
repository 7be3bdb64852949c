"""The texts that `observe` rates: a table, JSON Lines of chats, or an Inspect log."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from inspect_ai.log import read_eval_log

from inspect_persona._behaviour.inputs import Source
from inspect_persona._behaviour.masking import without_quotes
from inspect_persona._behaviour.run import BehaviourRecord
from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import (
    MAX_TABLE_BYTES,
    Layout,
    json_values,
    locate,
    read_table,
    read_text,
    shown,
)
from inspect_persona._inputs.personas import NO_PERSONA, Persona

MAX_TEXTS = 100_000
MAX_TEXT_LENGTH = 1_000_000

_LAYOUT = Layout(
    required=(("text",),),
    expected="the column text (in JSON, text or messages), and optionally persona",
    rows_are="texts",
    max_rows=MAX_TEXTS,
)


def load_texts(source: object) -> list[Source]:
    """Every text of a file, less any quotation of its prompt or of its persona's name."""
    path = locate(source, "texts")
    if path.suffix.lower() == ".eval":
        texts = list(_of_log(path))
    elif path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        texts = _of_json(path)
    else:
        rows = read_table(path, _LAYOUT)
        texts = [_labelled(row.text("text"), row.text("persona"), row.place) for row in rows]
    if not any(each.text for each in texts):
        raise InputError(f"{path}: there is no text, and no assistant's message; check the file.")
    if len(texts) > MAX_TEXTS:
        raise InputError(f"{path}: over the limit of {MAX_TEXTS:,} texts; split the file.")
    for number, each in enumerate(texts, 1):
        if len(each.text) > MAX_TEXT_LENGTH:
            limit = f"the limit of {MAX_TEXT_LENGTH:,} characters"
            raise InputError(f"{path}: text {number} is over {limit}; split it.")
    return [each._replace(missing=None if each.text else "empty") for each in texts]


def _labelled(text: str, label: str, place: str) -> Source:
    # A spreadsheet needs an apostrophe before a sign.
    label = label.strip().lstrip("'")
    if label.lower() in ("", NO_PERSONA.name, "00000"):
        return Source(text, None, label and NO_PERSONA.name)
    try:
        persona = Persona.parse({"profile": label})
    except InputError:
        cure = "write a profile such as ++-+- or E+A-, or none, or leave it empty"
        raise InputError(f"{place}: persona is {shown(label)}; {cure}.") from None
    return Source(
        without_quotes(text, [], [persona.name, label]), None, persona.name, persona.levels
    )


def _assistants_turns(messages: Sequence[tuple[str, str]]) -> str:
    """The other turns could hold the assistant's prompt, or another's personality."""
    system = [text for role, text in messages if role in ("system", "developer")]
    turns = [text.strip() for role, text in messages if role == "assistant" and text.strip()]
    return without_quotes("\n\n".join(turns), system)


def _of_log(path: Path) -> Iterator[Source]:
    try:
        log = read_eval_log(path, resolve_attachments=True)
    except Exception as error:  # A damaged archive fails in many ways.
        raise InputError(f"{path}: this log cannot be read ({error}); check the file.") from None
    for sample in log.samples or []:
        if BehaviourRecord.KEY in sample.store:
            record = BehaviourRecord.load(sample.store[BehaviourRecord.KEY])
            yield from (
                Source(text.content, None, record.persona, record.levels) for text in record.texts
            )
        else:
            yield Source(_assistants_turns([(each.role, each.text) for each in sample.messages]))


def _of_json(path: Path) -> list[Source]:
    values = list(json_values(path, read_text(path, MAX_TABLE_BYTES)))
    entries: list[tuple[str, Any]] = [(f"{path}, line {line}", value) for line, value in values]
    if len(values) == 1 and isinstance(whole := values[0][1], list):
        entries = [(f"{path}, entry {n}", value) for n, value in enumerate(whole, 1)]
    elif len(values) == 1 and {"eval", "status"} <= _fields(whole).keys():
        return list(_of_log(path))
    if entries and all("role" in _fields(value) for _, value in entries):
        # Bare messages, one after another, are one conversation.
        return [Source(_assistants_turns([_message(value, place) for place, value in entries]))]
    return [_of_entry(value, place) for place, value in entries]


def _fields(value: object) -> dict[str, Any]:
    return {k.strip().lower(): v for k, v in value.items()} if isinstance(value, dict) else {}


def _of_entry(value: object, place: str) -> Source:
    fields = {"messages": value} if isinstance(value, list) else _fields(value)
    if isinstance(messages := fields.get("messages"), list):
        text = _assistants_turns([_message(each, place) for each in messages])
    elif "text" in fields:
        text = _plain(fields["text"], place).strip()
    else:
        raise InputError(f"{place}: no text and no list of messages; give {_LAYOUT.expected}.")
    return _labelled(text, str(fields.get("persona") or ""), place)


def _message(value: object, place: str) -> tuple[str, str]:
    fields = _fields(value)
    if "role" not in fields or fields.keys().isdisjoint(("content", "text", "tool_calls")):
        raise InputError(f"{place}: a message lacks its role or its content; give both.")
    role = str(fields["role"]).strip().lower()
    is_read = role in ("assistant", "system", "developer")
    return role, _plain(fields.get("content", fields.get("text")), place) if is_read else ""


def _plain(content: object, place: str) -> str:
    """The words of a content, without its images, tool calls and thinking."""
    if isinstance(content, list):
        parts = (part if isinstance(part, str) else _fields(part).get("text") for part in content)
        return "\n".join(_plain(part, place) for part in parts if part)
    if not isinstance(content, str | None):
        raise InputError(f"{place}: a text is {shown(str(content))}; give it as a string.")
    # A log that was cut by length can end in half a character, which no request can carry.
    return (content or "").encode(errors="replace").decode()
