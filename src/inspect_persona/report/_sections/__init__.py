"""The sections of a report, each a function from a study's tables to plain data."""

from collections.abc import Callable

from inspect_persona.report._data import Data
from inspect_persona.report._parts import Section
from inspect_persona.report._sections.calibration import calibration
from inspect_persona.report._sections.consistency import consistency
from inspect_persona.report._sections.debate import debate
from inspect_persona.report._sections.fidelity import fidelity
from inspect_persona.report._sections.flags import flags
from inspect_persona.report._sections.history_probes import history_attack, history_window
from inspect_persona.report._sections.item_probes import item_order, item_pairs
from inspect_persona.report._sections.method import method
from inspect_persona.report._sections.questionnaire import questionnaire
from inspect_persona.report._sections.role_play import role_play

__all__ = ["sections"]

_RESULTS = (
    *(questionnaire, calibration, fidelity, consistency),
    *(history_window, history_attack, item_order, item_pairs),
    *(role_play, debate),
)


def sections(data: Data, progress: Callable[[str], None]) -> list[Section]:
    """The flags, then the results of whichever tasks the logs hold, then the method."""
    results = []
    for build in _RESULTS:
        if section := build(data):
            progress(f"Analysed: {section.title}")
            results.append(section)
    # Computing a table can add to the study's notes, so the flags are gathered last.
    return [flags(data, results), *results, method(data)]
