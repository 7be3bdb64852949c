"""Asking one agent, or the judge, for one turn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageSystem, Model, ModelOutput
from inspect_ai.solver import TaskState

from inspect_persona._core.records import Usage
from inspect_persona._debate.question import PosedQuestion
from inspect_persona._debate.record import Turn
from inspect_persona._debate.rules import Rules, model_defaults
from inspect_persona._debate.silence import RunWatch
from inspect_persona._model.ask import Asker, Reply
from inspect_persona._model.outputs import stopped_for
from inspect_persona._model.sample import system_text
from inspect_persona._model.settings import chosen_settings
from inspect_persona.replies import Reading, read_confidence, without_thinking


class Speaker:
    """One model's voice in one debate.

    Args:
        scope: What sets its draws apart from those of other speakers on this sample.
        is_judge: A judge keeps its own settings, and has no default cap.
    """

    def __init__(
        self,
        model: Model,
        state: TaskState,
        rules: Rules,
        question: PosedQuestion,
        watch: RunWatch,
        *,
        scope: tuple[object, ...],
        is_judge: bool = False,
    ) -> None:
        self._asker = Asker(
            model,
            state,
            scope=(rules.seed, *scope),
            retries=rules.retries,
            defaults={"temperature": 0} if is_judge else model_defaults(rules.answers),
            overflow_advice="Use fewer agents or rounds, or a lower --max-tokens.",
            is_measured=not is_judge,
        )
        self._question, self._watch, self._name = question, watch, str(model)
        self._task_system = system_text(state)
        # A log holds a message once if every call sends the same one, and not a copy of it.
        self._system_message = cache(lambda text: ChatMessageSystem(content=text))
        is_chosen = "max_tokens" in chosen_settings(model, is_measured=not is_judge)
        self._has_default_cap = self._asker.config.max_tokens is not None and not is_chosen

    async def speak(
        self, persona_prompt: str, messages: Sequence[ChatMessage], round: int, **who: Any
    ) -> Turn:
        """Ask for a turn. `who` holds the fields of a `Turn` that no reply can supply."""
        if system := "\n\n".join(filter(None, [persona_prompt, self._task_system])):
            messages = [self._system_message(system), *messages]
        reply, was_starved = await self._ask(messages, round)
        if was_starved:
            self._watch.thinkers.add(self._name)
            again, _ = await self._ask(messages, round)
            reply = replace(again, usage=_together(reply.usage, again.usage))
        turn = Turn(
            round=round,
            model=reply.model,
            answer=reply.value.label,
            missing=reply.value.reason,
            truncated=reply.truncated,
            temperature_sent=reply.temperature_sent,
            text=reply.text,
            confidence=read_confidence(reply.text) if reply.value.label else None,
            cap_lifted=self._has_default_cap and self._asker.config.max_tokens is None,
            **vars(reply.usage),
            **who,
        )
        self._watch.hear(turn)
        return turn

    def label_calls(self, round: int, label: str) -> None:
        """Name the calls of one turn in the viewer's transcript."""
        self._asker.label_calls(round, label)

    async def _ask(
        self, messages: Sequence[ChatMessage], round: int
    ) -> tuple[Reply[Reading], bool]:
        """The reply, and whether thought used up a cap that the user did not choose."""
        if self._has_default_cap and self._name in self._watch.thinkers:
            self._asker.config.max_tokens = None
        can_lift = self._has_default_cap and self._asker.config.max_tokens is not None
        was_starved = False

        def read(output: ModelOutput) -> Reading:
            nonlocal was_starved
            was_starved = can_lift and _was_spent_on_thought(output)
            return self._question.read(output)

        def reminder(reading: Reading) -> str | None:
            return self._question.prompts.reminder() if reading.reason and not was_starved else None

        return await self._asker.ask(messages, round, read, reminder), was_starved


def _was_spent_on_thought(output: ModelOutput) -> bool:
    """Whether the cap cut off a reply that had not begun, or that came after a thought."""
    if stopped_for(output) != "max_tokens":
        return False
    visible = without_thinking(output.completion).strip()
    return (
        not visible
        or visible != output.completion.strip()
        or any(part.type == "reasoning" for part in output.message.content_list)
        or bool(output.usage and output.usage.reasoning_tokens)
    )


def _together(first: Usage, second: Usage) -> Usage:
    pairs = {name: (count, getattr(second, name)) for name, count in vars(first).items()}
    return Usage.model_validate({name: None if None in p else sum(p) for name, p in pairs.items()})
