"""A user's chat log, as the records that `observe` has its judge fill in."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.conversations import read_conversations
from inspect_persona._inputs.files import column_name
from inspect_persona._rating.check import read_labels
from inspect_persona._voice.run import RatedReply, VoiceRecord

MAX_CONVERSATIONS = 100_000
MAX_GROUPS = 400
NO_GROUP = "(blank)"


def load_log(
    path: Path, traits: Sequence[str], by: str | None, sample: int | None, seed: int
) -> list[VoiceRecord]:
    """The conversations to rate, in the order of their file, with their groups and labels."""
    # A conversation is drawn by its user's words, so two logs of the same users give one sample.
    drawn = heapq.nsmallest(
        sample or MAX_CONVERSATIONS + 1,
        enumerate(_conversations(path)),
        key=lambda each: fingerprint("sample", seed, each[1].unit),
    )
    records = [record for _, record in sorted(drawn, key=lambda each: each[0])]
    if not any(reply.text for record in records for reply in record.replies):
        raise InputError(f"{path}: there is no reply of an assistant to rate; check the file.")
    if len(records) > MAX_CONVERSATIONS:
        raise InputError(f"{path}: over {MAX_CONVERSATIONS:,} conversations; pass -T sample=2000.")
    _group(records, by, path)
    for trait in traits:
        cells = [
            (reply, f'{path}, conversation "{record.conversation}"', cell)
            for record in records
            for reply in record.replies
            if (cell := reply.columns.get(trait, record.columns.get(trait)))
        ]
        labels = read_labels(trait, [(place, cell) for _, place, cell in cells])
        for (reply, *_), label in zip(cells, labels, strict=True):
            if label is not None:
                reply.labels[trait] = label
    return records


def _conversations(path: Path) -> Iterator[VoiceRecord]:
    seen: Counter[str] = Counter()
    for each in read_conversations(path):
        replies = [
            RatedReply(
                prompt=turn.prompt,
                text=turn.reply,
                missing=None if turn.reply.strip() else "empty",
                columns={k: v for k, v in turn.columns.items() if v != each.columns.get(k)},
            )
            for turn in each.turns
        ]
        # A last "thanks" needs no reply, but a user who got none at all counts.
        replies = replies or [RatedReply(prompt="\n\n".join(each.said_by("user")), missing="empty")]
        seen[user := fingerprint([reply.prompt for reply in replies])] += 1
        yield VoiceRecord(
            epoch=1,
            conversation=each.id,
            persona="",
            unit=f"{user}-{seen[user]}",
            columns=dict(each.columns),
            replies=replies,
        )


def _group(records: Sequence[VoiceRecord], by: str | None, path: Path) -> None:
    """Name each conversation's group. A column `persona` makes groups unless another is chosen."""
    column = column_name(by or "persona")
    rows = [record.columns | record.replies[0].columns for record in records]
    if not any(column in row for row in rows):
        if by:
            names = ", ".join(dict.fromkeys(name for row in rows for name in row)) or "none"
            raise InputError(f'{path}: by is "{by}", but its columns are: {names}.')
        return
    cells = [row.get(column, "").strip() or NO_GROUP for row in rows]
    if len(groups := sorted(set(cells), key=naturally)) > MAX_GROUPS:
        raise InputError(
            f"{path}: {column} has {len(groups):,} values, and at most {MAX_GROUPS} can be "
            "compared; give by= a coarser column, such as the week."
        )
    places = {group: place for place, group in enumerate(groups)}
    for record, cell in zip(records, cells, strict=True):
        record.persona, record.place = cell, places[cell]


def naturally(name: str) -> tuple[bool, str, str]:
    """Puts v9 before v10, and the conversations without a group last."""
    return name == NO_GROUP, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
