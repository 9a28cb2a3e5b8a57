"""Plain NumPy answers to hold the engine against."""

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logsumexp, softmax


def simulate(rows, columns, classes=2, seed=0, strength=1.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    X += 0.5 * X[:, :1]
    z = X @ rng.standard_normal((columns, classes)) * strength / np.sqrt(columns)
    return X, np.argmax(z + rng.gumbel(size=z.shape), axis=1)


def scores(model, X):
    z = X @ model.coef_.T + model.intercept_
    return np.column_stack([np.zeros(len(z)), z]) if z.shape[1] == 1 else z


def objective(model, X, y, C, weights=1.0):
    z = scores(model, X)
    return np.sum(weights * (logsumexp(z, axis=1) - z[np.arange(len(y)), y])) + (model.coef_**2).sum() / 2 / C


def ridge_gap(model, X, y, C, weights=1.0):
    """A bound on what is left to gain, as a share of the objective. Tight for columns of unit scale."""
    residual = softmax(scores(model, X), axis=1)
    residual[np.arange(len(y)), y] -= 1
    residual = (residual.T * weights).T[:, -len(model.coef_) :]
    centered = X.T @ residual - np.outer(np.ravel(X.mean(axis=0)), residual.sum(axis=0))
    return (C * ((centered + model.coef_.T / C) ** 2).sum() / 2) / objective(model, X, y, C, weights)


def newton(X, y, C=np.inf, steps=100):
    """The binomial optimum, intercept first, by halved Newton steps solved with least squares."""
    A = np.column_stack([np.ones(len(y)), X.toarray() if sp.issparse(X) else X])
    ridge = np.append(0.0, np.full(A.shape[1] - 1, 1 / C))

    def value(coef):
        return np.logaddexp(0, (1 - 2 * y) * (A @ coef)).sum() + ridge @ coef**2 / 2

    coef = np.zeros(A.shape[1])
    for _ in range(steps):
        z = A @ coef
        hessian = (A.T * (expit(z) * expit(-z))) @ A + np.diag(ridge)
        scale = hessian.diagonal() ** -0.5
        gradient = A.T @ np.where(y == 1, -expit(-z), expit(z)) + ridge * coef
        step = scale * np.linalg.lstsq(hessian * np.outer(scale, scale), gradient * scale)[0]
        while value(coef - step) > value(coef) * (1 + 1e-12):
            step /= 2
        coef -= step
        if np.abs(A @ step)[np.abs(z) < 100].max() < 1e-9:
            break
    return coef
