"""Newton's method: step to the minimum of the quadratic that matches the objective here.

It takes the fewest steps, is blind to the columns' units, and pays for a whole Hessian each time.
"""

import math
from functools import partial

from logitkit.solvers.cholesky import Cholesky
from logitkit.solvers.line_search import line_search
from logitkit.solvers.objective import Goal, Objective, Point, Result, Status, steady

_ROUNDING_FLOOR = 1e-13  # below this share of the objective, a gap that has stopped falling is noise


def newton(objective: Objective, point: Point, goal: Goal) -> Result:
    """Minimise from `point`, which holds its Hessian."""
    evaluate = partial(objective.at, hessian=True)
    if not len(point.theta):
        return Result(point, point.theta, Status.CONVERGED, 0)
    earlier, earlier_gap = None, math.inf
    for steps in range(goal.max_steps + 1):
        assert point.hessian is not None
        factor = Cholesky(point.hessian)
        step = -factor.solve(point.gradient)
        gap = -0.5 * float(point.gradient @ step)
        stuck = earlier_gap / 2 < gap <= _ROUNDING_FLOOR * point.value
        near = gap <= goal.gap(point) or stuck
        if goal.drift and (near or earlier_gap / 5 < gap <= goal.drift) and earlier is not None:
            if not (steady(earlier.pivots, factor.pivots) and factor.independent(1e-13)):
                return Result(point, step, Status.DRIFTING, steps)
        if near and (goal.trusting or (earlier is not None and steady(earlier.diagonal, factor.diagonal))):
            return Result(point, step, Status.CONVERGED, steps)
        following = line_search(evaluate, point, step) if steps < goal.max_steps else None
        if following is None:
            break
        point, earlier, earlier_gap = following, factor, gap
    # No step helps: either rounding hides the last of a negligible gap, or the search has failed.
    arrived = steps < goal.max_steps and gap <= max(goal.gap(point), _ROUNDING_FLOOR * point.value)
    return Result(point, step, Status.CONVERGED if arrived else Status.STOPPED, steps)
