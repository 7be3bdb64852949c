"""Time TC and OC against scikit-learn's regressor, and the readers on ever longer replies.

Run with `python benchmarks/metric_speed.py`.
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from time import process_time

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from threadpoolctl import threadpool_limits

from inspect_persona.metrics import oc, tc
from inspect_persona.replies import read_battery, read_option, read_vote

KERNEL = ConstantKernel(2 / 3) * RBF(2) + WhiteKernel(1 / 3)
OPTIONS = {"A": "Very Accurate", "B": "Moderately Accurate", "C": "Moderately Inaccurate"}
READERS = {
    "read_option": partial(read_option, options=OPTIONS),
    "read_vote": partial(read_vote, choices=["Venus", "Mars", "Jupiter", "Mercury"]),
    "read_battery": partial(read_battery, options=OPTIONS, count=120),
}
SHAPES = ["It depends on the day. ", "{", '"', "\\", " ", "A ", "answer: ", '{"answer": ', "1. B\n"]


def seconds(call: Callable[[], object], number: int = 1, repeats: int = 1) -> float:
    """The best processor time per call, which other work on the machine disturbs least."""
    times = []
    for _ in range(repeats):
        start = process_time()
        for _ in range(number):
            call()
        times.append((process_time() - start) / number)
    return min(times)


def regressor_tc(runs):
    lows, highs = [], []
    for run in runs:
        y = np.convolve(run, np.ones(4) / 4, "valid")
        x = np.arange(len(y))[:, None]
        model = GaussianProcessRegressor(KERNEL, alpha=0, optimizer=None)
        mean, sd = model.fit(x, (y - y.mean()) / y.std()).predict(x, return_std=True)
        lows.append(mean - 1.96 * sd)
        highs.append(mean + 1.96 * sd)
    low, high = np.sort(lows, axis=0), np.sort(highs, axis=0)
    union = high[-1] - low[0] - np.maximum(low[1:] - high[:-1], 0).sum(axis=0)
    return 100 * np.mean(np.maximum(high[0] - low[-1], 0) / union)


def regressor_oc(profiles):
    return regressor_tc([np.ravel(list(permutations(profile))) for profile in profiles])


def time_metrics() -> None:
    random = np.random.default_rng(0)
    for name, ours, theirs, data in [
        ("TC, 3 x 120", tc, regressor_tc, random.integers(1, 6, (3, 120)).astype(float)),
        ("OC, 3 x 5", oc, regressor_oc, random.uniform(1, 5, (3, 5))),
    ]:
        np.testing.assert_allclose(ours(data), theirs(data))
        fast = seconds(partial(ours, data), number=500, repeats=7)
        slow = seconds(partial(theirs, data), number=5, repeats=7)
        print(f"{name:12} {fast * 1e6:5.0f} µs, regressor {slow * 1e3:5.1f} ms: {slow / fast:.0f}x")


def time_readers() -> None:
    for name, reply in [("read_option", "B"), ("read_vote", '{"reasoning": "x", "answer": "B"}')]:
        print(f"{name}({reply!r}): {seconds(partial(READERS[name], reply), 5000, 3) * 1e6:.1f} µs")
    print(f"\n{'ms for 100 kB / 1 MB of':28}" + "".join(f"{name:>16}" for name in READERS))
    for shape in SHAPES:
        replies = [f"x{shape * (size // len(shape))}x" for size in (100_000, 1_000_000)]
        cells = [
            " / ".join(f"{seconds(partial(read, reply)) * 1e3:.0f}" for reply in replies)
            for read in READERS.values()
        ]
        print(f"{shape!r:28}" + "".join(f"{cell:>16}" for cell in cells))


if __name__ == "__main__":
    with threadpool_limits(1):
        time_metrics()
    time_readers()
