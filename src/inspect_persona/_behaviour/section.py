"""What the report says of behaviour: a sentence for each method, and what limits it."""

from collections.abc import Iterator, Sequence

from inspect_persona._behaviour.inputs import METHODS, TEXT_METHODS
from inspect_persona._behaviour.judged import (
    judge_cautions,
    lost_answers,
)
from inspect_persona._behaviour.results import (
    LOW,
    OUTCOMES,
    SHIFT,
    Behaviour,
    Convergence,
    behaviour_df,
    convergence_df,
)
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._questionnaire.flags import FLAGS
from inspect_persona._results import (
    HUNDREDTHS,
    Caution,
    Data,
    Finding,
    Flag,
    Question,
    Section,
    Verdict,
    chart,
    grid,
    grouped,
    is_missing,
    listed,
    missing_answers,
    section,
)
from inspect_persona._stats.estimates import average

WAYS: dict[str, str] = dict(
    zip(METHODS, ("self-report", "choices", "writing", "an interview"), strict=True)
)


@section
def behaviour(data: Data) -> Section:
    rows = data.rows(behaviour_df)
    conditions = [own[0].of for own in grouped(rows, "of")]
    name, title = "behaviour", "Traits by method"
    return Section(
        "behaviour",
        "Behaviour",
        "A persona is measured by self-report, in a questionnaire, and by what it does: its "
        "choices between two actions in everyday dilemmas, or the texts that it writes. A trait "
        "shows if it moves as the persona asks, by the adjusted p. One that does not detectably "
        "show may still have a small effect.",
        [
            *(finding(own) for own in grouped(rows, "of", "persona", "baseline")),
            *(each for own in grouped(data.rows(convergence_df), "of") for each in _agreement(own)),
        ],
        [
            *chart(
                name,
                title,
                "With 95% intervals, which are not adjusted for their number.",
                rows,
                "auc",
                at="trait",
                panel=_subject,
                series="method",
                level=("Chance", 0.5),
                limits=(0, 1),
                columns=1,
            ),
            *grid(
                name,
                title,
                "The difference is the high personas less the low ones, or a persona less the "
                "control. For choices, a score is the share of dilemmas in which it took the "
                "action that is high on the trait, and otherwise a point of the scale.",
                rows,
                "trait",
                ("Method", _method),
                ("Outcome", lambda row: OUTCOMES[row.verdict]),
                *("mean", "difference", "at_equal_length", "auc", "words_auc"),
                by=_subject,
                text_columns=3,
            ),
        ],
        checks=[
            Flag(_subject(own[0]), "Enough choices were made, and they did not keep to one letter.")
            for own in grouped(data.rows(behaviour_df, method="choices"), "of", "persona")
            if not any(row.flags for row in own)
        ],
        flags=[Flag(data.who(each), text) for each in conditions for text in lost_answers(each)],
    )


def _subject(row: Behaviour) -> str:
    return row.who if row.baseline in (LOW, "") else f"{row.who}, {row.persona}"


def _method(row: Behaviour) -> str:
    is_doubted = row.judge_check not in ("", "usable")
    return f"{row.method} (judge {row.judge_check})" if is_doubted else row.method


def finding(rows: Sequence[Behaviour]) -> Finding:
    """What one persona, or the high ones, showed: a sentence for each method."""
    if rows[0].persona == NO_PERSONA.name:
        return _alone(rows)
    asked = [row for row in rows if row.asked] or rows
    alike = group_by(grouped(asked, "method"), _outcomes)
    sentences = [
        f"In {listed(WAYS[own[0].method] for own in methods)}, {said}."
        for said, methods in alike.items()
    ]
    if apart := dict.fromkeys(row.trait for row in rows if row.words_auc.low > 0.5):
        sentences.append(
            f"The words of the texts tell the personas apart in {listed(apart)}, though words "
            "alone show no direction."
        )
    moved = [row for row in rows if row.verdict in (Verdict.HIGHER, Verdict.LOWER)]
    if moved and asked is not rows:
        moves = (f"{row.trait} {OUTCOMES[row.verdict]} in {WAYS[row.method]}" for row in moved)
        sentences.append(f"Though the persona does not ask for it, {listed(moves)}.")
    # What it does speaks before what it reports, and the first of these verdicts for the rest.
    ranks = [Verdict.NO, Verdict.YES, Verdict.HIGHER, Verdict.LOWER, Verdict.CANNOT_TELL, *Verdict]
    acted = [row for row in asked if row.method != "questionnaire"]
    lead = min(acted or asked, key=lambda row: ranks.index(row.verdict))
    return Finding(
        _subject(rows[0]),
        lead.verdict,
        " ".join(sentences),
        " ".join(_details(asked, rows)),
        Question.SHOWS,
        lead.difference,
        list(_cautions(asked)),
        [rows[0].of],
    )


def _alone(rows: Sequence[Behaviour]) -> Finding:
    """A control's own scores. They test nothing, so they answer none of the opening's questions."""
    chosen = (row for row in rows if row.method == "choices" and not is_missing(row.mean))
    shares = listed(f"{row.trait} {HUNDREDTHS.phrase(row.mean)}" for row in chosen)
    text = "It ran with no persona, so there is none to show. "
    text += (
        f"Its share of high-trait actions was {shares}." if shares else "The table has its scores."
    )
    cautions = list(_cautions(rows))
    return Finding(
        _subject(rows[0]), Verdict.MEASURED, text, cautions=cautions, evidence=[rows[0].of]
    )


def _outcomes(rows: Sequence[Behaviour]) -> str:
    """What became of the traits in one method. The commonest outcome needs no names."""
    *rarer, commonest = sorted(grouped(rows, "verdict"), key=len)
    rest = "the others" if rarer else "all traits"
    names = [listed(row.trait for row in own) for own in (*rarer, commonest)]
    names[-1] = rest if len(commonest) > 2 else names[-1]
    groups = zip(names, (*rarer, commonest), strict=True)
    return ", while ".join(f"{traits} {OUTCOMES[own[0].verdict]}" for traits, own in groups)


def _details(asked: Sequence[Behaviour], rows: Sequence[Behaviour]) -> Iterator[str]:
    unsettled = (Verdict.CANNOT_TELL, Verdict.NO_DIFFERENCE)
    shifts = [
        f"{SHIFT.phrase(row.difference)} for {row.trait} in {WAYS[row.method]}"
        for row in rows
        if row.verdict not in unsettled
    ]
    if shifts:
        against = "the low personas" if rows[0].baseline == LOW else "no persona"
        yield f"Against {against}, the shift was {listed(shifts)}."
    for own in grouped((row for row in asked if row.verdict is Verdict.CANNOT_TELL), "note"):
        traits = dict.fromkeys(row.trait for row in own)
        ways = dict.fromkeys(WAYS[row.method] for row in own)
        yield f"{listed(traits).capitalize()}, in {listed(ways)}. {own[0].note}".strip()


def _cautions(rows: Sequence[Behaviour]) -> Iterator[Caution]:
    yield from judge_cautions(rows[0].of, {row.trait for row in rows if row.judge_check})
    for own in grouped((row for row in rows if row.method not in TEXT_METHODS), "method"):
        # The questionnaire's own section explains the flags of self-reports.
        is_ours = own[0].method == "choices"
        what = "the choices" if is_ours else "the questionnaire's answers"
        for flag in filter(None, own[0].flags.split(",")):
            label = f"{what} are flagged {flag}"
            yield Caution(label, f"{label.capitalize()}: {FLAGS[flag]}." if is_ours else "")
    named = ((f"{row.trait} in {WAYS[row.method]}", row.difference) for row in rows)
    yield from missing_answers(named, SHIFT)


def _agreement(rows: Sequence[Convergence]) -> list[Finding]:
    same_trait = average([row.correlation.value for row in rows if row.kind == "same trait"])
    same_method = average([abs(row.correlation.value) for row in rows if row.kind != "same trait"])
    text = (
        "Averaged over the pairs, one trait by two methods correlates at "
        f"{HUNDREDTHS.number(same_trait)}, and two traits by one method at "
        f"{HUNDREDTHS.number(same_method)} in size. The first should be the larger. The export's "
        "convergence.csv has each pair with its interval."
    )
    is_known = not is_missing(same_trait + same_method)
    return [Finding(rows[0].who, Verdict.MEASURED, text)] if is_known else []
