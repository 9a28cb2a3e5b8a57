"""Every kind of storage gives NumPy's products."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from logitkit.matrix import Coded, from_array, from_columns
from logitkit.matrix.dense import Dense


def table(X, rng):
    rows = len(X)
    plain, scaled, values = rng.integers(-1, 3, rows), rng.integers(-1, 2, rows), rng.normal(size=rows)
    parts = [Coded(plain, 3), *X.T, Coded(scaled, 2, values if rows % 2 else None)]
    last = (scaled[:, None] == range(2)) * (values[:, None] if rows % 2 else 1)
    return from_columns(parts, rows), np.column_stack([plain[:, None] == range(3), X, last])


def sparse(X, rng):
    X = X * (rng.random(X.shape) < 0.3)
    return from_array(sp.csc_array(X)), X


KINDS = {
    "dense": lambda X, rng: (Dense(X), X),
    "sliced": lambda X, rng: (Dense(np.tile(X, 2)[:, : X.shape[1]]), X),
    "sparse": sparse,
    "table": table,
}


@pytest.mark.parametrize("kind", KINDS)
@given(
    rows=st.integers(1, 450),
    columns=st.integers(1, 30),
    classes=st.sampled_from([3, 6, 25]),
    seed=st.integers(0, 99),
)
def test_products(kind, rows, columns, classes, seed):
    rng = np.random.default_rng(seed)
    matrix, X = KINDS[kind](rng.normal(size=(rows, columns)), rng)
    center = np.zeros(X.shape[1])
    places, first = matrix.numbers(np.array([0]))
    center[places] = first[0] + 1
    chosen = rng.integers(rows, size=rows + 3)
    matrix = pickle.loads(pickle.dumps(matrix.centered(center).take(chosen).rows(1, rows + 2)))
    A = np.column_stack([np.ones(rows + 1), X[chosen[1:-1]] - center])
    size, h = A.shape[1], rng.random(len(A))

    for shape in ((), (classes,)):
        coef, r, out = (
            rng.normal(size=(size, *shape)),
            rng.normal(size=(len(A), *shape)),
            np.ones((size, *shape)),
        )
        np.testing.assert_allclose(matrix.times(coef), A @ coef, atol=1e-11)
        matrix.add_transposed(r, out)
        np.testing.assert_allclose(out, 1 + A.T @ r, atol=1e-10)
    out, squares, half = np.ones(size), np.ones(size), np.ones((size, size))
    matrix.add_transposed(h, out, h, squares)
    matrix.add_half_gram(h, half)
    np.testing.assert_allclose([out, squares], [1 + h @ A, 1 + h @ A**2], atol=1e-9)
    groups, sums, square = rng.integers(5, size=len(A)), np.ones((5, size)), half + half.T
    matrix.add_by_group(h, groups, sums)
    np.testing.assert_allclose(sums, 1 + ((groups[:, None] == range(5)).T * h) @ A, atol=1e-9)
    np.testing.assert_allclose(matrix.quadratic_forms(square), ((A @ square) * A).sum(axis=1), rtol=1e-9)
    kept = np.flatnonzero(rng.random(size - 1) < 0.5)
    np.testing.assert_allclose(
        matrix.columns(kept).times(np.ones(len(kept) + 1)), 1 + A[:, kept + 1].sum(1), atol=1e-9
    )
    np.testing.assert_allclose(half + half.T, 2 + (A.T * h) @ A, atol=1e-9)
    np.testing.assert_allclose(matrix.compressed().toarray(), A[:, 1:], atol=1e-14)
    edges, places, values = matrix.by_column(kept)
    places = np.tile(np.arange(len(A)), len(kept)) if places is None else places
    copy = sp.csc_array((values, places, edges), (len(A), len(kept)))
    np.testing.assert_allclose(copy.toarray(), A[:, kept + 1], atol=1e-14)
