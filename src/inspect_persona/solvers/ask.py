"""The one way to call a model: config, seeds, cache scopes, the format retry and token counts."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import anyio
from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import (
    CachePolicy,
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelOutput,
)
from inspect_ai.model._generate_config import active_generate_config
from inspect_ai.solver import TaskState

from inspect_persona._records import Usage
from inspect_persona._seeds import derived_seed, fingerprint
from inspect_persona.replies import Reading, without_thinking

T = TypeVar("T")

MAX_RETRIES = 10
NO_REPLY = "(no reply)"

# About 45 seconds of backing off. Inspect's own default is to retry a dead endpoint for ever.
_PROVIDER_RETRIES = 4
# Compatible servers each word this error in their own way, and Inspect knows only some of them.
_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)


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
        layers = [model.config, active_generate_config()]
        self.config = GenerateConfig(max_retries=_PROVIDER_RETRIES, **defaults)
        for layer in reversed(layers) if model.role else layers:
            self.config = self.config.merge(layer)
        self.model = model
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
        conversation, outputs = list(messages), []
        while True:
            output = await self._generate(conversation, (*self._scope, key, len(outputs)))
            outputs.append(output)
            value, text = read(output), without_thinking(output.completion).strip()
            again = reminder(value)
            if again is None or len(outputs) > self._retries:
                return Reply(value, text, stopped_for(output) == "max_tokens", _usage(outputs))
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
        try:
            output = await self.model.generate(messages, config=config)
        except Exception as error:
            if _OVERFLOW.search(str(getattr(error, "provider_message", None) or error)):
                raise self.overflow() from error
            raise
        if stopped_for(output) == "model_length":
            raise self.overflow()
        return output

    def overflow(self) -> ContextOverflowError:
        return ContextOverflowError(
            f"The conversation outgrew the context of {self.model}. {self._overflow_advice}"
        )

    def temperature_sent(self) -> bool | None:
        """Whether requests held the temperature: a log shows it even where a provider drops it."""
        for event in transcript().events:
            if isinstance(event, ModelEvent) and event.model == str(self.model) and event.call:
                if event.model.startswith("mockllm/"):  # It records no settings at all.
                    return None
                return _holds_temperature(event.call.request)
        return None


def _holds_temperature(request: Mapping[str, Any]) -> bool:
    nested = (value for value in request.values() if isinstance(value, Mapping))
    return request.get("temperature") is not None or any(map(_holds_temperature, nested))


def stopped_for(output: ModelOutput) -> str:
    return "unknown" if output.empty else output.stop_reason


def explained(reading: Reading, output: ModelOutput) -> Reading:
    """The reading, with the stop reason as its cause where that says more than the text."""
    if stopped_for(output) == "content_filter":
        # The text is then the filter's message or a fragment, and no answer.
        return Reading(None, "refusal")
    if reading.label is None and stopped_for(output) == "max_tokens":
        return Reading(None, "truncated")
    return reading


def _usage(outputs: list[ModelOutput]) -> Usage:
    # Counted from the outputs, since a cache hit adds nothing to the log's own totals.
    counts = [output.usage for output in outputs if output.usage]
    if not counts:
        return Usage(
            attempts=len(outputs), input_tokens=None, output_tokens=None, reasoning_tokens=None
        )
    return Usage(
        attempts=len(outputs),
        input_tokens=sum(
            count.input_tokens
            + (count.input_tokens_cache_read or 0)
            + (count.input_tokens_cache_write or 0)
            for count in counts
        ),
        output_tokens=sum(count.output_tokens for count in counts),
        reasoning_tokens=sum(count.reasoning_tokens or 0 for count in counts),
    )


async def concurrently(jobs: Iterable[Callable[[], Awaitable[None]]]) -> None:
    """Run the jobs at once. The first error ends the rest, and is raised as itself."""
    try:
        async with anyio.create_task_group() as group:
            for job in jobs:
                group.start_soon(job)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


def show(state: TaskState, messages: list[ChatMessage]) -> None:
    """Put a finished conversation where the viewer looks for it."""
    # Assigning would count it against a message limit, and hide the error that ended the sample.
    list.__init__(state.messages, messages)
