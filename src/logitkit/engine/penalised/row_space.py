"""Ridge fits with far more full columns than rows, done with only as many columns as rows.

The best slopes are a mix of the rows, so any matrix whose rows have the same products with one another
gives the same fit. The Cholesky factor of those products is the smallest such matrix.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular

from logitkit.engine.data import Data, NonFinite, prepare
from logitkit.engine.likelihood import Likelihood, null_objective
from logitkit.engine.penalised.working import Fitted, transposed
from logitkit.kernels.threads import parallel_map, thread_count
from logitkit.matrix import Matrix, from_array
from logitkit.solvers import Cholesky, Status
from logitkit.sources import Memory

_PANEL = 2**17  # values
_JITTER = 1e-14  # of the largest row's square, to outweigh the rounding in the products


def pays(data: Data, objective: Likelihood, fits: int) -> bool:
    """The products cost a pass for every 20 rows, and serve every fit and class."""
    whole, uses = objective.source.whole, fits * objective.held[0].size
    if whole is None or len(whole) > min(700 * uses, 3000, whole.X.shape[1] // 2):
        return False
    return data.glance[1].shape[1] == whole.X.shape[1]


class RowSpace:
    """`ridge` has each column's penalty at a strength of 1. In the small problem all of those are 1."""

    def __init__(self, data: Data, objective: Likelihood, ridge: np.ndarray) -> None:
        assert objective.source.whole is not None
        self.rows, self.full, self.ridge = objective.source.whole, objective, ridge
        X, shares = self.rows.X, np.array_split(np.arange(len(ridge) - 1), thread_count())
        products = np.sum(parallel_map(partial(_products, X, ridge[1:] ** -0.5), shares), axis=0)
        if not np.isfinite(products.diagonal()).all():
            raise NonFinite
        products[np.diag_indices(len(products))] += _JITTER * products.diagonal().max() + 1e-300
        self.factor, intercept = np.triu(Cholesky(products).upper).T, bool(objective.is_free[0].any())
        self.data = prepare(Memory(self.rows.changed(X=from_array(self.factor))), len(data.totals), intercept)
        self.objective = null_objective(self.data, objective.family, intercept, baseline=False)

    def lift(self, fitted: Fitted, strength: float, tolerance: float) -> Fitted | None:
        """The fit in the given columns. None if it is any worse there, as with wildly unequal units.

        The jitter only adds columns, so the small problem's optimum bounds the true one from below.
        """
        small = self.data.uncentered(fitted.coef)
        mix = solve_triangular(self.factor.T, small[1:], check_finite=False)
        (coef,) = Memory(self.rows.changed(weights=np.ascontiguousarray(mix))).sum(transposed)
        coef[0], coef[1:] = small[0], (coef[1:].T / self.ridge[1:]).T
        objective = replace(self.full, ridge=np.repeat(strength * self.ridge, coef[0].size))
        value = objective.at(theta := objective.theta(coef)).value
        bound = fitted.loss + 0.5 * strength * float(np.vdot(small[1:], small[1:]))
        if fitted.status is Status.CONVERGED and value <= bound * (1 + 10 * tolerance):
            return fitted._replace(coef=coef, loss=objective.loss(theta, value))
        return None


def _products(X: Matrix, scale: np.ndarray, columns: np.ndarray) -> np.ndarray:
    products, step = np.zeros((X.shape[0],) * 2), max(_PANEL // X.shape[0], X.shape[0])
    for start in range(0, len(columns), step):
        panel = columns[start : start + step]
        strip = X.by_column(panel)[2].reshape(len(panel), -1)
        strip *= scale[panel, None]
        products += strip.T @ strip
    return products
