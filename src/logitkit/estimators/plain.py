"""scikit-learn's `LogisticRegression`."""

from typing import Any, Self

import numpy as np
from sklearn import get_config

from logitkit.engine import Penalty, solve
from logitkit.estimators import options
from logitkit.estimators.base import LinearClassifier, coefficients, pass_on
from logitkit.estimators.chunked import read_chunked
from logitkit.estimators.labels import row_weights
from logitkit.sources import Memory, Source
from logitkit.tables.columns import is_dask


class LogisticRegression(LinearClassifier):
    """Minimises C x the sum of log losses + l1_ratio x L1 + (1 - l1_ratio) / 2 x L2^2, with a free intercept.

    It takes scikit-learn's arguments, with `alpha` as another way to give 1 / C. Those that choose or limit
    a solver change nothing, and `tol` can only tighten the fit.
    """

    def __init__(
        self,
        penalty: str | None = "deprecated",
        *,
        alpha: float = 1.0,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Any = None,
        random_state: Any = None,
        solver: str = "lbfgs",
        max_iter: int = 100,
        multi_class: str = "auto",
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.multi_class = multi_class
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """X is an array, a sparse matrix or a frame, which may hold categories and text.

        With metadata routing, `params` go to the callbacks.
        """
        if params and not ("_skl_callbacks" in self.__dict__ and get_config()["enable_metadata_routing"]):
            raise TypeError(f"fit got unexpected arguments, which are routed to no callback: {list(params)}.")
        with self._announced(X, y, sample_weight, **params):
            return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        l1_ratio = options.ratio(self.penalty, self.l1_ratio)
        penalty = Penalty(options.strength(self.penalty, self.C, self.alpha), l1_ratio)
        source: Source
        if is_dask(X):
            features, classes, source = read_chunked(X, y, sample_weight, self.class_weight)
        else:
            features, classes, rows = self._read(X, y)
            rows.weights = row_weights(sample_weight, self.class_weight, classes, rows.y)
            source = Memory(rows)
        options.check_model(self.fit_intercept, self.multi_class, len(classes))
        solution = solve(
            source,
            len(classes),
            features,
            intercept=bool(self.fit_intercept),
            penalty=penalty,
            exact=source.distant,
            tolerance=options.tolerance(self.tol, (source.rows, source.layout.shape[1])),
        )
        penalised = penalty.strength > 0
        self.n_iter_ = np.array([solution.steps or 1], np.int32)
        self._adopt(features, classes, coefficients(solution, penalised), penalised)
        pass_on(solution.warnings, features, solution.aliased)
        return self
