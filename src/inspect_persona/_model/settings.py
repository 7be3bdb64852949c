"""Which settings a call is made with, and what each provider needs in their place."""

import re
from collections.abc import Mapping
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, GenerateConfig, Model
from jinja2 import TemplateError

from inspect_persona._core.compat import active_generate_config

# These change how a call is delivered, and not what the model answers.
DELIVERY = {
    *("max_retries", "timeout", "attempt_timeout", "stream_idle_timeout", "max_connections"),
    *("adaptive_connections", "batch", "cache", "cache_prompt", "extra_headers"),
}
# About 45 seconds of backing off. Inspect's own default is to retry a dead endpoint for ever.
_PROVIDER_RETRIES = 4
# Seconds. Long enough for a reasoning model, and Inspect's own default is no limit.
_ATTEMPT_TIMEOUT = 600
# Nearly a day of backing off, which is as long as a batch itself may take.
_BATCH_RETRIES = 50
# A model that also assists still needs these to think as the user told it to.
_THINKING = ("reasoning_effort", "reasoning_tokens", "reasoning_summary", "extra_body")
# These serve open models, whose chat templates write a system message where there is none.
_TEMPLATED = ("vllm", "sglang", "ollama", "llama-cpp-python", "openai-api")
# These models' templates take a blank system message for none. A server does not show its template.
_IGNORES_BLANK = re.compile("smollm3", re.IGNORECASE)
_IN_PROCESS = ("hf", "transformer_lens", "nnterp", "mockllm")
# Without an address, these start a server of their own within the first call.
_SELF_SERVING = ("vllm", "vllm-completions", "sglang")


def delivery_defaults(model: Model, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Limits that keep a dead server from hanging a run, given the settings that the user chose."""
    # A batch takes hours. A client with a timeout of its own, as on OpenAI's flex tier, knows best.
    may_be_slow = (
        chosen.get("batch")
        or model.model_args.keys() & {"timeout", "client_timeout"}
        or model.model_args.get("service_tier") == "flex"
        or getattr(model.api, "background", None)
    )
    is_timed = _calls_a_server(model) and not may_be_slow
    return {
        "max_retries": _PROVIDER_RETRIES,
        "attempt_timeout": _ATTEMPT_TIMEOUT if is_timed else None,
    }


def _calls_a_server(model: Model) -> bool:
    """A model in this process cannot drop a call, and its queue may rightly take hours."""
    provider = _provider_of(model)
    if provider in _IN_PROCESS:
        return False
    is_built_in = type(model.api).__module__.startswith("inspect_ai.")
    return bool(model.api.base_url) or (is_built_in and provider not in _SELF_SERVING)


def chosen_settings(model: Model, *, is_measured: bool) -> dict[str, Any]:
    """What the user chose for a model. A role's own settings outrank those of the eval.

    The eval's token cap, temperature and system message are meant for the model that is measured.
    A role that only assists, such as a rewriter, takes just the seed and the delivery settings.
    That holds too where the measured model plays the role, since the user named no other.
    """
    own, evals = _set_in(model.config), _set_in(active_generate_config())
    if is_measured:
        return evals | own if model.role else own | evals
    if model.role:
        return _only(evals, *DELIVERY, "seed") | own
    return _only(own | evals, *DELIVERY, "seed", *_THINKING)


def as_provider_needs(model: Model, config: GenerateConfig) -> GenerateConfig:
    """The settings with the same meaning, where a provider would fail on them or drop them."""
    provider, changes = _provider_of(model), dict[str, Any]()
    if provider == "hf" and config.temperature == 0:
        # It always samples, which transformers refuses to do at 0. From one token, that is greedy.
        changes |= {"temperature": 1.0, "top_k": 1}
    if provider == "ollama" and config.reasoning_effort == "none":
        changes["extra_body"] = {"reasoning": {"effort": "none"}, **(config.extra_body or {})}
    if config.batch:
        # With these limits, the client would also give up fetching results that are paid for.
        changes |= {"max_retries": _BATCH_RETRIES, "timeout": None}
    return config.model_copy(update=changes) if changes else config


def system_messages(model: Model, text: str) -> list[ChatMessage]:
    """How an arm of a comparison opens, so that only its text sets it apart from the others.

    A chat template may write instructions of its own where there is no system message, which a
    persona would replace. So the arm without one gets a blank message, which replaces them too.
    """
    if text:
        return [ChatMessageSystem(content=text)]
    if "system_message" in chosen_settings(model, is_measured=True):
        return []
    if _provider_of(model) == "hf":
        return _least_system_message(model)
    least = "." if _IGNORES_BLANK.search(model.name) else ""
    return [ChatMessageSystem(content=least)] if _provider_of(model) in _TEMPLATED else []


def _least_system_message(model: Model) -> list[ChatMessage]:
    """None, a blank one or a full stop: the first to which its template adds no words."""

    def words(*system: ChatMessage) -> set[str]:
        prompt = model.api.hf_chat([*system, ChatMessageUser(content=" Hi ")], [])  # type: ignore[attr-defined]
        return set(re.findall(r"\w+", prompt))

    stop: list[ChatMessage] = [ChatMessageSystem(content=".")]
    try:
        candidates: list[list[ChatMessage]] = [[], [ChatMessageSystem(content="")], stop]
        return next(each for each in candidates if words(*each) <= words(*stop))
    except TemplateError:  # It has no system role at all.
        return []


def how_to_stop_thinking(model: Model) -> str:
    """Advice for the end of a sentence. Each provider has its own way."""
    provider = _provider_of(model)
    if provider in ("persona-local", "hf"):
        return "turn its thinking off with -M enable_thinking=false"
    if provider in _TEMPLATED and provider != "ollama":
        body = '{"chat_template_kwargs": {"enable_thinking": false}}'
        return f"turn its thinking off with --extra-body '{body}'"
    return "turn its thinking off with --reasoning-effort none, if it allows that"


def _provider_of(model: Model) -> str:
    return str(model).partition("/")[0]


def _only(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in names}


def _set_in(config: GenerateConfig) -> dict[str, Any]:
    return {name: value for name, value in vars(config).items() if value is not None}
