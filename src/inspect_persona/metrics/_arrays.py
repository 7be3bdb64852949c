"""Turn what callers pass into arrays of floats."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = ArrayLike | Sequence[float | None]
Matrix: TypeAlias = ArrayLike | Sequence[Sequence[float | None]]

_ROUNDING = 1e-12


def as_array(values: Vector | Matrix, name: str, dimensions: int) -> Floats:
    shape = "a list of numbers" if dimensions == 1 else "rows of numbers, all of one length"
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be {shape}, with NaN or None for missing.") from error
    if array.shape == (0,):
        return array.reshape((0,) * dimensions)
    if array.ndim != dimensions:
        raise ValueError(f"{name} must be {shape}, but its shape is {array.shape}.")
    if np.count_nonzero(np.isinf(array)):
        raise ValueError(f"{name} holds an infinite value; use NaN or None for missing.")
    return array


def complete_columns(rows: Matrix, name: str = "runs") -> Floats:
    """The matrix without the columns that are missing in any row."""
    matrix = as_array(rows, name, 2)
    missing = np.isnan(matrix)
    return matrix[:, ~missing.any(axis=0)] if np.count_nonzero(missing) else matrix


def labelled_traits(profiles: Matrix, label: Vector) -> tuple[Floats, Floats]:
    """The profiles and the label, without the traits that the label or any run lacks."""
    runs, target = as_array(profiles, "profiles", 2), as_array(label, "label", 1)
    if len(runs) and runs.shape[1] != len(target):
        raise ValueError(f"profiles have {runs.shape[1]} traits, but label has {len(target)}.")
    both = complete_columns([*runs, target])
    return both[:-1], both[-1]


def any_flat(rows: Floats) -> bool:
    """Whether some row (or the one vector) is constant, but for rounding error."""
    return bool((np.ptp(rows, axis=-1) <= _ROUNDING * np.abs(rows).max(axis=-1)).any())
