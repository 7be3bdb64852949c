"""Bounds, invariances and undefined cases."""

import subprocess
import sys
from math import isnan, nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inspect_persona import metrics

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BOUNDS = {
    metrics.tar: (0, 100),
    metrics.ed: (0, 4),
    metrics.tc: (0, 100),
    metrics.oc: (0, 100),
    metrics.krippendorff_alpha: (-1, 1),
    metrics.icc: (-np.inf, 1),
    metrics.test_retest: (-1, 1),
    metrics.cronbach_alpha: (-np.inf, 1),
}
RUNS = arrays(
    float,
    st.tuples(st.integers(0, 5), st.integers(0, 20)),
    elements=st.sampled_from([1, 2, 3, 4, 5] * 4 + [nan]),
    fill=st.nothing(),
)
quick = settings(max_examples=60, derandomize=True, database=None, deadline=None)


@quick
@given(RUNS)
def test_measures_keep_their_bounds_whatever_the_order_of_runs(runs):
    original = runs.copy()
    for measure, (low, high) in BOUNDS.items():
        value = measure(runs)
        assert isnan(value) or low - 1e-9 <= value <= high + 1e-9
        for equivalent in (runs[::-1], np.roll(runs, 1, axis=0), 6 - runs):
            assert measure(equivalent) == pytest.approx(value, nan_ok=True, abs=1e-9)
    np.testing.assert_array_equal(runs, original)


@pytest.mark.parametrize("measure", BOUNDS)
@pytest.mark.parametrize("runs", [[], [[]], [[], []], [[1, 2, 3] * 4], [[None] * 9] * 2])
def test_too_little_data_is_nan(measure, runs):
    assert isnan(measure(runs))


@pytest.mark.parametrize("measure", [m for m in BOUNDS if m not in (metrics.tar, metrics.ed)])
@pytest.mark.parametrize("items", [5, 12])
def test_rounding_error_is_not_variation(measure, items):
    run = [3.3, 1.1 + 2.2, *[3.3] * (items - 2)]
    assert isnan(measure([run, run[::-1], run]))


def test_tc_is_nan_where_smoothing_flattens_a_run():
    assert isnan(metrics.tc([[1, 5] * 6, [1, 2, 3] * 4]))


def test_oc_takes_three_to_six_traits():
    defined = [n for n in range(1, 30) if not isnan(metrics.oc([range(n), range(n)]))]
    assert defined == [3, 4, 5, 6]


def test_mae_drops_unlabelled_traits():
    assert metrics.mae([[1, 2, 3], [2, 5, 5]], [2, None, 3]) == pytest.approx(3 / 4)
    assert isnan(metrics.mae([[1, 2]], [None, None]))
    assert isnan(metrics.mae([], [1, 2, 3]))
    assert isnan(metrics.oa([], [1, 2, 3]))


def test_copy_rate_counts_answered_neighbours():
    assert metrics.copy_rate(["A", "A", "B", None, "B", nan, nan, "C", "C"]) == 2 / 3
    assert isnan(metrics.copy_rate(["A", None, "A"]))


def test_cohens_d_needs_spread():
    assert metrics.cohens_d([3, 5, None], [1, 3]) == pytest.approx(2**0.5)
    assert isnan(metrics.cohens_d([5, 5], [1, 1]))
    assert isnan(metrics.cohens_d([], [1, 2]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.tar([1, 2, 3]), "rows of numbers"),
        (lambda: metrics.ed([[1, 2], [1]]), "all of one length"),
        (lambda: metrics.tc([[1, np.inf]]), "infinite"),
        (lambda: metrics.oa([[1, 2, 3]], [1, 2]), "3 traits, but label has 2"),
        (lambda: metrics.krippendorff_alpha([[1]], "nominal"), '"ordinal" or "interval"'),
        (lambda: metrics.coherence([1, 2], [True], "ab"), "one entry for each item"),
        (lambda: metrics.coherence([1, 2], ["+", "-"], "aa"), "True or False"),
        (lambda: metrics.coherence([1, 2], [1, -1], "aa"), "True or False"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_chance_levels_match_random_answers():
    levels = metrics.chance_levels()
    sets = np.random.default_rng(1).integers(1, 6, (200, 3, 120))
    for name in ("tar", "ed", "tc", "krippendorff_alpha", "icc", "test_retest"):
        values = [getattr(metrics, name)(runs) for runs in sets]
        assert levels[name] == pytest.approx(np.mean(values), abs=0.3 * np.std(values)), name
    assert levels["copy_rate"] == pytest.approx(metrics.copy_rate(sets.ravel()), abs=0.01)
    assert (levels["oc"], levels["oa"]) == pytest.approx((56, 68), abs=2)


def test_chance_levels_are_nan_where_the_measure_is():
    defined = {name for name, level in metrics.chance_levels(7, 1).items() if not isnan(level)}
    assert defined == {"oa", "copy_rate"}


class TestCoherence:
    facets = np.arange(120) % 30
    flipped = np.random.default_rng(0).random(120) < 0.45

    def test_a_steady_respondent_is_coherent_despite_gaps(self):
        scores = self.facets % 5 + 1.0
        raw = np.where(self.flipped, 6 - scores, scores)
        raw[::7] = nan
        assert metrics.coherence(raw, self.flipped, self.facets) == (1, 0.001)

    @pytest.mark.parametrize("raw", [[3] * 120, [5] * 120, np.arange(120) // 30 + 1])
    def test_one_answer_or_mere_drift_is_not(self, raw):
        assert metrics.coherence(raw, self.flipped, self.facets) == pytest.approx((0, 1))

    def test_random_answers_rarely_pass(self):
        sheets = np.random.default_rng(2).integers(1, 6, (60, 120))
        assert sum(metrics.coherence(s, self.flipped, self.facets)[1] <= 0.05 for s in sheets) < 8

    def test_matches_a_case_small_enough_to_enumerate(self):
        # Of the three ways to pair 1, 2, 4, 5, this has W = 1 and the others 9 and 10.
        value, p = metrics.coherence([1, 2, 4, 5], [False] * 4, "aabb")
        assert (value, p) == pytest.approx((1 - 3 / 20, 1 / 3), abs=0.04)

    @pytest.mark.parametrize("raw", [[nan] * 4, [1, nan, 2, nan]])
    def test_is_nan_without_two_answers_in_a_group(self, raw):
        assert np.isnan(metrics.coherence(raw, [False] * 4, "aabb")).all()


def test_the_metrics_stand_alone():
    code = (
        f"import sys; sys.path.append({metrics.__path__[0]!r} + '/..'); import metrics;"
        "assert not {'inspect_ai', 'inspect_persona', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
