"""Cheap ways to a point near the optimum, from which the solvers need fewer passes."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logitkit.engine.data import Data, coded
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import Costs
from logitkit.engine.methods.sampling import by_class
from logitkit.engine.methods.wide import CenteredDiagonal
from logitkit.kernels import sprint
from logitkit.matrix.base import NARROW
from logitkit.solvers import Cholesky, Goal, Point, Status, newton, quasi_newton
from logitkit.sources import Rows

_SAMPLE_SHARE = 32


class Start(NamedTuple):
    theta: np.ndarray
    hessian: np.ndarray | None = None  # a rough one
    sample: Likelihood | None = None  # the objective on the sample that gave these
    value: float = math.inf  # and its value there


def opening(data: Data, objective: Likelihood, theta: np.ndarray) -> tuple[Point, bool]:
    """Where Newton's method should begin, and whether a small gap there can be believed at once.

    A small, plain problem would spend most of its time in Python, so a kernel takes its first steps.
    If they end with no row near certainty, no curvature can be vanishing.
    """
    rows, size = objective.source.whole, len(theta)
    if rows is not None and size < min(NARROW, len(rows)) and _plain(objective, rows):
        coef, scratch = theta.copy(), (np.empty((4, len(rows))), np.empty((size, size)))
        largest = sprint.newton_steps(rows.X.strip, coded(rows.y, 2), objective.ridge, coef, *scratch)
        if largest < math.inf:
            return objective.first(coef, hessian=True), largest < sprint.CERTAIN
    return leap(data, objective, objective.first(theta, hessian=True)), False


def _plain(objective: Likelihood, rows: Rows) -> bool:
    bare = rows.weights is None and rows.offset is None and rows.X.strip is not None
    return bare and objective.free is None and not objective.family.outputs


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
