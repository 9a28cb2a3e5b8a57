"""Robust and clustered errors."""

import numpy as np

from logitkit.engine import Solution
from logitkit.errors import ColumnWarning, DataError
from logitkit.fitting.prepare import Problem
from logitkit.inference.plain import some

KINDS = ("HC0", "HC1", "HC2", "HC3")
_COLLAPSED = 1e-9  # of the model's own variance; what is left below this is rounding


def apply_sandwich(problem: Problem, solution: Solution) -> None:
    """Replace the covariance. As in R's sandwich, a row is one observation whatever its weight or trials."""
    peak, plain = solution.peak, solution.covariance
    assert peak and plain is not None and problem.errors
    if problem.errors == "cluster":
        covariance = peak.clustered(problem.clusters)
    elif problem.usage.used * (len(problem.classes) - 1) <= solution.rank:
        raise DataError(
            f"Robust errors need more rows than coefficients, but there are {problem.usage.used:,} and "
            f"{solution.rank:,}. Leave out `robust`, or give one row for each trial."
        )
    else:
        covariance = peak.robust(problem.errors, rows_are_counts=False)
    # A sandwich ignores the scale of the weights, and the model's own variance does not.
    unit = problem.totals.sum() / problem.usage.used
    if (collapsed := covariance.diagonal() < _COLLAPSED * unit * plain.diagonal()).any():
        covariance[collapsed] = covariance[:, collapsed] = np.nan
        terms = ["Intercept", *problem.names, *problem.thresholds]
        names = list(dict.fromkeys(terms[i % len(terms)] for i in np.flatnonzero(collapsed)))
        kind = "clusters" if problem.errors == "cluster" else "rows"
        message = f"No error or p-value for {some(names)}: too few {kind} bear on them to show any spread."
        solution.warnings.append(ColumnWarning(message, names))
    solution.covariance = covariance
