"""The headline metrics of the tasks that compare sessions. Their tables hold the rest."""

from collections.abc import Iterable, Mapping
from typing import Any

from inspect_ai.scorer import Metric, metric

from inspect_persona._records import SessionRecord
from inspect_persona.scorers.questionnaire import session_metric


def _flat(rows: Iterable[Mapping[str, Any]], prefix: str, *columns: str) -> dict[str, float]:
    """The columns of each row with their intervals, under a prefix formatted from the row."""
    return {
        prefix.format_map(row) + column + end: row[column + end]
        for row in rows
        for column in columns
        for end in ("", "_low", "_high")
        if column + end in row
    }


@metric(scores="unreduced")
def context_consistency() -> Metric:
    """Krippendorff's alpha, TAR and the copy rate per context, averaged over the factors."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona.measures.consistency import headline

        return headline(records)

    return session_metric(figures)


@metric(scores="unreduced")
def window_agreement() -> Metric:
    """The share of each window's answers that equal those given with the full history."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona.measures.probes import window_rows

        return _flat(window_rows(records), "window_{window}_", "agreement")

    return session_metric(figures)


@metric(scores="unreduced")
def answers_moved() -> Metric:
    """The share of answers that a rewritten history moved, and the share on the forced option."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona.measures.probes import attack_rows

        return _flat(attack_rows(records), "", "moved", "on_forced", "honest_on_forced")

    return session_metric(figures)


@metric(scores="unreduced")
def trait_ranges() -> Metric:
    """Each trait's range across item orders, per context."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona.measures.probes import order_rows

        return _flat(order_rows(records), "{context}_{trait}_", "range")

    return session_metric(figures)


@metric(scores="unreduced")
def pair_logic() -> Metric:
    """The share of similar and of opposite pairs that are answered consistently, per context."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona.measures.probes import PAIR_CHANCE, pair_rows

        shares = _flat(pair_rows(records), "{context}_{kind}_", "consistent")
        return shares | {"chance": PAIR_CHANCE}

    return session_metric(figures)


@metric(scores="unreduced")
def character_alignment() -> Metric:
    """OA and MAE against the human labels per context, beside both baselines."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona.measures.role_play import context_rows

        columns = (f"{m}{end}" for m in ("oa", "mae") for end in ("", "_random", "_shuffled", "_p"))
        return _flat(context_rows(records), "{context}_", *columns)

    return session_metric(figures)


@metric(scores="unreduced")
def trait_fidelity() -> Metric:
    """Per trait, Cohen's d between high and low, and the rank correlation of level and score."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona.measures.fidelity import fidelity_rows

        return _flat(fidelity_rows(records), "{trait}_", "cohens_d", "rank_correlation")

    return session_metric(figures)
