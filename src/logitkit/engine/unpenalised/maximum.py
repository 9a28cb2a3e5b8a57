"""Plain maximum likelihood, whose optimum may be neither unique (aliasing) nor finite (separation)."""

from dataclasses import dataclass, field

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import Costs
from logitkit.engine.methods.starts import Start, opening, warm_start
from logitkit.engine.methods.strategy import approach, newtons_goal
from logitkit.engine.unpenalised.null_space import aliased_columns, looks_independent
from logitkit.engine.unpenalised.separation import Separation, Split, complete_split, conclude, find_split
from logitkit.solvers import Goal, Point, Result, Status, newton

# Gaps, in rows' weights, at which vanishing curvature prompts a search for separation.
# A search that finds none, as with a wild outlier, is tried again only further on.
_ALARMS = (1e-1, 1e-3, 1e-6, 1e-10, 0.0)


@dataclass
class Maximum:
    objective: Likelihood  # without the coefficients that the rows do not determine
    result: Result
    aliased: np.ndarray
    rank: int
    separation: Separation | None = None
    splits: list[Split] = field(default_factory=list)


def maximise(data: Data, objective: Likelihood, goal: Goal, exact: bool) -> Maximum:
    """With `exact`, the result's point holds the Hessian."""
    costs = Costs(objective)
    start = Start(objective.theta(objective.held))
    aliased = np.zeros(costs.size, bool)
    point, safe = opening(data, objective, start.theta) if costs.newton_is_cheap else (None, False)
    if point is None:
        start = warm_start(data, objective, start.theta)
    hessian = start.hessian if point is None else point.hessian
    if hessian is None or not looks_independent(data, objective, hessian):
        aliased = aliased_columns(data, objective.is_free[0].any())
    if aliased.any():
        objective = objective.holding(objective.held, (aliased.T * objective.is_free.T).T)
        start, point, safe = warm_start(data, objective, objective.theta(objective.held)), None, False

    splits: list[Split] = []
    theta, steps, rank = start.theta, 0, len(start.theta)
    if point is None and not costs.passes_are_dear:
        sound = not exact and _has_finite_optimum(data, start)
        rough = Goal(goal.relative or 1e-8, drift=0.0 if sound else _ALARMS[0] * data.unit)
        result = approach(data, objective, start, rough)
        if result.status is Status.CONVERGED and (sound or not costs.hessian_fits):
            return Maximum(objective, result, aliased, rank)
        theta, steps = result.theta, result.steps
        if result.point.value < 50 * data.unit and (split := complete_split(data, objective, theta)):
            splits, objective, theta = [split], split.remainder(objective.coef(theta)), theta[:0]

    alarms, goal = list(_ALARMS), goal._replace(trusting=safe) if exact or safe else newtons_goal(data, goal)
    while True:
        watchful = goal._replace(drift=alarms[0] * data.unit)
        if not len(theta):
            empty = Point(theta, objective.at(theta).value, theta, hessian=np.zeros((0, 0)))
            result = Result(empty, theta, Status.CONVERGED, 0)
        elif costs.hessian_fits:  # Newton's pivots reveal drift in any direction
            point = point or objective.first(theta, hessian=True)
            result = newton(objective, point, watchful)
        else:
            result = approach(data, objective, Start(theta), watchful)
        theta, steps, point = result.theta, steps + result.steps, None
        if result.status is not Status.DRIFTING:
            break
        if split := find_split(data, objective, theta, result.step):
            coef = objective.coef(theta)
            objective = split.remainder(coef)
            splits, theta = [*splits, split], objective.theta(coef)
        else:
            alarms.pop(0)
    separation = conclude(data, splits, objective, objective.coef(theta)) if splits else None
    return Maximum(objective, result._replace(steps=steps), aliased, rank, separation, splits)


def _has_finite_optimum(data: Data, start: Start) -> bool:
    """Rows that overlap still do among more rows, so a sample with a finite optimum vouches for all."""
    if start.sample is None:
        return False
    worth = data.totals.sum() / start.sample.source.rows
    goal = Goal(absolute=0.02 * worth, drift=0.1 * worth, max_steps=6)
    result = newton(start.sample, start.sample.first(start.theta, hessian=True), goal)
    return result.status is Status.CONVERGED
