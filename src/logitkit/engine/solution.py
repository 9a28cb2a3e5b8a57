"""The engine's answer, in the columns' own units, and its problems in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from logitkit.errors import CollinearityWarning, ConvergenceWarning, LogitkitWarning, SeparationWarning


@dataclass
class Solution:
    """Coefficients have the intercept in row 0, and a column for each class if there are more than two.

    Unpenalised, class 0 is the baseline. Penalised, each row sums to zero.
    """

    coef: np.ndarray  # always finite: 0 if aliased, and far enough out to be certain under separation
    loss: float  # the weighted negative log-likelihood
    rank: int  # how many parameters were estimated
    steps: int
    aliased: np.ndarray  # for each row of `coef`
    infinite: np.ndarray  # -1, 0 or +1 for each coefficient
    covariance: np.ndarray | None = None  # class by class; NaN where there is no finite estimate
    warnings: list[LogitkitWarning] = field(default_factory=list)


def _chosen(names: Sequence[str], rows: np.ndarray) -> tuple[list[str], str]:
    columns = (
        [names[j] for j in np.flatnonzero(rows[1:].reshape(len(rows) - 1, -1).any(axis=1))]
        if len(names)
        else []
    )
    more = f" and {len(columns) - 10:,} more" if len(columns) > 10 else ""
    return columns, ", ".join(columns[:10]) + more


def collinearity_warning(names: Sequence[str], aliased: np.ndarray) -> CollinearityWarning:
    columns, listed = _chosen(names, aliased)
    return CollinearityWarning(
        f"Left out as constant, or as a combination of earlier columns: {listed}. "
        "The other estimates and the probabilities are those of the model without them.",
        columns,
    )


def separation_warning(
    names: Sequence[str], infinite: np.ndarray, rows: int, complete: bool
) -> SeparationWarning:
    columns, listed = _chosen(names, infinite)
    if complete:
        what = f"Complete separation: every row is predicted perfectly by {listed}. No estimate is finite."
    else:
        what = (
            f"Separation: an outcome is ruled out for {rows:,} row{'s' * (rows != 1)} by {listed or 'the intercept'}. "
            "Those estimates are infinite, and have no p-value or interval. The others are valid."
        )
    return SeparationWarning(f"{what} A penalty gives finite estimates.", columns)


def convergence_warning(steps: int) -> ConvergenceWarning:
    return ConvergenceWarning(
        f"The fit stopped after {steps} steps without reaching the optimum, so the estimates may be off. "
        "Nearly identical columns can cause this; a stronger penalty helps."
    )
