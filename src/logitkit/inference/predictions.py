"""Intervals on predictions."""

import numpy as np

from logitkit.engine import linear_predictor, probabilities
from logitkit.inference.estimates import Estimates, Limits, row_blocks, score_covariances
from logitkit.inference.wald import wald
from logitkit.matrix import Matrix

_FAR = 1e9  # scores beyond this stand for infinity


def intervals(
    X: Matrix, z: np.ndarray, estimates: Estimates, limits: Limits | None, level: float
) -> dict[str, np.ndarray]:
    """For rows X with scores z. Of several classes, each one's link is its log-odds against the rest."""
    from scipy.special import expit

    estimates, probability = estimates.fitting(X), probabilities(z)
    X = X.centered(estimates.center)
    assert estimates.covariance is not None
    if limits and estimates.probe is not None:
        keys = limits.keys(linear_predictor(X, estimates.probe))
        z = z + limits.offsets(keys)
    link, error = np.empty((2, *z.shape))
    with np.errstate(invalid="ignore"):
        for part, block in row_blocks(X):
            link[part], slopes = (z[part], None) if z.ndim == 1 else _links(z[part])
            variance = _variances(block, slopes, estimates.covariance)
            if estimates.floor is not None:
                variance[variance < _variances(block, slopes, estimates.floor)] = np.nan
            error[part] = np.sqrt(variance)
    error[~(np.abs(link) < _FAR)] = np.nan
    margin, link = wald(np.zeros(1), np.ones(1), level)["conf_high"] * error, unbounded(link)
    return {
        "probability": np.where(np.isinf(link), link > 0, probability),
        "link": link,
        "link_std_error": error,
        "conf_low": expit(link - margin),
        "conf_high": expit(link + margin),
    }


def _variances(X: Matrix, slopes: np.ndarray | None, covariance: np.ndarray) -> np.ndarray:
    forms = score_covariances(X, covariance)
    return forms[:, 0, 0] if slopes is None else ((slopes @ forms) * slopes).sum(axis=2)


def _links(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's log-odds against the rest, and their derivatives in the scores."""
    own = np.eye(z.shape[1], dtype=bool)
    rivals = np.where(own, -np.inf, z[:, None, :])
    pooled = np.logaddexp.reduce(rivals, axis=-1)
    return z - pooled, own - np.exp(rivals - pooled[..., None])


def unbounded(link: np.ndarray) -> np.ndarray:
    return np.where(np.abs(link) > _FAR, np.copysign(np.inf, link), link)
