"""One call to a provider: what it rejects, rate limits, failures, overflows and the cache.

Inspect logs and caches whatever a provider returns, and has no hook before it does. So each call
goes through a private copy of the model, whose provider is a go-between. The model itself, which
other evals may share, is never changed.
"""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

from inspect_ai.model import (
    CachePolicy,
    ChatMessage,
    GenerateConfig,
    Model,
    ModelAPI,
    ModelCall,
    ModelOutput,
)
from tenacity import RetryError

from inspect_persona._core.compat import running_eval
from inspect_persona._core.seeds import fingerprint
from inspect_persona._model import faults, reply_cache
from inspect_persona._model.caps import Cap, Room, lifted_cap, needs_more_room
from inspect_persona._model.faults import ContextOverflowError, ProviderError, RequestFailedError
from inspect_persona._model.outputs import (
    CutDetector,
    context_tokens,
    mark_if_cut_off,
    note,
    noted,
    restore_certain_token,
    stopped_for,
)
from inspect_persona._model.settings import as_provider_needs

logger = logging.getLogger(__name__)

_LONGEST_RATE_LIMIT = 90
# In an output's metadata, which unlike the request is kept by the cache and by every log.
_TEMPERATURE_SENT = "temperature_sent"
_BLANK_SYSTEM = ("blank system message", None)


@dataclass(frozen=True)
class Request:
    """One attempt at one question.

    Attributes:
        draw: What sets it apart from every other attempt in the run.
        reminders: How many exchanges at the end of its messages only ask again.
        second_choices: For some settings, the value to send if the provider rejects the first.
    """

    messages: list[ChatMessage]
    config: GenerateConfig
    draw: tuple[object, ...]
    reminders: int
    second_choices: Mapping[str, Any]


class Caller(NamedTuple):
    """Tells a bot that keeps its own history whose conversation a call belongs to."""

    speaker: object = None
    reminders: int = 0


current_caller: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039


@dataclass
class _Provider:
    """What one run has learnt about one model's provider.

    Attributes:
        unanswered: The requests that have failed since its last answer.
        rejected: The settings, with their values, that it does not take.
    """

    last_answer: float = -math.inf
    failing_since: float = math.inf
    unanswered: int = 0
    rejected: set[tuple[str, object]] = field(default_factory=set)
    room: Room = field(default_factory=Room)


@lru_cache(maxsize=256)
def _provider_in(eval_id: str, model: str, role: str | None) -> _Provider:
    return _Provider()


class _Result(NamedTuple):
    """What came of one request. Providers return some errors, and raise others."""

    output: ModelOutput | Exception
    call: ModelCall | None = None
    was_raised: bool = False


class Connection:
    """Calls one model for one session or agent.

    Args:
        model: The model to call.
        waits_out_limits: Whether to go on past Inspect's retries while the provider is only busy.
        lifts_cap: Whether a reply that ends at the cap on tokens is asked for again with more.
        overflow_advice: What to suggest when a conversation outgrows the model's context.
    """

    def __init__(
        self, model: Model, *, waits_out_limits: bool, lifts_cap: bool, overflow_advice: str
    ) -> None:
        self._model = model
        self._provider = _provider_in(running_eval(), str(model), model.role)
        self._waits_out_limits, self._lifts_cap = waits_out_limits, lifts_cap
        self._overflow_advice = overflow_advice
        # The models behind a router count one conversation with different tokenizers.
        self._cuts: dict[str, CutDetector] = defaultdict(CutDetector)

    async def call(self, request: Request, earlier: ModelOutput | None) -> list[ModelOutput]:
        """The outputs that a cap cut off, if any, and then the one to read.

        Args:
            request: What to ask.
            earlier: The output of the attempt before, whose cap this one starts from.
        """
        outputs = [await self._generate(request, request.draw, earlier)]
        while needs_more_room(outputs[-1]):
            draw = (*request.draw, len(outputs))
            outputs.append(await self._generate(request, draw, outputs[-1]))
        output, needed = outputs[-1], self._provider.room.needed
        if stopped_for(output) != "max_tokens":
            default = request.config.max_tokens
            needed[default] = max(needed[default], lifted_cap(output))
        # The next turn extends the first attempt's messages, and not a reminder's.
        if output.usage and not request.reminders:
            self._cuts[output.model].note(request.messages, context_tokens(output))
        return outputs

    async def _generate(
        self, request: Request, draw: tuple[object, ...], earlier: ModelOutput | None
    ) -> ModelOutput:
        model, config = copy(self._model), _with_scoped_cache(request.config, draw)
        # The request has all its settings, and a copy inherits only those about delivery.
        model.config = GenerateConfig()
        model.api = _go_between(model.api, partial(self._attempt, request, draw, earlier))
        began, waiting_since = time.monotonic(), None
        while True:
            try:
                return reply_cache.with_usage(await model.generate(request.messages, config=config))
            except RetryError as error:
                cause = error.last_attempt.exception() or error
                if not (faults.is_busy(cause, model.api) and self._worth_waiting(waiting_since)):
                    raise self._failure(cause, config, began, was_retried=True) from cause
                waiting_since = time.monotonic()
            except Exception as error:
                if faults.is_from_provider(error):
                    cause = faults.unwrapped(error)
                    raise self._failure(cause, config, began, was_retried=False) from error
                raise

    def _worth_waiting(self, waiting_since: float | None) -> bool:
        """A limit per minute outlasts one round of retries. Go on while other calls get through."""
        return (
            self._waits_out_limits
            and time.monotonic() - self._provider.failing_since < _LONGEST_RATE_LIMIT
            and (waiting_since is None or self._provider.last_answer > waiting_since)
        )

    def _failure(
        self, cause: BaseException, config: GenerateConfig, began: float, *, was_retried: bool
    ) -> RuntimeError:
        said, provider = faults.message_of(cause), self._provider
        if faults.is_overflow(cause) and not faults.is_busy(cause, self._model.api):
            return self._overflow(said)
        if said.startswith("attempt_timeout"):
            said += " If a reply can take more seconds than that, raise --attempt-timeout."
        url = self._model.api.base_url or getattr(getattr(cause, "request", None), "url", "")
        host = urlsplit(str(url)).netloc.rpartition("@")[2]
        is_transient = faults.is_transient(cause, was_retried=was_retried)
        provider.unanswered += provider.last_answer < began
        # A server that has never said a word, not even an error, is not there.
        is_absent = provider.last_answer == -math.inf and not faults.is_from_provider(cause)
        is_down = is_absent or faults.is_outage(provider.unanswered, provider.last_answer)
        kind = RequestFailedError if is_transient and not is_down else ProviderError
        failure = kind(f"{self._model}{host and f' at {host}'} failed: {said}")
        failure.last_answer, failure.is_transient = provider.last_answer, is_transient
        failure.rejected = faults.rejected_settings(cause, config)
        return failure

    async def _attempt(
        self,
        request: Request,
        draw: tuple[object, ...],
        earlier: ModelOutput | None,
        *,
        input: list[ChatMessage],
        config: GenerateConfig,
        **tools: Any,
    ) -> ModelOutput | tuple[ModelOutput | Exception, ModelCall]:
        """One of Inspect's attempts, whose result Inspect has not yet logged or cached."""
        replies = reply_cache.current.get()
        key = reply_cache.key_of(self._model, input, config, draw) if replies else ""
        if replies and (kept := replies.get(key)):
            return kept
        room = self._provider.room
        needed = room.needed[request.config.max_tokens] if self._lifts_cap else 0
        cap = Cap(room, config.max_tokens, earlier, needed)
        result, sent = await self._negotiate(request, input, config, cap, tools)
        output = result.output
        if isinstance(output, ModelOutput):
            mark_if_cut_off(output, sent.max_tokens)
            if self._lifts_cap and sent.max_tokens == cap.tokens:
                cap.mark(output)
            restore_certain_token(self._model, output)
            self._check_context(request.messages, output)
            if sent.temperature is None and config.temperature is not None:
                note(output, _TEMPERATURE_SENT, False)
            elif result.call and not str(self._model).startswith("mockllm/"):  # It records none.
                note(output, _TEMPERATURE_SENT, _holds_temperature(result.call.request))
            if replies:
                replies.put(key, output)
        elif faults.is_moderation(output):
            said = faults.message_of(output)
            output = ModelOutput.from_content(self._model.name, said, "content_filter")
        elif result.was_raised:
            raise output
        return (output, result.call) if result.call else cast(ModelOutput, output)

    async def _negotiate(
        self,
        request: Request,
        messages: list[ChatMessage],
        config: GenerateConfig,
        cap: Cap,
        tools: Mapping[str, Any],
    ) -> tuple[_Result, GenerateConfig]:
        """Send a request until the provider rejects nothing that is ours to change."""
        rejected, others = self._provider.rejected, request.second_choices
        while True:
            replaced = {n: v for n, v in others.items() if (n, getattr(config, n)) in rejected}
            sent = config.model_copy(update={"max_tokens": cap.tokens} | replaced)
            if _BLANK_SYSTEM in rejected:
                messages = [each for each in messages if not _is_blank_system(each)]
            result = await self._send(request, messages, sent, tools)
            if "max_tokens" not in replaced and cap.lower_after(result.output):
                continue
            if isinstance(error := result.output, ModelOutput):
                return result, sent
            named = set(faults.rejected_settings(error, sent)) & others.keys() - replaced.keys()
            for name in named:
                if (name, getattr(config, name)) not in rejected:
                    rejected.add((name, getattr(config, name)))
                    instead = others[name] or "none"
                    logger.warning(
                        f"{self._model} rejects {name}={getattr(sent, name)}, so {instead} is sent."
                    )
            if not named:
                if not (faults.is_invalid(error) and any(map(_is_blank_system, messages))):
                    return result, sent
                rejected.add(_BLANK_SYSTEM)

    async def _send(
        self,
        request: Request,
        messages: list[ChatMessage],
        config: GenerateConfig,
        tools: Mapping[str, Any],
    ) -> _Result:
        api, provider = self._model.api, self._provider
        config = as_provider_needs(self._model, config)
        calling = current_caller.set(Caller(self, request.reminders))
        try:
            returned = await api.generate(input=messages, config=config, **tools)
        except Exception as error:
            provider.failing_since = min(provider.failing_since, time.monotonic())
            faults.hide_keys(api, error)
            return _Result(error, was_raised=True)
        finally:
            current_caller.reset(calling)
        result = _Result(*returned) if isinstance(returned, tuple) else _Result(returned)
        # Providers turn some errors into outputs, which have no usage.
        if isinstance(result.output, Exception) or result.output.usage is None:
            faults.hide_keys(api, [result.output, result.call])
        if isinstance(result.output, ModelOutput):
            provider.last_answer, provider.failing_since = time.monotonic(), math.inf
            provider.unanswered = 0
        return result

    def _check_context(self, messages: list[ChatMessage], output: ModelOutput) -> None:
        """Runs before the cache, which would replay an overflow after the context was enlarged."""
        if stopped_for(output) == "model_length":
            raise self._overflow("" if output.usage else output.completion)
        if self._cuts[output.model].was_cut(messages, tokens := context_tokens(output)):
            raise self._overflow(f"the server counted only {tokens} tokens, so it cut the rest")

    def _overflow(self, evidence: str = "") -> ContextOverflowError:
        return ContextOverflowError(
            f"The conversation outgrew the context of {self._model}"
            f"{evidence and f' ({evidence})'}. {self._overflow_advice}"
        )


class _GoBetween:
    """A provider in all but its `generate`."""

    def __init__(self, api: ModelAPI, generate: Callable[..., Awaitable[object]]) -> None:
        self._api, self.generate = api, generate

    def __getattr__(self, name: str) -> Any:
        return getattr(self._api, name)


@cache
def _go_between_named(name: str) -> type[_GoBetween]:
    # Inspect finds a provider's pool of connections by the name of its class.
    return type(name, (_GoBetween,), {})


def _go_between(api: ModelAPI, generate: Callable[..., Awaitable[object]]) -> ModelAPI:
    return cast(ModelAPI, _go_between_named(type(api).__name__)(api, generate))


def _with_scoped_cache(config: GenerateConfig, draw: tuple[object, ...]) -> GenerateConfig:
    if reply_cache.current.get():
        return config.model_copy(update={"cache": False})
    if not config.cache:
        return config
    # Inspect's cache key knows no sample, agent or attempt.
    policy = config.cache if isinstance(config.cache, CachePolicy) else CachePolicy()
    scopes = policy.scopes | {"inspect_persona": fingerprint(*draw)}
    return config.model_copy(update={"cache": policy.model_copy(update={"scopes": scopes})})


def _is_blank_system(message: ChatMessage) -> bool:
    return message.role == "system" and not message.text


def temperature_sent(output: ModelOutput) -> bool | None:
    """Whether the request held the temperature, which a log shows either way. None if unseen."""
    return cast(bool | None, noted(output, _TEMPERATURE_SENT))


def _holds_temperature(request: Mapping[str, Any]) -> bool:
    nested = (value for value in request.values() if isinstance(value, Mapping))
    return request.get("temperature") is not None or any(map(_holds_temperature, nested))
