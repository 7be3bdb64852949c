"""Differences between personas on a task's own scores."""

import numpy as np

from error_rate_cases.case import FALSE_POSITIVES, POWER, Case, rate
from inspect_persona._any_task.results import score_difference
from inspect_persona._stats.comparison import Side


def is_found(random, scores, refusing=0.0, failing=0.0):
    """The persona leaves a share of its low scores ungraded, and any request may fail."""
    sides = []
    for values, share in zip(scores, (refusing, 0), strict=True):
        failed = random.random(values.shape) < failing
        refused = (values < values.mean()) & (random.random(values.shape) < share)
        samples = np.repeat(np.arange(len(values)), values.shape[1])
        sides.append(
            Side.of(samples, np.where(failed | refused, np.nan, values).ravel(), failed.ravel())
        )
    return score_difference(*sides).is_detected


def right_or_wrong(random, samples, epochs=1, ease=0.5, gain=0.0, **gaps):
    """Each persona is better on some samples than the other, and by `gain` on the whole."""
    logits = random.normal(ease, 1.5, (samples, 1))
    chances = (
        1 / (1 + np.exp(-logits - own - random.normal(0, 1, logits.shape))) for own in (gain, 0)
    )
    scores = [1.0 * (random.random((samples, epochs)) < chance) for chance in chances]
    return is_found(random, scores, **gaps)


def skewed(random, samples, **gaps):
    size = random.normal(0, 1, (samples, 1))
    return is_found(random, [random.lognormal(size, 0.7) for _ in range(2)], **gaps)


NULLS = {
    "8 right-or-wrong samples": rate(right_or_wrong, samples=8),
    "100 of them": rate(right_or_wrong, samples=100),
    "100 that are nearly all right": rate(right_or_wrong, samples=100, ease=4),
    "20 of them in 10 epochs": rate(right_or_wrong, samples=20, epochs=10),
    "20 skewed scores": rate(skewed, samples=20),
    "100 samples, one refuses half of its wrong answers": rate(
        right_or_wrong, samples=100, refusing=0.5
    ),
    "20 in 10 epochs, one refuses a fifth of its wrong answers": rate(
        right_or_wrong, samples=20, epochs=10, refusing=0.2
    ),
    "100 skewed scores, one refuses half of its low ones": rate(skewed, samples=100, refusing=0.5),
    "100 samples, 2% of requests fail": rate(right_or_wrong, samples=100, failing=0.02),
}
CASES = [
    *(
        Case(f"Equal personas differ on a task, {name}", "false positives", FALSE_POSITIVES, trial)
        for name, trial in NULLS.items()
    ),
    *(
        Case(
            f"A gain of one logit on a task is found, 200 samples{name}",
            "power",
            POWER,
            rate(right_or_wrong, samples=200, gain=1, failing=failing),
        )
        for name, failing in {"": 0, ", 2% of requests fail": 0.02}.items()
    ),
]
