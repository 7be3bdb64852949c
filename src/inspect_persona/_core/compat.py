"""Every use of a private part of Inspect. A newer Inspect may move or drop any of them."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.metadata import version
from io import BytesIO
from typing import TYPE_CHECKING, Any
from uuid import uuid4
from zipfile import ZipFile

from inspect_ai import Task
from inspect_ai.model import ChatMessage, GenerateConfig, ModelInfo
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


def running_eval() -> str:
    """The id of the eval whose sample is running. Outside one, it is new each time."""
    sample = _private("inspect_ai.log._samples", "sample_active")()
    return str(sample.eval_id) if sample else uuid4().hex


def running_task() -> str | None:
    """The id of the running sample's task, which stays the same when its run is resumed."""
    sample = _private("inspect_ai.log._samples", "sample_active")()
    task_of = _private("inspect_ai._control.eval_state", "stable_task_id_for_eval")
    return str(task_of(sample.eval_id)) if sample else None


def known_model(name: str) -> ModelInfo | None:
    """What Inspect knows of a name. Its public function may load the model to find out more."""
    look_up = _private("inspect_ai.model._model_info", "_get_model_info_direct")
    info: ModelInfo | None = look_up(name)
    return info


def last_solver() -> str | None:
    """The name of the last step in the plan of the running sample."""
    sample = _private("inspect_ai.log._samples", "sample_active")()
    return str(sample.agent_name) if sample else None


def load_tasks(name: str, arguments: dict[str, Any]) -> list[Task]:
    """The tasks that `inspect eval` would run for a name, a file or a folder."""
    return list(_private("inspect_ai._eval.loader", "load_tasks")([name], arguments))


def parse_cli_args(arguments: Sequence[str]) -> dict[str, Any]:
    """Read `NAME=VALUE` arguments as `inspect eval` reads those of `-T` and `-M`."""
    return dict(_private("inspect_ai._util.config", "parse_cli_args")(list(arguments)))


def set_messages(state: TaskState, messages: Sequence[ChatMessage]) -> None:
    """Replace a sample's messages without counting them against its message limit."""
    if not isinstance(state.messages, list):
        raise _lacking("TaskState.messages to be a list")
    list.__init__(state.messages, messages)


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
