"""L-BFGS on top of a rough Hessian, which is rebuilt only when that costs less than the steps it saves.

A step costs one pass over the data. The rough Hessian takes out the columns' units and correlations,
and the remembered steps correct what it gets wrong.
"""

import math
from collections import deque
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from logitkit.solvers.line_search import line_search
from logitkit.solvers.objective import Goal, Objective, Operator, Point, Result, Status, steady

_MEMORY = 20


class Metric(NamedTuple):
    """A rough Hessian."""

    solve: Operator
    diagonal: np.ndarray  # to hold against the true one


class Preconditioner(Protocol):
    cost: float  # of the next `build`, in passes
    rate: float  # the share of the gap that a step with a fresh metric should leave

    def build(self, point: Point) -> Metric: ...


Pair = tuple[np.ndarray, np.ndarray, float]  # a step, the gradient's change, and their product


def quasi_newton(objective: Objective, point: Point, goal: Goal, preconditioner: Preconditioner) -> Result:
    """Minimise from `point`, which holds its Hessian's diagonal."""
    evaluate = partial(objective.at, diagonal=True)
    metric = preconditioner.build(point)
    history: deque[Pair] = deque(maxlen=_MEMORY)
    gaps: list[float] = []  # since the metric was built
    earlier = None
    for steps in range(goal.max_steps + 1):
        step = _direction(point.gradient, history, metric.solve)
        # Where the metric overstates the curvature of all the rows, it understates the gap as much.
        doubt = max(1.0, float((metric.diagonal / point.diagonal).max()))
        gaps.append(-0.5 * float(point.gradient @ step) * doubt)
        if gaps[-1] <= goal.gap(point) and (steady(earlier, point.diagonal) or not gaps[-1]):
            return _finish(objective, point, step, steps)
        if point.value <= goal.drift or (gaps[-1] <= goal.drift and not steady(earlier, point.diagonal)):
            return Result(point, step, Status.DRIFTING, steps)
        if _worth_rebuilding(gaps, goal.gap(point), preconditioner):
            metric = preconditioner.build(point)
            history.clear()
            step = -metric.solve(point.gradient)
            gaps = [-0.5 * float(point.gradient @ step)]
        following = line_search(evaluate, point, step) if steps < goal.max_steps else None
        if following is None:
            break
        moved, change = following.theta - point.theta, following.gradient - point.gradient
        if (product := float(moved @ change)) > 0:
            history.append((moved, change, product))
        point, earlier = following, point.diagonal
    return Result(point, step, Status.STOPPED, steps)


def _direction(gradient: np.ndarray, history: deque[Pair], solve: Operator) -> np.ndarray:
    """The two-loop recursion."""
    step, weights = -gradient, []
    for moved, change, product in reversed(history):
        weights.append(moved @ step / product)
        step -= weights[-1] * change
    step = solve(step)
    if history:
        _, change, product = history[-1]
        step *= product / (change @ solve(change))
    for (moved, change, product), weight in zip(history, reversed(weights), strict=True):
        step += (weight - change @ step / product) * moved
    return step


def _worth_rebuilding(gaps: list[float], target: float, preconditioner: Preconditioner) -> bool:
    if len(gaps) - 1 < max(1.0, preconditioner.cost / 2):  # so that building never takes most of the time
        return False
    if not 0 < gaps[-1] < math.inf or not gaps[0] > 0:
        return True
    span = min(len(gaps) - 1, 3)
    rate = min((gaps[-1] / gaps[-1 - span]) ** (1 / span), 0.95)
    to_go = math.log(max(gaps[-1] / target, 1.0))
    return to_go / -math.log(rate) > preconditioner.cost + to_go / -math.log(preconditioner.rate)


def _finish(objective: Objective, point: Point, step: np.ndarray, steps: int) -> Result:
    """Take the step already worked out, but only on the evidence of every row."""
    last = objective.at(point.theta + step)
    return Result(last if last.value <= point.value else point, np.zeros_like(step), Status.CONVERGED, steps + 1)
