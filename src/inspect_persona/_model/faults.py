"""What a provider's error means. Each client has errors of its own shape."""

import math
import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai.model import GenerateConfig, ModelAPI
from pydantic import BaseModel

# Why an answer is missing when its request failed for the provider's own reasons.
FAILED = "failed"

# Failures in a row that mean an outage: many, or a few after a long silence.
_MANY_FAILURES = 10
_FEW_FAILURES = 3
_LONG_SILENCE = 30
# Anything shorter is a placeholder, such as "ollama" or "EMPTY", and may be an ordinary word.
_SHORTEST_KEY = 8
# Compatible servers each word this error in their own way, and Inspect knows only some of them.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|maximum model length"
    r"|max_tokens must be at least 1\b",
    re.IGNORECASE,
)
# A 403 can also mean a key that lacks a permission, or has spent its limit.
_MODERATION = re.compile("moderation|flagged", re.IGNORECASE)
# Too many requests, Anthropic's "overloaded", and the names that Bedrock and OpenRouter give them.
_BUSY = (429, 529, "ThrottlingException", "rate_limit_exceeded")
# What providers call each of the settings that some of them reject.
_SETTINGS = {
    "response_schema": r"schema|(response|output|text)[_. ]?format|structured output",
    "top_logprobs": r"log[_ ]?prob",
    "max_tokens": r"max(imum)?[_ ]?(output|completion|new)?[_ ]?tokens",
    "temperature": r"temperature",
}


class ProviderError(RuntimeError):
    """A call failed for good.

    Attributes:
        last_answer: When its provider last answered any call of the run.
        is_transient: Whether the cause was the provider's own, and not something in the request.
        rejected: The settings that the provider gave as the reason, such as `temperature`.
    """

    last_answer = -math.inf
    is_transient = False
    rejected: Sequence[str] = ()


class RequestFailedError(ProviderError):
    """One request failed for the provider's own reasons, and the provider is not down.

    It says nothing about the model, so its answer is missing as `FAILED` and the rest may go on.
    """


class ContextOverflowError(RuntimeError):
    pass


def is_outage(failures: int, last_answer: float, under_way: int = 0) -> bool:
    """Whether failures in a row mean that a provider is down for good."""
    is_silent = time.monotonic() - last_answer > _LONG_SILENCE
    # Failures come back sooner than successes, the more so the more of them run at once.
    return failures >= (_FEW_FAILURES if is_silent else _MANY_FAILURES + under_way)


def message_of(error: BaseException) -> str:
    """The provider's own words."""
    said = str(error) or str(getattr(error, "message", "")) or type(error).__name__
    # OpenAI's client quotes only a body's message, and some servers explain elsewhere in it.
    body = getattr(error, "body", None)
    return f"{said} {body}" if isinstance(body, Mapping) and "message" not in body else said


def unwrapped(error: BaseException) -> BaseException:
    """Inspect wraps some errors in one that starts with the whole request, and keeps no name."""
    return (error.__cause__ or error) if hasattr(error, "provider_message") else error


def _codes(error: BaseException) -> list[object]:
    """Its status and its name, from wherever its client keeps them."""
    codes = [getattr(error, "status_code", None), getattr(error, "code", None)]
    if isinstance(body := getattr(error, "response", None), Mapping):
        codes += [body.get("code"), body.get("Error", {}).get("Code")]
    return codes


def is_from_provider(error: BaseException) -> bool:
    """Whether it is a provider's reply, and not a limit, a bug or an error of ours."""
    return hasattr(error, "provider_message") or any(_codes(error))


def is_busy(error: BaseException, api: ModelAPI) -> bool:
    """Whether waiting will help."""
    codes = _codes(error)
    # OpenAI reports an empty account as a rate limit.
    if "insufficient_quota" in codes or not isinstance(error, Exception):
        return False
    is_rate_limit = getattr(api.should_retry(error), "kind", None) == "rate_limit"
    return is_rate_limit or any(code in _BUSY for code in codes)


def is_transient(error: BaseException, *, was_retried: bool) -> bool:
    """Whether it is a server's error, a rate limit, a timeout or a lost connection."""
    codes = _codes(error)
    is_servers = any(code in _BUSY or code in (408, *range(500, 600)) for code in codes)
    return (was_retried or is_servers) and "insufficient_quota" not in codes


def is_overflow(error: BaseException) -> bool:
    return bool(_OVERFLOW.search(message_of(error)))


def is_moderation(error: BaseException) -> bool:
    said = f"{message_of(error)} {getattr(error, 'body', '')}"
    return 403 in _codes(error) and bool(_MODERATION.search(said))


def is_invalid(error: BaseException) -> bool:
    """Whether the provider finds fault with a request, other than with its length."""
    codes = _codes(error)
    is_rejected = any(code in (400, 404, 422, "ValidationException") for code in codes)
    return is_rejected and not is_overflow(error)


def rejects(error: BaseException, setting: str) -> bool:
    return is_invalid(error) and bool(re.search(_SETTINGS[setting], message_of(error), re.I))


def rejected_settings(error: BaseException, config: GenerateConfig) -> list[str]:
    """The settings of a request that its error gives as the reason."""
    return [n for n in _SETTINGS if getattr(config, n) is not None and rejects(error, n)]


def hide_keys(api: ModelAPI, value: object) -> None:
    """Some servers and proxies quote the request's key in their errors."""
    keys = [api.api_key, *map(os.environ.get, api.api_key_vars)]
    if secrets := {key for key in keys if key and len(key) >= _SHORTEST_KEY}:
        longest_first = sorted(map(re.escape, secrets), key=len, reverse=True)
        _redacted(value, re.compile("|".join(longest_first), re.IGNORECASE), set())


def _redacted(value: Any, secret: re.Pattern[str], seen: set[int]) -> Any:
    """The value without the secret. Objects change in place: their types decide about retries."""
    if isinstance(value, str):
        return secret.sub("[API key]", value)
    if isinstance(value, list):
        return [_redacted(each, secret, seen) for each in value]
    if isinstance(value, dict):
        return {name: _redacted(each, secret, seen) for name, each in value.items()}
    if isinstance(value, BaseModel | BaseException) and id(value) not in seen:
        seen.add(id(value))
        vars(value).update(_redacted(vars(value), secret, seen))
        if isinstance(value, BaseException):
            value.args = tuple(_redacted(list(value.args), secret, seen))
            _redacted([value.__cause__, value.__context__], secret, seen)
    return value
