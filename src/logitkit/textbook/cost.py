"""J(theta) = mean cross-entropy + penalty / (2m) x the sum of squared coefficients but the intercept."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from logitkit import engine
from logitkit.engine import data as engine_data
from logitkit.engine.likelihood import Likelihood
from logitkit.families import family_for
from logitkit.fitting.prepare import Choices, prepare
from logitkit.kernels.threads import serial_blas
from logitkit.matrix import from_array
from logitkit.solvers import Point
from logitkit.sources import Memory
from logitkit.tables import is_table
from logitkit.textbook import options
from logitkit.textbook.columns import by_rows, standardized


class Optimum(NamedTuple):
    """Where a column separates the classes, no `theta` is best, and `cost` is a floor that none reaches."""

    cost: float
    theta: np.ndarray | None


class Cost:
    """The engine's objective divided by m, the number of rows. `theta` is flat, and in the working units."""

    def __init__(
        self, X: Any, y: Any, penalty: float, standardize: bool, event: Any, centered: bool = False
    ) -> None:
        self.penalty, self.standardize = options.amount("penalty", penalty), standardize
        self.problem = problem = prepare(_as_columns(X), y, Choices(event, {}, None))
        self.rows, self.m = problem.rows, len(problem.rows)
        self._center, self._scale = np.zeros(len(problem.names)), np.ones(len(problem.names))
        with serial_blas, np.errstate(all="ignore"):
            self._build(centered and problem.intercept)  # finds bad values where the user can find them too
            if standardize:
                Z, self._center, self._scale = standardized(by_rows(self.rows.X), problem.intercept)
                self.rows = replace(self.rows, X=from_array(Z))
                self._build(centered and problem.intercept)

    def _build(self, centered: bool) -> None:
        classes = len(self.problem.classes)
        family = family_for(classes)
        self._data = engine_data.prepare(Memory(self.rows), classes, centered)
        zero = np.zeros((len(self.problem.names) + 1, *family.outputs))
        ridge = np.full(zero.shape, self.penalty)
        ridge[0] = 0
        free = None if self.problem.intercept else np.arange(zero[0].size, zero.size)
        self.likelihood = Likelihood(self._data.source, family, ridge.ravel(), zero, free, classes > 2)
        self.y = self.rows.y.astype(np.min_scalar_type(classes))
        try:
            self.start = self._mean(self.likelihood.first(self.likelihood.theta(zero), diagonal=True))
        except engine_data.NonFinite:
            self._data.refuse_non_finite(self.problem.names)

    def __call__(self, theta: np.ndarray, hessian: bool = False) -> Point:
        """J at `theta`, with its gradient."""
        return self._mean(self.likelihood.at(theta, hessian=hessian))

    def _mean(self, total: Point) -> Point:
        point = Point(total.theta, total.value / self.m, total.gradient / self.m)
        point.hessian = None if total.hessian is None else total.hessian / self.m
        return point

    def in_data_units(self, theta: np.ndarray) -> np.ndarray:
        return self._unscaled(self._data.uncentered(self.likelihood.coef(theta)))

    def _unscaled(self, coef: np.ndarray) -> np.ndarray:
        coef[1:] = (coef[1:].T / self._scale).T
        coef[0] -= self._center @ coef[1:]
        return coef

    @cached_property
    def optimum(self) -> Optimum:
        problem = self.problem
        best = engine.solve(
            Memory(self.rows),
            len(problem.classes),
            problem.names,
            intercept=problem.intercept,
            penalty=engine.Penalty(self.penalty),
            tolerance=1e-12,
        )
        cost = (best.loss + self.penalty / 2 * float(np.sum(best.coef[1:] ** 2))) / self.m
        if best.infinite.any():
            return Optimum(cost, None)
        theta = self._unscaled(best.coef)
        # From zero, every method keeps each coefficient's sum over the classes at zero.
        return Optimum(cost, theta if theta.ndim == 1 else theta - theta.mean(axis=1, keepdims=True))


def _as_columns(X: Any) -> Any:
    """A plain list or vector of numbers is one feature."""
    if isinstance(X, list | tuple | range) and len(X) and np.isscalar(X[0]):
        return [[value] for value in X]
    if len(getattr(X, "shape", ())) == 1 and not is_table(X):
        return np.asanyarray(X).reshape(-1, 1)
    return X
