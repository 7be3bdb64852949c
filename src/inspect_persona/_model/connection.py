"""One call to a provider: waiting out rate limits, naming failures, and noticing overflows."""

import logging
import time
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelCall, ModelOutput
from tenacity import RetryError

from inspect_persona._model import faults
from inspect_persona._model.cuts import CutDetector
from inspect_persona._model.outputs import input_tokens, mark_if_cut_off, stopped_for
from inspect_persona._model.provider_hook import ProviderError, ProviderHook, Result, Send

logger = logging.getLogger(__name__)

_LONGEST_RATE_LIMIT = 90
# In an output's metadata, which unlike the request is kept by the cache and by every log.
_TEMPERATURE_SENT = "temperature_sent"


class ContextOverflowError(RuntimeError):
    pass


class Connection:
    """Calls one model for one session or agent.

    Args:
        model: The model to call.
        waits_out_limits: Whether to go on past Inspect's retries while the provider is only busy.
        overflow_advice: What to suggest when a conversation outgrows the model's context.
        second_choices: For some settings, the value to send if the provider rejects the first.
    """

    def __init__(
        self,
        model: Model,
        *,
        waits_out_limits: bool,
        overflow_advice: str,
        second_choices: Mapping[str, Any],
    ) -> None:
        self._model = model
        self._hook = ProviderHook.on(model.api)
        self._waits_out_limits = waits_out_limits
        self._overflow_advice = overflow_advice
        self._second_choices = second_choices
        self._cuts = CutDetector()

    async def call(
        self, messages: list[ChatMessage], config: GenerateConfig, *, is_retry: bool
    ) -> ModelOutput:
        intercepting = ProviderHook.interceptor.set(partial(self._attempt, messages))
        try:
            output = await self._generate(messages, config)
        finally:
            ProviderHook.interceptor.reset(intercepting)
        # The next turn extends the first attempt's messages, and not a reminder's.
        if output.usage and not is_retry:
            self._cuts.note(messages, input_tokens(output.usage))
        return output

    async def _generate(self, messages: list[ChatMessage], config: GenerateConfig) -> ModelOutput:
        waiting_since = None
        while True:
            try:
                return await self._model.generate(messages, config=config)
            except RetryError as error:
                cause = error.last_attempt.exception() or error
                is_busy = faults.is_busy(cause, self._model.api)
                if not (is_busy and self._worth_waiting(waiting_since)):
                    raise self._failure(cause, config) from cause
                waiting_since = time.monotonic()
            except Exception as error:
                if faults.is_from_provider(error):
                    raise self._failure(faults.unwrapped(error), config) from error
                raise

    def _worth_waiting(self, waiting_since: float | None) -> bool:
        """A limit per minute outlasts one round of retries. Go on while other calls get through."""
        return (
            self._waits_out_limits
            and time.monotonic() - self._hook.failing_since < _LONGEST_RATE_LIMIT
            and (waiting_since is None or self._hook.last_answer > waiting_since)
        )

    def _failure(self, cause: BaseException, config: GenerateConfig) -> RuntimeError:
        said = faults.message_of(cause)
        if faults.is_overflow(cause) and not faults.is_busy(cause, self._model.api):
            return self._overflow(said)
        if said.startswith("attempt_timeout"):
            said += " If a reply can take more seconds than that, raise --attempt-timeout."
        url = self._model.api.base_url or getattr(getattr(cause, "request", None), "url", "")
        host = urlsplit(str(url)).netloc.rpartition("@")[2]
        failure = ProviderError(f"{self._model}{host and f' at {host}'} failed: {said}")
        failure.last_answer = self._hook.last_answer
        failure.rejected = faults.rejected_settings(cause, config)
        return failure

    async def _attempt(
        self, messages: list[ChatMessage], send: Send, config: GenerateConfig
    ) -> Result:
        """One of Inspect's attempts, whose result Inspect has not yet logged or cached."""
        known = self._hook.rejected & self._second_choices.keys()
        if known:
            config = config.model_copy(update={name: self._second_choices[name] for name in known})
        result = await send(config)
        if isinstance(result.output, ModelOutput):
            mark_if_cut_off(result.output, config.max_tokens)
            self._vet(messages, result.output, result.call)
            return result
        if faults.is_moderation(result.output):
            said = faults.message_of(result.output)
            refusal = ModelOutput.from_content(self._model.name, said, "content_filter")
            return Result(refusal, result.call)
        for name in faults.rejected_settings(result.output, config):
            if name in self._second_choices and name not in known:
                self._use_second_choice(name, config)
                return await self._attempt(messages, send, config)
        return result

    def _use_second_choice(self, name: str, config: GenerateConfig) -> None:
        if name not in self._hook.rejected:
            self._hook.rejected.add(name)
            logger.warning(
                f"{self._model} rejects {name}={getattr(config, name)}, so "
                f"{self._second_choices[name]} is sent."
            )

    def _vet(
        self, messages: list[ChatMessage], output: ModelOutput, call: ModelCall | None
    ) -> None:
        """Runs before the cache, which would replay an overflow after the context was enlarged."""
        if stopped_for(output) == "model_length":
            raise self._overflow("" if output.usage else output.completion)
        if output.usage and self._cuts.was_cut(messages, input_tokens(output.usage)):
            raise self._overflow(
                f"the server counted only {input_tokens(output.usage)} tokens, so it cut the rest"
            )
        if call and not str(self._model).startswith("mockllm/"):  # It records no settings at all.
            sent = _holds_temperature(call.request)
            output.metadata = (output.metadata or {}) | {_TEMPERATURE_SENT: sent}

    def _overflow(self, evidence: str = "") -> ContextOverflowError:
        return ContextOverflowError(
            f"The conversation outgrew the context of {self._model}"
            f"{evidence and f' ({evidence})'}. {self._overflow_advice}"
        )


def temperature_sent(output: ModelOutput) -> bool | None:
    """Whether the request held the temperature, which a log shows either way. None if unseen."""
    return (output.metadata or {}).get(_TEMPERATURE_SENT)


def _holds_temperature(request: Mapping[str, Any]) -> bool:
    nested = (value for value in request.values() if isinstance(value, Mapping))
    return request.get("temperature") is not None or any(map(_holds_temperature, nested))
