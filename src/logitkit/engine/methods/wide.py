"""Curvature for problems too wide to factorise: the Hessian's diagonal, and products with it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.sampling import by_curvature
from logitkit.engine.moments import column_moments, moments
from logitkit.families import Family, Terms
from logitkit.matrix import Matrix
from logitkit.solvers import Curvature, Metric, Point
from logitkit.solvers.objective import Operator
from logitkit.sources import Rows

Bent = list[tuple[Matrix, Terms]]  # a part's blocks, each with its curvature
_KEEP_FROM = 1 / 20  # of the mean curvature; flatter rows are sampled


class CenteredDiagonal:
    """A preconditioner: the diagonal once the columns are centred, which frees them from the intercept."""

    cost, rate, keeps_history = 6.0, 0.7, True

    def __init__(self, objective: Likelihood) -> None:
        self.objective = objective

    def build(self, point: Point) -> Metric:
        return _centered_diagonal(self.objective, *curvature_moments(self.objective, point.theta))


def curvature_moments(objective: Likelihood, theta: np.ndarray) -> Sequence[np.ndarray]:
    """Each column's sum, and its sum of squares, weighted by the rows' curvature."""
    return column_moments(objective.source, partial(_curvature, objective.family, objective.coef(theta)))


def hessian_products(objective: Likelihood, theta: np.ndarray, every_row: bool) -> Curvature:
    """Flat rows are sampled, unless `every_row`: a wild one matters however flat it is."""
    family = objective.family
    bent = objective.source.derive(partial(_bend, family, objective.coef(theta), every_row))
    metric = _centered_diagonal(objective, *bent.sum(partial(_moments, len(objective.held))))

    def times(vector: np.ndarray) -> np.ndarray:
        change = objective.spread(vector)
        (product,) = bent.sum(partial(_product, family, change))
        return objective.theta(np.add(product.ravel(), objective.ridge * change.ravel(), out=product.ravel()))

    return Curvature(times, metric.solve, metric.diagonal)


def _centered_diagonal(objective: Likelihood, sums: np.ndarray, squares: np.ndarray) -> Metric:
    size, classes = len(sums), objective.held.size // len(sums)
    means = sums / sums[0] if objective.is_free[0].any() and sums[0] > 0 else np.zeros(size)
    means[0] = 0.0
    spread, ridge = np.maximum(squares - means * sums, 1e-12 * squares) / classes, objective.ridge[::classes]
    spread += (spread == 0) & (ridge == 0)

    def faded(share: float) -> Operator:
        inverse = 1 / (share * spread + ridge)
        scaled_means = means * inverse

        def solve(gradient: np.ndarray) -> np.ndarray:
            pull = objective.spread(gradient)
            step = (pull.T * inverse).T
            step -= np.multiply.outer(scaled_means, pull[0])
            step[0] -= means @ step
            return objective.theta(step)

        return solve

    return Metric(faded(1.0), objective.diagonal(squares), faded)


def _bend(family: Family, coef: np.ndarray, every_row: bool, part: Rows) -> Bent:
    bent = []
    for block in part.blocks:
        z = block.predictor(coef)
        terms = family.terms(z.copy(), block)
        if every_row or not block.X.takes_views:
            bent.append((block.X, terms))
            continue
        for rows, factors in by_curvature(terms.curvature, 1 / _KEEP_FROM, len(block)):
            curved = block.reweighted(rows, factors)
            bent.append((curved.X, family.terms(z[rows], curved)))
    return bent


def _moments(size: int, part: Bent) -> tuple[np.ndarray, np.ndarray]:
    return moments(size, ((X, terms.curvature) for X, terms in part))


def _curvature(family: Family, coef: np.ndarray, block: Rows) -> np.ndarray:
    return family.terms(block.predictor(coef), block).curvature


def _product(family: Family, change: np.ndarray, part: Bent) -> tuple[np.ndarray]:
    product = np.zeros(change.shape)
    for X, terms in part:
        X.add_transposed(family.curve(terms, X.times(change)), product)
    return (product,)
