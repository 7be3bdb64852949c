"""The messages of a questionnaire session."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ChatMessageSystem

from inspect_persona.instruments import Item
from inspect_persona.instruments.scales import INSTRUCTIONS
from inspect_persona.solvers.session import Session


class SessionPrompts:
    def __init__(self, session: Session) -> None:
        self._session = session
        options, battery = session.options, session.context == "battery"
        if options.lettered:
            listing = "".join(f"{label}. {text}\n" for label, text in options.texts.items())
            self._answer = f"the letter of one option ({', '.join(options.texts)})"
            self._cue = ""
        else:
            listing = ""
            self._answer = f"one word ({', '.join(options.texts)})"
            self._cue = "\nDoes this describe you?"
        if battery:
            self._answer = f"one line for each statement: its number, a dot, and {self._answer}"
        rubric = f"{INSTRUCTIONS[session.instruction]}\n{listing}Answer with {self._answer} only."
        in_turns = session.repeat_options and not battery
        self._turn_opening = f"{rubric}\n\n" if in_turns else ""
        system = "\n\n".join(filter(None, [session.prompt, "" if in_turns else rubric]))
        self.opening: list[ChatMessage] = [ChatMessageSystem(content=system)] if system else []

    def turn(self, item: Item) -> str:
        return self._turn_opening + self._statement(item)

    def reminder(self, item: Item) -> str:
        return f"Please answer with {self._answer} and nothing else.\n{self._statement(item)}"

    def battery(self, numbered: Sequence[tuple[int, Item]]) -> str:
        return "\n".join(f"{n}. {self._session.statement(item)}" for n, item in numbered)

    def battery_reminder(self, numbered: Sequence[tuple[int, Item]]) -> str:
        return (
            f"These still lack an answer. Keep their numbers, and answer with {self._answer}.\n"
            + self.battery(numbered)
        )

    def _statement(self, item: Item) -> str:
        return f'Statement: "{self._session.statement(item)}"{self._cue}'
