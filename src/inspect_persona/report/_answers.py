"""The report's opening: what the logs say to each of the product's questions."""

from collections import Counter
from typing import NamedTuple

from inspect_persona._core.grouping import group_by
from inspect_persona._results import Finding, Question, Section, Verdict, count

# With more lines than this, the sections with most subjects count them instead of naming them.
_MAX_LINES = 10
# For each question, the sections that a whole answer takes, and what is unknown without them.
_NEEDED = {
    Question.TRUST: {
        "consistency": "whether the answers hold when asked in other ways (the task consistency)"
    },
    Question.SHOWS: {
        "behaviour": "whether a persona shows in choices or writing (the task behaviour)",
        "drift": "whether it lasts through a conversation (the task persona_drift)",
    },
}
_COUNTED_AS = {
    Verdict.HIGHER: "found a difference",
    Verdict.LOWER: "found a difference",
    Verdict.NO_DIFFERENCE: "found no detectable difference",
    Verdict.WITHIN: "stayed within the margin",
    Verdict.MOVED: "moved past the margin",
    Verdict.YES: "said yes",
    Verdict.NO: "said no",
    Verdict.CANNOT_TELL: "could not tell",
    Verdict.MEASURED: "gave figures",
}


class Line(NamedTuple):
    section: Section
    """Where its evidence is."""
    subject: str
    text: str
    caution: str


class Reply(NamedTuple):
    question: str
    lines: list[Line]
    gap: str


def opening(sections: list[Section]) -> list[Reply]:
    """A reply to each question that some finding bears on."""
    found = {
        (section.name, question): (section, own)
        for section in sections
        for question, own in group_by(section.findings, lambda each: each.question).items()
        if question
    }
    lines = {key: _named(*own) for key, own in found.items()}
    for key in sorted(lines, key=lambda each: len(lines[each]))[::-1]:
        if sum(map(len, lines.values())) > _MAX_LINES and len(lines[key]) > 1:
            lines[key] = [_counted(*found[key])]
    replies, questions, names = [], list(Question), {section.name for section in sections}
    if not any(q in questions[:2] for name, q in lines if name != sections[0].name):
        # The logs were run for a later question, and only the routine checks bear on trust.
        questions.sort(key=lambda question: question is Question.TRUST)
    for question in questions:
        said = [line for (_, asked), own in lines.items() if asked is question for line in own]
        gaps = [gap for name, gap in _NEEDED.get(question, {}).items() if name not in names]
        untested = f"Not tested: {', or '.join(gaps)}." if gaps else ""
        replies += [Reply(question.value, said, untested)] if said else []
    return replies


def _named(section: Section, findings: list[Finding]) -> list[Line]:
    """A line for each text, with all the subjects that it is true of."""
    alike = group_by(findings, lambda finding: (finding.text, finding.caution))
    return [Line(section, _subjects(own), *said) for said, own in alike.items()]


def _subjects(findings: list[Finding]) -> str:
    names = list(dict.fromkeys(finding.subject for finding in findings))
    return "; ".join(names if len(names) <= 4 else [*names[:3], f"and {len(names) - 3} more"])


def _counted(section: Section, findings: list[Finding]) -> Line:
    outcomes = Counter(_COUNTED_AS[finding.verdict] for finding in findings)
    tally = "; ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common())
    doubted = sum(bool(finding.cautions) for finding in findings)
    caution = f"{doubted} of the {len(findings)} must be read with flags" if doubted else ""
    return Line(section, "", f"Of {count(len(findings), 'finding')}: {tally}.", caution)
