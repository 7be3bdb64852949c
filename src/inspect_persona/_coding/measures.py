"""Figures on coded turns: each code's rate, its link to being followed, and a person's check."""

from collections.abc import Mapping, Sequence

import numpy as np

from inspect_persona._coding.influence import ALIKE, contrast, follow_rate, total
from inspect_persona._coding.record import CodingRecord
from inspect_persona._core.grouping import group_by
from inspect_persona._debate.outcomes import Measure, pooled
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._stats.estimates import NAN, Array, Estimate, Row

# In the metadata of a coding log: from a turn's id to a person's yes or no for each code.
PERSON_KEY = "person_codes"
Marks = dict[str, dict[str, bool]]

_OF_THE_TEAM = ("debater", "debated", "team_checksum")
_DRAWS = 4000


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
    checksum, marks = teams[0].settings["codebook_checksum"], dict[str, dict[str, bool]]()
    alike = [
        c for c in study.of_task("code_debates") if c.settings["codebook_checksum"] == checksum
    ]
    # Those in the teams' own logs come last, and so prevail.
    for log in (log for each in (*alike, *teams) for log in each.headers.values()):
        marks = merged(marks, log.metadata.get(PERSON_KEY, {}))
    return marks


def merged(older: Marks, newer: Marks) -> Marks:
    return older | {turn: older.get(turn, {}) | own for turn, own in newer.items()}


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
        found = kappa(np.array(list(counts.values()), dtype=float))
        rows.append(
            {"code": code, "turns": len(pairs), "kappa": found.value}
            | {"ci_low": found.low, "ci_high": found.high}
            | counts
        )
    return rows


def kappa(counts: Array) -> Estimate:
    """Cohen's kappa from the counts of both, the first only, the second only and neither.

    The interval comes from Jeffreys' prior on the four shares. Unlike a bootstrap's, it is not
    empty where a few turns agree exactly. Where neither ever gave the code, there is no kappa.
    """

    def of(cells: Array) -> Array:
        both, first, second, neither = cells.T
        scale = (both + first) * (first + neither) + (both + second) * (second + neither)
        return np.asarray(2 * (both * neither - first * second) / np.where(scale, scale, NAN))

    if np.isnan(value := float(of(counts))):
        return Estimate()
    shares = np.random.default_rng(0).dirichlet(counts + 0.5, _DRAWS)
    low, high = np.quantile(of(shares), [0.025, 0.975])
    return Estimate(value, low=min(value, float(low)), high=max(value, float(high)))
