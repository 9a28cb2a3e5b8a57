"""L-BFGS on top of a rough Hessian, which is rebuilt only when that costs less than the steps it saves.

A step costs one pass over the data. The rough Hessian takes out the columns' units and correlations,
and the remembered steps correct what it gets wrong.
"""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.blas import daxpy

from logitkit.solvers.line_search import line_search
from logitkit.solvers.objective import Goal, Objective, Operator, Point, Result, Status, steady

_MISLED = 6  # trials of one line search, after which the metric is no guide


class Metric(NamedTuple):
    """A rough Hessian."""

    solve: Operator
    diagonal: np.ndarray  # to hold against the true one
    faded: Callable[[float], Operator] | None = None  # `solve`, were rows to keep this share of curvature


class Preconditioner(Protocol):
    keeps_history: bool  # whether earlier steps still know more than a fresh metric does

    @property
    def cost(self) -> float:
        """Of the next `build`, in passes."""

    @property
    def rate(self) -> float:
        """The share of the gap that a step with a fresh metric should leave."""

    def build(self, point: Point) -> Metric: ...


Pair = tuple[np.ndarray, np.ndarray, float]  # a step, the gradient's change, and their product


def quasi_newton(objective: Objective, point: Point, goal: Goal, preconditioner: Preconditioner) -> Result:
    """Minimise from `point`, which holds its Hessian's diagonal if the preconditioner needs it."""
    history: deque[Pair] = deque(maxlen=20 if len(point.theta) < 20_000 else 5)
    gaps: list[float] = []  # since the metric was built
    values: deque[float] = deque(maxlen=4)
    highest = 1.2 * point.value
    rebuild, patience, earlier = True, 0.3, None
    for steps in range(goal.max_steps + 1):
        if rebuild:
            metric, gaps, patience = preconditioner.build(point), [], 1.6 * patience
            built, boost = point.value, 1.0
            if not preconditioner.keeps_history:
                history.clear()
            point.diagonal = metric.diagonal if point.diagonal is None else point.diagonal
        # Curvature falls with the loss. Where the metric cannot follow that, the last step says by how much.
        solve = metric.faded(point.value / (built or 1.0)) if metric.faded else metric.solve
        if history and len(gaps) % 3 == 1 and not metric.faded:
            _, change, product = history[-1]
            boost = max(1.0, product / (change @ solve(change)))
        step = _direction(point.gradient, history, solve, boost)
        gap, target = -0.5 * float(point.gradient @ step), goal.gap(point)
        if goal.trusting and gap <= target / 3:
            return Result(point, step, Status.CONVERGED, steps)
        bound = gap
        if point.diagonal is not None and gap <= max(target, goal.drift):
            # A row's sharp turn can fill the history with curvature that is long gone, so ask the metric too.
            # Where that overstates the curvature of all the rows, it understates the gap as much.
            doubt = max(1.0, float((metric.diagonal / point.diagonal).max()))
            bound = doubt * max(gap, 0.25 * float(point.gradient @ metric.solve(point.gradient)))
            calm = steady(earlier, point.diagonal)
            if bound <= target and ((calm and goal.settled(gap / target, step)) or not bound):
                return Result(point, np.zeros_like(step), Status.CONVERGED, steps)
            if bound <= goal.drift and earlier is not None and not calm:
                return Result(point, step, Status.DRIFTING, steps)
        if goal.drift and point.value <= goal.drift:
            return Result(point, step, Status.DRIFTING, steps)
        gaps.append(min([gap, *gaps[-1:]]) if metric.faded else gap)  # overshoots are no setback
        rate = _recent_rate(gaps)
        rebuild = len(gaps) >= patience * preconditioner.cost and _worth_rebuilding(
            gap, target, rate, preconditioner
        )
        rebuild |= bound > max(300 * gap, 30 * target)
        if point.diagonal is not None:
            earlier, earlier_value = point.diagonal, point.value
        # The diagonal costs extra, so it is asked for only to build on, and to confirm the end: on the last
        # two steps, unless the last one known is recent enough to compare with.
        ahead = 1 if point.value > 0.99 * earlier_value else 2
        wanted = rebuild or (not goal.trusting and gap * min(rate or 0.01, 0.5) ** ahead <= 1.5 * target)
        # A diagonal misses a few stiff directions. Overshooting along one teaches more than backing up would.
        values.append(point.value)
        ceiling = min(max(values) + gaps[0] * (len(values) < 3), highest) if metric.faded else -math.inf
        if not (found := line_search(partial(objective.at, diagonal=wanted), point, step, 1.0, ceiling)):
            break
        if found.trials > _MISLED:
            return Result(found.point, step, Status.STOPPED, steps)
        following = found.point
        moved, change = following.theta - point.theta, following.gradient - point.gradient
        if (product := float(moved @ change)) > 0:
            history.append((moved, change, product))
        point = following
    return Result(point, step, Status.STOPPED, steps)


def _direction(gradient: np.ndarray, history: deque[Pair], solve: Operator, boost: float) -> np.ndarray:
    """The two-loop recursion."""
    step, weights = -gradient, []
    for moved, change, product in reversed(history):
        weights.append(moved @ step / product)
        step = daxpy(change, step, a=-weights[-1])
    step = solve(step)
    step *= boost
    for (moved, change, product), weight in zip(history, reversed(weights), strict=True):
        step = daxpy(moved, step, a=weight - change @ step / product)
    return step


def _recent_rate(gaps: list[float]) -> float | None:
    span = min(len(gaps) - 1, 3)
    if not span or not min(gaps[-1], gaps[-1 - span]) > 0:
        return None
    return min((gaps[-1] / gaps[-1 - span]) ** (1 / span), 0.95)


def _worth_rebuilding(gap: float, target: float, rate: float | None, preconditioner: Preconditioner) -> bool:
    if rate is None or gap * rate <= target:
        return False
    to_go = math.log(gap * rate / target)
    return to_go / -math.log(rate) > preconditioner.cost + to_go / -math.log(preconditioner.rate)
