"""Firth's bias reduction: the likelihood times Jeffreys' prior, whose optimum is always finite."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.starts import Start, warm_start
from logitkit.engine.methods.strategy import approach
from logitkit.engine.scoring import probabilities
from logitkit.engine.unpenalised.null_space import aliased_columns, looks_independent
from logitkit.families import Family
from logitkit.solvers import Cholesky, Goal, Metric, Point, Result, Status, quasi_newton
from logitkit.sources import Rows


@dataclass
class Jeffreys:
    """The loss less half the log-determinant of the information. A point's `hessian` is that information."""

    likelihood: Likelihood

    def at(self, theta: np.ndarray, *, diagonal: bool = False, hessian: bool = False) -> Point:
        likelihood = self.likelihood
        point = likelihood.at(theta, hessian=True)
        assert point.hessian is not None
        factor = Cholesky(point.hessian)
        point.diagonal = factor.diagonal
        if factor.damped:  # some rows are so certain that the prior is all but zero
            point.value = math.inf
            return point
        inverse = likelihood.spread_square(factor.inverse())
        (pull,) = likelihood.source.sum(
            partial(_prior_gradient, likelihood.family, likelihood.coef(theta), inverse)
        )
        point.value -= 0.5 * float(np.log(factor.pivots).sum())
        point.gradient = point.gradient + likelihood.theta(pull)
        return point


def _prior_gradient(family: Family, coef: np.ndarray, inverse: np.ndarray, part: Rows) -> tuple[np.ndarray]:
    """Each row counts as if it had half its leverage in extra events, and as much in extra non-events."""
    gradient = np.zeros(len(coef))
    for block in part.blocks:
        z = block.predictor(coef)
        leverage = family.terms(z, block).curvature * block.X.quadratic_forms(inverse)
        block.X.add_transposed(leverage * (probabilities(z) - 0.5), gradient)
    return (gradient,)


class Information:
    """The preconditioner that each evaluation brings with it."""

    cost, rate, keeps_history = 0.0, 0.1, True

    def build(self, point: Point) -> Metric:
        assert point.hessian is not None
        factor = Cholesky(point.hessian)
        return Metric(factor.solve, factor.diagonal)


def reduce_bias(data: Data, likelihood: Likelihood) -> tuple[Jeffreys, Result, np.ndarray]:
    """The objective without its aliased columns, its optimum, and those columns."""
    start = warm_start(data, likelihood, likelihood.theta(likelihood.held))
    aliased = np.zeros(len(likelihood.held), bool)
    hessian = likelihood.first(start.theta, hessian=True).hessian if start.hessian is None else start.hessian
    assert hessian is not None
    if not looks_independent(data, likelihood, hessian):
        aliased = aliased_columns(data, likelihood.is_free[0].any())
        likelihood = likelihood.holding(likelihood.held, aliased)
        start = Start(likelihood.theta(likelihood.held))
    objective, theta = Jeffreys(likelihood), likelihood.theta(likelihood.held)
    if start.hessian is not None:  # among many rows the prior is a nudge, and steps without it are cheaper
        plain = approach(data, likelihood, start, Goal(absolute=0.1 * data.unit, max_steps=6, trusting=True))
        theta = plain.theta if plain.status is Status.CONVERGED else theta
    point = objective.at(theta)
    if not math.isfinite(point.value):
        point = objective.at(likelihood.theta(likelihood.held))
    result = quasi_newton(
        objective, point, Goal(absolute=1e-19 * data.counted, ceiling=math.inf, max_steps=500), Information()
    )
    for _ in range(5):  # a search that has lost its way in rounding, or among sharp turns, starts afresh
        if result.status is Status.CONVERGED:
            break
        goal = Goal(absolute=1e-14 * data.counted, ceiling=math.inf, max_steps=500)
        result = quasi_newton(objective, result.point, goal, Information()).after(result.steps)
    return objective, result, aliased
