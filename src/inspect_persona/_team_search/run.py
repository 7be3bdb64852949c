"""Running a search as Inspect logs, and resuming it from them."""

import inspect
import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import inspect_ai
import numpy as np
import pandas as pd
from inspect_ai.log import EvalLog, list_eval_logs, read_eval_log, read_eval_log_sample_summaries
from inspect_ai.model import CachePolicy, GenerateConfig, Model

from inspect_persona._core.console import say
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.personas import TeamSource
from inspect_persona._inputs.questions import Question
from inspect_persona._logs.reading import AnalysisWarning, Study, read_study
from inspect_persona._model.reply_cache import replies_cached_in
from inspect_persona._model.settings import DELIVERY
from inspect_persona._stats.estimates import Array, average
from inspect_persona._team_search.algorithm import Numbers, choose_finalist
from inspect_persona._team_search.ledger import Ledger
from inspect_persona._team_search.record import TOLERATED_FAILURES, SearchRecord
from inspect_persona._team_search.search import DEBATE_ARGUMENTS, Search, checked_search
from inspect_persona._team_search.section import verdict
from inspect_persona._team_search.tables import search_df, search_result_df
from inspect_persona._team_search.task import Entrant, Rung, rung_task, sample_id

logger = logging.getLogger(__name__)

# The search decides which samples run, and how often.
_OWN_OPTIONS = {"tasks", "solver", "cache", "epochs", "limit", "sample_id", "sample_shuffle"}
_OWN_OPTIONS |= {"log_samples", "fail_on_error", "retry_on_error", "kwargs"}
# Only one team at a time debates a question, so neighbouring samples hold this many different ones.
_QUESTIONS_AT_ONCE = 64


@dataclass(frozen=True)
class SearchResult:
    """What `search_teams` found. Printed, it is the verdict.

    Attributes:
        winner: The finalist, if it beat having no personas on the sealed questions. Else None.
        finalist: The names of the personas of the team that went to the confirmation.
        calls: The calls that were paid for, those before an interruption included.
        table: One row for each team tried, as `search_df` gives it.
        sealed: The finalist and its controls, as `search_result_df` gives them.
        team_file: The finalist, for the `team` of `team_debate`.
        logs: The paths of the search's logs.
    """

    winner: tuple[str, ...] | None
    finalist: tuple[str, ...]
    calls: int
    table: pd.DataFrame = field(repr=False)
    sealed: pd.DataFrame = field(repr=False)
    team_file: Path
    logs: list[str] = field(repr=False)

    def __str__(self) -> str:
        return "\n".join(verdict(self.sealed.to_dict("records")))


def search_teams(
    model: str | Model,
    *,
    budget: int,
    personas: TeamSource = None,
    size: int = 3,
    roles: str | Sequence[str] | None = None,
    log_dir: str | Path = "logs/search",
    **options: Any,
) -> SearchResult:
    """Search for the team of personas that debates best, and test it on sealed questions.

    Called again with the same arguments, it pays only for what is unfinished.

    Args:
        model: The model of every agent that has no role.
        budget: The most calls to make, format retries and the confirmation included.
        personas: Those to choose from, as a list or a team file. By default the 32 profiles.
        size: The agents in a team. A persona may take several seats.
        roles: Model roles, on each of which every persona may sit. Name their `model_roles`.
        log_dir: A local folder for the logs, the search's own cache and `finalist.yaml`.
        options: Arguments of `team_debate`, such as `dataset` and `rounds`, and of Inspect's
            `eval`, such as `model_base_url`.
    """
    arguments = {name: options.pop(name) for name in DEBATE_ARGUMENTS & options.keys()}
    run = SearchRun(
        checked_search(personas, roles, size, budget, arguments), model, log_dir, options
    )
    say(outline(run.search))
    return run.finish()


def outline(search: Search) -> str:
    design = search.design
    return (
        f"Searching {design.possible_teams:,} teams of {design.size} with at most "
        f"{search.budget:,} calls, at up to {design.debate_calls} a debate before retries. "
        f"{design.sealed:,} of {design.questions:,} questions are sealed."
    )


class SearchRun:
    """Plays a search's rungs. Its choices follow from its seed and its logs, so it can resume."""

    def __init__(
        self, search: Search, model: str | Model, log_dir: str | Path, options: Mapping[str, Any]
    ) -> None:
        if "://" in str(log_dir):
            raise InputError("log_dir must be a local folder, since it holds the search's cache.")
        _check_options(search, options)
        self.search, self.folder = search, Path(log_dir).expanduser().resolve()
        self._options = {"log_realtime": False, "log_model_api": False, **options, "model": model}
        self._name = fingerprint(
            *(search.members, search.settings, search.pool.checksum, len(search.questions)),
            _identity(model, options),
        )
        self._logs: dict[str, int] = {}
        self._records: dict[str, SearchRecord] = {}

    def finish(self) -> SearchResult:
        search, design = self.search, self.search.design
        if search.pool.note:
            logger.warning(search.pool.note)
        self._resume()
        team = search.team(choose_finalist(design, self._play).tolist()).rules.team
        searched = [record for record in self._records.values() if not record.part]
        made = [r.calls_made for r in searched if r.team == team.name and not r.missing]
        entrants = search.confirmation(team, average(made or [design.debate_calls]))
        sealed = search.questions[-design.sealed :]
        debates = [(each, question) for each in entrants for question in sealed]
        self._run(max(record.rung for record in searched) + 1, debates, design.budget)

        team_file = self.folder / "finalist.yaml"
        team_file.write_text(team.as_yaml(), encoding="utf-8")
        study = _read_quietly(list(self._logs))
        results, finalist = search_result_df(study), tuple(entrants[0].fields["members"])
        winner = finalist if results["winner"].any() else None
        return SearchResult(
            winner, finalist, self._spent(), search_df(study), results, team_file, list(self._logs)
        )

    def _resume(self) -> None:
        for info in list_eval_logs(str(self.folder)) if self.folder.is_dir() else []:
            try:
                metadata = read_eval_log(info, header_only=True).eval.metadata or {}
            except Exception:  # A kill can leave half an archive, whose calls the cache still has.
                continue
            if metadata.get("search") == self._name:
                self._logs[info.name.removeprefix("file://")] = metadata["rung"]
        self._load(list(self._logs))

    def _load(self, logs: list[str]) -> None:
        for condition in _read_quietly(logs).conditions:
            for record in condition.records(SearchRecord.KEY):
                self._records[sample_id(record.team, record.part, record.question)] = record

    def _spent(self) -> int:
        return sum(record.calls_paid for record in self._records.values())

    def _play(self, rung: int, teams: Numbers, questions: Numbers, most: int) -> tuple[Array, int]:
        listed = list(map(tuple, teams.tolist()))
        entrants = {team: self.search.team(team) for team in set(listed)}
        pairs = zip(listed, questions.tolist(), strict=True)
        ids = self._run(rung, [(entrants[t], self.search.questions[q]) for t, q in pairs], most)
        correct = [self._records[id].correct if id in self._records else None for id in ids]
        spent = sum(record.calls_paid for record in self._records.values() if record.rung <= rung)
        return np.array(correct, dtype=float), spent

    def _run(self, number: int, pairs: list[tuple[Entrant, Question]], ceiling: int) -> list[str]:
        """Run what is left of a rung, and give the ids of all its samples."""
        debates = {
            sample_id(team.fields["team"], team.fields["part"], question.id): (team, question)
            for team, question in pairs
        }
        places = {id: n for n, id in enumerate(dict.fromkeys(q.id for _, q in pairs))}
        teams = len({team.fields["team"] for team, _ in pairs})
        title = "Confirmation" if pairs[0][0].fields["part"] else f"Rung {number}"
        # Once a later rung has begun, a failed debate stays missing, or the shortlist could change.
        is_open = max(self._logs.values(), default=0) <= number
        left = self._unfinished(debates) if is_open else []
        state = f"{self._spent():,} of {self.search.budget:,} calls used" if left else "done before"
        say(f"{title}: {teams:,} teams, {len(debates):,} debates ({state})")
        if left:
            left.sort(key=lambda id: places[debates[id][1].id] // _QUESTIONS_AT_ONCE)
            ledger = Ledger(list(self._records.values()), ceiling, self.search.dearest)
            rung = Rung(self._name, number, self.search.settings, debates, ledger)
            with replies_cached_in(self.folder / ".cache"):
                logs = inspect_ai.eval(
                    rung_task(rung, self.search.pool, left),
                    log_dir=str(self.folder / f"rung-{number}"),
                    cache=CachePolicy(expiry=None),
                    **self._options,
                )
            if not logs or (log := logs[0]).status == "cancelled":
                raise KeyboardInterrupt
            self._logs[log.location] = number
            self._load([log.location])
            if len(self._unfinished(debates)) > TOLERATED_FAILURES * len(debates):
                raise InputError(f"{title} failed: {_cause(log)}\nRun the same again to resume.")
        return list(debates)

    def _unfinished(self, ids: Mapping[str, object]) -> list[str]:
        return [id for id in ids if id not in self._records or not self._records[id].finished]


def _check_options(search: Search, options: Mapping[str, Any]) -> None:
    known = {*inspect.signature(inspect_ai.eval).parameters, *GenerateConfig.model_fields}
    for name in sorted(options.keys() - (known - _OWN_OPTIONS)):
        raise InputError(
            f'A search does not take "{name}"; it takes Inspect\'s options for the model, and of '
            f"team_debate's: {', '.join(sorted(DEBATE_ARGUMENTS))}."
        )
    needed = {member.role for member in search.members if member.role}
    needed |= {"judge"} if search.rules.decision == "judge" else set()
    for role in sorted(needed - set(options.get("model_roles") or {})):
        raise InputError(f"The role {role} needs a model: pass --model-role {role}=MODEL.")


def _identity(model: object, options: Mapping[str, Any]) -> object:
    """What decides a model's answers. As with Inspect's own resuming, its address does not."""

    def described(each: object) -> object:
        if not isinstance(each, Model):
            return each
        return _identity(str(each), vars(each.config) | {"model_args": each.model_args})

    names = (GenerateConfig.model_fields.keys() - DELIVERY) & options.keys()
    arguments = options.get("model_args") or {}
    if isinstance(arguments, Mapping):
        arguments = sorted((name, value) for name, value in arguments.items() if name != "api_key")
    return (
        described(model),
        [(name, options[name]) for name in sorted(names) if options[name] is not None],
        arguments,
        sorted(
            (role, described(each)) for role, each in (options.get("model_roles") or {}).items()
        ),
    )


def _read_quietly(logs: list[str]) -> Study:
    """A rung that is still under way has gaps, which are no news."""
    with warnings.catch_warnings(action="ignore", category=AnalysisWarning):
        return read_study(logs)


def _cause(log: EvalLog) -> str:
    errors = [each.error for each in read_eval_log_sample_summaries(log.location) if each.error]
    cause = errors[0] if errors else log.error.message if log.error else "a limit cut it short."
    return " ".join(cause.split())[-500:]
