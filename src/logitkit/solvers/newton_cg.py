"""Newton's method without the Hessian: each step is found by conjugate gradients, from products with it.

For problems too wide to factorise.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy

from logitkit.solvers.line_search import line_search
from logitkit.solvers.objective import Goal, Objective, Operator, Point, Result, Status, steady

_CONFIRM = 1e-3  # of the squared residual


class Curvature(NamedTuple):
    times: Operator  # the Hessian's product with a vector
    precondition: Operator
    diagonal: np.ndarray


def newton_cg(
    objective: Objective, point: Point, goal: Goal, curve: Callable[[np.ndarray], Curvature]
) -> Result:
    """Minimise from `point`. `goal.max_steps` counts products with the Hessian."""
    earlier, budget, gap = None, goal.max_steps, point.value
    steps, rough, was_near = 0, False, False
    while True:
        curvature = curve(point.theta)
        accuracy = min(0.3, max((gap / point.value) ** 0.25, 0.1)) if point.value else 0.3
        step, products = conjugate_gradients(curvature, -point.gradient, accuracy, goal.gap(point), budget)
        budget -= products + 1
        gap = -0.5 * float(point.gradient @ step)
        calm = steady(earlier, curvature.diagonal)
        near = budget > 0 and gap <= goal.gap(point)
        if goal.drift and (point.value <= goal.drift or (gap <= goal.drift and not calm)):
            return Result(point, step, Status.DRIFTING, steps)
        if not (found := line_search(objective.at, point, step)):
            return Result(point, np.zeros_like(step), Status.CONVERGED if near else Status.STOPPED, steps)
        if (near and calm and found.trials == 1 and (was_near or not rough)) or budget <= 0:
            return Result(
                found.point, np.zeros_like(step), Status.CONVERGED if near else Status.STOPPED, steps + 1
            )
        # Where steps have overshot, small and large gaps alternate, so one small gap is not believed.
        rough, was_near = rough or found.trials > 2, gap <= 100 * goal.gap(point)
        point, earlier, steps = found.point, curvature.diagonal, steps + 1


def conjugate_gradients(
    curvature: Curvature, b: np.ndarray, accuracy: float, enough: float, limit: int
) -> tuple[np.ndarray, int]:
    """Solve H x = b until the residual falls to `accuracy` of its size, or promises far less than `enough`.

    Gives x and the products used.
    """
    x, residual = np.zeros_like(b), b.copy()
    direction = curvature.precondition(residual)
    size = float(residual @ direction)
    first, gain = size, 0.0
    for products in range(limit):
        # A gain this small would end the fit, so first make sure that stiff directions hide no more.
        share = _CONFIRM if gain <= enough else max(accuracy**2, min(0.1, 0.03 * enough / gain))
        if size <= share * first:
            return x, products
        curved = curvature.times(direction)
        bend = float(direction @ curved)
        if not 0 < bend < math.inf:
            return (x if products else direction), products + 1
        gain += 0.5 * size * size / bend
        x, residual = daxpy(direction, x, a=size / bend), daxpy(curved, residual, a=-size / bend)
        turned = curvature.precondition(residual)
        size, earlier = float(residual @ turned), size
        direction = daxpy(direction, turned, a=size / earlier)
    return x, limit
