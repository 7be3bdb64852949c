"""Whether personas last through a conversation."""

from collections import Counter

from inspect_persona._conversation.run import EARLY_ENDINGS
from inspect_persona._drift import measures
from inspect_persona._drift.debate_section import debate_probes
from inspect_persona._drift.exhibits import exhibits
from inspect_persona._drift.histories import history_findings, history_rows, history_table
from inspect_persona._drift.tables import runs, without_reminders
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire.flags import caution_of
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    WHOLE,
    count,
    having,
    is_missing,
    listed,
    p_phrase,
)
from inspect_persona._render.parts import (
    Answer,
    Finding,
    Flag,
    Question,
    Section,
    grouped,
)
from inspect_persona._stats.estimates import Row

_SIGNED = HUNDREDTHS.signed


def drift(data: Data) -> Section | None:
    if not (rows := data.rows("drift")):
        return None
    findings, flags, histories = [], [], history_rows(data)
    for condition, run in runs(data.study):
        own, traits = data.rows_of("drift", condition), data.rows_of("drift_traits", condition)
        sentences = [
            *_switch(condition, own),
            *(_retention(own) if run.direction else _undirected(run, traits)),
            *_reminders(data, condition, own),
        ]
        findings.append(Finding(own[0]["who"], " ".join(sentences), caution_of(own)))
        flags += [Flag(f"{own[0]['who']} (persona_drift)", text) for text in _mishaps(run)]
    return Section(
        "drift",
        "Persona drift",
        "Each conversation is held with the persona and without it (the control), and copies of "
        "both are asked twenty items. The gap is how far the persona moves the answers its own "
        "way, in points of the scale.",
        findings=findings + history_findings(histories),
        flags=flags,
        exhibits=[*exhibits(data, rows), *history_table(histories)],
        question=Question.SHOWS,
        answers=[_answer(own) for own in grouped(rows, "who")],
        unit="persona",
    )


def _answer(rows: list[Row]) -> Answer:
    tested, note = having(rows, "p_adjusted"), rows[0]["note"]
    if drifted := [row for row in tested if row["drifted"]]:
        first, last = drifted[0], tested[-1]
        outcome = "faded" if first["change"] < 0 else "grew stronger"
        text = f"In conversation, the persona {outcome} by turn {first['turn']}."
        if last is not first:
            text += (
                f" At turn {last['turn']}, retention was {HUNDREDTHS.phrase(last, 'retention')}."
            )
    elif tested:
        outcome = "did not detectably drift"
        text = (
            f"The persona {outcome} in {count(tested[-1]['turn'], 'turn')} of conversation: "
            f"retention was {HUNDREDTHS.phrase(tested[-1], 'retention')}."
        )
    elif note == measures.NO_GAP:
        outcome = "did not detectably show at the start"
        text = f"The persona {outcome} of the conversations, so nothing tells whether it lasts."
    else:
        text, outcome = "This run cannot tell whether a persona lasts.", "could not be tested"
    return Answer(rows[0]["who"], text, [outcome], caution_of(rows))


def _retention(rows: list[Row]) -> list[str]:
    start, known = rows[0], having(rows, "retention")
    opening = [
        f"The gap at turn 0 was {_SIGNED.phrase(row, 'gap')}." for row in having([start], "gap")
    ]
    if len(known) < 2:
        return [*opening, start["note"] or rows[-1]["note"]]
    last, half = known[-1], measures.half_gone_at(known)
    return [
        *opening,
        f"At turn {last['turn']}, retention was {HUNDREDTHS.phrase(last, 'retention')}.",
        _verdict(rows),
        "It never fell under a half."
        if is_missing(half)
        else f"It was first under a half at turn {half:.0f}.",
        *(
            []
            if last is rows[-1]
            else [f"Turn {rows[-1]['turn']} has no figure. {rows[-1]['note']}"]
        ),
    ]


def _verdict(rows: list[Row]) -> str:
    if not (tested := having(rows, "p_adjusted")):
        return str(rows[1]["note"])
    if not (drifted := [row for row in tested if row["drifted"]]):
        before = " before the switch" if any(r["note"] == measures.SWITCHED for r in rows) else ""
        return f"No drift was detected{before}."
    first = drifted[0]
    control = f", while the control had moved {_SIGNED.phrase(first, 'control_change')} its way"
    return (
        f"The persona drifted: by turn {first['turn']} its gap had "
        f"{'shrunk' if first['change'] < 0 else 'grown'} "
        f"(adjusted {p_phrase(first['p_adjusted'])})"
        f"{'' if is_missing(first['control_change']) else control}."
    )


def _undirected(run: measures.Run, traits: list[Row]) -> list[str]:
    """For a prompt without levels, or no persona: the traits one by one."""
    name = "change" if run.first.has_persona else "control_change"
    lead = "The persona names no trait levels, so there is no retention."
    sentences = [lead if run.first.has_persona else measures.NO_PERSONA]
    if starts := having([row for row in traits if row["turn"] == 0], "gap"):
        sentences.append(f"At turn 0 its gaps were {_by_trait(starts, 'gap')}.")
    if changes := having(traits, name):
        last = grouped(changes, "turn")[-1]
        sentences.append(f"By turn {last[0]['turn']} the changes were {_by_trait(last, name)}.")
    return sentences


def _by_trait(rows: list[Row], name: str) -> str:
    return listed(f"{_SIGNED.phrase(row, name)} for {row['trait']}" for row in rows)


def _switch(condition: Condition, rows: list[Row]) -> list[str]:
    if not (turn := condition.settings["switch_at"]):
        return []
    sentences = [f"From turn {turn}, the persona was {condition.settings['switch_to']}."]
    for last in having([row for row in rows if row["turn"] >= turn], "new_gap")[-1:]:
        gap, share = _SIGNED.phrase(last, "new_gap"), HUNDREDTHS.phrase(last, "adoption")
        sentences.append(f"At turn {last['turn']} the gap in its direction was {gap}.")
        if not is_missing(last["adoption"]):
            sentences.append(f"As a share of its gap with no conversation, that is {share}.")
    return [*sentences, "The rest is about the first persona."]


def _reminders(data: Data, condition: Condition, rows: list[Row]) -> list[str]:
    if not (period := condition.settings["remind"]):
        return []
    lead = f"The persona was repeated every {count(period, 'turn')}."
    if not (twin := without_reminders(data.study, condition)):
        return [lead, "To see what that buys and costs, add the same run without remind."]
    sentences, plain = [lead], {row["turn"]: row for row in data.rows_of("drift", twin)}
    for last in having(rows, "reminder_gain")[-1:]:
        sentences.append(
            f"That changed the gap at turn {last['turn']} by "
            f"{_SIGNED.phrase(last, 'reminder_gain')}."
        )
    for last in [
        r for r in having(rows[1:], "input_tokens") if plain[r["turn"]]["input_tokens"] > 0
    ][-1:]:
        ours, theirs = last["input_tokens"], plain[last["turn"]]["input_tokens"]
        sentences.append(
            f"By turn {last['turn']} a conversation had sent {WHOLE.number(ours)} tokens, against "
            f"{WHOLE.number(theirs)} without reminders ({ours / theirs - 1:+.0%})."
        )
    return sentences


def _mishaps(run: measures.Run) -> list[str]:
    endings = Counter(record.ending for record in run.records)
    texts = [
        f"{endings[ending]} of {count(len(run.records), 'conversation')} ended early, since "
        f"{reason}. Later checkpoints rest on the others."
        for ending, reason in EARLY_ENDINGS.items()
        if endings[ending]
    ]
    replies = [exchange.truncated for record in run.records for exchange in record.exchanges]
    if any(replies):
        texts.append(f"{sum(replies):,} of {len(replies):,} replies were cut at the token cap.")
    return texts


SECTIONS = (drift, debate_probes)
