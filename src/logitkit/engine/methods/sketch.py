"""A preconditioner for many full columns: the Hessian's steepest directions, plus a diagonal for the rest.

Correlated columns make a few directions far steeper than any diagonal shows. Products of the Hessian
with random vectors find them (Nystrom's approximation), and all classes share the result.
"""

from functools import partial

import numpy as np
from scipy.linalg import solve_triangular

from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import Costs
from logitkit.engine.methods.curvature import curved_blocks
from logitkit.engine.methods.wide import Centred, curvature_moments
from logitkit.families import Family
from logitkit.solvers import Cholesky, Metric, Point
from logitkit.sources import Rows

_ROWS = 30  # for each direction
_KEPT = 0.25  # of the diagonal, at least, since a sample overrates how much its own directions explain


class Sketch:
    """The first metric is the diagonal alone, which is all that a strong penalty needs."""

    keeps_history = True

    def __init__(self, objective: Likelihood) -> None:
        self.objective, self.builds = objective, 0
        self.costs = costs = Costs(objective)
        affordable = (3.5 * costs.pass_time / costs.size) ** 0.5
        self.rank = max(int(min(affordable, 256, costs.size / 4, costs.rows / 4)), 2)

    @property
    def cost(self) -> float:
        return 6.0 if self.builds < 2 else 60.0

    @property
    def rate(self) -> float:
        return 0.2 if self.builds < 2 else 0.7

    def build(self, point: Point) -> Metric:
        objective, self.builds = self.objective, self.builds + 1
        centred = Centred(objective, *curvature_moments(objective, point.theta))
        if self.builds == 1:
            return centred.metric()
        loadings = self._loadings(centred, objective.coef(point.theta))
        left = np.maximum(1 - np.einsum("kj,kj->j", loadings, loadings) / (centred.spread + 1e-300), _KEPT)
        diagonal, scaled = centred.solver(left), loadings / (left * centred.spread + centred.ridge)
        relief = _whitened(scaled @ loadings.T + np.eye(self.rank), scaled)  # by Woodbury's identity
        relief[:, 0] = -relief @ centred.means

        def solve(gradient: np.ndarray) -> np.ndarray:
            return diagonal(gradient) - objective.theta(relief.T @ (relief @ objective.spread(gradient)))

        return Metric(solve, centred.diagonal, rescaled=True)

    def _loadings(self, centred: Centred, coef: np.ndarray) -> np.ndarray:
        """B, such that B'B is the steep part of the centred Hessian."""
        probes = np.random.default_rng(0).standard_normal((self.costs.size, self.rank))
        probes /= np.sqrt(centred.spread + centred.ridge)[:, None]
        probes[0] = -centred.means @ probes
        task = partial(_products, self.objective.family, coef, probes, _ROWS * self.rank / self.costs.rows)
        (products,) = self.objective.source.sum(task)
        products -= np.multiply.outer(centred.means, products[0])
        products[0] = 0.0
        return _whitened(self.costs.classes * (probes.T @ products) + 1e-9 * np.eye(self.rank), products.T)


def _whitened(gram: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """W such that W'W = rows' inverse(gram) rows."""
    whitened: np.ndarray = solve_triangular(Cholesky(gram).upper, rows, trans=1, check_finite=False)
    return whitened


def _products(
    family: Family, coef: np.ndarray, probes: np.ndarray, share: float, part: Rows
) -> tuple[np.ndarray]:
    products = np.zeros(probes.shape)
    for block in curved_blocks(family, coef, share, part, part.X.block_rows):
        curvature = family.terms(block.predictor(coef), block).curvature
        block.X.add_transposed(block.X.times(probes) * curvature[:, None], products)
    return (products,)
