"""An epoch of stochastic gradient descent, on a C-ordered array or on CSR's (indptr, indices, data)."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from logitkit.kernels.jit import helper, kernel
from logitkit.kernels.losses import exp, sigmoids
from logitkit.kernels.sparse import prefetch

_AHEAD = 8  # rows; shuffled ones lie where the processor cannot foresee
_LINE = 64  # bytes in a cache line
_INLINE: Any = {"forceinline": True, "fastmath": {"reassoc", "contract", "nsz"}}


def _dot(X: Any, i: int, w: np.ndarray, k: int) -> float:
    """X[i] . w[k]"""
    raise NotImplementedError("only kernels call this")


def _add(X: Any, i: int, factor: float, w: np.ndarray, k: int) -> None:
    """w[k] += factor * X[i]"""
    raise NotImplementedError("only kernels call this")


def _fetch(X: Any, soon: int, later: int) -> None:
    """Start to read two rows that are yet to come."""
    raise NotImplementedError("only kernels call this")


@overload(_dot, jit_options=_INLINE)
def _dot_by_type(X: Any, i: Any, w: Any, k: Any) -> Any:
    def dense(X: Any, i: Any, w: Any, k: Any) -> Any:
        total = 0.0
        for j in range(X.shape[1]):
            total += X[np.uintp(i), j] * w[np.uintp(k), j]
        return total

    def sparse(X: Any, i: Any, w: Any, k: Any) -> Any:
        total = 0.0
        for at in range(np.uintp(X[0][i]), np.uintp(X[0][i + 1])):
            total += X[2][at] * w[np.uintp(k), np.uintp(X[1][at])]
        return total

    return dense if isinstance(X, types.Array) else sparse


@overload(_add, jit_options=_INLINE)
def _add_by_type(X: Any, i: Any, factor: Any, w: Any, k: Any) -> Any:
    def dense(X: Any, i: Any, factor: Any, w: Any, k: Any) -> Any:
        for j in range(X.shape[1]):
            w[np.uintp(k), j] += factor * X[np.uintp(i), j]

    def sparse(X: Any, i: Any, factor: Any, w: Any, k: Any) -> Any:
        for at in range(np.uintp(X[0][i]), np.uintp(X[0][i + 1])):
            w[np.uintp(k), np.uintp(X[1][at])] += factor * X[2][at]

    return dense if isinstance(X, types.Array) else sparse


@helper
def _fetch_span(values: np.ndarray, start: int, stop: int) -> None:
    """A span's first lines. The processor follows a longer one by itself."""
    step = _LINE // values.itemsize
    at, stop = start, min(stop, start + 16 * step)
    while at < stop:
        prefetch(values, at)
        at += step
    prefetch(values, stop - 1)


@overload(_fetch, jit_options=_INLINE)
def _fetch_by_type(X: Any, soon: Any, later: Any) -> Any:
    def dense(X: Any, soon: Any, later: Any) -> Any:
        _fetch_span(X, soon * X.shape[1], (soon + 1) * X.shape[1])

    def sparse(X: Any, soon: Any, later: Any) -> Any:
        prefetch(X[0], later)
        start, stop = np.intp(X[0][soon]), np.intp(X[0][soon + 1])
        _fetch_span(X[1], start, stop)
        _fetch_span(X[2], start, stop)

    return dense if isinstance(X, types.Array) else sparse


@helper
def _to_errors(z: np.ndarray, row: int, label: int) -> None:
    """Turn a row of linear predictors into probabilities less outcomes."""
    outputs = z.shape[1]
    if outputs == 1:
        z[row, 0] = sigmoids(z[row, 0])[0] - label
        return
    top, total = -np.inf, 0.0
    for k in range(outputs):
        top = max(top, z[row, k])
    for k in range(outputs):
        z[row, k] = exp(z[row, k] - top)
        total += z[row, k]
    for k in range(outputs):
        z[row, k] = z[row, k] / total - (k == label)


@kernel
def shuffle(order: np.ndarray, uniform: np.ndarray) -> None:
    """Fisher and Yates's shuffle, given a number in [0, 1) for each place."""
    for i in range(1, len(order)):
        j = np.uintp(uniform[i] * (i + 1))
        order[i], order[j] = order[j], order[i]


@kernel
def epoch(
    X: Any,
    y: np.ndarray,
    order: np.ndarray,
    errors: np.ndarray,
    rate: float,
    shrink: float,
    intercept: bool,
    b: np.ndarray,
    w: np.ndarray,
) -> None:
    """Update intercepts `b` and slopes `w`, a row for each output. `errors` is room for one batch.

    The slopes stand for `scale * w`, so that the penalty's `shrink` need not visit every column.
    """
    rows, (batch, outputs) = len(order), errors.shape
    scale = 1.0
    for first in range(0, rows, batch):
        count = min(batch, rows - first)
        for n in range(count):
            at = first + n
            soon = order[min(at + _AHEAD, rows - 1)]
            _fetch(X, soon, order[min(at + 2 * _AHEAD, rows - 1)])
            prefetch(y, soon)
            for k in range(outputs):
                errors[n, k] = b[k] + scale * _dot(X, order[at], w, k)
            _to_errors(errors, n, y[order[at]])
        scale *= shrink
        if not 1e-100 < abs(scale) < 1e100:
            _multiply(w, scale)
            scale = 1.0
        step = -rate / count
        for n in range(count):
            for k in range(outputs):
                _add(X, order[first + n], errors[n, k] * (step / scale), w, k)
                if intercept:
                    b[k] += errors[n, k] * step
    _multiply(w, scale)


@helper
def _multiply(w: np.ndarray, factor: float) -> None:
    for k in range(w.shape[0]):
        for j in range(w.shape[1]):
            w[k, j] *= factor
