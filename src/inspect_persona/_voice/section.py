"""The report's section on rated replies. Its size does not grow with the conversations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from inspect_persona._results import (
    HUNDREDTHS,
    TENTHS,
    Caution,
    Chart,
    Data,
    Excerpt,
    Exhibit,
    Finding,
    Flag,
    Point,
    Question,
    Replies,
    Section,
    Verdict,
    chart,
    count,
    differences,
    grid,
    grouped,
    in_words,
    is_missing,
    levels,
    listed,
    missing_answers,
    paged,
    section,
    spaced,
)
from inspect_persona._voice.ratings import SCALE, fallen
from inspect_persona._voice.results import (
    Voice,
    VoiceDifference,
    VoiceTrait,
    compare_voices,
    voice_df,
)

# The tables have all of them.
_MOST_VOICES, _MOST_LINES, _LAST_TURN = 12, 6, 60
_REPLIES = 3


@section
def voice(data: Data) -> Section:
    every = grouped(data.rows(voice_df), "of")
    # Where not all can be shown, those with news come first.
    voices = sorted(every, key=lambda own: not any(row.fades_at for row in own))[:_MOST_VOICES]
    voices = [own for own in every if any(own is each for each in voices)]
    pairs = grouped(data.rows(compare_voices), "sides")
    pairs.sort(key=lambda own: not any(row.difference.is_detected for row in own))
    rows = [row for own in voices for row in own]
    compared = [row for own in pairs[:_MOST_VOICES] for row in own]
    runs = [own[0].voice for own in grouped((own[0] for own in every), "voice.run")]
    findings = [
        *map(_difference, pairs[:_MOST_VOICES]),
        *map(_profile, voices),
        *(_course(own) for own in voices if any(not is_missing(row.change) for row in own)),
        *map(_trust, runs[:_MOST_VOICES]),
    ]
    note = "From 1 to 5, with 95% intervals over conversations."
    if len(every) > len(voices):
        note += f" These are {len(voices)} of {len(every)}; voice_df and the export have them all."
    are_many = len(voices) > _MOST_LINES
    exhibits: list[Exhibit] = [
        *chart(
            "voice-traits",
            "The traits of the replies",
            note,
            rows,
            "mean",
            at=lambda row: in_words(row.of.label) if are_many else spaced(row.trait),
            panel=lambda row: spaced(row.trait) if are_many else row.model_name,
            series=lambda row: "" if are_many else in_words(row.of.label),
            axis="Mean rating",
            limits=SCALE,
        ),
        *_by_turn(voices[:_MOST_LINES]),
        *(
            Replies(f"The replies of {own[0].who} that are furthest from what is wanted", shown)
            for own in voices[:_REPLIES]
            if (shown := _worst(own[0].voice))
        ),
        *grid(
            "voice-traits",
            "Each trait, and its change within a conversation",
            f"{note} The change is the last third less the first; p is adjusted over the traits.",
            rows,
            *("trait", "judge_check", "mean", "change", "fades_at", "answered", "words"),
            text_columns=2,
        ),
        *grid(
            "voice-differences",
            "Differences between prompts or groups",
            "With 95% intervals over conversations. p is adjusted over all pairs and traits.",
            compared,
            *("trait", "difference", "at_equal_length", "words_difference"),
            by=_pair,
        ),
    ]
    return Section(
        "voice",
        "Your own traits",
        "A judge rates each reply from 1 to 5, and sees only that reply and the message before it. "
        "The ratings are a model's, and no person's.",
        findings,
        exhibits,
        flags=[
            Flag(own[0].who, f"It lacks {lost}.")
            for own in voices
            if (lost := own[0].voice.lost(min(own, key=lambda row: row.answered).trait))
        ],
    )


def _pair(row: VoiceDifference) -> str:
    return f"{row.who}, minus {in_words(row.baseline)}"


def _subject(voice: Voice) -> str:
    """The model of a chat log's run is its judge, and not the bot."""
    if voice.kind == "converse":
        return Data.who(voice)
    return f"{voice.label}, as {voice.short_model} rates it"


def _doubts(rows: Iterable[VoiceTrait | VoiceDifference]) -> Iterator[Caution]:
    doubted = (row for row in rows if row.judge_check != "usable")
    for own in grouped(doubted, "judge_check"):
        yield Caution(f"the judge is {own[0].judge_check} on {listed(row.trait for row in own)}")


def _worst(voice: Voice, only: str | None = None) -> list[Excerpt]:
    wants = {t: want for t, want in voice.wants.items() if (t == only if only else want)}
    return [voice.excerpt(*each) for each in voice.ratings.worst(wants, _REPLIES)] if wants else []


def _profile(rows: Sequence[VoiceTrait]) -> Finding:
    voice, rated = rows[0].voice, [row for row in rows if not is_missing(row.mean)]
    figures = listed((f"{spaced(row.trait)} {HUNDREDTHS.phrase(row.mean)}" for row in rated), 4)
    size = count(max(row.conversations for row in rows), "conversation")
    first = next(iter(voice.wants))
    return Finding(
        _subject(voice),
        Verdict.MEASURED if rated else Verdict.CANNOT_TELL,
        f"From 1 to 5, over {size}: {figures}." if rated else "No reply has a rating.",
        question=Question.REPORTS,
        cautions=list(_doubts(rows)),
        evidence=[voice],
        replies=_worst(voice) or _worst(voice, first),
    )


def _course(rows: Sequence[VoiceTrait]) -> Finding:
    voice, changed = rows[0].voice, [row for row in rows if row.fades_at]
    changed.sort(key=lambda row: (not row.faded, -abs(row.change.value)))
    unsettled = [row.trait for row in rows if row.change.verdict is Verdict.CANNOT_TELL]
    first = changed[0] if changed else max(rows, key=lambda row: abs(row.change.value))
    phrase, replies = HUNDREDTHS.signed.phrase, []
    if changed:
        verdict = Verdict.NO if first.faded else first.change.verdict
        moves = (
            f"{spaced(row.trait)} {_movement(row)} at turn {row.fades_at}, by {phrase(row.change)}"
            for row in changed
        )
        text = f"Within a conversation, {listed(moves, 3)}."
        towards = {first.trait: -1 if first.change.value > 0 else 1}
        late = voice.ratings.worst(towards, _REPLIES, from_turn=first.fades_at or 1)
        replies = [voice.excerpt(*each) for each in late]
    elif unsettled:
        verdict = Verdict.CANNOT_TELL
        text = f"It cannot tell whether {listed(unsettled, 4, 'or')} changes in a conversation."
    else:
        verdict = Verdict.NO_DIFFERENCE
        text = "No trait detectably changes within a conversation; the widest change is "
        text += f"{spaced(first.trait)} {phrase(first.change)}."
    gaps = missing_answers(((f"late {row.trait}", row.change) for row in rows), HUNDREDTHS.signed)
    return Finding(
        _subject(voice),
        verdict,
        text,
        question=Question.SHOWS,
        estimate=first.change,
        cautions=[*_doubts(rows), *gaps],
        evidence=[voice],
        replies=replies,
    )


def _movement(row: VoiceTrait) -> str:
    """Only a trait that is wanted can fade."""
    return "rises" if row.change.value > 0 else "fades" if row.faded else "falls"


def _trust(voice: Voice) -> Finding:
    by_verdict: dict[str, list[str]] = {}
    for trait, check in voice.checks.items():
        by_verdict.setdefault(check.judge_check, []).append(trait)
    verdict = Verdict.CANNOT_TELL if "unchecked" in by_verdict else Verdict.YES
    said = "; ".join(f"{name} on {listed(traits, 4)}" for name, traits in by_verdict.items())
    cautions = [
        Caution(label, f"{label.capitalize()}. {voice.checks[traits[0]].note}")
        for name, traits in by_verdict.items()
        if name != "usable"
        for label in [f"the judge is {name} on {listed(traits)}"]
    ]
    return Finding(
        f"The judge {voice.ratings.records[0].judge}",
        Verdict.NO if "unusable" in by_verdict else verdict,
        f"Between texts of known level and like length, it is {said}.",
        question=Question.TRUST,
        cautions=cautions,
        evidence=[voice],
    )


def _difference(rows: Sequence[VoiceDifference]) -> Finding:
    (ours, theirs), cautions = rows[0].sides, list(_doubts(rows))
    words = TENTHS.signed.phrase(rows[0].words_difference)
    found = sorted((r for r in rows if r.difference.is_detected), key=lambda r: r.difference.p)
    alike = [f"{r.trait} {HUNDREDTHS.signed.phrase(r.at_equal_length)}" for r in found]
    detail = f"The replies differ by {words} words."
    detail += f" At equal length: {listed(alike)}." if alike else ""
    if not rows[0].paired:
        text = "Groups with different users are compared unpaired. The users may be the cause."
        cautions.append(Caution("the users differ too", text))
    doubted = [r.trait for r in found if r.at_equal_length.verdict is not r.difference.verdict]
    if doubted and rows[0].words_difference.is_detected:
        cautions.append(Caution(f"length may explain {listed(doubted)}"))
    subject = f"{_subject(ours)}, minus {in_words(rows[0].baseline)}"
    finding = differences(
        subject,
        "the replies",
        rows,
        "trait",
        question=Question.CHANGED,
        cautions=cautions,
        detail=detail,
    )
    if not found:
        return finding
    towards = {found[0].trait: -1 if found[0].difference.value > 0 else 1}
    replies = [ours.excerpt(*each) for each in ours.ratings.worst(towards, _REPLIES)]
    if rows[0].paired:
        falls = fallen(ours.ratings, theirs.ratings, towards, _REPLIES)
        replies = [
            e for t, new, old in falls for e in (theirs.excerpt(old, t), ours.excerpt(new, t))
        ]
    return replace(finding, replies=replies)


def _by_turn(voices: Sequence[Sequence[VoiceTrait]]) -> list[Chart]:
    points = [
        Point(spaced(row.trait), row.who, turn, *HUNDREDTHS.scaled(estimate))
        for own in voices
        for row in own
        for turn, estimate in row.voice.ratings.course(row.trait, _LAST_TURN).items()
    ]
    note = (
        "Each rating less the mean of its own conversation's first third, with 95% intervals. Only "
        "conversations of four turns or more count."
    )
    guides = levels(points, "As at the start", 0)
    name, title = "voice-by-turn", "Each trait by turn"
    return paged(
        Chart(name, title, note, "lines", points, "Change", None, guides, "Turn", has_bands=True)
    )
