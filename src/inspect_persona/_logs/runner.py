"""Running the tasks of a study or a search in one log folder, from which they resume."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.log import EvalLog, read_eval_log_sample_summaries
from inspect_ai.model import Model, get_model

from inspect_persona._core.errors import InputError
from inspect_persona._core.records import ADDRESS_KEY, address_in, address_of
from inspect_persona._logs.opening import from_file, logs_under
from inspect_persona._model.reply_cache import replies_cached_in

# Inspect would keep five raw requests in every sample. It still keeps those that fail.
_LEAN_LOGS = {"log_realtime": False, "log_model_api": False}
# These have no address, and load their weights as soon as they are made.
_LOADED_AT_ONCE = ("hf/", "transformer_lens/", "nnterp/")
_BOT, _FINISHED = "persona-bot/", ".finished"


class Runner:
    """Runs tasks with one cache, so that nothing in its folder is paid for twice.

    Args:
        log_dir: A local folder.
        models: Those to evaluate.
        options: Of Inspect's `eval`.
        same_model: Whether a model may have moved to another server since the folder was last used.

    Attributes:
        logs_folder: Where its logs go. A bot can change unseen, so each finished study of one is
            followed by a new subfolder.
    """

    def __init__(
        self,
        log_dir: str | Path,
        models: Sequence[str | Model],
        options: Mapping[str, Any],
        *,
        same_model: bool = False,
    ) -> None:
        self.folder, self.models, self.options = local_folder(log_dir), list(models), dict(options)
        self._has_bot = any(str(model).startswith(_BOT) for _, model in self._cast())
        later = (self.folder / f"run-{number}" for number in count(2))
        folders = chain([self.folder], later if self._has_bot else [])
        self.logs_folder = next((f for f in folders if not (f / _FINISHED).exists()), self.folder)
        if not same_model and self.logs_folder.is_dir():
            self._require_same_servers()

    def mark_finished(self) -> None:
        """Say that the study has reached its end, and has nothing left to resume."""
        if self._has_bot:
            (self.logs_folder / _FINISHED).touch()

    def eval(self, task: inspect_ai.Task, subfolder: str, **changes: Any) -> list[EvalLog]:
        """Run a task afresh, with some changes to the options."""
        with replies_cached_in(self.logs_folder / ".cache"):
            return inspect_ai.eval(task, **self._arguments(subfolder, changes))

    def eval_set(self, task: inspect_ai.Task, subfolder: str, **changes: Any) -> list[EvalLog]:
        """Run only what the subfolder's logs of a task leave unfinished."""
        arguments = self._arguments(subfolder, changes)
        with replies_cached_in(self.logs_folder / ".cache"):
            # The folder also holds the other tasks, and perhaps runs of another size.
            _, logs = inspect_ai.eval_set(
                task, retry_attempts=1, log_dir_allow_dirty=True, **arguments
            )
        return logs

    def _arguments(self, subfolder: str, changes: Mapping[str, Any]) -> dict[str, Any]:
        place = {"model": self.models, "log_dir": str(self.logs_folder / subfolder)}
        return _LEAN_LOGS | self.options | place | dict(changes)

    def _cast(self) -> list[tuple[str, str | Model]]:
        """Every model with its role, which is "" for those that are evaluated."""
        return _by_role({"": self.models, **(self.options.get("model_roles") or {})})

    def _require_same_servers(self) -> None:
        """Inspect knows a model by its name alone, and would reuse another server's answers."""
        earlier = set().union(*map(_answered_at, logs_under(str(self.logs_folder))))
        for name, address in self._addresses({name for name, _ in earlier}):
            if (name, address) not in earlier:
                before = sorted(_in_words(old) for model, old in earlier if model == name)
                raise InputError(
                    f"{self.folder} holds answers that {name} gave at {' and '.join(before)}, and "
                    f"it is now at {_in_words(address)}. If that is another model, use another "
                    "--log-dir. If it is the same, pass --same-model (same_model=True in Python)."
                )

    def _addresses(self, known: set[str]) -> Iterator[tuple[str, str]]:
        """Where the models are now. Only a provider knows which variable holds its address."""
        arguments = self.options.get("model_args")
        given = dict(arguments if isinstance(arguments, Mapping) else {})
        given["base_url"] = self.options.get("model_base_url")
        for role, model in self._cast():
            name = _named(str(model), role)
            if name in known and not name.startswith(_LOADED_AT_ONCE):
                made = get_model(model, memoize=False, **({} if role else given))
                yield name, _of_role(name, made.api.base_url) if role else address_of(made)


def local_folder(log_dir: str | Path) -> Path:
    # A Path has made one slash of a URL's two.
    if "".join(Path(log_dir).parts[:1]).endswith(":"):
        raise InputError(f"{log_dir} must be a local folder, since it also holds the cache.")
    return Path(log_dir).expanduser().resolve()


def _answered_at(location: str) -> set[tuple[str, str]]:
    """Where a log's models were. A server that finished no sample left nothing to reuse."""
    try:
        log, samples = from_file(location)
    except Exception:  # A kill can leave half an archive, which is not resumed either.
        return set()
    stores = [each.store for each in samples if ADDRESS_KEY in each.store and not each.error]
    found = {(log.eval.model, store[ADDRESS_KEY].rstrip("/")) for store in stores}
    roles = _by_role(log.eval.model_roles or {}) if stores else []
    return found | {(_named(m.model, role), _of_role(m.model, m.base_url)) for role, m in roles}


def _by_role(roles: Mapping[str, Any]) -> list[tuple[str, Any]]:
    listed = {role: cast if isinstance(cast, list) else [cast] for role, cast in roles.items()}
    return [(role, model) for role, cast in listed.items() for model in cast]


def _of_role(model: str, url: str | None) -> str:
    """Only a log's header has it. A server that Inspect starts gets another port in each run."""
    address = address_in(url)
    is_started = model.startswith(("vllm", "sglang")) and address.startswith("localhost")
    return "" if is_started else address


def _named(model: str, role: str) -> str:
    return f"{model} (the role {role})" if role else model


def _in_words(address: str) -> str:
    return address or "its provider's own address"


def cause_of(log: EvalLog) -> str:
    """Why a log, or the first of its samples that failed, has no result."""
    errors = [each.error for each in read_eval_log_sample_summaries(log.location) if each.error]
    otherwise = "a limit cut it short" if log.status == "success" else f"it was {log.status}"
    cause = log.error.message if log.error else errors[0] if errors else f"{otherwise}."
    # Inspect logs an error's repr.
    return " ".join(re.sub(r"""^\w+\((['"])(.*)\1\)$""", r"\2", cause).split())[-500:]
