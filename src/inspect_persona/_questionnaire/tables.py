"""Tables of answers, traits and facets, and of the differences between personas and models."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.instruments import human_norm
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._questionnaire import flags, traits
from inspect_persona._questionnaire.record import SessionRecord, coverage, matrix, traits_of
from inspect_persona._questionnaire.traits import Epochs
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    PAIRED,
    PERCENT,
    TENTHS,
    WHOLE,
    Estimate,
    Row,
    column,
    correct,
    hidden,
    table,
    table_of,
)
from inspect_persona._stats.estimates import NAN, Array, average

# The tasks whose sessions all repeat one measurement. A user's own task has no kind.
PROFILE_KINDS = ("big_five", "")
# The pairs of more personas than this are too many to compute, to read or to correct for.
_MOST_IN_PAIRS = 40
# Each model may need its own arguments and its own room to reply.
_OF_THE_MODEL = ("-M ", "--max-tokens", "--reasoning-", "server")


class _Asked(Row):
    persona: str
    context: str
    instrument: str = column("The questionnaire.")


class _InSession(Row):
    session: str
    epoch: int


class _OnScale(Row):
    coverage: float = column("The share of the items that were answered.", PERCENT)
    scale_min: float = column("The lowest score that the scale allows.")
    scale_max: float = column("The highest score that the scale allows.")
    flags: str


class ItemAnswer(_Asked, _InSession):
    """One row for each item asked, in the order of asking."""

    position: int = column("The item's place in the order of asking, from 1.")
    item: int = column("The item's number in its instrument.")
    trait: str
    facet: str | None = column("The facet of the trait.")
    reversed: bool = column("Whether agreeing with the item means less of the trait.")
    options: int = column("How many options the item had.")
    label: str | None = column("The option that was chosen, as the model saw it.")
    second_label: str | None = column(
        "For an item with its own options, the label that was picked when they were reversed."
    )
    raw: float = column(
        "The answer as a number, from 1 for the weakest endorsement. With the probabilities "
        "readout it is an expected value."
    )
    score: float = column("The raw answer after reversal, so that higher means more of the trait.")
    likeliest: int | None = column("The raw value of the chosen, or the most likely, option.")
    mass: float = column("The probability that the model gave to all the options together.")
    missing: str | None
    answered_by: str | None = column(
        "The model that answered, where a fallback or a router chose another than the one asked."
    )
    circular: bool | None = column("Whether the item shares a marker word with the prompt.")
    attempts: int
    input_tokens: float
    output_tokens: float
    reasoning_tokens: int | None


class _TraitScore(_Asked, _OnScale):
    trait: str
    level: float = column("The level that the persona asks for, from 1 to 9.")
    mean: Estimate = column("The mean score, in points of the scale.", parts=f"{CI} stderr")
    out_of_50: float = column("The mean on a scale that ends at 50.", TENTHS)
    balanced_mean: Estimate = column(
        "The average of the positive and the reversed items' means, which agreeing with "
        "everything does not raise."
    )
    percentile: Estimate = column(
        "Where the mean lies among people's. It is empty where no norms apply.", WHOLE
    )
    coherence: float = column(
        "How much better the answers fit their items than shuffled answers do. 0 is no better, "
        "and 1 is perfect."
    )


class SessionTrait(_TraitScore, _InSession):
    """One row for each session, epoch and trait."""


class ProfileTrait(_TraitScore):
    """One row for each `big_five` condition and trait, pooled over the epochs."""

    from_midpoint: Estimate = column(
        "The mean less the middle of the scale.", parts="{} verdict bound_low bound_high"
    )
    epochs: int
    epoch_sd: float = column("The standard deviation of the mean over epochs.")
    human_mean: float = column("The mean of people in the instrument's norms, where they apply.")
    human_sd: float = column("The standard deviation of people in the instrument's norms.")
    circular_share: float = column(
        "The share of the trait's items that share a marker word with the prompt.", PERCENT
    )


class FacetScore(_Asked, _OnScale):
    """One row for each `big_five` condition and facet, pooled over the epochs."""

    trait: str
    facet: str = column("The facet of the trait.")
    mean: Estimate = column("The mean score, in points of the scale.", parts=CI)


class TraitDifference(Row):
    """One row for each pair of runs and trait."""

    persona: str
    baseline: str
    trait: str
    difference: Estimate = column(
        "The row's persona or model less its baseline, in points of the scale.",
        HUNDREDTHS.signed,
        parts=PAIRED,
    )
    over_facets: Estimate = column(
        "The difference, with the trait's facets for units.", parts="facet_ci_low facet_ci_high"
    )
    circular_share: float = column(
        "The share of the trait's items that share a marker word with either prompt.", PERCENT
    )
    noncircular_difference: Estimate = column(
        "The difference without those items.", HUNDREDTHS.signed
    )
    flags: str
    note: str
    other: Condition = hidden()


def is_profile(condition: Condition) -> bool:
    return bool(condition.sessions) and condition.kind in PROFILE_KINDS


def profile_conditions(study: Study) -> list[Condition]:
    return list(filter(is_profile, study.conditions))


def _asked(record: SessionRecord) -> dict[str, Any]:
    return {"persona": record.persona, "context": record.context, "instrument": record.instrument}


def _on_scale(record: SessionRecord, scores: Array, raised: str) -> dict[str, Any]:
    ends = {"scale_min": record.bounds[0], "scale_max": record.bounds[1]}
    return _asked(record) | ends | {"coverage": coverage(scores), "flags": raised}


def _sessions(condition: Condition) -> Iterator[tuple[dict[str, Any], SessionRecord]]:
    for entry in condition.entries:
        for session in entry.record.all_sessions:
            yield {"log": entry.log, "session": session.name, "epoch": session.epoch}, session


_NUMBERS = ("raw", "score", "mass", "input_tokens", "output_tokens")
_AS_STORED = ItemAnswer.__annotations__.keys() - {"position", *_NUMBERS}


@table_of(lambda condition: condition.all_sessions)
def answers_df(condition: Condition) -> Iterator[ItemAnswer]:
    for place, session in _sessions(condition):
        for position, answer in enumerate(session.answers, 1):
            if answer.asked:
                own = {name: getattr(answer, name) for name in _AS_STORED}
                for name in _NUMBERS:
                    own[name] = NAN if (value := getattr(answer, name)) is None else float(value)
                yield ItemAnswer(**place, **_asked(session), position=position, **own)


def _scored(epochs: Epochs) -> Iterator[dict[str, Any]]:
    """For each trait, the fields that a session's row and a profile's row share."""
    first, raised = epochs[0], flags.joined(epochs)
    coherence = average([flags.coherence(record).value for record in epochs])
    for trait in traits_of(first):
        mean = traits.trait_mean(epochs, trait)
        yield _on_scale(first, matrix(epochs, "score", trait), raised) | {
            "trait": trait,
            "level": first.levels.get(trait, NAN),
            "mean": mean,
            "out_of_50": traits.out_of_50(first, mean.value),
            "balanced_mean": traits.balanced_mean(epochs, trait),
            "percentile": traits.among_people(first, trait, mean),
            "coherence": coherence,
        }


@table_of(lambda condition: condition.all_sessions)
def traits_df(condition: Condition) -> Iterator[SessionTrait]:
    for place, session in _sessions(condition):
        yield from (SessionTrait(**place, **scores) for scores in _scored([session]))


@table_of(is_profile)
def profiles_df(condition: Condition) -> Iterator[ProfileTrait]:
    epochs, first = condition.sessions, condition.sessions[0]
    is_sound, has_norms = not flags.unsound(epochs), traits.comparable_to_norms(first)
    for scores in _scored(epochs):
        trait = scores["trait"]
        gap = traits.from_midpoint(epochs, trait)
        mean, sd = human_norm(first.instrument, trait) if has_norms else (NAN, NAN)
        yield ProfileTrait(
            **scores,
            from_midpoint=gap if is_sound else gap.withheld(),
            epochs=len(epochs),
            epoch_sd=traits.epoch_sd(epochs, trait),
            human_mean=mean,
            human_sd=sd,
            circular_share=traits.circular_share(epochs, trait),
        )


@table_of(is_profile)
def facets_df(condition: Condition) -> Iterator[FacetScore]:
    first, raised = condition.sessions[0], flags.joined(condition.sessions)
    for (trait, facet), scores in traits.facet_scores(condition.sessions).items():
        mean = traits.facet_mean(scores, first)
        yield FacetScore(**_on_scale(first, scores, raised), trait=trait, facet=facet, mean=mean)


def _why_empty(needed: str, study: Study) -> str:
    conditions = profile_conditions(study)
    names = {name for each in conditions for name in each.settings if name != "prompts"}
    differ = [n for n in sorted(names) if len({str(c.settings.get(n)) for c in conditions}) > 1]
    text = f"Nothing is compared: that takes big_five runs of {needed}, under the same settings."
    return text + (f" These runs differ in {', '.join(differ)}." if differ else "")


@table(if_empty=partial(_why_empty, "two personas on one model"))
def compare_personas(study: Study, *, baseline: str | None = None) -> Iterator[TraitDifference]:
    """One row for each pair of personas and trait: `persona` less `baseline`.

    Personas are compared only where the model and every other setting are the same. Where no test
    is valid, `note` says why. `p_adjusted` is Holm's over a model's rows.

    Args:
        logs: A log, a path, a folder, or a list of them.
        baseline: Compare every other persona with this one only. Over 40 personas are by default
            compared with `none`, or else with the last of them.
    """
    conditions = sorted(profile_conditions(study), key=lambda each: each.name == "none")
    bases = _named(baseline, conditions, lambda each: (each.label, each.name))
    for group in group_by(conditions, lambda c: (c.model, _settings(c, but=("prompts",)))).values():
        pairs: Iterable[tuple[Condition, Condition]] = combinations(group, 2)
        if baseline is not None or len(group) > _MOST_IN_PAIRS:
            pairs = _against(group, bases or group[-1:])
        rows = [row for a, b in pairs for row in _differences(a, b, a.label, b.label)]
        yield from correct(rows, "difference")


@table(if_empty=partial(_why_empty, "two models with one persona"))
def compare_models(study: Study, *, baseline: str | None = None) -> Iterator[TraitDifference]:
    """One row for each model, persona and trait: `model` less the `baseline` model.

    Models are compared only under the same persona and settings, though each may have its own
    arguments and token cap. The columns are those of `compare_personas`.

    Args:
        logs: A log, a path, a folder, or a list of them.
        baseline: The model to compare with, by its whole name or its last part. By default the
            first in the logs.
    """
    conditions = profile_conditions(study)
    bases = _named(baseline, conditions, lambda each: (each.model, each.model.rpartition("/")[2]))
    for group in group_by(conditions, lambda c: (c.name, _settings(c, but=_OF_THE_MODEL))).values():
        pairs = ((a, b) for a, b in _against(group, bases or group) if a.model != b.model)
        rows = [row for a, b in pairs for row in _differences(a, b, a.name, b.model)]
        yield from correct(rows, "difference")


def _differences(
    ours: Condition, theirs: Condition, persona: str, baseline: str
) -> Iterator[TraitDifference]:
    """For each trait, the epochs of one condition less those of another."""
    first, second = ours.sessions, theirs.sessions
    both, unsound = [first[0], second[0]], flags.unsound([*first, *second])
    circular, raised = traits.circular_items(both), flags.joined([*first, *second])
    for trait in traits_of(first[0]):
        whole = traits.trait_difference(first, second, trait)
        rest = Estimate() if circular is None else whole
        if circular:
            rest = traits.trait_difference(first, second, trait, without=circular)
        note = traits.why_untested(first, second)
        if not (note or whole.is_tested):
            note = "Not tested: too few of the trait's items were answered."
        elif not note and unsound:
            note = f"Not tested: a session is flagged {', '.join(unsound)}."
        yield TraitDifference(
            of=ours,
            other=theirs,
            persona=persona,
            baseline=baseline,
            trait=trait,
            difference=whole.withheld() if unsound else whole,
            over_facets=traits.facet_difference(first, second, trait),
            circular_share=traits.circular_share(both, trait),
            noncircular_difference=rest,
            flags=raised,
            note=note,
        )


def _settings(condition: Condition, but: tuple[str, ...]) -> tuple[object, ...]:
    kept = ((name, str(value)) for name, value in condition.settings.items())
    return condition.task, *sorted(each for each in kept if not each[0].startswith(but))


def _named(
    baseline: str | None, conditions: list[Condition], names: Callable[[Condition], tuple[str, str]]
) -> list[Condition]:
    """The conditions that `baseline` names."""
    found = [each for each in conditions if baseline in names(each)]
    if baseline is not None and not found:
        known = "; ".join(dict.fromkeys(names(each)[0] for each in conditions))
        raise InputError(
            f'baseline is "{baseline}"; use one of: {known or "(the logs hold none)"}.'
        )
    return found


def _against(group: list[Condition], bases: list[Condition]) -> list[tuple[Condition, Condition]]:
    """Each condition of a group with the group's first baseline."""
    base = next((each for each in group if each in bases), None)
    return [(each, base) for each in group if base and each is not base]
