"""A sample as a debate poses it, asking one agent for one turn, and reading its reply."""

from collections.abc import Sequence
from functools import cache, partial
from string import ascii_uppercase
from typing import Any, Literal

from anyio.to_thread import run_sync
from inspect_ai.model import ChatMessage, ChatMessageUser, ContentText, Model, ModelOutput
from inspect_ai.solver import TaskState
from json_repair import repair_json

from inspect_persona._core.errors import InputError
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._debate.rules import OwnPart, Rules, model_defaults
from inspect_persona._model.ask import Asker
from inspect_persona._model.outputs import explained
from inspect_persona._model.sample import conversation, system_text
from inspect_persona._model.settings import system_messages
from inspect_persona.replies import (
    Reading,
    canonical,
    first_equal,
    read_answer,
    read_confidence,
    read_vote,
    same_answer,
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
    # A formula is short, however many spaces it has.
    is_short = any("\\" in each or len(each.split()) <= _LONGEST_SHORT_ANSWER for each in targets)
    return "text" if is_short else "open"


class PosedQuestion:
    """One sample under one set of rules.

    Attributes:
        text: The sample's last user message, without its choices and the reply format.
        accepted: The labels of the right answers. An open question has none.
    """

    def __init__(self, rules: Rules, state: TaskState) -> None:
        self.kind = rules.answers
        self.choices = [choice.value for choice in state.choices]
        if self.kind == "choice" and not 2 <= len(self.choices) <= len(ascii_uppercase):
            raise InputError(f"A debate needs 2 to 26 choices; this has {len(self.choices)}.")
        if self.kind != "choice" and self.choices:
            raise InputError(f"answers is {self.kind}, but this has choices; use answers=choice.")
        self._targets = [target.strip() for target in state.target if target.strip()]
        self._free_kind: Literal["number", "text"] = "number" if self.kind == "number" else "text"
        self.accepted, self._labels = self._accepted(), list[str]()
        self.prompts = rules.prompts(self.choices)
        self._asked, self._conversation = state.user_prompt, conversation(state)
        # An earlier debate in this sample has added the choices and the format already.
        self.text = self._asked.text.removesuffix(self.prompts.opening(""))

    def _accepted(self) -> list[str]:
        targets = self._targets
        if self.kind == "choice":
            return [self._right_letter(",".join(targets))]
        if isinstance(self.kind, OwnPart):
            return targets
        if self.kind == "open":
            return []
        labels = [canonical(target, self._free_kind) for target in targets]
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
            # Peers can use a draft that was cut off. Results leave it out, as `truncated`.
            return Reading(None, explained(Reading(text), output).reason)
        if isinstance(self.kind, OwnPart):
            label = self.kind.function(text)
            reading = Reading(None, "no_answer") if label in (None, "") else Reading(str(label))
            return explained(reading, output)
        reading = read_answer(output.completion, self._free_kind, accepted=self._targets)
        return explained(reading, output)

    async def settle(self, turn: Turn, record: DebateRecord) -> None:
        """Give a free answer the label of an equal earlier one, and note whether it is right.

        Equal formulas can be spelt apart. Comparing them is slow, so the record keeps the result.
        """
        if self.kind not in ("number", "text") or not turn.answer or turn.answer in self._labels:
            return
        # Never against the right answers, which must have no say in a vote.
        turn.answer = label = await run_sync(first_equal, turn.answer, self._labels)
        self._labels.append(label)
        marks = (same_answer(label, target, self._free_kind) for target in self._targets)
        if label not in record.accepted and await run_sync(any, marks):
            record.accepted.append(label)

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


class Speaker:
    """One model's voice in one debate.

    Args:
        scope: What sets its draws apart from those of other speakers on this sample.
        is_judge: A judge keeps its own settings.
    """

    def __init__(
        self,
        model: Model,
        state: TaskState,
        rules: Rules,
        question: PosedQuestion,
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
        self._question, self._task_system = question, system_text(state)
        # A log holds a message once if every call sends the same one, and not a copy of it.
        self._system = cache(partial(system_messages, model))

    async def speak(
        self, persona_prompt: str, messages: Sequence[ChatMessage], round: int, **who: Any
    ) -> Turn:
        """Ask for a turn. `who` holds the fields of a `Turn` that no reply can supply."""
        system = "\n\n".join(filter(None, [persona_prompt, self._task_system]))
        reply = await self._asker.ask(
            [*self._system(system), *messages],
            round,
            self._question.read,
            lambda reading: self._question.prompts.reminder() if reading.reason else None,
        )
        return Turn(
            round=round,
            model=reply.model,
            answer=reply.value.label,
            missing=reply.value.reason,
            truncated=reply.truncated,
            temperature_sent=reply.temperature_sent,
            text=reply.text,
            confidence=read_confidence(reply.text) if reply.value.label else None,
            cap_lifted=reply.cap_lifted,
            **vars(reply.usage),
            **who,
        )
