"""From one record of a chat log to the messages that it holds."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import Unreadable, column_name, shown

from .layouts import (
    FIELDS,
    KINDS,
    ROLES,
    TEMPLATES,
    Record,
    as_text,
    columns_of,
    normal,
    role_named,
)

Role = Literal["system", "user", "assistant"]
EXPECTED = "a list of messages, a role and a text, a prompt and a response, or the column text"

_HISTORY, _PROMPT, _REPLY, _CONTENT = (FIELDS[n] for n in ("history", "prompt", "reply", "content"))
_NO_PARENT = ("-1", "null", "none")
_SPEAKERS = "|".join(name for name, role in ROLES.items() if role != "tool")
_SPEAKER = re.compile(
    rf"(?:^[ \t*]*|###[ ])({_SPEAKERS})\**:\**|<\|im_start\|>(\w+)\n", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class Message:
    """What was said, and for a reply the columns of its own row, such as its labels."""

    role: Role
    text: str
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)


# Stands for thinking, a tool's call or its result, until the conversation is put together.
UNSPOKEN = Message(ROLES["tool"], "")


class Node(NamedTuple):
    """A message's place in a tree of alternatives."""

    id: str
    parent: str
    rank: float
    role: str


@dataclass(slots=True)
class Piece:
    """What one record adds to a conversation.

    Attributes:
        shape: One `message` with its role, a bare `text`, a `pair` of a prompt and its reply, a
            `request` with the history that it was sent, a `whole` conversation, or a `header`.
        record: The record, for its ids and its position.
        used: Its keys that the messages came from.
    """

    shape: Literal["message", "text", "pair", "request", "whole", "header"]
    messages: list[Message]
    record: Record
    used: set[str]
    place: str = ""
    list_number: int = 0


def pieces_of(value: object, plain: Role) -> Iterator[Piece]:
    """The piece that a record is, or those of the records that it only wraps."""
    if isinstance(value, list):
        value = {"messages": value}
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, dict):
        raise InputError(f"this is not an object; give {EXPECTED}.")
    record = normal(value)
    if FIELDS["step"].is_true(record) or not record:
        return
    if inner := _wrapped(record, value):
        yield from (piece for each in inner for piece in pieces_of(each, plain))
    elif FIELDS["header"].is_true(record) and not _HISTORY.is_in(record):
        yield Piece("header", [], record, set())
    else:
        yield _piece(record, plain)


def _wrapped(record: Record, typed: dict[Any, Any]) -> list[Any]:
    """The records in `{"data": [...]}`, or in an object that has a key for each conversation."""
    lists = [v for v in record.values() if isinstance(v, list) and v and _is_nested(v[0])]
    if len(lists) == 1 and _holds_several(lists[0]):
        return lists[0]
    if any(each.is_in(record) for each in (_HISTORY, _PROMPT, _REPLY, _CONTENT, FIELDS["role"])):
        return []
    is_keyed = all(isinstance(each, dict | list) for each in typed.values())
    if len(lists) == 1 and (FIELDS["wrapper"].is_in(record) or len(record) == 1 or not is_keyed):
        return lists[0]
    if is_keyed:
        return [
            {"id": id} | (each if isinstance(each, dict) else {"messages": each})
            for id, each in typed.items()
        ]
    return []


def _is_nested(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_is_nested, value[:1])))


def _holds_several(listed: list[Any]) -> bool:
    """Whether a list holds conversations, or the messages of several, in place of one's."""
    if isinstance(listed[0], list):
        return len(listed) > 1
    first = normal(listed[0])
    if any(isinstance(value, list | dict) for _, value in _HISTORY.found(first)):
        return True
    ids = (FIELDS["conversation"].text(normal(each)) for each in listed if isinstance(each, dict))
    return FIELDS["conversation"].is_in(first) and len(set(ids)) > 1


def _piece(record: Record, plain: Role) -> Piece:
    if not _history(record)[0]:
        flat = _unwrapped(record)
        has_reply = bool(_REPLY.found(flat)) or _REPLY.is_blank(flat)
        role = _role(flat, is_needed=not has_reply)
        is_call = role in (None, "assistant") and not has_reply and _is_unspoken(flat, strict=True)
        if is_call or (role and (_CONTENT.is_in(flat) or not (has_reply or _PROMPT.is_in(flat)))):
            return Piece("message", _message(flat, role), flat, set(_CONTENT.keys))
        if not has_reply and (piece := _bare_text(record, plain)):
            return piece
    return _exchange(record, plain if plain == "user" else None)


def _bare_text(record: Record, plain: Role) -> Piece | None:
    # A script's only column may be named turn.
    found = _CONTENT.found(record) or [(k, "") for k in _CONTENT.keys & record.keys()]
    for key in ("turn", "turns", "messages"):
        if not found and plain == "user" and not as_text(record.get(key, 0)).isdecimal():
            found = [(key, record[key])]
    if not found:
        return None
    key, value = found[0]
    if isinstance(value, list) and plain == "user":
        return Piece("whole", _messages(value, "user"), record, {key})
    if messages := _transcript(text := _text(value)):
        return Piece("whole", messages, record, {key})
    asked, prompt = _PROMPT.first(record)
    if asked and plain == "assistant":
        messages = [*_messages(prompt, "user"), Message(plain, text)]
        return Piece("pair", messages, record, {asked, key})
    return Piece("text", [Message(plain, text)], record, {key})


def _exchange(record: Record, speaker: Role | None) -> Piece:
    """A conversation, or a call of a model: its history, then its prompt, then its reply."""
    listed, history = _history(record)
    said = _listed(history, speaker, FIELDS["leaf"].text(record)) if listed else []
    replied, reply = next((each for each in _REPLY.found(record) if each[0] != listed), ("", None))
    is_call = bool(replied) or _REPLY.is_blank(record)
    prompts = [
        each
        for name in ("prompt", "content", "prompt_or_name")
        for each in FIELDS[name].found(record)
    ]
    asked, prompt = next((each for each in prompts if each[0] != replied), ("", None))
    # Beside a whole conversation, a prompt only repeats its start, and an answer is a label.
    if asked and (not said or (is_call and said[-1].role in ("system", "assistant"))):
        new = _messages(prompt, "user")
        said += [] if listed and new[:1] == [m for m in said if m.role == "user"][:1] else new
    is_listed = bool(listed) or any(each.role == "assistant" for each in said)
    is_open = not (said and said[-1].role == "assistant" and said[-1].text)
    if is_call and (is_open or isinstance(reply, dict | list) or replied == "response"):
        said = _with_reply(said, _reply(reply))
    if not said and not _HISTORY.is_blank(record):
        keys = ", ".join(map(shown, list(record)[:12]))
        raise InputError(f"no text and no list of messages among {keys}; give {EXPECTED}.")
    instructed, system = FIELDS["system"].first(record)
    said[:0] = [Message("system", _text(system))] if instructed else []
    piece = Piece("whole", said, record, {listed, asked, replied, instructed})
    if is_listed or isinstance(prompt, dict | list):
        piece.shape = "request" if is_call or (said and said[-1].role == "user") else "whole"
    elif said:
        piece.shape = "pair"
    return piece


def _reply(value: object) -> list[Message]:
    """A call that failed still has a reply, which is empty."""
    if not isinstance(value, dict | list):
        return [Message("assistant", _text(value))]
    said = _messages(value, "assistant")
    return said if said and said[-1].role == "assistant" else [*said, Message("assistant", "")]


def _with_reply(said: list[Message], reply: list[Message]) -> list[Message]:
    """Some logs repeat the request in the response, or the response among the messages."""
    asked = [each for each in said if each.role != "system"]
    if asked and [each for each in reply if each.role != "system"][: len(asked)] == asked:
        return reply
    return said if said[-len(reply) :] == reply else said + reply


def _history(record: Record) -> tuple[str, Any]:
    """The list of messages. A column named conversation may as well hold an id."""
    for key, value in _HISTORY.found(record):
        if isinstance(value, list | dict) or (isinstance(value, str) and _transcript(value)):
            return key, value
        if isinstance(value, str) and re.match(r"\[\s*\{", value):
            raise InputError(f"{key} is a list that is not valid JSON; save it as JSON Lines.")
    return "", None


def _listed(history: object, speaker: Role | None, leaf: str = "") -> list[Message]:
    if isinstance(history, dict) and all(isinstance(each, dict) for each in history.values()):
        history = [{"id": id} | each for id, each in history.items()]
    if not isinstance(history, list):
        return _messages(history, speaker)
    entries = [normal(each) if isinstance(each, dict) else each for each in history]
    if any(isinstance(each, dict) and FIELDS["parent"].is_in(each) for each in entries):
        nodes = [node_of(_unwrapped(each)) for each in entries if isinstance(each, dict)]
        entries = [entries[index] for index in one_branch(nodes, leaf)]
    said = []
    for each in entries:
        if isinstance(each, dict):
            said += _of_record(each, speaker)
        elif isinstance(each, list) and len(each) == 2 and not isinstance(each[0], dict):
            first, second = map(_text, each)
            role = role_named(first) if len(first) < 20 else None
            pair = [Message("user", first), Message("assistant", second)]
            said += [Message(role, second)] if role else pair
        else:
            said += _messages(each, speaker)
    return said


def _messages(value: object, speaker: Role | None) -> list[Message]:
    """The messages in any value. Those that name no role are the speaker's."""
    if isinstance(value, list):
        return _listed(value, speaker)
    if isinstance(value, dict):
        return _of_record(normal(value), speaker)
    if transcript := _transcript(text := _text(value)):
        return transcript
    if not speaker:
        raise InputError(f"the message {shown(text)} has no role; give each a role and a content.")
    return [Message(speaker, text)]


def _of_record(record: Record, speaker: Role | None) -> list[Message]:
    # Most messages are just this, and a large log has millions.
    if record.keys() == {"role", "content"} and isinstance(record["content"], str):
        return [Message(_role(record, is_needed=True), as_text(record["content"]))]
    if _history(record)[0]:
        return _exchange(record, speaker).messages
    record = _unwrapped(record)
    role = _role(record, is_needed=True)
    if role or _is_unspoken(record):
        return _message(record, role)
    if _history(record)[0] or _REPLY.found(record) or _PROMPT.found(record):
        return _exchange(record, speaker).messages
    if speaker and (_CONTENT.is_in(record) or FIELDS["kind"].is_in(record)):
        return [Message(speaker, _text(record))]
    # The root of a tree holds no message, and neither does the response to a blocked request.
    if FIELDS["parent"].is_in(record) and not _CONTENT.found(record):
        return []
    if speaker == "assistant" and _REPLY.is_in(record):
        return []
    keys = ", ".join(map(shown, list(record)[:12]))
    raise InputError(f"a message lacks its role or its content, and has {keys}; give both.")


def _unwrapped(record: Record) -> Record:
    for key, inner in FIELDS["wrapper"].found(record):
        if isinstance(inner, dict):
            outer = {name: value for name, value in record.items() if name != key}
            return _unwrapped(normal(inner) | outer)
    return record


def _role(record: Record, is_needed: bool) -> Any:
    """The record's role, if it has one. A name that is unknown is an error where one is needed."""
    names = [as_text(value) for _, value in FIELDS["role"].found(record)]
    for name in names:
        if role := role_named(name):
            return role
    for flag, roles in (
        ("is_user", ("assistant", "user")),
        ("is_assistant", ("user", "assistant")),
    ):
        if FIELDS[flag].found(record):
            return roles[FIELDS[flag].is_true(record)]
    for _, value in FIELDS["role_or_other"].found(record):
        if role := role_named(as_text(value)):
            return role
    if is_needed and (names or FIELDS["role"].is_blank(record)) and not _is_unspoken(record):
        name = shown(next(filter(None, names), ""))
        raise InputError(f"the role is {name}; use user, assistant, system or tool.")
    return None


def _message(record: Record, role: Any) -> list[Message]:
    """A message, and in a nested tree the best branch under it."""
    _, content = _CONTENT.first(record)
    if role in (None, "tool") or _is_hidden(record) or (role != "assistant" and _is_tools(content)):
        said = [UNSPOKEN]
    elif _CONTENT.is_in(record) or _is_unspoken(record):
        # Only a reply can have labels, and most have nothing but a role and a content.
        has_columns = role == "assistant" and len(record) > 2
        columns = columns_of(record, {"role", *_CONTENT.keys}) if has_columns else {}
        said = [Message(role, _text(content), {k: v for k, v in columns.items() if v})]
    else:
        keys = ", ".join(map(shown, list(record)[:12]))
        raise InputError(f"a message lacks its content, and has {keys}; put it under content.")
    _, children = FIELDS["children"].first(record)
    if isinstance(children, list) and all(isinstance(each, dict) for each in children):
        best = min(map(normal, reversed(children)), key=lambda each: node_of(each).rank)
        said += _of_record(best, None)
    return said


def _is_tools(content: object) -> bool:
    """Some providers send a tool's result as a message of the user."""
    if isinstance(content, list):
        return all(map(_is_tools, content))
    return isinstance(content, dict) and _is_unspoken(normal(content))


def _is_hidden(record: Record) -> bool:
    if not (FIELDS["kind"].is_in(record) or FIELDS["hidden"].is_in(record)):
        return False
    kinds = (column_name(as_text(kind)) for _, kind in FIELDS["kind"].found(record))
    return FIELDS["hidden"].is_true(record) or any(map(KINDS["unspoken"].fullmatch, kinds))


def _is_unspoken(record: Record, strict: bool = False) -> bool:
    """Whether it is hidden, or holds a tool's call or result in place of words.

    With `strict`, a row of a table is not, though its own column `type` says reasoning.
    """
    has_words = _CONTENT.found(record) or _PROMPT.found(record)
    if _is_hidden(record):
        return not (strict and has_words)
    keys = (key for key, value in record.items() if value)
    return not has_words and any(map(KINDS["unspoken"].fullmatch, keys))


def _text(content: object) -> str:
    """The words of a content, without the parts that are images, tool calls or thinking."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, Unreadable):
        raise InputError(f"a text {content.problem}")
    if not isinstance(content, dict):
        return as_text(content)
    part = normal(content)
    kind, (_, words) = column_name(FIELDS["kind"].text(part)), _CONTENT.first(part)
    if _is_unspoken(part) or KINDS["media"].fullmatch(kind or next(iter(part), "")):
        return _text(words) if KINDS["words"].fullmatch(kind) and not _is_hidden(part) else ""
    if kind and words and not KINDS["words"].fullmatch(kind):
        raise InputError(f"a part has the type {shown(kind)}; make it text, or reasoning.")
    if not kind and not _CONTENT.is_in(part) and any(part.values()):
        raise InputError(f"a text is {shown(str(content))}; give it as a string.")
    return _text(words)


def _transcript(text: str) -> list[Message]:
    """The messages of a text that starts as `User: ...` or as a template, if both sides speak."""
    if any(mark.match(text) for mark in TEMPLATES):
        for mark, plain in TEMPLATES.items():
            text = mark.sub(plain, text)
    if not _SPEAKER.match(text.lstrip()):
        return []
    _, *split = _SPEAKER.split(text.strip().replace("<|im_end|>", ""))
    said = [
        Message(role_named(name or tagged) or UNSPOKEN.role, words.strip())
        for name, tagged, words in zip(split[::3], split[1::3], split[2::3], strict=True)
    ]
    return said if {"user", "assistant"} <= {each.role for each in said} else []


def node_of(record: Record) -> Node:
    parent, rank = FIELDS["parent"].text(record), FIELDS["rank"].text(record)
    is_ranked = re.fullmatch(r"\d+(\.0)?", rank) and not _is_hidden(record)
    return Node(
        FIELDS["node"].text(record),
        "" if parent.lower() in _NO_PARENT else parent,
        float(rank) if is_ranked else math.inf,
        _role(record, is_needed=False) or "",
    )


def one_branch(nodes: Sequence[Node], leaf: str = "") -> list[int]:
    """The positions of the messages that make one conversation, in order.

    Those lead to the leaf that the user last saw. Without one, they take the best ranked of each
    message's alternatives, or else the one that goes on latest.
    """
    positions = {node.id: index for index, node in enumerate(nodes)}
    if leaf and leaf in positions:
        path = []
        while (index := positions.pop(leaf, None)) is not None:
            path.append(index)
            leaf = nodes[index].parent
        return path[::-1]
    children: dict[str, list[int]] = defaultdict(list)
    for index, node in enumerate(nodes):
        # Messages without a parent follow one another.
        is_root = not node.parent or (node.parent == "0" and "0" not in positions)
        children[f"root {index}" if is_root else node.parent].append(index)
    sides = ({nodes[index].role for index in each} for each in children.values())
    # Where both sides answer one message, a parent marks a thread and no alternatives.
    if positions.keys().isdisjoint(children) or any({"user", "assistant"} <= s for s in sides):
        return list(range(len(nodes)))
    latest: dict[int, int] = {}
    for last in reversed(range(len(nodes))):
        index = last
        while index is not None and index not in latest:
            latest[index] = last
            index = positions.get(nodes[index].parent) if nodes[index].parent else None
    path = []
    for parent in [each for each in children if each not in positions]:
        while parent in children:
            path.append(min(children.pop(parent), key=lambda i: (nodes[i].rank, -latest[i])))
            parent = nodes[path[-1]].id
    return path
