"""How far to go along a descent direction of a convex function."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logitkit.solvers.objective import Point

_ROUNDING = 1e-9  # ill-conditioned predictors blur the objective by up to this share


class Found(NamedTuple):
    point: Point
    length: float
    slope_left: float  # as a share of the slope at the start
    trials: int


def line_search(
    evaluate: Callable[[np.ndarray], Point], start: Point, step: np.ndarray, length: float = 1.0
) -> Found | None:
    """A point that meets the strong Wolfe conditions, trying `length` first. None if none is lower.

    It leans on slopes, which keep their digits near the optimum where values have lost theirs.
    """
    slope = float(start.gradient.dot(step))
    if not slope < 0:
        return None
    low, high, best = (0.0, start.value, slope), None, None
    for trials in range(1, 60):
        point = evaluate(start.theta + length * step)
        new_slope = float(point.gradient.dot(step))
        lower = point.value <= start.value + _ROUNDING * abs(start.value)
        if lower and abs(new_slope) <= -0.9 * slope:
            return Found(point, length, new_slope / slope, trials)
        if lower and new_slope < 0:
            low, best = (length, point.value, new_slope), Found(point, length, new_slope / slope, trials)
        else:
            high = (length, point.value, new_slope)
        length = 4 * length if high is None else _between(low, high)
        if high is not None and not low[0] < length < high[0]:
            break
    return best and best._replace(trials=trials)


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
