"""Holding one conversation, and what it leaves in a record."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ModelOutput,
    get_model,
    model_roles,
)
from inspect_ai.solver import TaskState
from pydantic import Field

from inspect_persona._conversation.plan import PROMPTS, Dialogue, PromptAt
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Record, Usage
from inspect_persona._core.reservation import reserving
from inspect_persona._model.ask import Asker, Reply, most_calls
from inspect_persona._model.faults import ContextOverflowError, RequestFailedError
from inspect_persona._model.outputs import stopped_for
from inspect_persona._model.sample import for_viewer, system_text
from inspect_persona._model.settings import system_messages
from inspect_persona.replies import without_thinking

logger = logging.getLogger(__name__)

# One lost turn would cost all the later ones, so it is sent again after the usual retries.
_RESENDS = 2
# Why a conversation can end before its last turn.
EARLY_ENDINGS = {
    "context_overflow": "it outgrew a model's context",
    "no_reply": "the model's reply was empty or filtered",
    "no_partner_reply": "the partner's reply was empty or filtered",
    "request_failed": "the provider failed each time that a turn was sent",
}


def most_turn_calls(retries: int) -> int:
    """The most that one turn can take of the bot, and again of a simulated partner."""
    return (1 + _RESENDS) * most_calls(retries)


class Exchange(Usage):
    """One turn of the conversation, with the cost of the bot's reply."""

    reminded: bool
    truncated: bool


class ConversationRecord(Record):
    """How a conversation went. A feature's record adds its `KEY` and what it measures."""

    conversation: str
    """The topic, or the conversation's name in a file."""
    exchanges: list[Exchange] = Field(default_factory=list)
    ending: str | None = None
    """`complete` or one of the `EARLY_ENDINGS`. None if an error or a limit cut it short."""

    @property
    def finished(self) -> bool:
        return self.ending is not None


class Talk:
    """The task's model talks with a partner. `record` and `messages` are valid however it ends.

    Args:
        dialogue: The user's side.
        state: The sample, whose own system message follows the persona's.
        record: Names the topic, and is filled in.
        prompt_at: The bot's persona at each turn.
        checkpoint: Is awaited with this conversation and 0 before the first turn, and with each
            turn's number after its reply. It may ask on top of `history`, and leaves that alone.
        is_arm: Whether it is compared with the same conversation under a persona. Without one it
            then keeps a chat template from adding instructions of its own.
        is_paired: Whether its seeds go by the conversation's name, and so are the same in each arm.
    """

    def __init__(
        self,
        dialogue: Dialogue,
        state: TaskState,
        record: ConversationRecord,
        prompt_at: PromptAt,
        checkpoint: Callable[["Talk", int], Awaitable[None]],
        *,
        is_arm: bool,
        is_paired: bool = False,
    ) -> None:
        self._is_arm, self._unit = is_arm, record.conversation if is_paired else None
        self._is_bot = str(get_model()).startswith("persona-bot/")
        if self._is_bot and dialogue.is_simulated and "partner" not in model_roles():
            raise InputError("Your bot cannot play its own user; pass --model-role partner=MODEL.")
        self.users_words: list[str] = []
        """What the user said at each turn, without any reminder or note."""
        self.record, self.state, self.task_system = record, state, system_text(state)
        self._dialogue, self._prompt_at, self._checkpoint = dialogue, prompt_at, checkpoint
        self._turns = dialogue.turns_of(record.conversation)
        self.history: list[ChatMessage] = []
        """The turns so far as the bot sees them, without a system message."""
        self.messages = self._system(0)
        self.bot = self._asker(is_partner=False)
        self._partner = self._asker(is_partner=True) if dialogue.is_simulated else None
        # The partner has its own copy, with the roles swapped and no persona or reminder in it.
        self._partners_view: list[ChatMessage] = [
            ChatMessageSystem(content=dialogue.partner_system(record.conversation)),
            ChatMessageUser(content=PROMPTS("partner_opening")),
        ]

    def _asker(self, *, is_partner: bool) -> Asker:
        return Asker(
            get_model(role="partner") if is_partner else get_model(),
            self.state,
            scope=(self._dialogue.seed, "partner" if is_partner else "conversation"),
            retries=self._dialogue.retries,
            defaults={"temperature": 0.7 if is_partner else 0},
            overflow_advice="",
            is_measured=not is_partner,
            users_cap=None if is_partner else self._dialogue.max_reply_tokens,
            unit=self._unit,
        )

    async def run(self) -> None:
        try:
            with reserving(self._dialogue.tokens):
                self.record.ending = await self._converse()
        except ContextOverflowError:
            self.record.ending = "context_overflow"
        except RequestFailedError:
            self.record.ending = "request_failed"
        if reason := EARLY_ENDINGS.get(self.record.ending):
            logger.warning(
                f"The conversation {self.state.sample_id} ended after {len(self.record.exchanges)} "
                f"of {self._turns} turns: {reason}. Its earlier turns are kept."
            )

    async def _converse(self) -> str:
        await self._checkpoint(self, 0)
        for turn in range(1, self._turns + 1):
            if not (words := await self._users_words(turn)):
                return "no_partner_reply"
            if not await self._exchange(turn, words):
                return "no_reply"
            await self._checkpoint(self, turn)
        return "complete"

    def _system(self, turn: int) -> list[ChatMessage]:
        text = "\n\n".join(filter(None, [self._prompt_at(turn), self.task_system]))
        return system_messages(get_model(), text) if text or self._is_arm else []

    async def _users_words(self, turn: int) -> str:
        if self._partner is None:
            return self._dialogue.scripts[self.record.conversation][turn - 1]
        return (await _say(self._partner, self._partners_view, turn)).text

    async def _exchange(self, turn: int, words: str) -> bool:
        """Send the user's turn. It tells whether the bot replied."""
        prompt = self._prompt_at(turn)
        if prompt != self._prompt_at(turn - 1):
            notice = "From here on, this replaces the persona in the system message:\n\n"
            self.messages.append(
                for_viewer(ChatMessageSystem(content=notice + (prompt or "(none)")))
            )
        asked = ChatMessageUser(content=self._dialogue.user_message(turn, words, prompt))
        sent = asked.model_copy(update={"content": self._dialogue.with_note(asked.text)})
        self.users_words.append(words)
        self.messages.append(sent)
        reply = await _say(self.bot, [*self._system(turn), *self.history, sent], turn)
        if not reply.text:
            return False
        answered = ChatMessageAssistant(content=reply.text)
        self.messages.append(answered)
        # Only the latest turn has the note, but a bot may keep its own history of what it heard.
        self.history += [sent if self._is_bot else asked, answered]
        self._partners_view += [
            ChatMessageAssistant(content=words),
            ChatMessageUser(content=reply.text),
        ]
        self.record.exchanges.append(
            Exchange(reminded=asked.text != words, truncated=reply.truncated, **vars(reply.usage))
        )
        return True


async def _say(asker: Asker, messages: list[ChatMessage], turn: int) -> Reply[bool]:
    def has_words(output: ModelOutput) -> bool:
        is_filtered = stopped_for(output) == "content_filter"
        return not is_filtered and bool(without_thinking(output.completion))

    def reminder(has_words: bool) -> str | None:
        return None if has_words else PROMPTS("reply_again")

    for key in [turn, *((turn, again) for again in range(1, _RESENDS))]:
        with suppress(RequestFailedError):
            return await asker.ask(messages, key, has_words, reminder)
    return await asker.ask(messages, (turn, _RESENDS), has_words, reminder)
