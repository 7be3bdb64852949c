"""What limits the findings on choices and texts."""

from collections import Counter
from collections.abc import Iterator

from inspect_persona._behaviour.run import BehaviourRecord
from inspect_persona._behaviour.tables import records_of
from inspect_persona._questionnaire.flags import FLAGS, flags_in
from inspect_persona._render.data import Data
from inspect_persona._render.formats import joined, listed
from inspect_persona._render.parts import Flag, grouped
from inspect_persona._stats.estimates import Row

DOUBTFUL = ("unusable", "unchecked")
_SOURCES = {"questionnaire": "the questionnaire's answers", "choices": "the choices"}


def doubt(rows: list[Row]) -> str:
    """What to say beside rows that rest on a judge's ratings or on flagged sessions."""
    doubts = [
        f"the judge is {check} on {listed(traits)}"
        for check in DOUBTFUL
        if (traits := dict.fromkeys(row["trait"] for row in rows if row["judge_check"] == check))
    ]
    return joined(*doubts, *(f"{what} are flagged {flags}" for what, flags in _flagged(rows)))


def _flagged(rows: list[Row]) -> list[tuple[str, str]]:
    sources = [
        r | {"source": _SOURCES.get(r.get("method", ""), "the judge's ratings")} for r in rows
    ]
    return [
        (own[0]["source"], flags) for own in grouped(sources, "source") if (flags := flags_in(own))
    ]


def session_flags(rows: list[Row]) -> Iterator[Flag]:
    """Those of choices and ratings. The report itself lists those of self-reports."""
    for own in grouped((row for row in rows if row.get("method") != "questionnaire"), "who"):
        for what, flags in _flagged(own):
            for flag in flags.split(", "):
                yield Flag(own[0]["who"], f"{what.capitalize()} are flagged {flag}: {FLAGS[flag]}.")


def missing_flags(data: Data, task: str) -> Iterator[Flag]:
    """What was left out, and the missing answers that are in no session of self-report."""
    for condition in data.study.of_task(task):
        subject = f"{data.who(condition.model, condition.label)} ({task})"
        records = records_of(condition)
        acted = [record for record in records if isinstance(record, BehaviourRecord)]
        yield from (Flag(subject, text) for text in {each.left_out for each in acted} if text)
        texts = [text for record in records for text in record.texts]
        choices = [each.sessions["choices"] for each in acted if "choices" in each.sessions]
        parts = [part for text in texts for part in text.ratings]
        reasons = {
            "choices": [answer.missing for session in choices for answer in session.answers],
            "texts": [text.missing for text in texts],
            "answers of the judge": [answer.missing for part in parts for answer in part.answers],
        }
        for what, own in reasons.items():
            if missing := Counter(filter(None, own)):
                why = listed(f"{number:,} {reason}" for reason, number in missing.most_common())
                yield Flag(
                    subject, f"{missing.total():,} of {len(own):,} {what} are missing: {why}."
                )
