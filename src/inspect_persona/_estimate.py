"""The calls and tokens that a task will take, counted from its real prompts without a model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import yaml
from inspect_ai import Task
from inspect_ai._util.config import parse_cli_args

import inspect_persona
from inspect_persona._arguments import one_of
from inspect_persona._errors import InputError
from inspect_persona.solvers import debate_prompts
from inspect_persona.solvers.calibration_rules import Calibration, Draft, opposite
from inspect_persona.solvers.debate_rules import Rules
from inspect_persona.solvers.questionnaire import Sessions
from inspect_persona.solvers.session import Session
from inspect_persona.solvers.session_prompts import SessionPrompts
from inspect_persona.tasks._compose import PersonaTask

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4
ANSWER_TOKENS = 2
TURN_TOKENS = 150


@dataclass(frozen=True)
class Cost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(vars(self)[name] + count for name, count in vars(other).items()))

    def __mul__(self, times: int) -> "Cost":
        return Cost(*(count * times for count in vars(self).values()))


def task_named(name: str, arguments: Sequence[str]) -> Task:
    """One of our tasks, with `NAME=VALUE` arguments read as `inspect eval -T` reads them."""
    exported = {each: getattr(inspect_persona, each) for each in inspect_persona.__all__}
    tasks = {each: made for each, made in exported.items() if ".tasks." in made.__module__}
    factory = tasks[one_of("The task", name.removeprefix("inspect_persona/"), tasks)]
    values: dict[str, object] = {}
    for argument in arguments:
        try:
            parsed = parse_cli_args([argument])
        except yaml.YAMLError:
            parsed = {}
        if not parsed:
            raise InputError(f"-T {argument} cannot be read; write it as -T name=value.")
        values |= parsed
    task: Task = factory(**values)
    return task


def cost_range(task: Task, reply_tokens: int | None = None) -> tuple[Cost, Cost]:
    """The least and the most that one epoch takes. They are equal where the protocol is fixed."""
    if not isinstance(task, PersonaTask):
        raise InputError(f"{task.name} is not a task of inspect-persona.")
    protocol, answer = task.protocol, reply_tokens or ANSWER_TOKENS
    if isinstance(protocol, Sessions):
        cost = _total(_session(each, answer) for each in protocol.by_name.values())
        return cost, cost
    if isinstance(protocol, Calibration):
        return _calibration(protocol, 0, answer), _calibration(protocol, protocol.max_steps, answer)
    least, most = Cost(), Cost()
    for sample in task.dataset:
        turn = reply_tokens or TURN_TOKENS
        rounds = _debate_rounds(protocol, str(sample.input), sample.choices or [], turn)
        most += _total(rounds)
        least += rounds[0] if protocol.stop == "unanimous" else _total(rounds)
    return least, most


def _total(costs: Iterable[Cost]) -> Cost:
    return sum(costs, Cost())


def _message(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN) + TOKENS_PER_MESSAGE if text else 0


def _session(session: Session, answer: int) -> Cost:
    prompts, items = SessionPrompts(session), session.items
    system = sum(_message(message.text) for message in prompts.opening)
    if session.context == "battery":
        listing = _message(prompts.battery(list(enumerate(items, 1))))
        # Each line also holds a number and a line break.
        return Cost(1, system + listing, len(items) * (answer + 2))
    turns = [_message(prompts.turn(item)) for item in items]
    window = len(items) if session.window is None else session.window
    label = _message(next(iter(session.options.texts)))
    # An exchange is sent again with each later item whose window it falls in.
    resent = sum((turn + label) * min(window, len(items) - n) for n, turn in enumerate(turns, 1))
    sent = len(items) * system + sum(turns) + resent * (session.context == "history")
    return Cost(len(items), sent, len(items) * answer)


def _calibration(calibration: Calibration, steps: int, answer: int) -> Cost:
    sessions = []
    tuning, held_out = (
        replace(calibration.session, instrument=half) for half in calibration.halves.values()
    )
    for persona in calibration.personas.values():
        draft = Draft(persona, calibration.session.style)
        for step in range(steps + 1):
            # A trait at a time takes the most steps, and all at once the longest prompts.
            if step and not any(map(draft.strengthen, persona.levels)):
                break
            sessions.append(replace(tuning, persona=calibration.strongest(persona, step)))
        sessions.append(replace(held_out, persona=sessions[-1].persona))
        if calibration.gate == "contrast":
            sessions += [replace(half, persona=opposite(persona)) for half in (tuning, held_out)]
    return _total(_session(session, answer) for session in sessions)


def _debate_rounds(rules: Rules, question: str, choices: Sequence[str], turn: int) -> list[Cost]:
    agents, reply = len(rules.team.agents), "x" * turn * CHARACTERS_PER_TOKEN
    review = debate_prompts.peer_review(dict.fromkeys(range(1, agents), reply), None, choices)
    opening = _message(debate_prompts.opening(question, choices))
    growth = _message(reply) + _message(review)
    return [
        _total(
            Cost(1, _message(prompts[round]) + opening + round * growth, turn)
            for prompts in rules.system_prompts
        )
        for round in range(rules.rounds + 1)
    ]


def describe_costs(
    tasks: Sequence[Task],
    *,
    at_most: Sequence[Task] | None = None,
    times: int = 1,
    reply_tokens: int | None = None,
    prices: tuple[float | None, float | None] = (None, None),
) -> str:
    """The estimate in words, with its assumptions.

    Args:
        tasks: The tasks to add up.
        at_most: The same tasks with the longest prompts that they may be given.
        times: How often they run: epochs, or models.
        reply_tokens: The assumed length of a reply.
        prices: The price of a million input and of a million output tokens.
    """
    input_price, output_price = prices
    if (input_price is None) != (output_price is None):
        raise InputError("Give both --input-price and --output-price, or neither.")
    ranges = [cost_range(task, reply_tokens) for task in tasks]
    longest = [cost_range(task, reply_tokens) for task in at_most] if at_most else ranges
    least = _total(low for low, _ in ranges) * times
    most = _total(high for _, high in longest) * times

    def span(low: float, high: float, form: str = ",") -> str:
        return f"{low:{form}}" if low == high else f"{low:{form}} to {high:{form}}"

    lines = [
        f"Calls:          {span(least.calls, most.calls)}",
        f"Input tokens:   about {span(least.input_tokens, most.input_tokens)}",
        f"Output tokens:  about {span(least.output_tokens, most.output_tokens)}",
    ]
    if input_price is not None and output_price is not None:
        low, high = (
            (cost.input_tokens * input_price + cost.output_tokens * output_price) / 1e6
            for cost in (least, most)
        )
        lines.append(f"Price:          about {span(low, high, ',.2f')}")
    lines.append(
        f"Assumes {CHARACTERS_PER_TOKEN} characters a token and {TOKENS_PER_MESSAGE} tokens of "
        f"overhead a message; replies of {reply_tokens or ANSWER_TOKENS} tokens to an item and "
        f"{reply_tokens or TURN_TOKENS} in a debate; and no format retries, reasoning tokens, "
        "rewriter or discount for cached prompts."
    )
    if least != most:
        lines.append("The range runs from stopping at the first chance to never stopping early.")
    return "\n".join(lines)
