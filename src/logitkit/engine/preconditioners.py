"""Rough Hessians for the quasi-Newton solver, from the rows that carry the most curvature."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

import numpy as np

from logitkit.engine.costs import Costs
from logitkit.engine.likelihood import Likelihood, gram_blocks, gram_rows
from logitkit.engine.sampling import by_curvature
from logitkit.families import Family, Terms
from logitkit.kernels.threads import parallel_map
from logitkit.solvers import Cholesky, Metric, Point
from logitkit.sources import Rows

_SINGLE_PRECISION_SHARE = 1e-4  # of its curvature that each column must keep, for seven digits to be enough
_SAMPLE_SHARE = 1e-7  # with less, the rows that tell two columns apart may be among those left out
_STRETCH = 2**18  # curvatures held at once


class _Sampled(ABC):
    """Each rebuild looks at more rows, so that data which fools a sample ends up with all of them."""

    keeps_history = False

    def __init__(self, objective: Likelihood, costs: Costs, rows: float) -> None:
        self.objective, self.costs, self.rows = objective, costs, rows
        self.rough = objective.source.layout.rough_is_quicker

    def build(self, point: Point) -> Metric:
        while True:
            metric, factors = self._build(point)
            if self.rough and not all(factor.independent(_SINGLE_PRECISION_SHARE) for factor in factors):
                self.rough = False
            elif self.rows < self.costs.rows and not all(
                factor.independent(_SAMPLE_SHARE) for factor in factors
            ):
                self.rows = self.costs.rows**2
            else:
                self.rows *= 2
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
        return super().build(point)

    def _build(self, point: Point) -> tuple[Metric, list[Cholesky]]:
        objective = self.objective
        task = partial(
            _half_grams, objective.family, objective.coef(point.theta), self.rows / self.costs.rows
        )
        return self._factorise(objective.hessian(*objective.source.sum(partial(task, self.rough))), point)

    def _factorise(self, hessian: np.ndarray, point: Point) -> tuple[Metric, list[Cholesky]]:
        assert point.diagonal is not None
        diagonal = hessian.ravel()[:: len(hessian) + 1]
        believed = self.objective.by_column(diagonal)
        missed = _missed(believed, point.diagonal)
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
        alike = not coef[
            1:
        ].any()  # at the start every row has the same probabilities, so one Gram matrix serves
        task = partial(_class_grams, objective.family, coef, self.rows / self.costs.rows, self.rough, alike)
        halves, totals = objective.source.sum(task)
        ridge, shares = (
            objective.ridge.reshape(coef.shape),
            totals / totals.max() if alike else np.ones(len(totals)),
        )
        believed = (2 * halves.diagonal(axis1=1, axis2=2).T * shares + ridge).mean(axis=1)
        missed = _missed(believed, point.diagonal)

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


def _missed(believed: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The curvature of columns whose rows the sample mostly missed, such as a rare flag's."""
    return np.where(true > 3 * believed, true - believed, 0.0)


def _stretches(part: Rows, outputs: int) -> Iterator[Rows]:
    yield from part.split(-(-len(part) * outputs // _STRETCH))


def _half_grams(family: Family, coef: np.ndarray, share: float, rough: bool, part: Rows) -> tuple[np.ndarray]:
    halves = np.zeros((family.grams, len(coef), len(coef)))
    for stretch in _stretches(part, 1) if share < 0.7 else [part]:
        if share < 0.7:
            curvature = np.concatenate([family.terms(b.predictor(coef), b).curvature for b in stretch.blocks])
            blocks = (stretch.reweighted(*drawn) for drawn in by_curvature(curvature, share, gram_rows(part)))
        else:
            blocks = iter(gram_blocks(stretch))
        for block in blocks:
            family.add_grams(block.X, family.terms(block.predictor(coef), block), halves, rough)
    return (halves,)


def _class_grams(
    family: Family, coef: np.ndarray, share: float, rough: bool, alike: bool, part: Rows
) -> tuple[np.ndarray, np.ndarray]:
    size, classes = coef.shape
    halves, totals = np.zeros((1 if alike else classes, size, size)), np.zeros(classes)
    for stretch in _stretches(part, classes):
        curvatures = np.vstack([_each_class(family.terms(b.predictor(coef), b)) for b in stretch.blocks])
        totals += curvatures.sum(axis=0)
        for half, curvature in zip(
            halves, [curvatures.max(axis=1)] if alike else curvatures.T.copy(), strict=True
        ):
            for rows, factors in by_curvature(curvature, share, gram_rows(part)):
                stretch.X.take(rows).add_half_gram(curvature[rows] * factors, half, rough)
    return halves, totals


def _each_class(terms: Terms) -> np.ndarray:
    assert terms.shares is not None
    variances = terms.shares * (1 - terms.shares)
    return variances if terms.weights is None else variances * terms.weights[:, None]
