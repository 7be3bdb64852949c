"""The result of a check, for people and for programs."""

import json
import math
from dataclasses import dataclass
from typing import Any

from inspect_persona._core.console import aligned
from inspect_persona._gate.verdicts import Line, overall
from inspect_persona._stats.estimates import Verdict

EXIT_CODES = {Verdict.WITHIN: 0, Verdict.MOVED: 1, Verdict.CANNOT_TELL: 3}


@dataclass(frozen=True)
class Check:
    """The result of `check`. It is true only if it passed, and prints as the command's output.

    Attributes:
        within: The margin, in points of the scale.
        runs: Which runs were taken, under `new` and `baseline`.
        problems: What is missing from the runs. Any of these keeps the check from passing.
    """

    within: float
    runs: dict[str, list[str]]
    shifts: list[Line]
    shares: list[Line]
    problems: list[str]

    @property
    def verdict(self) -> Verdict:
        """`within`, `moved` or `cannot tell`."""
        verdict = overall([*self.shifts, *self.shares])
        return Verdict.CANNOT_TELL if self.problems and verdict is Verdict.WITHIN else verdict

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.WITHIN

    @property
    def traits(self) -> list[dict[str, Any]]:
        """For each trait its `difference`, 90% interval, `verdict` and `note`."""
        return [_entry(line, trait=line.name) for line in self.shifts]

    @property
    def answered(self) -> list[dict[str, Any]]:
        """The same for the share of its questions that each new run answered."""
        return list(map(_entry, self.shares))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        shown = [(line, "+.2f") for line in self.shifts] + [(line, "+.1%") for line in self.shares]
        several = len(self.shares) > 1
        lines = [
            [f"{line.new.model}, {line.new.label}"] * several
            + [line.name, _figure(line, style), line.verdict, line.note]
            for line, style in shown
        ]
        taken = [f"The {side} run: {run}" for side, runs in self.runs.items() for run in runs]
        return "\n".join([*aligned(lines), *taken, *self.problems, self._conclusion])

    @property
    def _conclusion(self) -> str:
        if self.verdict is Verdict.WITHIN:
            return f"PASS: every trait is within {self.within} of the baseline."
        if self.verdict is Verdict.CANNOT_TELL:
            return f"CANNOT TELL whether every trait is within {self.within} of the baseline."
        causes = {
            f"a trait moved by more than {self.within}": self.shifts,
            "the new run answers less than the baseline": self.shares,
        }
        found = (cause for cause, lines in causes.items() if overall(lines) is Verdict.MOVED)
        return f"FAIL: {', and '.join(found)}."

    def as_json(self) -> str:
        """All of it, with null for a missing number."""
        names = ("verdict", "within", "traits", "answered", "runs", "problems", "passed")
        text = json.dumps({name: getattr(self, name) for name in names})
        return json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2)


def _entry(line: Line, **about: str) -> dict[str, Any]:
    estimate = line.estimate
    return {
        "model": line.new.model,
        "condition": line.new.label,
        "baseline_model": line.baseline.model,
        "baseline": line.baseline.label,
        **about,
        "difference": estimate.value,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "bound_low": estimate.bounds[0].value,
        "bound_high": estimate.bounds[1].value,
        "p": estimate.p,
        "p_adjusted": estimate.p_adjusted,
        "verdict": line.verdict.value,
        "note": line.note,
        "epochs_needed": line.needed,
    }


def _figure(line: Line, style: str) -> str:
    value, low, high = line.estimate.value, line.estimate.low, line.estimate.high
    if math.isnan(value):
        return "missing"
    return f"{value:{style}}" + (f" [{low:{style}}, {high:{style}}]" if low < high else "")
