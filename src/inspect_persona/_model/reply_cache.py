"""The cache of a study or a search, which holds all its replies in one compressed file."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from inspect_ai.model import ModelOutput
from pydantic_core import to_json

from inspect_persona._core.compat import replaced_cache_storage
from inspect_persona._core.errors import InputError


@contextmanager
def replies_cached_in(folder: Path) -> Iterator[None]:
    """Give the evals within a cache of their own, so that they never reuse another run's draws.

    Inspect still makes the keys and marks the hits. Only the storage differs: Inspect writes a file
    for each reply, and so takes a whole disk block for a few hundred bytes.
    """
    with ExitStack() as stack:
        replies = stack.enter_context(closing(_Replies(folder / "replies.sqlite")))
        # Earlier releases left Inspect's own files here, and those are still read.
        stack.enter_context(_inspects_cache_in(folder))
        stack.enter_context(replaced_cache_storage(replies.get, replies.put))
        yield


class _Replies:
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
            row = self._database.execute(query, (key,)).fetchone()
            return ModelOutput.model_validate(json.loads(zlib.decompress(row[0]))) if row else None

    def put(self, key: str, output: ModelOutput) -> bool:
        """Keep a reply, and say whether it was kept."""
        # As in Inspect's own cache, a filtered call gets a fresh attempt.
        if any(choice.stop_reason == "content_filter" for choice in output.choices):
            return False
        fields = output.model_dump(exclude_none=True)
        try:
            packed = zlib.compress(to_json(fields, inf_nan_mode="constants"))
        except ValueError:  # Such as text with half of a surrogate pair.
            return False
        with self._explained():
            self._database.execute("REPLACE INTO replies VALUES (?, ?)", (key, packed))
        return True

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


@contextmanager
def _inspects_cache_in(folder: Path) -> Iterator[None]:
    before = os.environ.get("INSPECT_CACHE_DIR")
    os.environ["INSPECT_CACHE_DIR"] = str(folder)
    try:
        yield
    finally:
        del os.environ["INSPECT_CACHE_DIR"]
        os.environ.update({"INSPECT_CACHE_DIR": before} if before else {})
