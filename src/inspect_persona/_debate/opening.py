"""What the report's opening says about the teams of one model on one set of questions."""

from inspect_persona._debate.guessing import guessing
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    NO_DIFFERENCE,
    PERCENT,
    POINTS,
    count,
    having,
    is_detected,
    is_missing,
    is_tested,
)
from inspect_persona._render.parts import Answer
from inspect_persona._stats.estimates import Row


def answer_of(data: Data, teams: list[Row], pairs: list[Row], caution: str) -> Answer:
    """From the rows on accuracy of `teams_df` and `compare_teams`."""
    scored, tested = having(teams, "value"), [row for row in pairs if is_tested(row)]
    if detected := [row for row in tested if is_detected(row)]:
        text, outcome = _widest(detected, len(tested)), "found a difference in accuracy"
    elif tested:
        widest = max(max(-row["ci_low"], row["ci_high"]) for row in tested)
        text = (
            f"The teams showed {NO_DIFFERENCE} in accuracy, though one of up to "
            f"{100 * widest:.0f} points is not ruled out."
        )
        outcome = f"found {NO_DIFFERENCE} in accuracy"
    elif len(scored) == 1:
        (team,), level = scored, guessing(data, scored)
        text = (
            f"Only the team “{team['condition']}” has an accuracy, so nothing shows whether "
            f"personas matter. It was {PERCENT.phrase(team, 'value')} over "
            f"{count(team['debates'], 'debate')}"
        ) + ("." if is_missing(level) else f", where guessing gives {PERCENT.amount(level)}.")
        outcome = "had only one team"
    elif scored:
        text = "The teams share too few questions to be compared."
        outcome = "had too few questions to compare"
    else:
        text = "No answer could be marked right or wrong, so no team has an accuracy."
        outcome = "had no accuracy"
    return Answer(teams[0]["who"], text, [outcome], caution)


def _widest(detected: list[Row], tested: int) -> str:
    top = max(detected, key=lambda row: abs(row["difference"]))
    side = "more" if top["difference"] > 0 else "less"
    text = (
        f"Team “{top['team']}” was {side} accurate than “{top['baseline']}”: "
        f"{POINTS.phrase(top, 'difference')}."
    )
    if top["also_differ_in"]:
        text += f" They also differ in {top['also_differ_in']}, so personas may not be the cause."
    return text + f" In all, {len(detected)} of {tested} pairs of teams differed." * (tested > 1)
