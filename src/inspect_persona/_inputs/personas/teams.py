"""A team of agents, from a preset, personas, a team file or a calibration log."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypeAlias

import yaml
from inspect_ai.log import EvalLog, read_eval_log
from pydantic import ValidationError

from inspect_persona._core.arguments import as_list, comma_list, whole_number
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import DESIGN_KEY, Part
from inspect_persona._inputs.files import errors_located, file_title, known_fields, text_field
from inspect_persona._inputs.files.blocks import FILE_VERSION
from inspect_persona._inputs.instruments import TRAIT_SPELLINGS

from .lists import MAX_AGENTS, read_team_file
from .persona import PERSONA_KEYS, Persona, PersonaSource, read_persona, read_profile
from .trials import CALIBRATION_KEY, TraitCheck, Trials

TeamSource: TypeAlias = PersonaSource | Sequence[PersonaSource]

PRESETS = {
    "none": ("none",) * 3,
    "same": ("++++-",) * 3,
    "different": ("++++-", "-++++", "-+++-"),
}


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
        count = whole_number("agents", agents, 1, MAX_AGENTS)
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


def load_team(source: TeamSource) -> Team:
    if source is None or isinstance(source, str | Path):
        return _named_team(str(source).strip())
    if _is_team(source):
        return _from_fields(source, "team", Path())
    if isinstance(source, list | tuple):
        return _of_personas(source)
    return _three_of(source)


def _named_team(name: str) -> Team:
    if name.lower() in PRESETS:
        return replace(_of_personas(PRESETS[name.lower()]), name=name.lower())
    # Inspect's logs in JSON are named by their time, and are too large to read as team files.
    if re.search(r"\.eval$|\d{4}-\d\d-\d\dT[^/]*\.json$", name):
        return calibrated_team(name)
    path = Path(name).expanduser()
    if len(personas := comma_list("team", name)) > 1:
        return _of_personas(personas)
    if read_profile(name) is not None:
        return _three_of(name)
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(
            f'team is "{name}"; use none, same, different, personas (++++-,-++++), or the path '
            "of a team file or a calibration log."
        )
    data = read_team_file(path)
    if isinstance(data, Mapping) and "eval" in data:
        return calibrated_team(name)
    if not (_is_team(data) or isinstance(data, list)):
        return _three_of(path)
    with errors_located(path):
        fields = data if _is_team(data) else {"agents": data}
        return _from_fields(fields, file_title(path), path.parent)


def _is_team(data: object) -> bool:
    return isinstance(data, Mapping) and any(str(key).strip().lower() == "agents" for key in data)


def _three_of(persona: object) -> Team:
    return _of_personas([persona] * 3)


def _of_personas(personas: Sequence[object]) -> Team:
    agents = _agents(["none" if each is None else each for each in personas], Path())
    return Team(",".join(agent.personas[0].name for agent in agents), agents)


def _from_fields(data: object, default_name: str, folder: Path) -> Team:
    fields = known_fields(data, ("name", "agents", "calibration"))
    if not isinstance(fields.get("agents"), list):
        raise InputError("agents must be a list, with a line that starts with - for each agent.")
    calibration = None
    if "calibration" in fields:
        try:
            calibration = _Calibration.model_validate(fields["calibration"]).model_dump()
        except ValidationError:
            raise InputError("the calibration block is damaged; export the team again.") from None
    name = text_field(fields, "name") or default_name
    return Team(name.strip(), _agents(fields["agents"], folder), calibration)


def _agents(entries: Sequence[object], folder: Path) -> tuple[Agent, ...]:
    if not 1 <= len(entries) <= MAX_AGENTS:
        raise InputError(f"the team has {len(entries)} agents; give 1 to {MAX_AGENTS}.")
    agents = []
    for number, entry in enumerate(entries, 1):
        with errors_located(f"agent {number}"):
            agents.append(_agent(entry, folder))
    return tuple(agents)


def _agent(entry: object, folder: Path) -> Agent:
    role = None
    if entry is None:
        raise InputError("it is empty; write none for an agent without a persona.")
    if isinstance(entry, Mapping):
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
