"""People's labels for rated replies, by way of the blind sheet."""

from collections.abc import Sequence

from inspect_persona._core.errors import InputError
from inspect_persona._rating.sheet import BlindSheet, Marks
from inspect_persona._voice.results import Voice, reply_id
from inspect_persona._voice.traits import POINTS

_ENTRIES: dict[str, float] = {
    **{spelling: n for n in POINTS for spelling in (f"{n}", f"{n}.0", f"{n},0")},
    "low": POINTS[0],
    "high": POINTS[-1],
}


def sheet_of(voices: Sequence[Voice]) -> BlindSheet:
    """The replies as their judge saw them, with what each trait means."""
    if len({voice.judging["traits"] for voice in voices}) > 1:
        raise InputError("The logs rate different traits; give those of one traits file at a time.")
    replies = (said.reply for voice in voices for said in voice.ratings.said)
    texts = {reply_id(r): {"user": r.prompt, "reply": r.text} for r in replies if not r.missing}
    meanings = (next(iter(voices[0].headers.values())).eval.metadata or {})["traits"]
    return BlindSheet("turn", texts, meanings, _ENTRIES, "1 to 5, or high or low")


def by_log(voices: Sequence[Voice], marks: Marks) -> dict[str, Marks]:
    """A person's labels, by the locations of the logs that hold their replies."""
    found: dict[str, Marks] = {}
    for voice in voices:
        for entry, record in zip(voice.entries, voice.ratings.records, strict=True):
            for id in marks.keys() & map(reply_id, record.replies):
                found.setdefault(entry.log, {})[id] = marks[id]
    return found
