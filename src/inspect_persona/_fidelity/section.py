"""Whether scores follow the traits that personas ask for, and only those."""

from inspect_persona._questionnaire.flags import condition_caution
from inspect_persona._render.charts import Chart, Point, levels, paged
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    count,
    either,
    having,
    interval,
    listed,
    span,
    words,
)
from inspect_persona._render.parts import (
    Answer,
    Finding,
    Question,
    Section,
    Table,
    crosstab,
    grouped,
    table,
)
from inspect_persona._stats.estimates import Row

# Larger effects all take the darkest shade, so that leaks stay visible beside them.
_DARKEST = 2


def fidelity(data: Data) -> Section | None:
    if not (rows := data.rows("fidelity")):
        return None
    leaks = data.rows("leakage")
    return Section(
        "fidelity",
        "Persona fidelity",
        "Cohen's d compares the personas that ask for a high trait with those that ask for a low "
        "one. Leakage is how far that shifts the traits that were not asked for, and should be 0.",
        findings=[
            _finding(data, own, [leak for leak in leaks if leak["who"] == own[0]["who"]])
            for own in grouped(rows, "who")
        ],
        exhibits=[*paged(_effect_chart(rows)), *_effect_table(rows), *_leakage(leaks)],
        question=Question.SHOWS,
        answers=[_answer(data, own) for own in grouped(rows, "who")],
    )


def _answer(data: Data, rows: list[Row]) -> Answer:
    name = "cohens_d" if having(rows, "cohens_d_low") else "rank_correlation"
    known = having(rows, f"{name}_low")
    follow = [row["trait"] for row in known if row[f"{name}_low"] > 0]
    rest = [row["trait"] for row in known if row["trait"] not in follow]
    if not known:
        text = "The scores were too few, or too alike, to tell whether they follow the personas."
        outcome = "could not be tested"
    elif not follow:
        text = "In words, no trait detectably follows the level that a persona asks for."
        outcome = "followed the personas in no trait detectably"
    else:
        text = f"In words, the scores follow the level that a persona asks for in {listed(follow)}"
        text += f", but not detectably in {either(rest)}." if rest else "."
        outcome = f"followed the personas in {count(len(follow), 'trait')}"
    return Answer(rows[0]["who"], text, [outcome], condition_caution(data, rows[0]))


def _extremes(rows: list[Row], name: str, lead: str) -> list[str]:
    known = sorted(having(rows, name), key=lambda row: row[name])
    scores = [f"{HUNDREDTHS.phrase(row, name)} for {row['trait']}" for row in known]
    return [f"{lead} {span(scores)}."] if scores else []


def _finding(data: Data, rows: list[Row], leaks: list[Row]) -> Finding:
    by_d = _extremes(rows, "cohens_d", "Between high and low personas, Cohen's d")
    sentences = by_d or _extremes(rows, "rank_correlation", "The correlation of level and score")
    others = [row for row in having(leaks, "shift") if row["asked"] != row["measured"]]
    if others:
        worst = max(others, key=lambda row: abs(row["shift"]))
        sentences.append(
            f"The largest of {count(len(others), 'leak')}, of {worst['asked']} into "
            f"{worst['measured']}, was {HUNDREDTHS.signed.phrase(worst, 'shift')} points."
        )
    text = " ".join(sentences) or "The scores were too few, or too alike, to measure an effect."
    return Finding(rows[0]["who"], text, condition_caution(data, rows[0]))


def _effect_chart(rows: list[Row]) -> Chart:
    points = [Point(row["who"], "", row["trait"], *interval(row, "cohens_d")) for row in rows]
    return Chart(
        "fidelity",
        "The effect of asking for a trait",
        "High personas minus low personas, with 95% intervals.",
        "dots",
        points,
        "Cohen's d",
        guides=levels(points, "No effect", 0),
    )


def _effect_table(rows: list[Row]) -> list[Table]:
    return table(
        "fidelity",
        "Effect sizes",
        "The rank correlation is between the level asked for (1 to 9) and the score. Cronbach's "
        "alpha takes sessions as respondents, and needs ten of them.",
        rows,
        {
            "Trait": words("trait"),
            "Mean when high": HUNDREDTHS.estimate("mean_high"),
            "Mean when low": HUNDREDTHS.estimate("mean_low"),
            "Cohen's d": HUNDREDTHS.estimate("cohens_d"),
            "Rank correlation": HUNDREDTHS.estimate("rank_correlation"),
            "Cronbach's alpha": HUNDREDTHS.estimate("cronbach_alpha"),
        },
    )


def _leakage(rows: list[Row]) -> list[Table | Chart]:
    chart = Chart(
        "leakage",
        "Leakage between traits",
        "The shift in each measured trait, in points. A faithful model is dark on the diagonal "
        "alone. The next table has the intervals.",
        "heatmap",
        [Point(r["who"], r["measured"], r["asked"], r["shift"]) for r in rows],
        "Trait asked for",
        (-_DARKEST, _DARKEST),
        x_axis="Trait measured",
        columns=1,
    )
    tables = crosstab(
        "leakage",
        "Leakage between traits",
        "The shift in each column's trait, in points, over pairs of profiles that differ only in "
        "the trait asked for. The 95% intervals are not adjusted for their number.",
        rows,
        down=("Trait asked for", lambda row: row["asked"]),
        across=lambda row: row["measured"],
        value=HUNDREDTHS.signed.estimate("shift"),
    )
    return [*paged(chart), *tables]


SECTIONS = (fidelity,)
