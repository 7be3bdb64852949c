"""The debate: what it found, and what limits it."""

from inspect_persona._debate.cautions import passed_checks, problems_of
from inspect_persona._debate.compare import ALL_MODELS
from inspect_persona._debate.dynamics_exhibits import dynamics
from inspect_persona._debate.opening import answer_of
from inspect_persona._debate.replay_exhibits import replays
from inspect_persona._debate.result_exhibits import results, team_rows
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
from inspect_persona._render.parts import Finding, Question, Section, grouped
from inspect_persona._stats.estimates import Row
from inspect_persona._stats.power import POWER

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
