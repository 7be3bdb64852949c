"""Translates between Inspect, which sends a whole history, and a bot that may keep its own."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    ModelAPI,
    ModelCall,
    ModelOutput,
    RetryDecision,
)
from inspect_ai.tool import ToolChoice, ToolInfo

from inspect_persona._core.compat import running_eval, running_task
from inspect_persona._core.errors import InputError
from inspect_persona._inputs.files import checksum, is_yaml, read_text
from inspect_persona._model.ask import NO_REPLY
from inspect_persona._model.connection import current_caller

from ._bots import BotError, Endpoint, Function, Messages, Turn

# Seconds, as OpenAI's client has it.
_TIMEOUT = 600
_FUNCTION = re.compile(r"(.+\.py)(?::(\w+))?")


@dataclass(eq=False)
class _Conversation:
    """What a bot has seen and said under one id."""

    system: str
    messages: Messages = field(default_factory=list)
    id: str = field(default_factory=lambda: str(uuid4()))


class BotAPI(ModelAPI):
    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        **model_args: Any,
    ) -> None:
        super().__init__(model_name, None, None, config=config or GenerateConfig())
        self._load()
        # A retry gives a role the address that its log holds.
        if model_args or base_url not in (None, self._bot.address):
            raise InputError(
                f"persona-bot takes no -M or --model-base-url; {model_name} says how to reach it."
            )
        # Only whoever began a conversation can go on with it, so no probe ever enters one.
        self._waiting: WeakKeyDictionary[object, list[_Conversation]] = WeakKeyDictionary()

    def _load(self) -> None:
        function = _FUNCTION.fullmatch(self.model_name)
        path = Path(function[1] if function else self.model_name).expanduser()
        if not (path.is_file() and (function or is_yaml(path))):
            raise InputError(
                f"persona-bot/{self.model_name} names no bot's file; write persona-bot/bot.yaml or "
                "persona-bot/bot.py:reply, with a second slash before an absolute path."
            )
        self._bot = Function(path.resolve(), function[2] or "reply") if function else Endpoint(path)
        self._version, self._loaded_for = checksum(read_text(path))[:12], running_eval()

    def _current_bot(self) -> Endpoint | Function:
        """Inspect keeps a model for the whole process, and its file may change between runs."""
        if running_task() and running_eval() != self._loaded_for:
            self._load()
        return self._bot

    @property
    def base_url(self) -> str:
        """Its address, and within a run that run's name, which every cache's key then holds.

        A bot can change behind one address, so only the same run, resumed, may reuse a reply. A bot
        that keeps its own history must hear every turn itself, so not even that one may.
        """
        bot = self._current_bot()
        if not (run := running_task()):
            return bot.address
        return f"{bot.address}#{uuid4().hex if _keeps_history(bot) else run + self._version}"

    @base_url.setter
    def base_url(self, _: str | None) -> None:
        pass

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> tuple[ModelOutput, ModelCall]:
        bot, caller = self._current_bot(), current_caller.get()
        system, messages = self._as_text(input, tools)
        # A reminder belongs to its question, and the next question's history leaves it out.
        asked = messages[: len(messages) - 2 * caller.reminders]
        waiting = self._waiting.setdefault(caller.speaker or transcript(), [])
        known = self._known(waiting, system, asked, is_reminder=caller.reminders > 0)
        conversation = known or _Conversation(system)
        timeout = None if config.attempt_timeout else _TIMEOUT

        async def say(words: str) -> str:
            """Send one message to a bot that is sent no history."""
            if system and "system" not in bot.takes and not conversation.messages:
                words = f"{system}\n\n{words}"
            turn = Turn(conversation.id, system, [{"role": "user", "content": words}])
            return await bot.send(turn, timeout)

        try:
            if "messages" in bot.takes:
                reply = await bot.send(Turn(conversation.id, system, messages), timeout)
            elif known:
                reply = await say(messages[-1]["content"])
            else:
                await self._rehearse(conversation, asked[:-1], say)
                # A bot that has forgotten the question gets it again with its reminder.
                reminder = f"\n\n{messages[-1]['content']}" if caller.reminders else ""
                reply = await say(asked[-1]["content"] + reminder)
            conversation.messages = [*asked, {"role": "assistant", "content": reply}]
            known = conversation if "conversation" in bot.takes else None
        finally:
            # After a failure too, so that Inspect's retry goes to the same conversation.
            if known:
                waiting.append(known)
        call = ModelCall.create({"conversation": conversation.id}, {"reply": reply})
        return ModelOutput.from_content(self.model_name, reply), call

    def _known(
        self, waiting: list[_Conversation], system: str, asked: Messages, *, is_reminder: bool
    ) -> _Conversation | None:
        """Take the conversation that a question goes on from out of those that wait."""
        history = asked if is_reminder else asked[:-1]
        hears_system_once = not self._bot.takes & {"system", "messages"}
        for each in reversed(waiting) if history else ():
            seen = each.messages[:-1] if is_reminder else each.messages
            is_same = len(seen) == len(history) and all(map(_stands_for, history, seen))
            if is_same and (each.system == system or not hears_system_once):
                waiting.remove(each)
                return each
        return None

    async def _rehearse(
        self, conversation: _Conversation, history: Messages, say: Callable[[str], Awaitable[str]]
    ) -> None:
        """Hold a history again under a new id. It is a true copy only if the bot says the same."""
        if history and not _keeps_history(self._bot):
            raise InputError(
                f"This task sends earlier turns, and {self.model_name} has no place for them; add "
                '"{{messages}}" to its body, or "{{conversation}}" if it keeps its own history.'
            )
        for asked, said in zip(history[::2], history[1::2], strict=False):
            reply = await say(asked["content"]) if asked["role"] == "user" else None
            if reply is None or not _stands_for(said, {"role": "assistant", "content": reply}):
                break
            conversation.messages += [asked, said]
        if len(conversation.messages) < len(history):
            raise InputError(
                f"{self.model_name} keeps its own history, and this task needs it to go on from "
                "turns that it has not seen, as a probe, a window or an edited history does. Asked "
                'them again, it gave other replies. Send it "{{messages}}", or use a task that '
                "only adds to a conversation, such as converse, or context=stateless."
            )

    def _as_text(self, input: list[ChatMessage], tools: list[ToolInfo]) -> tuple[str, Messages]:
        """The system message and the others."""
        kinds = {part.type for each in input for part in each.content_list} - {"text", "reasoning"}
        if tools or kinds or any(each.role == "tool" for each in input):
            raise InputError(f"persona-bot sends only text, not {', '.join(kinds) or 'tools'}.")
        others = [{"role": m.role, "content": m.text} for m in input if m.role != "system"]
        if not others or others[-1]["role"] != "user":
            raise InputError("persona-bot needs a conversation that ends with a user's message.")
        return "\n\n".join(m.text for m in input if m.role == "system" and m.text), others

    def should_retry(self, ex: Exception) -> RetryDecision:
        if not isinstance(ex, BotError):
            return RetryDecision.no()
        if ex.status_code in (429, 529):
            return RetryDecision.rate_limit()
        return RetryDecision(ex.is_cut_off or ex.status_code in (408, *range(500, 600)))

    def collapse_user_messages(self) -> bool:
        return "messages" not in self._bot.takes

    def connection_key(self) -> str:
        return self.model_name


def _keeps_history(bot: Endpoint | Function) -> bool:
    return "conversation" in bot.takes and "messages" not in bot.takes


def _stands_for(given: dict[str, str], seen: dict[str, str]) -> bool:
    """A task's history may cut a reply down to its answer, or to what follows its thinking."""
    short, whole = given["content"].strip(), seen["content"].strip()
    if given["role"] != seen["role"] or given["role"] == "user":
        return given == seen
    if short == whole or not whole:
        return short in (whole, NO_REPLY)
    # The option "A" is not the word "a".
    case = re.IGNORECASE if len(short) > 1 else re.NOFLAG
    return bool(short and re.search(rf"(?<!\w){re.escape(short)}(?!\w)", whole, case))
