"""Whether one model's columns are combinations of another's."""

import numpy as np

from logitkit.engine import linear_predictor
from logitkit.inference.estimates import row_blocks
from logitkit.matrix import Matrix
from logitkit.solvers import Cholesky

_OWN = 1e-6  # the share of a column's length that may lie outside, for rounding


def embedding(
    small: Matrix, inner: np.ndarray, big: Matrix, outer: np.ndarray, used: np.ndarray
) -> np.ndarray | None:
    """The coefficients of `big` that give each column of `small`, or None if some column has none.

    `inner` and `outer` are the places of their independent columns; `used` is 1 for rows that count.
    """
    size = big.shape[1] + 1
    if not len(inner) or not len(outer):
        return None if len(inner) else np.zeros((size, 0))
    units = np.eye(small.shape[1] + 1)[:, inner].copy()
    half, cross, squares = np.zeros((size, size)), np.zeros((size, len(inner))), np.zeros(len(inner))
    for rows, block in row_blocks(big):
        columns = small.rows(rows.start, rows.start + block.shape[0]).times(units) * used[rows, None]
        block.add_half_gram(used[rows], half)
        block.add_transposed(np.ascontiguousarray(columns), cross)
        squares += np.einsum("ij,ij->j", columns, columns)
    gram = Cholesky((half + half.T)[np.ix_(outer, outer)])
    coef = np.zeros(cross.shape)
    coef[outer] = gram.solve(cross[outer])
    # One random mix lies outside if any column does. The rows judge, since a Gram matrix loses digits.
    mix = np.random.default_rng(0).uniform(1, 2, len(inner)) / np.sqrt(squares)
    target, found = linear_predictor(small, units @ mix), coef @ mix
    for _ in range(3):
        left, pull = (target - linear_predictor(big, found)) * used, np.zeros(size)
        if np.linalg.norm(left) < _OWN:
            return coef
        big.add_transposed(left, pull)
        found[outer] += gram.solve(pull[outer])
    return None
