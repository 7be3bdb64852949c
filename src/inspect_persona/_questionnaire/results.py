"""Profiles, and the differences between personas and between models, in the report."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.tables import (
    FacetScore,
    ProfileTrait,
    TraitDifference,
    compare_models,
    compare_personas,
    facets_df,
    profiles_df,
)
from inspect_persona._results import (
    HUNDREDTHS,
    PERCENT,
    WHOLE,
    Aside,
    Caution,
    Cell,
    Chart,
    Data,
    Exhibit,
    Finding,
    Guide,
    Point,
    Question,
    Section,
    Verdict,
    chart,
    count,
    crosstab,
    differences,
    either,
    grid,
    grouped,
    in_words,
    is_missing,
    listed,
    paged,
    section,
)
from inspect_persona._results.tables import model_name

Profile = list[ProfileTrait]

# Features that test a model's answers further add here what to say beside its readings.
DOUBTS: list[Callable[[Data, str], Iterable[Caution]]] = []

_SIDES = {Verdict.HIGHER: "high", Verdict.LOWER: "low"}
_FACETS_NOTE = "Means with 95% intervals over each facet's items."
_RADAR_SERIES = 4
# More profiles than this are too many to draw, and the tables hold them all.
_MOST_DRAWN = 40
# With more pairs than this on one model, one finding speaks of them all.
_PAIRS_IN_WORDS = 3


def target(level: float) -> str:
    """The side of the scale that a persona's level asks for, or nothing."""
    return "" if is_missing(level) else "high" if level > UNSPECIFIED else "low"


def _cautions(data: Data, conditions: Iterable[Condition]) -> list[Caution]:
    own = list(dict.fromkeys(conditions))
    models = dict.fromkeys(each.model for each in own)
    doubts = (caution for model in models for doubt in DOUBTS for caution in doubt(data, model))
    return [*flags.cautions(record for each in own for record in each.sessions), *doubts]


@section
def questionnaire(data: Data) -> Section:
    rows = data.rows(profiles_df)
    profiles = grouped(rows, "of")
    drawn, facets = (profiles, data.rows(facets_df)) if len(profiles) <= _MOST_DRAWN else ([], [])
    alike = group_by(drawn, lambda own: (_limits(own[0]), *(row.trait for row in own))).values()
    return Section(
        "questionnaire",
        "Questionnaire",
        "The model rates statements about itself, and a trait is the mean of its keyed answers. "
        "Its interval is uncertainty over the trait's content (its facets, or its items where it "
        "has none), and over epochs where there are several. A trait with under 80% of its items "
        "answered gets no score.",
        findings=[_described(data, own) for own in profiles],
        exhibits=[
            *paged(*(_profile_chart([row for own in group for row in own]) for group in alike)),
            *_profile_grid(rows),
            *paged(*(_radar(group) for group in alike if len(group[0]) >= 3)),
            *paged(*map(_facet_chart, grouped(facets, "instrument", "scale_max"))),
            *crosstab(
                "facets",
                "Facet scores",
                _FACETS_NOTE,
                facets,
                "mean",
                down=("Facet", "facet"),
                across=_marked,
                by="trait",
            ),
        ],
    )


def _described(data: Data, profile: Profile) -> Finding:
    first, known = profile[0], [row for row in profile if not is_missing(row.mean)]
    sides = group_by(known, lambda row: _SIDES.get(row.from_midpoint.verdict, ""))
    names = {side: [row.trait for row in own] for side, own in sides.items()}
    claims = [f"{side} in {listed(names[side])}" for side in _SIDES.values() if side in names]
    unsettled = [row for row in known if _hangs_on_missing(row)]
    verdict, text = Verdict.CANNOT_TELL, "Too few items were answered to score any trait."
    if known and flags.unsound(first.of.sessions):
        text = "Its answers failed a check, so its scores are not read as a personality."
    elif claims:
        verdict, text = Verdict.MEASURED, f"It describes itself as {', and '.join(claims)}."
        text += f" It is not clearly high or low in {either(names[''])}." if "" in names else ""
    elif known:
        verdict = Verdict.CANNOT_TELL if unsettled else Verdict.NO_DIFFERENCE
        text = "No trait is clearly above or below the middle of the scale."
    cautions = _cautions(data, [first.of])
    if unsettled:
        gaps = (f"{r.trait}: {flags.unanswered(r.of.sessions, r.trait)}" for r in unsettled)
        said = f"Missing answers leave open whether a trait is high or low; {'; '.join(gaps)}."
        cautions.append(Caution("missing answers", said))
    detail = _scores(profile, known) if known else ""
    return Finding(first.who, verdict, text, detail, Question.REPORTS, None, cautions, [first.of])


def _hangs_on_missing(row: ProfileTrait) -> bool:
    return row.from_midpoint.is_tested and row.from_midpoint.verdict is Verdict.CANNOT_TELL


def _scores(profile: Profile, known: Profile) -> str:
    scores = (f"{row.trait} {HUNDREDTHS.phrase(row.mean)}" for row in known)
    text = f"On a scale of {_range(profile[0])}, it scored {listed(scores)}."
    if unknown := [row.trait for row in profile if is_missing(row.mean)]:
        text += f" Too few items were answered to score {listed(unknown)}."
    if aimed := [row for row in known if target(row.level) and row.from_midpoint.is_tested]:
        clear = [row for row in aimed if row.from_midpoint.is_detected]
        opposed = [r.trait for r in clear if _SIDES[r.from_midpoint.verdict] != target(r.level)]
        text += (
            " It is clearly on the side that the persona asks for in "
            f"{len(clear) - len(opposed)} of {count(len(aimed), 'trait')}."
        )
        text += f" For {listed(opposed)} it is wholly on the opposite side." if opposed else ""
    return text


def _limits(row: ProfileTrait | FacetScore) -> tuple[float, float]:
    return row.scale_min, row.scale_max


def _range(row: ProfileTrait) -> str:
    return f"{row.scale_min:g} to {row.scale_max:g}"


def _marked(row: ProfileTrait | FacetScore) -> str:
    return row.who + " (flagged)" * bool(row.flags)


def _facet_chart(facets: list[FacetScore]) -> Chart:
    points = [
        Point(_marked(row), "", f"{row.trait}: {row.facet}", *HUNDREDTHS.scaled(row.mean))
        for row in facets
    ]
    return Chart("facets", "Facets", _FACETS_NOTE, "dots", points, "Score", _limits(facets[0]))


def _profile_chart(rows: list[ProfileTrait]) -> Chart:
    low, high = _limits(rows[0])
    sides = {"high": ((low + high) / 2, high), "low": (low, (low + high) / 2)}
    targets = [
        Guide(_marked(row), "Target side", *sides[target(row.level)], at=row.trait, shade="band")
        for row in rows
        if target(row.level)
    ]
    people = [
        Guide(_marked(row), "People (mean ± 1 SD)", mean - sd, mean + sd, row.trait)
        for row in rows
        for mean, sd in [(row.human_mean, row.human_sd)]
        if not is_missing(mean)
    ]
    norms = "" if people else " Human norms do not apply to this instrument, scale or readout."
    series = "Model (95% interval)"
    return Chart(
        "profiles",
        "Trait profiles",
        f"Means with 95% intervals.{norms}",
        "dots",
        [Point(_marked(row), series, row.trait, *HUNDREDTHS.scaled(row.mean)) for row in rows],
        f"Mean score ({_range(rows[0])})",
        (low, high),
        [*targets, *people],
    )


def _radar(profiles: list[Profile]) -> Chart:
    points = []
    for start in range(0, len(profiles), _RADAR_SERIES):
        shown = profiles[start : start + _RADAR_SERIES]
        panel = f"Profiles {start + 1} to {start + len(shown)}" * (len(profiles) > _RADAR_SERIES)
        rows = (row for profile in shown for row in profile)
        points += [Point(panel, _marked(r), r.trait, *HUNDREDTHS.scaled(r.mean)) for r in rows]
    first = profiles[0][0]
    note = f"Scores run from {_range(first)}, centre to rim. Bars are 95% intervals."
    title = "Profiles as a radar"
    return Chart("radar", title, note, "radar", points, limits=_limits(first), columns=1)


def _profile_grid(rows: list[ProfileTrait]) -> Iterable[Exhibit]:
    def heading(row: ProfileTrait) -> str:
        about = [row.instrument]
        about += [] if is_missing(row.coherence) else [f"coherence {row.coherence:.2f}"]
        about += [f"flagged: {row.flags.replace(',', ', ')}"] if row.flags else []
        return f"{row.who} ({'; '.join(about)})"

    def percentile(row: ProfileTrait) -> Cell:
        value, low, high = (
            "< 1" if each < 1 else "> 99" if each > 99 else WHOLE.number(each)
            for each in WHOLE.scaled(row.percentile)
        )
        return Cell(value, "" if is_missing(row.percentile.low) else f"{low} to {high}")

    norms = (
        "Percentiles are among people aged 21 to 40 (21 and over for 300 items), for an IPIP-NEO "
        "read as text on the accuracy scale. "
    ) * any(not is_missing(row.percentile) for row in rows)
    return grid(
        "profiles",
        "Trait scores",
        "The target is the side that the persona asks for. The balanced mean cancels a habit of "
        f"agreeing. {norms}"
        "Coherence is about 0 where answers ignore the items, and 1 where all the items of a "
        "facet score alike.",
        rows,
        "trait",
        ("Target", lambda row: target(row.level)),
        "mean",
        "out_of_50",
        "balanced_mean",
        ("SD over epochs", "epoch_sd"),
        ("Percentile", percentile),
        ("Answered (%)", lambda row: Aside(PERCENT.number(row.coverage))),
        by=heading,
        text_columns=2,
    )


@section
def personas(data: Data) -> Section:
    rows, findings = data.rows(compare_personas), []
    for own in grouped(rows, "of.model"):
        pairs, model = grouped(own, "of", "other"), own[0].model_name
        if len(pairs) > _PAIRS_IN_WORDS:
            tested = [pair for pair in pairs if any(row.difference.is_tested for row in pair)]
            differ = sum(any(row.difference.is_detected for row in pair) for pair in tested)
            said = f"{differ} of {len(tested)} tested pairs of personas differ in some trait."
            whole = _differ(data, model, own, Question.SHOWS, lambda r: f"{r.trait} for {_pair(r)}")
            findings.append(replace(whole, text=f"{said} {whole.text}" if tested else whole.text))
        else:
            for pair in pairs:
                found = _differ(data, f"{model}, {_pair(pair[0])}", pair, Question.SHOWS)
                findings.append(replace(found, text=found.text + _as_asked(pair)))
    introduction = (
        "The same questionnaire, model and settings under each persona. A difference is paired by "
        "item, and allows for the noise between epochs."
    )
    exhibits = _difference_grids("persona", rows, _pair, lambda row: row.model_name)
    return Section("personas", "Personas compared", introduction, findings, exhibits)


def _pair(row: TraitDifference) -> str:
    return f"{in_words(row.persona)} minus {in_words(row.baseline)}"


def _differ(
    data: Data,
    subject: str,
    rows: list[TraitDifference],
    question: Question,
    name: str | Callable[[TraitDifference], str] = "trait",
) -> Finding:
    cautions = _cautions(data, (side for row in rows for side in (row.of, row.other)))
    return differences(subject, "their scores", rows, name, question=question, cautions=cautions)


def _as_asked(rows: list[TraitDifference]) -> str:
    """Which of the traits that differ do so in the direction that the personas ask for."""

    def kind(row: TraitDifference) -> str:
        ours, theirs = (
            side.sessions[0].levels.get(row.trait, UNSPECIFIED) for side in (row.of, row.other)
        )
        if ours == theirs:
            return "with no level asked for"
        return "as asked" if row.difference.value * (ours - theirs) > 0 else "the wrong way"

    kinds = group_by((row for row in rows if row.difference.is_detected), kind)
    claims = [f"{how} in {listed(row.trait for row in own)}" for how, own in kinds.items()]
    return f" They differ {'; and '.join(claims)}." if claims else ""


@section
def models(data: Data) -> Section:
    rows = data.rows(compare_models)
    compared = {side for row in rows for side in (row.of, row.other)}

    def pair(row: TraitDifference) -> str:
        return f"{row.model_name} minus {model_name(row.other)}"

    def under(row: TraitDifference | ProfileTrait) -> str:
        return in_words(row.of.label)

    return Section(
        "models",
        "Models compared",
        "The same questionnaire, persona and settings on each model. A difference is paired by "
        "item, and allows for the noise between epochs.",
        findings=[
            _differ(data, f"{pair(own[0])} ({under(own[0])})", own, Question.REPORTS)
            for own in grouped(rows, "of", "other")
        ],
        exhibits=[
            *chart(
                "models",
                "The models side by side",
                "Means with 95% intervals. Whether two overlap is no test; the next table has the "
                "tests.",
                [row for row in data.rows(profiles_df) if row.of in compared],
                "mean",
                at="trait",
                panel=under,
                series="model_name",
                axis="Mean score",
            ),
            *_difference_grids("model", rows, pair, under),
        ],
    )


def _difference_grids(
    noun: str,
    rows: list[TraitDifference],
    pair: Callable[[TraitDifference], str],
    shared: Callable[[TraitDifference], str],
) -> list[Exhibit]:
    def noncircular(row: TraitDifference) -> Cell:
        cell = Cell.of(row.noncircular_difference, HUNDREDTHS.signed)
        share = f"{PERCENT.amount(row.circular_share)} left out"
        return cell._replace(detail=f"{cell.detail}\n{share}".strip())

    def line(row: TraitDifference) -> str:
        return pair(row) + " (flagged)" * bool(row.flags)

    circular = {pair(row) for row in rows if row.circular_share > 0}
    down = f"{noun.capitalize()}s", line
    return [
        *crosstab(
            f"{noun}-differences",
            f"Differences between {noun}s",
            "In points of the scale, with 95% intervals that are not adjusted for their number. "
            "The p values are adjusted, by Holm's method.",
            rows,
            "difference",
            down=down,
            across="trait",
            by=shared,
        ),
        *crosstab(
            f"{noun}-differences-noncircular",
            "The same without circular items",
            "An item is circular if it shares a telling word with either prompt, which then all "
            "but answers it. Under each difference is the share of the items left out.",
            [row for row in rows if pair(row) in circular and not is_missing(row.circular_share)],
            noncircular,
            down=down,
            across="trait",
            by=shared,
        ),
    ]
