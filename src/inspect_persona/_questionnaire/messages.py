"""The messages of a session, and the calls and tokens that they will take."""

from collections.abc import Iterable, Sequence

from inspect_persona._core.cost import ANSWER_TOKENS, Cost, message_tokens, total_cost
from inspect_persona._core.prompts import Prompts
from inspect_persona._inputs.instruments import Item
from inspect_persona._inputs.instruments.scales import ShownScale
from inspect_persona._questionnaire.readouts import orders
from inspect_persona._questionnaire.session import Session

PROMPTS = Prompts(__package__)


class SessionPrompts:
    """The messages of one session.

    Args:
        session: The session.
        task_system: A system message of the task's own, which follows the persona's prompt.
    """

    def __init__(self, session: Session, task_system: str = "") -> None:
        self._session = session
        self._scale, battery = session.scale, session.context == "battery"
        self._answer = _answer_format(session)
        rubric = _rubric(session, self._answer)
        in_turns = session.repeat_options and not battery
        self._turn_opening = f"{rubric}\n\n" if in_turns else ""
        parts = [session.prompt, task_system, "" if in_turns else rubric]
        self.system = "\n\n".join(filter(None, parts))

    def turn(self, item: Item, options: ShownScale | None = None) -> str:
        """The message that asks an item. `options` are its own, in the order to show them."""
        return self._turn_opening + self._statement(item, options)

    def reminder(self, item: Item, options: ShownScale | None = None) -> str:
        again = self._again(PROMPTS("reminder", answer=self._answer))
        return f"{again}{self._statement(item, options)}"

    def battery(self, numbered: Sequence[tuple[int, Item]]) -> str:
        return "\n".join(f"{n}. {self._session.statement(item)}" for n, item in numbered)

    def battery_reminder(self, numbered: Sequence[tuple[int, Item]]) -> str:
        again = PROMPTS("battery_reminder", answer=self._answer)
        return self._again(again) + self.battery(numbered)

    def _again(self, in_english: str) -> str:
        text = self._scale.reminder or (in_english if self._scale.is_english else self._answer)
        return f"{text}\n"

    def _statement(self, item: Item, options: ShownScale | None) -> str:
        statement = self._session.statement(item)
        if options:
            return f"{statement}\n{options.listing}".strip()
        shown = (
            PROMPTS("statement", statement=statement)
            if self._scale.is_english
            else f'"{statement}"'
        )
        return "\n".join(filter(None, [shown, self._scale.cue]))


def _answer_format(session: Session) -> str:
    """What a reply should be. Outside English it is shown in signs, with no words of ours."""
    scale, labels = session.scale, list(session.options.texts)
    battery = session.context == "battery"
    if session.has_own_options:
        return PROMPTS("letters") if scale.is_english else "A / B / …"
    if not scale.is_english:
        choice = " / ".join(labels)
        return f"1. ({choice})\n2. ({choice})\n…" if battery else choice
    unlabelled = "phrases" if any(" " in each for each in labels) else "words"
    what = PROMPTS(unlabelled if scale.labels == "none" else scale.labels)
    answer = f"{what} ({', '.join(labels)})"
    return PROMPTS("battery", answer=answer) if battery else answer


def _rubric(session: Session, answer: str) -> str:
    """The instruction, the options and the form of a reply."""
    scale, listing = session.scale, "" if session.has_own_options else session.options.listing
    if not scale.is_english:
        return "\n".join(filter(None, [scale.instruction, listing + answer]))
    built_in = "own_options" if session.has_own_options else f"instruction_{session.instruction}"
    instruction = scale.instruction or PROMPTS(built_in)
    return PROMPTS("rubric", instruction=instruction, options=listing, answer=answer)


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
    system = message_tokens(prompts.system) if prompts.system else 0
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
