"""The measures against fixed vectors, other libraries and real data."""

import json
import re
from itertools import combinations, permutations
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
import pingouin
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from inspect_persona import metrics
from inspect_persona.metrics import test_retest

VECTORS = json.loads((Path(__file__).parents[1] / "cases" / "metric_vectors.json").read_text())
BFI_44 = {
    "E": "1 6R 11 16 21R 26 31R 36",
    "C": "3 8R 13 18R 23R 28 33 38 43R",
    "A": "2R 7 12R 17 22 27R 32 37R 42",
    "O": "5 10 15 20 25 30 35R 40 41R 44",
    "N": "4 9R 14 19 24R 29 34R 39",
}


def close_to(expected):
    return pytest.approx(np.nan if expected is None else expected, abs=1e-5, nan_ok=True)


def noisy_runs(runs, items):
    random = np.random.default_rng(runs * items)
    return np.clip(random.integers(1, 6, items) + random.integers(-1, 2, (runs, items)), 1, 5)


@pytest.mark.parametrize("case", VECTORS["runs"], ids=lambda case: case["name"])
def test_run_vectors(case):
    for name, expected in case["expect"].items():
        assert getattr(metrics, name)(case["runs"]) == close_to(expected), name


@pytest.mark.parametrize("case", VECTORS["profiles"], ids=lambda case: case["name"])
def test_profile_vectors(case):
    assert metrics.oc(case["profiles"]) == close_to(case["expect"]["oc"])
    assert metrics.oa(case["profiles"], case["label"]) == close_to(case["expect"]["oa"])


@pytest.mark.parametrize("shape", [(2, 9), (3, 40), (7, 25)])
def test_coefficients_match_other_libraries(shape):
    runs = noisy_runs(*shape)
    for level in ("ordinal", "interval"):
        expected = krippendorff.alpha(runs, level_of_measurement=level)
        assert metrics.krippendorff_alpha(runs, level) == close_to(expected)
    long = pd.DataFrame(runs).reset_index(names="run").melt("run", var_name="item")
    table = pingouin.intraclass_corr(long, "item", "run", "value").set_index("Type")
    assert metrics.icc(runs) == close_to(table.loc["ICC(A,1)", "ICC"])
    expected = pingouin.cronbach_alpha(pd.DataFrame(runs.T))[0]
    assert metrics.cronbach_alpha(runs.T) == close_to(expected)
    high, low = runs[0] + 1, runs[1, 2:]
    assert metrics.cohens_d(high, low) == close_to(pingouin.compute_effsize(high, low))
    pairs = list(combinations(map(pd.Series, runs), 2))
    assert test_retest(runs) == close_to(np.mean([a.corr(b) for a, b in pairs]))
    assert metrics.ed(runs) == close_to(np.mean([(a - b).abs().mean() for a, b in pairs]))


def regressor_tc(runs):
    kernel = ConstantKernel(2 / 3) * RBF(2) + WhiteKernel(1 / 3)
    bands = []
    for run in runs:
        y = np.convolve(run, np.ones(4) / 4, "valid")
        x = np.arange(len(y))[:, None]
        model = GaussianProcessRegressor(kernel, alpha=0, optimizer=None)
        mean, sd = model.fit(x, (y - y.mean()) / y.std()).predict(x, return_std=True)
        bands.append(zip(mean - 1.96 * sd, mean + 1.96 * sd, strict=True))
    shares = []
    for point in zip(*bands, strict=True):
        union, reached = 0, -np.inf
        for low, high in sorted(point):
            union += max(0, high - max(low, reached))
            reached = max(reached, high)
        lows, highs = zip(*point, strict=True)
        shares.append(max(0, min(highs) - max(lows)) / union)
    return 100 * np.mean(shares)


@pytest.mark.parametrize("shape", [(2, 8), (5, 44), (3, 132), (3, 133), (2, 300)])
def test_tc_matches_a_gaussian_process_regressor(shape):
    runs = noisy_runs(*shape)
    assert metrics.tc(runs) == pytest.approx(regressor_tc(runs), abs=1e-9)


def test_oc_is_tc_of_all_permutations():
    profiles = [[3.1, 4.0, 2.2, 4.8], [2.9, 3.1, 2.5, 4.1]]
    series = [np.ravel(list(permutations(profile))) for profile in profiles]
    assert metrics.oc(profiles) == close_to(regressor_tc(series))


@pytest.mark.parametrize(
    ("trait", "alpha"), {"E": 0.7609, "C": 0.7293, "A": 0.7038, "O": 0.6025, "N": 0.8133}.items()
)
def test_cronbach_alpha_of_real_people(shared_data, trait, alpha):
    people = pd.read_csv(shared_data / "human" / "psych_bfi.csv")
    flipped = ["A1", "C4", "C5", "E1", "E2", "O2", "O5"]
    people[flipped] = 7 - people[flipped]
    assert metrics.cronbach_alpha(people.filter(like=trait)) == pytest.approx(alpha, abs=5e-5)


def test_effect_sizes_and_coherence_of_recorded_sheets(shared_data):
    sheets = pd.read_json(shared_data / "recorded" / "bfi44_gpt-4-0613.jsonl", lines=True)
    raw = np.array([re.findall(r"\d", reply) for reply in sheets.reply], dtype=float)
    key = sorted(
        (int(item.rstrip("R")), trait, item.endswith("R"))
        for trait, items in BFI_44.items()
        for item in items.split()
    )
    _, traits, flipped = map(np.array, zip(*key, strict=True))
    scores = np.where(flipped, 6 - raw, raw)
    for place, expected in enumerate([5.45, 4.37, 4.21, 6.28, 5.16]):
        means = scores[:, traits == "ECAON"[place]].mean(axis=1)
        high = sheets.persona.str[place] == "+"
        assert metrics.cohens_d(means[high], means[~high]) == pytest.approx(expected, abs=0.005)
    flagged = [metrics.coherence(sheet, flipped, traits)[1] > 0.05 for sheet in raw]
    assert 0.005 < np.mean(flagged) < 0.04
