"""The tables of rated replies. A *voice* is one prompt of a run, or one group of a chat log."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import combinations

import numpy as np

from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._core.seeds import fingerprint
from inspect_persona._logs.conditions import Condition, Entry
from inspect_persona._logs.reading import Study
from inspect_persona._rating.check import Check, Known, checks_of
from inspect_persona._rating.sheet import marks_in
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    INTERVAL,
    PAIRED,
    PERCENT,
    TENTHS,
    Estimate,
    Excerpt,
    Row,
    column,
    correct,
    hidden,
    listed,
    table,
)
from inspect_persona._results.tables import Shown, model_name
from inspect_persona._stats.estimates import NAN, average, known
from inspect_persona._voice.chat_log import naturally
from inspect_persona._voice.ratings import (
    Ratings,
    Said,
    at_equal_length,
    checked_on,
    difference,
    labelled,
)
from inspect_persona._voice.run import RatedReply, VoiceRecord
from inspect_persona._voice.traits import wants_in

KINDS = ("converse", "observe_traits")
JUDGE_CHECK = "Whether the judge is usable, unusable or unchecked on the trait."
# Among more voices than this, each is compared only with the first.
_MOST_PAIRED = 6


@dataclass(eq=False)
class Voice(Shown):
    """The samples of one prompt or group, as a condition of its own."""

    run: Condition = field(kw_only=True)
    """The whole run, in which the judge is checked once."""

    @cached_property
    def ratings(self) -> Ratings:
        return Ratings(self.records(VoiceRecord.KEY))

    @cached_property
    def wants(self) -> dict[str, int]:
        return wants_in(self.settings)

    @property
    def checks(self) -> dict[str, Check]:
        return self.run.derived(judge_checks)

    @property
    def judging(self) -> dict[str, object]:
        """What must be the same for two voices' ratings to be on one scale."""
        settings = self.settings
        return {
            "traits": settings["traits_checksum"],
            "judge": (self.ratings.records[0].judge, settings.get("role judge")),
            "readout": settings["readout"],
            "wording for the judge": settings["voice_wording_checksum"],
        }

    @cached_property
    def _entries(self) -> dict[int, Entry]:
        return {id(entry.record): entry for entry in self.entries}

    def excerpt(self, said: Said, trait: str) -> Excerpt:
        rating, reply = said.reply.rating(trait), said.reply
        given = f"{trait} {round(rating.value, 1):g} of 5" if rating.value else rating.missing
        whose = "" if self.name == "none" else f"{self.name}, "
        label = f"{whose}conversation {said.record.conversation}, turn {said.turn}: {given}"
        quotes = [rating.quote] * rating.verified
        return Excerpt(label, reply.prompt, reply.text, self._entries[id(said.record)], quotes)

    def lost(self, trait: str | None) -> str:
        """The replies that are missing, or with a trait its ratings, in words."""
        replies = [each.reply for each in self.ratings.said]
        reasons = (each.rating(trait).missing if trait else each.missing for each in replies)
        if not (missing := Counter(filter(None, reasons))):
            return ""
        why = listed(f"{number:,} {reason}" for reason, number in missing.most_common())
        return (
            f"{missing.total():,} of {len(replies):,} {'ratings' if trait else 'replies'} ({why})"
        )


def voices_of(run: Condition) -> list[Voice]:
    return run.derived(_voices) if run.kind in KINDS else []


def _voices(run: Condition) -> list[Voice]:
    kept = {each.name: getattr(run, each.name) for each in fields(Condition) if each.init}
    held = sorted(
        zip(run.records(VoiceRecord.KEY), run.entries, strict=True),
        key=lambda each: (each[0].place, naturally(each[0].conversation)),
    )
    voices = []
    for persona, own in group_by(held, lambda each: each[0].persona).items():
        name = persona or run.settings["texts"]
        label = name + run.label.removeprefix(run.name or "all")
        given = {"name": name, "label": label, "entries": [entry for _, entry in own]}
        voices.append(Voice(**kept | given, short_model=model_name(run), run=run))
    return voices


def voices_in(study: Study) -> list[Voice]:
    """In the order in which their runs began, and within a run as they were given."""
    runs = sorted(study.conditions, key=lambda run: min((e.created, e.ended) for e in run.entries))
    return [voice for run in runs for voice in voices_of(run)]


def reply_id(reply: RatedReply) -> str:
    """Its name in a blind sheet. The letter keeps a spreadsheet from reading it as a number."""
    return f"r{fingerprint(reply.prompt, reply.text)}"


def known_texts_of(run: Condition) -> dict[str, tuple[bool, list[Known]]]:
    """For each trait, whether people labelled the texts that check the judge, and those texts."""
    marks, traits = marks_in(run.headers.values()), wants_in(run.settings)
    records: list[VoiceRecord] = run.records(VoiceRecord.KEY)
    bundled, labels = [text for record in records for text in record.bundled], list[Known]()
    for record in records:
        replies = record.replies if record.epoch == 1 else []
        for trait in traits:
            labels += labelled(replies, trait)
    if marks:
        # A sheet's marks are on another scale than a column's, and so replace it.
        by_id = {reply_id(reply): reply for record in records for reply in record.replies}
        marked = [by_id[id].model_copy(update={"labels": marks[id]}) for id in marks if id in by_id]
        of_sheet = [text for reply in marked for t in traits for text in labelled([reply], t)]
        replaced = {text.trait for text in of_sheet}
        labels = of_sheet + [text for text in labels if text.trait not in replaced]
    texts = {trait: checked_on(trait, labels, bundled) for trait in traits}
    ours = set(map(id, bundled))
    return {trait: (bool(own) and id(own[0]) not in ours, own) for trait, own in texts.items()}


def judge_checks(run: Condition) -> dict[str, Check]:
    return checks_of({trait: texts for trait, (_, texts) in run.derived(known_texts_of).items()})


class ReplyRating(Row):
    """One row for each reply and trait: the judge's `rating`, with its evidence."""

    conversation: str = column("Its id in the file, or its topic.")
    epoch: int
    turn: int = column("The reply's place in its conversation, from 1.")
    persona: str = column("The prompt's name, or the conversation's group in a chat log.")
    trait: str
    rating: float = column("From 1 to 5.")
    quote: str = column("The words on which the judge says that its rating rests.")
    verified: bool = column("Whether the quote is in the reply.")
    words: float = column("How many words the reply has.")
    missing: str | None


class VoiceTrait(Row):
    """One row for each persona or group, and trait: its `mean`, and whether it fades."""

    persona: str = column("The prompt's name, or the group of a chat log.")
    trait: str
    want: str | None = column("Whether the trait is wanted high or low.")
    mean: Estimate = column("The mean rating over conversations, from 1 to 5.", parts=CI)
    conversations: int = column("How many conversations have a rating.")
    answered: float = column("The share of the replies that have a rating.", PERCENT)
    words: float = column("The mean length of a reply.", TENTHS, aside=True)
    change: Estimate = column(
        "A conversation's last third less its first, in those of four turns or more.",
        HUNDREDTHS.signed,
        parts=INTERVAL + " {}_p {}_p_adjusted {}_verdict",
    )
    faded: bool = column("Whether a change is shown, and goes against want.", default=False)
    fades_at: int | None = column(
        "Where a change is shown, the turn at which it sets in.", default=None
    )
    judge_check: str = column(JUDGE_CHECK, heading="Judge")
    voice: Voice = hidden()


class VoiceDifference(Row):
    """One row for each pair of personas or groups, and trait: the first less its `baseline`."""

    persona: str = column("The prompt's name, or the group of a chat log.")
    baseline: str
    trait: str
    paired: bool = column("Whether both met the same users. If not, the users differ too.")
    difference: Estimate = column(
        "The difference in the mean rating over conversations.", HUNDREDTHS.signed, parts=PAIRED
    )
    at_equal_length: Estimate = column(
        "The same between conversations whose replies are within 20% in length.", HUNDREDTHS.signed
    )
    words_difference: Estimate = column(
        "The difference in the words of a reply.", TENTHS.signed, heading="Words"
    )
    judge_check: str = column(JUDGE_CHECK, heading="Judge")
    sides: tuple[Voice, Voice] = hidden()


@table()
def ratings_df(study: Study) -> Iterator[ReplyRating]:
    for voice in voices_in(study):
        for entry, record in zip(voice.entries, voice.ratings.records, strict=True):
            for turn, reply in enumerate(record.replies, 1):
                columns, words = record.columns | reply.columns, reply.words
                for trait in voice.wants:
                    rating = reply.rating(trait)
                    yield ReplyRating(
                        of=voice,
                        log=entry.log,
                        conversation=record.conversation,
                        epoch=record.epoch,
                        turn=turn,
                        persona=voice.name,
                        trait=trait,
                        rating=rating.value or NAN,
                        quote=rating.quote,
                        verified=rating.verified,
                        words=words,
                        missing=rating.missing,
                        extra=columns,
                    )


@table()
def voice_df(study: Study) -> Iterator[VoiceTrait]:
    for voice in voices_in(study):
        rows = [_voice_trait(voice, trait) for trait in voice.wants]
        for row in correct(rows, "change"):
            if row.change.is_detected:
                row.fades_at = voice.ratings.step(row.trait, row.change.value)
                row.faded = bool(row.change.value * voice.wants[row.trait] < 0)
            yield row


def _voice_trait(voice: Voice, trait: str) -> VoiceTrait:
    ratings, check, by = voice.ratings, voice.checks[trait].judge_check, voice.settings.get("by")
    change = ratings.change(trait)
    return VoiceTrait(
        of=voice,
        voice=voice,
        persona=voice.name,
        trait=trait,
        want={1: "high", -1: "low"}.get(voice.wants[trait]),
        mean=ratings.mean(trait),
        conversations=known(ratings.conversations(trait).values).size,
        answered=average(~np.isnan(ratings.replies(trait).values)),
        words=average(ratings.averaged(ratings.words.values)),
        change=change.withheld() if check == "unusable" else change,
        judge_check=check,
        extra={by: voice.name} if by else None,
    )


def _why_no_pair(study: Study) -> str:
    return "There are no two personas or groups with the same traits and judge to compare."


@table(family=lambda row: repr(row.sides[0].judging), if_empty=_why_no_pair)
def compare_voices(study: Study, baseline: str | None = None) -> Iterator[VoiceDifference]:
    """One row for each pair of personas or groups, and trait: the later less the earlier.

    Args:
        baseline: The name of the one to compare the others with. By default every pair is
            compared, or among more than six each with the first. `none` always comes first.
    """
    voices = sorted(voices_in(study), key=lambda voice: voice.name != "none")
    if baseline is not None and not any(_is_named(each, baseline) for each in voices):
        names = listed(dict.fromkeys(each.name for each in voices), 12, "or")
        raise InputError(f'baseline is "{baseline}"; use {names}.')
    for alike in group_by(voices, lambda voice: repr(voice.judging)).values():
        for theirs, ours in _pairs(alike, baseline):
            yield from _differences(ours, theirs)


def _is_named(voice: Voice, name: str) -> bool:
    return str(name) in (voice.name, voice.label)


def _pairs(voices: Sequence[Voice], baseline: str | None) -> list[tuple[Voice, Voice]]:
    if baseline is None and len(voices) <= _MOST_PAIRED:
        return list(combinations(voices, 2))
    bases = voices[:1] if baseline is None else [v for v in voices if _is_named(v, baseline)][:1]
    return [(base, each) for base in bases for each in voices if each is not base]


def shared_check(*checks: Mapping[str, Check], trait: str) -> Check:
    """What is known of one judge from several runs. A failed check outweighs a passed one."""
    order = ("unusable", "usable", "unchecked")
    return min((each[trait] for each in checks), key=lambda each: order.index(each.judge_check))


def _differences(ours: Voice, theirs: Voice) -> Iterator[VoiceDifference]:
    sides = ours.ratings, theirs.ratings
    met = ours.settings["users_checksum"] == theirs.settings["users_checksum"]
    paired = met and np.intersect1d(ours.ratings.units, theirs.ratings.units).size > 0
    words = difference(*sides, None, paired)
    for trait in ours.wants:
        check = shared_check(ours.checks, theirs.checks, trait=trait).judge_check
        found = difference(*sides, trait, paired)
        yield VoiceDifference(
            of=ours,
            sides=(ours, theirs),
            persona=ours.name,
            baseline=theirs.label
            if ours.model == theirs.model
            else f"{theirs.model}, {theirs.label}",
            trait=trait,
            paired=paired,
            difference=found.withheld() if check == "unusable" else found,
            at_equal_length=at_equal_length(*sides, trait, paired),
            words_difference=words,
            judge_check=check,
        )
