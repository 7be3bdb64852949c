"""The one way to call a model: config, seeds, cache scopes, the format retry and token counts."""

import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from inspect_ai.model import (
    CachePolicy,
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelCall,
    ModelOutput,
)
from inspect_ai.model._generate_config import active_generate_config
from inspect_ai.solver import TaskState
from tenacity import RetryError

from inspect_persona._records import Usage
from inspect_persona._seeds import derived_seed, fingerprint
from inspect_persona.replies import without_thinking
from inspect_persona.solvers.outputs import input_tokens, stopped_for, usage_of
from inspect_persona.solvers.tap import ProviderError, Tap

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_RETRIES = 10
NO_REPLY = "(no reply)"

# About 45 seconds of backing off. Inspect's own default is to retry a dead endpoint for ever.
_PROVIDER_RETRIES = 4
# Compatible servers each word this error in their own way, and Inspect knows only some of them.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|maximum model length"
    r"|max_tokens must be at least 1",
    re.IGNORECASE,
)
# Half of the smallest context in use. Below it, an odd token count is no sign of a cut.
_FEWEST_TOKENS_AFTER_CUT = 1024
# Too many requests, and Anthropic's "overloaded".
_BUSY = (429, 529)
_LONGEST_RATE_LIMIT = 90
# In an output's metadata, which unlike the request is kept by the cache and by every log.
_TEMPERATURE_SENT = "temperature_sent"


class ContextOverflowError(RuntimeError):
    pass


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    text: str
    """The last attempt, without its thinking."""
    truncated: bool
    usage: Usage


class Asker:
    """Asks one model on behalf of one session or one agent.

    Args:
        model: The model to call.
        state: The sample, whose id and epoch enter every seed.
        scope: Whatever else sets this asker's draws apart from others', the task's seed included.
        retries: How often an unreadable reply is answered with a reminder.
        defaults: Settings that hold only where the user has chosen none.
        overflow_advice: What to suggest when a conversation outgrows the model's context.
    """

    def __init__(
        self,
        model: Model,
        state: TaskState,
        *,
        scope: tuple[object, ...],
        retries: int,
        defaults: Mapping[str, Any],
        overflow_advice: str,
    ) -> None:
        # A role's model inherits nothing from the eval, and its own settings are the more specific.
        own, evals = _set_in(model.config), _set_in(active_generate_config())
        chosen = evals | own if model.role else own | evals
        self.config = GenerateConfig(**{"max_retries": _PROVIDER_RETRIES, **defaults, **chosen})
        if self.config.reasoning_tokens or self.config.reasoning_effort not in (None, "none"):
            # A default cap is sized for the reply, and Anthropic refuses one below the budget.
            self.config.max_tokens = chosen.get("max_tokens")
        self.model = model
        self._tap = Tap.on(model.api)
        self._waits_out_limits = not chosen.keys() & {"max_retries", "timeout"}
        self._last_asked: tuple[Sequence[ChatMessage], int] = (), 0
        # A log shows the temperature even where a provider drops it.
        self.temperature_sent: bool | None = None
        self._scope = (*scope, self.config.seed, state.sample_id, state.epoch)
        self._retries = retries
        self._overflow_advice = overflow_advice

    async def ask(
        self,
        messages: Sequence[ChatMessage],
        key: object,
        read: Callable[[ModelOutput], T],
        reminder: Callable[[T], str | None],
    ) -> Reply[T]:
        """Ask until the reply is readable or the retries are spent.

        Args:
            messages: The conversation, which is left as it is.
            key: What sets this question apart from the asker's others.
            read: Finds the answer in an output.
            reminder: The message that asks again, or None if the answer will do.
        """
        conversation = list(messages)
        outputs: list[ModelOutput] = []
        while True:
            output = await self._generate(conversation, (*self._scope, key, len(outputs)))
            if not outputs and output.usage:
                self._last_asked = conversation, input_tokens(output.usage)
            outputs.append(output)
            value, stop = read(output), stopped_for(output)
            # A filter's message is not the model's, and must not reach a peer as if it were.
            text = "" if stop == "content_filter" else without_thinking(output.completion)
            if stop == "max_tokens" and not text and not self.config.logprobs:
                _warn_of_spent_cap(str(self.model))
            again = reminder(value)
            if again is None or len(outputs) > self._retries:
                return Reply(value, text, stop == "max_tokens", usage_of(outputs))
            # Providers reject an empty message.
            failed = ChatMessageAssistant(content=text or NO_REPLY)
            conversation = [*conversation, failed, ChatMessageUser(content=again)]

    async def _generate(self, messages: list[ChatMessage], draw: tuple[object, ...]) -> ModelOutput:
        config = self.config.model_copy(update={"seed": derived_seed(*draw)})
        if config.cache:
            # Inspect's cache key knows no sample, agent or attempt.
            policy = config.cache if isinstance(config.cache, CachePolicy) else CachePolicy()
            scopes = policy.scopes | {"inspect_persona": fingerprint(*draw)}
            config.cache = policy.model_copy(update={"scopes": scopes})
        listening = Tap.listener.set(partial(self._vet, messages))
        try:
            output = await self._call(messages, config)
        finally:
            Tap.listener.reset(listening)
        self.temperature_sent = (output.metadata or {}).get(
            _TEMPERATURE_SENT, self.temperature_sent
        )
        return output

    async def _call(self, messages: list[ChatMessage], config: GenerateConfig) -> ModelOutput:
        waiting_since = None
        while True:
            try:
                return await self.model.generate(messages, config=config)
            except RetryError as error:
                cause = error.last_attempt.exception() or error
                if not (_is_busy(cause) and self._worth_waiting(waiting_since)):
                    raise self._failure(cause) from cause
                waiting_since = time.monotonic()
            except Exception as error:
                if hasattr(error, "status_code"):
                    raise self._failure(error) from error
                raise

    def _worth_waiting(self, waiting_since: float | None) -> bool:
        """A limit per minute outlasts one round of retries. Go on while other calls get through."""
        return (
            self._waits_out_limits
            and time.monotonic() - self._tap.failing_since < _LONGEST_RATE_LIMIT
            and (waiting_since is None or self._tap.last_answer > waiting_since)
        )

    def _failure(self, cause: BaseException) -> RuntimeError:
        # Inspect's own text is a bare RetryError, or starts with the whole request.
        said = str(getattr(cause, "provider_message", None) or cause) or type(cause).__name__
        if _OVERFLOW.search(said) and not _is_busy(cause):
            return self._overflow(said)
        url = self.model.api.base_url or getattr(getattr(cause, "request", None), "url", "")
        host = urlsplit(str(url)).netloc.rpartition("@")[2]
        failure = ProviderError(f"{self.model}{host and f' at {host}'} failed: {said}")
        failure.last_answer = self._tap.last_answer
        return failure

    def _vet(
        self, messages: list[ChatMessage], output: ModelOutput, call: ModelCall | None
    ) -> None:
        """Runs before the cache, which would replay an overflow after the context was enlarged."""
        if stopped_for(output) == "model_length":
            raise self._overflow("" if output.usage else output.completion)
        if output.usage and self._was_cut(messages, input_tokens(output.usage)):
            raise self._overflow(
                f"the server counted only {input_tokens(output.usage)} tokens, so it cut the rest"
            )
        if call and not str(self.model).startswith("mockllm/"):  # It records no settings at all.
            sent = _holds_temperature(call.request)
            output.metadata = (output.metadata or {}) | {_TEMPERATURE_SENT: sent}

    def _was_cut(self, messages: list[ChatMessage], tokens: int) -> bool:
        """Some servers drop old messages without a word. But every word is at least a token."""
        earlier, counted = self._last_asked
        if max(tokens, counted) < _FEWEST_TOKENS_AFTER_CUT or not tokens:
            return False
        if len(earlier) >= len(messages) or not all(map(_same, earlier, messages)):
            earlier, counted = (), 0
        return tokens < counted + sum(len(each.text.split()) for each in messages[len(earlier) :])

    def _overflow(self, evidence: str = "") -> ContextOverflowError:
        return ContextOverflowError(
            f"The conversation outgrew the context of {self.model}"
            f"{evidence and f' ({evidence})'}. {self._overflow_advice}"
        )


def _set_in(config: GenerateConfig) -> dict[str, Any]:
    return {name: value for name, value in vars(config).items() if value is not None}


def _same(first: ChatMessage, second: ChatMessage) -> bool:
    return first is second or first.content == second.content


def _is_busy(error: BaseException) -> bool:
    # OpenAI reports an empty account as a rate limit.
    unpaid = getattr(error, "code", None) == "insufficient_quota"
    return getattr(error, "status_code", None) in _BUSY and not unpaid


@cache
def _warn_of_spent_cap(model: str) -> None:
    logger.warning(f"{model} spent its whole token cap before it replied; raise --max-tokens.")


def _holds_temperature(request: Mapping[str, Any]) -> bool:
    nested = (value for value in request.values() if isinstance(value, Mapping))
    return request.get("temperature") is not None or any(map(_holds_temperature, nested))
