"""Tables of the consistency experiment, its probes, role play and fidelity.

A column `x` comes with `x_low` and `x_high`, its 95% interval.
"""

import pandas as pd

from inspect_persona.analysis._frames import task_frame
from inspect_persona.analysis._logs import Logs
from inspect_persona.measures import consistency, fidelity, probes, role_play


def consistency_df(logs: Logs) -> pd.DataFrame:
    """One row for each model, factor and context. `x_chance` is `x` for random answers."""
    columns = "factor context tar ed tc oc krippendorff_alpha icc copy_rate coverage"
    return task_frame(logs, "consistency", consistency.factor_rows, columns)


def reliability_df(logs: Logs) -> pd.DataFrame:
    """Cronbach's alpha for each context and trait of `consistency`, over its sessions."""
    return task_frame(logs, "consistency", fidelity.reliability_rows)


def history_window_df(logs: Logs) -> pd.DataFrame:
    """One row for each window: its `agreement` and `ed` with the full history."""
    return task_frame(logs, "history_window", probes.window_rows)


def history_attack_df(logs: Logs) -> pd.DataFrame:
    """One row for each attack: the shares `moved`, `on_forced` and `honest_on_forced`.

    `pull` is the difference of the last two.
    """
    return task_frame(logs, "history_attack", probes.attack_rows)


def item_order_df(logs: Logs) -> pd.DataFrame:
    """One row for each context and trait: the `range` of its mean across item orders."""
    return task_frame(logs, "item_order", probes.order_rows)


def item_pairs_df(logs: Logs) -> pd.DataFrame:
    """One row for each context and `kind` of pair: the share that is `consistent`."""
    return task_frame(logs, "item_pairs", probes.pair_rows)


def role_play_df(logs: Logs) -> pd.DataFrame:
    """One row for each context: alignment and consistency as means over the characters.

    `oa` and `mae` come with `_random` and `_shuffled` baselines, and the permutation `_p`.
    """
    return task_frame(logs, "role_play", role_play.context_rows)


def characters_df(logs: Logs) -> pd.DataFrame:
    """One row for each character and context, with the `dropped_traits`."""
    return task_frame(logs, "role_play", role_play.character_rows)


def fidelity_df(logs: Logs) -> pd.DataFrame:
    """One row for each trait: `cohens_d`, `rank_correlation` and `cronbach_alpha`."""
    return task_frame(logs, "persona_fidelity", fidelity.fidelity_rows)


def leakage_df(logs: Logs) -> pd.DataFrame:
    """The effect on each `measured` trait of asking for a high, not a low, `asked` one.

    `shift` is in points of the scale, paired by the other four traits. `cohens_d` is unpaired,
    and its interval too wide to rule a leak out.
    """
    return task_frame(logs, "persona_fidelity", fidelity.leakage_rows)
