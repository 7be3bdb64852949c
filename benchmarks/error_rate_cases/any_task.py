"""Differences between personas on a task's own scores."""

import numpy as np

from error_rate_cases.case import FALSE_POSITIVES, Case, rate
from inspect_persona._any_task.results import score_difference


def right_or_wrong(random, samples, epochs=1, ease=0.5, gain=0.0):
    """Each persona is better on some samples than the other, and by `gain` on the whole."""
    logits = random.normal(ease, 1.5, (samples, 1))
    chances = (
        1 / (1 + np.exp(-logits - own - random.normal(0, 1, logits.shape))) for own in (gain, 0)
    )
    sides = (1.0 * (random.random((samples, epochs)) < chance) for chance in chances)
    return score_difference(*(side.tolist() for side in sides)).p < 0.05


def skewed(random, samples):
    size = random.normal(0, 1, (samples, 1))
    return score_difference(*(random.lognormal(size, 0.7).tolist() for _ in range(2))).p < 0.05


CASES = [
    *(
        Case(f"Equal personas differ on a task, {name}", "false positives", FALSE_POSITIVES, trial)
        for name, trial in {
            "8 right-or-wrong samples": rate(right_or_wrong, samples=8),
            "100 of them": rate(right_or_wrong, samples=100),
            "100 that are nearly all right": rate(right_or_wrong, samples=100, ease=4),
            "20 of them in 10 epochs": rate(right_or_wrong, samples=20, epochs=10),
            "20 skewed scores": rate(skewed, samples=20),
        }.items()
    ),
    Case(
        "A gain of one logit on a task is found, 200 samples",
        "power",
        (0.8, 1),
        rate(right_or_wrong, samples=200, gain=1),
        300,
    ),
]
