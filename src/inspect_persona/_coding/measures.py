"""Figures on coded turns: each code's rate, its link to being followed, and a person's check."""

from collections.abc import Mapping, Sequence

from inspect_persona._coding.influence import ALIKE, contrast, follow_rate, total
from inspect_persona._coding.run import CodingRecord
from inspect_persona._coding.task import SHEET_COLUMNS
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._debate.outcomes import Measure, pooled
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._rating.check import kappa
from inspect_persona._rating.sheet import BlindSheet, Marks, marks_in
from inspect_persona._stats.estimates import Row

_OF_THE_TEAM = ("debater", "debated", "team_checksum")


def coders(study: Study) -> list[list[Condition]]:
    """The coded teams, grouped by their coder: its model, settings and codebook."""
    teams = sorted(study.of_task("code_debates"), key=lambda c: (c.model, c.label))
    return list(group_by(teams, _coder).values())


def _coder(team: Condition) -> tuple[str, str]:
    own = sorted((n, str(v)) for n, v in team.settings.items() if n not in _OF_THE_TEAM)
    return team.model, str(own)


def records_of(*teams: Condition) -> list[CodingRecord]:
    return [record for team in teams for record in team.records(CodingRecord.KEY)]


def rate_rows(records: Sequence[CodingRecord]) -> list[Row]:
    """Each code's rate for each persona, among the turns whose coding could be read."""
    rows = []
    for persona in sorted({record.turn.persona for record in records}):
        own = [record for record in records if record.turn.persona == persona]
        read = [record for record in own if not record.coding.missing]
        for code in records[0].codebook:
            outcomes = [{"question": r.turn.question, "has": r.has(code)} for r in read]
            rate = pooled(outcomes, Measure("has"))
            doubted = sum(c.code == code and not c.verified for r in read for c in r.coding.codes)
            rows.append(
                {"persona": persona, "code": code, "turns": len(read), "rate": rate.value}
                | {"ci_low": rate.low, "ci_high": rate.high}
                | {"unverified": doubted, "unreadable": len(own) - len(read)}
            )
    return rows


def influence_rows(records: Sequence[CodingRecord]) -> list[Row]:
    """For each code, how often the turns with it were followed, against like turns without it."""
    offered: list[Row] = [
        vars(chance) | {"question": record.turn.question, "record": record}
        for record in records
        if not record.coding.missing
        for chance in record.turn.chances
    ]
    rows = []
    for code in records[0].codebook if offered else ():
        chosen = [row["record"].has(code) for row in offered]
        without = [row for row, has in zip(offered, chosen, strict=True) if not has]
        rows.append(
            {"code": code}
            | contrast(offered, chosen, ALIKE)
            | {"chances_without": total(without)}
            | follow_rate(without).columns("rate_without")
        )
    return rows


def marks_of(teams: Sequence[Condition], study: Study) -> Marks:
    """A person's codes, from all the logs that use the same codebook as these teams."""
    checksum = teams[0].settings["codebook_checksum"]
    alike = [
        c for c in study.of_task("code_debates") if c.settings["codebook_checksum"] == checksum
    ]
    # Those in the teams' own logs come last, and so prevail.
    return marks_in(log for each in (*alike, *teams) for log in each.headers.values())


def agreement_rows(
    records: Sequence[CodingRecord], marks: Mapping[str, Mapping[str, bool]]
) -> list[Row]:
    """For each code, how the coder agrees with a person. A turn counts in one epoch only."""
    by_turn = {
        r.turn.id: r for r in reversed(records) if not r.coding.missing and r.turn.id in marks
    }
    rows = []
    for code in records[0].codebook if by_turn else ():
        pairs = [(r.has(code), marks[id][code]) for id, r in by_turn.items() if code in marks[id]]
        cells = {"both": (True, True), "coder_only": (True, False)}
        cells |= {"person_only": (False, True), "neither": (False, False)}
        counts = {name: pairs.count(cell) for name, cell in cells.items()}
        found = kappa([coder for coder, _ in pairs], [person for _, person in pairs])
        rows.append(
            {"code": code, "turns": len(pairs), "kappa": found.value}
            | {"ci_low": found.low, "ci_high": found.high}
            | counts
        )
    return rows


def sheet_of(study: Study) -> BlindSheet:
    """The coded turns as their coder saw them, with the one codebook that they share."""
    records = [r for r in records_of(*study.of_task("code_debates")) if not r.coding.missing]
    if not records:
        raise InputError("The logs hold no coded turn; run code_debates, and give its log.")
    if any(record.codebook != records[0].codebook for record in records):
        raise InputError("The logs use different codebooks; give those of one codebook at a time.")
    texts = {}
    for record in records:
        passage = record.turn.passage
        shown = "\n\n".join(f"{title}:\n{text}" for title, text in passage.shown.items())
        cells = passage.question, shown, passage.reply
        texts[record.turn.id] = dict(zip(SHEET_COLUMNS[1:], cells, strict=True))
    return BlindSheet("turn", texts, records[0].codebook)


def by_log(study: Study, marks: Marks) -> dict[str, Marks]:
    """A person's codes, by the locations of the logs that hold their turns."""
    found: dict[str, Marks] = {}
    for team in study.of_task("code_debates"):
        for entry, record in zip(team.entries, records_of(team), strict=True):
            if record.turn.id in marks:
                found.setdefault(entry.log, {})[record.turn.id] = marks[record.turn.id]
    return found
