"""Solve a binomial working set by descent on a copy of its columns, with one kernel call for each fit."""

from collections.abc import Sequence

import numpy as np

from logitkit.engine.data import coded
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.penalised.working import Fitted, Solved, WorkingSet, is_final, transposed
from logitkit.kernels import coordinates
from logitkit.solvers import Goal, Status
from logitkit.sources import Memory

_TINY, _IN_CACHE = 30_000, 1_000_000  # nanoseconds of a pass
_DOUBT = 1e-8  # flat directions make the true gap up to ten times this


def suits(objective: Likelihood, limits: np.ndarray) -> bool:
    """For two classes in memory, where an L1 penalty holds every slope."""
    return objective.source.whole is not None and not objective.family.outputs and bool(limits[0, 1:].all())


def pays(working: WorkingSet) -> bool:
    """Not where rows are so many that a Gram matrix, or a second thread, would save time."""
    source, columns = working.objective.source, working.places[1:] - 1
    if source.rows * source.layout.pass_cost < _TINY:
        return True
    glimpse = source.layout.rows(0, min(source.rows, 32)).columns(columns)
    return source.rows * glimpse.pass_cost < (_IN_CACHE if source.rows < 16 * len(columns) else _TINY)


def solve(working: WorkingSet, strengths: Sequence[float], goal: Goal) -> Solved:
    """The fits before the first strength on which descent is slow."""
    rows = working.objective.source.whole
    assert rows is not None
    order = np.append(working.places[1:], 0)  # the kernel has the intercept last
    entries, y = rows.X.by_column(order[:-1] - 1), coded(rows.y, 2)
    coef, intercept = working.coef[order, 0], bool(working.moving[0, 0])
    by_row = np.empty((coordinates.BY_ROW, len(rows)))
    by_row[coordinates.OFFSET] = 0.0 if rows.offset is None else rows.offset
    scratch = by_row, np.empty((coordinates.BY_COEFFICIENT, len(order))), np.empty(len(order), np.intp)
    doubt = _DOUBT if is_final(goal) else np.inf
    fits, residuals = [], []
    for strength in strengths:
        limits = working.limits.take(order, 1)
        limits[:2] *= strength
        loss, steps, met = coordinates.fit(
            *entries, y, rows.weights, limits, intercept, goal.relative, doubt, coef, *scratch
        )
        if not met:
            break
        full = np.zeros(len(working.coef))
        full[order] = coef
        fits.append(Fitted(full, loss, steps, Status.CONVERGED))
        residuals.append(by_row[coordinates.RESIDUAL].copy())
    return fits, lambda: Memory(rows.changed(weights=np.column_stack(residuals))).sum(transposed)[0]
