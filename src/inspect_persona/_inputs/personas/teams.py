"""Many personas: a list to measure, or a team from a preset, a file or a calibration log."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import yaml
from inspect_ai.log import EvalLog, read_eval_log
from pydantic import Field, ValidationError

from inspect_persona._core.arguments import as_list, comma_list, validated
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import DESIGN_KEY, Part
from inspect_persona._inputs.files import (
    Block,
    Text,
    errors_located,
    file_title,
    known_fields,
    text_field,
)
from inspect_persona._inputs.files.blocks import FILE_VERSION
from inspect_persona._inputs.instruments import TRAIT_SPELLINGS

from .persona import NO_PERSONA, PERSONA_KEYS, Persona, PersonaSource, read_profile
from .published import published
from .sources import Listed, existing, has_agents, read_file, read_persona
from .trials import CALIBRATION_KEY, TraitCheck, Trials

TeamSource: TypeAlias = PersonaSource | Sequence[PersonaSource]

MAX_AGENTS = 100
PRESETS = {
    "none": ("none",) * 3,
    "same": ("++++-",) * 3,
    "different": ("++++-", "-++++", "-+++-"),
}
# Inspect's logs in JSON are named by their time, and are too large to read as team files.
_LOG_NAME = re.compile(r"\.eval$|\d{4}-\d\d-\d\dT[^/]*\.json$")


@dataclass(frozen=True)
class Agent:
    personas: tuple[Persona, ...]
    """One for each round from round 0. The last stays for any further rounds."""
    role: str | None = None

    def persona_in(self, round: int) -> Persona:
        return self.personas[min(round, len(self.personas) - 1)]


@dataclass(frozen=True)
class Team:
    name: str
    agents: tuple[Agent, ...]
    calibration: dict[str, Any] | None = field(default=None, hash=False)
    """The model, scores and verdicts of the calibration that gave the prompts."""

    @property
    def personas(self) -> list[Persona]:
        """The distinct personas, in order of appearance."""
        return list(dict.fromkeys(persona for agent in self.agents for persona in agent.personas))

    def sized(self, agents: int | None) -> "Team":
        if agents is None:
            return self
        count = validated("agents", agents, Annotated[int, Field(ge=1, le=MAX_AGENTS)])
        return replace(self, agents=tuple(islice(cycle(self.agents), count)))

    def as_mapping(self) -> dict[str, Any]:
        """The team as a team file holds it."""
        agents = []
        for agent in self.agents:
            personas = [persona._repr_params_() for persona in agent.personas]
            entry = {"personas": personas} if len(personas) > 1 else {"persona": personas[0]}
            agents.append(entry | ({"role": agent.role} if agent.role else {}))
        mapping = {"version": FILE_VERSION, "name": self.name, "agents": agents}
        return mapping | ({"calibration": self.calibration} if self.calibration else {})

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.as_mapping(), sort_keys=False, allow_unicode=True, width=100)


class _CalibratedPersona(Part):
    name: str
    passed: bool
    flags: list[str]
    traits: dict[str, TraitCheck]


class _Calibration(Part):
    model: str
    instrument: str
    gate: str
    margin: float
    personas: list[_CalibratedPersona]


class _TeamFile(Block):
    name: Text | None = None
    agents: Any
    calibration: Any = None


def load_personas(source: TeamSource) -> list[Persona]:
    """The personas that a source or a list of them holds, of which no two have the same name."""
    personas = [persona for each in comma_list("personas", source) for persona in _held(each)]
    ((name, count),) = Counter(persona.name for persona in personas).most_common(1)
    if count > 1:
        raise InputError(
            f'{count} personas have the same name, "{name}"; rename one, or repeat with --epochs.'
        )
    return personas


def _held(source: object) -> list[Persona]:
    if not (path := existing(source)):
        return [read_persona(source)]
    found = _of_file(path, is_team=False)
    if isinstance(found, Persona):
        return [found]
    # Each row of a table is measured, and so namesakes are numbered.
    named: dict[str, Persona] = {}
    counts: Counter[str] = Counter()
    for persona in (persona for agent in found.agents for persona in agent.personas):
        name = persona.name
        while name in named and persona != NO_PERSONA:
            counts[persona.name] += 1
            name = f"{persona.name} ({counts[persona.name] + 1})"
        named[name] = replace(persona, name=name)
    return list(named.values())


def load_team(source: TeamSource) -> Team:
    if source is None or isinstance(source, str | Path):
        team = _named_team(str(source).strip())
    elif has_agents(source):
        team = _from_fields(source, "team", Path())
    else:
        team = _of_personas(source if isinstance(source, list | tuple) else [source] * 3)
    if len(team.agents) > MAX_AGENTS:
        raise InputError(f"The team has {len(team.agents):,} agents; give 1 to {MAX_AGENTS}.")
    return team


def _named_team(name: str) -> Team:
    if name.lower() in PRESETS:
        return replace(_of_personas(PRESETS[name.lower()]), name=name.lower())
    if _LOG_NAME.search(name):
        return calibrated_team(name)
    if len(personas := comma_list("team", name)) > 1:
        return _of_personas(personas)
    if read_profile(name) is not None:
        return _of_personas([name] * 3)
    if not (path := existing(name)):
        raise InputError(
            f'team is "{name}"; use none, same, different, personas (++++-,-++++), or the path '
            "of a team file or a calibration log."
        )
    found = _of_file(path, is_team=True)
    return _of_personas([found] * 3) if isinstance(found, Persona) else found


def _of_file(path: Path, is_team: bool) -> Team | Persona:
    data = {"eval": None} if _LOG_NAME.search(str(path)) else read_file(path, is_team)
    if isinstance(data, Persona):
        return data
    if isinstance(data, Mapping) and "eval" in data:
        return calibrated_team(str(path))
    with errors_located(path):
        fields = {"agents": data} if isinstance(data, list) else data
        return _from_fields(fields, file_title(path), path.parent)


def _of_personas(personas: Sequence[object]) -> Team:
    agents = _agents(["none" if each is None else each for each in personas], Path())
    return Team(",".join(agent.personas[0].name for agent in agents), agents)


def _from_fields(data: object, default_name: str, folder: Path) -> Team:
    file = _TeamFile.read(data)
    listed, calibration = file.agents, None
    if isinstance(listed, Mapping) and all(isinstance(each, Mapping) for each in listed.values()):
        listed = [{"name": name, **each} for name, each in listed.items()]
    if not isinstance(listed, list):
        raise InputError("agents must be a list, with a line that starts with - for each agent.")
    if file.calibration is not None:
        try:
            calibration = _Calibration.model_validate(file.calibration).model_dump()
        except ValidationError:
            raise InputError("the calibration block is damaged; export the team again.") from None
    return Team(file.name or default_name, _agents(listed, folder), calibration)


def _agents(entries: Sequence[object], folder: Path) -> tuple[Agent, ...]:
    if not entries:
        raise InputError(f"the team has 0 agents; give 1 to {MAX_AGENTS}.")
    agents = []
    for number, entry in enumerate(entries, 1):
        with errors_located(f"agent {number}"):
            agents.append(_agent(entry, folder))
    return tuple(agents)


def _agent(entry: object, folder: Path) -> Agent:
    role = None
    if entry is None:
        raise InputError("it is empty; write none for an agent without a persona.")
    if isinstance(entry, Listed):
        return Agent((entry.persona,), entry.role)
    # In CrewAI, a role is a part of the persona and no model's.
    if isinstance(entry, Mapping) and not published(entry):
        fields = known_fields(
            entry, ("persona", "personas", "role", *PERSONA_KEYS), TRAIT_SPELLINGS
        )
        role = text_field(fields, "role")
        fields.pop("role", None)
        if fields.keys() & {"persona", "personas"}:
            if len(fields) > 1:
                raise InputError(f"it has {' and '.join(fields)}; give one persona or one list.")
            (entry,) = fields.values()
        else:
            entry = fields or None
    return Agent(tuple(read_persona(each, folder) for each in as_list("personas", entry)), role)


def calibrated_team(source: str | EvalLog) -> Team:
    """The team of a `calibrate` log, with the prompts that calibration ended on."""
    log = source if isinstance(source, EvalLog) else _read_log(source)
    with errors_located(log.location):
        # Each epoch tunes its own prompts, and a team can hold only one set.
        samples = [sample for sample in log.samples or [] if sample.epoch == 1]
        stored = [sample.store for sample in samples]
        records = [
            Trials.load(store[CALIBRATION_KEY]) for store in stored if CALIBRATION_KEY in store
        ]
        if not records:
            raise InputError("this log holds no calibration; run inspect_persona/calibrate.")
        if len({sample.metadata[DESIGN_KEY]["plan"] for sample in samples}) > 1:
            raise InputError("its personas or items were edited before a retry; calibrate afresh.")
        team = _from_fields(samples[0].metadata["team"], "team", Path())
        finals = {record.persona: record.final for record in records if record.final}
        for persona in team.personas:
            if persona.levels and persona.name not in finals:
                raise InputError(f"the calibration of {persona.name} did not finish; retry it.")

    def calibrated(agent: Agent) -> Agent:
        tuned = (
            replace(persona, prompt=finals[persona.name].prompt) if persona.levels else persona
            for persona in agent.personas
        )
        return replace(agent, personas=tuple(tuned))

    instrument = samples[0].metadata[DESIGN_KEY]["settings"]["instrument"]
    summary = _summary(log.eval.model, instrument, records)
    return Team(team.name, tuple(map(calibrated, team.agents)), summary)


def _read_log(path: str) -> EvalLog:
    try:
        return read_eval_log(path, exclude_fields={"events", "messages"})
    except Exception as error:
        raise InputError(f"{path} cannot be read as an Inspect log: {error}") from None


def _summary(model: str, instrument: str, records: list[Trials]) -> dict[str, Any]:
    return _Calibration(
        model=model,
        instrument=instrument,
        gate=records[0].gate,
        margin=records[0].margin,
        personas=[
            _CalibratedPersona(
                name=record.persona, passed=record.passed, flags=final.flags, traits=final.traits
            )
            for record in records
            if (final := record.final)
        ],
    ).model_dump()
