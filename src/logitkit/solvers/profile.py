"""The ends of a profile-likelihood interval: how far c'theta can move before the fit is too much worse.

Each step moves along the valley toward the right height and back down to the valley's floor at once.
The inverse Hessian starts as the one at the optimum and learns by BFGS, so a step costs one gradient.
"""

import math

import numpy as np

from logitkit.solvers.cholesky import Cholesky
from logitkit.solvers.line_search import line_search
from logitkit.solvers.objective import Objective, Point

_ACCURACY = 1e-10  # of the rise; the last step is worked out and not evaluated


def profile_end(
    objective: Objective, best: Point, covariance: np.ndarray, c: np.ndarray, rise: float
) -> float:
    """The largest c'theta at which the objective can stay within `rise` of `best`. NaN if none is found."""
    inverse, point = covariance, best
    inside, outside = float(c @ best.theta), math.inf
    reach = math.sqrt(2 * rise * float(c @ covariance @ c))
    for steps in range(300):
        if steps % 12 == 11:  # far from the optimum, the first Hessian is no guide
            point = objective.at(point.theta, hessian=True)
            assert point.hessian is not None
            inverse = Cholesky(point.hessian).inverse()
        along, pull = inverse @ c, inverse @ point.gradient
        variance, here = float(c @ along), float(c @ point.theta)
        slope = float(c @ pull) / variance  # of the profile
        down = slope * along - pull
        depth = max(-0.5 * float(point.gradient @ down), 0.0)
        excess = point.value - depth - best.value - rise
        if depth > 0.1 * max(abs(excess), 0.05 * rise):  # too far up the valley's side to know its floor
            found = line_search(objective.at, point, down)
            if found is None:
                return math.nan
            following = found.point
        else:
            if depth < 0.01 * abs(excess):
                inside, outside = (here, outside) if excess < 0 else (inside, here)
            move = _to_height(excess, slope, variance)
            if depth <= _ACCURACY * rise + 1e-14 * abs(best.value) and abs(excess) <= 1e-5 * rise:
                return here + move
            move = min(move, 2 * (here - float(c @ best.theta)) + reach)
            if not inside - 1e-3 * reach <= here + move <= outside + 1e-3 * reach:
                move = (inside + outside) / 2 - here if outside < math.inf else reach
            following = objective.at(point.theta + down + move / variance * along)
            if not following.value < best.value + 1e3 * (rise + 1):  # over a cliff: come back from half way
                following = objective.at(point.theta + move / 8 / variance * along)
        inverse = _learn(inverse, following.theta - point.theta, following.gradient - point.gradient)
        point = following
    return math.nan


def _to_height(excess: float, slope: float, variance: float) -> float:
    """The move that takes `excess` to zero on the parabola with this slope, and curvature 1 / variance."""
    square = slope * slope - 2 * excess / variance
    return (
        -2 * excess / (slope + math.sqrt(square))
        if square > 0 and slope + math.sqrt(square)
        else -excess / (slope or 1e-300)
    )


def _learn(inverse: np.ndarray, moved: np.ndarray, change: np.ndarray) -> np.ndarray:
    product, turned = float(moved @ change), inverse @ change
    if not product > 1e-14:  # the likelihood is in natural units, so less is rounding
        return inverse
    cross = np.outer(moved, (0.5 * (1 + float(change @ turned) / product) * moved - turned) / product)
    return inverse + cross + cross.T
