"""The order in which tables show coefficients."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitkit.engine import Solution
from logitkit.fitting.prepare import Problem

if TYPE_CHECKING:
    import pandas as pd


class Layout(NamedTuple):
    classes: list[Any]  # none for a binary fit
    terms: list[str]
    entries: np.ndarray  # the place of each line among all the coefficients, class by class

    @classmethod
    def of(cls, problem: Problem, baseline: bool) -> "Layout":
        """With `baseline`, the first of several classes is all zeros, and is left out."""
        names = ["Intercept", *problem.names, *problem.thresholds]
        several = len(problem.classes) > 2 and not problem.ordered
        order = problem.design.display_order() if problem.design else range(len(problem.names))
        shown = [0] * problem.intercept + [i + 1 for i in order]
        shown += range(len(problem.names) + 1, len(names))
        first, outputs = int(baseline and several), len(problem.classes) if several else 1
        entries = np.arange(outputs * len(names)).reshape(outputs, -1)[first:, shown].ravel()
        return cls(list(problem.classes[first:]) if several else [], [names[i] for i in shown], entries)

    def estimates(self, solution: Solution) -> np.ndarray:
        """NaN where aliased, and infinite where separated."""
        estimate = np.where(solution.infinite != 0, np.copysign(np.inf, solution.infinite), solution.coef)
        estimate[solution.aliased] = np.nan
        return estimate.T.ravel()[self.entries]

    def labels(self) -> "pd.Index":
        import pandas as pd

        if not self.classes:
            return pd.Index(self.terms, name="term")
        codes = np.divmod(np.arange(len(self.entries)), len(self.terms))
        levels = [self.classes, self.terms]
        return pd.MultiIndex(levels, codes, names=["class", "term"], verify_integrity=False)
