"""Choose solvers from the problem's shape, and fall back on surer ones when a quick one fails.

From quickest to surest: L-BFGS on the diagonal or a sketch, Newton-CG, L-BFGS on a sample's Hessian, and
Newton's method.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import Costs
from logitkit.engine.methods.dual import dual_start
from logitkit.engine.methods.preconditioners import ClassBlocks, SampledHessian
from logitkit.engine.methods.sketch import Sketch
from logitkit.engine.methods.starts import Start, opening
from logitkit.engine.methods.wide import CenteredDiagonal, hessian_products, mostly_penalty
from logitkit.solvers import Goal, Point, Result, Status, newton, newton_cg, quasi_newton
from logitkit.solvers.objective import steady

_MAX_PASSES = 20_000
_PATIENCE = 3000  # passes without a factorisation, past which something is amiss
_BRIEF = 80  # steps of L-BFGS, where Newton-CG is the better method for a hard problem
_DEAR = 40  # passes, for a factorisation that is tried only after methods without one
_AFFORDABLE = 300  # passes, for a Hessian that settles a doubt
_STRICT = 1e-13  # a gap behind which no wild row can hide
FINE = 1e-19  # a gap that leaves log-odds right to about nine digits
WIDE_SLACK = 25  # on the tolerance: without a factorisation each digit takes many passes


def newtons_goal(data: Data, goal: Goal) -> Goal:
    """Newton's last step squares the error, so it may start further off, unless some rows weigh little."""
    if data.weighted:
        return goal._replace(relative=goal.relative / 100)
    return goal._replace(absolute=1e4 * goal.relative, ceiling=100 * goal.relative)


def exact_goal(data: Data, objective: Likelihood) -> Goal:
    """So near that the Hessian behind standard errors is right to 1e-8, and a last step ends at rounding."""
    reach = objective.per_coefficient(data.scale) if data.counted > 10_000 else None
    return Goal(absolute=1e-17 * data.unit, reach=reach)


def minimise(
    data: Data, objective: Likelihood, start: Start, tolerance: float, exact: bool = False
) -> Result:
    """With `exact`, Newton's method goes on to rounding error, and rough Hessians to `FINE`."""
    costs, goal = Costs(objective), Goal(tolerance)
    exact = (exact and costs.whole_hessian < _DEAR) or costs.passes_are_dear
    last = exact_goal(data, objective) if exact else goal
    if costs.newton_is_cheap:
        point, safe = opening(data, objective, start.theta)
        last = last._replace(trusting=safe) if safe or exact else newtons_goal(data, goal)
        return newton(objective, point, last)
    if costs.passes_are_dear:
        return newton(objective, objective.first(start.theta, hessian=True), last)

    result = approach(data, objective, start, Goal(min(FINE, tolerance)) if exact else goal)
    stopped = result.status is Status.STOPPED
    piecemeal = costs.classes > 1 or costs.hessian(costs.hessian_rows) > _DEAR
    doubtful = piecemeal and (stopped or has_wild_row(data.scale, objective, result.point))
    if doubtful and costs.whole_hessian > _AFFORDABLE:
        afresh, tight = objective.first(objective.theta(objective.held)), Goal(_STRICT, max_steps=_MAX_PASSES)
        return newton_cg(objective, afresh, tight, partial(hessian_products, objective)).after(result.steps)
    if costs.hessian_fits and (stopped or doubtful):
        return newton(objective, objective.first(result.theta, hessian=True), last).after(result.steps)
    return result


def has_wild_row(scale: np.ndarray, objective: Likelihood, point: Point, excess: float = 1e4) -> bool:
    """Whether a column has far more curvature than its usual values account for.

    A wild row ties columns, or classes, together so tightly that a metric which takes them one at a time
    cannot see what moving them together would gain.
    """
    diagonal = objective.at(point.theta, diagonal=True).diagonal if point.diagonal is None else point.diagonal
    assert diagonal is not None
    usual = max(diagonal[0], point.value / objective.held.size * len(scale) / 10) * scale**2
    return bool((diagonal > excess * (usual + objective.ridge[:: objective.held.size // len(scale)])).any())


def approach(data: Data, objective: Likelihood, start: Start, goal: Goal) -> Result:
    """Get as near as is possible for less than Newton's method would cost."""
    costs = Costs(objective)
    choices: list[SampledHessian | ClassBlocks] = [SampledHessian(objective, costs, start.hessian)]
    if costs.classes > 1 and choices[0].cost > 8:
        choices.append(ClassBlocks(objective, costs))
    metric, steps = min(choices, key=lambda choice: choice.cost), 0
    if metric.cost > _DEAR:
        result = _without_factorising(data, objective, start.theta, goal, 2 * metric.cost)
        if result.status is not Status.STOPPED or math.isinf(metric.cost):
            return result
        start, steps = start._replace(theta=result.theta), result.steps
    result = _with_rough_hessians(data, objective, start, goal, metric).after(steps)
    if result.status is Status.STOPPED and not costs.hessian_fits:
        return _without_factorising(data, objective, result.theta, goal, math.inf).after(result.steps)
    return result


def _with_rough_hessians(
    data: Data, objective: Likelihood, start: Start, goal: Goal, metric: SampledHessian | ClassBlocks
) -> Result:
    point, price = objective.first(start.theta, diagonal=True), metric.costs.whole_hessian
    if point.value > 1.5 * start.value:
        # The sample missed a wild row. From the beginning, exact Hessians will see it coming.
        theta = objective.theta(objective.held)
        return Result(replace(point, theta=theta), np.zeros_like(theta), Status.STOPPED, 0)
    budget = int(min(60 + 5 * price, _MAX_PASSES))
    goal = goal._replace(max_steps=budget, reach=objective.per_coefficient(data.scale))
    result, first = quasi_newton(objective, point, goal, metric), point
    restarts = int(min(price / 30, 20))  # together they cost less than one Hessian
    while restarts and result.status is Status.STOPPED and result.steps < budget:
        metric.damping, restarts = 1e-2 * result.point.value * data.scale**2, restarts - 1
        point = objective.at(result.theta, diagonal=True)
        result = quasi_newton(objective, point, goal, metric).after(result.steps)
    # Short steps can make a wild row's curvature look steady while it is still fading.
    if _faded(first, result) and has_wild_row(data.scale, objective, result.point):
        return result._replace(status=Status.STOPPED)
    return result


def _faded(first: Point, result: Result) -> bool:
    """Whether some column lost nearly all of its curvature on the way to a supposed optimum."""
    return result.status is Status.CONVERGED and not steady(first.diagonal, result.point.diagonal, 1e-4)


def _without_factorising(
    data: Data, objective: Likelihood, theta: np.ndarray, goal: Goal, passes: float
) -> Result:
    """L-BFGS, and if that is misled or slow, Newton-CG."""
    slack = WIDE_SLACK / (3 if objective.family.outputs else 1)  # one metric for all classes is a worse judge
    goal = goal._replace(relative=slack * goal.relative, max_steps=int(min(passes, _PATIENCE)))
    full = objective.source.layout.suits_blas
    level = not full and mostly_penalty(objective)
    theta, stalled = dual_start(objective, theta, goal.relative) or (theta, False)
    point, steps = objective.first(theta), 0
    # The dual stalls on rows that are alike but differ in outcome, and L-BFGS would too.
    if not stalled:
        brief = goal._replace(max_steps=min(goal.max_steps, _BRIEF)) if level else goal
        metric = Sketch(objective) if full else CenteredDiagonal(objective)
        result = quasi_newton(objective, point, brief, metric, memory=int(Costs(objective).pass_time / 24))
        if _faded(point, result) and has_wild_row(data.scale, objective, point, excess=1e6):
            # L-BFGS remembers such a row's curvature after it has gone, and so stops early.
            goal = goal._replace(relative=min(goal.relative, _STRICT))
        elif result.status is not Status.STOPPED or result.steps == goal.max_steps:
            return result
        point, steps = result.point, result.steps
    return newton_cg(objective, point, goal, partial(hessian_products, objective, level=level)).after(steps)
