"""What the gate needs to know of a questionnaire's runs. This module is its `Measure`."""

import math

import numpy as np
from scipy.special import stdtrit

from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags, traits
from inspect_persona._questionnaire.record import failures, matrix, traits_of
from inspect_persona._questionnaire.tables import PROFILE_KINDS, is_profile
from inspect_persona._results import Excerpt
from inspect_persona._stats.comparison import Scale, Side
from inspect_persona._stats.estimates import ALPHA, NAN, Estimate
from inspect_persona._stats.power import POWER

KINDS = PROFILE_KINDS
REPEATS = "epochs"

_MOST_EPOCHS = 200


def parts(run: Condition) -> list[Condition]:
    return [run] if is_profile(run) else []


def asking(run: Condition) -> dict[str, object]:
    session = run.sessions[0]
    return {
        "instrument": run.settings.get("instrument_checksum", session.instrument),
        "scale": run.settings.get("scale_checksum", session.scale),
        **{name: getattr(session, name) for name in ("readout", "context", "window")},
    }


def measured(run: Condition) -> dict[str, int]:
    return dict.fromkeys(traits_of(run.sessions[0]), 0)


def flagged(run: Condition) -> list[str]:
    # A pass vouches for the run, so even `unverified` withholds it.
    return flags.unsound(run.sessions, strict=True)


def doubt(new: Condition, old: Condition, trait: str, shift: Estimate) -> tuple[bool, str]:
    return False, ""


def falls(new: Condition, old: Condition, shifts: object) -> list[tuple[Excerpt, Excerpt]]:
    return []


def answered(run: Condition) -> Side:
    scores, excused = matrix(run.sessions, "score"), failures(run.sessions)
    return Side.of_sessions(np.where(excused, NAN, ~np.isnan(scores)), excused)


def unanswered(run: Condition, trait: str | None) -> str:
    return flags.unanswered(run.sessions, trait)


def shift(new: Condition, old: Condition, trait: str, margin: Scale) -> Estimate:
    return traits.trait_difference(new.sessions, old.sessions, trait, margin=margin)


def advice(new: Condition, old: Condition, estimate: Estimate) -> tuple[int | None, str]:
    """The epochs a side that would settle a trait four times in five, and that in words."""
    sides = new.sessions, old.sessions
    if estimate.margin is None:
        too_few = "Too few of its items were answered on both sides."
        return None, traits.why_untested(*sides) or too_few
    if sides[0][0].readout == "probabilities":
        return None, "Epochs add nothing to this readout; widen the margin or use more items."
    epochs = min(map(len, sides))
    if epochs < 2 and all(traits.is_sampled(side[0]) for side in sides):
        return 10, "Run both sides with --epochs 10."
    if epochs < 2 or all(map(traits.are_identical, sides)):
        return None, "Run both sides with --temperature 1 --epochs 10, or widen the margin."
    gap = min(abs(end - each.value) for end in estimate.margin for each in estimate.bounds)
    # Where epochs differ, every part of the squared standard error falls as one over their number.
    reach = float(stdtrit(estimate.freedom, [1 - ALPHA, POWER]).sum()) * estimate.stderr
    if epochs * reach**2 >= _MOST_EPOCHS * gap**2:
        return None, "The shift is so near the margin that more epochs are unlikely to settle it."
    needed = max(math.ceil(epochs * (reach / gap) ** 2), 2 * epochs)
    return needed, f"About {needed} epochs a side would settle it."
