"""All that is known about the records of older releases, which are brought up to date as they open.

A field that is merely new needs nothing here, only a default that is true of older records.

| Version | What it changed |
|---|---|
| 2 | The range of the scale. Later, a debate's texts, seats and calibration entered its record. |
| 3 | The built-in pairs of items are stored as they are used, and settings name the wording. |
"""

import re
from collections.abc import Mapping
from typing import Any

from inspect_ai.log import EvalLog, EvalSample

from inspect_persona._core.records import DEBATE_KEY, SESSION_KEY
from inspect_persona.replies import read_confidence

Stored = dict[str, Any]

# Before version 3, runs with these built-in prompts had no such setting.
_FIRST_WORDINGS = {
    "questionnaire_wording_checksum": "890aaf1d489b",
    "calibration_wording_checksum": "c23513ffeeb1",
}
# Each built-in pair that crossed traits, and the pair that took its place.
_REPLACED_PAIRS = {
    **{(2, 16): (7, 62), (11, 117): (11, 101), (16, 32): (37, 67), (31, 117): (1, 116)},
    **{(32, 76): (37, 97), (39, 45): (45, 105), (41, 54): (29, 89), (41, 84): (59, 74)},
    **{(43, 74): (13, 103), (48, 52): (44, 119), (65, 86): (50, 85), (71, 117): (71, 101)},
}
_BUILT_IN_PAIRS = 111
# A turn as it was shown in the viewer. Its fence is longer than any inside it.
_SHOWN_TURN = re.compile(
    r"^\*\*Agent \d+ \(.*?\) votes [^\n]*\*\*\n(`{3,})\n(.*?)\n\1$", re.DOTALL | re.MULTILINE
)


def upgraded(key: str, record: Stored, log: EvalLog | None = None) -> Stored:
    """A stored record of the kind `key`, as this release would have written it."""
    if record.get("version", 3) >= 3:
        return record
    if key == SESSION_KEY and (pairs := record.get("design", {}).get("pairs")):
        return record | {"design": record["design"] | {"pairs": _corrected(pairs)}}
    if key == DEBATE_KEY:
        return _with_seats(record) | {"calibration": _calibration(record, log)}
    return record


def comparable(settings: Mapping[str, Any]) -> Stored:
    """A run's settings, in the form in which they equal those of an older run of the same words."""
    return {
        name: value
        for name, value in settings.items()
        if name not in _FIRST_WORDINGS or value != _FIRST_WORDINGS[name]
    }


def _corrected(pairs: list[list[Any]]) -> list[list[Any]]:
    listed = {(first, second) for first, second, _ in pairs}
    if len(pairs) != _BUILT_IN_PAIRS or not listed >= _REPLACED_PAIRS.keys():
        return pairs
    return [[*_REPLACED_PAIRS.get((a, b), (a, b)), kind] for a, b, kind in pairs]


def _with_seats(debate: Stored) -> Stored:
    """At first every agent kept its seat, and heard all the others."""

    def seated(turn: Stored) -> Stored:
        agents = range(1, debate["settings"]["agents"] + 1)
        heard = [agent for agent in agents if turn["round"] and agent != turn["agent"]]
        saw = heard if turn.get("saw") is None else turn["saw"]
        return turn | {"saw": saw, "seat": turn.get("seat") or turn["agent"]}

    return debate | {"turns": list(map(seated, debate["turns"]))}


def _calibration(debate: Stored, log: EvalLog | None) -> Any:
    """At first only the log's header held it."""
    team = (log.eval.metadata or {}).get("team") if log else None
    return debate.get("calibration") or (
        team.get("calibration") if isinstance(team, dict) else None
    )


def lacks_texts(store: Stored) -> bool:
    """Whether a sample holds a debate whose words are only among the sample's messages."""
    return DEBATE_KEY in store and store[DEBATE_KEY].get("question_text") is None


def with_texts_restored(sample: EvalSample) -> Stored:
    """The store of a sample that `lacks_texts`, with those that the viewer showed."""
    debate = sample.store[DEBATE_KEY]
    texts = [
        "" if text == "(no reply)" else text
        for message in sample.messages
        if message.role == "assistant" and message.text.startswith("### Round ")
        for _, text in _SHOWN_TURN.findall(message.text)
    ]
    if len(texts) != len(debate["turns"]):
        return sample.store
    turns = [
        turn | {"text": text, "confidence": read_confidence(text)}
        for turn, text in zip(debate["turns"], texts, strict=True)
    ]
    asked = sample.input if isinstance(sample.input, str) else sample.input[-1].text
    words = {"question_text": asked, "choices": sample.choices or [], "turns": turns}
    return sample.store | {DEBATE_KEY: debate | words}
