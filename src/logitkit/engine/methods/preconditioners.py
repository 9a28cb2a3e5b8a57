"""Rough Hessians for the quasi-Newton solver, from the rows that carry the most curvature."""

from abc import ABC, abstractmethod
from functools import partial

import numpy as np

from logitkit.engine.likelihood import Likelihood, gram_rows
from logitkit.engine.methods.costs import Costs
from logitkit.engine.methods.curvature import class_curvatures, missed_curvature, sampled_hessian
from logitkit.engine.methods.sampling import by_curvature
from logitkit.families import Family
from logitkit.kernels.threads import parallel_map
from logitkit.solvers import Cholesky, Metric, Point
from logitkit.sources import Rows

_SINGLE_PRECISION_SHARE = 1e-4  # of its curvature that each column must keep, for seven digits to be enough
_SAMPLE_SHARE = 1e-7  # with less, the rows that tell two columns apart may be among those left out


class _Sampled(ABC):
    """Each rebuild looks at more rows, so that data which fools a sample ends up with all of them."""

    keeps_history = False

    def __init__(self, objective: Likelihood, costs: Costs, rows: float) -> None:
        self.objective, self.costs, self.rows = objective, costs, rows
        self.damping = np.zeros(costs.size)  # keeps steps out of regions with no curvature
        self.rough = objective.source.layout.suits_blas

    def build(self, point: Point) -> Metric:
        while True:
            metric, factors = self._build(point)
            if self.rough and not _independent(factors, _SINGLE_PRECISION_SHARE):
                self.rough = False
            elif self.rows < self.costs.rows and not _independent(factors, _SAMPLE_SHARE):
                self.rows = self.costs.rows**2
            else:
                self.rows, self.damping = 2 * self.rows, self.damping / 100
                return metric

    @abstractmethod
    def _build(self, point: Point) -> tuple[Metric, list[Cholesky]]:
        """The metric, and the factors behind it."""


class SampledHessian(_Sampled):
    """The Hessian of a sample. `first` is one that is already at hand."""

    def __init__(self, objective: Likelihood, costs: Costs, first: np.ndarray | None = None) -> None:
        super().__init__(objective, costs, costs.hessian_rows)
        self.first = first

    @property
    def cost(self) -> float:
        return self.costs.hessian(min(self.rows, self.costs.rows))

    @property
    def rate(self) -> float:
        return min(0.5, 0.01 + 1.5 * self.costs.parameters * max(1 / self.rows - 1 / self.costs.rows, 0))

    def build(self, point: Point) -> Metric:
        if self.first is not None:
            (metric, (factor,)), self.first = self._factorise(self.first, point), None
            if factor.independent(_SAMPLE_SHARE):
                return metric
            self.rough, self.rows = False, self.costs.rows
        if self.rough and not point.theta[self.costs.classes :].any():
            self.rows /= 2  # the curvature at the start is soon out of date, however well it is measured
        return super().build(point)

    def _build(self, point: Point) -> tuple[Metric, list[Cholesky]]:
        hessian = sampled_hessian(self.objective, point.theta, self.rows / self.costs.rows, self.rough)
        return self._factorise(hessian, point)

    def _factorise(self, hessian: np.ndarray, point: Point) -> tuple[Metric, list[Cholesky]]:
        assert point.diagonal is not None
        diagonal = hessian.ravel()[:: len(hessian) + 1]
        believed = self.objective.by_column(diagonal)
        missed = missed_curvature(believed, point.diagonal) + self.damping
        diagonal += self.objective.per_coefficient(missed)
        factor = Cholesky(hessian)
        return Metric(factor.solve, believed + missed), [factor]


class ClassBlocks(_Sampled):
    """For many classes: each class's own block of the Hessian, from the rows that it is unsure of."""

    rate = 0.2

    def __init__(self, objective: Likelihood, costs: Costs) -> None:
        super().__init__(objective, costs, costs.block_rows)

    @property
    def cost(self) -> float:
        return self.costs.class_blocks(min(self.rows, self.costs.rows / 5))

    def _build(self, point: Point) -> tuple[Metric, list[Cholesky]]:
        assert point.diagonal is not None
        objective, free = self.objective, self.objective.is_free
        coef = objective.coef(point.theta)
        alike = not coef[1:].any()  # then all rows have the same probabilities, and one Gram matrix serves
        task = partial(_class_grams, objective.family, coef, self.rows / self.costs.rows, self.rough, alike)
        halves, totals = objective.source.sum(task)
        ridge = objective.ridge.reshape(coef.shape)
        shares = totals / totals.max() if alike else np.ones(len(totals))
        believed = (2 * halves.diagonal(axis1=1, axis2=2).T * shares + ridge).mean(axis=1)
        missed = missed_curvature(believed, point.diagonal) + self.damping

        def factorise(k: int) -> Cholesky:
            half = halves[0] * shares[k] if alike else halves[k]
            gram = half + half.T
            gram.ravel()[:: len(gram) + 1] += ridge[:, k] + missed
            return Cholesky(gram if free[:, k].all() else gram[np.ix_(free[:, k], free[:, k])])

        classes = np.flatnonzero(free.any(axis=0)).tolist()
        factors = parallel_map(factorise, classes)

        def solve(gradient: np.ndarray) -> np.ndarray:
            pull, step = objective.spread(gradient), np.zeros(coef.shape)
            for k, factor in zip(classes, factors, strict=True):
                step[free[:, k], k] = factor.solve(pull[free[:, k], k])
            return objective.theta(step - step.mean(axis=1, keepdims=True) if objective.symmetric else step)

        return Metric(solve, (believed + missed) * free.any(axis=1)), factors


def _independent(factors: list[Cholesky], share: float) -> bool:
    return all(factor.independent(share) for factor in factors)


def _class_grams(
    family: Family, coef: np.ndarray, share: float, rough: bool, alike: bool, part: Rows
) -> tuple[np.ndarray, np.ndarray]:
    size, classes = coef.shape
    halves, totals = np.zeros((1 if alike else classes, size, size)), np.zeros(classes)
    for stretch, curvatures in class_curvatures(family, coef, part):
        totals += curvatures.sum(axis=1)
        for half, curvature in zip(halves, [curvatures.max(axis=0)] if alike else curvatures, strict=True):
            for rows, factors in by_curvature(curvature, share, gram_rows(part)):
                stretch.X.take(rows).add_half_gram(curvature[rows] * factors, half, rough)
    return halves, totals
