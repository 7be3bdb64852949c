"""Whether personas show in words, choices and texts."""

from inspect_persona._behaviour.cautions import DOUBTFUL, doubt, missing_flags, session_flags
from inspect_persona._behaviour.judge_section import judge
from inspect_persona._behaviour.measures import LOW
from inspect_persona._behaviour.run import BehaviourRecord
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.personas import NO_PERSONA, UNSPECIFIED
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    adjusted_p,
    having,
    interval,
    is_detected,
    is_missing,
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
from inspect_persona._stats.estimates import Row, average

_WAYS = {
    "questionnaire": "words",
    "choices": "choices",
    "writing": "writing",
    "interview": "an interview",
}
_SHOWN, _OPPOSED, _UNSHOWN = "showed as asked", "moved the wrong way", "did not detectably show"
_STILL, _UNTESTED = "did not detectably move", "could not be tested"


def behaviour(data: Data) -> Section | None:
    if not (rows := _rows(data)):
        return None
    subjects = grouped(rows, "who")
    agreement = [
        each for own in grouped(data.rows("convergence"), "who") for each in _agreement(own)
    ]
    return Section(
        "behaviour",
        "Behaviour",
        "A persona is measured in words, by a questionnaire about itself, and in what it does: its "
        "choices between two actions in everyday dilemmas, or the texts that it writes. A trait "
        "shows if it moves as the persona asks, by the adjusted p. One that does not detectably "
        "show may still have a small effect.",
        findings=[*(each for own in subjects for each in _findings(own)), *agreement],
        flags=[*session_flags(rows), *missing_flags(data, "behaviour")],
        exhibits=[*paged(_chart(rows)), *_table(rows)],
        question=Question.SHOWS,
        answers=[_answer(own) for own in subjects],
        unit="persona",
        checks=[
            Flag(own[0]["who"], "Enough choices were made, and they did not keep to one letter.")
            for own in grouped((row for row in rows if row["method"] == "choices"), "who")
            if not doubt(own)
        ],
    )


def _rows(data: Data) -> list[Row]:
    """Each gains `is_asked`, for whether its persona sets its trait, and its `outcome`."""
    rows = []
    for condition in data.study.conditions:
        records = condition.records(BehaviourRecord.KEY)
        asked = {(r.persona, t) for r in records for t, n in r.levels.items() if n != UNSPECIFIED}
        for row in data.rows_of("behaviour", condition) if records else []:
            row["who"] += "" if row["baseline"] in (LOW, "") else f", {row['persona']}"
            row["is_asked"] = row["baseline"] == LOW or (row["persona"], row["trait"]) in asked
            rows.append(row | {"outcome": _outcome(row)})
    return rows


def _outcome(row: Row) -> str:
    if is_missing(row["p"]):
        return _UNTESTED
    if not row["is_asked"]:
        return ("rose" if row["difference"] > 0 else "fell") if is_detected(row) else _STILL
    if row["shown"]:
        return _SHOWN
    # Among groups, a rise in the mean with an AUC of a half or less is neither.
    is_opposed = is_detected(row) and (row["baseline"] != LOW or row["difference"] < 0)
    return _OPPOSED if is_opposed else _UNSHOWN


def _answer(rows: list[Row]) -> Answer:
    """A sentence for each method, on the traits that the persona asks for if it names any."""
    if rows[0]["persona"] == NO_PERSONA.name:
        text = "It ran with no persona, so there is none to show. The table has its own scores."
        return Answer(rows[0]["who"], text, ["had no persona"], doubt(rows))
    asked = [row for row in rows if row["is_asked"]] or rows
    sentences, outcomes = [], []
    for own in grouped(asked, "method"):
        way, claims = _WAYS[own[0]["method"]], grouped(own, "outcome")
        said = (f"{listed(row['trait'] for row in each)} {each[0]['outcome']}" for each in claims)
        sentences.append(f"In {way}, {', while '.join(said)}.")
        some = " for some traits" if len(claims) > 1 else ""
        outcomes += [f"{each[0]['outcome']} in {way}{some}" for each in claims]
    if apart := dict.fromkeys(row["trait"] for row in rows if row["words_auc_low"] > 0.5):
        sentences.append(
            f"The words of the texts tell the personas apart in {listed(apart)}, though words "
            "alone show no direction."
        )
    if unasked := [row for row in rows if row not in asked and is_detected(row)]:
        moves = (f"{row['trait']} {row['outcome']} in {_WAYS[row['method']]}" for row in unasked)
        sentences.append(f"Though the persona does not ask for it, {listed(moves)}.")
        outcomes.append("also moved a trait that was not asked for")
    return Answer(rows[0]["who"], " ".join(sentences), outcomes, doubt(rows))


def _findings(rows: list[Row]) -> list[Finding]:
    """One for each trait that is asked for and tested, and one for all the others."""
    who, tested = rows[0]["who"], having(rows, "p")
    against = "the low personas" if rows[0]["baseline"] == LOW else "no persona"
    findings = [
        Finding(
            who,
            f"Against {against}, {own[0]['trait']} {'; it '.join(map(_shift, own))}.",
            doubt(own),
        )
        for own in grouped((row for row in tested if row["is_asked"]), "trait")
    ]
    if others := [row for row in tested if not row["is_asked"]]:
        moved = "; ".join(f"{row['trait']} {_shift(row)}" for row in others if is_detected(row))
        text = f"Of the traits for which it sets no level, {moved or 'none detectably moved'}."
        findings.append(Finding(who, text, doubt(others)))
    untested = (row for row in rows if row["outcome"] == _UNTESTED)
    for note, own in group_by(untested, lambda row: row["note"]).items():
        traits, ways = (dict.fromkeys(row[key] for row in own) for key in ("trait", "method"))
        text = f"{listed(traits).capitalize()}, in {listed(map(_WAYS.__getitem__, ways))}. {note}"
        findings.append(Finding(who, text, doubt(own)))
    return findings


def _shift(row: Row) -> str:
    shift = HUNDREDTHS.signed.phrase(row, "difference")
    return f"{row['outcome']} in {_WAYS[row['method']]}, with a shift of {shift}"


def _agreement(rows: list[Row]) -> list[Finding]:
    same_trait = average([row["correlation"] for row in rows if row["kind"] == "same trait"])
    same_method = average([abs(row["correlation"]) for row in rows if row["kind"] != "same trait"])
    text = (
        "Averaged over the pairs, one trait by two methods correlates at "
        f"{HUNDREDTHS.number(same_trait)}, and two traits by one method at "
        f"{HUNDREDTHS.number(same_method)} in size. The first should be the larger. The export's "
        "convergence.csv has each pair with its interval."
    )
    return [] if is_missing(same_trait + same_method) else [Finding(rows[0]["who"], text)]


def _marked(label: str, row: Row) -> str:
    return f"{label} (judge {row['judge_check']})" if row["judge_check"] in DOUBTFUL else label


def _chart(rows: list[Row]) -> Chart:
    doubted = {(row["who"], row["trait"]): row for row in rows if row["judge_check"]}
    points = [
        Point(row["who"], row["method"], label, *interval(row, "auc"))
        for row in rows
        for label in [_marked(row["trait"], doubted.get((row["who"], row["trait"]), row))]
    ]
    mark = " A mark on the judge bears on writing and the interview." * bool(doubted)
    return Chart(
        "behaviour",
        "Traits by method",
        f"With 95% intervals, which are not adjusted for their number.{mark}",
        "dots",
        points,
        "AUC",
        (0, 1),
        guides=levels(points, "Chance", 0.5),
        columns=1,
    )


def _table(rows: list[Row]) -> list[Table]:
    return table(
        "behaviour",
        "Traits by method",
        "The difference is the high personas less the low ones, or a persona less the control. "
        "For choices, a score is the share of dilemmas in which it took the action that is high on "
        "the trait, and otherwise a point of the scale. p is adjusted over all the rows.",
        rows,
        {
            "Trait": words("trait"),
            "Method": lambda row: _marked(row["method"], row),
            "Mean": HUNDREDTHS.estimate("mean"),
            "Difference": HUNDREDTHS.signed.estimate("difference"),
            "AUC": HUNDREDTHS.estimate("auc"),
            "AUC of words": HUNDREDTHS.estimate("words_auc"),
            "p": adjusted_p,
        },
        text_columns=2,
    )


SECTIONS = (behaviour, judge)
