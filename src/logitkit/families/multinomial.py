"""Several unordered outcomes: P(class k) is proportional to exp(z_k)."""

from itertools import combinations

import numpy as np

from logitkit.families.base import Family, Terms
from logitkit.kernels import losses
from logitkit.matrix import Matrix
from logitkit.sources import Rows


class Multinomial(Family):
    """The Hessian is a sum over pairs of classes, each like a binomial one, so nothing in it cancels."""

    def __init__(self, classes: int) -> None:
        self.classes = classes
        self.outputs = (classes,)
        self.grams = classes * (classes - 1) // 2

    def start(self, totals: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(totals / totals.sum(), 1e-20))  # a class may carry no weight
        return logs - logs.mean()

    def terms(self, z: np.ndarray, rows: Rows) -> Terms:
        shares, curvature = np.empty(z.shape), np.empty(len(z))
        loss = losses.multinomial(z, rows.y, rows.weights, shares, curvature)
        return Terms(loss, z, curvature, shares, rows.weights)

    def curve(self, terms: Terms, change: np.ndarray) -> np.ndarray:
        losses.multinomial_curve(terms.shares, terms.weights, change)
        return change

    def bend(self, terms: Terms, change: np.ndarray) -> float:
        # Taking each row's mean out first leaves a sum of squares, which keeps its digits near zero.
        return super().bend(terms, change - (terms.shares * change).sum(axis=1, keepdims=True))

    def add_grams(self, X: Matrix, terms: Terms, halves: np.ndarray, rough: bool = False) -> None:
        assert terms.shares is not None
        shares = terms.shares.T
        weighted = shares if terms.weights is None else shares * terms.weights
        for half, (a, b) in zip(halves, combinations(range(self.classes), 2), strict=True):
            X.add_half_gram(weighted[a] * shares[b], half, rough)

    def hessian(self, halves: np.ndarray) -> np.ndarray:
        size = halves.shape[1]
        hessian = np.zeros((size, self.classes, size, self.classes))
        for half, (a, b) in zip(halves, combinations(range(self.classes), 2), strict=True):
            gram = half + half.T
            hessian[:, a, :, a] += gram
            hessian[:, b, :, b] += gram
            hessian[:, a, :, b] = hessian[:, b, :, a] = -gram
        return hessian.reshape(size * self.classes, -1)

    def margins(self, z: np.ndarray, y: np.ndarray) -> np.ndarray:
        return z[np.arange(len(y)), y][:, None] - z

    def undecided(self, ruled_out: np.ndarray, y: np.ndarray) -> np.ndarray:
        return -1e3 * ruled_out
