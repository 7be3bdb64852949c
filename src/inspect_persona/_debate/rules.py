"""Everything that defines a debate but its question. A user's function can be any part."""

import inspect
import marshal
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from inspect_persona._core.arguments import Retries, Seed, checked, one_of
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._debate.messages import PROMPTS, REPLACEABLE, Prompts, answer_alone, brief
from inspect_persona._debate.record import DebateRecord, Turn, Vote
from inspect_persona._inputs.files import errors_located, locate, read_yaml, text_field
from inspect_persona._inputs.files.blocks import known_fields
from inspect_persona._inputs.personas import (
    NO_PERSONA,
    Persona,
    Style,
    Team,
    TeamSource,
    load_team,
)
from inspect_persona._questionnaire.session import Session, short_form
from inspect_persona._questionnaire.task import session_settings

Rounds = Sequence[Sequence[Turn]]
# A part as a user gives it: the name of a built-in one, or a function.
Part = str | Callable[..., Any]

# In the lean protocol, these seats answer before it is known whether the rest are needed.
OPENING_SEATS = (1, 2)


def is_unanimous(turns: Sequence[Turn]) -> bool:
    """Whether all gave the same readable answer."""
    return turns[0].answer is not None and len({turn.answer for turn in turns}) == 1


def _is_stable(rounds: Rounds) -> bool:
    """Whether no answer changed in the last round."""
    answers = [[turn.answer for turn in turns] for turns in rounds[-2:]]
    return len(answers) == 2 and answers[0] == answers[1] and any(answers[1])


def _counts(turns: Sequence[Turn]) -> dict[str, float]:
    return dict(Counter(turn.answer for turn in turns if turn.answer is not None))


def _confidences(turns: Sequence[Turn]) -> dict[str, float]:
    """An agent that states no confidence weighs as much as the others do on average."""
    voters = [turn for turn in turns if turn.answer is not None]
    usual = fmean([turn.confidence for turn in voters if turn.confidence is not None] or [1])
    weights = [
        (turn.answer, usual if turn.confidence is None else turn.confidence) for turn in voters
    ]
    # Rounded, so that 0.1 + 0.2 ties with 0.3.
    return {
        answer: round(sum(weight for given, weight in weights if given == answer), 9)
        for answer in _counts(voters)
    }


# From a seat and the number of seats, to the seats that it hears. Its own is always left out.
TOPOLOGIES: dict[str, Callable[[int, int], Iterable[int]]] = {
    "all": lambda seat, seats: range(1, seats + 1),
    "ring": lambda seat, seats: [(seat - 2) % seats + 1, seat % seats + 1],
    "star": lambda seat, seats: range(1, seats + 1) if seat == 1 else [1],
    "none": lambda seat, seats: [],
}
# From a turn to what its peers are shown of it.
SHARES: dict[str, Callable[[Turn], str]] = {
    "full": lambda turn: turn.text or "",
    "brief": brief,
    "answer": answer_alone,
}
# From an agent's exchanges, each its reply and the message that followed, to those that it keeps.
MEMORIES: dict[str, Callable[[list[Any]], list[Any]]] = {
    "all": lambda exchanges: exchanges,
    "last": lambda exchanges: exchanges[-1:],
}
# From the rounds so far to whether the debate ends.
STOPS: dict[str, Callable[[Rounds], bool]] = {
    "never": lambda rounds: False,
    "unanimous": lambda rounds: is_unanimous(rounds[-1]),
    "stable": _is_stable,
}
# From a round's turns to each answer's weight. A judge or a writer has the last word after that.
DECISIONS: dict[str, Callable[[Sequence[Turn]], Mapping[str, float]]] = {
    "majority": _counts,
    "confidence": _confidences,
    "judge": _counts,
    "writer": _counts,
}


class OwnPart(str):
    """A user's function, under a name that changes with its code, so that edits are not pooled."""

    function: Callable[..., Any]

    @classmethod
    def of(cls, argument: str, function: Callable[..., Any]) -> Self:
        if not inspect.isfunction(function):
            raise InputError(f"{argument} is {function!r}; use a name, or a plain function.")
        try:
            code: object = inspect.getsource(function)
        except OSError:  # It was typed at a prompt.
            code = marshal.dumps(function.__code__)
        used = inspect.getclosurevars(function)
        values = [*(used.nonlocals | used.globals).values(), *(function.__defaults__ or ())]  # type: ignore[operator]
        constants = [value for value in values if isinstance(value, str | int | float)]
        own = cls(f"{function.__name__}@{fingerprint(code, constants)[:8]}")
        own.function = function
        return own


def checked_part(argument: str, part: Part, names: Iterable[str]) -> str:
    return OwnPart.of(argument, part) if callable(part) else one_of(argument, part, list(names))


def function_of(part: str, built_in: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    return part.function if isinstance(part, OwnPart) else built_in[part]


def count_votes(record: DebateRecord, turns: Sequence[Turn], decision: str) -> Vote:
    """The vote of one round's turns."""
    weights = function_of(decision, DECISIONS)(turns)
    leaders = [answer for answer, weight in weights.items() if weight == max(weights.values())]
    return Vote(
        round=turns[0].round,
        winner=min(leaders, key=partial(_tie_rank, record), default=None),
        tied=len(leaders) > 1,
        tally={answer: int(count) for answer, count in sorted(_counts(turns).items())},
    )


def _tie_rank(record: DebateRecord, answer: str) -> str:
    """The same in every round and team, so that a standing tie is no change of mind."""
    place = ascii_uppercase.find(answer) if record.kind == "choice" else answer
    return fingerprint(place, record.settings["seed"], record.run, record.question)


PromptSource = str | Path | Mapping[str, str] | None
RoundCount = Annotated[int, Field(ge=0, le=50)]
Protocol = Literal["thesis", "lean"]

KINDS = ("choice", "number", "text", "open")
# The rounds and the memory of each protocol, where the user chooses none.
_PROTOCOLS = {"thesis": (3, "all"), "lean": (1, "last")}


def model_defaults(kind: str) -> dict[str, Any]:
    """The settings that hold where the user has chosen none. A reply that needs more gets it."""
    return {"temperature": 0.7, "max_tokens": 2048 if kind == "open" else 512}


@dataclass(frozen=True)
class Rules:
    """The checked arguments of `team_debate`, and one option that only other features set.

    Attributes:
        seats: `fixed`, or `shuffled` anew for each question.
        own_prompts: The words that replace built-in ones.
        shared_first_answers: Seed a first answer by its persona, copy and question, and not by
            its team. Inspect's cache then pays for it once, however many teams hold the persona.
    """

    team: Team
    style: Style
    rounds: int
    stop: str
    share_votes: bool
    retries: int
    seed: int
    answers: str = "choice"
    topology: str = "all"
    share: str = "full"
    memory: str = "all"
    decision: str = "majority"
    protocol: str = "thesis"
    seats: str = "fixed"
    own_prompts: Mapping[str, str] = field(default_factory=dict, hash=False)
    shared_first_answers: bool = False
    probe: bool = False

    @cached_property
    def system_prompts(self) -> list[list[str]]:
        """By agent, then by round."""
        return [
            [agent.persona_in(round).system_prompt(self.style) for round in range(self.rounds + 1)]
            for agent in self.team.agents
        ]

    def prompts(self, choices: Sequence[str]) -> Prompts:
        return Prompts(self.answers, choices, self.decision == "confidence", self.own_prompts)

    def probe_session(self, persona: Persona) -> Session:
        """The short form under a persona, with the rubric kept out of its prefix."""
        return Session(
            short_form(),
            persona=persona,
            style=self.style,
            repeat_options=True,
            retries=self.retries,
            seed=self.seed,
        )

    def heard_by(self, seat: int) -> list[int]:
        """The other seats whose replies a seat is shown."""
        seats = len(self.team.agents)
        heard = set(function_of(self.topology, TOPOLOGIES)(seat, seats)) - {seat}
        if not heard <= set(range(1, seats + 1)):
            raise InputError(
                f"The topology gives agent {seat} the peers {heard}; use 1 to {seats}."
            )
        return sorted(heard)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What makes two debates by teams of one name different conditions.

        A part that is as in the thesis is left out, so that a label names only what was chosen.
        """
        members = [
            (agent.role, [(each.name, each.system_prompt(self.style)) for each in agent.personas])
            for agent in self.team.agents
        ]
        settings = {"agents": len(members)} | {
            part.name: getattr(self, part.name)
            for part in fields(self)
            if part.name not in ("team", "own_prompts") and getattr(self, part.name) != part.default
        }
        settings |= {
            "calibrated": self.team.calibration is not None,
            "prompts": fingerprint(members),
        }
        settings["debate_wording_checksum"] = PROMPTS.checksum
        if self.own_prompts:
            settings["wording"] = f"own-{fingerprint(sorted(self.own_prompts.items()))[:8]}"
        if self.probe:
            asked = session_settings(self.probe_session(NO_PERSONA))
            settings["probe_checksum"] = fingerprint(asked)
        return {name: str(v) if isinstance(v, OwnPart) else v for name, v in settings.items()}

    @property
    def name(self) -> str:
        # A log shows this argument as its name, not in full.
        return f"{self.team.name} {fingerprint(self.settings)}"


@checked
def checked_rules(
    *,
    team: TeamSource | Team = "different",
    agents: int | None = None,
    style: Style = "adjectives",
    rounds: RoundCount | None = None,
    stop: Part = "never",
    share_votes: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
    answers: Part = "choice",
    topology: Part = "all",
    share: Part = "full",
    memory: Part | None = None,
    decision: Part | None = None,
    protocol: Protocol = "thesis",
    rotate: bool = True,
    prompts: PromptSource = None,
    probe: bool = False,
) -> Rules:
    """The rules from a user's arguments."""
    answers = checked_part("answers", answers, KINDS)
    usual_rounds, usual_memory = _PROTOCOLS[protocol]
    if decision is None:
        decision = "writer" if answers == "open" else "majority"
    rules = Rules(
        team=(team if isinstance(team, Team) else load_team(team)).sized(agents),
        style=style,
        rounds=usual_rounds if rounds is None else rounds,
        stop=checked_part("stop", stop, STOPS),
        share_votes=share_votes,
        retries=retries,
        seed=seed,
        answers=answers,
        topology=checked_part("topology", topology, TOPOLOGIES),
        share=checked_part("share", share, SHARES),
        memory=checked_part("memory", usual_memory if memory is None else memory, MEMORIES),
        decision=checked_part("decision", decision, DECISIONS),
        protocol=protocol,
        seats="shuffled" if rotate else "fixed",
        own_prompts=_own_prompts(prompts),
        probe=probe,
    )
    _refuse_nonsense(rules)
    return rules


RULE_ARGUMENTS = checked_rules.__annotations__.keys() - {"return"}


def rule_arguments(arguments: Mapping[str, Any], **changes: Any) -> dict[str, Any]:
    """Those of a task's arguments that set rules. Inspect needs each task to spell them out."""
    return {name: value for name, value in arguments.items() if name in RULE_ARGUMENTS} | changes


def _own_prompts(source: PromptSource) -> dict[str, str]:
    if source is None:
        return {}
    is_file = not isinstance(source, Mapping)
    data = read_yaml(locate(source, "prompts")) if is_file else source
    with errors_located(source if is_file else "prompts"):
        given = known_fields(data, REPLACEABLE)
        return {name: str(text_field(given, name)).strip() for name in given}


def _refuse_nonsense(rules: Rules) -> None:
    agents = len(rules.team.agents)
    for name, value, fewest in (
        ("topology", "ring", 3),
        ("topology", "star", 2),
        ("protocol", "lean", 2),
    ):
        if getattr(rules, name) == value and agents < fewest:
            raise InputError(
                f"{name}={value} needs at least {fewest} agents, and the team has {agents}; "
                f"add agents, or leave {name} out."
            )
    if rules.topology == "none" and rules.share_votes:
        raise InputError("With topology=none agents hear nothing of others; leave share_votes out.")
    for seat in range(1, agents + 1):
        rules.heard_by(seat)
    if rules.answers != "open":
        return
    for name, needs_votes, cure in (
        ("decision", rules.decision not in ("writer", "judge"), "use writer or judge"),
        ("stop", rules.stop in ("unanimous", "stable"), "use never"),
        ("share", rules.share == "answer", "use full or brief"),
        ("protocol", rules.protocol == "lean", "use memory=last and fewer rounds"),
        ("share_votes", rules.share_votes, "leave it out"),
    ):
        if needs_votes:
            raise InputError(
                f"{name}={getattr(rules, name)} needs answers that can be counted, and those of "
                f"an open task cannot; {cure}."
            )
