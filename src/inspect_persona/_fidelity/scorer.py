"""The headline metric of fidelity."""

import math

from inspect_ai.scorer import Metric, metric

from inspect_persona._core.viewer import first_figure, initial
from inspect_persona._questionnaire.record import SessionRecord
from inspect_persona._questionnaire.scorer import Figures, flattened, session_metric


@metric(scores="unreduced")
def trait_fidelity() -> Metric:
    """Per trait, Cohen's d between high and low, and the rank correlation of level and score."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        from inspect_persona._fidelity.measures import fidelity_rows

        return flattened(fidelity_rows(records), "{trait}_", "cohens_d", "rank_correlation")

    def header(found: Figures) -> Figures:
        # A trait or a sweep that was left out has no figure.
        known = {name: value for name, value in found.items() if not math.isnan(value)} or found
        trait, _, measure = next(iter(known)).partition("_")
        return first_figure(known, f"{initial(trait)}_{'d' if 'cohens_d' in measure else 'rho'}")

    return session_metric(figures, header)
