"""Odds ratios as a paper prints them: with each factor's reference level, and counts for each level."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from logitkit.fitting.prepare import Problem
from logitkit.fitting.results.coefficients import Layout
from logitkit.formula.levels import spell
from logitkit.tables import Factor

if TYPE_CHECKING:
    import pandas as pd


def odds_table(problem: Problem, layout: Layout, table: "pd.DataFrame") -> "pd.DataFrame":
    import pandas as pd

    ratios = table.filter(["estimate", "conf_low", "conf_high"]).rename(columns={"estimate": "odds_ratio"})
    with np.errstate(over="ignore"):
        ratios = np.exp(ratios).assign(**table.filter(["p_value"]))
    levels = {name: (reference, counts) for name, reference, counts in _levels(problem)}
    columns, blank = set(problem.names), [np.nan] * (ratios.shape[1] - 1)
    keys, lines = [], []
    for key, line in zip(table.index, ratios.to_numpy().tolist(), strict=True):
        *label, term = key if layout.classes else [key]
        if term not in columns:  # an intercept or a threshold
            continue
        k = problem.classes.index(label[0]) if label else len(problem.classes) - 1
        reference, counts = levels.get(term, (None, np.full(len(problem.classes), np.nan)))
        if reference:
            keys.append([*label, reference[0]])
            lines.append([1.0, *blank, reference[1].sum(), reference[1][k]])
        keys.append([*label, term])
        lines.append([*line, counts.sum(), counts[k]])
    index = pd.DataFrame(keys, columns=table.index.names).set_index(list(table.index.names)).index
    odds = pd.DataFrame(lines, index, [*ratios.columns, "n", "events"], float)
    return odds.drop(columns="events") if problem.ordered else odds


def _levels(problem: Problem) -> Iterator[tuple[str, tuple[str, np.ndarray] | None, np.ndarray]]:
    """For each column of a lone factor: its name, any reference row before it, and its classes' weights."""
    design, frame, rows, classes = problem.design, problem.frame, problem.rows, len(problem.classes)
    if design is None or frame is None:
        return
    for term in design.terms:
        label, reduced = term.variables[0], int(term.reduced[0])
        if len(term.variables) > 1 or not (levels := design.variables[label].levels):
            continue
        factor = design.variables[label].values(frame)
        assert isinstance(factor, Factor)
        shares = [1 - rows.y, rows.y] if rows.y.dtype.kind == "f" else (rows.y == k for k in range(classes))
        weights = 1.0 if rows.weights is None else rows.weights
        counts = np.array([np.bincount(factor.codes, share * weights, len(levels)) for share in shares])
        counts = counts.T.round(8)  # a share times its trials may miss the whole number
        reference = (f"{label}[{spell(levels[0])}]", counts[0]) if reduced else None
        for i, name in enumerate(problem.names[term.start : term.stop]):
            yield name, None if i else reference, counts[i + reduced]
