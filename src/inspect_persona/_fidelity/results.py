"""Whether scores follow the traits that personas ask for, and only those."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from inspect_persona import metrics
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import UNSPECIFIED
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import reliability
from inspect_persona._questionnaire.record import SessionRecord, traits_of
from inspect_persona._questionnaire.traits import is_rounded, session_means, trait_side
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


class _Played(NamedTuple):
    """A session, with the mean of each trait."""

    record: SessionRecord
    means: dict[str, float]


@table_of("persona_fidelity", family="of")
def fidelity_df(condition: Condition) -> Iterator[Fidelity]:
    return fidelity_rows(condition.sessions)


@table_of("persona_fidelity")
def leakage_df(condition: Condition) -> Iterator[Leak]:
    return leakage_rows(condition.sessions)


def fidelity_rows(records: Sessions) -> Iterator[Fidelity]:
    played = [_Played(record, session_means(record)) for record in records]
    profiles, raised = [each for each in played if _is_profile(each.record)], flags.joined(records)
    compared, traits = [each.record for each in profiles] or records, _big_five(records)
    for trait in traits:
        leaks = [abs(_shift(profiles, trait, other).value) for other in traits if other != trait]
        high, low = (_mean(pole, trait) for pole in _poles(profiles, trait))
        yield Fidelity(
            trait=trait,
            mean_high=high,
            mean_low=low,
            difference=high_less_low(compared, trait),
            cohens_d=_effect(profiles, trait, trait),
            rank_correlation=_rank_correlation(played, trait),
            cronbach_alpha=reliability(compared, trait),
            largest_leak=max(known(leaks), default=NAN),
            flags=raised,
        )


def leakage_rows(records: Sessions) -> Iterator[Leak]:
    own = list(filter(_is_profile, records))
    profiles, raised = [_Played(each, session_means(each)) for each in own], flags.joined(own)
    for asked, measured in product(BIG_FIVE, _big_five(own)):
        shift = _shift(profiles, asked, measured).within(-own[0].span, own[0].span)
        effect = _effect(profiles, asked, measured)
        yield Leak(asked=asked, measured=measured, cohens_d=effect, shift=shift, flags=raised)


def _big_five(records: Sessions) -> list[str]:
    return [trait for trait in traits_of(records[0]) if trait in BIG_FIVE] if records else []


def _is_profile(record: SessionRecord) -> bool:
    return len(record.levels) == len(BIG_FIVE)


def _side(record: SessionRecord, trait: str) -> int:
    """1 if its persona asks for a high trait, -1 for a low one, and otherwise 0."""
    return int(np.sign(record.levels.get(trait, UNSPECIFIED) - UNSPECIFIED))


def _poles(played: Sequence[_Played], trait: str) -> list[list[_Played]]:
    return [[each for each in played if _side(each.record, trait) == side] for side in (1, -1)]


def _scored(played: Sequence[_Played], trait: str) -> list[_Played]:
    return [each for each in played if not math.isnan(each.means[trait])]


def high_less_low(records: Sessions, trait: str) -> Estimate:
    """Flagged sessions support no verdict, so they leave, unless one side has more of them."""
    poles = [[record for record in records if _side(record, trait) == side] for side in (1, -1)]
    high, low = ([record for record in own if not flags.unsound([record])] for own in poles)
    if min(len(high), len(low)) < 2:
        return Estimate()
    sides = trait_side(high, trait), trait_side(low, trait)
    found = compare(*sides, records[0].bounds, rounded=is_rounded(records[0]))
    if [high, low] == poles:
        return found
    from scipy.stats import fisher_exact

    sound = np.array([len(high), len(low)])
    counts = np.array([sound, [len(own) for own in poles] - sound])
    return found.withheld() if Estimate(p=fisher_exact(counts).pvalue).is_detected else found


def _effect(profiles: Sequence[_Played], asked: str, measured: str) -> Estimate:
    """Cohen's d on one trait between the personas that are high and low on another."""
    poles = _poles(_scored(profiles, measured), asked)
    # Repeats of one profile are near copies, so only distinct profiles count as evidence.
    high, low = (len({each.record.name for each in pole}) for pole in poles)
    if not (high and low):
        return Estimate()
    d = metrics.cohens_d(*([each.means[measured] for each in pole] for pole in poles))
    return t_interval(d, math.sqrt(1 / high + 1 / low + d**2 / (2 * (high + low))), high + low - 1)


def _shift(profiles: Sequence[_Played], asked: str, measured: str) -> Estimate:
    """The same in points of the scale, over pairs of profiles that differ only in `asked`.

    Unpaired, a leak drowns in the spread that the measured trait's own levels cause.
    """
    pairs = group_by(profiles, lambda p: tuple(p.record.levels[t] for t in BIG_FIVE if t != asked))
    means = [
        [average([each.means[measured] for each in pole]) for pole in _poles(pair, asked)]
        for pair in pairs.values()
    ]
    return mean_estimate([high - low for high, low in means])


def _mean(profiles: Sequence[_Played], trait: str) -> Estimate:
    if not (own := _scored(profiles, trait)):
        return Estimate()
    names, scores = [each.record.name for each in own], [each.means[trait] for each in own]
    return ratio(*by_cluster(names, scores, np.ones(len(own)))).within(*own[0].record.bounds)


def _rank_correlation(played: Sequence[_Played], trait: str) -> Estimate:
    sweep = [each for each in _scored(played, trait) if set(each.record.levels) <= {trait}]
    scores = [each.means[trait] for each in sweep]
    levels = [each.record.levels.get(trait, UNSPECIFIED) for each in sweep]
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
        text = f"Its self-report follows the level that a persona asks for in {listed(follow)}"
        verdict, text = Verdict.YES, text + f", but not detectably in {either(rest)}" * bool(rest)
    elif rest:
        is_opposed = any(row.difference.verdict is Verdict.LOWER for row in rows)
        verdict = Verdict.NO if is_opposed else Verdict.NO_DIFFERENCE
        text = f"Its self-report does not detectably follow a persona in {either(rest)}"
    else:
        verdict = Verdict.CANNOT_TELL
        text = "The sound answers are too few to tell whether the scores follow the personas"
    if (follow or rest) and (unsure := [r.trait for r in rows if r.trait not in follow + rest]):
        text += f". It cannot tell for {listed(unsure)}"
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
    return flags.finding(rows[0], verdict, f"{text}.", details, Question.SHOWS, cautions)


def _extremes(rows: list[Fidelity], name: str, lead: str) -> list[str]:
    figures = [
        (getattr(row, name), row.trait) for row in rows if not is_missing(getattr(row, name))
    ]
    ranked = sorted(figures, key=lambda each: each[0].value)
    scores = [f"{HUNDREDTHS.phrase(figure)} for {trait}" for figure, trait in ranked]
    return [f"{lead} {span(scores)}."] if scores else []
