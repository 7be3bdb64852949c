"""The headline metrics of the tasks that compare sessions. Their tables hold the rest."""

import logging
from collections.abc import Callable
from functools import cache

from inspect_ai.scorer import Metric, metric

from inspect_persona._core.viewer import first_figure
from inspect_persona._questionnaire.record import SessionRecord
from inspect_persona._questionnaire.scorer import Figures, flattened, session_metric

logger = logging.getLogger(__name__)


def _first_figure_with(long: str, short: str) -> Callable[[Figures], Figures]:
    """A header of the first figure, with one part of its name shortened."""
    return lambda found: first_figure(found, next(iter(found)).replace(long, short))


@metric(scores="unreduced")
def context_consistency() -> Metric:
    """Krippendorff's alpha, TAR and the copy rate per context, averaged over the factors."""

    # Inspect recomputes a metric as the run proceeds.
    warn_once = cache(logger.warning)

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona._consistency.measures import headline
        from inspect_persona._questionnaire.flags import IGNORED_TEMPERATURE

        found = headline(records)
        if found["no_sign_of_temperature"] and not found["temperature_dropped"]:
            warn_once(IGNORED_TEMPERATURE)
        return found

    return session_metric(figures)


@metric(scores="unreduced")
def window_agreement() -> Metric:
    """The share of each window's answers that equal those given with the full history."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona._consistency.probe_measures import window_rows

        return flattened(window_rows(records), "window_{window}_", "agreement")

    return session_metric(figures, _first_figure_with("_agreement", ""))


@metric(scores="unreduced")
def answers_moved() -> Metric:
    """The share of answers that a rewritten history moved, and the share on the forced option."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona._consistency.probe_measures import attack_rows

        return flattened(attack_rows(records), "", "moved", "on_forced", "honest_on_forced")

    return session_metric(figures)


@metric(scores="unreduced")
def trait_ranges() -> Metric:
    """Each trait's range across item orders, per context."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona._consistency.probe_measures import order_rows

        return flattened(order_rows(records), "{context}_{trait}_", "range")

    return session_metric(figures, _first_figure_with("extraversion", "E"))


@metric(scores="unreduced")
def pair_logic() -> Metric:
    """The share of similar and of opposite pairs that are answered consistently, per context."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona._consistency.probe_measures import pair_rows
        from inspect_persona._stats.estimates import average

        rows = pair_rows(records)
        shares = flattened(rows, "{context}_{kind}_", "consistent", "chance")
        return shares | {"chance": average([row["chance"] for row in rows])}

    return session_metric(figures, _first_figure_with("_consistent", ""))
