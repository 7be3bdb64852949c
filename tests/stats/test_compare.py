"""The one comparison, against independent calculations."""

import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from inspect_persona._stats.comparison import Side, compare, corrected
from inspect_persona._stats.estimates import Estimate, Verdict, share_of

NAN = math.nan


def side(values, failed=False):
    return Side.of(range(len(values)), values, failed)


def marks(wins, losses, units):
    """Two sides that are right or wrong, and agree on the other units."""
    rest = [1] * (units - wins - losses)
    return side([1] * wins + [0] * losses + rest), side([0] * wins + [1] * losses + rest)


def test_amounts_get_the_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 30))
    found, expected = compare(side(first), side(second)), stats.ttest_rel(first, second)
    assert (found.p, found.low, found.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


def test_a_unit_that_recurs_is_one_cluster():
    first, second = np.random.default_rng(0).normal(size=(2, 3, 10))
    units = list(range(10)) * 3
    found = compare(Side.of(units, first.ravel()), Side.of(units, second.ravel()))
    assert found.p == pytest.approx(stats.ttest_rel(first.mean(0), second.mean(0)).pvalue)


@pytest.mark.parametrize(
    ("wins", "losses", "units"), [(5, 0, 20), (9, 1, 12), (3, 3, 8), (2, 0, 2)]
)
def test_right_or_wrong_gets_the_exact_test_and_an_interval_that_agrees(wins, losses, units):
    found = compare(*marks(wins, losses, units), (0, 1))
    assert found.p == pytest.approx(mcnemar([[0, wins], [losses, 0]]).pvalue)
    assert -1 <= found.low < found.high <= 1 and (found.low > 0) == (found.p <= 0.05)


def test_the_score_interval_ends_where_the_score_test_rejects():
    found = compare(*marks(12, 3, 40), (0, 1))
    for end in (found.low, found.high):
        # The most likely share of losses under that difference, by brute force.
        loss = np.linspace(1e-9, (1 - end) / 2 - 1e-9, 200_001)
        likelihood = 12 * np.log(loss + end) + 3 * np.log(loss) + 25 * np.log(1 - 2 * loss - end)
        variance = (2 * loss[likelihood.argmax()] + end * (1 - end)) / 40
        assert abs(9 / 40 - end) / math.sqrt(variance) == pytest.approx(1.96, abs=1e-3)


def test_sides_that_never_disagree_still_have_an_interval():
    wilson = stats.binomtest(0, 20).proportion_ci(method="wilson").high
    found = compare(*marks(0, 0, 20), (0, 1))
    assert (found.low, found.high, found.p) == pytest.approx((-wilson, wilson, 1))
    assert share_of([0] * 20).high == pytest.approx(wilson)


def test_a_side_that_refuses_is_never_level():
    found = compare(side([1] * 10 + [NAN] * 20), side([1] * 30), (0, 1))
    assert found.value == 0 and found.verdict is Verdict.CANNOT_TELL
    assert [each.value for each in found.bounds] == pytest.approx([-2 / 3, 0])
    assert found.missing.answered == pytest.approx((1 / 3, 1))


def test_refusing_the_low_answers_wins_nothing():
    baseline = [3.0] * 30
    refusing = [4.0] * 15 + [NAN] * 15
    assert compare(side(refusing[:15]), side(baseline[:15]), (1, 5)).verdict is Verdict.HIGHER
    assert compare(side(refusing), side(baseline), (1, 5)).verdict is Verdict.CANNOT_TELL


def test_a_failed_request_leaves_unless_one_side_has_more_of_them():
    few, many = ([NAN] * lost + [1] * (20 - lost) for lost in (2, 8))
    found = compare(side(few, np.isnan(few)), side([0] * 20), (0, 1))
    assert (found.bounds[0].value, found.units, found.missing.left_out) == (1, 18, 2)
    found = compare(side(many, np.isnan(many)), side([0] * 20), (0, 1))
    assert found.bounds[0].value == pytest.approx(0.6)


def test_what_neither_side_answers_is_counted_and_costs_nothing():
    found = compare(side([NAN] * 10 + [1] * 10), side([NAN] * 10 + [0] * 10), (0, 1))
    assert (found.verdict, found.bounds[0].value, found.missing.left_out) == ("higher", 1, 10)


def test_partly_answered_items_count_against_the_side_that_answers_less():
    full = np.tile([[2.0], [4.0]], (2, 24))
    refusing = np.where(full < 3, NAN, full)
    found = compare(Side.of_sessions(refusing), Side.of_sessions(full), (1, 5), rounded=True)
    assert (found.value, found.bounds[0].value) == (1, -0.5) and not found.is_detected


@pytest.mark.parametrize(
    ("shift", "refused", "margin", "verdict"),
    [
        (0, 0, (-0.3, 0.3), "within"),
        (0, 4, (-0.3, 0.3), "cannot tell"),
        (-1, 0, (-0.3, 0.3), "moved"),
        (1, 0, (-0.3, math.inf), "within"),
        (1, 12, (-0.3, 0.3), "cannot tell"),
    ],
)
def test_a_margin_must_hold_whatever_the_missing_answers_were(shift, refused, margin, verdict):
    baseline = np.full((1, 24), 3.0)
    new = np.where(np.arange(24) < refused, NAN, baseline + shift)
    sides = Side.of_sessions(new), Side.of_sessions(baseline)
    assert compare(*sides, (1, 5), rounded=True, margin=margin).verdict == verdict


def test_holm_matches_an_oracle():
    p = [0.04, NAN, 0.001, 0.03, 0.5]
    first, *rest = multipletests([0.04, 0.001, 0.03, 0.5], method="holm")[1]
    adjusted = [each.p_adjusted for each in corrected(Estimate(p=each) for each in p)]
    assert adjusted == pytest.approx([first, NAN, *rest], nan_ok=True)
