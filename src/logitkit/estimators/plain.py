"""scikit-learn's `LogisticRegression`."""

import math
from numbers import Real
from typing import Any, Self

import numpy as np

from logitkit.engine import TOLERANCE, Penalty, solve
from logitkit.errors import OptionError
from logitkit.estimators.base import LinearClassifier
from logitkit.sources import Memory


class LogisticRegression(LinearClassifier):
    """Minimises C x the sum of log losses + half the squared coefficients, with a free intercept."""

    def __init__(
        self,
        *,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        class_weight: Any = None,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not (isinstance(self.C, Real) and 0 < self.C <= math.inf):
            raise OptionError(f"C must be above zero, or infinite for no penalty, not {self.C!r}.")
        if self.l1_ratio:
            raise OptionError("Only l1_ratio=0, the ridge penalty, is available.")
        features, classes, rows = self._read(X, y, sample_weight)
        penalty = Penalty(1 / self.C)
        tolerance = min(max(self.tol**2, 1e-14), TOLERANCE)
        solution = solve(
            Memory(rows),
            len(classes),
            features,
            intercept=self.fit_intercept,
            penalty=penalty,
            tolerance=tolerance,
        )
        self.n_iter_ = np.array([solution.steps], np.int32)
        self._adopt(features, classes, solution, bool(penalty.strength))
        return self
