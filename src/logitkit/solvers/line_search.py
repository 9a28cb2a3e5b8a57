"""How far to go along a descent direction of a convex function."""

import math
from collections.abc import Callable

import numpy as np

from logitkit.solvers.objective import Point

_ROUNDING = 1e-9  # ill-conditioned predictors blur the objective by up to this share


def line_search(evaluate: Callable[[np.ndarray], Point], start: Point, step: np.ndarray) -> Point | None:
    """A point that meets the strong Wolfe conditions, trying the whole step first. None if none is lower.

    It leans on slopes, which keep their digits near the optimum where values have lost theirs.
    """
    slope = float(start.gradient @ step)
    low, high = (0.0, start.value, slope), None
    best, length, theta = None, 1.0, start.theta + step
    for _ in range(60):
        point = evaluate(theta)
        new_slope = float(point.gradient @ step)
        lower = point.value <= start.value + _ROUNDING * abs(start.value)
        if lower and abs(new_slope) <= -0.9 * slope:
            return point
        if lower and new_slope < 0:
            low, best = (length, point.value, new_slope), point
        else:
            high = (length, point.value, new_slope)
        length = 4 * length if high is None else _between(low, high)
        if high is not None and not low[0] < length < high[0]:
            break
        theta = start.theta + length * step
    return best


def _between(low: tuple[float, float, float], high: tuple[float, float, float]) -> float:
    """The next length to try, from the (length, value, slope) on each side of the minimum."""
    (a, value_a, slope_a), (b, value_b, slope_b) = low, high
    if not (math.isfinite(value_b) and slope_a < 0 < slope_b < math.inf):
        return a + (b - a) / 10
    # The two tangents meet halfway on a parabola, and at the corner where a row's loss turns sharply.
    meeting = (value_a - value_b + slope_b * (b - a)) / (slope_b - slope_a) / (b - a)
    if abs(meeting - 0.5) < 0.15 or not 0 < meeting < 1:
        return a + (b - a) * min(max(slope_a / (slope_a - slope_b), 0.05), 0.95)
    return a + (b - a) * max(meeting, 1e-10)
