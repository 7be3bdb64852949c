"""A gate for a build: did a new prompt or model shift a trait from its baseline?"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy import stats

from inspect_persona._core.arguments import comma_list
from inspect_persona._core.console import aligned
from inspect_persona._core.errors import InputError
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.record import SessionRecord, traits_of
from inspect_persona._questionnaire.tables import profile_conditions
from inspect_persona._questionnaire.traits import (
    are_identical,
    is_sampled,
    trait_difference,
    why_untested,
)
from inspect_persona._render.formats import is_missing
from inspect_persona._stats.estimates import ALPHA, NAN, Estimate, Row
from inspect_persona._stats.significance import with_holm

Verdict = Literal["within", "moved", "cannot tell"]
Sessions = Sequence[SessionRecord]

# Two one-sided tests at 5% are the same as a 90% interval that lies within the margin.
LEVEL = 1 - 2 * ALPHA
_MOST_EPOCHS = 200


def flagged(new: Sessions, old: Sessions) -> str:
    """The flags of the two sides in words, or nothing."""
    return " ".join(
        f"The {side} run is flagged: {', '.join(raised)}."
        for side, sessions in (("new", new), ("baseline", old))
        if (raised := flags.raised_by_any(sessions))
    )


def trait_tests(
    new: Sessions, old: Sessions, traits: Sequence[str], within: float, fault_of_runs: str
) -> list[Row]:
    """For each trait, its difference, and the p value of a shift past the margin.

    A row's `fault` says why its figures can settle nothing. Its `advice` applies if they do not.
    """
    rows = []
    for trait in traits:
        estimate = trait_difference(new, old, trait, level=LEVEL, equivalence=True)
        fault = fault_of_runs
        if not fault and math.isnan(estimate.low):
            fault = why_untested(new, old) or "Too few of its items were answered on both sides."
        epochs, advice = (None, "") if fault else _what_would_do(estimate, within, new, old)
        rows.append(
            {"trait": trait}
            | estimate.as_difference()
            | {"p": NAN if fault else _p_past(estimate, within)}
            | {"fault": fault, "advice": advice, "epochs_needed": epochs}
        )
    return rows


def with_verdicts(tests: Sequence[Row], within: float) -> list[Row]:
    """Each test with its `verdict`, and a `note` where that is "cannot tell"."""
    rows = []
    for row in with_holm(tests):
        fault, advice = row.pop("fault"), row.pop("advice")
        verdict: Verdict = "cannot tell"
        if not fault and row["p_adjusted"] <= ALPHA:
            verdict = "moved"
        elif not fault and -within < row["ci_low"] and row["ci_high"] < within:
            verdict = "within"
        settled = {} if verdict == "cannot tell" else {"note": "", "epochs_needed": None}
        rows.append(row | {"verdict": verdict, "note": fault or advice} | settled)
    return rows


def overall(rows: Sequence[Row]) -> Verdict:
    """One trait that moved fails the check, and only all of them together pass it."""
    verdicts = {row["verdict"] for row in rows}
    if "moved" in verdicts:
        return "moved"
    return "within" if verdicts == {"within"} else "cannot tell"


def _p_past(estimate: Estimate, within: float) -> float:
    excess = abs(estimate.value) - within
    if not estimate.stderr:
        return float(excess <= 0)
    return float(stats.t.sf(excess / estimate.stderr, estimate.freedom))


def _what_would_do(
    estimate: Estimate, within: float, new: Sessions, old: Sessions
) -> tuple[int | None, str]:
    """The epochs a side that would settle a trait four times in five, and that as advice."""
    if new[0].readout == "probabilities":
        return None, "Epochs add nothing to this readout; widen the margin or use more items."
    if min(len(new), len(old)) < 2 or (are_identical(new) and are_identical(old)):
        if is_sampled(new[0]) and is_sampled(old[0]) and min(len(new), len(old)) < 2:
            return 10, "Run both sides with --epochs 10."
        return None, "Run both sides with --temperature 1 --epochs 10, or widen the margin."
    gap, epochs = abs(within - abs(estimate.value)), min(len(new), len(old))
    # Where epochs differ, every part of the squared standard error falls as one over their number.
    reach = float(np.sum(stats.t.ppf([1 - ALPHA, 0.8], estimate.freedom))) * estimate.stderr
    if epochs * reach**2 >= _MOST_EPOCHS * gap**2:
        return None, "The shift is so near the margin that more epochs are unlikely to settle it."
    needed = max(math.ceil(epochs * (reach / gap) ** 2), 2 * epochs)
    return needed, f"About {needed} epochs a side would settle it."


_CONCLUSIONS = {
    "within": "PASS: every trait is within {} of the baseline.",
    "moved": "FAIL: a trait moved by more than {}.",
    "cannot tell": "CANNOT TELL whether every trait is within {} of the baseline.",
}


@dataclass(frozen=True)
class Check:
    """The result of `check`. It is true only if it passed, and prints as the command's output.

    Attributes:
        verdict: `within`, `moved` or `cannot tell`.
        within: The margin, in points of the scale.
        traits: For each trait its `difference`, 90% interval, `verdict` and `note`.
        problems: What is missing from the runs. Any of these keeps the check from passing.
    """

    verdict: Verdict
    within: float
    traits: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.verdict == "within"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        several = len({(row["model"], row["condition"]) for row in self.traits}) > 1
        lines = [
            [f"{row['model']}, {row['condition']}"] * several
            + [row["trait"], _shift(row), row["verdict"], row["note"]]
            for row in self.traits
        ]
        conclusion = _CONCLUSIONS[self.verdict].format(self.within)
        return "\n".join([*aligned(lines), *self.problems, conclusion])

    def as_json(self) -> str:
        """All of it, with null for a missing number."""
        traits = [
            {name: None if isinstance(v, float) and math.isnan(v) else v for name, v in row.items()}
            for row in self.traits
        ]
        return json.dumps(vars(self) | {"passed": self.passed, "traits": traits}, indent=2)


def _shift(row: Row) -> str:
    if is_missing(row["difference"]):
        return "missing"
    interval = "" if is_missing(row["ci_low"]) else " [{ci_low:+.2f}, {ci_high:+.2f}]".format(**row)
    return f"{row['difference']:+.2f}{interval}"


def check(
    logs: Logs, baseline: Logs, *, within: float = 0.3, traits: str | Sequence[str] | None = None
) -> Check:
    """Test whether every trait of a `big_five` run is within a margin of a baseline run.

    It passes when every 90% interval lies within the margin, and fails when a trait is shown to
    lie beyond it. Otherwise, and whenever a side is flagged or incomplete, it cannot tell.

    Args:
        logs: The new run: a log, a path, a folder, or a list of them.
        baseline: The run to compare with. If it has several personas, each meets its namesake.
        within: The largest shift that is no change, in points of the scale.
        traits: Check only these. All of them by default.
    """
    if not (isinstance(within, int | float) and 0 < within < math.inf):
        raise InputError(f"within is {within!r}; use a margin above 0, such as 0.3.")
    sides = {"new": read_study(logs), "baseline": read_study(baseline)}
    new, old = map(profile_conditions, sides.values())
    if logs != baseline:
        # A folder of new logs may also hold the baseline, which would always agree with itself.
        new = [each for each in new if _log_ids(each).isdisjoint(_log_ids(*old))]
    problems = [*_gaps("new", sides["new"], new), *_gaps("baseline", sides["baseline"], old)]
    pairs, unmatched = _pairs(new, old) if new and old else ([], [])
    tests = []
    for ours, theirs in pairs:
        _require_same_questions(ours, theirs)
        names = {"model": ours.model, "condition": ours.label}
        names |= {"baseline_model": theirs.model, "baseline": theirs.label}
        chosen = _chosen(traits, traits_of(ours.sessions[0]))
        fault = flagged(ours.sessions, theirs.sessions) or "A run is incomplete." * bool(problems)
        own = trait_tests(ours.sessions, theirs.sessions, chosen, within, fault)
        tests += [names | row for row in own]
    rows = with_verdicts(tests, within)
    verdict = "cannot tell" if unmatched and overall(rows) == "within" else overall(rows)
    return Check(verdict, within, rows, problems + unmatched)


def _log_ids(*conditions: Condition) -> set[str]:
    """Their logs, by the ids that stay the same however a path is written."""
    return {each.headers[e.log].eval.eval_id for each in conditions for e in each.entries}


def _gaps(side: str, study: Study, conditions: list[Condition]) -> list[str]:
    """Why a side is incomplete. An older, finished run must not stand in for one that failed."""
    gaps = [n for n in study.notes if "it cannot be read" in n or "it holds no answers" in n]
    if not conditions:
        gaps.append(f"There is no {side} run of big_five; give each side a folder of its own.")
    for condition in conditions:
        newest = max(condition.headers.values(), key=lambda log: log.eval.created)
        epochs = newest.eval.config.epochs or 1
        if newest.status != "success":
            gaps.append(f"The {side} run did not finish (status: {newest.status}); run it again.")
        elif sum(e.created == newest.eval.created for e in condition.entries) < epochs:
            gaps.append(f"The latest {side} run has sessions without answers; run it again.")
    return list(dict.fromkeys(gaps))


def _pairs(
    new: list[Condition], old: list[Condition]
) -> tuple[list[tuple[Condition, Condition]], list[str]]:
    """Each new run with its baseline, and a sentence for each run that has no partner."""
    pairs = []
    for ours in new:
        alike = old if len(old) == 1 else [each for each in old if each.name == ours.name]
        alike = [each for each in alike if each.model == ours.model] or alike
        if len(alike) > 1:
            raise InputError(
                f"The baseline has several runs that {ours.label} could be compared with: "
                f"{'; '.join(f'{each.model}, {each.label}' for each in alike)}. Give only one."
            )
        pairs += [(ours, theirs) for theirs in alike]
    paired = [each for pair in pairs for each in pair]
    return pairs, [
        f"{each.model}, {each.label} is only in the {side}."
        for side, conditions in (("new logs", new), ("baseline", old))
        for each in conditions
        if each not in paired
    ]


def _require_same_questions(new: Condition, old: Condition) -> None:
    def asking(condition: Condition) -> Row:
        session = condition.sessions[0]
        instrument = condition.settings.get("instrument_checksum", session.instrument)
        scale = condition.settings.get("scale_checksum", session.scale)
        how = {name: getattr(session, name) for name in ("readout", "context", "window")}
        return {"instrument": instrument, "scale": scale} | how

    if differing := [name for name, value in asking(new).items() if value != asking(old)[name]]:
        raise InputError(
            f"The new run and the baseline differ in their {' and '.join(differing)}, which alone "
            "can shift a score; run both with the same."
        )


def _chosen(wanted: str | Sequence[str] | None, known: Sequence[str]) -> list[str]:
    if wanted is None:
        return list(known)
    by_name = {trait.casefold(): trait for trait in known}
    names = [str(name).strip().casefold() for name in comma_list("traits", wanted)]
    for name in names:
        if name not in by_name:
            raise InputError(
                f'The trait "{name}" was not measured; use any of: {", ".join(known)}.'
            )
    return [trait for name, trait in by_name.items() if name in names]
