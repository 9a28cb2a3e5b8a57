"""What reports and plots take from a fit: further tables, and rows that can be drawn."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem
from logitkit.fitting.results.coefficients import usual_interval
from logitkit.fitting.results.summary import MAX_LINES
from logitkit.inference.formats import TITLES, cells
from logitkit.model import Model
from logitkit.sources.rows import split_shares

if TYPE_CHECKING:
    from logitkit.fitting.results.fit import Fit

_QUICK = 2e9  # rows x coefficients cubed, which is about what a refit for each term costs
_NOTES = {
    "odds_ratios": "A reference level has a ratio of 1. Counts are weighted if the fit is.",
    "anova": "Each term is tested given all the others that do not contain it.",
    "effects": "The mean change in probability for one more unit of a number, or against a baseline level.",
    "importance": "What the fit loses without each variable, whatever its units.",
    "vif": "The last column is the factor by which overlap with other terms widens a term's errors.",
}


def extra_tables(fit: "Fit", problem: Problem) -> Iterator[tuple[str, str, list[list[str]]]]:
    """The title, meaning and cells of each table that is valid and quick to find."""
    size = (len(problem.names) + 1) * (len(problem.classes) - 1)
    quick = size <= 100 and len(problem.rows) * size**3 <= _QUICK / (30 if problem.firth else 1)
    for name in _NOTES if quick else ["odds_ratios"] * (size <= MAX_LINES):
        with suppress(OptionError):  # this kind of fit has no such table
            table = getattr(fit, name)(*[usual_interval(problem)] if name == "odds_ratios" else [])
            if len(table):
                test = f" Test: {table.attrs['test']}." if "test" in table.attrs else ""
                yield TITLES[name], _NOTES[name] + test, _one_label(cells(table), table.index.nlevels)


def _one_label(rows: list[list[str]], labels: int) -> list[list[str]]:
    """A class and a term share the first cell, which stays in view as the table scrolls."""
    return [[", ".join(row[:labels]), *row[labels:]] for row in rows]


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
