from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import logitkit as lk
from logitkit.kernels.sgd import shuffle
from logitkit.textbook import columns, gradient_descent, newton, sgd

LOANS = Path(__file__).parents[2] / "examples" / "loans.csv"
METHODS = [gradient_descent, sgd, newton]


def test_descent_on_the_exams(exams):
    slow, fast, too_fast = lk.textbook.gradient_descent(*exams, rate=[0.0009, 0.0013, 0.0014], steps=500)
    assert_allclose([slow.costs[-1], fast.costs[-1]], [0.664277689, 0.663913524], atol=1e-9, rtol=0)
    assert slow.verdict == fast.verdict == "far from the optimum"
    assert too_fast.verdict == "oscillating"
    assert slow.thetas.shape == (501, 3) and not slow.thetas[0].any()


def test_newton_on_the_exams(exams):
    trace = newton(*exams, steps=7)
    assert_allclose(trace.costs[:6], [0.693147, 0.440941, 0.408892, 0.405511, 0.405447, 0.405447], atol=1e-6)
    assert_allclose(trace.thetas[-1], [-16.378743, 0.148341, 0.158908], atol=1e-6)
    assert_allclose(1 - trace.model.predict([[20, 80]]), 0.668022, atol=1e-6)
    assert trace.verdict == "converged"


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("method", "options", "tolerance"),
    [
        (gradient_descent, {"rate": 1, "steps": 600}, 1e-6),
        (sgd, {"rate": 0.05, "decay": 0.2, "steps": 1000}, 2e-3),
        (newton, {}, 1e-6),
    ],
)
def test_scaled_and_penalised_runs_reach_the_answer(made, classes, method, options, tolerance):
    X, y = made(classes)
    X = X * [1, 1000, 0.01, 5] + [0, 5e4, 1, -3]
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = LogisticRegression(C=1 / 3, solver="newton-cholesky", tol=1e-12).fit(Z, y).predict_proba(Z)
    trace = method(X, y, penalty=3, standardize=True, **options)
    assert_allclose(trace.model.predict(X), peer[:, 1] if classes == 2 else peer, atol=tolerance)
    assert_allclose(trace.model.predict(X), lk.fit(Z, y, penalty=3).predict(Z), atol=max(tolerance, 1e-4))
    slopes = (trace.thetas[-1][1:].T * X.std(axis=0)).ravel()
    assert_allclose(trace.costs[-1], log_loss(y, trace.model.predict(X)) + 3 / 400 * slopes @ slopes)
    assert trace.verdict == "converged"


@given(
    classes=st.sampled_from([2, 3]),
    batch=st.sampled_from([1, 7, 40, 99]),
    penalty=st.sampled_from([0, 2, 80, 79.99]),  # at 80 each first-epoch update wipes the slopes out
    store=st.sampled_from([np.asarray, sparse.csr_array]),
    seed=st.integers(0, 5),
)
def test_sgd_is_the_loop_in_the_book(made, classes, batch, penalty, store, seed):
    X, y = made(classes, 40)
    trace = sgd(store(X), y, rate=0.5, steps=3, batch_size=batch, decay=0.5, penalty=penalty, seed=seed)
    A, theta = np.c_[np.ones(40), X], np.zeros(trace.thetas[0].shape)
    random, order = np.random.default_rng(seed), np.arange(40)
    for epoch in range(3):
        shuffle(order, random.random(40))
        for rows in np.split(order, range(batch, 40, batch)):
            z = A[rows] @ theta
            errors = expit(z) - y[rows] if classes == 2 else softmax(z, axis=1) - np.eye(3)[y[rows]]
            gradient = A[rows].T @ errors / len(rows)
            gradient[1:] += penalty / 40 * theta[1:]
            theta -= 0.5 / (1 + 0.5 * epoch) * gradient
        assert_allclose(trace.thetas[epoch + 1], theta, atol=1e-11)


def test_every_order_is_as_likely():
    seen = []
    for uniform in np.random.default_rng(0).random((3000, 3)):
        shuffle(order := np.arange(3), uniform)
        seen.append(order)
    assert_allclose(np.unique(seen, axis=0, return_counts=True)[1], [500] * 6, atol=70)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("standardize", [False, True])
def test_storage_changes_nothing(made, method, standardize):
    X, y = made()
    expected = method(X, y, steps=4, standardize=standardize).thetas
    for other in (sparse.csc_matrix(X), pd.DataFrame(X), pl.DataFrame(X), X.tolist()):
        assert_allclose(method(other, y, steps=4, standardize=standardize).thetas, expected, atol=1e-11)
    column = method(X[:, :1], y, steps=4).thetas
    for vector in (X[:, 0], list(X[:, 0]), pd.Series(X[:, 0]), pl.Series(X[:, 0])):
        assert_array_equal(method(vector, y, steps=4).thetas, column)


@pytest.mark.parametrize("method", METHODS)
def test_categories_act_as_dummy_columns(method):
    loans = pd.read_csv(LOANS)
    X = np.c_[loans.home == "own", loans.home == "rent", loans.debt_ratio]
    trace = method("default ~ home + debt_ratio", LOANS, steps=3)
    assert_allclose(trace.thetas, method(X, loans.default, steps=3).thetas, atol=1e-11)
    assert_allclose(log_loss(loans.default, trace.model.predict(loans)), trace.costs[-1])
    assert not method("default ~ 0 + home + age", LOANS, steps=3, standardize=True).thetas[:, 0].any()


def test_large_sparse_data_is_standardised_without_filling_in(made, monkeypatch):
    X, y = made()
    X = np.c_[X, 2000 + np.arange(200) % 7, np.full(200, 0.1), np.zeros(200)]
    expected = newton(X, y, penalty=2, standardize=True)
    monkeypatch.setattr(columns, "_FITS_IN_FULL", 0)
    trace = gradient_descent(sparse.csr_array(X), y, rate=1, penalty=2, standardize=True)
    assert_allclose(trace.thetas[-1], expected.thetas[-1], atol=1e-7)


@pytest.mark.parametrize("classes", [2, 3])
def test_newton_with_a_singular_hessian_and_a_huge_offset(made, classes):
    X, y = made(classes)
    wide = np.c_[np.ones(200), X + np.array([1e7, 0, 0, 0]), 2 * X[:, 1]]
    assert_allclose(newton(wide, y).costs, newton(X, y).costs, atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_tol_stops_at_the_first_small_change(made, method):
    changes = abs(np.diff(method(*made(), steps=10**9, tol=1e-4).costs))
    assert changes[-1] < 1e-4 <= changes[:-1].min()


@pytest.mark.parametrize(
    "option",
    [{"rate": 0}, {"rate": []}, {"rate": "1"}, {"steps": 1.5}, {"tol": -1}, {"batch_size": 0}, {"seed": -1}],
)
def test_bad_options_are_named(made, option):
    with pytest.raises(lk.OptionError, match=next(iter(option))):
        sgd(*made(), **option)


@pytest.mark.parametrize("method", METHODS)
def test_bad_values_and_endless_records_are_refused(made, method):
    X, y = made()
    with pytest.raises(lk.OptionError, match="2 GB"):
        method(X, y, steps=10**9)
    X[5, 2] = np.nan
    with pytest.raises(lk.DataError, match="'x2' holds NaN at row 5"):
        method(X, y, standardize=True)
