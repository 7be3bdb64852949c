"""What a search found: the sealed result, the traits' contributions, and the teams by rung."""

from collections.abc import Mapping, Sequence
from typing import Any

from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    PERCENT,
    POINTS,
    TENTHS,
    WHOLE,
    adjusted_p,
    count,
    is_detected,
    is_missing,
    is_tested,
    listed,
    words,
)
from inspect_persona._render.parts import (
    Answer,
    Finding,
    Flag,
    Question,
    Section,
    Table,
    grouped,
    table,
)
from inspect_persona._results.charts import Chart, Point, levels, paged
from inspect_persona._stats.estimates import Row
from inspect_persona._team_search.task import BASELINE, FINALIST, SearchRecord

_TEAMS_SHOWN = 5
_UNFINISHED = "The search is unfinished, so it has no result; run the same command again."


def verdict(rows: Sequence[Mapping[Any, Any]]) -> list[str]:
    """One search's sealed rows in sentences."""
    parts = {row["part"]: dict(row) for row in rows}
    if not parts:
        return [_UNFINISHED]
    finalist, none = parts[FINALIST], parts[BASELINE]
    if is_missing(none["difference"]):
        return ["No sealed question was debated by both the finalist and the control."]
    gaps = {part: POINTS.phrase(row, "difference") for part, row in parts.items()}
    result = (
        f"On {count(finalist['questions'], 'sealed question')} the finalist, {finalist['team']}, "
        f"scored {PERCENT.phrase(finalist, 'accuracy')}: {gaps[BASELINE]} against no personas."
    )
    if finalist["winner"]:
        answer = f"{finalist['team']} beat having no personas."
    elif is_missing(none["detectable"]):
        answer = "No team beat having no personas, but too few debates ended to show any gain."
    else:
        answer = (
            "No team beat having no personas. The smallest gain of the finalist that the run "
            f"would have found four times in five is {100 * none['detectable']:.1f} points."
        )
    controls = {
        "different": "the team “different”",
        "vote": f"an independent {parts['vote']['team']}",
    }
    leads = [
        f"{gaps[part]} against {name}"
        for part, name in controls.items()
        if not is_missing(parts[part]["difference"])
    ]
    return [answer, result, *[f"It was {', and '.join(leads)}."] * bool(leads)]


def _answer(who: str, sealed: list[Row]) -> Answer:
    finalist = next((row for row in sealed if row["part"] == FINALIST), None)
    outcome = "found a better team" if finalist and finalist["winner"] else "found no better team"
    text = " ".join(verdict(sealed)[: 2 if finalist and finalist["winner"] else 1])
    return Answer(who, text, [outcome if finalist else "did not finish"])


def team_search(data: Data) -> Section | None:
    searches = [(c, own) for c in data.study.conditions if (own := c.records(SearchRecord.KEY))]
    if not searches:
        return None
    findings, flags, answers = [], [], []
    for condition, records in searches:
        who = data.who(condition.model, condition.label)
        tried, settings = data.rows_of("search", condition), condition.settings
        sealed = data.rows_of("search_result", condition)
        answers.append(_answer(who, sealed))
        texts = [
            " ".join(verdict(sealed)),
            _of_traits(data.rows_of("search_traits", condition)),
            f"It tried {len(tried):,} of {count(settings['possible_teams'], 'team')}, and used "
            f"{sum(r.calls_paid for r in records):,} of {count(settings['budget'], 'call')}.",
        ]
        findings += [Finding(who, " ".join(filter(None, texts)))]
        if skipped := sum(record.missing == "budget" for record in records):
            cause = "format retries used up their calls. They count as missing"
            flags.append(Flag(who, f"{count(skipped, 'debate')} did not start, since {cause}."))
    traits = data.rows("search_traits")
    points = [Point(r["who"], "", r["trait"], *POINTS.scaled(r, "contribution")) for r in traits]
    chart = Chart(
        "search-traits",
        "What each trait contributes",
        "The change in a team's accuracy when one member is high on the trait instead of low. "
        "From the first rung, with 95% intervals clustered by question.",
        "dots",
        points,
        "Points of accuracy",
        guides=levels(points, "No effect", 0),
    )
    trait_columns = {
        "Trait": words("trait"),
        "Contribution (points)": POINTS.estimate("contribution"),
        "Adjusted p": adjusted_p,
    }
    return Section(
        "team_search",
        "Team search",
        "The best of many noisy scores is mostly luck. So the finalist debates questions that were "
        "sealed before the search, and only those figures are its accuracy.",
        findings,
        flags,
        [
            *_sealed_table(data.rows("search_result")),
            *paged(chart),
            *table(chart.name, chart.title, chart.note, traits, trait_columns),
            *_rung_table(data.rows("search_rungs")),
        ],
        question=Question.TEAMS,
        answers=answers,
    )


def _of_traits(rows: list[Row]) -> str:
    found = [f"{r['trait']} {POINTS.phrase(r, 'contribution')}" for r in rows if is_detected(r)]
    if found:
        return f"A member who was high instead of low changed the accuracy: {listed(found)}."
    return "No trait made a detectable contribution." if any(map(is_tested, rows)) else ""


def _sealed_table(rows: list[Row]) -> list[Table]:
    return table(
        "search-result",
        "The sealed result",
        "With 95% intervals. The verdict rests on one test that was fixed in advance, against "
        "none, so it is not adjusted as the comparisons of all pairs of teams are.",
        rows,
        {
            "Team": lambda row: row["team"] + (" (finalist)" if row["part"] == FINALIST else ""),
            "Accuracy (%)": PERCENT.estimate("accuracy"),
            "The finalist's lead (points)": POINTS.estimate("difference"),
            "Questions": WHOLE.aside("questions"),
            "Calls a question": TENTHS.plain("calls"),
        },
    )


def _rung_table(rows: list[Row]) -> list[Table]:
    return table(
        "search-rungs",
        "Teams by rung",
        f"The best {_TEAMS_SHOWN} of each rung; the export has them all. Teams were chosen for "
        "these scores, and questions differ between rungs and within the first, so the scores are "
        "no estimates of accuracy.",
        [
            row | {"heading": f"{row['who']}: rung {row['rung']}, {count(len(own), 'team')}"}
            for own in grouped(rows, "who", "rung")
            for row in own[:_TEAMS_SHOWN]
        ],
        {
            "Team": lambda row: row["team"],
            "Questions": WHOLE.aside("questions"),
            "Score in the search (%)": PERCENT.plain("search_score"),
        },
        heading="heading",
    )


SECTIONS = (team_search,)
