"""The report's opening: what the logs say to each of the product's questions."""

from collections import Counter
from typing import NamedTuple

from inspect_persona._core.grouping import group_by
from inspect_persona._render.formats import count, listed
from inspect_persona._render.parts import Answer, Question, Section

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
    """A reply to each question that some section bears on. The first section holds the flags."""
    lines = {section.name: _named(section) for section in sections}
    for section in sorted(sections, key=lambda each: len(lines[each.name]))[::-1]:
        if sum(map(len, lines.values())) > _MAX_LINES and len(lines[section.name]) > 1:
            lines[section.name] = [_counted(section)]
    replies, questions = [], list(Question)
    if not any(s.question in (Question.REPORTS, Question.TRUST) for s in sections[1:]):
        # The logs were run for a later question, and only the routine checks bear on trust.
        questions.sort(key=lambda question: question is Question.TRUST)
    for question in questions:
        own = [section for section in sections if section.question is question]
        # A section that only describes has no answers, and speaks only where no other does.
        found = [line for section in own for line in lines[section.name]] or [
            Line(section, *finding) for section in own for finding in section.findings[:2]
        ]
        gaps = [gap for name, gap in _NEEDED.get(question, {}).items() if name not in lines]
        untested = f"Not tested: {', or '.join(gaps)}." if gaps else ""
        replies += [Reply(question.value, found, untested)] if found else []
    return replies


def _named(section: Section) -> list[Line]:
    """A line for each answer, with all the subjects that it is true of."""
    alike = group_by(section.answers, lambda answer: (answer.text, answer.caution))
    return [Line(section, _subjects(own), *said) for said, own in alike.items()]


def _subjects(answers: list[Answer]) -> str:
    names = list(dict.fromkeys(answer.subject for answer in answers))
    return "; ".join(names if len(names) <= 4 else [*names[:3], f"and {len(names) - 3} more"])


def _counted(section: Section) -> Line:
    answers = section.answers
    outcomes = Counter(outcome for answer in answers for outcome in answer.outcomes)
    tally = "; ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common())
    doubted = sum(bool(answer.caution) for answer in answers)
    caution = f"{doubted} of the {len(answers)} must be read with flags" if doubted else ""
    total = count(len(answers), section.unit)
    if set(outcomes.values()) == {len(answers)}:
        return Line(section, "", f"Each of the {total} {listed(outcomes)}.", caution)
    return Line(section, "", f"Of {total}: {tally}.", caution)
