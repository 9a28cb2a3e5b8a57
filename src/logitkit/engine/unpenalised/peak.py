"""What can be asked of an unpenalised fit afterwards: other errors, profile intervals, leverage."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitkit.engine.likelihood import Likelihood, gram_blocks
from logitkit.engine.peak import BasePeak, turns
from logitkit.engine.unpenalised.null_space import null_space
from logitkit.engine.unpenalised.separation import EXCLUDED, ruled_out_by
from logitkit.families import Family, Terms
from logitkit.kernels.threads import serial_blas
from logitkit.matrix import Matrix
from logitkit.solvers import Objective, Point
from logitkit.sources import Rows

_LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


@dataclass
class Peak(BasePeak):
    """For binary and multinomial fits. Results go class by class."""

    likelihood: Likelihood  # over the coefficients that the rows determine, in centred columns
    objective: Objective  # what was minimised
    point: Point  # the optimum, with the information
    unknown: np.ndarray  # shaped like the coefficients

    def robust(self, kind: str, rows_are_counts: bool = True) -> np.ndarray:
        likelihood, power = self.likelihood, _LEVERAGE_POWERS[kind]
        inverse = likelihood.spread_square(self._inverse) if power else None
        with serial_blas, np.errstate(all="ignore"):
            task = partial(_score_products, likelihood.family, self.coef, inverse, power, rows_are_counts)
            (meat,) = likelihood.source.sum(task)
        count = self.data.totals.sum() if rows_are_counts else self.data.counted
        factor = count / max(count - len(self.point.theta), 1e-300) if kind == "HC1" else 1
        return self._sandwich(self._free_part(meat) * factor)

    def clustered(self, count: int) -> np.ndarray:
        likelihood, coef = self.likelihood, self.coef
        meat = np.zeros((coef.size, coef.size))
        with serial_blas:
            for groups in turns(count, coef.size):
                (sums,) = likelihood.source.sum(partial(_group_scores, likelihood.family, coef, groups))
                meat += sums.T @ sums
        return self._sandwich(self._free_part(meat) * count / (count - 1))

    def leverage(self) -> np.ndarray:
        """The hat matrix's diagonal, or with several classes the trace of each row's block of it."""
        inverse = self.likelihood.spread_square(self._inverse)
        with serial_blas:
            return np.concatenate(
                self.likelihood.source.map(partial(_leverages, self.likelihood.family, self.coef, inverse))
            )

    def open_direction(self, dropped: np.ndarray) -> np.ndarray:
        free = np.ones(self.unknown.shape, bool)
        free[dropped] = False
        if free.ndim == 2:
            free[:, 0] = False
        whole = replace(self.likelihood, free=np.flatnonzero(free))
        with serial_blas, np.errstate(all="ignore"):
            space = null_space(self.data, whole, partial(ruled_out_by, whole.family, ()))
        return whole.spread(space.any_direction())

    def exclusions(self) -> np.ndarray:
        """For each row, the huge offset that rules out what separation does, or zero."""
        return np.concatenate(self.likelihood.source.map(partial(_exclusions, self.likelihood.family)))

    @property
    def coef(self) -> np.ndarray:
        return self.likelihood.coef(self.point.theta)

    @property
    def _optimum(self) -> tuple[Objective, Point]:
        return self.objective, self.point

    @property
    def _places(self) -> np.ndarray:
        return np.arange(self.unknown.size).reshape(len(self.unknown), -1).T.ravel()

    def _coefficient(self, place: int) -> tuple[np.ndarray, float] | None:
        if self.unknown.flat[place]:
            return None
        weights = np.zeros(self.unknown.shape)
        weights.flat[place] = 1.0
        weights[1:] -= np.multiply.outer(self.data.center, weights[0])
        return self.likelihood.theta(weights), float(np.vdot(weights, self.coef))

    def _free_part(self, square: np.ndarray) -> np.ndarray:
        free = self.likelihood.theta(np.arange(len(square)))
        return square[free[:, None], free]

    def _spread(self, covariance: np.ndarray) -> np.ndarray:
        return self.likelihood.spread_square(covariance)

    def _shown(self, covariance: np.ndarray) -> np.ndarray:
        full, size, total = self._spread(covariance), len(self.unknown), self.unknown.size
        for _ in range(2):  # undo the centring along each axis in turn
            full = self.data.uncentered(full.reshape(size, -1)).reshape(total, total).T
        unknown = self.unknown.ravel()
        full[unknown] = full[:, unknown] = np.nan
        return full if total == size else full[self._places[:, None], self._places]


def _exclusions(family: Family, part: Rows) -> np.ndarray:
    offset = np.zeros((len(part), *family.outputs)) if part.offset is None else part.offset
    return np.where(np.abs(offset) > EXCLUDED / 2, np.copysign(EXCLUDED, offset), 0.0)


def _leverage(X: Matrix, terms: Terms, inverse: np.ndarray) -> np.ndarray:
    if terms.shares is None:
        return terms.curvature * X.quadratic_forms(inverse)
    size, (rows, classes) = X.shape[1] + 1, terms.shares.shape
    blocks, total = inverse.reshape(size, classes, size, classes), np.zeros(rows)
    for a, b in zip(*np.triu_indices(classes, 1), strict=True):
        contrast = blocks[:, a, :, a] + blocks[:, b, :, b] - blocks[:, a, :, b] - blocks[:, b, :, a]
        total += terms.shares[:, a] * terms.shares[:, b] * X.quadratic_forms(contrast)
    return total if terms.weights is None else total * terms.weights


def _leverages(family: Family, coef: np.ndarray, inverse: np.ndarray, part: Rows) -> np.ndarray:
    return np.concatenate([_leverage(b.X, family.terms(b.predictor(coef), b), inverse) for b in part.blocks])


def _score_products(
    family: Family, coef: np.ndarray, inverse: np.ndarray | None, power: int, counts: bool, part: Rows
) -> tuple[np.ndarray]:
    size, classes = len(coef), coef.size // len(coef)
    pairs = list(zip(*np.triu_indices(classes, 1), strict=True))
    halves = np.zeros((family.grams, size, size))
    for block in gram_blocks(part):
        terms = family.terms(block.predictor(coef), block)
        copies = (
            np.where(block.weights > 0, block.weights, 1.0) if counts and block.weights is not None else 1.0
        )
        factor = 1 / copies
        if inverse is not None:
            factor = factor / np.maximum(1 - _leverage(block.X, terms, inverse) / copies, 1e-12) ** power
        if not pairs:
            block.X.add_half_gram(terms.residual**2 * factor, halves[0])
        # Residuals sum to zero over the classes, so their products are a sum over pairs, like the Hessian.
        for half, (a, b) in zip(halves, pairs, strict=False):
            product = -terms.residual[:, a] * terms.residual[:, b] * factor
            block.X.add_half_gram(product.clip(0), half)
            block.X.add_half_gram((-product).clip(0), negative := np.zeros_like(half))
            half -= negative
    return (family.hessian(halves),)


def _group_scores(family: Family, coef: np.ndarray, groups: range, part: Rows) -> tuple[np.ndarray]:
    sums = np.zeros((coef.size // len(coef), len(groups), len(coef)))
    for block in part.blocks:
        assert block.groups is not None
        residual = family.terms(block.predictor(coef), block).residual.reshape(len(block), -1)
        local = block.groups.astype(np.intp) - groups.start
        inside = (local >= 0) & (local < len(groups))
        for out, column in zip(sums, residual.T, strict=True):
            block.X.add_by_group(column * inside, local * inside, out)
    return (sums.transpose(1, 2, 0).reshape(len(groups), -1),)
