"""Profile intervals and Firth's estimates, against a general-purpose minimiser."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2

import oracle
from logitkit.engine import solve
from logitkit.matrix import from_array
from logitkit.sources import Memory, Rows


def loss(coef, A, y, firth):
    z = A @ coef
    prior = np.linalg.slogdet((A.T * expit(z) * expit(-z)) @ A)[1] / 2 if firth else 0
    return np.logaddexp(0, (1 - 2 * y) * z).sum() - prior


@pytest.mark.parametrize("firth", [False, True])
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), rows=st.integers(25, 80), strength=st.sampled_from([1, 3]))
def test_each_end_is_where_the_best_fit_has_risen_by_the_critical_value(firth, seed, rows, strength):
    X, y = oracle.simulate(rows, 2, seed=seed, strength=strength)
    X += 3
    solution = solve(Memory(Rows(from_array(X), y)), 2, ["a", "b"], firth=firth, covariance=True)
    if solution.infinite.any():
        return
    A = np.column_stack([np.ones(rows), X])
    best = loss(solution.coef, A, y, firth)
    assert minimize(loss, solution.coef, (A, y, firth)).fun > best - 1e-9
    for (_, j), end in np.ndenumerate(solution.peak.profile(0.9)):
        start = solution.coef + (end - solution.coef[j]) * solution.covariance[j] / solution.covariance[j, j]
        held = minimize(
            lambda rest, j=j, end=end: loss(np.insert(rest, j, end), A, y, firth), np.delete(start, j)
        )
        assert 2 * (held.fun - best) == pytest.approx(chi2.ppf(0.9, 1), abs=1e-5)


@given(seed=st.integers(0, 10**6), rows=st.integers(6, 40), scale=st.sampled_from([1e-6, 1, 1e6]))
def test_firth_converges_under_complete_separation(seed, rows, scale):
    X = np.random.default_rng(seed).standard_cauchy((rows, 3))
    y = (X[:, 0] > np.median(X[:, 0])).astype(int)
    solution = solve(Memory(Rows(from_array(X * scale), y)), 2, ["a", "b", "c"], firth=True)
    assert solution.warnings == []
    A = np.column_stack([np.ones(rows), X])
    p = expit(solution.coef[0] + X * scale @ solution.coef[1:])
    leverage = (np.linalg.qr((A.T * np.sqrt(p * (1 - p))).T)[0] ** 2).sum(axis=1)
    np.testing.assert_allclose(A.T @ (y - p + leverage * (0.5 - p)) / np.abs(A).max(axis=0), 0, atol=1e-6)
