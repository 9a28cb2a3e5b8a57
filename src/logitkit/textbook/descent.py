"""Batch gradient descent: step downhill, by the slope of the cost over all rows.

theta := theta - rate * gradient of J
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from logitkit.solvers import Point
from logitkit.textbook.cost import Cost
from logitkit.textbook.record import record_rates
from logitkit.textbook.trace import Method


def _descend(J: Cost, rate: float) -> Iterator[Point]:
    point = J.start
    while True:
        point = J(point.theta - rate * point.gradient)
        yield point


def gradient_descent(
    X: Any,
    y: Any,
    *,
    rate: float | Iterable[float] = 0.1,
    steps: int = 500,
    tol: float | None = None,
    penalty: float = 0.0,
    standardize: bool = False,
    event: Any = None,
) -> Any:
    """Descend from zero. Gives a `Trace`, or a `Sweep` of them for a list of rates.

    Args:
        X, y: Features and labels, or a formula and its data, as for `lk.fit`. A vector is one feature.
        rate: What the gradient is multiplied by to make a step.
        steps: How many steps to take.
        tol: Stop sooner, once a step changes the cost by less than this.
        penalty: Adds `penalty / (2m)` times the sum of squared coefficients, but for the intercept.
        standardize: Work on columns of mean 0 and variance 1. Results are still in the data's units.
        event: The label whose probability is modelled.
    """
    J = Cost(X, y, penalty, standardize, event)
    return record_rates(Method.DESCENT, J, partial(_descend, J), rate, steps, tol)
