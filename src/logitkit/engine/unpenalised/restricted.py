"""The best of a fit's objective when its coefficients are kept to a subspace."""

import math
from dataclasses import dataclass

import numpy as np

from logitkit.engine.unpenalised.firth import Information
from logitkit.engine.unpenalised.peak import Peak
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Cholesky, Goal, Objective, Point, Status, quasi_newton


@dataclass
class _Within:
    objective: Objective
    basis: np.ndarray

    def at(self, theta: np.ndarray, *, diagonal: bool = False, hessian: bool = False) -> Point:
        point = self.objective.at(self.basis @ theta, hessian=True)
        assert point.hessian is not None
        curvature = self.basis.T @ point.hessian @ self.basis
        return Point(
            theta, point.value, point.gradient @ self.basis, diagonal=curvature.diagonal(), hessian=curvature
        )


def least_within(peak: Peak, span: np.ndarray) -> float:
    """For two classes. The columns of `span` are centred coefficients. NaN if the least is not found."""
    objective = _Within(peak.objective, span[peak.likelihood.theta(np.arange(len(span)))])
    with serial_blas, np.errstate(all="ignore"):
        if not span.shape[1]:
            return objective.at(np.zeros(0)).value
        # Start where the quadratic about the optimum is least, unless that proves a poor guide.
        curved = objective.basis.T @ peak.point.hessian
        point = objective.at(Cholesky(curved @ objective.basis).solve(curved @ peak.point.theta))
        moved = objective.basis @ point.theta - peak.point.theta
        if not point.value - peak.point.value < moved @ peak.point.hessian @ moved + 1:
            point = min(objective.at(np.zeros(span.shape[1])), point, key=lambda each: each.value)
        goal = Goal(absolute=1e-14 * peak.data.counted, ceiling=math.inf, max_steps=500)
        result = quasi_newton(objective, point, goal, Information())
    return result.point.value if result.status is Status.CONVERGED else math.nan
