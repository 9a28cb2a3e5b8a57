"""L-BFGS on top of a rough Hessian, which is rebuilt only when that costs less than the steps it saves.

A step costs one pass over the data. The rough Hessian takes out the columns' units and correlations,
and the remembered steps correct what it gets wrong.
"""

import math
from collections import deque
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.blas import daxpy

from logitkit.solvers.line_search import line_search
from logitkit.solvers.objective import Goal, Objective, Operator, Point, Result, Status, steady

_MISLED = 6  # trials of one line search, after which the metric is no guide
_REMEMBERED = 2**19  # values of past steps that are always worth going through


class Metric(NamedTuple):
    """A rough Hessian."""

    solve: Operator
    diagonal: np.ndarray  # to hold against the true one
    rescaled: bool = False  # whether it is so rough that each step should set its scale afresh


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


def quasi_newton(
    objective: Objective, point: Point, goal: Goal, preconditioner: Preconditioner, memory: int = 0
) -> Result:
    """Minimise from `point`, which holds its Hessian's diagonal if the preconditioner needs it.

    A `point` that holds none is given the first metric's.
    `memory` is how many values of past steps can be gone through in a small part of a pass's time.
    """
    history: deque[Pair] = deque(maxlen=max(3, min(20, max(memory, _REMEMBERED) // (len(point.theta) + 1))))
    gaps: list[float] = []
    rebuild, patience, earlier = True, 0.3, None
    for steps in range(goal.max_steps + 1):
        if rebuild:
            metric, age, boost, patience = preconditioner.build(point), 0, 1.0, 1.6 * patience
            if not preconditioner.keeps_history:
                history.clear()
            point.diagonal = metric.diagonal if point.diagonal is None else point.diagonal
        if history and (metric.rescaled or age % 3 == 1):  # curvature falls with the loss
            _, change, product = history[-1]
            boost = max(0.0 if metric.rescaled else 1.0, product / (change @ metric.solve(change)))
        step = _direction(point.gradient, history, metric.solve, boost)
        gap, target = -0.5 * float(point.gradient @ step), goal.gap(point)
        if goal.trusting and gap <= target / 3:
            return Result(point, step, Status.CONVERGED, steps)
        gaps.append(gap)
        if metric.rescaled:
            # Its gap is only the first term of a series of gains, and a slow series goes on to slow down.
            target *= (1 - (_rate(gaps[-9:]) or 0.0)) ** 1.5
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

        age += 1
        rate = _rate(gaps[-min(age, 4) :])
        rebuild = age >= patience * preconditioner.cost and _worth_rebuilding(
            gap, target, rate, preconditioner
        )
        rebuild |= bound > max(300 * gap, 30 * target)
        if point.diagonal is not None:
            earlier, earlier_value = point.diagonal, point.value
        # The diagonal costs extra, so it is asked for only to build on, and to confirm the end: on the last
        # two steps, unless the last one known is recent enough to compare with.
        ahead = 1 if point.value > 0.99 * earlier_value else 2
        ending = not goal.trusting and gap * min(rate or 0.01, 0.5) ** ahead <= 1.5 * target
        wanted = ending or (rebuild and not metric.rescaled)
        if not (found := line_search(partial(objective.at, diagonal=wanted), point, step)):
            break
        if found.trials > _MISLED:
            return Result(found.point, step, Status.STOPPED, steps)
        rebuild |= metric.rescaled and not steps and found.length < 0.5  # it has missed steep directions
        moved, change = found.point.theta - point.theta, found.point.gradient - point.gradient
        if (product := float(moved @ change)) > 0:
            history.append((moved, change, product))
        point = found.point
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


def _rate(gaps: list[float]) -> float | None:
    """The share of the gap that each of these steps has left."""
    if len(gaps) < 2 or not min(gaps[0], gaps[-1]) > 0:
        return None
    return min((gaps[-1] / gaps[0]) ** (1 / (len(gaps) - 1)), 0.95)


def _worth_rebuilding(gap: float, target: float, rate: float | None, preconditioner: Preconditioner) -> bool:
    if rate is None or gap * rate <= target:
        return False
    to_go = math.log(gap * rate / target)
    return to_go / -math.log(rate) > preconditioner.cost + to_go / -math.log(preconditioner.rate)
