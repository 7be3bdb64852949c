"""What an output says beside its text: who wrote it, why it stopped, and what it cost."""

import re

from inspect_ai.model import Model, ModelOutput, ModelUsage

from inspect_persona._core.records import Usage
from inspect_persona.replies import Reading

# What follows a model's name in that of a snapshot or a route: a date, a version or a tag.
_SNAPSHOT = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d\d-\d\d|\d{8}|\d{4}|0\d\d|latest))?(:.*)?$")


def answered_by(model: Model, output: ModelOutput) -> str:
    """The model's own name, unless a fallback or a router answered with a different model."""
    if output.fallback:
        served = output.fallback.fallback_model
    elif model.api.served_model_usage(output):
        served = output.model
    else:
        # Other servers may call their one model anything, such as the path of its file.
        return str(model)
    asked, got = (_SNAPSHOT.sub("", n.lower().rpartition("/")[2]) for n in (model.name, served))
    return str(model) if asked == got else f"{str(model).partition('/')[0]}/{served}"


def mark_if_cut_off(output: ModelOutput, cap: int | None) -> None:
    """Mistral reports an ordinary stop even for a reply that used up its token cap."""
    is_spent = output.usage is not None and output.usage.output_tokens == cap
    if is_spent and not output.empty and output.stop_reason in ("stop", "unknown"):
        output.choices[0].stop_reason = "max_tokens"


def stopped_for(output: ModelOutput) -> str:
    if output.empty:
        return "unknown"
    # OpenAI marks a refusal in the message, and reports an ordinary stop.
    parts = output.message.content
    refused = not isinstance(parts, str) and any(getattr(part, "refusal", None) for part in parts)
    return "content_filter" if refused else output.stop_reason


def explained(reading: Reading, output: ModelOutput) -> Reading:
    """The reading, with the stop reason as its cause where that says more than the text."""
    if stopped_for(output) == "content_filter":
        # The text is then the filter's message or a fragment, and no answer.
        return Reading(None, "refusal")
    if reading.label is None and stopped_for(output) == "max_tokens":
        return Reading(None, "truncated")
    return reading


def usage_of(outputs: list[ModelOutput]) -> Usage:
    # Counted from the outputs, since a cache hit adds nothing to the log's own totals.
    counts = [output.usage for output in outputs if output.usage]
    if not counts:
        return Usage(
            attempts=len(outputs), input_tokens=None, output_tokens=None, reasoning_tokens=None
        )
    return Usage(
        attempts=len(outputs),
        input_tokens=sum(map(input_tokens, counts)),
        output_tokens=sum(map(_output_tokens, counts)),
        reasoning_tokens=sum(count.reasoning_tokens or 0 for count in counts),
    )


def input_tokens(usage: ModelUsage) -> int:
    cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    return usage.input_tokens + cached


def _output_tokens(usage: ModelUsage) -> int:
    """With the reasoning, which some compatible servers count in the total alone."""
    with_reasoning = usage.output_tokens + (usage.reasoning_tokens or 0)
    apart = usage.total_tokens == input_tokens(usage) + with_reasoning
    return with_reasoning if apart else usage.output_tokens
