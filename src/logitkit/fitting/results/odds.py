"""Odds ratios as a paper prints them: with each factor's reference level, and counts for each level."""

from typing import TYPE_CHECKING

import numpy as np

from logitkit.fitting.prepare import Problem
from logitkit.fitting.results.coefficients import Layout, as_frame, labels
from logitkit.formula.levels import spell
from logitkit.sources import Rows
from logitkit.tables import Factor

if TYPE_CHECKING:
    import pandas as pd


def odds_table(problem: Problem, layout: Layout, columns: dict[str, np.ndarray]) -> "pd.DataFrame":
    """`columns` are those of the table of estimates."""
    names, places, counts = _lines(problem)
    classes, width = max(len(layout.classes), 1), len(layout.terms)
    # Each line's place in the table of estimates, class by class. A reference level has none.
    entries = (width * np.arange(classes)[:, None] + problem.intercept + places).ravel()
    is_reference = np.tile(places < 0, classes)

    def column(name: str, at_reference: float = np.nan) -> np.ndarray:
        return np.where(is_reference, at_reference, columns[name][entries])

    with np.errstate(over="ignore"):
        odds = {"odds_ratio": np.exp(column("estimate", 0.0))}
        if "p_value" in columns:
            odds |= {end: np.exp(column(end)) for end in ("conf_low", "conf_high")}
            odds["p_value"] = column("p_value")
    odds["n"] = np.tile(counts.sum(axis=1), classes)
    if not problem.ordered:
        odds["events"] = counts[:, -classes:].T.ravel()
    return as_frame(odds, labels(layout.classes, names))


def _lines(problem: Problem) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Each line's name, its place among the columns shown or else -1, and its classes' weights or NaN."""
    design, frame, classes = problem.design, problem.frame, len(problem.classes)
    order = design.display_order() if design else range(len(problem.names))
    names, counts = [problem.names[j] for j in order], np.full((len(order), classes), np.nan)
    starts, references, baselines = [], [], []
    for term in design.terms if design and frame else ():
        assert design and frame
        label, reduced = term.variables[0], int(term.reduced[0])
        if len(term.variables) > 1 or not (levels := design.variables[label].levels):
            continue
        factor = design.variables[label].values(frame)
        assert isinstance(factor, Factor)
        weights = _class_weights(problem.rows, classes, factor)
        counts[term.start : term.stop] = weights[reduced:]
        if reduced:
            starts.append(term.start)
            references.append(f"{label}[{spell(levels[0])}]")
            baselines.append(weights[0])
    return (
        np.insert(np.array(names, object), starts, references).tolist(),
        np.insert(np.arange(len(names)), starts, -1),
        np.insert(counts, starts, np.reshape(baselines, (-1, classes)), axis=0),
    )


def _class_weights(rows: Rows, classes: int, factor: Factor) -> np.ndarray:
    """A row for each level."""
    shares = [1 - rows.y, rows.y] if rows.y.dtype.kind == "f" else (rows.y == k for k in range(classes))
    weights = 1.0 if rows.weights is None else rows.weights
    counts = np.array([np.bincount(factor.codes, share * weights, len(factor.levels)) for share in shares])
    return counts.T.round(8)  # a share times its trials may miss the whole number
