"""Plain maximum likelihood, whose optimum may be neither unique (aliasing) nor finite (separation)."""

import math
from dataclasses import dataclass

import numpy as np

from logitkit.engine.costs import Costs
from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.null_space import aliased_columns, looks_independent
from logitkit.engine.separation import Separation, complete_separation, find_separation
from logitkit.engine.strategy import Start, approach, leap, warm_start
from logitkit.solvers import Goal, Point, Result, Status, newton

# Gaps, in rows' weights, at which vanishing curvature prompts a search for separation.
# A search that finds none, as with a wild outlier, is tried again only further on.
_ALARMS = (1e-1, 1e-3, 1e-6, 1e-10, 0.0)


@dataclass
class Maximum:
    objective: Likelihood  # with the coefficients that the rows do not determine held
    result: Result
    aliased: np.ndarray
    separation: Separation | None = None


def maximise(data: Data, objective: Likelihood, goal: Goal, exact: bool) -> Maximum:
    """With `exact`, the result's point holds the Hessian."""
    costs = Costs(objective)
    start = Start(objective.theta(objective.held))
    aliased = np.zeros(costs.size, bool)
    point = objective.first(start.theta, hessian=True) if costs.newton_is_cheap else None
    if point is None:
        start = warm_start(data, objective, start.theta)
    hessian = start.hessian if point is None else point.hessian
    if hessian is None or not looks_independent(data, objective, hessian):
        aliased = aliased_columns(data, objective.is_free[0].any())
    if aliased.any():
        objective = objective.holding(objective.held, (aliased.T * objective.is_free.T).T)
        start = warm_start(data, objective, objective.theta(objective.held))
        point = None

    if costs.newton_is_cheap:
        result = _Stage(data, goal, _ALARMS[0]).finish(
            objective, start.theta, point and leap(data, objective, point)
        )
    else:
        sound = not exact and _has_finite_optimum(data, start)
        rough = Goal(max(goal.relative, 1e-8), drift=0.0 if sound else _ALARMS[0] * data.unit)
        result = approach(data, objective, start, rough if exact else rough._replace(relative=goal.relative))
        if result.status is Status.CONVERGED and (sound or math.isinf(costs.hessian(costs.rows))):
            return Maximum(objective, result, aliased)
        if result.point.value < data.unit and (found := complete_separation(data, objective, result.theta)):
            return _beyond_the_boundary(Maximum(objective, result, aliased), found)
        result = _Stage(data, goal, _ALARMS[0]).finish(objective, result.theta, steps=result.steps)
    return _follow_drift(data, Maximum(objective, result, aliased), goal)


@dataclass
class _Stage:
    data: Data
    goal: Goal
    alarm: float

    def finish(
        self, objective: Likelihood, theta: np.ndarray, point: Point | None = None, steps: int = 0
    ) -> Result:
        """Newton's method, whose pivots reveal drift in any direction, unless its Hessian would not fit."""
        goal = self.goal._replace(drift=self.alarm * self.data.unit)
        if math.isinf(Costs(objective).hessian(1)):
            result = approach(self.data, objective, Start(theta), goal)
        else:
            result = newton(objective, point or objective.first(theta, hessian=True), goal)
        return result.after(steps)


def _follow_drift(data: Data, state: Maximum, goal: Goal) -> Maximum:
    whole, alarms = state.objective, list(_ALARMS)
    while state.result.status is Status.DRIFTING:
        objective, result = state.objective, state.result
        coef = objective.coef(result.theta)
        found = find_separation(data, whole, whole.theta(coef), objective.spread(result.step))
        if found and found.complete:
            return _beyond_the_boundary(state, found)
        if found and (state.separation is None or found.held.sum() > state.separation.held.sum()):
            state.separation, coef = found, found.coef
            state.objective = objective = whole.holding(coef, found.held)
        else:
            alarms.pop(0)
        state.result = _Stage(data, goal, alarms[0]).finish(
            objective, objective.theta(coef), steps=result.steps
        )
    return state


def _beyond_the_boundary(state: Maximum, found: Separation) -> Maximum:
    """Every row is certain, so there is nothing left to estimate."""
    nothing = np.zeros(0)
    result = Result(
        Point(nothing, 0.0, nothing, hessian=np.zeros((0, 0))), nothing, Status.CONVERGED, state.result.steps
    )
    return Maximum(state.objective.holding(found.coef, found.held), result, state.aliased, found)


def _has_finite_optimum(data: Data, start: Start) -> bool:
    """Rows that overlap still do among more rows, so a sample with a finite optimum vouches for all."""
    if start.sample is None:
        return False
    worth = data.totals.sum() / start.sample.source.rows
    goal = Goal(absolute=0.02 * worth, drift=0.1 * worth, max_steps=6)
    return (
        newton(start.sample, start.sample.first(start.theta, hessian=True), goal).status is Status.CONVERGED
    )
