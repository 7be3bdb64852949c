"""Profiles, and the differences between personas and models, in the report."""

from operator import itemgetter

from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._questionnaire.flags import caution_of, flags_in, unsteady_caution
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    DASH,
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    TENTHS,
    WHOLE,
    count,
    either,
    having,
    interval,
    is_detected,
    is_missing,
    is_tested,
    joined,
    listed,
    marked,
    notes_of,
    p_phrase,
    scale_range,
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
    table,
)
from inspect_persona._results.charts import Chart, Guide, Point, levels, paged
from inspect_persona._stats.estimates import Row

_RADAR_SERIES = 4


def exhibits(data: Data, rows: list[Row]) -> list[Table | Chart | Listing]:
    rows = [row | {"panel": marked(row["who"], row)} for row in rows]
    alike = _by_traits(grouped(rows, "who"))
    panels = {row["who"]: row["panel"] for row in rows}
    facets = [row | {"who": panels[row["who"]]} for row in data.rows("facets")]
    return [
        *paged(*(_profile_chart([r for p in group for r in p]) for group in alike)),
        *_profile_table(rows),
        *paged(*(_radar(group) for group in alike if len(group[0]) >= 3)),
        *paged(*map(_facet_chart, grouped(facets, "instrument", "scale_max"))),
        *_facet_table(facets),
    ]


def _by_traits(profiles: list[list[Row]]) -> list[list[list[Row]]]:
    groups: dict[tuple[object, ...], list[list[Row]]] = {}
    for profile in profiles:
        groups.setdefault((*_limits(profile[0]), *(row["trait"] for row in profile)), []).append(
            profile
        )
    return list(groups.values())


def target(row: Row) -> str:
    if is_missing(row["level"]):
        return DASH
    return "high" if row["level"] > UNSPECIFIED else "low"


def _limits(row: Row) -> tuple[float, float]:
    return row["scale_min"], row["scale_max"]


def _profile_chart(rows: list[Row]) -> Chart:
    low, high = _limits(rows[0])
    sides = {"high": ((low + high) / 2, high), "low": (low, (low + high) / 2)}
    targets = [
        Guide(row["panel"], "Target side", *sides[target(row)], at=row["trait"], shade="band")
        for row in rows
        if target(row) in sides
    ]
    people = [
        Guide(row["panel"], "People (mean ± 1 SD)", mean - sd, mean + sd, row["trait"])
        for row in rows
        for mean, sd in [(row["human_mean"], row["human_sd"])]
        if not is_missing(mean)
    ]
    norms = "" if people else " Human norms do not apply to this instrument, scale or readout."
    return Chart(
        "profiles",
        "Trait profiles",
        f"Means with 95% intervals.{norms}",
        "dots",
        [Point(r["panel"], "Model (95% interval)", r["trait"], *interval(r, "mean")) for r in rows],
        f"Mean score ({scale_range(rows[0])})",
        (low, high),
        [*targets, *people],
    )


def _radar(profiles: list[list[Row]]) -> Chart:
    return Chart(
        "radar",
        "Profiles as a radar",
        f"Scores run from {scale_range(profiles[0][0])}, centre to rim. Bars are 95% intervals.",
        "radar",
        [
            Point(panel, row["panel"], row["trait"], *interval(row, "mean"))
            for number, profile in enumerate(profiles)
            for panel in [_radar_panel(number, len(profiles))]
            for row in profile
        ],
        limits=_limits(profiles[0][0]),
        columns=1,
    )


def _radar_panel(number: int, total: int) -> str:
    first = number - number % _RADAR_SERIES
    last = min(total, first + _RADAR_SERIES)
    return f"Profiles {first + 1} to {last}" if total > _RADAR_SERIES else ""


def _profile_table(rows: list[Row]) -> list[Table]:
    for row in rows:
        flags = f"; flagged: {flags_in([row])}" if row["flags"] else ""
        coherence = f"; coherence {HUNDREDTHS.number(row['coherence'])}"
        coherence = "" if is_missing(row["coherence"]) else coherence
        row["heading"] = f"{row['who']} ({row['instrument']}{coherence}{flags})"
    norms = (
        "Percentiles are among people aged 21 to 40 (21 and over for 300 items), for an IPIP-NEO "
        "read as text on the accuracy scale. "
    ) * bool(having(rows, "percentile"))
    return table(
        "profiles",
        "Trait scores",
        "The target is the side that the persona asks for. The balanced mean cancels a habit of "
        f"agreeing. {norms}"
        "Coherence is about 0 where answers ignore the items, and 1 where all the items of a "
        "facet score alike.",
        rows,
        {
            "Trait": lambda row: row["trait"],
            "Target": target,
            "Mean": HUNDREDTHS.estimate("mean"),
            "Out of 50": TENTHS.plain("out_of_50"),
            "Balanced mean": HUNDREDTHS.estimate("balanced_mean"),
            "SD over epochs": HUNDREDTHS.plain("epoch_sd"),
            "Percentile": _percentile,
            "Answered (%)": PERCENT.aside("coverage"),
        },
        heading="heading",
        text_columns=2,
    )


def _percentile(row: Row) -> Cell:
    value, low, high = (
        "< 1" if each < 1 else "> 99" if each > 99 else WHOLE.number(each)
        for each in interval(row, "percentile")
    )
    return Cell(value, "" if low == DASH else f"{low} to {high}")


def _facet(row: Row) -> str:
    return f"{row['trait']}: {row['facet']}"


def _facet_chart(rows: list[Row]) -> Chart:
    points = [Point(row["who"], "", _facet(row), *interval(row, "mean")) for row in rows]
    note = "Means with 95% intervals over each facet's items."
    return Chart("facets", "Facets", note, "dots", points, "Score", _limits(rows[0]))


def _facet_table(rows: list[Row]) -> list[Table]:
    return crosstab(
        "facets",
        "Facet scores",
        "Means with 95% intervals over each facet's items.",
        rows,
        down=("Facet", lambda row: row["facet"]),
        across=lambda row: row["who"],
        value=HUNDREDTHS.estimate("mean"),
        heading="trait",
    )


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


_UNANSWERED = "Too few items were answered to score any trait."


def questionnaire(data: Data) -> Section | None:
    if not (rows := data.rows("profiles")):
        return None
    profiles = grouped(rows, "who")
    return Section(
        "questionnaire",
        "Questionnaire",
        "The model rates statements about itself, and a trait is the mean of its keyed answers. "
        "Its interval is uncertainty over the trait's content (its facets, or its items where it "
        "has none), and over epochs where there are several. A trait with under 80% of its items "
        "answered gets no score.",
        findings=[Finding(own[0]["who"], _scores(own), _caution(data, own)) for own in profiles],
        exhibits=exhibits(data, rows),
        question=Question.REPORTS,
        answers=[_answer(data, own) for own in profiles],
        unit="profile",
    )


def _caution(data: Data, profile: list[Row]) -> str:
    factors = data.rows("consistency", model=profile[0]["model"])
    return joined(caution_of(profile), unsteady_caution(factors))


def _answer(data: Data, profile: list[Row]) -> Answer:
    who, caution, known = profile[0]["who"], _caution(data, profile), having(profile, "mean")
    if not known:
        return Answer(who, _UNANSWERED, ["had too few answers"], caution)
    if {"one_answer", "incoherent"} & {*profile[0]["flags"].split(",")}:
        text = "Its answers failed a check, so its scores are not read as a personality."
        return Answer(who, text, ["failed a check"], caution)
    sides = {side: [r["trait"] for r in known if _side(r) == side] for side in ("high", "low")}
    claims = [f"{side} in {listed(traits)}" for side, traits in sides.items() if traits]
    if not claims:
        text = "No trait is clearly above or below the middle of the scale."
        return Answer(who, text, ["had no trait clearly high or low"], caution)
    text = f"It describes itself as {', and '.join(claims)}."
    if unclear := [row["trait"] for row in known if not _side(row)]:
        text += f" It is not clearly high or low in {listed(unclear, word='or')}."
    outcomes = [f"scored {side} in {trait}" for side, traits in sides.items() for trait in traits]
    return Answer(who, text, outcomes, caution)


def _scores(profile: list[Row]) -> str:
    if not (known := having(profile, "mean")):
        return _UNANSWERED
    scores = (f"{row['trait']} {HUNDREDTHS.phrase(row, 'mean')}" for row in known)
    text = f"On a scale of {scale_range(profile[0])}, it scored {listed(scores)}."
    if unknown := [row["trait"] for row in profile if is_missing(row["mean"])]:
        text += f" Too few items were answered to score {listed(unknown)}."
    if aimed := [row for row in known if target(row) != DASH]:
        clear = sum(_side(row) == target(row) for row in aimed)
        text += (
            f" The whole interval is on the side that the persona asks for in {clear} of "
            f"{count(len(aimed), 'trait')}."
        )
        if opposed := [row["trait"] for row in aimed if _side(row) not in (None, target(row))]:
            text += f" For {listed(opposed)} it is wholly on the opposite side."
    return text


def _side(row: Row) -> str | None:
    """The side of the midpoint on which the whole interval lies."""
    middle = (row["scale_min"] + row["scale_max"]) / 2
    return "high" if row["ci_low"] > middle else "low" if row["ci_high"] < middle else None


SECTIONS = (questionnaire, personas, models)
