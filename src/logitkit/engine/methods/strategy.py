"""Choose solvers from the problem's shape, and fall back on surer ones when a quick one fails."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from logitkit.engine.data import Data, coded
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import Costs
from logitkit.engine.methods.dual import dual_start
from logitkit.engine.methods.preconditioners import ClassBlocks, SampledHessian
from logitkit.engine.methods.sampling import by_class
from logitkit.engine.methods.wide import CenteredDiagonal, hessian_products
from logitkit.kernels import sprint
from logitkit.matrix.base import NARROW
from logitkit.solvers import Cholesky, Goal, Point, Result, Status, newton, newton_cg, quasi_newton

_SAMPLE_SHARE = 32
_MAX_PASSES = 20_000
_AFFORDABLE = 300  # passes, for a Hessian that settles a doubt
WIDE_SLACK = 35  # on the tolerance: without a factorisation each digit takes many passes


class Start(NamedTuple):
    theta: np.ndarray
    hessian: np.ndarray | None = None  # a rough one
    sample: Likelihood | None = None  # the objective on the sample that gave these
    value: float = math.inf  # and its value there


def newtons_goal(data: Data, goal: Goal) -> Goal:
    """Newton's last step squares the error, so it may start further off, unless some rows weigh little."""
    if data.weighted:
        return goal._replace(relative=goal.relative / 100)
    return goal._replace(absolute=1e4 * goal.relative, ceiling=100 * goal.relative)


def exact_goal(data: Data, objective: Likelihood) -> Goal:
    """So near that the Hessian behind standard errors is right to 1e-8, and a last step ends at rounding."""
    reach = objective.per_coefficient(data.scale) if data.counted > 10_000 else None
    return Goal(absolute=1e-17 * data.unit, reach=reach)


def opening(data: Data, objective: Likelihood, theta: np.ndarray) -> tuple[Point, bool]:
    """Where Newton's method should begin, and whether a small gap there can be believed at once.

    A small, plain problem would spend most of its time in Python, so a kernel takes its first steps.
    If they end with no row near certainty, no curvature can be vanishing.
    """
    rows, size = objective.source.whole, len(theta)
    plain = (
        objective.free is None and not objective.family.outputs and size < min(NARROW, objective.source.rows)
    )
    if plain and rows is not None and rows.weights is None and rows.offset is None:
        if (strip := getattr(rows.X, "strip", None)) is not None:
            coef, scratch = theta.copy(), (np.empty((4, len(rows))), np.empty((size, size)))
            largest = sprint.newton_steps(strip, coded(rows.y, 2), objective.ridge, coef, *scratch)
            if largest < math.inf:
                return objective.first(coef, hessian=True), largest < 14
    return leap(data, objective, objective.first(theta, hessian=True)), False


def leap(data: Data, objective: Likelihood, point: Point) -> Point:
    """From the fit of the intercept alone to Fisher's linear discriminant, if that is better.

    The discriminant is Newton's first step, lengthened and shifted. It usually saves a step.
    """
    if objective.family.outputs or point.theta[1:].any() or objective.free is not None:
        return point
    assert point.hessian is not None
    step = Cholesky(point.hessian).solve(-point.gradient)
    none, events = data.totals.tolist()
    explained = min(-float(point.gradient.dot(step)) / (none + events), 0.7)
    step /= 1 - explained
    step[0] -= explained / (1 - explained) * (none / events - events / none) / 2
    guess = objective.at(point.theta + step, hessian=True)
    return guess if guess.value < point.value else point


def warm_start(data: Data, objective: Likelihood, theta: np.ndarray) -> Start:
    """A loose fit to a sample, where the data is large enough for that to save passes."""
    if data.counted < 8000:
        return Start(theta)
    costs = Costs(objective)
    count = min(max(costs.rows // _SAMPLE_SHARE, 120 * costs.parameters, 2000), data.counted // 8)
    if costs.distant:  # a closer start may save a pass
        count = max(count, min(data.counted // 8, 400_000))
    dear = costs.hessian(count) > 1.5
    if count < (40 if dear else 15) * costs.parameters:
        return Start(theta)
    sample = replace(objective, source=by_class(data, count))
    # One made-up row for each column keeps those that the sample barely sees from running away.
    worth = data.totals.sum() / count
    prior = np.append(0.0, 0.5 * worth * data.scale[1:] ** 2)
    steadied = replace(sample, ridge=objective.ridge + np.repeat(prior, costs.classes))
    goal = Goal(absolute=0.5 * worth * costs.parameters, max_steps=10, trusting=True)
    if dear:  # one Hessian, built once the start is found, is all that is worth paying for
        result = quasi_newton(
            steadied, steadied.first(theta), goal._replace(max_steps=20), CenteredDiagonal(steadied)
        )
        return Start(result.theta, value=result.point.value)
    result = newton(steadied, leap(data, steadied, steadied.first(theta, hessian=True)), goal)
    if result.status is not Status.CONVERGED:
        return Start(theta)
    assert result.point.hessian is not None
    result.point.hessian[np.diag_indices(len(theta))] -= objective.per_coefficient(prior)
    return Start(result.theta, result.point.hessian, sample, result.point.value)


def minimise(
    data: Data, objective: Likelihood, start: Start, tolerance: float, exact: bool = False
) -> Result:
    """With `exact`, the last steps are Newton's, as far as rounding allows, unless Hessians are dear."""
    costs, goal = Costs(objective), Goal(tolerance)
    exact = (exact and costs.hessian(costs.rows) < 40) or costs.passes_are_dear
    last = exact_goal(data, objective) if exact else goal
    if costs.newton_is_cheap:
        point, safe = opening(data, objective, start.theta)
        return newton(
            objective, point, last._replace(trusting=safe) if safe or exact else newtons_goal(data, goal)
        )
    theta, steps = start.theta, 0
    if not costs.passes_are_dear:
        result = approach(data, objective, start, goal)
        piecemeal = costs.classes > 1 or costs.hessian(costs.hessian_rows) > 40
        doubtful = piecemeal and (
            result.status is Status.STOPPED or has_wild_row(data.scale, objective, result.point)
        )
        if doubtful and costs.hessian(costs.rows) > _AFFORDABLE:
            curve, tight = partial(hessian_products, objective), Goal(1e-13, max_steps=_MAX_PASSES)
            return newton_cg(
                objective, objective.first(objective.theta(objective.held)), tight, curve, True
            ).after(result.steps)
        if (result.status is Status.CONVERGED and not exact and not doubtful) or not costs.hessian_fits:
            return result
        theta, steps = result.theta, result.steps
    return newton(objective, objective.first(theta, hessian=True), last).after(steps)


def has_wild_row(scale: np.ndarray, objective: Likelihood, point: Point) -> bool:
    """Whether a column has far more curvature than its usual values account for.

    A wild row ties columns, or classes, together so tightly that a metric which takes them one at a time
    cannot see what moving them together would gain.
    """
    diagonal = objective.at(point.theta, diagonal=True).diagonal if point.diagonal is None else point.diagonal
    assert diagonal is not None
    usual = max(diagonal[0], point.value / objective.held.size * len(scale) / 10) * scale**2
    return bool((diagonal > 1e4 * (usual + objective.ridge[:: objective.held.size // len(scale)])).any())


def approach(data: Data, objective: Likelihood, start: Start, goal: Goal) -> Result:
    """Get as near as is possible for less than Newton's method would cost."""
    costs = Costs(objective)
    budget = int(min(60 + 5 * costs.hessian(costs.rows), _MAX_PASSES))
    choices: list[SampledHessian | ClassBlocks] = [SampledHessian(objective, costs, start.hessian)]
    if costs.classes > 1 and choices[0].cost > 8:
        choices.append(ClassBlocks(objective, costs))
    best = min(choices, key=lambda choice: choice.cost)
    theta, steps = start.theta, 0
    if best.cost > 40:
        wide = _without_factorising(
            objective, theta, goal._replace(max_steps=int(min(2 * best.cost, _MAX_PASSES)))
        )
        if wide.status is not Status.STOPPED or math.isinf(best.cost):
            return wide
        theta, steps = wide.theta, wide.steps
    goal = goal._replace(max_steps=budget, reach=objective.per_coefficient(data.scale))
    point = objective.first(theta, diagonal=True)
    if point.value > 1.5 * start.value:
        # The sample missed a wild row. From the beginning, exact Hessians will see it coming.
        theta = objective.theta(objective.held)
        return Result(replace(point, theta=theta), np.zeros_like(theta), Status.STOPPED, steps)
    result = quasi_newton(objective, point, goal, best).after(steps)
    for _ in range(
        int(min(costs.hessian(costs.rows) / 30, 20))
    ):  # fresh starts that cost less than one Hessian
        if result.status is not Status.STOPPED or result.steps >= budget:
            break
        best.damping = 1e-2 * result.point.value * data.scale**2
        result = quasi_newton(objective, objective.at(result.theta, diagonal=True), goal, best).after(
            result.steps
        )
    if result.status is not Status.STOPPED or costs.hessian_fits:
        return result
    return _without_factorising(objective, result.theta, goal._replace(max_steps=_MAX_PASSES)).after(
        result.steps
    )


def _without_factorising(objective: Likelihood, theta: np.ndarray, goal: Goal) -> Result:
    """L-BFGS is the quicker from afar and while the problem is easy, and Newton-CG after that."""
    steps = 0
    if not objective.family.outputs:
        goal, afar = goal._replace(relative=WIDE_SLACK * goal.relative), not objective.coef(theta)[1:].any()
        near = dual_start(objective, theta, goal.relative)
        if afar or near is not None:
            point, brief = objective.first(theta if near is None else near), goal._replace(max_steps=25)
            result = quasi_newton(objective, point, brief, CenteredDiagonal(objective))
            if result.status is not Status.STOPPED:
                return result
            theta, steps = result.theta, result.steps
    goal = goal._replace(max_steps=min(goal.max_steps, 1500))  # past which something is amiss
    return newton_cg(objective, objective.first(theta), goal, partial(hessian_products, objective)).after(
        steps
    )
