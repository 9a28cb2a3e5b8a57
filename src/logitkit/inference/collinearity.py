"""Fox and Monette's generalised variance inflation factors."""

from collections.abc import Sequence

import numpy as np

from logitkit.inference.terms import Group


def inflation(terms: Sequence[Group], covariance: np.ndarray, aliased: np.ndarray) -> dict[str, np.ndarray]:
    """`covariance` follows the flat coefficients, and is zero for those that were not estimated."""
    column = np.arange(len(covariance)) // (len(covariance) // len(aliased)) - 1
    free = np.flatnonzero((covariance.diagonal() > 0) & (column >= 0))
    errors = np.sqrt(covariance.diagonal()[free])
    correlation = covariance[np.ix_(free, free)] / errors / errors[:, None]
    precision = np.linalg.inv(correlation)
    df, logs = np.zeros(len(terms), int), np.empty(len(terms))
    for i, term in enumerate(terms):
        own = slice(*column[free].searchsorted([term.columns.start, term.columns.stop]))
        df[i] = own.stop - own.start
        logs[i] = np.linalg.slogdet(correlation[own, own])[1] + np.linalg.slogdet(precision[own, own])[1]
        if not df[i]:
            logs[i] = np.inf if aliased[1:][term.columns].all() else np.nan
    with np.errstate(over="ignore"):
        return {"df": df, "gvif": np.exp(logs), "gvif_adjusted": np.exp(logs / (2 * df.clip(1)))}
