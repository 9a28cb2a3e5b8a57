"""Directions in which the coefficients can move without changing what chosen rows predict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitkit.engine.data import Data, NonFinite
from logitkit.engine.likelihood import Likelihood, gram_blocks
from logitkit.engine.methods.costs import MAX_HESSIAN
from logitkit.engine.moments import column_moments
from logitkit.families import Binomial, Family, Terms
from logitkit.matrix.base import ROUNDING
from logitkit.solvers import Cholesky, dependent_columns
from logitkit.sources import Rows

# A Gram matrix cannot tell a share of 1e-13 from none, so it only names suspects. The rows decide.
SUSPECT = 1e-9
_DEPENDENT = 3e-14  # of a column's square; R's `lm` draws the line at 1e-14

RuledOut = Callable[[Rows], np.ndarray]  # for each row, the rival outcomes to disregard


@dataclass
class NullSpace:
    """Over an objective's free coefficients."""

    dependent: np.ndarray  # with these held, the rows determine the others
    basis: np.ndarray | None  # a column for each dependent coefficient; None where each moves alone
    scale: np.ndarray

    def combine(self, amounts: np.ndarray) -> np.ndarray:
        if self.basis is not None:
            return self.basis @ amounts
        direction = np.zeros(len(self.dependent))
        direction[self.dependent] = amounts
        return direction

    def any_direction(self) -> np.ndarray:
        """One that moves every row which some direction in the space moves."""
        amounts = np.random.default_rng(0).uniform(1, 2, self.dependent.sum())
        return self.combine(amounts / self.scale[self.dependent])

    def project(self, theta: np.ndarray) -> np.ndarray:
        if self.basis is None:
            return theta * self.dependent
        return self.combine(np.linalg.lstsq(self.basis * self.scale[:, None], theta * self.scale)[0])


def looks_independent(data: Data, objective: Likelihood, hessian: np.ndarray) -> bool:
    """Whether a Hessian that is at hand already rules out aliased columns."""
    noise = objective.per_coefficient(np.append(0.0, ROUNDING * data.center) ** 2) * data.totals.sum()
    return Cholesky(hessian).independent(SUSPECT) and bool((hessian.diagonal() > noise).all())


def aliased_columns(data: Data, intercept: bool) -> np.ndarray:
    """The columns that earlier ones determine; if there are too many for a Gram matrix, the constant ones."""
    size = len(data.center) + 1
    free = np.arange(not intercept, size)
    columns = Likelihood(data.source, Binomial(), np.zeros(size), np.zeros(size), free)
    return columns.spread(null_space(data, columns, None).dependent) > 0


def null_space(data: Data, objective: Likelihood, ruled_out: RuledOut | None) -> NullSpace:
    family, source, scale = objective.family, objective.source, data.scale
    probe = np.random.default_rng(0).standard_normal(len(scale)) / scale
    view = partial(_plain_terms, family, ruled_out, probe)
    scale = objective.per_coefficient(scale)
    noise = objective.per_coefficient(np.append(0.0, ROUNDING * data.center) ** 2) * data.counted
    if objective.held.size > MAX_HESSIAN:
        _, squares = column_moments(source, partial(_curvature, view))
        return NullSpace(objective.per_coefficient(squares) <= noise, None, scale)

    (halves,) = source.sum(partial(_half_grams, family, view, len(probe)))
    gram = objective.hessian(halves)
    if not np.isfinite(gram.diagonal()).all():
        raise NonFinite
    constant = gram.diagonal() <= noise
    gram[constant] = gram[:, constant] = 0.0

    def moves_rows(vector: np.ndarray, allowed: float) -> bool:
        (square,) = source.sum(partial(_square_along, family, view, objective.spread(vector)))
        return bool(square > allowed + noise @ vector**2)

    trusted = np.zeros(len(gram), bool)
    while True:
        dependent = dependent_columns(gram, SUSPECT, trusted)
        basis = _basis(gram, dependent)
        places = np.flatnonzero(dependent)
        suspects = np.flatnonzero(~(constant | trusted)[places])
        units = basis[:, suspects] / np.sqrt(gram.diagonal()[places[suspects]])
        together = units @ np.random.default_rng(0).uniform(1, 2, len(suspects))
        if not len(suspects) or not moves_rows(together, _DEPENDENT):
            break
        cleared = next(
            (k for k, unit in zip(suspects, units.T, strict=True) if moves_rows(unit, _DEPENDENT)), None
        )
        if cleared is None:
            break
        trusted[places[cleared]] = True
    sizes = np.abs(basis) * np.sqrt(gram.diagonal())[:, None]
    basis[(sizes < 1e-7 * sizes.max(axis=0, initial=0.0)) & ~dependent[:, None]] = 0.0
    return NullSpace(dependent, basis, scale)


def _basis(gram: np.ndarray, dependent: np.ndarray) -> np.ndarray:
    """Each dependent column, less its regression on the independent ones."""
    kept, places = np.flatnonzero(~dependent), np.flatnonzero(dependent)
    basis = np.zeros((len(gram), len(places)))
    basis[places, np.arange(len(places))] = 1.0
    if len(kept) and len(places):
        basis[kept] = -Cholesky(gram[np.ix_(kept, kept)]).solve(gram[np.ix_(kept, places)])
    return basis


def _plain_terms(family: Family, ruled_out: RuledOut | None, probe: np.ndarray, block: Rows) -> Terms:
    """Curvature that depends only on which rows count. Weights and wild outliers would drown the others."""
    weights = 1 / np.maximum(block.X.times(probe) ** 2 / (1e3 * len(probe)), 1.0)
    if block.weights is not None:
        weights *= block.weights > 0
    z = np.zeros((len(block), *family.outputs))
    if ruled_out is not None:
        z = family.undecided(ruled_out(block), block.y)
    return family.terms(z, replace(block, weights=weights))


def _half_grams(family: Family, view: Callable[[Rows], Terms], size: int, part: Rows) -> tuple[np.ndarray]:
    halves = np.zeros((family.grams, size, size))
    for block in gram_blocks(part):
        family.add_grams(block.X, view(block), halves)
    return (halves,)


def _curvature(view: Callable[[Rows], Terms], block: Rows) -> np.ndarray:
    return view(block).curvature


def _square_along(
    family: Family, view: Callable[[Rows], Terms], direction: np.ndarray, part: Rows
) -> tuple[float]:
    return (sum(family.bend(view(block), block.X.times(direction)) for block in part.blocks),)
