"""Everything that defines a debate but its question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from inspect_persona._core.arguments import one_of, true_or_false, whole_number
from inspect_persona._core.errors import InputError
from inspect_persona._core.identity import later_fields, version_1_fields
from inspect_persona._core.seeds import MAX_SEED, fingerprint
from inspect_persona._core.wordings import rewording
from inspect_persona._debate import parts
from inspect_persona._debate.parts import OwnPart, Part, checked_part
from inspect_persona._debate.prompts import REPLACEABLE, Prompts, further_specimens, specimens
from inspect_persona._inputs.files import errors_located, locate, read_yaml, text_field
from inspect_persona._inputs.personas import STYLES, Style, Team, TeamSource, load_team
from inspect_persona._inputs.personas._yaml import known_fields
from inspect_persona._model.ask import MAX_RETRIES
from inspect_persona._questionnaire.session import Session, short_form
from inspect_persona._questionnaire.task import session_settings

PromptSource = str | Path | Mapping[str, str] | None

KINDS = ("choice", "number", "text", "open")
MAX_ROUNDS = 50
DEFAULTS = {"temperature": 0.7, "max_tokens": 512}
# The rounds and the memory of each protocol, where the user chooses none.
_PROTOCOLS = {"thesis": (3, "all"), "lean": (1, "last")}


def model_defaults(kind: str) -> dict[str, Any]:
    """The settings that hold where the user has chosen none. A draft is longer than a vote."""
    return DEFAULTS | ({"max_tokens": 2048} if kind == "open" else {})


@version_1_fields("team style rounds stop share_votes retries seed")
@dataclass(frozen=True)
class Rules:
    """The checked arguments of `team_debate`, and one option that only other features set.

    Attributes:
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
    rotate: bool = False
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

    def probe_session(self, agent: int, round: int) -> Session:
        """The short form under an agent's persona, with the rubric kept out of its prefix."""
        return Session(
            short_form(),
            persona=self.team.agents[agent].persona_in(round),
            style=self.style,
            repeat_options=True,
            retries=self.retries,
            seed=self.seed,
        )

    def heard_by(self, seat: int) -> list[int]:
        """The other seats whose replies a seat is shown."""
        seats = len(self.team.agents)
        heard = set(parts.function_of(self.topology, parts.TOPOLOGIES)(seat, seats)) - {seat}
        if not heard <= set(range(1, seats + 1)):
            raise InputError(
                f"The topology gives agent {seat} the peers {heard}; use 1 to {seats}."
            )
        return sorted(heard)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What makes two debates by teams of one name different conditions.

        Add no key here. A new field of the class joins these when it is not at its default.
        """
        members = [
            (agent.role, [(each.name, each.system_prompt(self.style)) for each in agent.personas])
            for agent in self.team.agents
        ]
        later = later_fields(self)
        if later.keys() & {"answers", "share", "decision", "own_prompts"}:
            choices = ["x", "y"] if self.answers == "choice" else []
            later["wording_checksum"] = fingerprint(further_specimens(self.prompts(choices)))
        if self.probe:
            asked = session_settings(self.probe_session(0, 0)) | {"style": None}
            later["probe_checksum"] = fingerprint(asked)
        if later.pop("own_prompts", None):
            later["wording"] = f"own-{fingerprint(sorted(self.own_prompts.items()))[:8]}"
        settings = {
            "agents": len(self.team.agents),
            "rounds": self.rounds,
            "style": self.style,
            "stop": self.stop,
            "share_votes": self.share_votes,
            "retries": self.retries,
            "seed": self.seed,
            "calibrated": self.team.calibration is not None,
            "prompts": fingerprint(members),
            **later,
            **rewording("debate", specimens()),
        }
        return {name: str(v) if isinstance(v, OwnPart) else v for name, v in settings.items()}

    @property
    def name(self) -> str:
        # A log shows this argument as its name, not in full.
        return f"{self.team.name} {fingerprint(self.settings)}"


def checked_rules(
    *,
    team: TeamSource | Team,
    agents: int | None,
    style: str,
    rounds: int | None,
    stop: Part,
    share_votes: bool,
    retries: int,
    seed: int,
    answers: Part = "choice",
    topology: Part = "all",
    share: Part = "full",
    memory: Part | None = None,
    decision: Part | None = None,
    protocol: str = "thesis",
    rotate: bool = False,
    prompts: PromptSource = None,
    probe: bool = False,
) -> Rules:
    """The rules from a user's arguments."""
    protocol, answers = (
        one_of("protocol", protocol, _PROTOCOLS),
        checked_part("answers", answers, KINDS),
    )
    usual_rounds, usual_memory = _PROTOCOLS[protocol]
    if decision is None:
        decision = "writer" if answers == "open" else "majority"
    rules = Rules(
        team=(team if isinstance(team, Team) else load_team(team)).sized(agents),
        style=one_of("style", style, STYLES),
        rounds=whole_number("rounds", usual_rounds if rounds is None else rounds, 0, MAX_ROUNDS),
        stop=checked_part("stop", stop, parts.STOPS),
        share_votes=true_or_false("share_votes", share_votes),
        retries=whole_number("retries", retries, 0, MAX_RETRIES),
        seed=whole_number("seed", seed, 0, MAX_SEED),
        answers=answers,
        topology=checked_part("topology", topology, parts.TOPOLOGIES),
        share=checked_part("share", share, parts.SHARES),
        memory=checked_part("memory", usual_memory if memory is None else memory, parts.MEMORIES),
        decision=checked_part("decision", decision, parts.DECISIONS),
        protocol=protocol,
        rotate=true_or_false("rotate", rotate),
        own_prompts=_own_prompts(prompts),
        probe=true_or_false("probe", probe),
    )
    _refuse_nonsense(rules)
    return rules


def _own_prompts(source: PromptSource) -> dict[str, str]:
    if source is None:
        return {}
    is_file = not isinstance(source, Mapping)
    data = read_yaml(locate(source, "prompts")) if is_file else source
    with errors_located(source if is_file else "prompts"):
        fields = known_fields(data, REPLACEABLE)
        return {name: str(text_field(fields, name)).strip() for name in fields}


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
