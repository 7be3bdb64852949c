"""Differences between personas and between models, in words, tables and figures."""

from operator import itemgetter

from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire.cautions import caution_of, unsteady_caution
from inspect_persona._render.charts import Chart, Point, levels, paged
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    either,
    having,
    interval,
    is_detected,
    is_tested,
    joined,
    listed,
    marked,
    notes_of,
    p_phrase,
)
from inspect_persona._render.parts import (
    Answer,
    Cell,
    Column,
    Finding,
    Listing,
    Question,
    Section,
    Table,
    crosstab,
    grouped,
)
from inspect_persona._stats.estimates import Row

_GAP = HUNDREDTHS.signed
_NOUNS = {"compare_personas": "persona", "compare_models": "model"}
# With more pairs than this on one model, a sentence counts them, and the table names them.
_PAIRS_IN_WORDS = 3


def models(data: Data) -> Section | None:
    if not (compared := data.rows("compare_models")):
        return None
    personas = {row["persona"] for row in compared}
    profiles = [row for row in data.rows("profiles") if row["persona"] in personas]
    side_by_side = Chart(
        "models",
        "The models side by side",
        "Means with 95% intervals. Whether two overlap is no test; the next figure has the tests.",
        "dots",
        [
            Point(
                _under(row["condition"]),
                data.model_name(row["model"]),
                row["trait"],
                *interval(row, "mean"),
            )
            for row in profiles
        ],
        "Mean score",
    )
    return Section(
        "models",
        "Models compared",
        "The same questionnaire, persona and settings on each model. A difference is paired by "
        "item, and allows for the noise between epochs.",
        findings=_findings(data, "compare_models"),
        exhibits=[*paged(side_by_side), *_exhibits(data, "compare_models")],
        question=Question.REPORTS,
        answers=[_of_models(data, own) for own in _pairs(data, "compare_models")],
        unit="comparison",
    )


def personas(data: Data) -> Section | None:
    if not (pairs := _pairs(data, "compare_personas")):
        return None
    asked = {
        (row["model"], row["condition"], row["trait"]): row["level"]
        for row in having(data.rows("profiles"), "level")
    }
    for row in (row for pair in pairs for row in pair):
        ours, theirs = (
            asked.get((row["model"], row[side], row["trait"]), UNSPECIFIED)
            for side in ("persona", "baseline")
        )
        row["asked"] = ours - theirs
    return Section(
        "personas",
        "Personas compared",
        "The same questionnaire, model and settings under each persona. A difference is paired by "
        "item, and allows for the noise between epochs.",
        findings=_findings(data, "compare_personas"),
        exhibits=_exhibits(data, "compare_personas"),
        question=Question.SHOWS,
        answers=[_of_personas(data, own) for own in pairs],
        unit="comparison",
    )


def _of_models(data: Data, rows: list[Row]) -> Answer:
    moved = [row["trait"] for row in rows if is_detected(row)]
    text, outcome = f"Their scores differ in {listed(moved)}.", "found that the models differ"
    if not moved:
        text, outcome = _no_difference(rows)
    subject = f"{rows[0]['pair'].replace(' minus ', ' against ', 1)} ({rows[0]['who']})"
    return Answer(subject, text, [outcome], _caution(data, rows))


def _of_personas(data: Data, rows: list[Row]) -> Answer:
    moved = [row for row in rows if is_detected(row)]
    kinds = {
        "as asked": [row for row in moved if row["difference"] * row["asked"] > 0],
        "the wrong way": [row for row in moved if row["difference"] * row["asked"] < 0],
        "with no level asked for": [row for row in moved if not row["asked"]],
    }
    claims = {kind: listed(row["trait"] for row in own) for kind, own in kinds.items() if own}
    text = f"In words, they differ {'; and '.join(f'{k} in {t}' for k, t in claims.items())}."
    outcomes = [f"found a trait that moved {kind}" for kind in claims]
    if still := [r["trait"] for r in rows if r["asked"] and is_tested(r) and not is_detected(r)]:
        text += f" They do not detectably differ in {either(still)}."
    if not moved:
        text, *outcomes = _no_difference(rows)
    subject = f"{rows[0]['who']}, {rows[0]['persona']} against {rows[0]['baseline']}"
    return Answer(subject, text, outcomes, _caution(data, rows))


def _no_difference(rows: list[Row]) -> tuple[str, str]:
    if any(map(is_tested, rows)):
        return f"Their scores show {NO_DIFFERENCE}.", f"found {NO_DIFFERENCE}"
    return "This run cannot tell whether their scores differ.", "could not be tested"


def _pairs(data: Data, name: str) -> list[list[Row]]:
    return grouped(_rows(data, name), "who", "pair")


def _caution(data: Data, rows: list[Row]) -> str:
    involved = {row[side] for row in rows for side in ("model", "baseline")}
    factors = [row for row in data.rows("consistency") if row["model"] in involved]
    return joined(caution_of(rows), unsteady_caution(factors))


def _under(persona: str) -> str:
    return persona.replace("none", "No persona", 1) if persona.startswith("none") else persona


def _rows(data: Data, name: str) -> list[Row]:
    """A comparison's rows. `who` is what the two sides share, and `pair` what they differ in."""
    rows = data.rows(name)
    for row in rows:
        model = data.model_name(row["model"])
        if name == "compare_models":
            pair = f"{model} minus {data.model_name(row['baseline'])}"
            row |= {"who": _under(row["condition"]), "pair": pair}
        else:
            row |= {"who": model, "pair": f"{row['persona']} minus {row['baseline']}"}
    return rows


def _findings(data: Data, name: str) -> list[Finding]:
    """Whether the personas of each model differ, or the models under each persona."""
    findings, noun = [], f"{_NOUNS[name]}s"
    for rows in grouped(_rows(data, name), "who"):
        pairs = grouped(rows, "pair")
        if len(pairs) > _PAIRS_IN_WORDS:
            tested = [pair for pair in pairs if any(map(is_tested, pair))]
            differ = sum(any(map(is_detected, pair)) for pair in tested)
            texts = [f"{differ} of {len(tested)} tested pairs of {noun} differ in some trait."]
            texts = texts if tested else [f"This run cannot tell whether the {noun} differ."]
        else:
            texts = [_in_words(pair, noun) for pair in pairs]
        text = " ".join([*texts, *notes_of(rows)])
        findings.append(Finding(rows[0]["who"], text, _caution(data, rows)))
    return findings


def _in_words(rows: list[Row], noun: str) -> str:
    pair, tested = rows[0]["pair"], [row for row in rows if is_tested(row)]
    if not tested:
        return f"This run cannot tell whether the {noun} differ ({pair})."
    found = [
        f"{row['trait']} {_GAP.phrase(row, 'difference')}" for row in tested if is_detected(row)
    ]
    if not found:
        return f"The {noun} show {NO_DIFFERENCE} in any trait ({pair})."
    rest = [row["trait"] for row in tested if not is_detected(row)]
    text = f"The {noun} differ ({pair}): {listed(found)}."
    return text + (f" There is {NO_DIFFERENCE} in {listed(rest)}." if rest else "")


def _exhibits(data: Data, name: str) -> list[Table | Chart | Listing]:
    rows, noun = _rows(data, name), _NOUNS[name]
    title, stem = f"Differences between {noun}s", f"{noun}-differences"
    unadjusted = (
        "In points of the scale, with 95% intervals that are not adjusted for their number."
    )
    points = [
        Point(f"{r['who']}: {r['pair']}", "", r["trait"], *interval(r, "difference")) for r in rows
    ]
    zero = levels(points, "No difference", 0)
    chart = Chart(stem, title, unadjusted, "dots", points, "Difference (points)", guides=zero)

    def table(suffix: str, title: str, note: str, rows: list[Row], cell: Column) -> list[Table]:
        down = f"{noun.capitalize()}s", lambda row: marked(row["pair"], row)
        return crosstab(
            stem + suffix, title, note, rows, down=down, across=itemgetter("trait"), value=cell
        )

    circular = {row["pair"] for row in rows if row["circular_share"] > 0}
    return [
        *(paged(chart) if name == "compare_models" else []),
        *table(
            "",
            title,
            f"{unadjusted} The p values are adjusted, by Holm's method.",
            rows,
            _difference,
        ),
        *table(
            "-noncircular",
            "The same without circular items",
            "An item is circular if it shares a telling word with either prompt, which then all "
            "but answers it. Under each difference is the share of the items left out.",
            [row for row in having(rows, "circular_share") if row["pair"] in circular],
            _noncircular,
        ),
    ]


def _difference(row: Row) -> Cell:
    cell = _GAP.estimate("difference")(row)
    p = f"\n{p_phrase(row['p_adjusted'])}" if is_tested(row) else ""
    return cell._replace(detail=cell.detail + p)


def _noncircular(row: Row) -> Cell:
    cell = _GAP.estimate("noncircular_difference")(row)
    share = f"{PERCENT.amount(row['circular_share'])} left out"
    return cell._replace(detail=f"{cell.detail}\n{share}".strip())
