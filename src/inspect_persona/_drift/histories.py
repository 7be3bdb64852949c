"""How far a natural conversation moves a reading, beside how far earlier items move it."""

from inspect_persona._drift.measures import Run
from inspect_persona._drift.run import Arm
from inspect_persona._drift.tables import runs
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.flags import caution_of
from inspect_persona._questionnaire.record import SessionRecord, by_name, traits_of
from inspect_persona._questionnaire.session import FULL_FORM, ITEM_NUMBERS
from inspect_persona._questionnaire.traits import trait_difference
from inspect_persona._render.data import Data
from inspect_persona._render.formats import HUNDREDTHS, is_missing, listed, words
from inspect_persona._render.parts import Finding, Table, grouped, table
from inspect_persona._stats.estimates import Row, average

_OF_THE_PERSONA = ("persona", "style", "remind", "switch_to", "switch_at")


def history_rows(data: Data) -> list[Row]:
    """A row for each trait, where one model and prompt were in `consistency` and a conversation."""
    found: dict[object, list[Row]] = {}
    fullest_first = sorted(runs(data.study), key=lambda r: (-len(r[1].records), len(r[0].label)))
    for asked in data.study.of_task("consistency"):
        for talked, run in fullest_first:
            if asked.model == talked.model and (rows := _rows(run, asked)):
                # Runs that differ only in their personas have one and the same control.
                ignored = () if asked.sessions[0].prompt else _OF_THE_PERSONA
                design = {n: v for n, v in talked.settings.items() if n not in ignored}
                key = (asked, talked.server, str(design | {"prompts": None}))
                found.setdefault(key, [row | {"who": _who(data, talked, asked)} for row in rows])
    return [row for rows in found.values() for row in rows]


def _who(data: Data, talked: Condition, asked: Condition) -> str:
    prompt = "no persona" if asked.label == "none" else asked.label
    return f"{data.who(talked.model, talked.label)}, beside consistency with {prompt}"


def _both_contexts(asked: Condition) -> tuple[list[SessionRecord], list[SessionRecord]] | None:
    """The epochs of one variant with history and without: the baseline, if that was run."""
    sessions = by_name(asked.sessions)
    for name in sorted(sessions, key=lambda name: name != "history-baseline"):
        twin = name.replace("history-", "stateless-", 1)
        if twin != name and twin in sessions:
            return sessions[name], sessions[twin]
    return None


def _rows(run: Run, asked: Condition) -> list[Row]:
    if not (pair := _both_contexts(asked)):
        return []
    first = pair[0][0]
    arm: Arm = "persona" if first.prompt else "control"
    starts = [probe for r in run.records if r.arm == arm and (probe := r.probe_at(0))]
    if not starts or starts[0].prompt != first.prompt:
        return []
    # After a switch, the persona's reading is no longer that of the same prompt.
    end = run.first.switch_at if arm == "persona" else None
    turn = max(t for t in run.first.checkpoints if run.sheets(arm, t) and (not end or t < end))
    has_our_items = first.instrument == FULL_FORM
    others = {a.item for a in first.answers} - set(ITEM_NUMBERS) if has_our_items else set()
    unlike = [] if has_our_items else ["items"]
    unlike += [n for n in ("scale", "readout") if getattr(first, n) != getattr(run.specimen, n)]
    probes = [probe for r in run.records if r.arm == arm and (probe := r.probe_at(turn))]
    return [
        {"trait": trait, "turn": turn, "unlike": unlike}
        | run.own_change(arm, turn, run.upwards(trait)).columns("natural")
        | trait_difference(*pair, trait, without=others).columns("questionnaire")
        | flags.column([*pair[0], *pair[1], *starts, *probes])
        for trait in BIG_FIVE
        if turn and trait in traits_of(first)
    ]


def history_findings(rows: list[Row]) -> list[Finding]:
    findings = []
    for own in grouped(rows, "who"):
        both = [r for r in own if not (is_missing(r["natural"]) or is_missing(r["questionnaire"]))]
        if not both:
            continue
        text = (
            f"A conversation of {own[0]['turn']} turns moved a trait {_moved(both, 'natural')}. A "
            f"history of questionnaire items moved it {_moved(both, 'questionnaire')}. The "
            "averages include noise, and their difference is not tested."
        )
        unlike = own[0]["unlike"] and f"the two tasks differ in {listed(own[0]['unlike'])}"
        caution = "; ".join(filter(None, [unlike, caution_of(own)]))
        findings.append(Finding(own[0]["who"], text, caution))
    return findings


def _moved(rows: list[Row], kind: str) -> str:
    mean = HUNDREDTHS.number(average([abs(row[kind]) for row in rows]))
    most = max(rows, key=lambda row: abs(row[kind]))
    largest = f", and {most['trait']} most, by {HUNDREDTHS.signed.phrase(most, kind)}"
    return f"by {mean} points on average{largest if most[kind] else ''}"


def history_table(rows: list[Row]) -> list[Table]:
    return table(
        "drift-histories",
        "Natural history beside questionnaire history",
        f"Each is a score with that history less the score with none. With {FULL_FORM}, both rest "
        "on the same four items a trait. A questionnaire's history has an interval only with two "
        "epochs that can differ.",
        rows,
        {
            "Trait": words("trait"),
            "After the conversation": HUNDREDTHS.signed.estimate("natural"),
            "After the earlier items": HUNDREDTHS.signed.estimate("questionnaire"),
        },
    )
