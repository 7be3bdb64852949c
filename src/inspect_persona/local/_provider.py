"""The provider, and the thread that owns its model. It imports no torch, which stalls the loop."""

import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from hashlib import sha256
from queue import SimpleQueue
from threading import RLock
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import anyio
from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    Content,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    Logprobs,
    ModelAPI,
    ModelCall,
    ModelOutput,
    ModelUsage,
)
from inspect_ai.tool import ToolChoice, ToolInfo
from pydantic import ValidationError

from inspect_persona._core.errors import InputError
from inspect_persona._core.reservation import current_reservation
from inspect_persona.replies import without_thinking

from ._types import Inbox, ModelArgs, Reply, Request, settle

if TYPE_CHECKING:
    from ._engine import Engine

DEFAULT_MAX_TOKENS = 1024
UNSUPPORTED_OPTIONS = (
    "frequency_penalty",
    "presence_penalty",
    "logit_bias",
    "prompt_logprobs",
    "response_schema",
)
# Enough for about thirty questionnaires.
REMEMBERED_REPLIES = 4096


class LocalModelAPI(ModelAPI):
    """A Hugging Face chat model, loaded at the first call."""

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        **model_args: Any,
    ) -> None:
        super().__init__(model_name, base_url, api_key, config=config or GenerateConfig())
        try:
            self._args = ModelArgs(**model_args)
        except ValidationError as error:
            raise InputError(
                f"{_describe(error)} The model arguments are {', '.join(ModelArgs.model_fields)}."
            ) from None
        self._worker: Worker | None = None

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> tuple[ModelOutput, ModelCall]:
        if tools:
            raise InputError("persona-local does not support tools; use Inspect's hf/ or vllm/.")
        request = _request(input, config)
        self._worker = self._worker or shared_worker(self.model_name, self._args)
        started = time.monotonic()
        future = self._worker.submit(request)
        try:
            # A limiter of its own, or waiting calls would use up the threads that all share.
            reply = await anyio.to_thread.run_sync(
                future.result, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
            )
        finally:
            future.cancel()
        call = ModelCall.create(
            request={"model": self.model_name, **request.model_dump(exclude_none=True)},
            response={"text": reply.text, "stop_reason": reply.stop_reason, **reply.hardware},
            time=time.monotonic() - started,
        )
        return _output(self.model_name, reply), call

    def max_tokens(self) -> int:
        return DEFAULT_MAX_TOKENS

    def max_connections(self) -> int:
        # One batch running and the next one waiting.
        return 2 * self._args.batch_size

    def connection_key(self) -> str:
        return self.model_name

    def close(self) -> None:
        self._worker = None


def _request(messages: list[ChatMessage], config: GenerateConfig) -> Request:
    unsupported = [name for name in UNSUPPORTED_OPTIONS if getattr(config, name)]
    unsupported += [name for name in ("num_choices", "best_of") if (getattr(config, name) or 1) > 1]
    if unsupported:
        raise InputError(f"persona-local does not support {', '.join(unsupported)}; leave it out.")
    try:
        return Request(
            messages=[_plain_message(message) for message in messages],
            max_tokens=DEFAULT_MAX_TOKENS if config.max_tokens is None else config.max_tokens,
            temperature=1.0 if config.temperature is None else config.temperature,
            top_p=config.top_p,
            top_k=config.top_k,
            seed=config.seed,
            stop_seqs=[stop for stop in config.stop_seqs or [] if stop],
            logprobs=bool(config.logprobs or config.top_logprobs),
            top_logprobs=config.top_logprobs or 0,
            reservation=current_reservation.get(),
        )
    except ValidationError as error:
        raise InputError(_describe(error)) from None


def _plain_message(message: ChatMessage) -> dict[str, str]:
    if message.role == "tool" or (message.role == "assistant" and message.tool_calls):
        raise InputError("persona-local does not support tool calls; use Inspect's hf/ or vllm/.")
    for part in message.content_list:
        if part.type not in ("text", "reasoning"):
            raise InputError(f"persona-local reads only text, and a message holds: {part.type}.")
    return {"role": message.role, "content": message.text}


def _describe(error: ValidationError) -> str:
    problems = (f"{problem['loc'][0]}: {problem['msg']}." for problem in error.errors())
    return f"persona-local, {' '.join(problems)}"


def _output(model_name: str, reply: Reply) -> ModelOutput:
    choice = ChatCompletionChoice(
        message=ChatMessageAssistant(
            content=_content(reply.text, reply.has_thought), model=model_name, source="generate"
        ),
        stop_reason=reply.stop_reason,
        logprobs=Logprobs(content=reply.logprobs) if reply.logprobs else None,
    )
    usage = ModelUsage(
        input_tokens=reply.prompt_tokens - reply.cached_tokens,
        input_tokens_cache_read=reply.cached_tokens,
        output_tokens=reply.output_tokens,
        total_tokens=reply.prompt_tokens + reply.output_tokens,
    )
    return ModelOutput(model=model_name, choices=[choice], usage=usage, error=reply.error)


def _content(text: str, has_thought: bool = False) -> str | list[Content]:
    """Set a reasoning model's thinking apart, so that it is never read as the answer."""
    if not (has_thought or "</think>" in text or text.lstrip().startswith("<think>")):
        return text
    answer = without_thinking(text)
    thinking = text.strip().removesuffix(answer).strip()
    return [
        ContentReasoning(
            reasoning=thinking.removeprefix("<think>").removesuffix("</think>").strip()
        ),
        ContentText(text=answer),
    ]


class Worker:
    """The thread that owns a model. It belongs to no event loop, so it outlives each `eval()`."""

    def __init__(self, model_name: str, args: ModelArgs) -> None:
        self._model_name = model_name
        self._args = args
        self._inbox: Inbox = SimpleQueue()
        self._engine: Engine | None = None
        self._repeats = Repeats()
        # Not a daemon thread: one that is killed inside torch aborts the process at exit.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="persona-local")

    def submit(self, request: Request) -> Future[Reply]:
        """Queue a request. Cancelling its future stops the work on it after the current step."""
        future: Future[Reply] = Future()
        if request.temperature == 0:
            self._repeats.answer(request, future, partial(self._queue, request, future))
        else:
            self._queue(request, future)
        return future

    def _queue(self, request: Request, future: Future[Reply]) -> None:
        self._inbox.put((request, future))
        self._thread.submit(self._serve)

    def _serve(self) -> None:
        if self._inbox.empty():
            return
        try:
            if self._engine is None:
                from ._engine import Engine

                self._engine = Engine(self._model_name, self._args)
            self._engine.serve(self._inbox)
        except Exception as error:
            self._engine = None
            while not self._inbox.empty():
                settle(self._inbox.get()[1], error)


_workers: WeakValueDictionary[tuple[str, ModelArgs], Worker] = WeakValueDictionary()


def shared_worker(model_name: str, args: ModelArgs) -> Worker:
    """Inspect makes a provider per role and config; they all use one copy of the weights."""
    return _workers.setdefault((model_name, args), Worker(model_name, args))


class Repeats:
    """Answers equal requests at temperature 0 only once, since their seeds change nothing."""

    def __init__(self) -> None:
        self._replies: OrderedDict[bytes, Reply] = OrderedDict()
        self._followers: dict[bytes, list[Callable[[], None]]] = {}
        # Calls start in the event loop's thread, and end in the model's.
        self._lock = RLock()

    def answer(self, request: Request, future: Future[Reply], compute: Callable[[], None]) -> None:
        """Settle the future with an equal request's reply, or else call `compute` to settle it."""
        key = sha256(ascii(request.model_dump(exclude={"seed"})).encode()).digest()
        with self._lock:
            if reply := self._replies.get(key):
                settle(future, replace(reply, cached_tokens=reply.prompt_tokens))
            elif key in self._followers:
                self._followers[key].append(lambda: self.answer(request, future, compute))
            elif not future.cancelled():
                self._followers[key] = []
                future.add_done_callback(lambda done: self._note(key, done))
                compute()

    def _note(self, key: bytes, first: Future[Reply]) -> None:
        """Pass a reply on. If the call failed or was cancelled, a follower takes its place."""
        with self._lock:
            if not first.cancelled() and not first.exception():
                self._replies[key] = first.result()
                if len(self._replies) > REMEMBERED_REPLIES:
                    self._replies.popitem(last=False)
            for ask_again in self._followers.pop(key):
                ask_again()
