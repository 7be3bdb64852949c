"""Tables of answers, traits and facets, and of the differences between personas and models."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import pandas as pd

from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._inputs.instruments import human_norm
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.empty import why_empty
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._questionnaire import flags, traits
from inspect_persona._questionnaire.record import SessionRecord, traits_of
from inspect_persona._questionnaire.traits import (
    circular_items,
    circular_share,
    facet_difference,
    trait_difference,
    why_untested,
)
from inspect_persona._stats.estimates import NAN, Estimate, Row, average
from inspect_persona._stats.significance import with_holm

_COLUMNS = "baseline trait difference ci_low ci_high p p_adjusted flags note"
# Each model may need its own arguments and its own room to reply.
_OF_THE_MODEL = ("-M ", "--max-tokens", "--reasoning-", "server")


def profile_conditions(study: Study) -> list[Condition]:
    """Those whose sessions all repeat one measurement: `big_five`, and users' own tasks."""
    return [each for each in study.conditions if each.sessions and each.kind in ("big_five", "")]


def compare_personas(logs: Logs, *, baseline: str | None = None) -> pd.DataFrame:
    """One row for each pair of personas and trait: `persona` less `baseline`.

    Personas are compared only where the model and every other setting are the same. The interval
    and `p` allow for the choice of items and for the noise between epochs. Where no test is valid
    they are missing, and `note` says what to run. `p_adjusted` is Holm's over a model's rows.

    `facet_ci_low` and `facet_ci_high` say whether a difference holds across the trait's facets.
    `circular_share` of the items share a marker word with either prompt, and
    `noncircular_difference` leaves those out.

    Args:
        logs: A log, a path, a folder, or a list of them.
        baseline: Compare every other persona with this one only.
    """
    study = read_study(logs)
    conditions = sorted(profile_conditions(study), key=lambda each: each.name == "none")
    groups = group_by(conditions, lambda c: (c.model, _settings(c, but=("prompts",)))).values()
    bases = _named(baseline, conditions, lambda each: (each.label, each.name))
    rows = []
    for group in groups:
        pairs = list(combinations(group, 2)) if baseline is None else _against(group, bases)
        rows += with_holm(
            [
                first.columns() | {"persona": first.label, "baseline": second.label} | row
                for first, second in pairs
                for row in difference_rows(first.sessions, second.sessions)
            ]
        )
    return _table(study, rows, "two personas on one model")


def compare_models(logs: Logs, *, baseline: str | None = None) -> pd.DataFrame:
    """One row for each model, persona and trait: `model` less the `baseline` model.

    Models are compared only under the same persona and settings, though each may have its own
    arguments and token cap. The columns are those of `compare_personas`.

    Args:
        logs: A log, a path, a folder, or a list of them.
        baseline: The model to compare with, by its whole name or its last part. By default the
            first in the logs.
    """
    study = read_study(logs)
    conditions = profile_conditions(study)
    bases = _named(baseline, conditions, lambda each: (each.model, each.model.rpartition("/")[2]))
    rows = []
    alike = group_by(conditions, lambda c: (c.name, _settings(c, but=_OF_THE_MODEL)))
    for group in alike.values():
        rows += with_holm(
            [
                first.columns() | {"persona": first.name, "baseline": second.model} | row
                for first, second in _against(group, group if baseline is None else bases)
                if first.model != second.model
                for row in difference_rows(first.sessions, second.sessions)
            ]
        )
    return _table(study, rows, "two models with one persona")


def difference_rows(first: Sequence[SessionRecord], second: Sequence[SessionRecord]) -> list[Row]:
    """For each trait, the epochs of one session less those of another."""
    both, rows = [first[0], second[0]], []
    circular, raised = circular_items(both), flags.column([*first, *second])
    for trait in traits_of(first[0]):
        whole, by_facet = (f(first, second, trait) for f in (trait_difference, facet_difference))
        rest = Estimate()
        if circular is not None:
            rest = trait_difference(first, second, trait, without=circular)
        too_few = "" if whole.p >= 0 else "Not tested: too few of the trait's items were answered."
        rows.append(
            {"trait": trait}
            | whole.as_difference()
            | {"facet_ci_low": by_facet.low, "facet_ci_high": by_facet.high}
            | {"circular_share": circular_share(both, trait)}
            | rest.columns("noncircular_difference")
            | raised
            | {"note": why_untested(first, second) or too_few}
        )
    return rows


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


def _table(study: Study, rows: list[Row], needed: str) -> pd.DataFrame:
    table = frame(study, rows, _COLUMNS)
    if not rows:
        conditions = profile_conditions(study)
        names = {name for each in conditions for name in each.settings if name != "prompts"}
        differ = [n for n in sorted(names) if len({str(c.settings.get(n)) for c in conditions}) > 1]
        why_empty(
            table,
            f"Nothing is compared: that takes big_five runs of {needed}, under the same settings."
            + (f" These runs differ in {', '.join(differ)}." if differ else ""),
        )
    return table


_NUMBERS = dict.fromkeys(("raw", "score", "mass", "input_tokens", "output_tokens"), "float64")


def _sessions(study: Study) -> Iterator[tuple[Row, SessionRecord]]:
    for condition in study.conditions:
        for entry in condition.entries:
            for session in entry.record.all_sessions:
                columns = {"session": session.name, "epoch": session.epoch} | _who(session)
                yield condition.columns(entry.log) | columns, session


def _who(session: SessionRecord) -> Row:
    return {
        "persona": session.persona,
        "context": session.context,
        "instrument": session.instrument,
    }


def answers_df(logs: Logs) -> pd.DataFrame:
    """One row for each item asked, in the order of asking.

    `raw` counts from 1 for the weakest endorsement, and `score` is `raw` after reversal. An
    unanswered item has neither, and `missing` says why.
    """
    study = read_study(logs)
    rows = (
        columns | {"position": position} | vars(answer) | {"score": answer.score}
        for columns, session in _sessions(study)
        for position, answer in enumerate(session.answers, 1)
        if answer.asked
    )
    names = "session epoch persona context item trait facet label missing attempts"
    return frame(study, rows, f"{names} {' '.join(_NUMBERS)}").astype(_NUMBERS)


def traits_df(logs: Logs) -> pd.DataFrame:
    """One row for each session, epoch and trait. `flags` joins the session's flags by commas."""
    study = read_study(logs)
    rows = (
        columns | traits.trait_row([session], trait) | quality
        for columns, session in _sessions(study)
        for quality in [_quality([session])]
        for trait in traits_of(session)
    )
    names = "session epoch persona context trait mean balanced_mean stderr coverage percentile"
    return frame(study, rows, f"{names} coherence flags").drop(columns="epoch_sd", errors="ignore")


def _quality(epochs: list[SessionRecord]) -> Row:
    return {
        "coherence": average([flags.coherence(record).value for record in epochs]),
        **flags.column(epochs),
    }


def profiles_df(logs: Logs) -> pd.DataFrame:
    """One row for each `big_five` condition and trait, pooled over the epochs.

    `human_mean` and `human_sd` are given where the scores are comparable with the norms.
    """
    study, rows = read_study(logs), []
    for condition in profile_conditions(study):
        epochs, first = condition.sessions, condition.sessions[0]
        for trait in traits_of(first):
            has_norm = traits.comparable_to_norms(first)
            mean, sd = human_norm(first.instrument, trait) if has_norm else (NAN, NAN)
            rows.append(
                condition.columns()
                | _who(first)
                | traits.trait_row(epochs, trait)
                | {"human_mean": mean, "human_sd": sd, "epochs": len(epochs)}
                | {"circular_share": circular_share(epochs, trait)}
                | _quality(epochs)
            )
    return frame(study, rows)


def facets_df(logs: Logs) -> pd.DataFrame:
    """One row for each `big_five` condition and facet, pooled over the epochs."""
    study = read_study(logs)
    rows = (
        condition.columns() | _who(condition.sessions[0]) | row | raised
        for condition in profile_conditions(study)
        for raised in [flags.column(condition.sessions)]
        for row in traits.facet_rows(condition.sessions)
    )
    return frame(study, rows)


TABLES = (answers_df, traits_df, profiles_df, facets_df, compare_personas, compare_models)
