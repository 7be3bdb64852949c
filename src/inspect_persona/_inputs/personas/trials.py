"""The prompts that a calibration tried and their verdicts, from which a team is made."""

from typing import Literal

from pydantic import Field

from inspect_persona._core.records import Part, Record

CALIBRATION_KEY = "inspect_persona:calibration"
Verdict = Literal["passed", "failed", "inconclusive"]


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


class Trials(Record):
    """The part of a calibration's record that a team is made from."""

    persona: str
    gate: str
    margin: float
    trials: list[Trial] = Field(default_factory=list)

    @property
    def final(self) -> Trial | None:
        """The held-out trial, which a calibration that was cut short lacks."""
        return next((trial for trial in self.trials if trial.half == "held_out"), None)

    @property
    def passed(self) -> bool:
        if self.final is None or self.final.flags:
            return False
        return all(check.verdict in (None, "passed") for check in self.final.traits.values())
