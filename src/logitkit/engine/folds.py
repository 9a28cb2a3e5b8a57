"""Folds for cross-validation, which never copy the columns, and the losses of fits on them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from logitkit.engine.data import coded
from logitkit.engine.solution import Solution
from logitkit.families import Family, family_for
from logitkit.kernels.threads import serial_blas
from logitkit.sources import Memory, Rows

_SIDE_BY_SIDE = 2**22  # coefficients scored in one sweep


def subset(rows: Rows, indices: np.ndarray) -> Rows:
    """The rows with these indices: a view of them, or else all the rows with no weight on the others."""
    if rows.X.takes_views:
        return rows.take(indices)
    counts = np.bincount(indices, minlength=len(rows)).astype(np.float64)  # a bootstrap repeats rows
    return rows.changed(weights=counts if rows.weights is None else counts * rows.weights)


def losses(rows: Rows, classes: int, solutions: Sequence[Solution]) -> np.ndarray:
    """Each solution's weighted mean log loss on these rows, or NaN if they have no weight."""
    weight = len(rows) if rows.weights is None else rows.weights.sum()
    if not weight:
        return np.full(len(solutions), np.nan)
    rows = rows.changed(y=coded(rows.y, classes))
    source, family, totals = Memory(rows), family_for(classes), np.zeros(len(solutions))
    step = 1 if family.outputs else max(_SIDE_BY_SIDE // (rows.X.shape[1] + 1), 1)
    with serial_blas:
        for start in range(0, len(solutions), step):
            coefs = [solution.coef for solution in solutions[start : start + step]]
            coef = np.ascontiguousarray(coefs[0] if len(coefs) == 1 else np.array(coefs).T)
            (totals[start : start + step],) = source.sum(partial(_summed, family, coef, len(coefs)))
    return totals / weight


def _summed(family: Family, coef: np.ndarray, count: int, part: Rows) -> tuple[np.ndarray]:
    totals = np.zeros(count)
    for block in part.blocks:
        z = block.X.times(coef)
        predictors = z[None] if count == 1 else np.ascontiguousarray(z.T)
        if block.offset is not None:
            predictors += block.offset
        totals += [family.terms(predictor, block).loss for predictor in predictors]
    return (totals,)
