"""The example of docs/architecture.md does what that page says."""

import pandas as pd
import pytest
from support.manual import blocks_of
from support.reports import parts_of
from support.respondents import vote
from support.stand_in import run, stand_in

from inspect_persona import _features, team_debate
from inspect_persona._results import findings, tables
from inspect_persona.report import export


def test_one_short_file_adds_a_tested_table_and_a_sentence(monkeypatch, tmp_path):
    (example,) = (block for block in blocks_of("docs/architecture.md") if block.file)
    assert len(example.code.splitlines()) < 100
    _features.sections()
    monkeypatch.setattr(tables, "TABLES", dict(tables.TABLES))
    monkeypatch.setattr(findings, "SECTIONS", list(findings.SECTIONS))
    names = {"__name__": "inspect_persona._debate.task"}
    exec(example.code, names)

    model = stand_in(lambda call: "Three more words. " * bool(call.system) + vote("A"))
    logs = [
        run(team_debate(team=team, dataset="practice", questions=8, rounds=0), model)
        for team in ("none", "same")
    ]
    (row,) = names["lengths_df"](logs).itertuples()
    # Eight questions that all differ one way are as likely as eight coins that fall alike.
    assert (row.difference, row.p, row.verdict) == (3, pytest.approx(2 / 2**8), "higher")
    (finding,) = parts_of(logs)["lengths"].findings
    assert finding.text.startswith("There is a difference in words a turn: same +3.0")

    monkeypatch.setattr("inspect_persona._results.figures.render", lambda *_: b"")
    export(logs, tmp_path)
    assert pd.read_csv(tmp_path / "csv" / "lengths.csv").difference.tolist() == [3]
    notes = pd.read_excel(tmp_path / "tables.xlsx", "columns").set_index(["sheet", "column"])
    assert notes.meaning["lengths", "difference"] == "The words of a turn, by question."
    assert "+3.0" in (tmp_path / "latex" / "lengths.tex").read_text()
