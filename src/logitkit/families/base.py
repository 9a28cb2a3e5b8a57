"""What every likelihood offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from logitkit.matrix import Matrix
from logitkit.sources import Rows


class Terms(NamedTuple):
    """A block's weighted loss, and its derivatives in each row's linear predictor."""

    loss: float
    residual: np.ndarray
    curvature: np.ndarray  # one number a row: the second derivative, or the trace of them
    shares: np.ndarray | None = None  # each class's probability, where there are several
    weights: np.ndarray | None = None


class Family(ABC):
    outputs: tuple[int, ...]  # the shape of one row's linear predictor
    grams: int  # how many weighted Gram matrices make a Hessian

    @abstractmethod
    def start(self, totals: np.ndarray) -> np.ndarray:
        """The best intercept on its own, given each class's total weight."""

    @abstractmethod
    def terms(self, z: np.ndarray, rows: Rows) -> Terms:
        """The loss at linear predictor `z`, which may be overwritten."""

    @abstractmethod
    def curve(self, terms: Terms, change: np.ndarray) -> np.ndarray:
        """How the residuals move with a `change` of the linear predictor, which may be overwritten."""

    def bend(self, terms: Terms, change: np.ndarray) -> float:
        """The loss's second derivative along `change`."""
        return float(np.vdot(change, self.curve(terms, change.copy())))

    @abstractmethod
    def add_grams(self, X: Matrix, terms: Terms, halves: np.ndarray, rough: bool = False) -> None:
        """Add a block's share to the half Gram matrices."""

    @abstractmethod
    def hessian(self, halves: np.ndarray) -> np.ndarray:
        """The Hessian in the flattened coefficients."""

    @abstractmethod
    def margins(self, z: np.ndarray, y: np.ndarray) -> np.ndarray:
        """How far each row's own outcome leads each rival one, as (rows, rivals). Linear in `z`."""

    @abstractmethod
    def undecided(self, ruled_out: np.ndarray, y: np.ndarray) -> np.ndarray:
        """A linear predictor that gives rivals `ruled_out` no chance, and the other outcomes equal ones."""
