"""What an output says beside its text: who wrote it, why it stopped, and what it cost."""

import re
from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ChatMessage, Logprob, Model, ModelOutput, ModelUsage, TopLogprob

from inspect_persona._core.records import Usage
from inspect_persona.replies import Reading

# What follows a model's name in that of a snapshot or a route: a date, a version or a tag.
_SNAPSHOT = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d\d-\d\d|\d{8}|\d{4}|0\d\d|latest))?(:.*)?$")
# Contexts are multiples of this, and none in use is smaller than twice this.
_CONTEXT_STEP = 1024
_NEAR_A_CONTEXT = 8
# The hosts behind a router count one conversation differently, by up to this much.
_JITTER_TOKENS = 64
_JITTER_SHARE = 0.02


def note(output: ModelOutput, name: str, value: object) -> None:
    """Add to an output's metadata, which the cache and every log keep."""
    output.metadata = (output.metadata or {}) | {name: value}


def noted(output: ModelOutput | None, name: str) -> Any:
    return ((output and output.metadata) or {}).get(name)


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


def restore_certain_token(model: Model, output: ModelOutput) -> None:
    """Inspect's provider for Gemini leaves out a token whose log probability is exactly 0."""
    if output.empty or not str(model).startswith("google/"):
        return
    if (logprobs := output.choices[0].logprobs) is not None:
        text, tokens = output.completion, logprobs.content
        if certain := text[: max(text.find(tokens[0].token), 0)] if tokens else text:
            alone = [TopLogprob(token=certain, logprob=0.0)]
            tokens.insert(0, Logprob(token=certain, logprob=0.0, top_logprobs=alone))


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


def context_tokens(output: ModelOutput) -> int:
    """The length of a call's prompt, or 0. Its usage may be the sum of several requests."""
    return output.input_context_tokens or (input_tokens(output.usage) if output.usage else 0)


def input_tokens(usage: ModelUsage) -> int:
    cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    return usage.input_tokens + cached


def _output_tokens(usage: ModelUsage) -> int:
    """With the reasoning, which some compatible servers count in the total alone."""
    with_reasoning = usage.output_tokens + (usage.reasoning_tokens or 0)
    apart = usage.total_tokens == input_tokens(usage) + with_reasoning
    return with_reasoning if apart else usage.output_tokens


class CutDetector:
    """Notices from its token counts that a server drops old messages without a word.

    It follows one growing conversation, in which every added word is at least one more token.
    """

    def __init__(self) -> None:
        self._earlier: Sequence[ChatMessage] = ()
        self._counted = 0
        # This keeps growing when the counts stall, so that small losses add up.
        self._at_least = 0
        self._counts_jitter = False

    def was_cut(self, messages: Sequence[ChatMessage], tokens: int) -> bool:
        expected = self._fewest_tokens(messages)
        if not 0 < tokens < expected or max(tokens, self._counted) < _CONTEXT_STEP:
            return False
        # A count that has been exact, and now stalls at the size of a context, is no jitter.
        is_full = tokens >= self._counted and -tokens % _CONTEXT_STEP <= _NEAR_A_CONTEXT
        jitter = _JITTER_TOKENS + _JITTER_SHARE * expected
        return (is_full and not self._counts_jitter) or expected - tokens > jitter

    def note(self, messages: Sequence[ChatMessage], tokens: int) -> None:
        expected = self._fewest_tokens(messages)
        self._counts_jitter |= tokens < expected
        self._earlier, self._counted, self._at_least = messages, tokens, max(tokens, expected)

    def _fewest_tokens(self, messages: Sequence[ChatMessage]) -> int:
        earlier, at_least = self._earlier, self._at_least
        if len(earlier) >= len(messages) or not all(map(_same, earlier, messages)):
            earlier, at_least = (), 0
        return at_least + sum(len(each.text.split()) for each in messages[len(earlier) :])


def _same(first: ChatMessage, second: ChatMessage) -> bool:
    return first is second or first.content == second.content
