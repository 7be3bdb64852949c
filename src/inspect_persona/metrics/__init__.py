"""Measures of consistency and reliability, as pure functions on arrays.

A missing value is NaN or None. A measure that is undefined for its input is NaN.
"""

from ._agreement import copy_rate, ed, mae, tar
from ._chance import chance_levels
from ._coherence import coherence
from ._reliability import cohens_d, cronbach_alpha, icc, krippendorff_alpha, test_retest
from ._trajectory import oa, oc, tc

__all__ = [
    "chance_levels",
    "cohens_d",
    "coherence",
    "copy_rate",
    "cronbach_alpha",
    "ed",
    "icc",
    "krippendorff_alpha",
    "mae",
    "oa",
    "oc",
    "tar",
    "tc",
    "test_retest",
]
