"""Hessians, whole or class by class, from the rows that carry the most curvature."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from logitkit.engine.likelihood import Likelihood, gram_blocks, gram_rows
from logitkit.engine.methods.sampling import by_curvature
from logitkit.families import Family, Terms
from logitkit.sources import Rows

_STRETCH = 2**18  # curvatures held at once
_NEARLY_ALL = 0.7  # of the rows, from which choosing among them saves nothing


def sampled_hessian(objective: Likelihood, theta: np.ndarray, share: float, rough: bool) -> np.ndarray:
    task = partial(_half_grams, objective.family, objective.coef(theta), share, rough)
    return objective.hessian(*objective.source.sum(task))


def missed_curvature(believed: np.ndarray, true: np.ndarray) -> np.ndarray:
    """What to add to the diagonal for columns whose rows the sample mostly missed, such as a rare flag's."""
    return np.where(true > 3 * believed, true - believed, 0.0)


def class_curvatures(family: Family, coef: np.ndarray, part: Rows) -> Iterator[tuple[Rows, np.ndarray]]:
    """Stretches of rows, each with its curvature for every class, as (classes, rows)."""
    for stretch in _stretches(part, coef.shape[1]):
        yield stretch, np.vstack([_variances(terms) for terms in _terms(family, coef, stretch)]).T.copy()


def _half_grams(family: Family, coef: np.ndarray, share: float, rough: bool, part: Rows) -> tuple[np.ndarray]:
    halves = np.zeros((family.grams, len(coef), len(coef)))
    chosen = curved_blocks(family, coef, share, part, gram_rows(part))
    for block in gram_blocks(part) if share > _NEARLY_ALL else chosen:
        family.add_grams(block.X, family.terms(block.predictor(coef), block), halves, rough)
    return (halves,)


def curved_blocks(family: Family, coef: np.ndarray, share: float, part: Rows, length: int) -> Iterator[Rows]:
    """Up to `share` of the rows, reweighted to stand for the curvature of all, `length` at a time."""
    for stretch in _stretches(part, 1):
        curvature = np.concatenate([terms.curvature for terms in _terms(family, coef, stretch)])
        for rows, factors in by_curvature(curvature, share, length):
            yield stretch.reweighted(rows, factors)


def _stretches(part: Rows, outputs: int) -> list[Rows]:
    return part.split(-(-len(part) * outputs // _STRETCH))


def _terms(family: Family, coef: np.ndarray, rows: Rows) -> Iterator[Terms]:
    return (family.terms(block.predictor(coef), block) for block in rows.blocks)


def _variances(terms: Terms) -> np.ndarray:
    assert terms.shares is not None
    variances = terms.shares * (1 - terms.shares)
    return variances if terms.weights is None else variances * terms.weights[:, None]
