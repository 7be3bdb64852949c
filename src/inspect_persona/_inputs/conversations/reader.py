"""Putting the records of a chat log together into conversations."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, islice, pairwise
from pathlib import Path

from inspect_ai.log import read_eval_log_samples

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import (
    MAX_TABLE_BYTES,
    TABLE_SUFFIXES,
    TOO_DEEP,
    Entry,
    Layout,
    as_label,
    entries,
    files_in,
    format_of,
    locate,
    read_text,
    shown,
)
from inspect_persona.replies import without_thinking

from .layouts import APART, FIELDS, MARKUP, as_text, columns_of, role_named
from .records import EXPECTED, UNSPOKEN, Message, Piece, Role, node_of, one_branch, pieces_of

_MOST_HELD = 10_000
_SIDES = {"user", "assistant"}
_NAMES_A_BOT = re.compile(r"(?i:(?<![a-z])(?:bot|assistant))\b|Bot\b")
_WORDS = ("content", "history", "prompt", "prompt_or_name", "reply", "role")
_HEADINGS = ("text", "turn", *sorted(key for name in _WORDS for key in FIELDS[name].keys))
_LAYOUT = Layout(
    required=((*_HEADINGS, *(name.replace("_", "") for name in _HEADINGS)),),
    expected=EXPECTED,
    rows_are="conversations",
)


@dataclass(frozen=True, slots=True)
class Turn:
    """A reply, what the user said since the last one, and the columns that hold for it."""

    prompt: str
    reply: str
    columns: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Conversation:
    """What was said, without thinking, tool calls and their results.

    Attributes:
        id: Its id in the file, or else its number. No two of a log have the same.
        messages: A reply that came in several messages is one, and an empty reply is kept.
        columns: The file's other columns, under their `column_name`.
        place: Where it starts, for error messages.
    """

    id: str
    messages: tuple[Message, ...]
    columns: Mapping[str, str] = field(default_factory=dict)
    place: str = field(default="", compare=False)

    def said_by(self, role: Role) -> tuple[str, ...]:
        return tuple(each.text for each in self.messages if each.role == role)

    @property
    def turns(self) -> tuple[Turn, ...]:
        turns, asked = [], []
        for each in self.messages:
            if each.role == "user":
                asked.append(each.text)
            elif each.role == "assistant":
                turns.append(Turn(_paragraphs(asked), each.text, {**self.columns, **each.columns}))
                asked = []
        return tuple(turns)


def read_conversations(source: object, plain: Role = "assistant") -> Iterator[Conversation]:
    """Each conversation of a chat log, of a folder of them or of an Inspect log, one at a time.

    Args:
        source: The path.
        plain: Whose words a text is that names no role. Unless a column joins or parts them, an
            assistant's texts are a conversation each, and a user's are all one.
    """
    path = locate(source, "chat log")
    files = files_in(path, (*TABLE_SUFFIXES, ".txt", ".eval")) if path.is_dir() else [path]
    taken: Counter[str] = Counter()
    for file in files:
        for number, each in enumerate(_of_file(file, plain), 1):
            unnamed = f"{file.stem} {number}" if path.is_dir() else str(number)
            id = name = each.id or unnamed
            while taken[id]:
                taken[name] += 1
                id = f"{name} ({taken[name]})"
            taken[id] += 1
            yield replace(each, id=id)
    if not taken:
        raise InputError(f"{path}: there is no text and no conversation; give {EXPECTED}.")


def _of_file(path: Path, plain: Role) -> Iterator[Conversation]:
    if _is_inspect_log(path):
        yield from _of_inspect_log(path)
        return
    # A first pass finds which records belong together, so that the second need hold only the
    # conversations that are under way.
    groups = _Grouping(path, plain).of(_pieces(path, plain))
    left = Counter(groups)
    waiting: dict[Hashable, list[Piece]] = defaultdict(list)
    started: deque[Hashable] = deque()
    for group, piece in zip(groups, _pieces(path, plain), strict=True):
        if group not in waiting:
            started.append(group)
        waiting[group].append(piece)
        left[group] -= 1
        # Conversations come in the order of their starts, unless one holds up too many.
        ended = [group] if not left[group] and len(waiting) > _MOST_HELD else []
        while started and not left[started[0]]:
            ended.append(started.popleft())
        for each in ended:
            yield from _conversations(each if isinstance(each, str) else "", waiting.pop(each, []))


def _pieces(path: Path, plain: Role) -> Iterator[Piece]:
    for place, value, list_number in _entries(path, plain):
        try:
            for piece in pieces_of(value, plain):
                piece.place, piece.list_number = place, list_number
                yield piece
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        except RecursionError:
            raise InputError(f"{place}: {TOO_DEEP}") from None


def _entries(path: Path, plain: Role) -> Iterable[Entry]:
    if format_of(path) == ".txt":
        text = read_text(path, MAX_TABLE_BYTES)
        whole = Entry(str(path), {"id": path.stem, "text": text})
        if any(piece.shape == "whole" for piece in pieces_of(whole.value, "assistant")):
            return [whole]
        if plain == "user":
            lines = enumerate(text.split("\n"), 1)
            return [Entry(f"{path}, line {n}", line) for n, line in lines if line.strip()]
    return entries(path, _LAYOUT)


def _is_inspect_log(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".eval"
    first = next((entry.value for entry in entries(path, _LAYOUT)), None)
    return isinstance(first, dict) and {"eval", "status"} <= first.keys()


def _of_inspect_log(path: Path) -> Iterator[Conversation]:
    try:
        for sample in read_eval_log_samples(
            path, all_samples_required=False, resolve_attachments=True
        ):
            said = [Message(role_named(each.role), as_text(each.text)) for each in sample.messages]
            columns = {"metadata": sample.metadata, "epoch": sample.epoch}
            piece = Piece("whole", said, columns, set(), f"{path}, sample {sample.id}")
            yield from _conversations(str(sample.id), [piece])
    except Exception as error:  # A damaged archive fails in many ways.
        raise InputError(f"{path}: this log cannot be read ({error}); check the file.") from None


class _Grouping:
    """Gives each piece of a file the key of its conversation, which is its id if it has one."""

    def __init__(self, path: Path, plain: Role) -> None:
        self._path, self._plain = path, plain
        self._shared_ids: list[str] = []
        self._shared: list[str] = []
        self._roots: dict[str, Hashable] = {}
        self._run = 0
        self._opening: object = None
        self._previous: object = None
        self._first_text: Piece | None = None
        self._has_roles = False
        self._sides: dict[str, set[str]] = defaultdict(set)

    def of(self, pieces: Iterator[Piece]) -> list[Hashable]:
        head = list(islice(pieces, 100))
        self._shared_ids, self._shared = _shared_columns(head)
        keys: list[Hashable] = []
        requests = []
        for index, piece in enumerate(chain(head, pieces)):
            self._check_roles(piece)
            keys.append(key := self._key(piece) or index)
            if key == index and piece.shape in ("request", "pair"):
                requests.append((len(piece.messages), index, *_traces(piece)))
        # A log of requests repeats the conversation so far in each. With no id to go by, a request
        # continues a shorter one that ended where its history ends.
        unanswered: dict[int, list[Hashable]] = defaultdict(list)
        for _, index, whole, histories in sorted(requests):
            if earlier := next(filter(None, map(unanswered.get, histories)), None):
                keys[index] = earlier.pop()
            unanswered[whole].append(keys[index])
        return keys

    def _key(self, piece: Piece) -> Hashable:
        record = {key: value for key, value in piece.record.items() if key not in piece.used}
        is_row = piece.shape in ("message", "text")
        is_script = self._plain == "user" and piece.shape in ("text", "pair")
        id = FIELDS["conversation"].text(record)
        if self._plain == "user" and (is_row or is_script):
            id = as_label(id or as_text(record.get("topic")))
        if id:
            return id
        if (piece.shape == "message" or is_script) and FIELDS["conversation"].is_blank(record):
            raise InputError(f"{piece.place}: the conversation is empty; fill it in on every row.")
        if piece.shape == "message" and FIELDS["parent"].is_in(record) and not self._shared_ids:
            node = node_of(record)
            self._roots[node.id] = self._roots.get(node.parent, ("tree", node.parent or node.id))
            return self._roots[node.id]
        position = _number(FIELDS["position"].text(record))
        is_numbered = piece.shape == "pair" and position is not None
        if not (is_script or is_numbered or piece.shape in ("message", "header")):
            return None
        if shared := [as_text(record.get(key)) for key in self._shared_ids]:
            return " ".join(shared)
        self._follow(piece, position)
        if is_script and self._run == 1:
            return self._path.stem
        return self._run, piece.list_number, *(as_text(record.get(key)) for key in self._shared)

    def _follow(self, piece: Piece, position: float | None) -> None:
        """Rows without an id are one conversation until they start over, as the first did."""
        role = piece.messages[0].role if piece.messages else "header"
        mark = (position, role)
        can_open = position is not None or role in ("system", "header")
        is_again = mark == self._opening and (mark != self._previous or piece.shape == "pair")
        if not self._run or role == "header" or (can_open and is_again):
            self._run, self._opening = self._run + 1, mark
        self._previous = mark

    def _check_roles(self, piece: Piece) -> None:
        """Bare texts are one side's words, unless the file shows that it holds both sides'."""
        self._has_roles |= piece.shape == "message" and piece.messages[0] is not UNSPOKEN
        # Under a header of unknown names, the first row with a role passes for the header.
        named = filter(role_named, piece.used) if piece.shape == "pair" else ()
        is_lone = len(piece.used - {""}) == 1 and len(piece.record) > 1
        if is_lone and any(role_named(as_text(piece.record[key])[:30]) for key in named):
            raise InputError(f"{piece.place}: no header is known; name the columns role and text.")
        if piece.shape == "text":
            self._first_text = self._first_text or piece
            for key, side in _sides_shown(piece):
                self._sides[key].add(side)
                if self._sides[key] >= _SIDES:
                    problem = f"{key} seems to say who speaks; name that column role"
                    raise InputError(f"{piece.place}: {problem}, or delete it.")
        if self._has_roles and (text := self._first_text):
            role = shown(FIELDS["role_or_other"].text(text.record))
            raise InputError(f"{text.place}: the role is {role}; use user, assistant or system.")


def _sides_shown(piece: Piece) -> Iterator[tuple[str, str]]:
    """Each column beside a bare text that may show whose it is, with that side."""
    for key, value in piece.record.items():
        name = "" if key in piece.used else as_text(value)[:30]
        if role := role_named(name):
            yield key, role
        elif name and key in FIELDS["writer"].keys:
            yield key, "assistant" if _NAMES_A_BOT.search(name) else "user"
    # Slack marks only a bot's messages.
    yield "bot_id", "assistant" if piece.record.get("bot_id") else "user"


def _shared_columns(head: Sequence[Piece]) -> tuple[list[str], list[str]]:
    """The ids, such as `case_id`, and the other columns that a message shares with its reply."""
    rows = [each for each in head if each.shape == "message" and each.messages[0] is not UNSPOKEN]
    exchanges = [
        (asked.record, reply.record)
        for asked, reply in pairwise(rows)
        if (asked.messages[0].role, reply.messages[0].role) == ("user", "assistant")
    ]
    ids, others = [], []
    for key in exchanges[0][0] if exchanges else ():
        is_own = any(key in FIELDS[name].keys for name in ("position", "time", "hidden"))
        if is_own or key in rows[0].used or not all(as_text(r.record.get(key)) for r in rows):
            continue
        same = [asked.get(key) == reply.get(key) for asked, reply in exchanges]
        if key.endswith(("id", "_no", "_number")) and any(same):
            ids.append(key)
        elif all(same):
            others.append(key)
    return ids, others


def _traces(piece: Piece) -> tuple[int, list[int]]:
    """Hashes of a request with its reply, and of the ways in which the one before it ended."""
    said = _cleaned(piece.messages)
    labels = tuple(as_text(piece.record.get(column)) for column in APART)
    asked = max((n for n, each in enumerate(said) if each.role in ("user", "tool")), default=0)
    replies = [n for n, each in enumerate(said[:asked]) if each.role in ("assistant", "tool")]
    # The log may lack the reply to the earlier request.
    ends = [replies[-1] + 1, replies[-1]] if replies else []
    whole, *histories = (hash((labels, *_words(said[:end]))) for end in (len(said), *ends))
    return whole, histories


def _conversations(id: str, pieces: list[Piece]) -> Iterator[Conversation]:
    headers = [each for each in pieces if each.shape == "header"]
    pieces = [each for each in pieces if each.shape != "header"]
    for own in _apart([(each, columns_of(each.record, each.used)) for each in pieces]):
        own = _in_order(own)
        first = own[0][0]
        replies = [row for piece, row in own if _has_reply(piece)]
        rows = [*replies, *(row for _, row in own), *(columns_of(h.record, set()) for h in headers)]
        columns: dict[str, str] = {}
        for row in rows:
            columns |= {name: value for name, value in row.items() if not columns.get(name)}
        if len(own) > 1:
            # A label on one reply does not hold for the others.
            blank = {name: "" for row in replies for name, value in row.items() if value}
            for piece, row in own:
                filled = {name: value for name, value in row.items() if value}
                last = piece.messages[-1] if piece.messages else UNSPOKEN
                if last.role == "assistant":
                    piece.messages[-1] = replace(last, columns={**blank, **filled, **last.columns})
        name = id or ("" if first.shape == "message" else FIELDS["name"].text(first.record))
        yield Conversation(name, _merged(_joined(p for p, _ in own)), columns, first.place)


_Row = tuple[Piece, dict[str, str]]


def _has_reply(piece: Piece) -> bool:
    return any(each.role == "assistant" for each in piece.messages)


def _apart(rows: list[_Row]) -> list[list[_Row]]:
    """One id may be used for several versions of a bot. A user's row goes with the next reply."""
    if len(rows) < 2:
        return [rows] if rows else []
    labels = [tuple(row.get(column, "") for column in APART) for _, row in rows]
    known = list(
        dict.fromkeys(label for label, (p, _) in zip(labels, rows, strict=True) if _has_reply(p))
    )
    # A column that only some replies fill in tells no two conversations apart.
    varying = [n for n, values in enumerate(zip(*known, strict=True)) if all(values)]
    keys = [tuple(label[n] for n in varying) for label in labels]
    parts: dict[tuple[str, ...], list[_Row]] = {tuple(k[n] for n in varying): [] for k in known}
    if len(parts) < 2:
        return [rows]
    current = list(parts)[-1]
    for key, row in zip(reversed(keys), reversed(rows), strict=True):
        current = key if key in parts else current
        parts[current].append(row)
    return [part[::-1] for part in parts.values()]


def _in_order(rows: list[_Row]) -> list[_Row]:
    """By their numbers or their times, where all have one, and on one branch of a tree."""
    if len(rows) < 2:
        return rows
    if all(piece.shape == "request" for piece, _ in rows) and _size(rows[0]) > _size(rows[-1]):
        rows = rows[::-1] if all(_size(a) > _size(b) for a, b in pairwise(rows)) else rows
    for name in ("time", "position"):
        values = [_number(FIELDS[name].text(row)) for _, row in rows]
        if len(keys := [each for each in values if each is not None]) == len(rows):
            pairs = list(zip(keys, rows, strict=True))
            # In a log with the newest first, so are two messages of the same second.
            if keys[0] > keys[-1] and all(a >= b for a, b in pairwise(keys)):
                pairs.reverse()
            rows = [row for _, row in sorted(pairs, key=lambda pair: pair[0])]
    if all(p.shape == "message" for p, _ in rows) and any(
        FIELDS["parent"].is_in(r) for _, r in rows
    ):
        rows = [rows[index] for index in one_branch([node_of(piece.record) for piece, _ in rows])]
    return rows


def _size(row: _Row) -> int:
    return len(row[0].messages)


def _number(text: str) -> float | None:
    """A number, or an ISO time in seconds. Other dates are ambiguous, and order nothing."""
    if not text[:1].isdigit():
        return None
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return None


def _joined(pieces: Iterable[Piece]) -> list[Message]:
    """The messages of all the pieces, with a history that they repeat taken once."""
    said: list[Message] = []
    words: list[Message] = []
    seen: set[Message] = set()
    for piece in pieces:
        new = _cleaned(piece.messages)
        if words and piece.shape in ("request", "whole"):
            new = new[_repeated(new, words, seen) :]
        said += [each for each in new if each.role != "system" or each not in seen]
        words += _words(new)
        seen.update(new)
    return said


def _repeated(new: list[Message], words: list[Message], seen: set[Message]) -> int:
    """How many messages at the start of a request are already in the conversation."""
    places = [n for n, each in enumerate(new) if _words([each])]
    shared = min(len(places), len(words))
    if shared and [new[n] for n in places[:shared]] == words[:shared]:
        return places[shared - 1] + 1
    # The history was cut to a window, or a reply in it was regenerated.
    known = (n for n in places if new[n].role == "assistant" and new[n] in seen)
    return max((n + 1 for n in known if n < len(new) - 1), default=0)


def _words(said: Iterable[Message]) -> list[Message]:
    return [each for each in said if each.text and each.role in ("user", "assistant")]


def _cleaned(said: Iterable[Message]) -> list[Message]:
    return [
        Message(each.role, without_thinking(MARKUP.sub("", each.text)), each.columns)
        if each.role == "assistant"
        else each
        for each in said
    ]


def _merged(said: list[Message]) -> tuple[Message, ...]:
    """What the assistant said between two messages of the user, around its tools, is one reply."""
    has_user = any(each.role == "user" for each in said)
    runs: list[list[Message]] = []
    for each in said:
        if each.role == UNSPOKEN.role or (each.role == "system" and not each.text):
            continue
        if has_user and runs and each.role == runs[-1][0].role == "assistant":
            runs[-1].append(each)
        else:
            runs.append([each])
    return tuple(run[0] if len(run) == 1 else _one_reply(run) for run in runs)


def _one_reply(run: Sequence[Message]) -> Message:
    columns: dict[str, str] = {}
    for each in run:
        columns |= {k: v for k, v in each.columns.items() if v or k not in columns}
    return Message("assistant", _paragraphs(each.text for each in run), columns)


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
