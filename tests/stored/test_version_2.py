"""Logs with records of version 2 must keep opening. Never regenerate them.

They hold a scripted model's answers to model-written items and questions, without their events.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

from inspect_persona import analysis

V2 = Path(__file__).parent / "v2"
# What the release itself made of the logs.
TABLES = json.loads((V2 / "tables.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")


@pytest.fixture(scope="module")
def study():
    return analysis.read_study(sorted(V2.glob("*.eval")))


def test_every_log_holds_records_that_are_read(study):
    read = {Path(entry.log).name for each in study.conditions for entry in each.entries}
    assert read == {path.name for path in V2.glob("*.eval")}


@pytest.mark.parametrize("name", TABLES)
def test_the_logs_give_the_tables_that_their_release_gave(study, name):
    released = pd.DataFrame(**TABLES[name]).drop(columns=["final_vote", "wording"], errors="ignore")
    table = getattr(analysis, name)(study)[released.columns]
    table = pd.DataFrame(**json.loads(table.to_json(orient="split", index=False)))
    assert len(released)
    pd.testing.assert_frame_equal(table, released, check_dtype=False, atol=1e-5)
