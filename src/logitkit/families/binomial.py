"""Two outcomes: P(event) = 1 / (1 + exp(-z))."""

import numpy as np

from logitkit.families.base import Family, Terms
from logitkit.kernels import losses
from logitkit.matrix import Matrix
from logitkit.sources import Rows


class Binomial(Family):
    outputs = ()
    grams = 1

    def start(self, totals: np.ndarray) -> np.ndarray:
        return np.log(totals[1] / totals[0])

    def terms(self, z: np.ndarray, rows: Rows) -> Terms:
        residual, curvature = np.empty(len(z)), np.empty(len(z))
        return Terms(losses.binomial(z, rows.y, rows.weights, residual, curvature), residual, curvature)

    def curve(self, terms: Terms, change: np.ndarray) -> np.ndarray:
        change *= terms.curvature
        return change

    def add_grams(self, X: Matrix, terms: Terms, halves: np.ndarray, rough: bool = False) -> None:
        X.add_half_gram(terms.curvature, halves[0], rough)

    def hessian(self, halves: np.ndarray) -> np.ndarray:
        half = halves[0]
        return half + half.T

    def margins(self, z: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (z * _side(y))[:, None]

    def undecided(self, ruled_out: np.ndarray, y: np.ndarray) -> np.ndarray:
        return 1e3 * ruled_out[:, 0] * _side(y)


def _side(y: np.ndarray) -> np.ndarray:
    """+1 for an event, -1 for none, and 0 for a row of trials with both, which nothing can separate."""
    return (y == 1).astype(np.float64) - (y == 0)
