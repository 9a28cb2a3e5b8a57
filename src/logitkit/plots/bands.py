"""Probabilities at given points, with pointwise Wald intervals on their log-odds."""

from itertools import product
from statistics import NormalDist

import numpy as np

from logitkit.plots.space import Positions, Space

Z95 = NormalDist().inv_cdf(0.975)
_CHUNK = 200  # points whose rows of the design are held in full at one time


def expit(z: np.ndarray) -> np.ndarray:
    """The sigmoid, of any shape. NaN stays NaN."""
    return 0.5 + 0.5 * np.tanh(0.5 * z)


def curves(space: Space, at: Positions, covariance: np.ndarray | None) -> list[np.ndarray]:
    """The probability and the ends of its interval, with a column for the event or for each class."""
    z = space.scores(at)
    if z.ndim == 1:
        logits, slopes = z[:, None], np.ones((len(z), 1, 1))
    else:
        # A class's log-odds are its score less the log-sum-exp of its rivals'.
        own = np.eye(z.shape[1], dtype=bool)
        rivals = np.where(own, -np.inf, np.nan_to_num(z)[:, None, :])
        pooled = np.logaddexp.reduce(rivals, axis=-1)
        logits, slopes = z - pooled, own - np.exp(rivals - pooled[..., None])
    margin = np.full(logits.shape, np.nan)
    coef, thresholds = space.model.coef, space.model.thresholds
    if covariance is not None and thresholds is not None:
        slopes, covariance, coef = _by_cut(logits, covariance, coef, thresholds)
    if covariance is not None:
        for start in range(0, len(z), _CHUNK):
            part = slice(start, start + _CHUNK)
            rows = space.design_rows({name: values[part] for name, values in at.items()})
            margin[part] = Z95 * _errors(rows, slopes[part], covariance, coef)
    return [expit(ends) for ends in (logits, logits - margin, logits + margin)]


def _by_cut(
    logits: np.ndarray, covariance: np.ndarray, coef: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An ordinal model as one linear predictor for each cut, with the slopes of `logits` in those."""
    cuts, size = len(thresholds), len(coef)
    places = np.column_stack([size + np.arange(cuts), np.tile(np.arange(1, size), (cuts, 1))]).ravel()
    signs = np.where(places < size, -1.0, 1.0)
    slopes = np.ones((len(logits), 1, 1))
    if cuts > 1:
        p = expit(logits)
        under = p.cumsum(axis=1)[:, None, :-1]
        bounds = np.eye(cuts + 1, cuts) - np.eye(cuts + 1, cuts, -1)
        slopes = bounds * under * (1 - under) / np.maximum(p * (1 - p), 1e-12)[..., None]
    by_cut = (signs * np.append(coef, thresholds)[places]).reshape(cuts, size).T
    return slopes, covariance[np.ix_(places, places)] * np.outer(signs, signs), by_cut


def _errors(rows: np.ndarray, slopes: np.ndarray, covariance: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Standard errors of the log-odds by the delta method; NaN at rows that use an infinite estimate."""
    size, classes = rows.shape[1], slopes.shape[2]
    blocks = covariance.reshape(classes, size, classes, size)
    variance = np.zeros(slopes.shape[:2])
    for a, b in product(range(classes), repeat=2):
        between = ((rows @ np.nan_to_num(blocks[a, :, b])) * rows).sum(axis=1)
        variance += slopes[..., a] * slopes[..., b] * between[:, None]
    # An aliased coefficient has no variance either, but is held at zero.
    infinite = (np.isnan(covariance.diagonal()) & (coef.T.ravel() != 0)).reshape(classes, size).any(axis=0)
    variance[rows[:, infinite].any(axis=1)] = np.nan
    return np.sqrt(np.where(variance > 0, variance, np.nan))
