"""A search for the best team: its arguments, checked before any call, and its course."""

import inspect
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import Model
from pydantic import Field

from inspect_persona._core.arguments import Seed, checked, comma_list, validated
from inspect_persona._core.console import say
from inspect_persona._core.cost import Cost
from inspect_persona._core.errors import InputError
from inspect_persona._debate.rules import Rules, checked_rules, rule_arguments
from inspect_persona._debate.task import Count, cost_range, questions_for, sample_of, team_debate
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import MAX_AGENTS, Agent, Team, TeamSource, load_team
from inspect_persona._inputs.questions import Question, QuestionSet, draw
from inspect_persona._model.ask import most_calls
from inspect_persona._search.ledger import Ledger
from inspect_persona._search.race import Numbers
from inspect_persona._search.rungs import EVAL_OPTIONS, Rungs
from inspect_persona._stats.estimates import Array, average
from inspect_persona._team_search.algorithm import FEWEST_QUESTIONS, Design, choose_finalist
from inspect_persona._team_search.results import conclusion, search_df, search_result_df
from inspect_persona._team_search.task import (
    BASELINE,
    FINALIST,
    Rung,
    SearchRecord,
    member_name,
    planned,
    rung_task,
    trait_signs,
)

logger = logging.getLogger(__name__)

MAX_TEAMS = 400_000
_DEFAULTS = {name: each.default for name, each in inspect.signature(team_debate).parameters.items()}
# The arguments of `team_debate` that a search takes.
DEBATE_ARGUMENTS = _DEFAULTS.keys() - {"team", "agents", "runs", "_unknown"}


@dataclass(frozen=True)
class Search:
    """A checked search.

    Attributes:
        rules: Those of the team without personas.
        questions: In the order of their use, so the sealed ones are the last.
        budget: The user's. That of the `design` is lower by the `dearest` debate.
        options: Those for Inspect's `eval`.
    """

    members: Sequence[Agent]
    rules: Rules
    pool: QuestionSet
    questions: Sequence[Question]
    design: Design
    budget: int
    dearest: int
    options: Mapping[str, Any]

    @property
    def outline(self) -> str:
        design = self.design
        return (
            f"Searching {design.possible_teams:,} teams of {design.size} with at most "
            f"{self.budget:,} calls, at up to {design.debate_calls} a debate before retries. "
            f"{design.sealed:,} of {design.questions:,} questions are sealed."
        )

    @property
    def settings(self) -> dict[str, Any]:
        sizes = {"personas": len(self.members), "possible_teams": self.design.possible_teams}
        return self.rules.settings | sizes | {"budget": self.budget, "sealed": self.design.sealed}

    @property
    def cost(self) -> Cost:
        """The whole budget, in calls as long as those of the team `different`."""
        rules = replace(self.rules, team=load_team("different").sized(self.design.size))
        most = cost_range(rules, [sample_of(q, run=1) for q in self.questions[:200]], None)[1]
        return Cost(*(round(count * self.budget / most.calls) for count in vars(most).values()))

    def team(self, members: Sequence[int]) -> Rules:
        agents = tuple(self.members[member] for member in members)
        team = Team(",".join(map(member_name, agents)), agents)
        return replace(self.rules, team=team)

    def confirmation(self, finalist: Team, calls: float) -> dict[str, Rules]:
        """The finalist and its controls, which sit on its models so that only personas differ."""

        def control(name: str) -> Rules:
            seats = zip(
                load_team(name).sized(self.design.size).agents, finalist.agents, strict=True
            )
            agents = tuple(replace(agent, role=own.role) for agent, own in seats)
            return replace(self.rules, team=Team(name, agents))

        voters = min(max(round(calls), 1), self.design.debate_calls, MAX_AGENTS)
        vote = replace(
            self.rules,
            team=replace(control("none").team.sized(voters), name=f"vote of {voters}"),
            rounds=0,
            decision="majority",
            protocol="thesis",
            topology="all",
            stop="never",
        )
        controls = {name: control(name) for name in (BASELINE, "different")}
        return {FINALIST: replace(self.rules, team=finalist), **controls, "vote": vote}


@checked
def checked_search(
    personas: TeamSource,
    roles: str | Sequence[str] | None,
    size: Annotated[int, Field(ge=1, le=MAX_AGENTS)],
    budget: Annotated[int, Field(ge=0, le=10**9)],
    options: Mapping[str, Any],
) -> Search:
    """The search from the arguments of `search_teams`."""
    members, given = _members(personas, roles), _DEFAULTS | dict(options)
    seed = validated("seed", given["seed"], Seed)
    pool = questions_for(given["dataset"], given["subjects"], given["answers"], seed)
    own = {"team": "none", "agents": size, "answers": given["answers"] or pool.answers}
    rules = checked_rules(**rule_arguments(given, **own))
    if rules.answers == "open":
        raise InputError("A search needs right answers to score teams by; use another dataset.")
    count = validated("questions", given["questions"], Count | None) or len(pool.questions)
    # Reversed, so that searches of any budget seal the same end of the draw.
    questions = draw(pool, count, seed, run=0)[::-1]
    if len(questions) < FEWEST_QUESTIONS:
        raise InputError(
            f"A search needs {FEWEST_QUESTIONS} questions, so that some can be sealed, and has "
            f"{len(questions)} of {pool.name}; give it more."
        )
    # With probes, the dearest team has personas and a model for each seat.
    agents = load_team("different").sized(size).agents
    cast = tuple(replace(agent, role=str(seat)) for seat, agent in enumerate(agents))
    usual = replace(rules, team=Team("dearest", cast))
    calls = cost_range(usual, [Sample("", choices=list(questions[0].choices))], None)[1].calls
    dearest = calls * most_calls(rules.retries)
    traits = np.array([trait_signs(member) for member in members]).reshape(-1, len(BIG_FIVE))
    design = Design(traits, size, calls, len(questions), budget - dearest, seed)
    if design.possible_teams > MAX_TEAMS:
        raise InputError(
            f"{len(members)} personas make {design.possible_teams:,} teams of {size}, and the "
            f"limit is {MAX_TEAMS:,}; use fewer personas or a smaller size."
        )
    if design.budget < design.least_budget:
        raise InputError(
            f"A budget of {budget:,} calls is too small to confirm anything; the least that would "
            f"do is {design.least_budget + dearest:,}, and that finds only a very large gain."
        )
    rules = replace(rules, shared_first_answers=True)
    for_eval = {name: options[name] for name in options.keys() - DEBATE_ARGUMENTS}
    search = Search(members, rules, pool, questions, design, budget, dearest, for_eval)
    _check_options(search)
    return search


def _members(personas: TeamSource, roles: str | Sequence[str] | None) -> list[Agent]:
    profiles = ["".join(signs) for signs in product("+-", repeat=len(BIG_FIVE))]
    agents = load_team(profiles if personas is None else personas).agents
    if roles is not None:
        names = [str(role) for role in comma_list("roles", roles)]
        agents = tuple(replace(agent, role=role) for agent in agents for role in names)
    members = list(dict.fromkeys(agents))
    if len(members) < 2:
        raise InputError("personas holds only one, which leaves nothing to choose; give more.")
    ((name, count),) = Counter(map(member_name, members)).most_common(1)
    if count > 1:
        raise InputError(f'{count} different personas are named "{name}"; give each its own name.')
    return members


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
        verdict: The result in words.
    """

    winner: tuple[str, ...] | None
    finalist: tuple[str, ...]
    calls: int
    table: pd.DataFrame = field(repr=False)
    sealed: pd.DataFrame = field(repr=False)
    team_file: Path
    logs: list[str] = field(repr=False)
    verdict: str = field(repr=False)

    def __str__(self) -> str:
        return self.verdict


def search_teams(
    model: str | Model,
    *,
    budget: int,
    personas: TeamSource = None,
    size: int = 3,
    roles: str | Sequence[str] | None = None,
    log_dir: str | Path = "logs/search",
    same_model: bool = False,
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
        same_model: Resume although the model is now served from another address.
        options: Arguments of `team_debate`, such as `dataset` and `rounds`, and of Inspect's
            `eval`, such as `model_base_url`.
    """
    search = checked_search(personas, roles, size, budget, options)
    say(search.outline)
    return SearchRun(search, model, log_dir, same_model=same_model).finish()


class SearchRun:
    """A search on one model, taken up where its folder left it."""

    def __init__(
        self, search: Search, model: str | Model, log_dir: str | Path, *, same_model: bool
    ) -> None:
        design = search.members, search.settings, search.pool.checksum, len(search.questions)
        self.search = search
        self.rungs = Rungs(
            SearchRecord,
            design,
            model,
            log_dir,
            search.options,
            budget=search.budget,
            dearest=search.dearest,
            same_model=same_model,
        )

    def finish(self) -> SearchResult:
        search, design, rungs = self.search, self.search.design, self.rungs
        if search.pool.note:
            logger.warning(search.pool.note)
        team = search.team(choose_finalist(design, self._play).tolist()).team
        searched = [record for record in rungs.trials.values() if not record.part]
        made = [r.calls_made for r in searched if r.team == team.name and not r.missing]
        parts = search.confirmation(team, average(made or [design.debate_calls]))
        sealed = search.questions[-design.sealed :]
        debates = [(rules, question, part) for part, rules in parts.items() for question in sealed]
        self._run(max(record.rung for record in searched) + 1, debates)

        team_file = rungs.folder / "finalist.yaml"
        team_file.write_text(team.as_yaml(), encoding="utf-8")
        study = rungs.finish()
        rows, finalist = search_result_df.rows(study), tuple(map(member_name, team.agents))
        return SearchResult(
            winner=finalist if any(row.winner for row in rows) else None,
            finalist=finalist,
            calls=rungs.spent(),
            table=search_df(study),
            sealed=search_result_df(study),
            team_file=team_file,
            logs=rungs.logs,
            verdict="\n".join(conclusion(rows)[1]),
        )

    def _play(self, rung: int, teams: Numbers, questions: Numbers, most: int) -> tuple[Array, int]:
        rules = cache(self.search.team)
        pairs = zip(map(tuple, teams.tolist()), questions.tolist(), strict=True)
        debates = [(rules(team), self.search.questions[number], None) for team, number in pairs]
        correct = [record.correct for record in self._run(rung, debates, most)]
        return np.array(correct, dtype=float), self.rungs.spent(rung)

    def _run(
        self,
        number: int,
        debates: Sequence[tuple[Rules, Question, str | None]],
        ceiling: int | None = None,
    ) -> list[SearchRecord]:
        """Run a rung, given each debate's rules, its question and its part in a confirmation."""
        settings = self.search.settings
        entries = {
            record.id: (record, rules, question)
            for rules, question, part in debates
            for record in [planned(rules.team, question, settings, number, part)]
        }

        def task_of(left: list[SearchRecord], ledger: Ledger) -> Task:
            shared = {key for each in self.rungs.trials.values() for key in each.first_answers}
            own = {record.id: entries[record.id] for record in left}
            return rung_task(Rung(self.rungs.name, own, ledger, shared), self.search.pool)

        return self.rungs.run([record for record, _, _ in entries.values()], task_of, ceiling)


def _check_options(search: Search) -> None:
    for name in sorted(search.options.keys() - EVAL_OPTIONS):
        raise InputError(
            f'A search does not take "{name}"; it takes Inspect\'s options for the model, and of '
            f"team_debate's: {', '.join(sorted(DEBATE_ARGUMENTS))}."
        )
    needed = {member.role for member in search.members if member.role}
    needed |= {"judge"} if search.rules.decision == "judge" else set()
    for role in sorted(needed - set(search.options.get("model_roles") or {})):
        raise InputError(f"The role {role} needs a model: pass --model-role {role}=MODEL.")
