"""The one way to ask a model: its settings, seeds, the format retry and token counts."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Self, TypeVar

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelOutput,
    get_model,
)
from inspect_ai.solver import TaskState

from inspect_persona._core.records import Usage
from inspect_persona._core.seeds import derived_seed
from inspect_persona._model.caps import MOST_LIFTS, lifted_cap
from inspect_persona._model.connection import Connection, Request, temperature_sent
from inspect_persona._model.guards import ReadingGuard
from inspect_persona._model.outputs import answered_by, stopped_for, usage_of
from inspect_persona._model.settings import chosen_settings, delivery_defaults
from inspect_persona.replies import without_thinking

logger = logging.getLogger(__name__)

T = TypeVar("T")

NO_REPLY = "(no reply)"


def most_calls(retries: int) -> int:
    """The most that one question can take: every format retry, and every larger cap."""
    return 1 + retries + MOST_LIFTS


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    text: str
    """The last attempt, without its thinking."""
    truncated: bool
    """Whether it was cut off, at the user's cap or at the model's own limit."""
    usage: Usage
    temperature_sent: bool | None
    model: str
    """The model that answered: the one asked, unless a fallback or a router chose another."""
    cap_lifted: bool = False
    """Whether it was given more room than the default cap."""


class Asker:
    """Asks one model on behalf of one session or one agent.

    Args:
        model: The model to call.
        state: The sample, whose id and epoch enter every seed.
        scope: Whatever else sets this asker's draws apart from others', the task's seed included.
        retries: How often an unreadable reply is answered with a reminder.
        defaults: Settings that hold only where the user has chosen none. A cap on tokens is where
            replies start: one that needs more gets more.
        overflow_advice: What to suggest when a conversation outgrows the model's context.
        second_choices: For some defaults, the value to send if the provider rejects the first.
        is_measured: False for a role that only assists, and so keeps its own settings.
        users_cap: A cap on tokens that the user gave to the task, and which is therefore kept.
        unit: Enters the seeds in place of the sample's id, so that paired samples draw alike.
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
        second_choices: Mapping[str, Any] | None = None,
        is_measured: bool = True,
        users_cap: int | None = None,
        unit: str | None = None,
    ) -> None:
        chosen = chosen_settings(model, is_measured=is_measured)
        if users_cap is not None:
            chosen.setdefault("max_tokens", users_cap)
        self.config = GenerateConfig(**{**delivery_defaults(model, chosen), **defaults, **chosen})
        if self.config.reasoning_tokens or self.config.reasoning_effort not in (None, "none"):
            # A default cap is sized for the reply, and Anthropic refuses one below the budget.
            self.config.max_tokens = chosen.get("max_tokens")
        self.model = model
        # Stands in for an empty reply when the model is reminded.
        self.no_reply = NO_REPLY
        # Reasoning models reject any temperature, and some know a cap only by another name.
        others = {"temperature": None, "max_tokens": None, **(second_choices or {})}
        self._second_choices = {name: others[name] for name in others.keys() - chosen.keys()}
        self._default_temperature = self.config.temperature
        self._connection = Connection(
            model,
            waits_out_limits=not chosen.keys() & {"max_retries", "timeout"},
            # Log probabilities are read from the first token, so that reply is cut on purpose.
            lifts_cap="max_tokens" not in chosen and not defaults.get("logprobs"),
            overflow_advice=overflow_advice,
        )
        self._guard = ReadingGuard.of_run(is_batched=bool(self.config.batch))
        self._sample = state.sample_id, state.epoch
        self._scope = (*scope, self.config.seed, unit or state.sample_id, state.epoch)
        self._retries = retries

    @classmethod
    def as_rater(cls, state: TaskState, job: str, *, seed: int, retries: int) -> Self:
        """Asks the task's own model for its verdict on a text, as a "judge" or a "coder"."""
        return cls(
            get_model(),
            state,
            scope=(seed, job),
            retries=retries,
            defaults={"temperature": 0},
            overflow_advice=f"Use a {job} with a longer context.",
        )

    async def ask(
        self,
        messages: Sequence[ChatMessage],
        key: object,
        read: Callable[[ModelOutput], T],
        reminder: Callable[[T], str | None],
        partly_read: Callable[[T], bool] = lambda _: False,
    ) -> Reply[T]:
        """Ask until the reply is readable or the retries are spent.

        Args:
            messages: The conversation, which is left as it is.
            key: What sets this question apart from the asker's others.
            read: Finds the answer in an output.
            reminder: The message that asks again, or None if the answer will do.
            partly_read: Whether an answer that needs a reminder is still of some use.

        Raises:
            RequestFailedError: This request alone failed, for the provider's own reasons.
            ProviderError: The provider is down, or rejects the request.
            ContextOverflowError: The conversation is too long for the model.
            UnreadableError: No reply of the whole run could be read.
        """
        conversation = list(messages)
        outputs: list[ModelOutput] = []
        async with self._guard.question(self._sample):
            for attempt in range(self._retries + 1):
                async with self._guard.attempt():
                    request = self._request(conversation, key, attempt)
                    made = await self._connection.call(request, outputs[-1] if outputs else None)
                    outputs += made
                    output = outputs[-1]
                    value = read(output)
                    again = reminder(value)
                    self._guard.hear(self.model, made, again is None or partly_read(value))
                stop = stopped_for(output)
                # A filter's message is not the model's, and must not reach a peer as if it were.
                text = "" if stop == "content_filter" else without_thinking(output.completion)
                if stop == "max_tokens" and not text and not self.config.logprobs:
                    _warn_of_spent_cap(str(self.model))
                if again is None:
                    break
                # Providers reject an empty message.
                failed = ChatMessageAssistant(content=text or self.no_reply)
                conversation = [*conversation, failed, ChatMessageUser(content=again)]
        return Reply(
            value,
            text,
            stop == "max_tokens",
            usage_of(outputs),
            temperature_sent(output),
            answered_by(self.model, output),
            cap_lifted=bool(lifted_cap(output)),
        )

    def _request(self, messages: list[ChatMessage], key: object, attempt: int) -> Request:
        draw = (*self._scope, key, attempt)
        config = self.config.model_copy(update={"seed": derived_seed(*draw)})
        second_choices = dict(self._second_choices)
        if config.temperature != self._default_temperature:
            # A study that varies the temperature must hear that one was rejected.
            second_choices.pop("temperature", None)
        return Request(messages, config, draw, attempt, second_choices)


@cache
def _warn_of_spent_cap(model: str) -> None:
    logger.warning(f"{model} spent its whole token cap before it replied; raise --max-tokens.")
