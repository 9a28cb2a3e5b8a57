"""Mean probabilities over the training rows, their slopes, and the gradients of both in the coefficients."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logitkit.engine import linear_predictor
from logitkit.inference.effects.links import Cumulative, Link, Sigmoid, Softmax
from logitkit.inference.estimates import Estimates, Limits, OrdinalEstimates, row_blocks
from logitkit.matrix import Matrix
from logitkit.sources import Rows


class Piece(NamedTuple):
    """Some columns of the matrix. A single row stands for all the rows, which spares encoding them."""

    X: Matrix
    places: np.ndarray  # among the coefficients, starting with the intercept's

    def times(self, coef: np.ndarray) -> np.ndarray:
        """With no intercept."""
        own = coef[self.places]
        own[0] = 0.0
        return linear_predictor(self.X, own)

    def add_transposed(self, r: np.ndarray, out: np.ndarray) -> None:
        summed = r.sum(axis=0, keepdims=True) if self.X.shape[0] == 1 else r
        out[self.places[1:]] += _transposed(self.X, summed)[1:]


class Unit(NamedTuple):
    """The piece that is 1 in every row of one column: the derivative of a number that is a term itself."""

    place: int

    def times(self, coef: np.ndarray) -> np.ndarray:
        return coef[self.place : self.place + 1]

    def add_transposed(self, r: np.ndarray, out: np.ndarray) -> None:
        out[self.place] += r.sum(axis=0)


class Effect(NamedTuple):
    """For the event, or for each of several classes."""

    estimate: np.ndarray
    variance: np.ndarray


class Margins:
    def __init__(self, rows: Rows, estimates: Estimates, limits: Limits | None) -> None:
        self._X, self._estimates, self._limits = rows.X.centered(estimates.center), estimates, limits
        self._link: type[Link] = Sigmoid if estimates.coef.ndim == 1 else Softmax
        self.outputs = estimates.coef[0].size
        if isinstance(estimates, OrdinalEstimates):
            self._link, self.outputs = Cumulative, self.outputs + 1
        by_row = (-1,) if estimates.coef.ndim == 1 else (-1, 1)  # so as to apply to each of a row's scores
        self._offset = 0.0 if rows.offset is None else rows.offset.reshape(by_row)
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        self._shares = (weights / weights.sum()).reshape(by_row)

    @property
    def unknown(self) -> Effect:
        return Effect(*np.full((2, self.outputs), np.nan))

    def changes(self, places: np.ndarray, settings: Iterable[Matrix]) -> Iterator[Effect]:
        """The mean change in probability from the first setting of the columns at `places` to each other."""
        estimates, limits = self._estimates, self._limits
        others = np.setdiff1d(np.arange(len(estimates.coef)), places[1:])
        rest = Piece(self._X.columns(others[1:] - 1), others)
        fixed = rest.times(estimates.coef) + estimates.coef[0] + self._offset
        drift = 0.0 if estimates.probe is None else rest.times(estimates.probe) + estimates.probe[0]
        first, moved, keys, offsets = None, np.empty(0), np.zeros(1), np.zeros(1)
        for X in settings:
            piece = Piece(X.centered(estimates.center[places[1:] - 1]), places)
            if limits and estimates.probe is not None:
                before, moved = moved, piece.times(estimates.probe)
                if not np.array_equal(before, moved):
                    keys = limits.keys(drift + moved)
                    offsets = limits.offsets(keys)
            z = fixed + piece.times(estimates.coef) + offsets
            mean, gradients = self._mean(z, rest, piece)
            if first is None:
                first = mean, gradients, keys
                continue
            variance = np.array([estimates.variance(g) for g in gradients - first[1]])
            if limits and np.abs(keys - first[2]).max() > limits.rounding:
                variance[:] = np.nan  # the change leans on an infinite estimate
            yield Effect(mean - first[0], variance)

    def slope(self, pieces: Sequence[Piece | Unit]) -> Effect:
        """The mean derivative of the probability, where the pieces add up to that of the matrix."""
        estimates = self._estimates
        d = np.asarray(sum(piece.times(estimates.coef) for piece in pieces))
        if not np.isfinite(d).all():
            return self.unknown
        estimate, variance = self.unknown
        shared = len(d) == 1 and self._link.parallel
        for k in range(self.outputs):
            first = self._mean_firsts[k] if len(d) == 1 else self._first(k)
            estimate[k] = (first * d).sum()
            if estimates.covariance is None:
                continue
            gradient = d * self._unit_bends[k] if shared else self._bend(k, d)
            for piece in pieces:
                piece.add_transposed(first, gradient)
            variance[k] = estimates.variance(gradient)
        if self._limits and estimates.probe is not None:
            drift = np.asarray(sum(piece.times(estimates.probe) for piece in pieces))
            assert estimates.scale is not None
            unit = max(float(np.abs(piece.times(1 / estimates.scale)).max()) for piece in pieces)
            if np.abs(drift).max() > (rounding := estimates.rounding * unit):
                # It has a limit only if the infinite slopes are all in rows that have stopped moving.
                pull = np.array([np.abs(self._first(k) * drift).sum() for k in range(self.outputs)])
                if (pull > rounding).any() or not estimate.all():
                    return self.unknown
                variance[:] = np.nan
        return Effect(estimate, variance)

    def _mean(self, z: np.ndarray, rest: Piece, piece: Piece) -> tuple[np.ndarray, np.ndarray]:
        gradients = np.zeros((self.outputs, *self._estimates.coef.shape))
        if np.isnan(z).any():
            return self.unknown.estimate, gradients
        link = self._link(z)
        for k, gradient in enumerate(gradients if self._estimates.covariance is not None else []):
            first = self._shares * link.first(k)
            gradient[rest.places] = _transposed(rest.X, first)
            piece.add_transposed(first, gradient)
        return np.einsum("i,ik->k", self._shares.ravel(), link.p), gradients

    @cached_property
    def _fitted(self) -> Link:
        z = linear_predictor(self._X, self._estimates.coef) + self._offset
        if self._limits and self._estimates.probe is not None:
            z += self._limits.offsets(self._limits.keys(linear_predictor(self._X, self._estimates.probe)))
        return self._link(z)

    def _first(self, k: int) -> np.ndarray:
        """The derivative of a mean probability in each row's scores."""
        return self._shares * self._fitted.first(k)

    def _bend(self, k: int, d: np.ndarray) -> np.ndarray:
        """The gradient of a mean slope along `d`, with `d` itself held."""
        return _transposed(self._X, self._shares * self._fitted.second(k, d))

    # Variables whose slope is the same in every row share these, and so need no pass of their own.

    @cached_property
    def _mean_firsts(self) -> list[np.ndarray]:
        return [self._first(k).sum(axis=0, keepdims=True) for k in range(self.outputs)]

    @cached_property
    def _unit_bends(self) -> list[np.ndarray]:
        return [self._bend(k, np.ones(1)) for k in range(self.outputs)]


def _transposed(X: Matrix, r: np.ndarray) -> np.ndarray:
    out = np.zeros((X.shape[1] + 1, *r.shape[1:]))
    for rows, block in row_blocks(X):
        block.add_transposed(np.ascontiguousarray(r[rows]), out)
    return out
