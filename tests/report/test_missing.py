"""Whatever answers are missing, no sentence speaks of a value that is not there."""

import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
from support.reports import parts_of

from inspect_persona._logs.reading import Study
from inspect_persona._results import Aside, Cell, Grid
from inspect_persona.analysis import read_study
from inspect_persona.report._layout import without_blanks

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")

# The flag low_coverage ends "and is not reported", which is a sentence and no hole in one.
HOLE = re.compile(r"(?<!and is )not reported|–|\b(nan|None|inf)\b|\b0 of 0\b| [.,;]|  |^\W*$")
REFUSALS = {
    "nothing": lambda number, answer: False,
    "everything": lambda number, answer: True,
    "one trait": lambda number, answer: answer.trait == "extraversion",
    "every other session": lambda number, answer: number % 2,
}


@pytest.fixture(scope="module")
def every_feature(every_task):
    stored = read_study(sorted((Path(__file__).parents[1] / "stored" / "v2").glob("*.eval")))
    return [*every_task.conditions, *stored.conditions]


def refusing(condition, refuses):
    """The condition as if the model had refused some items, and in debate every turn or none."""
    condition = replace(condition, entries=deepcopy(condition.entries))
    sessions = list(condition.all_sessions)
    for record in (entry.record for entry in condition.entries):
        sessions += [part for text in getattr(record, "texts", []) for part in text.ratings]
        sessions += [record.sessions["choices"]] if condition.kind == "behaviour" else []
    for number, session in enumerate(sessions):
        for answer in (each for each in session.answers if refuses(number, each)):
            answer.raw = answer.label = answer.second_label = answer.likeliest = None
            answer.missing = "refusal"
    for debate in condition.debates if refuses is REFUSALS["everything"] else []:
        for turn in debate.all_turns:
            turn.answer, turn.text, turn.missing = None, "", "refusal"
        for vote in debate.votes:
            vote.winner, vote.tally = None, {}
    return condition


@pytest.mark.parametrize("refused", REFUSALS)
def test_no_sentence_has_a_hole(every_feature, refused):
    study = Study([refusing(condition, REFUSALS[refused]) for condition in every_feature])
    sections = list(parts_of(study).values())
    said = [s.text for p in sections for s in (*p.findings, *p.flags, *p.checks)]
    said += [finding.detail for p in sections for finding in p.findings if finding.detail]
    assert len(said) > 80
    assert [text for text in said if HOLE.search(text)] == []
    if refused == "everything":
        tables = [each for p in sections for each in p.exhibits if isinstance(each, Grid)]
        blank = {table.name for table in tables if not without_blanks(table)}
        assert blank >= {
            *("profiles", "facets", "persona-differences", "fidelity", "leakage", "behaviour"),
            *("judge", "consistency", "cape", "context-differences", "reliability", "cape-tests"),
            *("history-window", "history-attack", "item-order", "item-pairs", "role-play"),
            *("role-play-consistency", "characters", "drift-traits"),
        }


def test_a_table_loses_its_empty_columns_and_groups_and_says_so():
    dash, used = Cell("–"), Aside("0.0")
    groups = {
        "answered": [[Cell("E"), Cell("3.0"), dash, used], [Cell("C"), dash, dash, used]],
        "refused": [[Cell("E"), dash, dash, used]],
    }
    table = Grid("t", "", "Means.", ["Trait", "Mean", "SD", "Used"], groups)
    shown = without_blanks(table)
    assert shown.headers == ["Trait", "Mean", "Used"]
    assert shown.groups == {"answered": [[Cell("E"), Cell("3.0"), used], [Cell("C"), dash, used]]}
    assert shown.note == "Means. Left out, for lack of any value: “SD” and “refused”."
    assert without_blanks(replace(table, groups={"refused": groups["refused"]})) is None
