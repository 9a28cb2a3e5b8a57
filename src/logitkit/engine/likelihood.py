"""The objective: a family's loss summed over a source's rows, plus a ridge penalty."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from logitkit.engine.data import Data, NonFinite
from logitkit.families import Family
from logitkit.solvers import Point
from logitkit.sources import Rows, Source

_TINY = 1e-300  # keeps ratios of diagonals defined


@dataclass
class Likelihood:
    """Solvers see `theta`, the free coefficients as a flat vector. The others stay as they are in `held`."""

    source: Source
    family: Family
    ridge: np.ndarray  # each coefficient's penalty, flat
    held: np.ndarray  # shaped like the coefficients
    free: np.ndarray | None = None  # flat positions; None for all
    symmetric: bool = False  # no class is the baseline, so coefficients are kept summing to zero over them

    def coef(self, theta: np.ndarray) -> np.ndarray:
        return self.spread(theta, self.held)

    def spread(self, values: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        """One value for each free coefficient, put in place among `others`, or among zeros."""
        if self.free is None:
            return values.reshape(self.held.shape)
        full = np.zeros(self.held.shape) if others is None else others.copy()
        full.ravel()[self.free] = values
        return full

    def spread_square(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix over the free coefficients, put in place among zeros."""
        if self.free is None:
            return matrix
        full = np.zeros((self.held.size,) * 2)
        full[self.free[:, None], self.free] = matrix
        return full

    def theta(self, coef: np.ndarray) -> np.ndarray:
        return coef.ravel() if self.free is None else coef.ravel()[self.free]

    def per_coefficient(self, values: np.ndarray) -> np.ndarray:
        """A value for each column, as one for each free coefficient."""
        return self.theta(np.repeat(values, self.held.size // len(values)))

    @property
    def is_free(self) -> np.ndarray:
        return self.spread(np.ones(self.held.size if self.free is None else len(self.free))) > 0

    def holding(self, coef: np.ndarray, held: np.ndarray) -> "Likelihood":
        """This objective with more coefficients fixed, at their values in `coef`."""
        return replace(self, held=coef, free=np.flatnonzero(self.is_free & ~held))

    def at(self, theta: np.ndarray, *, diagonal: bool = False, hessian: bool = False) -> Point:
        coef = self.coef(theta)
        loss, gradient, squares, halves = self.source.sum(
            partial(_sums, self.family, coef, diagonal, hessian)
        )
        flat = coef.ravel()
        pull = self.ridge * flat
        point = Point(theta, loss + 0.5 * float(pull.dot(flat)), self.theta(gradient.ravel() + pull))
        if diagonal:
            point.diagonal = self.diagonal(squares)
        if hessian:
            point.hessian = self.hessian(halves)
        return point

    def first(self, theta: np.ndarray, *, diagonal: bool = False, hessian: bool = False) -> Point:
        """`at`, for a point where nothing but bad input can overflow."""
        point = self.at(theta, diagonal=diagonal, hessian=hessian)
        curvature = point.diagonal if point.hessian is None else point.hessian
        total = point.value + point.gradient.sum() + (0 if curvature is None else curvature.sum())
        if not math.isfinite(total):
            raise NonFinite
        return point

    def loss(self, theta: np.ndarray, value: float) -> float:
        """The objective's `value` at `theta`, less the penalty."""
        return value - 0.5 * float(self.ridge.dot(self.coef(theta).ravel() ** 2))

    def diagonal(self, squares: np.ndarray) -> np.ndarray:
        """The Hessian's diagonal for each column, averaged over the classes."""
        classes = self.held.size // len(squares)
        diagonal = squares / classes + self.ridge[::classes]
        if self.free is not None:
            diagonal *= self.is_free.reshape(-1, classes).any(axis=1)
        return diagonal + _TINY

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """A value for each free coefficient, averaged over the classes."""
        return self.spread(values).reshape(len(self.held), -1).mean(axis=1)

    def hessian(self, halves: np.ndarray) -> np.ndarray:
        hessian = self.family.hessian(halves)
        diagonal = hessian.ravel()[:: len(hessian) + 1]
        diagonal += self.ridge
        if self.symmetric:
            # Moving all classes alike changes no probability. No step does, so any curvature will do.
            size, classes = self.held.shape
            each = np.arange(size)
            usual = diagonal.reshape(size, classes).min(axis=1) / classes
            hessian.reshape(size, classes, size, classes)[each, :, each, :] += usual[:, None, None]
        if self.free is None or np.array_equal(self.free, np.arange(len(hessian))):
            return hessian
        return hessian.take(self.free, 0).take(self.free, 1)


def null_objective(data: Data, family: Family, intercept: bool, baseline: bool) -> Likelihood:
    """With no penalty, and holding the best fit of the intercept alone. A `baseline` class stays at zero."""
    shape = (len(data.center) + 1, *family.outputs)
    coef, free = np.zeros(shape), None
    coef[0] = family.start(data.totals) if intercept else 0.0
    baseline = baseline and bool(family.outputs)
    if baseline or not intercept:
        is_free = np.ones(shape, bool)
        is_free[0] = intercept
        if baseline:
            coef -= coef[:, :1]
            is_free[:, 0] = False
        free = np.flatnonzero(is_free)
    symmetric = bool(family.outputs) and not baseline
    return Likelihood(data.source, family, np.zeros(coef.size), coef, free, symmetric)


def gram_rows(part: Rows) -> int:
    """Enough rows for a block that adding up the blocks' Gram matrices takes little of the time."""
    return max(part.X.block_rows, min(3 * part.X.shape[1], 4096))


def gram_blocks(part: Rows) -> list[Rows]:
    length = gram_rows(part)
    return part.blocks if length == part.X.block_rows else part.split(-(-len(part) // length))


def _sums(family: Family, coef: np.ndarray, diagonal: bool, hessian: bool, part: Rows) -> tuple[Any, ...]:
    """One pass. Each block is read from memory for its predictor, and from cache for the rest."""
    size = len(coef)
    loss, gradient = 0.0, np.zeros(coef.shape)
    squares = np.zeros(size) if diagonal else None
    halves = np.zeros((family.grams, size, size)) if hessian else None
    for block in gram_blocks(part) if hessian else part.blocks:
        terms = family.terms(block.predictor(coef), block)
        loss += terms.loss
        if diagonal and coef.ndim == 1:
            block.X.add_transposed(terms.residual, gradient, terms.curvature, squares)
        else:
            block.X.add_transposed(terms.residual, gradient)
            if diagonal:
                block.X.add_transposed(terms.curvature, np.zeros(size), terms.curvature, squares)
        if halves is not None:
            family.add_grams(block.X, terms, halves)
    return loss, gradient, squares, halves
