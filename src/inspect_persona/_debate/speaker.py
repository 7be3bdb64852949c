"""Asking one agent for one turn, reading its reply, and ending a run that gets none."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from string import ascii_uppercase
from typing import Any

import anyio
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    ContentText,
    Model,
    ModelOutput,
)
from inspect_ai.solver import TaskState
from json_repair import repair_json

from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Usage
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import OwnPart, Rules, model_defaults
from inspect_persona._model.ask import Asker, Reply
from inspect_persona._model.outputs import explained, stopped_for
from inspect_persona._model.sample import conversation, system_text
from inspect_persona._model.settings import chosen_settings
from inspect_persona.replies import (
    Reading,
    canonical,
    read_answer,
    read_confidence,
    read_vote,
    without_thinking,
)

# A longer target is a model answer or a rubric for a grader, and nothing to vote on.
_LONGEST_SHORT_ANSWER = 8


def kind_of(state: TaskState) -> str:
    """The kind of answer that a sample's choices and targets imply."""
    targets = [target for target in state.target if target.strip()]
    if len(state.choices):
        return "choice"
    if targets and all(canonical(target, "number") for target in targets):
        return "number"
    is_short = any(len(target.split()) <= _LONGEST_SHORT_ANSWER for target in targets)
    return "text" if is_short else "open"


class PosedQuestion:
    """One sample under one set of rules.

    Attributes:
        text: The sample's last user message, without its choices and the reply format.
        accepted: The labels of the right answers. An open question has none.
    """

    def __init__(self, rules: Rules, state: TaskState) -> None:
        self.kind, self._state = rules.answers, state
        self.choices = [choice.value for choice in state.choices]
        if self.kind == "choice" and not 2 <= len(self.choices) <= len(ascii_uppercase):
            raise InputError(f"A debate needs 2 to 26 choices; this has {len(self.choices)}.")
        if self.kind != "choice" and self.choices:
            raise InputError(f"answers is {self.kind}, but this has choices; use answers=choice.")
        self.accepted = self._accepted()
        self.prompts = rules.prompts(self.choices)
        self._asked, self._conversation = state.user_prompt, conversation(state)
        # An earlier debate in this sample has added the choices and the format already.
        self.text = self._asked.text.removesuffix(self.prompts.opening(""))

    def _accepted(self) -> list[str]:
        targets = [target.strip() for target in self._state.target if target.strip()]
        if self.kind == "choice":
            return [self._right_letter(",".join(targets))]
        if isinstance(self.kind, OwnPart):
            return targets
        if self.kind == "open":
            return []
        labels = [canonical(t, "number" if self.kind == "number" else "text") for t in targets]
        if targets and not any(labels):
            raise InputError(f'The target "{targets[0][:60]}" is no {self.kind}; change answers.')
        return list(dict.fromkeys(filter(None, labels)))

    def _right_letter(self, target: str) -> str:
        letters = list(ascii_uppercase[: len(self.choices)])
        if target.upper() in letters:
            return target.upper()
        if self.choices.count(target) == 1:
            return letters[self.choices.index(target)]
        raise InputError(f'The target is "{target}"; use one of {", ".join(letters)}, or a choice.')

    def messages(self, text: str) -> list[ChatMessage]:
        """The sample's conversation, with this text in place of its question."""
        parts = [] if isinstance(self._asked.content, str) else self._asked.content
        media = [part for part in parts if part.type != "text"]
        posed = ChatMessageUser(content=[*media, ContentText(text=text)] if media else text)
        return [posed if m is self._asked else m for m in self._conversation if m.role != "system"]

    def read(self, output: ModelOutput) -> Reading:
        """The reply's answer. A draft that counts has neither a label nor a reason."""
        if self.kind == "choice":
            return explained(read_vote(output.completion, self.choices), output)
        if not (text := without_thinking(output.completion).strip()):
            return explained(Reading(None, "empty"), output)
        if self.kind == "open":
            # A draft that was cut off is still a draft.
            reason = explained(Reading(text), output).reason
            return Reading(None, reason)
        if isinstance(self.kind, OwnPart):
            label = self.kind.function(text)
            reading = Reading(None, "no_answer") if label in (None, "") else Reading(str(label))
            return explained(reading, output)
        kind = "number" if self.kind == "number" else "text"
        return explained(read_answer(output.completion, kind), output)  # type: ignore[arg-type]

    def output(self, record: DebateRecord) -> str:
        """The team's answer, in the form that the task's own scorer will look for."""
        if (answer := record.answer) is None:
            return "No agent gave a readable answer."
        if self.kind == "text":
            answer = _as_written(record, answer)
        asks_for_prefix = any("ANSWER:" in message.text for message in self._conversation)
        has_prefix = self.kind == "choice" or (asks_for_prefix and self.kind != "open")
        return f"ANSWER: {answer}" if has_prefix else answer


def _as_written(record: DebateRecord, label: str) -> str:
    """An agent's own spelling of an answer, since its label has lost capitals and articles."""
    for turn in reversed(record.all_turns):
        fields = repair_json(turn.text or "", return_objects=True) if turn.answer == label else None
        written = str(fields.get("answer", "")) if isinstance(fields, dict) else ""
        if canonical(written, "text") == label:
            return written
    return label


logger = logging.getLogger(__name__)

# One or two questions may be all that a filter refuses.
_SILENT_QUESTIONS = 3
_CURES = {
    "truncated": "cut off at the token cap; raise --max-tokens, or lower --reasoning-effort",
    "empty": "empty; check the model's name, its server and its chat template",
    "refusal": "refused; reword the personas or the prompts, or use another model",
}


def why_silent(turns: Iterable[Turn]) -> str:
    """The cause and the cure, for turns of which none was a whole reply."""
    reasons = Counter(str(turn.missing) for turn in turns)
    return " ".join(f"{count} were {_CURES[reason]}." for reason, count in reasons.most_common())


class SilentModelError(RuntimeError):
    pass


class RunWatch:
    """What the debates of one run learn about its models.

    Attributes:
        samples: The ids and epochs of the debates that have begun.
        thinkers: The models that spent the default token cap on thought, and now have no cap.
    """

    def __init__(self) -> None:
        self.samples: set[tuple[object, int]] = set()
        self.thinkers: set[str] = set()
        self._has_heard = False
        self._silent: list[list[Turn]] = []
        self._answering = 0
        self._one_has_answered = anyio.Event()

    def hear(self, turn: Turn) -> None:
        self._has_heard |= not turn.is_silent

    async def first_round(self, play: Callable[[], Awaitable[list[Turn]]]) -> list[Turn]:
        """Play a debate's first round, and raise if the whole run has been silent for too long."""
        if not self._answering:
            self._raise_if_silent()
        self._answering += 1
        try:
            turns = await play()
        finally:
            self._answering -= 1
            self._one_has_answered.set()
            self._one_has_answered = anyio.Event()
        if not self._has_heard:
            self._silent.append(turns)
        # A refusal comes back sooner than a reply, so wait for those that are under way.
        while self._answering and not self._has_heard:
            await self._one_has_answered.wait()
        self._raise_if_silent()
        if not self._has_heard and len(self._silent) == 1:
            logger.warning(f"No reply so far has been whole: {why_silent(turns)}")
        return turns

    def _raise_if_silent(self) -> None:
        if not self._has_heard and len(self._silent) >= _SILENT_QUESTIONS:
            turns = [turn for turns in self._silent for turn in turns]
            raise SilentModelError(
                f"{turns[0].model} gave no whole reply to the first {len(self._silent)} questions, "
                f"so the run has no result. Of the replies, {why_silent(turns)}"
            )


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
        return Turn(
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
