"""Calibration: the scores of each prompt tried, and the prompts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from inspect_persona._calibration.gates import Shift, shortfalls
from inspect_persona._calibration.run import CalibrationRecord
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire.results import target
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    INTERVAL,
    TENTHS,
    Caution,
    Cell,
    Data,
    Estimate,
    Finding,
    Flag,
    Listing,
    Question,
    Row,
    Section,
    Verdict,
    chart,
    column,
    count,
    crosstab,
    grouped,
    hidden,
    is_missing,
    listed,
    section,
    table_of,
)
from inspect_persona._stats.estimates import NAN

_NO_CONTROL = (
    "This log has no control without a persona, so its effect is unknown; calibrate again."
)
_DISTANCE = HUNDREDTHS.signed


class TriedTrait(Row):
    """One row for each persona, prompt tried and trait. The held-out rows hold the final prompt."""

    persona: str
    epoch: int
    gate: str = column("The rule that a persona must meet.")
    step: int = column("Which prompt was tried. Step 0 is the original.")
    half: str = column("The half of the items that was used. Only the held-out half decides.")
    trait: str
    level: float = column("The level that the persona asks for, from 1 to 9.")
    mean: float = column("The mean score, in points of the scale.")
    out_of_50: float = column("The mean on a scale that ends at 50.", TENTHS)
    distance: Estimate = column(
        "How far the trait lies past the gate. It is negative where it falls short.",
        _DISTANCE,
        parts=CI,
    )
    verdict: str | None = column(
        "Whether the trait met the gate. It is empty for a trait that the persona does not set."
    )
    flags: str
    prompt: str = column("The system message that gave the persona.")
    passed: bool | None = column(
        "Whether the persona passed on the held-out half. It is empty if that was never reached."
    )
    control_mean: float = column("The trait's mean with no persona.")
    shift: Estimate = column(
        "How far the persona moved the trait from control_mean, in the intended direction.",
        _DISTANCE,
        parts=f"{INTERVAL} {{}}_p_adjusted",
    )
    on_side_without_persona: bool | None = column(
        "Whether the trait is on its intended side even with no persona."
    )
    note: str
    record: CalibrationRecord = hidden()

    @property
    def is_final(self) -> bool:
        return self.half == "held_out"


def _number(value: float | None) -> float:
    return NAN if value is None else value


def _estimate(*figures: float | None) -> Estimate:
    value, low, high, p = map(_number, figures)
    return Estimate(value, low=low, high=high, p_adjusted=p)


@table_of("calibrate")
def calibration_df(condition: Condition) -> Iterator[TriedTrait]:
    for entry in condition.entries:
        if not isinstance(record := entry.record, CalibrationRecord):
            continue
        for trial in record.trials:
            is_final = trial.half == "held_out"
            levels = next(each.levels for each in record.sessions if each.name.endswith("step 0"))
            for trait, check in trial.traits.items():
                own = record.shifts.get(trait, Shift()) if is_final else Shift()
                yield TriedTrait(
                    log=entry.log,
                    record=record,
                    persona=record.persona,
                    epoch=record.epoch,
                    gate=record.gate,
                    step=trial.step,
                    half=trial.half,
                    trait=trait,
                    level=levels.get(trait, NAN),
                    mean=_number(check.mean),
                    out_of_50=_number(check.out_of_50),
                    distance=_estimate(check.distance, check.ci_low, check.ci_high, None),
                    verdict=check.verdict,
                    flags=",".join(trial.flags),
                    prompt=trial.prompt,
                    passed=record.passed if record.final else None,
                    control_mean=_number(own.control_mean),
                    shift=_estimate(own.shift, own.shift_low, own.shift_high, own.shift_p_adjusted),
                    on_side_without_persona=own.on_side_without_persona,
                    note=(record.note if record.shifts else _NO_CONTROL) if is_final else "",
                )


@section
def calibration(data: Data) -> Section:
    rows = data.rows(calibration_df)
    personas = grouped(rows, "of", "persona", "epoch")
    by_step = partial(crosstab, down=("Prompt", _step), across="trait", by=_heading)
    ended = [(_heading(own[0]), own[0].record) for own in personas]
    return Section(
        "calibration",
        "Calibration",
        "Each persona's prompt is strengthened step by step on one half of the items. The best "
        "prompt then meets the held-out half once, which alone decides the verdict. The midpoint "
        "gate judges a trait by its mean, so a trait can pass while its interval holds the gate. "
        "That half is also given with no persona, and a persona that moves none of its traits "
        "beyond that control does not pass.",
        findings=[_finding(team) for team in grouped(rows, "of")],
        exhibits=[
            *chart(
                "calibration",
                "Distance past the gate, by step",
                "A trait above the line is on its target's side. Bars are 95% intervals. The "
                "held-out test takes the best prompt, which need not be the last.",
                [row for row in rows if row.verdict],
                "distance",
                at=lambda row: "held out" if row.is_final else str(row.step),
                panel=_heading,
                series="trait",
                level=("The gate", 0),
                kind="lines",
                axis="Points past the gate",
                x_axis="Step",
            ),
            *by_step("calibration", "Scores by step", "Mean scores, and verdicts.", rows, _score),
            *by_step(
                "calibration-shifts",
                "Shift from the control with no persona",
                "In points of the scale and in the intended direction, with 95% intervals.",
                [row for row in rows if not is_missing(row.shift)],
                lambda row: Cell.of(replace(row.shift, p_adjusted=NAN), _DISTANCE),
            ),
            *(listing for own in personas for listing in _prompts(own)),
        ],
        checks=[
            Flag(who, "Calibration passed, on held-out items.") for who, r in ended if r.passed
        ],
        flags=[
            Flag(who, f"Calibration did not pass: {'; '.join(shortfalls(record.final))}.")
            for who, record in ended
            if record.final and not record.passed
        ],
    )


def _name(row: TriedTrait) -> str:
    is_repeated = any(entry.record.epoch > 1 for entry in row.of.entries)
    return row.persona + f" (epoch {row.epoch})" * is_repeated


def _team(row: TriedTrait) -> str:
    return f"{row.model_name}, team {row.of.label}"


def _heading(row: TriedTrait) -> str:
    return f"{_team(row)}: {_name(row)}"


def _finding(team: list[TriedTrait]) -> Finding:
    first, final = team[0], [row for row in team if row.is_final]
    personas = [own[0] for own in grouped(final, "persona", "epoch")]
    failed = [_name(row) for row in personas if not row.passed]
    text, details = "No persona has a verdict.", []
    if personas:
        text = (
            f"{len(personas) - len(failed)} of {count(len(personas), 'persona')} passed the "
            f"{first.gate} gate on held-out items"
        ) + (f"; {listed(failed, 4)} did not." if failed else ".")
    # A calibration that failed in its first step has a record, and no rows.
    if unfinished := sum(not entry.finished for entry in first.of.entries):
        text += f" The held-out test is missing for {count(unfinished, 'persona')}."
    if measured := [row for row in final if not is_missing(row.distance)]:
        worst = min(measured, key=lambda row: row.distance.value)
        details.append(
            f"The weakest trait was {worst.trait} in {_name(worst)}, at "
            f"{_DISTANCE.phrase(worst.distance)} from the gate."
        )
    if already := [f"{target(r.level)} {r.trait}" for r in final if r.on_side_without_persona]:
        sides = listed(dict.fromkeys(already))
        details.append(f"Even with no persona, the model was on the side of {sides}.")
    details += dict.fromkeys(row.note for row in final if row.note)
    trials = (row.record.final for row in personas)
    raised = ", ".join(dict.fromkeys(flag for each in trials if each for flag in each.flags))
    return Finding(
        _team(first),
        Verdict.NO if failed else Verdict.CANNOT_TELL if unfinished else Verdict.YES,
        text,
        " ".join(details),
        Question.SHOWS,
        cautions=[Caution(f"from flagged sessions: {raised}")] if raised else [],
        evidence=[first.of],
    )


def _step(row: TriedTrait) -> str:
    flagged = f" (flagged {row.flags.replace(',', ', ')})" if row.flags else ""
    return f"Step {row.step}{', held out' * row.is_final}{flagged}"


def _score(row: TriedTrait) -> Cell:
    said = "not measured" if is_missing(row.mean) else row.verdict or "no target"
    return Cell(HUNDREDTHS.number(row.mean), said)


def _prompts(rows: list[TriedTrait]) -> Iterator[Listing]:
    for own in grouped(rows, "step"):
        note = "The final prompt." if any(row.is_final for row in own) else ""
        yield Listing(f"{_heading(own[0])}, step {own[0].step}", own[0].prompt, note)
