"""The accuracy of guessing, against which a team's accuracy is read."""

from inspect_persona._debate.texts import with_texts
from inspect_persona._logs.conditions import Condition
from inspect_persona._render.charts import Guide
from inspect_persona._render.data import Data
from inspect_persona._render.formats import is_missing
from inspect_persona._render.parts import grouped
from inspect_persona._stats.estimates import NAN, Row, average


def _by_subject(team: Condition) -> dict[str | None, list[float]]:
    """The chance of a right guess in each debate. A free answer has no options to guess among."""
    chances: dict[str | None, list[float]] = {}
    if team.debates[0].kind == "choice":
        for record in team.derived(with_texts):
            if record.choices and record.target:
                right = len(record.accepted) or 1
                chances.setdefault(record.subject, []).append(right / len(record.choices))
    return chances


def guessing(data: Data, rows: list[Row], subject: str | None = None) -> float:
    """Its mean over the debates of the rows' teams, or NaN if there is none."""
    teams = {(row["model"], row["condition"]) for row in rows}
    chances = [
        chance
        for team in data.study.debates
        if (team.model, team.label) in teams
        for own, each in team.derived(_by_subject).items()
        if subject in (None, own)
        for chance in each
    ]
    return average(chances) if chances else NAN


def guessing_levels(data: Data, rows: list[Row]) -> list[Guide]:
    """For a chart of percentages whose panels are the rows' `who`."""
    levels = {own[0]["who"]: guessing(data, own) for own in grouped(rows, "who")}
    return [
        Guide(who, "Guessing", 100 * level)
        for who, level in levels.items()
        if not is_missing(level)
    ]
