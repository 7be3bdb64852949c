"""Who persuaded whom. The section on kinds of argument is in `code_section.py`."""

from inspect_persona._coding import influence
from inspect_persona._coding.code_section import arguments
from inspect_persona._coding.reversals import debates_to_read
from inspect_persona._coding.tables import teams_of
from inspect_persona._logs.conditions import Condition
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    PERCENT,
    POINTS,
    TENTHS,
    adjusted_p,
    is_detected,
    is_tested,
    p_phrase,
    verdict,
)
from inspect_persona._render.parts import (
    Cell,
    Finding,
    Flag,
    Question,
    Section,
    Table,
    grouped,
    table,
)
from inspect_persona._results.charts import Chart, Point, paged
from inspect_persona._stats.estimates import NAN, Row

_WHEN = {"right": "a right speaker", "wrong": "a wrong speaker", "unmarked": "a speaker"}
_CONFOUNDS = {
    "seat": "Each persona kept its own seats, so an effect of persona cannot be told apart from "
    "one of seat, such as being read first. Debate with rotate=true.",
    "model": "The personas ran on different models, so an effect of persona cannot be told apart "
    "from one of model.",
}
# A grid of more agents than this needs the page's whole width.
_NARROW_GRID = 4


def persuasion(data: Data) -> Section | None:
    teams = [team for team in teams_of(data.study) if team.derived(influence.chances_of)]
    if not teams:
        return None
    findings, flags, pairs = [], [], []
    for team in teams:
        who = f"{data.model_name(team.model)}, team {team.label}"
        own = team.derived(influence.chances_of)
        unheard = influence.unheard_chances(team, data.study.debates)
        tests = data.rows("compare_influence", model=team.model, condition=team.label)
        confounds = team.derived(influence.confounded_with)
        caution = f"persona cannot be told apart from {confounds}" if confounds else ""
        findings.append(Finding(who, _rates(own, unheard) + _standouts(tests), caution))
        flags += [Flag(who, text) for name, text in _CONFOUNDS.items() if name in confounds]
        suffix = "_seat" if _has_one_persona(team) else ""
        pairs += [row | {"who": who} for row in influence.pair_rows(own, unheard, suffix)]
    return Section(
        "persuasion",
        "Persuasion",
        "A listener has a chance to follow when it sees an answer other than its own, and follows "
        "if its next answer is that one. Speakers who held the same answer share the chance. Some "
        "of these changes would have happened anyway, and a run in which the agents hear nobody "
        "(topology=none) shows how many.",
        findings=findings,
        flags=flags,
        exhibits=[
            *_who_follows_whom(pairs),
            *_comparisons(data.rows("compare_influence")),
            *debates_to_read(data),
        ],
        question=Question.TEAMS,
    )


def _has_one_persona(team: Condition) -> bool:
    return len({turn.persona for record in team.debates for turn in record.turns}) == 1


def _rates(own: list[Row], unheard: list[Row]) -> str:
    def phrase(rows: list[Row]) -> str:
        return " and ".join(
            f"{words} in {PERCENT.phrase(influence.follow_rate(some).columns('rate'), 'rate')}"
            for was, words in _WHEN.items()
            if (some := [row for row in rows if row["speaker_was"] == was])
        )

    text = f"Listeners followed {phrase(own)} of their chances."
    if unheard:
        text += f" Hearing nobody, they still came round to {phrase(unheard)}."
    return text


def _standouts(tests: list[Row]) -> str:
    if not tests:
        return ""
    if not any(map(is_tested, tests)):
        return " There are too few comparable chances to test whether a persona stands out."
    if not (detected := [row for row in tests if is_detected(row)]):
        return " No persona detectably stood out, as a speaker or as a listener."
    top = min(detected, key=lambda row: (row["p_adjusted"], -row["difference"]))
    when = "" if top["speaker_was"] == "unmarked" else f" when {top['speaker_was']}"
    deed = f"was followed{when}"
    if top["side"] == "listener":
        deed = f"followed {_WHEN[top['speaker_was']]}"
    return (
        f" “{top['persona']}” {deed} {'more' if top['difference'] > 0 else 'less'} often than the "
        f"others: {POINTS.phrase(top, 'difference')}, adjusted {p_phrase(top['p_adjusted'])}."
    ) + (f" The table has {len(detected) - 1} more." if detected[1:] else "")


def _grids(pairs: list[Row]) -> list[Point]:
    """One team's rates when the speaker was right and when wrong, or else its overall rates."""
    names = sorted({row[side] for row in pairs for side in ("speaker", "listener")})
    cells = {(row["speaker"], row["listener"]): row for row in pairs}
    panels = {"rate_right": ": speaker right", "rate_wrong": ": speaker wrong"}
    if not any(row["chances_right"] or row["chances_wrong"] for row in pairs):
        panels = {"rate": ""}
    return [
        Point(pairs[0]["who"] + title, speaker, listener, 100 * rate)
        for column, title in panels.items()
        for listener in names
        for speaker in names
        for rate in [cells.get((speaker, listener), {}).get(column, NAN)]
    ]


def _who_follows_whom(pairs: list[Row]) -> list[Table | Chart]:
    name, title = "persuasion-pairs", "Who follows whom"
    note = "The share of its chances in which a listener followed a speaker (%)."
    grids = [_grids(own) for own in grouped(pairs, "who")]
    charts = [
        Chart(
            name,
            title,
            f"{note} A team of one persona is shown by seat. The next table has the intervals.",
            "heatmap",
            [p for grid in grids if (len(grid) <= 2 * _NARROW_GRID**2) == is_narrow for p in grid],
            "Listener",
            (0, 100),
            x_axis="followed the speaker",
            columns=2 if is_narrow else 1,
        )
        for is_narrow in (True, False)
    ]
    columns = {
        "Speaker": lambda row: row["speaker"],
        "Listener": lambda row: row["listener"],
        "Chances": TENTHS.aside("chances"),
        "Followed": PERCENT.estimate("rate"),
        "Speaker right": PERCENT.estimate("rate_right"),
        "Speaker wrong": PERCENT.estimate("rate_wrong"),
        "Hearing nobody": PERCENT.estimate("baseline"),
    }
    return [*paged(*charts), *table(name, title, note, pairs, columns, text_columns=2)]


def _comparisons(tests: list[Row]) -> list[Table]:
    return table(
        "persuasion-personas",
        "Each persona against the rest of its team",
        "The difference is in points, between chances that are alike in who was right, in how many "
        "held the answer, and in the persona on the other side. The verdict follows Holm's "
        "adjusted p.",
        tests,
        {
            "Persona": lambda row: row["persona"],
            "As": lambda row: Cell(
                row["side"],
                f"with {_WHEN[row['speaker_was']]}"
                if row["side"] == "listener"
                else row["speaker_was"],
            ),
            "Verdict": verdict,
            "Followed (%)": PERCENT.estimate("rate"),
            "Difference": POINTS.estimate("difference"),
            "Adjusted p": adjusted_p,
        },
        text_columns=3,
    )


SECTIONS = (persuasion, arguments)
