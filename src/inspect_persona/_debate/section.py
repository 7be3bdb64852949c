"""The debate: what it found, and what limits it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from inspect_persona._debate.exhibits import dynamics, guessing, replays, results, team_rows
from inspect_persona._debate.outcomes import is_silent
from inspect_persona._debate.speaker import why_silent
from inspect_persona._debate.tables import ALL_MODELS
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._logs.conditions import Condition
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    POINTS,
    Format,
    count,
    having,
    is_detected,
    is_missing,
    is_tested,
    listed,
    p_phrase,
)
from inspect_persona._render.parts import Answer, Finding, Flag, Question, Section, grouped
from inspect_persona._stats.estimates import Row
from inspect_persona._stats.power import POWER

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


_TOKENS = Format(0, unit=" tokens").signed
_FURTHER = {
    "output_tokens": ("output per question", _TOKENS),
    "total_tokens": ("cost per question (prompts included)", _TOKENS),
    "correct_change_rate": ("how often agents changed from wrong to right", POINTS),
    "incorrect_change_rate": ("how often agents changed from right to wrong", POINTS),
}


def debate(data: Data) -> Section | None:
    if not (teams := team_rows(data, "teams")):
        return None
    problems = [each for team in data.study.debates for each in problems_of(data, team, teams)]
    pairs = [row for row in team_rows(data, "compare_teams") if row["questions"]]
    headlines, further, answers = [], [], []
    for own in grouped((row for row in teams if row["measure"] == "accuracy"), "who"):
        who = own[0]["who"]
        compared = {
            measure: [row for row in pairs if (row["who"], row["measure"]) == (who, measure)]
            for measure in ("accuracy", *_FURTHER)
        }
        blamed = [problem._asdict() for problem in problems if problem.who == who]
        caution = "; ".join(_caution(rows, len(own)) for rows in grouped(blamed, "caution"))
        drafts = [row for row in team_rows(data, "variety") if row["who"] == who]
        text = " ".join([_accuracies(own, compared["accuracy"]), *_variety(drafts)])
        headlines.append(Finding(who, text, caution))
        answers.append(answer_of(data, own, compared["accuracy"], caution))
        further += [
            Finding(who, _differences(compared[measure], *wording).strip(), caution)
            for measure, wording in _FURTHER.items()
            if any(map(is_tested, compared[measure]))
        ]
    across = [row for row in pairs if (row["model"], row["measure"]) == (ALL_MODELS, "accuracy")]
    caution = "; ".join(dict.fromkeys(problem.caution for problem in problems))
    headlines += [Finding(own[0]["who"], _across(own), caution) for own in grouped(across, "who")]
    return Section(
        "debate",
        "Debate",
        "Agents answer alone, then see each other's replies for some rounds, and the team's answer "
        "is scored. A team with no rounds is a plain vote, the fair baseline for a debate that "
        "makes as many calls. Intervals are clustered by question.",
        findings=headlines + further,
        flags=[problem.flag for problem in problems],
        exhibits=[*results(data), *replays(data), *dynamics(data)],
        question=Question.TEAMS,
        answers=answers,
        checks=passed_checks(teams),
    )


def _caution(problems: list[Row], teams: int) -> str:
    """One caution, with the teams that it applies to unless it applies to all."""
    names = dict.fromkeys(f"“{problem['team']}”" for problem in problems)
    return str(problems[0]["caution"]) + (f" ({listed(names)})" if len(names) < teams else "")


def _accuracies(teams: list[Row], pairs: list[Row]) -> str:
    """Who is highest, whom it beats and whom it does not, and then the tests behind that."""
    if not (scored := having(teams, "value")):
        return f"There is no accuracy for {count(sum(row['debates'] for row in teams), 'debate')}."
    top, *rest = sorted(scored, key=lambda row: -row["value"])
    name, score = top["condition"], PERCENT.phrase(top, "value")
    if not rest:
        return f"Accuracy over {count(top['debates'], 'debate')} was {score} for team “{name}”."
    outcomes: dict[str, list[str]] = {}
    for row in rest:
        pair = [p for p in pairs if {p["team"], p["baseline"]} == {name, row["condition"]}]
        outcome = (
            _outcome(pair[0], name) if pair and is_tested(pair[0]) else "was not tested against"
        )
        outcomes.setdefault(outcome, []).append(
            f"“{row['condition']}” ({PERCENT.amount(row['value'])})"
        )
    rank = "joint highest" if rest[0]["value"] == top["value"] else "highest"
    verdicts = " ".join(f"It {verb} {listed(names)}." for verb, names in sorted(outcomes.items()))
    tests = _differences(pairs, "accuracy", POINTS)
    return f"Team “{name}” was {rank} in accuracy, at {score}. {verdicts}{tests}"


def _outcome(pair: Row, team: str) -> str:
    if not is_detected(pair):
        return "did not detectably beat"
    # A team can be highest over its own questions, and behind on those that it shares.
    is_ahead = (pair["difference"] > 0) == (pair["team"] == team)
    return "beat" if is_ahead else "lost, on the questions that they shared, to"


def _variety(rows: list[Row]) -> list[str]:
    return [
        f"The variety of the drafts of “{own[0]['condition']}” was "
        + ", and ".join(
            f"{HUNDREDTHS.phrase(row, 'variety')} in round {row['round']}"
            for row in own[:1] + own[1:][-1:]
        )
        + "."
        for own in grouped(having(rows, "variety"), "condition")
    ]


def _across(pairs: list[Row]) -> str:
    if any(map(is_tested, pairs)):
        return _differences(pairs, "accuracy across the models", POINTS).strip()
    top = max(pairs, key=lambda row: abs(row["difference"]))
    return (
        f"Averaged over {count(top['models'], 'model')}, the widest gap in accuracy, "
        f"{_pair(top, POINTS)}. There are {top['note']}."
    )


def _differences(pairs: list[Row], noun: str, style: Format) -> str:
    if not pairs:
        return " The teams met no questions in common, and are not compared."
    if not (tested := [row for row in pairs if is_tested(row)]):
        return " There are too few questions to test a difference."
    if not (detected := [row for row in tested if is_detected(row)]):
        if len(tested) == 1:
            scope = f": {_pair(tested[0], style)}"
        else:
            scope = f" in any of {len(tested)} pairs of teams"
        return f" There was {NO_DIFFERENCE} in {noun}{scope}.{_power(tested, style)}"
    top = max(detected, key=lambda row: abs(row["difference"]))
    evidence = f"{_pair(top, style)}, adjusted {p_phrase(top['p_adjusted'])}"
    if len(tested) == 1:
        return f" The teams differed in {noun}: {evidence}."
    text = f" {len(detected)} of {len(tested)} pairs of teams differed in {noun}"
    text += f"; at the widest, {evidence}." if len(detected) > 1 else f": {evidence}."
    if rest := [row for row in tested if not is_detected(row)]:
        text += f" The rest showed {NO_DIFFERENCE}.{_power(rest, style)}"
    return text


def _pair(row: Row, style: Format) -> str:
    others = f", which also differ in {row['also_differ_in']}," if row["also_differ_in"] else ""
    difference = style.phrase(row, "difference")
    return f"“{row['team']}” minus “{row['baseline']}”{others} was {difference}"


def _power(pairs: list[Row], style: Format) -> str:
    if not (sizes := [row["detectable"] for row in pairs if not is_missing(row["detectable"])]):
        varies = any(row["ci_low"] < row["ci_high"] for row in pairs if row["models"] == 1)
        return " This sample is too small to detect a difference reliably." if varies else ""
    ends = dict.fromkeys(style.number(size).lstrip("+") for size in (min(sizes), max(sizes)))
    return (
        f" The smallest difference this sample could detect is {' to '.join(ends)}{style.unit}, "
        f"with {POWER:.0%} power."
    )


SECTIONS = (debate,)
