"""What limits how a team's result can be read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from inspect_persona._debate.measures import is_silent
from inspect_persona._debate.silence import why_silent
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._logs.conditions import Condition
from inspect_persona._render.data import Data
from inspect_persona._render.formats import PERCENT, count, listed
from inspect_persona._render.parts import Flag
from inspect_persona._stats.estimates import Row

_HIGH_RATE = 0.05
_RATES = {
    "na_rate": ("held no readable answer, and cast no vote", "many unreadable turns"),
    "truncation_rate": (
        "were cut off at the token cap; raise --max-tokens",
        "many truncated turns",
    ),
}
_PASSED = {"na_rate": "were unreadable", "truncation_rate": "were cut off at the token cap"}


class Problem(NamedTuple):
    who: str
    """Whose findings it bears on."""
    team: str
    caution: str
    """A few words for beside those findings."""
    flag: Flag


def problems_of(data: Data, condition: Condition, teams: list[Row]) -> list[Problem]:
    own = {
        row["measure"]: row
        for row in teams
        if (row["model"], row["condition"]) == (condition.model, condition.label)
    }
    found = [
        (caution, f"{PERCENT.phrase(own[rate], 'value')} of the turns {meaning}.")
        for rate, (meaning, caution) in _RATES.items()
        if own[rate]["value"] > _HIGH_RATE
    ]
    found += [*_of_replies(condition), *dict.fromkeys(_of_calibration(condition))]
    subject = f"{data.model_name(condition.model)}, team {condition.label}"
    flags = [(caution, Flag(subject, text)) for caution, text in found]
    if str(condition.settings.get("dataset")).startswith("practice (model-written"):
        text = "The practice questions are model-written, and accuracy on them is no benchmark."
        flags.append(("practice questions, no benchmark", Flag("Debate", text)))
    return [Problem(own["accuracy"]["who"], condition.label, *each) for each in flags]


def passed_checks(teams: list[Row]) -> list[Flag]:
    """From the rows of `teams_df`."""
    checks = []
    for rate, meaning in _PASSED.items():
        rows = [row for row in teams if row["measure"] == rate]
        if passed := sum(row["value"] <= _HIGH_RATE for row in rows):
            share = f"In {passed} of {count(len(rows), 'team')}, at most {_HIGH_RATE:.0%}"
            checks.append(Flag("Debate", f"{share} of the turns {meaning}."))
    return checks


def _of_replies(condition: Condition) -> Iterator[tuple[str, str]]:
    turns = [turn for record in condition.debates for turn in record.turns]
    if is_silent(condition):
        yield "no whole reply", f"No reply was whole, so it has no accuracy: {why_silent(turns)}"
    if lifted := sum(turn.cap_lifted for turn in turns):
        text = (
            f"Thought used up the default token cap, which was lifted for {count(lifted, 'turn')}."
        )
        yield "token cap lifted", text
    # Without roles, every agent asks the task's model.
    has_roles = any(
        name.startswith("role ") and name != "role judge" for name in condition.settings
    )
    players = {(turn.agent, turn.model) for turn in turns}
    strangers = sorted({model for _, model in players} - {condition.model})
    if strangers and (not has_roles or len(players) > condition.settings["agents"]):
        text = f"A fallback or a router chose the model for some turns, among {listed(strangers)}."
        yield "other models answered", text


def _calibrations(condition: Condition) -> list[dict[str, Any]]:
    if calibration := condition.debates[0].calibration:
        return [calibration]
    # The first release kept it only in the log's header.
    teams = ((log.eval.metadata or {}).get("team") for log in condition.headers.values())
    return [
        each["calibration"] for each in teams if isinstance(each, dict) and each.get("calibration")
    ]


def _of_calibration(condition: Condition) -> Iterator[tuple[str, str]]:
    turns = (turn for record in condition.debates for turn in record.turns)
    cast = {(turn.persona, turn.model) for turn in turns if turn.persona != NO_PERSONA.name}
    personas, players = {persona for persona, _ in cast}, {model for _, model in cast}
    verdicts: dict[str, bool] = {}
    for calibration in _calibrations(condition):
        verdicts |= {each["name"]: each["passed"] for each in calibration["personas"]}
        if others := sorted(players - {calibration["model"]}):
            text = (
                f"Its personas were calibrated on {calibration['model']} but played by "
                f"{listed(others)}, where the calibration need not hold."
            )
            yield "calibrated on another model", text
    if failed := [name for name in verdicts if name in personas and not verdicts[name]]:
        text = (
            f"It debated although {listed(failed)} failed calibration, so the agents may not have "
            "shown the traits that they are named for."
        )
        yield "personas failed calibration", text
    if personas - verdicts.keys() and (verdicts or not condition.settings["calibrated"]):
        text = (
            "Nothing shows that the model took on these personas. Run calibrate, and give its log "
            "as the team."
        )
        yield "personas not calibrated", text
