"""Separation and aliasing, against a linear programme and against fits of the rows that remain."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.optimize import linprog

import logitkit as lk
import oracle


def separated_pairs(X, y, classes):
    """The margins of each row over each rival class, and which of them some direction makes positive."""
    A, eye = np.column_stack([np.ones(len(y)), X]), np.eye(classes)[:, 1:]
    margins = np.array(
        [
            np.kron(eye[own] - eye[k], a)
            for a, own in zip(A, y, strict=True)
            for k in range(classes)
            if k != own
        ]
    )
    rows, size = margins.shape
    bounds = [(None, None)] * size + [(0, 1)] * rows
    answer = linprog(
        np.append(np.zeros(size), -np.ones(rows)),
        np.hstack([-margins, np.eye(rows)]),
        np.zeros(rows),
        bounds=bounds,
    )
    return margins, answer.x[size:] > 0.5


def fit_quietly(*args, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lk.SeparationWarning)
        return lk.fit(*args, **options)


@settings(max_examples=400)
@given(
    seed=st.integers(0, 10**6), rows=st.integers(8, 60), columns=st.integers(1, 6), classes=st.integers(2, 3)
)
def test_the_infinite_estimates_are_those_that_a_linear_programme_finds(seed, rows, columns, classes):
    rng = np.random.default_rng(seed)
    X, y = oracle.simulate(rows, columns, classes, seed, strength=rng.choice([1, 3, 10]))
    X = np.where(rng.random(columns) < 0.5, X > 1, X.round(rng.integers(3)))
    if len(set(y)) < classes or np.linalg.matrix_rank(np.column_stack([np.ones(rows), X])) <= columns:
        return
    margins, separated = separated_pairs(X, y, classes)
    loose = np.abs(null_space(np.vstack([margins[~separated], 0 * margins[:1]]))).sum(axis=1) > 1e-8
    table = fit_quietly(X * 10.0 ** rng.integers(-3, 4, columns), y).table()
    np.testing.assert_array_equal(np.isinf(table["estimate"]), loose)
    np.testing.assert_array_equal(table["p_value"].isna(), loose)


@pytest.mark.parametrize("rows", [300, 60_000])
@pytest.mark.parametrize("level", ["a", "z"])
def test_the_other_estimates_are_those_of_the_remaining_rows(rows, level):
    X, y = oracle.simulate(rows, 2)
    data = pd.DataFrame({"y": y, "u": X[:, 0], "v": X[:, 1], "g": np.resize(["m", "n"], rows)})
    data.loc[7:9, ["y", "g"]] = 0, level
    with pytest.warns(lk.SeparationWarning, match="3 rows") as caught:
        table = lk.fit("y ~ u + v + g", data).table()
    assert caught[0].message.columns == (["g[T.z]"] if level == "z" else ["g[T.m]", "g[T.n]"])
    assert table["estimate"].iloc[-1] == (-np.inf if level == "z" else np.inf)
    rest = lk.fit("y ~ u + v + g", data[data["g"] != level]).table()
    np.testing.assert_allclose(table.loc[["u", "v"]], rest.loc[["u", "v"]], rtol=1e-7)


def test_a_level_whose_only_row_was_already_certain_is_still_separated():
    X, y = oracle.simulate(500, 1, strength=3)
    X = np.column_stack([X, np.arange(500) == 0])
    X[0, 0], y[0] = 900 * np.sign(oracle.newton(X[:, :1], y)[1]), 1
    with pytest.warns(lk.SeparationWarning) as caught:
        assert lk.fit(X, y).table()["estimate"].iloc[-1] == np.inf
    assert caught[0].message.columns == ["x1"]


def test_a_large_estimator_fit_names_a_separating_flag():
    X, y = oracle.simulate(100_000, 20)
    X[:, 5] = 0
    X[np.flatnonzero(y)[:40], 5] = 1
    with pytest.warns(lk.SeparationWarning) as caught:
        model = lk.LogisticRegression(C=np.inf).fit(X, y)
    assert caught[0].message.columns == ["x5"]
    np.testing.assert_allclose(model.predict_proba(X[X[:, 5] == 1])[:, 1], 1.0)


def test_wide_sparse_data_is_completely_separated():
    X = sp.random_array((200, 20_000), density=0.01, random_state=0, format="csr")
    with pytest.warns(lk.LogitkitWarning) as caught:
        model = lk.LogisticRegression(C=np.inf).fit(X, np.arange(200) % 2)
    assert {warning.category for warning in caught} == {lk.SeparationWarning, lk.CollinearityWarning}
    assert model.score(X, np.arange(200) % 2) == 1


@pytest.mark.parametrize("rows", [200, 50_000])
@pytest.mark.parametrize("classes", [2, 3])
def test_later_columns_are_the_ones_dropped(rows, classes):
    X, y = oracle.simulate(rows, 70, classes, strength=0.3)
    X = X[:, : 70 if rows > 200 else 5] + 1e6
    extra = np.column_stack([X[:, 0] - 3 * X[:, 1], np.where(y, 0.1 + 0.2, 0.3), np.zeros(rows)])
    with pytest.warns(lk.CollinearityWarning) as caught:
        table = lk.fit(np.hstack([X, extra]), y).table()
    assert caught[0].message.columns == [f"x{X.shape[1] + k}" for k in range(3)]
    np.testing.assert_allclose(table.dropna()["statistic"], lk.fit(X, y).table()["statistic"], atol=1e-6)
