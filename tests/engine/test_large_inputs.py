"""Samples and rough Hessians may speed a fit up, but must never change where it ends."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.special import expit
from sklearn import linear_model

import logitkit as lk
import oracle

ROWS, COLUMNS = 100_000, 12


def sorted_by_label(X, y):
    order = y.argsort()
    return X[order], y[order]


def rare_flag(X, y):
    X[:, 3] = 0
    X[5000:5040, 3], y[5000:5040] = 1, np.arange(40) < 35
    return X, y


def rare_events(X, y):
    return X, (X[:, 0] + np.random.default_rng(0).logistic(size=len(y)) > 8).astype(int)


def outlier(size, cells, label):
    def spoil(X, y):
        X[77_001, cells] *= size
        y[77_001] = label
        return X, y

    return spoil


def odd_units(X, y):
    return (X + 50) * 10.0 ** np.linspace(-8, 8, X.shape[1]), y


SPOILERS = {"sorted": sorted_by_label, "flag": rare_flag, "rare": rare_events, "units": odd_units} | {
    f"{name}-{size:g}-{label}": outlier(size, cells, label)
    for name, cells, sizes in (("cell", 2, (1e4, 1e9, 1e15)), ("row", slice(None), (1e4, 1e8)))
    for size in sizes
    for label in (0, 1)
}


@pytest.mark.parametrize("C", [1.0, np.inf])
@pytest.mark.parametrize("spoil", SPOILERS)
def test_awkward_rows_reach_the_optimum(spoil, C):
    X, y = SPOILERS[spoil](*oracle.simulate(ROWS, COLUMNS, strength=1.5))
    model, best = lk.LogisticRegression(C=C).fit(X, y), oracle.newton(X, y, C)
    usual = np.arange(ROWS) != 77_001
    np.testing.assert_allclose(
        model.predict_proba(X)[usual, 1], expit(X[usual] @ best[1:] + best[0]), atol=3e-4
    )
    found = oracle.objective(model, X, y, C)
    model.intercept_, model.coef_ = best[:1], best[None, 1:]
    assert found <= oracle.objective(model, X, y, C) * (1 + 2e-8)


@pytest.mark.parametrize("spoil", ["flag", "cell-1e+09-0", "cell-1e+09-1", "row-1e+08-0", "row-1e+08-1"])
def test_awkward_rows_give_the_exact_table(spoil):
    X, y = SPOILERS[spoil](*oracle.simulate(ROWS, COLUMNS, strength=1.5))
    np.testing.assert_allclose(lk.fit(X, y).table()["estimate"], oracle.newton(X, y), rtol=1e-6, atol=1e-8)


def words(rows, columns, classes, seed=0):
    rng = np.random.default_rng(seed)
    places = np.minimum(rng.zipf(1.3, (rows, 12)) - 1, rng.integers(columns, size=(rows, 12)))
    X = sp.csr_array(
        (np.ones(places.size), places.ravel(), np.arange(0, places.size + 1, 12)), (rows, columns)
    )
    return X, np.argmax(X @ rng.normal(0, 0.5, (columns, classes)) + rng.gumbel(size=(rows, classes)), axis=1)


def cross_posted(rows, columns, classes):
    """One text in ten repeats another, under a label of its own."""
    X, y = words(rows, columns, classes)
    return X[np.arange(rows) % (rows - rows // 10)], y


SHAPES = {
    "class-blocks": lambda: oracle.simulate(3000, 100, classes=8, strength=4),
    "many-classes": lambda: oracle.simulate(3000, 10, classes=40, strength=3),
    "wide-dense": lambda: oracle.simulate(60, 3000),
    "wide-dense-classes": lambda: oracle.simulate(60, 3000, classes=3),
    "sketch": lambda: oracle.simulate(900, 1200, strength=3),
    "sketch-classes": lambda: oracle.simulate(700, 1200, classes=12, strength=3),
    "dual": lambda: words(1000, 20_000, 2),
    "dual-classes": lambda: words(500, 4000, 9),
    "dual-stalls": lambda: cross_posted(1000, 20_000, 2),
    "dual-classes-stall": lambda: cross_posted(300, 4000, 5),
    "square": lambda: cross_posted(1200, 2500, 4),
    "sparse": lambda: words(12_000, 9000, 2),
    "sparse-classes": lambda: words(1500, 3000, 12),
}


@pytest.mark.parametrize("C", [1e-3, 1.0, 100.0])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_solver_closes_the_duality_gap(shape, C):
    X, y = SHAPES[shape]()
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    model = lk.LogisticRegression(C=C).fit(X, y, weights)
    tight = lk.LogisticRegression(C=C, tol=1e-7).fit(X, y, weights)
    assert oracle.ridge_gap(tight, X, y, C, weights) < 1e-8
    assert oracle.objective(model, X, y, C, weights) < oracle.objective(tight, X, y, C, weights) * (1 + 3e-7)


@pytest.mark.parametrize("classes", [2, 6])
def test_conflicting_repeats_under_a_weak_penalty_reach_the_optimum(classes):
    X, y = cross_posted(200, 9000, classes)
    model = lk.LogisticRegression(C=1e4).fit(X, y)
    peer = linear_model.LogisticRegression(C=1e4, solver="newton-cg", tol=1e-11, max_iter=1000).fit(X, y)
    assert oracle.objective(model, X, y, 1e4) < oracle.objective(peer, X, y, 1e4) * (1 + 1e-7)


def test_a_ridge_path_of_many_classes_matches_fits_from_scratch():
    X, y = words(400, 4000, 7)
    path = lk.path(X, y, l1_ratio=0.0, penalties=[3.0, 1.0, 0.3, 0.1])
    alone = lk.fit(X, y, penalty=0.1).model.coef
    np.testing.assert_allclose(path.coefficients[0.1], alone.T.ravel(), atol=5e-3)


LAYOUTS = {
    "rows": lambda X: X,
    "columns": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "slice": lambda X: X[:, :-1],
    "integers": lambda X: (10 * X).astype(np.int16),
    "frame": pd.DataFrame,
    "frame-of-rows": lambda X: pd.DataFrame(X, copy=False),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_fit_needs_under_a_quarter_of_the_data_in_extra_memory(layout):
    X, y = oracle.simulate(400_000, 50)
    X = LAYOUTS[layout](X)
    lk.LogisticRegression().fit(X, y)  # compile first
    tracemalloc.start()
    try:
        lk.LogisticRegression().fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < np.asarray(X).nbytes / 4


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("seed", range(4))
def test_a_wild_row_does_not_stop_a_fit_of_many_classes_short(seed, l1_ratio):
    X, y = oracle.simulate(2000, 40, classes=7, seed=seed, strength=3)
    X[5, seed] = 1e7
    fits = [lk.LogisticRegression(l1_ratio=l1_ratio, tol=tol).fit(X, y) for tol in (1e-4, 1e-7)]
    np.testing.assert_allclose(fits[0].predict_proba(X[6:]), fits[1].predict_proba(X[6:]), atol=3e-3)


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("size", [1e4, 1e7])
def test_a_wild_row_does_not_spoil_a_wide_fit(size, label):
    X, y = oracle.simulate(100, 3000)
    X[5] *= size
    y[5] = label
    basis = np.linalg.qr(X.T)[0]  # a ridge fit lies in the rows' span, where exact Newton can follow it
    wide, narrow = lk.LogisticRegression().fit(X, y), lk.LogisticRegression(tol=1e-7).fit(X @ basis, y)
    assert oracle.objective(wide, X, y, 1.0) < oracle.objective(narrow, X @ basis, y, 1.0) * (1 + 1e-6)
