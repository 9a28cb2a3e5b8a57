"""A cell a billion times the usual size, such as a code for a missing value, must not end a fit early."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import expit

import logitkit as lk
import oracle


def with_wild_cells(rows, columns, classes, seed):
    rng = np.random.default_rng(seed)
    X, y = oracle.simulate(rows, columns, classes=classes, seed=seed)
    X[[0, 1], rng.choice(columns, 2, replace=False)] = 10 ** rng.uniform(6, 11) * rng.choice([-1, 1], 2)
    return X, y


@pytest.mark.parametrize(("rows", "columns"), [(300, 6), (6000, 40)])
def test_wild_cells_leave_the_other_rows_their_exact_probabilities(rows, columns):
    for seed in range(40):
        X, y = with_wild_cells(rows, columns, 2, seed)
        best = oracle.newton(X, y, 1.0)
        found = lk.LogisticRegression().fit(X, y).predict_proba(X[2:])[:, 1]
        np.testing.assert_allclose(
            found, expit(X[2:] @ best[1:] + best[0]), atol=1e-3, err_msg=f"seed {seed}"
        )


@pytest.mark.filterwarnings("ignore::logitkit.ConvergenceWarning")  # rounding can hide the last digits
def test_wild_cells_do_not_stop_a_small_lasso_of_many_classes_short():
    for seed in range(12):
        X, y = with_wild_cells(100, 16, 3, seed)
        fits = [lk.LogisticRegression(C=100, l1_ratio=0.5, tol=tol).fit(X, y) for tol in (1e-4, 1e-7)]
        np.testing.assert_allclose(fits[0].predict_proba(X[2:]), fits[1].predict_proba(X[2:]), atol=2e-3)


@pytest.mark.parametrize("seed", range(8))
def test_a_lasso_of_one_column_ignores_wild_cells_on_their_own_side(seed):
    X, y = oracle.simulate(1500, 1, seed=seed, strength=2)
    X /= 100  # so that the penalty matters
    clean = lk.LogisticRegression(l1_ratio=1).fit(X, y)
    wild = np.sign(clean.coef_) * 10 ** (7 + seed / 3)
    found = lk.LogisticRegression(l1_ratio=1).fit(np.vstack([X, wild]), np.append(y, 1))
    np.testing.assert_allclose(found.coef_, clean.coef_, rtol=1e-3)


def test_a_wild_cell_does_not_hide_behind_the_baseline_class():
    for seed in range(50):
        X, y = oracle.simulate(300, 30, classes=3, seed=seed)
        X[0, 0] = 1e11
        exact = lk.fit(X, y).predict(X[1:])
        np.testing.assert_allclose(
            lk.LogisticRegression(C=np.inf).fit(X, y).predict_proba(X[1:]), exact, atol=2e-3
        )


def test_a_wide_sparse_fit_ignores_a_wild_cell_on_its_own_side():
    rng = np.random.default_rng(0)
    X = sp.random(1500, 9000, density=0.003, random_state=rng, format="csr")
    X.data = rng.standard_normal(X.nnz)
    y = (X @ rng.standard_normal(9000) + 5 * rng.logistic(size=1500) > 0).astype(int)
    clean = lk.LogisticRegression(tol=1e-7).fit(X, y)
    for column in np.flatnonzero(clean.coef_[0, :25]):
        wild = sp.csr_array(([1e6 * np.sign(clean.coef_[0, column])], ([0], [column])), (1, 9000))
        found = lk.LogisticRegression().fit(sp.vstack([X, wild + X[[column]]]), np.append(y, 1))
        np.testing.assert_allclose(found.coef_, clean.coef_, atol=2e-3)
