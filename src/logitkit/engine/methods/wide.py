"""Curvature for problems too wide to factorise: the Hessian's diagonal, and products with it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg.blas import dger

from logitkit.engine.likelihood import Likelihood
from logitkit.engine.moments import column_moments, moments
from logitkit.families import Family, Terms
from logitkit.matrix import Matrix
from logitkit.solvers import Curvature, Metric, Point
from logitkit.solvers.objective import Operator
from logitkit.sources import Rows

_STEEPEST = 10  # columns

Bent = list[tuple[Matrix, Terms]]  # a part's blocks, each with its curvature


class CenteredDiagonal:
    """A preconditioner: the diagonal once the columns are centred, which frees them from the intercept."""

    cost, rate, keeps_history = 4.0, 0.4, True

    def __init__(self, objective: Likelihood) -> None:
        self.objective = objective

    def build(self, point: Point) -> Metric:
        return Centred(self.objective, *curvature_moments(self.objective, point.theta)).metric()


def curvature_moments(objective: Likelihood, theta: np.ndarray) -> Sequence[np.ndarray]:
    """Each column's sum, and its sum of squares, weighted by the rows' curvature."""
    return column_moments(objective.source, partial(_curvature, objective.family, objective.coef(theta)))


def mostly_penalty(objective: Likelihood) -> bool:
    """Whether rows are so few that most directions have the penalty's curvature and no other."""
    size = len(objective.held)
    return objective.source.rows <= size and bool(objective.ridge[objective.held.size // size :].all())


def hessian_products(objective: Likelihood, theta: np.ndarray, level: bool = False) -> Curvature:
    """With `level`, all but the steepest columns are scaled by their penalties alone.

    Conjugate gradients then deal at once with every direction that has no other curvature.
    """
    family = objective.family
    bent = objective.source.derive(partial(_bend, family, objective.coef(theta)))
    centred = Centred(objective, *bent.sum(partial(_moments, len(objective.held))))
    if level:
        steepness = centred.spread[1:] / centred.ridge[1:]
        floor = np.quantile(steepness, max(1 - _STEEPEST / len(steepness), 0))
        centred.spread[1:] = np.maximum(steepness, floor) * centred.ridge[1:]
    metric = centred.metric()

    def times(vector: np.ndarray) -> np.ndarray:
        change = objective.spread(vector)
        (product,) = bent.sum(partial(_product, family, change))
        return objective.theta(np.add(product.ravel(), objective.ridge * change.ravel(), out=product.ravel()))

    return Curvature(times, metric.solve, metric.diagonal)


class Centred:
    """The Hessian's diagonal, averaged over the classes, for columns less their curvature-weighted means."""

    def __init__(self, objective: Likelihood, sums: np.ndarray, squares: np.ndarray) -> None:
        self.objective, self.diagonal = objective, objective.diagonal(squares)
        size, classes = len(sums), objective.held.size // len(sums)
        self.means = sums / sums[0] if objective.is_free[0].any() and sums[0] > 0 else np.zeros(size)
        self.means[0] = 0.0
        self.ridge = objective.ridge[::classes]
        self.spread = np.maximum(squares - self.means * sums, 1e-12 * squares) / classes
        self.spread += (self.spread == 0) & (self.ridge == 0)

    def metric(self) -> Metric:
        return Metric(self.solver(1.0), self.diagonal, rescaled=True)

    def solver(self, share: float | np.ndarray) -> Operator:
        """Were the rows to keep this share of their curvature."""
        inverse = 1 / (share * self.spread + self.ridge)
        scaled_means = self.means * inverse

        def solve(gradient: np.ndarray) -> np.ndarray:
            pull = self.objective.spread(gradient)
            pull = pull.reshape(len(pull), -1)
            step = dger(-1.0, pull[0], scaled_means, a=(pull * inverse[:, None]).T, overwrite_a=True).T
            step[0] -= self.means @ step
            return self.objective.theta(step)

        return solve


def _bend(family: Family, coef: np.ndarray, part: Rows) -> Bent:
    return [(block.X, family.terms(block.predictor(coef), block)) for block in part.blocks]


def _moments(size: int, part: Bent) -> tuple[np.ndarray, np.ndarray]:
    return moments(size, ((X, terms.curvature) for X, terms in part))


def _curvature(family: Family, coef: np.ndarray, block: Rows) -> np.ndarray:
    return family.terms(block.predictor(coef), block).curvature


def _product(family: Family, change: np.ndarray, part: Bent) -> tuple[np.ndarray]:
    product = np.zeros(change.shape)
    for X, terms in part:
        X.add_transposed(family.curve(terms, X.times(change)), product)
    return (product,)
