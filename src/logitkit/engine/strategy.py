"""Choose solvers from the problem's shape, and fall back on surer ones when a quick one fails."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logitkit.engine.costs import Costs
from logitkit.engine.data import Data
from logitkit.engine.hessian_products import HessianProducts
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.preconditioners import Kronecker, SampledHessian
from logitkit.engine.sampling import by_class
from logitkit.solvers import Goal, Result, Status, newton, newton_cg, quasi_newton

_SAMPLE_SHARE = 32
_MAX_PASSES = 20_000


class Start(NamedTuple):
    theta: np.ndarray
    hessian: np.ndarray | None = None  # a rough one
    sample: Likelihood | None = None  # the objective on the sample that gave these


def warm_start(data: Data, objective: Likelihood, theta: np.ndarray) -> Start:
    """A loose fit to a sample, where the data is large enough for that to save passes."""
    costs = Costs(objective)
    count = max(costs.rows // _SAMPLE_SHARE, 12 * costs.parameters, 2000)
    if 8 * count > min(costs.rows, data.counted) or costs.hessian(count) > 2.5:
        return Start(theta)
    sample = replace(objective, source=by_class(data, count))
    # One made-up row for each column keeps those that the sample barely sees from running away.
    worth = data.totals.sum() / count
    prior = np.append(0.0, 0.5 * worth * data.scale[1:] ** 2)
    steadied = replace(sample, ridge=objective.ridge + np.repeat(prior, costs.classes))
    goal = Goal(absolute=0.5 * worth * costs.parameters, max_steps=10, trusting=True)
    result = newton(steadied, steadied.first(theta, hessian=True), goal)
    if result.status is not Status.CONVERGED:
        return Start(theta)
    assert result.point.hessian is not None
    result.point.hessian[np.diag_indices(len(theta))] -= objective.per_coefficient(prior)
    return Start(result.theta, result.point.hessian, sample)


def minimise(objective: Likelihood, start: Start, goal: Goal, exact: bool = False) -> Result:
    """With `exact`, the last steps are Newton's wherever a Hessian fits in memory."""
    costs = Costs(objective)
    if costs.newton_is_cheap:
        return newton(objective, objective.first(start.theta, hessian=True), goal)
    result = approach(objective, start, goal)
    if (result.status is Status.CONVERGED and not exact) or math.isinf(costs.hessian(costs.rows)):
        return result
    finish = newton(objective, objective.first(result.theta, hessian=True), goal)
    return finish._replace(steps=result.steps + finish.steps)


def approach(objective: Likelihood, start: Start, goal: Goal) -> Result:
    """Get as near as is possible for less than Newton's method would cost."""
    costs = Costs(objective)
    goal = goal._replace(max_steps=int(min(60 + 5 * costs.hessian(costs.rows), _MAX_PASSES)))
    preconditioner: SampledHessian | Kronecker = SampledHessian(objective, costs, start.hessian)
    if costs.classes > 1 and preconditioner.cost > 8:
        kronecker = Kronecker(objective, costs)
        free = objective.is_free
        if kronecker.cost < preconditioner.cost and (free == np.outer(free.any(axis=1), free.any(axis=0))).all():
            preconditioner = kronecker
    if preconditioner.cost > 30:
        return newton_cg(HessianProducts(objective), objective.first(start.theta), goal)
    return quasi_newton(objective, objective.first(start.theta, diagonal=True), goal, preconditioner)
