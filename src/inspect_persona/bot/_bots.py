"""Sending one message to a bot: over HTTP as its YAML file describes, or to its function."""

import importlib.util
import inspect
import json
import logging
import os
import re
import ssl
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NoReturn
from urllib.parse import quote, quote_plus, urlencode, urlsplit

import anyio
import httpx
import jmespath
import yaml

from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import (
    Block,
    Text,
    checksum,
    errors_located,
    read_text,
    read_yaml,
)

Messages = list[dict[str, str]]

_PLACEHOLDERS = ("message", "messages", "system", "conversation")
# Both kinds are filled in one pass, so that neither is ever looked for in what was filled in.
_SLOT = re.compile(r"\{\{\s*(\w+)\s*\}\}|\$\{(\w+)\}")
_SECRET_NAME = re.compile("auth|key|token|secret|passw|cookie", re.IGNORECASE)
# Anything shorter may be an ordinary word of a reply. In an error, less is lost by hiding it.
_SHORTEST_KEY = 8
_SHORTEST_KEY_IN_ERRORS = 4
_QUOTED_CHARACTERS = 500


@dataclass(frozen=True)
class Turn:
    """All that a bot can be sent. `messages` ends with the user's, and has no system message."""

    conversation: str
    system: str
    messages: Messages

    @property
    def with_system(self) -> Messages:
        return [{"role": "system", "content": self.system}] * bool(self.system) + self.messages


class BotError(RuntimeError):
    """A bot gave no reply. Like the errors of any provider, it is known by its status."""

    def __init__(self, message: str, status: object = None, *, is_cut_off: bool = False) -> None:
        super().__init__(message)
        self.status_code = status if isinstance(status, int) else None
        self.is_cut_off = is_cut_off


class _Description(Block):
    url: Text
    method: Literal["POST", "PUT", "GET", "post", "put", "get"] = "POST"
    headers: dict[str, str] = {}  # noqa: RUF012
    body: Any = None
    reply: Text | None = None


class Endpoint:
    """A bot behind a URL.

    Attributes:
        takes: The placeholders that its requests hold.
        address: Its URL without the login and the query, which may hold a key.
    """

    def __init__(self, path: Path) -> None:
        self._path, data = path, read_yaml(path)
        with errors_located(path):
            self._file = file = _Description.read(data)
            # Our own reader keeps every value as text, but `stream: false` is no text to a bot.
            typed = yaml.safe_load(read_text(path))
            self._body = {key.strip().lower(): value for key, value in typed.items()}.get("body")
            slots = _SLOT.findall(json.dumps([file.url, file.headers, self._body], default=str))
            self.takes = {name for name, _ in slots if name}
            self._variables = {name for _, name in slots if name}
            self._check()
        self.address = re.sub(r"(?<=//)[^/]*@", "", file.url.partition("?")[0])
        self._has_replied = False

    def _check(self) -> None:
        for name in self.takes - set(_PLACEHOLDERS):
            known = ", ".join(f"{{{{{each}}}}}" for each in _PLACEHOLDERS)
            raise InputError(f"{{{{{name}}}}} is no placeholder; use {known}.")
        if not self.takes & {"message", "messages"}:
            raise InputError(
                'the bot is sent no words; put "{{message}}" or "{{messages}}" in body.'
            )
        in_headers = {name for name, _ in _SLOT.findall(str(self._file.headers))}
        if in_headers - {"", "conversation"}:
            raise InputError("a header cannot hold any text, so put the messages in body or url.")
        for name in self._variables:
            if not os.environ.get(name):
                raise InputError(f"it uses ${{{name}}}, which is not set; export {name}.")
        url = urlsplit(_filled(self._file.url, dict.fromkeys(_PLACEHOLDERS, "x"), str))
        if url.scheme not in ("http", "https") or not url.netloc:
            raise InputError("url must start with http:// or https:// and a host.")
        try:
            jmespath.compile(self._file.reply or "@")
        except jmespath.exceptions.JMESPathError:
            raise InputError(
                "reply is no JMESPath; write it like data.answer or choices[0].message.content."
            ) from None

    async def send(self, turn: Turn, timeout: float | None) -> str:
        values = {
            "conversation": turn.conversation,
            "system": turn.system,
            "message": turn.messages[-1]["content"],
            "messages": turn.messages if "system" in self.takes else turn.with_system,
        }
        headers = httpx.Headers({n: _filled(v, values, str) for n, v in self._file.headers.items()})
        content = None
        if self._body is not None:
            body = _filled_in_json(self._body, values)
            is_form = "form-urlencoded" in headers.setdefault("content-type", "application/json")
            content = (
                urlencode(body, errors="replace") if is_form else json.dumps(body, default=str)
            )
        url, sending = _filled(self._file.url, values, _for_url), _is_sending.set(True)
        try:
            # A client of its own, so that no cookie carries one conversation into another.
            async with httpx.AsyncClient(verify=_certificates(), timeout=timeout) as client:
                method = self._file.method.upper()
                response = await client.request(method, url, headers=headers, content=content)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            lost = httpx.TimeoutException | httpx.NetworkError | httpx.RemoteProtocolError
            said = self._quoted(f"{type(error).__name__}: {error}")
            failure = BotError(said, is_cut_off=isinstance(error, lost))
        else:
            if response.is_success:
                return _hidden(self._text_of(response), self._keys(), _SHORTEST_KEY)
            status = response.status_code
            failure = BotError(f"HTTP {status}: {self._quoted(response.text)}", status)
        finally:
            _is_sending.reset(sending)
        await _raise_alone(failure)

    def _text_of(self, response: httpx.Response) -> str:
        try:
            data = response.json()
        except ValueError:
            data = response.text
        if self._file.reply:
            found = jmespath.search(self._file.reply, data)
        else:
            found = data if isinstance(data, str | dict | list) else response.text
        parts = found if isinstance(found, list) else [found]
        if parts and all(type(part) in (str, int, float) for part in parts):
            self._has_replied = True
            return "\n\n".join(map(str, parts))
        # Once the path has been right, nothing at its end is the bot's silence.
        if found == [] or (found is None and self._has_replied):
            return ""
        raise InputError(
            f"{self._path}: the bot's response has no text at {self._file.reply or 'its top'}; set "
            f"reply to where the text is. The response: {self._quoted(response.text)}"
        )

    def _keys(self) -> list[str]:
        headers = self._file.headers
        typed = [value.rpartition(" ")[2] for n, value in headers.items() if _SECRET_NAME.search(n)]
        return [*typed, *map(_variable, self._variables)]

    def _quoted(self, text: str) -> str:
        return _hidden(text, self._keys(), _SHORTEST_KEY_IN_ERRORS)[:_QUOTED_CHARACTERS]


class Function:
    """A bot that is a function in a file. Its attributes are those of an `Endpoint`."""

    def __init__(self, path: Path, name: str) -> None:
        function = getattr(_module(path, checksum(read_text(path))), name, None)
        if not callable(function):
            raise InputError(f"{path} has no function {name}; name one, as in {path.name}:reply.")
        self._function, self.address = function, path.name
        parameters = list(inspect.signature(function).parameters)
        if not parameters:
            raise InputError(f"{path}: {name} must take the messages, as in {name}(messages).")
        keeps_history = parameters[0] == "message" and "conversation" in parameters
        self.takes = {"message" if keeps_history else "messages"}
        self.takes |= {"conversation"} & set(parameters[1:])

    async def send(self, turn: Turn, timeout: float | None) -> str:
        # Copies, since a function may add to the list that it is given.
        messages = list(map(dict, turn.with_system))
        said = messages if "messages" in self.takes else messages[-1]["content"]
        more = {"conversation": turn.conversation} if "conversation" in self.takes else {}
        call = partial(self._function, said, **more)
        keys = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
        try:
            reply = await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
            reply = await reply if inspect.isawaitable(reply) else reply
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
            response = getattr(error, "response", None)
            status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
            # Every HTTP client has classes of its own for these.
            kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
            is_cut_off = bool(re.search("Timeout|Connect|NetworkError", kinds))
            failure = BotError(_hidden(cause, keys, _SHORTEST_KEY), status, is_cut_off=is_cut_off)
        else:
            if isinstance(reply, str | None):
                return _hidden(reply or "", keys, _SHORTEST_KEY)
            raise InputError(
                f"{self.address} returned a {type(reply).__name__}; return the reply as a str."
            )
        await _raise_alone(failure)


async def _raise_alone(failure: BotError) -> NoReturn:
    """Raise it without the error behind it, which may hold a key."""
    # Until its next step, asyncio gives every new error the one that woke the task as its context.
    await anyio.lowlevel.checkpoint()
    raise failure from None


@cache
def _module(path: Path, version: str) -> object:
    """A file's module, which is run again only when the file has changed."""
    spec = importlib.util.spec_from_file_location(f"persona_bot_{version[:12]}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # As when it is run as a script, it can import the files beside it.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # From its text, since Python takes a file of the same size and second for the same.
    exec(compile(read_text(path), path, "exec"), vars(module))
    return module


def _variable(name: str) -> str:
    # A key that was read from a file often ends in a line break.
    return os.environ.get(name, "").strip()


def _filled(template: str, values: Mapping[str, object], escape: Callable[[str], str]) -> str:
    def fill(slot: re.Match[str]) -> str:
        if slot[2]:
            is_in_query = escape is _for_url and "?" in template[: slot.start()]
            return escape(_variable(slot[2])) if is_in_query else _variable(slot[2])
        value = values[slot[1]]
        return escape(value if isinstance(value, str) else json.dumps(value))

    return _SLOT.sub(fill, template)


def _filled_in_json(template: Any, values: Mapping[str, object]) -> Any:
    if isinstance(template, dict):
        return {name: _filled_in_json(each, values) for name, each in template.items()}
    if isinstance(template, list):
        return [_filled_in_json(each, values) for each in template]
    if not isinstance(template, str):
        return template
    whole = _SLOT.fullmatch(template)
    return values[whole[1]] if whole and whole[1] else _filled(template, values, str)


def _for_url(text: str) -> str:
    # Two dots would step up in the path.
    return quote(text, safe="", errors="replace").replace("..", "%2E%2E")


def _hidden(text: str, keys: Iterable[str], shortest: int) -> str:
    """The text without the keys, also as a URL or JSON would spell them."""
    spellings = {
        spelling
        for key in keys
        if len(key) >= shortest
        for in_json in [json.dumps(key)[1:-1]]
        for spelling in (key, _for_url(key), quote_plus(key), in_json, in_json.replace("/", r"\/"))
    }
    for spelling in sorted(spellings, key=len, reverse=True):
        text = text.replace(spelling, "[API key]")
    return text


@cache
def _certificates() -> ssl.SSLContext:
    """Reading them takes longer than a request does."""
    return httpx.create_ssl_context()


# httpx logs each URL and its response's headers, which may hold a key. Others' lines are kept.
_is_sending = ContextVar("is_sending", default=False)
for _name in ("httpx", "httpcore.http11"):
    logging.getLogger(_name).addFilter(lambda _: not _is_sending.get())
