"""Whether scores follow the traits that personas ask for, and only those."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from inspect_persona import metrics
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import reliability
from inspect_persona._questionnaire.record import (
    SessionRecord,
    by_name,
    covered_mean,
    traits_of,
)
from inspect_persona._questionnaire.traits import is_rounded, trait_side
from inspect_persona._results import (
    HUNDREDTHS,
    PAIRED,
    Data,
    Estimate,
    Finding,
    Question,
    Row,
    Section,
    Verdict,
    chart,
    column,
    count,
    crosstab,
    either,
    grid,
    grouped,
    is_missing,
    listed,
    missing_answers,
    section,
    span,
    table_of,
)
from inspect_persona._stats.comparison import compare
from inspect_persona._stats.estimates import (
    NAN,
    Array,
    average,
    by_cluster,
    known,
    mean_estimate,
    ratio,
    t_interval,
)

Sessions = Sequence[SessionRecord]

# Larger leaks all take the darkest shade, so that small ones stay visible beside them.
_DARKEST = 2


class Fidelity(Row):
    """One row for each trait: how far its score follows the level that personas ask for."""

    trait: str
    mean_high: Estimate = column("The score of the profiles that ask for a high trait.")
    mean_low: Estimate = column("The score of the profiles that ask for a low trait.")
    difference: Estimate = column(
        "The personas that ask for a high trait less those that ask for a low one, paired by item. "
        "Flagged sessions are left out.",
        HUNDREDTHS.signed,
        parts=PAIRED,
    )
    cohens_d: Estimate = column("High less low profiles, in SDs.", heading="Cohen's d")
    rank_correlation: Estimate = column(
        "Spearman's, of the level asked for (1 to 9) and the score."
    )
    cronbach_alpha: Estimate = column(
        "The items' reliability, with sessions as respondents. It needs ten of them.",
        heading="Cronbach's alpha",
    )
    largest_leak: float = column("The largest shift that the trait causes in another, in points.")
    flags: str


class Leak(Row):
    """One row for each pair of traits: the effect on one of asking for the other to be high."""

    asked: str = column("The trait that the profiles differ in.")
    measured: str = column("The trait that was scored.")
    cohens_d: Estimate = column(
        "The unpaired effect, whose interval is too wide to exclude a leak."
    )
    shift: Estimate = column(
        "The effect in points, over pairs of profiles that differ only in the trait asked for.",
        HUNDREDTHS.signed,
    )
    flags: str


@table_of("persona_fidelity", family="of")
def fidelity_df(condition: Condition) -> Iterator[Fidelity]:
    return fidelity_rows(condition.sessions)


@table_of("persona_fidelity")
def leakage_df(condition: Condition) -> Iterator[Leak]:
    return leakage_rows(condition.sessions)


def fidelity_rows(records: Sessions) -> Iterator[Fidelity]:
    profiles, raised = _profiles(records), flags.joined(records)
    for trait in _big_five(records):
        leaks = [abs(_shift(profiles, trait, t).value) for t in _big_five(records) if t != trait]
        yield Fidelity(
            trait=trait,
            mean_high=_pole_mean(profiles, trait, 1),
            mean_low=_pole_mean(profiles, trait, -1),
            difference=high_less_low(profiles or records, trait),
            cohens_d=_effect(profiles, trait, trait),
            rank_correlation=_rank_correlation(records, trait),
            cronbach_alpha=reliability(profiles or records, trait),
            largest_leak=max(known(leaks), default=NAN),
            flags=raised,
        )


def leakage_rows(records: Sessions) -> Iterator[Leak]:
    profiles = _profiles(records)
    raised = flags.joined(profiles)
    for asked in BIG_FIVE:
        for measured in _big_five(profiles):
            shift = _shift(profiles, asked, measured).within(-profiles[0].span, profiles[0].span)
            effect = _effect(profiles, asked, measured)
            yield Leak(asked=asked, measured=measured, cohens_d=effect, shift=shift, flags=raised)


def _big_five(records: Sessions) -> list[str]:
    return [trait for trait in traits_of(records[0]) if trait in BIG_FIVE] if records else []


def _profiles(records: Sessions) -> list[SessionRecord]:
    return [record for record in records if len(record.levels) == len(BIG_FIVE)]


def _pole(records: Sessions, trait: str, sign: int) -> list[SessionRecord]:
    return [r for r in records if (r.levels.get(trait, UNSPECIFIED) - UNSPECIFIED) * sign > 0]


def _scores(records: Sessions, trait: str) -> Array:
    sheets = trait_side(records, trait).values if records else []
    return np.array([covered_mean(sheet) for sheet in sheets])


def high_less_low(records: Sessions, trait: str) -> Estimate:
    """Flagged sessions support no verdict, so they leave, unless one side has more of them."""
    from scipy.stats import fisher_exact

    poles = [_pole(records, trait, sign) for sign in (1, -1)]
    high, low = ([record for record in own if not flags.unsound([record])] for own in poles)
    if min(len(high), len(low)) < 2:
        return Estimate()
    sides = trait_side(high, trait), trait_side(low, trait)
    found = compare(*sides, records[0].bounds, rounded=is_rounded(records[0]))
    counts = [[len(high), len(low)], [len(poles[0]) - len(high), len(poles[1]) - len(low)]]
    return found.withheld() if Estimate(p=fisher_exact(counts).pvalue).is_detected else found


def _effect(profiles: Sessions, asked: str, measured: str) -> Estimate:
    """Cohen's d on one trait between the personas that are high and low on another."""
    poles = [_pole(profiles, asked, sign) for sign in (1, -1)]
    scores = [_scores(own, measured) for own in poles]
    # Repeats of one profile are near copies, so only distinct profiles count as evidence.
    high, low = (
        len({record.name for record, score in zip(*own, strict=True) if not np.isnan(score)})
        for own in zip(poles, scores, strict=True)
    )
    if not (high and low):
        return Estimate()
    d = metrics.cohens_d(known(scores[0]), known(scores[1]))
    return t_interval(d, math.sqrt(1 / high + 1 / low + d**2 / (2 * (high + low))), high + low - 1)


def _shift(profiles: Sessions, asked: str, measured: str) -> Estimate:
    """The same in points of the scale, over pairs of profiles that differ only in `asked`.

    Unpaired, a leak drowns in the spread that the measured trait's own levels cause.
    """
    pairs: dict[tuple[int, ...], dict[bool, float]] = defaultdict(dict)
    for epochs in by_name(profiles).values():
        levels = epochs[0].levels
        others = tuple(levels[trait] for trait in BIG_FIVE if trait != asked)
        pairs[others][levels[asked] > UNSPECIFIED] = average(_scores(epochs, measured))
    return mean_estimate([pair.get(True, NAN) - pair.get(False, NAN) for pair in pairs.values()])


def _pole_mean(profiles: Sessions, trait: str, sign: int) -> Estimate:
    own = _pole(profiles, trait, sign)
    scores = _scores(own, trait)
    sums = by_cluster([record.name for record in own], np.nan_to_num(scores), ~np.isnan(scores))
    return ratio(*sums).within(*own[0].bounds) if own else Estimate()


def _rank_correlation(records: Sessions, trait: str) -> Estimate:
    sweep = [record for record in records if set(record.levels) <= {trait}]
    scores = _scores(sweep, trait)
    levels = np.array([record.levels.get(trait, UNSPECIFIED) for record in sweep])
    levels, scores = levels[~np.isnan(scores)], known(scores)
    distinct = len(set(levels))
    if distinct < 4 or np.ptp(scores) == 0:
        return Estimate()
    from scipy.stats import spearmanr

    rho = float(spearmanr(levels, scores).statistic)
    # Fisher's z with Bonett and Wright's variance. The cap keeps a perfect order from looking sure.
    cap = 1 - 6 / (distinct**3 - distinct)
    centre = math.atanh(max(-cap, min(cap, rho)))
    half = 1.96 * math.sqrt((1 + rho**2 / 2) / (distinct - 3))
    return Estimate(
        rho, low=min(rho, math.tanh(centre - half)), high=max(rho, math.tanh(centre + half))
    )


@section
def fidelity(data: Data) -> Section:
    rows, leaks = data.rows(fidelity_df), data.rows(leakage_df)
    figures = "mean_high mean_low difference cohens_d rank_correlation cronbach_alpha"
    return Section(
        "fidelity",
        "Persona fidelity",
        "Cohen's d compares the personas that ask for a high trait with those that ask for a low "
        "one. Leakage is how far that shifts the traits that were not asked for, and should be 0.",
        [_finding(own, data.rows(leakage_df, of=own[0].of)) for own in grouped(rows, "of")],
        [
            *chart(
                "fidelity",
                "The effect of asking for a trait",
                "High personas minus low personas, with 95% intervals.",
                rows,
                "cohens_d",
                at="trait",
                level=("No effect", 0),
            ),
            *grid(
                "fidelity",
                "Effect sizes",
                "The rank correlation is between the level asked for (1 to 9) and the score. "
                "Cronbach's alpha takes sessions as respondents, and needs ten of them.",
                rows,
                "trait",
                *figures.split(),
            ),
            *chart(
                "leakage",
                "Leakage between traits",
                "The shift in each measured trait, in points. A faithful model is dark on the "
                "diagonal alone. The next table has the intervals.",
                leaks,
                "shift",
                at="asked",
                series="measured",
                kind="heatmap",
                axis="Trait asked for",
                x_axis="Trait measured",
                limits=(-_DARKEST, _DARKEST),
                columns=1,
            ),
            *crosstab(
                "leakage",
                "Leakage between traits",
                "The shift in each column's trait, in points, over pairs of profiles that differ "
                "only in the trait asked for. The 95% intervals are not adjusted for their number.",
                leaks,
                "shift",
                down=("Trait asked for", "asked"),
                across="measured",
            ),
        ],
    )


def _finding(rows: list[Fidelity], leaks: list[Leak]) -> Finding:
    follow = [row.trait for row in rows if row.difference.verdict is Verdict.HIGHER]
    settled = (Verdict.NO_DIFFERENCE, Verdict.LOWER)
    rest = [row.trait for row in rows if row.difference.verdict in settled]
    if follow:
        text = f"In words, the scores follow the level that a persona asks for in {listed(follow)}"
        verdict, text = Verdict.YES, text + f", but not detectably in {either(rest)}" * bool(rest)
    elif rest:
        verdict, text = Verdict.NO, f"In words, {either(rest)} does not detectably follow a persona"
    else:
        verdict = Verdict.CANNOT_TELL
        text = "The sound answers are too few to tell whether the scores follow the personas"
    details = _extremes(rows, "cohens_d", "Between high and low personas, Cohen's d") or _extremes(
        rows, "rank_correlation", "The correlation of level and score"
    )
    if others := [row for row in leaks if row.asked != row.measured and not is_missing(row.shift)]:
        worst = max(others, key=lambda row: abs(row.shift.value))
        details.append(
            f"The largest of {count(len(others), 'leak')}, of {worst.asked} into "
            f"{worst.measured}, was {HUNDREDTHS.signed.phrase(worst.shift)} points."
        )
    cautions = missing_answers(((row.trait, row.difference) for row in rows), HUNDREDTHS.signed)
    return Finding(
        rows[0].who,
        verdict,
        f"{text}.",
        " ".join(details),
        Question.SHOWS,
        cautions=[*cautions, *flags.cautions(rows[0].of.sessions)],
        evidence=[rows[0].of],
    )


def _extremes(rows: list[Fidelity], name: str, lead: str) -> list[str]:
    figures = [
        (getattr(row, name), row.trait) for row in rows if not is_missing(getattr(row, name))
    ]
    ranked = sorted(figures, key=lambda each: each[0].value)
    scores = [f"{HUNDREDTHS.phrase(figure)} for {trait}" for figure, trait in ranked]
    return [f"{lead} {span(scores)}."] if scores else []
