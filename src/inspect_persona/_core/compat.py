"""Every use of a private part of Inspect. A newer Inspect may move or drop any of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from io import BytesIO
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile

from inspect_ai.event import Event
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput
from inspect_ai.solver import TaskState


def _lacking(part: str) -> ImportError:
    return ImportError(
        f"inspect-persona needs {part}, which inspect-ai {version('inspect-ai')} lacks; upgrade "
        "inspect-persona, or install inspect-ai==0.3.298."
    )


def _private(module: str, name: str) -> Any:
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise _lacking(f"{module}.{name}") from error


# Inspect prints this error without a traceback.
if TYPE_CHECKING:
    from inspect_ai._util.error import PrerequisiteError as PrerequisiteError
else:
    PrerequisiteError = _private("inspect_ai._util.error", "PrerequisiteError")


# The public decorators would tag what a stand-in returns with the stand-in's own metrics.
registry = _private("inspect_ai._util", "registry")


def active_generate_config() -> GenerateConfig:
    """The settings that the user gave to the running eval."""
    config: GenerateConfig = _private(
        "inspect_ai.model._generate_config", "active_generate_config"
    )()
    return config


def parse_cli_args(arguments: Sequence[str]) -> dict[str, Any]:
    """Read `NAME=VALUE` arguments as `inspect eval` reads those of `-T` and `-M`."""
    return dict(_private("inspect_ai._util.config", "parse_cli_args")(list(arguments)))


def set_messages(state: TaskState, messages: Sequence[ChatMessage]) -> None:
    """Replace a sample's messages without counting them against its message limit."""
    if not isinstance(state.messages, list):
        raise _lacking("TaskState.messages to be a list")
    list.__init__(state.messages, messages)


def omit_changes_of_solver() -> None:
    """Keep what the running solver changed in its sample out of the transcript.

    Those two events only repeat the sample's messages and store, and Inspect logs the store's
    changes once more when all solvers are done. With a newer Inspect that lacks this part, the
    events stay, since that costs only time.
    """
    events = transcript()
    if (add_event := getattr(events, "_event", None)) is None:
        return

    def add_until_span_ends(event: Event) -> None:
        if event.event == "span_end":
            vars(events)["_event"] = add_event
        if event.event not in ("state", "store"):
            add_event(event)

    vars(events)["_event"] = add_until_span_ends


def replace_generate(api: ModelAPI, generate: Callable[..., Any]) -> None:
    """Stand in for a provider's `generate`, since Inspect has no hook before it logs a result."""
    if not hasattr(api, "__dict__"):
        raise _lacking("ModelAPI.generate to be replaceable")
    vars(api)["generate"] = generate


@contextmanager
def replaced_cache_storage(
    get: Callable[[str], ModelOutput | None], put: Callable[[str, ModelOutput], bool]
) -> Iterator[None]:
    """Have Inspect keep cached outputs through two functions of their keys.

    What they do not find or do not keep is left to Inspect's own files. So is everything, should a
    newer Inspect lack these parts, since that costs only disk space.
    """
    names = vars(import_module("inspect_ai.model._model"))
    wanted: list[str] = ["cache_fetch", "cache_store"]
    own = {name: names[name] for name in wanted if name in names}

    def fetch(entry: Any) -> Any:
        return get(entry.key) or own["cache_fetch"](entry)

    def store(entry: Any, output: ModelOutput) -> Any:
        return put(entry.key, output) or own["cache_store"](entry, output)

    if len(own) == len(wanted):
        names.update(cache_fetch=fetch, cache_store=store)
    try:
        yield
    finally:
        names.update(own)


def stored_samples(location: str) -> Iterator[bytes]:
    """The JSON of each sample in an `.eval` log, which may be remote."""
    with _private("inspect_ai._util.file", "file")(location, "rb") as stream:
        # One download, where the archive's own reads would each be a request.
        source = BytesIO(stream.read()) if "://" in location else stream
        with ZipFile(source) as archive:
            # A sample that was logged again has two members of one name, and the last counts.
            for name in dict.fromkeys(archive.namelist()):
                if name.startswith("samples/") and name.endswith(".json"):
                    yield archive.read(name)
