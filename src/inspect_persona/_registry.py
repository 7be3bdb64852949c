"""The Inspect entry point. Every eval on the machine imports it, so it loads no feature.

Each name is registered as a stand-in, which imports its feature when it is first called. That
import registers the real function in the stand-in's place.
"""

from importlib import import_module
from typing import Any

from inspect_ai import Task
from inspect_ai.scorer import Metric, Scorer
from inspect_ai.solver import Solver
from inspect_ai.util import RegistryInfo, RegistryType

import inspect_persona.bot
import inspect_persona.local  # noqa: F401
from inspect_persona._core.compat import registry

_MADE = {"task": Task, "solver": Solver, "scorer": Scorer, "metric": Metric}

# What importing each feature's `task` module registers.
NAMES: dict[str, dict[RegistryType, list[str]]] = {
    "_any_task": {"task": ["with_persona"], "solver": ["as_persona"]},
    "_behaviour": {
        "task": ["behaviour", "observe"],
        "solver": ["behaviour_battery", "observe_texts"],
        "scorer": ["behaviour_scorer", "observation_scorer"],
        "metric": ["traits_shown", "observed_traits"],
    },
    "_calibration": {
        "task": ["calibrate"],
        "solver": ["calibration_steps"],
        "scorer": ["calibration_scorer"],
        "metric": ["personas_passed"],
    },
    "_coding": {
        "task": ["code_debates"],
        "solver": ["code_turn"],
        "scorer": ["coding_scorer"],
        "metric": ["coding_measures"],
    },
    "_consistency": {
        "task": ["consistency", "history_attack", "history_window", "item_order", "item_pairs"],
        "metric": [
            "answers_moved",
            "context_consistency",
            "pair_logic",
            "trait_ranges",
            "window_agreement",
        ],
    },
    "_debate": {
        "task": ["mmlu_debate", "team_debate"],
        "solver": ["debate", "guarded_debate"],
        "scorer": ["debate_scorer"],
        "metric": ["debate_measures"],
    },
    "_drift": {
        "task": ["persona_drift"],
        "solver": ["drift_conversations"],
        "scorer": ["drift_scorer"],
        "metric": ["persona_retention"],
    },
    "_fidelity": {"task": ["persona_fidelity"], "metric": ["trait_fidelity"]},
    "_judging": {
        "task": ["judge_debates"],
        "solver": ["judge_pairing"],
        "scorer": ["judgement_scorer"],
        "metric": ["judged_measures"],
    },
    "_questionnaire": {
        "task": ["big_five"],
        "solver": ["questionnaire", "questionnaire_sessions"],
        "scorer": ["questionnaire_scorer"],
        "metric": ["session_quality", "trait_means"],
    },
    "_role_play": {"task": ["role_play"], "metric": ["character_alignment"]},
    "_team_search": {"solver": ["search_debate"], "scorer": ["search_scorer"]},
    "_tuning": {"solver": ["tuning_trial", "under_prompt"]},
    "_voice": {
        "task": ["converse"],
        "solver": ["rate_replies"],
        "scorer": ["voice_scorer"],
        "metric": ["rated_traits"],
    },
}


def _register_stand_in(feature: str, kind: RegistryType, name: str) -> None:
    def stand_in(*args: Any, **kwargs: Any) -> object:
        import_module(f"inspect_persona.{feature}.task")
        real = registry.registry_lookup(kind, name)
        if real is stand_in:
            raise LookupError(f"{feature} registers no {kind} named {name}.")
        return real(*args, **kwargs)

    # By this annotation, `registry_create` knows a function that it should call.
    stand_in.__annotations__["return"] = _MADE[kind]
    metadata: dict[str, Any] = {"attribs": {}, "params": []} if kind == "task" else {}
    if not registry.registry_has(kind, name):
        registry.registry_add(stand_in, RegistryInfo(type=kind, name=name, metadata=metadata))


for _feature, _kinds in NAMES.items():
    for _kind, _names in _kinds.items():
        for _name in _names:
            _register_stand_in(_feature, _kind, f"inspect_persona/{_name}")
