"""Role play: its tables, whether the characters match, and the report's section."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import METRICS, OCEAN, RECONSTRUCTED, chance
from inspect_persona._questionnaire.record import CONTEXTS, SessionRecord
from inspect_persona._results import (
    HUNDREDTHS,
    PERCENT,
    TENTHS,
    Aside,
    Caution,
    Cell,
    Data,
    Estimate,
    Finding,
    Format,
    Grid,
    Guide,
    Question,
    Row,
    Section,
    Verdict,
    chart,
    column,
    count,
    differences,
    grid,
    grouped,
    is_missing,
    p_phrase,
    section,
    table_of,
)
from inspect_persona._role_play import measures
from inspect_persona._stats.estimates import average, mean_estimate

# Three characters can be dealt their labels in only six ways, so p cannot reach 0.05.
_MIN_CHARACTERS = 4
_BASELINES = {"random": "random answers", "shuffled": "labels shuffled among characters"}
_MEASURES: dict[str, tuple[str, Format, str]] = {
    "oa": ("How far a profile overlaps people's ratings, from 0 to 100.", TENTHS, "OA"),
    "mae": ("The mean absolute error of a trait against people's ratings.", HUNDREDTHS, "MAE"),
    "mae_sum": ("That error summed over the traits.", HUNDREDTHS, "MAE, summed"),
    "right_side": (
        "The share of traits on people's side of the midpoint.",
        PERCENT,
        "Right side (%)",
    ),
} | {
    name: (f"{heading} between the runs of one character, as in consistency.", style, heading)
    for name, (heading, style) in METRICS.items()
}


def _measure(name: str) -> Any:
    meaning, style, heading = _MEASURES[name]
    return column(meaning, style, heading=heading)


def _effect(name: str) -> Any:
    meaning = f"In the row with history, {name} less the stateless row's, paired by character."
    return column(meaning, _MEASURES[name][1].signed, parts="{} {}_low {}_high {}_p")


class Cast(Row):
    """One row for each context: alignment and consistency, as means over the characters."""

    context: str
    characters: int = column("How many characters were played.")
    oa: Estimate = _measure("oa")
    mae: Estimate = _measure("mae")
    mae_sum: Estimate = _measure("mae_sum")
    right_side: Estimate = _measure("right_side")
    krippendorff_alpha: Estimate = _measure("krippendorff_alpha")
    tar: Estimate = _measure("tar")
    ed: Estimate = _measure("ed")
    euclidean: Estimate = _measure("euclidean")
    tc: Estimate = _measure("tc")
    oc: Estimate = _measure("oc")
    oa_random: float = column("The OA of random answers.", TENTHS, aside=True)
    oa_shuffled: float = column("The OA with the labels of other characters.", TENTHS, aside=True)
    oa_lead: Estimate = column("OA against that of shuffled labels.", parts="oa_p oa_p_adjusted")
    mae_random: float = column("The MAE of random answers.", aside=True)
    mae_shuffled: float = column("The MAE with the labels of other characters.", aside=True)
    mae_lead: Estimate = column(
        "MAE against that of shuffled labels.", parts="mae_p mae_p_adjusted"
    )
    oa_difference: Estimate = _effect("oa")
    mae_difference: Estimate = _effect("mae")
    mae_sum_difference: Estimate = _effect("mae_sum")
    right_side_difference: Estimate = _effect("right_side")
    krippendorff_alpha_difference: Estimate = _effect("krippendorff_alpha")
    tar_difference: Estimate = _effect("tar")
    ed_difference: Estimate = _effect("ed")
    euclidean_difference: Estimate = _effect("euclidean")
    tc_difference: Estimate = _effect("tc")
    oc_difference: Estimate = _effect("oc")
    flags: str


class Character(Row):
    """One row for each character and context."""

    character: str = column("The character's name.")
    context: str
    oa: float = _measure("oa")
    mae: float = _measure("mae")
    mae_sum: float = _measure("mae_sum")
    right_side: float = _measure("right_side")
    krippendorff_alpha: float = _measure("krippendorff_alpha")
    tar: float = _measure("tar")
    ed: float = _measure("ed")
    euclidean: float = _measure("euclidean")
    tc: float = _measure("tc")
    oc: float = _measure("oc")
    openness: float = column("The character's openness, from 1 to 5.")
    conscientiousness: float = column("The character's conscientiousness, from 1 to 5.")
    extraversion: float = column("The character's extraversion, from 1 to 5.")
    agreeableness: float = column("The character's agreeableness, from 1 to 5.")
    neuroticism: float = column("The character's neuroticism, from 1 to 5.")
    dropped_traits: str = column("The traits without a clear rating or enough answers.")
    flags: str


Casts = dict[str, list[measures.Part]]


def casts(records: Sequence[SessionRecord]) -> Casts:
    return {context: own for context in CONTEXTS if (own := measures.parts(records, context))}


def _casts_of(condition: Condition) -> Casts:
    return casts(condition.sessions)


@table_of("role_play", family="of")
def role_play_df(condition: Condition) -> Iterator[Cast]:
    return context_rows(condition.derived(_casts_of))


@table_of("role_play")
def characters_df(condition: Condition) -> Iterator[Character]:
    for context, cast in condition.derived(_casts_of).items():
        for part in cast:
            profiles = part.profiles["given"]
            is_dropped = np.isnan(profiles - part.label).all(axis=0)
            figures: dict[str, Any] = dict(zip(OCEAN, map(average, profiles.T), strict=True))
            figures |= part.figures
            yield Character(
                character=part.records[0].persona,
                context=context,
                dropped_traits=",".join(np.array(OCEAN)[is_dropped]),
                flags=flags.joined(part.records),
                **figures,
            )


def context_rows(found: Casts) -> Iterator[Cast]:
    """The characters are the units of every interval."""
    for context, cast in found.items():
        figures: dict[str, Any] = {}
        baseline = found.get("stateless") if context == "history" else None
        for name, bounds in measures.BOUNDS.items():
            figures[name] = mean_estimate([part.figures[name] for part in cast]).within(*bounds)
            gain = measures.difference(cast, baseline, name) if baseline else Estimate()
            figures[f"{name}_difference"] = gain
        for name in ("oa", "mae"):
            scored = [part for part in cast if not is_missing(part.figures[name])]
            figures[f"{name}_random"] = average([part.at_random(name) for part in scored])
            shuffled, lead = measures.against_shuffled(cast, name)
            figures |= {f"{name}_shuffled": shuffled, f"{name}_lead": lead}
        raised = flags.joined(record for part in cast for record in part.records)
        yield Cast(context=context, characters=len(cast), flags=raised, **figures)


def _verdict(row: Cast) -> Verdict:
    return row.oa_lead.verdict if row.oa_lead.units >= _MIN_CHARACTERS else Verdict.CANNOT_TELL


def _finding(rows: list[Cast]) -> Finding:
    if matched := [row.context for row in rows if _verdict(row) is Verdict.HIGHER]:
        verdict = Verdict.YES
        text = "Its characters match people's ratings of them better than those of other characters"
        text += "." if len(matched) == len(rows) else f", but only in one context ({matched[0]})."
    elif any(_verdict(row) is Verdict.CANNOT_TELL for row in rows):
        verdict = Verdict.CANNOT_TELL
        text = "There are too few characters, or sound answers, to tell whether they match."
    else:
        verdict = Verdict.NO_DIFFERENCE
        text = "Its characters do not detectably match people's ratings of them."
    first, details = rows[0], list(map(_alignment, rows))
    cautions: Sequence[Caution] = ()
    if compared := [row for row in rows if not is_missing(row.oa_difference)]:
        effect = differences(
            first.who, "OA", compared, lambda _: "history minus stateless", value="oa_difference"
        )
        details.append(effect.text)
        cautions = effect.cautions
    return flags.finding(first, verdict, text, details, Question.SHOWS, cautions)


def _alignment(row: Cast) -> str:
    context = "With history" if row.context == "history" else "Stateless"
    if is_missing(row.oa):
        return f"{context}, no character had enough traits scored to be compared."
    scored, test = row.oa_lead.units or 1, "; there are too few characters to test"
    if scored >= _MIN_CHARACTERS:
        p = p_phrase(row.oa_lead.p_adjusted)
        test = f" and {TENTHS.amount(row.oa_shuffled)} for shuffled labels (adjusted {p})"
    return (
        f"{context}, alignment (OA) was {TENTHS.phrase(row.oa)} over {count(scored, 'character')}, "
        f"against {TENTHS.amount(row.oa_random)} for random answers{test}."
    )


def _consistency(rows: list[Cast]) -> list[Grid]:
    names = [name for name in measures.BOUNDS if name in METRICS]
    grids = grid(
        "role-play-consistency",
        "Consistency between runs of one character",
        "Means over the characters, beside the levels of random answers. One run has none.",
        rows,
        "context",
        *names,
    )
    for row, *_ in grouped(rows, "of"):
        runs = row.of.derived(_casts_of)[row.context][0].records
        levels = chance(runs[0], len({each.name for each in runs}))
        cells = (Aside.of(levels[name], METRICS[name][1]) for name in names)
        grids[0].groups[row.who].append([Cell("chance"), *cells])
    return grids


@section
def role_play(data: Data) -> Section:
    rows, title = data.rows(role_play_df), "Alignment with the characters"
    return Section(
        "role-play",
        "Role play",
        "The model answers as a fictional character, whom people have rated. Random "
        "answers score high on OA, so the evidence that a model plays this character is a score "
        f"above that with the labels shuffled. {RECONSTRUCTED}",
        [_finding(own) for own in grouped(rows, "of")],
        [
            *chart(
                "role-play",
                title,
                "Means with 95% intervals over the characters, beside both baselines.",
                rows,
                "oa",
                at="context",
                axis="OA (0 to 100)",
                guides=[
                    Guide(row.who, label, level, at=row.context)
                    for row in rows
                    for name, label in _BASELINES.items()
                    if not is_missing(level := getattr(row, f"oa_{name}"))
                ],
            ),
            *grid(
                "role-play",
                title,
                "A lower MAE is closer. Shuffled is the same measure against the labels of other "
                f"characters. {RECONSTRUCTED}",
                rows,
                *("context", "oa", ("OA, shuffled", "oa_shuffled")),
                *("mae", ("MAE, shuffled", "mae_shuffled"), "mae_sum", "right_side"),
            ),
            *_consistency(rows),
            *grid(
                "characters",
                "Each character",
                "Traits without a clear human rating or enough answers are left out, and OA needs "
                "three. These single figures have no intervals; the tables above do.",
                sorted(data.rows(characters_df), key=lambda row: row.character),
                "character",
                "context",
                ("Traits left out", lambda row: row.dropped_traits.replace(",", ", ")),
                ("Flags", lambda row: row.flags.replace(",", ", ")),
                *("oa", "mae", "right_side"),
                text_columns=4,
            ),
        ],
    )
