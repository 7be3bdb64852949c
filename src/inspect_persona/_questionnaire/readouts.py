"""From a model's output to the answer to an item: by its text, its probabilities or a schema."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from inspect_ai.model import Model, ModelOutput, ResponseSchema, get_model
from inspect_ai.util import JSONSchema
from pydantic_core import from_json

from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Usage
from inspect_persona._inputs.instruments import Item
from inspect_persona._inputs.instruments.scales import ShownScale
from inspect_persona._model.ask import Reply
from inspect_persona._model.outputs import explained, stopped_for
from inspect_persona._model.settings import how_to_stop_thinking
from inspect_persona._questionnaire.session import Session
from inspect_persona.replies import Reading, read_option, without_thinking

MIN_MASS = 0.1
# Some routes refuse a cap under 16 tokens, and Fireworks more than five log probabilities.
SECOND_CHOICES = {"max_tokens": 16, "top_logprobs": 5}


class ItemReading(NamedTuple):
    label: str | None = None
    raw: float | None = None
    likeliest: int | None = None
    mass: float | None = None
    missing: str | None = None


def item_reading(reading: Reading, options: ShownScale) -> ItemReading:
    if reading.label is None:
        return ItemReading(missing=reading.reason)
    raw = options.raw[reading.label]
    return ItemReading(reading.label, raw, raw)


def read_text(options: ShownScale, output: ModelOutput) -> ItemReading:
    reading = read_option(output.completion, options.texts, strict=options.is_strict)
    return item_reading(explained(reading, output), options)


def probability_settings(model: Model) -> dict[str, Any]:
    # One token is enough, but OpenAI's Responses API refuses a cap under 16.
    responses = str(model).startswith("openai/") or getattr(model.api, "responses_api", False)
    cap = 16 if responses else 1
    return {"logprobs": True, "top_logprobs": 20, "max_tokens": cap}


def read_probabilities(options: ShownScale, output: ModelOutput) -> ItemReading:
    if stopped_for(output) == "content_filter":
        return ItemReading(missing="refusal")
    logprobs = None if output.empty else output.choices[0].logprobs
    if not (logprobs and logprobs.content and logprobs.content[0].top_logprobs):
        if not output.completion and stopped_for(output) != "max_tokens":
            return ItemReading(missing="empty")
        raise InputError(
            f"{output.model} returned no log probabilities, which readout=probabilities needs; "
            "use readout=text. Anthropic's models and reasoning models never return them."
        )
    if _is_thought(logprobs.content[0].token, output):
        cure = how_to_stop_thinking(get_model())
        raise InputError(
            f"{output.model} thinks before it answers, so its first token is no answer, which "
            f"readout=probabilities needs; use readout=text, or {cure}."
        )
    masses = dict.fromkeys(options.raw, 0.0)
    for candidate in logprobs.content[0].top_logprobs:
        if label := _option_begun(candidate.token, options):
            masses[label] += math.exp(candidate.logprob)
    mass = sum(masses.values())
    if mass < MIN_MASS:
        return ItemReading(mass=mass, missing="no_answer")
    expected = sum(options.raw[label] * share for label, share in masses.items()) / mass
    likeliest = max(masses, key=lambda label: masses[label])
    return ItemReading(likeliest, expected, options.raw[likeliest], mass)


def _is_thought(first_token: str, output: ModelOutput) -> bool:
    reply = without_thinking(output.completion)
    thinks = reply != output.completion.strip() or any(
        part.type == "reasoning" and part.reasoning for part in output.message.content_list
    )
    return thinks and not (reply and reply.startswith(first_token.strip()))


def _option_begun(token: str, options: ShownScale) -> str | None:
    # Some servers leave the tokenizer's mark for a leading space in the text.
    start = token.strip(" \t\nĠ▁.()[]*\"'").casefold()
    begun = [label for label in options.raw if label.casefold().startswith(start)]
    # A lone letter could begin any word, unless it is the whole label.
    is_clear = len(start) > 1 or not start.isascii() or start in map(str.casefold, begun)
    return begun[0] if begun and is_clear else None


def response_schema(options: ShownScale, *, battery: bool) -> ResponseSchema:
    answer = JSONSchema(type="string", enum=list(options.raw))
    if battery:
        # A property for each item would pass the size of schema that providers accept.
        line = _object(statement=JSONSchema(type="integer"), answer=answer)
        reply = _object(answers=JSONSchema(type="array", items=line))
    else:
        reply = _object(answer=answer)
    return ResponseSchema(name="questionnaire", json_schema=reply, strict=True)


def _object(**properties: JSONSchema) -> JSONSchema:
    return JSONSchema(
        type="object", properties=properties, required=list(properties), additionalProperties=False
    )


def read_schema(options: ShownScale, output: ModelOutput) -> ItemReading:
    label = _label(_parsed(output), options)
    if label is None:
        _refuse_if_whole(output)
    return item_reading(explained(Reading(label, None if label else "empty"), output), options)


def read_schema_battery(options: ShownScale, output: ModelOutput, count: int) -> list[Reading]:
    """The answer to each of the statements, which are numbered from 1."""
    lines = _parsed(output).get("answers")
    if not isinstance(lines, list):
        _refuse_if_whole(output)
        return [Reading(None, "empty")] * count
    labels: dict[int, set[str]] = {}
    for line in lines:
        if (label := _label(line, options)) and isinstance(line.get("statement"), int):
            labels.setdefault(line["statement"], set()).add(label)
        else:
            _refuse_if_whole(output)
    if 0 in labels:
        # Numbered from 0, every answer would go to its neighbour.
        return [Reading(None, "ambiguous")] * count
    return [
        Reading(min(given))
        if len(given) == 1
        else Reading(None, "ambiguous" if given else "no_answer")
        for given in (labels.get(number, set()) for number in range(1, count + 1))
    ]


def _parsed(output: ModelOutput) -> dict[str, Any]:
    """The reply's object. Of one that the token cap cut off, the values that are complete."""
    try:
        is_cut = stopped_for(output) == "max_tokens"
        reply = from_json(without_thinking(output.completion), allow_partial=is_cut)
    except ValueError:
        return {}
    return reply if isinstance(reply, dict) else {}


def _label(reply: object, options: ShownScale) -> str | None:
    # Anthropic's models may change the case of a value.
    answer = str(reply.get("answer", "")).casefold() if isinstance(reply, dict) else None
    return next((label for label in options.raw if label.casefold() == answer), None)


def _refuse_if_whole(output: ModelOutput) -> None:
    """A reply that breaks the schema, and was neither cut off nor filtered, shows it is unused."""
    text = without_thinking(output.completion)
    if text and stopped_for(output) not in ("max_tokens", "content_filter"):
        raise InputError(
            f"{output.model} ignored the response schema, which readout=schema needs, and replied "
            f"{text[:80]!r}; use readout=text."
        )


def orders(session: Session, item: Item) -> list[ShownScale]:
    """The options as listed and reversed. Their raw values are their places in the item."""
    texts = tuple(option.text for option in item.options)
    scale = replace(session.scale, options=texts, labels="letters")
    places = range(1, len(texts) + 1)
    return [ShownScale.of(scale, places), ShownScale.of(scale, places[::-1])]


def read_points(
    reader: Callable[[ShownScale, ModelOutput], ItemReading],
    item: Item,
    shown: ShownScale,
    output: ModelOutput,
) -> list[ItemReading]:
    """For each of the item's traits, the reply's points."""
    options = {label: item.options[place - 1] for label, place in shown.raw.items()}
    readings = []
    for trait in item.traits:
        points: dict[str, Any] = {
            label: each.points * (each.trait == trait) for label, each in options.items()
        }
        readings.append(reader(replace(shown, raw=points), output))
    return readings


def both_orders(replies: Sequence[Reply[list[ItemReading]]], nth: int) -> tuple[ItemReading, Usage]:
    """The mean of both orders on the item's nth trait. One order alone would carry its bias."""
    first, second = (reply.value[nth] for reply in replies)
    counts = {
        name: [getattr(reply.usage, name) for reply in replies] for name in Usage.model_fields
    }
    # The calls serve all of the item's traits, so they are booked once, on the first.
    totals: dict[str, Any] = {n: None if None in own else sum(own) for n, own in counts.items()}
    usage = Usage() if nth else Usage(**totals)
    if first.raw is None or second.raw is None:
        return ItemReading(missing=first.missing or second.missing), usage
    return ItemReading(first.label, (first.raw + second.raw) / 2, mass=first.mass), usage
