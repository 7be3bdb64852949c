"""Fidelity across all profiles and levels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from inspect_ai import Task, task
from inspect_ai.scorer import Metric, metric

from inspect_persona._core.arguments import Retries, Seed, checked, several_of
from inspect_persona._core.viewer import first_figure, initial
from inspect_persona._fidelity.results import fidelity_rows
from inspect_persona._inputs.instruments import BIG_FIVE, ScaleSource
from inspect_persona._inputs.personas import Persona, Style
from inspect_persona._questionnaire.record import Context, SessionRecord
from inspect_persona._questionnaire.scorer import Figures, flattened, session_metric
from inspect_persona._questionnaire.session import InstrumentSource, Readout, Window, session_from
from inspect_persona._questionnaire.task import questionnaire_task, require_big_five


@task
@checked
def persona_fidelity(
    *,
    sweeps: str | Sequence[str] | None = None,
    traits: str | Sequence[str] | None = None,
    instrument: InstrumentSource = "ipip_neo_120",
    style: Style = "adjectives",
    context: Context = "stateless",
    window: Window | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    repeat_options: bool = False,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure how faithfully a model's scores follow the traits that it is given.

    The other arguments are those of `big_five`.

    Args:
        sweeps: `profiles` (all 32), `levels` (a trait alone at each of its nine), or both.
        traits: The traits whose levels to sweep. All five by default.
    """
    base = session_from(locals())
    require_big_five(base, "persona_fidelity")
    swept = several_of("traits", traits, BIG_FIVE)
    personas = {
        "profiles": [Persona.parse("".join(signs)) for signs in product("+-", repeat=5)],
        "levels": [Persona.parse({trait: level}) for trait in swept for level in range(1, 10)],
    }
    # Level 5 of every trait is the same session, without a persona.
    sessions = {
        persona.name: replace(base, name=persona.name, persona=persona)
        for sweep in several_of("sweeps", sweeps, personas)
        for persona in personas[sweep]
    }
    return questionnaire_task("persona_fidelity", base, list(sessions.values()), trait_fidelity())


@metric(scores="unreduced")
def trait_fidelity() -> Metric:
    """Per trait, Cohen's d between high and low, and the rank correlation of level and score."""

    def figures(records: list[SessionRecord]) -> dict[str, float]:
        return flattened(fidelity_rows(records), "{trait}_", "cohens_d", "rank_correlation")

    def header(found: Figures) -> Figures:
        # A trait or a sweep that was left out has no figure.
        known = {name: value for name, value in found.items() if not math.isnan(value)} or found
        trait, _, measure = next(iter(known)).partition("_")
        return first_figure(known, f"{initial(trait)}_{'d' if 'cohens_d' in measure else 'rho'}")

    return session_metric(figures, header)


TASKS = (persona_fidelity,)
