"""The calls and tokens that a task will take, counted from its real prompts without a model."""

from collections.abc import Sequence

from inspect_ai import Task

from inspect_persona import _features
from inspect_persona._core.arguments import named_values, one_of
from inspect_persona._core.cost import (
    ANSWER_TOKENS,
    CHARACTERS_PER_TOKEN,
    TOKENS_PER_MESSAGE,
    TURN_TOKENS,
    Cost,
    total_cost,
)
from inspect_persona._core.errors import InputError
from inspect_persona._core.task import PersonaTask


def task_named(name: str, arguments: Sequence[str]) -> Task:
    """One of our tasks, with `NAME=VALUE` arguments read as `inspect eval -T` reads them."""
    tasks = _features.tasks()
    factory = tasks[one_of("The task", name.removeprefix("inspect_persona/"), tasks)]
    task: Task = factory(**named_values(arguments))
    return task


def cost_range(task: Task, reply_tokens: int | None = None) -> tuple[Cost, Cost]:
    """The least and the most that one epoch takes. They are equal where the protocol is fixed."""
    if not isinstance(task, PersonaTask):
        raise InputError(f"{task.name} is not a task of inspect-persona.")
    return task.cost_range(reply_tokens)


def describe_costs(
    ranges: Sequence[tuple[Cost, Cost]],
    *,
    times: int = 1,
    reply_tokens: int | None = None,
    prices: tuple[float | None, float | None] = (None, None),
) -> str:
    """The estimate in words, with its assumptions.

    Args:
        ranges: The least and the most that each task takes.
        times: How often they run: epochs, or models.
        reply_tokens: The assumed length of a reply.
        prices: The price of a million input and of a million output tokens.
    """
    input_price, output_price = prices
    if (input_price is None) != (output_price is None):
        raise InputError("Give both --input-price and --output-price, or neither.")
    least = total_cost(low for low, _ in ranges) * times
    most = total_cost(high for _, high in ranges) * times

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
        f"{reply_tokens or TURN_TOKENS} in a debate, a conversation or a text; and no format "
        "retries, reasoning tokens, rewriter or discount for cached prompts."
    )
    if least != most:
        lines.append(
            "The range runs from making none of the optional calls to making them all. Those are "
            "the calls after a chance to stop early, and any judge's."
        )
    return "\n".join(lines)
