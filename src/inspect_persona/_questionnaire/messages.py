"""The messages of a session, and the calls and tokens that they will take."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import get_args

from inspect_ai.model import ChatMessage, ChatMessageSystem

from inspect_persona._core.cost import ANSWER_TOKENS, Cost, message_tokens, total_cost
from inspect_persona._core.wordings import rewording
from inspect_persona._inputs.instruments import Instrument, Item, Option
from inspect_persona._inputs.instruments.scales import (
    INSTRUCTIONS,
    SCALES,
    VERSION_1_SCALES,
    Labels,
    Scale,
    ShownScale,
)
from inspect_persona._model.ask import NO_REPLY
from inspect_persona._questionnaire.readouts import orders
from inspect_persona._questionnaire.record import Context
from inspect_persona._questionnaire.session import Session

_CHOOSE = "You will be given a few options at a time. Pick the one that fits you best."


class SessionPrompts:
    """The messages of one session.

    Args:
        session: The session.
        task_system: A system message of the task's own, which follows the persona's prompt.
        earlier: The conversation on top of which every item is asked.
    """

    def __init__(
        self, session: Session, task_system: str = "", earlier: Sequence[ChatMessage] = ()
    ) -> None:
        self._session = session
        self._scale, battery = session.scale, session.context == "battery"
        self._answer = _answer_format(session)
        rubric = _rubric(session, self._answer)
        in_turns = session.repeat_options and not battery
        self._turn_opening = f"{rubric}\n\n" if in_turns else ""
        system = "\n\n".join(
            filter(None, [session.prompt, task_system, "" if in_turns else rubric])
        )
        self.opening: list[ChatMessage] = [ChatMessageSystem(content=system)] if system else []
        self.opening += earlier

    def turn(self, item: Item, options: ShownScale | None = None) -> str:
        """The message that asks an item. `options` are its own, in the order to show them."""
        return self._turn_opening + self._statement(item, options)

    def reminder(self, item: Item, options: ShownScale | None = None) -> str:
        again = self._again(f"Please answer with {self._answer} and nothing else.")
        return f"{again}{self._statement(item, options)}"

    def battery(self, numbered: Sequence[tuple[int, Item]]) -> str:
        return "\n".join(f"{n}. {self._session.statement(item)}" for n, item in numbered)

    def battery_reminder(self, numbered: Sequence[tuple[int, Item]]) -> str:
        again = f"These still lack an answer. Keep their numbers, and answer with {self._answer}."
        return self._again(again) + self.battery(numbered)

    def _again(self, in_english: str) -> str:
        text = self._scale.reminder or (in_english if self._scale.is_english else self._answer)
        return f"{text}\n"

    def _statement(self, item: Item, options: ShownScale | None) -> str:
        statement = self._session.statement(item)
        if options:
            return f"{statement}\n{options.listing}".strip()
        shown = f'Statement: "{statement}"' if self._scale.is_english else f'"{statement}"'
        return "\n".join(filter(None, [shown, self._scale.cue]))


def _answer_format(session: Session) -> str:
    """What a reply should be. Outside English it is shown in signs, with no words of ours."""
    scale, labels, battery = (
        session.scale,
        list(session.options.texts),
        session.context == "battery",
    )
    if session.has_own_options:
        return "the letter of one option" if scale.is_english else "A / B / …"
    if not scale.is_english:
        choice = " / ".join(labels)
        return f"1. ({choice})\n2. ({choice})\n…" if battery else choice
    what = {"letters": "the letter of one option", "numbers": "the number of one option"}
    unlabelled = "one of these options" if any(" " in each for each in labels) else "one word"
    answer = f"{what.get(scale.labels, unlabelled)} ({', '.join(labels)})"
    return f"one line for each statement: its number, a dot, and {answer}" if battery else answer


def _rubric(session: Session, answer: str) -> str:
    """The instruction, the options and the form of a reply."""
    scale, listing = session.scale, "" if session.has_own_options else session.options.listing
    if not scale.is_english:
        return "\n".join(filter(None, [scale.instruction, listing + answer]))
    built_in = _CHOOSE if session.has_own_options else INSTRUCTIONS[session.instruction]
    return f"{scale.instruction or built_in}\n{listing}Answer with {answer} only."


def wording_settings() -> dict[str, str]:
    """The settings that mark reworded prompts, of which there are none in a release."""
    item, options = Item(1, "x", "trait"), (Option("y", "trait", 0), Option("z", "trait", 1))
    released = (text for name in VERSION_1_SCALES for text in _specimens(item, SCALES[name]))
    later = [Scale("", ("a b", "c"), labels) for labels in get_args(Labels)]
    later.append(Scale("", ("a", "b"), language="other"))
    choice = SessionPrompts(Session(Instrument("", (replace(item, options=options),))))
    added = [text for scale in later for text in _specimens(item, scale)]
    return rewording("questionnaire", [NO_REPLY, *INSTRUCTIONS, *released]) | rewording(
        "scales", [*added, choice.opening[0].text, choice.reminder(item)]
    )


def _specimens(item: Item, scale: Scale) -> Iterator[str]:
    """Every message of a scale, with a stand-in for the item."""
    contexts: tuple[Context, ...] = ("stateless", "battery")
    for context, repeat in product(contexts, (False, True)):
        prompts = SessionPrompts(
            Session(Instrument("", (item,)), scale=scale, context=context, repeat_options=repeat)
        )
        yield from (message.text for message in prompts.opening)
        yield from (prompts.turn(item), prompts.reminder(item))
        yield prompts.battery_reminder([(1, item)])


def sessions_cost(sessions: Iterable[Session], reply_tokens: int | None) -> Cost:
    """The cost of giving each of the sessions once."""
    return total_cost(_session(each, reply_tokens or ANSWER_TOKENS) for each in sessions)


def history_tokens(session: Session) -> int:
    """How long the conversation of a session with history grows."""
    prompts = SessionPrompts(session)
    turns = [message_tokens(prompts.turn(item)) for item in session.items][: session.window]
    return sum(turns) + len(turns) * _label_tokens(session)


def _label_tokens(session: Session) -> int:
    return message_tokens(next(iter(session.options.texts)))


def _session(session: Session, answer: int) -> Cost:
    prompts, items = SessionPrompts(session), session.items
    system = sum(message_tokens(message.text) for message in prompts.opening)
    if session.has_own_options:
        turns = [message_tokens(prompts.turn(i, own)) for i in items for own in orders(session, i)]
        return Cost(len(turns), len(turns) * system + sum(turns), len(turns) * answer)
    if session.context == "battery":
        listing = message_tokens(prompts.battery(list(enumerate(items, 1))))
        # Each line also holds a number and a line break.
        return Cost(1, system + listing, len(items) * (answer + 2))
    turns = [message_tokens(prompts.turn(item)) for item in items]
    window = len(items) if session.window is None else session.window
    label = _label_tokens(session)
    # An exchange is sent again with each later item whose window it falls in.
    resent = sum((turn + label) * min(window, len(items) - n) for n, turn in enumerate(turns, 1))
    sent = len(items) * system + sum(turns) + resent * (session.context == "history")
    return Cost(len(items), sent, len(items) * answer)
