"""From coefficients to probabilities."""

from functools import partial

import numpy as np

from logitkit.kernels import losses
from logitkit.kernels.threads import parallel_map, serial_blas, thread_count
from logitkit.matrix import Matrix


def linear_predictor(X: Matrix, coef: np.ndarray) -> np.ndarray:
    """Log-odds for each row, or one score for each row and class. `coef[0]` is the intercept."""
    coef = np.ascontiguousarray(coef, np.float64)
    rows, length = X.shape[0], X.block_rows
    if rows <= length:
        return X.times(coef)
    z = np.empty((rows, *coef.shape[1:]))
    with serial_blas:
        parallel_map(partial(_fill, X, coef, z), np.array_split(np.arange(0, rows, length), thread_count()))
    return z


def _fill(X: Matrix, coef: np.ndarray, z: np.ndarray, starts: np.ndarray) -> None:
    for start in starts.tolist():
        stop = min(start + X.block_rows, len(z))
        z[start:stop] = X.rows(start, stop).times(coef)


def probabilities(z: np.ndarray) -> np.ndarray:
    """The sigmoid of a vector, or the softmax of each row of a matrix."""
    out = np.empty(z.shape)
    if z.ndim == 1:
        losses.sigmoid(np.ascontiguousarray(z, np.float64), out)
    else:
        losses.softmax(np.array(z, np.float64, order="C"), out)
    return out
