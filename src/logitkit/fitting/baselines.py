"""What a fit is measured against: the null model, and for rows of trials the saturated one."""

import numpy as np

from logitkit.engine import solve, solve_paired
from logitkit.fitting.prepare import Problem
from logitkit.matrix import from_array, from_columns
from logitkit.sources import Memory


def null_loss(problem: Problem, totals: np.ndarray) -> float:
    """As in R, the null model keeps the offset and any intercept, and nothing else."""
    rows = problem.rows
    if problem.paired:
        nothing = rows.changed(X=from_columns([], len(rows)))
        return float(solve_paired(nothing, len(problem.classes), [], problem.strata).loss)
    if rows.offset is None:
        shares = totals / totals.sum() if problem.intercept else 1 / len(totals)
        return -float((totals * np.log(shares)).sum())
    if problem.intercept:
        bare = Memory(rows.changed(X=from_array(np.zeros((len(rows), 1)))))
        return float(solve(bare, 2, ["zero"], covariance=True).loss)
    losses = np.logaddexp(0, rows.offset) - rows.y * rows.offset
    return float(losses.sum() if rows.weights is None else losses @ rows.weights)


def grouped_constants(problem: Problem) -> tuple[float, float]:
    """The loss of a model that gives each row its own share, and the log binomial coefficients' sum."""
    trials, y, weights = problem.trials, problem.rows.y, problem.rows.weights
    if trials is None or weights is None:
        return 0.0, 0.0
    from scipy.special import entr, gammaln

    orderings = gammaln(trials + 1) - gammaln(trials * y + 1) - gammaln(trials * (1 - y) + 1)
    return float(weights @ (entr(y) + entr(1 - y))), float((weights / np.maximum(trials, 1)) @ orderings)
