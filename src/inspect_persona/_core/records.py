"""What the solvers write into a sample's store. Everything else is computed from these.

Stored logs must keep opening, so a new field has a default that is true of older records. Any other
change raises `FORMAT_VERSION`, and has its step in `_logs/upgrades.py`.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from inspect_ai.model import Model, get_model
from inspect_ai.solver import TaskState
from pydantic import BaseModel, ConfigDict

from inspect_persona._core.errors import InputError

FORMAT_VERSION = 3
# In the metadata of our tasks' samples: their `kind` of task, `settings` and `plan`. A log's header
# would not do, since a task can be renamed, and a retry keeps the header of the run before it.
DESIGN_KEY = "inspect_persona"
# In a sample's store: the address of the model's server, or "" for its provider's own. A log's
# header lacks an address that came from an environment variable.
ADDRESS_KEY = "inspect_persona:address"
_PROVIDERS_OWN = ("api.openai.com/v1", "api.anthropic.com")
# The two kinds of record that several features share.
SESSION_KEY, DEBATE_KEY = "inspect_persona:session", "inspect_persona:debate"


class Part(BaseModel):
    # A run uses few of the kinds of record, so schemas are built on first use.
    model_config = ConfigDict(defer_build=True)


class Record(Part):
    """What one solver did in one sample. A subclass with a `KEY` is found in logs by that key."""

    KEY: ClassVar[str]
    KINDS: ClassVar[dict[str, type["Record"]]] = {}
    # Whether a record that an error or a limit cut short still enters the tables.
    COUNTS_UNFINISHED: ClassVar[bool] = True

    version: int = FORMAT_VERSION
    epoch: int

    def __init_subclass__(cls) -> None:
        if "KEY" in vars(cls):
            Record.KINDS[cls.KEY] = cls

    @property
    def finished(self) -> bool:
        """Whether its solver reached the end."""
        raise NotImplementedError

    @property
    def all_sessions(self) -> list[Any]:
        """The records of the questionnaire sessions within it."""
        return []

    @property
    def temperature_dropped(self) -> bool:
        """Whether the provider left the temperature out of any of its requests."""
        return any(session.temperature_sent is False for session in self.all_sessions)

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """The name of its condition, and the settings that it adds to those of its task."""
        raise NotImplementedError

    @classmethod
    def keys_in(cls, store: Iterable[str]) -> list[str]:
        """The keys of this kind's records in a sample's store, the earliest first."""
        own = [key for key in store if key.partition("#")[0] == cls.KEY]
        return sorted(own, key=lambda key: int(key.partition("#")[2] or 1))

    def save(self, state: TaskState) -> None:
        """Add it to a sample's store. A second record of one kind goes under `KEY#2`."""
        earlier = len(self.keys_in(state.store.keys()))
        state.store.set(f"{self.KEY}#{earlier + 1}" if earlier else self.KEY, self.model_dump())
        state.store.set(ADDRESS_KEY, address_of(get_model()))

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> Self:
        if data.get("version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError(
                f"This record has format version {data['version']}, and this release reads up to "
                f"version {FORMAT_VERSION}; upgrade inspect-persona."
            )
        return cls.model_validate(data)


def address_of(model: Model) -> str:
    """Where a model's server is, or "" if it is its provider's own or Inspect has started it."""
    # Where Inspect starts these servers itself, each run gets another port.
    may_be_new = str(model).startswith(("vllm", "sglang")) and not model.explicit_base_url
    is_new = may_be_new and urlsplit(model.api.base_url or "").hostname == "localhost"
    # For OpenAI and Anthropic, only the client knows an address that a variable gave.
    of_client = getattr(getattr(model.api, "client", None), "base_url", "")
    address = address_in(model.api.base_url or str(of_client))
    return "" if is_new or address in _PROVIDERS_OWN else address


def address_in(url: str | None) -> str:
    """Without the login and the query, which may hold a key."""
    parts = urlsplit(url or "")
    return parts.netloc.rpartition("@")[2] + parts.path.rstrip("/")


class Usage(Part):
    """The cost of one answer, format retries included. None where the provider gave no count."""

    attempts: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    reasoning_tokens: int | None = 0
