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
    if not len(point.theta):
        return Result(point, point.theta, Status.CONVERGED, 0)
    evaluate = partial(objective.at, hessian=True)
    earlier, earlier_gap, shortfall = None, math.inf, 0.0
    for steps in range(goal.max_steps + 1):
        assert point.hessian is not None
        factor = Cholesky(point.hessian)
        step = factor.solve(-point.gradient)
        gap = -0.5 * float(point.gradient.dot(step))
        stuck = earlier_gap / 2 < gap <= _ROUNDING_FLOOR * point.value
        near = gap <= goal.gap(point) or stuck or goal.negligible(step)
        watching = goal.drift and (near or earlier_gap / 10 < gap <= goal.drift)
        if watching and earlier and not (steady(earlier.pivots, factor.pivots) and factor.independent(1e-13)):
            if gap <= goal.drift or stuck:
                return Result(point, step, Status.DRIFTING, steps)
            near = False
        if near and (goal.trusting or not gap or (earlier and _calm(earlier, factor, stuck))):
            return Result(point, step, Status.CONVERGED, steps)
        # Curvature falls as rows grow certain, so steps fall short, by a share like the gap's root.
        shortfall = min(shortfall * math.sqrt(abs(gap / earlier_gap)), 0.4)
        found = line_search(evaluate, point, step, 1 / (1 - shortfall)) if steps < goal.max_steps else None
        if found is None:
            break
        shortfall = max(1 - (1 - found.slope_left) / found.length, 0.0) / max(found.length, 1.0)
        point, earlier, earlier_gap = found.point, factor, gap
    # No step helps: either rounding hides the last of a negligible gap, or the search has failed.
    arrived = steps < goal.max_steps and gap <= max(goal.gap(point), _ROUNDING_FLOOR * point.value)
    return Result(point, step, Status.CONVERGED if arrived else Status.STOPPED, steps)


def _calm(earlier: Cholesky, factor: Cholesky, stuck: bool) -> bool:
    """Pivots show curvature that fades along a mix of parameters, until rounding swamps them."""
    swamped = stuck or factor.damped or earlier.damped
    return steady(earlier.diagonal, factor.diagonal) and (swamped or steady(earlier.pivots, factor.pivots))
