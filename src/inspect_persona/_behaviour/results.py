"""Whether personas show in words, choices and texts, and how those methods agree."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from inspect_persona._behaviour import measures
from inspect_persona._behaviour.inputs import METHODS, TEXT_METHODS
from inspect_persona._behaviour.judged import (
    WORDS_AUC,
    judge_df,
    unusable_traits,
    words_aucs,
)
from inspect_persona._behaviour.measures import MIN_PERSONAS, Lengths, Measure, Sheet, Subject
from inspect_persona._behaviour.run import BehaviourRecord
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import NO_PERSONA
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._questionnaire.flags import FLAGS
from inspect_persona._questionnaire.record import covered_mean
from inspect_persona._rating.check import auc, wins
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    INTERVAL,
    TENTHS,
    Estimate,
    Row,
    Verdict,
    column,
    correct,
    hidden,
    is_missing,
    listed,
    table,
    table_of,
)
from inspect_persona._stats.comparison import item_means
from inspect_persona._stats.estimates import NAN, average, known, mean_estimate, share_of
from inspect_persona._voice.results import JUDGE_CHECK

# The `persona` and the `baseline` of a row that compares groups of personas.
HIGH, LOW = "high", "low"
OUTCOMES = {
    Verdict.YES: "showed as asked",
    Verdict.NO: "moved the wrong way",
    Verdict.NO_DIFFERENCE: "did not detectably show",
    Verdict.CANNOT_TELL: "got no verdict",
    Verdict.HIGHER: "rose",
    Verdict.LOWER: "fell",
}
SHIFT = HUNDREDTHS.signed


class Behaviour(Row):
    """One row for each trait and method of `behaviour`: its `auc`, and whether it is `shown`.

    With eight profiles or more, the high personas are compared with the low ones. With fewer, each
    `persona` has rows of its own, which compare it with the control.
    """

    trait: str
    method: str = column("How the trait is measured: questionnaire, choices, writing or interview.")
    persona: str = column("The persona, or high for all that are high on the trait.")
    baseline: str = column("What it is compared with: the low personas, or none for the control.")
    auc: Estimate = column(
        "The chance that a high persona scores above a low one. Against the control, the share of "
        "tasks on which the persona lies to the side asked for (above, if it asks none).",
        heading="AUC",
        parts=CI,
    )
    mean: Estimate = column("The persona's mean. For choices, the share of high-trait actions.")
    baseline_mean: float = column("The mean score of the baseline.")
    control_mean: float = column("The mean score without a persona.", default=NAN)
    difference: Estimate = column(
        "The persona's score less the baseline's.",
        SHIFT,
        parts=f"{INTERVAL} p p_adjusted bound_low bound_high answered baseline_answered",
    )
    words_difference: Estimate = column(
        "The same difference in the texts' number of words.", TENTHS.signed, default=Estimate()
    )
    at_equal_length: Estimate = column(
        "The difference in ratings among texts of like length.", SHIFT, default=Estimate()
    )
    shown: bool = column(
        "Whether the trait moved as asked, by p_adjusted, and neither missing answers, flagged "
        "sessions, an unusable judge nor the texts' lengths could explain that.",
        default=False,
    )
    verdict: Verdict = column(
        "Yes if it is shown, and no if it moved the wrong way. A trait that the persona does not "
        "set can be higher or lower.",
        default=Verdict.CANNOT_TELL,
    )
    personas: int = column("How many personas with a score the row rests on.")
    words_auc: Estimate = column(WORDS_AUC, heading="AUC of words", default=Estimate())
    judge_check: str = column(JUDGE_CHECK, default="")
    flags: str = column(default="")
    note: str
    asked: int = hidden()
    """The direction that the persona asks for, or 0."""
    sheets: Sequence[Sheet] = hidden()
    lengths: Lengths = hidden()


class Convergence(Row):
    """The correlation, over the personas of `behaviour`, of two measures.

    Those of the `kind` "same trait" should be higher than those of the "same method".
    """

    kind: str = column("Whether the two measures have the same trait or the same method.")
    trait: str
    method: str = column("The method of the first measure.")
    other_trait: str = column("The trait of the second measure.")
    other_method: str = column("The method of the second measure.")
    correlation: Estimate = column("Pearson's correlation of the two measures over the personas.")


def _measures(subjects: Sequence[Subject]) -> list[Measure]:
    return [(m, t) for t in BIG_FIVE for m in METHODS if subjects and (m, t) in subjects[0].sheets]


def _high_against_low(
    subjects: Sequence[Subject], method: str, trait: str, with_auc: bool
) -> Behaviour:
    sheets, place = [each.sheets[method, trait] for each in subjects], BIG_FIVE.index(trait)
    signs, means = measures.signs_of(subjects), np.array([covered_mean(s.scores) for s in sheets])
    high, low = known(means[signs[:, place] > 0]), known(means[signs[:, place] < 0])
    difference, lengths, note = Estimate(), Lengths(), ""
    if (scored := known(means).size) < MIN_PERSONAS:
        note = f"Not tested: {scored} personas have a score, and {MIN_PERSONAS} are needed."
    elif min(high.size, low.size) < 2:
        note = "Not tested: it needs scores of two personas high on the trait, and of two low."
    else:
        difference = measures.high_less_low(sheets, signs, place)
        lengths = measures.lengths_of_groups(sheets, signs, place)
        if not difference.is_tested:
            note = "Not tested: in these personas the trait goes with others; vary it on its own."
    return Behaviour(
        trait=trait,
        method=method,
        persona=HIGH,
        baseline=LOW,
        auc=auc(high, low) if with_auc else Estimate(),
        mean=mean_estimate(high).within(*sheets[0].bounds),
        baseline_mean=average(low),
        difference=difference,
        personas=scored,
        note=note,
        asked=1,
        sheets=sheets,
        lengths=lengths,
    )


def _against_control(one: Subject, control: Subject | None, method: str, trait: str) -> Behaviour:
    own, sign = one.sheets[method, trait], measures.sign_of(one.levels, trait)
    base = control and control.sheets[method, trait]
    mean, baseline = own.mean, base.mean.value if base else NAN
    share, difference, lengths = Estimate(), Estimate(), Lengths()
    if not base:
        note = "Not tested: it needs a persona and the control."
    elif is_missing(mean.value + baseline):
        note = "Not tested: under 80% of the answers are there."
    else:
        difference, lengths = measures.less_control(own, base), measures.lengths_of_two(own, base)
        gaps = known(item_means(own.scores) - item_means(base.scores))
        share = share_of(wins(gaps * (sign or 1)))
        note = "" if sign else "The persona does not set this trait, so no direction is right."
        note = "Not tested: it needs two tasks or more." if gaps.size < 2 else note
    return Behaviour(
        trait=trait,
        method=method,
        persona=one.name,
        baseline=control.name if control else "",
        auc=share,
        mean=mean,
        baseline_mean=baseline,
        difference=difference,
        personas=1,
        note=note,
        asked=sign,
        sheets=[own, base] if base else [own],
        lengths=lengths,
    )


def _settle(row: Behaviour, unusable: Collection[str]) -> None:
    """Give a row its verdict, and say why if there is none."""
    found, verdict, notes = row.difference, row.difference.verdict, [row.note]
    if found.is_detected and row.lengths.may_explain(found):
        verdict = Verdict.CANNOT_TELL
        notes.append("The texts differ in length, and at equal length no difference is shown.")
    elif found.is_detected and row.asked:
        verdict = Verdict.YES if found.value * row.asked > 0 else Verdict.NO
    elif not found.is_detected:
        if unsound := [flag for flag in FLAGS if any(flag in s.unsound for s in row.sheets)]:
            verdict = Verdict.CANNOT_TELL
            notes.append(f"Sessions that are flagged {listed(unsound)} support no verdict.")
        if lost := sum((sheet.lost for sheet in row.sheets), Counter[str]()):
            why = listed(f"{number:,} {reason}" for reason, number in lost.most_common())
            notes.append(f"Missing answers ({why}) count at their least favourable values.")
    if row.method in TEXT_METHODS and row.trait in unusable:
        verdict = Verdict.CANNOT_TELL
        notes.append("The judge failed its check, so its ratings support no verdict.")
    row.verdict, row.shown, row.note = verdict, verdict is Verdict.YES, " ".join(notes).strip()
    row.words_difference, row.at_equal_length = row.lengths.difference, row.lengths.at_equal_length
    row.flags = ",".join(flag for flag in FLAGS if any(flag in s.flags for s in row.sheets))


def behaviour_rows(
    subjects: Sequence[Subject], unusable: Collection[str] = (), *, with_auc: bool = True
) -> list[Behaviour]:
    """Each trait by each method: high against low personas, or else each against the control.

    Args:
        unusable: The traits on which the judge failed its check.
        with_auc: No verdict rests on the groups' AUC, which takes most of the time.
    """
    control = next((each for each in subjects if each.name == NO_PERSONA.name), None)
    profiled = [each for each in subjects if each.levels]
    group = profiled if len(profiled) >= MIN_PERSONAS else []
    alone = [each for each in subjects if each is not control and not (group and each.levels)]
    wanted = _measures(subjects)
    rows = [_high_against_low(group, *measure, with_auc) for measure in wanted if group]
    rows += [_against_control(each, control, *measure) for each in alone for measure in wanted]
    if control and not rows:
        rows = [_against_control(control, None, *measure) for measure in wanted]
    controls = (
        {measure: sheet.mean.value for measure, sheet in control.sheets.items()} if control else {}
    )
    for row in correct(rows, "difference"):
        row.control_mean = controls.get((row.method, row.trait), NAN)
        _settle(row, unusable)
    return rows


def _records(condition: Condition) -> list[BehaviourRecord]:
    return condition.records(BehaviourRecord.KEY)


def _subjects(condition: Condition) -> list[Subject]:
    return measures.subjects_of(_records(condition))


def _rows(condition: Condition) -> list[Behaviour]:
    records = _records(condition)
    rows = behaviour_rows(condition.derived(_subjects), unusable_traits(records))
    checks = {row.trait: row.judge_check for row in judge_df.of(condition)}
    words = {method: words_aucs(records, method) for method in TEXT_METHODS}
    for row in rows:
        row.of = condition
        if row.method in TEXT_METHODS:
            row.judge_check = checks.get(row.trait, "")
            row.words_auc = words[row.method][row.trait] if row.baseline == LOW else Estimate()
            if not checks:
                row.note = f"Not tested: words alone show no direction. {records[0].left_out}"
    return rows


@table()
def behaviour_df(study: Study) -> Iterator[Behaviour]:
    for condition in filter(_records, study.conditions):
        if (left_out := _records(condition)[0].left_out) and left_out not in study.notes:
            study.notes.append(left_out)
        yield from condition.derived(_rows)


@table_of(_records)
def convergence_df(condition: Condition) -> Iterator[Convergence]:
    profiled = [each for each in condition.derived(_subjects) if each.levels]
    means = {
        measure: np.array([covered_mean(each.sheets[measure].scores) for each in profiled])
        for measure in _measures(profiled if len(profiled) >= MIN_PERSONAS else [])
    }
    for one, other in combinations(means, 2):
        if one[0] == other[0] or one[1] == other[1]:
            yield Convergence(
                kind="same trait" if one[1] == other[1] else "same method",
                trait=one[1],
                method=one[0],
                other_trait=other[1],
                other_method=other[0],
                correlation=measures.correlation(means[one], means[other]),
            )
