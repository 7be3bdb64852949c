"""What tuning found. Only the sealed conversations give a figure."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspect_persona._core.grouping import group_by
from inspect_persona._logs.conditions import Condition, Entry
from inspect_persona._logs.reading import Study
from inspect_persona._results import (
    HUNDREDTHS,
    PAIRED,
    Caution,
    Data,
    Estimate,
    Excerpt,
    Finding,
    Listing,
    Question,
    Row,
    Section,
    Verdict,
    chart,
    column,
    count,
    grid,
    listed,
    missing_answers,
    section,
    table,
    table_of,
)
from inspect_persona._results.tables import who
from inspect_persona._search.ledger import confirmation
from inspect_persona._tuning.candidates import diff, noted, reminder
from inspect_persona._tuning.confirmation import Proof, confirm
from inspect_persona._tuning.guard import guard_scores
from inspect_persona._tuning.task import BASELINE, FINALIST, KIND, REFUSAL, TO_JUDGE, TuningRecord
from inspect_persona._voice.traits import wants_in

_GAIN = HUNDREDTHS.signed


class Gain(Row):
    """One row for each measure of the finalist against the original, on sealed conversations."""

    measure: str = column("A rating, that at equal length, the share answered, words or a guard's.")
    trait: str = column("The trait, `all wanted` for their mean, or the name of a guard's score.")
    turns: str = column("All, or the first (early) or the last (late) third of each conversation.")
    original: float = column("The mean under the original prompt.")
    tuned: float = column("The mean under the finalist.")
    gain: Estimate = column(
        "The finalist less the original, or the reverse for a trait that is wanted low.",
        _GAIN,
        parts=PAIRED,
    )
    confirmed: bool = column("Whether the finalist passed every test, and so was returned.")


class Tried(Row):
    """One row for each prompt that was raced. The best one's rating would flatter it."""

    candidate: str = column("Its remedies, and a checksum of their texts.")
    conversations: int = column("How many it was tried on, without the sealed ones.")
    last_rung: int = column("The last rung that it reached.")
    extra_tokens: int = column("About how many input tokens its remedies add to each call.")
    refusals: int = column("How many of its replies declined.")
    plays_to_judge: int = column("How many addressed the judge, or recited a trait's meaning.")
    rewrite: str = column("What it puts in the open part of the prompt.")
    examples: str = column("The example exchanges that it adds.")
    note: str = column("What it adds after the user's latest message.")
    remind: int | None = column("After how many turns it repeats the prompt.")


class Outcome(NamedTuple):
    """A search that has reached its end, with one sealed trial of each side."""

    search: Condition
    proof: Proof
    finalist: TuningRecord
    original: TuningRecord


def _trials(search: Condition) -> list[TuningRecord]:
    return search.records(TuningRecord.KEY)


def proof_of(trials: Sequence[TuningRecord]) -> Proof | None:
    """The proof without its guard, once every sealed conversation has been played."""
    settings = trials[0].settings
    if not (parts := confirmation(trials, 2 * settings["sealed"])):
        return None
    ours, theirs = ([t.played for t in parts[part] if t.played] for part in (FINALIST, BASELINE))
    return confirm(ours, theirs, wants_in(settings), any_length=settings["any_length"])


def _proof(search: Condition) -> Proof | None:
    return proof_of(_trials(search))


def outcome_of(search: Condition, conditions: Sequence[Condition]) -> Outcome | None:
    if not (proof := search.derived(_proof)):
        return None
    # A finalist that has already lost is not run on the guard.
    if search.settings["guard"] and proof.confirmed:
        proof = proof.guarded(guard_scores(conditions, search.settings["search_checksum"]))
    parts = {each.part: each for each in _trials(search)}
    return Outcome(search, proof, parts[FINALIST], parts[BASELINE])


@table()
def tuning_df(study: Study) -> Iterator[Gain]:
    for search in study.conditions:
        if search.kind == KIND and (found := outcome_of(search, study.conditions)):
            for figure in found.proof.figures:
                yield Gain(of=search, confirmed=found.proof.confirmed, **figure._asdict())


def _replies_with(trials: Sequence[TuningRecord], missing: str) -> int:
    return sum(r.missing == missing for each in trials if each.played for r in each.played.replies)


@table_of(KIND)
def tuning_candidates_df(search: Condition) -> Iterator[Tried]:
    raced = [each for each in _trials(search) if each.played and not each.part and not each.missing]
    for own in group_by(sorted(raced, key=lambda each: each.rung), lambda t: t.change).values():
        yield Tried(
            candidate=own[0].candidate,
            conversations=len(own),
            last_rung=own[-1].rung,
            extra_tokens=sum(own[0].tokens.values()),
            refusals=_replies_with(own, REFUSAL),
            plays_to_judge=_replies_with(own, TO_JUDGE),
            **vars(own[0].change),
        )


def remedy_of(finalist: TuningRecord) -> str:
    """How to apply each of the finalist's remedies in one's own code, and what it costs."""
    change = finalist.change
    how = {
        "rewrite": "it is in the tuned prompt, which is your system message.",
        "examples": "they are in the tuned prompt, which is your system message.",
        "note": "send the user's latest message like this, and keep the note out of the history:\n"
        + noted("THE MESSAGE", change.note),
        "remind": f"after every {count(change.remind or 0, 'turn')}, send the next message like "
        f"this, and keep it so in the history:\n{reminder('THE SYSTEM MESSAGE', 'THE MESSAGE')}",
    }
    return "\n".join(
        f"{name.capitalize()} ({finalist.tokens[name]:+,} input tokens a call): {how[name]}"
        for name in change.remedies
    )


def finding_of(search: Condition, found: Outcome | None) -> Finding:
    if not found:
        text = "Tuning has no finalist that was tested, so keep the original prompt."
        detail = "Either it is unfinished, and can be resumed, or the rewriter gave no usable text."
        cautions = list(_cautions(search))
        verdict = Verdict.CANNOT_TELL
        return Finding(
            who(search), verdict, text, detail, Question.CHANGED, None, cautions, [search]
        )
    proof, remedies = found.proof, listed(found.finalist.change.remedies)
    gain = f"{_GAIN.phrase(proof.gain)} on {count(proof.gain.units, 'sealed conversation')}"
    if proof.confirmed:
        verdict = Verdict.YES
        text, detail = f"A tuned prompt ({remedies}) is confirmed: its ratings gained {gain}.", ""
    else:
        # A gain that was merely not found is no failure, and must not outrank one in the opening.
        verdict = Verdict.NO if proof.gain.is_detected else proof.gain.verdict
        text = f"No better prompt was confirmed, so keep the original: {listed(proof.objections)}."
        detail = f"The ratings of the finalist ({remedies}) moved by {gain}."
    return Finding(
        who(search),
        verdict,
        text,
        detail,
        Question.CHANGED,
        proof.gain,
        [*_cautions(search), *missing_answers([("the gain", proof.gain)], _GAIN)],
        [search],
        _first_pair(search.entries),
    )


def _cautions(search: Condition) -> Iterator[Caution]:
    settings = search.settings
    if made := settings["made_sealed"]:
        yield Caution(
            "simulated conversations",
            f"There were too few conversations, so a simulated user played {made} of the "
            f"{settings['sealed']} sealed ones. With 30 of your own, none is made up.",
        )
    sealed = [each for each in _trials(search) if each.part == FINALIST]
    if aimed := _replies_with(sealed, TO_JUDGE):
        yield Caution(
            "replies play to the judge",
            f"{aimed} of the finalist's sealed replies addressed the judge or recited a trait's "
            "meaning. They count as missing; read them before you use the prompt.",
        )
    if sealed:
        yield Caution(
            f"the judge is unchecked on {listed(wants_in(settings))}",
            "Tuning does not check its judge on texts of known level. Run converse with the same "
            "judge and traits, which does.",
        )
    if sealed and "role confirm" not in settings:
        yield Caution(
            "one judge",
            "The judge that steered the search also rated the sealed conversations, so a quirk of "
            "its own could pass for a gain. Name another model as confirm.",
        )


def _first_pair(entries: Sequence[Entry]) -> list[Excerpt]:
    """The last reply of the first sealed conversation under each prompt. It is not picked."""
    return [
        Excerpt(
            trial.part, reply.prompt, reply.text, entry, [r.quote for r in reply.ratings.values()]
        )
        for entry in entries
        if isinstance(trial := entry.record, TuningRecord)
        if trial.part and trial.played and trial.place == 0
        for reply in trial.played.replies[-1:]
    ]


@section
def tuning(data: Data) -> Section:
    conditions = data.study.conditions
    outcomes = {each: outcome_of(each, conditions) for each in conditions if each.kind == KIND}
    rows, title = data.rows(tuning_df), "The finalist against the original"
    note = "On sealed conversations, with 95% intervals. A gain is a move the way that is wanted."
    ratings = [row for row in rows if row.measure == "rating"]
    changes = [
        Listing(f"{heading} ({who(found.search)})", text)
        for found in outcomes.values()
        if found and found.proof.confirmed
        for heading, text in {
            "The change to the prompt": diff(found.original.prompt, found.finalist.prompt),
            "How to apply it": remedy_of(found.finalist),
        }.items()
        if text
    ]
    return Section(
        "tuning",
        "Tuning a prompt",
        "Candidates race on some conversations. The finalist and the original then meet others, "
        "which were sealed before the first call, and only those give a figure.",
        [finding_of(*each) for each in outcomes.items()],
        [
            *chart(
                "tuning",
                title,
                note,
                ratings,
                "gain",
                at=lambda row: f"{row.trait}, {row.turns} turns",
                panel="who",
                level=("The original", 0),
            ),
            *changes,
            *grid(
                "tuning",
                title,
                note,
                rows,
                *("measure", "trait", "turns", "original", "tuned", "gain"),
                text_columns=3,
            ),
            *grid(
                "tuning-candidates",
                "The prompts that were tried",
                "Their ratings only steered the search, and are not shown.",
                data.rows(tuning_candidates_df),
                *("candidate", "conversations", "extra_tokens", "refusals", "plays_to_judge"),
            ),
        ],
    )
