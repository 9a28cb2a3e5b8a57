"""Ridge fits with more columns than rows end at the optimum, whatever the columns' units."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import logitkit as lk
import oracle


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    classes=st.sampled_from([2, 2, 4]),
    C=st.sampled_from([1e-3, 1.0, 100.0]),
    layout=st.sampled_from([np.array, np.asfortranarray, pd.DataFrame]),
    repeats=st.booleans(),
)
def test_the_duality_gap_closes(seed, classes, C, layout, repeats):
    X, y = oracle.simulate(50, 900, classes, seed)
    if repeats:  # the rows' products are then singular
        X[25:] = X[:25]
    weights = np.random.default_rng(seed).integers(0, 4, 50) + np.isin(range(50), np.unique(y, True)[1])
    model = lk.LogisticRegression(C=C, tol=1e-7).fit(layout(X), y, weights)
    assert oracle.ridge_gap(model, X, np.unique(y, return_inverse=True)[1], C, weights) < 1e-8


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
def test_one_huge_column_does_not_drown_the_others(unit):
    X, y = oracle.simulate(40, 120)
    X[:, 7] *= unit
    best, model = oracle.newton(X, y, 1.0), lk.LogisticRegression().fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), X @ best[1:] + best[0], atol=2e-3)


def test_factors_and_standardising_carry_over():
    X, y = oracle.simulate(40, 120)
    X *= np.geomspace(0.1, 10, 120)
    fit = lk.fit(X, y, penalty=2.0, standardize=True, penalty_factors={"x0": 4})
    scale = X.std(axis=0) * np.sqrt(np.append(4, np.ones(119)))
    best = oracle.newton(X / scale, y, 0.5)
    np.testing.assert_allclose(fit.table()["estimate"], best / np.append(1, scale), rtol=1e-7, atol=1e-10)


def test_a_missing_value_is_named():
    X, y = oracle.simulate(30, 200)
    X[17, 150] = np.nan
    with pytest.raises(ValueError, match=r"x150.*row 17"):
        lk.LogisticRegression().fit(X, y)
