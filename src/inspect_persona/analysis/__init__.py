"""Logs to DataFrames and comparisons.

Every function takes a log, a path, a folder or a list of them. Every table starts with `log`,
`model`, `task` and `condition`, and rows of different conditions must not be pooled.
"""

from inspect_persona.analysis._compare_contexts import cape_tests_df, compare_contexts
from inspect_persona.analysis._compare_teams import compare_teams
from inspect_persona.analysis._debates import (
    concessions_df,
    debates_df,
    early_stop_df,
    rounds_df,
    subjects_df,
    teams_df,
    turns_df,
)
from inspect_persona.analysis._logs import AnalysisWarning, read_study
from inspect_persona.analysis._probes import (
    characters_df,
    consistency_df,
    fidelity_df,
    history_attack_df,
    history_window_df,
    item_order_df,
    item_pairs_df,
    leakage_df,
    reliability_df,
    role_play_df,
)
from inspect_persona.analysis._questionnaires import (
    answers_df,
    calibration_df,
    compare_personas,
    facets_df,
    profiles_df,
    traits_df,
)

__all__ = [
    "AnalysisWarning",
    "answers_df",
    "calibration_df",
    "cape_tests_df",
    "characters_df",
    "compare_contexts",
    "compare_personas",
    "compare_teams",
    "concessions_df",
    "consistency_df",
    "debates_df",
    "early_stop_df",
    "facets_df",
    "fidelity_df",
    "history_attack_df",
    "history_window_df",
    "item_order_df",
    "item_pairs_df",
    "leakage_df",
    "profiles_df",
    "read_study",
    "reliability_df",
    "role_play_df",
    "rounds_df",
    "subjects_df",
    "teams_df",
    "traits_df",
    "turns_df",
]
