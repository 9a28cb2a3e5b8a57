"""The engine's answer, in the columns' own units, and its problems in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from logitkit.engine.peak import BasePeak
from logitkit.errors import CollinearityWarning, ConvergenceWarning, LogitkitWarning, SeparationWarning


@dataclass
class Solution:
    """Coefficients have the intercept in row 0, and a column for each class if there are more than two.

    Unpenalised, class 0 is the baseline.
    Penalised, the intercepts sum to zero, and so does each row of a ridge fit.
    """

    coef: np.ndarray  # always finite: 0 if aliased, and far enough out to be certain under separation
    loss: float  # the weighted negative log-likelihood
    rank: int  # how many parameters were estimated
    steps: int
    aliased: np.ndarray  # for each row of `coef`
    infinite: np.ndarray  # -1, 0 or +1 for each coefficient
    covariance: np.ndarray | None = None  # class by class; NaN where there is no finite estimate
    warnings: list[LogitkitWarning] = field(default_factory=list)
    peak: BasePeak | None = None  # comes with the covariance, and refers to the rows
    penalised_loss: float | None = None  # Firth's objective

    @classmethod
    def of(cls, coef: np.ndarray, loss: float, rank: int, steps: int, converged: bool) -> "Solution":
        solution = cls(coef, loss, rank, steps, np.zeros(len(coef), bool), np.zeros(coef.shape, np.int8))
        if not converged:
            solution.warnings.append(convergence_warning(steps))
        return solution

    def flag_aliased(self, names: Sequence[str], aliased: np.ndarray) -> None:
        if aliased.any():
            self.aliased = aliased
            self.warnings.append(collinearity_warning(names, aliased))

    def flag_separated(self, names: Sequence[str], signs: np.ndarray, rows: int, complete: bool) -> None:
        if signs.any():
            self.infinite = signs
            self.warnings.append(separation_warning(names, signs, rows, complete))


def _chosen(names: Sequence[str], rows: np.ndarray) -> tuple[list[str], str]:
    flagged = rows.reshape(len(rows), -1)[1:].any(axis=1)
    columns = [names[j] for j in np.flatnonzero(flagged).tolist()]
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
            f"Separation: an outcome is ruled out for {rows:,} row{'s' * (rows != 1)} "
            f"by {listed or 'the intercept'}. "
            "Those estimates are infinite, and have no p-value or interval. The others are valid."
        )
    mend = "A penalty" if infinite.ndim > 1 else "Firth's method, `firth=True` (--firth), or a penalty"
    return SeparationWarning(f"{what} {mend} gives finite estimates.", columns)


def convergence_warning(steps: int) -> ConvergenceWarning:
    return ConvergenceWarning(
        f"The fit stopped after {steps} steps without reaching the optimum, so the estimates may be off. "
        "Nearly identical columns can cause this; a stronger penalty helps."
    )
