"""Finding a file, on disk or at a pinned address, and reading its bytes or its text."""

import gzip
import hashlib
import io
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TextIO

import httpx
from inspect_ai.util import download
from platformdirs import user_cache_path
from tenacity import RetryError

from inspect_persona._core.errors import InputError

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 1 * MEGABYTE
MAX_TABLE_BYTES = 100 * MEGABYTE

TOO_DEEP = "nested too deeply; give plain keys and lists."

CACHE_VARIABLE = "INSPECT_PERSONA_CACHE"
PROBE_SECONDS = 4.0
STALL_SECONDS = 15.0


def locate(source: object, what: str, names: Sequence[str] = ()) -> Path:
    """Find the file or folder that an argument names, or list what it could have been."""
    if isinstance(source, str | Path) and str(source).strip():
        path = _expanded(source)
        # Unlike Path.exists, this survives a pasted text that is too long for a name.
        if os.path.exists(path):  # noqa: PTH110
            return path
    choices = f"{', '.join(names)} or the path of a file" if names else "the path of a file"
    raise InputError(f'Unknown {what} "{str(source)[:300]}": no such file. Use {choices}.')


def visible_files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """A folder's files of these formats by name, without hidden ones and editors' lock files."""
    visible = (each for each in folder.iterdir() if not each.name.startswith((".", "~$")))
    return sorted(each for each in visible if each.is_file() and format_of(each) in suffixes)


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    if not (found := visible_files(folder, suffixes)):
        raise InputError(f"{folder}: there is no {', '.join(suffixes)} file in this folder.")
    return found


def format_of(path: Path) -> str:
    """The suffix that says how to read a file, which may be compressed: `.jsonl.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: str | Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    path = _expanded(path)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; give the path of a file.")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: {cause}; check the path and the file.") from None


@contextmanager
def open_text(path: str | Path) -> Iterator[TextIO]:
    """Open a Unicode text file, without its byte-order mark and with universal newlines."""
    cure = 'save it as UTF-8 (in Excel, "CSV UTF-8")'
    with opened(path) as file:
        head = file.peek(1024)
        encoding = json.detect_encoding(head)
        if "\0" in head.decode(encoding, errors="ignore"):
            raise InputError(f"{path}: this is not a text file; {cure}.")
        text = io.TextIOWrapper(file, encoding)
        try:
            yield text
        except UnicodeDecodeError:
            file.seek(0)
            lines = enumerate((line.decode(errors="replace") for line in file), 1)
            number = next((number for number, line in lines if "\ufffd" in line), 1)
            raise InputError(f"{path}, line {number}: this is not UTF-8 text; {cure}.") from None


def check_size(path: str | Path, limit: int) -> None:
    with opened(path) as file:
        file.seek(limit)
        if file.read(1):
            raise InputError(f"{path}: the file is over the limit of {limit // MEGABYTE} MB.")


def read_text(path: str | Path, limit: int = MAX_TEXT_BYTES) -> str:
    check_size(path, limit)
    with open_text(path) as file:
        return file.read()


def packaged_text(package: str, name: str) -> str:
    """Read a data file that ships with the package."""
    return files(package).joinpath(name).read_text(encoding="utf-8")


def checksum(text: str) -> str:
    """The SHA-256 of a text, in hexadecimal."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def content_checksum(content: object) -> str:
    """The checksum of nested lists of plain values."""
    return checksum(json.dumps(content))


def shown(value: str) -> str:
    """A cell as an error message quotes it."""
    if not value:
        return "empty"
    return f'"{value}"' if len(value) <= 60 else f'"{value[:57]}..."'


def _expanded(path: str | Path) -> Path:
    # Path.expanduser raises on "~$items.xlsx", which names no user.
    return Path(os.path.expanduser(path))  # noqa: PTH111


@dataclass(frozen=True)
class Download:
    """A file at a fixed address, and the task argument that takes a local copy instead."""

    url: str
    sha256: str
    argument: str

    @property
    def cached(self) -> Path:
        folder = os.environ.get(CACHE_VARIABLE) or user_cache_path("inspect-persona")
        return Path(folder).expanduser() / self.sha256[:16] / self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        """Whether `path` is this very file."""
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


def github_url(repository: str, commit: str, path: str) -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{path}"


def fetch(file: Download) -> Path:
    """The path of a checked copy of the file, which is downloaded on first use."""
    try:
        if file.matches(file.cached):
            return file.cached
        # `download` retries a dead network for up to a minute; one request finds that out.
        httpx.head(file.url, timeout=PROBE_SECONDS, follow_redirects=True)
        return download(file.url, file.sha256, file.cached, timeout=STALL_SECONDS)
    except httpx.HTTPStatusError as error:
        cause = f"the server answered {error.response.status_code}"
    except httpx.HTTPError as error:
        cause = f"no connection ({str(error) or type(error).__name__})"
    except RetryError:
        cause = "the server kept failing"
    except ValueError:
        cause = f"what arrived does not have the checksum {file.sha256}"
    except OSError as error:
        cause = f"the cache {file.cached.parent} is unusable ({error.strerror}; "
        cause += f"{CACHE_VARIABLE} moves it)"
    raise InputError(
        f"Could not download {file.cached.name}: {cause}. Fetch {file.url} by other means "
        f"and pass its path: -T {file.argument}=path/to/{file.cached.name}"
    )
