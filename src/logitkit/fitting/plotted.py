"""A fit's model and rows in the form that plots draw."""

from dataclasses import replace

import numpy as np

from logitkit.fitting.prepare import Problem
from logitkit.model import Model
from logitkit.sources.rows import split_shares


def plotted(model: Model, problem: Problem) -> tuple[Model, Problem]:
    """Rows of trials become rows of one class each, and curves hold an offset at its mean."""
    rows, frame = problem.rows, problem.frame
    if problem.trials is not None:
        chosen, codes, weights = split_shares(rows.y, rows.weights)
        rows, frame = rows.take(chosen).changed(y=codes, weights=weights), frame and frame.take(chosen)
    if rows.offset is not None:
        mean, coef = np.average(rows.offset, weights=rows.weights), model.coef.copy()
        coef[0] += mean
        model, rows = replace(model, coef=coef), rows.changed(offset=rows.offset - mean)
    return model, replace(problem, rows=rows, frame=frame)
