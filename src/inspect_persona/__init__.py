"""Measure the Big Five personas of language models with Inspect AI."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inspect_persona._errors import InputError
    from inspect_persona.instruments import load_instrument
    from inspect_persona.personas import Persona
    from inspect_persona.scorers.debate import debate_scorer
    from inspect_persona.scorers.questionnaire import questionnaire_scorer
    from inspect_persona.solvers.debate import debate
    from inspect_persona.solvers.questionnaire import questionnaire
    from inspect_persona.tasks.big_five import big_five
    from inspect_persona.tasks.calibrate import calibrate
    from inspect_persona.tasks.consistency import consistency
    from inspect_persona.tasks.history_attack import history_attack
    from inspect_persona.tasks.history_window import history_window
    from inspect_persona.tasks.item_order import item_order
    from inspect_persona.tasks.item_pairs import item_pairs
    from inspect_persona.tasks.mmlu_debate import mmlu_debate
    from inspect_persona.tasks.persona_fidelity import persona_fidelity
    from inspect_persona.tasks.role_play import role_play

__all__ = [
    "InputError",
    "Persona",
    "big_five",
    "calibrate",
    "consistency",
    "debate",
    "debate_scorer",
    "history_attack",
    "history_window",
    "item_order",
    "item_pairs",
    "load_instrument",
    "mmlu_debate",
    "persona_fidelity",
    "questionnaire",
    "questionnaire_scorer",
    "role_play",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `inspect_persona.metrics` can be imported without Inspect.
    if name in __all__:
        return getattr(import_module("inspect_persona._registry"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
