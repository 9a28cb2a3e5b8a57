"""From rows to a solution."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from logitkit.engine import solution as report
from logitkit.engine.costs import MAX_HESSIAN
from logitkit.engine.data import Data, NonFinite, prepare
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.penalty import Penalty
from logitkit.engine.solution import Solution
from logitkit.engine.strategy import minimise, warm_start
from logitkit.engine.unpenalised import Maximum, maximise
from logitkit.errors import OptionError
from logitkit.families import Family, family_for
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Cholesky, Goal, Result, Status
from logitkit.sources import Source

TOLERANCE = 1e-8  # the gap, as a share of the objective
_EXACT = 1e-17  # in rows' weights: the Hessian behind standard errors is taken within 1e-8 of them


def solve(
    source: Source,
    classes: int,
    names: Sequence[str],
    *,
    intercept: bool = True,
    penalty: Penalty = Penalty(),  # noqa: B008
    covariance: bool = False,
    tolerance: float = TOLERANCE,
) -> Solution:
    """Fit class codes 0 to `classes` - 1. `names` are the columns', for messages."""
    tiny = source.rows < 10_000 and len(names) < 23 and classes == 2  # BLAS has nothing to do
    with nullcontext() if tiny else serial_blas, np.errstate(all="ignore"):
        data = prepare(source, classes, centered=intercept)
        objective = _objective(data, family_for(classes), intercept, penalty)
        try:
            if penalty.strength:
                return _penalised(data, objective, Goal(tolerance))
            if covariance and objective.held.size > MAX_HESSIAN:
                raise OptionError(
                    f"Standard errors for {objective.held.size:,} coefficients are past the limit of "
                    f"{MAX_HESSIAN:,}. Give a penalty, which needs none."
                )
            goal = Goal(absolute=_EXACT * data.unit) if covariance else Goal(tolerance)
            return _unpenalised(data, maximise(data, objective, goal, covariance), names, covariance)
        except NonFinite:
            data.refuse_non_finite(names)


def _objective(data: Data, family: Family, intercept: bool, penalty: Penalty) -> Likelihood:
    """Its `held` coefficients are the best fit of the intercept alone."""
    shape = (len(data.center) + 1, *family.outputs)
    coef, ridge = np.zeros(shape), np.full(shape, penalty.strength, np.float64)
    coef[0], ridge[0] = family.start(data.totals) if intercept else 0.0, 0.0
    baseline = bool(family.outputs) and not penalty.strength
    free = None
    if baseline or not intercept:
        is_free = np.ones(shape, bool)
        is_free[0] = intercept
        if baseline:
            coef -= coef[:, :1]
            is_free[:, 0] = False
        free = np.flatnonzero(is_free)
    return Likelihood(data.source, family, ridge.ravel(), coef, free, bool(family.outputs) and not baseline)


def _penalised(data: Data, objective: Likelihood, goal: Goal) -> Solution:
    result = minimise(data, objective, warm_start(data, objective, objective.theta(objective.held)), goal)
    solution = _solution(data, objective, result)
    if objective.symmetric:
        solution.coef -= solution.coef.mean(axis=1, keepdims=True)
    return solution


def _solution(data: Data, objective: Likelihood, result: Result) -> Solution:
    coef = objective.coef(result.theta)
    loss = result.value - 0.5 * float(objective.ridge @ coef.ravel() ** 2)
    aliased, infinite = np.zeros(len(coef), bool), np.zeros(coef.shape, np.int8)
    solution = Solution(data.uncentered(coef), loss, len(result.step), result.steps, aliased, infinite)
    if result.status is not Status.CONVERGED:
        solution.warnings.append(report.convergence_warning(result.steps))
    return solution


def _unpenalised(data: Data, maximum: Maximum, names: Sequence[str], covariance: bool) -> Solution:
    solution = _solution(data, maximum.objective, maximum.result)
    solution.aliased, solution.rank = maximum.aliased, maximum.rank
    if maximum.aliased.any():
        solution.warnings.append(report.collinearity_warning(names, maximum.aliased))
    if found := maximum.separation:
        solution.coef, solution.infinite = data.uncentered(found.coef), found.signs
        complete = not len(maximum.result.theta) and not solution.loss
        solution.warnings.append(report.separation_warning(names, found.signs, found.rows, complete))
    if covariance:
        solution.covariance = _covariance(data, maximum, solution)
    return solution


def _covariance(data: Data, maximum: Maximum, solution: Solution) -> np.ndarray:
    objective, hessian = maximum.objective, maximum.result.point.hessian
    assert hessian is not None
    size, total = len(objective.held), objective.held.size
    free = objective.theta(np.arange(total))
    full = np.zeros((total, total))
    if len(free):
        full[free[:, None], free] = Cholesky(hessian).inverse()
    for _ in range(2):  # undo the centring along each axis in turn
        full = data.uncentered(full.reshape(size, -1)).reshape(total, total).T
    unknown = ((solution.infinite != 0).T | solution.aliased).T.ravel()
    full[unknown] = full[:, unknown] = np.nan
    order = np.arange(total).reshape(size, -1).T.ravel()
    return full if total == size else full[order[:, None], order]
