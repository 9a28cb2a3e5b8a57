"""Give a problem to the engine: the fit itself with the errors asked for, refits, and the null model."""

from dataclasses import replace

import numpy as np

from logitkit.engine import Penalty, Solution, solve, solve_paired
from logitkit.errors import ColumnWarning, DataError
from logitkit.fitting.prepare import Problem
from logitkit.inference.plain import some
from logitkit.sources import Memory, Source

_COLLAPSED = 1e-9  # of the model's own variance; what is left below this is rounding


def solve_problem(problem: Problem, penalty: Penalty, source: Source | None = None) -> Solution:
    """`source` holds the rows if the problem does not."""
    if problem.paired:
        solution = solve_paired(problem.rows, len(problem.classes), problem.names, problem.strata)
    else:
        solution = solve(
            source or Memory(problem.rows),
            len(problem.classes),
            problem.names,
            intercept=problem.intercept,
            penalty=penalty,
            covariance=not penalty.active,
            exact=True,
            firth=problem.firth,
        )
    if problem.errors:
        _apply_sandwich(problem, solution)
    return solution


def refit(problem: Problem, columns: list[int]) -> Solution:
    """On some of the columns, and with the model's own errors."""
    rows = problem.rows.changed(X=problem.rows.X.columns(np.array(columns, np.intp)))
    names = [problem.names[j] for j in columns]
    return solve_problem(replace(problem, rows=rows, names=names, errors=None), Penalty())


def null_loss(problem: Problem) -> float:
    """As in R, the null model keeps the offset and any intercept, and nothing else."""
    rows = problem.rows
    if problem.strata is not None or (rows.offset is not None and (problem.intercept or problem.ordered)):
        return float(refit(replace(problem, firth=False), []).loss)
    if rows.offset is None:
        totals = problem.totals
        shares = totals / totals.sum() if problem.intercept or problem.ordered else 1 / len(totals)
        return -float((totals * np.log(shares)).sum())
    losses = np.logaddexp(0, rows.offset) - rows.y * rows.offset
    return float(losses.sum() if rows.weights is None else losses @ rows.weights)


def _apply_sandwich(problem: Problem, solution: Solution) -> None:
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
