"""What a report holds, whether it becomes a page or files."""

from collections.abc import Callable
from typing import Any

from inspect_persona import _features
from inspect_persona._logs.reading import Logs
from inspect_persona._render import data as old_data
from inspect_persona._render import parts as old
from inspect_persona._results import Caution, Data, Finding, Question, Section, Verdict
from inspect_persona.report._flags import flags
from inspect_persona.report._method import method


def contents(logs: Logs, progress: Callable[[str], None]) -> tuple[Any, list[Section]]:
    """The tables, and the sections: the flags, the results that the logs hold, and the method."""
    progress("Reading the logs")
    data: Any = Data(logs)
    data.old, results = old_data.Data(data, _features.old_tables()), []
    for build in _features.sections():
        is_new = build.__annotations__["return"] is Section
        section = build(data) if is_new else _converted(build(data.old))
        if section and (section.findings or section.exhibits or section.flags):
            progress(f"Analysed: {section.title}")
            results.append(section)
    # Computing a table can add to the study's notes, so the flags are gathered last.
    return data, [_converted(flags(data.old, results)), *results, method(data)]


def _converted(section: old.Section | None) -> Any:
    if not section:
        return None

    def finding(each: Any, question: Any = None) -> Finding:
        cautions = [Caution(each.caution)] * bool(each.caution)
        return Finding(each.subject, Verdict.MEASURED, each.text, "", question, cautions=cautions)

    question = section.question and Question[section.question.name]
    found = [*map(finding, section.findings), *(finding(a, question) for a in section.answers)]
    return Section(
        section.name,
        section.title,
        section.introduction,
        found,
        section.exhibits,
        [*section.checks],
        [*section.flags],
    )
