"""What a fit says row by row: residuals, influence, and intervals on predictions."""

import numpy as np

from logitkit.engine import linear_predictor, probabilities
from logitkit.inference.estimates import Estimates, Limits, row_blocks, score_covariances
from logitkit.inference.wald import wald
from logitkit.matrix import Matrix
from logitkit.sources import Rows

_FAR = 1e9  # scores beyond this stand for infinity


def residuals(rows: Rows, z: np.ndarray) -> dict[str, np.ndarray]:
    """Of several classes, each row's own is taken as the event."""
    from scipy.special import expit, log_expit, xlogy

    link = _links(z)[0][np.arange(len(z)), rows.y] if z.ndim == 2 else z
    y = rows.y.astype(np.float64) if z.ndim == 1 else np.ones(len(z))
    weights = 1.0 if rows.weights is None else rows.weights
    p, q = expit(link), expit(-link)
    gap = y * q - (1 - y) * p
    deviance = xlogy(y, y) + xlogy(1 - y, 1 - y) - y * log_expit(link) - (1 - y) * log_expit(-link)
    with np.errstate(all="ignore"):
        pearson = np.where(gap == 0, 0.0, gap * np.sqrt(weights / (p * q)))
    return {
        "fitted": p,
        "link": _unbounded(link),
        "deviance_residual": np.sign(gap) * np.sqrt(2 * weights * deviance.clip(0)),
        "pearson_residual": pearson,
    }


def influence(rows: Rows, z: np.ndarray, inverse: np.ndarray, rank: int) -> dict[str, np.ndarray]:
    """Leverage, and Cook's distance by one Newton step. The rows are centred, as `inverse` is."""
    leverage, cooks = np.empty((2, len(z)))
    weights = np.ones(len(z)) if rows.weights is None else rows.weights
    for part, X in row_blocks(rows.X):
        p, w = probabilities(z[part]).reshape(X.shape[0], -1), weights[part, None]
        eye, forms = np.eye(p.shape[1]), score_covariances(X, inverse)
        score = w * ((rows.y[part, None] if z.ndim == 1 else eye[rows.y[part]]) - p)
        hat = (w * p)[:, :, None] * (eye - p[:, None, :]) @ forms
        leverage[part], rest = np.trace(hat, axis1=1, axis2=2), eye - hat
        # Without a row of leverage 1 some coefficient has no estimate at all.
        needed = np.abs(rest[:, 0, 0] if z.ndim == 1 else np.linalg.det(rest)) < 1e-10
        rest[needed] = eye
        step = score / rest[:, 0] if z.ndim == 1 else np.linalg.solve(rest, score[..., None])[..., 0]
        cooks[part] = np.where(needed, np.nan, np.einsum("ia,iab,ib->i", step, forms, step) / max(rank, 1))
    return {"leverage": leverage, "cooks_distance": cooks}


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
    margin, link = wald(np.zeros(1), np.ones(1), level)["conf_high"] * error, _unbounded(link)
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


def _unbounded(link: np.ndarray) -> np.ndarray:
    return np.where(np.abs(link) > _FAR, np.copysign(np.inf, link), link)
