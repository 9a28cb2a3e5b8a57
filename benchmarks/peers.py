"""Each peer's fit of a `workloads.Problem` at a tolerance, as `(coef, intercept)`.

`PEERS[name](problem)` does the untimed preparation (imports, the peer's favourite memory
layout, one-hot columns) and returns the function to time, or None where the peer has no such model.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from workloads import Problem

Fit = Callable[[float], tuple[Any, Any]]
CORES = len(os.sched_getaffinity(0))


def _by_column(X: Any) -> Any:
    return X.tocsc() if sp.issparse(X) else np.asfortranarray(X)


def _estimator(build: Callable[[float], Any], X: Any, p: Problem) -> Fit:
    weighted = {} if p.weights is None else {"sample_weight": p.weights}

    def fit(tol: float) -> tuple[Any, Any]:
        model = build(tol).fit(X, p.y, **weighted)
        return model.coef_, model.intercept_

    return fit


def _sklearn(solver: str, p: Problem, **extra: Any) -> Fit | None:
    from sklearn.linear_model import LogisticRegression

    X = p.matrix()
    if p.l1_ratio and solver not in ("liblinear", "saga"):
        return None
    if (solver == "newton-cholesky" and X.shape[1] > 5000) or (solver == "liblinear" and p.y.max() > 1):
        return None
    options = dict(C=p.C, l1_ratio=p.l1_ratio, solver=solver, max_iter=5000, **extra)
    return _estimator(lambda tol: LogisticRegression(tol=tol, **options), X, p)


def _intelex(p: Problem) -> Fit | None:
    from sklearnex.linear_model import LogisticRegression

    if p.l1_ratio:
        return None
    return _estimator(lambda tol: LogisticRegression(C=p.C, tol=tol, max_iter=5000), p.matrix(), p)


def _glum(p: Problem) -> Fit | None:
    from glum import GeneralizedLinearRegressor

    if p.y.max() > 1 or p.X.shape[1] > 50_000:
        return None
    options = dict(family="binomial", alpha=1 / (p.C * len(p.y)), l1_ratio=p.l1_ratio)
    return _estimator(lambda tol: GeneralizedLinearRegressor(gradient_tol=tol, **options), p.X, p)


def _skglm(p: Problem) -> Fit | None:
    from skglm import SparseLogisticRegression

    if not p.l1_ratio:
        return None
    options = dict(alpha=1 / (p.C * len(p.y)), l1_ratio=p.l1_ratio, max_iter=200)
    return _estimator(lambda tol: SparseLogisticRegression(tol=tol, **options), _by_column(p.X), p)


def _snapml(p: Problem) -> Fit | None:
    from snapml import LogisticRegression

    if p.y.max() > 1:
        return None
    options = dict(regularizer=1 / p.C, penalty="l1" if p.l1_ratio else "l2", dual=not p.l1_ratio)
    options |= dict(fit_intercept=True, intercept_scaling=100, max_iter=5000, n_jobs=CORES)
    return _estimator(lambda tol: LogisticRegression(tol=tol, **options), p.matrix(), p)


def _adelie(p: Problem) -> Fit | None:
    import adelie as ad

    if p.y.max() > 1:
        return None
    X = _by_column(p.matrix())
    wrap = ad.matrix.sparse if sp.issparse(X) else ad.matrix.dense
    target = 1 / (p.C * len(p.y))

    def fit(tol: float) -> tuple[Any, Any]:
        state = ad.grpnet(
            wrap(X, n_threads=CORES),
            ad.glm.binomial(p.y.astype(X.dtype), weights=p.weights, dtype=X.dtype.type),
            alpha=p.l1_ratio,
            lmda_path=target * (np.array([4.0, 2.0, 1.0]) if p.l1_ratio else np.ones(1)),
            tol=tol * 1e-3,
            irls_tol=tol * 1e-3,
            early_exit=False,
            n_threads=CORES,
            progress_bar=False,
        )
        return state.betas[-1].toarray(), state.intercepts[-1]

    return fit


def _logitkit(p: Problem) -> Fit:
    from logitkit import LogisticRegression

    return _estimator(lambda _: LogisticRegression(C=p.C, l1_ratio=p.l1_ratio), p.stored(p.X), p)


def _lk_fit(p: Problem) -> Fit:
    import logitkit as lk

    X, options = p.stored(p.X), dict(penalty=1 / p.C, l1_ratio=p.l1_ratio) if np.inf > p.C else {}
    baselines = np.empty(0, int)
    if hasattr(p.X, "select_dtypes"):  # as in R, a factor's first level has no coefficient
        widths = [p.X.select_dtypes("number").shape[1], *(p.X.select_dtypes("category").nunique() - 1)]
        baselines = np.cumsum(widths[:-1])

    def fit(_: float) -> tuple[Any, Any]:
        coef = lk.fit(X, p.y, weights=p.weights, **options).model.coef
        return np.insert(coef[1:], baselines, 0.0, axis=0).T, coef[0]

    return fit


PEERS: dict[str, Callable[[Problem], Fit | None]] = {
    "logitkit": _logitkit,  # always at its default tolerance
    "lk.fit": _lk_fit,
    "lbfgs": partial(_sklearn, "lbfgs"),
    "newton-cg": partial(_sklearn, "newton-cg"),
    "newton-cholesky": partial(_sklearn, "newton-cholesky"),
    "liblinear": partial(_sklearn, "liblinear", intercept_scaling=10),
    "saga": partial(_sklearn, "saga"),
    "intelex": _intelex,
    "glum": _glum,
    "skglm": _skglm,
    "snapml": _snapml,
    "adelie": _adelie,
}
