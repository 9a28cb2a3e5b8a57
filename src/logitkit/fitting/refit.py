"""Fit a problem's rows again, on other columns."""

from collections.abc import Sequence

from logitkit.engine import Solution, solve, solve_paired
from logitkit.fitting.prepare import Problem
from logitkit.matrix import Matrix
from logitkit.sources import Memory


def refit(problem: Problem, matrix: Matrix, names: Sequence[str]) -> Solution:
    """With the problem's outcome, weights, offset, intercept and method, and with the model's own errors."""
    if problem.paired:
        return solve_paired(problem.rows.changed(X=matrix), len(problem.classes), names, problem.strata)
    return solve(
        Memory(problem.rows.changed(X=matrix)),
        len(problem.classes),
        names,
        intercept=problem.intercept,
        covariance=True,
        firth=problem.firth,
    )
