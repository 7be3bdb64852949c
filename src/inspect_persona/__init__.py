"""Measure the Big Five personas of language models with Inspect AI."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inspect_persona import _features

if TYPE_CHECKING:
    from inspect_persona._any_task.run import as_persona
    from inspect_persona._any_task.task import with_persona
    from inspect_persona._behaviour.task import behaviour, observe
    from inspect_persona._calibration.task import calibrate
    from inspect_persona._coding.task import code_debates
    from inspect_persona._consistency.task import (
        consistency,
        history_attack,
        history_window,
        item_order,
        item_pairs,
    )
    from inspect_persona._core.errors import InputError
    from inspect_persona._debate.run import debate
    from inspect_persona._debate.task import debate_scorer, mmlu_debate, team_debate
    from inspect_persona._drift.task import persona_drift
    from inspect_persona._fidelity.task import persona_fidelity
    from inspect_persona._inputs.instruments import load_instrument
    from inspect_persona._inputs.personas import Persona
    from inspect_persona._judging.task import judge_debates
    from inspect_persona._questionnaire.run import questionnaire
    from inspect_persona._questionnaire.scorer import questionnaire_scorer
    from inspect_persona._questionnaire.task import big_five
    from inspect_persona._role_play.task import role_play
    from inspect_persona._team_search.run import search_teams
    from inspect_persona._tuning.run import tune_prompt
    from inspect_persona._voice.task import converse

__all__ = [
    "InputError",
    "Persona",
    "as_persona",
    "behaviour",
    "big_five",
    "calibrate",
    "code_debates",
    "consistency",
    "converse",
    "debate",
    "debate_scorer",
    "history_attack",
    "history_window",
    "item_order",
    "item_pairs",
    "judge_debates",
    "load_instrument",
    "mmlu_debate",
    "observe",
    "persona_drift",
    "persona_fidelity",
    "questionnaire",
    "questionnaire_scorer",
    "role_play",
    "search_teams",
    "team_debate",
    "tune_prompt",
    "with_persona",
]


# Where the names are that are not tasks.
_MODULES = {
    "InputError": "_core.errors",
    "Persona": "_inputs.personas",
    "as_persona": "_any_task.run",
    "debate": "_debate.run",
    "debate_scorer": "_debate.task",
    "load_instrument": "_inputs.instruments",
    "questionnaire": "_questionnaire.run",
    "questionnaire_scorer": "_questionnaire.scorer",
    "search_teams": "_team_search.run",
    "tune_prompt": "_tuning.run",
    "with_persona": "_any_task.task",
}


def __getattr__(name: str) -> Any:
    # Names are loaded on first use, so that `inspect_persona.metrics` imports without Inspect.
    if name in _MODULES:
        return getattr(import_module(f"inspect_persona.{_MODULES[name]}"), name)
    if name in __all__:
        return _features.tasks()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
