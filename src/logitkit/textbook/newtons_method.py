"""Newton's method: go to the bottom of the bowl that has the cost's slope and curvature.

theta := theta - inverse of the Hessian * gradient of J
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from logitkit.engine.methods.costs import MAX_HESSIAN
from logitkit.errors import OptionError
from logitkit.solvers import Cholesky, Point
from logitkit.textbook.cost import Cost
from logitkit.textbook.record import record
from logitkit.textbook.trace import Method, Trace

_SINGULAR = 1e-13  # a direction with less than this share of the curvature has only rounding error


def _iterate(J: Cost) -> Iterator[Point]:
    point = J(J.start.theta, hessian=True)
    while True:
        assert point.hessian is not None
        point = J(point.theta - _solve(point.hessian, point.gradient), hessian=True)
        yield point


def _solve(hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Where the Hessian is singular, as when one column repeats another, take the shortest step that fits."""
    if (factor := Cholesky(hessian)).independent(100 * _SINGULAR):
        return factor.solve(gradient)
    unit = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1.0))
    inverse = np.linalg.pinv(hessian / unit / unit[:, None], _SINGULAR, hermitian=True)
    return np.asarray(inverse @ (gradient / unit) / unit)


def newton(
    X: Any,
    y: Any,
    *,
    steps: int = 10,
    tol: float | None = None,
    penalty: float = 0.0,
    standardize: bool = False,
    event: Any = None,
) -> Trace:
    """Take whole Newton steps from zero, with no line search. The options are those of `gradient_descent`."""
    # Newton takes the same path wherever a column's origin lies, and centring keeps the Hessian's digits.
    J = Cost(X, y, penalty, standardize, event, centered=True)
    if (size := len(J.start.theta)) > MAX_HESSIAN:
        raise OptionError(
            f"Newton's method on {size:,} coefficients is past the limit of {MAX_HESSIAN:,}. "
            "Use gradient descent, or lk.fit with a penalty."
        )
    return record(Method.NEWTON, J, _iterate(J), steps, tol)
