"""The debate: what it found, and what limits it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from inspect_persona._core.grouping import group_by
from inspect_persona._debate.dynamics import Variety, variety_df
from inspect_persona._debate.exhibits import Exhibits, guessing
from inspect_persona._debate.outcomes import MEASURES
from inspect_persona._debate.tables import (
    ALL_MODELS,
    COMPARED,
    TeamDifference,
    TeamMeasure,
    compare_teams,
    teams_df,
)
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._logs.conditions import Condition
from inspect_persona._results import (
    HUNDREDTHS,
    PERCENT,
    POINTS,
    Caution,
    Data,
    Finding,
    Flag,
    Format,
    Question,
    Section,
    Verdict,
    count,
    differences,
    grouped,
    is_missing,
    listed,
    section,
)
from inspect_persona._stats.power import POWER

_TOKENS = Format(0, unit=" tokens a question").signed
_HIGH_RATE = 0.05
# What each rate counts, and its caution.
_RATES = {
    "na_rate": ("held no readable answer", "many unreadable turns"),
    "truncation_rate": ("were cut off at the token cap", "many truncated turns"),
}
_CURES = {
    "truncated": "cut off at the token cap; raise --max-tokens, or lower --reasoning-effort",
    "empty": "empty; check the model's name, its server and its chat template",
    "refusal": "refused; reword the personas or the prompts, or use another model",
}


@section
def debate(data: Data) -> Section:
    shown = Exhibits(data)
    measures, pairs = shown.rows(teams_df), group_by(data.rows(compare_teams), shown.who)
    drafts = group_by(shown.rows(variety_df), shown.who)
    headlines, further, every_caution = [], [], []
    for who, own in group_by(measures, shown.who).items():
        cautions = _cautions(grouped(own, "of"))
        every_caution += cautions
        compared = group_by(pairs.get(who, []), lambda row: row.measure)
        teams = [row for row in own if row.measure == "accuracy"]
        variety = _variety(drafts.get(who, []))
        headlines.append(_accuracy(who, teams, compared.get("accuracy", []), variety, cautions))
        others = (compared.get(name, []) for name in COMPARED[1:])
        tested = (rows for rows in others if any(row.difference.is_tested for row in rows))
        further += [_differences(who, rows, cautions) for rows in tested]
    for who, rows in pairs.items():
        if across := [r for r in rows if (r.of.model, r.measure) == (ALL_MODELS, "accuracy")]:
            labels = [Caution(each.label) for each in every_caution]
            headlines.append(_differences(who, across, labels, _widest(across)))
    return Section(
        "debate",
        "Debate",
        "Agents answer alone, then see each other's replies for some rounds, and the team's answer "
        "is scored. A team with no rounds is a plain vote, the fair baseline for a debate that "
        "makes as many calls. Intervals are clustered by question.",
        headlines + further,
        shown.all(),
        list(_passed_checks(measures)),
    )


def _accuracy(
    who: str,
    teams: list[TeamMeasure],
    pairs: list[TeamDifference],
    variety: str,
    cautions: list[Caution],
) -> Finding:
    scored = sorted((r for r in teams if not is_missing(r.value)), key=lambda r: -r.value.value)
    if len(scored) > 1:
        scores = listed(f"{PERCENT.phrase(row.value)} for “{row.of.label}”" for row in scored)
        return _differences(who, pairs, cautions, f"Accuracy was {scores}.")
    evidence = [row.of for row in teams]
    if not scored:
        text = "No answer could be marked right or wrong, so no team has an accuracy."
        return Finding(
            who, Verdict.CANNOT_TELL, text, variety, Question.TEAMS, None, cautions, evidence
        )
    (team,), level = scored, guessing(scored)
    text = (
        f"Only the team “{team.of.label}” has an accuracy, so nothing shows whether personas "
        f"matter. It was {PERCENT.phrase(team.value)} over {count(team.debates, 'debate')}"
    ) + ("." if is_missing(level) else f", where guessing gives {PERCENT.amount(level)}.")
    return Finding(who, Verdict.MEASURED, text, "", Question.TEAMS, team.value, cautions, evidence)


def _differences(
    who: str, pairs: list[TeamDifference], cautions: Sequence[Caution], detail: str = ""
) -> Finding:
    measure = MEASURES[pairs[0].measure]
    style = POINTS if measure.is_share else _TOKENS
    return differences(
        who,
        measure.compared_as + " across the models" * (pairs[0].models > 1),
        pairs,
        _pair,
        style=style,
        question=Question.TEAMS if pairs[0].measure == "accuracy" else None,
        cautions=cautions,
        detail=f"{detail} {_power(pairs, style)}".strip(),
    )


def _pair(row: TeamDifference) -> str:
    others = f" (which also differ in {row.also_differ_in})" if row.also_differ_in else ""
    return f"“{row.team}” minus “{row.baseline}”{others}"


def _widest(pairs: list[TeamDifference]) -> str:
    top = max(pairs, key=lambda row: abs(row.difference.value))
    gap = f"{_pair(top)} was {POINTS.phrase(top.difference)}"
    return "" if top.difference.is_tested else f"Over {count(top.models, 'model')}, {gap}."


def _power(pairs: list[TeamDifference], style: Format) -> str:
    level = [r for r in pairs if r.difference.verdict is Verdict.NO_DIFFERENCE and r.models == 1]
    if not (sizes := [row.detectable for row in level if not is_missing(row.detectable)]):
        varies = any(row.difference.low < row.difference.high for row in level)
        return "This sample is too small to detect a difference reliably." if varies else ""
    ends = dict.fromkeys(style.number(size).lstrip("+") for size in (min(sizes), max(sizes)))
    return (
        f"The smallest difference this sample could detect is {' to '.join(ends)}{style.unit}, "
        f"with {POWER:.0%} power{f' among {len(pairs)} comparisons' * (len(pairs) > 1)}."
    )


def _variety(rows: list[Variety]) -> str:
    return " ".join(
        f"The variety of the drafts of “{own[0].of.label}” was "
        + ", and ".join(
            f"{HUNDREDTHS.phrase(row.variety)} in round {row.round}"
            for row in own[:1] + own[1:][-1:]
        )
        + "."
        for own in grouped((row for row in rows if not is_missing(row.variety)), "of")
    )


def _passed_checks(measures: list[TeamMeasure]) -> Iterator[Flag]:
    for rate, (meaning, _) in _RATES.items():
        rows = [row for row in measures if row.measure == rate]
        if passed := sum(row.value.value <= _HIGH_RATE for row in rows):
            share = f"In {passed} of {count(len(rows), 'team')}, at most {_HIGH_RATE:.0%}"
            yield Flag("Debate", f"{share} of the turns {meaning}.")


def _cautions(teams: list[list[TeamMeasure]]) -> list[Caution]:
    """From each team's measures. A label names its teams, unless it applies to all."""
    found = [
        (own[0].of.label, caution)
        for own in teams
        for caution in (*_of_replies(own), *_of_calibration(own[0].of))
    ]
    cautions = []
    for label, blamed in group_by(found, lambda each: each[1].label).items():
        names = dict.fromkeys(f"“{name}”" for name, _ in blamed)
        shown = label + f" ({listed(names)})" * (len(names) < len(teams))
        cautions += [Caution(shown, f"Team “{name}”: {each.text}") for name, each in blamed]
    if str(teams[0][0].dataset).startswith("practice (model-written"):
        text = "The practice questions are model-written, and accuracy on them is no benchmark."
        cautions.append(Caution("practice questions, no benchmark", text))
    return cautions


def _of_replies(measures: list[TeamMeasure]) -> Iterator[Caution]:
    team, values = measures[0].of, {row.measure: row.value for row in measures}
    turns = [turn for record in team.debates for turn in record.turns]
    silences = Counter(turn.missing for turn in turns if turn.is_silent).most_common()
    cures = "".join(f" {number:,} were {_CURES[str(reason)]}." for reason, number in silences)
    for rate, (meaning, label) in _RATES.items():
        if values[rate].value > _HIGH_RATE:
            text = f"{PERCENT.phrase(values[rate])} of the turns {meaning}."
            yield Caution(label, text + cures * (rate == "na_rate"))
    if lost := measures[0].unfinished:
        text = f"{count(lost, 'debate')} did not finish, and its figures rest on the others."
        yield Caution("unfinished debates", text)
    # Without roles, every agent asks the task's model.
    has_roles = any(name.startswith("role ") and name != "role judge" for name in team.settings)
    players = {(turn.agent, turn.model) for turn in turns}
    strangers = sorted({model for _, model in players} - {team.model})
    if strangers and (not has_roles or len(players) > team.settings["agents"]):
        text = f"A fallback or a router chose the model for some turns, among {listed(strangers)}."
        yield Caution("other models answered", text)


def _of_calibration(team: Condition) -> Iterator[Caution]:
    turns = (turn for record in team.debates for turn in record.turns)
    cast = {(turn.persona, turn.model) for turn in turns if turn.persona != NO_PERSONA.name}
    personas, players = {persona for persona, _ in cast}, {model for _, model in cast}
    calibration = team.debates[0].calibration or {}
    verdicts = {each["name"]: each["passed"] for each in calibration.get("personas", ())}
    if calibration and (others := sorted(players - {calibration["model"]})):
        yield Caution(
            "calibrated on another model",
            f"Its personas were calibrated on {calibration['model']} but played by "
            f"{listed(others)}, where the calibration need not hold.",
        )
    if failed := [name for name in verdicts if name in personas and not verdicts[name]]:
        yield Caution(
            "personas failed calibration",
            f"It debated although {listed(failed)} failed calibration, so the agents may not have "
            "shown the traits that they are named for.",
        )
    if personas - verdicts.keys() and (verdicts or not team.settings["calibrated"]):
        yield Caution(
            "personas not calibrated",
            "Nothing shows that the model took on these personas. Run calibrate, and give its log "
            "as the team.",
        )
