"""What a report holds, whether it becomes a page or files."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from inspect_persona import _features
from inspect_persona._core.grouping import group_by
from inspect_persona._logs.reading import Logs
from inspect_persona._questionnaire.flags import DROPPED_TEMPERATURE
from inspect_persona._results import Data, Flag, Section
from inspect_persona.report._answers import subjects
from inspect_persona.report._method import method


def contents(logs: Logs, progress: Callable[[str], None]) -> tuple[Data, list[Section]]:
    """The tables, and the sections: the results that the logs hold, the flags and the method."""
    progress("Reading the logs")
    # A feature's records are found in logs only once it is loaded.
    builders = _features.sections()
    data, results = Data(logs), []
    for build in builders:
        section = build(data)
        if section.findings or section.exhibits or section.flags:
            progress(f"Analysed: {section.title}")
            results.append(section)
    # Computing a table can add to the study's notes, so the flags are gathered last.
    flags = _flags(data, results)
    return data, [*(each for each in results if each.name != flags.name), flags, method(data)]


def _flags(data: Data, results: list[Section]) -> Section:
    """Everything that limits how the findings can be read, and the checks that passed."""
    own = next((s for s in results if s.name == "flags"), Section("flags", "Flags and checks"))
    elsewhere = "The provider dropped the temperature, so replies were sampled at its own."
    found = [flag for each in results for flag in each.flags]
    found += [
        Flag(finding.subject, caution.text)
        for each in results
        for finding in each.findings
        for caution in finding.cautions
        if caution.text
    ]
    found += [
        Flag(data.who(each), DROPPED_TEMPERATURE if each.kind == "consistency" else elsewhere)
        for each in data.study.conditions
        if each.temperature_dropped
    ]
    notes = [Flag("Logs", data.secrets.hidden_in(note)) for note in data.study.notes]
    checks = [check for each in results for check in each.checks]
    checks += [] if notes else [Flag("Logs", "No sample failed, and none was left out.")]
    introduction = "" if found or notes else "Nothing was flagged."
    return replace(
        own, introduction=introduction, flags=_merged(found) + notes, checks=_merged(checks)
    )


def _merged(flags: Iterable[Flag]) -> list[Flag]:
    """One flag for each text, naming what it applies to."""
    alike = group_by(flags, lambda flag: flag.text)
    return [Flag(subjects(flag.subject for flag in own), text) for text, own in alike.items()]
