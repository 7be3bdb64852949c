"""Everything that defines a search, checked before any call."""

import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from inspect_ai.dataset import Sample

from inspect_persona._core.arguments import comma_list, one_of, whole_number
from inspect_persona._core.cost import Cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import MAX_SEED
from inspect_persona._debate.rules import KINDS, Rules, checked_rules, rule_arguments
from inspect_persona._debate.task import cost_range, sample_of, team_debate
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import MAX_AGENTS, Agent, Team, TeamSource, load_team
from inspect_persona._inputs.questions import Question, QuestionSet, draw, load_questions
from inspect_persona._team_search.algorithm import FEWEST_QUESTIONS, Design
from inspect_persona._team_search.ledger import dearest_debate
from inspect_persona._team_search.task import Entrant, entrant, member_name, trait_signs

MAX_TEAMS = 400_000
_DEFAULTS = {name: each.default for name, each in inspect.signature(team_debate).parameters.items()}
# The arguments of `team_debate` that a search takes.
DEBATE_ARGUMENTS = _DEFAULTS.keys() - {"team", "agents", "runs", "_unknown"}


def rules_from(arguments: Mapping[str, Any], answers: str = "choice") -> Rules:
    """The rules that `team_debate` makes of its arguments, on questions of one kind."""
    return checked_rules(**rule_arguments(arguments) | {"answers": arguments.get("answers") or answers})


@dataclass(frozen=True)
class Search:
    """A checked search.

    Attributes:
        rules: Those of the team without personas.
        questions: In the order of their use, so the sealed ones are the last.
        budget: The user's. That of the `design` is lower by the `dearest` debate.
    """

    members: Sequence[Agent]
    rules: Rules
    pool: QuestionSet
    questions: Sequence[Question]
    design: Design
    budget: int
    dearest: int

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

    def team(self, members: Sequence[int]) -> Entrant:
        agents = tuple(self.members[member] for member in members)
        team = Team(",".join(map(member_name, agents)), agents)
        return entrant(replace(self.rules, team=team))

    def confirmation(self, finalist: Team, calls: float) -> list[Entrant]:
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
        return [
            entrant(replace(self.rules, team=finalist), "finalist"),
            *(entrant(control(name), name) for name in ("none", "different")),
            entrant(vote, "vote"),
        ]


def checked_search(
    personas: TeamSource,
    roles: str | Sequence[str] | None,
    size: int,
    budget: int,
    arguments: Mapping[str, Any],
) -> Search:
    """The search from a user's arguments, of which `arguments` are those of `team_debate`."""
    size, members = whole_number("size", size, 1, MAX_AGENTS), _members(personas, roles)
    budget, given = whole_number("budget", budget, 0, 10**9), _DEFAULTS | dict(arguments)
    seed, kind = whole_number("seed", given["seed"], 0, MAX_SEED), given["answers"]
    kind = "text" if callable(kind) else kind and one_of("answers", kind, KINDS)
    pool = load_questions(given["dataset"], given["subjects"], answers=kind, seed=seed)
    rules = rules_from(given | {"team": "none", "agents": size}, pool.answers)
    if rules.answers == "open":
        raise InputError("A search needs right answers to score teams by; use another dataset.")
    count = len(pool.questions) if given["questions"] is None else given["questions"]
    # Reversed, so that searches of any budget seal the same end of the draw.
    questions = draw(pool, count, seed, run=0)[::-1]
    if len(questions) < FEWEST_QUESTIONS:
        raise InputError(
            f"A search needs {FEWEST_QUESTIONS} questions, so that some can be sealed, and has "
            f"{len(questions)} of {pool.name}; give it more."
        )
    calls = cost_range(rules, [Sample("", choices=list(questions[0].choices))], None)[1].calls
    dearest = dearest_debate(calls, rules.retries)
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
    return Search(members, rules, pool, questions, design, budget, dearest)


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
