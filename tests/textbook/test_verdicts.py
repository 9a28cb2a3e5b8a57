import json

import numpy as np
import pytest

from logitkit.textbook import gradient_descent, newton, sgd


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("classes", [2, 3])
def test_the_curvature_decides_which_rates_work(made, seed, classes):
    X, y = made(classes, seed=seed)
    A, p = np.c_[np.ones(len(X)), X], newton(X, y, penalty=1).model.predict(X).reshape(len(X), -1)
    curvatures = p[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :])
    hessian = np.einsum("ia,ikl,ib->akbl", A, curvatures, A).reshape(5 * p.shape[1], -1) / len(X)
    limit = 2 / np.linalg.eigvalsh(hessian).max()
    sweep = gradient_descent(X, y, rate=limit * np.array([1e-4, 0.5, 1.5, 1e4]), penalty=1)
    assert [trace.verdict for trace in sweep] == [
        "far from the optimum",
        "converged",
        "oscillating",
        "diverged",
    ]


def test_swings_are_seen_where_the_cost_stands_still():
    trace = gradient_descent([-1, -1, -1, 1, 1, 1] * 2, [0, 1, 0, 1, 0, 1] * 2, rate=12)
    assert np.ptp(trace.costs[-50::2]) < 1e-9
    assert trace.verdict == "oscillating"


def test_noise_is_told_from_slowness(made):
    slow, noisy = sgd(*made(), rate=[1e-5, 1])
    assert (slow.verdict, noisy.verdict) == ("far from the optimum", "oscillating")


@pytest.mark.parametrize("method", [gradient_descent, sgd])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("rate", "penalty"), [(1e6, 0), (1e306, 0), (100, 50)])
def test_diverged_runs_stay_finite_and_quiet(made, method, classes, rate, penalty):
    trace = method(*made(classes), rate=rate, penalty=penalty)
    assert trace.verdict == "diverged" and "diverged" in str(trace)
    assert json.loads(json.dumps(trace.to_dict(), allow_nan=False))["steps"] == len(trace.thetas) - 1


@pytest.mark.parametrize("method", [gradient_descent, sgd, newton])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([-2, -1, 1, 2], [0, 0, 1, 1]),
        ([0, 0, 0, 1], [0, 1, 0, 1]),
        ([-2, -2, 0, 0, 2, 2], [0, 0, 1, 1, 2, 2]),
    ],
)
def test_separated_classes_have_no_optimum(method, x, y):
    trace = method(x, y, steps=800)
    assert trace.verdict == "no optimum" and trace.optimum.theta is None
    assert newton(x, y, penalty=1).verdict == "converged"


def test_short_runs(made):
    assert {newton(*made(), steps=steps).verdict for steps in (0, 1)} == {"far from the optimum"}
    assert gradient_descent([0, 0, 1, 1], [0, 1, 0, 1], steps=0).verdict == "converged"
