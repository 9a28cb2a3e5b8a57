"""What a fit says of each training row: residuals, leverage and Cook's distance."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from logitkit.engine import Solution, linear_predictor, probabilities
from logitkit.engine.paired.peak import PairedPeak
from logitkit.engine.unpenalised.peak import Peak
from logitkit.families.conditional import Conditional
from logitkit.families.ordinal import log_probabilities
from logitkit.inference.estimates import Estimates, OrdinalEstimates, row_blocks, score_covariances
from logitkit.inference.predictions import unbounded
from logitkit.matrix import from_array
from logitkit.sources import Rows

Columns = dict[str, np.ndarray]


class _Block(NamedTuple):
    """Rows' weighted losses as functions of their scores."""

    gradient: np.ndarray  # (rows, scores), up to its sign
    curvature: np.ndarray  # (rows, scores, scores)
    forms: np.ndarray  # the scores' covariance, likewise


def of_classes(rows: Rows, solution: Solution, estimates: Estimates) -> Columns:
    """For a binary or multinomial fit."""
    rows, peak = rows.changed(X=rows.X.centered(estimates.center)), solution.peak
    z = _predictor(rows, estimates.coef)
    if not isinstance(peak, Peak):
        return _residuals(rows, z)
    if solution.infinite.any():
        z += peak.exclusions()
    return _residuals(rows, z) | _influence(_class_blocks(rows, z, peak.centered()), solution.rank)


def of_ordinal(rows: Rows, solution: Solution) -> Columns:
    """A residual is positive where the model expects a lower class more than it does a higher one."""
    peak, size = solution.peak, rows.X.shape[1] + 1
    assert isinstance(peak, PairedPeak)
    rows = rows.changed(X=rows.X.centered(peak.data.center), y=rows.y.astype(np.intp))
    z, thresholds = _predictor(rows, solution.coef[:size]), peak.summit.theta[: len(solution.coef) - size]
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    below, above = z - edges[rows.y], z - edges[rows.y + 1]
    columns = _residuals(rows, log_probabilities(z, thresholds))
    for name in ("deviance_residual", "pearson_residual"):
        columns[name] = np.copysign(columns[name], -below - above)
    inverse = OrdinalEstimates.centered(peak)
    return columns | _influence(_ordinal_blocks(rows, below, above, inverse), solution.rank)


def of_conditional(rows: Rows, solution: Solution, strata: np.ndarray) -> Columns:
    """Rows have no influence of their own, so each gets that of leaving out its stratum."""
    from scipy import sparse

    assert solution.peak
    gaps = _case_gaps(_predictor(rows, solution.coef), rows.y, strata)
    with np.errstate(divide="ignore"):
        miss = np.abs(gaps).clip(max=1)
        link = np.where(rows.y, 1, -1) * (np.log1p(-miss) - np.log(miss)).clip(-1e12, 1e12)
    scores = sparse.csr_array((gaps, (strata, np.arange(len(rows))))) @ rows.X.compressed()
    distances = from_array(scores).quadratic_forms(solution.peak.centered())
    return _residuals(rows, link) | {"cooks_distance": distances[strata] / max(solution.rank, 1)}


def _predictor(rows: Rows, coef: np.ndarray) -> np.ndarray:
    z = linear_predictor(rows.X, coef)
    return z if rows.offset is None else z + rows.offset


def _residuals(rows: Rows, z: np.ndarray) -> Columns:
    """Of several classes, each row's own is taken as the event."""
    if z.ndim == 2:
        own = np.arange(len(z)), rows.y
        rivals = z.copy()
        rivals[own] = -np.inf
        top = rivals.max(axis=1)
        link, y = z[own] - top - np.log(np.exp(rivals - top[:, None]).sum(axis=1)), np.ones(len(z))
    else:
        link, y = z, rows.y.astype(np.float64)
    weights = 1.0 if rows.weights is None else rows.weights
    p, q = probabilities(link), probabilities(-link)
    gap = y * q - (1 - y) * p
    deviance = np.log1p(np.exp(-np.abs(link))) + link * ((link > 0) - y)
    if rows.y.dtype.kind == "f":  # less the loss of a model that gives each row its own share
        from scipy.special import entr

        deviance -= entr(y) + entr(1 - y)
    with np.errstate(all="ignore"):
        pearson = np.where(gap == 0, 0.0, gap * np.sqrt(weights / (p * q)))
    return {
        "fitted": p,
        "link": unbounded(link),
        "deviance_residual": np.copysign(np.sqrt(2 * weights * deviance.clip(0)), gap),
        "pearson_residual": pearson,
    }


def _influence(blocks: Iterable[_Block], rank: int) -> Columns:
    """Leverage, and Cook's distance by one Newton step."""
    leverage, cooks = [], []
    for gradient, curvature, forms in blocks:
        eye, single = np.eye(gradient.shape[1]), gradient.shape[1] == 1  # for which LAPACK is slow
        hat = curvature * forms if single else curvature @ forms
        rest = eye - hat
        # Without a row of leverage 1 some coefficient has no estimate at all.
        needed = np.abs(rest[:, 0, 0] if single else np.linalg.det(rest)) < 1e-10
        rest[needed] = eye
        step = gradient / rest[:, 0] if single else np.linalg.solve(rest, gradient[..., None])[..., 0]
        leverage.append(np.einsum("iaa->i", hat))
        cooks.append(np.where(needed, np.nan, np.einsum("ia,iab,ib->i", step, forms, step) / max(rank, 1)))
    return {"leverage": np.concatenate(leverage), "cooks_distance": np.concatenate(cooks)}


def _class_blocks(rows: Rows, z: np.ndarray, inverse: np.ndarray) -> Iterator[_Block]:
    for part, X in row_blocks(rows.X):
        p = probabilities(z[part]).reshape(X.shape[0], -1)
        eye, w = np.eye(p.shape[1]), 1.0 if rows.weights is None else rows.weights[part, None]
        y = rows.y[part, None] if z.ndim == 1 else eye[rows.y[part]]
        yield _Block(w * (y - p), (w * p)[:, :, None] * (eye - p[:, None, :]), score_covariances(X, inverse))


def _ordinal_blocks(
    rows: Rows, below: np.ndarray, above: np.ndarray, inverse: np.ndarray
) -> Iterator[_Block]:
    """A row's loss has two scores: its log-odds of being over the cut `below` its class, and that `above`."""
    cuts, apart = len(inverse) - rows.X.shape[1], np.array([1.0, -1.0])
    slopes = np.pad(inverse[cuts:], ((1, 0), (0, 0)))
    among_slopes = np.pad(slopes[:, cuts:], ((0, 0), (1, 0)))
    for part, X in row_blocks(rows.X):
        w = 1.0 if rows.weights is None else rows.weights[part, None]
        misses = np.column_stack(
            [probabilities(-below[part].clip(max=1e12)), probabilities(above[part].clip(-1e12))]
        )
        with np.errstate(over="ignore"):
            pull = 1 / np.expm1(below[part] - above[part])[:, None]
        curvature = (w * misses * (1 - misses))[:, :, None] * np.eye(2)
        curvature += (w * pull * (1 + pull))[:, :, None] * np.outer(apart, apart)
        sides = (rows.y[part, None] + [-1, 0]).clip(
            0, cuts - 1
        )  # an open side has no loss, so any cut will do
        cross = np.take_along_axis(linear_predictor(X, slopes[:, :cuts]), sides, axis=1)
        forms = inverse[sides[:, :, None], sides[:, None, :]] + cross[:, :, None] + cross[:, None, :]
        yield _Block(
            w * (misses + pull) * apart, curvature, forms + X.quadratic_forms(among_slopes)[:, None, None]
        )


def _case_gaps(z: np.ndarray, y: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each row's chance of being a case, given how many its stratum has, less whether it is one.

    That is its stratum's gradient for a column which marks this row alone.
    """
    from scipy import sparse

    sizes, order, gaps = np.bincount(strata), strata.argsort(kind="stable"), np.zeros(len(y))
    seats = np.empty(len(y), np.intp)
    seats[order] = np.arange(len(y)) - (sizes.cumsum() - sizes)[strata[order]]
    bands = np.log2(sizes[strata]).astype(int)  # like sizes go together, lest one large stratum pad them all
    for band in np.unique(bands):
        rows = np.flatnonzero(bands == band)
        codes = np.unique(strata[rows], return_inverse=True)[1]
        marks = sparse.csr_array((np.ones(len(rows)), (np.arange(len(rows)), seats[rows])))
        family = Conditional(marks, y[rows], codes, z[rows])
        gaps[rows] = family.scores(family.start, codes, codes.max() + 1)[codes, seats[rows]]
    return gaps
