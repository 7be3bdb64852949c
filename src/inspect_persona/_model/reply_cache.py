"""The cache of a study or a search, which holds all its replies in one compressed file.

Inspect's own cache writes a file for each reply, and so takes a whole disk block for a few hundred
bytes.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from inspect_ai.event import ModelEvent
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput, ModelUsage

from inspect_persona._core.errors import InputError
from inspect_persona._core.records import address_of
from inspect_persona._model.outputs import note
from inspect_persona._model.settings import DELIVERY

# A reply from this cache has its usage here, in its metadata, so that the log counts no cost.
_CACHED_USAGE = "cached_usage"


class Replies:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            # Each reply is committed alone, so a kill loses none that has arrived.
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, output BLOB)"
            )

    def get(self, key: str) -> ModelOutput | None:
        with self._explained():
            query = "SELECT output FROM replies WHERE key = ?"
            if not (row := self._database.execute(query, (key,)).fetchone()):
                return None
            fields = json.loads(zlib.decompress(row[0]))
        output = ModelOutput.model_validate(fields | {"usage": ModelUsage()})
        note(output, _CACHED_USAGE, fields.get("usage", {}))
        return output

    def put(self, key: str, output: ModelOutput) -> None:
        # As in Inspect's own cache, a filtered call gets a fresh attempt.
        if output.empty or output.stop_reason != "content_filter":
            fields = json.dumps(output.model_dump(exclude_none=True), default=str)
            with self._explained():
                row = key, zlib.compress(fields.encode())
                self._database.execute("REPLACE INTO replies VALUES (?, ?)", row)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, zlib.error) as error:
            raise InputError(
                f"The cache {self._path} is unusable ({error}). If its disk has room and can be "
                "written to, delete that file: only unfinished samples are then asked again."
            ) from error


current: ContextVar[Replies | None] = ContextVar("replies", default=None)


@contextmanager
def replies_cached_in(folder: Path) -> Iterator[None]:
    """Give our tasks within a cache of their own, so that they never reuse another run's draws."""
    with closing(Replies(folder / "replies.sqlite")) as replies:
        earlier = current.set(replies)
        try:
            yield
        finally:
            current.reset(earlier)


def key_of(
    model: Model, messages: Sequence[ChatMessage], config: GenerateConfig, draw: object
) -> str:
    """A hash of all that decides a reply."""
    asked = [message.model_dump(include={"role", "content"}) for message in messages]
    settings = config.model_dump(exclude=DELIVERY, exclude_none=True)
    # A bot names its run there, since it can change behind the same address.
    run = urlsplit(model.api.base_url or "").fragment
    parts = [str(model), address_of(model), run, model.model_args, asked, settings, repr(draw)]
    text = json.dumps(parts, sort_keys=True, default=lambda value: type(value).__name__)
    return sha256(text.encode()).hexdigest()[:32]


def with_usage(output: ModelOutput) -> ModelOutput:
    """An output with the tokens that it took, whether in this run or when it was cached."""
    if (usage := (output.metadata or {}).get(_CACHED_USAGE)) is None:
        return output
    return output.model_copy(update={"usage": ModelUsage(**usage) if usage else None})


def was_paid(call: ModelEvent) -> bool:
    """Whether the provider answered a logged call, and not a cache."""
    return not (call.error or call.cache == "read" or _CACHED_USAGE in (call.output.metadata or {}))
