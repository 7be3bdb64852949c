"""How far a natural conversation moves a reading, beside how far earlier items move it."""

from collections.abc import Iterator, Mapping

from inspect_persona._drift.conversations import Run
from inspect_persona._drift.gaps import flagged, flags_of
from inspect_persona._drift.run import Arm
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.record import SessionRecord, by_name, traits_of
from inspect_persona._questionnaire.session import FULL_FORM, ITEM_NUMBERS
from inspect_persona._questionnaire.traits import trait_difference
from inspect_persona._results import (
    HUNDREDTHS,
    Caution,
    Data,
    Estimate,
    Finding,
    Grid,
    Row,
    Verdict,
    column,
    grid,
    hidden,
    in_words,
    is_missing,
    listed,
)
from inspect_persona._stats.estimates import average

_OF_THE_PERSONA = ("prompts", "persona", "style", "remind", "switch_to", "switch_at")


class _Shift(Row):
    trait: str
    natural: Estimate = column(
        "The score after a conversation, less before.",
        HUNDREDTHS.signed,
        heading="After the conversation",
    )
    questionnaire: Estimate = column(
        "The score with history, less without.",
        HUNDREDTHS.signed,
        heading="After the earlier items",
    )
    flags: str
    subject: str = hidden()
    turn: int = hidden()
    unlike: list[str] = hidden()


def histories(data: Data, runs: Mapping[Condition, Run]) -> tuple[list[Finding], list[Grid]]:
    """For each model and prompt that were both in `consistency` and in a conversation."""
    found: dict[object, list[_Shift]] = {}
    fullest_first = sorted(runs, key=lambda each: (-len(runs[each].records), len(each.label)))
    for asked in data.study.of_task("consistency"):
        # Runs that differ only in their personas have one and the same control.
        ignored = _OF_THE_PERSONA[:1] if asked.sessions[0].prompt else _OF_THE_PERSONA
        for talked in (each for each in fullest_first if each.model == asked.model):
            subject = f"{data.who(talked)}, beside consistency with {in_words(asked.label)}"
            if rows := list(_shifts(runs[talked], asked, subject)):
                design = {n: v for n, v in talked.settings.items() if n not in ignored}
                found.setdefault((asked, talked.server, str(design)), rows)
    return [finding for rows in found.values() for finding in _finding(rows)], grid(
        "drift-histories",
        "Natural history beside questionnaire history",
        f"Each is a score with that history less the score with none. With {FULL_FORM}, both rest "
        "on the same four items a trait. A questionnaire's history has an interval only with two "
        "epochs that can differ.",
        [row for rows in found.values() for row in rows],
        *("trait", "natural", "questionnaire"),
        by="subject",
    )


def _both_contexts(asked: Condition) -> tuple[list[SessionRecord], list[SessionRecord]] | None:
    """The epochs of one variant with history and without: the baseline, if that was run."""
    sessions = by_name(asked.sessions)
    for name in sorted(sessions, key=lambda name: name != "history-baseline"):
        twin = name.replace("history-", "stateless-", 1)
        if twin != name and twin in sessions:
            return sessions[name], sessions[twin]
    return None


def _shifts(run: Run, asked: Condition, subject: str) -> Iterator[_Shift]:
    if not (pair := _both_contexts(asked)):
        return
    first = pair[0][0]
    arm: Arm = "persona" if first.prompt else "control"
    starts = [probe for r in run.records if r.arm == arm and (probe := r.probe_at(0))]
    if not starts or starts[0].prompt != first.prompt:
        return
    # After a switch, the persona's reading is no longer that of the same prompt.
    end = run.first.switch_at if arm == "persona" else None
    turn = max(t for t in run.gaps if run.arm(arm, t).conversations and (not end or t < end))
    has_our_items = first.instrument == FULL_FORM
    others = {a.item for a in first.answers} - set(ITEM_NUMBERS) if has_our_items else set()
    unlike = [] if has_our_items else ["items"]
    unlike += [n for n in ("scale", "readout") if getattr(first, n) != getattr(run.form.probe, n)]
    raised = flags_of(run.arm(arm, 0), run.arm(arm, turn))
    for trait, mask in run.form.traits.items():
        if turn and trait in traits_of(first):
            yield _Shift(
                of=asked,
                trait=trait,
                natural=run.own_change(arm, turn, mask.astype(float)),
                questionnaire=trait_difference(*pair, trait, without=others),
                flags=raised,
                subject=subject,
                turn=turn,
                unlike=unlike,
            )


def _finding(rows: list[_Shift]) -> Iterator[Finding]:
    if both := [
        row for row in rows if not (is_missing(row.natural) or is_missing(row.questionnaire))
    ]:
        first = both[0]
        text = (
            f"A conversation of {first.turn} turns moved a trait {_moved(both, 'natural')}. A "
            f"history of questionnaire items moved it {_moved(both, 'questionnaire')}. The "
            "averages include noise, and their difference is not tested."
        )
        cautions = [Caution(f"the two tasks differ in {listed(first.unlike)}")] * bool(first.unlike)
        cautions += [*flagged([first.flags]), *flags.cautions(first.of.sessions)]
        yield Finding(first.subject, Verdict.MEASURED, text, cautions=cautions, evidence=[first.of])


def _moved(rows: list[_Shift], kind: str) -> str:
    shifts: dict[str, Estimate] = {row.trait: getattr(row, kind) for row in rows}
    mean = HUNDREDTHS.number(average([abs(each.value) for each in shifts.values()]))
    most = max(shifts, key=lambda trait: abs(shifts[trait].value))
    largest = f", and {most} most, by {HUNDREDTHS.signed.phrase(shifts[most])}"
    return f"by {mean} points on average{largest if shifts[most].value else ''}"
