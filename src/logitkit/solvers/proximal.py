"""Proximal Newton: minimise a quadratic model plus the L1 penalty within the bounds, and step there.

How far the model falls is the gap. It is zero exactly when the optimality conditions hold, and is
blind to the columns' units. Between rebuilds the model learns from each step, as in BFGS.
"""

import math
from typing import Protocol

import numpy as np

from logitkit.solvers.objective import Goal, Objective, Point, Result, Status, steady
from logitkit.solvers.quadratic import Limits, Quadratic

_MAX_UPDATES = 40


class Modeller(Protocol):
    cost: float  # of a `build`, in passes
    patience: int  # steps, after which a more thorough model is worth its cost
    partial: bool  # whether even a fresh model leaves much out, so that it should relearn recent steps

    def build(self, point: Point) -> Quadratic: ...

    def doubt(self, model: Quadratic, point: Point) -> float:
        """By how much, at most, the model overstates a coefficient's curvature at `point`."""


class ProximalNewton:
    """Keeps its point and its model, so that a nearby problem, as along a path, starts well informed."""

    def __init__(self, objective: Objective, modeller: Modeller, point: Point) -> None:
        self.objective, self.modeller, self.point = objective, modeller, point
        self.model, self.age = modeller.build(point), 0
        self.history: list[tuple[np.ndarray, np.ndarray]] = []
        self.calm = False

    def minimise(self, limits: Limits, goal: Goal) -> Result:
        earlier_gap = math.inf
        for steps in range(goal.max_steps):
            point = self.point
            target = goal.gap(point)
            best, gap = self.model.minimise(point.theta, point.gradient, limits, 3e-2, 3e-2 * target)
            checked = point.diagonal is not None
            stale = (
                self.age > 0
                and checked
                and self.modeller.doubt(self.model, point) > (4 if gap <= target else 10)
            )
            if gap <= target and checked and not stale and (self.calm or np.array_equal(best, point.theta)):
                return Result(point, best - point.theta, Status.CONVERGED, steps)
            if point.value <= goal.drift or (gap <= goal.drift and not stale and not self.calm and steps):
                return Result(point, best - point.theta, Status.DRIFTING, steps)
            slow = self.age >= 2 + self.modeller.cost / 2 and gap > max(earlier_gap / 8, 30 * target)
            if stale or (slow and not self.modeller.partial):
                self._rebuild()
                earlier_gap = math.inf
            elif not self._step(limits, best, gap, target):
                if not self.age:
                    arrived = gap <= max(target, 1e-12 * point.value)
                    return Result(
                        point, best - point.theta, Status.CONVERGED if arrived else Status.STOPPED, steps
                    )
                self._rebuild(forget=True)
            else:
                earlier_gap = gap
        return Result(self.point, np.zeros_like(self.point.theta), Status.STOPPED, goal.max_steps)

    def _step(self, limits: Limits, best: np.ndarray, gap: float, target: float) -> bool:
        # On sparse rows the diagonal costs a third more, so it is asked for only early on and at the end.
        fresh = not self.modeller.partial or not 10 * target < gap < 1e-2 * self.point.value
        start, step = self.point, best - self.point.theta
        before = start.value + limits.penalty(start.theta)
        slope = float(start.gradient @ step) + limits.penalty(best) - limits.penalty(start.theta)
        length, theta = 1.0, best
        while True:
            point = self.objective.at(theta, diagonal=fresh or length < 1)
            rise = point.value + limits.penalty(theta) - before
            if rise <= 1e-4 * length * slope + 1e-13 * abs(before):
                break
            guess = -slope * length / (2 * (rise - slope * length))  # from a parabola through both ends
            length *= min(max(guess, 0.1), 0.6) if math.isfinite(guess) else 0.1
            theta = start.theta + length * step
            if length < 1e-30:
                return False
        pair = (theta - start.theta, point.gradient - start.gradient)
        self.point, self.calm, self.age = point, steady(start.diagonal, point.diagonal), self.age + 1
        self.history = [*self.history[-4:], pair]
        misled = length < 0.05
        due = self.modeller.cost <= 1 or len(self.model.signs) >= _MAX_UPDATES
        if misled or due or (self.modeller.partial and fresh and gap > 10 * target):
            self._rebuild(forget=misled)
        else:
            self.model.learn(*pair)
        return True

    def _rebuild(self, forget: bool = False) -> None:
        if self.point.diagonal is None:
            self.point = self.objective.at(self.point.theta, diagonal=True)
        self.model, self.age = self.modeller.build(self.point), 0
        if forget:
            self.history = []
        for pair in self.history if self.modeller.partial else ():
            self.model.learn(*pair)
