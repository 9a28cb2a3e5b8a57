"""Fit a problem's rows again, on other columns."""

from collections.abc import Sequence

from logitkit.engine import Solution, solve
from logitkit.fitting.prepare import Problem
from logitkit.matrix import Matrix
from logitkit.sources import Memory


def refit(problem: Problem, matrix: Matrix, names: Sequence[str]) -> Solution:
    """Plain maximum likelihood, with the problem's outcome, weights, offset and intercept."""
    source = Memory(problem.rows.changed(X=matrix))
    return solve(source, len(problem.classes), names, intercept=problem.intercept, covariance=True)
