"""Quadratic models of the objective for the proximal solver, whose free coefficients go class by class."""

from functools import partial

import numpy as np
from scipy.linalg.blas import dgemm

from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import MAX_HESSIAN, Costs
from logitkit.engine.methods.curvature import class_curvatures, missed_curvature, sampled_hessian
from logitkit.engine.methods.sampling import by_curvature
from logitkit.engine.methods.wide import curvature_moments
from logitkit.families import Family
from logitkit.solvers import Centring, Point, Quadratic
from logitkit.sources import Rows


class Modeller:
    """The whole Hessian where that is cheap, else each class's block, else the centred diagonal."""

    def __init__(self, objective: Likelihood, uses: int = 1, thorough: bool = False) -> None:
        """`uses` is how many fits the model will serve."""
        assert objective.free is not None
        self.objective, self.costs = objective, Costs(objective)
        costs, self.thorough = self.costs, thorough
        self.columns, self.classes = np.divmod(objective.free, costs.classes)
        sizes = np.bincount(self.classes, minlength=costs.classes)
        self.members = np.split(self.columns, sizes.cumsum()[:-1])
        self.centred = bool(objective.is_free[0].all())
        self.intercepts = np.repeat(sizes.cumsum() - sizes, sizes)
        self.rows = max(costs.hessian_rows, 30 * sizes.max())
        whole = costs.model(min(self.rows, costs.rows)) if costs.hessian_fits else np.inf
        fits = (sizes**2).sum() <= (MAX_HESSIAN if thorough else MAX_HESSIAN / 2) ** 2
        self.means: np.ndarray | None = None
        self.patience = 150
        self._build, self.cost, self.partial = self._whole, min(whole, 40), False
        if costs.newton_is_cheap:
            self.cost = 1.0
        elif whole < (6 if costs.classes > 1 else 12 * uses) or (thorough and costs.hessian_fits):
            pass
        elif costs.classes > 1 and fits:
            self._build, self.cost = self._class_blocks, 8.0
        else:
            self._build, self.cost, self.partial = self._diagonal, 2.0, True
            self.patience = int(min(max(whole, 30), 1000))

    @property
    def whole(self) -> bool:
        return self._build == self._whole

    def build(self, point: Point) -> Quadratic:
        return self._build(point)

    def doubt(self, model: Quadratic, point: Point) -> float:
        assert point.diagonal is not None
        means = model.centring.means
        uncentred = model.diagonal + means * means * model.diagonal[self.intercepts]
        return float((uncentred / point.diagonal[self.columns]).max()) / self.costs.classes

    def _share(self) -> float:
        share, self.rows = self.rows / self.costs.rows, 1.5 * self.rows
        return share

    def _whole(self, point: Point) -> Quadratic:
        # With nearly as many columns as rows, the penalty rules long before single precision gives out.
        rough = (
            self.objective.source.layout.suits_blas
            and 5 * self.costs.size > self.costs.rows
            and not self.thorough
        )
        hessian = sampled_hessian(self.objective, point.theta, self._share(), rough)
        hessian.ravel()[:: len(hessian) + 1] *= 1 + 1e-5 * rough
        return self._mended([hessian], point)

    def _class_blocks(self, point: Point) -> Quadratic:
        objective = self.objective
        share = min(self._share() / self.costs.classes, 2.0)
        halves = objective.source.sum(
            partial(_class_grams, objective.family, objective.coef(point.theta), self.members, share)
        )
        ridge = objective.ridge[:: self.costs.classes]
        blocks = []
        for half, columns in zip(halves, self.members, strict=True):
            skip = len(half) - len(columns)  # the intercept, if it is not free
            blocks.append((half + half.T)[skip:, skip:] + np.diag(ridge[columns]))
        return self._mended([block for block in blocks if len(block)], point)

    def _mended(self, blocks: list[np.ndarray], point: Point) -> Quadratic:
        assert point.diagonal is not None
        true, start, means = point.diagonal[self.columns], 0, np.zeros(len(self.columns))
        for k, block in enumerate(blocks):
            diagonal = block.ravel()[:: len(block) + 1]
            wanted = true[start : start + len(block)]
            diagonal += missed_curvature(diagonal, wanted) if self.costs.classes == 1 else 1e-9 * wanted
            if self.centred:
                own = self.intercepts[start : start + len(block)] - start
                blocks[k], means[start : start + len(block)] = _centred(block, own)
            start += len(block)
        return Quadratic(blocks, Centring(self.intercepts, means))

    def _diagonal(self, point: Point) -> Quadratic:
        assert point.diagonal is not None
        if self.means is None:
            sums, squares = curvature_moments(self.objective, point.theta)
            self.means = sums / sums[0] * self.centred
            self.means[0] = 0.0
            self.own_share = np.clip(1 - self.means * sums / np.maximum(squares, 1e-300), 1e-9, 1)
        ridge = self.objective.ridge[:: self.costs.classes]
        diagonal = (point.diagonal - ridge).clip(0) * self.own_share + ridge
        return Quadratic(diagonal[self.columns], Centring(self.intercepts, self.means[self.columns]))


def _centred(block: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A block in the variables of a `Centring`, and its means. `own` places each coefficient's intercept."""
    each, floor = np.arange(len(block)), 1e-14 * block.diagonal()
    means = block[own, each] / (block[own, own] + 1e-300) * (own != each)
    intercepts = np.unique(own)
    shifts = means[:, None] * (own[:, None] == intercepts)
    half = block[:, intercepts] - 0.5 * shifts @ block[intercepts[:, None], intercepts]
    left, right = np.hstack([half, shifts]), np.hstack([shifts, half])
    block = dgemm(-1.0, left, right, 1.0, block.T, trans_b=True, overwrite_c=True).T
    np.fill_diagonal(block, np.maximum(block.diagonal(), floor))
    return block, means


def _class_grams(
    family: Family, coef: np.ndarray, members: list[np.ndarray], share: float, part: Rows
) -> tuple[np.ndarray, ...]:
    """Each class's half Gram matrix, over the intercept and its own columns."""
    slopes = [columns[columns > 0] - 1 for columns in members]
    halves = tuple(np.zeros((len(columns) + 1,) * 2) for columns in slopes)
    for stretch, curvatures in class_curvatures(family, coef, part):
        for half, columns, curvature in zip(halves, slopes, curvatures, strict=True):
            for rows, factors in by_curvature(curvature, share, 2048):
                stretch.X.take(rows).columns(columns).add_half_gram(curvature[rows] * factors, half)
    return halves
