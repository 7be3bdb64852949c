"""Measures of consistency and reliability, as pure functions on arrays.

A missing value is NaN or None. A measure that is undefined for its input is NaN.
"""

from ._agreement import cohens_d as cohens_d
from ._agreement import (
    copy_rate,
    cronbach_alpha,
    ed,
    euclidean,
    icc,
    krippendorff_alpha,
    tar,
)
from ._agreement import mae as mae
from ._agreement import test_retest as test_retest
from ._chance import chance_levels
from ._coherence import coherence
from ._trajectory import oa, oc, tc

__all__ = [
    "chance_levels",
    "coherence",
    "copy_rate",
    "cronbach_alpha",
    "ed",
    "euclidean",
    "icc",
    "krippendorff_alpha",
    "oa",
    "oc",
    "tar",
    "tc",
]
