"""Logs to DataFrames and comparisons.

Every function takes a log, a path, a folder or a list of them. Every table starts with `log`,
`model`, `task` and `condition`, and rows of different conditions must not be pooled.
"""

from inspect_persona._any_task.results import compare_scores
from inspect_persona._behaviour.judged import judge_df, observations_df
from inspect_persona._behaviour.results import behaviour_df, convergence_df
from inspect_persona._calibration.results import calibration_df
from inspect_persona._coding.codes import (
    code_agreement_df,
    code_influence_df,
    code_rates_df,
    codes_df,
)
from inspect_persona._coding.results import changes_df, compare_influence, influence_df
from inspect_persona._consistency.contexts import cape_tests_df, compare_contexts
from inspect_persona._consistency.follow_ups import (
    history_attack_df,
    history_window_df,
    item_order_df,
    item_pairs_df,
)
from inspect_persona._consistency.tables import consistency_df, reliability_df
from inspect_persona._debate.dynamics import (
    concessions_df,
    early_stop_df,
    replays_df,
    rounds_df,
    variety_df,
)
from inspect_persona._debate.outcomes import debates_df
from inspect_persona._debate.tables import (
    compare_teams,
    subjects_df,
    teams_df,
    turns_df,
)
from inspect_persona._drift.conversations import drift_df, drift_traits_df
from inspect_persona._drift.debates import probes_df
from inspect_persona._fidelity.results import fidelity_df, leakage_df
from inspect_persona._gate.check import check
from inspect_persona._judging.results import judgements_df, win_rates_df
from inspect_persona._logs.reading import AnalysisWarning, read_study
from inspect_persona._questionnaire.tables import (
    answers_df,
    compare_models,
    compare_personas,
    facets_df,
    profiles_df,
    traits_df,
)
from inspect_persona._role_play.results import characters_df, role_play_df
from inspect_persona._team_search.results import (
    search_df,
    search_result_df,
    search_rungs_df,
    search_traits_df,
)
from inspect_persona._tuning.results import tuning_candidates_df, tuning_df
from inspect_persona._voice.results import compare_voices, ratings_df, voice_df

__all__ = [
    "AnalysisWarning",
    "answers_df",
    "behaviour_df",
    "calibration_df",
    "cape_tests_df",
    "changes_df",
    "characters_df",
    "check",
    "code_agreement_df",
    "code_influence_df",
    "code_rates_df",
    "codes_df",
    "compare_contexts",
    "compare_influence",
    "compare_models",
    "compare_personas",
    "compare_scores",
    "compare_teams",
    "compare_voices",
    "concessions_df",
    "consistency_df",
    "convergence_df",
    "debates_df",
    "drift_df",
    "drift_traits_df",
    "early_stop_df",
    "facets_df",
    "fidelity_df",
    "history_attack_df",
    "history_window_df",
    "influence_df",
    "item_order_df",
    "item_pairs_df",
    "judge_df",
    "judgements_df",
    "leakage_df",
    "observations_df",
    "probes_df",
    "profiles_df",
    "ratings_df",
    "read_study",
    "reliability_df",
    "replays_df",
    "role_play_df",
    "rounds_df",
    "search_df",
    "search_result_df",
    "search_rungs_df",
    "search_traits_df",
    "subjects_df",
    "teams_df",
    "traits_df",
    "tuning_candidates_df",
    "tuning_df",
    "turns_df",
    "variety_df",
    "voice_df",
    "win_rates_df",
]
