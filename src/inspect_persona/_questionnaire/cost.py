"""The calls and tokens that sessions will take."""

from collections.abc import Iterable

from inspect_persona._core.cost import ANSWER_TOKENS, Cost, message_tokens, total_cost
from inspect_persona._questionnaire.choices import orders
from inspect_persona._questionnaire.prompts import SessionPrompts
from inspect_persona._questionnaire.session import Session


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
