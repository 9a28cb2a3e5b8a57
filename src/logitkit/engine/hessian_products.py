"""The Hessian as an operator, for problems too wide to form it."""

from functools import partial

import numpy as np

from logitkit.engine.likelihood import Likelihood
from logitkit.families import Family, Terms
from logitkit.matrix import Matrix
from logitkit.solvers import Curvature, Point
from logitkit.sources import Rows

Bent = list[tuple[Matrix, Terms]]  # a part's blocks, each with its curvature


class HessianProducts:
    def __init__(self, objective: Likelihood) -> None:
        self.objective = objective

    def at(self, theta: np.ndarray, *, diagonal: bool = False, hessian: bool = False) -> Point:
        return self.objective.at(theta, diagonal=diagonal, hessian=hessian)

    def curvature(self, theta: np.ndarray) -> Curvature:
        objective, family = self.objective, self.objective.family
        bent = objective.source.derive(partial(_bend, family, objective.coef(theta)))
        sums, squares = bent.sum(partial(_moments, len(objective.held)))
        classes = objective.held.size // len(sums)
        # The preconditioner is the diagonal once columns are centred, which frees them from the intercept.
        means = sums[1:] / sums[0] if objective.is_free[0].any() and sums[0] > 0 else np.zeros(len(sums) - 1)
        spread = squares.copy()
        spread[1:] = np.maximum(squares[1:] - means * sums[1:], 1e-12 * squares[1:])
        spread = spread / classes + objective.ridge[::classes]
        inverse = (1 / np.where(spread > 0, spread, 1.0))[:, None]

        def times(vector: np.ndarray) -> np.ndarray:
            change = objective.spread(vector)
            (product,) = bent.sum(partial(_product, family, change))
            return objective.theta(product.ravel() + objective.ridge * change.ravel())

        def precondition(vector: np.ndarray) -> np.ndarray:
            out = objective.spread(vector).reshape(len(sums), -1).copy()
            out[1:] -= means[:, None] * out[0]
            out *= inverse
            out[0] -= means @ out[1:]
            return objective.theta(out)

        return Curvature(times, precondition, objective.diagonal(squares))


def _bend(family: Family, coef: np.ndarray, part: Rows) -> Bent:
    return [(block.X, family.terms(block.predictor(coef), block)) for block in part.blocks]


def _moments(size: int, part: Bent) -> tuple[np.ndarray, np.ndarray]:
    sums, squares = np.zeros(size), np.zeros(size)
    for X, terms in part:
        X.add_transposed(terms.curvature, sums, terms.curvature, squares)
    return sums, squares


def _product(family: Family, change: np.ndarray, part: Bent) -> tuple[np.ndarray]:
    product = np.zeros(change.shape)
    for X, terms in part:
        X.add_transposed(family.curve(terms, X.times(change)), product)
    return (product,)
