"""The report's first screen: one answer to each question that the logs bear on."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from inspect_persona._core.grouping import group_by
from inspect_persona._results import Chart, Finding, Question, Section, Verdict, listed
from inspect_persona._results.charts import positions

# For each question, the sections of which a whole answer takes one, and what is unknown without.
_NEEDED = {
    Question.TRUST: {
        "consistency voice": "whether the answers hold when asked in other ways (consistency)"
    },
    Question.SHOWS: {
        "behaviour voice": "whether a persona shows in choices or writing (behaviour)",
        "drift voice": "whether it lasts through a conversation (persona_drift or converse)",
    },
}
# What a reader most needs to know comes first: a failure, then an effect, then the lack of one.
_URGENCY = (
    (Verdict.MOVED, Verdict.NO),
    (Verdict.HIGHER, Verdict.LOWER),
    (Verdict.YES, Verdict.WITHIN, Verdict.MEASURED),
    (Verdict.NO_DIFFERENCE,),
    (Verdict.CANNOT_TELL,),
)
_MOST_SERIES, _MOST_ROWS = 3, 8


class Answer(NamedTuple):
    """The most pressing finding on a question, and where all those on it are."""

    question: str
    finding: Finding
    others: int
    sections: list[Section]
    untested: str


def opening(sections: list[Section]) -> list[Answer]:
    answers, names = [], {section.name for section in sections}
    for question in Question:
        own = [s for s in sections if any(f.question is question for f in s.findings)]
        found = ranked(f for s in own for f in s.findings if f.question is question)
        gaps = [
            gap for of, gap in _NEEDED.get(question, {}).items() if names.isdisjoint(of.split())
        ]
        untested = f"Not tested: {', or '.join(gaps)}." if gaps else ""
        answers += [Answer(question.value, found[0], len(found) - 1, own, untested)] if own else []
    return answers


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Those that answer a question, the most pressing first. Like ones name all their subjects."""
    answers = (finding for finding in findings if finding.question)
    alike = group_by(answers, lambda finding: (finding.text, finding.verdict, finding.caution))
    joined = [replace(own[0], subject=subjects(f.subject for f in own)) for own in alike.values()]
    return sorted(joined, key=lambda each: [each.verdict in rank for rank in _URGENCY].index(True))


def subjects(names: Iterable[str]) -> str:
    """Some subjects in one phrase. A model that they all start with is named once."""
    own = list(dict.fromkeys(names))
    starts, ends = zip(*(name.rpartition(", ")[::2] for name in own), strict=True)
    if starts[0] and len(set(starts)) == 1 and not any(")" in end for end in ends):
        return f"{starts[0]}, {listed(ends, 4)}"
    return "; ".join(own if len(own) <= 4 else [*own[:3], f"and {len(own) - 3} more"])


def first_chart(answers: list[Answer]) -> Chart | None:
    """As much of the first answer's chart as the first screen has room for."""
    for answer in answers:
        holders = sorted(
            answer.sections,
            key=lambda each: all(f.text != answer.finding.text for f in each.findings),
        )
        if chart := next((e for s in holders for e in s.exhibits if isinstance(e, Chart)), None):
            own = (name for name in chart.panels if name.startswith(answer.finding.subject))
            points = chart.of_panel(next(own, chart.panels[0]))
            series = list(dict.fromkeys(point.series for point in points))[:_MOST_SERIES]
            rows = positions(points)[: None if chart.kind in ("lines", "traces") else _MOST_ROWS]
            return replace(chart, points=[p for p in points if p.series in series and p.at in rows])
    return None
