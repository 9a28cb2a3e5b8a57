"""From rows to a solution."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np

from logitkit.engine.data import Data, NonFinite, prepare
from logitkit.engine.likelihood import Likelihood, null_objective
from logitkit.engine.methods.costs import MAX_HESSIAN
from logitkit.engine.methods.strategy import exact_goal
from logitkit.engine.penalised.exempt import settle_exempt
from logitkit.engine.penalised.lasso import Lasso
from logitkit.engine.penalised.path import follow
from logitkit.engine.penalised.penalty import Penalty
from logitkit.engine.solution import Solution
from logitkit.engine.unpenalised.firth import reduce_bias
from logitkit.engine.unpenalised.maximum import maximise
from logitkit.engine.unpenalised.peak import Peak
from logitkit.errors import OptionError
from logitkit.families import family_for
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Goal, Objective, Point, Status
from logitkit.sources import Source

TOLERANCE = 1e-8  # the gap, as a share of the objective
_NONE = Penalty()


def solve(
    source: Source,
    classes: int,
    names: Sequence[str],
    *,
    intercept: bool = True,
    penalty: Penalty = _NONE,
    covariance: bool = False,
    exact: bool = False,
    firth: bool = False,
    tolerance: float = TOLERANCE,
) -> Solution:
    """Fit class codes 0 to `classes` - 1. `names` are the columns', for messages.

    With `exact`, a penalised fit goes on to rounding error wherever Hessians are affordable, as one with
    a `covariance` always does.
    """
    with _fitting(source, classes, names, intercept) as data:
        if firth:
            return _firth(data, names, intercept)
        if not penalty.active:
            return _unpenalised(data, names, intercept, covariance, tolerance)
        (solution,) = _penalised(
            source, data, names, intercept, penalty, [penalty.strength], tolerance, exact
        )
        return solution


def solve_path(
    source: Source,
    classes: int,
    names: Sequence[str],
    strengths: Sequence[float] | np.ndarray,
    *,
    intercept: bool = True,
    penalty: Penalty = _NONE,
    tolerance: float = TOLERANCE,
    progress: Callable[[], object] | None = None,
) -> list[Solution]:
    """A solution for each of `strengths`, which take the place of the penalty's own."""
    falling, found = sorted({float(strength) for strength in strengths if strength}, reverse=True), {}
    if falling:
        with _fitting(source, classes, names, intercept) as data:
            solutions = _penalised(
                source, data, names, intercept, replace(penalty, strength=falling[0]), falling, tolerance
            )
            for strength, solution in zip(falling, solutions, strict=True):
                found[strength] = solution
                if progress:
                    progress()
    if not all(strengths):
        none = replace(penalty, strength=0.0)
        found[0.0] = solve(source, classes, names, intercept=intercept, penalty=none, tolerance=tolerance)
        if progress:
            progress()
    return [found[float(strength)] for strength in strengths]


def largest_strength(
    source: Source, classes: int, names: Sequence[str], *, intercept: bool = True, penalty: Penalty = _NONE
) -> float:
    """The least strength that makes every penalised coefficient zero, with an L1 ratio of at least 0.001."""
    penalty = replace(penalty, strength=1.0, l1_ratio=max(penalty.l1_ratio, 1e-3))
    with _fitting(source, classes, names, intercept) as data:
        objective = null_objective(data, family_for(classes), intercept, baseline=False)
        exempt = settle_exempt(source, data, objective, penalty)
        return Lasso(data, exempt.objective if exempt else objective, penalty).largest_strength()


@contextmanager
def _fitting(source: Source, classes: int, names: Sequence[str], intercept: bool) -> Iterator[Data]:
    tiny = source.rows < 10_000 and len(names) < 23 and classes == 2  # BLAS has nothing to do
    with nullcontext() if tiny else serial_blas, np.errstate(all="ignore"):
        data = prepare(source, classes, centered=intercept)
        try:
            yield data
        except NonFinite:
            data.refuse_non_finite(names)


def _penalised(
    source: Source,
    data: Data,
    names: Sequence[str],
    intercept: bool,
    penalty: Penalty,
    strengths: list[float],
    tolerance: float,
    exact: bool = False,
) -> Iterator[Solution]:
    objective = null_objective(data, family_for(len(data.totals)), intercept, baseline=False)
    exempt = settle_exempt(source, data, objective, penalty)
    for fitted in follow(
        data, exempt.objective if exempt else objective, penalty, strengths, tolerance, exact
    ):
        coef = data.uncentered(fitted.coef + exempt.push if exempt else fitted.coef)
        if coef.ndim == 2:
            coef[0] -= coef[0].mean()
        solution = Solution.of(coef, fitted.loss, coef.size, fitted.steps, fitted.status is Status.CONVERGED)
        if exempt:
            solution.flag_aliased(names, exempt.aliased)
            solution.flag_separated(names, exempt.signs, exempt.rows, complete=not fitted.loss)
        yield solution


def _unpenalised(
    data: Data, names: Sequence[str], intercept: bool, covariance: bool, tolerance: float
) -> Solution:
    objective = _plain_objective(data, intercept, covariance)
    goal = exact_goal(data, objective) if covariance else Goal(tolerance)
    maximum = maximise(data, objective, goal, covariance)
    result, found = maximum.result, maximum.separation
    coef = data.uncentered(found.coef if found else maximum.objective.coef(result.theta))
    solution = Solution.of(coef, result.value, maximum.rank, result.steps, result.status is Status.CONVERGED)
    solution.flag_aliased(names, maximum.aliased)
    if found:
        solution.flag_separated(names, found.signs, found.rows, complete=not solution.loss)
    if covariance:
        return _with_peak(solution, data, maximum.objective, maximum.objective, result.point)
    return solution


def _firth(data: Data, names: Sequence[str], intercept: bool) -> Solution:
    objective, result, aliased = reduce_bias(data, _plain_objective(data, intercept, needs_hessian=True))
    likelihood, point = objective.likelihood, result.point
    coef, loss = data.uncentered(likelihood.coef(point.theta)), likelihood.at(point.theta).value
    solution = Solution.of(coef, loss, len(point.theta), result.steps, result.status is Status.CONVERGED)
    solution.flag_aliased(names, aliased)
    solution.penalised_loss = point.value
    return _with_peak(solution, data, likelihood, objective, point)


def _plain_objective(data: Data, intercept: bool, needs_hessian: bool) -> Likelihood:
    objective = null_objective(data, family_for(len(data.totals)), intercept, baseline=True)
    if needs_hessian and objective.held.size > MAX_HESSIAN:
        raise OptionError(
            f"Standard errors for {objective.held.size:,} coefficients are past the limit of "
            f"{MAX_HESSIAN:,}. Give a penalty, which needs none."
        )
    return objective


def _with_peak(
    solution: Solution, data: Data, likelihood: Likelihood, objective: Objective, point: Point
) -> Solution:
    solution.peak = Peak(
        data, likelihood, objective, point, ((solution.infinite != 0).T | solution.aliased).T
    )
    solution.covariance = solution.peak.covariance()
    return solution
