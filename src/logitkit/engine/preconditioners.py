"""Rough Hessians for the quasi-Newton solver, from the rows that carry the most curvature."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial

import numpy as np

from logitkit.engine.costs import Costs
from logitkit.engine.likelihood import Likelihood, gram_blocks
from logitkit.engine.sampling import by_curvature
from logitkit.families import Family, Terms
from logitkit.solvers import Cholesky, Metric, Point
from logitkit.sources import Rows

_SINGLE_PRECISION_FROM = 64  # columns; below this the product is not where the time goes
_SINGLE_PRECISION_SHARE = 1e-4  # of its curvature that each column must keep, for seven digits to be enough


class _Sampled(ABC):
    """Each rebuild looks at more rows, so that data which fools a sample ends up with the exact Hessian."""

    rate: float

    def __init__(self, objective: Likelihood, rows: float) -> None:
        self.objective, self.rows = objective, rows
        self.rough = len(objective.held) >= _SINGLE_PRECISION_FROM

    def build(self, point: Point) -> Metric:
        with np.errstate(over="ignore", invalid="ignore"):
            metric, sound = self._build(point)
        if self.rough and not sound:
            self.rough = False
            return self.build(point)
        self.rows *= 2
        return metric

    @abstractmethod
    def _build(self, point: Point) -> tuple[Metric, bool]:
        """The metric, and whether it is far enough from singular for single precision."""

    @property
    def exact(self) -> bool:
        return 2 * self.rows > self.objective.source.rows

    def _sample(self, point: Point) -> "_Sample":
        return _Sample(self.objective.family, self.objective.coef(point.theta), self._chance(point))

    def _chance(self, point: Point) -> float | None:
        if self.exact:
            return None
        return self.rows / max(point.total_curvature, 1e-300)


class _Sample:
    def __init__(self, family: Family, coef: np.ndarray, chance: float | None) -> None:
        self.family, self.coef, self.chance = family, coef, chance

    def terms(self, part: Rows) -> Iterable[tuple[Rows, Terms]]:
        blocks = gram_blocks(part) if self.chance is None else by_curvature(self.family, self.coef, self.chance, part)
        return ((block, self.family.terms(block.predictor(self.coef), block)) for block in blocks)


class SampledHessian(_Sampled):
    """The Hessian of a sample. `first` is one that is already at hand."""

    def __init__(self, objective: Likelihood, costs: Costs, first: np.ndarray | None = None) -> None:
        super().__init__(objective, costs.hessian_rows)
        self.costs, self.first = costs, first

    @property
    def cost(self) -> float:
        return self.costs.hessian(self.objective.source.rows if self.exact else self.rows)

    @property
    def rate(self) -> float:  # type: ignore[override]
        return 0.01 if self.exact else min(0.5, 0.01 + 2 * self.costs.parameters / self.rows)

    def build(self, point: Point) -> Metric:
        if self.first is None:
            return super().build(point)
        hessian, self.first = self.first, None
        return self._factorise(hessian, point)[0]

    def _build(self, point: Point) -> tuple[Metric, bool]:
        (halves,) = self.objective.source.sum(partial(_half_grams, self._sample(point), self.rough))
        return self._factorise(self.objective.hessian(halves), point)

    def _factorise(self, hessian: np.ndarray, point: Point) -> tuple[Metric, bool]:
        assert point.diagonal is not None
        diagonal = hessian.ravel()[:: len(hessian) + 1].reshape(len(point.diagonal), -1)
        diagonal += _missed(diagonal.mean(axis=1), point.diagonal)[:, None]
        factor = Cholesky(hessian)
        return Metric(factor.solve, diagonal.mean(axis=1)), factor.independent(_SINGLE_PRECISION_SHARE)


class Kronecker(_Sampled):
    """For many classes: one weighted Gram matrix of the columns, times one covariance of the classes."""

    rate = 0.4

    def __init__(self, objective: Likelihood, costs: Costs) -> None:
        super().__init__(objective, costs.kronecker_rows)
        self.costs = costs

    @property
    def cost(self) -> float:
        return self.costs.kronecker(min(self.rows, self.objective.source.rows))

    def _build(self, point: Point) -> tuple[Metric, bool]:
        assert point.diagonal is not None
        objective = self.objective
        half, covariance = objective.source.sum(partial(_kronecker_factors, self._sample(point), self.rough))
        free = objective.is_free
        columns, classes, count = free.any(axis=1), free.any(axis=0), free.shape[1]
        gram = (half + half.T)[np.ix_(columns, columns)]
        ridge = objective.ridge[::count][columns]
        believed = gram.diagonal() / count + ridge
        missed = _missed(believed, point.diagonal)
        gram[np.diag_indices_from(gram)] += count * missed
        sizes, axes = np.linalg.eigh(covariance[np.ix_(classes, classes)] / max(np.trace(covariance), 1e-300))
        if objective.symmetric:
            keep = np.abs(axes.sum(axis=0)) < np.abs(axes.sum(axis=0)).max()
            sizes, axes = sizes[keep], axes[:, keep]
        sizes = np.maximum(sizes, 1e-12)
        # Axes of like size share a factorisation.
        bands = np.floor(np.log2(sizes.max() / sizes))
        members = [np.flatnonzero(bands == band) for band in np.unique(bands)]
        factors = [Cholesky(sizes[axis].mean() * gram + np.diag(ridge)) for axis in members]

        def solve(gradient: np.ndarray) -> np.ndarray:
            turned = gradient.reshape(len(gram), -1) @ axes
            for axis, factor in zip(members, factors, strict=True):
                turned[:, axis] = factor.solve(turned[:, axis])
            return (turned @ axes.T).ravel()

        sound = all(factor.independent(_SINGLE_PRECISION_SHARE) for factor in factors)
        return Metric(solve, believed + missed), sound


def _missed(believed: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The curvature of columns whose rows the sample mostly missed, such as a rare flag's."""
    return np.where(true > 2 * believed, true - believed, 0.0)


def _half_grams(sample: _Sample, rough: bool, part: Rows) -> tuple[np.ndarray]:
    size = len(sample.coef)
    halves = np.zeros((sample.family.grams, size, size))
    for block, terms in sample.terms(part):
        sample.family.add_grams(block.X, terms, halves, rough)
    return (halves,)


def _kronecker_factors(sample: _Sample, rough: bool, part: Rows) -> tuple[np.ndarray, np.ndarray]:
    size, classes = sample.coef.shape
    half, products = np.zeros((size, size)), np.zeros((classes, classes))
    for block, terms in sample.terms(part):
        assert terms.shares is not None
        block.X.add_half_gram(terms.curvature, half, rough)
        products += terms.shares.T @ (terms.shares if terms.weights is None else terms.shares * terms.weights[:, None])
    np.fill_diagonal(products, 0.0)
    return half, np.diag(products.sum(axis=1)) - products
