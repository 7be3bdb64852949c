"""What passes between the provider and the thread that runs the model."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Literal

from inspect_ai.model import Logprob, StopReason
from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from inspect_persona._core.reservation import Reservation


class ModelArgs(BaseModel):
    """The `-M` arguments. None leaves the choice to the hardware or to the model."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    device: str | None = None
    # In 16 bits, the calls that happen to share a batch can change each other's answers.
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    cache_gb: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    batch_size: int = Field(default=64, ge=1)
    revision: str | None = None
    enable_thinking: bool | None = None


class Request(BaseModel):
    """One call, with every default filled in. The log shows it as the raw request."""

    messages: list[dict[str, str]] = Field(min_length=1)
    max_tokens: int = Field(ge=1)
    temperature: float = Field(ge=0, allow_inf_nan=False)
    top_p: float | None = Field(default=None, ge=0, le=1)
    top_k: int | None = Field(default=None, ge=1)
    seed: int | None = None
    stop_seqs: list[str] = []
    logprobs: bool = False
    top_logprobs: int = Field(default=0, ge=0)
    reservation: InstanceOf[Reservation] | None = Field(default=None, exclude=True)


@dataclass(frozen=True)
class Reply:
    text: str
    stop_reason: StopReason
    prompt_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    logprobs: list[Logprob] = field(default_factory=list)
    has_thought: bool = False
    """Whether the chat template or a special token marks a part of the text as thinking."""
    error: str | None = None
    hardware: dict[str, str] = field(default_factory=dict)


Inbox = SimpleQueue[tuple[Request, Future[Reply]]]


def settle(future: Future[Reply], outcome: Reply | Exception) -> None:
    """Hand over the outcome, unless the caller has gone."""
    with suppress(InvalidStateError):
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
