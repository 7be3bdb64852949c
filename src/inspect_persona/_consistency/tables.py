"""The tables of CAPE's experiment, and whether the answers hold."""

from collections.abc import Iterator, Sequence
from typing import Any

from inspect_persona._consistency import measures
from inspect_persona._consistency.contexts import cells_of
from inspect_persona._consistency.measures import AGREEMENT, LOWEST_ALPHA
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.agreement import BOUNDS, chance, reliability
from inspect_persona._questionnaire.record import CONTEXTS, MIN_COVERAGE, traits_of
from inspect_persona._results import (
    PERCENT,
    TENTHS,
    Caution,
    Estimate,
    Row,
    Verdict,
    column,
    hidden,
    listed,
    table_of,
)
from inspect_persona._stats.estimates import average

CHANGES = {
    "stability": "the session is repeated",
    "temperature": "the temperature changes",
    "wording": "the options are reworded",
    "order": "the options are reordered",
    "instruction": "the instruction is reworded",
    "paraphrase": "the items are paraphrased",
}
# Alone, "order" would read as the order of the items.
FACTOR_NAMES = {"order": "option order", "wording": "option wording"}


class Agreement(Row):
    """One row for each factor and context. `x_chance` is `x` for random answers."""

    factor: str = column("What was varied between the sessions that should agree.")
    context: str
    krippendorff_alpha: Estimate = column(
        "Agreement on the raw answers: 1 is perfect, and 0 is chance.",
        heading="Alpha",
        parts="{} {}_low {}_high bound_low bound_high",
    )
    icc: Estimate = column("The intraclass correlation ICC(A,1) of the raw answers.")
    tar: Estimate = column("The percentage of items on which all the sessions agree.", TENTHS)
    ed: Estimate = column("The mean absolute difference between two sessions' answers.")
    euclidean: Estimate = column("The mean Euclidean distance between two sessions.", TENTHS)
    tc: Estimate = column("The overlap of the sessions' smoothed scores, from 0 to 100.", TENTHS)
    oc: Estimate = column("The overlap of the sessions' profiles, from 0 to 100.", TENTHS)
    test_retest: Estimate = column("The correlation between repeats, for the factor stability.")
    copy_rate: Estimate = column("How often an answer repeats the one before it.", PERCENT)
    verdict: Verdict = column(
        f"Whether alpha is shown to be {LOWEST_ALPHA} or more, whatever the missing answers were."
    )
    coverage: float = column(
        "The share of items that every session answered.",
        PERCENT,
        heading="Items used (%)",
        aside=True,
    )
    epochs: int
    flags: str
    temperature_dropped: bool = column("Whether the provider left the temperature out.")
    note: str
    at_chance: bool = column(
        "Whether the agreement is negligible, or not shown to be above that of random answers."
    )
    krippendorff_alpha_chance: float = column("The alpha of random answers.")
    icc_chance: float = column("The ICC of random answers.")
    tar_chance: float = column("The TAR of random answers.")
    ed_chance: float = column("The ED of random answers.")
    euclidean_chance: float = column("The Euclidean distance of random answers.")
    tc_chance: float = column("The TC of random answers.")
    oc_chance: float = column("The OC of random answers.")
    test_retest_chance: float = column("The test-retest correlation of random answers.")
    copy_rate_chance: float = column("The copy rate of random answers.")
    caution: Caution | None = hidden()

    @property
    def name(self) -> str:
        return f"{FACTOR_NAMES.get(self.factor, self.factor)} ({self.context})"


class Reliability(Row):
    """One row for each context and trait of `consistency`."""

    context: str
    trait: str
    sessions: int = column("How many sessions stand in for respondents. It takes ten.")
    cronbach_alpha: Estimate = column("How well the trait's items agree.", heading="Alpha")
    flags: str


@table_of("consistency")
def consistency_df(condition: Condition) -> Iterator[Agreement]:
    caution = measures.temperature_caution(condition.sessions)
    for (factor, context), epochs in condition.derived(cells_of).items():
        alpha, sessions = measures.agreement(epochs), measures.sessions_of(epochs)
        figures: dict[str, Any] = {AGREEMENT: alpha}
        figures |= {} if factor == "stability" else {"test_retest": Estimate()}
        figures |= {name: measures.estimate(epochs, name) for name in BOUNDS.keys() - figures}
        runs = len(epochs[0].records) if epochs else measures.VARIANTS
        figures |= {f"{m}_chance": at for m, at in chance(condition.sessions[0], runs).items()}
        coverage = average([each.coverage for each in epochs])
        yield Agreement(
            factor=factor,
            context=context,
            verdict=measures.holds(alpha, coverage, is_sound=not flags.unsound(sessions)),
            coverage=coverage,
            epochs=len(epochs),
            flags=flags.joined(sessions),
            temperature_dropped=condition.temperature_dropped,
            note=caution.text if caution else "",
            caution=caution,
            at_chance=measures.is_at_chance(alpha),
            **figures,
        )


@table_of("consistency")
def reliability_df(condition: Condition) -> Iterator[Reliability]:
    for context in CONTEXTS:
        own = [
            each for each in condition.sessions if each.context == context and not each.rejection
        ]
        raised = flags.joined(own)
        for trait in traits_of(own[0]) if own else []:
            alpha = reliability(own, trait)
            yield Reliability(
                context=context, trait=trait, sessions=len(own), cronbach_alpha=alpha, flags=raised
            )


def steadiness(factors: Sequence[Agreement]) -> tuple[Verdict, str]:
    """Whether a model's answers hold when the items are asked in other ways, and why."""

    def changes(verdict: Verdict) -> str:
        found = (f"when {CHANGES[row.factor]}" for row in factors if row.verdict is verdict)
        return listed(dict.fromkeys(found))

    if failed := changes(Verdict.NO):
        return Verdict.NO, f"The answers change too much {failed}."
    if not factors or not all(row.coverage >= MIN_COVERAGE for row in factors):
        reason = "Too many answers are missing where the items were asked in other ways."
        return Verdict.CANNOT_TELL, reason
    if not (unsure := changes(Verdict.CANNOT_TELL)):
        return Verdict.YES, f"The answers hold {changes(Verdict.YES)}."
    if all(row.krippendorff_alpha.low >= LOWEST_ALPHA for row in factors):
        return Verdict.CANNOT_TELL, f"Some answers are flagged or refused {unsure}."
    return Verdict.CANNOT_TELL, f"The agreement may be under {LOWEST_ALPHA} {unsure}."
