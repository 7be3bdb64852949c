"""The one way to ask a model: config, seeds, cache scopes, the format retry and token counts."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Self, TypeVar

from inspect_ai.log import transcript
from inspect_ai.model import (
    CachePolicy,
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
from inspect_persona._core.seeds import derived_seed, fingerprint
from inspect_persona._model.connection import Connection, temperature_sent
from inspect_persona._model.outputs import answered_by, stopped_for, usage_of
from inspect_persona._model.settings import chosen_settings, delivery_defaults
from inspect_persona.replies import without_thinking

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_RETRIES = 10
NO_REPLY = "(no reply)"


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    text: str
    """The last attempt, without its thinking."""
    truncated: bool
    usage: Usage
    temperature_sent: bool | None
    model: str
    """The model that answered: the one asked, unless a fallback or a router chose another."""


class Asker:
    """Asks one model on behalf of one session or one agent.

    Args:
        model: The model to call.
        state: The sample, whose id and epoch enter every seed.
        scope: Whatever else sets this asker's draws apart from others', the task's seed included.
        retries: How often an unreadable reply is answered with a reminder.
        defaults: Settings that hold only where the user has chosen none.
        overflow_advice: What to suggest when a conversation outgrows the model's context.
        second_choices: For some defaults, the value to send if the provider rejects the first.
        is_measured: False for a role that only assists, and so keeps its own settings.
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
    ) -> None:
        chosen = chosen_settings(model, is_measured=is_measured)
        self.config = GenerateConfig(**{**delivery_defaults(model, chosen), **defaults, **chosen})
        if self.config.reasoning_tokens or self.config.reasoning_effort not in (None, "none"):
            # A default cap is sized for the reply, and Anthropic refuses one below the budget.
            self.config.max_tokens = chosen.get("max_tokens")
        self.model = model
        # Stands in for an empty reply when the model is reminded.
        self.no_reply = NO_REPLY
        self._connection = Connection(
            model,
            waits_out_limits=not chosen.keys() & {"max_retries", "timeout"},
            overflow_advice=overflow_advice,
            second_choices={n: v for n, v in (second_choices or {}).items() if n not in chosen},
        )
        self._scope = (*scope, self.config.seed, state.sample_id, state.epoch)
        self._retries = retries
        self._seeds: dict[object, set[int | None]] = defaultdict(set)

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
            output = await self._generate(conversation, key, len(outputs))
            outputs.append(output)
            value, stop = read(output), stopped_for(output)
            # A filter's message is not the model's, and must not reach a peer as if it were.
            text = "" if stop == "content_filter" else without_thinking(output.completion)
            if stop == "max_tokens" and not text and not self.config.logprobs:
                _warn_of_spent_cap(str(self.model))
            again = reminder(value)
            if again is None or len(outputs) > self._retries:
                return Reply(
                    value,
                    text,
                    stop == "max_tokens",
                    usage_of(outputs),
                    temperature_sent(output),
                    answered_by(self.model, output),
                )
            # Providers reject an empty message.
            failed = ChatMessageAssistant(content=text or self.no_reply)
            conversation = [*conversation, failed, ChatMessageUser(content=again)]

    def label_calls(self, key: object, label: str) -> None:
        """Name the calls that asked one question, in their headings in the viewer's transcript.

        A heading shows only a call's model and role, so the label takes the place of the role
        where the model has none.
        """
        seeds = self._seeds[key]
        for event in reversed(transcript().history.resident_events):
            if event.event == "model" and event.config.seed in seeds:
                event.role = event.role or label

    async def _generate(
        self, messages: list[ChatMessage], key: object, attempt: int
    ) -> ModelOutput:
        draw = (*self._scope, key, attempt)
        config = self.config.model_copy(update={"seed": derived_seed(*draw)})
        self._seeds[key].add(config.seed)
        if config.cache:
            # Inspect's cache key knows no sample, agent or attempt.
            policy = config.cache if isinstance(config.cache, CachePolicy) else CachePolicy()
            scopes = policy.scopes | {"inspect_persona": fingerprint(*draw)}
            config.cache = policy.model_copy(update={"scopes": scopes})
        return await self._connection.call(messages, config, is_retry=attempt > 0)


@cache
def _warn_of_spent_cap(model: str) -> None:
    logger.warning(f"{model} spent its whole token cap before it replied; raise --max-tokens.")
