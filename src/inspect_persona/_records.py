"""What the solvers write into a sample's store. Everything else is computed from these.

Released logs must keep opening: give a new field a default, and for any other change raise
`FORMAT_VERSION` and migrate older records in `Record.load`.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict

from inspect_persona._errors import InputError

FORMAT_VERSION = 1
# In the metadata of our tasks' samples: their `kind` of task, `settings` and `plan`. A log's header
# would not do, since a task can be renamed, and a retry keeps the header of the run before it.
DESIGN_KEY = "inspect_persona"

Verdict = Literal["passed", "failed", "inconclusive"]
Context = Literal["stateless", "history", "battery"]
Factor = Literal["stability", "temperature", "wording", "order", "instruction", "paraphrase"]

# The two that the consistency studies compare.
CONTEXTS: tuple[Context, ...] = ("stateless", "history")
FACTORS: tuple[Factor, ...] = get_args(Factor)


class Part(BaseModel):
    # Every eval on the machine imports this module, so schemas are built on first use.
    model_config = ConfigDict(defer_build=True)


class Record(Part):
    KEY: ClassVar[str]

    version: int = FORMAT_VERSION

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> Self:
        if data.get("version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError(
                f"This record has format version {data['version']}, and this release reads up to "
                f"version {FORMAT_VERSION}; upgrade inspect-persona."
            )
        return cls.model_validate(data)


class Usage(Part):
    """The cost of one answer, format retries included. None where the provider gave no count."""

    attempts: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    reasoning_tokens: int | None = 0


class Answer(Usage):
    item: int
    trait: str
    facet: str | None = None
    reversed: bool = False
    label: str | None = None
    raw: float | None = None
    """5 for the strongest endorsement; an expected value with the probabilities readout."""
    likeliest: int | None = None
    """The raw value of `label`."""
    mass: float | None = None
    missing: str | None = "not_asked"

    @property
    def score(self) -> float | None:
        return 6 - self.raw if self.reversed and self.raw is not None else self.raw

    @property
    def asked(self) -> bool:
        return self.missing != "not_asked"


class SessionRecord(Record):
    KEY = "inspect_persona:session"

    name: str
    epoch: int
    instrument: str
    has_norms: bool
    persona: str
    prompt: str
    levels: dict[str, int]
    """The persona's level on each trait that it specifies."""
    context: str
    window: int | None
    scale: str
    readout: str
    forced: int | None
    temperature: float | None
    temperature_sent: bool | None = None
    """Whether the provider's request held the temperature; None where that cannot be seen."""
    seed: int
    design: dict[str, Any]
    """The session's place in its study, such as the factors that it serves."""
    answers: list[Answer]
    """Every item of the session, in the order of asking."""


class Turn(Usage):
    round: int
    agent: int
    persona: str
    model: str
    answer: str | None = None
    missing: str | None = None
    truncated: bool = False
    temperature_sent: bool | None = None
    """As for a session."""


class Vote(Part):
    round: int
    winner: str | None = None
    tied: bool = False
    tally: dict[str, int]


class DebateRecord(Record):
    KEY = "inspect_persona:debate"

    team: str
    run: int
    epoch: int
    question: str
    subject: str | None = None
    target: str
    settings: dict[str, Any]
    turns: list[Turn] = []
    votes: list[Vote] = []
    complete: bool = False


class TraitCheck(Part):
    mean: float | None = None
    out_of_50: float | None = None
    distance: float | None = None
    """How far the trait lies past the gate; negative when it falls short."""
    ci_low: float | None = None
    ci_high: float | None = None
    verdict: Verdict | None = None
    """None for a trait that the persona leaves unspecified."""


class Trial(Part):
    """One prompt, measured on one half of the items."""

    step: int
    half: Literal["tuning", "held_out"]
    prompt: str
    traits: dict[str, TraitCheck]
    flags: list[str]


class CalibrationRecord(Record):
    KEY = "inspect_persona:calibration"

    persona: str
    epoch: int
    gate: str
    margin: float
    trials: list[Trial] = []
    rejected_rewrites: list[str] = []
    sessions: list[SessionRecord] = []

    @property
    def final(self) -> Trial | None:
        """The held-out trial, which a calibration that was cut short lacks."""
        return next((trial for trial in self.trials if trial.half == "held_out"), None)

    @property
    def passed(self) -> bool:
        if self.final is None or self.final.flags:
            return False
        return all(check.verdict in (None, "passed") for check in self.final.traits.values())
