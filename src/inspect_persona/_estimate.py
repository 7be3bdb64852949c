"""The calls and tokens that a task will take, counted from its real prompts without a model."""

from collections.abc import Callable, Sequence

from inspect_ai import Task

from inspect_persona import _features
from inspect_persona._core.arguments import named_values, one_of
from inspect_persona._core.compat import known_model
from inspect_persona._core.cost import (
    ANSWER_TOKENS,
    CHARACTERS_PER_TOKEN,
    REASONING_TOKENS,
    TOKENS_PER_MESSAGE,
    TURN_TOKENS,
    Cost,
    total_cost,
)
from inspect_persona._core.errors import InputError
from inspect_persona._core.task import PersonaTask

_CACHE_WRITE_SURCHARGE = 0.25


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
    models: Sequence[str] = (),
    reply_tokens: int | None = None,
    reasoning_tokens: int | None = None,
    reasoning_effort: str | None = None,
    prices: tuple[float | None, float | None] = (None, None),
) -> str:
    """The estimate in words, with its assumptions.

    Args:
        ranges: The least and the most that each task takes.
        times: How often they run in all, over epochs and models.
        models: The names of the models that share those runs equally, if they are known.
        reply_tokens: The assumed length of a reply.
        reasoning_tokens: The assumed length of the thought before it. By default there is one if
            the model is known to reason.
        reasoning_effort: The user's setting, which outranks what is known of the model.
        prices: The price of a million input and of a million output tokens.
    """
    if (prices[0] is None) != (prices[1] is None):
        raise InputError("Give both --input-price and --output-price, or neither.")
    ends = [total_cost(each[end] for each in ranges) * times for end in (0, 1)]
    thought = REASONING_TOKENS if reasoning_tokens is None else reasoning_tokens
    if reasoning_tokens is None and reasoning_effort is None:
        reasoning = _share(reasons, models)
    else:
        reasoning = float(thought > 0 and reasoning_effort != "none")
    surcharge = _CACHE_WRITE_SURCHARGE * _share(_bills_cache_writes, models)

    def figures(reasoning: float) -> dict[str, str]:
        read = [end.input_tokens for end in ends]
        written = [end.output_tokens + round(end.calls * thought * reasoning) for end in ends]
        found = {"Input tokens": _span(*read), "Output tokens": _span(*written)}
        if (input_price := prices[0]) is not None and (output_price := prices[1]) is not None:
            low = read[0] * input_price + written[0] * output_price
            high = read[1] * input_price * (1 + surcharge) + written[1] * output_price
            found["Price"] = _span(low / 1e6, high / 1e6, form=",.2f")
        return found

    lines = [f"Calls:          {_span(*(end.calls for end in ends))}"]
    lines += [f"{name + ':':16}about {figure}" for name, figure in figures(reasoning).items()]
    lines.append(
        f"Assumes {CHARACTERS_PER_TOKEN} characters a token and {TOKENS_PER_MESSAGE} tokens of "
        f"overhead a message; replies of {reply_tokens or ANSWER_TOKENS} tokens to an item and "
        f"{reply_tokens or TURN_TOKENS} in a debate, a conversation or a text; and no format "
        "retries, rewriter or discount for cached prompts."
    )
    if reasoning:
        lines.append(
            f"The output includes {thought:,} reasoning tokens a call for a model that reasons."
        )
    elif reasoning_tokens is None and reasoning_effort is None:
        more = figures(1.0)
        price = f", for a price of about {more['Price']}" if "Price" in more else ""
        lines.append(
            f"A model that reasons, at {thought:,} tokens a call, writes about "
            f"{more['Output tokens']} output tokens instead{price}."
        )
    if prices[0] is not None and (surcharge or not models):
        included = "The higher price includes that." if surcharge else "That is not included."
        lines.append(
            f"Anthropic bills {_CACHE_WRITE_SURCHARGE:.0%} more for input that it writes to its "
            f"prompt cache. {included}"
        )
    if ends[0] != ends[1]:
        lines.append(
            "The range runs from making none of the optional calls to making them all. Those are "
            "the calls after a chance to stop early, and any judge's."
        )
    return "\n".join(lines)


def _span(*ends: float, form: str = ",") -> str:
    return " to ".join(dict.fromkeys(f"{end:{form}}" for end in ends))


def _share(holds: Callable[[str], bool], models: Sequence[str]) -> float:
    return sum(map(holds, models)) / len(models) if models else 0.0


def reasons(model: str) -> bool:
    """Whether a model is known to think when it is not told to."""
    # A compatible server may pass OpenAI's models on under a provider's name of its own.
    info = known_model(model) or known_model(f"openai/{model.rpartition('/')[2]}")
    if not (info and info.reasoning) or info.reasoning_effort_default == "none":
        return False
    # Claude thinks only when asked, unless it has a default effort.
    return info.organization != "Anthropic" or info.reasoning_effort_default is not None


def _bills_cache_writes(model: str) -> bool:
    return "claude" in model.lower()
