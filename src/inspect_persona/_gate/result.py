"""The result of a check, for people and for programs."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from inspect_persona._core.console import aligned
from inspect_persona._gate.verdicts import Line, overall
from inspect_persona._results import Excerpt
from inspect_persona._stats.estimates import Verdict

EXIT_CODES = {Verdict.WITHIN: 0, Verdict.MOVED: 1, Verdict.CANNOT_TELL: 3}
_JUNIT_TAGS = {Verdict.MOVED: "failure", Verdict.CANNOT_TELL: "error"}
_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class Check:
    """The result of `check`. It is true only if it passed, and prints as the command's output.

    Attributes:
        within: The margin, in points of the scale.
        runs: Which runs were taken, under `new` and `baseline`.
        problems: What is missing from the runs. Any of these keeps the check from passing.
        repeats: What more of would settle a shift.
        falls: After a failure, the replies that fell most, each before and after.
    """

    within: float
    runs: dict[str, list[str]]
    shifts: list[Line]
    shares: list[Line]
    problems: list[str]
    repeats: str
    falls: list[tuple[Excerpt, Excerpt]]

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
        return [_entry(line, self.repeats, trait=line.name) for line in self.shifts]

    @property
    def answered(self) -> list[dict[str, Any]]:
        """The same for the share of its questions that each new run answered."""
        return [_entry(line, self.repeats) for line in self.shares]

    @property
    def replies(self) -> list[dict[str, str]]:
        """The replies that fell most: the `user`'s message, `before` and `after`, with labels."""
        return [
            {"user": new.prompt, "before": old.text, "after": new.text}
            | {"before_label": old.label, "after_label": new.label}
            for old, new in self.falls
        ]

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = aligned([cells for _, cells in self._rows])
        return "\n".join([*lines, *self._fallen, *self._taken, *self.problems, self._conclusion])

    @property
    def _rows(self) -> list[tuple[Line, list[str]]]:
        shown = [(line, "+.2f") for line in self.shifts] + [(line, "+.1%") for line in self.shares]
        several = len(self.shares) > 1
        return [
            (line, [*who, line.name, _figure(line, style), line.verdict.value, line.note])
            for line, style in shown
            for who in [[f"{line.new.model}, {line.new.label}"] * several]
        ]

    @property
    def _taken(self) -> list[str]:
        return [f"The {side} run: {run}" for side, runs in self.runs.items() for run in runs]

    @property
    def _fallen(self) -> list[str]:
        lines = ["", "The replies that fell most:"] if self.falls else []
        for old, new in self.falls:
            lines += [
                f"  user:   {_one_line(new.prompt)}",
                f"  before: {_one_line(old.text, old.quotes)}  ({_one_line(old.label)})",
                f"  after:  {_one_line(new.text, new.quotes)}  ({_one_line(new.label)})",
                "",
            ]
        return lines

    @property
    def _conclusion(self) -> str:
        if self.verdict is Verdict.WITHIN:
            ends = (end for line in self.shifts for end in line.estimate.margin or ())
            better = ", or better" * any(map(math.isinf, ends))
            return f"PASS: every trait is within {self.within} of the baseline{better}."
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
        names = ("verdict", "within", "traits", "answered", "runs", "problems", "replies", "passed")
        text = json.dumps({name: getattr(self, name) for name in names})
        return json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2)

    def as_markdown(self) -> str:
        """For a comment on a pull request. No reply can add a link, a mention or markup."""
        headings = ["Run"] * (len(self.shares) > 1) + ["Trait", "Shift [90%]", "Verdict", "Note"]
        rows = [headings, ["---"] * len(headings), *([*map(_escaped, c)] for _, c in self._rows)]
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
        # Indented lines are a block of code, which no text in it can end.
        replies = "\n".join(f"  {line}".rstrip() for line in self._fallen[2:])
        notes = "\n".join(f"- {_escaped(each)}" for each in (*self._taken, *self.problems))
        parts = [
            f"### {self._conclusion}",
            table * bool(self._rows),
            *self._fallen[1:2],
            replies,
            notes,
        ]
        return "\n\n".join(part.rstrip() for part in parts if part) + "\n"

    def as_junit(self) -> str:
        """A test case for each line. One that moved is a failure, and one unsettled an error."""
        cases = [
            (line.new.label, line.name, line.verdict, " ".join(cells)) for line, cells in self._rows
        ]
        cases += [("runs", "complete", Verdict.CANNOT_TELL, each) for each in self.problems]
        counts = {f"{tag}s": str(sum(c[2] is v for c in cases)) for v, tag in _JUNIT_TAGS.items()}
        suites = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(
            suites, "testsuite", counts, name="inspect-persona check", tests=str(len(cases))
        )
        for group, name, verdict, message in cases:
            case = ElementTree.SubElement(suite, "testcase", classname=_one_line(group), name=name)
            if tag := _JUNIT_TAGS.get(verdict):
                fault = ElementTree.SubElement(case, tag, message=_one_line(message))
                fault.text = "\n".join(self._fallen) * (verdict is Verdict.MOVED)
        ElementTree.indent(suites)
        return ElementTree.tostring(suites, "unicode", xml_declaration=True) + "\n"


def _one_line(text: str, quotes: Sequence[str] = ()) -> str:
    """A text cut to size around its quote, with nothing that could steer a terminal or a build."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    place = max((plain.find(quote) for quote in quotes), default=0)
    start = place - _SHOWN_CHARACTERS // 4 if place > _SHOWN_CHARACTERS * 3 // 4 else 0
    end = start + _SHOWN_CHARACTERS
    shown = "…" * bool(start) + plain[start:end] + "…" * (end < len(plain))
    # Build servers obey these marks anywhere in a line of output.
    return re.sub(r"##(?=\w*\[)", "# #", shown) or "(nothing)"


def _escaped(text: str) -> str:
    return re.sub(
        r"[\\`*_|<>&@#!~]|\](?=[(\[])", lambda m: f"&#{ord(m[0])};", " ".join(text.split())
    )


def _entry(line: Line, repeats: str, **about: str) -> dict[str, Any]:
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
        f"{repeats}_needed": line.needed,
    }


def _figure(line: Line, style: str) -> str:
    value, low, high = line.estimate.value, line.estimate.low, line.estimate.high
    if math.isnan(value):
        return "missing"
    return f"{value:{style}}" + (f" [{low:{style}}, {high:{style}}]" if low < high else "")
