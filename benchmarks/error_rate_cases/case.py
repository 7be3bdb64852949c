"""One error rate that the product promises, and how to measure it."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

DATA = Path(__file__).parents[3] / "shared" / "data"
FALSE_POSITIVES = (0, 0.07)
COVERAGE = (0.92, 1)
POWER = (0.8, 1)


class Case(NamedTuple):
    """A rate that is measured through the product's own functions.

    Attributes:
        kind: "false positives", "coverage", "power", or "power lost" when 2% of requests fail.
        limits: The lowest and the highest rate that the product may have.
        measure: Gives the rate from a numpy generator and a number of trials.
        trials: How many the benchmark runs.
    """

    name: str
    kind: str
    limits: tuple[float, float]
    measure: Callable[[np.random.Generator, int], float]
    trials: int = 1000


class MissingDataError(Exception):
    """The case needs a public data set that is not in ../shared/data."""


def data_file(name):
    if not (DATA / name).exists():
        raise MissingDataError(f"{name} is not in ../shared/data")
    return DATA / name


@cache
def recorded(name):
    """The rows of a JSON Lines file of recorded replies."""
    return [json.loads(line) for line in data_file(f"recorded/{name}").read_text().splitlines()]


def rate(trial, **options):
    """A `measure` from a function that runs one trial and gives one outcome, or several."""
    return lambda random, trials: float(
        np.mean(np.hstack([trial(random, **options) for _ in range(trials)]))
    )
